"""Anderson acceleration of x = step(x), for the scalings that balance a kernel or fit a log-linear model."""

from collections.abc import Callable

import numpy as np

from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError

_MEMORY = 8
_LONGEST_LEAP = 5.0


def fixed_point(step: Callable[[Floats], Floats], start: Floats, tolerance: float, what: str) -> Floats:
    """Iterate on a vector of logarithms until no entry moves by more than `tolerance`.

    Anderson acceleration extrapolates from the last few steps, and starts afresh when that makes matters worse.
    """
    images: list[Floats] = []
    moves: list[Floats] = []
    point, best = start, np.inf
    for _ in range(2000):
        image = step(point)
        move = image - point
        if np.abs(move).max() <= tolerance:
            return image
        size = float(np.linalg.norm(move))
        if len(images) > 1 and size > 2 * best:
            point, images, moves, best = images[-1], [], [], np.inf
            continue
        images, moves, best = [*images[-_MEMORY:], image], [*moves[-_MEMORY:], move], min(best, size)
        point = image
        if len(moves) > 1:
            changes = np.diff(moves, axis=0)
            blend = np.linalg.lstsq(changes @ changes.T, changes @ move, rcond=1e-13)[0]
            leap = blend @ np.diff(images, axis=0)
            point = image - leap / max(1.0, np.abs(leap).max() / _LONGEST_LEAP)
    raise ConvergenceError(f"{what} did not converge.")
