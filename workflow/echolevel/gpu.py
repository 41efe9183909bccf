"""Why torch cannot compute on a GPU here, and what to do about it."""

import re
import shutil
import warnings
from typing import NamedTuple

import torch

INDEX = "https://download.pytorch.org/whl"
#: The lowest compute capability that torch's CUDA 12.6 build has kernels for.
OLDEST_CARD = (5, 0)


class Obstacle(NamedTuple):
    message: str
    #: Whether the machine has a GPU, which the fix in the message would put to use.
    has_gpu: bool = True


def gpu_obstacle() -> Obstacle | None:
    """None if the GPU can be used."""
    if not torch.backends.cuda.is_built():
        message = f"torch finds no GPU, since {torch.__version__} is the CPU build. For CUDA,"
        return Obstacle(f"{message} {_install('cu130')}", bool(shutil.which("nvidia-smi")))
    try:
        # is_available() gives the cause only once, as a warning. This raises it every time.
        with warnings.catch_warnings(action="ignore"):
            torch.cuda.init()
    except RuntimeError as error:
        return _driver_obstacle(str(error))
    return None if torch.version.hip else _card_obstacle()


def _install(build: str) -> str:
    version = torch.__version__.partition("+")[0]
    return f"run: pip install torch=={version}+{build} --index-url {INDEX}/{build}"


def _driver_obstacle(cause: str) -> Obstacle:
    if found := re.search(r"too old \(found version (\d+)\)", cause):
        major, minor = int(found[1]) // 1000, int(found[1]) % 1000 // 10
        message = (
            f"the NVIDIA driver is too old: it supports CUDA {major}.{minor}, and torch "
            f"{torch.__version__} is built for CUDA {torch.version.cuda}. Update the driver"
        )
        # A driver runs the builds for every CUDA of its own major version.
        return Obstacle(f"{message}, or {_install('cu126')}" if major == 12 else f"{message}.")
    if re.search(r"Found no NVIDIA driver|No \w+ GPUs are available", cause):
        message = "torch finds no GPU here. On a cluster, choose a partition that has GPUs."
        return Obstacle(message, has_gpu=False)
    return Obstacle(f"the GPU's driver does not start: {cause}")


def _card_obstacle() -> Obstacle | None:
    card = torch.cuda.get_device_capability()
    kernels = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    built = [(kind, (int(major), int(minor))) for kind, major, minor in kernels]
    # Binary kernels (sm) run within their major version, and PTX (compute) on any later card.
    if not built or any(v <= card and (kind == "compute" or v[0] == card[0]) for kind, v in built):
        return None
    too_old = card < max(version for _, version in built)
    message = (
        f"the {torch.cuda.get_device_name()} is too {'old' if too_old else 'new'} for torch "
        f"{torch.__version__}, which has no kernels for compute capability {card[0]}.{card[1]}."
    )
    if card < OLDEST_CARD:
        return Obstacle(f"{message} No build of this version has them; use a newer card.")
    return Obstacle(f"{message} For a build that has, {_install('cu126' if too_old else 'cu130')}")
