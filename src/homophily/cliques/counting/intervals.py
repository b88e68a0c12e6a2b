"""Jackknife and bootstrap intervals (95%) for the homophily of each clique size."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from homophily.cliques.counting.histogram import Histogram
from homophily.cliques.counting.person_sums import PersonSums, SizeSums
from homophily.cliques.counting.tables import ragged_entries
from homophily.cliques.index import coleman, fewest_pairs, group_coleman, pairs_among
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled

TAIL = 0.025


class _Ratio(NamedTuple):
    """A homophily of the form (numerator / (denominator x pairs) - chance) / (1 - chance).

    The numerator and the denominator are sums over cliques. `numerators` and `denominators` hold those sums
    over each person's cliques, in the rows of a `PersonSums`.
    """

    numerators: Ints
    denominators: Ints
    numerator: Ints
    """[size]"""
    denominator: Ints
    """[size]"""
    pairs: Floats
    """[size] The most that the numerator can be, for each unit of the denominator."""
    chance: float
    chance_gradient: Floats
    """[group] The fall in `chance` when a member of that group is removed, times the number of people."""

    @property
    def homophily(self) -> Floats:
        return (self.numerator / (self.denominator * self.pairs) - self.chance) / (1 - self.chance)


class _Influence(NamedTuple):
    """[size] Sums over people of u, the fall in h when one is removed."""

    second: Floats
    """Of u^2: the jackknife variance."""
    fourth: Floats
    spread: Floats
    """The part of `second` that is due to the cliques, not the groups' shares."""
    busiest: Floats
    """The most that one person's cliques add to the denominator."""


def people_interval(
    tally: PersonSums, sums: SizeSums, sizes: Ints, members: Ints, overlaps: Floats
) -> tuple[Floats, Floats]:
    """A jackknife over people, corrected for counting a clique once for each member.

    Args:
        tally: The finished census.
        sums: Its sums by size.
        sizes: The clique sizes that occur.
        members: [group] The number of people who are in some clique.
        overlaps: [c, 3] From `OverlapSample.pairs`.
    """
    shares, cliques = members / members.sum(), sums.cliques[sizes]
    chance, (own_cliques, own_pairs) = float(np.square(shares).sum()), tally.table().T
    pairs = sums.same_pairs[sizes]
    ratio = _Ratio(own_pairs, own_cliques, pairs, cliques, pairs_among(sizes), chance, 2 * (shares - chance))
    # Hoeffding's components of "these two are in one group".
    per_member = max(float(shares @ shares**2) - chance**2, 0)
    per_pair = chance * (1 - chance) - 2 * per_member
    overcount = _overcount(overlaps[sizes], sizes, cliques, members, per_member, per_pair)
    independent = np.minimum(cliques.astype(float) ** 2 * sizes / sums.squares[sizes] * overcount, cliques)
    present = np.count_nonzero(members)
    lowest = coleman(fewest_pairs(np.repeat(sizes[:, None] / present, present, axis=1)) / pairs_among(sizes), shares)
    return _ends(
        ratio, _influence(ratio, tally, sizes, members), overcount, sums.people[sizes].sum(axis=1), independent, lowest
    )


def group_interval(
    seats: PersonSums, pairs: PersonSums, sizes: Ints, cliques: Ints, members: Ints, overlaps: Floats
) -> tuple[Floats, Floats]:
    """The same jackknife for one group's homophily.

    Args:
        seats: The group's seats in each person's cliques, from `GroupSums`.
        pairs: Its pairs in them.
        sizes: The clique sizes at which it has a seat.
        cliques: [size] The cliques in which it has one.
        members: [2] The people in some clique who are outside the group, and inside it.
        overlaps: [c, 3] From `OverlapSample.pairs`.
    """
    share, sums, own_seats = members[1] / members.sum(), seats.by_size(), seats.table()[:, 1]
    all_seats, all_pairs = sums.seats[sizes, 1], pairs.by_size().same_pairs[sizes]
    ratio = _Ratio(pairs.table()[:, 1], own_seats, all_pairs, all_seats, (sizes - 1) / 2, share, np.arange(2) - share)
    # Hoeffding's components of a pair's residual, 2 x y - share (x + y), where x and y say who is in the group,
    # each divided by the variance of x.
    variance = share * (1 - share)
    overcount = _overcount(overlaps[sizes], sizes, sums.cliques[sizes], members, share**2, 4 * variance)
    person, size, count = ragged_entries(seats.table()[:, 0], seats.offsets)
    squares = np.bincount(size, seats.codes[person] * count.astype(float) ** 2)[sizes]
    independent = np.minimum(all_seats * (cliques / squares) * overcount, cliques)
    people = np.bincount(ragged_entries(own_seats, seats.offsets)[1])[sizes]
    lowest = group_coleman(np.zeros(len(sizes)), share)
    return _ends(ratio, _influence(ratio, seats, sizes, members), overcount, people, independent, lowest)


