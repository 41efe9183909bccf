"""The solver beside scikit-image's. Each function returns seconds per image."""

from material import photographs, seconds


def ours(count: int, size: int, threads: int) -> float:
    from echolevel import chan_vese

    images = photographs(count, size) / 255
    return seconds(lambda: chan_vese(images, threads=threads), 9) / count


def peer(count: int, size: int, threads: int) -> float:
    """The last mask alone, from the double-precision images that scikit-image's readers give."""
    from skimage.segmentation import chan_vese

    from echolevel.solver.start import initial_level_set

    images = photographs(count, size) / 255
    start = initial_level_set((size, size), "checkerboard", 4).astype(float)

    def solve() -> None:
        for image in images:
            chan_vese(image, mu=0.2, dt=0.5, tol=0, max_num_iter=100, init_level_set=start)

    return seconds(solve, 3 if size < 512 else 1, warm=False) / count
