"""Fitting a `TieModel` by Poisson maximum likelihood, with Newton's method and conjugate gradients.

Products with the Hessian come from complex-step differentiation (Squire and Trapp 1998), which is exact to rounding:
the imaginary part of f(x + ihv) is h times the derivative of f along v. So the Hessian itself is never held.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from homophily.measures.core.tie_model import Expected, TieModel
from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError

type Status = Literal["finite", "zero", "infinite", "unidentified"]

_PRIOR = 1e-6
"""The precision of a normal prior on every parameter, where one tie gives about 1. It moves no finite estimate, but
makes the maximum exist. Its share of a parameter's variance then tells what the ties say: about 1e-6 if they fix it,
1 if they say nothing, and 1 / (1 + its size), or 0.03 to 0.1, if they push it toward infinity."""
_PUSHED, _UNINFORMED = 0.01, 0.5
_STEP = 1e-30
_LONGEST_MOVE = 3.0
_MOST_STEPS = 200


@dataclass(frozen=True)
class RatioInfluence:
    """How one log ratio responds to the ties: a tie raises it by the linear predictor of these effects."""

    status: Status
    parameters: Floats
    region_effects: Floats
    expected: Floats
    """[cells]: the total of that over the ties that a cell's people are expected to send and receive."""


class TieFit:
    """The estimate of a model's `parameters`, and the ties `expected` under it."""

    def __init__(self, model: TieModel) -> None:
        self.model, self.parameters = model, model.start()
        self.expected = model.expected(self.parameters)
        for _ in range(_MOST_STEPS):
            gradient = self._gradient(self.parameters, self.expected)
            step = self._solve(gradient, 1e-3)
            slope = gradient @ step
            self._move(step / max(1.0, np.abs(step).max() / _LONGEST_MOVE), gradient)
            if slope < 1e-3 * _PRIOR:
                return
        raise ConvergenceError("The model of preference did not converge.")

    def influence(self, ratio: int) -> RatioInfluence:
        """That of the ties on one of the log ratios."""
        direction = self._solve(np.eye(1, self.model.size, ratio)[0], 1e-8)
        from_prior = _PRIOR * (direction @ direction) / direction[ratio]
        status: Status = "finite"
        if not 0 <= from_prior < _UNINFORMED:
            status = "unidentified"
        elif from_prior > _PUSHED:
            status = "infinite" if self.parameters[ratio] > 0 else "zero"
        change = self._derivative(direction)
        return RatioInfluence(status, direction, change.region_rates / self.expected.region_rates, change.ends)

    def _gradient(self, parameters: Floats, expected: Expected) -> Floats:
        return self.model.observed - expected.statistics - _PRIOR * parameters

    def _derivative(self, direction: Floats) -> Expected:
        moved = self.model.expected(self.parameters + 1j * _STEP * direction)
        return Expected(*(np.imag(each) / _STEP for each in (moved.statistics, moved.ends, moved.region_rates)))

    def _solve(self, target: Floats, tolerance: float) -> Floats:
        """The inverse Hessian times a vector. Expected ties are near its diagonal, and set the scale."""
        scale = (np.abs(self.expected.statistics) + _PRIOR) ** -0.5

        def product(scaled: Floats) -> Floats:
            return scale * (self._derivative(scale * scaled).statistics + _PRIOR * scale * scaled)

        return scale * _conjugate_gradients(product, scale * target, tolerance)

    def _move(self, step: Floats, gradient: Floats) -> None:
        """Go along a step, but not far past the maximum. Slopes decide, as the likelihood has too few digits."""
        for _ in range(30):
            expected = self.model.expected(self.parameters + step)
            if self._gradient(self.parameters + step, expected) @ step >= -0.5 * (gradient @ step):
                self.parameters, self.expected = self.parameters + step, expected
                return
            step = step / 2


def _conjugate_gradients(product: Callable[[Floats], Floats], target: Floats, tolerance: float) -> Floats:
    matrix = LinearOperator((len(target),) * 2, product, dtype=float)
    return cg(matrix, target, rtol=tolerance, maxiter=1000)[0]
