"""The report of inferred ties: one fit, or a study of many."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd

from homophily.report import sentences
from homophily.report.caveats import estimates as inferred_limits
from homophily.report.figures import fit as fit_figures
from homophily.report.figures import mixing as mixing_figures
from homophily.report.figures import regions as region_figures
from homophily.report.figures import segregation as segregation_figures
from homophily.report.pages import methods, pictures
from homophily.report.pages.page import Page, Picture, Section
from homophily.report.pages.pictures import PLOT, SMALL_PLOT
from homophily.report.rows import estimated_kinds, only_range, select, series, with_values
from homophily.report.sentences import MOST_FINDINGS, Statement, quote_number

MOST_UNITS = 60
MAP = (4.8, 3.7)
_LOWER_ENDS = {
    "placebo_shuffled": "The lower end of social segregation when compositions are shuffled over regions",
    "placebo_smooth": "The lower end of social segregation when compositions are made up, and smooth in space",
}
_LOCAL_KINDS = {
    "total": "These are the inferred ties themselves.",
    "geographical": "There is no estimate of total, so this is what geography alone would give.",
    "residential": "There is no estimate of total, so this is the mix of the region's own residents.",
}
_CHECKS = {
    "coverage": "About 95% of pairs should lie inside their predictive interval, at every size.",
    "variation": "The scatter of counts around their fitted values should match the model's.",
    "autocorrelation": "Where the observed line leaves the band, nearby pairs err together.",
}


@dataclass(frozen=True)
class InferredReport:
    """What a fit or a study puts in its report."""

    scope: str
    tables: Mapping[str, pd.DataFrame]
    """By file name, with `segregation.csv` first. Those with other known names get their figures too."""
    limits: Sequence[Statement]
    """Those that cannot be read from the tables, such as coverage."""
    method: str
    settings: Mapping[str, Any]
    places: pd.DataFrame | None = None
    """The regions' ids, `lat` and `lon`, for maps of `local.csv` and `local_mixing.csv`."""
    pairs: pd.DataFrame | None = None
    checks: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    regions_are: str = ""
    """A sentence on what the regions are, and how large."""
    has_survey: bool = False
    placebos_are_lower_ends: bool = False
    """Whether the placebo columns are the lower ends of the range of `social`, rather than its means."""


def inferred_page(result: InferredReport) -> Page:
    """Lay out a fit or a study."""
    frame, mixing = result.tables["segregation.csv"], result.tables.get("mixing.csv")
    inferred = (with_values(frame, "segregation")["kind"] != "residential").any()
    findings, drawn = sentences.segregation_findings(frame, mixing, inferred=True), frame
    if "truth.csv" in result.tables:
        drawn = frame.merge(result.tables["truth.csv"], how="left")
        findings.append(_truth(drawn, has_survey=result.has_survey))
    first, *general = inferred_limits.of_any_model(has_survey=result.has_survey)
    found = inferred_limits.table_limits(result.tables, placebos_are_lower_ends=result.placebos_are_lower_ends)
    found += [*result.limits, *inferred_limits.check_limits(result.checks)]
    sections = [*([] if mixing is None else pictures.mixing_sections(mixing, inferred=True)), *_sections(result)]
    meanings = dict(_LOWER_ENDS) if result.placebos_are_lower_ends else {}
    if only_range(frame, "segregation").any():
        meanings["low"] = "The lower end of the estimate's 95% interval, or of the range where there is no estimate"
    return Page(
        title=f"Segregation by {sentences.in_words(frame['variable'].unique())}",
        scope=result.scope,
        findings=findings,
        limits=[first, *found, *general] if inferred else found,
        main_picture=pictures.index_bars(drawn),
        sections=[section for section in sections if section.pictures],
        tables=result.tables,
        methods=[
            result.method,
            f"{methods.INDEX} {methods.FOUR_KINDS} {methods.divergences(['kl'], ['residential'])} {methods.SOFTWARE}",
        ],
        references=[methods.GEO_PAPER, methods.SCI_PAPER],
        settings=result.settings,
        regions_are=result.regions_are,
        meanings=meanings,
    )


