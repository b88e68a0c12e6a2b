"""Spatial kernels: people meet the residents of nearby regions too (geo paper, equations S1.2 to S1.10)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from homophily.measures.core.sigma import Ambiphilous, Sigma, quotient
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError
from homophily.support.fixed_point import fixed_point
from homophily.support.limits import MOST_KERNEL_NEIGHBOURS, MOST_KERNEL_PAIRS
from homophily.support.threads import in_threads

_LEAF = 128
_RUN = 2048
"""The most terms added up in single precision, which keeps its error below the tolerance of balancing."""
_REBALANCING_STEPS = 4
_KEPT_WEIGHTS = 500_000_000
"""Weights beyond this many (2 GB) are computed again on each use."""


class Weights(Protocol):
    """A symmetric matrix of weights between regions, positive on its diagonal."""

    def __matmul__(self, values: Floats, /) -> Floats: ...


@dataclass(frozen=True)
class Shape:
    """A weight as a function of squared distance in bandwidths, and where it ends."""

    weight: Callable[[Floats], Floats]
    reach: float


SHAPES = {
    "gaussian": Shape(lambda squared: np.exp(np.multiply(squared, -0.5, dtype=np.float32)), 4.0),
    "exponential": Shape(lambda squared: np.exp(-np.sqrt(squared)), 8.0),
    "biweight": Shape(lambda squared: (1 - squared) ** 2, 1.0),
}


class DistanceWeights:
    """Weights that fall with the distance between `points` [regions, 2 or 3].

    Regions are taken in compact clusters. Each keeps a dense block of weights to the later regions within reach, so
    memory follows the number of near pairs, and products run at the speed of dense algebra. Blocks are in single
    precision, which halves their memory. Its error is far below that of ending the kernel at its reach.
    """

    def __init__(self, points: Floats, shape: Shape, bandwidth: float) -> None:
        self._shape = shape
        tree = cKDTree(points, leafsize=_LEAF)
        self._order, self._clusters = tree.indices, list(_leaves(tree.tree))
        self._place = np.argsort(self._order)
        self._points = points[self._order] / bandwidth
        _check_pairs(tree, shape, bandwidth)
        self._near = list(_within_reach(self._points, self._clusters, shape.reach))
        sizes = [len(near) * (own.stop - own.start) for near, own in zip(self._near, self._clusters, strict=True)]
        ends = np.cumsum([0, *sizes])
        ends = ends[ends <= _KEPT_WEIGHTS]
        memory = np.empty(ends[-1], np.float32)  # One large array is much faster to get than many small ones.
        self._kept = in_threads(lambda at: self._block(at, memory[ends[at] : ends[at + 1]]), range(len(ends) - 1))

    def __matmul__(self, values: Floats) -> Floats:
        ordered = values[self._order].astype(np.float32)
        product = np.zeros(ordered.shape)
        for number, (cluster, near) in enumerate(zip(self._clusters, self._near, strict=True)):
            weights = self._kept[number] if number < len(self._kept) else self._block(number)
            own = cluster.stop - cluster.start
            for run in (slice(at, at + _RUN) for at in range(0, len(near), _RUN)):
                product[cluster] += weights[run].T @ ordered.take(near[run], axis=0)
            product[near[own:]] += weights[own:] @ ordered[cluster]
        return product[self._place]

    def _block(self, number: int, memory: Floats | None = None) -> Floats:
        """The weights [near, cluster] of one cluster, in `memory` if that is given."""
        near, own = self._points.take(self._near[number], axis=0), self._points[self._clusters[number]]
        squared, limit = cdist(near, own, "sqeuclidean"), self._shape.reach**2
        inside, out = squared < limit, None if memory is None else memory.reshape(len(near), -1)
        return np.multiply(self._shape.weight(np.minimum(squared, limit, out=squared)), inside, out=out)


def _check_pairs(tree: cKDTree, shape: Shape, bandwidth: float) -> None:
    """Refuse too many pairs, judged by a sample of the regions."""
    if tree.n**2 / 2 <= MOST_KERNEL_PAIRS:
        return
    sample = tree.data[tree.indices[:: max(1, tree.n // 200)]]
    pairs = tree.query_ball_point(sample, shape.reach * bandwidth, return_length=True).mean() * tree.n / 2
    if pairs > MOST_KERNEL_PAIRS:
        raise InputError(
            f"A bandwidth of {bandwidth:g} km joins about {pairs:.1e} pairs of regions, and the limit is "
            f"{MOST_KERNEL_PAIRS:.0e}. Use a narrower one, the biweight kernel, or larger regions."
        )


def _within_reach(points: Floats, clusters: list[slice], reach: float) -> Iterator[Ints]:
    """For each cluster, its own regions and the later ones that are within reach of its bounding box."""
    starts, by_axis = [cluster.start for cluster in clusters], np.ascontiguousarray(points.T)
    lowest, highest = (end.reduceat(by_axis, starts, axis=1) for end in (np.minimum, np.maximum))

    def reached(number: int, low: Floats, high: Floats) -> Bools:
        gaps = np.maximum(np.maximum(low - highest[:, number, None], lowest[:, number, None] - high), 0.0)
        return (gaps * gaps).sum(0) <= reach**2

    for number in range(len(clusters)):
        later = number + np.flatnonzero(reached(number, lowest[:, number:], highest[:, number:]))
        candidates = np.concatenate([np.arange(clusters[other].start, clusters[other].stop) for other in later])
        spots = by_axis.take(candidates, axis=1)
        yield candidates[reached(number, spots, spots)]


def _leaves(node: Any) -> Iterator[slice]:
    """The runs of a tree's order that lie close together. Regions at one spot can overfill a leaf, which is cut up."""
    if node.split_dim >= 0:
        yield from _leaves(node.lesser)
        yield from _leaves(node.greater)
    else:
        yield from (slice(at, min(at + _LEAF, node.end_idx)) for at in range(node.start_idx, node.end_idx, _LEAF))


