"""One analysis unit as aligned arrays: everything that a fit is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from homophily.data.geodesy import cartesian_km
from homophily.data.sci.definition import possible_pairs
from homophily.data.survey.rows import Survey
from homophily.support.arrays import Floats, Ints, Labels


@dataclass(frozen=True)
class Places:
    """Regions with their people by groups, and the places around them.

    The first `len(regions)` places are the regions. The rest lie outside: they have no ties here, but their people
    count as opportunities.
    """

    regions: Labels
    variables: tuple[str, ...]
    groups: tuple[Labels, ...]
    lat: Floats
    """[places]"""
    lon: Floats
    area_km2: Floats
    """[places]; NaN where unknown."""
    people: Floats
    """[places, groups of each variable...]: the census, which gives opportunities."""
    users: Floats
    """[regions, groups of each variable...]: the people who can have ties, which gives exposure."""

    @property
    def points(self) -> Floats:
        """[regions, 3]: Earth-centred, in km."""
        return cartesian_km(self.lat[: len(self.regions)], self.lon[: len(self.regions)])

    @property
    def totals(self) -> Floats:
        """[regions]: all users."""
        return self.margin(self.users, ())[:, 0]

    def shares(self, variables: Sequence[str]) -> Floats:
        """[regions, combinations of these variables]: each region's composition of users."""
        return self.margin(self.users, variables) / self.totals[:, None]

    def margin(self, counts: Floats, variables: Sequence[str]) -> Floats:
        """`people` or `users` as [rows, combinations of these variables], the last varying fastest."""
        axes = [0, *(1 + self.variables.index(variable) for variable in variables)]
        summed = counts.sum(axis=tuple(set(range(counts.ndim)) - set(axes)))
        return summed.transpose(np.argsort(np.argsort(axes))).reshape(len(counts), -1)

    @property
    def groups_by_variable(self) -> dict[str, Labels]:
        """Each variable's labels."""
        return dict(zip(self.variables, self.groups, strict=True))

    def labels(self, variable: str) -> Labels:
        """The groups of one variable."""
        return self.groups[self.variables.index(variable)]

    def sizes(self, variables: Sequence[str]) -> tuple[int, ...]:
        """The number of groups of each variable."""
        return tuple(len(self.labels(variable)) for variable in variables)


@dataclass(frozen=True)
class Observed(Places):
    """The regions of one analysis unit, with the SCI among them."""

    first: Ints
    """[pairs]: rows of `regions`, each unordered pair once, with `first <= second`."""
    second: Ints
    sci: Floats

    @cached_property
    def absent_pairs(self) -> tuple[Ints, Ints]:
        """The pairs that the SCI lacks. Their ties are unknown, not zero."""
        absent = np.triu(np.ones((len(self.regions),) * 2, bool))
        absent[self.first, self.second] = False
        first, second = np.nonzero(absent)
        return first, second

    def volumes(self, imputed: Floats) -> Floats:
        """[regions, regions]: tie ends in units of SCI x pairs of people. `imputed` is the SCI of `absent_pairs`."""
        ends = np.zeros((len(self.regions),) * 2)
        for pairs, sci in (((self.first, self.second), self.sci), (self.absent_pairs, imputed)):
            ends[pairs] = sci * possible_pairs(self.totals, *pairs)
        return ends + ends.T


@dataclass(frozen=True)
class SmallAreas(Places):
    """Census areas that are finer than the SCI's regions."""

    parent: Ints
    """[regions]: the SCI region that each lies in."""


class SurveyedPopulation(NamedTuple):
    """A survey, and everyone in the population file. The regions that are measured come first."""

    survey: Survey
    population: Places
    sci_users: Floats
    """[regions]: the users of the SCI region that each is, or lies in."""


@dataclass(frozen=True)
class Context:
    """What a fit may be given beside the SCI and the census of its regions."""

    survey: SurveyedPopulation | None = None
    areas: SmallAreas | None = None