def _truth(frame: pd.DataFrame, *, has_survey: bool) -> Statement:
    rows = frame[frame["kind"] != "residential"]
    values = sentences.in_words(f"{quote_number(row['truth'])} ({row['kind']})" for _, row in rows.iterrows())
    missed = rows.loc[~rows["truth"].between(rows["low"], rows["high"]), "kind"]
    span = "interval or range" if only_range(rows, "segregation").any() else "interval"
    verdict = f"The {span} misses it for {sentences.in_words(missed)}." if len(missed) else f"Each {span} holds it."
    text = f"The model saw only totals between regions{' and a survey' * has_survey}. The truth is {values}."
    return Statement("The society is simulated, so the truth is known.", f"{text} {verdict}")


def _by_variable(result: InferredReport, name: str, column: str) -> list[tuple[str, pd.DataFrame]]:
    """The rows with estimates or ranges of each variable, if there is such a table."""
    frame = result.tables.get(name)
    return [] if frame is None else list(series(with_values(frame, column), ["variable"]))


def _sections(result: InferredReport) -> Iterator[Section]:
    yield Section(
        "Friends from each group, region by region",
        "For the members of one group in each region, the share of their friends who belong to the largest group. Each "
        "map has its own scale. local_mixing.csv has every pair of groups and every kind, with intervals.",
        [] if result.places is None else list(_local_mixing_maps(result)),
    )
    yield Section(
        "Social distances",
        "How much two groups avoid each other, where 0 is not at all. In the joint model, a social distance of 0.7 "
        "makes someone count as living twice as far away, and 1.4 four times. Brackets mean that the interval includes "
        "0. Where a group is small, or equally common everywhere, its distances mostly reflect the prior.",
        [
            picture
            for name, rows in _by_variable(result, "distances.csv", "distance")
            for picture in _distances(name, rows)
        ],
    )
    for name, frame in result.tables.items():
        if "contribution" in frame:
            levels = sentences.in_words(level for level in frame["level"].unique() if level)
            drawn = [p for rows in _separate(frame) for p in pictures.decomposition_pictures(rows)]
            text = (
                f"How much of each index lies between the parts, and how much inside them. The numbers are in {name}."
            )
            yield Section(f"Between and within {levels}", text, drawn)
    yield Section(
        "Unit by unit",
        "Each analysis unit's own index, on its own group shares, with its 95% interval or its range.",
        [picture for name, rows in _by_variable(result, "units.csv", "segregation") for picture in _units(name, rows)],
    )
    yield Section(
        "Where it is strongest",
        "Each region's score says how far its residents' contacts are from random mixing over the whole area. The "
        "scores' weighted mean is the index, and a single one can exceed 1. Each map has its own scale.",
        [] if result.places is None else list(_maps(result)),
    )
    yield Section(
        "Homophily and distance",
        "The curves use no model: they give the SCI between regions with the highest or the lowest shares of the "
        "largest group. The slopes ask, from each region in turn, whether the model's homophily rises (a positive "
        "slope) or falls with distance, if every region had the same composition. In the joint model, "
        "changes in population density also give a slope.",
        [
            *(
                Picture(f"SCI against distance by {name}", partial(fit_figures.decay_curves, rows), PLOT)
                for name, rows in _by_variable(result, "decay_curves.csv", "sci")
            ),
            *(
                Picture(f"Slopes in distance by {name}", partial(fit_figures.distance_slopes, rows), PLOT)
                for name, rows in _by_variable(result, "distance_slopes.csv", "assortativity_slope")
            ),
        ],
    )
    yield Section(
        "Other assumptions on usage",
        "Each row is one assumption, and the lines mark the values reported above. Any with shuffled compositions are "
        "controls. Where exposure is shuffled too, social segregation should vanish.",
        [
            Picture(f"Sensitivity of {name}", partial(segregation_figures.sensitivity, rows), (3.6, 3.0))
            for name, rows in _by_variable(result, "sensitivity.csv", "segregation")
        ],
    )
    if result.pairs is not None:
        caption = "Each point is a pair of regions. On the line, the fit is exact."
        scatter = Picture(
            "Observed against fitted ties", partial(fit_figures.fitted_ties, result.pairs), SMALL_PLOT, caption
        )
        checks = [
            Picture(f"Check of {name}", partial(fit_figures.check, rows), (2.9, 1.9), _CHECKS[name])
            for name, rows in result.checks.items()
        ]
        text = "These test the totals between regions. A close fit is needed, but does not prove the split by group."
        yield Section("How well the model fits", text, [scatter, *checks], across=3)


