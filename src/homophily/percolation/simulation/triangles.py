"""Triangles: which ties lie within cliques of three or more, and which only join two people."""

import numpy as np

from homophily.cliques.search.graph import ordered_graph
from homophily.support.arrays import Bools, Ints
from homophily.support.compiled import compiled


def in_triangle(ends: Ints, nodes: int) -> Bools:
    """[m] Whether the two ends of each tie [m, 2] have a common neighbour."""
    start, split, neighbours, _ = ordered_graph(ends, np.ones(nodes, bool))
    closed, found = np.zeros(len(neighbours), bool), np.zeros(len(ends), bool)
    _close_triangles(start, split, neighbours, np.full(nodes, -1), closed)
    _look_up(start, split, neighbours, closed, ends, found)
    return found


@compiled(_nrt=False)
def _close_triangles(start: Ints, split: Ints, neighbours: Ints, place_of: Ints, closed: Bools) -> None:
    """Each triangle is found from its earliest corner. A tie is marked in the list of its earlier end."""
    for first in range(len(split)):
        for place in range(start[first], split[first]):
            place_of[neighbours[place]] = place
        for place in range(start[first], split[first]):
            second = neighbours[place]
            for onward in range(start[second], split[second]):
                back = place_of[neighbours[onward]]
                if back >= start[first]:
                    closed[place] = closed[onward] = closed[back] = True


@compiled(_nrt=False)
def _look_up(start: Ints, split: Ints, neighbours: Ints, closed: Bools, ends: Ints, found: Bools) -> None:
    for tie in range(len(ends)):
        for side in range(2):
            for place in range(start[ends[tie, side]], split[ends[tie, side]]):
                found[tie] |= closed[place] & (neighbours[place] == ends[tie, 1 - side])
