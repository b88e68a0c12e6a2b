"""The figures that several kinds of report share, with their sizes and captions."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from homophily.report.figures import mixing as mixing_figures
from homophily.report.figures import segregation as segregation_figures
from homophily.report.pages.page import Picture, Section
from homophily.report.rows import estimated_kinds, largest_groups, only_range, select, series, varying, with_values
from homophily.report.sentences import INFERRED_SOCIAL, MOST_FINDINGS, named_series
from homophily.support.wording import counted

PLOT = (4.0, 2.6)
SMALL_PLOT = (2.9, 2.2)
MOST_LINES = 48
"""Longer lists of bars are left to the tables."""
MOST_PARTS, MOST_GROUPS = 5, 200
MOST_EGOS = 4
"""Local mixing is shown for so many of the largest groups."""
SMALL_GROUP = 0.02
_KINDS = {
    "total": "The ties themselves.",
    "social": "If every region had the same composition.",
    "geographical": "If no group preferred any other.",
    "residential": "If people met at random, inside their own region only.",
}


def bars(name: str, draw: Callable[..., object], lines: float, caption: str) -> Picture | None:
    """A figure with a line for each row, unless it has none or too many."""
    return (
        Picture(name, draw, (3.3, max(0.27 * lines, 1.7 if lines > 2 else 0.8)), caption)
        if 0 < lines <= MOST_LINES
        else None
    )


def index_bars(frame: pd.DataFrame) -> Picture | None:
    """The main figure of a result of `segregation`."""
    rows = select(frame, (), "segregation", divergence=None)
    if with_values(rows, "segregation").empty:
        return None
    ranged = only_range(rows, "segregation")
    rows = estimates_first(rows, "segregation")
    blocks = len(list(series(rows, varying(rows, "variable"))))
    lines = len(rows) + (blocks if rows["kind"].nunique() > 1 else 1)
    caption = "The whole bar is segregation, S. Its solid part is homophily, φ: how much of S brings like together."
    caption += " A hatched bar is a range: the data do not say where in it S lies." * bool(ranged.any())
    return bars("Segregation by kind", partial(segregation_figures.segregation, rows), lines, caption)


def estimates_first(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """The variables without ranges first, and in each variable the rows with only a range last."""
    ranged, variable = only_range(rows, column).to_numpy(), rows["variable"].factorize()[0]
    return rows.iloc[np.lexsort((ranged, variable, np.isin(variable, variable[ranged])))]


def matrix_size(groups: int) -> tuple[float, float]:
    """Room for a heat map of so many groups."""
    side = max(0.48 * groups, 1.6)
    if groups <= mixing_figures.MOST_WRITTEN:
        return side, side
    side = max(3.6, 0.13 * groups * (groups <= mixing_figures.MOST_NAMED))
    return 1.25 * side, side


def mixing_sections(frame: pd.DataFrame, *, inferred: bool = False) -> list[Section]:
    """For each variable, a heat map of each kind that has estimates, and then of each that has ranges."""
    sections, captions = [], dict(_KINDS)
    if inferred:
        captions["social"] += f" This leaves {INFERRED_SOCIAL}."
    for name, rows in named_series(estimates_first(with_values(frame, "ratio"), "ratio"))[:MOST_FINDINGS]:
        if (groups := rows["ego"].nunique()) > MOST_GROUPS:
            continue
        draw = partial(mixing_figures.mixing, rows)
        pictures = [
            Picture(f"Mixing by {name}, {kind}", partial(draw, kind=kind), matrix_size(groups), captions[kind])
            for kind in rows["kind"].unique()
        ]
        text = (
            "Each cell is the row group's ties with the column group, over those expected under random mixing. Purple "
            "is more and orange is fewer."
        )
        if "ratio_low" in rows and groups <= mixing_figures.MOST_WRITTEN:
            text += " Brackets mean that the interval includes 1."
        if only_range(rows, "ratio").any():
            cell = "grey cell holds" if groups <= mixing_figures.MOST_WRITTEN else "split cell has the colours of"
            text += f" A {cell} the two ends of a range, where there is no estimate."
        if "ego_share" in rows and groups <= mixing_figures.MOST_NAMED:
            text += " Percentages are shares of the people."
            if rows["ego_share"].min() < SMALL_GROUP:
                text += f" A strong colour for a group under {SMALL_GROUP:.0%} may rest on little evidence."
        sections.append(
            Section(
                f"Who meets whom, by {name}",
                text,
                pictures,
                4 if groups <= 4 else 2 if matrix_size(groups)[1] < 4 else 1,
            )
        )
    return sections


def local_exposures(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """From one variable's rows of `local_mixing`, those of each large group with the largest group, under one kind.

    That kind is `total` where it has estimates, or else `geographical`, or else the first that has any.
    """
    egos = largest_groups(rows)[:MOST_EGOS]
    rows = rows[rows["alter"].isin(egos[:1]) & rows["ego"].isin(egos)]
    kinds = estimated_kinds(rows, "exposure")
    for kind in [*(kind for kind in ("total", "geographical") if kind in kinds), *kinds][:1]:
        for ego in egos:
            own = rows[(rows["kind"] == kind) & (rows["ego"] == ego)]
            if own["exposure"].notna().any():
                yield own


def exposure_span(rows: pd.DataFrame) -> str:
    """One frame of `local_exposures` in a sentence."""
    shares, (ego, alter, kind) = rows["exposure"].dropna(), rows[["ego", "alter", "kind"]].iloc[0]
    return (
        f"Among the friends of {ego}, the share of {alter} ({kind}) runs from {shares.min():.0%} to {shares.max():.0%} "
        f"over {counted(len(shares), 'region')}, with a median of {shares.median():.0%}."
    )


def decomposition_pictures(frame: pd.DataFrame) -> list[Picture]:
    """The stacked parts of a result of `decompose`, and the index inside each part where there are few."""
    frame = with_values(frame, "contribution")
    if frame.empty:
        return []
    blocks = named_series(frame)
    lines = int((frame["component"] == "total").sum()) + len(blocks) * (len(blocks) > 1)
    level = frame.loc[frame["level"] != "", "level"].iloc[0]
    caption = "The parts of each bar add up to that kind's segregation, S. The percentage is the share between."
    if only_range(frame, "contribution").any():
        caption += " A kind without an estimate has a thin, hollow bar for the range of each part."
    found = [bars(f"Between and within {level}", partial(segregation_figures.decomposition, frame), lines, caption)]
    for name, rows in blocks[:MOST_FINDINGS]:
        parts = rows[(rows["component"] == "within") & (rows["level"] == level) & (rows["part"] != "")]
        draw, caption = partial(segregation_figures.within_parts, rows), f"Inside each {level}, on its own shares."
        if parts["part"].nunique() <= MOST_PARTS:
            found.append(bars(f"{name} within {level}", draw, len(parts) + parts["kind"].nunique(), caption))
    return [picture for picture in found if picture]
