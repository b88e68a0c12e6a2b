"""The study file, the units, and the sample of pairs between them. Nothing here fits a model."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from study.worlds import STUDY, edit, laid_out, write_country

from homophily import InputError
from homophily.data.sci import scan as sci_scan
from homophily.io.description import describe
from homophily.study import layout, manifest, scanning
from homophily.study.description import UnitsDescription
from homophily.study.steps import Steps
from homophily.study.units import form_units

RAKED = """
[variables]
race = ["a", "b"]
[[margins]]
file = "population.csv"
variables = ["race"]
count = "count"
"""


@pytest.fixture
def file(tmp_path):
    return write_country(tmp_path / "in", [-1, 0, 1], 0.4, 0)[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[units]", "[unit]", "there is no key 'unit'"),
        ("[units]", "[units", "not valid TOML"),
        ('sci = "sci.csv"', "", "sci: it is missing"),
        ('sci = "sci.csv"', "sci = { file = 3 }", "must be a path"),
        ('"sci.csv"', '"absent.csv"', "absent.csv does not exist"),
        ('column = "state"', 'column = "province"', "no column 'province'"),
        ('column = "state"', 'column = "state"\nmerge = { X = ["S0", "S9"] }', "units.merge.X names 'S9'"),
        ('column = "state"', 'column = "state"\nmerge = { S2 = ["S0", "S1"] }', "name of another area"),
        ("fewest_regions = 10", "fewest_regions = 2", "units.fewest_regions"),
        ("draws = 20", 'draws = "many"', "results.draws"),
        ("draws = 20", 'areas = ["county"]', "no column 'county'"),
        ("draws = 20", 'within_group = { race = "age" }', "within_group names 'age'"),
        ("[results]", '[model]\nfactors = "age"\n[results]', "`factors` must be one of"),
        ("[results]", '[model]\nmodel = "gravity"\n[results]', "`model` must be one of"),
        ("[units]", 'survey = "absent.csv"\n[units]', "absent.csv does not exist"),
        ("[units]", 'survey = ["regions.csv"]\n[units]', "regions.csv is not a survey"),
        ("[units]", 'survey = "regions.csv"\nmodel.guards = false\n[units]', "survey needs the guard 'affinity'"),
        ("[units]", 'group = "age"\n[units]', "the variable 'age'"),
        ('"regions.csv"', '{ file = "regions.csv", keep = { state = "S7" } }', "is left after keep"),
    ],
)
def test_a_bad_study_file_gets_one_message_before_any_fit(cli, file, tmp_path, old, new, message):
    file.write_text(STUDY.replace(old, new))
    outcome = cli("study", file, "--out", tmp_path / "out")
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err
    assert not list(tmp_path.glob("out/steps/fit*"))


def test_a_bad_model_is_refused_before_raking(cli, file, tmp_path):
    (file.parent / "people.toml").write_text(RAKED)
    file.write_text('sci = "sci.csv"\nregions = "regions.csv"\npopulation = "people.toml"\nmodel.priors.race = ["a"]')
    outcome = cli("study", file, "--out", tmp_path / "out")
    assert outcome.status == 2 and "each of its groups once" in outcome.err and not (tmp_path / "out").exists()


def test_results_never_overwrite_an_input(cli, file):
    outcome = cli("study", file, "--out", file.parent)
    assert outcome.status == 2 and "would overwrite the input" in outcome.err


def test_parts_of_the_sci_on_scales_of_their_own_are_refused(cli, file, tmp_path):
    def rescaled(sci):
        state = sci["user_loc"].str[1:].astype(int) // 24
        sci = sci[state == sci["fr_loc"].str[1:].astype(int) // 24]
        return sci.assign(
            scaled_sci=(1e9 * sci["scaled_sci"] / sci["scaled_sci"].groupby(state).transform("max")).round()
        )

    edit(file.parent / "sci.csv", rescaled)
    assert "scaled separately" in cli("study", file, "--out", tmp_path / "out").err


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12), st.integers(10, 40))
def test_merging_leaves_whole_neighbouring_areas_in_large_enough_units(sizes, fewest):
    areas = np.repeat(np.array(list("ABCDEFGHIJKL"[: len(sizes)]), object), sizes)
    points = np.outer(np.arange(len(areas)), [1.0, 0, 0])
    units = pd.Series(form_units(areas, points, describe(UnitsDescription, {"fewest_regions": fewest})))
    assert units.value_counts().min() >= min(fewest, len(areas))
    assert (units != units.shift()).sum() == units.nunique()
    assert all(area in unit.split("+") for area, unit in zip(areas, units, strict=True))
    assert min(sizes) < fewest or units.tolist() == areas.tolist()


def test_every_pair_is_in_one_unit_or_between_two(file):
    found, sci = laid_out(file), pd.read_csv(file.parent / "sci.csv")
    people = pd.read_csv(file.parent / "population.csv").groupby("region")["count"].sum()
    ego, alter = (people[sci[end]].to_numpy() for end in ("user_loc", "fr_loc"))
    ends = (sci["scaled_sci"] * ego * (alter - (sci["user_loc"] == sci["fr_loc"]))).groupby(sci["user_loc"]).sum()
    parts = [found.between, *map(found.pairs_of, found.units)]
    ours = sum(np.bincount(end, pairs.ties, len(people)) for pairs in parts for end in (pairs.first, pairs.second))
    np.testing.assert_allclose(ours, ends[found.columns["region"]])
    assert all(unit.people.sum() == pytest.approx(people.sum()) for unit in found.units.values())


def test_a_unit_keeps_a_group_that_it_lacks_and_dropped_regions_stay_opportunities(file):
    edit(file.parent / "population.csv", lambda t: t[(t["race"] == "a") | (t["region"] >= "R0024")])
    file.write_text(STUDY.replace('"regions.csv"', '{ file = "regions.csv", drop = { state = "S2" } }'))
    found = laid_out(file)
    assert list(found.units) == ["S0", "S1"] and not found.unmatched.regions and not found.uncovered
    assert found.units["S0"].users.shape == (24, 2) and not found.units["S0"].users[:, 1].any()
    assert found.units["S1"].people.sum() == pytest.approx(pd.read_csv(file.parent / "population.csv")["count"].sum())


def test_reading_is_kept_when_the_files_move_and_redone_when_they_change(file, tmp_path):
    (file.parent / "people.toml").write_text(RAKED)
    file.write_text("\n".join('population = "people.toml"' if "population" in x else x for x in STUDY.splitlines()))
    before = laid_out(file, Steps(tmp_path / "steps", None)).first.users
    file = file.parent.rename(tmp_path / "moved") / file.name
    laid_out(file, steps := Steps(tmp_path / "steps", None))
    assert steps.reused == 2
    edit(file.parent / "population.csv", lambda table: table.assign(count=2 * table["count"]))
    np.testing.assert_allclose(laid_out(file, steps := Steps(tmp_path / "steps", None)).first.users, 2 * before)
    assert steps.reused == 1


def test_a_sample_of_the_pairs_between_units_has_their_ties(tmp_path, monkeypatch):
    file = write_country(tmp_path, [0] * 6, 0, 0, size=40)[0]
    whole = laid_out(file)
    (tmp_path / "sci_elsewhere.csv").write_text("user_loc,fr_loc,scaled_sci\nX1,X2,5\nX2,X1,5\n")
    file.write_text(STUDY.replace("sci.csv", "sci*.csv"))
    monkeypatch.setattr(sci_scan, "READ_WHOLE_BYTES", 0)
    monkeypatch.setattr(layout, "ALL_PAIRS_UP_TO", 0)
    monkeypatch.setattr(scanning, "NEAREST", 16)
    sampled = laid_out(file)
    assert sampled.sampled and len(sampled.between.ties) < 0.3 * len(whole.between.ties)
    assert sampled.between.ties.sum() == pytest.approx(whole.between.ties.sum(), rel=0.03)
    for name, unit in whole.units.items():
        np.testing.assert_array_equal(sampled.units[name].sci, unit.sci)


def test_the_county_example_covers_48_states(shared, tmp_path):
    found = laid_out(Path(__file__).parents[2] / "examples" / "us_counties.toml", Steps(tmp_path, None))
    assert len(set(found.areas)) == 48 and set(found.uncovered) == {"DC", "FL", "ID", "PR"}
    assert min(len(unit.regions) for unit in found.units.values()) >= 20 and found.unmatched.share < 0.001
    assert not len(found.between.ties) and found.first.users.shape[1:] == (4, 2, 3, 4)


def test_the_limits_name_only_the_largest_uncovered_areas(file):
    found = replace(laid_out(file), uncovered={f"U{k}": float(k) for k in range(49)})
    ties = {"between_units": 0.0, "imputed": 0.0}
    run = SimpleNamespace(failed={}, failed_first={}, failed_placebos=0, shrunk_draws=0)
    limits = " ".join(manifest._coverage(found, SimpleNamespace(users=None, stalled=[]), run, ties, {}).sentences())
    assert "1,176 people, in 'U48', 'U47', 'U46', 'U45', 'U44' and 44 more." in limits


def test_wrong_units_are_refused(tmp_path):
    file, _ = write_country(tmp_path, [0, 1], 0.4, 0)
    edit(tmp_path / "population.csv", lambda people: people.assign(count=people["count"] / 1000))
    with pytest.raises(InputError, match="thousands"):
        laid_out(file)
