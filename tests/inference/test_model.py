from dataclasses import replace

import jax
import numpy as np
import pytest
from inference_helpers import dense_ratios, model_of, observed_of, paper_options
from scipy.linalg import cho_solve
from scipy.special import softmax

import homophily as hp
from homophily.data.sci.definition import possible_pairs
from homophily.inference.analysis.model_fit import Draws
from homophily.inference.analysis.splitter import Splitter
from homophily.inference.analysis.splitting import Destinations, split_ties
from homophily.inference.analysis.tie_ends import INFERRED
from homophily.inference.fitting.log_posterior import JointPrior
from homophily.inference.fitting.posterior import laplace
from homophily.inference.fitting.stages import fit_geography, fit_groups
from homophily.inference.model.distances import Factor, Variable
from homophily.inference.model.unit import prepare_unit
from homophily.measures.core.counterfactuals import from_ends
from homophily.measures.core.pooling import sum_out

DISTANCES = [0.3, 0.8, 0.5]


@pytest.fixture(scope="module")
def observed(society):
    return observed_of(society)


@pytest.fixture(scope="module")
def model(observed):
    return model_of(observed)


def parameters_of(model, distances=DISTANCES):
    parameters = model.prior_mean
    parameters[model.blocks.social][: len(distances)] = distances
    return parameters


def preference(model, distances=DISTANCES):
    return model.log_mean(parameters_of(model, distances)) - model.log_mean(parameters_of(model, [0, 0, 0]))


def evened(observed):
    even = observed.people.sum(axis=1, keepdims=True) * [0.5, 0.3, 0.2]
    return replace(observed, people=even, users=even)


def test_nodes_match_a_lookup_of_every_pair_of_groups(model):
    part, dyads, rows = model.parts[0], model.dyads, slice(None, None, 7)
    own, ends = parameters_of(model)[model.part_rows[0]], (dyads.first[rows], dyads.second[rows])
    shares, average = np.asarray(part.residents.shares), np.asarray(part.residents.average)
    actual, averaged = (dense_ratios(part, own, *ends, dyads.x[rows], world) for world in (0, 1))
    exact = np.log(np.einsum("pab,pa,pb->p", actual, shares[ends[0]], shares[ends[1]]) / (averaged @ average @ average))
    assert exact.std() > 0.05
    assert preference(model)[rows] == pytest.approx(exact, abs=0.006)


def test_anchoring_leaves_distances_no_say_where_compositions_are_equal(observed):
    assert np.abs(preference(model_of(evened(observed)))).max() < 1e-5
    assert np.ptp(preference(model_of(evened(observed), guards=False))) > 0.1


def test_joint_reduces_to_hybrid_with_equal_compositions_and_power_law_counts(observed):
    joint, hybrid = (model_of(evened(observed), model=model, guards=False) for model in ("joint", "hybrid"))
    residents, shares = joint.parts[0].residents, np.array([0.5, 0.3, 0.2])
    # Cumulative counts grow as exp(2 x), and are so large that the offset plays no part.
    rings = 1e6 * np.exp(2 * np.asarray(residents.grid.points))[None, :, None] * shares * np.ones((64, 1, 1))
    joint = replace(joint, parts=(replace(joint.parts[0], residents=residents._replace(rings=np.float32(rings))),))
    # Then R_joint / R_marginal = exp(2 delta_ab) sqrt(z_a z_b), so Theta gains a term for each group.
    delta, decay = joint.parts[0].form.factor.distances(np.array(DISTANCES))[0], joint.prior.mean[1]
    log_z = np.log(np.exp(-2 * delta) @ shares)
    theta = decay * (2 * delta + (log_z[:, None] + log_z) / 2)
    interpolation_error = 2 * (decay * np.diff(residents.grid.points)[-1]) ** 2 / 8
    assert preference(joint) == pytest.approx(np.log(shares @ np.exp(-theta) @ shares), abs=interpolation_error)
    assert preference(hybrid) == pytest.approx(np.log(shares @ np.exp(-2 * decay * delta) @ shares), abs=1e-4)
    splitter = Splitter.of(observed, joint, np.zeros(0))
    [ends] = split_ties(joint.parts, [parameters_of(joint)[joint.part_rows[0]]], splitter.destinations)
    mixing = np.outer(shares, shares) * np.exp(-theta)
    assert ends[0].sum(axis=0) / ends[0].sum() == pytest.approx(mixing / mixing.sum(), rel=0.01)


@pytest.mark.parametrize("options", [{}, {"latent": True}])
def test_derivatives_match_differences(observed, options):
    model, rng = model_of(observed, **options), np.random.default_rng(0)
    at = parameters_of(model) + 0.1 * rng.normal(size=model.size)
    tangent, direction, score = model.tangent(at), rng.normal(size=model.size), rng.normal(size=len(model.dyads.x))
    slopes = np.hstack([tangent.dense(), tangent.sparse.toarray()])
    difference = (model.log_mean(at + 2e-4 * direction) - model.log_mean(at - 2e-4 * direction)) / 4e-4
    assert slopes @ direction == pytest.approx(difference, abs=0.01)
    assert tangent.gradient(score) == pytest.approx(score @ slopes, rel=1e-3, abs=1e-3)


