"""Figures of the indices: by kind, by scale, and split into parts."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from homophily.report.figures.intervals import arrows, interval_lines
from homophily.report.figures.marks import (
    INK,
    bar_rows,
    heading,
    intervals,
    kind_colour,
    legend_above,
    measure_name,
    number_columns,
    range_bars,
    reach_of_rows,
    short,
    value_texts,
)
from homophily.report.figures.style import GREY, axes, colour, marker
from homophily.report.rows import bounds, only_range, require_values, select, series, single, varying
from homophily.report.sentences import quote_number
from homophily.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PALE = 0.4
_REFERENCES = {
    "placebo_shuffled": ("v", "shuffled placebo"),
    "placebo_smooth": ("^", "smooth placebo"),
    "chance": ("d", "chance"),
    "truth": ("o", "truth"),
}


def segregation(frame: pd.DataFrame, *, divergence: str | None = None, ax: Axes | None = None) -> Axes:
    """A bar for each kind, with its interval and its placebo or chance level (geo paper, Fig. 6A).

    The whole bar is S, and its solid part is the homophily phi; both are written to its right. A column `truth`, if you
    add one, is marked too. A kind with only a range gets a hatched bar between its ends.

    Args:
        frame: A result of `segregation`. Each variable and value of `by` gets its own block of bars.
        divergence: By default the first.
        ax: Where to draw; by default on a new figure.
    """
    frame = select(frame, ("variable", "kind", "segregation", "homophily"), "segregation", divergence=divergence)
    keys = varying(frame, "variable")
    if frame.duplicated([*keys, "kind"]).any():
        raise InputError("This figure needs a result of segregation, with one row for each variable and kind.")
    one_kind = frame["kind"].nunique() == 1
    if keys and one_kind:
        frame, keys = pd.concat(rows.assign(name=name) for name, rows in series(frame, keys)), []
    else:
        frame = frame.assign(name=frame["kind"])
    variable = "" if frame["variable"].nunique() > 1 else str(frame["variable"].iloc[0])
    ax, rows, y = bar_rows(ax, series(frame, keys) if keys else [(variable, frame)], "name")
    _index_bars(ax, rows, y)
    ax.set_xlabel(measure_name(frame) + f", {frame['kind'].iloc[0]}" * one_kind)
    return ax


def within_parts(
    frame: pd.DataFrame, *, variable: str | None = None, level: str | None = None, ax: Axes | None = None
) -> Axes:
    """Segregation inside each larger area or coarser group, by kind (geo paper, Fig. 6B-C).

    Args:
        frame: A result of `decompose`.
        variable: By default the first.
        level: The level whose parts are shown; by default the first.
        ax: Where to draw; by default on a new figure.
    """
    rows = single(frame, ("component", "level", "part", "segregation"), "decompose", variable=variable)
    rows = select(rows[(rows["component"] == "within") & (rows["part"] != "")], ["part"], "decompose", level=level)
    ax, rows, y = bar_rows(ax, series(rows, ["kind"]), "part")
    _index_bars(ax, rows, y)
    variable, level = rows["variable"].iloc[0], rows["level"].iloc[0]
    ax.set_xlabel(f"Segregation by {short(str(variable).removeprefix(f'{level} x '))} within {short(level)}")
    return ax


def _index_bars(ax: Axes, rows: pd.DataFrame, y: np.ndarray) -> None:
    known, ranged = np.isfinite(rows["segregation"].to_numpy(float)), only_range(rows, "segregation").to_numpy()
    for height in y[~known & ~ranged]:
        ax.text(0.01, height, "no estimate", transform=ax.get_yaxis_transform(), va="center", style="italic")
    columns = {"S": "segregation", "φ": "homophily"}
    number_columns(ax, y, {name: value_texts(rows, column, quote_number) for name, column in columns.items()})
    colours, (low, high) = np.array([kind_colour(kind) for kind in rows["kind"]]), bounds(rows, "segregation")
    if known.any():
        ax.barh(y[known], rows["segregation"][known], 0.7, color=colours[known], alpha=_PALE, linewidth=0)
        ax.barh(y[known], rows["homophily"][known].fillna(0), 0.7, color=colours[known], linewidth=0)
        ax.fill([], [], color=GREY, linewidth=0, label="homophily φ")
        ax.fill([], [], color=GREY, linewidth=0, alpha=_PALE, label="the rest of S")
    reach = reach_of_rows(rows, "segregation", "homophily", *_REFERENCES)
    if (high > low)[known].any():
        intervals(ax, y[known], low[known], high[known], reach)
    range_bars(ax, y[ranged], low[ranged], high[ranged], colours[ranged])
    ends = np.fmax(rows["segregation"], reach.cut(high))
    rows, y, ends = rows[known | ranged], y[known | ranged], ends[known | ranged]
    for column, (shape, name) in _REFERENCES.items():
        if column in rows and rows[column].notna().any():
            ax.plot(rows[column], y, shape, color=INK, markerfacecolor="white", markersize=5, label=name, clip_on=False)
            ends = np.fmax(ends, rows[column])
    least, most = np.min(rows["homophily"].fillna(0).to_numpy(), initial=0), np.max(ends.to_numpy(), initial=1e-3)
    ax.set(xlim=(1.05 * least, most + 0.03 * (most - least)))
    ax.locator_params(axis="x", nbins=5)
    legend_above(ax, 4 if len(ax.get_legend_handles_labels()[1]) == 4 else 3)


def decomposition(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each kind's index as a stack of what lies between the parts of each level and within the smallest (Fig. 6A).

    To the right stand the index, and the share of it that lies between parts. A kind with only ranges has no
    stack, but a thin bar for the range of each piece.

    Args:
        frame: A result of `decompose`.
        ax: Where to draw; by default on a new figure.
    """
    frame = select(frame, ("variable", "kind", "component", "level", "part", "contribution"), "decompose")
    whole = frame[(frame["part"] == "") & frame["component"].isin(["between", "within"])]
    require_values(whole, "contribution")
    levels, keys = list(whole["level"].unique()), varying(whole, "variable")
    pieces = [("between", level) for level in levels] + [("within", levels[-1])]
    bars = whole.drop_duplicates([*keys, "kind"])
    ax, bars, y = bar_rows(ax, series(bars, keys), "kind")
    names = bars[[*keys, "kind"]]
    parts = [names.merge(whole[(whole["component"] == c) & (whole["level"] == at)], how="left") for c, at in pieces]
    ranged = np.any([only_range(part, "contribution") for part in parts], axis=0)
    left, step = np.zeros(len(y)), 0.8 / len(pieces)
    for index, ((component, level), part) in enumerate(zip(pieces, parts, strict=True)):
        width = np.where(ranged, 0, part["contribution"].fillna(0))
        hatch = None if component == "within" else ("////", "....", "xxxx")[index % 3]
        own = GREY if component == "within" else colour(index)
        ax.barh(y, width, 0.7, left, color=own, hatch=hatch, edgecolor="white", label=f"{component} {short(level)}")
        range_bars(ax, y[ranged] - 0.4 + step * (index + 0.5), *bounds(part[ranged], "contribution"), own, 0.75 * step)
        left += width
    between = 1 - width / np.where(left > 0, left, np.nan)  # The last piece is the one within.
    shares = [f"{share:z.0%}" if np.isfinite(share) else "" for share in between]
    totals = names.merge(frame[frame["component"] == "total"].drop_duplicates([*keys, "kind"]), how="left")
    totals["contribution"] = np.where(ranged | bars["contribution"].isna(), totals["contribution"], left)
    number_columns(ax, y, {"S": value_texts(totals, "contribution", quote_number), "betw.": shares})
    ax.set_xlabel(
        "Contribution to segregation" + ("" if "variable" in keys else f" by {short(bars['variable'].iloc[0])}")
    )
    ax.locator_params(axis="x", nbins=5)
    legend_above(ax, 2)
    return ax


