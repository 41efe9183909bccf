"""The stage that picks the images on which trained weights are tested unchanged."""

import numpy as np

from echolevel.config.data import TransferImageSettings
from echolevel.data import sources, store
from echolevel.data.prepare import stored_pixels
from echolevel.errors import UserError
from echolevel.files import atomic, read_json, write_json
from echolevel.task import Task


def _names(task: Task, settings: TransferImageSettings) -> dict[str, list[str]]:
    """Taken by name from the dataset's own split, so no training image can be among them."""
    ids = read_json(task.inputs["listing"])["ids"]
    if settings.unseen:
        used = {name for names in ids.values() for name in names}
        others = sorted({picture.name for picture in sources.pictures(task, settings)} - used)
        if not others:
            raise UserError(f"transfer.unseen: the study's sample is all of {settings.source}")
        ids["test"] = np.random.default_rng(settings.seed).permutation(others).tolist()
    # The baseline thumbnail chooses its step on validation images.
    return {split: ids[split][: settings.test_images] for split in ("validation", "test")}


def run(task: Task, settings: TransferImageSettings) -> None:
    ids = _names(task, settings)
    wanted = {name for names in ids.values() for name in names}
    pictures = (picture for picture in sources.pictures(task, settings) if picture.name in wanted)
    pixels = {picture.name: stored_pixels(picture, settings.size) for picture in pictures}
    trained_on = store.Store(task.inputs["trained_on"]).attributes
    attributes = {"mean": trained_on["mean"], "std": trained_on["std"], "size": settings.size}
    with atomic(task.outputs["images"]) as draft:
        group = store.create(draft, attributes | {"ids": ids})
        for split, names in ids.items():
            block = np.array([pixels[name] for name in names])[:, None]
            store.add_array(group, split, block.shape)[:] = block
    counts = {split: len(names) for split, names in ids.items()}
    write_json(task.outputs["listing"], {"images": counts, "ids": ids})
