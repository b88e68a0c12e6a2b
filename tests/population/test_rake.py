import logging

import humanleague
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import homophily as hp
from homophily.population.raking import ipf

RACE, SEX, AGE = ["white", "black", "other"], ["f", "m"], ["young", "middle", "older", "old"]


def table(values, **coords):
    return xr.DataArray(np.array(values, dtype=float), coords, list(coords))


def random_table(seed, **coords):
    return table(np.random.default_rng(seed).lognormal(2, 1, [len(labels) for labels in coords.values()]), **coords)


@pytest.fixture
def seed():
    return random_table(0, race=RACE, sex=SEX, age=AGE)


@pytest.fixture
def truth():
    return random_table(1, region=[f"r{k:02}" for k in range(21)], race=RACE, sex=SEX, age=AGE)


def slow_rake(seed, margins, sweeps=300):
    for _ in range(sweeps):
        for axes, target in margins:
            seed = seed * target / seed.sum(axis=axes, keepdims=True)
    return seed


def test_two_by_two_keeps_the_odds_ratio():
    seed = table([[4, 1], [1, 1]], a=[0, 1], b=[0, 1])
    raked = hp.rake(seed, [table([30, 30], a=[0, 1]), table([30, 30], b=[0, 1])])
    np.testing.assert_allclose(raked, [[20, 10], [10, 20]], rtol=1e-9)


@given(
    st.integers(0, 999), st.lists(st.sets(st.integers(0, 3), max_size=3), min_size=1, max_size=4), st.integers(1, 20)
)
def test_equals_the_slow_twin(key, summed, regions):
    rng = np.random.default_rng(key)
    shape, dims = rng.integers(1, 4, 4), list("abcd")
    seed, truth = rng.uniform(1, 3, shape), rng.uniform(1, 3, (regions, *shape))
    margins = [xr.DataArray(truth, dims=["region", *dims]).sum([dims[axis] for axis in axes]) for axes in summed]
    axes = [tuple(axis + 1 for axis in each) for each in summed]
    expected = slow_rake(seed * np.ones_like(truth), [(each, truth.sum(each, keepdims=True)) for each in axes])
    np.testing.assert_allclose(hp.rake(xr.DataArray(seed, dims=dims), margins), expected, rtol=1e-8)


@pytest.mark.parametrize("third", ["age", "education"])
def test_true_joint_tables(shared, third):
    path = shared / "census" / "counties" / f"joint_race_sex_{third}_acs2010_14.csv.gz"
    joint = pd.read_csv(path, dtype={"fips": str}).set_index(["fips", "race", "sex", third])["count"].to_xarray()
    seed, margins = joint.sum("fips"), [joint.sum(third), joint.sum("sex"), joint.sum("race")]
    raked = hp.rake(seed, margins)
    for dim in (third, "sex", "race"):
        xr.testing.assert_allclose(raked.sum(dim), joint.sum(dim), rtol=1e-9, atol=0)
    compared = 0
    for row in range(0, len(joint), 10):
        targets = [margin.values[row].astype(float) for margin in margins]
        theirs, report = humanleague.ipf(seed.values.astype(float), [[0, 1], [0, 2], [1, 2]], targets)
        if report["conv"]:
            np.testing.assert_allclose(raked.values[row], theirs, rtol=0, atol=1e-6)
            compared += 1
    assert compared > 300


def test_overlapping_margins_that_the_seed_fits_converge_at_once(seed):
    raked = hp.rake(seed, [seed.sum("age"), seed.sum("race")])
    assert raked.attrs["sweeps"] == 0
    np.testing.assert_array_equal(raked, seed)


@pytest.mark.parametrize("position", [0, 1, 2])
def test_every_margin_is_judged(position):
    coords = {"a": [0, 1], "b": [0, 1], "c": [0, 1]}
    margins = [table([3, 5] if k == position else [4, 4], **{dim: [0, 1]}) for k, dim in enumerate(coords)]
    raked = hp.rake(table(np.ones((2, 2, 2)), **coords), margins)
    np.testing.assert_allclose(raked.sum([dim for dim in coords if dim != "abc"[position]]), [3, 5])


def test_totals_of_100_and_101():
    seed = table(np.ones((2, 2)), sex=SEX, age=["young", "old"])
    sex = table([[50, 50], [40, 60]], region=["A", "B"], sex=SEX)
    age = table([[30, 70], [50, 51]], region=["A", "B"], age=["young", "old"])
    with pytest.raises(hp.InputError, match=r"region 'B': margin 'sexes' totals 100 and margin 'ages' totals 101"):
        hp.rake(seed, {"sexes": sex, "ages": age})
    result = hp.rake(seed, [sex, age], reconcile=True, diagnostics=True)
    np.testing.assert_allclose(result["count"].sum("age"), sex)
    np.testing.assert_allclose(result["count"].sum("sex"), [[30, 70], [5000 / 101, 5100 / 101]])
    np.testing.assert_allclose(result.adjustment, [0, 0.01])


