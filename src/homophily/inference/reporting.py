"""The folder that `homophily infer` writes, and what a fit puts in its report."""

from collections.abc import Iterator, Mapping
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from homophily.inference.fit import FIT_FILE, Fit
from homophily.io.staging import write_files
from homophily.measures.local_mixing import local_mixing
from homophily.measures.local_segregation import local_segregation
from homophily.measures.mixing import mixing
from homophily.measures.segregation import segregation
from homophily.report.caveats.estimates import table_limits
from homophily.report.caveats.model import (
    NOT_FITTED,
    failed_placebos,
    fit_coverage,
    imputed_pairs,
    model_limits,
    shrunk_draws,
    survey_caveats,
    unmatched_regions,
    what_regions_are,
)
from homophily.report.folders.claim import claim_folder
from homophily.report.folders.record import PAGE, RECORD, file_name, recorded_files
from homophily.report.pages.inferred import InferredReport, inferred_page
from homophily.report.pages.methods import NO_MODEL, fit_method, model_method, odds_method
from homophily.report.pages.page import render
from homophily.report.sentences import Statement
from homophily.support.feedback import note
from homophily.support.wording import counted

OPTIONAL_TABLES = ("sensitivity.csv", "distance_slopes.csv", "decay_curves.csv", "truth.csv")

REPLICATES = 40
MOST_REGIONS_FOR_MORAN = 500
"""Moran's I takes a product of two regions x regions matrices for each replicate, too slow for a large unit's page."""


def fit_files(*, sensitivity: bool = False, by_distance: bool = False, truth: bool = False) -> list[str]:
    """The names of the files that `write_fit` writes."""
    asked = compress(OPTIONAL_TABLES, (sensitivity, by_distance, by_distance, truth))
    return ["segregation.csv", "mixing.csv", "distances.csv", "local_mixing.csv", *asked, FIT_FILE, PAGE, RECORD]


def write_fit(
    fit: Fit,
    directory: Path,
    *,
    sensitivity: bool = False,
    by_distance: bool = False,
    truth: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Write the fit, its tables and its report, all or none, and return the main table.

    `truth` has a simulated society's `truth` by `variable`, `kind` and `divergence`. The report then says so.
    """
    directory, tables = directory.expanduser(), main_tables(fit)
    identified = [name for name in fit.variables if not fit.why_unidentified([name], "social")]
    if sensitivity and identified:
        tables["sensitivity.csv"] = fit.sensitivity(identified[0])
    if by_distance and identified:
        tables["distance_slopes.csv"] = pd.concat(map(fit.distance_slopes, identified))
        tables["decay_curves.csv"] = pd.concat(map(fit.decay_curves, identified))
    if truth is not None:
        tables["truth.csv"] = truth
    page = render(inferred_page(describe_fit(fit, tables)))
    with claim_folder(directory, "infer"):
        write_files(directory, recorded_files("infer", tables, page, more={FIT_FILE: fit.save}))
    for limit in table_limits(tables, placebos_are_lower_ends=fit.stack.has_affinity):
        if limit.grave:  # Not everyone who takes the table opens the report.
            note(f"{limit.lead} {limit.text}")
    return tables["segregation.csv"]


def main_tables(fit: Fit) -> dict[str, pd.DataFrame]:
    """The tables that every fit's folder and page have."""
    tables = {"segregation.csv": segregation(fit), "mixing.csv": mixing(fit), "distances.csv": fit.distances()}
    return tables | {"local_mixing.csv": local_mixing(fit)}


def describe_fit(fit: Fit, tables: Mapping[str, pd.DataFrame]) -> InferredReport:
    """Add maps, checks, limits and settings to the fit's tables."""
    places, size, sci_regions = fit.stack.places, len(fit.regions), len(fit.observed.regions)
    tables = {**tables, "local.csv": local_segregation(fit, kind=["total", "geographical", "residential"])}
    statistics = ["coverage", "autocorrelation" if sci_regions <= MOST_REGIONS_FOR_MORAN else "variation"]
    if fit.stack.results:
        tables["parameters.csv"] = fit.parameters()
    scope = f"{counted(size, 'region')} with {places.people[:size].sum():,.0f} people"
    if "truth.csv" in tables:
        scope = f"A simulated society of {scope}. No number here is about real people."
    else:
        survey = " and a survey" * ("survey" in fit.sources)
        scope += f". Ties between groups are inferred from the Social Connectedness Index{survey}."
    return InferredReport(
        scope=scope,
        tables=tables,
        limits=list(_limits(fit)),
        method=_method(fit),
        settings=_settings(fit),
        places=pd.DataFrame({"region": fit.regions, "lat": places.lat[:size], "lon": places.lon[:size]}),
        pairs=fit.pairs() if fit.stack.results else None,
        checks={name: fit.check(name, draws=REPLICATES) for name in statistics if fit.stack.results},
        regions_are=what_regions_are(places.totals, places.area_km2[:size], sci_regions),
        has_survey="survey" in fit.sources,
        placebos_are_lower_ends=fit.stack.has_affinity,
    )


def _limits(fit: Fit) -> Iterator[Statement]:
    places, size = fit.stack.places, len(fit.regions)
    yield fit_coverage(size, everyone_is_a_user=np.array_equal(places.people[:size], places.users))
    yield unmatched_regions(fit.unmatched)
    if not fit.stack.results:
        yield NOT_FITTED
        return
    best = fit.best
    yield imputed_pairs(len(best.imputed), best.diagnostics["imputed share of ties"])
    if failed := int(best.diagnostics["placebos not converged"]):
        yield failed_placebos(failed)
    if shrunk := int(best.diagnostics.get("draws shrunk", 0)):
        yield shrunk_draws(shrunk)
    yield from survey_caveats(best.diagnostics)
    yield from model_limits(best.options.model, best.options.guards)


def _method(fit: Fit) -> str:
    if not fit.stack.results:
        return NO_MODEL
    best, options = fit.best, fit.best.options
    model = model_method(options.model, options.guards, options.method, options.mean_degree)
    if fit.stack.has_affinity:
        model += odds_method(survey="survey" in fit.sources, small_areas=fit.stack.areas is not None)
    placebos = any(best.placebos.values())
    return fit_method(model, len(best.pairs.km), len(best.draws.values), len(fit.stack.results), placebos=placebos)


def _settings(fit: Fit) -> dict[str, Any]:
    settings: dict[str, Any] = {role: file_name(source) for role, source in fit.sources.items()}
    for item, *values in fit.diagnostics().to_numpy() if fit.stack.results else ():
        if not item.startswith("deviation of"):
            texts = [f"{value:.6g}" if isinstance(value, float) else str(value) for value in values if pd.notna(value)]
            settings[item.replace("_", " ")] = texts[0] if len(set(texts)) == 1 else "; ".join(texts)
    return settings
