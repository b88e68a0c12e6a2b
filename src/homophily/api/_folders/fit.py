"""The folder that `homophily infer` writes."""

from pathlib import Path

import pandas as pd

from homophily.api._folders.fit_report import describe_fit, main_tables
from homophily.api._folders.record import recorded_files, replace_results
from homophily.api.fit import FILE_NAME, Fit
from homophily.report.inferred_limits import table_limits
from homophily.report.inferred_page import inferred_page
from homophily.report.page import render
from homophily.support.feedback import note

OPTIONAL = ("sensitivity.csv", "distance_slopes.csv", "decay_curves.csv", "truth.csv")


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
    replace_results(directory, {**recorded_files("infer", tables, page), FILE_NAME: fit.save}, OPTIONAL)
    for limit in table_limits(tables):
        if limit.grave:  # Not everyone who takes the table opens the report.
            note(f"{limit.lead} {limit.text}")
    return tables["segregation.csv"]
