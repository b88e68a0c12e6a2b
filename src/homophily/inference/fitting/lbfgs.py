"""SciPy's L-BFGS on a log posterior, in coordinates in which a given precision matrix is the identity."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import Bounds, minimize

from homophily.inference.fitting.log_posterior import LogPosterior
from homophily.inference.model.log_mean import Tangent
from homophily.support.arrays import Floats

STEPS_PER_ROUND = 8
RESOLUTION = 0.02
"""Single precision hides smaller changes of the log posterior."""
FIRST_STEP = 0.7
"""The most that it moves any named parameter but the intercept. Social distances act exponentially."""


class Round(NamedTuple):
    """Where some steps ended."""

    at: Tangent
    remaining: float
    """The squared length of the Newton step that remains, in posterior sds."""
    evaluations: int


def maximise(target: LogPosterior, start: Tangent, cholesky: Floats, enough: float) -> Round:
    """Take a round of steps, or fewer once `enough` or less remains. `cholesky` is the precision's lower factor."""
    whiten, unwhiten = (partial(solve_triangular, cholesky, lower=True, trans=t, check_finite=False) for t in "NT")
    first_value, first_gradient = target.value(start), whiten(target.gradient(start))
    best, best_value, evaluations = Round(start, float(first_gradient @ first_gradient), 0), first_value, 0
    newton = zip(target.model.prior.names, np.abs(unwhiten(first_gradient)), strict=False)
    scale = np.sqrt(FIRST_STEP / max(FIRST_STEP, *(length for name, length in newton if name != "intercept")))

    def loss(position: Floats) -> tuple[float, Floats]:
        nonlocal best, best_value, evaluations
        value, gradient = first_value, first_gradient
        if position.any():
            at, evaluations = target.model.tangent(start.parameters + scale * unwhiten(position)), evaluations + 1
            value, gradient = target.value(at), whiten(target.gradient(at))
            if not np.isfinite(value + gradient.sum()):
                return 1e12, np.zeros_like(position)
            if value > best_value - RESOLUTION:
                best, best_value = Round(at, float(gradient @ gradient), evaluations), value
        if best.remaining < enough:
            raise StopIteration
        return first_value - value, -scale * gradient

    # With bounds, however wide, SciPy's first step is the gradient itself, which here is the scaled Newton step.
    wide, options = Bounds(-1e9, 1e9), {"maxiter": STEPS_PER_ROUND, "maxls": 8, "ftol": 0, "gtol": 0}
    with suppress(StopIteration):
        minimize(loss, np.zeros(len(cholesky)), jac=True, method="L-BFGS-B", bounds=wide, options=options)
        if best_value - first_value < RESOLUTION and best.remaining < 1:
            return Round(best.at, 0.0, evaluations)  # A whole round gained nothing that single precision can show.
    return best._replace(evaluations=evaluations)
