"""The liquid state machine, against a neuron-by-neuron simulation and a closed form."""

import math

import numpy as np
import pytest
import small
import torch
from scipy.signal import lfilter

from echolevel.config.options import LSMOptions
from echolevel.evaluation.echo import probe
from echolevel.models.lsm import BIAS, Liquid, grid_places


def liquid(units=27, inputs=3, **options):
    torch.manual_seed(0)
    return Liquid(inputs, LSMOptions(units=units, **options))


def spike_trains(currents, weights, membrane_ticks):
    """(ticks, neurons) spikes, from one current for each tick and neuron."""
    potentials, trains, fired = [0.0] * len(weights), np.zeros(currents.shape), []
    for tick, current in enumerate(currents):
        for neuron, synapses in enumerate(weights):
            potentials[neuron] *= math.exp(-1 / membrane_ticks)
            potentials[neuron] += current[neuron] + sum(synapses[source] for source in fired)
            if potentials[neuron] >= 1:
                potentials[neuron], trains[tick, neuron] = 0.0, 1
        fired = np.flatnonzero(trains[tick])
    return trains


def test_the_liquid_matches_a_simulation_of_single_neurons():
    ours = liquid(
        synapse=0.3, input_scaling=0.2, ticks=5, membrane_ticks=7, filter_ticks=4
    ).double()
    x = torch.randn(1, 30, 3).double()
    currents = (x[0] @ ours.input_weights.T + BIAS).numpy().repeat(5, axis=0)
    trains = spike_trains(currents, ours.weights.numpy(), 7)
    assert (trains != spike_trains(currents, 0 * ours.weights.numpy(), 7)).any()
    kept = math.exp(-1 / 4)
    filtered = lfilter([1 - kept], [1, -kept], trains, axis=0)
    np.testing.assert_allclose(ours(x, None)[0][0], filtered[4::5], atol=1e-12)
    assert ours.firing_rate(x) == pytest.approx(trains.mean())


def test_a_lone_neuron_fires_at_the_period_that_its_current_gives():
    kept = math.exp(-1 / 10)
    period = math.ceil(math.log(1 - (1 - kept) / BIAS, kept))
    lone = liquid(synapse=0, ticks=period, membrane_ticks=10)
    assert lone.firing_rate(torch.zeros(1, 20, 3)) == pytest.approx(1 / period)


def test_the_wiring_is_local_and_a_fifth_of_the_neurons_inhibit():
    weights, places = liquid(1000).weights.numpy(), grid_places(1000).numpy()
    assert {tuple(place) for place in places} == set(np.ndindex(10, 10, 10))
    inhibits, excites = (weights < 0).any(0), (weights > 0).any(0)
    assert not (inhibits & excites).any() and not weights.diagonal().any()
    assert inhibits.mean() == pytest.approx(0.2, abs=0.005)
    squared = ((places[:, None] - places) ** 2).sum(-1)
    for distance in (1, 2, 3):
        pairs = (squared == distance**2) & excites & excites[:, None]
        expected = 0.3 * math.exp(-((distance / 2) ** 2))
        assert (weights[pairs] != 0).mean() == pytest.approx(expected, rel=0.15)
    assert not weights[squared > 8**2].any()


def test_the_probe_reports_only_the_firing_rate():
    report = probe(small.model("lsm"), small.sequences(2).batch(slice(None)))
    assert list(report) == ["firing_rate"] and 0.05 < report["firing_rate"] < 0.5
