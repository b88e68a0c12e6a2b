"""The sandwich correction, against a double loop and against the scatter of estimates over replicated data."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inference_helpers import observed_of

import homophily as hp
from homophily.data.sci.definition import possible_pairs
from homophily.inference.fitting.runtime import fitting
from homophily.inference.fitting.sandwich import sandwich_excess
from homophily.inference.fitting.stages import fit_geography
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.unit import prepare_unit
from homophily.support.pairs import dyadic_covariance


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=25))
def test_dyadic_covariance_sums_over_the_pairs_that_share_an_end(pairs):
    influence = np.random.default_rng(0).normal(size=(len(pairs), 2))
    expected = sum(
        np.outer(influence[i], influence[j])
        for i, one in enumerate(pairs)
        for j, other in enumerate(pairs)
        if set(one) & set(other)
    )
    np.testing.assert_allclose(dyadic_covariance(influence, *np.transpose(pairs)), expected, atol=1e-12)


def decay_over_replicates(region_sd):
    """The sd of the estimated decay over 60 made-up SCIs, and the typical sd by the model and by the sandwich.

    Each region has its own decay, with `region_sd`. The model has no such term, so a region's pairs err together.
    """
    observed, rng = observed_of(hp.simulate(160, settlements=1, rng=0)), np.random.default_rng(0)
    options = ModelOptions(model="hybrid", social=False, guards=False, fuzzy=False, dispersion="constant")
    unit = prepare_unit(observed, options)
    x, possible = unit.fitted, possible_pairs(unit.users, unit.first, unit.second)
    separation = np.log(x.opportunities + 300) - np.log(x.opportunities + 300).mean()
    estimates, variances = [], []
    for _ in range(60):
        own = rng.normal(0, region_sd, len(observed.regions))
        mean = possible * np.exp(-(1.1 + own[x.first] + own[x.second]) * separation)
        mean *= options.mean_degree * unit.users.sum() / 2 / mean.sum()
        replicate = replace(observed, sci=rng.poisson(mean * rng.gamma(25, 1 / 25, len(mean))) / possible)
        with fitting():
            mode = fit_geography(replicate, options, prepare_unit(replicate, options)).mode
        row = mode.gaussian.names.index("decay")
        estimates.append(mode.parameters[row])
        variances.append(
            [mode.gaussian.covariance[row, row], mode.gaussian.widen(sandwich_excess(mode)).covariance[row, row]]
        )
    return np.std(estimates, ddof=1), *np.sqrt(np.mean(variances, axis=0))


# The sd of 60 values is known to 9%, so three standard errors are 28%.
def test_the_sandwich_finds_the_scatter_that_dependent_pairs_cause():
    actual, by_model, by_sandwich = decay_over_replicates(0.05)
    assert by_model < actual / 2
    assert by_sandwich == pytest.approx(actual, rel=0.28)


def test_the_sandwich_adds_little_where_pairs_are_independent():
    actual, by_model, by_sandwich = decay_over_replicates(0.0)
    assert by_model == pytest.approx(actual, rel=0.28) and by_sandwich == pytest.approx(actual, rel=0.28)