def scale_profile(frame: pd.DataFrame, *, divergence: str | None = None, ax: Axes | None = None) -> Axes:
    """Segregation against the size of the neighbourhood that people are taken to meet.

    Args:
        frame: A result of `segregation` with several values of `bandwidth_km` or `neighbours`.
        divergence: By default the first.
        ax: Where to draw; by default on a new figure.
    """
    scale = "neighbours" if "neighbours" in getattr(frame, "columns", ()) else "bandwidth_km"
    frame = select(frame, ("variable", scale, "segregation"), "segregation with a kernel", divergence=divergence)
    ax, keys = axes(ax), [key for key in varying(frame, "variable", "kind") if key != scale]
    reach = reach_of_rows(frame, "segregation", "chance")
    for index, (name, rows) in enumerate(series(frame.sort_values(scale, kind="stable"), keys)):
        x, own = rows[scale], colour(index)
        ax.plot(x, rows["segregation"], marker=marker(index), markersize=4, color=own, label=short(name) or "observed")
        if "low" in rows:
            ax.fill_between(x, reach.cut(rows["low"]), reach.cut(rows["high"]), color=own, alpha=0.2, linewidth=0)
            arrows(ax, x, rows["low"], rows["high"], reach, upright=True, color=own)
        if "chance" in rows:
            ax.plot(x, rows["chance"], ":", color=own)
    if "chance" in frame:
        ax.plot([], [], ":", color=INK, label="chance")
    ax.set(xlabel="Nearest regions" if scale == "neighbours" else "Bandwidth (km)", ylabel=measure_name(frame))
    ax.set_ylim(bottom=0)
    if "variable" not in keys:
        heading(ax, frame["variable"].iloc[0])
    ax.legend(frameon=False)
    return ax


