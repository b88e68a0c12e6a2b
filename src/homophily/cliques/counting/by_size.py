"""Homophily by clique size: one census, and all that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homophily.cliques.counting.intervals import clique_interval, people_interval
from homophily.cliques.counting.overlap import OverlapSample
from homophily.cliques.counting.person_sums import PersonSums, SizeSums
from homophily.cliques.counting.shuffles import against_chance
from homophily.cliques.counting.tie_sums import TieSums
from homophily.cliques.index import coleman, pairs_among
from homophily.cliques.search.sources import CliqueSource, group_sizes, take_census
from homophily.support.arrays import Floats, Ints
from homophily.support.feedback import Advance, unreported

Columns = dict[str, Floats | Ints]


@dataclass(frozen=True)
class CensusOptions:
    """What is wanted beside h itself. See `homophily.clique_homophily`."""

    interval: str | None = "people"
    draws: int = 1000
    duplication: bool = False
    permutations: int = 0
    strata: Ints | None = None
    """[n] Labels are shuffled only among those who share a value."""


def homophily_by_size(
    source: CliqueSource,
    labellings: Sequence[tuple[Ints, int]],
    request: CensusOptions,
    rng: np.random.Generator,
    advance: Advance = unreported,
) -> list[Columns]:
    """One set of columns for each labelling (codes [n], number of groups), with a row for each size that occurs."""
    by_ties = request.duplication or request.permutations > 0
    steps = 1 + by_ties + len(labellings) * (request.permutations > 0)

    def step(amount: float) -> None:
        advance(amount / steps)

    tallies = [PersonSums(source.room, *labelling, histogram=request.interval == "cliques") for labelling in labellings]
    sample = OverlapSample(source.room)
    take_census(source, [*tallies, sample] if request.interval == "people" else tallies, step)
    totals = [tally.by_size() for tally in tallies]
    sizes = np.flatnonzero(totals[0].cliques)
    if request.interval == "people":
        overlaps = sample.pairs(totals[0].squares)
    if by_ties:
        ties = tie_sums(source, tallies[0], step)

    results = []
    for tally, sums in zip(tallies, totals, strict=True):
        members = group_sizes(source, tally.codes, tally.groups)
        shares, pairs = members / members.sum(), sums.cliques[sizes] * pairs_among(sizes)
        same = sums.same_pairs[sizes] / pairs
        columns: Columns = {"size": sizes, "cliques": sums.cliques[sizes], "homophily": coleman(same, shares)}
        if request.interval == "people":
            columns["low"], columns["high"] = people_interval(tally, sums, sizes, members, overlaps)
        elif tally.histogram is not None:
            ends = clique_interval(tally.histogram, sizes, _same_share, request.draws, rng)
            columns["low"], columns["high"] = coleman(ends, shares)
        columns["own_shares_homophily"] = coleman(same, _shares_of(sums.seats[sizes]))
        columns |= {"weight": pairs / pairs.sum(), "people": sums.people[sizes].sum(axis=1)}
        if request.duplication:
            links, alike = (part[sizes] for part in ties.layers(tally.codes))
            columns |= {"ties": links, "duplication": 1 - links / pairs}
            columns["layer_homophily"] = coleman(alike / links, _shares_of(sums.people[sizes]))
        if request.permutations:
            shuffled = ties.shuffled_pairs(tally.codes, request.strata, request.permutations, rng, step)
            columns |= against_chance(coleman(same, shares), coleman(shuffled[sizes] / pairs[:, None], shares))
        results.append(columns)
    return results


def _shares_of(counts: Ints) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _same_share(size: int, pairs: Ints, cliques: Ints) -> Floats:
    """The share of pairs that are in one group, where `cliques` [..., k] have `pairs` [k] of them."""
    return cliques @ pairs / cliques.sum(axis=-1) / pairs_among(size)


def tie_sums(source: CliqueSource, finished: PersonSums, advance: Advance) -> TieSums:
    """A second census, by tie. The first says how much room each tie needs."""
    ties = TieSums(source.ties(), finished.tight_room())
    take_census(source, [ties], advance)
    return ties


def layers_of(source: CliqueSource, codes: Ints, groups: int, advance: Advance) -> tuple[SizeSums, Floats]:
    """What a clique model is fitted to: the sums by size, and the ties apportioned to the sizes [c]."""
    tally = PersonSums(source.room, codes, groups)
    take_census(source, [tally], lambda amount: advance(amount / 2))
    ties = tie_sums(source, tally, lambda amount: advance(amount / 2))
    return tally.by_size(), ties.apportioned()
