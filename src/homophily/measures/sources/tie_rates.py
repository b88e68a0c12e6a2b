"""The `social` and `geographical` sigmas of an observed network.

Both need the rate of ties for every pair of (region, group) cells, and most such pairs have few ties or none. So the
raw rates are shrunk toward a log-linear fit, rate = theta(region pair) x omega(group pair).
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from homophily.measures.core.counterfactuals import ambiphilous, evenly_spread, from_ends
from homophily.measures.core.sigma import Kind, Sigma, quotient
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.codes import sum_by
from homophily.support.fixed_point import fixed_point

_BLOCK_CELLS = 2**21
_PRIOR_TIES = 0.01
"""Added to every group pair, so that the fit exists where two groups have no tie."""


def merged_pairs(edges: Ints, weights: Floats | None, people: int) -> sparse.csr_array:
    """The total weight of every pair of different people, in the upper triangle of a matrix."""
    low, high = np.minimum(edges[:, 0], edges[:, 1]), np.maximum(edges[:, 0], edges[:, 1])
    amounts = (low != high).astype(float) if weights is None else weights * (low != high)
    pairs = sparse.csr_array((amounts, (low, high)), shape=(people, people))
    pairs.eliminate_zeros()
    return pairs


def groups_share_regions(counts: Floats) -> bool:
    """Whether shared regions link all groups. If not, any preference could equally be an effect of place."""
    present = (counts[:, counts.sum(0) > 0] > 0).astype(float)
    return bool(connected_components(sparse.csr_array(present.T @ present), directed=False)[0] == 1)


@dataclass(frozen=True)
class _TieRun:
    """The ties whose first end lies in a run of regions."""

    ties: slice
    pairs: slice
    pair_of_tie: Ints
    inside: Ints
    """Which of its pairs join a region to itself."""
    by_near: sparse.csc_array
    """[regions, pairs] 1 at each pair's first region."""
    by_far: sparse.csc_array
    """The same for its second."""


