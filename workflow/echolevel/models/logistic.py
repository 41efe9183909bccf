"""Weighted logistic regression by Newton's method, for readouts fitted without back-propagation."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

_CHUNK = 8192  # rows per product: single precision within a chunk, double precision across them


def fit_logistic(
    features: Tensor,
    labels: Tensor,
    weights: Tensor,
    start: Tensor,
    prior: Tensor,
    ridge: float,
    steps: int = 25,
) -> tuple[Tensor, Tensor, float]:
    """Return the coefficients, the rows' Hessian there, and the rows' summed loss.

    Minimises the weighted cross-entropy of ``features @ w`` against ``labels`` (0.0 or 1.0), plus
    ``ridge * |w|^2 / 2``, plus ``(w - start)' prior (w - start) / 2``. With the Hessian of earlier
    rows as ``prior``, the last term stands in for those rows, which then need not be kept.
    """
    start, prior = start.double(), prior.double()
    identity = torch.eye(len(start), dtype=start.dtype, device=start.device)

    def evaluate(w: Tensor) -> tuple[Tensor, float, float]:
        logits = features @ w.float()
        loss = (weights * softplus(logits * (1 - 2 * labels))).sum(dtype=torch.float64)
        penalty = (ridge * w @ w + (w - start) @ prior @ (w - start)) / 2
        return logits, float(loss), float(loss + penalty)

    w = start
    logits, loss, objective = evaluate(w)
    hessian = torch.zeros_like(prior)
    for _ in range(steps):
        chance = logits.sigmoid()
        error = weights * (chance - labels)
        # The floor keeps subnormal numbers, which are slow, out of the products.
        root = (weights * chance * (1 - chance)).sqrt().clamp(min=1e-6)
        gradient = ridge * w + prior @ (w - start)
        hessian = torch.zeros_like(prior)
        for rows, e, r in zip(*(x.split(_CHUNK) for x in (features, error, root)), strict=True):
            scaled = rows * r[:, None]
            gradient += e @ rows
            hessian += scaled.T @ scaled
        # Rounding can leave the Hessian of nearly collinear features slightly indefinite.
        damping = ridge * identity + 1e-6 * hessian.diagonal().diag()
        step = torch.linalg.solve(hessian + prior + damping, gradient)
        if gradient @ step < 1e-4 * objective:
            break
        for halvings in range(20):
            trial = w - step / 2**halvings
            result = evaluate(trial)
            if result[2] < objective:
                w, (logits, loss, objective) = trial, result
                break
        else:
            break
    return w, hessian, loss
