"""Blocked cross-validation. It holds out whole regions, since pairs that share a region are not independent."""

import numpy as np
from scipy.special import logsumexp

from homophily.inference.analysis.comparison import QUANTILES, Scores, densities
from homophily.inference.fitting.mode import find_mode
from homophily.inference.fitting.posterior import log_mean_sd
from homophily.inference.fitting.runtime import fitting
from homophily.inference.fitting.stages import fit_geography, fit_groups
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.unit import prepare_unit
from homophily.inference.space.observed import Observed
from homophily.support.arrays import Ints
from homophily.support.feedback import Advance, unreported


@fitting()
def hold_out_regions(observed: Observed, options: ModelOptions, fold: Ints, advance: Advance = unreported) -> Scores:
    """Refit without any pair that touches a fold's regions, and score those pairs.

    `fold` is each region's fold. A pair between two folds is scored twice, and gets the mean.
    """
    unit = prepare_unit(observed, options)
    whole = fit_groups(observed, options, fit_geography(observed, options, unit))
    total, times = np.zeros(len(unit.sci)), np.zeros(len(unit.sci))
    for number in np.unique(fold):
        held = (fold[unit.first] == number) | (fold[unit.second] == number)
        mode = find_mode(whole.model, whole.parameters, whole.variances, used=~held)
        sd = log_mean_sd(mode, np.random.default_rng(0))
        found = densities(unit.counts, mode.log_mean, sd, mode.variances.shape(mode.model))
        total += held * (logsumexp(found, axis=0) - np.log(len(QUANTILES)))
        times += held
        advance(1)
    return Scores(total / times)
