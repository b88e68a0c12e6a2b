"""The frames of homophily against distance."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from homophily.api._fit.summaries import chosen_variable
from homophily.data.geodesy import geodesic_km
from homophily.data.ids import match_ids
from homophily.data.population import as_names
from homophily.inference.fit import Inference
from homophily.support.arrays import Bools
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import progress
from homophily.support.options import choice

if TYPE_CHECKING:
    from homophily.inference.profiles import Profile

Contrast = str | Sequence[str] | None
DISTANCE_BINS = 12


def distance_profile(fit: Inference, region: str, variable: str | None, contrast: Contrast) -> pd.DataFrame:
    """See `Fit.distance_profile`."""
    [row] = match_ids(np.array([str(region)], object), fit.regions, names=("`region`", "the fit"))
    if row < 0:
        raise InputError(f"The fit has no region {region!r}. Its ids look like {fit.regions[0]!r}.")
    variable = chosen_variable(fit, variable)
    found = _profiler(fit, variable, contrast)(row)
    labels = {"variable": variable, "region": fit.regions[row], "other_region": fit.regions[found.region]}
    frame = pd.DataFrame({**labels, "km": found.km, "assortativity": found.assortativity, "log_ratio": found.log_ratio})
    return frame.sort_values("km", ignore_index=True)


def distance_slopes(fit: Inference, variable: str | None, contrast: Contrast) -> pd.DataFrame:
    """See `Fit.distance_slopes`."""
    variable = chosen_variable(fit, variable)
    profile, slopes = _profiler(fit, variable, contrast), np.empty((len(fit.regions), 2))
    with progress("Profiles", len(slopes)) as advance:
        for row in range(len(slopes)):
            slopes[row] = profile(row).slopes()
            advance(1)
    numbers = {"assortativity_slope": slopes[:, 0], "log_ratio_slope": slopes[:, 1]}
    return pd.DataFrame({"variable": variable, "region": fit.regions, **numbers})


def decay_curves(fit: Inference, variable: str | None, contrast: Contrast, share: float) -> pd.DataFrame:
    """See `Fit.decay_curves`."""
    if not 0 < share <= 0.5:
        raise InputError(f"`share` must be above 0 and at most 0.5, not {share}.")
    variable, observed = chosen_variable(fit, variable), fit.observed
    chosen, counts = _chosen(fit, variable, contrast), observed.margin(observed.users, [variable])
    level = counts[:, chosen].sum(axis=1) / counts.sum(axis=1)
    side = (level > np.quantile(level, 1 - share)).astype(int) - (level < np.quantile(level, share))
    rows = np.flatnonzero((observed.first != observed.second) & (side[observed.first] * side[observed.second] != 0))
    if not len(rows):
        raise UndefinedError(f"No two regions differ enough by {variable!r} to draw curves for.")
    first, second = observed.first[rows], observed.second[rows]
    km = geodesic_km(observed.lat[first], observed.lon[first], observed.lat[second], observed.lon[second])
    name = "+".join(fit.groups(variable)[chosen])
    curves = np.array(["rest ~ rest", f"{name} ~ rest", f"{name} ~ {name}"], object)[
        (side[first] + side[second]) // 2 + 1
    ]
    bins = pd.cut(np.log1p(km), DISTANCE_BINS, labels=False)
    frame = pd.DataFrame({"variable": variable, "curve": curves, "bin": bins, "km": km, "sci": observed.sci[rows]})
    summary = frame.groupby(["variable", "curve", "bin"]).agg(
        km=("km", "median"), sci=("sci", "median"), pairs=("sci", "size")
    )
    return summary.reset_index().drop(columns="bin")


def _profiler(fit: Inference, variable: str, contrast: Contrast) -> Callable[[int], Profile]:
    from homophily.inference.estimation import measured_draws
    from homophily.inference.profiles import profile

    if reason := fit.why_unidentified([variable], "social"):
        raise UndefinedError(reason)
    chosen, splitter = _chosen(fit, variable, contrast), fit.splitter(fit.best)
    return partial(profile, splitter, measured_draws(splitter, fit.best.draws), variable, chosen)


def _chosen(fit: Inference, variable: str, contrast: Contrast) -> Bools:
    labels = fit.groups(variable)
    largest = labels[fit.observed.margin(fit.observed.users, [variable]).sum(axis=0).argmax()]
    chosen = np.isin(labels, [choice(label, "contrast", list(labels)) for label in as_names(contrast) or [largest]])
    if chosen.all():
        raise InputError("`contrast` must leave at least one group to compare with.")
    return chosen
