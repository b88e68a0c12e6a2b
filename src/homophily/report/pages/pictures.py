"""The figures that several kinds of report share, with their sizes and captions."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from homophily.report.figures import mixing as mixing_figures
from homophily.report.figures import segregation as segregation_figures
from homophily.report.pages.page import Picture, Section
from homophily.report.rows import select, series, varying
from homophily.report.sentences import MOST_FINDINGS, named_series

PLOT = (4.0, 2.6)
SMALL_PLOT = (2.9, 2.2)
MOST_LINES = 48
"""Longer lists of bars are left to the tables."""
MOST_PARTS, MOST_GROUPS = 5, 200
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
    if rows["segregation"].isna().all():
        return None
    blocks = len(list(series(rows, varying(rows, "variable"))))
    lines = len(rows) + (blocks if rows["kind"].nunique() > 1 else 1)
    caption = "The whole bar is segregation, S. Its solid part is homophily, φ: how much of S brings like together."
    return bars("Segregation by kind", partial(segregation_figures.segregation, rows), lines, caption)


def matrix_size(groups: int) -> tuple[float, float]:
    """Room for a heat map of so many groups."""
    side = max(0.48 * groups, 1.6)
    if groups <= mixing_figures.MOST_WRITTEN:
        return side, side
    side = max(3.6, 0.13 * groups * (groups <= mixing_figures.MOST_NAMED))
    return 1.25 * side, side


def mixing_sections(frame: pd.DataFrame) -> list[Section]:
    """For each variable, a heat map of each kind that has numbers."""
    sections = []
    for name, rows in named_series(frame[frame["ratio"].notna()])[:MOST_FINDINGS]:
        if (groups := rows["ego"].nunique()) > MOST_GROUPS:
            continue
        draw = partial(mixing_figures.mixing, rows)
        pictures = [
            Picture(f"Mixing by {name}, {kind}", partial(draw, kind=kind), matrix_size(groups), _KINDS[kind])
            for kind in rows["kind"].unique()
        ]
        text = (
            "Each cell is the row group's ties with the column group, over those expected under random mixing. Purple "
            "is more and orange is fewer."
        )
        if "ratio_low" in rows and groups <= mixing_figures.MOST_WRITTEN:
            text += " Brackets mean that the interval includes 1."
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


def decomposition_pictures(frame: pd.DataFrame) -> list[Picture]:
    """The stacked parts of a result of `decompose`, and the index inside each part where there are few."""
    frame = frame[frame["contribution"].notna()]
    if frame.empty:
        return []
    blocks = named_series(frame)
    lines = int((frame["component"] == "total").sum()) + len(blocks) * (len(blocks) > 1)
    level = frame.loc[frame["level"] != "", "level"].iloc[0]
    caption = "The parts of each bar add up to that kind's segregation, S. The percentage is the share between."
    found = [bars(f"Between and within {level}", partial(segregation_figures.decomposition, frame), lines, caption)]
    for name, rows in blocks[:MOST_FINDINGS]:
        parts = rows[(rows["component"] == "within") & (rows["level"] == level) & (rows["part"] != "")]
        draw, caption = partial(segregation_figures.within_parts, rows), f"Inside each {level}, on its own shares."
        if parts["part"].nunique() <= MOST_PARTS:
            found.append(bars(f"{name} within {level}", draw, len(parts) + parts["kind"].nunique(), caption))
    return [picture for picture in found if picture]
