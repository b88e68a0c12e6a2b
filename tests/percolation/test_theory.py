"""The branching theory against exact fractions, brute force, closed forms and the authors' grids."""

from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import comb, prod

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special
from scipy.sparse.csgraph import connected_components

import homophily as hp
from homophily.percolation.theory.pieces import Pieces

MODEL = hp.CliqueModel(shares=[0.6, 0.4], homophily={2: 0.1, 6: 0.5}, degree={2: 3.0, 6: 3.0})


def poisson_giant(degree):
    return 1 + special.lambertw(-degree * np.exp(-degree)).real / degree


@pytest.mark.parametrize("denominators", [(10**6, 10**7, 10**5), (50, 1000, 3), (2, 1, 7)])
def test_connection_keeps_its_precision_against_recursion_22_in_fractions(denominators):
    rr, rb, bb = (Fraction(1, denominator) for denominator in denominators)

    @cache
    def exact(red, blue):
        cuts = 0
        for i, j in product(range(red + 1), range(blue + 1)):
            if (i if red else j) and (i, j) != (red, blue):
                ways = comb(red - 1, i - 1) * comb(blue, j) if red else comb(blue - 1, j - 1)
                apart = (1 - rr) ** (i * (red - i)) * (1 - bb) ** (j * (blue - j))
                cuts += ways * exact(i, j) * apart * (1 - rb) ** (i * (blue - j) + j * (red - i))
        return 1 - cuts

    pieces = Pieces(2, 14)
    ours = pieces.connected(np.array([[[rr, rb], [rb, bb]]], dtype=float))[0][0]
    np.testing.assert_allclose(ours[1:], [float(exact(*row)) for row in pieces.compositions[1:].tolist()], rtol=1e-11)


def test_a_large_clique_is_connected_by_one_of_cayleys_trees():
    assert Pieces(1, 30).connected(np.full((1, 1, 1), 1e-10))[0][0, -1] == pytest.approx(
        30**28 * 1e-290, rel=1e-6, abs=0
    )


@given(st.lists(st.floats(0, 1), min_size=6, max_size=6))
def test_the_radius_against_every_subgraph_of_a_clique(chances):
    shares, keep = np.array([0.5, 0.3, 0.2]), np.array(chances)[[[0, 1, 2], [1, 3, 4], [2, 4, 5]]]
    following = np.zeros((3, 3))
    for *members, share in hp.max_entropy(4, shares=shares, homophily=0.3).table().itertuples(index=False):
        group = np.repeat(range(3), members)
        for kept, joined in subgraphs():
            ties = zip(kept, combinations(group, 2), strict=True)
            chance = prod(keep[pair] if on else 1 - keep[pair] for on, pair in ties)
            following += share * chance * np.eye(3)[group].T @ joined @ np.eye(3)[group]
    expected = np.abs(np.linalg.eigvals(2.5 / 12 * following / shares[:, None])).max()
    assert hp.spectral_radius(hp.CliqueModel(shares=shares, homophily=0.3, degree={4: 2.5}), keep) == pytest.approx(
        expected
    )


@cache
def subgraphs():
    found = []
    for kept in product([0, 1], repeat=6):
        adjacency = np.zeros((4, 4))
        adjacency[np.triu_indices(4, 1)] = kept
        component = connected_components(adjacency, directed=False)[1]
        found.append((kept, (component[:, None] == component) - np.eye(4)))
    return found


@pytest.mark.parametrize(
    ("name", "red", "degrees", "mixed", "blue"),
    [("fig4a", 0.55, (1, 1), 0.1, 1), ("fig4b", 0.54, (1, 1), 0.5, 1), ("fig4c", 0.54, (0.56, 1.44), 0.2, 0.1)],
)
def test_the_authors_grids(shared, name, red, degrees, mixed, blue):
    model = hp.CliqueModel(shares=[red, 1 - red], homophily=0, degree={2: degrees[0], 4: degrees[1]})
    values = np.linspace(-0.3, 0.9, 25)
    grid = hp.threshold_grid(model, lambda x: [[x, mixed], [mixed, blue * x]], homophily={4: values, 2: values})
    stored = np.load(shared / "reference" / "clique_thresholds" / f"{name}.npy")
    np.testing.assert_allclose(grid.threshold.to_numpy().reshape(25, 25)[1:], stored[1:], rtol=0, atol=1e-5)
    assert grid.status.tolist() == ["infeasible"] * 25 + ["threshold"] * 600
    assert grid.threshold[:25].isna().all()


@pytest.mark.parametrize("degree", [1.0001, 1.5, 4, 60])
def test_pairs_alone_are_a_poisson_graph(degree):
    model = hp.CliqueModel(shares=[0.7, 0.3], homophily=0.4, degree={2: degree})
    assert hp.percolation_threshold(model) == pytest.approx(1 / degree, abs=1e-9)
    assert hp.giant_component(model) == pytest.approx(poisson_giant(degree), rel=1e-6)


def test_triangles_and_single_ties_with_their_own_chances():
    """Newman (2009): a corner of a triangle reaches 2 (p + p^2 - p^3) others."""
    model = hp.CliqueModel(shares=[1.0], homophily=0, degree={2: 1.5, 3: 2.0})
    expected = optimize.brentq(lambda p: 1.5 * 0.2 + 2 * (p + p**2 - p**3) - 1, 0, 1)
    assert hp.percolation_threshold(model, lambda x: {"within": x, "across": 0.2}) == pytest.approx(expected)


