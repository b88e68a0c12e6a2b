"""Solvers for a rising, concave map from risks to risks that has 0 as a fixed point. They need only its values."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigs, gmres

from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError

type RiskMap = Callable[[Floats], Floats]

_INFINITESIMAL = 1e-100
"""At risks this small the map is linear."""
_KRYLOV_VECTORS = 20
_NUDGE = 1e-8
"""The relative length of a finite difference."""
_HIGHEST = 1 - 1e-6
"""The map is differentiated below this, which leaves room for the nudge."""
_TOLERANCE = 1e-8


def growth_at_zero(step: RiskMap, unknowns: int) -> float:
    """The spectral radius of the map's derivative at 0."""

    def generation(cases: Floats) -> Floats:
        return step(_INFINITESIMAL * cases.ravel()) / _INFINITESIMAL

    start = generation(generation(np.ones(unknowns)))
    if not start.any():
        return 0.0
    if unknowns <= _KRYLOV_VECTORS:
        return float(np.abs(np.linalg.eigvals([generation(unit) for unit in np.eye(unknowns)])).max())
    operator = LinearOperator((unknowns, unknowns), generation, dtype=float)
    return float(eigs(operator, 1, which="LR", v0=start, tol=1e-10, return_eigenvectors=False, rng=0)[0].real)


def largest_fixed_point(step: RiskMap, unknowns: int) -> Floats:
    """Newton's method, which falls to it from 1 without overshooting.

    Anderson acceleration, as in `support.fixed_point`, can circle for ever near the threshold.
    """
    risks = np.minimum(step(step(np.ones(unknowns))), _HIGHEST)
    for _ in range(200):
        image = step(risks)
        if np.abs(image - risks).max(initial=0) <= 1e-14 * risks.max(initial=0):
            return image
        solution = np.clip(risks + _newton_move(step, risks, image), 0, 1)
        before, risks = risks, np.minimum(solution, _HIGHEST)
        if np.abs(risks - before).max() < _TOLERANCE:
            return solution * (solution > _TOLERANCE)
    raise ConvergenceError("The size of the outbreak did not converge.")


def _newton_move(step: RiskMap, risks: Floats, image: Floats) -> Floats:
    def slope(direction: Floats) -> Floats:
        nudge = _NUDGE * np.linalg.norm(risks) / (np.linalg.norm(direction) or 1)
        return direction - (step(risks + nudge * direction) - image) / nudge

    operator = LinearOperator((len(risks),) * 2, slope, dtype=float)
    return gmres(operator, image - risks, rtol=1e-3, restart=100, maxiter=1)[0]
