"""The log-linear model behind `preference`: its parameters, and the ties that they lead one to expect.

    log rate(i to j) = region pair(i, j) + sum over variables of [activity(i) + popularity(j) + log ratio x same(i, j)]
                     + sum over numeric variables of [activity(i) + popularity(j) - log ratio x gap(i, j)]

Pairs are ordered. An undirected tie counts in both orders, and its activity and popularity are one parameter. The
effects of region pairs are profiled out: each is what makes its pair's expected ties equal the observed.

Everything here also takes complex parameters, which is how `tie_fit` differentiates it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homophily.measures.core.cell_pairs import CellPairs, PeopleCells
from homophily.support.arrays import Floats, Ints
from homophily.support.combinations import combined


def add_up(codes: Ints, values: Floats, size: int) -> Floats:
    """The sum of real or complex values for each code below `size`. Codes of several rows share the values."""
    sums = np.zeros(size, dtype=values.dtype)
    for row in np.atleast_2d(codes):
        np.add.at(sums, row, values)
    return sums


@dataclass(frozen=True)
class Expected:
    """What the model expects under some parameters."""

    statistics: Floats
    """[parameters]: the total over all ties of each parameter's covariate."""
    ends: Floats
    """[cells]: the ties that a cell's people send and receive."""
    region_rates: Floats
    """[tied pairs of regions]"""