def _separate(frame: pd.DataFrame) -> list[pd.DataFrame]:
    """A study's table holds several decompositions. Each has a `total` row and then its levels, kind by kind."""
    block = (frame["component"] == "total").cumsum()
    levels = frame.groupby(block)["level"].transform(lambda names: "\n".join(names.unique()))
    return [rows for _, rows in frame.groupby(levels, sort=False)]


def _distances(name: str, rows: pd.DataFrame) -> Iterator[Picture]:
    groups = rows["ego"].nunique()
    yield Picture(f"Social distances by {name}", partial(mixing_figures.distances, rows), pictures.matrix_size(groups))
    if groups <= 7:
        width, line = (2.2, 0.3) if mixing_figures.has_long_names(rows) else (3.0, 0.185)
        size = (width, max(0.8, line * groups * (groups - 1) / 2))
        yield Picture(
            f"Intervals of social distances by {name}", partial(mixing_figures.distance_intervals, rows), size
        )


def _units(name: str, rows: pd.DataFrame) -> Iterator[Picture]:
    social = rows.loc[rows["kind"] == "social", ["unit", "segregation", "low", "high"]]
    social = social.sort_values(["segregation", "high"], ascending=False)
    if 1 < len(social) <= MOST_UNITS:
        draw = partial(segregation_figures.estimates, social, value="segregation", label="unit")
        size = (3.2, max(0.19 * len(social), 1.0))
        yield Picture(f"Social segregation by {name}, within each unit", draw, size)


def _local_mixing_maps(result: InferredReport) -> Iterator[Picture]:
    frame = result.tables.get("local_mixing.csv")
    for name, rows in () if frame is None else islice(series(frame, ["variable"]), MOST_FINDINGS):
        for own in pictures.local_exposures(rows):
            ego, alter, kind = own[["ego", "alter", "kind"]].iloc[0]
            draw = partial(region_figures.local_mixing_map, own, result.places, ego=ego, alter=alter)
            caption = f"{pictures.exposure_span(own)} {_LOCAL_KINDS.get(kind, '')}".strip()
            yield Picture(f"Map of {alter} among the friends of {ego}, by {name}", draw, MAP, caption)


def _maps(result: InferredReport) -> Iterator[Picture]:
    for name, rows in _by_variable(result, "local.csv", "segregation"):
        known = estimated_kinds(rows, "segregation")
        for kind in [
            kind for kind in ("total" if "total" in known else "geographical", "residential") if kind in known
        ]:
            draw = partial(region_figures.local_map, rows, result.places, kind=kind)
            own = select(rows, (), "local_segregation", kind=kind, divergence=None).nlargest(3, "segregation")
            top = sentences.in_words(
                f"{row['region']} ({quote_number(row['segregation'])})" for _, row in own.iterrows()
            )
            caption = f"{kind.capitalize()} segregation by {name} is highest in {top}."
            yield Picture(f"Map of {kind} segregation by {name}", draw, MAP, caption)
