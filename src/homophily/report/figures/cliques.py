"""Figures of homophily by clique size, and of clique compositions."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from homophily.report.figures.intervals import interval_lines, reach_of
from homophily.report.figures.marks import RASTER_ABOVE, heading, legend_above, log_axis, short
from homophily.report.figures.style import GREY, axes, colour, literal, marker
from homophily.report.rows import network_names, require_columns, select, series
from homophily.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEW_CLIQUES = 30
"""A size with fewer cliques is drawn hollow, and left out of a report's findings if two sizes have more."""
MOST_CURVES = 8


def homophily_by_size(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """h_c against clique size, with its intervals and, if there is one, the range under shuffled labels.

    A size with fewer than 30 cliques has a hollow marker, and its interval does not stretch the axis.

    Args:
        frame: A result of `clique_homophily`. With more than eight curves, the networks are drawn faintly under
            their mean.
        ax: Where to draw; by default on a new figure.
    """
    require_columns(frame, ("variable", "size", "homophily"), "clique_homophily")
    ax = axes(ax)
    frame = frame.dropna(subset="size").astype({"size": int})
    frame = frame.assign(_network=network_names(frame), _few=frame.get("cliques", np.inf) < FEW_CLIQUES)
    keys = [key for key in ("_network", "variable", "group") if key in frame and frame[key].nunique() > 1]
    mean = ""
    if "_network" in keys and frame.groupby(keys).ngroups > MOST_CURVES:
        keys, mean = keys[1:] or ["variable"], f", mean of {frame['_network'].nunique()} networks"
        frame = _faint_networks(ax, frame, keys)
    ends = frame.reindex(columns=["low", "high", "chance_low", "chance_high"]).to_numpy(float)
    few = np.tile(frame["_few"].to_numpy(bool), 2)
    reach = reach_of([0, *frame["homophily"]], ends[:, ::2].T, ends[:, 1::2].T, doubtful=few)
    curves = list(series(frame, keys or ["variable"]))
    for index, (name, rows) in enumerate(curves):
        x = rows["size"] + 0.4 * (index - (len(curves) - 1) / 2) / len(curves)  # So that intervals stand apart.
        own, shape, hollow = colour(index), marker(index), rows["_few"].to_numpy(bool)
        ax.plot(x, rows["homophily"], marker=shape, markersize=4, color=own, label=short(name) + mean)
        if hollow.any():
            ax.plot(x[hollow], rows["homophily"][hollow], shape, markersize=4, color=own, mfc="white", zorder=3)
        if "low" in rows:
            interval_lines(ax, x, rows["low"], rows["high"], reach, upright=True, color=own, linewidth=1, alpha=0.6)
        if "chance_low" in rows:
            band = reach.cut(rows["chance_low"]), reach.cut(rows["chance_high"])
            ax.fill_between(x, *band, color=own, alpha=0.15, linewidth=0)
    if "chance_low" in frame:
        ax.fill([], [], color=GREY, alpha=0.3, linewidth=0, label="shuffled labels")
    if few.any():
        ax.plot([], [], "o", markersize=4, color=GREY, markerfacecolor="white", label=f"under {FEW_CLIQUES} cliques")
    ax.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Clique size", ylabel="Homophily" + ", with its 95% interval" * ("low" in frame))
    legend_above(ax, 3 if max(map(len, ax.get_legend_handles_labels()[1]), default=0) <= 18 else 2)
    return ax


def _faint_networks(ax: Axes, frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Draw each network's curve, and return their means by size for each combination of `keys`."""
    curves = list(series(frame, keys))
    for index, (_, own) in enumerate(curves):
        for _, rows in series(own, ["_network"]):
            faint = colour(index) if len(curves) > 1 else GREY
            ax.plot(rows["size"], rows["homophily"], color=faint, linewidth=0.6, alpha=0.4)
    means = [
        own.groupby([*keys, "size"], as_index=False).agg(homophily=("homophily", "mean"), _few=("_few", "all"))
        for _, own in curves
    ]
    return pd.concat(means, ignore_index=True)


def affinity(
    frame: pd.DataFrame, *, variable: str | None = None, size: int | None = None, ax: Axes | None = None
) -> Axes:
    """Each group's affinities over their baselines at one clique size, on a log axis. A ratio of 0 is not drawn.

    Args:
        frame: A result of `clique_affinity`. With several networks, each has a curve in its group's colour.
        variable: By default the first.
        size: The clique size; by default the one above 2 that has the most cliques.
        ax: Where to draw; by default on a new figure.
    """
    frame = select(
        frame, ("variable", "group", "size", "members", "cliques", "ratio"), "clique_affinity", variable=variable
    )
    size, ax = _chosen_size(frame.groupby("size")["cliques"].sum(), size), axes(ax)
    frame = frame[frame["size"].isin([size])].astype({"members": int})
    for index, (name, own) in enumerate(series(frame.assign(_network=network_names(frame)), ["group"])):
        for place, (_, rows) in enumerate(series(own, ["_network"])):
            points, label = (rows["members"], rows["ratio"].where(rows["ratio"] > 0)), None if place else short(name)
            ax.plot(*points, marker=marker(index), markersize=4, linewidth=1, color=colour(index), label=label)
    ax.axhline(1, color=GREY, linewidth=0.8, zorder=0)
    log_axis(ax, "y")
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel=f"Members of the own group, in cliques of {size}", ylabel="Affinity over its baseline")
    legend_above(ax)
    return ax


def _chosen_size(cliques: pd.Series, size: int | None) -> int:
    """The size asked for, or else the commonest above 2, given the number of cliques by size."""
    if size is None:
        return int((cliques.drop(2, errors="ignore") if len(cliques) > 1 else cliques).idxmax())
    if size not in cliques.index:
        raise InputError(f"There are no cliques of {size}. The sizes are {cliques.index.tolist()}.")
    return size


def compositions(frame: pd.DataFrame, *, size: int | None = None, ax: Axes | None = None) -> Axes:
    """The observed compositions of one clique size against the maximum-entropy fit.

    Two groups give bars under a line. More give a point for each composition, observed against fitted.

    Args:
        frame: A result of `clique_compositions`, with `fit=True` for the fit.
        size: The clique size; by default the one above 2 that has the most cliques.
        ax: Where to draw; by default on a new figure.
    """
    require_columns(frame, ("size", "cliques", "share"), "clique_compositions")
    cliques = frame.groupby("size")["cliques"].sum()
    size = _chosen_size(cliques, size)
    rows, groups = frame[frame["size"] == size], [name for name in frame.columns if name.startswith("n_")]
    if len(groups) > 2:
        require_columns(frame, ("share", "fitted"), "clique_compositions with fit=True")
    ax = axes(ax)
    if len(groups) == 2:
        ax.bar(rows[groups[0]], rows["share"], color=colour(5), label="observed")
        if "fitted" in rows:
            ax.plot(rows[groups[0]], rows["fitted"], "o--", color=colour(1), markersize=4, label="maximum entropy")
        ax.locator_params(axis="x", integer=True)
        ax.margins(y=0.25)  # Room for the legend.
        ax.set(xlabel=literal(f"Members in group {groups[0].removeprefix('n_')}"), ylabel="Share of cliques")
    else:
        points, many = (rows["fitted"], rows["share"], "o"), len(rows) > RASTER_ABOVE
        ax.plot(*points, color=colour(0), markersize=3, alpha=0.6, label="a composition", rasterized=many)
        ends = [rows["share"].min(), rows["share"].max()]
        ax.plot(ends, ends, "--", color=colour(1), label="a perfect fit")
        log_axis(ax, "x", "y")
        ax.set(xlabel="Share of cliques under maximum entropy", ylabel="Observed share")
    heading(ax, f"{cliques[size]:,} cliques of {size}")
    ax.legend(frameon=False, fontsize="small")
    return ax
