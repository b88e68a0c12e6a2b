"""How many members of one group each clique has. That group's homophily and its affinities follow."""

from collections.abc import Iterator

import numpy as np

from homophily.cliques.counting.histogram import Histogram
from homophily.cliques.counting.person_sums import PersonSums
from homophily.cliques.search.batch import Batch, sizes_and_members
from homophily.cliques.search.sources import CliqueSource, take_census
from homophily.support.arrays import Bools, Ints
from homophily.support.feedback import Advance

_ROWS_PER_SEARCH = 1 << 21
"""Groups share a search until their tables by person have so many rows in all."""


class GroupSums:
    """A tally of the cliques by their size and their number t of people who are `inside` [n] the group.

    With `by_person`, it also sums over each person's cliques the group's `seats`, t, and its `pairs`, t (t - 1) / 2.
    """

    def __init__(self, room: Ints, inside: Bools, *, by_person: bool) -> None:
        self._inside = inside.view(np.int8)
        self.histogram = Histogram(int(room.max(initial=0)) + 1)
        self.by_person = (PersonSums(room, self._inside, 2), PersonSums(room, self._inside, 2)) if by_person else None

    def __call__(self, batch: Batch) -> None:
        sizes, members = sizes_and_members(batch, self._inside)
        self.histogram.add(sizes, members)
        if self.by_person:
            seats, pairs = self.by_person
            seats.add(batch, members)
            pairs.add(batch, members * (members - 1) >> 1)


def group_sums(
    source: CliqueSource, codes: Ints, groups: Ints, advance: Advance, *, by_person: bool = False
) -> Iterator[GroupSums]:
    """The finished tally of each of `groups`, from as few searches as memory allows."""
    together = max(_ROWS_PER_SEARCH // int(source.room.sum()), 1) if by_person else len(groups)
    searches = range(0, len(groups), together)
    for first in searches:
        chosen = groups[first : first + together]
        tallies = [GroupSums(source.room, codes == group, by_person=by_person) for group in chosen]
        take_census(source, tallies, lambda amount: advance(amount / len(searches)))
        yield from tallies
