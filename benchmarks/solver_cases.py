"""The solver beside scikit-image's and a NumPy one. Each function returns seconds per image."""

import numpy as np
from material import photographs, seconds


def ours(count: int, size: int, threads: int) -> float:
    from echolevel import chan_vese

    images = photographs(count, size) / np.float32(255)
    return seconds(lambda: chan_vese(images, threads=threads), 9) / count


def peer(count: int, size: int, threads: int) -> float:
    """The last mask alone, in single precision as ours is."""
    from skimage.segmentation import chan_vese

    from echolevel.solver.start import initial_level_set

    images = photographs(count, size) / np.float32(255)
    start = initial_level_set((size, size), "checkerboard", 4)

    def solve() -> None:
        for image in images:
            chan_vese(image, mu=0.2, dt=0.5, tol=0, max_num_iter=100, init_level_set=start)

    return seconds(solve, 3 if size < 512 else 1, warm=False) / count


def our_explicit(count: int, size: int) -> float:
    """One image a call, as at images' own sizes, so that each pays for its own start."""
    from echolevel import chan_vese

    images = photographs(count, size)

    def solve() -> None:
        for image in images:
            chan_vese(image[None], mu=0.1, scheme="explicit", start="lattice", threads=1)

    return seconds(solve, 9) / count


def peer_explicit(count: int, size: int) -> float:
    """The same masks from NumPy, in single precision too."""
    from explicit_numpy import evolve

    images = photographs(count, size)

    def solve() -> None:
        for image in images:
            evolve(image)

    return seconds(solve, 3, warm=False) / count
