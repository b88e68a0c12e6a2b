"""Thresholds, final sizes and vaccines on given networks, against exact small cases and the theory of large ones."""

from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import homophily as hp
from homophily.percolation.on_network import simulated_giant, simulated_threshold

MODEL = hp.CliqueModel(shares={"old": 0.4, "young": 0.6}, homophily={2: 0.1, 5: 0.6}, degree={2: 3, 5: 4})
PAIRS = hp.CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 8.0})
KITE = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (3, 4)]


@pytest.fixture(scope="module")
def net():
    return MODEL.sample(30_000, rng=0)


def test_final_size_is_the_mean_largest_component_of_all_outcomes():
    weights, exact = np.array([1, 2, 0.5, 1, 1, 3]), 0
    chances = 1 - 0.6**weights
    for kept in map(np.array, product([False, True], repeat=len(KITE))):
        largest = max(map(len, nx.connected_components(nx.Graph(np.array(KITE)[kept].tolist()))), default=0)
        exact += np.where(kept, chances, 1 - chances).prod() * largest / 5
    found = hp.final_size(hp.Network(KITE, weight=weights), 0.4, draws=3000, rng=0)
    assert found.infected.tolist() == [pytest.approx(exact, abs=0.015)]


def test_an_infection_follows_directed_ties():
    arcs = hp.Network([(0, 1), (1, 2), (2, 0), (2, 3), (4, 0)], {"id": range(5), "g": list("aaabc")}, directed=True)
    assert hp.final_size(arcs, 1, group="g", draws=2).infected.tolist() == [1, 1, 0, 0.8]
    with pytest.raises(hp.UndefinedError, match="depends on where it starts"):
        hp.final_size(hp.Network([(0, 1), (1, 2)], directed=True), 1)


def test_people_without_a_label_transmit(caplog):
    chain = hp.Network([(0, 1), (1, 2)], {"id": range(3), "g": ["a", None, "b"]})
    frame = hp.final_size(chain, 1, group="g", draws=2)
    assert (frame.infected.tolist(), frame.share.tolist()) == ([1, 1, 1], pytest.approx([1 / 3, 1 / 3, 1]))
    assert "1 node without a label" in caplog.text
    assert simulated_giant(chain, 1, group="g") == hp.percolate(chain, 1, group="g").giant[0] == 1


@pytest.mark.parametrize(
    "vaccine",
    [
        {},
        {"coverage": {"old": 0.8, "young": 0.2}, "efficacy": (0.7, 0.2)},
        {"coverage": 0.5, "efficacy": (0.1, 0.8)},
        {"vaccinated": "old", "remaining": (0.5, 0.2)},
    ],
)
def test_a_large_network_gives_its_models_frame_and_threshold(net, vaccine):
    found, theory = hp.final_size(net, 0.35, draws=10, rng=0, **vaccine), hp.final_size(MODEL, 0.35, **vaccine)
    pd.testing.assert_frame_equal(found, theory, atol=0.015, rtol=0)
    beside = hp.final_size(net, 0.35, model=MODEL, draws=1, **vaccine)
    np.testing.assert_allclose(beside.theory, theory.infected)
    critical = hp.critical_transmissibility(net, draws=10_000, rng=0, **vaccine)
    assert critical == pytest.approx(hp.critical_transmissibility(MODEL, **vaccine), rel=0.04)


def test_the_two_efficacies_act_on_different_people():
    """With Poisson degrees, the risk of someone with susceptibility s is 1 - exp(-s k T (infectious share))."""
    for efficacy in (0.75, 0), (0, 0.75):
        susceptible, infectious = np.array([1, 1 - efficacy[0]]), np.array([1, 1 - efficacy[1]])
        risks = np.ones(2)
        for _ in range(200):
            risks = -np.expm1(-susceptible * 8 * 0.4 * (risks @ infectious) / 2)
        frame = hp.final_size(PAIRS, 0.4, coverage=0.5, efficacy=efficacy)
        np.testing.assert_allclose(frame.infected[:2], risks, atol=1e-6)


def test_reproduction_number_and_herd_immunity_without_loops():
    random = PAIRS.sample(30_000, rng=0)
    assert hp.reproduction_number(random, 0.25, draws=5000, rng=0) == pytest.approx(2, rel=0.02)
    assert hp.reproduction_number(random, 0.05, rng=0) == pytest.approx(0.4, rel=0.03)
    assert hp.herd_immunity(random, 0.25, efficacy=0.8, draws=10_000, rng=0) == pytest.approx(0.5 / 0.8, abs=0.02)
    assert hp.herd_immunity(random, 0.2, among=0, draws=10_000, rng=0) == pytest.approx(0.75, abs=0.03)
    assert hp.herd_immunity(PAIRS, 0.2, among=0) == pytest.approx(0.75)
    assert hp.herd_immunity(random, 0.05, draws=2000, rng=0) == 0
    assert hp.herd_immunity(random, 0.25, efficacy=0.3, draws=2000, rng=0) == np.inf


def test_an_outbreak_that_reaches_everybody_at_once_is_above_the_threshold():
    clique = hp.Network([*nx.complete_graph(100).edges, (100, 101)])
    assert hp.reproduction_number(clique, 1, draws=500, rng=0) > 90


def test_thresholds_along_paths(net):
    def path(x):
        return {"within": [[x, 0.05], [0.05, x * (1.2 - x)]], "across": 0.1}

    found = simulated_threshold(net, path, draws=5000, rng=0)
    assert found == pytest.approx(hp.percolation_threshold(MODEL, path), rel=0.05)
    assert simulated_threshold(net, lambda x: 0.05 * x, draws=2000, rng=0) == np.inf
    assert simulated_threshold(net, lambda x: [[x, 0], [0, 0.5]], draws=2000, rng=0) == 0


def test_herd_immunity_protects_on_a_network_with_hubs(shared):
    twitch = hp.Network(shared / "networks" / "twitch" / "edges.csv.gz")
    coverage = hp.herd_immunity(twitch, 0.15, rng=0)
    at, below = (hp.final_size(twitch, 0.15, coverage=share, efficacy=1, rng=0) for share in (coverage, coverage - 0.1))
    assert at.infected[0] < 0.04 < below.infected[0]


def test_no_group_is_guessed_to_be_vaccinated(net):
    for source in net, MODEL:
        with pytest.raises(hp.InputError, match="who has had the vaccine"):
            hp.final_size(source, 0.3, remaining=(0, 0))
    with pytest.raises(hp.InputError, match="say which is `vaccinated`"):
        hp.herd_immunity(MODEL, 0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"coverage": 60, "efficacy": 1}, "from 0 to 1"),
        ({"coverage": {"kids": 0.5}, "efficacy": 1}, "the groups are 'old', 'young'"),
        ({"coverage": 0.5, "efficacy": (1, 1, 1)}, "against transmission"),
        ({"coverage": 0.5, "vaccinated": "old", "efficacy": 1}, "not both"),
        ({"coverage": 0.5, "remaining": (0, 0), "efficacy": 1}, "Give one"),
    ],
)
def test_bad_vaccines(net, options, message):
    with pytest.raises(hp.InputError, match=message):
        hp.final_size(net, 0.3, **options)
