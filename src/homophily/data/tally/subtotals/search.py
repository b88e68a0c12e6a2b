"""The search for subtotals among the items of one axis of a table: its groups, its columns or its regions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from homophily.data.tally.subtotals import candidates
from homophily.data.tally.subtotals.candidates import Lineup, Match
from homophily.data.tally.subtotals.evidence import Yardsticks
from homophily.support.arrays import Bools, Floats, Ints

_CONVINCING = np.log(200)
"""The log odds that a first subtotal needs. In a table known to have some, even odds do for an item left over."""
_FEW_ITEMS, _MOST_REGRESSED = 64, 500
_FIRST_TRIED = 500
"""How many of the largest items are tried before a table is known to have subtotals. If it has, some are there."""


@dataclass(frozen=True)
class Axis:
    """Items that might be sums of each other.

    Attributes:
        counts: People `[items, cells]`.
        orders: Ways to line the items up in which parts may stand together, such as the file's and that of their
            codes. None is the order of `counts`.
        named: Which items are called a total. Such a name makes a match far likelier, and so it needs less evidence.
        tables: Each item's table, where there are several. It rises along each order.
        kinds: Ways to number the items by kind, one of which might be a level of a hierarchy.
        may_cross: Whether the items could be two classifications of the same people, as groups could.
    """

    counts: Floats
    orders: Sequence[Ints | None]
    named: Bools
    tables: Ints
    kinds: Sequence[Ints] = ()
    may_cross: bool = False


@dataclass(frozen=True)
class Subtotals:
    """The items that count people again. Where that is `certain`, the others count everybody once."""

    items: Ints
    certain: bool


def find_subtotals(axis: Axis) -> Subtotals:
    """Take out subtotals from the lowest level up, and then check that only one level is left."""
    counts = _some_cells(axis.counts)
    table = Lineup(counts, counts @ np.ones(counts.shape[1]), Yardsticks(counts))
    left = table.sizes > 0
    found: list[Match] = []
    covered, in_a_sum = np.zeros((2, len(left)), dtype=bool)
    while np.count_nonzero(left) > 1:
        # Two equal parts of one sum, such as men and women, are not one a copy of the other.
        matches = [
            match
            for match in _matches(axis, table, left, nested=bool(found))
            if len(match.parts) > 1 or not in_a_sum[match.total]
        ]
        strong = [match for match in matches if match.log_odds > _CONVINCING]
        if not (matches := _lowest(strong or [match for match in matches if not covered[match.total]])):
            break
        found += matches
        for match in matches:
            left[match.total], covered[match.parts] = False, True
            in_a_sum[match.parts] |= len(match.parts) > 1
    level = _coarser_level(axis, table, left)
    items = np.array([*(match.total for match in found), *level], dtype=np.intp)
    if not len(items):
        return Subtotals(items, True)
    sizes = axis.counts.sum(axis=1)

    def adds_up(match: Match) -> bool:
        """Among several, a total that is some percent off may hide a subtotal that was missed."""
        rounding = table.evidence.rounding((len(match.parts) + 1) * axis.counts.shape[1])
        slack = max(rounding, 0.1 * sizes[match.total] * (len(found) == 1))
        return match.minus is None and abs(sizes[match.parts].sum() - sizes[match.total]) <= slack

    exact = all(map(adds_up, found))
    return Subtotals(
        items[np.argsort(-sizes[items], kind="stable")], bool(covered[left].all() and exact and not len(level))
    )


def _some_cells(counts: Floats) -> Floats:
    """Enough cells to tell a sum by, spread over the table."""
    wanted = 4 * len(counts) + 200 if len(counts) <= _MOST_REGRESSED else 32
    if counts.shape[1] <= wanted:
        return counts
    some = counts[:, :: counts.shape[1] // (4 * wanted) or 1]
    occupied = np.flatnonzero(some.any(axis=0))
    return some[:, occupied[:: len(occupied) // wanted or 1]]


def _lined_up(table: Lineup, order: Ints | None, left: Bools) -> tuple[Ints, Lineup]:
    """The items left, in an order or as they stand."""
    items = np.flatnonzero(left) if order is None else order[left[order]]
    if order is None and len(items) == len(left):
        return items, table
    return items, Lineup(table.counts.take(items, axis=0), table.sizes[items], table.evidence)


def _matches(axis: Axis, table: Lineup, left: Bools, *, nested: bool) -> Iterator[Match]:
    """The convincing matches among the items left."""
    for turn, order in enumerate(axis.orders):
        items, lineup = _lined_up(table, order, left)
        for match in chain(*_searches(lineup, None if turn else axis.tables[items], nested=nested)):
            if (axis.tables[items[match.parts]] != axis.tables[items[match.total]]).any():
                continue
            named = axis.named[items[match.total]]
            odds = match.log_odds + named * 2 * _CONVINCING
            if odds > (0 if nested else _CONVINCING) and (
                named
                or nested
                or (len(match.parts) > 1 and not table.evidence.are_proportional(lineup.counts[match.parts]))
            ):
                yield Match(items[match.total], items[match.parts], odds, match.minus)


def _searches(lineup: Lineup, tables: Ints | None, *, nested: bool) -> Iterator[Iterator[Match]]:
    """The searches worth making. Those that take no notice of order are made only where `tables` are given."""
    items, cells = lineup.counts.shape
    yield candidates.adjacent_runs(lineup, items if nested else max(_FIRST_TRIED, items // 100))
    yield candidates.runs_anywhere(lineup)
    if nested:
        yield candidates.only_parts(lineup)
    if tables is not None:
        yield candidates.all_the_rest(lineup, tables)
        if items < cells and items <= _MOST_REGRESSED:
            yield candidates.regression(lineup)
        if items <= _FEW_ITEMS and 2 * items > cells:
            yield candidates.any_subset(lineup)


def _lowest(matches: list[Match]) -> list[Match]:
    """Each total's best match, unless a better one has one of its parts for a total, or it for a part."""
    totals: dict[int | np.integer, Match] = {}
    parts: set[int] = set()
    for match in sorted(matches, key=lambda match: -match.log_odds):
        own = match.parts.tolist()
        if match.total not in totals and match.total not in parts and totals.keys().isdisjoint(own):
            totals[match.total] = match
            parts.update(own)
    return list(totals.values())


