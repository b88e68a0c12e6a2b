"""Where to look for the parts of a subtotal. All subsets are too many, so each function tries a likely kind.

Each takes a `Lineup` of items, and yields the matches that agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homophily.data.tally.subtotals.evidence import Yardsticks
from homophily.support.arrays import Floats, Ints

_MOST_SUBSET_ITEMS = 16
_MOST_RUN_STARTS = 20_000
"""How many runs `runs_anywhere` tries."""
_ONE_OF_FEW, _FAR_FROM_PARTS = 8, 10
"""The odds against a subtotal of only some items, beside its parts or apart from them, relative to a total of all."""


@dataclass(frozen=True)
class Match:
    """The item `total` agrees with the sum of `parts`, less that of `minus`."""

    total: int | np.integer
    parts: Ints
    log_odds: float
    """That this is no chance, allowing for how many sums were tried."""
    minus: Ints | None = None


@dataclass(frozen=True, eq=False)
class Lineup:
    """Items in some order: their counts `[items, cells]`, and the sums of those."""

    counts: Floats
    sizes: Floats
    evidence: Yardsticks

    @cached_property
    def running(self) -> Floats:
        """The people before each item, and after the last."""
        return np.cumulative_sum(self.sizes, include_initial=True)

    def largest(self, most: int) -> Ints:
        """About so many of the largest items, in their order."""
        stride = max(len(self.sizes) // (10 * most), 1)
        return np.flatnonzero(self.sizes >= np.sort(self.sizes[::stride])[-(most // stride or 1) :][0])[: 2 * most]


def _runs(items: Lineup, totals: Ints, ends: Ints, forward: bool, tries: int) -> Iterator[Match]:
    """For each of `totals`, the run of items from `ends` on, or up to there, that comes closest to its size."""
    counts, running, sizes = items.counts, items.running, items.sizes[totals]
    wanted = running[ends] + (sizes if forward else -sizes)
    other = np.searchsorted(running, wanted).clip(1, len(counts))
    other -= wanted - running[other - 1] < running[other] - wanted
    starts, stops = (ends, other) if forward else (other, ends)
    near = np.abs(running[other] - wanted) < items.evidence.noise(sizes) + counts.shape[1] * items.evidence.step
    near &= (stops - starts > 1) & ((totals < starts) | (totals >= stops))
    if near.any():
        totals, starts, stops = totals[near], starts[near], stops[near]
        cuts, places = np.unique(np.append(starts, stops), return_inverse=True)
        sums = np.cumulative_sum(np.add.reduceat(counts[: cuts[-1]], cuts[:-1]), axis=0, include_initial=True)
        sums = np.maximum(sums[places[len(starts) :]] - sums[places[: len(starts)]], 0)
        odds = items.evidence.log_odds(counts[totals], sums) - np.log(tries)
        for at in np.flatnonzero(odds > -np.inf):
            yield Match(totals[at], np.arange(starts[at], stops[at]), odds[at])


def adjacent_runs(items: Lineup, most: int) -> Iterator[Match]:
    """A subtotal right above its parts, or right below them, among the `most` largest items."""
    totals, sizes = items.largest(most), np.pad(items.sizes, 2, constant_values=np.inf)
    above = totals[sizes[totals + 2] > 0.9 * (sizes[totals + 3] + sizes[totals + 4])]
    below = totals[sizes[totals + 2] > 0.9 * (sizes[totals + 1] + sizes[totals])]
    tries = _ONE_OF_FEW * (len(above) + len(below))
    yield from _runs(items, above, above + 1, True, tries)
    yield from _runs(items, below, below, False, tries)


def runs_anywhere(items: Lineup) -> Iterator[Match]:
    """One of the largest items, or one at either end, whose parts stand together somewhere else."""
    length = len(items.sizes)
    if most := min(_MOST_RUN_STARTS // length, length // 2, 8):
        largest = np.union1d(items.largest(most), np.r_[: most // 3, length - most // 3 : length])
        totals, starts = np.repeat(largest, length), np.tile(np.arange(length), len(largest))
        yield from _runs(items, totals, starts, True, _FAR_FROM_PARTS * len(totals))


def only_parts(items: Lineup) -> Iterator[Match]:
    """An item that the next one repeats, as a district does its only ward."""
    odds = items.evidence.log_odds(items.counts[:-1], items.counts[1:]) - np.log(len(items.counts))
    return (Match(at, np.array([at + 1]), odds[at]) for at in np.flatnonzero(odds > 0))


def all_the_rest(items: Lineup, tables: Ints) -> Iterator[Match]:
    """The item that makes up half of its table, where `tables` numbers each item's table in rising order.

    Among many items of like size, that is itself unlikely. So it is evidence too, and the sums may agree less well.
    """
    counts, evidence, edges = items.counts, items.evidence, np.searchsorted(tables, np.arange(tables[-1] + 2))
    shares = items.sizes / np.repeat(np.diff(items.running[edges]), np.diff(edges))
    halves = np.flatnonzero(np.abs(shares - 0.5) < 0.05)
    for total, start, stop in zip(halves, edges[tables[halves]], edges[tables[halves] + 1], strict=True):
        others = np.r_[start:total, total + 1 : stop]
        own, rest = counts[total], counts[others].sum(axis=0)
        odds = float(evidence.log_odds(own, rest))
        if len(others) > 6 and (np.abs(own - rest) < 0.06 * rest + evidence.noise(rest) / 2).all():
            odds = max(odds, 0) + _log_surprise(items.sizes[total], items.sizes[others])
        if odds > -np.inf:
            yield Match(total, others, odds - np.log(len(halves)))


def _log_surprise(size: float, others: Floats) -> float:
    """How much less likely a size is than a typical one, under Student's t with 5 degrees of freedom for log sizes."""
    logs = np.log(others)
    return 3 * np.log1p((np.log(size) - logs.mean()) ** 2 / (logs.var() + 0.1) / 5)


