"""`sci_region`: a census of areas that are smaller than the SCI's regions."""

import io

import numpy as np
import pandas as pd
import pytest
from inference_helpers import by_kind, infer

import homophily as hp
from homophily.inference.individual.rank_ties import small_area_volumes


@pytest.fixture(scope="module")
def county(nested):
    return nested.regions.set_index("region")["county"]


@pytest.fixture(scope="module")
def coarse_fit(nested, county):
    """The same SCI and survey, with a census of counties."""
    population = nested.population.groupby([nested.population["region"].map(county), "group"])["count"].sum()
    regions = nested.regions.groupby("county").agg({"lat": "mean", "lon": "mean", "area_km2": "sum"})
    survey = nested.survey.assign(region=nested.survey["region"].map(county))
    regions = regions.rename_axis("region").reset_index()
    return infer(nested, population=population.reset_index(), regions=regions, survey=survey, draws=100)


def test_the_small_areas_are_measured_and_the_counties_fitted(nested, nested_fit, county):
    assert set(hp.local_mixing(nested_fit)["region"]) == set(county.index)
    assert set(nested_fit.pairs()["region"]) == set(county)
    plain = hp.segregation(nested.population, region="region", group="group", count="count")
    assert by_kind(hp.segregation(nested_fit))["residential"] == pytest.approx(plain["segregation"][0], rel=1e-12)


def test_a_countys_areas_have_its_observed_ties(nested_fit, county):
    pairs, ends = nested_fit.pairs(), nested_fit.tie_ends(["group"], "total").sum(axis=(1, 2))
    observed = pairs.groupby("region")["observed"].sum() + pairs.groupby("other_region")["observed"].sum()
    found = pd.Series(ends).groupby(county[nested_fit.regions].to_numpy()).sum()
    assert found.to_dict() == pytest.approx(observed.to_dict(), rel=1e-4)


def test_each_pair_of_counties_keeps_its_total_and_near_areas_get_more_of_it(nested_fit):
    areas, volumes = nested_fit.stack.areas, nested_fit.observed.volumes(np.zeros(0))
    ends, member = small_area_volumes(areas, volumes), np.eye(36)[areas.parent]
    assert member.T @ ends @ member == pytest.approx(volumes, rel=1e-4)
    assert ends == pytest.approx(ends.T, rel=1e-5)
    rates = ends / np.outer(areas.totals, areas.totals)
    assert (rates.argmax(axis=1) == np.arange(144)).all()


def test_sorting_into_small_areas_counts_as_geography(nested, nested_fit, coarse_fit):
    fine, coarse, truth = (by_kind(f) for f in (hp.segregation(nested_fit), hp.segregation(coarse_fit), nested.truth))
    assert fine["social"] < coarse["social"]
    assert fine["geographical"] > coarse["geographical"]
    assert fine.to_dict() == pytest.approx(truth.to_dict(), rel=0.2)


def test_the_order_of_the_small_areas_does_not_matter(nested, nested_fit):
    tables = {name: getattr(nested, name).sample(frac=1, random_state=0) for name in ("population", "regions")}
    again = infer(nested, **tables, survey=nested.survey, sci_region="county")
    found, expected = (
        hp.local_mixing(fit, kind="total").set_index(["region", "ego", "alter"])["exposure"].sort_index()
        for fit in (again, nested_fit)
    )
    pd.testing.assert_series_equal(found, expected, atol=0.005)


def test_a_comparison_holds_out_counties_and_not_small_areas(nested_fit):
    fits = {"one": nested_fit, "other": nested_fit}
    with pytest.raises(hp.InputError, match="36 regions cannot make 40"):
        hp.compare(fits, holdout="regions", folds=40)


def test_a_column_that_the_regions_lack_is_named_with_those_they_have(nested):
    with pytest.raises(hp.InputError, match=r"'state'.*county"):
        infer(nested, sci_region="state")


def test_parents_that_the_sci_lacks_are_shown(nested):
    with pytest.raises(hp.InputError, match="XC00"):
        infer(nested, regions=nested.regions.assign(county="X" + nested.regions["county"]), sci_region="county")


def test_areas_without_a_parent_are_refused_or_left_out_with_a_note(nested, caplog):
    regions = nested.regions.assign(county=nested.regions["county"].mask(nested.regions["region"] == "R0005"))
    with pytest.raises(hp.InputError, match=r"no 'county' for 1 region.*R0005.*max_unmatched"):
        infer(nested, regions=regions, sci_region="county", max_unmatched=0)
    fit = infer(nested, regions=regions, sci_region="county", max_unmatched=0.1)
    assert set(nested.regions["region"]) - set(fit.regions) == {"R0005"}
    assert "R0005" in caplog.text


def test_small_areas_need_the_affinity_guard(nested):
    with pytest.raises(hp.InputError, match=r"`sci_region`.*'affinity'"):
        infer(nested, sci_region="county", guards=False)


def test_the_command_writes_what_python_gives(cli, nested, nested_fit, tmp_path):
    nested.save(tmp_path)
    files = {"--sci": "sci.tsv", "--out": "out"} | {f"--{n}": f"{n}.csv" for n in ("population", "regions", "survey")}
    words = ["infer", "--group", "group", *(word for flag, name in files.items() for word in (flag, tmp_path / name))]
    wrong = cli(*words, "--sci-region", "state")
    assert (wrong.status, wrong.err.count("\n")) == (2, 1) and "regions.csv" in wrong.err
    options = ["--placebos", 1, "--draws", 100, "--seed", 0, "--format", "csv", "--sensitivity", "--by-distance"]
    done = cli(*words, "--sci-region", "county", *options)
    columns = ["kind", "segregation", "low", "high"]
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(done.out))[columns], hp.segregation(nested_fit)[columns])
    for name in ("local_mixing.csv", "distance_slopes.csv"):
        assert set(pd.read_csv(tmp_path / "out" / name)["region"]) == set(nested.regions["region"])
    assert "144 regions, inside the SCI" in (tmp_path / "out/report.html").read_text("utf-8")


def test_small_areas_without_users_count_as_unmatched(nested, county):
    lacking = county.drop_duplicates().index[:12]
    users = nested.population[~nested.population["region"].isin(lacking)]
    with pytest.raises(hp.InputError, match=r"12 regions .* no users"):
        infer(nested, users=users, sci_region="county")
    fit = infer(nested, users=users, sci_region="county", max_unmatched=0.5)
    assert set(fit.unmatched.regions) == set(lacking) == set(county.index) - set(fit.regions)
