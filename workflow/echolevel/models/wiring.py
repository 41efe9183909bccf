"""Random reservoir matrices with a given topology, sparsity and spectral radius."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

EXACT_UP_TO = 600  # units; beyond this, finding every eigenvalue is slower than iterating
RESIDUAL = 1e-3  # relative; the radius is then right to about four digits
CHECKS = range(250, 601, 50)  # Arnoldi steps after which the residual is looked at


def spectral_radius(matrix: Matrix) -> float:
    """The largest modulus of an eigenvalue."""
    # With few links to a unit, a small residual no longer means a true eigenvalue.
    if len(matrix) > EXACT_UP_TO and np.count_nonzero(matrix[::16], axis=1).mean() > 4:
        for hessenberg in _arnoldi(matrix):
            values, vectors = np.linalg.eig(hessenberg[:-1])
            top = np.abs(values).argmax()
            if abs(hessenberg[-1, -1] * vectors[-1, top]) < RESIDUAL * abs(values[top]):
                return float(abs(values[top]))
    return float(np.abs(np.linalg.eigvals(matrix)).max())


def _arnoldi(matrix: Matrix) -> Iterator[Matrix]:
    """Yield the matrix's projections onto ever larger Krylov spaces, from a seeded start.

    A random matrix's eigenvalues crowd the rim of a disc. ARPACK restarts, and so needs several
    times as many products to tell them apart.
    """
    basis = np.empty((CHECKS[-1] + 1, len(matrix)), np.float32)
    hessenberg = np.zeros((CHECKS[-1] + 1, CHECKS[-1]), np.float32)
    vector = np.random.default_rng(0).standard_normal(len(matrix), np.float32)
    basis[0] = vector / np.linalg.norm(vector)
    for size in range(1, len(basis)):
        vector, column = matrix @ basis[size - 1], hessenberg[:, size - 1]
        for _ in range(2):  # once leaves rounding errors that grow
            overlap = basis[:size] @ vector
            vector -= overlap @ basis[:size]
            column[:size] += overlap
        column[size] = np.linalg.norm(vector)
        basis[size] = vector / column[size]
        if size in CHECKS:
            yield hessenberg[: size + 1, :size]


def _links(
    topology: str, units: int, density: float, random: np.random.Generator
) -> NDArray[np.bool_]:
    if topology == "random":
        draws = random.integers(2**16, size=(units, units), dtype=np.uint16)
        last = round(density * draws.size) - 1
        return draws <= np.partition(draws, last, axis=None)[last]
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
    if sparsity == 1:
        return np.zeros((units, units), np.float32)
    wiring, weights = np.random.default_rng(seed).spawn(2)
    matrix = weights.random((units, units), np.float32)
    matrix -= 0.5  # in place, here and below: fresh memory costs more than the arithmetic
    matrix *= _links(topology, units, 1 - sparsity, wiring)
    radius = spectral_radius(matrix)
    if radius < 1e-6:
        raise ValueError(f"{units} units at sparsity {sparsity} form no loop: lower the sparsity")
    matrix /= np.float32(radius)
    return matrix
