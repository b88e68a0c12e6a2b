"""Figures of percolation curves and of grids of thresholds."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from homophily.report.figures.style import SEQUENTIAL, axes, colour, literal, marker
from homophily.report.rows import require_columns
from homophily.support.errors import InputError
from homophily.support.options import flag

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WITHOUT_THRESHOLD = {
    "always": ("#F4C7A8", "always percolates"),
    "never": ("#8C8C8C", "never percolates"),
    "infeasible": ("#E4E4E4", "infeasible"),
}


def percolation_curve(
    frame: pd.DataFrame, *, by_group: bool = False, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """The largest component along a path: theory as a line, over simulation as points.

    Args:
        frame: A result of `percolate`.
        by_group: Add a curve for each group.
        label: The curve's name in the legend. Call again with the same `ax` to compare curves.
        ax: Where to draw; by default on a new figure.
    """
    by_group = flag(by_group, "by_group")
    require_columns(frame, ("x", "theory" if "theory" in getattr(frame, "columns", ()) else "giant"), "percolate")
    ax, frame = axes(ax), frame.sort_values("x")
    groups = dict.fromkeys(name.partition("_")[2] for name in frame.columns if name.startswith(("giant_", "theory_")))
    curves = {"": label or ("all nodes" if by_group else None)} | {f"_{name}": name for name in groups if by_group}
    for suffix, name in curves.items():
        series = len({line.get_gid() for line in ax.lines} - {None})
        style: dict[str, Any] = {"color": colour(series), "gid": f"curve-{series}-{id(ax)}"}
        if f"giant{suffix}" in frame:
            named = "simulation" if name is None else None if "theory" in frame else literal(name)
            points = frame["x"], frame[f"giant{suffix}"], marker(series)
            ax.plot(*points, markersize=4, markerfacecolor="none", label=named, **style)
        if "low" in frame and not suffix:
            ax.vlines(frame["x"], frame["low"], frame["high"], color=colour(series), linewidth=1)
        if f"theory{suffix}" in frame:
            ax.plot(frame["x"], frame[f"theory{suffix}"], label=literal(name or "theory"), **style)
    ax.set(xlabel="x, in the chances to keep a tie", ylabel="Share of nodes in the largest component")
    both = "theory" in frame and "giant" in frame and (by_group or label)
    title = "Lines: theory. Points: simulation" if both else None
    ax.legend(frameon=False, title=title, title_fontsize="small", alignment="left")
    return ax


def threshold_map(frame: pd.DataFrame, *, rotate: bool = False, ax: Axes | None = None) -> Axes:
    """A grid of thresholds as a heat map with contours. Cells without a threshold are coloured by their reason.

    Args:
        frame: A result of `threshold_grid` in which two things vary.
        rotate: Put the overall homophily across, and the smaller size's homophily less the larger's up, as Fig. 4 of
            the clique paper does.
        ax: Where to draw; by default on a new figure.
    """
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    rotate = flag(rotate, "rotate")
    require_columns(frame, ("homophily", "threshold", "status"), "threshold_grid")
    varied = [name for name in frame.columns[: frame.columns.get_loc("homophily")] if frame[name].nunique() > 1]
    if len(varied) != 2 or (rotate and not all(name.startswith("homophily_") for name in varied)):
        raise InputError(f"A map needs two things that vary (two homophilies, to rotate), but here {varied} do.")
    if rotate:
        varied.sort(key=lambda name: -int(name.removeprefix("homophily_")))
    cells = frame.drop_duplicates(varied).sort_values(varied)
    shape = (cells[varied[0]].nunique(), cells[varied[1]].nunique())
    grid = {name: column.to_numpy().reshape(shape) for name, column in cells.items()}
    up, across = (name.replace("homophily_", "Homophily of size ") for name in varied)
    x, y = grid[varied[1]], grid[varied[0]]
    if rotate:
        x, y, across, up = grid["homophily"], x - y, "Overall homophily", f"{across} less that of{up[12:]}"

    ax, corners = axes(ax, size=(5.5, 4.4)), (_corners(x), _corners(y))
    threshold = np.ma.masked_where(grid["status"] != "threshold", grid["threshold"])
    if threshold.count():
        ax.figure.colorbar(ax.pcolormesh(*corners, threshold, cmap=SEQUENTIAL), ax=ax, label="Threshold")
        if np.ptp(threshold.compressed()) > 1e-6:
            inks = ListedColormap(["white", "white", "black"])  # Black over the bright end of the colours.
            ax.contour(x, y, threshold, cmap=inks, linewidths=0.6).clabel(fontsize="x-small")
    reasons = []
    for status, (fill, meaning) in _WITHOUT_THRESHOLD.items():
        if (grid["status"] == status).any():
            ax.pcolormesh(*corners, np.ma.masked_where(grid["status"] != status, x), cmap=ListedColormap([fill]))
            reasons.append(Patch(color=fill, label=meaning))
    if reasons:
        ax.legend(handles=reasons, loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=3, frameon=False)
    ax.set(xlabel=literal(across), ylabel=literal(up))
    return ax


def _corners(centres: np.ndarray) -> np.ndarray:
    """The corners of cells, from their centres: Matplotlib warns when it has to find those of a slanted grid."""
    padded = np.pad(centres, 1, mode="reflect", reflect_type="odd")
    return (padded[1:, 1:] + padded[:-1, 1:] + padded[1:, :-1] + padded[:-1, :-1]) / 4
