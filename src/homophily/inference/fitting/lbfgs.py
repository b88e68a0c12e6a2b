"""L-BFGS (Nocedal and Wright 2006, chapter 7), with a given Cholesky factor for its starting matrix."""

from collections import deque

import numpy as np
from scipy.linalg import cho_solve

from homophily.inference.fitting.log_posterior import LogPosterior
from homophily.inference.model.log_mean import Tangent
from homophily.support.arrays import Floats

STEPS_PER_ROUND = 8
RESOLUTION = 0.02
"""Single precision hides smaller changes of the log posterior."""
LONGEST_STEP = 0.7
"""Of any named parameter but the intercept. Social distances act exponentially, so a longer one overshoots."""


class Lbfgs:
    """Maximises a log posterior in rounds, and keeps what it has learned of the curvature between them."""

    def __init__(self) -> None:
        self._history: deque[tuple[Floats, Floats]] = deque(maxlen=24)
        """Recent steps, each with the fall in the gradient over it."""

    def run(self, target: LogPosterior, at: Tangent, cholesky: Floats, enough: float) -> tuple[Tangent, float, int]:
        """One round. Returns where it ends, the squared length of the step that remains, and the steps taken."""
        gradient = target.gradient(at)
        for taken in range(STEPS_PER_ROUND + 1):
            step = self._direction(gradient, cholesky)
            remaining = float(step @ gradient)
            if remaining < enough or taken == STEPS_PER_ROUND:
                break
            trial = _line_search(target, at, step, remaining)
            if trial is None:
                self._history.clear()
                break
            later = target.gradient(trial)
            moved, fall = trial.parameters - at.parameters, gradient - later
            if moved @ fall > 0.02 * abs(moved @ gradient):
                self._history.append((moved, fall))
            at, gradient = trial, later
        return at, remaining, taken

    def _direction(self, gradient: Floats, cholesky: Floats) -> Floats:
        """The two-loop recursion."""
        step, shares = gradient.copy(), []
        for moved, fall in reversed(self._history):
            shares.append(moved @ step / (moved @ fall))
            step -= shares[-1] * fall
        step = cho_solve((cholesky.T, False), step, check_finite=False)
        for (moved, fall), share in zip(self._history, reversed(shares), strict=True):
            step += (share - fall @ step / (moved @ fall)) * moved
        return step


def _line_search(target: LogPosterior, at: Tangent, step: Floats, slope: float) -> Tangent | None:
    """Backtracking: go along `step` as far as still gains, or return None if no distance does."""
    before, named = target.value(at), dict(zip(target.model.prior.names, step, strict=False))
    size = min(1.0, LONGEST_STEP / max(1e-9, *(abs(move) for name, move in named.items() if name != "intercept")))
    for _ in range(8):
        trial = target.model.tangent(at.parameters + size * step)
        gain = float(np.nan_to_num(target.value(trial) - before, nan=-np.inf))
        if gain > 0.05 * size * slope - RESOLUTION:
            return trial
        # To the top of the parabola through what is known of this line.
        size *= float(np.clip(size * slope / (2 * (size * slope - gain)), 0.15, 0.6))
    return None
