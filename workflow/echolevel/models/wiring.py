"""Random reservoir matrices with a given topology, sparsity and spectral radius."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

EXACT_UP_TO = 600  # units; beyond this, finding every eigenvalue is slower than iterating


def spectral_radius(matrix: Matrix) -> float:
    """The largest modulus of an eigenvalue."""
    if len(matrix) <= EXACT_UP_TO or not matrix.any():
        return float(np.abs(np.linalg.eigvals(matrix)).max())
    from scipy.sparse.linalg import eigs

    # A random matrix's eigenvalues crowd the rim of a disc. Asked for the largest alone, ARPACK
    # may settle on a runner-up; it also needs a seeded start to give the same answer twice.
    start = np.random.default_rng(0).standard_normal(len(matrix), np.float32)
    values = eigs(matrix, k=6, ncv=160, tol=1e-4, v0=start, return_eigenvectors=False)
    return float(np.abs(values).max())


def _links(
    topology: str, units: int, density: float, random: np.random.Generator
) -> NDArray[np.bool_]:
    if topology == "random":
        links = np.arange(units * units) < round(density * units * units)
        random.shuffle(links)
        return links.reshape(units, units)
    if topology == "mixed":
        half = (
            1 - (1 - density) ** 0.5
        )  # two independent graphs of this density overlap to the whole
        order = random.permutation(units)
        hubs = _links("scale_free", units, half, random)[np.ix_(order, order)]
        return hubs | _links("small_world", units, half, random)
    import networkx

    seed = int(random.integers(2**31))
    if topology == "small_world":
        shortcuts = 0.1
        neighbours = max(2, 2 * round(density * units / (1 + shortcuts) / 2))
        graph = networkx.newman_watts_strogatz_graph(units, neighbours, shortcuts, seed)
    else:  # each newcomer brings m edges, m (units - m) in all
        edges = max(1, round(units * (1 - (1 - 2 * density) ** 0.5) / 2))
        graph = networkx.barabasi_albert_graph(units, edges, seed)
    return networkx.to_numpy_array(graph, nodelist=range(units), weight=None) > 0


@lru_cache(maxsize=1)  # search points with one sparsity share this matrix, up to scale
def unit_matrix(units: int, sparsity: float, topology: str, seed: int) -> Matrix:
    """Uniform weights, of which a share ``sparsity`` is zero, scaled to spectral radius 1."""
    wiring, weights = np.random.default_rng(seed).spawn(2)
    matrix = 2 * weights.random((units, units), np.float32) - 1
    matrix *= _links(topology, units, 1 - sparsity, wiring)
    radius = spectral_radius(matrix)
    if radius < 1e-6:
        raise ValueError(f"{units} units at sparsity {sparsity} form no loop: lower the sparsity")
    return matrix / np.float32(radius)
