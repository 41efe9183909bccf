"""A fixed random reservoir at every pixel, coupled to its neighbours, with shared readouts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from echolevel.config.options import LocalESNOptions
from echolevel.models.base import Batch, ReadoutModel, State
from echolevel.models.logistic import cross_entropy, sigmoid
from echolevel.models.pixel_kernels import FAN_IN, Floats, columns_of
from echolevel.models.pixel_readout import Readouts, Rows, in_chunks
from echolevel.models.pixel_reservoir import Memory, PixelReservoir, Stepper

STILL = -16.0  # the logit of a flip away from the contour
FIRST_FIT = 4  # images before the first fit; the wait then doubles with each fit
LONGEST_WAIT = 32  # most images between fits, so that roll-outs come from a recent readout
TAUGHT, OWN = 0, 1  # the two kinds of mask, and their readouts

#: Rows by the kind of mask that they came from, and by phase.
Held = defaultdict[tuple[int, int], list[Rows]]


class LocalESN(ReadoutModel):
    """Predicts whether each contour pixel flips, from the echo state network that sits on it.

    There are two readouts. ``OWN`` is used while every mask fed in has been the model's own
    prediction, as in a roll-out, and estimates where the solver would be by now. ``TAUGHT`` is used
    from the first mask that differs, as in teacher forcing, and predicts that mask's next move.

    It computes on the CPU, wherever its weights and inputs are, and its state stays there.
    ``size`` is unused: the same weights serve images of any shape.
    """

    def __init__(self, size: int, options: LocalESNOptions) -> None:
        super().__init__()
        self.options, self.informed = options, options.informed
        self.reservoir = PixelReservoir(options)
        width, features = self.reservoir.width, options.features
        weights = torch.randn(features, FAN_IN)
        self.lift_sources = nn.Buffer(torch.rand(features, width).argsort()[:, :FAN_IN].clone())
        self.lift_weights = nn.Buffer(weights / weights.norm(dim=1, keepdim=True))
        self.lift_bias = nn.Buffer(0.5 * torch.randn(features))
        self.seed = nn.Buffer(torch.randint(2**31, ()))
        self.centre = nn.Buffer(torch.zeros(width))
        self.spread = nn.Buffer(torch.ones(width))
        # Columns: a constant, the view, the lifted features. The screen has the first two only.
        constant = torch.full((options.readouts, options.phases, 1), -4.0)
        self.screen = nn.Parameter(pad(constant, (0, width)))
        self.readout = nn.Parameter(pad(constant, (0, width + features)))
        # A quadratic approximation of the loss on the rows that are no longer held.
        self.priors = [np.zeros((*w.shape, w.shape[-1] + 1)) for w in (self.screen, self.readout)]

    def fit_state(self) -> dict[str, Tensor]:
        screen, readout = map(torch.from_numpy, self.priors)
        return {"screen_prior": screen, "readout_prior": readout}

    def _readouts(self) -> Readouts:
        return Readouts(*(getattr(self, name).numpy(force=True) for name in Readouts._fields))

    def _which(self, kind: int, memory: Memory) -> tuple[int, int]:
        """The readout and the phase that answer the mask just taken in."""
        phase = (int(memory.steps[0]) - 1) // self.options.phase_steps
        return min(kind, self.options.readouts - 1), min(phase, self.options.phases - 1)

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        signs = _signs(masks)
        if state is None:
            unaided, expected = np.ones(len(signs), bool), signs[:, 0] > 0
            pending, before = np.zeros_like(signs[:, 0]), self.reservoir.begin(image, masks[:, 0])
        else:
            unaided, expected, pending, *rest = (x.numpy(force=True) for x in state)
            unaided, pending, before = unaided.copy(), pending.copy(), Memory(*rest)
        after = Memory(np.empty_like(before.units), *(x.copy() for x in before[1:]))
        step, readouts = Stepper(self.reservoir, masks.shape[-1]), self._readouts()
        logits = -STILL * signs
        for index in range(len(signs)):
            memory, guess = Memory(*(x[index] for x in after)), expected[index]
            for time, (sign, out) in enumerate(zip(signs[index], logits[index], strict=True)):
                if ((sign > 0) != guess).any():
                    unaided[index], pending[index] = False, 0
                pixels, view = step(memory, sign, None if time else before.units[index])
                flip = readouts.logits(view, self._which(OWN if unaided[index] else TAUGHT, memory))
                if self.options.accumulate and not unaided[index]:
                    flip, pending[index, pixels] = _accumulated(flip, pending[index, pixels])
                out[pixels] = -flip * sign[pixels]
                guess = out > 0
        state = tuple(map(torch.from_numpy, (unaided, logits[:, -1] > 0, pending, *after)))
        return torch.from_numpy(logits.reshape(masks.shape)).to(masks.device), state

    @torch.no_grad()
    def fit(self, batches: Iterable[Batch], epoch: int) -> float:
        """Alternate between sampling pixels with the current readouts and fitting them to those.

        Returns the loss per pixel on the solver's masks, each scored before it was fitted.
        """
        random, readouts = np.random.default_rng([int(self.seed), epoch]), self._readouts()
        held: Held = defaultdict(list)
        fresh: Held = defaultdict(list)
        blank, images, due, count, loss, pixels = epoch == 0, 0, FIRST_FIT, 0, 0.0, 0
        self.updates = 0
        for image, masks, last in _one_by_one(batches):
            for kind in [TAUGHT, OWN] if self.options.closed_loop and not blank else [TAUGHT]:
                for phase, rows, error in self._sample(readouts, image, masks, kind, random):
                    fresh[kind, phase].append(rows)
                    count += len(rows.flip)
                    loss += error
            images, pixels = images + 1, pixels + masks[1:].numel()
            full = count >= self.options.rows
            if full or last or images >= due:
                for key in list(fresh):
                    held[key] += in_chunks(fresh.pop(key))
                self._refit(readouts, held, blank, release=full or last)
                blank, count, due = False, 0 if full else count, images + min(images, LONGEST_WAIT)
        for name in ("centre", "spread", "screen", "readout"):  # on a GPU, the arrays are copies
            getattr(self, name).copy_(torch.tensor(getattr(readouts, name)))
        return loss / max(pixels, 1)

    def _sample(
        self,
        readouts: Readouts,
        image: Tensor,
        masks: Tensor,
        kind: int,
        random: np.random.Generator,
    ) -> Iterator[tuple[int, Rows, float]]:
        """Yield each step's phase, rows and loss, along the solver's masks or the model's own."""
        memory = Memory(*(x[0] for x in self.reservoir.begin(image[None], masks[:1])))
        step, (sign, *targets) = Stepper(self.reservoir, masks.shape[-1]), _signs(masks)
        for target in targets:
            pixels, view = step(memory, sign)
            which = self._which(kind, memory)
            logits = readouts.logits(view, which)
            flip = (sign != target)[pixels].astype(np.float32)
            # Importance sampling: prefer pixels with large errors, and weigh each by 1 / chance.
            chance = (0.004 + 0.6 * np.abs(flip - sigmoid(logits))) * (0.15 if kind == OWN else 1)
            kept = (random.random(len(chance), np.float32) < chance).nonzero()[0]
            loss = float(cross_entropy(logits, flip).sum()) if kind == TAUGHT else 0
            yield which[1], Rows(columns_of(view, kept), flip[kept], 1 / chance[kept]), loss
            if kind == OWN:
                sign[pixels[logits > 0]] *= -1
            else:
                sign = target

    def _refit(self, readouts: Readouts, held: Held, blank: bool, release: bool) -> None:
        """Fit every phase to the rows held; with ``release``, keep only their summary."""
        self.updates += 1
        if blank:
            views = np.concatenate([rows.view for part in held.values() for rows in part], 1)
            if views.shape[1] > 1:
                readouts.centre[:], readouts.spread[:] = views.mean(1), views.std(1) + 0.01
        share = self.options.closed_loop / (1 + self.options.closed_loop)
        for phase in range(self.options.phases):
            taught, own = held[TAUGHT, phase], held[OWN, phase]
            if not taught:
                continue
            mixed = [
                rows._replace(weight=rows.weight * factor)
                for part, factor in ((taught, 1 - share), (own, share))
                for rows in part
            ]
            for index, rows in enumerate([taught, mixed][-self.options.readouts :]):
                priors = [prior[index, phase] for prior in self.priors]
                summaries = readouts.fit((index, phase), rows, priors, self.options.ridge)
                if release:
                    priors[0][:], priors[1][:] = summaries
        if release:
            held.clear()


def _accumulated(logits: Floats, pending: Floats) -> tuple[Floats, Floats]:
    """Add the chances of flipping that earlier steps left unused. Return logits and what is left.

    Without this, a contour that creeps by a third of a pixel in each step would never move.
    """
    chance = np.minimum(sigmoid(logits) + pending, 0.999)
    logits = np.where(pending > 0, np.log(chance / (1 - chance)), logits)
    return logits, chance * (logits <= 0)


def _signs(masks: Tensor) -> Floats:
    """Masks as flat runs of -1.0 and 1.0."""
    signs = np.ascontiguousarray(masks.numpy(force=True), np.float32) * 2 - 1
    return signs.reshape(*masks.shape[:-2], -1)


def _one_by_one(batches: Iterable[Batch]) -> Iterator[tuple[Tensor, Tensor, bool]]:
    """Each image with its masks, and whether it is the last."""
    sequences = (pair for batch in batches for pair in zip(*batch, strict=True))
    current = next(sequences, None)
    while current is not None:
        following = next(sequences, None)
        yield *current, following is None
        current = following
