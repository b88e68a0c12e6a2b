"""The random-effects model, against the joint Gaussian written out in full and against simulated units."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag

from homophily.inference.model.gaussian import Gaussian, balanced_normal
from homophily.study.pooling import Evidence, discount, fit_pool, linked_draws

PRIOR = Gaussian(tuple("abcd"), np.zeros(4), block_diag(0.125 * (np.eye(3) + 1), 0.16))


def evidence_of(estimate, information):
    """The posterior of a unit whose likelihood peaks at `estimate`."""
    covariance = np.linalg.inv(np.linalg.inv(PRIOR.covariance) + information)
    return Evidence(covariance @ information @ estimate, covariance, np.zeros((4, 4)))


def simulated(rng, units, between, noise):
    truth = np.array([0.5, 0.3, 0.6, -0.2]) + between * rng.normal(size=(units, 4))
    estimates = truth + noise * rng.normal(size=truth.shape)
    return truth, [evidence_of(estimate, np.eye(4) / noise**2) for estimate in estimates]


@given(st.integers(0, 10_000), st.integers(2, 5))
def test_priors_and_covariances_are_those_of_the_joint_model(seed, units):
    rng = np.random.default_rng(seed)
    roots, estimates = 5 * rng.normal(size=(units, 4, 4)), rng.normal(0.4, 0.2, (units, 4))
    roots[0, 1] = 0  # This unit knows nothing of one parameter.
    information = roots @ roots.mT
    fitted = fit_pool(PRIOR, list(map(evidence_of, estimates, information, strict=True)))

    def joint(seen):
        prior = np.kron(np.ones((units, units)), PRIOR.covariance) + np.kron(np.eye(units), fitted.variation)
        precision = block_diag(*(information * seen[:, None, None]))
        covariance = np.linalg.inv(np.linalg.inv(prior) + precision)
        return covariance @ precision @ estimates.ravel(), covariance

    mean, covariance = joint(np.arange(units) != 1)
    np.testing.assert_allclose(fitted.prior_for(1).mean, mean[4:8], atol=1e-3)
    np.testing.assert_allclose(fitted.prior_for(1).covariance, covariance[4:8, 4:8], atol=1e-4)
    shared = fitted.leaning(0) @ fitted.centre().covariance @ fitted.leaning(1).T
    np.testing.assert_allclose(shared, joint(np.ones(units))[1][:4, 4:8], atol=1e-4)


@pytest.mark.parametrize("between", [0.03, 0.2])
def test_real_variation_is_told_from_noise(between):
    fitted = fit_pool(PRIOR, simulated(np.random.default_rng(0), 300, between, 0.1)[1])
    np.testing.assert_allclose(np.sqrt(np.diag(fitted.variation)), between, atol=0.025)
    np.testing.assert_allclose(fitted.centre().mean, [0.5, 0.3, 0.6, -0.2], atol=0.04)


def test_the_prior_from_other_units_covers_a_unit():
    rng, scores = np.random.default_rng(1), []
    for _ in range(60):
        truth, evidence = simulated(rng, 6, 0.1, 0.15)
        prior = fit_pool(PRIOR, evidence).prior_for(0)
        scores += list((truth[0] - prior.mean) / np.sqrt(np.diag(prior.covariance)))
    assert 0.7 < np.std(scores) < 1.1


def test_dependence_among_pairs_lowers_the_weight_of_a_unit():
    sure, other = (evidence_of(np.full(4, value), 400 * np.eye(4)) for value in (0.3, 0.5))
    doubtful = Evidence(other.mean, other.covariance, np.eye(4))
    assert (
        fit_pool(PRIOR, [sure, sure, doubtful]).centre().mean[0]
        < fit_pool(PRIOR, [sure, sure, other]).centre().mean[0] - 0.04
    )


def test_a_discounted_refit_is_the_posterior_under_the_true_noise():
    rng = np.random.default_rng(3)
    root, more, estimate = 8 * rng.normal(size=(4, 4)), 0.2 * rng.normal(size=(4, 4)), rng.normal(size=4)
    information, pooled = root @ root.T, Gaussian(PRIOR.names, np.full(4, 0.4), 0.02 * (np.eye(4) + 1))
    alone = evidence_of(estimate, information)
    spread = alone.covariance @ information @ more

    def posterior(precision):
        covariance = np.linalg.inv(np.linalg.inv(pooled.covariance) + precision)
        return covariance @ precision @ (estimate - pooled.mean), covariance

    gain, covariance = discount(PRIOR, Evidence(alone.mean, alone.covariance, spread @ spread.T), pooled)
    departure, expected = posterior(np.linalg.inv(np.linalg.inv(information) + more @ more.T))
    np.testing.assert_allclose(gain @ posterior(information)[0], departure, atol=1e-5)
    np.testing.assert_allclose(covariance, expected, atol=1e-6)


def test_linked_draws_keep_each_posterior_and_share_an_error():
    rng = np.random.default_rng(2)
    shared = balanced_normal(np.array([[0.1]]), 4000, rng)
    one, other = (linked_draws(PRIOR, ["d"], shared, rng) for _ in range(2))
    np.testing.assert_allclose(np.cov(one.T), PRIOR.covariance, atol=0.012)
    assert np.cov(one[:, 3], other[:, 3])[0, 1] == pytest.approx(0.1, abs=0.01)
    assert abs(np.cov(one[:, 0], other[:, 0])[0, 1]) < 0.015
