"""Draws, intervals and tests, for observed data and for fits."""

import numpy as np
import pandas as pd
import pytest
from measures import models
from measures.models import NoisyFit, of_counts, random_counts
from pytest import approx

import homophily as hp
from homophily.measures.core.network_bootstrap import repeated_pairs
from homophily.measures.core.resampling import Measured


@pytest.mark.parametrize("size", [50, 100_000])
def test_chance_is_the_chi_squared_mean(size):
    counts = np.random.default_rng(0).multinomial(size, [0.5, 0.3, 0.2], 1000)
    found = of_counts(hp.segregation, counts, normalise=False, draws=100, rng=0)
    assert found.chance[0] == approx(999 * 2 / (2 * counts.sum()), rel=0.04)


@pytest.mark.parametrize(("mixed", "size"), [(1.0, 15), (0.0, 15), (0.7, 200)])
def test_intervals_cover_and_tests_keep_their_size(mixed, size):
    rng, shares = np.random.default_rng(1), random_counts(0, regions=40) * 1.0
    shares = (1 - mixed) * shares / shares.sum() + mixed * np.outer(shares.sum(1), shares.sum(0)) / shares.sum() ** 2
    truth = of_counts(hp.segregation, shares, divergence=["kl", "tv"])
    samples = rng.multinomial(40 * size, shares.ravel(), 100).reshape(-1, 3)
    frame, reading = models.wide(samples)
    frame = frame.assign(sample=frame.region // 40, region=frame.region % 40)
    results = hp.segregation(frame, **reading, by="sample", divergence=["kl", "tv"], draws=99, rng=rng)
    for true, (_, found) in zip(truth.itertuples(), results.groupby("divergence"), strict=True):
        assert ((found.low <= true.segregation + 1e-12) & (true.segregation <= found.high)).mean() >= 0.9
        assert ((found.homophily_low <= true.homophily) & (true.homophily <= found.homophily_high)).mean() >= 0.9
        assert ((found.low <= found.segregation) & (found.segregation <= found.high)).all()
        assert abs(found.corrected.mean() - true.segregation) < 0.7 * abs(found.segregation.mean() - true.segregation)
        rejected = (found.p_value <= 0.05).mean()
        assert rejected <= 0.1 if mixed == 1 else rejected > 0.9


def test_a_large_sample_gets_the_normal_interval():
    counts = np.array([[30_000, 10_000], [15_000, 45_000]])
    joint = counts / counts.sum()
    ratio = np.log(joint / np.outer(joint.sum(1), joint.sum(0)))
    deviation = np.sqrt(((joint * ratio**2).sum() - (joint * ratio).sum() ** 2) / counts.sum())
    for options in ({"counts": counts}, {"counts": joint, "sample_size": counts.sum()}):
        row = of_counts(hp.segregation, **options, normalise=False, draws=4000, rng=0).iloc[0]
        assert row.high - row.low == approx(2 * 1.96 * deviation, rel=0.06)
    with pytest.raises(hp.InputError, match="sample_size"):
        of_counts(hp.segregation, joint, draws=10)


@pytest.mark.parametrize("function", [hp.segregation, hp.indices, hp.mixing, hp.local_segregation, hp.local_mixing])
def test_draws_leave_the_estimate_alone_and_repeat_on_any_threads(function, monkeypatch):
    frame, reading = models.wide(random_counts(0, regions=2000))
    net = models.draw_network(models.towns(5, 30, 2), 0)
    for source, options in ((frame, reading), (net, {"group": "group", "region": "region"})):
        results = []
        for threads in ("1", "3"):
            monkeypatch.setenv("HOMOPHILY_THREADS", threads)
            results.append(function(source, **options, draws=25, rng=5))
        pd.testing.assert_frame_equal(*results, check_exact=True)
        plain = function(source, **options).drop(columns="chance", errors="ignore")
        pd.testing.assert_frame_equal(results[0][plain.columns], plain, check_exact=True)
        assert results[0].p_value.min() >= 1 / 26


def test_each_part_has_its_own_sample_size():
    frame, reading = models.wide([[0.3, 0.1], [0.2, 0.4]] * 2)
    frame = frame.assign(year=[1, 1, 2, 2], asked=[400, 600, 40_000, 60_000])
    found = hp.segregation(frame, **reading, by="year", sample_size="asked", draws=400, rng=0)
    assert found.eval("high - low")[0] == approx(10 * found.eval("high - low")[1], rel=0.2)
    with pytest.raises(hp.InputError, match="as a column"):
        hp.segregation(frame, **reading, by="year", sample_size=1000, draws=10)


def test_tiny_data_survive_draws_that_lose_a_group():
    net = hp.Network([(0, 1), (1, 2), (2, 3)], {"id": range(4), "group": list("abab"), "region": list("xxyy")})
    options = {"draws": 60, "rng": 0}
    for found in (
        of_counts(hp.segregation, [[2, 0], [0, 1]], **options),
        hp.segregation(net, group="group", region="region", **options),
    ):
        assert found[["low", "high", "chance", "p_value"]].notna().all(axis=None)
    assert hp.indices(net, group="group", region="region", **options).query("index == 'assortativity'").low.item() == -1


def test_the_social_test_holds_geography_fixed():
    net = models.draw_network(models.towns(20, 30, preference=1), 0)
    found = hp.segregation(net, group="group", region="region", draws=39, rng=0).set_index("kind")
    assert found.p_value.social > 0.05 and found.low.social == 0
    assert found.p_value.drop("social").tolist() == [1 / 40] * 3


def test_resampling_people_allows_for_their_own_tastes():
    rng = np.random.default_rng(0)

    def drawn():
        groups, choosy = rng.integers(2, size=200), rng.random(200) < 0.3
        first, second = np.triu_indices(200, 1)
        tied = rng.random(len(first)) < np.where(
            (choosy[first] | choosy[second]) & (groups[first] != groups[second]), 0, 0.3
        )
        return hp.Network(np.column_stack([first, second])[tied], {"id": range(200), "group": groups})

    options = {"group": "group", "index": "assortativity"}
    spread = np.std([hp.indices(drawn(), **options).value[0] for _ in range(60)])
    people, ties = (
        hp.indices(drawn(), **options, draws=200, rng=0, resample=how).eval("high - low")[0]
        for how in ("people", "ties")
    )
    assert ties < 0.5 * 3.92 * spread and 0.75 < people / (3.92 * spread) < 1.5


def test_a_smaller_sample_is_no_difference():
    rng, shares = np.random.default_rng(0), random_counts(0, regions=100)
    small, large = (
        models.wide(rng.multinomial(n, shares.ravel() / shares.sum()).reshape(-1, 3))[0] for n in (1500, 10**6)
    )
    reading = models.wide(shares)[1]
    same = hp.difference(small, large, **reading, rng=0).iloc[0]
    assert same.difference == approx(same.second - same["first"]) and same.difference < -0.04
    assert same.low < 0 < same.high and same.p_value > 0.05 and abs(same.corrected) < 0.03
    other = hp.difference(large, large.assign(g0=large.g0 + 500), **reading, rng=0).iloc[0]
    assert other.high < 0 and other.p_value == 1 / 501


def test_a_fits_interval_covers_a_true_0():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(300, 6))
    found = Measured((errors**2).sum(1), ((errors + rng.normal(size=(400, 300, 6))) ** 2).sum(2))
    assert (found.interval(0, np.inf)[0] == 0).mean() > 0.95


