"""Simulated percolation: a whole curve in one pass of union-find (Newman and Ziff 2001).

Each tie draws one uniform number, and is kept wherever its chance exceeds that. So along points at which no chance
falls, ties are only ever added. SciPy's `connected_components`, called at each point, takes over ten times as long.
"""

from dataclasses import dataclass

import numpy as np

from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled, subroutine
from homophily.support.feedback import Advance
from homophily.support.threads import in_threads

_MOST_POINTS_A_SWEEP = 60_000


@dataclass(frozen=True)
class TypedTies:
    """What percolates.

    Attributes:
        ends: [m, 2] int32 node numbers.
        kinds: [m] int32: the row of the chances that applies to each tie.
        weights: [m] or None. A tie of weight w is w ties, and is kept if any of them is.
        codes: [n] int32: each node's group.
        groups: Their number.
    """

    ends: Ints
    kinds: Ints
    weights: Floats | None
    codes: Ints
    groups: int


def simulate_curves(ties: TypedTies, chances: Floats, draws: int, rng: np.random.Generator, advance: Advance) -> Floats:
    """[draw, point, groups + 1] For `chances` [point, kind]: each group's nodes in the largest component.

    The last column is the sum of the squared sizes of the other components.
    """
    chains = _rising_chains(chances)

    def realise(own: np.random.Generator) -> Floats:
        luck, curve = own.random(len(ties.ends)), np.empty((len(chances), ties.groups + 1))
        if ties.weights is not None:
            luck = -np.expm1(np.log1p(-luck) / ties.weights)
        for chain in chains:
            curve[chain] = _sweep(ties, luck, np.ascontiguousarray(chances[chain].T))
        advance(1)
        return curve

    return np.array(in_threads(realise, (rng.spawn(1)[0] for _ in range(draws))))


def _rising_chains(chances: Floats) -> list[list[int]]:
    """Split the points into sequences along which no chance falls. A monotone path gives one."""
    chains: list[list[int]] = []
    for point in np.argsort(chances.sum(axis=1), kind="stable").tolist():
        for chain in chains[-8:]:
            if len(chain) < _MOST_POINTS_A_SWEEP and (chances[chain[-1]] <= chances[point]).all():
                chain.append(point)
                break
        else:
            chains.append([point])
    return chains


def _sweep(ties: TypedTies, luck: Floats, ladders: Floats) -> Floats:
    points, nodes = ladders.shape[1], len(ties.codes)
    bounds, ordered = np.zeros(points + 3, np.int64), np.empty_like(ties.ends)
    _sort_by_arrival(ties.ends, ties.kinds, luck, ladders, np.empty(len(luck), np.uint16), bounds, ordered)
    curve, everyone = np.zeros((points, ties.groups + 1)), np.arange(nodes, dtype=np.int32)
    _grow(ordered, bounds, ties.codes, np.full(nodes, -1, np.int32), everyone, everyone.copy(), curve)
    return curve


@compiled(_nrt=False)
def _sort_by_arrival(
    ends: Ints, kinds: Ints, luck: Floats, ladders: Floats, arrival: Ints, bounds: Ints, ordered: Ints
) -> None:
    """A counting sort. The ties first kept at point k end as `ordered[bounds[k]:bounds[k + 1]]`."""
    for tie in range(len(luck)):
        ladder, point, count = ladders[kinds[tie]], 0, ladders.shape[1]
        while count > 1:
            half = count >> 1
            point += half * (ladder[np.uint64(point + half)] <= luck[tie])
            count -= half
        point += ladder[np.uint64(point)] <= luck[tie]
        arrival[tie] = point
        bounds[point + 2] += 1
    for point in range(2, len(bounds)):
        bounds[point] += bounds[point - 1]
    for tie in range(len(luck)):
        place = bounds[arrival[tie] + 1]
        ordered[place, 0], ordered[place, 1] = ends[tie, 0], ends[tie, 1]
        bounds[arrival[tie] + 1] = place + 1


@compiled(_nrt=False)
def _grow(ordered: Ints, bounds: Ints, codes: Ints, parent: Ints, following: Ints, last: Ints, curve: Floats) -> None:
    """A root's `parent` is minus its size. Its members are chained from it by `following`, up to `last`.

    The smaller chain is hung on the larger, so while one component stays the largest only its new members are counted.
    """
    largest, counted_root, counted, squares = 0, -1, 0, len(parent)
    for point in range(len(curve)):
        for tie in range(bounds[point], bounds[point + 1]):
            big, small = _root(parent, ordered[tie, 0]), _root(parent, ordered[tie, 1])
            if big != small:
                if parent[small] < parent[big]:
                    big, small = small, big
                squares += 2 * np.int64(parent[big]) * parent[small]
                parent[big] += parent[small]
                parent[small] = big
                following[last[big]], last[big] = small, last[small]
                if parent[big] < parent[largest]:
                    largest = big
        if largest == counted_root:
            for group in range(curve.shape[1] - 1):
                curve[point, group] = curve[point - 1, group]
        else:
            counted_root = counted = largest
            curve[point, codes[counted]] = 1
        while counted != last[largest]:
            counted = following[counted]
            curve[point, codes[counted]] += 1
        curve[point, -1] = squares - np.int64(parent[largest]) ** 2


@subroutine(_nrt=False, forceinline=True)
def _root(parent: Ints, node: int) -> int:
    """Find the root, and halve the path to it."""
    while parent[node] >= 0:
        above = parent[node]
        if parent[above] < 0:
            return above
        parent[node] = parent[above]
        node = parent[above]
    return node
