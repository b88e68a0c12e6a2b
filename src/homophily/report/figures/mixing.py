"""Figures by pair of groups: mixing, degrees and social distances (geo paper, Fig. 5)."""

from collections.abc import Callable
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from homophily.report.figures.intervals import interval_lines
from homophily.report.figures.marks import (
    ONE_LINE,
    bar_rows,
    compact,
    heading,
    intervals,
    kind_colour,
    legend_above,
    name_rows,
    range_bars,
    range_text,
    reach_of_rows,
    short,
    wrapped,
)
from homophily.report.figures.style import DIVERGING, GREY, SEQUENTIAL, axes, colour
from homophily.report.rows import bounds, only_range, require_values, single
from homophily.support.errors import InputError
from homophily.support.wording import listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_WRITTEN = 8
"""Up to this many groups, each cell holds its number, and no colour bar is needed."""
MOST_NAMED = 50
WIDEST_RATIO = 8.0
"""Ratios beyond this or its inverse take the last colour, so that a tiny group does not bleach the rest."""
_NEUTRAL = "#ECECEC"
_VALUES = {
    "ratio": "Ties over those under random mixing",
    "probability": "Chance of a tie",
    "exposure": "Share of the row's contacts",
    "share": "Share of all tie ends",
}


def mixing(
    frame: pd.DataFrame,
    *,
    variable: str | None = None,
    kind: str | None = None,
    value: str = "ratio",
    ax: Axes | None = None,
) -> Axes:
    """A heat map of who meets whom (geo paper, Fig. 5c-f). All kinds of one variable share a colour scale.

    Each row is named with its share of the people. A ratio whose interval includes 1 is written in brackets. A cell
    with only a range is grey and holds its two ends; beyond eight groups, its two halves take their colours.

    Args:
        frame: A result of `mixing`.
        variable: By default the first.
        kind: By default the first.
        value: `ratio` to random mixing, `probability` (as in the paper), `exposure` or `share`.
        ax: Where to draw; by default on a new figure.
    """
    from matplotlib.colors import LogNorm, Normalize

    if value not in _VALUES:
        raise InputError(f"`value` is one of {listing(_VALUES)}, not {value!r}.")
    kinds = single(frame, ("variable", "kind", "ego", "alter", value), "mixing", variable=variable)
    rows = single(kinds, (), "mixing", kind=kind)
    require_values(rows, value)
    coloured = _coloured(kinds, value)
    positive, unsure = coloured[coloured > 0], None
    if value == "ratio":
        widest = float(np.clip(max(positive.max(), 1 / positive.min()), 1.25, WIDEST_RATIO))
        scale: Any = LogNorm(1 / widest, widest, clip=True)
        if "ratio_low" in rows:
            unsure = (rows["ratio_low"] < 1) & (rows["ratio_high"] > 1)
    else:
        scale = LogNorm(positive.min(), positive.max()) if value == "probability" else Normalize(0, positive.max())
    colours, write = (DIVERGING, _ratio) if value == "ratio" else (SEQUENTIAL, _two_digits)
    ax = _heat_map(ax, rows, value, unsure, scale, colours, write, _VALUES[value])
    heading(ax, rows["variable"].iloc[0], rows["kind"].iloc[0])
    return ax


def distances(frame: pd.DataFrame, *, variable: str | None = None, ax: Axes | None = None) -> Axes:
    """A heat map of the inferred social distances (geo paper, Fig. 5a). One whose interval includes 0 is in brackets.

    Args:
        frame: A result of `Fit.distances`.
        variable: By default the first.
        ax: Where to draw; by default on a new figure.
    """
    from matplotlib.colors import Normalize

    rows = single(frame, ("variable", "ego", "alter", "distance"), "Fit.distances", variable=variable)
    require_values(rows, "distance")
    unsure = (rows["low"] < 0) & (rows["high"] > 0) if "low" in rows else None
    coloured = _coloured(rows, "distance")
    scale = Normalize(coloured.min(), max(coloured.max(), 0.25))  # Noise must not fill the scale.
    ax = _heat_map(ax, rows, "distance", unsure, scale, SEQUENTIAL, "{:z.2f}".format, "Social distance")
    heading(ax, rows["variable"].iloc[0])
    return ax


