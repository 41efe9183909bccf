"""Weighted logistic regression by Newton's method, for readouts fitted without back-propagation."""

import torch
from torch import Tensor
from torch.nn.functional import softplus

_CHUNK = 2048  # rows per product: single precision within a chunk, double precision across them


def fit_logistic(
    features: Tensor,
    labels: Tensor,
    weights: Tensor,
    start: Tensor,
    prior: Tensor,
    ridge: float,
    tolerance: float = 2e-3,
    steps: int = 25,
) -> tuple[Tensor, Tensor]:
    """Return the coefficients w, searched for from ``start``, and the rows' Hessian near them.

    Minimises the weighted cross-entropy of ``features @ w`` against ``labels`` (0.0 or 1.0), plus
    ``ridge * |w|^2 / 2``, plus ``w' A w / 2 - b' w``, where ``prior`` is [A | b]: zeros, or what
    ``summarise`` made of earlier rows. Stops after a step that promised less than ``tolerance``
    times the rows' loss.
    """
    w, prior = start.double(), prior.double()
    pull = prior[:, -1]
    stiffness = prior[:, :-1] + ridge * torch.eye(len(w), dtype=w.dtype, device=w.device)

    def evaluate(w: Tensor) -> tuple[Tensor, float, float]:
        logits = features @ w.float()
        loss = (weights * softplus(logits * (1 - 2 * labels))).sum(dtype=torch.float64)
        return logits, float(loss), float(loss + w @ (stiffness @ w / 2 - pull))

    logits, loss, objective = evaluate(w)
    hessian = torch.zeros_like(stiffness)
    for _ in range(steps):
        # The limits keep subnormal numbers, which are slow, out of the products.
        chance = logits.clamp(-25, 25).sigmoid()
        error = weights * (chance - labels)
        root = (weights * chance * (1 - chance)).sqrt()
        gradient = stiffness @ w - pull
        hessian = torch.zeros_like(stiffness)
        for rows, e, r in zip(*(x.split(_CHUNK) for x in (features, error, root)), strict=True):
            scaled = rows * r[:, None]
            gradient += e @ rows
            hessian += scaled.T @ scaled
        # Rounding can leave the Hessian of nearly collinear features slightly indefinite.
        hessian += 1e-6 * hessian.diagonal().diag()
        step = torch.linalg.solve(hessian + stiffness, gradient)
        for halvings in range(20):
            trial = w - step / 2**halvings
            result = evaluate(trial)
            if result[2] < objective:
                w, (logits, loss, objective) = trial, result
                break
        else:
            break
        if gradient @ step < tolerance * (loss + 1):
            break
    return w, hessian


def summarise(prior: Tensor, hessian: Tensor, w: Tensor, ridge: float) -> Tensor:
    """Return a ``prior`` that also stands in for the rows just fitted, with w as its optimum."""
    curvature = prior[:, :-1] + hessian
    return torch.column_stack([curvature, curvature @ w + ridge * w])
