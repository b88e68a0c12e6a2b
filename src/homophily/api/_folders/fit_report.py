"""What a fit puts in its report."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from homophily.api._folders.model_words import PLACEBOS, model_limits, model_method
from homophily.api._folders.record import file_name
from homophily.api.fit import Fit
from homophily.api.local import local_segregation
from homophily.api.mixing import mixing
from homophily.api.segregation import segregation
from homophily.data.wording import counted
from homophily.report.inferred_page import Inferred
from homophily.report.page import Statement

REPLICATES = 40
MOST_REGIONS_FOR_MORAN = 500
"""Moran's I takes a product of two regions x regions matrices for each replicate, too slow for a large unit's page."""
NOTABLE_SHARE = 0.02
"""Of people unmatched or of ties imputed: above it, the limit is flagged."""


def main_tables(fit: Fit) -> dict[str, pd.DataFrame]:
    """The tables that every fit's folder and page have."""
    return {"segregation.csv": segregation(fit), "mixing.csv": mixing(fit), "distances.csv": fit.distances()}


def describe_fit(fit: Fit, tables: Mapping[str, pd.DataFrame]) -> Inferred:
    """Add maps, checks, limits and settings to the fit's tables."""
    observed, size = fit.observed, len(fit.regions)
    tables = {**tables, "local.csv": local_segregation(fit, kind=["total", "residential"])}
    statistics = ["coverage", "autocorrelation" if size <= MOST_REGIONS_FOR_MORAN else "variation"]
    if fit.results:
        tables["parameters.csv"] = fit.parameters()
    scope = f"{counted(size, 'region')} with {observed.people[:size].sum():,.0f} people"
    if "truth.csv" in tables:
        scope = f"A simulated society of {scope}. No number here is about real people."
    else:
        scope += ". Ties between groups are inferred from the Social Connectedness Index."
    return Inferred(
        scope=scope,
        tables=tables,
        limits=list(_limits(fit)),
        method=_method(fit),
        settings=_settings(fit),
        places=pd.DataFrame({"region": fit.regions, "lat": observed.lat[:size], "lon": observed.lon[:size]}),
        pairs=fit.pairs() if fit.results else None,
        checks={name: fit.check(name, draws=REPLICATES) for name in statistics if fit.results},
    )


def _limits(fit: Fit) -> Iterator[Statement]:
    observed, size = fit.observed, len(fit.regions)
    text = f"The results cover only these {counted(size, 'region')}; ties that leave them are not counted."
    if np.array_equal(observed.people[:size], observed.users):
        text += " No table of platform users was given, so every group is taken to use the platform at the same rate."
    yield Statement("Coverage.", text)
    yield Statement("Unmatched regions.", fit.unmatched.describe(), grave=fit.unmatched.share > NOTABLE_SHARE)
    if not fit.results:
        text = "Use smaller regions or a larger area. Residential segregation needs no model, so it is still given."
        yield Statement("No model was fitted.", text, grave=True)
        return
    best, absent = fit.best, size * (size + 1) // 2 - len(observed.sci)
    share = best.diagnostics["imputed share of ties"]
    text = (
        f"The SCI lacks {counted(absent, 'pair')} of regions. The model filled them in, with {share:.1%} of all ties."
        if absent
        else "None: the SCI has every pair of regions."
    )
    yield Statement("Imputed pairs.", text, grave=share > NOTABLE_SHARE)
    if failed := int(best.diagnostics["placebos not converged"]):
        text = f"The placebo level leaves out {counted(failed, 'refit')} that did not converge."
        yield Statement("Failed placebos.", text, grave=True)
    yield from model_limits(best.settings.family, best.settings.guards)


def _method(fit: Fit) -> str:
    if not fit.results:
        return "The SCI [2] could not support a model of ties here, so only residential segregation was computed."
    settings = fit.best.settings
    text = (
        f"{model_method(settings.family, settings.guards, settings.method, settings.mean_degree)} It rests on "
        f"{counted(len(fit.best.pairs.km), 'pair')} of regions. Each pair's observed friendships were then divided "
        f"among pairs of groups. Intervals (95%) come from {len(fit.best.draws.values):,} draws and allow for "
        f"dependence among pairs.{PLACEBOS * any(fit.best.placebos.values())}"
    )
    if len(fit.results) > 1:
        text += f" {len(fit.results)} factorisations were stacked; distances and checks are those of the heaviest."
    return text


def _settings(fit: Fit) -> dict[str, Any]:
    settings: dict[str, Any] = {role: file_name(source) for role, source in fit.sources.items()}
    for item, *values in fit.diagnostics().to_numpy() if fit.results else ():
        if not item.startswith("deviation of"):
            texts = [f"{value:.6g}" if isinstance(value, float) else str(value) for value in values if pd.notna(value)]
            settings[item.replace("_", " ")] = texts[0] if len(set(texts)) == 1 else "; ".join(texts)
    return settings
