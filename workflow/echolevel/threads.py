"""Limiting the thread pools of the numerical libraries."""

import os

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")


def limit_threads(threads: int) -> None:
    """Call before importing any numerical library."""
    os.environ.update({f"{pool}_NUM_THREADS": str(threads) for pool in THREAD_POOLS})
