"""Any model, with its state reset at every step."""

from torch import Tensor

from echolevel.models.base import Model, State


class Memoryless(Model):
    def __init__(self, inner: Model) -> None:
        super().__init__()
        self.inner, self.informed, self.capturable = inner, inner.informed, inner.capturable
        self.learns_from_windows = inner.learns_from_windows

    def forward(self, image: Tensor, masks: Tensor, state: State | None) -> tuple[Tensor, State]:
        images = image[:, None].expand_as(masks).flatten(0, 1)
        logits, _ = self.inner(images, masks.flatten(0, 1)[:, None], None)
        return logits.reshape(masks.shape), ()

    def predict_last(self, image: Tensor, masks: Tensor) -> Tensor:
        return self.inner.predict_last(image, masks[:, -1:])
