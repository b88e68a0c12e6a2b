"""Optimal transport of many small problems, solved exactly by successive shortest paths.

A table has one problem for each region and draw. POT takes one at a time, and 50 to 160 times as long; see
`benchmarks/speed_measures.py`.
"""

import numpy as np

from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled, subroutine

_EMPTY = 1e-15


@compiled()
def least_costs(supplies: Floats, demands: Floats, distances: Floats) -> Floats:
    """The optimal cost for each row of `supplies` and `demands` [problems, groups]. Both are used up."""
    size = len(distances)
    costs = np.zeros(len(supplies))
    flow, price = np.empty((size, size)), np.empty(2 * size)
    length, previous = np.empty(2 * size), np.empty(2 * size, dtype=np.int64)
    for problem in range(len(supplies)):
        supply, demand = supplies[problem], demands[problem]
        flow[:], price[:] = 0.0, 0.0
        used = np.concatenate((np.flatnonzero(supply > _EMPTY), size + np.flatnonzero(demand > _EMPTY)))
        for source in range(size):
            while supply[source] > _EMPTY:
                sink = _shortest_path(source, used, demand, flow, distances, price, length, previous)
                if sink < 0:  # Only rounding error is left.
                    break
                _augment(source, sink, supply, demand, flow, previous)
        for source in range(size):
            for target in range(size):
                costs[problem] += flow[source, target] * distances[source, target]
    return costs


@subroutine()
def _shortest_path(
    source: int,
    used: Ints,
    demand: Floats,
    flow: Floats,
    distances: Floats,
    price: Floats,
    length: Floats,
    previous: Ints,
) -> int:
    """Dijkstra's search for the nearest unmet demand. Suppliers are nodes below `size`, and receivers follow.

    `price` keeps every step's length from being negative, and is updated for the next search.
    """
    size, unsettled = len(distances), len(used)
    length[:] = np.inf
    length[source] = 0.0
    while unsettled:
        nearest = 0
        for at in range(1, unsettled):
            if length[used[at]] < length[used[nearest]]:
                nearest = at
        node = used[nearest]
        if length[node] == np.inf:
            break
        if node >= size and demand[node - size] > _EMPTY:
            for other in used:
                price[other] += min(length[other], length[node])
            return node
        unsettled -= 1
        used[nearest], used[unsettled] = used[unsettled], node
        for other in used[:unsettled]:
            if node < size <= other:
                step = distances[node, other - size]
            elif other < size <= node and flow[other, node - size] > _EMPTY:
                step = -distances[other, node - size]
            else:
                continue
            reached = length[node] + step + price[node] - price[other]
            if reached < length[other]:
                length[other], previous[other] = reached, node
    return -1


@subroutine()
def _augment(source: int, sink: int, supply: Floats, demand: Floats, flow: Floats, previous: Ints) -> None:
    """Send as much as the path can carry. It alternates between adding flow and taking earlier flow back."""
    size = len(supply)
    amount, node = min(supply[source], demand[sink - size]), previous[sink]
    while node != source:
        amount = min(amount, flow[node, previous[node] - size])
        node = previous[previous[node]]
    supply[source] -= amount
    demand[sink - size] -= amount
    node = previous[sink]
    flow[node, sink - size] += amount
    while node != source:
        receiver = previous[node]
        flow[node, receiver - size] -= amount
        node = previous[receiver]
        flow[node, receiver - size] += amount
