"""The distance grid: the values of x = log(1 + km) at which people are counted."""

from typing import Any, NamedTuple

import numpy as np

from homophily.support.arrays import Floats

POINTS = 48
MARGINS = (0.4, 2.0)
"""How far the grid runs below 0 and beyond the longest pair, to leave room for social distances."""
MOST_CROWDING = 2.5


class Grid(NamedTuple):
    """Points that are even in x + `crowding` * tanh(x), in NumPy or JAX.

    Within a kilometre or two, counts grow much faster in x than farther out. Where regions are that small, the points
    crowd there. Among counties they stay even.
    """

    points: Any
    """[POINTS]"""
    crowding: Any

    @classmethod
    def covering(cls, longest_km: float, radius_km: Floats) -> Grid:
        """For pairs up to this far apart, of regions with these radii."""
        crowding = float(np.clip(4 / np.quantile(radius_km, 0.1) ** 2 - 0.1, 0, MOST_CROWDING))
        fine = np.linspace(-MARGINS[0], np.log1p(max(longest_km, float(radius_km.max()))) + MARGINS[1], 100 * POINTS)
        even = cls(fine, crowding).position(fine)
        return cls(np.interp(np.linspace(0, even[-1], POINTS), even, fine), crowding)

    def position(self, x: Any, xp: Any = np) -> Any:
        """Where x lies, in steps from the first point."""
        at, first, second = (value + self.crowding * xp.tanh(value) for value in (x, self.points[0], self.points[1]))
        return (at - first) / (second - first)

    def edges(self) -> Floats:
        """[POINTS]: halfway from each point to the next."""
        steps = np.diff(self.points)
        return self.points + np.append(steps, steps[-1]) / 2
