"""The names of the blocks in a model's vector of parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple


class DecayCurve(NamedTuple):
    """The parameters of geography alone, which come first."""

    intercept: Any
    decay: Any
    """c1 of the geo paper: how fast the chance of a tie falls with opportunities."""
    log_offset: Any
    """The log of the opportunities that every pair has at no distance."""
    stretch: Any
    """The slope of log q in log distance, where social distances interact with distance."""


CURVE = DecayCurve._fields
SHARED = tuple(name for name in CURVE if name != "intercept")
"""The parameters that every factor uses beside its own."""
LATENT_STRENGTH = "latent strength"


class FactorParameters(NamedTuple):
    """What one factor uses."""

    decay: Any
    log_offset: Any
    stretch: Any
    social: Any

    @classmethod
    def of(cls, values: Any) -> FactorParameters:
        """From [..., those of `SHARED` and then the factor's own]."""
        return cls(**{name: values[..., at] for at, name in enumerate(SHARED)}, social=values[..., len(SHARED) :])


@dataclass(frozen=True)
class ParameterBlocks:
    """Where each block lies. The two of the latent variable are empty in a model without one."""

    curve: slice
    social: slice
    """The social distances and interactions of all factors."""
    latent_strength: slice
    terms: dict[str, slice]
    """The coefficients of each linear term."""
    latent_values: slice
    """One for each region."""

    @classmethod
    def of(cls, social: int, terms: Mapping[str, int], latent_values: int) -> ParameterBlocks:
        """From the lengths of the blocks."""
        lengths = [len(CURVE), social, min(latent_values, 1), *terms.values(), latent_values]
        curve, distances, strength, *linear, values = starmap(slice, pairwise(accumulate(lengths, initial=0)))
        return cls(curve, distances, strength, dict(zip(terms, linear, strict=True)), values)

    @property
    def named(self) -> slice:
        """The parameters that have a name each, which a fit reports and draws. The rest are integrated out."""
        return slice(0, self.latent_strength.stop)

    @property
    def unnamed(self) -> slice:
        """The terms' coefficients and the latent values."""
        return slice(self.named.stop, self.latent_values.stop)

    @property
    def coefficients(self) -> slice:
        """Those of all linear terms."""
        return slice(self.named.stop, self.latent_values.start)
