"""Lemmas 1.20 to 1.22, local scores, and the split of a change."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measures import models
from measures.models import of_counts, random_counts, random_model, seeds
from pytest import approx

import homophily as hp
from homophily.measures.core.change import with_margins
from homophily.measures.core.sigma import KINDS

kinds = st.sampled_from(KINDS)
SCHOOLS = {"region": "school", "group": "race", "count": "n"}
AREAS = pd.DataFrame({"id": range(6), "state": list("AAAABB"), "county": list("xxyyxx")})


def rows(frame):
    return frame.set_index(["component", "level", "part"]).sort_index()


@given(seeds, kinds)
def test_lemmas_1_20_and_1_22_for_areas(seed, kind):
    model = random_model(seed, regions=6)
    ties, found = models.literal_sigma(model, kind), rows(hp.decompose(model, within="state", regions=AREAS, kind=kind))
    parts = {"A": ties[:4], "B": ties[4:]}
    coarse = np.array([part.sum((0, 1)) for part in parts.values()])
    between = models.divergence(coarse, np.outer(coarse.sum(1), coarse.sum(0)))
    assert found.unnormalised["between", "state", ""] == approx(between, abs=1e-13)
    assert found.segregation["between", "state", ""] == approx(between / models.entropy(coarse.sum(0)), abs=1e-13)
    for name, part in parts.items():
        own, row = part / part.sum(), found.loc["within", "state", name]
        apart = models.isolation(own)
        assert (row.weight, row.unnormalised) == approx((part.sum(), models.divergence(own, models.random_mixing(own))))
        assert row.segregation == approx(row.unnormalised / models.divergence(apart, models.random_mixing(apart)))


def conditional_null(ties, null, coarse):
    """The null, rescaled to the ties' total in every block of (region, coarse ego group, coarse alter group)."""
    same = (coarse[:, None] == coarse).astype(float)
    return null * (same @ ties @ same) / (same @ null @ same)


@given(seeds, kinds)
def test_lemmas_1_21_and_1_22_for_groups(seed, kind):
    model, coarse = random_model(seed, groups=5), np.array([0, 1, 0, 1, 1])
    result = hp.decompose(model, within_group=dict(enumerate(coarse)), pairs=True, kind=kind)
    found = result.set_index(["component", "part", "ego"]).sort_index()
    ties = models.literal_sigma(model, kind)
    null, apart, member = models.random_mixing(ties), models.isolation(ties), np.eye(2)[coarse]
    pooled = member.T @ ties @ member
    between = models.divergence(pooled, models.random_mixing(pooled))
    assert found.unnormalised["between", "", ""] == approx(between, abs=1e-13)
    assert found.segregation["between", "", ""] == approx(between / models.entropy(pooled.sum((0, 1))), abs=1e-12)
    reference, reference_apart = (conditional_null(each, null, coarse) for each in (ties, apart))
    for alter in range(2):
        inside = coarse == alter
        weight, row = ties[..., inside].sum(), found.loc["within", str(alter), ""]
        assert row.unnormalised == approx(models.divergence(ties[..., inside], reference[..., inside]) / weight)
        most = models.divergence(apart[..., inside], reference_apart[..., inside]) / weight
        assert (row.weight, row.segregation) == approx((weight, row.unnormalised / most))
        for ego in range(2):
            block, expected = (each[:, coarse == ego][..., inside] for each in (ties, reference))
            assert found.unnormalised["pair", str(alter), str(ego)] == approx(
                models.divergence(block, expected) / block.sum()
            )


@given(seeds)
def test_nested_levels_add_up(seed):
    model = random_model(seed, regions=6, groups=4)
    by_group = [{0: "a", 1: "a", 2: "a", 3: "b"}, {0: "x", 1: "x", 2: "y", 3: "y"}]
    whole = hp.segregation(model).set_index("kind").segregation
    for result in (
        hp.decompose(model, within=["state", "county"], regions=AREAS),
        hp.decompose(model, within_group=by_group),
    ):
        last = result.level.iloc[-1]
        adding = result[
            (result.component == "between") & (result.part == "")
            | (result.component == "within") & (result.level == last) & (result.part != "")
        ]
        assert adding.groupby("kind", sort=False).contribution.sum().tolist() == approx(whole.tolist())
    assert set(result.query("level == @last and component == 'within'").part) == {"", "a / x", "a / y", "b / y"}


def test_schools00(shared):
    path = shared / "reference" / "schools00.csv"
    found = rows(hp.decompose(path, within=["state", "district"], **SCHOOLS))[["unnormalised", "contribution"]]
    assert found.loc["total", "", ""].round(6).tolist() == [0.425539, 0.418808]
    assert found.loc["between", "state", ""].round(6).tolist() == [0.099244, 0.097674]
    assert found.loc["within", "state", ""].round(3).tolist() == [0.326, 0.321]
    states = rows(hp.decompose(path, within="state", **SCHOOLS)).loc["within", "state"].iloc[1:]
    alone = hp.segregation(path, by="state", **SCHOOLS)
    assert states[["segregation", "homophily"]].to_numpy() == approx(alone[["segregation", "homophily"]].to_numpy())


