"""Columns in the wrong role are refused, and tables that only resemble such a slip are read."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import homophily as hp

GROUPS = ["white", "black"]


def wide(regions=40, people=900):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(1, people, (regions, 2)), columns=GROUPS)
    table.insert(0, "tract", [f"t{k}" for k in range(regions)])
    return table.assign(size=table.white + table.black)


def long(table):
    return table.melt("tract", GROUPS, "race", "n")


def shares(table, scale=1, digits=3):
    return table.assign(**{group: (scale * table[group] / table["size"]).round(digits) for group in GROUPS})


def value(table, **options):
    return hp.segregation(table, **{"region": "tract", **options})["segregation"].item()


@pytest.mark.parametrize("regions", [2, 40, 3000])
@pytest.mark.parametrize("people", [5, 900])
def test_counts_named_as_groups(tmp_path, cli, regions, people):
    wide(regions, people).drop(columns="size").to_csv(tmp_path / "wide.csv", index=False)
    done = cli("segregation", tmp_path / "wide.csv", "--region", "tract", "--group", "white", "--group", "black")
    assert (done.status, done.out) == (2, "") and "`counts` (--counts)" in done.err


YEARS = pd.concat([wide().assign(year=2010), wide().assign(year=2020, white=wide().black)])


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (wide(), {"group": GROUPS, "joint": True}),
        (wide(), {"group": "white", "count": "size"}),
        (wide().assign(lat=40, lon=np.arange(40) / 100), {"group": "white", "bandwidth_km": 2}),
        (shares(wide()), {"group": "black"}),
        (shares(wide(3000), 100, 0), {"group": "black", "count": "size"}),
        (YEARS, {"group": "white", "by": "year"}),
        (YEARS, {"group": "white"}),
        (long(wide()).iloc[3:], {"group": "n"}),
        (long(wide()).rename(columns={"n": "residents"}), {"group": ["race", "residents"], "joint": True}),
        (wide().assign(majority=["white", "black"] * 20), {"group": "majority"}),
    ],
)
def test_related_slips(table, options):
    with pytest.raises(hp.InputError, match=r"`counts` \(--counts\)"):
        hp.segregation(table, region="tract", **options)


def test_people_whose_ids_would_be_their_regions():
    pupils = pd.DataFrame({"id": range(8), "school": list("aabb") * 2, "race": list("xy") * 4})
    with pytest.raises(hp.InputError, match=r"one row for each 'id'.*`region` \(--region\)"):
        hp.segregation(pupils, group="race")


@pytest.mark.parametrize("codes", [[0, 1], [100, 200, 999], [0.5, 1.5], range(1000, 9000, 20), range(18, 90)])
@pytest.mark.parametrize("per_region", [2, 30])
def test_numeric_codes_are_labels(codes, per_region):
    tracts = np.arange(50).repeat(per_region)
    people = pd.DataFrame({"tract": tracts, "job": np.random.default_rng(0).choice(list(codes), len(tracts))})
    expected = value(people.assign(job="j" + people.job.astype(str)), group="job")
    assert value(people, group="job") == approx(expected)
    counted = people.value_counts().reset_index()
    assert value(counted, group="job", count="count") == approx(expected)


def test_people_as_points():
    people = pd.DataFrame({"id": range(40), "race": [1, 2] * 20, "lat": 40, "lon": np.arange(40) / 100})
    assert hp.segregation(people, group="race", bandwidth_km=5)["segregation"].item() < 0.01
    assert len(hp.local_segregation(people, group="race", neighbourhood=4)) == 40
    assert len(hp.decompose(people.assign(school=people.id // 10), group="race", within="school"))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (long(shares(wide())), {"group": "race", "count": "n"}),
        (long(shares(wide(), 100, 1)), {"group": "race", "count": "n"}),
        (long(wide()).assign(n=lambda t: t.n / t.groupby("race").n.transform("sum")), {"group": "race", "count": "n"}),
        (long(shares(wide(2), 100, 0)).rename(columns={"n": "Percent"}), {"group": "race", "count": "Percent"}),
        (shares(wide()), {"counts": GROUPS}),
        (shares(wide(10_000)), {"counts": GROUPS}),
        (shares(wide()).assign(white=lambda t: 0.9 * t.white), {"counts": GROUPS}),
        (shares(wide(), 100, 0).assign(white=lambda t: t.white - (t.index % 5 == 1)), {"counts": GROUPS}),
        (shares(wide(), 100).rename(columns={"black": "% black"}), {"counts": ["% black"], "total": "size"}),
    ],
)
def test_shares_named_as_counts(table, options):
    with pytest.raises(hp.InputError, match="seems to hold shares or percentages, not counts"):
        value(table, **options)


def test_numbers_in_proportion_to_counts_are_read():
    table = long(wide())
    expected = value(table, group="race", count="n")
    for name, divisor in (("share", table.n.sum()), ("thousands", 1e3), ("millions", 1e6)):
        assert value(table.assign(**{name: table.n / divisor}), group="race", count=name) == approx(expected)
    hundreds = pd.DataFrame({"tract": range(12), "white": [90, 10] * 6, "under_30_percent": [10, 90] * 6})
    assert value(hundreds, counts=["white", "under_30_percent"], divergence="chi2") == approx(0.64)
    assert len(hp.recode(long(shares(wide())), variables="race", count="n")) == 80


def test_counts_in_thousands_are_not_taken_for_shares():
    counts = pd.DataFrame(np.random.default_rng(0).integers(5, 500, (40, 2)), columns=["white", "black"])
    found, expected = (
        hp.segregation((counts / unit).assign(tract=range(40)), region="tract", counts=["white", "black"])
        for unit in (1000, 1)
    )
    assert found["segregation"].item() == pytest.approx(expected["segregation"].item())