def test_streamed_kinds_match_the_block_model_of_conditioned_probabilities(observed, model):
    part, unit, own = model.parts[0], model.unit, parameters_of(model)[model.part_rows[0]]
    first, second = np.indices((60, 60)).reshape(2, -1)
    x = np.log1p(unit.geography.between(first, second))
    ratios = dense_ratios(part, own, first, second, x).reshape(60, 60, 3, 3).swapaxes(1, 2)
    volumes = np.zeros((60, 60))
    volumes[observed.first, observed.second] = (
        unit.scale * observed.sci * possible_pairs(unit.users, observed.first, observed.second)
    )
    expected = np.einsum("ra,rasb,sb->rs", observed.users, ratios, observed.users)
    block = hp.BlockModel(observed.users, ratios * ((volumes + volumes.T) / expected)[:, None, :, None])
    [ends] = split_ties([part], [own], Splitter.of(observed, replace(model, unit=unit), np.zeros(0)).destinations)
    for kind, found in zip(INFERRED, ends, strict=True):
        streamed = from_ends(found / observed.users.sum() ** 2, observed.users)
        assert streamed.ties == pytest.approx(block.sigma(kind).ties, rel=0.01)
        assert streamed.density == pytest.approx(block.sigma(kind).density, rel=1e-3)


def test_a_thinned_sample_keeps_the_own_region_and_the_expected_sums():
    rng = np.random.default_rng(0)
    ends = np.tile(rng.lognormal(size=200), (4000, 1))
    sample = Destinations(np.tile(np.arange(200), (4000, 1)), ends, rng.random(ends.shape)).thinned(rng)
    assert (sample.ends[:, 0] == ends[:, 0]).all()
    heavy = np.argsort(-ends[0])[:10]
    assert np.bincount(sample.region.ravel(), sample.ends.ravel())[heavy] / 4000 == pytest.approx(
        ends[0, heavy], rel=0.05
    )


def test_distances_add_over_variables_and_scale_with_their_modifier():
    factor = Factor((Variable(2), Variable(3, "ordinal", (2, 0, 1))), interactions=((0, 1),))
    delta = factor.distances(np.array([0.5, 2.0, 3.0, np.log(4), 0, -np.log(4)]))[0].reshape(2, 3, 2, 3)
    assert delta[0, :, 0, :] == pytest.approx(np.array([[0, 5, 3], [5, 0, 2], [3, 2, 0]]), abs=1e-5)
    assert np.diag(delta[0, :, 1, :]) == pytest.approx([2, 0.5, 0.125])
    assert delta[0, 0, 1, 1] == pytest.approx(5 + 0.5 * 2, abs=1e-5)


def test_constrained_priors_give_only_homophily_and_many_groups_few_parameters():
    assert Variable(3, "homophilous").distances(np.array([-0.4, 0, 2]))[np.triu_indices(3, 1)].min() > 0
    assert Variable(40).distances(np.arange(40.0))[3, 8] == 5.5


def test_summing_out_reorders_variables():
    ends = np.random.default_rng(0).random((24, 24))
    expected = np.einsum("abcxyz->cazx", ends.reshape(2, 3, 4, 2, 3, 4)).reshape(8, 8)
    assert sum_out(ends, [2, 3, 4], [2, 0]) == pytest.approx(expected)


def test_a_users_double_precision_setting_changes_nothing(model):
    single = model.log_mean(parameters_of(model))
    with jax.enable_x64():
        tangent = model.tangent(parameters_of(model))
        assert np.isfinite(tangent.gradient(np.ones(len(single)))).all()
    assert tangent.log_mean == pytest.approx(single, abs=1e-4)


@pytest.mark.parametrize("distances", [[0.45, 0.45, 0.45], DISTANCES])
def test_a_linear_term_spans_what_anchoring_leaves_out(observed, model, distances):
    left_out = preference(model_of(evened(observed), guards=False), distances)
    [term] = [term for term in model.terms if term.name == "even preference"]
    columns = np.column_stack([term.columns(model.dyads), np.ones(len(left_out))])
    assert (left_out - columns @ np.linalg.lstsq(columns, left_out)[0]).var() < 0.25 * left_out.var()


def test_a_draw_too_extreme_to_measure_still_keeps_the_observed_ties(observed, model):
    splitter = Splitter.of(observed, model, np.zeros(0))
    names, estimate, extreme = model.prior.names, parameters_of(model)[:7], parameters_of(model, [-3, 4, -4])[:7]
    with pytest.raises(hp.ConvergenceError):
        splitter.ends(names, extreme)
    ends = splitter.ends(names, estimate)
    [ties] = splitter.ties(Draws(names, estimate, extreme[None]), ends, [["group"]])
    assert set(splitter.shrunk) == {0}
    assert ties.draws(0).sum() == pytest.approx(ends[0][0].sum(), rel=0.05)
    assert np.trace(ties.draws(0)[0].sum(axis=0)) < np.trace(ends[0][0].sum(axis=0)) / 2


def test_the_laplace_mean_allows_for_skew():
    observed = observed_of(hp.simulate(32, groups={"group": 2}, rng=2))
    options = paper_options(observed)
    mode = fit_groups(observed, options, fit_geography(observed, options, prepare_unit(observed, options)))
    # The distance's marginal by quadrature, with the other parameters at their best for each value of it.
    column, values, heights = mode.covariance_columns[:, 4], np.linspace(0.05, 1.65, 33), []
    for value in values:
        change = column / column[4] * (value - mode.parameters[4])
        for _ in range(6):
            step = cho_solve((mode.cholesky, True), mode.gradients(change[None])[0])
            change += step - column / column[4] * step[4]
        at = mode.parameters + change
        densities = mode.model.unit.counts.log_density(mode.model.log_mean(at), mode.variances.shape(mode.model))
        heights.append(densities.sum() + JointPrior(mode.model, mode.variances.sds).log_density(at))
    mean = softmax(heights) @ values
    found = laplace(mode, np.random.default_rng(0)).gaussian.mean[4]
    assert abs(found - mean) < abs(mode.parameters[4] - mean) / 2
