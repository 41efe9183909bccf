"""A random forest on multiscale features of each pixel, as in ilastik."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from skimage.feature import multiscale_basic_features
from torch import Tensor

from echolevel.compiled import compiled
from echolevel.config.fitting import View
from echolevel.data.labelled import Example
from echolevel.fitting.budget import Budget
from echolevel.fitting.crops import Crops
from echolevel.fitting.esn import position
from echolevel.fitting.region_terms import opponent
from echolevel.fitting.saved import Predictor, Weights
from echolevel.fitting.tiles import tiled
from echolevel.fitting.view import FRAME, Floats

TREES, PIXELS = 40, 500  # and examples from each crop
CROPS_PER_SECOND, MOST_CROPS = 12, 200
TRIES = 5  # for each crop, as one may hold only void pixels
FEATURES = 3 * 4 * 5 + 4  # channels, filters and scales; and the position
#: The chance above which a pixel is object, and the blur before that, for frames and for fields.
CUT, BLUR = {True: 0.4, False: 0.45}, {True: 1.0, False: 0.5}


def features(colour: Tensor, view: View) -> Floats:
    """(pixels, FEATURES), from (1, 3, height, width)."""
    finest = 1 if view.whole_frame else 0.5
    filtered = multiscale_basic_features(
        opponent(colour)[0].permute(1, 2, 0).numpy(),
        sigma_min=finest,
        sigma_max=16 * finest,
        channel_axis=-1,
        workers=1,
    )
    where = position(colour, view)[0].permute(1, 2, 0).numpy()
    return np.concatenate([filtered, where], axis=2, dtype=np.float32).reshape(-1, FEATURES)


def as_arrays(forest: Any) -> Weights:
    """The nodes of all a scikit-learn forest's trees, so that nothing has to be pickled."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = [np.c_[tree.children_left, tree.children_right] for tree in trees]
    return {
        "roots": roots,
        "children": np.vstack(
            [np.where(c < 0, 0, c + root) for c, root in zip(children, roots, strict=True)]
        ).astype(np.int32),
        "feature": np.hstack([tree.feature.clip(0) for tree in trees]).astype(np.uint8),
        "threshold": np.hstack([tree.threshold for tree in trees]),
        "chance": np.hstack([tree.value[:, 0] @ forest.classes_ for tree in trees]).astype("f4"),
    }


@compiled
def mean_chance(
    rows: Floats,
    roots: NDArray[Any],
    children: NDArray[Any],
    feature: NDArray[Any],
    threshold: NDArray[Any],
    chance: NDArray[Any],
) -> Floats:
    """Each row's mean over the trees. A leaf has the children 0."""
    total = np.zeros(len(rows), np.float32)
    for root in roots:
        for row in range(len(rows)):
            node = root
            while children[node, 0]:
                node = children[node, int(rows[row, feature[node]] > threshold[node])]
            total[row] += chance[node]
    return total / np.float32(len(roots))


def fit(examples: Sequence[Example], view: View, budget: Budget, seed: int) -> Weights:
    from sklearn.ensemble import RandomForestClassifier  # slow to import, and segment needs none

    crops, random = Crops(examples, view, seed), np.random.default_rng(seed)
    rows: list[Floats] = []
    labels, wanted = [], np.clip(CROPS_PER_SECOND * budget.seconds, 4, MOST_CROPS)
    for _ in range(TRIES * MOST_CROPS):
        colour, target, weight = crops.batch(1, FRAME)
        if not len(known := np.flatnonzero(weight.numpy() >= 0.5)):
            continue
        chosen = random.permutation(known)[:PIXELS]
        rows.append(features(colour, view)[chosen])
        labels.append(target.numpy().ravel()[chosen] > 0.5)
        if len(rows) >= wanted:
            break
    forest = RandomForestClassifier(
        TREES,
        min_samples_leaf=4,
        max_samples=0.4,
        random_state=seed,
    )
    return as_arrays(forest.fit(np.vstack(rows), np.hstack(labels)))


def load(weights: Weights, view: View) -> Predictor:
    names = ("roots", "children", "feature", "threshold", "chance")
    roots, children, feature, threshold, chance = nodes = [weights[name] for name in names]
    # The kernel checks no index, and a child that came before its parent could loop for ever.
    later = (children > np.arange(len(chance))[:, None]) | (children[:, :1] == 0)
    within = all(((index >= 0) & (index < len(chance))).all() for index in (roots, children))
    lengths = {len(array) for array in (children, feature, threshold, chance)}
    if not (later.all() and within and feature.max() < FEATURES and len(lengths) == 1):
        raise ValueError("its nodes do not form trees")

    def level_set(colour: Tensor) -> Tensor:
        found = mean_chance(features(colour[None], view), *nodes).reshape(colour.shape[1:])
        return torch.from_numpy(gaussian_filter(found, BLUR[view.whole_frame]))[None]

    return tiled(
        lambda batch: [torch.stack(list(map(level_set, batch))) - CUT[view.whole_frame]],
        view.model_copy(update={"mirror": False}),  # it would double the time, for little
    )
