import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from population.census_tables import CATEGORIES, b15001, b17024, make_people, p2, p12_tables, totals

import homophily as hp
from homophily.io.description import describe
from homophily.population.description import PopulationDescription
from homophily.population.seeds import smoothed

EXAMPLE = Path(__file__).parents[2] / "examples" / "us_counties_population.toml"
SEXES = pd.DataFrame({"id": ["01", "01", "02", "02"], "sex": ["f", "m"] * 2, "count": [40, 60, 10, 10]})
AGES = pd.DataFrame({"id": [2, 1], "young": [5, 30], "old": [15, 70]})


def small(sexes=SEXES, ages=AGES, **changes):
    return {
        "variables": {"sex": ["f", "m"], "age": ["young", "old"]},
        "margins": [
            {"file": sexes, "variables": "sex", "count": "count"},
            {"file": ages, "variables": "age", "columns": {"young": "young", "old": "old"}},
        ],
    } | changes


def test_us_counties(shared, cli, tmp_path):
    outcome = cli("population", EXAMPLE, "--out", tmp_path, "--parquet")
    assert outcome.status == 0
    people, account = pd.read_parquet(tmp_path / "population.parquet"), pd.read_csv(tmp_path / "residuals.csv")
    assert len(people) == 3220 * 96
    assert set(account.status) == {"converged"}
    assert account.residual.max() < 1e-10
    assert account.adjustment.max() < 0.01
    folder, renamed = shared / "census" / "counties", {"02270": "02158", "46113": "46102"}
    ages = pd.read_csv(folder / "joint_race_sex_age_acs2010_14.csv.gz", dtype={"fips": str})
    ages = ages[~ages.age.str.contains("18")].assign(region=ages.fips.replace(renamed))
    np.testing.assert_allclose(
        totals(people, ["region", "sex", "age"]), totals(ages, ["region", "sex", "age"]), rtol=1e-9
    )
    schooling = pd.read_csv(folder / "joint_race_sex_education_acs2010_14.csv.gz", dtype={"fips": str})
    schooling = schooling[schooling.race.str.startswith("BLACK") & schooling.education.str.startswith("Bachelor")]
    ours = people.query("race == 'black' and education == 'bachelor_plus'")
    expected = totals(schooling.assign(region=schooling.fips.replace(renamed)), ["region", "sex"])
    np.testing.assert_allclose(totals(ours, ["region", "sex"]), expected, rtol=1e-9)
    assert [path.name[:14] for path in describe(PopulationDescription, EXAMPLE).input_files()] == [
        "joint_race_sex",
        "joint_race_sex",
        "regions.csv",
    ]


def test_counties_without_counts_are_listed(shared, caplog, monkeypatch):
    description = tomllib.loads(EXAMPLE.read_text())
    description["regions"]["keep"] = {"state": ["AK", "SD"]}
    for margin in description["margins"]:
        del margin["rename"]
    monkeypatch.chdir(EXAMPLE.parent)
    people, account = hp.build_population(description, diagnostics=True)
    missing = account[account.status == "missing"]
    assert missing.region.tolist() == ["02158", "46102"]
    assert missing.missing_from.str.contains("joint_race_sex_age").all()
    assert "'02158', '46102'" in caplog.text
    assert people.region.nunique() == len(account) - 2


