"""The thesis's CESN: a frozen reservoir between an encoder and a head that are trained."""

from echolevel.models.recurrent import RecurrentNetwork
from echolevel.models.reservoir import Reservoir


class CESN(RecurrentNetwork):
    cell = Reservoir
