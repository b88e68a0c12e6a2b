"""Places each factor of a model in an analysis unit: who lives where, by the factor's groups."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np

from homophily.inference.model.modifiers import describe_factor, regional_properties
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.parameters import SHARED
from homophily.inference.model.preference import FactorForm, Residents, padded
from homophily.inference.space.grid import Grid
from homophily.inference.space.observed import Observed
from homophily.inference.space.opportunities import Rings
from homophily.support.arrays import Floats, Ints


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


def place_factors(observed: Observed, options: ModelOptions, rings: Rings, middle: float) -> tuple[PlacedFactor, ...]:
    """One part per factor. `middle` is the log-distance at which q is 1."""
    return tuple(_part(observed, options, rings, middle, variables) for variables in options.factors)


def _part(
    observed: Observed, options: ModelOptions, rings: Rings, middle: float, names: tuple[str, ...]
) -> PlacedFactor:
    factor, titles = describe_factor(observed, options, names)
    counts, shares = rings.count(observed.margin(observed.people, names)), observed.shares(names)
    whole = np.average(shares, axis=0, weights=observed.totals)
    average, centre, *grid = (jnp.asarray(np.float32(array)) for array in (whole, middle, *rings.grid))
    levels = regional_properties(observed, options, names)
    residents = Residents(_pad(counts), _pad(shares), average, _pad(levels), Grid(*grid), centre)
    return PlacedFactor(
        names, FactorForm(factor, options.model == "joint", options.distance_interaction), residents, titles
    )


def _pad(by_region: Floats) -> jnp.ndarray:
    rows = np.minimum(np.arange(padded(len(by_region))), len(by_region) - 1)
    return jnp.asarray(by_region[rows].astype(np.float32))
