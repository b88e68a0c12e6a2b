"""Figures that compare many networks, and the figure of `preference`."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from homophily.report.figures.intervals import AxisReach, interval_lines, reach_of
from homophily.report.figures.marks import INK, bar_rows, legend_above, log_axis, measure_name, short
from homophily.report.figures.style import GREY, axes, colour, literal, marker
from homophily.report.rows import network_names, require_columns, require_values, series, varying
from homophily.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_LISTED = 30
"""More networks than this are put in order, and go without names."""
_CHANCE: dict[str, Any] = {"color": INK, "markerfacecolor": "white", "markeredgewidth": 0.6}
_SERIES = ("variable", "kind", "divergence", "index", "measure", "component", "level", "group", "other")


def networks(
    frame: pd.DataFrame, *, value: str = "segregation", title: str | None = None, ax: Axes | None = None
) -> Axes:
    """One estimate for each network with its interval, and the median of the networks as a dashed line.

    Each variable, kind or index has its own colour. More than 30 networks are put in the order of the first of these.

    Args:
        frame: A result with `by`, or of several networks, such as that of `segregation`, `indices` or `preference`.
        value: The column to draw, which should be the one that `low` and `high` belong to. A `ratio` gets a log axis.
        title: The title of the axis; by default the column's name.
        ax: Where to draw; by default on a new figure.
    """
    require_columns(frame, ("variable", value), "a measure with `by`")
    rows = frame.assign(_network=network_names(frame), **_ends(frame, value))
    require_values(rows, value)
    names, rows = pd.Index(rows["_network"].unique()), rows[rows[value].notna()]
    keys = [key for key in _SERIES if key in rows and rows[key].nunique(dropna=False) > 1]
    if rows.duplicated(["_network", *keys]).any():
        raise InputError("This figure needs one row for each network and variable, kind or index. Keep fewer rows.")
    curves, listed = list(series(rows, keys)), len(names) <= MOST_LISTED
    if listed:
        ax, _, y = bar_rows(ax, [("", pd.DataFrame({"name": names}))], "name")
        for height in y[~names.isin(rows["_network"])]:
            ax.text(0.01, height, "no estimate", transform=ax.get_yaxis_transform(), va="center", style="italic")
        ax.hlines(y[1:] - 0.5, 0, 1, transform=ax.get_yaxis_transform(), color="#E4E4E4", linewidth=0.6, zorder=0)
    else:
        ax, names = axes(ax), pd.Index(curves[0][1].sort_values(value)["_network"]).union(names, sort=False)
        y = np.arange(len(names)) + 1.0
        ax.set_ylabel("Networks, in order")
    reach, step, scale = _reach(rows, value), 0.7 / len(curves), 1 if listed else 0.45
    for index, (name, own) in enumerate(curves):
        at = y[names.get_indexer(own["_network"])] + step * (index - (len(curves) - 1) / 2)
        interval_lines(ax, at, own["low"], own["high"], reach, color=colour(index), linewidth=1.3 * scale)
        label = short(name.strip(", ")) or "estimate"
        ax.plot(own[value], at, marker(index), color=colour(index), markersize=4.5 * scale, label=label)
        ax.axvline(own[value].median(), color=colour(index), linewidth=0.8, linestyle="--", zorder=0)
        if "chance" in own:
            ax.plot(own["chance"], at, "d", markersize=3.5 * scale, zorder=1, **_CHANCE)
    ax.plot([], [], "--", color=GREY, linewidth=0.8, label="median")
    if "chance" in rows and rows["chance"].notna().any():
        ax.plot([], [], "d", markersize=3.5, label="chance", **_CHANCE)
    _finish(ax, rows, value, measure_name(rows, value) if title is None else literal(title))
    return ax


def preference(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """How many times as likely a tie is within a group as across groups, on a log axis, with its interval.

    Args:
        frame: A result of `preference`. Each value of `by` gets its own block of rows.
        ax: Where to draw; by default on a new figure.
    """
    require_columns(frame, ("variable", "ratio"), "preference")
    frame = frame.assign(**_ends(frame, "ratio"))
    require_values(frame, "ratio")
    parts = frame[[name for name in ("variable", "group") if name in frame]].astype(object).fillna("").astype(str)
    if "effect" in frame:
        parts["effect"] = np.where(frame["effect"] == "closer", "one unit closer", "")
    frame = frame.assign(_name=[", ".join(filter(None, row)) for row in parts.to_numpy()])
    frame = frame.iloc[np.argsort(frame["variable"].factorize()[0], kind="stable")]
    ax, rows, y = bar_rows(ax, series(frame, varying(frame)), "_name")
    known = rows["ratio"].between(0, np.inf, inclusive="neither").to_numpy()
    for height, ratio in zip(y[~known], rows["ratio"][~known], strict=True):
        text = "no estimate" if np.isnan(ratio) else f"{ratio:g}"
        ax.text(0.01, height, text, transform=ax.get_yaxis_transform(), va="center", style="italic")
    drawn, y = rows[known], y[known]
    interval_lines(ax, y, drawn["low"], drawn["high"], _reach(drawn, "ratio"), color=colour(0), linewidth=1.4)
    ax.plot(drawn["ratio"], y, "o", color=colour(0), markersize=5, label="estimate")
    _finish(ax, rows, "ratio", "Factor on the rate of ties")
    return ax


def _ends(frame: pd.DataFrame, value: str) -> dict[str, pd.Series]:
    """`low` and `high` under both of their names, and missing where the result has none."""
    ends = frame.reindex(columns=["low", "high"]).astype(float)
    return {f"{prefix}{end}": column for end, column in ends.items() for prefix in ("", f"{value}_")}


def _reach(rows: pd.DataFrame, value: str) -> AxisReach:
    shown = rows.reindex(columns=[value, "chance"]).to_numpy(float).ravel()
    if value != "ratio":
        return reach_of([0, *shown], rows["low"], rows["high"])
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = reach_of(np.log([1, *shown]), np.log(rows["low"].to_numpy()), np.log(rows["high"].to_numpy()))
    return AxisReach(np.exp(logs.least), np.exp(logs.most))


def _finish(ax: Axes, rows: pd.DataFrame, value: str, title: str) -> None:
    ax.axvline(value == "ratio", color=GREY, linewidth=0.8, zorder=0)
    if value == "ratio":
        log_axis(ax, "x")
    else:
        ax.locator_params(axis="x", nbins=5)
    ax.set_xlabel(title + ",\nwith its 95% interval" * bool((rows["high"] > rows["low"]).any()))
    if len(labels := ax.get_legend_handles_labels()[1]) > 1:
        legend_above(ax, 3 if max(map(len, labels)) <= 16 else 2)
