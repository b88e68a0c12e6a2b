"""Factors, extensions and fitting methods."""

import numpy as np
import pandas as pd
import pytest
from inference_helpers import by_kind, infer, infer_by_paper, model_of, observed_of

import homophily as hp
from homophily.data.sci.definition import possible_pairs
from homophily.inference.model.factorisation import models_for
from homophily.inference.model.options import ModelOptions


@pytest.fixture(scope="module")
def two():
    return hp.simulate(60, groups={"race": 3, "age": 3}, homophily={"race": 0.6, "age": 0.3}, noise=0.05, rng=3)


@pytest.fixture(scope="module")
def stacked(two):
    return infer_by_paper(two, stack=["race+age", "race,age"])


def test_each_variable_is_recovered_and_stacking_mixes_the_factorisations(two, stacked):
    found = hp.segregation(stacked)
    for variable in ("race", "age"):
        truth = by_kind(two.truth, variable=variable).to_dict()
        assert by_kind(found, variable=variable).to_dict() == pytest.approx(truth, rel=0.3)
    assert stacked.stack.weights.sum() == pytest.approx(1)
    ends = sum(
        w * result.ties["race"].ends[1] for w, result in zip(stacked.stack.weights, stacked.stack.results, strict=True)
    )
    assert stacked.sigma(["race"], "social").ties == pytest.approx(ends / ends.sum())
    assert len(stacked.sigma_draws(["race"], "social").ties) == 20


def test_variables_that_share_a_factor_are_measured_together(stacked):
    joint, result = stacked.sigma(["age", "race"], "total"), stacked.stack.results[0]
    race = joint.ties.reshape(60, 3, 3, 3, 3).sum(axis=(1, 3))
    assert race == pytest.approx(result.ties["race"].ends[0] / result.ties["race"].ends[0].sum())
    draws = stacked.sigma_draws(["age", "race"], "total").ties.reshape(20, 60, 3, 3, 3, 3).sum(axis=(2, 4))
    stored = result.ties["race"].draws(0)
    assert draws == pytest.approx(stored / stored.sum(axis=(1, 2, 3), keepdims=True), rel=0.03)


def test_variables_in_different_factors_are_refused_together(two):
    with pytest.raises(hp.InputError, match="share a factor"):
        infer(two, factors="race,age").sigma(["race", "age"], "social")


def test_default_factors_stay_small_and_keep_interactions_together():
    observed = observed_of(
        hp.simulate(4, groups={"u": 2, "g": 2, "r": 4, "a": 6, "e": 5, "i": 6}, settlements=1, rng=0)
    )
    assert models_for(ModelOptions(), observed.groups_by_variable)[0].factors == (("u", "g", "r"), ("a", "e"), ("i",))
    assert ("r", "i") in models_for(ModelOptions(interactions=["r:i", "e:u"]), observed.groups_by_variable)[0].factors
    with pytest.raises(hp.InputError, match="in one factor"):
        models_for(ModelOptions(factors="u+g,r+a,e+i", interactions=["r:i"]), observed.groups_by_variable)
    with pytest.raises(hp.InputError, match="2,880 groups"):
        models_for(ModelOptions(factors="u+g+r+a+e+i"), observed.groups_by_variable)


def refit_planted(society, planted, values=None, refit=None, **options):
    """Fit an SCI that is the model's own mean at the planted parameters, with 3% noise."""
    observed = observed_of(society)
    model, rng = model_of(observed, fuzzy=False, guards=False, **options), np.random.default_rng(0)
    parameters = model.prior_mean
    parameters[4:7] = 0.5
    for name, value in planted.items():
        parameters[model.prior.names.index(name)] = value
    if values is not None:
        parameters[-len(values) :] = values
    rate = np.exp(model.log_mean(parameters)) / possible_pairs(model.unit.users, observed.first, observed.second)
    sci = {"user_loc": observed.regions[observed.first], "fr_loc": observed.regions[observed.second]}
    sci["scaled_sci"] = np.round(1e9 * rate / rate.max() * rng.lognormal(0, 0.03, len(rate)))
    fit = infer(society, sci=pd.DataFrame(sci), fuzzy=False, guards=False, **(refit or options))
    return fit.parameters().set_index("parameter")["mean"]


def test_distance_and_local_interactions_are_recovered(society):
    planted = {"stretch": 0.3, "group scale: local_share": 0.6}
    found = refit_planted(society, planted, interactions=["distance", "group:local_share"])
    assert found[list(planted)].to_dict() == pytest.approx(planted, abs=0.1)


def test_a_latent_dimension_takes_up_an_unobserved_variable(society):
    people = observed_of(society).people
    share = people[:, 0] / people.sum(axis=1)
    confounder = 0.7 * (share - share.mean()) / share.std() + 0.7 * np.random.default_rng(1).normal(size=60)
    with_it, without = (
        refit_planted(society, {"latent strength": 0.5}, confounder, {"latent": allowed}, latent=True)
        for allowed in (True, False)
    )
    assert with_it.filter(like="group:").to_numpy() == pytest.approx(0.5, abs=0.06)
    assert np.abs(without.filter(like="group:") - 0.5).max() > 0.15


def test_an_ordinal_prior_orders_the_distances(society):
    order = ["group 2", "group 1", "group 3"]
    fit = infer_by_paper(society, model="hybrid", priors={"group": order}, dispersion="constant")
    distance = fit.distances().set_index(["ego", "alter"])["distance"]
    assert distance[order[0], order[2]] == pytest.approx(distance[order[0], order[1]] + distance[order[1], order[2]])
    assert distance[order[0], order[1]] > 0.1


def test_without_social_structure_all_segregation_is_geographical(society):
    found = by_kind(hp.segregation(infer(society, social=False)))
    assert found["social"] == pytest.approx(0, abs=1e-9)
    assert found["total"] == pytest.approx(found["geographical"], rel=1e-4)


@pytest.mark.parametrize("method", ["nuts", "svi"])
def test_laplace_means_lie_within_a_quarter_deviation_of_the_samplers(method):
    society = hp.simulate(30, model="hybrid", groups={"group": 2}, noise=0.1, rng=4)
    laplace, sampled = (
        infer_by_paper(society, model="hybrid", method=name).parameters() for name in ("laplace", method)
    )
    assert (np.abs(laplace["mean"] - sampled["mean"]) < sampled["model_deviation"] / 4).all()
    assert sampled["model_deviation"].to_numpy() == pytest.approx(laplace["model_deviation"], rel=0.2)