def test_one_person_in_ten_million_is_a_contradiction_but_float32_is_not(seed, truth):
    with pytest.raises(hp.InputError, match="10000001"):
        hp.rake(seed, [table([5e6, 5e6], sex=SEX), table([4e6, 3e6, 3e6 + 1], race=RACE)])
    margins = [truth.sum("age"), truth.sum("race")]
    rounded = hp.rake(seed, [margin.astype("float32") for margin in margins])
    np.testing.assert_allclose(rounded, hp.rake(seed, margins), rtol=1e-5)


def test_equal_totals_can_still_disagree_on_a_shared_variable(seed, truth):
    second = truth.sum("race")
    second[3] = second.values[3, ::-1].copy()
    with pytest.raises(hp.InputError, match="for sex 'f' in region 'r03'"):
        hp.rake(seed, [truth.sum("age"), second])
    raked = hp.rake(seed, [truth.sum("age"), second], reconcile=True)
    xr.testing.assert_allclose(raked.sum("age"), truth.sum("age"))
    xr.testing.assert_allclose(raked.sum("race") / raked.sum(["race", "age"]), second / second.sum("age"))


def test_reconciling_three_margins_in_a_cycle(seed, truth):
    noisy = [m * np.random.default_rng(k).uniform(0.9, 1.1, m.shape) for k, m in enumerate(map(truth.sum, seed.dims))]
    result = hp.rake(seed, noisy, reconcile=True, diagnostics=True)
    assert result.converged.all()
    xr.testing.assert_allclose(result["count"].sum("race"), noisy[0])
    assert 0.01 < result.adjustment.min() < result.adjustment.max() < 0.15


def test_reconciling_fills_a_block_that_the_later_margin_leaves_empty(seed):
    later = table([[0, 0, 0, 0], [1, 1, 1, 1]], sex=SEX, age=AGE)
    raked = hp.rake(seed, [table([10, 8], sex=SEX), later], reconcile=True).sum("race")
    women = seed.sum("race").values[0]
    np.testing.assert_allclose(raked, [10 * women / women.sum(), [2, 2, 2, 2]])


def test_positive_target_over_an_empty_seed(seed, truth):
    seed.loc[{"race": "black"}] = 0
    truth[:5, 1] = 0
    margins = [truth.sum("race"), truth.sum(["sex", "age"])]
    with pytest.raises(hp.InputError, match=r"zero for race 'black' in region 'r05', where margin 2"):
        hp.rake(seed, margins)
    result = hp.rake(seed, margins, reconcile=True, diagnostics=True)
    xr.testing.assert_allclose(result["count"].sum(["sex", "age"]), margins[1])
    assert result.seed_filled.values.tolist() == [False] * 5 + [True] * 16


def test_a_stall_is_never_convergence():
    seed = table(np.eye(2), a=[0, 1], b=[0, 1])
    margins = [
        table([[1, 3], [1, 3]], region=["x", "y"], a=[0, 1]),
        table([[1, 3], [2, 2]], region=["x", "y"], b=[0, 1]),
    ]
    with pytest.raises(hp.ConvergenceError, match="1 of 2 regions, worst in region 'y'"):
        hp.rake(seed, margins)
    result = hp.rake(seed, margins, diagnostics=True)
    assert result.converged.values.tolist() == [True, False]
    np.testing.assert_allclose(result.residual, [0, 0.5])


def test_margins_that_agree_in_pairs_but_admit_no_table():
    same, opposed = np.eye(2) + 0.01, 1.01 - np.eye(2)
    margins = [xr.DataArray(v, dims=list(d)) for v, d in [(same, "ab"), (same, "bc"), (opposed, "ac")]]
    with pytest.raises(hp.ConvergenceError, match="stalled"):
        hp.rake(xr.DataArray(np.ones((2, 2, 2)), dims=list("abc")), margins, reconcile=True)


def test_a_solution_on_the_boundary_is_reached():
    raked = hp.rake(table([[1, 1], [1, 0]], a=[0, 1], b=[0, 1]), [table([2, 5], a=[0, 1]), table([5, 2], b=[0, 1])])
    np.testing.assert_allclose(raked, [[0, 2], [5, 0]], atol=1e-8)
    cube = xr.DataArray(np.reshape([0.0, 3, 4, 5, 6, 7, 8, 0], (2, 2, 2)), dims=list("abc"))
    np.testing.assert_allclose(hp.rake(xr.ones_like(cube), [cube.sum(dim) for dim in "abc"]), cube, atol=1e-7)


def test_input_is_unchanged_and_label_order_is_ignored(seed, truth):
    margins = [truth.sum("age"), truth.sum("race")]
    before = [each.copy(deep=True) for each in (seed, *margins)]
    expected = hp.rake(seed, margins)
    for old, new in zip(before, (seed, *margins), strict=True):
        xr.testing.assert_identical(old, new)
    backwards = [margin.isel({dim: slice(None, None, -1) for dim in margin.dims}).T for margin in margins]
    xr.testing.assert_allclose(hp.rake(seed, [margins[0], backwards[1]]), expected)
    turned = hp.rake(seed.T.sortby("age"), backwards[::-1])
    xr.testing.assert_allclose(turned.transpose(*expected.dims).reindex_like(expected), expected)


