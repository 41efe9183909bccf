"""A trained model's roll-out, in the solver's place."""

from collections.abc import Iterator
from pathlib import Path

import torch

from echolevel.data.augment import to_bytes
from echolevel.data.masks import Mask
from echolevel.data.reader import Grey, resize
from echolevel.device import prepare_device
from echolevel.errors import UserError
from echolevel.models.rollout import roll_out
from echolevel.models.saved import load_segmenter
from echolevel.segmentation.resampling import shrunk

LARGEST_SIDE = 1024  # a roll-out holds a hundred or so values per pixel


class TrainedModel:
    def __init__(
        self, folder: Path, source: str | None, threads: int, device: str = "auto"
    ) -> None:
        """``source`` is the text of a user's own model file."""
        self.device = prepare_device(device, threads)
        self.model, self.settings = load_segmenter(folder, source)
        self.model.to(self.device)
        self.dense = "mask_input" in self.settings.model.options

    def check_size(self, size: int | None) -> None:
        trained = self.settings.size
        if self.dense and size not in (None, trained):
            raise UserError(f"this model has dense layers, so it runs only at --size {trained}")
        if (size or 0) > LARGEST_SIDE:
            raise UserError(f"--size may be at most {LARGEST_SIDE} with a model")

    def sized(self, image: Grey, as_trained: bool) -> Grey:
        """The image at the square size of the training, or at its own as far as the model can."""
        if as_trained or self.dense:
            return resize(image, self.settings.size, self.settings.size)
        return shrunk(image, LARGEST_SIDE)

    @torch.no_grad()
    def frames(self, image: Grey, start: Mask, steps: int) -> Iterator[Mask]:
        """The masks from M_0 on."""
        yield start
        pixels = (torch.from_numpy(to_bytes(image)) / 255 - self.settings.mean) / self.settings.std
        pixels, first = (x[None].float().to(self.device) for x in (pixels, torch.tensor(start)))
        for mask in roll_out(self.model, pixels, first, steps, self.settings.decoding):
            yield mask[0].bool().cpu().numpy()
