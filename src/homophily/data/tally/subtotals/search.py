"""The search for subtotals among the items of one axis of a table: its groups, its columns or its regions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from homophily.data.tally.subtotals import candidates
from homophily.data.tally.subtotals.candidates import Match
from homophily.data.tally.subtotals.evidence import Evidence
from homophily.support.arrays import Bools, Floats, Ints

_CONVINCING = np.log(200)
"""The log odds that a first subtotal needs. Once a table is known to have some, even odds will do."""
_FEW_ITEMS, _MOST_REGRESSED = 64, 500


@dataclass(frozen=True)
class Axis:
    """Items that might be sums of each other.

    Attributes:
        counts: People `[items, cells]`.
        orders: Ways to line the items up in which parts may stand together, such as the file's and that of their codes.
        named: Which items are called a total. Those need only agree with a sum.
        tables: Each item's table, where there are several. It rises along each order.
        kinds: Ways to number the items by kind, one of which might be a level of a hierarchy.
        may_cross: Whether the items could be two classifications of the same people, as groups could.
    """

    counts: Floats
    orders: Sequence[Ints]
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
    sizes = axis.counts @ np.ones(axis.counts.shape[1])
    left = sizes > 0
    if np.count_nonzero(left) < 2:
        return Subtotals(np.flatnonzero(left[:0]), True)
    counts = _some_cells(axis.counts)
    evidence, searched = Evidence(counts), left & counts.any(axis=1)
    found: list[Match] = []
    while matches := _lowest(_matches(axis, counts, evidence, searched & left, nested=bool(found))):
        found += matches
        left[[match.total for match in matches]] = False
    covered = ~(left & searched)
    for match in found:
        covered[match.parts] = True
    exact = all(m.minus is None and abs(sizes[m.parts].sum() / sizes[m.total] - 1) < 0.1 for m in found)
    level = _coarser_level(axis, counts, evidence, left & searched)
    items = np.array([*(match.total for match in found), *level], dtype=np.intp)
    return Subtotals(
        items[np.argsort(-sizes[items], kind="stable")], not len(items) or (covered.all() and exact and not len(level))
    )


def _some_cells(counts: Floats) -> Floats:
    """Enough cells to tell a sum by, spread over the table."""
    wanted = 4 * len(counts) + 200 if len(counts) <= _MOST_REGRESSED else 32
    if counts.shape[1] <= wanted:
        return counts
    occupied = np.flatnonzero(np.ones(len(counts)) @ counts)
    return counts[:, occupied[:: -(-len(occupied) // wanted)]]


def _matches(axis: Axis, counts: Floats, evidence: Evidence, left: Bools, *, nested: bool) -> Iterator[Match]:
    """The convincing matches among the items left."""
    for items, match in _candidates(axis, counts, evidence, left, nested=nested):
        match = replace(match, total=items[match.total], parts=items[match.parts])
        if axis.named[match.total] or (
            match.log_odds > (0 if nested else _CONVINCING)
            and len(match.parts) >= (1 if nested else 2)
            and (nested or not evidence.are_proportional(counts[match.parts]))
        ):
            yield match


def _candidates(
    axis: Axis, counts: Floats, evidence: Evidence, left: Bools, *, nested: bool
) -> Iterator[tuple[Ints, Match]]:
    if not left.any():
        return
    for turn, order in enumerate(axis.orders):
        items = order[left[order]]
        some = counts.take(items, axis=0)
        searches = [candidates.adjacent_runs(some, evidence), candidates.runs_anywhere(some, evidence)]
        if nested:
            searches.append(_only_parts(some, evidence))
        if not turn:
            searches.append(candidates.all_the_rest(some, evidence, axis.tables[items]))
            if len(items) < some.shape[1] and len(items) <= _MOST_REGRESSED:
                searches.append(candidates.regression(some, evidence))
            if len(items) <= _FEW_ITEMS and 2 * len(items) > some.shape[1]:
                searches.append(candidates.any_subset(some, evidence))
        yield from ((items, match) for search in searches for match in search)


def _only_parts(counts: Floats, evidence: Evidence) -> Iterator[Match]:
    """An item that the next one repeats, as a district does its only ward."""
    odds = evidence.log_odds(counts[:-1], counts[1:]) - np.log(len(counts))
    return (Match(at, np.array([at + 1]), odds[at]) for at in np.flatnonzero(odds > 0))


def _lowest(matches: Iterator[Match]) -> list[Match]:
    """Each total's best match, unless a better one has one of its parts for a total, or it for a part."""
    totals: dict[int, Match] = {}
    parts: set[int] = set()
    for match in sorted(matches, key=lambda match: -match.log_odds):
        own = match.parts.tolist()
        if match.total not in totals and match.total not in parts and totals.keys().isdisjoint(own):
            totals[match.total] = match
            parts.update(own)
    return list(totals.values())


def _coarser_level(axis: Axis, counts: Floats, evidence: Evidence, left: Bools) -> Ints:
    """Items that together count everybody, while the others do so once, twice or three times more.

    They are looked for among the largest items, at either end of the file, and by kind.
    """
    items = axis.orders[0][left[axis.orders[0]]]
    if len(items) < 4:
        return items[:0]
    counts = counts.take(items, axis=0)
    sizes, whole = counts @ np.ones(counts.shape[1]), np.ones(len(counts)) @ counts
    shares = 1 / np.arange(2, 6)
    levels = []
    for order in (np.argsort(-sizes), np.arange(len(items)), np.arange(len(items))[::-1]):
        running = np.cumsum(sizes[order]) / sizes.sum()
        ends = np.searchsorted(running, shares)
        levels += [
            order[: end + 1]
            for end in {*ends, *np.maximum(ends - 1, 0)}
            if np.abs(running[end] / shares - 1).min() < 0.01
        ]
    for kind in axis.kinds:
        of_kind = np.bincount(kind[items], sizes) / sizes.sum()
        levels += [
            np.flatnonzero(kind[items] == k)
            for k in np.flatnonzero((np.abs(of_kind[:, None] / shares - 1) < 0.01).any(axis=1))
        ]
    for level in levels:
        others, own = np.delete(np.arange(len(items)), level), counts[level].sum(axis=0)
        times = round(whole.sum() / own.sum()) - 1
        fewer, more = sorted([len(level), len(others) / times])
        if (fewer > 0.75 * more and not axis.may_cross) or np.isin(sizes[level], sizes[others]).all():
            continue  # Made-up tables have equal halves.
        odds = evidence.log_odds(own, (whole - own) / times)
        if odds > _CONVINCING + np.log(12 * len(items)) and not evidence.are_proportional(counts):
            return items[level if len(level) <= len(others) else others]
    return items[:0]
