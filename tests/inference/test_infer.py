from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from inference_helpers import by_kind, infer, infer_by_paper, paper_options

import homophily as hp
from homophily.data.sci.definition import possible_pairs
from homophily.inference.fitting import mode
from homophily.inference.fitting.sandwich import excess_covariance
from homophily.inference.fitting.stages import continue_from, fit_geography, fit_groups
from homophily.inference.model.unit import prepare_unit


@pytest.fixture(params=["fit", "paper_fit"])
def either(request):
    return request.getfixturevalue(request.param)


def test_a_fit_recovers_the_truth(society, fit):
    found, truth = hp.segregation(fit), by_kind(society.truth)
    # One society's `social` can be a third off. test_surveys.py holds its median error to 15%.
    assert by_kind(found).drop("social").to_dict() == pytest.approx(truth.drop("social").to_dict(), rel=0.15)
    assert (by_kind(found, "low") <= truth + 1e-12).all()
    assert (by_kind(found, "high") >= truth - 1e-12).all()
    assert by_kind(found)["residential"] == pytest.approx(truth["residential"], rel=1e-12)


def test_the_papers_model_comes_near_the_truth_where_there_is_no_affinity(society, paper_fit):
    found, truth = hp.segregation(paper_fit), by_kind(society.truth)
    assert by_kind(found).to_dict() == pytest.approx(truth.to_dict(), rel=0.25)
    # Its narrow interval of `geographical` makes no allowance for sorting inside regions, which the society has.
    assert truth.between(by_kind(found, "low"), by_kind(found, "high"))[["total", "social"]].all()


def test_the_papers_model_recovers_the_distances_from_the_sci_alone(society, paper_fit):
    distances = paper_fit.distances().merge(society.distances, on=["ego", "alter"])
    assert distances["distance_x"].to_numpy() == pytest.approx(distances["distance_y"], abs=0.15)


def test_placebos_give_far_less_than_the_real_compositions(either):
    social = hp.segregation(either).set_index("kind").loc["social"]
    assert max(social["placebo_shuffled"], social["placebo_smooth"]) < social["segregation"] / 3


def test_no_preference_gives_no_social_segregation():
    society = hp.simulate(60, homophily=0, rng=2)
    found = hp.segregation(infer(society, survey=society.survey, draws=100))
    assert by_kind(found)["social"] < 0.005
    assert by_kind(found, "low")["social"] <= by_kind(society.truth)["social"]
    assert by_kind(found)["geographical"] == pytest.approx(by_kind(society.truth)["geographical"], rel=0.05)


def test_ties_keep_the_observed_volumes_and_the_mean_degree(either):
    sigma, pairs = either.sigma(["group"], "total"), either.pairs()
    volumes = pairs.groupby("region")["observed"].sum() + pairs.groupby("other_region")["observed"].sum()
    assert sigma.ties.sum(axis=(1, 2)) == pytest.approx((volumes / volumes.sum()).to_numpy(), rel=1e-4)
    assert sigma.density * either.headcount() == pytest.approx(350, rel=1e-4)
    mixing = sigma.ties.sum(axis=0)
    assert mixing == pytest.approx(mixing.T, rel=1e-4)


def test_the_papers_estimate_depends_on_neither_seed_nor_draws_nor_row_order(society, paper_fit):
    shuffled = {
        name: getattr(society, name).sample(frac=1, random_state=0) for name in ("sci", "population", "regions")
    }
    again = hp.segregation(infer_by_paper(society, rng=5, **shuffled))
    assert by_kind(again).to_numpy() == pytest.approx(by_kind(hp.segregation(paper_fit)), rel=1e-5)


def test_the_default_estimate_ignores_row_order_and_hardly_moves_with_the_seed(society, fit):
    names, expected = ("sci", "population", "regions", "survey"), by_kind(hp.segregation(fit)).to_numpy()
    shuffled = {name: getattr(society, name).sample(frac=1, random_state=0) for name in names}
    found = by_kind(hp.segregation(infer(society, **shuffled, draws=100)))
    assert found.to_numpy() == pytest.approx(expected, rel=1e-3)
    reseeded = infer(society, survey=society.survey, draws=100, rng=5)
    assert by_kind(hp.segregation(reseeded)).to_numpy() == pytest.approx(expected, rel=0.03)


def test_a_seed_repeats_everything_on_any_number_of_threads(society, fit, paper_fit, monkeypatch):
    monkeypatch.setenv("HOMOPHILY_THREADS", "1")
    for first, options in [(fit, {"survey": society.survey}), (paper_fit, {"guards": paper_fit.best.options.guards})]:
        again = infer(society, **options, placebos=1, draws=100)
        pd.testing.assert_frame_equal(hp.segregation(again), hp.segregation(first))


def test_absent_pairs_are_unknown_not_zero(society):
    ends = society.sci[["user_loc", "fr_loc"]].apply(lambda ids: ids.str[1:].astype(int))
    gaps = (ends.sum(axis=1) % 3 == 0) & (ends["user_loc"] != ends["fr_loc"])
    partial = infer(society, sci=society.sci[~gaps])
    assert 0.1 < partial.best.diagnostics["imputed share of ties"] < 0.25
    absent = partial.observed.absent_pairs
    exposure = possible_pairs(partial.observed.users.sum(axis=1), *absent)
    withheld = society.sci["scaled_sci"].to_numpy().reshape(60, 60)[absent]
    assert partial.best.imputed @ exposure == pytest.approx(withheld @ exposure, rel=0.02)
    # Without social structure, so that the noise of distances fitted on fewer pairs stays out of it.
    whole, found = (infer(society, sci=sci, social=False) for sci in (society.sci, society.sci[~gaps]))
    whole, found = by_kind(hp.segregation(whole)), by_kind(hp.segregation(found))
    assert found["geographical"] == pytest.approx(whole["geographical"], rel=0.03)


