"""The log ratios of a network's model of preference, with their dyadic cluster-robust errors.

The variance is that of resampling people, in closed form (Aronow, Samii and Assenova 2015): the squares of each
person's total influence on the estimate, less those of each pair's, which its two people have both counted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any

import numpy as np
from scipy.special import stdtr, stdtrit

from homophily.measures.core.cell_pairs import PeopleCells
from homophily.measures.core.network_bootstrap import WeightedTies, repeated_pairs
from homophily.measures.core.resampling import TAILS
from homophily.measures.core.tie_fit import Status, TieFit
from homophily.measures.core.tie_model import TieModel
from homophily.support.arrays import Floats, Ints
from homophily.support.combinations import combined
from homophily.support.threads import in_threads

_CHUNK = 2**15


@dataclass(frozen=True)
class LogRatio:
    """One estimate. The numbers mean something only if its status is `finite`."""

    status: Status
    value: float
    standard_error: float = np.nan
    freedom: float = np.inf
    """Satterthwaite's degrees of freedom, which are few where a few people carry the estimate."""

    def interval(self) -> tuple[float, float]:
        """Student's 95% interval."""
        reach = stdtrit(self.freedom, TAILS[1]) * self.standard_error
        return self.value - reach, self.value + reach

    def p_value(self) -> float:
        """Two-sided, against a ratio of 1."""
        return 2 * stdtr(self.freedom, -abs(self.value) / self.standard_error) if self.standard_error > 0 else np.nan


@dataclass(frozen=True)
class PersonCodes:
    """What the model knows of each person."""

    groups: Sequence[Ints]
    levels: Sequence[Ints]
    numbers: Sequence[Floats]
    """For each numeric variable, the number at each level."""
    regions: Ints


class Links:
    """A network's ties, sorted into links: the ordered pairs of cells that they join. Weights have the mean 1."""

    def __init__(self, ties: WeightedTies, cell: Ints, cells: int, directed: bool) -> None:
        self.ties, self.directed = ties, directed
        loops = np.flatnonzero(ties.first == ties.second)
        self.weights = np.ones(len(ties.first)) if ties.weights is None else ties.weights.copy()
        self.weights[loops] = 0
        if ties.weights is not None and self.weights.any():
            self.weights /= self.weights[self.weights > 0].mean()
        # Narrow codes stay in the cache, which matters as ties visit the people in no order.
        narrow, keys = cell.astype(np.min_scalar_type(cells)), np.empty(len(ties.first), dtype=np.intp)
        for start in range(0, len(keys), _CHUNK):
            run = slice(start, start + _CHUNK)
            keys[run] = narrow.take(ties.first[run]).astype(np.intp) * cells + narrow.take(ties.second[run])
        if cells**2 <= len(keys):
            distinct, self.of_tie = np.arange(cells**2), keys
        else:
            distinct, self.of_tie = np.unique(keys, return_inverse=True)
        self.first, self.second = np.divmod(distinct, cells)
        self.totals = np.bincount(self.of_tie, self.weights, len(distinct))

    def ordered(self) -> tuple[Ints, Ints, Floats]:
        """The links with ties and their weights, in both orders unless ties have a direction."""
        tied = self.totals > 0
        first, second, totals = self.first[tied], self.second[tied], self.totals[tied]
        if self.directed:
            return first, second, totals
        return np.append(first, second), np.append(second, first), np.tile(totals, 2)

    def products(self, rows: Ints, pair: Ints) -> tuple[Floats, Floats]:
        """[links]: the sums of each tie's weight times its pair's, in its own direction and in the other.

        `rows` and `pair` are from `repeated_pairs`.
        """
        ties, size = self.ties, len(self.totals)
        same = self.totals if ties.weights is None else np.bincount(self.of_tie, self.weights**2, size)
        side, weights, link = 2 * pair + (ties.first[rows] < ties.second[rows]), self.weights[rows], self.of_tie[rows]
        merged = np.bincount(side, weights, 2 * len(rows))
        mutual = np.bincount(link, weights * merged[side ^ 1], size)
        return same + np.bincount(link, weights * (merged[side] - weights), size), mutual

    def by_person(self, values: Floats) -> Floats:
        """[people]: the weighted total of `values` [links] over each person's ties."""
        totals = np.zeros(self.ties.people)
        for start in range(0, len(self.of_tie), _CHUNK):
            run = slice(start, start + _CHUNK)
            amounts = values.take(self.of_tie[run]) * self.weights[run]
            np.add.at(totals, self.ties.first[run], amounts)
            np.add.at(totals, self.ties.second[run], amounts)
        return totals


