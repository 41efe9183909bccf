"""The classical echo state network of Chapter 2: only a linear readout is fitted."""

from collections.abc import Iterable

from echolevel.config.options import ESNOptions
from echolevel.models.base import Batch
from echolevel.models.readout import LinearReadout, normal_sums, solve_readout
from echolevel.models.reservoir import Reservoir


class ESN(LinearReadout):
    def __init__(self, size: int, options: ESNOptions) -> None:
        super().__init__(size, options.mask_input)
        self.options = options
        self.recurrent = Reservoir(self.encoder.features, options)
        self.add_readout(options.units, options.direct_input)

    def fit_readout(self, batches: Iterable[Batch]) -> None:
        options, rows = self.options, self.rows(batches)
        if options.readout != "online":
            self.readout.copy_(solve_readout(options.readout, *normal_sums(rows), options.ridge))
            return
        for u, y in rows:
            for u_n, y_n in zip(u.unbind(1), y.unbind(1), strict=True):
                # Eq 39. Dividing by the inputs' energy makes any rate below 2 stable.
                rate = options.online_rate / u_n.square().sum()
                self.readout.addmm_(rate * u_n.T, y_n - u_n @ self.readout)
