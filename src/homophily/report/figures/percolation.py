"""Figures of percolation curves, grids of thresholds, outbreaks and strategies of vaccination."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from homophily.report.figures.marks import INK, bar_rows, legend_above, short
from homophily.report.figures.style import GREY, SEQUENTIAL, axes, colour, literal, marker
from homophily.report.rows import require_columns
from homophily.support.errors import InputError
from homophily.support.options import choice, flag
from homophily.support.wording import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CURVES = 7
"""Beside everybody's, so many of the largest groups are drawn."""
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


def outbreak_course(frame: pd.DataFrame, *, state: str = "infectious", ax: Axes | None = None) -> Axes:
    """The share of people in one state over time: everybody, and the largest groups.

    Args:
        frame: A result of `outbreak` with `show="course"`.
        state: `susceptible`, `exposed`, `infectious` or `recovered`.
        ax: Where to draw; by default on a new figure.
    """
    state = choice(state, "state", ("susceptible", "exposed", "infectious", "recovered"))
    require_columns(frame, ("time", "group", "status", "share", state), "outbreak with show='course'")
    ax, frame = axes(ax), frame.assign(name=row_names(frame))
    everybody, parts = frame[frame["status"] == "all"], frame[frame["status"] != "all"]
    ax.plot(everybody["time"], everybody[state], color=INK, linewidth=2, label="everybody", zorder=3)
    if state == "infectious":
        band = everybody["time"], everybody["low"], everybody["high"]
        ax.fill_between(*band, color=GREY, alpha=0.3, linewidth=0, label="95% of outbreaks")
    largest = parts.groupby("name")["share"].first().nlargest(MOST_CURVES).index
    for series, (name, rows) in enumerate(parts[parts["name"].isin(largest)].groupby("name", sort=False)):
        ax.plot(rows["time"], rows[state], color=colour(series + (series > 5)), linewidth=1.2, label=short(name, 30))
    ax.set(xlabel="Time", ylabel=f"Share {state}", ylim=(0, None))
    ax.locator_params(axis="x", nbins=5)
    legend_above(ax, 3 if all(len(name) <= 14 for name in largest) else 2)
    return ax


def final_sizes(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The share of each group that is infected, as bars, with any range over outbreaks and any theory.

    Args:
        frame: A result of `final_size` or `outbreak`.
        ax: Where to draw; by default on a new figure.
    """
    require_columns(frame, ("group", "status", "infected"), "final_size")
    ax, rows, y = bar_rows(ax, [("", frame.assign(name=row_names(frame)))], "name")
    ax.barh(y, rows["infected"], 0.6, color=colour(5), label="simulation" if "theory" in rows else None)
    if "low" in rows:
        ax.hlines(y, rows["low"], rows["high"], color=INK, linewidth=1.2, label="95% of outbreaks")
    if "theory" in rows:
        ax.plot(rows["theory"], y, "D", color=colour(1), markersize=5, label="theory", clip_on=False)
    ax.set(xlabel="Share ever infected", xlim=(0, None))
    if "low" in rows or "theory" in rows:
        legend_above(ax)
    return ax


def vaccination_strategies(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The share infected under each strategy, as bars under each number of doses.

    Args:
        frame: A result of `vaccination_strategies`.
        ax: Where to draw; by default on a new figure.
    """
    require_columns(frame, ("doses", "strategy", "group", "infected", "low", "high"), "vaccination_strategies")
    named = frame.assign(name=strategy_names(frame))
    blocks = [(counted(doses, "dose") if doses else "", rows) for doses, rows in named.groupby("doses")]
    ax, rows, y = bar_rows(ax, blocks, "name")
    ax.barh(y, rows["infected"], 0.6, color=[GREY if doses == 0 else colour(5) for doses in rows["doses"]])
    ax.hlines(y, rows["low"], rows["high"], color=INK, linewidth=1.2)
    ax.set(xlabel="Share ever infected, with its 95% interval", xlim=(0, None))
    return ax


def row_names(frame: pd.DataFrame) -> list[str]:
    """What to call each row of `final_size` or `outbreak`. The status is named only where there is a vaccine."""
    has_vaccine = (frame["status"] == "vaccinated").any()
    names = []
    for group, status in zip(frame["group"], frame["status"], strict=True):
        parts = [str(group)] * bool(pd.notna(group) and group != "") + [status] * bool(has_vaccine)
        names.append("everybody" if status == "all" else ", ".join(parts))
    return names


def strategy_names(frame: pd.DataFrame) -> list[str]:
    """What to call each row of `vaccination_strategies`."""
    names = {"none": "no vaccine", "random": "at random", "degree": "most ties first"}
    pairs = zip(frame["strategy"], frame["group"], strict=True)
    return [names.get(strategy, f"group {group} first") for strategy, group in pairs]
