"""How every numba kernel is compiled."""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from numba import config, njit
from numba.core.codegen import get_host_cpu_features, ll

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _processor() -> str:
    """A short name for the kind of CPU that numba compiles for."""
    chosen = vars(config)
    name = chosen["CPU_NAME"] or ll.get_host_cpu_name()
    features = get_host_cpu_features() if chosen["CPU_FEATURES"] is None else chosen["CPU_FEATURES"]
    return hashlib.sha256(f"{name} {features}".encode()).hexdigest()[:8]


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the result on disk if numba has anywhere to write it."""
    # numba names its files after the function, and numbers them without a lock. Two kinds of CPU
    # that compile at once would pick the same file, and one would then load the other's code.
    function.__qualname__ += f"_{_processor()}"
    options: dict[str, Any] = dict(nogil=True, error_model="numpy", fastmath={"contract"})
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast(Function, njit(**options)(function))
