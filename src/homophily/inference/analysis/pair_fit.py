"""What any fit says of the pairs of regions: their expected friendships, and the SCI of those that the file lacks."""

import numpy as np

from homophily.data.sci.definition import possible_pairs
from homophily.inference.analysis.model_fit import FittedPairs
from homophily.inference.fitting.mode import Mode
from homophily.inference.fitting.posterior import Posterior, laplace
from homophily.inference.space.observed import Observed
from homophily.support.arrays import Floats

PAIRS_PER_PREDICTION = 2**16


def posterior_of(mode: Mode, rng: np.random.Generator) -> Posterior:
    """By the model's own method."""
    if mode.model.options.method == "laplace":
        return laplace(mode, rng)
    from homophily.inference.fitting.sampling import nuts, svi

    return (nuts if mode.model.options.method == "nuts" else svi)(mode, rng)


def impute(observed: Observed, mode: Mode) -> Floats:
    """The SCI that the model expects of `observed.absent_pairs`."""
    first, second = observed.absent_pairs
    unit, sci = mode.model.unit, np.empty(len(first))
    for start in range(0, len(first), PAIRS_PER_PREDICTION):
        rows = slice(start, start + PAIRS_PER_PREDICTION)
        ties = np.exp(mode.model.at(first[rows], second[rows]).log_mean(mode.parameters))
        sci[rows] = ties / (unit.scale * possible_pairs(unit.users, first[rows], second[rows]))
    return sci


def _imputed_share(observed: Observed, users: Floats, imputed: Floats) -> float:
    guessed = imputed @ possible_pairs(users, *observed.absent_pairs)
    return float(guessed / (guessed + observed.sci @ possible_pairs(users, observed.first, observed.second)))


def fitted_pairs(mode: Mode, posterior: Posterior) -> FittedPairs:
    """The pairs in the likelihood."""
    unit, shape = mode.model.unit, mode.variances.shape(mode.model)
    km = np.expm1(unit.fitted.x)
    return FittedPairs(unit.first, unit.second, km, unit.counts, posterior.log_mean, posterior.log_mean_sd, shape)


def pair_diagnostics(observed: Observed, mode: Mode, posterior: Posterior, imputed: Floats) -> dict[str, float]:
    """Convergence, the learned sds, and how much was imputed."""
    model = mode.model
    sds = {f"deviation of {term.name}": mode.variances.sds[term.name] for term in model.terms if term.least_sd}
    share = _imputed_share(observed, model.unit.users, imputed)
    return {**posterior.diagnostics, **sds, "parameters": model.size, "imputed share of ties": share}