def test_a_column_of_coarser_groups_equals_a_mapping(shared):
    table = pd.read_csv(shared / "reference" / "schools00.csv")
    coarser = {"white": "first", "asian": "first", "black": "second", "hisp": "second", "native": "second"}
    by_column = hp.decompose(table.assign(coarse=table.race.map(coarser)), within_group="coarse", **SCHOOLS)
    by_mapping = hp.decompose(table, within_group=coarser, **SCHOOLS)
    for column in ("segregation", "homophily", "weight"):
        assert by_column[column].tolist() == approx(by_mapping[column].tolist(), nan_ok=True)
    alone = hp.segregation(table[table.race.isin(["white", "asian"])], **SCHOOLS)
    assert by_column.query("part == 'first'").segregation.item() == approx(alone.segregation[0])


@given(seeds, st.sampled_from(["kl", "tv", "wasserstein"]))
def test_local_scores_average_to_the_global_value(seed, name):
    model = random_model(seed, regions=6)
    whole = hp.segregation(model, divergence=name)
    for options in ({}, {"area": "state", "regions": AREAS}):
        local = hp.local_segregation(model, divergence=name, **options)
        means = local[["segregation", "homophily"]].mul(local.weight, axis=0).groupby(local.kind, sort=False).sum()
        assert means.to_numpy() == approx(whole[["segregation", "homophily"]].to_numpy(), abs=1e-12)


def test_a_local_score_and_an_empty_region():
    local = of_counts(hp.local_segregation, [[5, 5], [0, 0], [2, 8]])
    assert local.region.tolist() == ["0", "1", "2"] and local.weight.tolist() == [0.5, 0, 0.5]
    expected = [models.divergence(np.array(row), np.array([0.35, 0.65])) for row in ([0.5, 0.5], [0.2, 0.8])]
    assert local.unnormalised.tolist() == approx([expected[0], np.nan, expected[1]], nan_ok=True)


def test_a_neighbourhood_uses_its_own_shares():
    counts, lon = random_counts(1, regions=30), np.cumsum(np.random.default_rng(0).random(30)) / 10
    places = pd.DataFrame({"id": range(30), "lat": 0.0, "lon": lon})
    local = of_counts(hp.local_segregation, counts, neighbourhood=10, regions=places, divergence="tv")
    for region in (0, 13, 29):
        alone = of_counts(hp.segregation, counts[np.argsort(abs(lon - lon[region]))[:11]], divergence="tv")
        assert local.homophily[region] == approx(alone.homophily[0])


def change(first, second, **options):
    (first, reading), (second, _) = models.wide(first), models.wide(second)
    return hp.decompose_change(first, second, **reading, **options).set_index("component").value


def raked(table, rows_like, columns_like):
    for _ in range(200):
        table = table * (rows_like.sum(1) / rows_like.sum() / table.sum(1))[:, None]
        table = table * (columns_like.sum(0) / columns_like.sum() / table.sum(0))
    return models.divergence(table, np.outer(table.sum(1), table.sum(0)))


@given(seeds)
def test_change_follows_elbers(seed):
    a, b = random_counts(seed) + 5, random_counts(seed + 1) + 5
    found = change(a, b)
    structure = (raked(b, b, b) - raked(a, b, b) + raked(b, a, a) - raked(a, a, a)) / 2
    groups = sum(raked(t, rows_like, b) - raked(t, rows_like, a) for t in (a, b) for rows_like in (a, b)) / 4
    assert (found.structure, found.group_margins) == approx((structure, groups), abs=1e-9)
    assert found.iloc[3:].sum() == approx(found.change) == found.second - found["first"]


def test_change_names_its_single_cause():
    table = np.array([[30, 5, 0], [4, 20, 9], [0, 7, 40], [12, 12, 3.0]])
    assert change(table, table * 3).iloc[2:].tolist() == approx([0] * 6, abs=1e-8)
    rescaled = change(table, table * [[1], [3], [2], [1]] * [2, 1, 1])
    assert rescaled.structure == approx(0, abs=1e-7) and abs(rescaled.change) > 0.01
    grown = change(table[:3], table)
    assert grown.additions == approx(grown.change) and change(table, table[:3]).removals == approx(-grown.change)


def test_margins_are_reached_from_nearly_empty_cells():
    table = np.where(np.eye(3) > 0, 1000, 1e-9)
    fitted = with_margins(table, np.array([5.0, 1, 1]), np.array([1.0, 1, 5]))
    assert fitted.sum(0) * 7 == approx([1, 1, 5]) and fitted.sum(1) * 7 == approx([5, 1, 1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "either `within`"),
        ({"within": "state"}, "no column 'state'"),
        ({"within": "state", "regions": AREAS[:2]}, "lacks 1 region"),
        ({"within_group": {0: "a"}}, "lacks the group"),
    ],
)
def test_a_bad_decomposition_is_refused(options, cause):
    with pytest.raises(hp.InputError, match=cause):
        hp.decompose(random_model(0), **options)