def _coarser_level(axis: Axis, table: Lineup, left: Bools) -> Ints:
    """Items that together count everybody, while the others do so once or several times more."""
    items, lineup = _lined_up(table, axis.orders[0], left)
    if len(items) < 4:
        return items[:0]
    counts, sizes = lineup.counts, lineup.sizes
    whole = np.ones(len(counts)) @ counts
    for level, times in _possible_levels(lineup, (kind[items] for kind in axis.kinds)):
        level = ~level if times == 1 and 2 * np.count_nonzero(level) > len(items) else level
        members = int(level.sum())
        if not members or (members > 0.75 * (len(items) - members) / times and not axis.may_cross):
            continue  # A coarser level has fewer items. Made-up tables have equal halves.
        own = level.astype(np.float64) @ counts
        if (
            lineup.evidence.log_odds(own, np.maximum(whole - own, 0) / times, members)
            > _CONVINCING + np.log(12 * members)
            and np.isin(axis.tables[items[level]], axis.tables[items[~level]]).any()
            and not np.isin(sizes[level], sizes[~level]).all()
            and not lineup.evidence.are_proportional(counts)
        ):
            return items[level]
    return items[:0]


def _possible_levels(lineup: Lineup, kinds: Iterable[Ints]) -> Iterator[tuple[Bools, int]]:
    """Sets of items that hold one in 2 to 5 of the people, and how many times the others hold theirs.

    They are the largest items, those at either end of the file, and those of one kind.
    """
    sizes, everybody, places = lineup.sizes, lineup.running[-1], np.arange(len(lineup.sizes))
    falling = np.sort(sizes)[::-1]
    of_largest = np.cumulative_sum(falling, include_initial=True)
    by_kind = [(kind, np.bincount(kind, sizes)) for kind in kinds]
    for times in range(1, 5):
        share = everybody / (times + 1)
        if end := _closest(of_largest, share, share):
            yield sizes >= falling[end - 1], times
        if end := _closest(lineup.running, share, share):
            yield places < end, times
        if times > 1 and (start := _closest(lineup.running, everybody - share, share)):
            yield places >= start, times
        for kind, people in by_kind:
            yield from ((kind == code, times) for code in np.flatnonzero(np.abs(people - share) < 0.01 * share))


def _closest(rising: Floats, wanted: float, share: float) -> int | None:
    """Where the values come closest to one wanted, if within a hundredth of `share`."""
    at = int(np.searchsorted(rising, wanted))
    at -= bool(wanted - rising[at - 1] < rising[at] - wanted)
    return at if abs(rising[at] - wanted) < 0.01 * share else None
