"""Evolino (Section 2.2.5): an LSTM whose weights evolve, judged by its best linear readout."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from echolevel.config.options import EvolinoOptions
from echolevel.models.base import Batch, State
from echolevel.models.readout import (
    WINDOW,
    LinearReadout,
    normal_sums,
    solve_readout,
    with_constant,
)

JUDGED_PIXELS = 256  # drawn anew in each epoch; the readout that is kept has all pixels


class EvolvingLSTM(nn.Module):
    """A standard LSTM. Each cell's genes are its four gates' weights on [input, hidden, 1]."""

    def __init__(self, inputs: int, options: EvolinoOptions) -> None:
        super().__init__()
        self.options, cells = options, options.cells
        #: The range of each gene at the start, and the unit of its mutations.
        self.scale = nn.Buffer(
            torch.tensor([options.input_scaling] * inputs + [0.5 * cells**-0.5] * cells + [1.0]),
            persistent=False,
        )
        self.genes = nn.Parameter((2 * torch.rand(4, cells, len(self.scale)) - 1) * self.scale)

    def mutant(self) -> Tensor:
        """The genes, with Cauchy noise on those of a few cells."""
        genes, options = self.genes.detach().clone(), self.options
        cells = torch.randperm(options.cells)[: options.mutated_cells]
        noise = torch.empty(4, len(cells), len(self.scale)).cauchy_(sigma=options.mutation)
        genes[:, cells] += noise.to(genes.device) * self.scale
        return genes

    def forward(
        self, x: Tensor, state: State | None, genes: Tensor | None = None
    ) -> tuple[Tensor, State]:
        weights = (self.genes if genes is None else genes).flatten(0, 1)
        cells = self.options.cells
        from_input, from_hidden, bias = weights.split([x.shape[-1], cells, 1], 1)
        hidden, memory = state or (x.new_zeros(len(x), cells),) * 2
        outputs = []
        for projected in nn.functional.linear(x, from_input, bias[:, 0]).unbind(1):
            admit, keep, new, show = torch.addmm(projected, hidden, from_hidden.T).chunk(4, 1)
            memory = torch.addcmul(keep.sigmoid() * memory, admit.sigmoid(), new.tanh())
            hidden = show.sigmoid() * memory.tanh()
            outputs.append(hidden)
        return torch.stack(outputs, 1), (hidden, memory)


class Evolino(LinearReadout):
    """In each generation, the best of the network and its mutants survives."""

    recurrent: EvolvingLSTM

    def __init__(self, size: int, options: EvolinoOptions) -> None:
        super().__init__(size, options.mask_input)
        self.options = options
        self.recurrent = EvolvingLSTM(self.encoder.features, options)
        self.add_readout(options.cells)

    def residual(self, genes: Tensor, features: Tensor, targets: Tensor) -> float:
        """The squared error and ridge penalty of these genes' best readout, less a constant."""
        uu, uy = normal_sums([(with_constant(self.recurrent(features, None, genes)[0]), targets)])
        return -float((solve_readout("ridge", uu, uy, self.options.ridge) * uy).sum())

    def fit_readout(self, batches: Iterable[Batch]) -> None:
        encoded, next_masks = [], []
        for image, masks in batches:  # the encoder costs most, so all generations share its work
            pieces = [self.encoder(image, now) for now in masks[:, :-1].split(WINDOW, 1)]
            encoded.append(torch.cat(pieces, 1))
            next_masks.append(masks[:, 1:].flatten(2).bool())
        judged = torch.randperm(self.pixels)[:JUDGED_PIXELS]
        features = torch.cat(encoded)
        self._evolve(features, torch.cat([masks[..., judged] for masks in next_masks]).double())
        states = (with_constant(self.recurrent(x, None)[0]) for x in encoded)
        sums = normal_sums(zip(states, next_masks, strict=True))
        self.readout.copy_(solve_readout("ridge", *sums, self.options.ridge))

    def _evolve(self, features: Tensor, targets: Tensor) -> None:
        lstm = self.recurrent
        best = self.residual(lstm.genes, features, targets)
        for _ in range(self.options.generations):
            for genes in [lstm.mutant() for _ in range(self.options.offspring)]:
                if (residual := self.residual(genes, features, targets)) < best:
                    best = residual
                    lstm.genes.copy_(genes)
