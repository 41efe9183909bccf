"""bfloat16 products, where the hardware has them. Weights, states and losses stay in float32."""

from functools import cache

import torch


@cache
def has_bfloat16(device_type: str) -> bool:
    if device_type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def allow_tf32(mixed: bool) -> None:
    """TF32 rounds a GPU's float32 products to 10 bits, and cuDNN uses it unless told not to.

    This holds for the whole process, because the backward pass runs outside ``products``.
    """
    torch.backends.cudnn.allow_tf32 = mixed
    if not mixed:
        torch.backends.cuda.matmul.allow_tf32 = False


def products(device: torch.device, mixed: bool) -> torch.autocast:
    # Cached casts would outlive the CUDA graph that captured them.
    enabled = mixed and has_bfloat16(device.type)
    return torch.autocast(device.type, torch.bfloat16, enabled, cache_enabled=False)