def test_of_two_separate_giants_the_larger_counts():
    model = hp.CliqueModel(shares=[0.6, 0.4], homophily=0, degree={2: 10})
    assert hp.giant_component(model, np.eye(2)) == pytest.approx(0.6 * poisson_giant(6))
    by_group = hp.giant_component(model, np.diag([0.2, 1]), by_group=True)
    assert by_group.giant.tolist() == pytest.approx([0, poisson_giant(4)])
    assert hp.giant_component(model, [[1, 1e-9], [1e-9, 1]]) == pytest.approx(
        0.6 * poisson_giant(6) + 0.4 * poisson_giant(4)
    )


def test_the_giant_appears_at_the_threshold():
    threshold = hp.percolation_threshold(MODEL, lambda x: [[x, 0.1], [0.1, x]])
    below, above = (hp.giant_component(MODEL, [[x, 0.1], [0.1, x]]) for x in (threshold - 1e-7, threshold + 1e-7))
    assert below == 0 < above < 1e-5


def test_always_and_never_are_said_plainly(caplog):
    assert hp.percolation_threshold(MODEL, lambda x: [[x, 0.5], [0.5, 0.5]]) == 0
    assert "already at x = 0" in caplog.text
    assert hp.percolation_threshold(MODEL, lambda x: 0.01 * x) == np.inf
    assert "at no x" in caplog.text
    assert hp.percolation_threshold(hp.CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 1})) == np.inf
    assert hp.giant_component(MODEL, 0) == 0


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (lambda x: 2 * x * (1 - x), (1 - np.sqrt(0.5)) / 2),
        (lambda x: max(0.2501 - abs(x - 0.3), 0), 0.2999),
        (lambda x: 0.9 * (x > 0.4321), 0.4321),
        (lambda x: 1 - x, 0),
    ],
    ids=["hump", "narrow peak", "jump", "falling"],
)
def test_paths_that_do_not_simply_rise(path, expected):
    model = hp.CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4})
    assert hp.percolation_threshold(model, path) == pytest.approx(expected, abs=1e-8)


def test_a_grid_over_a_paths_parameters_equals_a_loop():
    grid = hp.threshold_grid(
        MODEL,
        lambda x, top: [[top * x, 0.1], [0.1, 0.8 * (top > 0.9)]],
        homophily={6: [0.1, 1]},
        parameters={"top": [0, 0.8, 1]},
    )
    assert grid.status.tolist() == ["never", "threshold", "always"] * 2
    model = hp.CliqueModel(shares=[0.6, 0.4], homophily={2: 0.1, 6: 1}, degree=MODEL.degree)
    assert grid.threshold[4] == pytest.approx(hp.percolation_threshold(model, lambda x: [[0.8 * x, 0.1], [0.1, 0]]))
    assert grid.homophily[4] == pytest.approx(0.55)


def test_a_network_is_answered_by_simulating_on_it():
    """With every degree 4, the threshold is 1/3, and at 1/2 a tie leads to the giant unless u = (1/2 + u/2)^3."""
    net = hp.Network(list(nx.random_regular_graph(4, 10_000, seed=0).edges))
    assert hp.percolation_threshold(net, draws=5000, rng=0) == pytest.approx(1 / 3, abs=0.015)
    assert hp.spectral_radius(net, 0.5, draws=2000, rng=0) == pytest.approx(1.5, abs=0.05)
    assert hp.giant_component(net, 0.5, draws=20, rng=0) == pytest.approx(1 - ((np.sqrt(5) - 1) / 2) ** 4, abs=0.01)
    grid = hp.threshold_grid(net, lambda x, top: top * x, parameters={"top": [0.2, 0.5]}, draws=5000, rng=0)
    assert grid.threshold.tolist() == pytest.approx([np.inf, 2 / 3], abs=0.03)


def test_labels_empty_groups_and_split_groups():
    keep = [[0.5, 0.1], [0.1, 0.3]]
    model = hp.CliqueModel(shares={"r": 0.6, "none": 0, "b": 0.4}, homophily=MODEL.homophily, degree=MODEL.degree)
    frame = pd.DataFrame([[0.3, 0.1, 1], [0.1, 0.5, 1], [1, 1, 1]], *[["b", "r", "none"]] * 2)
    assert hp.giant_component(model, frame) == pytest.approx(hp.giant_component(MODEL, keep))
    one, five = (hp.CliqueModel(shares=[1 / s] * s, homophily=0.3, degree={2: 1, 5: 4}) for s in (1, 5))
    assert hp.giant_component(five, 0.3) == pytest.approx(hp.giant_component(one, 0.3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hp.giant_component(MODEL, [[0.5, 0.1], [0.2, 0.5]]), "symmetric"),
        (lambda: hp.giant_component(MODEL, [0.5, 0.1, 0.5]), "2 x 2 matrix"),
        (lambda: hp.giant_component(MODEL, [[0.5, 0.1], [0.1]]), "rows of equal length"),
        (lambda: hp.giant_component(MODEL, float("nan")), "between 0 and 1"),
        (lambda: hp.giant_component(MODEL, {"inside": 1}), "'within' and 'across'"),
        (lambda: hp.giant_component(MODEL, lambda x: x), "not a function"),
        (lambda: hp.giant_component(MODEL, 1, draws=5), "go with a Network"),
        (lambda: hp.threshold_grid(MODEL.sample(9), homophily={2: [0]}), "cannot be varied"),
        (lambda: hp.percolation_threshold(MODEL, lambda x: 2 * x), "between 0 and 1, but at x = 0.5"),
        (lambda: hp.percolation_threshold(MODEL, 0.5), "must be a function"),
        (lambda: hp.threshold_grid(MODEL, homophily={3: [0]}), r"the model has \[2, 6\]"),
        (lambda: hp.spectral_radius(hp.CliqueModel(shares=[0.1] * 10, homophily=0, degree={20: 1})), "or simulate"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(hp.InputError, match=message):
        call()