@pytest.fixture(scope="module")
def fit():
    return NoisyFit(models.random_model(0, regions=4, groups=4))


def test_a_fit_has_intervals_and_placebos(fit):
    found = hp.segregation(fit, divergence=["kl", "tv"])
    assert found[["variable", "kind", "divergence"]].drop_duplicates().shape == (16, 3)
    uncertain = found[found.kind.isin(["total", "social"])]
    assert (
        (uncertain.low < uncertain.segregation) & (uncertain.segregation < uncertain.high) & (uncertain.low >= 0)
    ).all()
    assert ((uncertain.homophily_low < uncertain.homophily) & (uncertain.homophily < uncertain.homophily_high)).all()
    assert (found.placebo_shuffled.notna() == (found.kind == "social")).all()
    joint = hp.segregation(fit, joint=True)
    assert joint.segregation.tolist() == approx(hp.segregation(fit.model).segregation.tolist())


@pytest.mark.parametrize(
    ("function", "column"),
    [
        (hp.segregation, "segregation"),
        (hp.mixing, "share"),
        (hp.local_mixing, "exposure"),
        (hp.local_segregation, "segregation"),
        (hp.indices, "value"),
        (hp.admissibility, "largest_probability"),
    ],
)
def test_an_unidentified_kind_has_a_reason_in_place_of_numbers(fit, function, column):
    found = function(NoisyFit(fit.model, unidentified={"social": "Too few regions."}), group="race")
    assert (found[column].isna() == (found.kind == "social")).all()
    assert (found.note == np.where(found.kind == "social", "Too few regions.", "")).all()


