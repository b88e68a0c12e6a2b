"""One analysis unit as aligned arrays: everything that a fit is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homophily.support.arrays import Floats, Ints, Labels


@dataclass(frozen=True)
class Observed:
    """One analysis unit: its regions, the places around it, and the SCI among its regions.

    The first `len(regions)` places are the unit's regions. The rest lie outside it: they have no ties here, but their
    people count as opportunities.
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
    first: Ints
    """[pairs]: rows of `regions`, each unordered pair once, with `first <= second`."""
    second: Ints
    sci: Floats

    def margin(self, counts: Floats, variables: Sequence[str]) -> Floats:
        """`people` or `users` as [rows, combinations of these variables], the last varying fastest."""
        axes = [0, *(1 + self.variables.index(variable) for variable in variables)]
        summed = counts.sum(axis=tuple(set(range(counts.ndim)) - set(axes)))
        return summed.transpose(np.argsort(np.argsort(axes))).reshape(len(counts), -1)

    @cached_property
    def absent_pairs(self) -> tuple[Ints, Ints]:
        """The pairs that the SCI lacks. Their ties are unknown, not zero."""
        absent = np.triu(np.ones((len(self.regions),) * 2, bool))
        absent[self.first, self.second] = False
        first, second = np.nonzero(absent)
        return first, second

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
