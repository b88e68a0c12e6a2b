"""The final size on a given network: whom the largest outbreak reaches, by percolation.

Decide beforehand for each arc whether it would pass the infection. Everybody in the largest strongly connected
component of those arcs then starts the same outbreak, which reaches all who lie downstream. The two arcs of an
undirected tie share one random number, as at most one of them is ever tried. So where chances are symmetric, that
outbreak is the largest component of bond percolation.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from homophily.percolation.simulation.arcs import Arcs, Types, generators, hazards_of
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled
from homophily.support.feedback import Advance
from homophily.support.threads import in_threads

_TIES_DRAWN, _FEWEST_DRAWS, _MOST_DRAWS = 10_000_000, 10, 1000


def usual_draws(ties: int) -> int:
    """The default number of simulations. A large network needs few, as one varies little from the next."""
    return int(np.clip(_TIES_DRAWN // max(ties, 1), _FEWEST_DRAWS, _MOST_DRAWS))


def critical_size(people: int) -> float:
    """n^(2/3): the size of the largest outbreaks in a random network that is just at its threshold."""
    return people ** (2 / 3)


def large_cores(arcs: Arcs) -> int:
    """The number of strongly connected components that could each hold a large outbreak."""
    graph = sparse.csr_array((arcs.weight, arcs.target.astype(np.int64), arcs.start), (arcs.people,) * 2, copy=True)
    graph.sum_duplicates()
    sizes = np.bincount(connected_components(graph, connection="strong")[1])
    return int(np.count_nonzero(sizes > critical_size(arcs.people)))


def largest_outbreaks(
    arcs: Arcs, types: Types, chances: Floats, codes: Ints, groups: int, draws: int, seed: int, advance: Advance
) -> Ints:
    """[draw, group, type] The people reached, for `chances` [infector's type, target's type] and `codes` [n]."""
    hazards, kinds = hazards_of(chances), len(chances)

    def one(rng: np.random.Generator) -> Ints:
        drawn, luck = types.draw(rng), rng.standard_exponential(arcs.ties)
        passing = _passing(arcs.start, arcs.target, arcs.weight, arcs.tie, drawn, hazards, luck)
        graph = sparse.csr_array((np.ones(len(passing[0])), *passing), shape=(arcs.people, arcs.people))
        reached = _downstream_of_core(graph)
        advance(1)
        return np.bincount(codes[reached] * kinds + drawn[reached], minlength=groups * kinds).reshape(groups, kinds)

    def batch(job: tuple[np.random.Generator, int]) -> list[Ints]:
        return [one(job[0]) for _ in range(job[1])]

    return np.concatenate(in_threads(batch, generators(np.random.default_rng(seed), draws, 5)))


def _downstream_of_core(graph: sparse.csr_array) -> Ints:
    """Those reached from the largest strongly connected component; nobody if no two people would infect each other."""
    component = connected_components(graph, connection="strong")[1]
    sizes = np.bincount(component)[component]
    return breadth_first_order(graph, sizes.argmax(), return_predecessors=False) if sizes.max() > 1 else sizes[:0]


@compiled()
def _passing(
    start: Ints, target: Ints, weight: Floats, tie: Ints, types: Ints, hazards: Floats, luck: Floats
) -> tuple[Ints, Ints]:
    """The targets and starts of the arcs whose hazard exceeds their tie's `luck`. A repeated arc is listed once."""
    targets, starts, count = np.empty(len(target), np.int32), np.zeros(len(start), np.int32), 0
    listed_by = np.full(len(types), -1)
    for person in range(len(types)):
        for arc in range(np.uint64(start[person]), np.uint64(start[person + 1])):
            other = target[arc]
            if luck[tie[arc]] < weight[arc] * hazards[types[person], types[other]] and listed_by[other] != person:
                targets[count], listed_by[other] = other, person
                count += 1
        starts[person + 1] = count
    return targets[:count], starts
