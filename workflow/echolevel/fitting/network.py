"""Training and loading the two networks. They share every choice but their layers."""

import time
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.fitting.budget import Budget
from echolevel.fitting.crops import Batch, Crops
from echolevel.fitting.muon import Muon
from echolevel.fitting.saved import Predictor, Weights
from echolevel.fitting.tiles import tiled
from echolevel.models.precision import products

#: Makes a network that returns its level sets, the last of which is the result.
Build = Callable[[View], nn.Module]

BATCH = 8
EARLIER_STEPS = 0.3  # the weight of their loss


def loss(phi: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy, plus one less each crop's soft IoU."""
    chance, target = phi.sigmoid() * batch.weight, batch.target
    shared = (chance * target).sum((1, 2, 3))
    joined = (chance + target * batch.weight).sum((1, 2, 3)) - shared
    entropy = functional.binary_cross_entropy_with_logits(phi, target, batch.weight)
    return entropy + 1 - ((shared + 1) / (joined + 1)).mean()


def train(
    build: Build, rate: float, examples: Sequence[Example], view: View, budget: Budget, seed: int
) -> Weights:
    """``rate`` is the updates in a second of the budget."""
    torch.manual_seed(seed)
    model = build(view).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    crops, optimiser = Crops(examples, view, seed), Muon(model)
    updates, started, done, count = rate * budget.seconds, time.monotonic(), 0.0, 0
    while done < 1:
        batch = crops.batch(BATCH)
        with products(batch.colour.device, mixed=True):
            *earlier, last = model(batch.colour)
        total = loss(last, batch) + EARLIER_STEPS * sum(loss(phi, batch) for phi in earlier)
        total.backward()
        optimiser.step(min(1, 0.1 + 20 * done, 0.01 + 1.5 * (1 - done)))
        count += 1
        # On a slow machine the clock runs ahead of the count, and the schedule follows it.
        elapsed = time.monotonic() - started
        done = max(count / updates, elapsed / max(budget.deadline - started, budget.seconds / 4))
    weights = {name: tensor.contiguous() for name, tensor in model.state_dict().items()}
    return {name: tensor.numpy() for name, tensor in weights.items()}


def load(build: Build, weights: Weights, view: View) -> Predictor:
    model = build(view).eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    model.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return tiled(model, view)
