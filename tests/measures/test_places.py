"""Tables: reference values, classic indices, and the faults reported against other tools."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from measures import models
from measures.models import of_counts, random_counts, seeds
from pytest import approx
from scipy.integrate import quad
from scipy.optimize import linprog

import homophily as hp
from homophily.measures.core.transport import transport_cost

RACES = ["WHITE_", "BLACK_", "ASIAN_", "HISP_"]
LONG = pd.DataFrame({"tract": list("aabb"), "race": list("xyxy"), "count": [5, 5, 2, 8]})
READING = {"region": "tract", "group": "race", "count": "count"}


def values(frame):
    return frame.set_index(["index", "group", "other"]).value.sort_index()


def test_sacramento(shared):
    pinned = pd.read_csv(shared / "reference" / "sacramento_pysal_pinned.csv").set_index("index").value
    path = shared / "reference" / "sacramento_tracts.csv"
    kl, tv, chi2 = hp.segregation(path, region="FIPS", counts=RACES, divergence=["kl", "tv", "chi2"]).itertuples()
    four = ["MultiInfoTheory", "MultiDissim", "MultiRelativeDiversity", "MultiSquaredCoefVar"]
    assert [kl.segregation, tv.segregation, tv.homophily, chi2.segregation] == approx(pinned[four].tolist(), abs=1e-12)
    found = values(hp.indices(path, region="FIPS", counts=RACES))
    names = dict(zip("HDRC", four, strict=True)) | {
        "M": "MultiDivergence",
        "P": "MultiNormExposure",
        "gini": "MultiGini",
    }
    for ours, theirs in (names | {"entropy": "MultiDiversity", "simpson": "SimpsonsInteraction"}).items():
        assert found[ours, "", ""] == approx(pinned[theirs], abs=1e-9)
    found = values(hp.indices(path, region="FIPS", counts=["HISP_"], total="TOT_POP"))
    names = {"D": "Dissim", "H": "Entropy", "correlation_ratio": "CorrelationR"}
    for ours, theirs in (
        names | {name: name.title() for name in ("gini", "atkinson", "isolation", "interaction")}
    ).items():
        assert found[ours, "HISP_", ""] == approx(pinned[theirs], abs=1e-9)
    assert found["exposure", "HISP_", "rest"] == approx(pinned["Interaction"], abs=1e-9)


@given(seeds)
def test_two_group_indices_follow_their_textbook_forms(seed):
    counts = random_counts(seed)
    found = values(of_counts(hp.indices, counts, atkinson=0.2))
    own, rest, sizes = counts[:, 1], counts.sum(1) - counts[:, 1], counts.sum(1)
    share, local = own.sum() / sizes.sum(), own / sizes
    assert found["D", "g1", ""] == approx(abs(own / own.sum() - rest / rest.sum()).sum() / 2)
    assert found["hutchens", "g1", ""] == approx(1 - np.sqrt(own / own.sum() * rest / rest.sum()).sum())
    gaps = sizes @ abs(local[:, None] - local) @ sizes
    assert found["gini", "g1", ""] == approx(gaps / (2 * sizes.sum() ** 2 * share * (1 - share)))
    mean = ((1 - local) ** 0.8 * local**0.2 * sizes).sum() / (share * sizes.sum())
    assert found["atkinson", "g1", ""] == approx(1 - share / (1 - share) * mean ** (1 / 0.8))
    assert found["exposure", "g1", "g2"] == approx(own @ (counts[:, 2] / sizes) / own.sum())


def test_rank_order_h_is_reardons_weighted_polynomial():
    counts, order = random_counts(3, regions=12, groups=8), [3, 0, 1, 2, 7, 6, 5, 4]
    below = np.cumsum(counts[:, order], axis=1)[:, :-1]
    h = [of_counts(hp.segregation, np.column_stack([part, counts.sum(1) - part])).segregation[0] for part in below.T]
    shares = below.sum(0) / counts.sum()

    def entropy(p):
        return models.entropy(np.array([p, 1 - p]))

    curve = np.poly1d(np.polyfit(shares, h, 4, w=[entropy(p) for p in shares]))
    found = of_counts(hp.indices, counts, index="rank_order_h", order=[f"g{k}" for k in order])
    assert found.value.item() == approx(2 * quad(lambda p: entropy(p) * curve(p), 0, 1)[0])
    assert of_counts(hp.indices, np.eye(6), index="rank_order_H").value.item() == approx(1)


def cheapest(supply, demand, distances):
    size = len(supply)
    margins = np.vstack([np.kron(np.eye(size), np.ones(size)), np.kron(np.ones(size), np.eye(size))])
    return linprog(distances.ravel(), A_eq=margins, b_eq=np.concatenate([supply, demand])).fun


@given(seeds)
def test_transport_agrees_with_linear_programming(seed):
    rng = np.random.default_rng(seed)
    supply, demand = rng.dirichlet(np.full(6, 0.5), 2), rng.dirichlet(np.ones(6))
    line, plane, any_at_all = rng.random(6), rng.integers(3, size=(6, 2)), rng.random((6, 6)) ** 3 * (1 - np.eye(6))
    for distances in (abs(line[:, None] - line), abs(plane[:, None] - plane).sum(2) * 1.0, any_at_all + any_at_all.T):
        assert transport_cost(supply, demand, distances) == approx(
            [cheapest(row, demand, distances) for row in supply], abs=1e-7
        )


@given(seeds)
def test_wasserstein_is_tv_under_the_discrete_metric(seed):
    model = models.random_model(seed, groups=4)
    tv, moved = (
        hp.segregation(model, **options)[["segregation", "homophily"]].to_numpy()
        for options in ({"divergence": "tv"}, {"divergence": "wasserstein", "distance": 1 - np.eye(4)})
    )
    assert moved == approx(tv, abs=1e-12)


def test_wasserstein_sees_the_order_of_groups():
    def index(counts, **options):
        return of_counts(hp.segregation, counts, divergence="wasserstein", **options).segregation[0]

    alike, unlike = [[1, 1, 0, 0], [0, 0, 1, 1]], [[1, 0, 1, 0], [0, 1, 0, 1]]
    assert (index(alike), index(unlike), index(np.eye(4))) == approx((0.8, 0.4, 1))
    assert index(unlike, order=["g0", "g2", "g1", "g3"]) == approx(0.8)
    position = pd.Series({"g3": 3, "g1": 2, "g2": 1, "g0": 0})
    assert index(unlike, distance=position.apply(lambda at: abs(position - at))) == approx(0.8)
    with pytest.raises(hp.InputError, match="no evident order"):
        hp.segregation(LONG, **READING, divergence="wasserstein")
    with pytest.raises(hp.InputError, match="symmetric"):
        index(alike, distance=np.triu(np.ones((4, 4)), 1))


def test_hamming_counts_the_variables_that_differ():
    people = pd.DataFrame({"tract": list("aabb"), "race": list("xxyy"), "sex": list("fmfm")})
    row = hp.segregation(people, region="tract", group=["race", "sex"], joint=True, divergence="wasserstein").iloc[0]
    assert (row.variable, row.segregation) == ("race x sex", approx(0.5))


def test_long_wide_and_person_tables_agree():
    expected = of_counts(hp.segregation, [[5, 5], [2, 8]]).segregation[0]
    people = LONG.loc[LONG.index.repeat(LONG["count"]), ["tract", "race"]]
    renamed = LONG.set_axis(["group", "count", "index"], axis=1)
    assert hp.segregation(LONG, **READING).segregation[0] == approx(expected)
    assert hp.segregation(people, region="tract", group="race").segregation[0] == approx(expected)
    assert hp.segregation(renamed, region="group", group="count", count="index").segregation[0] == approx(expected)


@pytest.mark.parametrize("same", [[[5, 5], [0, 0], [2, 8]], [[5, 0, 5], [2, 0, 8]], [[0.005, 0.005], [0.002, 0.008]]])
def test_empty_regions_empty_groups_and_scale_change_nothing(same):
    for function, column in ((hp.segregation, "segregation"), (hp.indices, "value")):
        assert of_counts(function, same)[column].tolist() == approx(
            of_counts(function, [[5, 5], [2, 8]])[column].tolist()
        )


def test_complete_separation_is_1():
    assert of_counts(hp.segregation, [[10, 0], [0, 10]], divergence=models.BOUNDED).segregation.tolist() == approx(
        [1] * 6
    )


@pytest.mark.parametrize("bad", [None, -1, "many"])
def test_a_bad_count_is_named(bad):
    with pytest.raises(hp.InputError, match="row 2, column 'count'"):
        hp.segregation(LONG.assign(count=[5, 5, bad, 8]), **READING)


def test_by_may_come_from_the_table_of_regions():
    counts, states = (
        random_counts(0),
        pd.DataFrame({"id": ["00", "01", "02", "03", "04", "05"], "state": list("AABBBB")}),
    )
    found = of_counts(hp.segregation, counts, by="state", regions=states)
    assert found.state.tolist() == ["A", "B"]
    assert found.segregation[1] == approx(of_counts(hp.segregation, counts[2:]).segregation[0])


def test_odd_labels_are_labels():
    table = pd.DataFrame({"tract": list("abcd"), "race": ["A", -1, 0.5, "NA"], "count": 1})
    assert set(hp.mixing(table, **READING).ego) == {"A", "-1", "0.5", "NA"}


@pytest.mark.parametrize("function", [hp.segregation, hp.indices, hp.mixing, hp.local_segregation])
def test_one_group_is_an_error_alone_and_a_marked_row_in_a_batch(function):
    with pytest.raises(hp.UndefinedError, match="only one group"):
        function(LONG[LONG.race == "x"], **READING)
    batch = pd.concat(
        [LONG.assign(kind=2010), LONG[LONG.race == "x"].assign(kind=2020), LONG.assign(kind=2030, count=0)]
    )
    result = function(batch, **READING, by="kind", draws=5)
    notes = result.groupby("by_kind").note.first()
    assert notes[2010] == "" and "only one group" in notes[2020] and "Nobody" in notes[2030]
    assert result.query("by_kind > 2010").low.isna().all()


def test_a_large_table_needs_no_dense_pairs():
    frame, reading = models.wide(np.random.default_rng(0).poisson(5, (300_000, 2)))
    many, reading_many = models.wide(np.random.default_rng(0).poisson(5, (20_000, 100)))
    tracemalloc.start()
    assert 0.1 < hp.indices(frame, **reading, index="gini").value[0] < 0.5
    assert hp.segregation(many, **reading_many).segregation[0] > 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (hp.segregation, {"divergence": ["kl", "tv", "jeffreys", "wasserstein"], "order": ["a", "b", "c"]}),
        (hp.indices, {"order": ["c", "a", "b"]}),
        (hp.mixing, {}),
    ],
)
def test_tables_measured_side_by_side_give_what_each_does_alone(function, options):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.poisson(rng.gamma(0.5, 30, (60, 3))) + np.array([1, 1, 0]), columns=["a", "b", "c"])
    frame = frame.assign(tract=range(60), city=np.repeat(range(8), [4, 9, 1, 7, 15, 5, 13, 6]))
    frame.loc[frame.city.isin([0, 5]), "c"] = 0
    options = {"region": "tract", "counts": ["a", "b", "c"], **options}
    alone = pd.concat([function(part, **options) for _, part in frame.groupby("city")], ignore_index=True)
    pd.testing.assert_frame_equal(function(frame, by="city", **options).drop(columns="city"), alone, atol=1e-12)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"kind": "social"}, "needs ties"),
        ({"kind": "spatial"}, "one of 'total'"),
        ({"draws": -1}, "at least 0"),
        ({"draws": 10, "rng": "x"}, "Generator"),
        ({"resample": "ties"}, "does not apply to a table"),
        ({"distribution": "tau"}, "density"),
        ({"space": "full"}, "BlockModel"),
        ({"order": ["x", "y"]}, "only to the divergence"),
        ({"bandwidth_km": 1}, "'lat' and 'lon'"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(hp.InputError, match=cause):
        hp.segregation(LONG, **READING, **options)