def distance_intervals(frame: pd.DataFrame, *, variable: str | None = None, ax: Axes | None = None) -> Axes:
    """The social distance of each two groups with its 95% interval, farthest first (geo paper, Fig. 5b).

    Args:
        frame: A result of `Fit.distances`.
        variable: By default the first.
        ax: Where to draw; by default on a new figure.
    """
    rows = single(frame, ("variable", "ego", "alter", "distance", "low", "high"), "Fit.distances", variable=variable)
    require_values(rows, "distance")
    groups = pd.Index(rows["ego"].unique())
    rows = rows[groups.get_indexer(rows["ego"]) <= groups.get_indexer(rows["alter"])]
    rows = rows[(rows["ego"] != rows["alter"]) | (rows["high"] > rows["low"])]
    ax, rows, y = bar_rows(ax, [("", rows.sort_values(["distance", "high"], ascending=False))], "ego")
    gap = "\n" if has_long_names(rows) else " "
    name_rows(ax, y, [f"{short(a, 48)}{gap}~ {short(b, 48)}" for a, b in zip(rows["ego"], rows["alter"], strict=True)])
    ranged = only_range(rows, "distance").to_numpy()
    ends, reach = bounds(rows[~ranged], "distance"), reach_of_rows(rows, "distance")
    interval_lines(ax, y[~ranged], *ends, reach, color=colour(0), linewidth=1.4)
    range_bars(ax, y[ranged], *bounds(rows[ranged], "distance"), colour(0))
    ax.plot(rows["distance"], y, "o", color=colour(0), markersize=5)
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.set_xlabel("Social distance" + (" (hatched: only a range)" if ranged.any() else ", with its 95% interval"))
    ax.locator_params(axis="x", nbins=5)
    ax.spines["left"].set_visible(False)
    heading(ax, rows["variable"].iloc[0])
    return ax


