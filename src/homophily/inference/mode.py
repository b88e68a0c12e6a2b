"""The posterior mode, by L-BFGS preconditioned with the Gauss-Newton matrix.

That matrix is nearly the Hessian, so steps are few. It costs a pass per parameter where a gradient costs one, so it is
rebuilt only between rounds of steps, when the variances are learned anew.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky
from scipy.sparse import csr_array

from homophily.inference.model import Model, Tangent
from homophily.inference.runtime import blas_threads
from homophily.inference.spread import Prior, Spread, learn_spread
from homophily.support.arrays import Bools, Floats
from homophily.support.errors import ConvergenceError

MOST_ROUNDS = 30
STEPS_PER_ROUND = 8
RESOLUTION = 0.02
"""Single precision hides smaller changes of the log posterior."""
STALE = 0.3
"""How far a leading parameter may move before the derivatives in the matrix are taken again."""


@dataclass(frozen=True)
class Accuracy:
    """When a climb ends."""

    step: float
    """The squared length of the remaining step, in posterior deviations, per leading parameter."""
    variances: float | None
    """Variances are held once a round changes no deviation by more than this share, or from the start."""


FINE = Accuracy(0.005, 0.03)
ROUGH = Accuracy(0.03, 0.12)
"""For a starting point, or a placebo, which is one random draw anyway."""


@dataclass(frozen=True)
class Mode:
    """The mode, and the quadratic approximation of the log posterior there."""

    model: Model
    spread: Spread
    parameters: Floats
    log_mean: Floats
    dense: Floats
    """With `sparse`, the derivatives of the log mean."""
    sparse: csr_array
    root: Floats
    """The lower Cholesky factor of the posterior precision."""
    steps: int
    height: float
    """The log posterior, up to a constant that depends on the variances."""
    rival: tuple[Floats, float] | None = None
    """Where another climb ended, as a change of the leading parameters, and how much lower that is."""

    def move(self, change: Floats) -> Floats:
        """[pairs, ...]: the first-order change in the log mean for changes [parameters, ...]."""
        return self.dense @ change[: self.dense.shape[1]] + self.sparse @ change[self.dense.shape[1] :]

    def gradients(self, changes: Floats) -> Floats:
        """[changes, parameters]: the gradient of the log posterior after each of the changes [changes, parameters]."""
        model, weight = self.model, np.ones(len(self.log_mean))
        climb = _Climb(model, Prior(model, self.spread.deviations), self.spread.shape(model), weight, deque())
        return np.array([climb.gradient(model.tangent(self.parameters + change)) for change in changes])


@dataclass
class _Climb:
    """The log posterior under fixed variances, and the steps taken on it."""

    model: Model
    prior: Prior
    shape: Floats
    weight: Floats
    history: deque[tuple[Floats, Floats]]
    """Recent steps, each with the fall in the gradient over it."""

    def gradient(self, at: Tangent) -> Floats:
        score = self.weight * self.model.unit.counts.derivatives(at.log_mean, self.shape)[0]
        return at.gradient(score) - self.prior.pull(at.parameters)

    def curvature(self, at: Tangent) -> Floats:
        observed = self.model.unit.counts.derivatives(at.log_mean, self.shape)[1]
        # Far above a count the curvature vanishes and steps overshoot; its expectation does not.
        return self.weight * np.maximum(observed, 0.3 / (np.exp(-at.log_mean) + 1 / self.shape))

    def direction(self, gradient: Floats, root: Floats) -> Floats:
        """The two-loop recursion of L-BFGS."""
        step, shares = gradient.copy(), []
        for moved, fall in reversed(self.history):
            shares.append(moved @ step / (moved @ fall))
            step -= shares[-1] * fall
        step = cho_solve((root.T, False), step, check_finite=False)
        for (moved, fall), share in zip(self.history, reversed(shares), strict=True):
            step += (share - fall @ step / (moved @ fall)) * moved
        return step

    def advance(self, at: Tangent, step: Floats, slope: float) -> Tangent | None:
        """Go along `step` as far as still gains, or return None if no distance does."""
        before = self.heights(at)
        size = min(1.0, 0.7 / max(np.abs(step[1 : self.model.leading]).max(), 1e-9))
        for _ in range(8):
            trial = self.model.tangent(at.parameters + size * step)
            gain = float(np.nan_to_num((self.heights(trial) - before).sum(), nan=-np.inf))
            if gain > 0.05 * size * slope - RESOLUTION:
                return trial
            # To the top of the parabola through what is known of this line.
            size *= float(np.clip(size * slope / (2 * (size * slope - gain)), 0.15, 0.6))
        return None

    def run(self, at: Tangent, root: Floats, tolerance: float) -> tuple[Tangent, float, int]:
        """One round. Returns where it ends, the squared length of the step that remains, and the steps taken."""
        gradient = self.gradient(at)
        for taken in range(STEPS_PER_ROUND + 1):
            step = self.direction(gradient, root)
            remaining = float(step @ gradient)
            if remaining < tolerance or taken == STEPS_PER_ROUND:
                break
            trial = self.advance(at, step, remaining)
            if trial is None:
                self.history.clear()
                break
            later = self.gradient(trial)
            moved, fall = trial.parameters - at.parameters, gradient - later
            if moved @ fall > 0.02 * abs(moved @ gradient):
                self.history.append((moved, fall))
            at, gradient = trial, later
        return at, remaining, taken

    def heights(self, at: Tangent) -> Floats:
        """The terms of the log posterior."""
        densities = self.weight * self.model.unit.counts.log_density(at.log_mean, self.shape)
        return np.append(densities, -self.prior.penalty(at.parameters))


def find_mode(
    model: Model, start: Floats, spread: Spread, *, used: Bools | None = None, accuracy: Accuracy = FINE
) -> Mode:
    """Climb from `start` on the `used` pairs, learning the variances between rounds until they settle.

    Raises:
        ConvergenceError: if the remaining step does not shrink to the `accuracy`.
    """
    weight = np.ones(len(model.dyads.x)) if used is None else used.astype(float)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=24)
    at, learning, remaining, steps = model.tangent(start), accuracy.variances is not None, np.inf, 0
    dense, taken_at, root = at.dense(), start, None
    tolerance = min(accuracy.step * model.leading, 1.0)
    for number in range(MOST_ROUNDS):
        moved = np.abs(at.parameters - taken_at)[: model.leading].max()
        arrived = remaining < tolerance and not learning
        if moved > (STALE / 3 if arrived else STALE):
            dense, taken_at, root = at.dense(), at.parameters, None
            history.clear()
        climb = _Climb(model, Prior(model, spread.deviations), spread.shape(model), weight, history)
        curvature = climb.curvature(at)
        if root is None or model.settings.latent:
            root = _precision_root(dense, at.sparse, curvature, climb.prior)
        if arrived:
            height = float(climb.heights(at).sum())
            return Mode(model, spread, at.parameters, at.log_mean, dense, at.sparse, root, steps, height)
        at, remaining, taken = climb.run(at, root, max(3.0, model.size / 300) if learning else tolerance)
        steps += taken
        if learning and accuracy.variances is not None:
            learned, change = learn_spread(model, spread, at.parameters, at.log_mean, root, weight, curvature)
            learning = (change > accuracy.variances or remaining > 30) and number < MOST_ROUNDS // 2
            if learning:
                spread, remaining, root = learned, np.inf, None
    raise ConvergenceError(
        f"The fit did not converge: after {steps} steps it is {remaining**0.5:.2g} posterior deviations from its mode."
    )


def _precision_root(dense: Floats, sparse: csr_array, curvature: Floats, prior: Prior) -> Floats:
    split = dense.shape[1]
    weighted = dense * curvature[:, None]
    precision = np.zeros((len(prior.mean),) * 2)
    precision[:split, :split] = dense.T @ weighted
    precision[split:, :split] = sparse.T @ weighted
    precision[split:, split:] = (sparse.T.tocsr() @ (sparse * curvature[:, None]).tocsr()).toarray()
    precision[: prior.leading, : prior.leading] += prior.block
    precision[np.diag_indices_from(precision)] += prior.diagonal
    try:
        with blas_threads(len(precision)):
            return cholesky(precision.T, overwrite_a=True).T
    except (np.linalg.LinAlgError, ValueError) as error:
        raise ConvergenceError("The fit did not converge: its curvature is not finite and positive.") from error
