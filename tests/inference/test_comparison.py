import numpy as np
import pytest
from inference_helpers import by_kind, infer, infer_by_paper
from scipy import integrate, stats

import homophily as hp
from homophily.inference.analysis.comparison import error_of_sum, leave_one_out, stacking_weights
from homophily.inference.analysis.model_fit import FittedPairs
from homophily.inference.model.likelihood import Counts

FAMILIES = ("distance", "hybrid", "joint")


@pytest.mark.parametrize("truth", FAMILIES)
def test_comparison_picks_the_model_that_made_the_data(truth):
    society = hp.simulate(60, model=truth, settlements=1, noise=0.05, rng=0)
    table = hp.compare([infer(society, model=model, guards=False) for model in FAMILIES])
    assert table["model"][0] == truth
    assert table["weight"][0] > 0.5
    assert (table["difference"][1:] < -2 * table["independent_error"][1:]).all()


def test_held_out_regions_favour_social_structure_where_there_is_some(society, paper_fit):
    fits = {"social": paper_fit, "geography": infer_by_paper(society, social=False)}
    regions, pairs = hp.compare(fits, holdout="regions", folds=3), hp.compare(fits)
    assert regions["model"].tolist() == ["social", "geography"]
    assert regions["elpd"][0] < pairs["elpd"][0]
    pointwise = hp.compare(fits, pointwise=True).groupby("model")["elpd"].sum()
    assert pointwise["social"] == pytest.approx(pairs["elpd"][0])


def test_fits_of_different_counts_are_not_compared(society, fit):
    with pytest.raises(hp.InputError, match="different counts"):
        hp.compare([fit, infer(society, social=False, mean_degree=100)])


def test_psis_matches_the_exact_leave_one_out_density():
    ties, shape, before = 160, 30.0, stats.norm(np.log(100), 0.12)

    def moment(power):
        def joint(at):
            return at**power * before.pdf(at) * stats.nbinom.pmf(ties, shape, shape / (shape + np.exp(at)))

        return integrate.quad(joint, 3.5, 6)[0]

    mean = moment(1) / moment(0)
    after = np.array([mean]), np.array([np.sqrt(moment(2) / moment(0) - mean**2)])
    counts, row = Counts(np.array([float(ties)]), np.array([False]), np.zeros(1)), np.zeros(1, int)
    scores = leave_one_out(FittedPairs(row, row, np.ones(1), counts, *after, np.array([shape])))
    assert scores.pointwise == pytest.approx(np.log(moment(0)), abs=0.06)
    assert 0 < scores.pareto_k[0] < 0.7


def test_stacking_finds_the_mixture_even_with_scores_near_minus_1000():
    rng = np.random.default_rng(0)
    values = rng.normal(np.where(rng.random(20_000) < 0.3, 0, 3))
    weights = stacking_weights(stats.norm([0, 3, 10]).logpdf(values[:, None]) - 1000)
    assert weights.sum() == pytest.approx(1)
    assert weights == pytest.approx([0.3, 0.7, 0], abs=0.015)


def test_the_error_of_a_sum_allows_for_shared_regions():
    rng, (first, second) = np.random.default_rng(0), np.triu_indices(80, 1)
    effects = rng.normal(size=(300, 80))
    values = effects[:, first] + effects[:, second] + rng.normal(size=(300, len(first)))
    independent, dependent = np.mean([error_of_sum(row, first, second) for row in values], axis=0)
    assert dependent == pytest.approx(values.sum(axis=1).std(), rel=0.12)
    assert independent < dependent / 4


def test_checks_pass_a_good_model_and_catch_a_poor_one(society, fit):
    assert fit.check("coverage")["observed"].mean() == pytest.approx(0.96, abs=0.025)
    variation = fit.check("variation")
    assert (variation["observed"] / variation["median"]).mean() == pytest.approx(1, abs=0.15)
    good = fit.check("autocorrelation")
    poor = infer(society, model="distance", social=False, guards=False).check("autocorrelation")
    assert poor["observed"][0] > max(poor["high"][0], 3 * good["observed"][0])


def test_the_prior_predicts_far_more_loosely_than_the_posterior(fit):
    assert fit.check("coverage", prior=True)["observed"].min() > 0.95
    assert (fit.check("variation", prior=True)["high"] > 10 * fit.check("variation")["high"]).all()


def test_sensitivity_refits_under_other_assumptions(paper_fit):
    table = paper_fit.sensitivity()
    social = table[table["kind"] == "social"].set_index("scenario")["segregation"]
    assert social["as fitted"] == by_kind(hp.segregation(paper_fit))["social"]
    assert social["opportunities and exposure from shuffled compositions"] < social["as fitted"] / 4
    usage = social.filter(like="usage")
    assert usage.nunique() == 4
    assert usage.to_numpy() == pytest.approx(social["as fitted"], rel=0.4)


def test_hybrid_assortativity_is_that_of_its_distances_at_any_distance(society):
    fit = infer(society, model="hybrid", guards=False)
    shares = society.population.groupby("group")["count"].sum().to_numpy() / society.population["count"].sum()
    decay = fit.parameters().set_index("parameter")["estimate"]["decay"]
    mixing = np.outer(shares, shares) * np.exp(-2 * decay * fit.distances()["distance"].to_numpy().reshape(3, 3))
    mixing /= mixing.sum()
    chance = mixing.sum(axis=0) @ mixing.sum(axis=0)
    profile = fit.distance_profile("R0007", contrast="group 1")
    assert profile["assortativity"].to_numpy() == pytest.approx((np.trace(mixing) - chance) / (1 - chance), abs=1e-4)
    ratio = mixing[0, 0] / shares[0] ** 2 / (mixing[1:, 1:].sum() / shares[1:].sum() ** 2)
    assert profile["log_ratio"].to_numpy() == pytest.approx(np.log(ratio), abs=1e-4)


def test_slopes_summarise_each_regions_profile(paper_fit):
    profile, slopes = paper_fit.distance_profile("R0007"), paper_fit.distance_slopes().set_index("region")
    slope = stats.linregress(np.log(profile["km"]), profile["assortativity"]).slope
    assert slopes["assortativity_slope"]["R0007"] == pytest.approx(slope)


def test_decay_curves_describe_the_observed_sci(fit):
    curves = fit.decay_curves(contrast="group 1", share=0.25)
    assert curves.groupby("curve")["pairs"].sum().to_dict() == {
        "group 1 ~ group 1": 105,
        "group 1 ~ rest": 225,
        "rest ~ rest": 105,
    }
    assert np.corrcoef(np.log(curves["km"]), np.log(curves["sci"]))[0, 1] < -0.8
