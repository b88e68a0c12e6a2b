"""The union-find sweep against SciPy's components, and against the theory."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import homophily as hp
from homophily.percolation.simulation.sweep import TypedTies, simulate_curves
from homophily.percolation.simulation.triangles import in_triangle
from homophily.support.feedback import unreported

MODEL = hp.CliqueModel(shares=[0.6, 0.4], homophily={2: 0.1, 6: 0.5}, degree={2: 3.0, 6: 3.0})


@given(st.integers(1, 60), st.integers(0, 150), st.integers(1, 12), st.booleans(), st.integers(0, 10**6))
def test_every_point_matches_connected_components(nodes, count, points, rising, seed):
    rng = np.random.default_rng(seed)
    ends, kinds, codes = (
        rng.integers(top, size=size, dtype=np.int32) for top, size in ((nodes, (count, 2)), (3, count), (2, nodes))
    )
    chances = rng.random((points, 3)).round(1)
    chances = np.sort(chances, axis=0) if rising else chances
    curve = simulate_curves(
        TypedTies(ends, kinds, None, codes, 2), chances, 1, np.random.default_rng(seed), unreported
    )[0]
    luck = np.random.default_rng(seed).spawn(1)[0].random(count)
    for chance, (*members, squares) in zip(chances, curve, strict=True):
        kept = ends[luck < chance[kinds]]
        component = connected_components(sparse.coo_array((np.ones(len(kept)), kept.T), (nodes, nodes)), False)[1]
        sizes = np.bincount(component)
        largest = np.flatnonzero(sizes == sizes.max())
        assert members in [np.bincount(codes[component == own], minlength=2).tolist() for own in largest]
        assert squares == sizes @ sizes - sizes.max() ** 2


@given(st.integers(2, 30), st.integers(0, 10**6))
def test_triangles_match_the_squared_adjacency(nodes, seed):
    ends = np.random.default_rng(seed).integers(nodes, size=(2 * nodes, 2), dtype=np.int32)
    adjacency = np.zeros((nodes, nodes))
    adjacency[tuple(ends.T)] = adjacency[tuple(ends.T[::-1])] = 1
    np.fill_diagonal(adjacency, 0)
    np.testing.assert_array_equal(in_triangle(ends, nodes), (adjacency @ adjacency * adjacency)[tuple(ends.T)] > 0)


@pytest.mark.parametrize(
    ("model", "path"),
    [
        (MODEL, lambda x: [[x, 0.1], [0.1, x]]),
        (
            hp.CliqueModel(shares={"z": 0.5, "a": 0.3, "k": 0.2}, homophily={2: -0.1, 4: 0.6}, degree={2: 2, 4: 4}),
            lambda x: {"within": [[x, 0.1, 0], [0.1, 0.5, x], [0, x, 1 - x]], "across": x},
        ),
    ],
)
def test_simulation_agrees_with_theory_at_half_a_million_nodes(model, path):
    curve = hp.percolate(model, path, x=[0.4, 0.6, 0.8, 1], sample=500_000, rng=0)
    np.testing.assert_allclose(curve.giant, curve.theory, rtol=0, atol=0.005)
    np.testing.assert_allclose(curve.filter(like="giant_"), curve.filter(like="theory_"), rtol=0, atol=0.008)
    assert curve.theory[1] == pytest.approx(hp.giant_component(model, path(0.6)))


def test_the_other_components_peak_at_the_threshold():
    curve = hp.percolate(MODEL.sample(50_000, rng=0), x=101, draws=3, rng=0)
    assert curve.x[curve.others.idxmax()] == pytest.approx(hp.percolation_threshold(MODEL), abs=0.02)  # Two points.
    assert ((curve.low <= curve.giant) & (curve.giant <= curve.high)).all()


def test_threads_do_not_change_a_curve(monkeypatch):
    net, curves = MODEL.sample(2000, rng=0), []
    for threads in ("1", "4"):
        monkeypatch.setenv("HOMOPHILY_THREADS", threads)
        curves.append(hp.percolate(net, draws=5, rng=1))
    pd.testing.assert_frame_equal(*curves, check_exact=True)


def test_a_tie_of_weight_three_is_three_ties_and_a_mutual_tie_is_one():
    edges = MODEL.sample(20_000, rng=0).edges
    plain = hp.percolate(edges, 1 - 0.85**3, draws=4, rng=0).giant[0]
    for net, keep in [
        (hp.Network(edges, weight=np.full(len(edges), 3)), 0.15),
        (hp.Network(edges.repeat(3, axis=0)), 0.15),
        (hp.Network(np.vstack([edges, edges[:, ::-1]]), directed=True), 1 - 0.85**3),
    ]:
        assert hp.percolate(net, keep, draws=4, rng=1).giant[0] == pytest.approx(plain, abs=0.01)


def test_a_real_network_with_unlabelled_people(shared, caplog):
    net = hp.Network(shared / "networks" / "facebook100" / "Caltech36.mat")
    women = net.to_igraph().induced_subgraph(np.flatnonzero(net.nodes["gender"] == 1))
    row = hp.percolate(net, [[1, 0], [0, 0]], group="gender").iloc[0]
    largest = max(women.connected_components().sizes())
    assert (row.giant, row.giant_1, row.giant_2) == (largest / net.nodes["gender"].count(), largest / women.vcount(), 0)
    assert "without a label" in caplog.text


def test_a_models_order_of_groups_is_followed():
    model = hp.CliqueModel(shares={"z": 0.7, "a": 0.3}, homophily=0.5, degree={2: 5})
    net = model.sample(20_000, rng=0)
    net.nodes["group"] = net.nodes["group"].astype(str)
    row = hp.percolate(net, [[1, 0], [0, 0]], model=model).iloc[0]
    assert (row.giant_z, row.giant_a) == pytest.approx((row.theory_z, 0), abs=0.01)