def test_a_region_does_not_depend_on_its_company_or_on_threads(seed, truth, monkeypatch):
    margins = [truth.sum(dim) for dim in seed.dims]
    together = hp.rake(seed, margins)
    np.testing.assert_array_equal(hp.rake(seed, [margin[[7]] for margin in margins])[0], together[7])
    monkeypatch.setattr(ipf, "_CELLS_PER_TASK", 24 * 9)
    np.testing.assert_array_equal(hp.rake(seed, margins), together)


def test_scale_and_empty_regions(seed, truth):
    truth[2] = 0
    margins = [truth.sum("age"), truth.sum("race")]
    raked = hp.rake(seed, margins)
    assert not raked[2].any()
    np.testing.assert_allclose(hp.rake(seed * 1e9, [margin * 1e-3 for margin in margins]), raked * 1e-3, rtol=1e-8)


def test_seeds_by_state_and_by_region(truth):
    seeds = random_table(5, state=["B", "A"], race=RACE, sex=SEX, age=AGE)
    states = ["A"] * 10 + ["B"] * 11
    margins = [truth.sum("age"), truth.sum("race")]
    raked = hp.rake(seeds, [margins[0], margins[1].assign_coords(state=("region", states))[::-1]])
    assert raked.dims == truth.dims
    for row, state in [(0, "A"), (20, "B")]:
        np.testing.assert_allclose(raked[row], hp.rake(seeds.sel(state=state), [margin[row] for margin in margins]))
    own = table(seeds.sel(state=states).values, **{dim: truth[dim].values for dim in truth.dims})
    np.testing.assert_allclose(hp.rake(own, margins), raked, rtol=1e-8)


def test_several_batch_dimensions_and_a_margin_for_all(seed):
    sexes = random_table(2, year=[2010, 2020], region=list("xyz"), sex=SEX)
    raked = hp.rake(seed, [sexes, table([5, 3, 2], race=RACE)], reconcile=True)
    assert raked.dims == ("year", "region", "race", "sex", "age")
    np.testing.assert_allclose(raked.sum(["sex", "age"]), sexes.sum("sex").values[..., None] * [0.5, 0.3, 0.2])


def test_coarser_categories(seed, truth):
    band = ("age", ["under", "under", "over", "over"])
    coarse = truth.sum("race").assign_coords(band=band).groupby("band").sum()
    raked = hp.rake(seed.assign_coords(band=band), [truth.sum("age"), coarse])
    xr.testing.assert_allclose(raked.sum("race").groupby("band").sum(), coarse)
    np.testing.assert_allclose(raked[4, ..., 0] / raked[4, ..., 1], seed[..., 0] / seed[..., 1])


def test_partial_categories(seed, truth, caplog):
    adults = truth.sum("race").sel(age=AGE[1:])
    with caplog.at_level(logging.WARNING):
        raked = hp.rake(seed, [truth.sum("age"), adults])
    assert "does not constrain age 'young'" in caplog.text
    xr.testing.assert_allclose(raked.sum("race"), truth.sum("race"))
    with pytest.raises(hp.InputError, match="disagree"):
        hp.rake(seed, [truth.sum("age"), adults * 50])
    xr.testing.assert_allclose(
        hp.rake(seed, [truth.sum("age"), adults * 50], reconcile=True).sum("age"), truth.sum("age")
    )


@pytest.mark.parametrize(
    ("margins", "message"),
    [
        ([], "at least one margin"),
        ([np.ones(2)], "must be an xarray DataArray"),
        ([table([1, np.nan], sex=SEX)], "holds nan at sex 'm'"),
        ([table([[1, 1], [-1, 1]], region=["A", "B"], sex=SEX)], "holds -1.0 at region 'B', sex 'f'"),
        ([xr.DataArray(["1", "2"], {"sex": SEX})], "must hold numbers"),
        ([table([1, 1], sex=["f", "male"])], "has sex 'male', which the seed lacks. It has 'f', 'm'"),
        ([table([1, 1], sex=["f", "f"])], "repeats the label 'f'"),
        ([table([1, 1], gender=SEX)], "'gender' that the seed calls 'sex'"),
        ([xr.DataArray(np.ones(3), dims="sex")], "3 entries"),
        ([table([2, 2], region=["A", "B"]), table([[1, 1]], region=["A"], sex=SEX)], "has region 'B', which margin 2"),
    ],
)
def test_bad_margins(seed, margins, message):
    with pytest.raises(hp.InputError, match=message):
        hp.rake(seed, margins)


def test_too_large_is_refused_before_allocating():
    with pytest.raises(hp.InputError, match="limit"):
        hp.rake(xr.DataArray(np.ones(10**5), dims="a"), [xr.DataArray(np.ones(10**5), dims="region")])
