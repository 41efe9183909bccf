"""Setting torch up for a job."""

import ctypes
import platform

import torch

from echolevel.errors import UserError
from echolevel.gpu import gpu_obstacle
from echolevel.progress import log

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4


def prepare_device(wanted: str, threads: int) -> torch.device:
    """Return the device for ``cpu``, ``cuda`` or ``auto``."""
    torch.set_num_threads(threads)
    if wanted != "cpu":
        if (obstacle := gpu_obstacle()) is None:
            torch.backends.cudnn.benchmark = True
            return torch.device("cuda")
        if wanted == "cuda":
            raise UserError(
                f"this job is set to use CUDA, but {obstacle.message}\n"
                "Or accept the CPU with --config device=cpu."
            )
        if obstacle.has_gpu:
            log.warning(f"Using the CPU, because {obstacle.message}")
    if platform.libc_ver()[0] == "glibc":
        # By default every large tensor is mapped afresh, and its page faults cost as much as the
        # arithmetic. This keeps freed memory for the next one.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    return torch.device("cpu")


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
