"""The generator, and the model fitted to a network."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import homophily as hp
from homophily.cliques.laws.generator import _seat


@pytest.mark.parametrize("shares", [[0.6, 0.4], {"x": 0.5, "b": 0.3, "k": 0.2}])
def test_generated_networks_give_back_their_parameters(shares):
    model = hp.CliqueModel(shares=shares, homophily={2: -0.2, 3: 0.1, 6: 0.5}, degree={2: 3.0, 3: 2.0, 6: 3.0})
    net = model.sample(100_000, rng=0)
    assert net.nodes["group"].value_counts(normalize=True)[model.groups].tolist() == pytest.approx(model.shares)
    assert 2 * len(net.edges) / 100_000 == pytest.approx(8, abs=0.01)
    frame = hp.clique_homophily(net, group="group").set_index("size").loc[[2, 3, 6]]
    np.testing.assert_allclose(frame.homophily, [-0.2, 0.1, 0.5], atol=0.012)
    np.testing.assert_allclose(frame.weight, model.weights, atol=0.002)
    assert net.to_igraph().assortativity_nominal(net.labels("group")[0].tolist()) == pytest.approx(
        model.overall_homophily, abs=0.01
    )
    fitted = hp.CliqueModel.fit(net, group="group", degree_corrected=isinstance(shares, list))
    assert list(fitted.groups) == [str(label) for label in model.groups]
    np.testing.assert_allclose([fitted.degree[size] for size in (2, 3, 6)], [3, 2, 3], atol=0.02)
    np.testing.assert_allclose([fitted.homophily[size] for size in (2, 3, 6)], [-0.2, 0.1, 0.5], atol=0.012)
    assert hp.percolation_threshold(fitted) == pytest.approx(hp.percolation_threshold(model), abs=0.001)


def test_the_papers_fit_keeps_mean_degree_and_unequal_activity_where_cliques_overlap():
    rng, label = np.random.default_rng(0), np.arange(200) < 60
    activity = np.where(label, 1.6, 0.8)
    ties = np.argwhere(np.triu(rng.random((200, 200)) < 0.1 * np.outer(activity, activity), 1))
    net = hp.Network(ties, {"id": range(200), "g": label * 1})
    model, observed = hp.CliqueModel.fit(net, group="g", degree_corrected=False), hp.clique_homophily(net, group="g")
    assert sum(model.degree.values()) == pytest.approx(2 * len(ties) / 200)
    np.testing.assert_allclose(list(model.homophily.values()), observed.homophily)
    again = hp.clique_homophily(model.sample(30_000, rng=0), group="group").set_index("size").loc[4]
    wanted = observed.set_index("size").loc[4]
    assert again.homophily == pytest.approx(wanted.homophily, abs=0.02)
    assert again.own_shares_homophily == pytest.approx(wanted.own_shares_homophily, abs=0.02)
    assert max(hp.CliqueModel.fit(net, group="g", max_size=3, degree_corrected=False).degree) == 3


def test_seats_go_to_distinct_people_uniformly():
    people = np.sort(_seat(np.tile([3, 1], (20_000, 1)), 4, np.array([5, 2]), np.random.default_rng(0)), axis=1)
    assert (np.diff(people) > 0).all()
    counts = pd.DataFrame(people).value_counts()
    assert len(counts) == 10 * 2
    assert stats.chisquare(counts).pvalue > 0.01


def test_a_seed_repeats_a_simple_network_that_other_libraries_take():
    model = hp.CliqueModel(shares=[0.6, 0.4], homophily=0.3, degree={2: 3, 5: 8})
    net = model.sample(60, rng=3)
    np.testing.assert_array_equal(net.edges, model.sample(60, rng=3).edges)
    assert net.to_igraph().is_simple()
    assert net.to_networkx().number_of_edges() == len(net.edge_table()) == len(net.edges)


def test_too_few_or_too_many_nodes():
    model = hp.CliqueModel(shares=[0.5, 0.5], homophily=1, degree={6: 30})
    with pytest.raises(hp.InputError, match="too few"):
        model.sample(8, rng=0)
    with pytest.raises(hp.InputError, match="limits are"):
        model.sample(10**10)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"homophily": {4: -0.3}}, r"between -0\.2\d+ and 1"),
        ({"homophily": {3: 0}}, r"sizes \[3\], but `degree` has \[4\]"),
        ({"degree": 2}, "must map clique sizes"),
        ({"degree": {4: -1}}, "degree of size 4"),
        ({"shares": [1.2, -0.2]}, "none negative"),
        ({"homophily": None}, "need a `homophily`"),
        ({"compositions": {4: {(4, 0): 1}}}, "Leave out `homophily`"),
        ({"compositions": {3: {(3, 0): 1}}}, r"`compositions` has the sizes \[3\]"),
        ({"compositions": {4: {(3, 0): 1}}}, "add up to 4"),
        ({"compositions": {4: {(4, 0): 0.5}}}, "add up to 0.5"),
        ({"compositions": {4: [0.5, 0.5]}}, "must be a table, or a dict"),
        ({"compositions": {4: pd.DataFrame({"n_0": [4]})}}, "need the columns"),
        ({"compositions": {4: {(2, 2): 1}}, "shares": [1, 0]}, "whose share of the nodes is 0"),
        ({"activity": [0, 0]}, "not all 0"),
        ({"activity": {"c": [1]}}, "`activity`"),
        ({"base": "binomial"}, "'uniform', 'multinomial'"),
    ],
)
def test_bad_parameters(changes, message):
    with pytest.raises(hp.InputError, match=message):
        hp.CliqueModel(**{"shares": [0.55, 0.45], "homophily": 0, "degree": {4: 1}} | changes)


def test_theory_and_generator_need_no_compiler():
    code = (
        "import sys, homophily as hp; model = hp.CliqueModel(shares=[.5, .5], homophily=.2, degree={3: 4});"
        "model.sample(9); hp.percolation_threshold(model); hp.max_entropy(3, shares=[.5, .5], homophily=0);"
        "assert not {'numba', 'jax', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