class TieModel:
    """The model for one set of cells. Its parameters are the log ratios, then the activities, then the popularities.

    Args:
        cells: The people.
        numbers: For each numeric variable, the number at each of its levels.
        by_group: For each variable, whether each of its groups has its own ratio.
        directed: Whether popularity differs from activity.
        ties: The first cells, second cells and total weights of the ordered pairs of cells with ties.
    """

    def __init__(
        self,
        cells: PeopleCells,
        numbers: Sequence[Floats],
        by_group: Sequence[bool],
        directed: bool,
        ties: tuple[Ints, Ints, Floats],
    ) -> None:
        self.cells, self._regions = cells, int(cells.regions.max()) + 1
        own = np.reshape([codes * each for codes, each in zip(cells.groups, by_group, strict=True)], cells.groups.shape)
        self._ratio_of, end = _numbered(own.astype(np.intp), 0)
        self._of_gaps, self.ratios = end + np.arange(len(numbers)), end + len(numbers)
        self._senders, end = _numbered(np.concatenate([cells.groups, cells.levels]), self.ratios)
        self._receivers, self.size = (
            self._senders + (end - self.ratios) * directed,
            end + (end - self.ratios) * directed,
        )
        self._numbers = np.reshape([x[at] for x, at in zip(numbers, cells.levels, strict=True)], cells.levels.shape)

        first, second, weights = ties
        self._tied_regions, pair = np.unique(self._region_keys(first, second), return_inverse=True)
        self._volumes = np.bincount(pair, weights)
        self.observed = self._statistics_of(first, second, weights)
        self._prepare(CellPairs.of(cells, self._tied_regions))

    def start(self) -> Floats:
        """No preferences, and each group's observed activity."""
        ends = np.concatenate([self._senders, self._receivers])
        people = add_up(ends, self.cells.people, self.size)[self.ratios :]
        mean_degree = self._volumes.sum() / self.cells.people.sum()
        activities = np.log(np.maximum(self.observed[self.ratios :], 1e-5) / (np.maximum(people, 1) * mean_degree))
        return np.concatenate([np.zeros(self.ratios), activities])

    def log_rates(self, parameters: Floats, region_effects: Floats, first: Ints, second: Ints) -> Floats:
        """The log rate of a tie between two people of each pair of cells. It is linear in both sets of effects."""
        rates = parameters[self._senders].sum(0)[first] + parameters[self._receivers].sum(0)[second]
        for groups, ratio_of in zip(self.cells.groups, self._ratio_of, strict=True):
            rates += parameters[ratio_of][first] * (groups[first] == groups[second])
        return rates - parameters[self._of_gaps] @ self._gaps(first, second) + region_effects

    def region_pairs(self, first: Ints, second: Ints) -> Ints:
        """The position of each pair of cells among the tied pairs of regions, or -1."""
        keys = self._region_keys(first, second)
        found = np.searchsorted(self._tied_regions, keys) % len(self._tied_regions)
        return np.where(self._tied_regions[found] == keys, found, -1)

    def expected(self, parameters: Floats) -> Expected:
        """Sum the rates over all ordered pairs of different people."""
        pairs, people, units = self._pairs, self.cells.people, len(self._pairs.unit_cell)
        sending, receiving = (people * np.exp(parameters[at].sum(0)) for at in (self._senders, self._receivers))
        sent, received = (add_up(pairs.member_unit, x[pairs.member_cell], units) for x in (sending, receiving))
        ratios = np.exp(parameters[self._pattern_ratios])
        factors = np.where(self._pattern_has, ratios - 1, 1.0)
        excess = factors.prod(0)[self._pattern]
        # A unit's pair with itself holds each of its people's pair with themselves, which must go.
        own = sending * receiving / people
        own_in_unit = add_up(pairs.member_unit, own[pairs.member_cell], units)
        closeness = np.exp(-parameters[self._of_gaps] @ self._distinct_gaps)[self._gap]
        terms = sent[pairs.first] * received[pairs.second]
        terms[self._self_terms] -= own_in_unit[self._self_units]
        terms *= closeness
        weighted = terms * excess[pairs.first]
        region_rates = self._volumes / add_up(pairs.region_pair, weighted, len(self._volumes))
        of_term = region_rates[pairs.region_pair]
        terms *= of_term
        weighted *= of_term

        # Each cell's ties are its share of its units' ties, with the pairs of people with themselves set apart.
        to_self = np.zeros_like(sent)
        to_self[self._self_units] = of_term[self._self_terms] * excess[self._self_units]
        lost = own * add_up(pairs.member_cell, to_self[pairs.member_unit], len(people))
        ends = []
        for end, whole, part in ((pairs.first, sent, sending), (pairs.second, received, receiving)):
            for_each = (add_up(end, weighted, units) + to_self * own_in_unit) / whole
            ends.append(part * add_up(pairs.member_cell, for_each[pairs.member_unit], len(people)) - lost)

        statistics = add_up(self._senders, ends[0], self.size) + add_up(self._receivers, ends[1], self.size)
        by_pattern = add_up(self._pattern, add_up(pairs.first, terms, units), factors.shape[1])
        for variable, has in enumerate(self._pattern_has):
            others = np.delete(factors, variable, axis=0).prod(0)
            np.add.at(statistics, self._pattern_ratios[variable], has * ratios[variable] * others * by_pattern)
        if len(self._of_gaps):
            statistics[self._of_gaps] = -self._distinct_gaps @ add_up(self._gap, weighted, self._distinct_gaps.shape[1])
        return Expected(statistics, ends[0] + ends[1], region_rates)

    def _prepare(self, pairs: CellPairs) -> None:
        """Number the units' patterns of ratios and the terms' gaps, so that each distinct one is worked out once."""
        self._pairs, cell = pairs, pairs.unit_cell
        has = (pairs.unit_subset >> np.arange(len(self._ratio_of))[:, None]) & 1
        ratio_of = self._ratio_of[:, cell] * has
        self._pattern, one = combined([*has, *ratio_of], len(cell))
        self._pattern_has, self._pattern_ratios = has[:, one] > 0, ratio_of[:, one]
        levels = [each[cell][end] for each in self.cells.levels for end in (pairs.first, pairs.second)]
        self._gap, one = combined(levels, len(pairs.first))
        self._distinct_gaps = self._gaps(cell[pairs.first[one]], cell[pairs.second[one]])
        self._self_terms = np.flatnonzero(pairs.first == pairs.second)
        self._self_units = pairs.first[self._self_terms]

    def _statistics_of(self, first: Ints, second: Ints, weights: Floats) -> Floats:
        sent, received = (np.bincount(end, weights, len(self.cells.people)) for end in (first, second))
        statistics = add_up(self._senders, sent, self.size) + add_up(self._receivers, received, self.size)
        for groups, ratio_of in zip(self.cells.groups, self._ratio_of, strict=True):
            statistics += np.bincount(ratio_of[first], weights * (groups[first] == groups[second]), self.size)
        statistics[self._of_gaps] = -self._gaps(first, second) @ weights
        return statistics

    def _gaps(self, first: Ints, second: Ints) -> Floats:
        return np.abs(self._numbers[:, first] - self._numbers[:, second])

    def _region_keys(self, first: Ints, second: Ints) -> Ints:
        return self.cells.regions[first] * self._regions + self.cells.regions[second]


def _numbered(codes: Ints, start: int) -> tuple[Ints, int]:
    """Codes [variables, cells] as positions among the parameters, variable by variable; and the next free one."""
    ends = start + np.cumsum([0, *(codes.max(1) + 1)])
    return codes + ends[:-1, None], int(ends[-1])
