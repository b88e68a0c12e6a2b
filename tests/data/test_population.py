"""Long, wide and person-per-row tables, and what would count people twice."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homophily import InputError
from homophily.data.population import read_population, read_populations
from homophily.support.limits import MOST_TABLE_GROUPS

COUNTS = np.random.default_rng(0).integers(1, 90, (6, 3, 2))
LONG = (
    pd.Series(
        COUNTS.ravel(),
        pd.MultiIndex.from_product([list("abcdef"), ["x", "y", "z"], ["f", "m"]], names=["tract", "race", "sex"]),
    )
    .rename("count")
    .reset_index()
)
WIDE = pd.DataFrame(COUNTS.sum(axis=2), columns=["x", "y", "z"]).assign(tract=list("abcdef"))[["tract", "x", "y", "z"]]


def read(frame, **options):
    return read_population(frame, **{"group": "race", "count": "count", **options})


def with_total(column, label, by):
    return pd.concat([LONG, LONG.groupby(by, as_index=False)["count"].sum().assign(**{column: label})])


@given(st.lists(st.tuples(st.integers(0, 12), st.sampled_from("xyz"), st.integers(1, 4)), min_size=1, max_size=30))
def test_three_layouts_agree_with_pandas(rows):
    long = pd.DataFrame(rows, columns=["tract", "race", "count"])
    wide = long.pivot_table("count", "tract", "race", "sum", fill_value=0)
    people = long.loc[long.index.repeat(long["count"]), ["tract", "race"]]
    for population in (read(long), read(people, count=None), read_population(wide, counts=list(wide.columns))):
        assert population.regions.tolist() == list(map(str, wide.index))
        assert population.groups[0].tolist() == list(wide.columns)
        np.testing.assert_array_equal(population.counts, wide)


def test_margins_and_summing(caplog):
    both = read(LONG, group=["race", "sex"])
    np.testing.assert_array_equal(both.margin(["sex", "race"]), COUNTS.transpose(0, 2, 1).reshape(6, 6))
    np.testing.assert_array_equal(both.margin("sex"), COUNTS.sum(axis=1))
    assert not caplog.text
    np.testing.assert_array_equal(read(LONG).counts, COUNTS.sum(axis=2))
    assert "summed over 'sex'" in caplog.text


def test_columns_named_like_our_own_words():
    renamed = LONG.rename(columns={"tract": "count", "race": "index", "count": "group", "sex": "region"})
    np.testing.assert_array_equal(read(renamed, group="index", count="group").counts, COUNTS.sum(axis=2))


def test_empty_groups_go_and_empty_regions_stay():
    population = read_population(
        pd.DataFrame({"r": [1, 2, 3], "a": [5, 0, 2], "b": 0, "c": [5, 0, 8]}), counts=list("abc")
    )
    assert population.groups[0].tolist() == ["a", "c"]
    assert population.people.tolist() == [10, 0, 10]


@pytest.mark.parametrize(
    ("column", "label"), [("race", "Total"), ("race", "00"), ("sex", "Both"), ("sex", None), ("tract", "Georgia")]
)
def test_a_total_of_any_column_is_left_out(column, label, caplog):
    frame = with_total(column, label, [name for name in ("tract", "race", "sex") if name != column])
    np.testing.assert_array_equal(read(frame).counts, COUNTS.sum(axis=2))
    assert f"left out {label or ''!r} in column {column!r}" in caplog.text


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.concat([LONG.assign(year=2010), LONG.assign(year=2020)]), "several years"),
        (pd.concat([LONG.assign(Jahr=2010), LONG.assign(Jahr=2020)]), "several years"),
        (pd.concat([LONG, LONG[:1].assign(tract="Total", count=99)]), "is not the sum of the other rows"),
        (LONG.assign(count=-LONG["count"]), "row 0, column 'count': '-.*' is negative"),
        (LONG.assign(count=LONG["count"].where(LONG.index != 7)), "row 7, column 'count': the cell is empty"),
        (LONG.assign(count=0), "counts nobody"),
        (LONG.replace({"a": "01", "b": "1"}), "both '01' and '1'"),
    ],
)
def test_refusals(frame, message):
    with pytest.raises(InputError, match=message):
        read(frame)


def test_a_state_among_the_counties_of_several():
    counties = pd.DataFrame({"fips": [13001, 13003, 13005, 15001, 15003], "x": [1, 2, 3, 4, 9], "y": 7})
    with pytest.raises(InputError, match="'13000' in column 'fips' looks like the total"):
        read_population(pd.concat([counties, pd.DataFrame({"fips": [13000], "x": 6, "y": 21})]), counts=["x", "y"])


@pytest.mark.parametrize("label", ["Total", "TOTAL:", "Grand Total", "All", None])
def test_a_total_row_is_dropped(label, caplog):
    frame = pd.concat([WIDE, WIDE[["x", "y", "z"]].sum().to_frame().T.assign(tract=label)])
    np.testing.assert_array_equal(read_population(frame, counts=["x", "y", "z"]).counts, COUNTS.sum(axis=2))
    assert "1 row of totals" in caplog.text


def test_names_that_only_sound_like_totals():
    assert len(read(LONG.replace({"a": "Total Charter School"}))) == 6
    assert read(LONG.replace({"x": "both"})).counts.shape == (6, 3)
    halves = WIDE.rename(columns={"x": "Total male", "y": "Total female"})
    assert read_population(halves, counts=["Total male", "Total female"]).counts.shape == (6, 2)


@pytest.mark.parametrize("name", ["count", "n", "Population", "value"])
def test_counts_are_not_read_as_people(name):
    with pytest.raises(InputError, match=f"looks like a table of counts.*count='{name}'"):
        read(LONG.rename(columns={"count": name}), count=None)


def test_people_with_numbers_and_gaps(caplog):
    people = LONG.loc[LONG.index.repeat(LONG["count"]), ["tract", "race"]].reset_index(drop=True)
    people = people.assign(income=np.random.default_rng(1).integers(0, 10**6, len(people)))
    people.loc[:2, "race"] = None
    assert read(people, count=None).counts.sum() == COUNTS.sum() - 3
    assert "left out 3 rows with no label" in caplog.text


def test_by_and_attributes():
    frame = pd.concat([LONG.assign(year=2020), LONG[6:].assign(year=2010)]).assign(state=lambda f: f["tract"] < "c")
    parts = read_populations(frame, by="year", group="race", count="count", attributes=["state"])
    assert list(parts) == [("2010",), ("2020",)]
    np.testing.assert_array_equal(parts["2010",].counts, COUNTS[1:].sum(axis=2))
    assert parts["2010",].take([0, 1]).attributes["state"].tolist() == ["True", "False"]
    with pytest.raises(InputError, match="region 'a' has several values in column 'sex'"):
        read(LONG, attributes="sex")


def test_limits_come_before_allocation():
    ids = np.arange(100_000)
    with pytest.raises(InputError, match=f"100,000 groups, and the limit is {MOST_TABLE_GROUPS:,}"):
        read(pd.DataFrame({"tract": ids, "race": [f"r{k}" for k in ids], "count": 1}))
    with pytest.raises(InputError, match="their product is limited"):
        read(pd.DataFrame({"tract": ids, "race": [f"r{k % 9000}" for k in ids], "count": 1}))


def test_one_column_settles_the_decimal_mark_of_all(tmp_path):
    (tmp_path / "wide.csv").write_text("tract;x;y\na;1.234.567;2.500\nb;12;300\n")
    assert read_population(tmp_path / "wide.csv", counts=["x", "y"]).counts.tolist() == [[1234567, 2500], [12, 300]]


def test_a_total_column_is_refused(shared):
    with pytest.raises(InputError, match="'total' in the columns of counts"):
        read_population(shared / "census/zcta/race_acs2016_20.csv.gz", counts=["total", "white"])
