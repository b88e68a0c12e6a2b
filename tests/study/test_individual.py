"""Whole studies by the default method, against the truth of a simulated society."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from study.worlds import STUDY, edit, write_society

import homophily as hp
from homophily.study import layout, runner, scanning

SURVEYED = 'survey = "survey.csv"' + STUDY.replace("= 20", "= 100")
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def society():
    return hp.simulate(180, groups={"race": ["a", "b"]}, affinity=0.035, respondents=3000, rng=0)


@pytest.fixture(scope="module")
def country(tmp_path_factory, warm, society):
    """A folder with the inputs in `in` and the results in `out`, and the study."""
    folder = tmp_path_factory.mktemp("country")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "open_executor", lambda *_: nullcontext(warm))
        return folder, hp.run_study(write_society(folder / "in", society, 3, SURVEYED), out=folder / "out")


@pytest.fixture
def file(country, tmp_path, shared_worker):
    """A copy of the study file, with the finished steps in `out`."""
    return shutil.copytree(country[0], tmp_path, dirs_exist_ok=True) / "in" / "study.toml"


def rerun(file):
    return hp.run_study(file, out=file.parents[1] / "out")


def beside_truth(study, society):
    truth = society.truth.query("divergence == 'kl'").set_index("kind")["segregation"]
    return study.tables()["segregation"].set_index("kind").assign(truth=truth)


def test_with_a_survey_the_whole_recovers_the_truth(country, society):
    found = beside_truth(country[1], society)
    assert ((found["segregation"] / found["truth"] - 1).abs() < [0.1, 0.15, 0.15, 1e-9]).all()
    inferred = found.loc[["total", "social"]]
    assert inferred["truth"].between(inferred["low"], inferred["high"]).all()
    assert (inferred["high"] < 2 * inferred["low"]).all()


def test_the_units_together_give_what_one_fit_of_the_whole_does(country, society):
    fit = hp.infer(
        society.sci, society.population, society.regions, group="race", survey=society.survey, placebos=0, rng=0
    )
    np.testing.assert_allclose(*(hp.segregation(s)["segregation"] for s in (country[1], fit)), rtol=0.03)
    ours, alone = (hp.local_mixing(s, kind="total").set_index(["region", "ego", "alter"]) for s in (country[1], fit))
    assert (ours["exposure"] - alone["exposure"]).abs().mean() < 0.015


def test_without_a_survey_every_table_has_only_ranges_that_hold_the_truth(file, society, cli):
    file.write_text(STUDY.replace("= 20", '= 100\nareas = ["state"]'))
    outcome = cli("study", file, "--out", file.parents[1] / "out")
    assert outcome.status == 0 and "Only a range" in outcome.err and "Reused 4 finished steps" in outcome.err
    study = hp.load_study(file.parents[1] / "out")
    found = beside_truth(study, society).loc[["total", "social"]]
    assert found["truth"].between(found["low"], found["high"]).all()
    columns = dict.fromkeys(["segregation", "units", "decomposition", "local"], "segregation")
    for name, column in (columns | {"mixing": "exposure", "local_mixing": "exposure"}).items():
        table = study.tables()[name]
        ranged = table["kind"].isin(["total", "social"])
        assert ranged.any() and table.loc[ranged, column].isna().all(), name
        assert table.loc[~ranged, column].notna().any(), name


def test_each_region_has_the_ties_of_the_sci_and_they_are_symmetric(country, society):
    study, sci = country[1], society.sci.set_axis(["ego", "alter", "sci"], axis=1)
    people = study.tables()["regions"].set_index("region")["users"]
    ego, alter = (people[sci[end]].to_numpy() for end in ("ego", "alter"))
    ends = (sci["sci"] * ego * (alter - (sci["ego"] == sci["alter"]))).groupby(sci["ego"]).sum()
    total = study.sigma(["race"], "total")
    np.testing.assert_allclose(total.ego.sum(axis=1), (ends / ends.sum())[study.regions], rtol=1e-4)
    assert total.density * study.headcount() == pytest.approx(350)
    np.testing.assert_allclose(total.mixing(), total.mixing().T, rtol=1e-4)


def test_a_changed_survey_repeats_no_fit_and_an_unchanged_one_nothing(country, file):
    steps = file.parents[1] / "out" / "steps"
    before = set(steps.iterdir())
    pd.testing.assert_frame_equal(rerun(file).tables()["segregation"], country[1].tables()["segregation"])
    assert set(steps.iterdir()) == before
    shuffle = np.random.default_rng(0).permutation
    edit(file.parent / "survey.csv", lambda table: table.assign(alter_race=shuffle(table["alter_race"])))
    study = rerun(file)
    assert [path.name.split("-")[0] for path in set(steps.iterdir()) - before] == ["whole"]
    assert study.tables()["segregation"].set_index("kind").loc["social", "high"] < 0.05
    assert "The survey does not fit the census." in (steps.parent / "report.html").read_text()


def test_a_survey_also_describes_the_regions_that_are_left_out(file, country):
    file.write_text(SURVEYED.replace('"regions.csv"', '{ file = "regions.csv", drop = { state = "S0" } }'))
    part, whole = (
        s.tables()["parameters"].set_index("parameter").loc["race: a ~ b"] for s in (rerun(file), country[1])
    )
    assert part["mean"] == pytest.approx(whole["mean"], abs=whole["deviation"])


def test_a_sample_of_the_pairs_between_units_gives_the_same_indices(file, country, monkeypatch):
    monkeypatch.setattr(layout, "ALL_PAIRS_UP_TO", 0)
    monkeypatch.setattr(scanning, "NEAREST", 16)
    sampled = rerun(file)
    assert any("a sample of the pairs" in sentence for sentence in sampled.limits())
    np.testing.assert_allclose(*(s.tables()["segregation"]["segregation"] for s in (sampled, country[1])), rtol=0.04)


def test_a_failed_unit_is_measured_with_the_others(file):
    regions = pd.read_csv(file.parent / "regions.csv")
    own = regions.loc[regions["state"] == "S2"].iloc[:, 0]
    edit(file.parent / "sci.csv", lambda t: t[(t.iloc[:, 0] != t.iloc[:, 1]) | ~t.iloc[:, 0].isin(own)])
    study = rerun(file)
    assert study.failed() == ["S2"] and any("no row of a region with itself" in line for line in study.limits())
    assert study.tables()["units"].query("unit == 'S2' and kind == 'social'")["segregation"].item() > 0.05


def test_stacked_factors_give_a_pair_of_variables_and_placebos_find_nothing(tmp_path, shared_worker):
    society = hp.simulate(120, groups={"race": ["a", "b"], "age": ["young", "old"]}, affinity=0.035, rng=1)
    text = 'model.stack = ["race,age", "race+age"]\n' + SURVEYED.replace('["race"]', '["race", "age"]')
    file = write_society(tmp_path / "in", society, 2, text + 'placebos = 1\nwithin_group = { race = "age" }')
    tables = hp.run_study(file, out=tmp_path / "out").tables()
    social = tables["segregation"].query("kind == 'social'")
    truth = society.truth.query("kind == 'social' and divergence == 'kl'")["segregation"]
    np.testing.assert_allclose(social["segregation"], truth, rtol=0.3)
    assert (social[["placebo_shuffled", "placebo_smooth"]] < 0.01).all(axis=None)
    assert tables["within_group"].query("kind == 'social'")["segregation"].max() > 0.05


def test_minnesota_runs_from_the_files_as_published(shared, tmp_path, shared_worker, cli):
    outcome = cli("study", EXAMPLES / "minnesota.toml", "--out", tmp_path, "--format", "json")
    assert outcome.status == 0 and "87 regions in 1 unit, with 5,706,494 people" in outcome.err  # The 2020 census.
    found = {row["kind"]: row for row in json.loads(outcome.out)}
    assert found["social"]["placebo_shuffled"] < 0.01 < found["social"]["high"]
    assert 0 < found["geographical"]["segregation"] < found["residential"]["segregation"]
