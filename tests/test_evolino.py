"""Evolino, against torch's LSTM and least squares."""

import numpy as np
import pytest
import small
import torch
from torch import nn

from echolevel.config.options import EvolinoOptions
from echolevel.models.evolino import EvolvingLSTM


@pytest.fixture(autouse=True)
def seeded_and_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_the_network_is_torchs_lstm():
    ours = EvolvingLSTM(3, EvolinoOptions(cells=5, input_scaling=1))
    stock, genes = nn.LSTM(3, 5, batch_first=True), ours.genes.flatten(0, 1)
    weights = {"weight_ih_l0": genes[:, :3], "weight_hh_l0": genes[:, 3:8]}
    stock.load_state_dict(weights | {"bias_ih_l0": genes[:, 8], "bias_hh_l0": torch.zeros(20)})
    x = torch.randn(2, 9, 3)
    torch.testing.assert_close(ours(x, None)[0], stock(x)[0])


def test_a_mutant_differs_in_whole_cells_and_leaves_its_parent_alone():
    lstm = EvolvingLSTM(3, EvolinoOptions(cells=9, mutated_cells=2))
    parent = lstm.genes.clone()
    changed = (lstm.mutant() != parent).float().mean((0, 2))
    assert sorted(changed.tolist()) == [0] * 7 + [1] * 2
    assert torch.equal(lstm.genes, parent)


def fitted(data, generations):
    """The penalised squared error of the model's readout, and that of the best readout."""
    torch.manual_seed(0)
    model = small.built("evolino", 48, cells=8, generations=generations, ridge=0.5)
    model.fit(data.in_order(4), 0)
    image, masks = data.batch(slice(None))
    u = model.regressors(image, masks[:, :-1], None)[0].flatten(0, 1).double().numpy()
    y = masks[:, 1:].flatten(2).flatten(0, 1).numpy()
    u, y = np.vstack([u, 0.5 * np.eye(9)]), np.vstack([y, np.zeros((9, 48 * 48))])
    return np.square(u @ model.readout.numpy() - y).sum(), np.linalg.lstsq(u, y)[1].sum()


def test_evolution_lowers_the_error_of_a_readout_that_is_the_best_for_its_network():
    data = small.sequences(6, size=48)
    random, evolved = fitted(data, 0), fitted(data, 10)
    assert random[0] == pytest.approx(random[1], rel=1e-4)
    assert evolved[0] == pytest.approx(evolved[1], rel=1e-4)
    assert evolved[0] < 0.9 * random[0]