@pytest.mark.parametrize("other_survey", [False, True])
def test_the_papers_population_from_census_layouts(other_survey):
    people = make_people(0)
    teens, sampled = people[people.years >= 13], make_people(1, size=40) if other_survey else people
    description = {
        "variables": CATEGORIES,
        "regions": {"file": people[["region", "state"]].drop_duplicates()},
        "margins": [{"file": p12_tables(people)}, {"file": b15001(sampled)}, {"file": b17024(sampled)}],
        "seed": {"file": teens, "weight": "weight", "by": "state"},
        "independent": [{"file": p2(people), "recipe": "dhc-urban"}],
        "reconcile": other_survey,
    }
    built = hp.build_population(description)
    assert list(built) == ["region", *CATEGORIES, "urban", "count"]
    checks = [["race", "sex", "age"]] + [["age", "income"]] * (not other_survey)
    for by in checks:
        pd.testing.assert_series_equal(totals(built, ["region", *by]), totals(teens, ["region", *by], "weight"))
    if not other_survey:
        by = ["region", "sex", "education"]
        middle = [frame[frame.age.isin(["45-54", "55-64"])] for frame in (built, teens)]
        pd.testing.assert_series_equal(totals(middle[0], by), totals(middle[1], by, "weight"))
    urban = p2(people).set_index("GEO_ID").eval("P2_002N / P2_001N")
    white = built[built.race == "white"]
    np.testing.assert_allclose(totals(white[white.urban == "urban"], ["region"]) / totals(white, ["region"]), urban)

    merged = hp.build_population(description | {"merge": {"age": {"13-24": ["13-17", "18-24"]}}})
    assert len(merged) == 4 * 2880
    by = ["region", "race", "education", "urban"]
    young = built[built.age.isin(["13-17", "18-24"])]
    pd.testing.assert_series_equal(totals(merged[merged.age == "13-24"], by), totals(young, by))

    del description["seed"]
    with pytest.raises(hp.InputError, match=r"No margin tells .*age '13-17', education 'less_than_hs'"):
        hp.build_population(description)


def test_tiny_regions_from_three_samples_all_reconcile():
    census = make_people(0, regions=60, size=12)

    def everywhere(table):
        return table.set_index("GEO_ID").reindex(census.region.unique(), fill_value=0).reset_index()

    tables = [
        p12_tables(census),
        *(everywhere(f(make_people(k, 60, size=2))) for k, f in enumerate([b15001, b17024], 1)),
    ]
    teens = census[census.years >= 13]
    description = {"variables": CATEGORIES, "margins": [{"file": table} for table in tables], "reconcile": True}
    built = hp.build_population(description | {"seed": {"file": teens, "weight": "weight"}})
    by = ["region", "race", "sex", "age"]
    pd.testing.assert_series_equal(totals(built, by), totals(teens, by, "weight"))


def test_without_a_seed_variables_are_independent_and_ids_match_loosely():
    built = hp.build_population(small())
    assert built.region.unique().tolist() == ["01", "02"]
    np.testing.assert_allclose(built["count"], [12, 28, 18, 42, 2.5, 7.5, 2.5, 7.5])


def test_each_region_keeps_the_weighted_odds_ratio_of_its_state(caplog):
    sample = pd.DataFrame({"st": np.repeat([1, 2], 4), "sex": list("ffmm") * 2, "age": ["young", "old"] * 4})
    seed = {"file": sample.assign(w=[4, 1, 1, 1, 1, 3, 1, 1]), "weight": "w", "by": "st", "smoothing": 0}

    def odds(states):
        regions = {"file": pd.DataFrame({"id": ["01", "02"], "st": states})}
        cells = hp.build_population(small(seed=seed, regions=regions))["count"].to_numpy().reshape(2, 4)
        return cells[:, 0] * cells[:, 3] / cells[:, 1] / cells[:, 2]

    np.testing.assert_allclose(odds(["02", "01"]), [1 / 3, 4])
    np.testing.assert_allclose(odds(["01", "09"]), [4, 5 / 4])
    assert "nobody in st '09'" in caplog.text
    with pytest.raises(hp.InputError, match=r"The regions have st 'AL', but .* has '1', '2'"):
        odds(["AL", "AL"])


def test_smoothing_is_a_dirichlet_mean():
    tables = np.array([[[4.0, 0], [0, 0]], [[0, 0], [0, 4]]])
    first, _, pooled = smoothed(tables, np.array([4, 4]), 8, 0.5)
    np.testing.assert_allclose(pooled, np.array([[4.5, 0.5], [0.5, 4.5]]) / 10)
    np.testing.assert_allclose(first, (tables[0] + 2 * pooled) / 6)


def test_coarse_and_partial_margins():
    ages = pd.DataFrame({"id": ["01", "02"], "a": [10, 2], "b": [30, 6], "c": [60, 12]})
    women = pd.DataFrame({"id": ["01", "01", "02", "02"], "sex": "f", "age": ["ab", "c"] * 2, "n": [20, 15, 4, 3]})
    description = {
        "variables": {"sex": ["f", "m"], "age": list("abc")},
        "coarse": {"age": {"ab": ["a", "b"]}},
        "margins": [
            {"file": ages, "variables": "age", "columns": {label: label for label in "abc"}},
            {"file": women, "variables": ["sex", "age"], "count": "n", "partial": True},
        ],
    }
    np.testing.assert_allclose(hp.build_population(description)["count"][:6], [5, 15, 15, 5, 15, 45])
    description["margins"][1]["partial"] = False
    with pytest.raises(hp.InputError, match="never mentions sex 'm'"):
        hp.build_population(description)


