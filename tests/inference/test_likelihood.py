import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from homophily.data.sci.definition import possible_pairs
from homophily.inference.model.gaussian import Gaussian, balanced_normal
from homophily.inference.model.likelihood import Counts, sci_scale

means, shapes = st.floats(0.05, 1e5), st.floats(0.3, 1e4)


def one(ties, censored=False):
    return Counts(np.array([float(ties)]), np.array([censored]), np.zeros(1))


@given(st.integers(0, 10**6), means, shapes)
def test_density_is_scipys_negative_binomial(ties, mean, shape):
    found = one(ties).log_density(np.log([mean]), np.array([shape]))
    assert found == pytest.approx(stats.nbinom.logpmf(ties, shape, shape / (shape + mean)), rel=1e-7, abs=1e-7)


@given(st.floats(0, 3000), st.floats(0.2, 2), st.floats(1, 12))
def test_a_censored_pair_has_the_chance_of_all_counts_up_to_its_bound(bound, ratio, shape):
    mean = ratio * (bound + 0.5)
    found = one(bound, censored=True).log_density(np.log([mean]), np.array([shape]))
    exact = stats.nbinom.logcdf(np.floor(bound), shape, shape / (shape + mean))
    assert found == pytest.approx(exact, abs=1e-9 if bound < 40 else 0.02)


@given(st.floats(0, 500), st.booleans(), st.floats(0.5, 500), st.floats(0.5, 100))
def test_derivatives_match_differences(ties, censored, mean, shape):
    counts, at, shape = one(ties, censored), np.log([mean]), np.array([shape])
    slope = (counts.log_density(at + 1e-5, shape) - counts.log_density(at - 1e-5, shape)) / 2e-5
    assert counts.derivatives(at, shape)[0] == pytest.approx(slope, rel=1e-4, abs=1e-5)
    if not censored:
        slope = (counts.log_density(at, shape + 1e-4) - counts.log_density(at, shape - 1e-4)) / 2e-4
        assert counts.shape_score(at, shape) == pytest.approx(slope, rel=1e-3, abs=1e-6)


def test_counts_give_the_mean_degree_without_overflow():
    users, first, second = np.array([4e9, 3e9]), np.array([0, 0, 1]), np.array([0, 1, 1])
    sci, pairs = np.array([1e9, 5e6, 8e8]), possible_pairs(users, first, second)
    assert pairs == pytest.approx([8e18, 12e18, 4.5e18])
    ties = Counts.from_sci(sci, sci_scale(users, first, second, sci, 350) * pairs).ties
    assert 2 * ties.sum() / users.sum() == pytest.approx(350)


def test_only_published_values_are_censored_and_rounded():
    published, rescaled = (Counts.from_sci(np.array(sci), np.ones(3)) for sci in ([1.0, 2, 900], [0.001, 0.002, 0.9]))
    assert published.censored.tolist() == [True, False, False]
    assert published.rounding[1] == pytest.approx(1 / 48)
    assert not rescaled.censored.any()
    assert not rescaled.rounding.any()


def test_balanced_draws_have_the_exact_moments():
    covariance = np.array([[2.0, 0.6], [0.6, 0.5]])
    draws = balanced_normal(covariance, 30, np.random.default_rng(0))
    assert draws.mean(axis=0) == pytest.approx(0, abs=1e-12)
    assert np.cov(draws.T, bias=True) == pytest.approx(covariance)


def test_a_prior_is_replaced_by_name():
    prior = Gaussian(("a", "b", "c"), np.zeros(3), np.eye(3) + 1)
    found = prior.replace(Gaussian(("c", "z", "a"), np.array([3.0, 9, 1]), np.diag([0.3, 9, 0.1])))
    assert found.mean.tolist() == [1, 0, 3]
    assert found.covariance == pytest.approx(np.diag([0.1, 2, 0.3]))