def test_users_give_exposure_and_the_census_opportunities(society):
    rates = society.population["group"].map({"group 1": 0.4, "group 2": 0.8, "group 3": 0.6})
    users = society.population.assign(count=society.population["count"] * rates)
    fit = infer(society, users=users)
    assert fit.headcount() == pytest.approx(users["count"].sum())
    assert fit.observed.people.sum() == society.population["count"].sum()
    plain = hp.segregation(users, region="region", group="group", count="count")
    assert by_kind(hp.segregation(fit))["residential"] == pytest.approx(plain["segregation"][0])


def test_equal_compositions_give_a_reason_in_place_of_a_number(society):
    totals = society.population.groupby("region")["count"].transform("sum")
    shares = society.population["group"].map({"group 1": 0.5, "group 2": 0.3, "group 3": 0.2})
    fit = infer_by_paper(society, population=society.population.assign(count=(totals * shares).round()))
    found = hp.segregation(fit)
    assert by_kind(found)[["total", "social"]].isna().all()
    assert "same composition" in by_kind(found, "note")["social"]
    assert by_kind(found)["geographical"] == pytest.approx(0, abs=1e-6)
    assert fit.distances()["distance"].isna().all()


@pytest.mark.parametrize(
    ("rows", "cause"), [("user_loc <= 'R0003' and fr_loc <= 'R0003'", "3 regions"), ("user_loc != fr_loc", "itself")]
)
def test_too_little_data_gives_a_reason_in_place_of_a_number(society, rows, cause):
    found = hp.segregation(infer(society, sci=society.sci.query(rows)))
    assert by_kind(found).isna().tolist() == [True, True, True, False]
    assert cause in by_kind(found, "note")["social"]


def test_a_fit_that_does_not_converge_is_an_error(society, monkeypatch):
    monkeypatch.setattr(mode, "MOST_ROUNDS", 1)
    with pytest.raises(hp.ConvergenceError, match="did not converge"):
        infer(society)


def test_coordinates_that_do_not_fit_the_sci_are_refused(society):
    north = society.regions.assign(lat=society.regions["lat"] + 25, lon=(society.regions["lon"] + 100) * 1.73 + 12)
    with pytest.raises(hp.InputError, match="swapped"):
        infer(society, regions=north.rename(columns={"lat": "lon", "lon": "lat"}).drop(columns="area_km2"))
    mixed = society.regions.assign(region=np.random.default_rng(0).permutation(society.regions["region"]))
    with pytest.raises(hp.InputError, match="does not fall with distance"):
        infer(society, regions=mixed)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "gravity"}, "joint"),
        ({"method": "mcmc"}, "nuts"),
        ({"guards": ["spline"]}, "splines"),
        ({"factors": "group+race"}, "one of 'group', not 'race'"),
        ({"factors": "group,group"}, "each variable once"),
        ({"priors": {"group": ["group 1", "group 2"]}}, "each of its groups"),
        ({"priors": "ordinal"}, "not clear"),
        ({"interactions": ["group"]}, "VARIABLE:MODIFIER"),
        ({"fuzzy": (-1, 3)}, "fuzzy"),
        ({"mean_degree": 0}, "mean_degree"),
        ({"draws": 10**7}, "from 20 to 5,000"),
        ({"placebos": -1}, "placebos"),
    ],
)
def test_bad_options_name_their_cause(society, options, message):
    with pytest.raises(hp.InputError, match=message):
        infer(society, **options)


def real(shared, state, **options):
    files = (
        f"sci/us_counties_2021/{state}.tsv.gz",
        "census/counties/race_sex_2018.csv.gz",
        "census/counties/regions.csv",
    )
    return hp.infer(*(shared / name for name in files), group="race", placebos=0, draws=20, rng=0, **options)


def test_delaware_says_why_it_has_no_numbers(shared):
    assert "3 regions" in by_kind(hp.segregation(real(shared, "DE")), "note")["social"]


def test_new_mexico_gives_numbers_once_its_gap_is_accepted(shared):
    with pytest.raises(hp.InputError, match="35013"):
        real(shared, "NM")
    found = hp.segregation(real(shared, "NM", max_unmatched=0.2))
    assert found.eval("0 <= low <= high <= 1").all()
    assert by_kind(found)["geographical"] < by_kind(found)["residential"]


def test_the_higher_of_two_modes_is_kept_and_the_other_widens_the_interval(shared):
    observed = real(shared, "NY", social=False).observed
    options = paper_options(observed)
    baseline = fit_geography(observed, options, prepare_unit(observed, options))
    best = fit_groups(observed, options, baseline)
    nearest = continue_from(baseline.mode, best.model)
    assert best.log_posterior > nearest.log_posterior + 1
    away = (nearest.parameters - best.parameters)[best.model.blocks.named]
    assert (
        away @ excess_covariance(best) @ away > 1.1 * away @ excess_covariance(replace(best, second_mode=None)) @ away
    )
