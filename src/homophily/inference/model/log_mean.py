"""The one description of a model that every fitting method uses: a pair's log mean, and the parameters' prior.

    log mean = log possible pairs + log P_geography + sum over factors of log preference + latent term + linear terms

The parameters are one vector, laid out by `ParameterBlocks`. Their prior is Gaussian.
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

from homophily.data.sci.definition import possible_pairs
from homophily.inference.model.factors import PlacedFactor, place_factors
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.parameters import CURVE, LATENT_STRENGTH, DecayCurve, ParameterBlocks
from homophily.inference.model.preference import CHUNK, PairChunks, log_preference, padded
from homophily.inference.model.resemblance import resemblance_terms
from homophily.inference.model.terms import Dyads, Term, both_ends, linear_terms
from homophily.inference.model.unit import Unit
from homophily.inference.space.observed import Observed
from homophily.support.arrays import Bools, Floats, Ints

HELD = 0.005
"""The prior deviation of a parameter that is held."""
DIRECTIONS = 6
"""Derivatives taken in one pass."""


@dataclass(frozen=True)
class Model:
    """A model of some pairs of one unit."""

    options: ModelOptions
    unit: Unit
    dyads: Dyads
    parts: tuple[PlacedFactor, ...]
    terms: tuple[Term, ...]
    prior: Gaussian
    """Of the named parameters."""

    @cached_property
    def blocks(self) -> ParameterBlocks:
        """Where each block of parameters lies."""
        terms = {term.name: columns.shape[1] for term, columns in zip(self.terms, self._columns, strict=True)}
        social = sum(len(part.names) for part in self.parts)
        return ParameterBlocks.of(social, terms, self.unit.geography.size if self.options.latent else 0)

    @property
    def prior_mean(self) -> Floats:
        """Of all parameters."""
        return np.pad(self.prior.mean, (0, self.size - len(self.prior.mean)))

    @cached_property
    def part_rows(self) -> list[Ints]:
        """Where each factor finds the shared parameters and then its own."""
        return [part.rows(self.prior.names) for part in self.parts]

    @cached_property
    def moves_preference(self) -> Bools:
        """[named]: false for shared parameters that are held or unused, whose effect on preference is not needed."""
        moves, curve = np.ones(len(self.prior.names), bool), self.blocks.curve
        moves[curve] = np.diag(self.prior.covariance)[curve] > HELD**2
        moves[CURVE.index("stretch")] = self.options.distance_interaction
        return moves

    @cached_property
    def _columns(self) -> list[Any]:
        return [term.columns(self.dyads) for term in self.terms]

    @cached_property
    def linear(self) -> tuple[Floats, csr_array]:
        """The terms' dense columns and their sparse ones."""
        sparse = [csr_array((len(self.dyads.x), 0)), *filter(issparse, self._columns)]
        return np.hstack([block for block in self._columns if not issparse(block)]), hstack(sparse, format="csr")

    @property
    def size(self) -> int:
        """The number of parameters."""
        return self.blocks.latent_values.stop

    def at(self, first: Ints, second: Ints) -> Model:
        """The same model of other pairs."""
        return replace(self, dyads=self.unit.dyads(first, second))

    def log_mean(self, parameters: Floats) -> Floats:
        """[pairs]: the log of each pair's expected friendships."""
        return self.nonlinear(parameters) + self.linear_part(parameters)

    def linear_part(self, parameters: Floats) -> Floats:
        """[pairs, ...]: the sum of the linear terms, for parameters [parameters, ...]."""
        dense, sparse = self.linear
        coefficients = parameters[self.blocks.coefficients]
        return dense @ coefficients[: dense.shape[1]] + sparse @ coefficients[dense.shape[1] :]

    def nonlinear(self, parameters: Any, xp: Any = np, preferences: Sequence[Any] | None = None) -> Any:
        """[pairs]: the log mean without the linear terms, in NumPy or JAX. `preferences` may be known already."""
        if preferences is None:
            preferences = [function(own) for function, own in self._preferences(parameters)]
        total = self._log_exposure + self._geographical(DecayCurve(*parameters[self.blocks.curve]), xp)
        for preference in preferences:
            total = total + xp.asarray(preference)[: len(total)]
        if self.options.latent:
            strength, one, other = self._latent(parameters, xp)
            total = total + xp.log1p(strength * one * other)
        return total

    def tangent(self, parameters: Floats) -> Tangent:
        """The log mean, with the means to differentiate it."""
        linearised = [jax.linearize(function, own) for function, own in self._preferences(parameters)]
        log_mean = self.nonlinear(parameters, np, [value for value, _ in linearised]) + self.linear_part(parameters)
        curve, direct, sparse = parameters[self.blocks.curve], {}, self.linear[1]
        for name, step in zip(CURVE, 1e-5 * np.eye(len(CURVE)), strict=True):
            ahead, behind = (self._geographical(DecayCurve(*curve + sign * step), np) for sign in (1, -1))
            direct[name] = (ahead - behind) / 2e-5
        if self.options.latent:
            strength, one, other = self._latent(parameters, np)
            outer = 1 / (1 + strength * one * other)
            direct[LATENT_STRENGTH] = outer * one * other * (1 - strength**2)
            inner = outer * strength * np.stack([other * (1 - one**2), one * (1 - other**2)])
            sparse = hstack([sparse, both_ends(self.dyads, inner.T, self.unit.geography.size)], format="csr")
        return Tangent(self, parameters, log_mean, direct, sparse, linearised)

    def _preferences(self, parameters: Any) -> list[tuple[Callable[[Any], Any], Any]]:
        """Each factor's log preference as a function of its own parameters, and those parameters."""
        anchored = "anchoring" in self.options.guards
        return [
            (
                partial(log_preference, part.form, anchored, residents=part.residents, pairs=self._pairs),
                parameters[rows].astype(np.float32),
            )
            for part, rows in zip(self.parts, self.part_rows, strict=True)
        ]

    def _geographical(self, curve: DecayCurve, xp: Any) -> Any:
        """log P of equations (5), (8) and (9) with no social distances. The intercept holds at a typical pair."""
        if self.options.model == "distance":
            separation = self.dyads.x - self.unit.fitted.x.mean()
        else:
            separation = xp.log(self.dyads.opportunities + xp.exp(curve.log_offset)) - self._typical_opportunities
        return -xp.logaddexp(0, curve.decay * separation - curve.intercept)

    def _latent(self, parameters: Any, xp: Any) -> tuple[Any, Any, Any]:
        """An unseen two-group variable with shares (1 + value) / 2, whose groups mix by the ratio 1 +- strength."""
        [strength], values = (
            xp.tanh(parameters[at]) for at in (self.blocks.latent_strength, self.blocks.latent_values)
        )
        return strength, values[self.dyads.first], values[self.dyads.second]

    @cached_property
    def _typical_opportunities(self) -> float:
        return float(np.log1p(self.unit.fitted.opportunities).mean())

    @cached_property
    def _log_exposure(self) -> Floats:
        return np.log(possible_pairs(self.unit.users, self.dyads.first, self.dyads.second))

    @cached_property
    def _pairs(self) -> PairChunks:
        dyads = self.dyads
        size = padded(len(dyads.x))
        rows = np.resize(np.arange(len(dyads.x)), (-(-size // CHUNK), min(size, CHUNK)))
        regions = np.stack([dyads.first[rows], dyads.second[rows]], axis=1)
        return PairChunks(jnp.asarray(regions.astype(np.int32)), jnp.asarray(dyads.x[rows].astype(np.float32)))


@dataclass(frozen=True)
class Tangent:
    """A model linearised at one value of its parameters."""

    model: Model
    parameters: Floats
    log_mean: Floats
    direct: dict[str, Floats]
    """By name, the derivatives [pairs] in the curve's parameters and the latent strength, outside the factors."""
    sparse: csr_array
    """The derivatives in the sparse terms' coefficients and the latent values."""
    factors: list[tuple[Any, Callable[[Any], Any]]]
    """Each factor's log preference, and its derivative as a linear map."""

    def gradient(self, score: Floats) -> Floats:
        """[parameters]: the derivative of `score` @ log mean, at the cost of one backward pass."""
        named = np.array([score @ self.direct[name] if name in self.direct else 0.0 for name in self.model.prior.names])
        for (value, jvp), rows in zip(self.factors, self.model.part_rows, strict=True):
            vjp = jax.linear_transpose(jvp, np.zeros(len(rows), np.float32))
            named[rows] += np.asarray(vjp(np.pad(score, (0, len(value) - len(score))).astype(np.float32))[0])
        return np.concatenate([named, score @ self.model.linear[0], score @ self.sparse])

    def dense(self) -> Floats:
        """[pairs, ...]: the derivatives in all parameters that `sparse` leaves, at one forward pass per parameter."""
        named = np.column_stack(
            [self.direct.get(name, np.zeros(len(self.log_mean))) for name in self.model.prior.names]
        )
        for (_, jvp), rows in zip(self.factors, self.model.part_rows, strict=True):
            wanted = np.flatnonzero(self.model.moves_preference[rows])
            batches = -(-len(wanted) // DIRECTIONS)
            # Equal batches share their compiled code.
            directions = np.eye(len(rows), dtype=np.float32)[np.resize(wanted, (batches, -(-len(wanted) // batches)))]
            found = np.concatenate([jax.vmap(jvp)(batch) for batch in directions])
            named[:, rows[wanted]] += found[: len(wanted), : len(named)].T
        return np.hstack([named, self.model.linear[0]])


def build_model(observed: Observed, options: ModelOptions, unit: Unit, known: tuple[Gaussian, ...] = ()) -> Model:
    """Put together the model of a unit's fitted pairs. `known` replaces the priors of the parameters that it names."""
    parts = () if options.model == "any" else place_factors(observed, options, unit.rings, unit.middle)
    typical = np.log(np.median(unit.sci) * unit.scale + 1e-12)
    names = (*CURVE, *(name for part in parts for name in part.names), *[LATENT_STRENGTH] * options.latent)
    means = DecayCurve(typical, decay=2.0 if options.model == "distance" else 1.1, log_offset=np.log(300), stretch=0.0)
    sds = DecayCurve(intercept=3.0, decay=0.4, log_offset=1.5, stretch=0.3)
    social = [block for part in parts for block in part.form.factor.covariances(options.distance_sd)]
    covariance = block_diag(np.diag(np.square(sds)), *social, *[[[0.5**2]]] * options.latent)
    prior = Gaussian(names, np.pad(means, (0, len(names) - len(means))), covariance)
    for other in known:
        prior = prior.replace(other)
    terms = linear_terms(options, unit.geography, unit.users, unit.fitted)
    if options.factors and not options.is_ecological:
        terms = [*resemblance_terms(observed), *terms]
    return Model(options, unit, unit.fitted, parts, tuple(terms), prior)