def sensitivity(frame: pd.DataFrame, *, variable: str | None = None, ax: Axes | None = None) -> Axes:
    """Each kind's index under other assumptions on who uses the platform, with a line at its fitted value.

    Args:
        frame: A result of `Fit.sensitivity`.
        variable: By default the first.
        ax: Where to draw; by default on a new figure.
    """
    rows = select(frame, ("scenario", "kind", "segregation"), "Fit.sensitivity", variable=variable)
    ax, scenarios, y = bar_rows(ax, [("", rows.drop_duplicates("scenario"))], "scenario")
    ax.hlines(y[1:] - 0.5, 0, 1, transform=ax.get_yaxis_transform(), color="#E4E4E4", linewidth=0.6, zorder=0)
    middle = (rows["kind"].nunique() - 1) / 2
    for index, (kind, own) in enumerate(series(rows, ["kind"])):
        refits = own.set_index("scenario").reindex(scenarios["scenario"])
        values, ranged = refits["segregation"], only_range(refits, "segregation").to_numpy()
        heights = y + 0.18 * (index - middle)  # Total and social are often equal, and one would hide the other.
        ax.plot(values, heights, marker(index), color=kind_colour(kind), markersize=4, label=kind, clip_on=False)
        ax.hlines(heights[ranged], *bounds(refits[ranged], "segregation"), color=kind_colour(kind), linewidth=1.4)
        ax.axvline(values.iloc[0], color=kind_colour(kind), linewidth=0.6, zorder=0)
    ax.set_xlabel(f"Segregation by {short(rows['variable'].iloc[0])} (KL)")
    ax.set_xlim(left=0)
    legend_above(ax, 2)
    return ax


def estimates(frame: pd.DataFrame, *, value: str, label: str, ax: Axes | None = None) -> Axes:
    """Any column of a result as points, with `low` and `high` as their intervals and `chance` beside them.

    A row with only a range gets a hatched bar.

    Args:
        frame: A result such as that of `indices`, `difference` or `split_modularity`.
        value: The column to draw, which should be the one that `low` and `high` belong to.
        label: The column that names each row. A `group` column, where it is filled, is added to the name.
        ax: Where to draw; by default on a new figure.
    """
    frame = select(frame, (value, label), "a measure")
    frame = frame.assign(**{f"{value}_{end}": frame[end] for end in ("low", "high") if end in frame})
    require_values(frame, value)
    parts = frame[[name for name in dict.fromkeys([label, "group", "other"]) if name in frame]].fillna("").astype(str)
    frame = frame.assign(_name=[", ".join(filter(None, row)) for row in parts.to_numpy()])
    keys = [key for key in varying(frame, "variable", "kind", "divergence") if key != label]
    ax, rows, y = bar_rows(ax, series(frame, keys), "_name")
    known, ranged = rows[value].notna().to_numpy(), only_range(rows, value).to_numpy()
    if known.any():
        if "low" in rows:
            ends, reach = bounds(rows[known], value), reach_of_rows(rows, value, "chance")
            interval_lines(ax, y[known], *ends, reach, color=colour(0), linewidth=1.4, label="95% interval")
        ax.plot(rows[value], y, "o", color=colour(0), markersize=5, label="estimate")
    range_bars(ax, y[ranged], *bounds(rows[ranged], value), colour(0))
    if "chance" in rows and rows["chance"].notna().any():
        ax.plot(rows["chance"], y, "d", color=INK, markerfacecolor="white", markersize=5, label="chance")
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.set_xlabel(measure_name(rows, value))
    ax.locator_params(axis="x", nbins=5)
    if len(ax.get_legend_handles_labels()[1]) > 1 or ranged.any():
        legend_above(ax)
    return ax
