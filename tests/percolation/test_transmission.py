"""The theory for any degrees and one-way chances, against brute force, closed forms and simulation."""

from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

import homophily as hp
from homophily.cliques.laws.roles import Cliques
from homophily.percolation.theory.within_cliques import patterns_of
from homophily.percolation.thresholds import transmission_of


def fitted(graph, groups=2, **options):
    nodes = {"id": range(len(graph)), "g": np.arange(len(graph)) % groups}
    return hp.CliqueModel.fit(hp.Network(list(graph.edges), nodes), group="g", **options)


def test_risks_in_a_clique_against_every_set_of_arcs():
    rng, classes = np.random.default_rng(0), np.array([1, 0, 1, 2])
    chances, shares, risks = rng.random((3, 2, 3, 2)), rng.dirichlet([1, 1], 4), rng.random((4, 2))
    arcs = np.array(list(permutations(range(4), 2)))
    kept = np.array(list(product([0, 1], repeat=12)), bool)
    steps = np.tile(np.eye(4), (len(kept), 1, 1))
    steps[:, arcs[:, 0], arcs[:, 1]] = kept
    reaches = (np.linalg.matrix_power(steps, 3) > 0) & ~np.eye(4, dtype=bool)
    expected, seats = np.zeros((4, 2)), np.arange(4)
    for status in map(np.array, product([0, 1], repeat=4)):
        each = chances[classes[arcs[:, 0]], status[arcs[:, 0]], classes[arcs[:, 1]], status[arcs[:, 1]]]
        infected = 1 - (1 - reaches * risks[seats, status][:, None]).prod(axis=1)
        of_others = shares[seats, status].prod() / shares[seats, status]
        expected[seats, status] += of_others * (np.where(kept, each, 1 - each).prod(axis=1) @ infected)
    (pattern,), ours = patterns_of(Cliques(seats[None], np.ones(1)), classes), np.zeros((4, 2))
    pattern.add_risks(pattern.split_chances(chances), shares, risks, ours)
    np.testing.assert_allclose(ours, expected, rtol=1e-12)


@pytest.mark.parametrize("scale", [0, 0.5, 0.56, 1, 2.5])
def test_the_papers_model_gives_its_own_theory(scale):
    model = hp.CliqueModel(shares=[0.5, 0.3, 0.2], homophily=0.3, degree={2: 2, 3: 1, 6: 3})
    keep = scale * np.array([[0.3, 0.1, 0.2], [0.1, 0.4, 0], [0.2, 0, 0.25]])
    theory, scopes = transmission_of(model), {"within": keep, "across": keep / 2}
    assert theory.reproduction_number(keep) == pytest.approx(hp.spectral_radius(model, keep))
    assert theory.reproduction_number(np.array([keep, keep / 2])) == pytest.approx(hp.spectral_radius(model, scopes))
    np.testing.assert_allclose(theory.final_size(keep)[:, 0], hp.giant_component(model, keep, by_group=True).giant)


def test_large_cliques_keep_their_precision():
    model = hp.CliqueModel(shares=[0.5, 0.5], homophily=0.2, degree={80: 100})
    assert transmission_of(model).final_size(0.007)[0, 0] == pytest.approx(hp.giant_component(model, 0.007), abs=1e-8)


def test_a_vaccine_with_two_efficacies_against_simulation():
    shape = {"shares": [0.6, 0.4], "homophily": 0.3, "degree": {2: 2, 5: 4}, "activity": [1, 1, 2, 6]}
    model, coverage, rng = hp.CliqueModel(**shape), np.array([0.3, 0.7]), np.random.default_rng(0)
    chances = 0.4 * np.tile(np.outer([1, 0.3], [1, 0.7]), (2, 2))
    net = model.sample(100_000, rng=rng)
    types = 2 * net.nodes["group"].to_numpy() + (rng.random(100_000) < coverage[net.nodes["group"]])
    arcs = np.vstack([net.edges, net.edges[:, ::-1]])
    arcs = arcs[rng.random(len(arcs)) < chances[*types[arcs].T]]
    graph = sparse.csr_array((np.ones(len(arcs)), arcs.T), shape=(100_000, 100_000))
    strong = connected_components(graph, connection="strong")[1]
    case = np.argmax(strong == np.bincount(strong).argmax())
    theory = transmission_of(model, np.column_stack([1 - coverage, coverage]))
    for way, ours in ((graph, theory.final_size(chances)), (graph.T, theory.outbreak_chance(chances))):
        simulated = np.bincount(types[breadth_first_order(way, case)[0]]) / np.bincount(types)
        np.testing.assert_allclose(ours.ravel(), simulated, atol=0.012)


def test_exact_degrees_give_the_configuration_model():
    model = fitted(nx.random_regular_graph(4, 200, seed=0), max_size=2)
    assert hp.percolation_threshold(model) == pytest.approx(1 / 3)
    assert hp.giant_component(model, 0.5) == pytest.approx(1 - ((np.sqrt(5) - 1) / 2) ** 4)
    assert hp.giant_component(model, 1 / 3 - 1e-6) == 0 < hp.giant_component(model, 1 / 3 + 1e-6) < 1e-4


def test_everybody_in_two_triangles():
    """Newman (2009): a corner of a triangle reaches 2 (p + p^2 - p^3) others."""
    model = fitted(nx.convert_node_labels_to_integers(nx.line_graph(nx.petersen_graph())))
    assert model.degree == pytest.approx({3: 4})
    assert hp.percolation_threshold(model) == pytest.approx(optimize.brentq(lambda p: p + p**2 - p**3 - 0.5, 0, 1))


def test_activity_gives_the_threshold_of_chung_and_lu():
    activity = np.array([1, 2, 9])
    model = hp.CliqueModel(shares=[0.5, 0.5], homophily=0.4, degree={2: 3}, activity=activity)
    assert hp.percolation_threshold(model) == pytest.approx(activity.mean() ** 2 / (3 * np.mean(activity**2)))


def test_of_two_separate_giants_the_larger_counts():
    graph = nx.disjoint_union(nx.random_regular_graph(4, 300, seed=0), nx.random_regular_graph(5, 100, seed=0))
    model = fitted(graph, max_size=2)
    assert hp.giant_component(model) == pytest.approx(0.75)
    assert transmission_of(model).cases(1.0).sum() == pytest.approx(1)
    assert hp.percolation_threshold(model) == pytest.approx(1 / 4)


@pytest.mark.parametrize(
    "graph", [nx.path_graph(85), nx.star_graph(9), nx.complete_graph(5), nx.random_labeled_tree(88, seed=43)]
)
def test_graphs_with_few_loops_converge(graph):
    model = fitted(graph, groups=3)
    threshold = hp.percolation_threshold(model)
    curve = hp.percolate(model, x=np.minimum(min(threshold, 1) * np.array([0, 0.5, 0.9999, 1, 1.0001, 2]), 1)).theory
    assert (curve[:3] == 0).all()
    assert (curve.iloc[-1] > 0) == (threshold < 1)


def test_too_many_different_chances_for_large_cliques_are_refused():
    with pytest.raises(hp.InputError, match="lower max_size"):
        hp.giant_component(fitted(nx.complete_graph(40), groups=20), 0.1 + np.eye(20) / 2)
