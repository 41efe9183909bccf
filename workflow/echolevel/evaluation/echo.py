"""A direct test of the echo state property, and the memory of a reservoir."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from echolevel.models.base import Batch, Model

if TYPE_CHECKING:  # a real import would count as code that every model uses
    from echolevel.models.reservoir import Reservoir

PASSES = 10  # over the sequence: a slow leak needs more than its 100 steps to forget
FORGOTTEN = 1e-3
DELAYS = 50


def convergence(reservoir: "Reservoir", inputs: Tensor, generator: torch.Generator) -> list[float]:
    """The distance between two random starting states under one input, relative to the first."""
    starts = 2 * torch.rand(2 * len(inputs), len(reservoir.weights), generator=generator) - 1
    state = (starts.to(inputs.device),)
    gaps = [torch.sub(*state[0].chunk(2)).norm(dim=-1, keepdim=True)]
    for _ in range(PASSES):
        states, state = reservoir(inputs.repeat(2, 1, 1), state)
        gaps.append(torch.sub(*states.chunk(2)).norm(dim=-1))
    return (torch.cat(gaps, 1) / gaps[0]).mean(0).tolist()


def memory_capacity(reservoir: "Reservoir", generator: torch.Generator) -> float:
    """Jaeger's sum, over delays, of the squared correlation of past input and a linear readout.

    White noise drives one input. The readouts are scored on sequences that they have not seen.
    """
    signal = (2 * torch.rand(64, 4 * DELAYS, generator=generator) - 1).to(reservoir.weights.device)
    inputs = signal.new_zeros(*signal.shape, reservoir.input_weights.shape[1])
    inputs[..., 0] = signal
    states = reservoir(inputs, None)[0][:, DELAYS:].flatten(0, 1).double()
    past = signal.unfold(1, DELAYS + 1, 1)[..., :-1].flatten(0, 1).double()
    (x, x_new), (y, y_new) = states.chunk(2), past.chunk(2)
    gram = x.T @ x
    gram.diagonal().add_(1e-9 * gram.diagonal().mean() + 1e-30)
    recalled = x_new @ torch.linalg.solve(gram, x.T @ y)
    correlation = torch.cosine_similarity(recalled - recalled.mean(0), y_new - y_new.mean(0), 0)
    return float(correlation.square().sum())


@torch.no_grad()
def probe(model: Model, batch: Batch) -> dict[str, Any] | None:
    """Measure a model's dense reservoir or liquid, driven by real frames. None if it has none."""
    reservoir: Any = getattr(model, "recurrent", None)
    spiking = hasattr(reservoir, "firing_rate")
    if not (spiking or hasattr(reservoir, "measured_radius")):
        return None
    inputs = model.eval().get_submodule("encoder")(batch.image, batch.masks[:, :-1])
    if spiking:
        return {"firing_rate": reservoir.firing_rate(inputs)}
    generator = torch.Generator().manual_seed(0)
    gaps = convergence(reservoir, inputs, generator)
    return {
        "measured_radius": round(reservoir.measured_radius(), 4),
        "memory_capacity": memory_capacity(reservoir, generator),
        "steps_to_forget": next((step for step, gap in enumerate(gaps) if gap < FORGOTTEN), None),
        "distance": [float(f"{gap:.3g}") for gap in gaps],
    }
