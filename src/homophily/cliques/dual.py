"""Matching the mean statistics of an exponential family, by Newton's method on the convex dual."""

from collections.abc import Callable

import numpy as np

from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError

Moments = Callable[[Floats], tuple[float, Floats, Floats]]
"""From parameters [p] to log Z, the statistics' mean [p] and their covariance [p, p]."""

_TOLERANCE, _ACCEPTED, _MOST_STEPS = 1e-13, 1e-9, 500


def listed_chances(statistics: Floats, log_base: Floats, parameters: Floats) -> tuple[float, Floats]:
    """log Z and the log chances [k] of a family whose outcomes are listed, with their `statistics` [k, p]."""
    log_weights = log_base + statistics @ parameters
    peak = log_weights.max()
    log_z = peak + np.log(np.exp(log_weights - peak).sum())
    return log_z, log_weights - log_z


def listed_moments(statistics: Floats, log_base: Floats) -> Moments:
    """The moments of such a family."""

    def moments(parameters: Floats) -> tuple[float, Floats, Floats]:
        log_z, log_chances = listed_chances(statistics, log_base, parameters)
        chances = np.exp(log_chances)
        mean = chances @ statistics
        centred = statistics - mean
        return log_z, mean, (centred.T * chances) @ centred

    return moments


def match_moments(moments: Moments, target: Floats, start: Floats) -> Floats:
    """The parameters that minimise log Z - parameters . target. Statistics are shares, and may be redundant.

    Steps are damped as by Levenberg and Marquardt: far from the answer nearly all weight can lie on one composition,
    and the covariance is then no guide.
    """
    parameters, damping = start, 1e-6
    log_z, mean, covariance = moments(parameters)
    for _ in range(_MOST_STEPS):
        gap = np.abs(target - mean).max()
        if gap < _TOLERANCE:
            break
        step = np.linalg.solve(covariance + (damping * gap + 1e-15) * np.eye(len(target)), target - mean)
        trial = moments(parameters + step)
        gain, promised = step @ target - (trial[0] - log_z), step @ (target - mean) / 2
        lost_in_rounding = promised < 1e-13 * (1 + np.abs(parameters).max())
        if (np.abs(target - trial[1]).max() < gap) if lost_in_rounding else gain > promised / 4:
            parameters, (log_z, mean, covariance), damping = parameters + step, trial, damping / 5
        elif lost_in_rounding and gap < _ACCEPTED:
            break
        else:
            damping = max(8 * damping, 1e-6)
        if damping > 1e12 or parameters @ target - log_z > 1e4:  # No entropy is that far below zero: out of reach.
            break
    gap = np.abs(target - mean).max()
    if not gap < _ACCEPTED:
        raise ConvergenceError(f"The maximum-entropy fit stopped {gap:.1e} away from its constraints.")
    return parameters
