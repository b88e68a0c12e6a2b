"""Maximum entropy under given mean statistics, by Newton's method on the convex dual.

Clique compositions, the margins of a changed table and the slow regions of raking are all this one problem.
"""

from collections.abc import Callable

import numpy as np

from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError

type Moments = Callable[[Floats], tuple[float, Floats, Floats]]
"""From parameters [p] to log Z, the statistics' mean [p] and their covariance [p, p]."""

_MOST_STEPS = 500


def match_moments(
    moments: Moments,
    target: Floats,
    start: Floats,
    *,
    scale: Floats | float = 1.0,
    tolerance: float = 1e-13,
    accepted: float = 1e-9,
) -> Floats:
    """The parameters that minimise log Z - parameters . target. Statistics are shares, and may be redundant.

    Steps are damped as by Levenberg and Marquardt: far from the answer nearly all weight can lie on one outcome, and
    the covariance is then no guide.

    Args:
        moments: The family.
        target: The wanted mean of each statistic.
        start: The first parameters.
        scale: What each statistic's gap from its target is relative to.
        tolerance: The gap at which to stop.
        accepted: The gap that will do where rounding hides any further gain.

    Raises:
        ConvergenceError: if the target is out of the family's reach.
    """

    def gap_of(mean: Floats) -> float:
        return float(np.abs((target - mean) / scale).max())

    parameters, damping, ridge = start, 1e-6, np.eye(len(target)) * scale
    log_z, mean, covariance = moments(parameters)
    for _ in range(_MOST_STEPS):
        if (gap := gap_of(mean)) < tolerance:
            break
        step = np.linalg.solve(covariance + (damping * gap + 1e-15) * ridge, target - mean)
        trial = moments(parameters + step)
        gain, promised = step @ target - (trial[0] - log_z), step @ (target - mean) / 2
        lost_in_rounding = promised < 1e-13 * (1 + np.abs(parameters).max())
        if gap_of(trial[1]) < gap if lost_in_rounding else gain > promised / 4:
            parameters, (log_z, mean, covariance), damping = parameters + step, trial, damping / 5
        elif lost_in_rounding and gap < accepted:
            break
        else:
            damping = max(8 * damping, 1e-6)
        if damping > 1e12 or parameters @ target - log_z > 1e4:  # No entropy is that far below zero: out of reach.
            break
    if not (gap := gap_of(mean)) < accepted:
        raise ConvergenceError(f"The maximum-entropy fit stopped {gap:.1e} away from its constraints.")
    return parameters
