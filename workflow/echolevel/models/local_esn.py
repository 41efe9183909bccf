"""A fixed random reservoir at every pixel, coupled to its neighbours, with one shared readout."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

from echolevel.config.options import LocalESNOptions
from echolevel.models.base import Batch, ReadoutModel, State
from echolevel.models.logistic import fit_logistic, summarise
from echolevel.models.pixel_reservoir import PixelReservoir
from echolevel.models.regions import agree
from echolevel.models.rollout import Decoder

STILL = -16.0  # the logit of a flip away from the contour
UNLIKELY = -6.5  # a pixel that the screen puts below this logit skips the full readout
FAN_IN = 4  # entries of the view behind each lifted feature
FIRST_FIT = 4  # images before the first fit; the wait then doubles with each fit
LONGEST_WAIT = 32  # most images between fits, so that roll-outs come from a recent readout
TAUGHT, OWN = 0, 1  # the two readouts
CHUNK = 2048  # rows lifted at a time on a CPU, so that they stay in its cache


class Rows(NamedTuple):
    """Contour pixels sampled for the fit."""

    view: Tensor  # (rows, width)
    flip: Tensor  # (rows,), 1.0 where the pixel differs from the solver's next mask
    weight: Tensor  # (rows,)


#: One phase's rows: along the solver's masks, and along the model's own.
Held = tuple[list[Rows], list[Rows]]


class LocalESN(ReadoutModel):
    """Predicts whether each contour pixel flips, from the echo state network that sits on it.

    There are two readouts. ``OWN`` is used while every mask fed in has been the model's own
    prediction, as in a roll-out, and estimates where the solver would be by now. ``TAUGHT`` is used
    from the first mask that differs, as in teacher forcing, and predicts that mask's next move.

    ``size`` is unused: the same weights serve images of any shape.
    """

    def __init__(self, size: int, options: LocalESNOptions) -> None:
        super().__init__()
        self.options, self.informed = options, options.informed
        phases, features = options.phases, options.features
        self.reservoir = PixelReservoir(options)
        width = self.reservoir.width
        lift = torch.randn(width, features) * (torch.rand(width, features).argsort(0) < FAN_IN)
        self.lift = nn.Buffer(lift / lift.norm(dim=0))
        self.lift_bias = nn.Buffer(0.5 * torch.randn(features))
        self.seed = nn.Buffer(torch.randint(2**31, ()))
        self.centre = nn.Buffer(torch.zeros(width))
        self.spread = nn.Buffer(torch.ones(width))
        # Columns: a constant, the view, the lifted features. The screen has the first two only.
        self.screen = nn.Parameter(pad(torch.full((2, phases, 1), -4.0), (0, width)))
        self.readout = nn.Parameter(pad(self.screen.data, (0, features)))
        # A quadratic approximation of the loss on the rows that are no longer held.
        self.screen_prior, self.readout_prior = (
            nn.Buffer(torch.zeros(*w.shape, w.shape[-1] + 1, dtype=torch.float64))
            for w in (self.screen, self.readout)
        )

    @torch.no_grad()
    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        logits = []
        for mask in masks.float().unbind(1):
            sign, unaided = 2 * mask - 1, mask.new_ones(len(mask))
            if state is not None:
                unaided, state = state[0] * agree(sign, state[1]), state[2:]
            pixels, view, units = self.reservoir(image.float(), mask, state)
            own = unaided[pixels // mask[0].numel()].long()
            logits.append(
                _mask_logits(mask, pixels, self._flip_logits(view, own, self._phase(units)))
            )
            state = (unaided, logits[-1].sign(), *units)
        assert state is not None
        return torch.stack(logits, 1), state

    def _phase(self, units: State) -> int:
        return min((int(units[2][0]) - 1) // self.options.phase_steps, self.options.phases - 1)

    def _lifted(self, view: Tensor) -> Tensor:
        """Return the random features of standardised views."""
        return torch.addmm(self.lift_bias, view, self.lift).relu_()

    def _flip_logits(self, view: Tensor, own: Tensor, phase: int) -> Tensor:
        """Return each view's logit of flipping, by the readout that ``own`` names for it."""
        screen, readout = self.screen[:, phase], self.readout[:, phase]
        linear, slope = screen.shape[1], screen[:, 1:] / self.spread
        both = slope @ view.T + (screen[:, :1] - slope @ self.centre[:, None])
        logits = both.gather(0, own[None])[0]
        likely = (logits > UNLIKELY).nonzero()[:, 0]
        for rows in [likely] if view.is_cuda else likely.split(CHUNK):
            z = view.index_select(0, rows).sub_(self.centre).div_(self.spread)
            both = readout[:, 1:linear] @ z.T + readout[:, linear:] @ self._lifted(z).T
            logits[rows] = (both + readout[:, :1]).gather(0, own[None, rows])[0]
        return logits

    @torch.no_grad()
    def fit(self, batches: Iterable[Batch], epoch: int) -> float:
        """Alternate between sampling pixels with the current readouts and fitting them to those.

        Returns the loss per pixel on the solver's masks, each scored before it was fitted.
        """
        random = torch.Generator().manual_seed(int(self.seed) + epoch)
        held: list[Held] = [([], []) for _ in range(self.options.phases)]
        blank, images, due, count, loss, pixels = epoch == 0, 0, FIRST_FIT, 0, 0.0, 0
        for batch in _pieces(batches):
            for kind in [TAUGHT, OWN] if self.options.closed_loop and not blank else [TAUGHT]:
                for phase, rows, error in self._sample(batch, kind, random):
                    held[phase][kind].append(rows)
                    count += len(rows.flip)
                    loss += error if kind == TAUGHT else 0
            images, pixels = images + len(batch.image), pixels + batch.masks[:, 1:].numel()
            full = count >= self.options.rows
            if full or images >= due:
                self._refit(held, blank, release=full)
                blank, count, due = False, 0 if full else count, images + min(images, LONGEST_WAIT)
        self._refit(held, blank, release=True)
        return loss / max(pixels, 1)

    def _sample(
        self, batch: Batch, kind: int, random: torch.Generator
    ) -> Iterator[tuple[int, Rows, float]]:
        """Yield each step's phase, rows and loss, along the solver's masks or the model's own."""
        mask, units, decode = batch.masks[:, 0], None, Decoder("threshold")
        for target in batch.masks[:, 1:].unbind(1):
            pixels, view, units = self.reservoir(batch.image, mask, units)
            phase = self._phase(units)
            logits = self._flip_logits(view, torch.full_like(pixels, kind), phase)
            flip = (mask != target).flatten()[pixels].float()
            # Importance sampling: prefer pixels with large errors, and weigh each by 1 / chance.
            chance = (0.004 + 0.6 * (flip - logits.sigmoid()).abs()) * (0.15 if kind == OWN else 1)
            draw = torch.rand(len(chance), generator=random).to(chance.device)
            kept = (draw < chance).nonzero()[:, 0]
            rows = Rows(view[kept], flip[kept], 1 / chance[kept])
            yield phase, rows, float(softplus(logits * (1 - 2 * flip)).sum())
            mask = decode(_mask_logits(mask, pixels, logits), mask) if kind == OWN else target

    def _refit(self, held: list[Held], blank: bool, release: bool) -> None:
        """Fit every phase to the rows held; with ``release``, keep only their summary."""
        views = [rows.view for taught, _ in held for rows in taught]
        if blank and sum(map(len, views)) > 1:
            spread, centre = torch.std_mean(torch.cat(views), 0)
            self.centre.copy_(centre)
            self.spread.copy_(spread + 0.01)
        for phase, (taught, own) in enumerate(held):
            if not taught:
                continue
            rows = Rows(*(torch.cat(column) for column in zip(*taught, *own, strict=True)))
            first, design = sum(len(part.flip) for part in taught), self._design(rows.view)
            mixed = torch.cat([rows.weight[:first], self.options.closed_loop * rows.weight[first:]])
            for kind, weight in (
                (TAUGHT, mixed[:first]),
                (OWN, mixed / (1 + self.options.closed_loop)),
            ):
                part = slice(len(weight))
                self._fit_readout((kind, phase), design[part], rows.flip[part], weight, release)
            if release:
                held[phase] = [], []

    def _fit_readout(
        self, which: tuple[int, int], design: Tensor, flip: Tensor, weight: Tensor, release: bool
    ) -> None:
        """Fit one readout of one phase, and its screen."""
        for w, prior in (
            (self.screen[which], self.screen_prior[which]),
            (self.readout[which], self.readout_prior[which]),
        ):
            best, hessian = fit_logistic(
                design[:, : len(w)], flip, weight, w, prior, self.options.ridge
            )
            w.copy_(best)
            if release:
                prior.copy_(summarise(prior, hessian, best, self.options.ridge))

    def _design(self, view: Tensor) -> Tensor:
        """Return the rows that the readout weighs: a constant, the view and its lifted features."""
        design, linear = view.new_ones(len(view), self.readout.shape[-1]), 1 + view.shape[1]
        for out, chunk in zip(design.split(CHUNK), view.split(CHUNK), strict=True):
            z = (chunk - self.centre) / self.spread
            out[:, 1:linear], out[:, linear:] = z, self._lifted(z)
        return design


def _mask_logits(mask: Tensor, pixels: Tensor, flip: Tensor) -> Tensor:
    """Turn the contour pixels' logits of flipping into every pixel's logit of being foreground."""
    logits = flip.new_full((mask.numel(),), STILL).index_copy_(0, pixels, flip)
    return logits.view(mask.shape) * (1 - 2 * mask)


def _pieces(batches: Iterable[Batch]) -> Iterator[Batch]:
    for image, masks in batches:
        count = 16 if image.is_cuda else FIRST_FIT
        yield from map(Batch, image.split(count), masks.split(count))