def test_a_fit_goes_through_every_measure(fit):
    states = pd.DataFrame({"fips": [1, 2, 3, 4, 5], "state": list("AABBC"), "lat": 40, "lon": [1, 2, 4, 7, 9]})
    whole = hp.segregation(fit, group="race").segregation.tolist()
    by_state = hp.decompose(fit, group="race", within="state", regions=states)
    assert by_state.query("part == '' and component != 'total'").groupby(
        "kind", sort=False
    ).contribution.sum().tolist() == approx(whole)
    crossed = hp.decompose(fit, within_group="education", kind="total")
    assert crossed.variable[0] == "education x race" and crossed.part.tolist()[3:] == ["high", "low"]
    same = hp.decompose(fit.model, within_group={0: "low", 1: "low", 2: "high", 3: "high"}, kind="total")
    assert crossed.segregation.tolist() == approx(same.segregation.tolist())
    mixed = hp.mixing(fit, joint=True, kind="total")
    assert mixed.mean_degree[::4].tolist() == approx(
        np.einsum("ra,rasb,sb->a", fit.model.counts, fit.model.probability, fit.model.counts) / fit.model.counts.sum(0)
    )
    assert (mixed.probability_low < mixed.probability).all()
    assert len(hp.local_segregation(fit, group="race", neighbourhood=2, regions=states)) == 4
    assert hp.split_modularity(fit).eval("low < modularity < high").all()
    assert (hp.difference(fit, fit, group="race", kind="total", rng=0).eval("high - low") > 0).all()


def opposed(seed):
    """A small network with nearly all ties between its two groups."""
    apart = np.ones((2, 1, 2, 1)) * (0.102 - 0.1 * np.eye(2))[:, None]
    net = models.draw_network(hp.BlockModel(np.full((2, 2), 10), apart), seed)
    return hp.Network(net.edge_table(), net.nodes.assign(other=net.nodes.id % 3))


@pytest.mark.parametrize("case", ["fit", "people", "ties"])
def test_one_estimate_has_one_interval_in_every_function(fit, case):
    source, options = fit, {}
    if case != "fit":
        source = opposed(0)
        options = {"group": ["group", "other"], "region": "region", "draws": 30, "rng": 1, "resample": case}

    def intervals(frame, *columns):
        return frame[list(columns)].to_numpy()

    classic = hp.indices(source, **options).query("kind == 'total'").set_index("index")
    split = hp.split_modularity(source, **options).query("component == 'total'")
    tv = hp.segregation(source, **options, divergence="tv").query("kind == 'total'")
    assortativity = intervals(classic.loc["assortativity"], "value", "low", "high")
    assert intervals(split, "assortativity", "assortativity_low", "assortativity_high") == approx(assortativity)
    assert intervals(tv, "homophily", "homophily_low", "homophily_high") == approx(assortativity)
    assert intervals(split, "modularity", "low", "high") == approx(
        intervals(classic.loc["modularity"], "value", "low", "high")
    )
    assert assortativity.min() >= -1 and (case != "people" or assortativity.min() == -1)
    columns = ("segregation", "low", "high", "homophily_low", "homophily_high")
    states = pd.DataFrame({"region": range(5), "state": list("ABABA")})
    whole = hp.decompose(source, **options, within="state", regions=states).query("component == 'total'")
    assert intervals(whole, *columns) == approx(intervals(hp.segregation(source, **options), *columns))


