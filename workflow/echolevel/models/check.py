"""Checking a user's model against the interface, before any time goes into training it."""

import copy

import torch
from torch import Tensor

from echolevel.errors import UserError
from echolevel.models.base import Model, State

STEPS = 6


@torch.no_grad()
def check_model(original: Model, size: int, name: str) -> None:
    """Raise unless shapes are right and no prediction depends on a later frame."""
    model = copy.deepcopy(original).eval()
    generator = torch.Generator().manual_seed(0)
    # A layer that starts at zero would hide what passes through it.
    for parameter in model.parameters():
        parameter.add_(0.05 * torch.randn(parameter.shape, generator=generator))
    image = torch.randn(2, size, size, generator=generator)
    masks = torch.rand(2, STEPS, size, size, generator=generator).round()

    def predict(frames: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        with torch.random.fork_rng(devices=[]):
            result = model(image.clone(), frames.clone(), state)
        if not (isinstance(result, tuple) and len(result) == 2 and torch.is_tensor(result[0])):
            raise UserError(f"{name}: forward must return (logits, state)")
        logits, after = result
        if logits.shape != frames.shape:
            raise UserError(
                f"{name}: the logits have shape {tuple(logits.shape)}, "
                f"but must have the masks' shape {tuple(frames.shape)}"
            )
        if not isinstance(after, tuple) or not all(map(torch.is_tensor, after)):
            raise UserError(f"{name}: the state must be a tuple of tensors; () if there is none")
        if not logits.isfinite().all():
            raise UserError(f"{name}: the logits hold NaN or infinite values")
        return logits, after

    whole, _ = predict(masks)
    tolerance = 1e-4 * float(whole.abs().max())
    for step in range(1, STEPS):
        changed, _ = predict(torch.cat([masks[:, :step], 1 - masks[:, step:]], 1))
        if (changed - whole)[:, :step].abs().max() > tolerance:
            raise UserError(
                f"{name} is not causal: changing frame {step} onwards changes an earlier prediction"
            )
    state = None
    for step in range(STEPS):
        piece, state = predict(masks[:, step : step + 1], state)
        if (piece[:, 0] - whole[:, step]).abs().max() > 10 * tolerance:
            raise UserError(
                f"{name} predicts differently when fed one frame at a time: "
                "all that it remembers must be in the state that it returns"
            )
    if not list(model.parameters()):
        raise UserError(f"{name} has no parameters to train")
