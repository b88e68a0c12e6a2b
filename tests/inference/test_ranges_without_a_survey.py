"""The SCI alone cannot tell preference from place affinity, so a fit without a survey gives only a range."""

import pandas as pd
import pytest
from inference_helpers import by_kind, infer, infer_by_paper

import homophily as hp

RANGED = ["total", "social"]


@pytest.fixture(scope="module")
def bare(society):
    return infer(society, draws=100)


def assert_only_ranges(frame, column, bounds=("low", "high")):
    low, high = bounds
    assert len(frame) and frame[column].isna().all()
    assert (frame[low] < frame[high]).all()
    assert frame["note"].str.contains("Only a range.*survey").all()


def assert_ranged_by_kind(frame, column, bounds=("low", "high")):
    ranged = frame["kind"].isin(RANGED)
    assert set(frame["kind"][ranged]) == set(RANGED)
    assert_only_ranges(frame[ranged], column, bounds)
    assert frame[column][frame["kind"] == "geographical"].notna().all()


@pytest.mark.parametrize(
    ("measure", "column", "bounds"),
    [
        (hp.segregation, "segregation", ("low", "high")),
        (hp.segregation, "homophily", ("homophily_low", "homophily_high")),
        (hp.mixing, "share", ("low", "high")),
        (hp.mixing, "exposure", ("exposure_low", "exposure_high")),
        (hp.local_mixing, "exposure", ("exposure_low", "exposure_high")),
        (hp.Fit.sensitivity, "segregation", ("low", "high")),
    ],
)
def test_total_and_social_have_a_range_and_no_estimate(bare, measure, column, bounds):
    assert_ranged_by_kind(measure(bare), column, bounds)


def test_distances_and_their_parameters_have_no_estimate(bare):
    assert_only_ranges(bare.distances().query("ego != alter"), "distance")
    parameters = bare.parameters().set_index("parameter")
    social = parameters.index.str.startswith("group")
    assert social.sum() >= 3 and parameters.loc[social, ["estimate", "mean"]].isna().all(axis=None)
    assert parameters.loc["decay"].notna().all() and parameters.eval("low < high").all()


def test_profiles_have_no_estimate(bare):
    for frame, end in [(bare.distance_profile("R0007"), ""), (bare.distance_slopes(), "_slope")]:
        for name in (f"assortativity{end}", f"log_ratio{end}"):
            assert frame[name].isna().all() and (frame[f"{name}_low"] < frame[f"{name}_high"]).all()
        assert frame["note"].str.len().min() > 0


def test_the_range_holds_the_truth(society, bare):
    found, truth = hp.segregation(bare), by_kind(society.truth)[RANGED]
    assert truth.between(by_kind(found, "low")[RANGED], by_kind(found, "high")[RANGED]).all()
    assert by_kind(found)["geographical"] == pytest.approx(by_kind(society.truth)["geographical"], rel=0.1)


def test_place_affinity_does_not_pass_for_preference():
    society = hp.simulate(60, homophily=0, affinity=0.08, rng=2)
    assert by_kind(hp.segregation(infer_by_paper(society, draws=100)), "low")["social"] > 0.01
    found = hp.segregation(infer(society, draws=100))
    assert by_kind(found, "low")["social"] < 0.002
    assert by_kind(found)[RANGED].isna().all()


def test_the_commands_tables_have_ranges_and_it_says_what_would_settle_them(cli, society, tmp_path):
    society.save(tmp_path)
    files = {"--sci": "sci.tsv", "--population": "population.csv", "--regions": "regions.csv", "--out": "out"}
    words = [word for flag, name in files.items() for word in (flag, tmp_path / name)]
    done = cli("infer", *words, "--group", "group", "--placebos", 0, "--draws", 20, "--seed", 0, "--sensitivity")
    assert done.status == 0 and "a survey of people's friends" in done.err
    tables = {path.stem: pd.read_csv(path) for path in (tmp_path / "out").glob("*.csv")}
    for name, column in [("segregation",) * 2, ("sensitivity", "segregation"), ("mixing", "share")]:
        assert_ranged_by_kind(tables[name], column)
    assert_ranged_by_kind(tables["local_mixing"], "exposure", ("exposure_low", "exposure_high"))
    assert_only_ranges(tables["distances"].query("ego != alter"), "distance")
