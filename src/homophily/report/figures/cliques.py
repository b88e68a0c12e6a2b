"""Figures of homophily by clique size, and of clique compositions."""

from typing import TYPE_CHECKING

import pandas as pd

from homophily.report.figures.marks import RASTER_ABOVE, heading, legend_above, log_axis, short
from homophily.report.figures.style import GREY, axes, colour, literal, marker
from homophily.report.rows import require_columns
from homophily.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEW_CLIQUES = 30
"""A size with fewer cliques is drawn hollow, and left out of a report's findings if two sizes have more."""
_MOST_NAMED = 8


def homophily_by_size(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """h_c against clique size, with its intervals and, if there is one, the range under shuffled labels.

    A size with fewer than 30 cliques has a hollow marker.

    Args:
        frame: A result of `clique_homophily`. More than eight networks are drawn in grey under their mean.
        ax: Where to draw; by default on a new figure.
    """
    require_columns(frame, ("variable", "size", "homophily"), "clique_homophily")
    ax = axes(ax)
    frame = frame.dropna(subset="size").astype({"size": int})
    mean = ""
    if "network" in frame and frame["network"].nunique() > _MOST_NAMED:
        mean = f", mean of {frame['network'].nunique()} networks"
        for _, rows in frame.groupby(["network", "variable"]):
            ax.plot(rows["size"], rows["homophily"], color=GREY, linewidth=0.6, alpha=0.5)
        frame = frame.groupby(["variable", "size"], as_index=False)["homophily"].mean()
    keys = [key for key in ("network", "variable") if key in frame and frame[key].nunique() > 1] or ["variable"]
    curves, hollow = frame.groupby(keys, sort=False), False
    for series, (names, rows) in enumerate(curves):
        x = rows["size"] + 0.4 * (series - (curves.ngroups - 1) / 2) / curves.ngroups  # So that intervals stand apart.
        own, shape, label = colour(series), marker(series), short(", ".join(map(str, names))) + mean
        ax.plot(x, rows["homophily"], marker=shape, markersize=4, color=own, label=label)
        if "cliques" in rows and (few := rows["cliques"] < FEW_CLIQUES).any():
            ax.plot(x[few], rows["homophily"][few], shape, markersize=4, color=own, markerfacecolor="white", zorder=3)
            hollow = True
        if "low" in rows:
            ax.vlines(x, rows["low"], rows["high"], color=own, linewidth=1, alpha=0.6)
        if "chance_low" in rows:
            ax.fill_between(x, rows["chance_low"], rows["chance_high"], color=own, alpha=0.15, linewidth=0)
    if "chance_low" in frame:
        ax.fill([], [], color=GREY, alpha=0.3, linewidth=0, label="shuffled labels")
    if hollow:
        ax.plot([], [], "o", markersize=4, color=GREY, markerfacecolor="white", label=f"under {FEW_CLIQUES} cliques")
    ax.axhline(0, color=GREY, linewidth=0.8, zorder=0)
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="Clique size", ylabel="Homophily" + ", with its 95% interval" * ("low" in frame))
    legend_above(ax, 3 if max(map(len, ax.get_legend_handles_labels()[1]), default=0) <= 18 else 2)
    return ax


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
    size = int((cliques.drop(2, errors="ignore") if len(cliques) > 1 else cliques).idxmax()) if size is None else size
    if size not in cliques.index:
        raise InputError(f"There are no cliques of {size}. The sizes are {cliques.index.tolist()}.")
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
