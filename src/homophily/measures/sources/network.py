"""An observed network as a source of sigmas, with its bootstrap and its null models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from homophily.measures.core.counterfactuals import from_ends, people_shares, residential
from homophily.measures.core.network_bootstrap import Resample, Unit, WeightedTies
from homophily.measures.core.resampling import Measured, replicate
from homophily.measures.core.sigma import KINDS, Kind, Sigma, quotient
from homophily.measures.core.small_counts import FEW, share_bound
from homophily.measures.sources.base import Plan, Statistic, TieSource
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import ConvergenceError
from homophily.support.feedback import unreported
from homophily.support.pairs import distinct_pairs, pair_keys

if TYPE_CHECKING:
    from homophily.measures.sources.tie_rates import RegionPairs

_CHUNK = 2**16
_FROM_RATES: tuple[Kind, ...] = ("social", "geographical")
_CHANCE_WORK = 10_000_000
"""Unless draws are asked for, `chance` averages as many shuffles as take about this many steps, from 5 to 200."""
_WORTH_THREADS = 100_000
"""A draw of fewer steps is mostly Python, and threads would only wait for each other."""
_AS_OBSERVED = Resample()


@dataclass
class NetworkSource(TieSource):
    """Ties [ties, 2] among people with `groups` and perhaps `regions` [people], which are codes below `shape`."""

    edges: Ints
    weights: Floats | None
    groups: Ints
    regions: Ints | None
    shape: tuple[int, int]
    directed: bool = False
    """Whether only a tie's first end is an ego. S and phi need both to be."""
    resample: str = "people"
    always_chance: bool = False
    other_kinds_need = "the nodes' `region`"
    is_finite = True

    def __post_init__(self) -> None:
        self.kinds = ("total",) if self.regions is None else KINDS
        self._sigmas: dict[Kind, Sigma] = {}

    def sigma(self, kind: Kind) -> Sigma:
        if kind not in self._sigmas:
            self._sigmas |= self._build(_FROM_RATES if kind in _FROM_RATES else [kind], self.groups)
        return self._sigmas[kind]

    def headcount(self) -> float:
        return len(self.groups)

    def why_unidentified(self, kind: Kind) -> str | None:
        if kind not in _FROM_RATES:
            return None
        from homophily.measures.sources.tie_rates import groups_share_regions

        if not len(self._pairs.weights):
            return "Every tie is a loop."
        if not groups_share_regions(self._counts(self.groups, None)):
            return "Some groups never share a region with the others, so preference and place cannot be told apart."
        return None

    def measure(self, statistic: Statistic, kinds: Sequence[Kind], plan: Plan) -> dict[Kind, Measured]:
        """The null of `social` shuffles the groups among the people of each region; that of the rest, among all."""
        estimates = {kind: statistic(self.sigma(kind)) for kind in kinds}
        if not kinds or not (plan.draws or self.always_chance):
            return {kind: Measured(estimate) for kind, estimate in estimates.items()}

        def of(wanted: Sequence[Kind], groups: Ints, sample: Resample = _AS_OBSERVED) -> list[Floats]:
            try:
                sigmas = self._build(wanted, groups, sample)
            except ConvergenceError:
                return [np.full_like(estimates[kind], np.nan) for kind in wanted]
            return [statistic(sigmas[kind]) for kind in wanted]

        def shuffled(_: int, generator: np.random.Generator) -> Floats:
            others = [kind for kind in kinds if kind != "social"]
            values = of(others, generator.permutation(self.groups))
            if "social" in kinds:
                values.insert(kinds.index("social"), *of(["social"], self._shuffled_in_regions(generator)))
            return np.array([values])

        def resampled(sample: Resample) -> Floats:
            return np.array(of(kinds, self.groups, sample))

        threaded = self._work > _WORTH_THREADS
        repeat = partial(replicate, batch=1, threaded=threaded)
        if plan.draws:
            draws, of_pairs = bootstrap(resampled, len(self.groups), self.resample, plan, threaded=threaded)
            null = repeat(shuffled, plan.null_draws, generator=plan.generator, advance=plan.advance)
            return {
                kind: Measured(
                    estimates[kind],
                    draws[:, at],
                    null[:, at],
                    pair_draws=None if of_pairs is None else of_pairs[:, at],
                    unseen=statistic(self._with_unseen_ties()) if kind == "total" and plan.of_indices else None,
                )
                for at, kind in enumerate(kinds)
            }
        overhead = 10_000 if self.regions is None else 100_000
        shuffles = int(np.clip(_CHANCE_WORK // (overhead + self._work), 5, 200))
        null = repeat(shuffled, shuffles, generator=np.random.default_rng(0), advance=unreported)
        return {kind: Measured(estimates[kind], null=null[:, at]) for at, kind in enumerate(kinds)}

    def extra_draws(self, plan: Plan) -> int:
        return plan.draws if self.resample == "people" else 0

    def steps(self, kind: Kind, plan: Plan) -> Floats:
        if kind in ("geographical", "residential"):
            return np.where(self.sigma(kind).mixing() > 0, 0.0, 1 / len(self.groups))
        # Where ties have no direction, one inside a group adds both of its ends to the same cell.
        step = self._share_of_an_end * (1 + np.eye(self.shape[1]) * (not self.directed))
        step = np.where(self.sigma("total").mixing() < FEW * step, step, 0.0)
        if kind == "total":
            return step
        # A tie says more about the preferences of two groups the less that place brings them together.
        shares = self.sigma("total").group_shares
        worth = quotient(np.outer(shares, shares), self.sigma("geographical").mixing(), empty=np.inf)
        return np.minimum(step * np.where(step > 0, worth, 0.0), 1.0)

    def has_one_person_regions(self) -> bool:
        return self.regions is not None and bool(np.bincount(self.regions).max(initial=0) == 1)

    def observations(self, kind: Kind, plan: Plan) -> Floats | None:
        """For `total`, Kish's effective number of the different people whom a cell's members are tied to."""
        if kind in _FROM_RATES or self.regions is None:
            return None
        if kind == "residential":
            return np.broadcast_to(self._counts(self.groups, None).sum(1, keepdims=True), self.shape)
        from scipy import sparse

        weights = np.ones(len(self.edges)) if self.weights is None else self.weights
        cells, size = self.regions * self.shape[1] + self.groups, (self.shape[0] * self.shape[1], len(self.groups))
        first, second = self.edges.T
        contacts = sparse.csr_array((weights, (cells[first], second)), shape=size)
        if not self.directed:
            contacts += sparse.csr_array((weights, (cells[second], first)), shape=size)
        return quotient(contacts.sum(1) ** 2, contacts.power(2).sum(1)).reshape(self.shape)

    def simple_graph(self) -> NetworkSource:
        edges = self.edges if self.weights is None else self.edges[self.weights > 0]
        keys = pair_keys(edges[:, 0], edges[:, 1], len(self.groups), directed=self.directed)
        distinct = distinct_pairs(keys[edges[:, 0] != edges[:, 1]], len(self.groups))
        return replace(self, edges=distinct, weights=None, regions=None, shape=(1, self.shape[1]))

    def _build(self, kinds: Sequence[Kind], groups: Ints, sample: Resample = _AS_OBSERVED) -> dict[Kind, Sigma]:
        """The sigmas of one labelling, in one bootstrap sample."""
        copies = sample.copies
        counts, sigmas = self._counts(groups, copies), dict[Kind, Sigma]()
        if "total" in kinds or "residential" in kinds:
            ends = self._tally(groups, self._ties.weights_in(sample))
            total = from_ends(ends / max(float(counts.sum()), 1) ** 2, people_shares(counts))
            sigmas |= {"total": total, "residential": residential(counts, total.density)}
        if any(kind in _FROM_RATES for kind in kinds):
            from homophily.measures.sources.tie_rates import ShrunkRates

            pairs, weights = self._pairs, self._merged_ties.weights_in(sample)
            if weights is None or not weights.any():
                raise ConvergenceError("No tie is left to fit.")
            rates = ShrunkRates(pairs, groups, np.ones(len(groups)) if copies is None else copies, weights)
            sigmas |= rates.sigmas(kinds)
        return sigmas

    def _with_unseen_ties(self) -> Sigma:
        """`total`, with as many of each group's ties mixed at random as may have gone unobserved."""
        total = self.sigma("total")
        ties = total.ego.sum(0) / self._share_of_an_end / (1 if self.directed else 2)
        missed = np.nan_to_num(share_bound(np.zeros_like(ties), ties, 1))[:, None]
        mixed = (1 - missed) * total.ties + missed * total.ego[..., None] * total.alter_shares
        return replace(total, ties=mixed)

    @cached_property
    def _ties(self) -> WeightedTies:
        return WeightedTies(self.edges[:, 0], self.edges[:, 1], self.weights, len(self.groups))

    @cached_property
    def _merged_ties(self) -> WeightedTies:
        return WeightedTies(self._pairs.first, self._pairs.second, self._pairs.weights, len(self.groups))

    @cached_property
    def _share_of_an_end(self) -> float:
        """The share of all tie ends that one end of a typical tie stands for."""
        return self._ties.typical_weight() / (float(self.sigma("total").density) * len(self.groups) ** 2)

    def _counts(self, groups: Ints, copies: Floats | None) -> Floats:
        cells = groups if self.regions is None else self.regions * self.shape[1] + groups
        return np.bincount(cells, copies, self.shape[0] * self.shape[1]).reshape(self.shape).astype(float)

    def _tally(self, groups: Ints, weights: Floats | None) -> Floats:
        """Tie ends by [regions, groups, groups]. A loop has two ends, like any tie."""
        regions, size = self.shape
        ends = np.zeros(regions * size * size)
        # Narrow codes stay in the cache, which matters as ties visit the people in no order.
        narrow = np.min_scalar_type(ends.size)
        alters = groups.astype(narrow)
        egos = None if self.regions is None else ((self.regions * size + groups) * size).astype(narrow)
        step = max(_CHUNK, ends.size)
        for start in range(0, len(self.edges), step):
            edges = self.edges[start : start + step]
            amounts = None if weights is None else weights[start : start + step]
            alter = alters.take(edges)
            ego = alter * narrow.type(size) if egos is None else egos.take(edges)
            ends += np.bincount(ego[:, 0] + alter[:, 1], amounts, ends.size)
            if egos is not None and not self.directed:
                ends += np.bincount(ego[:, 1] + alter[:, 0], amounts, ends.size)
        table = ends.reshape(regions, size, size)
        return table + table.swapaxes(1, 2) if egos is None and not self.directed else table

    @cached_property
    def _pairs(self) -> RegionPairs:
        from homophily.measures.sources.tie_rates import RegionPairs

        assert self.regions is not None
        return RegionPairs(self.edges, self.weights, self.regions, self.shape)

    def _shuffled_in_regions(self, generator: np.random.Generator) -> Ints:
        assert self.regions is not None
        shuffled = np.empty_like(self.groups)
        order = np.argsort(self.regions + generator.random(len(self.groups)) / 2)
        shuffled[np.argsort(self.regions, kind="stable")] = self.groups[order]
        return shuffled

    @cached_property
    def _work(self) -> int:
        """About how many steps of array work one draw takes."""
        pairs = 1 if self.regions is None else 10 * len(self._pairs.near)
        return len(self.edges) + 10 * len(self.groups) + (pairs + 10 * self.shape[0]) * self.shape[1] ** 2


def bootstrap(
    statistic: Callable[[Resample], Floats], people: int, resample: str, plan: Plan, *, threaded: bool = True
) -> tuple[Floats, Floats | None]:
    """The `draws` and `pair_draws` of a `Measured`, for `resample` "people" or "ties"."""

    def draws(unit: Unit) -> Floats:
        def draw(_: int, generator: np.random.Generator) -> Floats:
            return statistic(Resample.of(unit, people, generator))[None]

        return replicate(draw, plan.draws, 1, plan.generator, plan.advance, threaded=threaded)

    if resample == "ties":
        return draws("ties"), None
    return draws("people"), draws("pairs")
