"""What all models of one unit share: its geography, its opportunities and the counts of the pairs that are fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homophily.data.sci.definition import possible_pairs
from homophily.inference.model.likelihood import Counts, sci_scale
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.terms import SHIFTS, Dyads
from homophily.inference.space.geography import Geography, build_geography, nearest_pairs
from homophily.inference.space.observed import Observed
from homophily.inference.space.opportunities import Fuzz, Rings, choose_fuzz, draw_rings
from homophily.support.arrays import Floats, Ints

FITTED_PAIRS = 100_000
"""The default number of regions times destinations that are fitted (geo paper 4.4)."""


@dataclass(frozen=True)
class Unit:
    """Depends on how many people each place has, and not on their groups."""

    geography: Geography
    fuzz: Fuzz
    rings: Rings
    people: Floats
    """[places]"""
    users: Floats
    """[regions]"""
    scale: float
    """The chance of a tie per unit of SCI."""
    first: Ints
    """[fitted pairs]"""
    second: Ints
    sci: Floats

    def dyads(self, first: Ints, second: Ints) -> Dyads:
        """Describe any pairs of the unit's regions."""
        x = np.log1p(self.geography.between(first, second))
        ends = np.stack([first, second])[:, None]
        return Dyads(first, second, x, self.rings.within(self.people, ends, x + np.array(SHIFTS)[:, None]))

    @cached_property
    def fitted(self) -> Dyads:
        """The pairs that enter the likelihood."""
        return self.dyads(self.first, self.second)

    @cached_property
    def counts(self) -> Counts:
        """Their friendships."""
        return Counts.from_sci(self.sci, self.scale * possible_pairs(self.users, self.first, self.second))

    @property
    def middle(self) -> float:
        """The mean log-distance of a fitted tie."""
        return float(np.average(self.fitted.x, weights=self.counts.ties))


def prepare_unit(observed: Observed, options: ModelOptions) -> Unit:
    """Lay out the unit, pick its pairs, and choose the fuzz unless the settings fix it."""
    regions = len(observed.regions)
    geography = build_geography(observed.lat, observed.lon, observed.area_km2, regions)
    people, users = (observed.margin(counts, ())[:, 0] for counts in (observed.people, observed.users))
    chosen = nearest_pairs(
        geography, observed.first, observed.second, options.destinations or -(-FITTED_PAIRS // regions)
    )
    first, second, sci = observed.first[chosen], observed.second[chosen], observed.sci[chosen]
    fuzz = choose_fuzz(geography, people, first, second, sci) if options.fuzzy is True else options.fuzzy
    scale = sci_scale(users, observed.first, observed.second, observed.sci, options.mean_degree)
    return Unit(geography, fuzz, draw_rings(geography, fuzz), people, users, scale, first, second, sci)