def has_long_names(rows: pd.DataFrame) -> bool:
    """Whether the name of a pair of groups needs two lines."""
    return bool(rows["ego"].astype(str).str.len().max() > ONE_LINE // 2)


def degrees(
    frame: pd.DataFrame, *, variable: str | None = None, kind: str | None = None, ax: Axes | None = None
) -> Axes:
    """The mean number of ties of each group (the bars of the geo paper's Fig. 5c-f).

    Those of a fit without a survey are only model-implied.

    Args:
        frame: A result of `mixing` for a source with ties.
        variable: By default the first.
        kind: By default the first.
        ax: Where to draw; by default on a new figure.
    """
    rows = single(frame, ("variable", "kind", "ego", "mean_degree"), "mixing for ties", variable=variable, kind=kind)
    require_values(rows, "mean_degree")
    ax, rows, y = bar_rows(ax, [("", rows.drop_duplicates("ego"))], "ego")
    kind, ranged = rows["kind"].iloc[0], only_range(rows, "mean_degree").to_numpy()
    ax.barh(y, rows["mean_degree"], 0.7, color=kind_colour(kind), label=kind)
    if "mean_degree_low" in rows and not ranged.all():
        intervals(ax, y[~ranged], *bounds(rows[~ranged], "mean_degree"), reach_of_rows(rows, "mean_degree"))
    range_bars(ax, y[ranged], *bounds(rows[ranged], "mean_degree"), kind_colour(kind))
    ax.set_xlim(left=0)
    ax.set_xlabel(f"Ties per person, by {short(rows['variable'].iloc[0])}")
    legend_above(ax)
    return ax


def _coloured(rows: pd.DataFrame, value: str) -> pd.Series:
    """The numbers that the colour scale must span. Ranges that are written out do not stretch it."""
    estimates = rows[value].dropna()
    if rows["ego"].nunique() <= MOST_WRITTEN and (estimates > 0).any():
        return estimates
    return pd.concat([estimates, *bounds(rows[only_range(rows, value)], value)])


def _heat_map(
    ax: Axes | None,
    rows: pd.DataFrame,
    value: str,
    unsure: pd.Series | None,
    scale: Any,
    colours: str,
    write: Callable[[float], str],
    meaning: str,
) -> Axes:
    groups = pd.Index(pd.concat([rows["ego"], rows["alter"]]).unique())
    ego, alter, size = groups.get_indexer(rows["ego"]), groups.get_indexer(rows["alter"]), len(groups)
    values = rows[value].to_numpy(float)
    ranged = only_range(rows, value).to_numpy()
    low, high = (end.to_numpy() for end in bounds(rows[ranged], value))
    matrix = np.full((size, size), np.nan)
    matrix[ego, alter] = np.maximum(values, scale.vmin)  # A log scale has no colour for 0.
    empty = size > MOST_WRITTEN and bool((values == 0).any()) and value != "distance"
    if empty:  # In the last colour, pairs of small groups without a tie would drown the rest.
        matrix[ego[values == 0], alter[values == 0]] = np.nan
    side = 4.4 + 0.07 * min(max(size - 16, 0), MOST_NAMED - 16) + 1.2 * has_long_names(rows)
    ax, edges = axes(ax, size=(side + 0.6 + 1.0 * (size > MOST_WRITTEN), side)), np.arange(size + 1) - 0.5
    cells = ax.pcolormesh(edges, edges, matrix, cmap=colours, norm=scale, rasterized=size > 2 * MOST_WRITTEN)
    if size <= MOST_WRITTEN:
        cells.set(edgecolor="white", linewidth=1)
        dark = cells.to_rgba(matrix)[..., :3] @ [0.3, 0.59, 0.11] < 0.5
        doubts = np.zeros(len(rows), bool) if unsure is None else unsure.to_numpy()
        for row, column, cell, doubt in zip(ego, alter, values, doubts, strict=True):
            if np.isfinite(cell):
                text, ink = f"({write(cell)})" if doubt else write(cell), "white" if dark[row, column] else "black"
                font = "small" if size <= 5 else "x-small"
                ax.text(column, row, text, ha="center", va="center", color=ink, fontsize=font, in_layout=False)
        _written_ranges(ax, ego[ranged], alter[ranged], low, high, write, size)
        meaning += " (grey: only a range)" * bool(ranged.any())
        ax.set_xlabel(fill(meaning, 24 if size <= 4 else 48), fontsize="small")
    else:
        if empty:
            ax.patch.set(hatch="//////", edgecolor="#C8C8C8", linewidth=0)
        meaning += " (hatched: none)" * empty
        if ranged.any():
            _split_cells(ax, ego[ranged], alter[ranged], low, high, scale, colours)
            meaning += "\n(split: the two ends of a range)"
            values = np.concatenate([values, low, high])
        bar = ax.figure.colorbar(cells, ax=ax, format=lambda tick, _: compact(tick), shrink=0.7)
        bar.set_label(meaning, fontsize="small")
        bar.minorticks_off()
        if value == "ratio":
            least = "≤ " * bool((values < scale.vmin).any()) + _ratio(scale.vmin)
            most = "≥ " * bool((values > scale.vmax).any()) + _ratio(scale.vmax)
            bar.set_ticks([scale.vmin, 1, scale.vmax], labels=[least, "1", most])
    _name_groups(ax, groups if size <= MOST_NAMED else groups[:0], rows)
    ax.set(ylim=(size - 0.5, -0.5), aspect="equal")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def _written_ranges(
    ax: Axes,
    ego: np.ndarray,
    alter: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    write: Callable[[float], str],
    size: int,
) -> None:
    if not len(ego):
        return
    ax.bar(alter, 1, 1, ego - 0.5, color=_NEUTRAL, edgecolor="white", linewidth=1)
    font: dict[str, Any] = {"fontsize": "small" if size <= 3 else "x-small", "linespacing": 1.1, "in_layout": False}
    for row, column, least, most in zip(ego, alter, low, high, strict=True):
        ax.text(column, row, range_text(least, most, write), ha="center", va="center", color="black", **font)


def _split_cells(
    ax: Axes, ego: np.ndarray, alter: np.ndarray, low: np.ndarray, high: np.ndarray, scale: Any, colours: str
) -> None:
    """Colour the lower left triangle of each cell by `low`, and the upper right one by `high`."""
    from matplotlib.collections import PolyCollection

    centres = np.column_stack([alter, ego])[:, None]
    for corner, ends in (((-0.5, 0.5), low), ((0.5, -0.5), high)):
        triangles = list(centres + np.array([(-0.5, -0.5), corner, (0.5, 0.5)]))
        shown = np.maximum(ends, scale.vmin)
        ax.add_collection(PolyCollection(triangles, array=shown, cmap=colours, norm=scale, rasterized=True))


def _name_groups(ax: Axes, groups: pd.Index, rows: pd.DataFrame) -> None:
    size = len(groups)
    names = [wrapped(name, 24) if size <= MOST_WRITTEN else short(name) for name in groups]
    font: dict[str, Any] = {"fontsize": "small" if size <= 16 else "x-small" if size <= 24 else "xx-small"}
    level = sum(map(len, names)) + size < 30 and max(map(len, names), default=0) * size < 30
    slant = {"rotation": 45} if size <= 16 else {"rotation": 90, "va": "center"}
    turned: dict[str, Any] = {} if level else {**slant, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(size), names, linespacing=1, **font, **turned)
    if "ego_share" in rows:
        shares = rows.groupby("ego", observed=True)["ego_share"].first().reindex(groups)
        names = [name + _percentage(share) for name, share in zip(names, shares, strict=True)]
    ax.set_yticks(range(size), names, linespacing=1, **font)


def _percentage(share: float) -> str:
    if np.isnan(share):
        return ""
    return " (<0.1%)" if share < 0.001 else f" ({share:.1%})" if share < 0.0995 else f" ({share:.0%})"


def _ratio(value: float) -> str:
    return f"{value:.0f}" if value >= 9.95 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def _two_digits(value: float) -> str:
    return compact(float(f"{value:.2g}")) if value >= 0.001 or not value else f"{value:.1e}".replace("e-0", "e-")