def nearest(points: Floats, neighbours: int) -> Ints:
    """Each region followed by its nearest others: [regions, neighbours + 1]."""
    if len(points) * min(neighbours, len(points)) > MOST_KERNEL_NEIGHBOURS:
        raise InputError(f"Regions times neighbours is limited to {MOST_KERNEL_NEIGHBOURS:,}.")
    found = cKDTree(points).query(points, k=np.arange(1, min(neighbours + 1, len(points)) + 1))[1]
    own = np.arange(len(points))
    # Among regions at one spot, a region need not come first in its own list, or be in it at all.
    position = np.where(found == own[:, None], np.arange(found.shape[1]), found.shape[1] - 1).min(1)
    found[own, position] = found[:, 0]
    found[:, 0] = own
    return found


def nearest_weights(points: Floats, neighbours: int) -> Weights:
    """Weight 1 between regions that are among each other's nearest, and 1/2 where that holds one way only."""
    found = nearest(points, neighbours)
    rows = np.repeat(np.arange(len(points)), found.shape[1])
    return symmetric_weights(sparse.csr_array((np.ones(found.size), (rows, found.ravel()))))


def symmetric_weights(matrix: Any) -> Weights:
    """A matrix averaged with its transpose. A region with no weight on itself gets its largest weight there."""
    matrix = sparse.csr_array(matrix, dtype=float)
    matrix = (matrix + matrix.T) / 2
    largest = matrix.max(axis=1).toarray().ravel()
    missing = np.where(matrix.diagonal() > 0, 0.0, np.where(largest > 0, largest, 1.0))
    return sparse.csr_array(matrix + sparse.diags_array(missing))


class Kernel:
    """Weights scaled on both sides until everyone has the same number of contacts, as equation (S1.8) asks.

    Args:
        weights: Between regions.
        sizes: [regions], positive.
    """

    def __init__(self, weights: Weights, sizes: Floats) -> None:
        shares = sizes / sizes.sum()

        def sinkhorn(log_scale: Floats) -> Floats:
            return (log_scale - np.log(weights @ (shares * np.exp(log_scale)))) / 2

        self._weights = weights
        self._scale = np.exp(fixed_point(sinkhorn, np.zeros(len(sizes)), 1e-6, "Balancing the kernel"))

    def sigma(self, people: Floats, *, resized: bool = False) -> Sigma:
        """The sigma of shares [..., regions, groups].

        The regions have the sizes that the kernel is balanced for or, if `resized`, those of a bootstrap sample. Each
        Sinkhorn step halves the imbalance that this leaves, so a few make it small beside the sample's noise.
        """
        scale = self._scale[:, None]
        for _ in range(_REBALANCING_STEPS if resized else 0):
            scale = np.sqrt(quotient(scale, self._product(people.sum(-1, keepdims=True) * scale)))
        contacts = self._product(people * scale)
        return Ambiphilous(people, quotient(contacts, contacts.sum(-1, keepdims=True)), people, np.array(np.nan))

    def _product(self, values: Floats) -> Floats:
        """The weights times [..., regions, columns], with regions fastest in memory."""
        regions_first = np.moveaxis(values, -2, 0)
        product = self._weights @ regions_first.reshape(len(self._scale), -1)
        return np.moveaxis(np.asfortranarray(product).reshape(regions_first.shape), 0, -2)