def any_subset(lineup: Lineup) -> Iterator[Match]:
    """Every subset of the items that fit inside another, where those are few."""
    counts, sizes, evidence = lineup.counts, lineup.sizes, lineup.evidence
    slack = evidence.noise(counts)
    inside = (counts[None] <= (counts + slack)[:, None]).all(axis=2) & ~np.eye(len(counts), dtype=bool)
    numbers = inside.sum(axis=1)
    enough = (inside @ counts >= counts - slack).all(axis=1) & (numbers > 1) & (numbers <= _MOST_SUBSET_ITEMS)
    for total in np.flatnonzero(enough):
        items, sums = np.flatnonzero(inside[total]), np.zeros(2 ** numbers[total])
        for bit, item in enumerate(items):
            sums[2**bit : 2 ** (bit + 1)] = sums[: 2**bit] + sizes[item]
        near = np.flatnonzero(np.abs(sums - sizes[total]) < np.linalg.norm(slack[total]))
        chosen = (near[np.bitwise_count(near) > 1, None] >> np.arange(len(items))) & 1
        if len(chosen) and (odds := evidence.log_odds(counts[total], chosen @ counts[items])).max() > -np.inf:
            tries = _FAR_FROM_PARTS * enough.sum() * np.count_nonzero(sums < 2 * sizes[total])
            yield Match(total, items[chosen[odds.argmax()] > 0], odds.max() - np.log(tries))


def regression(items: Lineup) -> Iterator[Match]:
    """With more cells than items, least squares on the smaller items gives the parts, if there are any."""
    counts, evidence, order = items.counts, items.evidence, np.argsort(items.sizes)
    scaled = counts[order] / evidence.noise(counts.max(axis=0))
    unexplained = np.abs(np.diag(np.linalg.qr(scaled.T, mode="r")))
    found = np.zeros(len(order), dtype=bool)
    for rank in np.flatnonzero(
        (unexplained < 0.5 * np.linalg.norm(scaled, axis=1)) & (unexplained**2 < scaled.shape[1])
    ):
        smaller = np.flatnonzero(~found[:rank])
        signs = np.round(np.linalg.lstsq(scaled[smaller].T, scaled[rank])[0])
        parts, minus = order[smaller[signs == 1]], order[smaller[signs == -1]]
        if len(parts) > 1:
            odds = evidence.log_odds(counts[order[rank]] + counts[minus].sum(axis=0), counts[parts].sum(axis=0))
            found[rank] = odds > rank
            if odds > -np.inf:
                yield Match(order[rank], parts, float(odds - rank), minus if len(minus) else None)
