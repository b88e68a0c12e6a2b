"""The generators of f-divergences: convex functions, centred as in equation (S1.79) of the geo paper."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homophily.measures.core.sigma import quotient
from homophily.support.arrays import Floats
from homophily.support.errors import InputError

type Function = Callable[[Floats], Floats]
_TINY = 1e-37  # Makes 0 log 0 vanish, in single precision too.


@dataclass(frozen=True)
class Generator:
    """A convex f with f(1) = 0 whose slopes at 1 are centred on 0, so that it is nowhere negative."""

    name: str
    function: Function

    @cached_property
    def at_zero(self) -> float:
        """f(0). Where it is infinite, so is the divergence of complete isolation, and nothing can be normalised."""
        return float(self.terms(np.zeros(1), np.ones(1))[0])

    def terms(self, observed: Floats, reference: Floats) -> Floats:
        """The summands q f(p / q) of a divergence, equation (S1.77). They are 0 where q is."""
        with np.errstate(divide="ignore"):
            return reference * self.function(quotient(observed, reference, empty=1.0))


def _kl(x: Floats) -> Floats:
    spare = x + _TINY
    values = np.log(spare)
    values *= x
    values -= np.subtract(x, 1, out=spare)
    return np.abs(values, out=values)  # Rounding can leave a value just below 0.


def _tv(x: Floats) -> Floats:
    values = x - 1
    values *= 0.5
    return np.abs(values, out=values)


GENERATORS = {
    generator.name: generator
    for generator in (
        Generator("kl", _kl),
        Generator("tv", _tv),
        Generator("chi2", lambda x: (x - 1) ** 2),
        Generator("hellinger", lambda x: (np.sqrt(x) - 1) ** 2 / 2),
        Generator("jeffreys", lambda x: (x - 1) * np.log(x)),
        Generator("le_cam", lambda x: (x - 1) ** 2 / (2 * x + 2)),
        Generator("jensen_shannon", lambda x: (x + 1) / 4 * (_kl(2 * x / (x + 1)) + _kl(2 / (x + 1)))),
        Generator("reverse_kl", lambda x: np.maximum(x - 1 - np.log(x), 0.0)),
    )
}

type Divergence = str | Function | Generator


def as_generator(divergence: Divergence) -> Generator:
    """Look a generator up by name, or check and centre a user's function."""
    if isinstance(divergence, Generator):
        return divergence
    if callable(divergence):
        return _centred(divergence)
    if not isinstance(divergence, str) or divergence.lower() not in GENERATORS:
        choices = ", ".join([*GENERATORS, "wasserstein"])
        raise InputError(f"Unknown divergence {divergence!r}. Choose from {choices}, or pass a convex function.")
    return GENERATORS[divergence.lower()]


def _centred(given: Function) -> Generator:
    name = getattr(given, "__name__", "<lambda>").replace("<lambda>", "custom")
    function = _on_arrays(given, name)
    grid = np.unique(np.concatenate([np.geomspace(1e-3, 1e2, 101).round(6), [1.0]]))
    values = function(grid)
    if abs(at_one := function(np.ones(1))[0]) > 1e-12:
        raise InputError(f"The divergence {name!r} must be 0 at 1, but gives {at_one:g}.")
    slopes = np.diff(values) / np.diff(grid)
    if not np.isfinite(values).all() or (np.diff(slopes) < -1e-8 * (1 + np.abs(slopes[1:]))).any():
        raise InputError(f"The divergence {name!r} must be finite and convex for positive arguments.")
    slope, at_zero = _central_slope(function), _limit_at_zero(function)
    if np.abs(values - slope * (grid - 1)).max() < 1e-7:
        raise InputError(f"The divergence {name!r} is a straight line, so it is 0 for all data.")

    def centred(x: Floats) -> Floats:
        zero = x == 0
        return np.maximum(np.where(zero, at_zero, function(np.where(zero, 1.0, x))) - slope * (x - 1), 0.0)

    return Generator(name, centred)


def _on_arrays(function: Function, name: str) -> Function:
    """The function itself if it works elementwise, or a loop over it if it only takes numbers."""
    probe = np.array([0.5, 1.0, 2.0])
    for candidate in (function, np.vectorize(function, otypes=[float])):
        try:
            if np.shape(candidate(probe)) == probe.shape:
                return candidate
        except TypeError, ValueError:
            continue
    raise InputError(f"The divergence {name!r} must take one positive number, or an array of them.")


def _central_slope(function: Function) -> float:
    """The mean of the left and right slopes at 1. Extrapolating from two steps also suits a kink there."""
    steps = np.array([2.0**-18, 2.0**-19])
    wide, narrow = (function(1 + steps) - function(1 - steps)) / (2 * steps)
    return float(2 * narrow - wide)


def _limit_at_zero(function: Function) -> float:
    """f(0) as a limit, since x log x gives NaN at 0 itself."""
    try:
        with np.errstate(all="ignore"):
            near, nearer = function(np.array([1e-150, 1e-300]))
    except ArithmeticError:
        return np.inf
    return float(nearer) if np.isfinite(nearer) and abs(nearer - near) < 1e-6 * (1 + abs(near)) else np.inf
