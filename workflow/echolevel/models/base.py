"""The interface that every model and baseline implements."""

from collections.abc import Iterable
from typing import NamedTuple

from torch import Tensor, nn

State = tuple[Tensor, ...]


class Batch(NamedTuple):
    """Whole sequences, side by side."""

    image: Tensor  # (batch, height, width), z-scored
    masks: Tensor  # (batch, steps + 1, height, width), 0.0 or 1.0, M_0 first


class Model(nn.Module):
    """Predicts each next mask from the image and the masks so far.

    A user's subclass is built as ``Subclass(size=64, **options)``, and a built-in one with its
    class from config/options.py. torch's generator is seeded first.
    """

    #: Whether the model also gets terms computed from its own mask, such as the regions' means.
    informed: bool = False
    #: Whether a training step never waits for the GPU, so that a CUDA graph can replay it.
    capturable: bool = False
    #: Whether ``training.sampling: auto`` means shuffled windows.
    learns_from_windows: bool = False
    #: How many of the masks before a window ``window_state`` gets.
    past_masks: int = 0

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        """Return the logits of M_t+1 for each M_t in ``masks``, and the state after the last.

        ``image`` is (batch, height, width); ``masks`` and the logits are (batch, time, height,
        width). ``state`` is None at M_0. Feeding a sequence in pieces must give the same logits
        as feeding it whole.
        """
        raise NotImplementedError

    def window_state(self, past: Tensor, previous: State) -> State:
        """The state in which a batch of training windows starts. With ``()``, it is None.

        ``past`` is the ``past_masks`` masks before each window. ``previous`` is the state in which
        the last batch ended, or ``()``.
        """
        return ()

    def predict_last(self, image: Tensor, masks: Tensor) -> Tensor:
        """The (batch, height, width) logits of the one mask that follows all of ``masks``."""
        return self(image, masks, None)[0][:, -1]


class ReadoutModel(Model):
    """A model that fits itself without back-propagation.

    What it fits is an ``nn.Parameter``; what stays random is a buffer. Whatever one epoch
    leaves for the next must be in ``state_dict()`` or ``fit_state()``, or an interrupted run
    cannot resume.
    """

    #: How many times the last call of ``fit`` solved for the readout.
    updates: int = 1

    def fit_state(self) -> dict[str, Tensor]:
        """The tensors that only an unfinished fit needs. Checkpoints hold them; weights do not."""
        return {}

    def fit(self, batches: Iterable[Batch], epoch: int) -> float:
        """Fit the readout to one epoch of batches (counted from 0) and return the loss on them."""
        raise NotImplementedError
