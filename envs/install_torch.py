"""Install torch's CPU build where no GPU will be used. PyPI's build brings gigabytes of CUDA.

Run it before the other requirements, with the Python of the environment. It needs only the standard
library. When it installs nothing, the requirements bring PyPI's build, which also runs on a CPU.
"""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from http.client import HTTPException
from importlib.metadata import distributions
from pathlib import Path
from urllib.request import urlopen

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
PATIENCE = 5  # seconds for the index to answer


def pinned_version() -> str:
    pins = Path(__file__).with_name("requirements.txt").read_text().split()
    return next(pin.removeprefix("torch==") for pin in pins if pin.startswith("torch=="))


def may_use_gpu() -> bool:
    # A cluster's login node has no GPU, but its jobs run from the same environment.
    if shutil.which("sbatch"):
        return True
    if not shutil.which("nvidia-smi"):
        return False
    return subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout.startswith(b"GPU")


def answers(index: str) -> bool:
    """Asked in a thread, because a socket's timeout does not cover the look-up of its name."""
    answered = threading.Event()

    def ask() -> None:
        with suppress(OSError, HTTPException), urlopen(f"{index}/torch/"):
            answered.set()

    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(PATIENCE)
    return answered.is_set()


def main() -> None:
    version, index = pinned_version(), os.environ.get("TORCH_CPU_INDEX", CPU_INDEX).rstrip("/")
    installed = {found.version.partition("+")[0] for found in distributions(name="torch")}
    # On other systems, PyPI's build has no CUDA.
    if version in installed or not index or sys.platform != "linux" or may_use_gpu():
        return
    print(f"No NVIDIA GPU: installing the CPU build of torch from {index}", flush=True)
    # Its dependencies come with the other requirements, from the user's usual index.
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--index-url", index]
    if not answers(index) or subprocess.run([*pip, f"torch=={version}+cpu"]).returncode:
        print("That index does not provide it, so torch comes from pip's usual index instead.")


if __name__ == "__main__":
    main()