def _ends(
    ratio: _Ratio, influence: _Influence, overcount: Floats, people: Ints, independent: Floats, lowest: Floats
) -> tuple[Floats, Floats]:
    """A t interval with Satterthwaite's degrees of freedom, kept between `lowest` and 1.

    `people` are in the cliques that h rests on, and those are worth so many `independent` ones.
    """
    homophily, (second, fourth, spread, busiest) = ratio.homophily, influence
    freedom = np.clip(3 * second**2 / np.maximum(fourth, 1e-300), 3 * overcount, people - overcount) / overcount
    reach = stdtrit(np.maximum(freedom, 1), 1 - TAIL) * np.sqrt(second / overcount)
    # Cliques that are all alike show no spread, yet a share of others may have been missed: the rule of three.
    missed = np.where(spread == 0, 1 - TAIL ** (1 / independent), 0)
    missed[busiest == ratio.denominator] = 1  # Without one person there would be no estimate at all.
    low = np.minimum(homophily - reach, homophily - missed * (homophily - lowest))
    high = np.maximum(homophily + reach, homophily + missed * (1 - homophily))
    return np.minimum(np.maximum(low, lowest), homophily), np.minimum(high, 1)


def _influence(ratio: _Ratio, tally: PersonSums, sizes: Ints, members: Ints) -> _Influence:
    share_gradient = -ratio.chance_gradient / (members.sum() * (1 - ratio.chance))  # On h, per unit of 1 - h.
    constants = np.zeros((tally.largest + 1, 4))
    mean, scale = ratio.numerator / ratio.denominator, 1 / (ratio.pairs * (1 - ratio.chance))
    constants[sizes] = np.column_stack([ratio.denominator, mean, scale, 1 - ratio.homophily])
    result = np.zeros((len(constants), 4))
    for column, power in enumerate((2, 4)):
        result[:, column] = constants[:, 3] ** power * (members @ share_gradient**power)
    _add_influence(ratio.numerators, ratio.denominators, tally.offsets, tally.codes, constants, share_gradient, result)
    return _Influence(*np.maximum(result[sizes].T, 0))


@compiled(_nrt=False)
def _add_influence(
    numerators: Ints,
    denominators: Ints,
    offsets: Ints,
    codes: Ints,
    constants: Floats,
    share_gradient: Floats,
    result: Floats,
) -> None:
    for person in range(len(codes)):
        for row in range(offsets[person], offsets[person + 1]):
            own = denominators[row]
            if own:
                size = row - offsets[person] + 2
                whole, mean, scale = constants[size, 0], constants[size, 1], constants[size, 2]
                by_cliques = scale * (numerators[row] - own * mean) / max(whole - own, 1.0)
                by_shares = constants[size, 3] * share_gradient[codes[person]]
                both, alone = (by_cliques + by_shares) ** 2, by_shares * by_shares
                result[size, 0] += both - alone
                result[size, 1] += both * both - alone * alone
                result[size, 2] += by_cliques * by_cliques
                result[size, 3] = max(result[size, 3], own)


def _overcount(
    overlaps: Floats, sizes: Ints, cliques: Ints, members: Ints, per_member: float, per_pair: float
) -> Floats:
    """How many times over the jackknife counts the variance: it counts two cliques' covariance once per shared member.

    The answer depends on how that covariance grows with the number j of shared members. Two cases bracket real
    networks: in proportion to j, and as it does when labels are assigned at random. This is their geometric mean,
    but at least 5/6 of the second: the two lie far apart only in dense, even networks, for which that one is right.

    `per_member` and `per_pair` are in proportion to the parts of the variance of a pair's score, under random labels,
    that are due to one of its members and to both together.
    """
    first, second, third = overlaps.T
    per_clique_member = per_member * (sizes - 1) ** 2
    even = (sizes * cliques.astype(float)) ** 2 / members.sum()  # What estimating the shares takes out.
    counted = per_clique_member * (second - even) + per_pair * (third - second) / 2
    true = per_clique_member * (first - even) + per_pair * (second - first) / 2
    at_random = np.clip(counted / true, 1, sizes)
    return np.maximum(np.sqrt(second / first * at_random), at_random * 5 / 6)


def clique_interval(
    histogram: Histogram,
    sizes: Ints,
    statistic: Callable[[int, Ints, Ints], Floats],
    draws: int,
    rng: np.random.Generator,
) -> Floats:
    """[2, size] The clique paper's percentile bootstrap (V.1), which treats cliques as independent.

    `statistic` takes a size, the scores that `histogram` has at that size, and the cliques [draw, score] with each.
    """
    ends = np.full((2, len(sizes)), np.nan)
    for place, size in enumerate(sizes):
        scores, counts = histogram.of_size(size)
        values = statistic(size, scores, rng.multinomial(counts.sum(), counts / counts.sum(), draws))
        if np.isfinite(values).any():
            ends[:, place] = np.nanquantile(values, [TAIL, 1 - TAIL])
    return ends


def mean_interval(mean: Floats, sd: Floats, count: Ints | int) -> tuple[Floats, Floats]:
    """The t interval for a mean of `count` values with this standard deviation. One value gives none."""
    reach = stdtrit(count - 1, 1 - TAIL) * sd / np.sqrt(count)
    return mean - reach, mean + reach
