"""The one description of a model that every fitting method uses: a pair's log mean, and the parameters' prior.

    log mean = log possible pairs + log P_geography + sum over factors of log preference + latent term + linear terms

The parameters are one vector: the intercept, those of `SHARED`, each factor's own, the latent term's strength, the
coefficients of the linear terms, and each region's latent value. Their prior is Gaussian.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array, hstack, issparse

from homophily.inference.composition import Part, compose
from homophily.inference.gaussian import Gaussian
from homophily.inference.likelihood import possible_pairs
from homophily.inference.observed import Observed
from homophily.inference.preference import CHUNK, SHARED, Pairs, log_preference, padded
from homophily.inference.settings import Settings
from homophily.inference.terms import Dyads, Term, both_ends, linear_terms
from homophily.inference.unit import Unit
from homophily.support.arrays import Bools, Floats, Ints

GLOBAL = ("intercept", *SHARED)
LATENT_STRENGTH = "latent strength"
HELD = 0.005
"""The prior deviation of a parameter that is held."""
DIRECTIONS = 6
"""Derivatives taken in one pass."""


@dataclass(frozen=True)
class Model:
    """A model of some pairs of one unit."""

    settings: Settings
    unit: Unit
    dyads: Dyads
    parts: tuple[Part, ...]
    terms: tuple[Term, ...]
    prior: Gaussian
    """Of the leading parameters: those that are neither coefficients of a term nor latent values."""

    @property
    def leading(self) -> int:
        """The number of leading parameters."""
        return len(self.prior.names)

    @cached_property
    def part_rows(self) -> list[Ints]:
        """Where each factor finds the shared parameters and then its own."""
        return [part.rows(self.prior.names) for part in self.parts]

    @cached_property
    def moves_preference(self) -> Bools:
        """[leading]: false for shared parameters that are held or unused, whose effect on preference is not needed."""
        moves = np.ones(self.leading, bool)
        moves[: len(GLOBAL)] = np.diag(self.prior.covariance)[: len(GLOBAL)] > HELD**2
        moves[GLOBAL.index("stretch")] = self.settings.distance_interaction
        return moves

    @cached_property
    def _columns(self) -> list[Any]:
        return [term.columns(self.dyads) for term in self.terms]

    @cached_property
    def linear(self) -> tuple[Floats, csr_array]:
        """The terms' dense columns and their sparse ones."""
        sparse = [csr_array((len(self.dyads.x), 0)), *filter(issparse, self._columns)]
        return np.hstack([block for block in self._columns if not issparse(block)]), hstack(sparse, format="csr")

    @cached_property
    def term_rows(self) -> list[slice]:
        """Where each term's coefficients are."""
        ends = self.leading + np.cumsum([block.shape[1] for block in self._columns])
        return [slice(end - block.shape[1], end) for end, block in zip(ends, self._columns, strict=True)]

    @property
    def size(self) -> int:
        """The number of parameters."""
        return int(self.term_rows[-1].stop + self.settings.latent * self.unit.geography.size)

    def at(self, first: Ints, second: Ints) -> Model:
        """The same model of other pairs."""
        return replace(self, dyads=self.unit.dyads(first, second))

    def log_mean(self, parameters: Floats) -> Floats:
        """[pairs]: the log of each pair's expected friendships."""
        return self.nonlinear(parameters) + self.linear_part(parameters)

    def linear_part(self, parameters: Floats) -> Floats:
        """[pairs, ...]: the sum of the linear terms, for parameters [parameters, ...]."""
        dense, sparse = self.linear
        coefficients = parameters[self.leading : self.term_rows[-1].stop]
        return dense @ coefficients[: dense.shape[1]] + sparse @ coefficients[dense.shape[1] :]

    def nonlinear(self, parameters: Any, xp: Any = np, preferences: Sequence[Any] | None = None) -> Any:
        """[pairs]: the log mean without the linear terms, in NumPy or JAX. `preferences` may be known already."""
        if preferences is None:
            preferences = [function(own) for function, own in self._preferences(parameters)]
        total = self._log_exposure + self._geographical(parameters, xp)
        for preference in preferences:
            total = total + xp.asarray(preference)[: len(total)]
        if self.settings.latent:
            strength, one, other = self._latent(parameters, xp)
            total = total + xp.log1p(strength * one * other)
        return total

    def tangent(self, parameters: Floats) -> Tangent:
        """The log mean, with the means to differentiate it."""
        linearised = [jax.linearize(function, own) for function, own in self._preferences(parameters)]
        log_mean = self.nonlinear(parameters, np, [value for value, _ in linearised]) + self.linear_part(parameters)
        plain = np.zeros((len(log_mean), len(GLOBAL) + self.settings.latent))
        for column, step in enumerate(1e-5 * np.eye(len(GLOBAL))):
            ahead, behind = (self._geographical(parameters[: len(GLOBAL)] + sign * step, np) for sign in (1, -1))
            plain[:, column] = (ahead - behind) / 2e-5
        sparse = self.linear[1]
        if self.settings.latent:
            strength, one, other = self._latent(parameters, np)
            outer = 1 / (1 + strength * one * other)
            plain[:, -1] = outer * one * other * (1 - strength**2)
            inner = outer * strength * np.stack([other * (1 - one**2), one * (1 - other**2)])
            sparse = hstack([sparse, both_ends(self.dyads, inner.T, self.unit.geography.size)], format="csr")
        return Tangent(self, parameters, log_mean, plain, sparse, linearised)

    def _preferences(self, parameters: Any) -> list[tuple[Callable[[Any], Any], Any]]:
        """Each factor's log preference as a function of its own parameters, and those parameters."""
        anchored = "anchoring" in self.settings.guards
        return [
            (
                partial(log_preference, part.form, anchored, setting=part.setting, pairs=self._pairs),
                parameters[rows].astype(np.float32),
            )
            for part, rows in zip(self.parts, self.part_rows, strict=True)
        ]

    def _geographical(self, parameters: Any, xp: Any) -> Any:
        """log P of equations (5), (8) and (9) with no social distances. The intercept holds at a typical pair."""
        intercept, decay, log_offset = parameters[0], parameters[1], parameters[2]
        if self.settings.family == "distance":
            separation = self.dyads.x - self.unit.fitted.x.mean()
        else:
            separation = xp.log(self.dyads.opportunities + xp.exp(log_offset)) - self._typical_opportunities
        return -xp.logaddexp(0, decay * separation - intercept)

    def _latent(self, parameters: Any, xp: Any) -> tuple[Any, Any, Any]:
        """An unseen two-group variable with shares (1 + value) / 2, whose groups mix by the ratio 1 +- strength."""
        values = xp.tanh(parameters[-self.unit.geography.size :])
        return xp.tanh(parameters[self.leading - 1]), values[self.dyads.first], values[self.dyads.second]

    @cached_property
    def _typical_opportunities(self) -> float:
        return float(np.log1p(self.unit.fitted.opportunities).mean())

    @cached_property
    def _log_exposure(self) -> Floats:
        return np.log(possible_pairs(self.unit.users, self.dyads.first, self.dyads.second))

    @cached_property
    def _pairs(self) -> Pairs:
        dyads = self.dyads
        size = padded(len(dyads.x))
        rows = np.resize(np.arange(len(dyads.x)), (-(-size // CHUNK), min(size, CHUNK)))
        regions = np.stack([dyads.first[rows], dyads.second[rows]], axis=1)
        return Pairs(jnp.asarray(regions.astype(np.int32)), jnp.asarray(dyads.x[rows].astype(np.float32)))


@dataclass(frozen=True)
class Tangent:
    """A model at one value of its parameters."""

    model: Model
    parameters: Floats
    log_mean: Floats
    plain: Floats
    """[pairs, ...]: the derivatives, outside the factors, in the global parameters and the latent strength."""
    sparse: csr_array
    """The derivatives in the sparse terms' coefficients and the latent values."""
    factors: list[tuple[Any, Callable[[Any], Any]]]
    """Each factor's log preference, and its derivative as a linear map."""

    @property
    def _plain_rows(self) -> list[int]:
        return [*range(len(GLOBAL)), *[self.model.leading - 1] * self.model.settings.latent]

    def gradient(self, score: Floats) -> Floats:
        """[parameters]: the derivative of `score` @ log mean, at the cost of one backward pass."""
        leading = np.zeros(self.model.leading)
        leading[self._plain_rows] = score @ self.plain
        for (value, push), rows in zip(self.factors, self.model.part_rows, strict=True):
            pull = jax.linear_transpose(push, np.zeros(len(rows), np.float32))
            leading[rows] += np.asarray(pull(np.pad(score, (0, len(value) - len(score))).astype(np.float32))[0])
        return np.concatenate([leading, score @ self.model.linear[0], score @ self.sparse])

    def dense(self) -> Floats:
        """[pairs, ...]: the derivatives in all parameters that `sparse` leaves, at one forward pass per parameter."""
        leading = np.zeros((len(self.log_mean), self.model.leading))
        leading[:, self._plain_rows] = self.plain
        for (_, push), rows in zip(self.factors, self.model.part_rows, strict=True):
            wanted = np.flatnonzero(self.model.moves_preference[rows])
            batches = -(-len(wanted) // DIRECTIONS)
            # Equal batches share their compiled code.
            directions = np.eye(len(rows), dtype=np.float32)[np.resize(wanted, (batches, -(-len(wanted) // batches)))]
            found = np.concatenate([jax.vmap(push)(batch) for batch in directions])
            leading[:, rows[wanted]] += found[: len(wanted), : len(leading)].T
        return np.hstack([leading, self.model.linear[0]])


def assemble(observed: Observed, settings: Settings, unit: Unit, known: tuple[Gaussian, ...] = ()) -> Model:
    """Put together the model of a unit's fitted pairs. `known` replaces the priors of the parameters that it names."""
    parts = compose(observed, settings, unit.geography, unit.rings, unit.middle)
    typical = np.log(np.median(unit.sci) * unit.scale + 1e-12)
    names = (*GLOBAL, *(name for part in parts for name in part.names), *[LATENT_STRENGTH] * settings.latent)
    mean = np.zeros(len(names))
    mean[: len(GLOBAL)] = typical, 2.0 if settings.family == "distance" else 1.1, np.log(300), 0
    social = [block for part in parts for block in part.form.factor.covariances(settings.prior_deviation)]
    covariance = block_diag(np.diag(np.square([3, 0.4, 1.5, 0.3])), *social, *[[[0.5**2]]] * settings.latent)
    prior = Gaussian(names, mean, covariance)
    for other in known:
        prior = prior.replace(other)
    terms = linear_terms(settings, unit.geography, unit.users, unit.fitted)
    return Model(settings, unit, unit.fitted, parts, tuple(terms), prior)
