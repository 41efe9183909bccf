"""The thesis's CGRU: the encoder with a standard dense GRU, not a ConvGRU."""

from torch import Tensor

from echolevel.models.base import State
from echolevel.models.recurrent import Cell, RecurrentNetwork


class GRUCell(Cell):
    gates = 3

    def step(self, x: Tensor, h: Tensor, state: State) -> State:
        (x_reset, x_keep, x_new), (h_reset, h_keep, h_new) = x.chunk(3, -1), h.chunk(3, -1)
        reset, keep = (x_reset + h_reset).sigmoid(), (x_keep + h_keep).sigmoid()
        candidate = x_new.addcmul(reset, h_new).tanh()
        return (candidate.addcmul(keep, state[0] - candidate),)


class CGRU(RecurrentNetwork):
    cell = GRUCell
