"""Rank-based friendship (Liben-Nowell and others 2005), for the ties that the SCI does not resolve or cover.

The chance of a tie falls with a power of the number of people who live nearer than the friend.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from homophily.data.geodesy import cartesian_km
from homophily.inference.individual.odds import RANK_DECAY
from homophily.inference.individual.split import ROWS_PER_BLOCK
from homophily.inference.space.observed import Places, SmallAreas
from homophily.measures.core.kernels import nearest
from homophily.support.arrays import Floats, Ints
from homophily.support.threads import in_threads

NEAREST_PEOPLE = 350.0
"""The people who count as nearer than anybody: about one person's own friends."""
NEAREST_PLACES, FAR_PLACES = 200, 32
"""The ties beyond the nearest places go to a sample of everyone."""


def _cumulative(rank: Floats) -> Floats:
    """The ties to everyone up to a rank, up to a constant and a factor."""
    return -((rank + NEAREST_PEOPLE) ** (1 - RANK_DECAY))


def small_area_volumes(areas: SmallAreas, volumes: Floats) -> Floats:
    """[areas, areas]: the tie ends `volumes` [regions, regions] of SCI regions, spread over their small areas.

    The areas must be in the order of their parents. Each pair of regions keeps its observed total.
    """
    count, users, people = len(areas.regions), areas.totals, areas.margin(areas.people, ())[:, 0]
    points, ends = cartesian_km(areas.lat, areas.lon), np.empty((count, count), np.float32)
    runs = [slice(at, min(at + ROWS_PER_BLOCK, count)) for at in range(0, count, ROWS_PER_BLOCK)]

    def one_way(run: slice) -> None:
        km = cdist(points[run], points)
        np.fill_diagonal(km[:, run], -1)
        order = np.argsort(km, axis=1)
        edges = _cumulative(np.pad(people[order].cumsum(axis=1), ((0, 0), (1, 0))))
        np.put_along_axis(km, order, np.diff(edges, axis=1) / people[order], axis=1)
        ends[run] = np.sqrt(km[:, :count]) * users

    in_threads(one_way, runs)
    ends *= ends.T.copy()
    starts = np.searchsorted(areas.parent, np.arange(len(volumes)))
    scale = volumes / np.add.reduceat(np.add.reduceat(ends, starts, axis=1), starts, axis=0, dtype=float)
    for run in runs:
        ends[run] *= scale[areas.parent[run]][:, areas.parent]
    return ends


def modelled_ties(population: Places, egos: Ints, rng: np.random.Generator) -> csr_array:
    """[egos, regions]: where the ties of some regions go, up to a factor for each."""
    users, near = population.totals, nearest(population.points, NEAREST_PLACES)[egos]
    edges = _cumulative(np.pad(users[near].cumsum(axis=1), ((0, 0), (1, 0))))
    beyond = np.maximum(_cumulative(users.sum(keepdims=True)) - edges[:, -1:], 0) / FAR_PLACES
    weights = np.hstack([np.diff(edges, axis=1), np.repeat(beyond, FAR_PLACES, axis=1)])
    alters = np.hstack([near, rng.choice(len(users), (len(egos), FAR_PLACES), p=users / users.sum())])
    starts = np.arange(len(egos) + 1) * weights.shape[1]
    return csr_array((weights.ravel(), alters.ravel(), starts), shape=(len(egos), len(users)))
