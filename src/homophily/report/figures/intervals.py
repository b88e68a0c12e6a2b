"""Intervals in figures. A wild one is cut where the rest of the figure ends, so that it does not set the axis."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from homophily.report.figures.style import GREY
from homophily.support.arrays import Bools, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WILD = 3
"""An interval is wild if it is so many times as wide as the median one, and wider than all estimates lie apart."""
_OVERSHOOT = 0.08
"""A cut interval goes this share of the axis further than all else, to leave room for its arrow."""
GOES_ON = "interval goes on"


@dataclass(frozen=True)
class AxisReach:
    """The part of an axis that a figure needs."""

    least: float
    most: float

    def cut(self, ends: ArrayLike) -> Floats:
        """The ends of intervals, moved inside."""
        return np.clip(np.asarray(ends, float), self.least, self.most)


def reach_of(shown: ArrayLike, low: ArrayLike, high: ArrayLike, *, doubtful: Bools | None = None) -> AxisReach:
    """What holds all that must be `shown`, such as estimates and the line at 0, and the intervals that are not wild.

    Intervals that are `doubtful` count as wild, unless all are.
    """
    shown, low, high = (np.asarray(values, float).ravel() for values in (shown, low, high))
    shown = shown[np.isfinite(shown)]
    tame = np.isfinite(low) & np.isfinite(high) & (high > low)
    if doubtful is not None and (tame & ~doubtful).any():
        tame &= ~doubtful
    if tame.any():
        widths = high[tame] - low[tame]
        typical = np.quantile(widths, 0.5, method="lower")
        tame[tame] = widths <= max(WILD * typical, np.ptp(shown) if len(shown) else 0)
    needed = np.concatenate([shown, low[tame], high[tame]])
    if not len(needed):
        return AxisReach(-np.inf, np.inf)
    margin = _OVERSHOOT * (np.ptp(needed) or 1)
    return AxisReach(needed.min() - margin, needed.max() + margin)


def interval_lines(
    ax: Axes, at: ArrayLike, low: ArrayLike, high: ArrayLike, reach: AxisReach, *, upright: bool = False, **style: Any
) -> None:
    """A line for each interval, across the figure or `upright`. One that is cut at the `reach` ends in an arrow."""
    at, low, high = (np.asarray(values, float) for values in (at, low, high))
    (ax.vlines if upright else ax.hlines)(at, reach.cut(low), reach.cut(high), **style)
    arrows(ax, at, low, high, reach, upright=upright, color=style["color"])


def arrows(
    ax: Axes, at: ArrayLike, low: ArrayLike, high: ArrayLike, reach: AxisReach, *, upright: bool, color: Any
) -> None:
    """An arrowhead wherever an interval goes past the `reach`."""
    at, low, high = (np.asarray(values, float) for values in (at, low, high))
    shapes = ("v", "^") if upright else ("<", ">")
    for beyond, end, shape in ((low < reach.least, reach.least, shapes[0]), (high > reach.most, reach.most, shapes[1])):
        if beyond.any():
            point = (at[beyond], np.full(beyond.sum(), end))
            ax.plot(*(point if upright else point[::-1]), shape, color=color, markersize=4, clip_on=False)
            if GOES_ON not in ax.get_legend_handles_labels()[1]:
                ax.plot([], [], shapes[1], color=GREY, markersize=4, label=GOES_ON)
