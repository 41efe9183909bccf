"""Learning the Chan-Vese level set evolution with echo state networks."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from echolevel.commands.segment_array import segment
    from echolevel.data.masks import read_mask
    from echolevel.data.reader import read_image
    from echolevel.report.scores import load_scores
    from echolevel.solver.evolution import chan_vese

__all__ = ["chan_vese", "load_scores", "read_image", "read_mask", "segment"]
__version__ = "0.4.0"

PUBLIC = {
    "chan_vese": "echolevel.solver.evolution",
    "read_image": "echolevel.data.reader",
    "read_mask": "echolevel.data.masks",
    "segment": "echolevel.commands.segment_array",
    "load_scores": "echolevel.report.scores",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the Snakefile and the command line start without numba.
    if name not in PUBLIC:
        raise AttributeError(f"module 'echolevel' has no attribute {name!r}")
    return getattr(import_module(PUBLIC[name]), name)
