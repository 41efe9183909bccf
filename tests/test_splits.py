"""Copies stay together, other images do not, and a split keeps its shares."""

import io
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from small import photographs

from echolevel import read_image
from echolevel.data.augment import to_bytes
from echolevel.data.reader import resize, stretch
from echolevel.data.splits import families, split
from echolevel.errors import UserError

SHARES = {"train": 0.7, "validation": 0.1, "test": 0.2}


def dishes(count, size, contrast=90):
    """The same dish each time, with other colonies on it."""
    random, (y, x) = np.random.default_rng(0), np.mgrid[:128, :128]
    for _ in range(count):
        pixels = 20.0 + 200 * (np.hypot(y - 64, x - 64) < 58) + random.normal(0, 3, y.shape)
        for row, column in random.integers(30, 98, (4, 2)):
            pixels -= contrast * (np.hypot(y - row, x - column) < 3)
        yield to_bytes(resize(stretch(pixels), size, size))


def ungrouped(images):
    return families(np.array(images), list(map(str, range(len(images)))))


@given(st.lists(st.integers(1, 9), min_size=12, max_size=60), st.integers(0, 99))
def test_every_image_lands_once_and_families_stay_together(sizes, seed):
    family = np.repeat(np.arange(len(sizes)), sizes)
    parts = split(family, SHARES, np.random.default_rng(seed)).values()
    assert sorted(np.concatenate(list(parts))) == list(range(len(family)))
    assert sum(len(set(family[part])) for part in parts) == len(sizes)
    assert [len(part) / len(family) for part in parts] == pytest.approx([0.7, 0.1, 0.2], abs=0.2)


def test_exact_copies_and_groups_form_families():
    images = photographs(6)
    blank = np.zeros_like(images[0])
    found = families(np.array([*images, images[1], blank, blank]), list("abcddfghi"))
    assert list(found) == [0, 1, 2, 3, 3, 4, 1, 5, 5]


@pytest.mark.parametrize("size", [16, 64, 256])
def test_rescaled_and_compressed_copies_form_one_family(size):
    images = []
    for photograph in photographs(6, 240, 320):
        for width, quality in [(320, 100), (320, 50), (200, 90), (500, 75), (160, 95), (321, 80)]:
            file = io.BytesIO()
            Image.fromarray(photograph).resize((width, width * 3 // 4)).save(
                file, "JPEG", quality=quality
            )
            images.append(to_bytes(resize(read_image(file), size, size)))
    assert list(ungrouped(images)) == list(np.repeat(range(6), 6))


@pytest.mark.parametrize("size, contrast", [(16, 90), (64, 90), (64, 25), (256, 25)])
def test_alike_images_are_not_copies(size, contrast):
    images = list(dishes(60, size, contrast))
    copy = (images[7] * 0.9 + 10).astype(np.uint8)
    assert list(ungrouped([*images, copy])) == [*range(60), 7]


def test_memory_grows_with_the_images_not_with_their_pairs():
    images = np.repeat(list(dishes(1, 16)), 3000, axis=0)
    images += np.random.default_rng(0).integers(0, 2, images.shape, np.uint8) * (images < 255)
    tracemalloc.start()
    found = ungrouped(images)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not found.any()
    assert peak < 3000 * 8000  # the pairs' indices alone would take 3000 * 24,000 bytes


def test_a_large_family_goes_where_it_fits_or_is_refused():
    for seed in range(20):
        parts = split(np.r_[[0] * 60, 1:41], SHARES, np.random.default_rng(seed))
        assert set(range(60)) <= set(parts["train"]) and min(map(len, parts.values())) > 1
    names = [f"{index}.png" for index in range(202)]
    with pytest.raises(UserError, match=r"near 141/20/40.*largest has 200 images \(0.png, 1.png"):
        split(np.r_[[0] * 200, 1, 2], SHARES, np.random.default_rng(0), names)


@pytest.mark.parametrize("count", range(3, 12))
def test_a_few_images_can_always_be_split(count):
    assert all(map(len, split(np.arange(count), SHARES, np.random.default_rng(0)).values()))
