"""Subtotals of any shape are never counted, and clean tables are never refused."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import homophily as hp
from homophily import InputError
from homophily.data.population import read_population, read_populations

SEEDS = st.integers(0, 2**32 - 1)


def people(rng, regions, groups):
    """Regions of unequal size and composition."""
    sizes = np.exp(rng.normal(8, 0.7, (regions, 1)))
    return rng.poisson(sizes * rng.dirichlet(np.full(groups, 4.0), regions))


def names(rng, number):
    return ["".join(letters) for letters in rng.choice(list("bcdfghjklmnpqrstvwxz"), (number, 7))]


def as_long(counts, regions, groups):
    return (
        pd.DataFrame(counts, pd.Index(regions, name="region"), groups).reset_index().melt("region", None, "group", "n")
    )


def read(frame, **options):
    return read_population(frame, **{"region": "region", "group": "group", "count": "n", **options})


def with_subtotals(rng, counts, *, in_runs):
    """The rows with one to three sums of others among them, and which rows are the old ones."""
    rows = list(enumerate(counts))
    cuts = np.sort(rng.choice(len(counts) // 2 + 1, min(rng.integers(2, 5), len(counts) // 2 + 1), replace=False)) * 2
    for start, stop in pairwise(cuts):
        parts = np.arange(start, stop) if in_runs else rng.choice(len(counts), stop - start, replace=False)
        rows.append((rng.choice([start - 0.5, stop - 0.6]), counts[parts].sum(axis=0)))
    if rng.random() < 0.5:
        rows.append((rng.choice([-1.5, len(counts) + 0.5]), counts.sum(axis=0)))
    rows.sort(key=lambda row: row[0])
    return np.array([row for _, row in rows]), np.array([place % 1 == 0 for place, _ in rows])


ROUNDINGS = {
    "exact": lambda rng, counts: counts,
    "base 5": lambda rng, counts: 5 * (counts // 5 + (rng.random(counts.shape) < counts % 5 / 5)),
    "base 10": lambda rng, counts: counts.round(-1),
    "perturbed": lambda rng, counts: np.maximum(counts + rng.integers(-3, 4, counts.shape), 0),
}


@given(
    SEEDS,
    st.integers(5, 60),
    st.integers(4, 8),
    st.sampled_from(list(ROUNDINGS)),
    st.sampled_from(["regions", "groups", "both"]),
)
def test_no_subtotal_is_counted(seed, regions, groups, rounding, among):
    rng = np.random.default_rng(seed)
    counts, rows, columns = people(rng, regions, groups), np.ones(regions, bool), np.ones(groups, bool)
    if among != "groups":
        counts, rows = with_subtotals(rng, counts, in_runs=True)
    if among != "regions":
        counts, columns = with_subtotals(rng, counts.T, in_runs=False)
        counts = counts.T
    counts = ROUNDINGS[rounding](rng, counts)
    try:
        found = read(as_long(counts, names(rng, len(rows)), names(rng, len(columns))))
    except InputError as error:
        assert "counted twice" in str(error)
    else:
        assert (found.counts.shape, found.counts.sum()) == ((regions, groups), counts[rows][:, columns].sum())


CLEAN = {
    "real": people,
    "uniform": lambda rng, *shape: rng.integers(1, 1000, shape),
    "small": lambda rng, *shape: rng.integers(1, rng.choice([3, 6, 30]), shape),
    "round": lambda rng, *shape: 50 * rng.integers(1, 11, shape),
    "unsegregated": lambda rng, rows, groups: rng.multinomial(5000, np.r_[2, np.ones(groups - 1)] / (groups + 1), rows),
    "proportional": lambda rng, rows, groups: np.outer(np.arange(1, rows + 1), rng.integers(50, 900, groups)),
    "doubled": lambda rng, *shape: np.tile(people(rng, *shape), (2, 1)),
    "thousands": lambda rng, *shape: rng.integers(1, 300, shape) / 1000,
    "weighted": lambda rng, *shape: rng.random(shape) * 500,
}


@pytest.mark.parametrize("kind", CLEAN)
@given(SEEDS, st.sampled_from([2, 3, 4, 5, 6, 8, 12, 30, 200]), st.integers(2, 7))
def test_no_clean_table_is_refused(kind, seed, regions, groups):
    rng = np.random.default_rng(seed)
    counts = CLEAN[kind](rng, regions, groups)
    found = read(as_long(counts, range(len(counts)), range(groups)))
    np.testing.assert_array_equal(found.counts, counts)


WARDS = people(np.random.default_rng(1), 12, 3)
CODES = [f"XX{district}{ward}" for district in (1, 2, 3) for ward in (1, 2, 3, 4)]


def hierarchy():
    """Wards, their districts, and the whole."""
    counts = np.vstack([WARDS, WARDS.reshape(3, 4, 3).sum(axis=1), WARDS.sum(axis=0)])
    return as_long(counts, [*CODES, "XX1", "XX2", "XX3", "XX"], list("abc"))


@pytest.mark.parametrize("seed", range(3))
def test_nested_codes_in_any_order_give_the_finest_level(seed):
    found = read(hierarchy().sample(frac=1, random_state=seed))
    assert (found.regions.tolist(), found.counts.tolist()) == (CODES, WARDS.tolist())


def test_each_year_has_its_own_subtotals():
    frame = pd.concat([hierarchy().assign(year=2010), hierarchy().assign(year=2020, n=lambda f: 2 * f.n)])
    found = read_populations(frame, by="year", region="region", group="group", count="n")
    assert [each.counts.sum() for each in found.values()] == [WARDS.sum(), 2 * WARDS.sum()]


@pytest.mark.parametrize("told_by", ["code", "column", "size"])
def test_levels_whose_members_are_scattered_are_refused(told_by):
    rng = np.random.default_rng(2)
    districts = people(rng, 300, 5)
    regions = pd.DataFrame(districts).groupby(rng.integers(0, 9 if told_by == "size" else 120, 300)).sum().to_numpy()
    counts = ROUNDINGS["perturbed"](rng, np.vstack([districts, regions]))
    level = np.repeat(["E06", "E12"], [300, len(regions)])
    frame = pd.DataFrame(counts, columns=list("abcde"))
    frame["region"] = names(rng, len(level))
    if told_by == "code":
        frame["region"] = [f"{start}{at:06}" for start, at in zip(level, rng.permutation(len(level)), strict=True)]
    if told_by == "column":
        frame["geography type"] = level
    with pytest.raises(InputError, match="look like totals of others"):
        read_population(frame.sample(frac=1, random_state=0), region="region", counts=list("abcde"))


def test_two_classifications_of_the_same_people_are_refused():
    counts = people(np.random.default_rng(3), 30, 4).reshape(30, 2, 2)
    frame = as_long(np.hstack([counts.sum(axis=1), counts.sum(axis=2)]), range(30), ["f", "m", "old", "young"])
    with pytest.raises(InputError, match="counted twice"):
        read(frame)


def test_a_column_that_the_user_names_is_never_dropped():
    frame = pd.DataFrame(WARDS, columns=list("abc")).assign(everybody=WARDS.sum(axis=1), region=CODES)
    with pytest.raises(InputError, match="'everybody' in the columns of counts"):
        read_population(frame, region="region", counts=["everybody", "a", "b", "c"])


WIDE = pd.DataFrame({"region": CODES, "a": WARDS[:, 0], "b": WARDS[:, 1], "c": WARDS[:, 2]})
LONG = as_long(WARDS, CODES, list("abc"))


@pytest.mark.parametrize(
    ("label", "row"),
    [
        ("Average", WARDS.mean(axis=0).round()),
        ("Mittel", WARDS.mean(axis=0).round(1)),
        ("% of total", (100 * WARDS.sum(axis=0) / WARDS.sum()).round()),
        ("Quote", (WARDS.sum(axis=0) / WARDS.sum()).round(3)),
        ("Margin of error", [40, 31, 52]),
    ],
)
def test_rows_of_statistics(label, row):
    with pytest.raises(InputError, match=f"'{label}' in column 'region' seems to hold averages, percentages"):
        read_population(pd.concat([WIDE, pd.DataFrame([[label, *row]], columns=WIDE.columns)]), counts=list("abc"))


@pytest.mark.parametrize("label", ["Percent", "Margin of Error", "rate"])
def test_statistics_in_a_column_that_is_summed_over(label):
    shares = (100 * LONG.n / LONG.groupby("region").n.transform("sum")).round(1)
    frame = pd.concat([LONG.assign(measure="Number"), LONG.assign(measure=label, n=shares)])
    with pytest.raises(InputError, match=f"'{label}' in column 'measure' seems to hold"):
        read(frame)


def test_groups_may_be_called_average():
    assert read(LONG.replace({"a": "Below average", "b": "Average", "c": "Above median"})).counts.sum() == WARDS.sum()


@pytest.mark.parametrize("copied", [slice(1), slice(3, 9), slice(None)])
def test_rows_pasted_twice(copied):
    for frame, columns in ((LONG, {}), (WIDE, {"group": None, "count": None, "counts": list("abc")})):
        with pytest.raises(InputError, match="as if pasted twice"):
            read(pd.concat([frame, frame[copied]], ignore_index=True), **columns)


def test_rows_that_are_parts_of_regions_are_added_up():
    merged = LONG.replace({"c": "b"})
    assert read(merged).counts[:, 1].tolist() == WARDS[:, 1:].sum(axis=1).tolist()
    assert read(LONG.assign(region=LONG.region.str[:3])).counts.tolist() == WARDS.reshape(3, 4, 3).sum(axis=1).tolist()


def test_two_places_of_one_name():
    frame = LONG.assign(state=LONG.region.str[:3], region=LONG.region.replace({"XX21": "XX11"}))
    with pytest.raises(InputError, match="'XX11' lies in more than one 'state'"):
        read(frame)
    with pytest.raises(InputError, match="'XX11' lies in more than one 'state'"):
        read(frame.drop(columns="n").iloc[np.arange(36).repeat(2)], count=None)
    with pytest.raises(InputError, match="'XX11' is also in row 0"):
        read(frame.drop(columns="state"))
    assert read(frame, region=["state", "region"]).counts.tolist() == WARDS.tolist()


def test_ids_that_differ_in_case():
    assert len(read(LONG.replace({"XX11": "a", "XX12": "A"}))) == 12
    assert len(read(LONG.assign(region=LONG.region.where(LONG.group != "b", LONG.region.str.lower())))) == 12
    pupils = pd.DataFrame({"region": ["aB3", "Ab3", "Oak", "OAK", "oak"], "group": list("xyxyx")})
    assert len(read(pupils, count=None)) == 4 + 1


PUPILS = pd.DataFrame({"region": list("aaabbb") * 2, "group": list("xxyxyy") * 2})


def test_years_and_weights_in_a_table_of_people():
    with pytest.raises(InputError, match=r"several years.*`by`"):
        read(PUPILS.assign(year=[2010] * 6 + [2020] * 6), count=None)
    assert read(PUPILS.assign(year=[7, 8, 9] * 4, birth_year=range(2000, 2012)), count=None).counts.sum() == 12
    for name in ("weight", "PERWT", "pwgtp", "survey_weight"):
        weighted = PUPILS.assign(**{name: [0.5, 1.5] * 6})
        with pytest.raises(InputError, match=f"count='{name}'.*count=1"):
            read(weighted, count=None)
        assert read(weighted, count=1).counts.tolist() == [[4, 2], [2, 4]]
    assert read(PUPILS.assign(weight_kg=[50, 60] * 6), count=None).counts.sum() == 12


def test_eurostat_gives_germany_s_districts(shared):
    table = pd.read_csv(shared / "europe" / "demo_r_pjanaggr3.tsv.gz", sep="\t", dtype=str)
    frame = table.iloc[:, 0].str.split(",", expand=True).set_axis(["freq", "unit", "sex", "group", "region"], axis=1)
    frame = frame.assign(n=table["2017 "].str.split().str[0])[frame.region.str.startswith("DE")]
    found = read(frame)
    published = frame.query("region == 'DE' and sex == 'T' and group == 'TOTAL'").n.item()
    assert (len(found), found.counts.sum()) == (401, int(published))


def test_real_counties_are_never_taken_for_subtotals(shared):
    for name in ("race_2018_wide", "education_2014_18_wide", "household_income_2015_19_wide"):
        table = pd.read_csv(shared / "census" / "counties" / f"{name}.csv", dtype={"fips": str})
        for _, state in table.groupby(table.fips.str[:2]):
            for columns in (list(table.columns[1:]), list(table.columns[2:4])):
                assert read_population(state, counts=columns).counts.sum() == state[columns].sum(axis=None)


def test_the_index_is_that_of_the_finest_level():
    found, expected = (hp.segregation(f, region="region", group="group", count="n") for f in (hierarchy(), LONG))
    pd.testing.assert_frame_equal(found, expected)


def test_sparse_lines_that_all_start_with_total(shared):
    path = shared / "census" / "as_published" / "DECENNIALDHC2020.P9-Data.csv"
    lines = hp.read_census(path, long=True, all_lines=True)
    names = set(lines.label)
    finest = lines[lines.label.isin([a for a in names if not any(b != a and b.startswith(a) for b in names)])]
    assert read(finest, group="label", count="estimate").counts.sum() == 5_706_494


def test_a_withheld_count_does_not_hide_a_total():
    frame = pd.concat([WIDE, WIDE[list("abc")].sum().to_frame().T.assign(region="England")]).astype(object)
    frame.iloc[1, 2] = "*"
    for label in ("England", "Total"):
        try:
            found = read_population(frame.replace({"England": label}), counts=list("abc"), missing="*")
        except InputError as error:
            assert "'England' in the regions looks like the total" in str(error)
        else:
            assert found.counts.tolist() == np.delete(WARDS, 1, axis=0).tolist()


def test_parts_may_be_sums_of_each_other():
    parts = [LONG.assign(sex="f"), LONG.assign(sex="m", n=LONG.n.to_numpy()[::-1])]
    frame = pd.concat([*parts, LONG.assign(sex="Total", n=parts[0].n + parts[1].n)])
    found = read_populations(frame, by="sex", region="region", group="group", count="n")
    assert found["Total",].counts.sum() == 2 * WARDS.sum()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("strata", [False, True])
def test_weighted_people_are_added_up(seed, strata):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"region": rng.integers(0, 8, 300), "group": rng.choice(list("abc"), 300, p=[0.8, 0.15, 0.05])}
    )
    weights = frame.group.map({"a": 120.5, "b": 40.25, "c": 33.1}) if strata else rng.gamma(2, 3, 300)
    frame = frame.assign(age=rng.integers(18, 80, 300), sex=rng.choice(["f", "m"], 300), n=weights)
    assert read(frame).counts.sum() == pytest.approx(frame.n.sum())


def test_nested_codes_with_some_parts_absent():
    frame = hierarchy().query("region not in ['XX12', 'XX24', 'XX31']")
    with pytest.raises(InputError, match="'XX', 'XX1', 'XX2', 'XX3' in column 'region' look like totals"):
        read(frame)
    frame = frame[frame.region != "XX"]
    levels = frame.region.str.len().map({3: "District", 4: "Ward"})
    with pytest.raises(InputError, match="mixes the levels"):
        read(frame.assign(level=levels, region=frame.region.str[::-1].str.lower()))


def test_a_national_row_that_includes_people_of_no_region():
    counts = people(np.random.default_rng(4), 200, 3)
    frame = as_long(np.vstack([counts, 1.03 * counts.sum(axis=0) // 1]), [*range(200), "Nation"], list("abc"))
    assert read(frame).counts.sum() == counts.sum()


@pytest.mark.parametrize("name", ["Moe", "Median Heights", "Average", "Fair Share", "Total Charter", "All Saints"])
def test_names_alone_refuse_nothing(name):
    assert read(LONG.replace({"XX34": name})).counts.sum() == WARDS.sum()
    assert read(LONG.replace({"a": "PC", "b": "total_white"})).counts.sum() == WARDS.sum()


def test_stacked_tables_and_corrected_rows(tmp_path):
    (tmp_path / "t.csv").write_text(f"{WIDE.to_csv(index=False)}\nYear 2011\n{WIDE.assign(a=70).to_csv(index=False)}")
    with pytest.raises(InputError, match="row 17: every region is listed again"):
        read_population(tmp_path / "t.csv", counts=list("abc"))
    with pytest.raises(InputError, match="'XX11' is also in row 0"):
        read(pd.concat([LONG, LONG[:1].assign(n=99)]))


def test_equal_parts_of_a_total_both_stay():
    frame = pd.concat([LONG.assign(sex="f"), LONG.assign(sex="m"), LONG.assign(sex="Total", n=2 * LONG.n)])
    assert read(frame).counts.tolist() == (2 * WARDS).tolist()
    twins = np.vstack([WARDS[:1], WARDS])
    found = read(as_long(np.vstack([twins, twins.sum(axis=0)]), [*range(13), "Nation"], list("abc")))
    assert found.counts.tolist() == twins.tolist()