def test_homophily_within_education_is_about_race():
    same_race = np.kron(np.ones((2, 2)), 1 + 3 * np.eye(2))
    fit = NoisyFit(hp.BlockModel(np.ones((1, 4)), same_race[None, :, None, :] / 100))
    within = hp.decompose(fit, within_group="education", kind="total").query("component == 'within'")
    assert within.homophily.tolist() == approx([hp.segregation(fit, group="race").segregation[0]] * 3)


@pytest.mark.parametrize("repeats", [1, 3])
def test_independent_ties_get_the_normal_interval(repeats):
    rng = np.random.default_rng(0)
    edges = rng.integers(500, size=(2000, 2)).repeat(repeats, axis=0)
    nodes = {"id": range(500), "age": rng.normal(size=500)} | {name: rng.integers(2, size=500) for name in "abc"}
    found = hp.indices(hp.Network(edges, nodes), group=[*"abc"], numeric="age", index="assortativity", draws=200, rng=0)
    # A correlation of 0 over m independent pairs has the variance 1 / m. A plain bootstrap of people gives 3 / m.
    assert found.eval("high - low").mean() == approx(3.92 / np.sqrt(2000), rel=0.2)


def test_repeated_pairs_are_found_in_either_direction():
    edges = np.random.default_rng(0).integers(700, size=(200_000, 2))
    pairs = pd.DataFrame(np.sort(edges, axis=1))
    ties, pair = repeated_pairs(*edges.T, 700)
    assert ties.tolist() == np.flatnonzero(pairs.duplicated(keep=False)).tolist()
    assert pair.tolist() == pairs.iloc[ties].groupby([0, 1]).ngroup().tolist()


@pytest.mark.parametrize("weight", [1, 0.01])
def test_an_empty_cell_is_not_certain(weight):
    rng = np.random.default_rng(0)
    edges = rng.integers(200, size=(1200, 2))
    edges = edges[(edges.sum(1) % 2 == 0) & (edges[:, 0] != edges[:, 1])]
    nodes = {"id": range(210), "group": [*np.arange(200) % 2, *[2] * 10], "region": np.arange(210) // 7 % 3}
    net, options = hp.Network(edges, nodes, weight=np.full(len(edges), weight)), {"draws": 30, "rng": 0}
    cells = hp.mixing(net, group="group", region="region", **options).set_index(["kind", "ego", "alter"])
    # A count of 0 has a 2.5% chance if 3.7 are expected.
    for kind in ("total", "social"):
        assert cells.low[kind, "0", "1"] == 0 and 3.7 < cells.high[kind, "0", "1"] * 2 * len(edges) < 6
    assert 3.7 < cells.high["total", "2", "2"] * len(edges) < 6 and cells.mean_degree_high["total", "2", "2"] > 0
    assert cells.exposure_low["total", "0", "0"] < 1 and cells.probability_high["total", "0", "1"] > 0
    whole = hp.indices(net, group="group", index="assortativity", **options).iloc[0]
    assert whole.value == approx(1) and 3.7 < (1 - whole.low) / 2 * len(edges) < 6
    apart = of_counts(hp.mixing, [[50, 0], [0, 50]], **options)
    assert (apart.low < apart.high).all() and (apart.exposure_low < apart.exposure_high).all()