class RegionPairs:
    """A network's ties, sorted into the pairs of regions that they join. It serves any labelling of the people."""

    def __init__(self, edges: Ints, weights: Floats | None, regions: Ints, shape: tuple[int, int]) -> None:
        self.regions, self.shape = regions, shape
        by_region = np.argsort(regions, kind="stable").astype(np.int32)
        rank = np.argsort(by_region).astype(np.int32)
        merged = merged_pairs(rank[edges], weights, len(regions))
        self.first, self.second = np.repeat(by_region, np.diff(merged.indptr)), by_region[merged.indices]
        self.weights: Floats = merged.data
        region_starts = merged.indptr[np.searchsorted(regions[by_region], np.arange(shape[0] + 1))]
        self.blocks: list[_TieRun] = []
        codes, done = [np.empty(0, dtype=np.int64)], 0
        for ties in _runs(region_starts, max(1, _BLOCK_CELLS // shape[1] ** 2)):
            joined = regions[self.first[ties]].astype(np.int64) * shape[0] + regions[self.second[ties]]
            distinct, pair_of_tie = np.unique(joined, return_inverse=True)
            own, (near, far) = slice(done, done + len(distinct)), np.divmod(distinct, shape[0])
            ends = (_indicator(side, shape[0]) for side in (near, far))
            self.blocks.append(_TieRun(ties, own, pair_of_tie.astype(np.int32), np.flatnonzero(near == far), *ends))
            codes.append(distinct)
            done += len(distinct)
        self.near, self.far = np.divmod(np.concatenate(codes), shape[0])


def _indicator(rows: Ints, size: int) -> sparse.csc_array:
    starts = np.arange(len(rows) + 1, dtype=np.int32)
    return sparse.csc_array((np.broadcast_to(1.0, len(rows)), rows.astype(np.int32), starts), (size, len(rows)))


def _summed(indicator: sparse.csc_array, tables: Floats) -> Floats:
    return (indicator @ tables.reshape(len(tables), -1)).reshape(-1, *tables.shape[1:])


def _runs(starts: Ints, length: int) -> Iterator[slice]:
    """Cut the range of `starts` at some of its values, into pieces of about `length`."""
    cuts = np.unique(np.append(starts[np.searchsorted(starts, np.arange(0, starts[-1], length))], starts[-1]))
    return (slice(int(start), int(stop)) for start, stop in pairwise(cuts))


class ShrunkRates:
    """The rates of ties between cells, for one labelling of the people.

    Args:
        pairs: The ties.
        groups: [people], the group of each.
        copies: [people], how much each counts in a bootstrap sample.
        tie_weights: [ties of `pairs`], in that sample.
    """

    def __init__(self, pairs: RegionPairs, groups: Ints, copies: Floats, tie_weights: Floats) -> None:
        self._pairs, self._groups, self._weights = pairs, groups, tie_weights
        cell, size = pairs.regions * pairs.shape[1] + groups, int(np.prod(pairs.shape))
        self._counts = np.bincount(cell, copies, size).reshape(pairs.shape).astype(float)
        self._self_pairs = np.bincount(cell, copies**2, size).reshape(pairs.shape)
        # A sum of weights varies like a count of ties of this weight, whatever unit the weights are in.
        self._unit = float(tie_weights @ tie_weights / tie_weights.sum())
        self._latest: tuple[_TieRun, Floats] | None = None
        volumes, by_groups = [], np.zeros((pairs.shape[1], pairs.shape[1]))
        for tallied in map(self._tally, pairs.blocks):
            volumes.append(np.einsum("pab->p", tallied))
            by_groups += np.einsum("pab->ab", tallied)
        self._volumes: Floats = np.concatenate(volumes)
        self._theta, self._omega = self._log_linear_fit(by_groups)
        self._dispersion = self._estimate_dispersion()

    def sigmas(self, kinds: Collection[Kind]) -> dict[Kind, Sigma]:
        """The sigmas of M_HB (`social`) and M_AB (`geographical`), as far as they are among the `kinds`."""
        pairs, people = self._pairs, self._counts / self._counts.sum()
        sizes, shares = people.sum(1), people.sum(0)
        reached = np.zeros((pairs.shape[0], pairs.shape[1], pairs.shape[1]))
        contacts, to_self = np.zeros(pairs.shape), np.zeros(pairs.shape[1])
        for block in pairs.blocks:
            near, far, rates = pairs.near[block.pairs], pairs.far[block.pairs], self._rates(block)
            # Seen from both ends, a region's pair with itself comes twice.
            rates[block.inside] /= 2
            if "social" in kinds:
                reached += _summed(block.by_near, rates * sizes[far, None, None])
                reached += _summed(block.by_far, rates * sizes[near, None, None]).swapaxes(1, 2)
            if "geographical" in kinds:
                average = rates.reshape(len(rates), -1) @ np.outer(shares, shares).reshape(-1, 1)
                contacts += block.by_near @ (average * people[far]) + block.by_far @ (average * people[near])
                to_self += 2 * average[block.inside, 0] @ self._self_pairs[near[block.inside]]
        sigmas: dict[Kind, Sigma] = {}
        if "social" in kinds:
            even = evenly_spread(people)
            sigmas["social"] = from_ends(even[..., None] * reached * shares, even)
        if "geographical" in kinds:
            sigmas["geographical"] = ambiphilous(people, contacts, to_self / self._counts.sum() ** 2)
        return sigmas

    def _log_linear_fit(self, observed: Floats) -> tuple[Floats, Floats]:
        """The Poisson fit that matches the ties of every region pair, and of every group pair."""
        pairs, size = self._pairs, self._pairs.shape[1]
        near, far = (np.ascontiguousarray(self._counts.T).take(ends, axis=1) for ends in (pairs.near, pairs.far))
        inside = np.flatnonzero(pairs.near == pairs.far)
        far[:, inside] /= 2
        self_pairs = self._self_pairs[pairs.near[inside]] / 2
        prior = _PRIOR_TIES * self._unit
        target = _both_ways(observed) + prior

        def theta_of(omega: Floats) -> Floats:
            exposure = np.einsum("ap,ap->p", omega @ near, far)
            exposure[inside] -= self_pairs @ omega.diagonal()
            return quotient(self._volumes, exposure)

        def rescale(log_omega: Floats) -> Floats:
            theta = theta_of(np.exp(log_omega).reshape(size, size))
            exposure = np.maximum((near * theta) @ far.T - np.diag(theta[inside] @ self_pairs), 0.0)
            updated = np.log(target / (_both_ways(exposure) + prior))
            return (updated - np.vdot(updated, target) / target.sum()).ravel()

        log_omega = fixed_point(rescale, np.zeros(size * size), 1e-8, "The log-linear fit of the ties")
        omega = np.exp(log_omega).reshape(size, size)
        return theta_of(omega), omega

    def _estimate_dispersion(self) -> float:
        """The variance of the true rates about the fit, relative to it, by moments given each region pair's ties."""
        excess = expected = 0.0
        for block in self._pairs.blocks:
            volumes = self._volumes[block.pairs]
            observed, fitted = (table.reshape(len(volumes), -1) for table in self._observed_and_fitted(block))
            shares = quotient(fitted, volumes[:, None])
            squared = shares * shares
            second, third = np.einsum("pc->p", squared), np.einsum("pc,pc->p", squared, shares)
            excess += np.sum((observed - fitted) ** 2) - self._unit * volumes @ (1 - second)
            expected += (volumes * np.maximum(volumes - self._unit, 0.0)) @ (second - 2 * third + second**2)
        return max(0.0, excess / expected) if expected > 1e-9 * self._unit**2 else 0.0

    def _rates(self, block: _TieRun) -> Floats:
        """The posterior mean rates under a gamma prior about the fit: [pairs, groups, groups]."""
        rates = self._theta[block.pairs, None, None] * self._omega
        if self._dispersion == 0:
            return rates
        observed, fitted = self._observed_and_fitted(block)
        lift = (self._unit + self._dispersion * observed) / (self._unit + self._dispersion * fitted)
        lift[block.inside] = _both_ways(lift[block.inside] * _upper(len(self._omega)))
        return rates * lift

    def _observed_and_fitted(self, block: _TieRun) -> tuple[Floats, Floats]:
        """Ties by [pairs, groups, groups]. Inside a region, a group pair's ties are all in the upper triangle."""
        near, far, size = self._pairs.near[block.pairs], self._pairs.far[block.pairs], self._pairs.shape[1]
        observed, inside = self._tally(block).copy(), block.inside
        possible = np.einsum("pa,pb->pab", self._counts[near], self._counts[far])
        possible[inside] = (possible[inside] - self._self_pairs[near[inside], :, None] * np.eye(size)) / 2
        for table in (observed, possible):
            table[inside] = _both_ways(table[inside]) * _upper(size)
        return observed, possible * self._theta[block.pairs, None, None] * self._omega

    def _tally(self, block: _TieRun) -> Floats:
        """Ties by [pairs, groups, groups]. The latest are kept, so a network of one block is tallied once."""
        if self._latest is None or self._latest[0] is not block:
            pairs, size = self._pairs, self._pairs.shape[1]
            first, second = (self._groups.take(ends[block.ties]) for ends in (pairs.first, pairs.second))
            cells = (block.pair_of_tie.astype(np.intp) * size + first) * size + second
            tallied = sum_by(cells, self._weights[block.ties], (block.pairs.stop - block.pairs.start) * size**2)
            self._latest = block, tallied.reshape(-1, size, size)
        return self._latest[1]


def _upper(size: int) -> Bools:
    return np.arange(size)[:, None] <= np.arange(size)


def _both_ways(table: Floats) -> Floats:
    """Totals by unordered group pair, at both of its places in [..., groups, groups]."""
    both = table + table.swapaxes(-1, -2)
    np.einsum("...aa->...a", both)[...] /= 2
    return both
