"""A reservoir of 4,096 units beside ReservoirPy's."""

import numpy as np
from material import photographs, seconds

UNITS, INPUTS, SPARSITY, RADIUS, LEAK, STEPS = 4096, 512, 0.8, 0.9, 0.5, 100


def _inputs(count: int) -> np.ndarray:
    """Real evolutions, thinned to the 512 values that the encoder would give."""
    from echolevel import chan_vese

    return (
        chan_vese(photographs(count, 64))[:, :STEPS, ::2, ::4].reshape(count, STEPS, INPUTS) * 1.0
    )


def _build(threads: int):
    from echolevel.config.options import ReservoirOptions
    from echolevel.device import prepare_device
    from echolevel.models.reservoir import Reservoir

    prepare_device("cpu", threads)
    options = ReservoirOptions(
        units=UNITS, leak=LEAK, sparsity=SPARSITY, radius=RADIUS, leak_inside=False
    )
    return lambda: Reservoir(INPUTS, options)


def our_setup(threads: int) -> float:
    """Seconds. Every call draws a new matrix."""
    return seconds(_build(threads), 3, warm=False)


def peer_setup(threads: int) -> float:
    from reservoirpy.mat_gen import uniform

    def build() -> None:
        uniform(UNITS, UNITS, connectivity=1 - SPARSITY, sr=RADIUS, seed=0)

    return seconds(build, 1, warm=False)


def our_states(threads: int) -> float:
    """Steps per second, for a batch of 32 sequences."""
    import torch

    reservoir, inputs = _build(threads)(), torch.from_numpy(_inputs(32)).float()
    with torch.no_grad():
        return 32 * STEPS / seconds(lambda: reservoir(inputs, None), 3)


def peer_states(threads: int, jax: bool = False) -> float:
    """It takes sequences one at a time, so four show its rate."""
    from reservoirpy.mat_gen import uniform

    if jax:
        from reservoirpy.jax.nodes import Reservoir
    else:
        from reservoirpy.nodes import Reservoir
    # Scaled by the circular law: its own scaling is what reservoir_setup times.
    weights = uniform(UNITS, UNITS, connectivity=1 - SPARSITY, seed=0)
    weights *= RADIUS / (UNITS * (1 - SPARSITY) / 3) ** 0.5
    if jax:
        weights = weights.toarray()
    reservoir, inputs = Reservoir(W=weights, lr=LEAK, input_connectivity=1, seed=0), _inputs(4)
    return 4 * STEPS / seconds(lambda: np.asarray(reservoir.run(inputs)), 1)


def torch_states(threads: int) -> float:
    """The loop that one would write in torch, on the same weights and the same batch."""
    import torch

    ours, inputs = _build(threads)(), torch.from_numpy(_inputs(32)).float()
    recurrent, projection = ours.weights.T.contiguous(), ours.input_weights.T.contiguous()

    @torch.no_grad()
    def run() -> torch.Tensor:
        state, states = torch.zeros(len(inputs), UNITS), []
        for drive in (inputs @ projection).unbind(1):
            state = state.lerp(torch.addmm(drive, state, recurrent).tanh_(), LEAK)
            states.append(state)
        return torch.stack(states, 1)

    return 32 * STEPS / seconds(run, 3)
