"""The choices that make up one model."""

from dataclasses import dataclass, field
from typing import Literal

from homophily.inference.opportunities import Fuzz

Family = Literal["joint", "hybrid", "distance"]
Method = Literal["laplace", "svi", "nuts"]
GUARDS = ("splines", "region_effects", "spatial_terms", "anchoring")
LOCAL = ("local_share", "neighbourhood")
"""The two measures of local residential segregation that may scale a variable's distances (geo paper 4.3.6)."""


@dataclass(frozen=True)
class Settings:
    """One model, by the names of its parts. Already checked against the data."""

    family: Family = "joint"
    factors: tuple[tuple[str, ...], ...] = ()
    """The factorisation of the variables. Empty for a model without social structure."""
    guards: tuple[str, ...] = GUARDS
    fuzz: Fuzz | None = None
    """None to choose it from the data."""
    priors: dict[str, str | tuple[str, ...]] = field(default_factory=dict)
    """By variable: "agnostic", "homophilous", or its groups in order."""
    prior_deviation: float = 0.5
    interactions: tuple[tuple[str, str], ...] = ()
    """(variable, modifier), where the modifier is another variable or one of `LOCAL`."""
    distance_interaction: bool = False
    flexible_dispersion: bool = True
    latent: bool = False
    destinations: int | None = None
    """How many nearest regions each is fitted on; None for as many as `MOST_PAIRS` allows."""
    mean_degree: float = 350.0
    method: Method = "laplace"
