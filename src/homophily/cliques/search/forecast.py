"""How many maximal cliques a search is going to find, by Knuth's (1975) random walks down its tree."""

import numpy as np

from homophily.cliques.search.graph import OrderedGraph
from homophily.cliques.search.wide_search import (
    BRANCHES,
    CANDIDATES,
    EXCLUDED,
    Wide,
    begin_wide,
    choose_branches,
    size_of,
    take_branch,
    wide_memory,
)
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled

_ROOTS, _WALKS, _ESTIMATES = 48, 48, 3


def forecast_cliques(graph: OrderedGraph, suspect: int) -> float:
    """The least of three unbiased estimates, from the root `suspect` and a sample of the others.

    By Markov's inequality it exceeds k times the truth with a probability below 1 / k^3.
    """
    rng = np.random.default_rng(suspect)
    later = graph.split - graph.start[:-1]
    chance = later.astype(float) ** 4
    chance /= chance.sum()
    estimates = []
    for _ in range(_ESTIMATES):
        others = (_forecast_root(graph, root, rng) / chance[root] for root in rng.choice(len(later), _ROOTS, p=chance))
        estimates.append(max(_forecast_root(graph, suspect, rng), sum(others) / _ROOTS))
    return min(estimates)


def _forecast_root(graph: OrderedGraph, root: int, rng: np.random.Generator) -> float:
    later = graph.neighbours[graph.start[root] : graph.split[root]]
    wide = wide_memory(len(later), graph.start[root + 1] - graph.start[root])
    slot = np.zeros(len(graph.split), np.uint16)
    slot[later] = np.arange(1, len(later) + 1)
    if not _begin(graph.start, graph.split, graph.neighbours, int(root), slot, wide):
        return 0.0
    top, total = wide.levels[0].copy(), 0.0
    for turns in rng.random((_WALKS, len(later) + 1)):
        wide.levels[0], wide.reach[0] = top, 0
        total += _walk(wide, turns)
    return total / _WALKS


@compiled(_nrt=False)
def _begin(start: Ints, split: Ints, neighbours: Ints, root: int, slot: Ints, wide: Wide) -> bool:
    return begin_wide(start, split, neighbours, root, slot, wide)


@compiled(_nrt=False)
def _walk(wide: Wide, turns: Floats) -> float:
    """The product of the numbers of branches on one random path, if that ends in a maximal clique."""
    weight = 1.0
    for depth in range(len(turns)):
        level = wide.levels[depth]
        if size_of(level[CANDIDATES], wide.extent[0]) == 0:
            return weight * (size_of(level[EXCLUDED], wide.extent[1]) == 0)
        choose_branches(wide, depth)
        branches = size_of(level[BRANCHES], wide.extent[0])
        if branches == 0:
            break
        weight = min(weight * branches, 1e200)
        for _ in range(int(turns[depth] * branches) + 1):
            take_branch(wide, depth)
    return 0.0
