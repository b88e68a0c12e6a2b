"""Root finding for many functions at once: the first x in [0, 1] at which each is positive."""

from collections.abc import Callable

import numpy as np

from homophily.support.arrays import Floats, Ints

Functions = Callable[[Floats, Ints], Floats]
"""From points [k] and the numbers of the functions to evaluate there [k], to values [k]."""

SCAN = np.linspace(0, 1, 129)
_POINTS_AT_ONCE, _TOLERANCE = 8, 1e-11


def first_positive(functions: Functions, count: int, scan: Floats) -> Floats:
    """[count] 0 where a function starts positive, and infinity where it never is.

    It is looked at on `scan`, and more closely around each peak there. For rising functions the two ends are enough.
    """
    values, waiting = np.full((count, len(scan)), -np.inf), np.arange(count)
    for first in range(0, len(scan), _POINTS_AT_ONCE):
        if len(waiting):
            points = scan[first : first + _POINTS_AT_ONCE]
            found = functions(np.tile(points, len(waiting)), np.repeat(waiting, len(points)))
            values[waiting, first : first + len(points)] = found.reshape(len(waiting), -1)
            waiting = waiting[(values[waiting] <= 0).all(axis=1)]
    place = np.where((values > 0).any(axis=1), (values > 0).argmax(axis=1), len(scan))
    low, high = scan[np.maximum(place - 1, 0)], np.append(scan, np.inf)[place]

    middle = values[:, 1:-1]
    peaks = (middle > values[:, :-2] + 1e-12) & (middle >= values[:, 2:]) & (np.arange(2, len(scan)) < place[:, None])
    for which, before in reversed(np.argwhere(peaks).tolist()):
        above = _climb(functions, which, scan[before], scan[before + 2])
        if above is not None:
            low[which], high[which] = scan[before], above

    crossing = np.flatnonzero(np.isfinite(high) & (place > 0))
    if len(crossing):
        high[crossing] = _narrow(functions, crossing, low[crossing], high[crossing])
    return np.where(place == 0, 0, high)


def _climb(functions: Functions, which: int, low: float, high: float) -> float | None:
    """A point near a peak at which the function is positive, if there is one."""
    for _ in range(6):
        points = np.linspace(low, high, 9)
        values = functions(points, np.full(len(points), which))
        if (values > 0).any():
            return float(points[(values > 0).argmax()])
        best = np.clip(values.argmax(), 1, len(points) - 2)
        low, high = points[best - 1], points[best + 1]
    return None


def _narrow(functions: Functions, which: Ints, low: Floats, high: Floats) -> Floats:
    """The Illinois method, with a halving at every fourth step in case a function jumps."""
    ends, values = np.array([low, high]), np.array([functions(low, which), functions(high, which)])
    moved = np.full(len(which), -1)
    for step in range(200):
        active = np.flatnonzero(ends[1] - ends[0] > _TOLERANCE)
        if not len(active):
            break
        (left, right), (below, above) = ends[:, active], values[:, active]
        guess = left + (right - left) * (0.5 if step % 4 == 3 else below / (below - above))
        guess = np.clip(guess, left + _TOLERANCE / 3, right - _TOLERANCE / 3)
        found = functions(guess, which[active])
        side = (found > 0).astype(int)
        ends[side, active], values[side, active] = guess, found
        values[1 - side, active] /= np.where(moved[active] == side, 2, 1)
        moved[active] = side
    return ends[1]
