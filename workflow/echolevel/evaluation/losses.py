"""The losses that ``training.loss`` names."""

import math
from collections.abc import Callable

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, l1_loss

#: From logits, true masks, and torch's keyword ``reduction``.
Loss = Callable[..., Tensor]

CLAMP = 1e-7


def absolute_error(logits: Tensor, truth: Tensor, reduction: str = "mean") -> Tensor:
    """Cross-entropy with prediction and target exchanged, and the target clamped at 1e-7.

    That is the loss of the author's code, and equals 16.1 times the absolute error.
    """
    return -math.log(CLAMP) * l1_loss(logits.sigmoid(), truth, reduction=reduction)


LOSSES: dict[str, Loss] = {
    "cross_entropy": binary_cross_entropy_with_logits,  # Eq 49
    "absolute_error": absolute_error,
}
