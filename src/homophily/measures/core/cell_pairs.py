"""Sums over all pairs of people under a log-linear model of ties, without visiting the pairs.

People who agree on every variable form a cell. A pair's rate has the factor `ratio` for each variable on which the two
agree, which is 1 + (ratio - 1) [they agree]. Multiplied out, the sum over all pairs becomes a sum over the subsets of
the variables, and for each subset one over the pairs inside its blocks: the people who agree on that subset. Inside a
block, people of one region and the same numbers form a unit, and only units are paired. So without regions and numbers
the work grows with the cells, and not with their square.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from homophily.support.arrays import Floats, Ints
from homophily.support.combinations import combined
from homophily.support.errors import InputError
from homophily.support.limits import MOST_PREFERENCE_TERMS

_MOST_LOOKUPS = 20 * MOST_PREFERENCE_TERMS
_LOOKUPS_AT_ONCE = 2**21


@dataclass(frozen=True)
class PeopleCells:
    """The combinations of labels that people have."""

    people: Floats
    """[cells]: how many."""
    groups: Ints
    """[variables, cells]"""
    levels: Ints
    """[numeric variables, cells]: the rank of each one's number."""
    regions: Ints
    """[cells]"""


@dataclass(frozen=True)
class CellPairs:
    """The terms of a sum over all ordered pairs of people whose regions have a tie."""

    member_cell: Ints
    member_unit: Ints
    """[memberships]: a cell is in one unit for each subset of variables, unless it is one person alone in a block."""
    unit_cell: Ints
    """[units]: one of its cells."""
    unit_subset: Ints
    """[units]: a bit for each variable on which its block agrees."""
    first: Ints
    second: Ints
    """[terms]: two units of one block."""
    region_pair: Ints
    """[terms]: their regions' position among `tied_regions`."""

    @classmethod
    def of(cls, cells: PeopleCells, tied_regions: Ints) -> CellPairs:
        """`tied_regions` are the ordered pairs with a tie, as the rising keys first x regions + second."""
        parts, units, size, lookups = [], 0, 0, 0
        regions = int(cells.regions.max()) + 1
        starts = np.searchsorted(tied_regions, np.arange(regions + 1) * regions)
        for subset, members, blocks in _blocks(cells):
            unit, one = combined([blocks, cells.regions[members], *cells.levels[:, members]], len(members))
            region, size = cells.regions[members[one]], size + len(members)
            lookups += int(np.diff(starts)[region].sum())
            _check_size(size, lookups)
            terms = []
            for first, pair, start, count in _runs_of_partners(blocks[one], region, starts, tied_regions % regions):
                _check_size(size := size + int(count.sum()), lookups)
                terms.append((first.repeat(count) + units, _ranges(start, count) + units, pair.repeat(count)))
            of_units = (members, unit + units, members[one], np.full(len(one), subset))
            parts.append((*of_units, *map(np.concatenate, zip(*terms, strict=True))))
            units += len(one)
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def _blocks(cells: PeopleCells) -> Iterator[tuple[int, Ints, Ints]]:
    """Each subset of the variables, the cells whose people share their block with someone, and those cells' blocks."""
    everyone = np.arange(len(cells.people))
    waiting: list[tuple[int, Ints, Ints]] = [(0, everyone, np.zeros_like(everyone))]
    while waiting:
        subset, members, blocks = waiting.pop()
        yield subset, members, blocks
        for variable in range(subset.bit_length(), len(cells.groups)):
            finer = combined([blocks, cells.groups[variable, members]], len(members))[0]
            if (shared := np.bincount(finer, cells.people[members])[finer] > 1).any():
                waiting.append((subset | 1 << variable, members[shared], finer[shared]))


def _runs_of_partners(blocks: Ints, region: Ints, starts: Ints, far: Ints) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """For each unit and each region tied to its own: the unit, that pair of regions, and its block's units there."""
    regions, links = len(starts) - 1, np.diff(starts)[region]
    keys = blocks * regions + region
    step = max(1, _LOOKUPS_AT_ONCE // max(int(links.max()), 1))
    for at in range(0, len(keys), step):
        some = np.arange(at, min(at + step, len(keys)))
        first, pair = some.repeat(links[some]), _ranges(starts[region[some]], links[some])
        wanted = blocks[first] * regions + far[pair]
        start = np.searchsorted(keys, wanted)
        yield first, pair, start, np.searchsorted(keys, wanted, side="right") - start


def _ranges(starts: Ints, counts: Ints) -> Ints:
    return np.arange(counts.sum()) + (starts - np.cumsum(counts) + counts).repeat(counts)


def _check_size(terms: int, lookups: int) -> None:
    if terms > MOST_PREFERENCE_TERMS or lookups > _MOST_LOOKUPS:
        raise InputError(
            f"This model of preference is too large: it needs more than {MOST_PREFERENCE_TERMS:,} terms. Use fewer "
            "variables, larger regions, or round the `numeric` columns."
        )
