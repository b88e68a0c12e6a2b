"""Jackknife and bootstrap intervals (95%) for the homophily of each clique size."""

from collections.abc import Mapping

import numpy as np
from scipy.special import stdtrit

from homophily.cliques.counting.person_sums import PersonSums, SizeSums
from homophily.cliques.index import coleman, fewest_pairs, pairs_among
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled

TAIL = 0.025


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
    homophily = coleman(sums.same_pairs[sizes] / (cliques * pairs_among(sizes)), shares)
    second, fourth, spread, busiest = _influence(tally, sums, sizes, members, homophily)
    overcount = _overcount(overlaps[sizes], sizes, cliques, members)
    people = sums.people[sizes].sum(axis=1)
    freedom = np.clip(3 * second**2 / np.maximum(fourth, 1e-300), 3 * overcount, people - overcount) / overcount
    reach = stdtrit(np.maximum(freedom, 1), 1 - TAIL) * np.sqrt(second / overcount)

    # Cliques that are all alike show no spread, yet a share of others may have been missed: the rule of three.
    independent = cliques.astype(float) ** 2 * sizes / sums.squares[sizes]
    missed = np.where(spread == 0, 1 - TAIL ** (1 / np.minimum(independent * overcount, cliques)), 0)
    missed[busiest == cliques] = 1  # Without one person there would be no estimate at all.
    present = np.count_nonzero(members)
    lowest = coleman(fewest_pairs(np.repeat(sizes[:, None] / present, present, axis=1)) / pairs_among(sizes), shares)
    low = np.minimum(homophily - reach, homophily - missed * (homophily - lowest))
    high = np.maximum(homophily + reach, homophily + missed * (1 - homophily))
    return np.minimum(np.maximum(low, lowest), homophily), np.minimum(high, 1)


def _influence(tally: PersonSums, sums: SizeSums, sizes: Ints, members: Ints, homophily: Floats) -> Floats:
    """[4, size] With u the fall in h when a person is removed: the sums of u^2 and u^4, and two diagnostics.

    These are the part of the first sum that is due to the cliques, and the most cliques that one person is in.
    """
    shares = members / members.sum()
    chance = shares @ shares
    share_gradient = (
        -2 * (shares - chance) / (members.sum() * (1 - chance))
    )  # On h, through the shares, per unit of 1 - h.
    constants = np.zeros((len(sums.cliques), 4))
    cliques = sums.cliques[sizes]
    constants[sizes] = np.column_stack(
        [cliques, sums.same_pairs[sizes] / cliques, 1 / (pairs_among(sizes) * (1 - chance)), 1 - homophily]
    )
    result = np.zeros((len(constants), 4))
    for column, power in enumerate((2, 4)):
        result[:, column] = constants[:, 3] ** power * (members @ share_gradient**power)
    _add_influence(tally.table(), tally.offsets, tally.codes, constants, share_gradient, result)
    return np.maximum(result[sizes].T, 0)


@compiled(_nrt=False)
def _add_influence(
    table: Ints, offsets: Ints, codes: Ints, constants: Floats, share_gradient: Floats, result: Floats
) -> None:
    for person in range(len(codes)):
        for row in range(offsets[person], offsets[person + 1]):
            own = table[row, 0]
            if own:
                size = row - offsets[person] + 2
                cliques, mean, scale = constants[size, 0], constants[size, 1], constants[size, 2]
                by_cliques = scale * (table[row, 1] - own * mean) / max(cliques - own, 1.0)
                by_shares = constants[size, 3] * share_gradient[codes[person]]
                both, alone = (by_cliques + by_shares) ** 2, by_shares * by_shares
                result[size, 0] += both - alone
                result[size, 1] += both * both - alone * alone
                result[size, 2] += by_cliques * by_cliques
                result[size, 3] = max(result[size, 3], own)


def _overcount(overlaps: Floats, sizes: Ints, cliques: Ints, members: Ints) -> Floats:
    """How many times over the jackknife counts the variance: it counts two cliques' covariance once per shared member.

    The answer depends on how that covariance grows with the number j of shared members. Two cases bracket real
    networks: in proportion to j, and as it does when labels are assigned at random. This is their geometric mean,
    but at least 5/6 of the second: the two lie far apart only in dense, even networks, for which that one is right.
    """
    first, second, third = overlaps.T
    shares = members / members.sum()
    chance = shares @ shares
    # Hoeffding's components of "these two are in one group".
    per_member = np.maximum(shares @ shares**2 - chance**2, 0)
    per_pair = chance * (1 - chance) - 2 * per_member
    per_member = per_member * (sizes - 1) ** 2
    even = (sizes * cliques.astype(float)) ** 2 / members.sum()  # What estimating the shares takes out.
    counted = per_member * (second - even) + per_pair * (third - second) / 2
    true = per_member * (first - even) + per_pair * (second - first) / 2
    at_random = np.clip(counted / true, 1, sizes)
    return np.maximum(np.sqrt(second / first * at_random), at_random * 5 / 6)


def clique_interval(
    histogram: Mapping[tuple[int, int], int], sizes: Ints, shares: Floats, draws: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The clique paper's percentile bootstrap (V.1), which treats cliques as independent.

    `histogram` counts cliques by (size, same-group pairs).
    """
    kinds = np.array(sorted((*kind, count) for kind, count in histogram.items()))
    ends = []
    for size in sizes:
        _, pairs, counts = kinds[kinds[:, 0] == size].T
        means = rng.multinomial(counts.sum(), counts / counts.sum(), draws) @ pairs / counts.sum()
        ends.append(coleman(np.quantile(means, [TAIL, 1 - TAIL]) / pairs_among(size), shares))
    low, high = np.transpose(ends)
    return low, high


def mean_interval(mean: Floats, sd: Floats, count: Ints | int) -> tuple[Floats, Floats]:
    """The t interval for a mean of `count` values with this standard deviation. One value gives none."""
    reach = stdtrit(count - 1, 1 - TAIL) * sd / np.sqrt(count)
    return mean - reach, mean + reach
