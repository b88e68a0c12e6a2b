"""A simple graph, laid out for the search of maximal cliques."""

from typing import NamedTuple

import numpy as np

from homophily.cliques.search.bits import prefetch
from homophily.support.arrays import Ints
from homophily.support.compiled import compiled


class OrderedGraph(NamedTuple):
    """Adjacency lists in a degeneracy order.

    The neighbours of v are `neighbours[start[v]:start[v + 1]]`. Those before `split[v]` come later than v in the
    order. There are at most `core[v]` of them, and no clique with v in it has more than `core[v] + 1` members.
    """

    start: Ints
    split: Ints
    neighbours: Ints
    core: Ints


def ordered_graph(edges: Ints, present: np.ndarray) -> OrderedGraph:
    """The graph of `edges` [m, 2] among the nodes that are `present` [n], without loops, repeats or directions."""
    n = len(present)
    edges = np.ascontiguousarray(edges, dtype=np.int64).view()
    edges.flags.writeable = False  # One signature to compile, whatever the caller holds.
    start, neighbours = np.zeros(n + 2, np.int64), np.empty(2 * len(edges), np.int32)
    _list_neighbours(edges, np.array(present, dtype=bool), start, neighbours)
    start = start[:-1]
    _drop_repeats(start, neighbours, np.full(n, -1, np.int32))
    core, rank, split = np.diff(start).astype(np.int32), np.empty(n, np.int32), np.empty(n, np.int64)
    _peel(start, neighbours, core, rank, np.arange(n, dtype=np.int32), np.empty(n + 1, np.int32))
    _put_later_first(start, neighbours, rank, split)
    return OrderedGraph(start, split, neighbours[: start[-1]], core)


@compiled(_nrt=False)
def _list_neighbours(edges: Ints, present: np.ndarray, start: Ints, neighbours: Ints) -> None:
    for tie in range(len(edges)):
        u, v = edges[tie, 0], edges[tie, 1]
        if u != v and present[u] and present[v]:
            start[u + 2] += 1
            start[v + 2] += 1
    for v in range(2, len(start)):
        start[v] += start[v - 1]
    for tie in range(len(edges)):
        u, v = edges[tie, 0], edges[tie, 1]
        if u != v and present[u] and present[v]:
            neighbours[start[u + 1]] = v
            neighbours[start[v + 1]] = u
            start[u + 1] += 1
            start[v + 1] += 1


@compiled(_nrt=False)
def _drop_repeats(start: Ints, neighbours: Ints, seen_by: Ints) -> None:
    kept = first = 0
    for v in range(len(start) - 1):
        for place in range(first, start[v + 1]):
            u = neighbours[place]
            neighbours[kept] = u
            kept += seen_by[u] != v
            seen_by[u] = v
        first = start[v + 1]
        start[v + 1] = kept


@compiled(_nrt=False)
def _peel(start: Ints, neighbours: Ints, degree: Ints, rank: Ints, left: Ints, queue: Ints) -> None:
    """Remove the nodes of degree 0, 1, 2, ... in turn. `degree` ends as the core number."""
    remaining, head, tail, level = len(left), 0, 0, 0
    while remaining:
        kept = 0
        for place in range(remaining):
            v = left[place]
            if degree[v] == level:
                queue[tail] = v
                tail += 1
            elif degree[v] > level:
                left[kept] = v
                kept += 1
        remaining = kept
        while head < tail:
            v = queue[head]
            rank[v] = head
            head += 1
            if head + 12 < tail:
                prefetch(start, queue[head + 12])
                prefetch(neighbours, start[queue[head + 8]])
                for place in range(start[queue[head + 3]], start[queue[head + 3] + 1]):
                    prefetch(degree, neighbours[place])
            for place in range(start[v], start[v + 1]):
                u = neighbours[place]
                before = degree[u]
                degree[u] = before - (before > level)
                queue[tail] = u
                tail += before == level + 1
        level += 1


@compiled(_nrt=False)
def _put_later_first(start: Ints, neighbours: Ints, rank: Ints, split: Ints) -> None:
    for v in range(len(rank)):
        front = start[v]
        for place in range(start[v], start[v + 1]):
            u = neighbours[place]
            neighbours[place] = neighbours[front]
            neighbours[front] = u
            front += rank[u] > rank[v]
        split[v] = front
