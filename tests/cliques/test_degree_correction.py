"""The degree-corrected clique model: its cover, its generator, its table, and real networks."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import homophily as hp
from homophily.cliques.laws.cover import adjacency_of, clique_cover
from homophily.cliques.laws.degree_correction import communities

GRAPH = nx.powerlaw_cluster_graph(1000, 4, 0.7, seed=0)
NET = hp.Network(list(GRAPH.edges), {"id": range(1000), "g": np.where(np.arange(1000) < 300, "old", "new")})


@pytest.fixture(scope="module")
def model():
    return hp.CliqueModel.fit(NET, group="g")


def degrees(net):
    return np.bincount(net.edges.ravel(), minlength=len(net.nodes))


@pytest.mark.parametrize(("graph", "largest"), [(GRAPH, 99), (nx.gnp_random_graph(60, 0.6, seed=0), 4)])
def test_the_cover_holds_every_tie_once(graph, largest):
    ties = np.array(graph.edges)
    cover = clique_cover(adjacency_of(np.vstack([ties, ties[:9, ::-1], [[3, 3]]]), len(graph)), largest)
    held = [pair for members in cover.values() for row in members.tolist() for pair in combinations(sorted(row), 2)]
    assert sorted(held) == sorted(map(tuple, np.sort(ties).tolist()))
    assert 3 < max(cover) <= largest


def test_communities_are_as_good_as_those_of_networkx():
    found = communities(adjacency_of(NET.edges, 1000))
    ours = nx.community.modularity(GRAPH, [set(np.flatnonzero(found == own).tolist()) for own in np.unique(found)])
    assert ours > nx.community.modularity(GRAPH, nx.community.louvain_communities(GRAPH, seed=0)) - 0.02


def test_a_sample_has_the_networks_degrees_and_mixing_and_the_theorys_giant(model):
    net = model.sample(100_000, rng=0)
    np.testing.assert_array_equal(np.sort(degrees(net)), np.sort(degrees(NET)).repeat(100))
    across = [
        np.diff(each.labels(name)[0][each.edges]).astype(bool).mean() for each, name in ((net, "group"), (NET, "g"))
    ]
    assert across[0] == pytest.approx(across[1])
    for keep in (0.15, [[0.5, 0.05], [0.05, 0.2]]):
        simulated = hp.giant_component(net, keep, by_group=True, draws=3, rng=0).set_index("group").giant
        theory = hp.giant_component(model, keep, by_group=True).set_index("group").giant
        np.testing.assert_allclose(theory, simulated[theory.index], atol=0.01)


@pytest.mark.parametrize("nodes", [1, 300, 1000, 2500])
def test_a_sample_of_any_size_is_simple_and_repeats(model, nodes):
    net = model.sample(nodes, rng=1)
    assert len(net.nodes) == nodes
    assert net.to_igraph().is_simple()
    np.testing.assert_array_equal(net.edges, model.sample(nodes, rng=1).edges)
    assert nodes == 1 or degrees(net).mean() == pytest.approx(degrees(NET).mean(), rel=0.08)


def test_the_table_against_networkx(model):
    table = hp.compare_model(model, rng=0).set_index("statistic")
    expected = {
        "mean degree": 2 * len(GRAPH.edges) / 1000,
        "largest degree": max(dict(GRAPH.degree).values()),
        "degree assortativity": nx.degree_assortativity_coefficient(GRAPH),
        "clustering": nx.transitivity(GRAPH),
    }
    assert table.network[list(expected)].to_dict() == pytest.approx(expected)
    assert table.model["threshold"] == hp.percolation_threshold(model)
    papers = hp.compare_model(hp.CliqueModel.fit(NET, group="g", degree_corrected=False), rng=0).set_index("statistic")
    spread = "standard deviation of degree"
    assert papers.model[spread] < 0.7 * table.network[spread]
    assert table.model[spread] == pytest.approx(table.network[spread], rel=0.05)
    with pytest.raises(hp.InputError, match="not fitted"):
        hp.compare_model(hp.CliqueModel(shares=[1], homophily=0, degree={2: 1}))


def test_max_size_breaks_cliques_and_keeps_their_ties(model):
    small = hp.CliqueModel.fit(NET, group="g", max_size=3)
    assert max(small.degree) == 3 < max(model.degree)
    assert sum(small.degree.values()) == pytest.approx(degrees(NET).mean())


def test_people_without_a_label_still_pass_things_on():
    graph = nx.random_regular_graph(4, 3000, seed=0)
    net = hp.Network(list(graph.edges), {"id": range(3000), "g": ["a", "b", None] * 1000})
    model = hp.CliqueModel.fit(net, group="g", max_size=2)
    assert model.shares.tolist() == [0.5, 0.5]
    assert hp.percolation_threshold(model) == pytest.approx(1 / 3)
    assert model.sample(3000, rng=0).nodes["group"].isna().sum() == 1000
    keep = [[0.9, 0.8], [0.8, 0.9]]
    assert hp.giant_component(model, keep) == pytest.approx(hp.giant_component(net, keep, group="g", rng=0), abs=0.01)


def test_varying_homophily_keeps_every_seat(model):
    own, changed = model.layers()[0], model.law(2, model.homophily[2] + 0.1)
    seats = [np.bincount(each.roles.ravel(), each.density.repeat(2)) for each in (own, changed)]
    np.testing.assert_allclose(*seats, atol=1e-8)
    same = np.diff(model.roles().role_groups[own.roles])[:, 0] == 0
    assert (changed.density - own.density) @ same / own.density.sum() == pytest.approx(0.1 * 2 * 0.3 * 0.7)
    grid = hp.threshold_grid(model, homophily={2: [model.homophily[2], 5]})
    assert grid.threshold[0] == pytest.approx(hp.percolation_threshold(model))
    assert grid.status[1] == "infeasible"


def test_any_law_of_compositions():
    law = {(4, 0): 0.25, (2, 2): 0.7, (1, 3): 0.05}
    model = hp.CliqueModel(shares={"a": 0.5, "b": 0.5}, degree={2: 1, 4: 3}, homophily=0.2, compositions={4: law})
    assert model.homophily == pytest.approx({2: 0.2, 4: 2 * (0.25 + 0.7 / 3 + 0.05 / 2) - 1})
    net = model.sample(40_000, rng=0)
    found = hp.clique_compositions(net, group="group", sizes=[4])
    np.testing.assert_allclose(found.share, [0, 0.05, 0.7, 0, 0.25], atol=0.005)
    keep = [[0.6, 0.2], [0.2, 0.4]]
    assert hp.giant_component(model, keep) == pytest.approx(hp.giant_component(net, keep, draws=5, rng=0), abs=0.015)
    again = hp.CliqueModel(shares={"a": 0.5, "b": 0.5}, degree=model.degree, homophily=0.2, compositions=found)
    assert hp.giant_component(again, keep) == pytest.approx(hp.giant_component(model, keep), abs=0.003)


def test_a_listed_maximum_entropy_law_is_the_papers_model():
    shape, keep = {"shares": [0.7, 0.3], "degree": {5: 4}}, [[0.5, 0.1], [0.1, 0.3]]
    listed = hp.CliqueModel(**shape, compositions={5: hp.max_entropy(5, shares=[0.7, 0.3], homophily=0.4).table()})
    papers = hp.CliqueModel(**shape, homophily=0.4)
    assert hp.giant_component(listed, keep) == pytest.approx(hp.giant_component(papers, keep))
    grids = (
        hp.threshold_grid(each, lambda x: x * np.array(keep), homophily={5: [0, 0.8]}) for each in (listed, papers)
    )
    pd.testing.assert_frame_equal(*grids, rtol=1e-6)


@pytest.mark.parametrize("name", ["twitch", "lastfm"])
def test_the_fit_follows_a_real_network(shared, name):
    net = hp.Network(shared / "networks" / name / "edges.csv.gz", shared / "networks" / name / "nodes.csv.gz")
    model = hp.CliqueModel.fit(net, group="target")
    curve = hp.percolate(net, x=np.geomspace(0.01, 1, 25), group="target", model=model, draws=30, rng=0)
    assert (curve.theory - curve.giant).abs().max() < 0.05
