"""Where to look for the parts of a subtotal. All subsets are too many, so each function tries a likely kind.

Each takes the counts `[items, cells]` and their `Evidence`, and yields the matches that agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from homophily.data.tally.subtotals.evidence import Evidence
from homophily.support.arrays import Floats, Ints

_MOST_SUBSET_ITEMS = 16
_MOST_RUN_STARTS = 100_000
"""How many runs `runs_anywhere` tries."""


@dataclass(frozen=True)
class Match:
    """The item `total` agrees with the sum of `parts`, less that of `minus`."""

    total: int
    parts: Ints
    log_odds: float
    """That this is no chance, allowing for how many sums were tried."""
    minus: Ints | None = None


def _runs(counts: Floats, evidence: Evidence, totals: Ints, ends: Ints, forward: bool, tries: int) -> Iterator[Match]:
    """For each of `totals`, the run of items from `ends` on, or up to there, that comes closest to its size."""
    sizes = counts @ np.ones(counts.shape[1])
    running = np.append(0, np.cumsum(sizes))
    wanted = running[ends] + (sizes[totals] if forward else -sizes[totals])
    other = np.clip(np.searchsorted(running, wanted), 1, len(sizes))
    other -= wanted - running[other - 1] < running[other] - wanted
    starts, stops = (ends, other) if forward else (other, ends)
    near = np.abs(running[other] - wanted) < evidence.noise(sizes[totals]) + counts.shape[1] * evidence.step
    near &= (stops - starts > 1) & ((totals < starts) | (totals >= stops))
    if near.any():
        totals, starts, stops = totals[near], starts[near], stops[near]
        sums = np.vstack([np.zeros(counts.shape[1]), np.cumsum(counts, axis=0)])
        odds = evidence.log_odds(counts[totals], np.maximum(sums[stops] - sums[starts], 0)) - np.log(tries)
        for at in np.flatnonzero(odds > -np.inf):
            yield Match(totals[at], np.arange(starts[at], stops[at]), odds[at])


def adjacent_runs(counts: Floats, evidence: Evidence) -> Iterator[Match]:
    """A subtotal right above its parts, or right below them."""
    sizes = counts @ np.ones(counts.shape[1])
    pairs = 0.9 * (sizes[1:] + sizes[:-1])
    above, below = np.flatnonzero(sizes[:-2] > pairs[1:]), np.flatnonzero(sizes[2:] > pairs[:-1]) + 2
    tries = 2 * (len(above) + len(below))
    yield from _runs(counts, evidence, above, above + 1, True, tries)
    yield from _runs(counts, evidence, below, below, False, tries)


def runs_anywhere(counts: Floats, evidence: Evidence) -> Iterator[Match]:
    """One of the largest items, whose parts stand together somewhere else."""
    if most := min(_MOST_RUN_STARTS // len(counts), len(counts) // 2, 100):
        largest = np.argpartition(-counts.sum(axis=1), most - 1)[:most]
        totals, starts = np.repeat(largest, len(counts)), np.tile(np.arange(len(counts)), most)
        yield from _runs(counts, evidence, totals, starts, True, len(totals))


def all_the_rest(counts: Floats, evidence: Evidence, tables: Ints) -> Iterator[Match]:
    """The item that makes up half of its table, where `tables` numbers each item's table in rising order."""
    sizes = counts @ np.ones(counts.shape[1])
    halves = np.flatnonzero(np.abs(sizes / np.bincount(tables, sizes)[tables] - 0.5) < 0.05)
    starts, stops = (np.searchsorted(tables, tables[halves], side) for side in ("left", "right"))
    for total, start, stop in zip(halves, starts, stops, strict=True):
        odds = evidence.log_odds(counts[total], np.maximum(counts[start:stop].sum(axis=0) - counts[total], 0))
        if odds > -np.inf:
            yield Match(total, np.r_[start:total, total + 1 : stop], odds - np.log(len(halves)))


def any_subset(counts: Floats, evidence: Evidence) -> Iterator[Match]:
    """Every subset of the items that fit inside another, where those are few."""
    slack = evidence.noise(counts)
    inside = (counts[None] <= (counts + slack)[:, None]).all(axis=2) & ~np.eye(len(counts), dtype=bool)
    sizes, numbers = counts.sum(axis=1), inside.sum(axis=1)
    enough = (inside @ counts >= counts - slack).all(axis=1) & (numbers > 1) & (numbers <= _MOST_SUBSET_ITEMS)
    for total in np.flatnonzero(enough):
        items, sums = np.flatnonzero(inside[total]), np.zeros(2 ** numbers[total])
        for bit, item in enumerate(items):
            sums[2**bit : 2 ** (bit + 1)] = sums[: 2**bit] + sizes[item]
        near = np.flatnonzero(np.abs(sums - sizes[total]) < np.linalg.norm(slack[total]))
        chosen = (near[np.bitwise_count(near) > 1, None] >> np.arange(len(items))) & 1
        if len(chosen) and (odds := evidence.log_odds(counts[total], chosen @ counts[items])).max() > -np.inf:
            tries = enough.sum() * np.count_nonzero(sums < 2 * sizes[total])
            yield Match(total, items[chosen[odds.argmax()] > 0], odds.max() - np.log(tries))


def regression(counts: Floats, evidence: Evidence) -> Iterator[Match]:
    """With more cells than items, least squares on the smaller items gives the parts, if there are any."""
    order = np.argsort(counts.sum(axis=1))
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
                yield Match(order[rank], parts, odds - rank, minus if len(minus) else None)
