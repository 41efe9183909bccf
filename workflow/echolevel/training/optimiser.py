"""SGD and AdamW on torch's fused kernels, and their rate schedules.

These are the functions behind ``torch.optim.SGD`` and ``AdamW``. The classes themselves import
torch's compiler in every job, which the benchmark case ``optimiser`` measures.
"""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd

from echolevel.config.training import Training

WARM_UP = 0.03


def rate_factor(schedule: str, done: float) -> float:
    """The share of the initial rate when a share ``done`` of the training is over."""
    if schedule == "steps":
        return 0.1 ** math.floor(5 * done)
    if schedule == "cosine":
        return min(1, 0.1 + done / WARM_UP) * (1 + math.cos(math.pi * done)) / 2
    return 1.0


class Optimiser:
    def __init__(self, model: nn.Module, training: Training) -> None:
        self.training = training
        self.parameters = [p for p in model.parameters() if p.requires_grad]
        device = self.parameters[0].device
        self.rate = torch.zeros((), device=device)  # a tensor, so that a CUDA graph sees it change
        self.slots = {"mean": [torch.zeros_like(p) for p in self.parameters]}
        if training.optimiser == "adamw":
            self.slots["square"] = [torch.zeros_like(p) for p in self.parameters]
            self.slots["step"] = [torch.zeros((), device=device) for _ in self.parameters]

    def tensors(self) -> dict[str, Tensor]:
        return {f"{k}.{i}": x for k, slot in self.slots.items() for i, x in enumerate(slot)}

    @torch.no_grad()
    def step(self) -> Tensor:
        """Apply and drop the gradients. Return their norm before clipping."""
        used = [i for i, parameter in enumerate(self.parameters) if parameter.grad is not None]
        parameters: list[Any] = [self.parameters[i] for i in used]
        gradients = [parameter.grad for parameter in parameters]
        slots: dict[str, Any] = {name: [slot[i] for i in used] for name, slot in self.slots.items()}
        norm = nn.utils.get_total_norm(gradients, foreach=True)
        if self.training.clip:
            nn.utils.clip_grads_with_norm_(parameters, self.training.clip, norm, foreach=True)
        momentum = self.training.momentum
        shared: dict[str, Any] = dict(
            lr=self.rate, weight_decay=self.training.weight_decay, maximize=False, fused=True
        )
        if self.training.optimiser == "adamw":
            moments: Any = (slots["mean"], slots["square"], [], slots["step"])
            shared.update(amsgrad=False, beta1=momentum, beta2=0.99, eps=1e-8)
            adamw(parameters, gradients, *moments, **shared)
        else:
            buffers: list[Any] = slots["mean"] if momentum else [None] * len(used)
            sgd(
                parameters,
                gradients,
                buffers,
                momentum=momentum,
                dampening=0,
                nesterov=False,
                **shared,
            )
        for parameter in parameters:
            parameter.grad = None
        return norm