class PreferenceRatios:
    """The fitted log ratios: one for each variable or each of its groups, and then one for each numeric variable."""

    def __init__(self, ties: WeightedTies, people: PersonCodes, directed: bool) -> None:
        self._cell, one = combined([people.regions, *people.groups, *people.levels], ties.people)
        groups, levels = (
            np.array([codes[one] for codes in columns], dtype=np.intp).reshape(-1, len(one))
            for columns in (people.groups, people.levels)
        )
        self._cells = PeopleCells(
            np.bincount(self._cell).astype(float), groups, levels, people.regions[one].astype(np.intp)
        )
        jobs: list[Callable[[], Any]] = [
            partial(Links, ties, self._cell, len(one), directed),
            partial(repeated_pairs, ties.first, ties.second, ties.people),
        ]
        self._links, repeated = in_threads(call, jobs)
        self._numbers, self._products = people.numbers, self._links.products(*repeated)

    @property
    def has_ties(self) -> bool:
        """Whether any tie joins two different people."""
        return bool(self._links.totals.any())

    def fit(self, by_group: Sequence[bool], resample: str) -> list[LogRatio]:
        """The estimates, with errors that resample `people`, or take the `ties` of different pairs as independent."""
        links = self._links
        fit = TieFit(TieModel(self._cells, self._numbers, by_group, links.directed, links.ordered()))
        return self._with_errors(fit, resample)

    def _with_errors(self, fit: TieFit, resample: str) -> list[LogRatio]:
        links, model, (same, mutual) = self._links, fit.model, self._products
        both_ways = ((links.first, links.second), (links.second, links.first))
        region_pairs = [model.region_pairs(*ends) for ends in both_ways]

        def predicted(parameters: Floats, of_regions: Floats, absent: float) -> list[Floats]:
            effects = np.append(of_regions, absent)
            return [
                model.log_rates(parameters, effects[at], *ends)
                for at, ends in zip(region_pairs, both_ways, strict=True)
            ]

        rate, back_rate = np.exp(predicted(fit.parameters, np.log(fit.expected.region_rates), -np.inf))

        def estimate(ratio: int) -> LogRatio:
            influence = fit.influence(ratio)
            if influence.status != "finite":
                return LogRatio(influence.status, np.nan)
            forth, back = predicted(influence.parameters, influence.region_effects, 0.0)
            expected = rate * forth + back_rate * back
            if not links.directed:
                forth = back = forth + back
            # The squares of all pairs' influences. Pairs without a tie enter by their expectation.
            pairs = max(float(forth @ (same * forth + mutual * back - links.totals * expected)), 0.0)
            if resample == "ties":
                return LogRatio("finite", fit.parameters[ratio], np.sqrt(pairs))
            squares = (links.by_person(forth) - (influence.expected / self._cells.people)[self._cell]) ** 2
            # What ties share through a person cannot have a negative variance.
            variance = max(pairs, squares.sum() - pairs)
            freedom = max(3 * variance**2 / max(squares @ squares, 1e-300), 1.0)
            return LogRatio("finite", fit.parameters[ratio], np.sqrt(variance), freedom)

        return in_threads(estimate, range(model.ratios))