def test_statuses():
    sexes = pd.DataFrame({"id": np.repeat(list("ABCD"), 2), "sex": ["f", "m"] * 4, "count": [1, 3, 1, 3, 0, 0, 1, 1]})
    ages = pd.DataFrame({"id": list("ABC"), "young": [1, 2, 0], "old": [3, 2, 0]})
    seed = {"file": pd.DataFrame({"sex": ["f", "m"], "age": ["young", "old"], "n": 1}), "count": "n"}
    with pytest.raises(hp.ConvergenceError, match="region 'B'"):
        hp.build_population(small(sexes, ages, seed=seed))
    _, account = hp.build_population(small(sexes, ages, seed=seed, keep_stalled=True), diagnostics=True)
    assert account.status.tolist() == ["converged", "stalled", "empty", "missing"]
    np.testing.assert_allclose(account.residual, [0, 0.5, 0, np.nan])


NOBODY = {"file": pd.DataFrame({"id": [1, 2], "u": [1, 0], "r": [3, 0]}), "variables": "urban"}
NOBODY["columns"] = {"urban": "u", "rural": "r"}


def test_an_independent_variable_without_people_takes_the_overall_shares():
    built = hp.build_population(small(independent=[NOBODY], reconcile=True))
    assert totals(built, ["region", "urban"])["02"].to_dict() == pytest.approx({"rural": 15, "urban": 5})


@pytest.mark.parametrize(
    ("description", "message"),
    [
        (small(ages=AGES.assign(old=[15, 71])), r"region '01': margin 1 .* totals 100 and margin 2 .* totals 101"),
        (small(ages=AGES.assign(id=["x", "y"])), "No region has counts in every table"),
        (small(sexes=SEXES.assign(sex=["f", "male"] * 2)), "has sex 'male', but the categories are 'f', 'm'"),
        (small(sexes=SEXES.assign(count=[1, -1, 1, 1])), "row 1, column 'count': '-1' is negative"),
        (small(reconsile=True), "no key 'reconsile'. The keys are 'variables'"),
        (small(tolerance="tight"), "tolerance: .* not 'tight'"),
        (small(margins=[{"variables": "sex"}]), r"margins\[1\].file: it is missing"),
        (small(variables={"sex": ["f", "m"]}), r"margins\[2\] names the variable 'age'"),
        (small(merge={"age": {"all": ["young", "elderly"]}}), "merge.age.all"),
        (small(seed={"file": SEXES, "by": "state"}), "regions must name a file with the column 'state'"),
        (small(usage={"surveys": [{"file": "absent.csv"}], "interactions": [["age", "race"]]}), "two or more of"),
        (small(independent=[NOBODY]), "counts nobody in '02'"),
    ],
)
def test_bad_descriptions(description, message):
    with pytest.raises(hp.InputError, match=message):
        hp.build_population(description)


def test_command_line(cli, tmp_path):
    SEXES.replace("f", "=1+1").to_csv(tmp_path / "sexes.csv", index=False)
    path = tmp_path / "population.toml"
    text = '[variables]\nsex = ["=1+1", "m"]\n[[margins]]\nfile = "sexes.csv"\nvariables = ["sex"]\ncount = "count"\n'
    path.write_text(text, encoding="utf-8-sig")
    printed = cli("population", path).out
    assert printed.startswith("region,sex,count\n01,'=1+1,40")
    assert cli("population", tmp_path / "sexes.csv", "--group", "sex", "--count", "count").out.count("\n") == 5
    assert "70" in cli("population", path, "--out", tmp_path / "out").out
    assert (tmp_path / "out" / "population.csv").read_text() == printed
    for broken, message in [(text.replace("sexes", "absent"), "absent.csv does not exist"), ("a = = 1", "valid TOML")]:
        path.write_text(broken)
        outcome = cli("population", path, "--out", tmp_path / "out")
        assert (outcome.status, outcome.out) == (2, "")
        assert message in outcome.err
    assert (tmp_path / "out" / "population.csv").read_text() == printed
