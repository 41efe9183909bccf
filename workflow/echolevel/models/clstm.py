"""The thesis's CLSTM: the encoder with a standard dense LSTM, not a ConvLSTM."""

from torch import Tensor

from echolevel.models.base import State
from echolevel.models.recurrent import Cell, RecurrentNetwork


class LSTMCell(Cell):
    gates = 4
    parts = 2

    def step(self, x: Tensor, h: Tensor, state: State) -> State:
        write, forget, candidate, read = (x + h).chunk(4, -1)
        memory = forget.sigmoid() * state[1] + write.sigmoid() * candidate.tanh()
        return read.sigmoid() * memory.tanh(), memory


class CLSTM(RecurrentNetwork):
    cell = LSTMCell
