"""Each group's homophily in the cliques of each size."""

from collections.abc import Iterator

import numpy as np

from homophily.cliques.counting.by_size import CensusOptions, Columns, tie_sums
from homophily.cliques.counting.group_sums import group_sums
from homophily.cliques.counting.intervals import clique_interval, group_interval
from homophily.cliques.counting.overlap import OverlapSample
from homophily.cliques.counting.person_sums import PersonSums
from homophily.cliques.counting.shuffles import against_chance
from homophily.cliques.index import group_coleman, pairs_among
from homophily.cliques.search.sources import CliqueSource, group_sizes, take_census
from homophily.support.arrays import Floats, Ints
from homophily.support.feedback import Advance


def homophily_by_group(
    source: CliqueSource, codes: Ints, groups: int, request: CensusOptions, rng: np.random.Generator, advance: Advance
) -> Iterator[tuple[int, Columns]]:
    """For each group that has ties, its code and its columns, with a row for each size at which it has a seat."""
    steps = 2 + 2 * (request.permutations > 0)

    def step(amount: float) -> None:
        advance(amount / steps)

    whole, sample = PersonSums(source.room, codes, groups), OverlapSample(source.room)
    take_census(source, [whole, sample], step)
    sums, members = whole.by_size(), group_sizes(source, codes, groups)
    overlaps, present = sample.pairs(sums.squares), np.flatnonzero(members)
    if request.permutations:
        ties = tie_sums(source, whole, step)
        shuffled = ties.shuffled_exposures(codes, present, request.strata, request.permutations, rng, step)
    tallies = group_sums(source, codes, present, step, by_person=request.interval == "people")
    for place, (group, tally) in enumerate(zip(present.tolist(), tallies, strict=True)):
        sizes, share = np.flatnonzero(sums.seats[:, group]), members[group] / members.sum()
        histograms = {size: tally.histogram.of_size(size) for size in sizes.tolist()}
        cliques = np.array([counts[inside > 0].sum() for inside, counts in histograms.values()])
        exposure = np.array([_exposure(size, *histogram) for size, histogram in histograms.items()])
        columns: Columns = {"size": sizes, "cliques": cliques, "homophily": group_coleman(exposure, share)}
        if tally.by_person:
            two = np.array([members.sum() - members[group], members[group]])
            ends = group_interval(*tally.by_person, sizes, cliques, two, overlaps)
            columns["low"], columns["high"] = ends
        elif request.interval == "cliques":
            exposures = clique_interval(tally.histogram, sizes, _exposure, request.draws, rng)
            columns["low"], columns["high"] = group_coleman(exposures, share)
        columns |= {"exposure": exposure, "share": np.full(len(sizes), share)}
        columns["seat_share"] = sums.seats[sizes, group] / (sizes * sums.cliques[sizes])
        columns["people"] = sums.people[sizes, group]
        if request.permutations:
            columns |= against_chance(group_coleman(exposure, share), group_coleman(shuffled[place, sizes], share))
        yield group, columns


def _exposure(size: int, inside: Ints, cliques: Ints) -> Floats:
    """The own group's share of a member's clique-mates, where `cliques` [..., k] have `inside` [k] members."""
    mates = cliques @ inside * (size - 1.0)
    return 2 * (cliques @ pairs_among(inside)) / np.where(mates > 0, mates, np.nan)
