"""The frames that test a fit: predictive checks, and refits under other assumptions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from homophily.api import _arguments as arguments
from homophily.api._fit.summaries import chosen_variable
from homophily.api.segregation import segregation
from homophily.inference import checks
from homophily.inference.fit import Inference
from homophily.inference.geography import locate
from homophily.inference.scenarios import scenarios
from homophily.measures.resampling import TAILS
from homophily.support.arrays import Seed
from homophily.support.errors import InputError
from homophily.support.feedback import progress
from homophily.support.options import choice, whole

MOST_REPLICATES = 2000


def check(fit: Inference, statistic: str, prior: bool, draws: int, rng: Seed) -> pd.DataFrame:
    """See `Fit.check`."""
    statistic = choice(statistic, "statistic", ("coverage", "variation", "autocorrelation"))
    if whole(draws, "draws", 40) > MOST_REPLICATES:
        raise InputError(f"A check takes at most {MOST_REPLICATES:,} `draws`, not {draws:,}.")
    generator, pairs, observed = arguments.generator(rng), fit.best.pairs, fit.observed
    if prior:
        from homophily.inference.prior_draws import prior_log_means

        log_means = prior_log_means(observed, fit.best, draws, generator)
    else:
        log_means = checks.posterior_log_means(pairs, draws, generator)
    replicates = checks.replicate(log_means, pairs.shape, generator)
    if statistic == "autocorrelation":
        regions = len(observed.regions)
        km = locate(observed.lat, observed.lon, observed.area_km2, regions).km[:, :regions]
        axis, found = "km", checks.autocorrelation(pairs, replicates, km)
    else:
        axis, found = "friendships", getattr(checks, statistic)(pairs, replicates)
    low, median, high = np.quantile(found.replicated, [TAILS[0], 0.5, TAILS[1]], axis=0)
    numbers = {axis: found.position, "observed": found.observed, "median": median, "low": low, "high": high}
    return pd.DataFrame({"statistic": statistic, **numbers})


def sensitivity(fit: Inference, variable: str | None, change: float, rng: Seed) -> pd.DataFrame:
    """See `Fit.sensitivity`."""
    from homophily.inference.estimation import Effort
    from homophily.inference.pipeline import fit_and_stack

    if not 0 < change < 1:
        raise InputError(f"`change` is a share between 0 and 1, not {change}.")
    generator, settings = arguments.generator(rng), replace(fit.best.settings, method="laplace")
    cases = dict(scenarios(fit.observed, chosen_variable(fit, variable), change, generator))
    fits = {"as fitted": fit}
    with progress("Refitting", len(cases)) as advance:
        for name, observed in cases.items():
            fits[name] = Inference(observed, *fit_and_stack(observed, [settings], Effort(draws=2), generator))
            advance(1)
    columns = ["variable", "kind", "segregation", "homophily", "note"]
    frames = {name: segregation(refit)[columns] for name, refit in fits.items()}
    return pd.concat(frames, names=["scenario"]).reset_index(level=0).reset_index(drop=True)
