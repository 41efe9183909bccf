"""The thesis's CRNN."""

from torch import Tensor

from echolevel.models.base import State
from echolevel.models.recurrent import Cell, RecurrentNetwork


class ElmanCell(Cell):
    def step(self, x: Tensor, h: Tensor, state: State) -> State:
        return ((x + h).tanh(),)


class CRNN(RecurrentNetwork):
    cell = ElmanCell
