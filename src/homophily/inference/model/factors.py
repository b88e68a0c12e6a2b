"""Places each factor of a model in an analysis unit: who lives where, by the factor's groups."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np

from homophily.inference.model.distances import Factor, Variable
from homophily.inference.model.options import LOCAL, ModelOptions
from homophily.inference.model.parameters import SHARED
from homophily.inference.model.preference import FactorForm, Residents, padded
from homophily.inference.space.geography import Geography
from homophily.inference.space.grid import Grid
from homophily.inference.space.observed import Observed
from homophily.inference.space.opportunities import Rings
from homophily.support.arrays import Floats, Ints

NEIGHBOURS = 10


@dataclass(frozen=True)
class PlacedFactor:
    """One factor of a model, placed in one unit."""

    variables: tuple[str, ...]
    form: FactorForm
    residents: Residents
    names: tuple[str, ...]
    """The name of each of the factor's own parameters."""

    def rows(self, names: tuple[str, ...]) -> Ints:
        """Where, among parameters with these names, the factor finds the shared ones and then its own."""
        return np.array([names.index(name) for name in (*SHARED, *self.names)])


def place_factors(
    observed: Observed, options: ModelOptions, geography: Geography, rings: Rings, middle: float
) -> tuple[PlacedFactor, ...]:
    """One part per factor. `middle` is the log-distance at which q is 1."""
    return tuple(_part(observed, options, geography, rings, middle, variables) for variables in options.factors)


def _part(
    observed: Observed, options: ModelOptions, geography: Geography, rings: Rings, middle: float, names: tuple[str, ...]
) -> PlacedFactor:
    labels = {name: list(observed.labels(name)) for name in names}
    variables = tuple(_variable(labels[name], options.prior_of(name)) for name in names)
    personal = [(name, by) for name, by in options.modifiers if name in names and by in names]
    regional = [(name, by) for name, by in options.modifiers if name in names and by not in names]
    factor = Factor(
        variables,
        tuple((names.index(name), names.index(by)) for name, by in personal),
        tuple(names.index(name) for name, _ in regional),
    )
    users = observed.margin(observed.users, names)
    properties = np.array([_regional_property(observed, geography, *pair) for pair in regional]).reshape(-1, len(users))
    by_region = (rings.count(observed.margin(observed.people, names)), _shares(users), properties.T)
    counts, shares, levels = (_pad(array) for array in by_region)
    average, centre, *grid = (jnp.asarray(np.float32(a)) for a in (_shares(users.sum(axis=0)), middle, *rings.grid))
    parameters = [
        f"{name}: {title}" for name, v in zip(names, variables, strict=True) for title in v.titles(labels[name])
    ]
    parameters += [f"{name} scale: {by} = {label}" for name, by in personal for label in labels[by]]
    parameters += [f"{name} scale: {by}" for name, by in regional]
    form = FactorForm(factor, options.model == "joint", options.distance_interaction)
    return PlacedFactor(names, form, Residents(counts, shares, average, levels, Grid(*grid), centre), tuple(parameters))


def _variable(labels: list[str], prior: str | tuple[str, ...]) -> Variable:
    if isinstance(prior, tuple):
        return Variable(len(labels), "ordinal", tuple(prior.index(label) for label in labels))
    return Variable(len(labels), "homophilous" if prior == "homophilous" else "agnostic")


def _regional_property(observed: Observed, geography: Geography, variable: str, modifier: str) -> Floats:
    """[regions], between 0 and 1: the share of a two-group variable's second group, or a local index's rank."""
    if modifier not in LOCAL:
        return _shares(observed.margin(observed.users, [modifier]))[:, 1]
    counts = observed.margin(observed.users, [variable])
    own = _shares(counts)
    if modifier == "local_share":
        score = np.square(own - _shares(counts.sum(axis=0))).sum(axis=1)
    else:
        near = np.argsort(geography.km[:, : len(counts)], axis=1)[:, : NEIGHBOURS + 1]
        pooled, weight = _shares(counts[near].sum(axis=1)), _shares(counts.sum(axis=1)[near])
        apart = (weight * np.square(own[near] - pooled[:, None]).sum(axis=2)).sum(axis=1)
        score = apart / np.maximum(1 - np.square(pooled).sum(axis=1), 1e-12)
    return np.searchsorted(np.sort(score), score) / max(len(score) - 1, 1)


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _pad(by_region: Floats) -> jnp.ndarray:
    rows = np.minimum(np.arange(padded(len(by_region))), len(by_region) - 1)
    return jnp.asarray(by_region[rows].astype(np.float32))
