"""How much a fit computes beside its estimate."""

from dataclasses import dataclass

import numpy as np

from homophily.inference.analysis.placebos import PLACEBOS
from homophily.inference.model.options import ModelOptions
from homophily.inference.space.observed import Places

MANY_DRAWS, FEW_DRAWS = 200, 64


MANY_CELLS = 500_000
"""A unit with more cells (regions x groups x groups, over all factors) takes few draws by default."""


@dataclass(frozen=True)
class Effort:
    """How much to compute beside the estimate."""

    draws: int = 200
    placebos: int = 0
    """Of each type."""

    @property
    def total(self) -> int:
        """What the amounts reported to `advance` add up to."""
        return 3 + len(PLACEBOS) * self.placebos


def default_draws(places: Places, options: ModelOptions) -> int:
    """How many draws a unit of this size can afford."""
    cells = len(places.regions) * sum(int(np.prod(places.sizes(factor))) ** 2 for factor in options.factors)
    return MANY_DRAWS if cells <= MANY_CELLS else FEW_DRAWS
