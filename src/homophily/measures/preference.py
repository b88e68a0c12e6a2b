"""`preference`: how much likelier a tie is within a group, net of everything else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.networks.network import Network
from homophily.measures.core.network_bootstrap import WeightedTies
from homophily.measures.core.preference_ratios import LogRatio, PersonCodes, PreferenceRatios
from homophily.measures.results.frames import Block, assemble, described
from homophily.measures.sources import network_parts
from homophily.measures.sources.selection import Selection
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import InputError, UndefinedError
from homophily.support.limits import MOST_PREFERENCE_GROUPS
from homophily.support.options import Names, as_names
from homophily.support.wording import listing

_MOST_LEVELS = 100
_VALUES = ("ratio", "low", "high", "p_value", "log_ratio", "standard_error")
_NO_TIES = "There are no ties between different people with a label."
_UNIDENTIFIED = "The ties cannot tell this ratio from the groups' activity, the regions or another variable."
_TWO_GROUPS = "With two groups, the ties cannot tell one group's own preference from its activity."
_LIMITS = {
    ("same", "infinite"): "The ratio is infinite: given the rest of the model, no tie leads across groups.",
    ("same", "zero"): "The ratio tends to 0: given the rest of the model, no tie stays within a group.",
    ("closer", "infinite"): "The ratio is infinite: every tie spans the least gap that the rest of the model allows.",
    ("closer", "zero"): "The ratio tends to 0: every tie spans the largest gap that the rest of the model allows.",
}


def preference(
    source: Any,
    *,
    group: Names = None,
    numeric: Names = None,
    region: Names = None,
    by_group: bool | Names = False,
    joint: bool = False,
    by: Names = None,
    resample: str = "people",
) -> pd.DataFrame:
    """How much likelier a tie is within a group than across groups, net of everything else that is named.

    All variables enter one log-linear model of the rate of ties between two people, with a level of activity for every
    group. So a preference for one's own grade does not pass for one for race, and neither does one race's making more
    ties. On a sparse network, `log_ratio` is the coefficient of `nodematch` in an ERGM with `nodematch` and
    `nodefactor` terms. A directed network has levels of activity for sending and for receiving, and a weight counts as
    so many ties.

    Args:
        source: A `Network`. People who lack any of the named labels are left out, and so are loops.
        group: One or more columns of groups.
        numeric: Columns of numbers, such as age, whose gap between two people enters the model. More than 100 different
            numbers are rounded to the means of their percentiles.
        region: One or more columns of settings, which are crossed. Every pair of regions has its own rate of ties.
        by_group: True, or some of the `group` columns, to add a ratio for each of their groups.
        joint: Whether to cross the `group` columns into one variable.
        by: Columns of the nodes or of the ties, for each value of which a model is fitted.
        resample: Whether the intervals resample `people`, or take the `ties` of different pairs as independent.

    Returns:
        A row for each `variable`, with an empty `group`, and then any rows for single groups. `ratio` is the factor on
        the rate of ties where two people are in the `same` group, or for each unit by which their numbers are `closer`,
        as `effect` says: 1 is no preference. It has the 95% interval `low` to `high` and a `p_value`; `log_ratio` has a
        `standard_error`. Where the ties give no finite ratio, these are empty and `note` says why.

    Raises:
        UndefinedError: If there is no tie. With `by`, the rows are marked instead.

    Examples:
        >>> ties = [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3), (0, 3), (1, 4), (2, 5)]
        >>> net = Network(ties, {"id": range(6), "team": list("aaabbb")})
        >>> preference(net, group="team").ratio.round(3).tolist()
        [3.0]
    """
    if not isinstance(source, Network):
        raise InputError("`preference` takes a network. Wrap ties or a graph as hp.Network(edges, nodes).")
    selection = Selection.of(locals())
    variables = selection.variable_sets() if as_names(group) else []
    numbers = [str(name) for name in dict.fromkeys(as_names(numeric))]
    if not variables and not numbers:
        raise InputError(
            f"Name a column of the nodes with `group` (--group). They have {listing(source.table.columns, 30)}."
        )
    model = _Variables(variables, numbers, _with_own_ratios(source, variables, by_group), selection)
    parts = network_parts.parts(source, selection)
    left_out = network_parts.left_out(source, selection, model.labelled, numbers)
    blocks = [block for key, part in parts for block in model.blocks(key, part, left_out)]
    if not blocks:
        raise UndefinedError("Nobody has a value in the `by` columns.")
    if blocks[0]["note"] == _NO_TIES and not as_names(by):
        raise UndefinedError(f"There is no preference to measure. {_NO_TIES}")
    return assemble(blocks)


def _with_own_ratios(network: Network, variables: Sequence[tuple[str, ...]], by_group: Any) -> list[bool]:
    if by_group is None or isinstance(by_group, bool | np.bool_):
        return [bool(by_group)] * len(variables)
    asked = {network.table.column(name) for name in as_names(by_group)}
    columns = [{network.table.column(name) for name in names} for names in variables]
    if stray := asked.difference(*columns):
        raise InputError(f"`by_group` names {listing(sorted(stray))}, which is not among the `group` columns.")
    return [bool(names & asked) for names in columns]


@dataclass(frozen=True)
class _Row:
    """What one log ratio is of."""

    variable: str
    effect: str = "same"
    group: str = ""
    unit: float = 1.0
    """What the model's numbers were divided by."""
    why_unidentified: str = _UNIDENTIFIED


@dataclass(frozen=True)
class _Variables:
    """The columns in each role."""

    variables: Sequence[tuple[str, ...]]
    numbers: Sequence[str]
    by_group: Sequence[bool]
    selection: Selection

    @property
    def labelled(self) -> list[str]:
        return [*(name for names in self.variables for name in names), *as_names(self.selection.region)]

    def blocks(self, key: dict[str, Any], network: Network, left_out: dict[str, float]) -> Iterator[Block]:
        kept = network_parts.complete(network, self.labelled, self.numbers)
        if not key:
            network_parts.note_left_out(kept, [*self.labelled, *self.numbers])
        edges, weights = network_parts.ties_among(network, kept)
        facts = network_parts.tie_facts(kept, edges, weights) | left_out
        ties = WeightedTies(edges[:, 0], edges[:, 1], weights, int(kept.sum()))
        for row, found in self._estimates(network, kept, ties):
            values, note = _values(row, found)
            yield described(
                key, {"variable": row.variable, "effect": row.effect, "group": row.group}, values, facts, note
            )

    def _estimates(self, network: Network, kept: Any, ties: WeightedTies) -> Iterator[tuple[_Row, LogRatio | None]]:
        rows = [_Row(" x ".join(names)) for names in self.variables]
        gaps = [_Row(name, "closer") for name in self.numbers]
        if not len(ties.first):
            yield from ((row, None) for row in (*rows, *gaps))
            return
        groups = [network_parts.crossed(network, names, kept) for names in self.variables]
        numbers = [_levels(network.table.numbers(name, allow_missing=True)[kept]) for name in self.numbers]
        regions = network_parts.crossed(network, as_names(self.selection.region), kept)[0]
        people = PersonCodes(
            [codes for codes, _ in groups], [each[0] for each in numbers], [each[1] for each in numbers], regions
        )
        rows = [
            row if len(labels) > 1 else replace(row, why_unidentified=f"There is only one group, {listing(labels)}.")
            for row, (_, labels) in zip(rows, groups, strict=True)
        ]
        gaps = [replace(row, unit=unit) for row, (_, _, unit) in zip(gaps, numbers, strict=True)]
        singles = [
            [replace(row, group=label) for label in labels] if own else [row]
            for row, (_, labels), own in zip(rows, groups, self.by_group, strict=True)
        ]
        if (count := sum(map(len, singles))) > MOST_PREFERENCE_GROUPS:
            raise InputError(
                f"`by_group` takes up to {MOST_PREFERENCE_GROUPS:,} groups, not {count:,}. Name fewer columns."
            )
        ratios = PreferenceRatios(ties, people, network.directed)
        if not ratios.has_ties:
            yield from ((row, None) for row in (*rows, *gaps))
            return
        yield from zip((*rows, *gaps), ratios.fit([False] * len(rows), self.selection.resample), strict=True)
        if any(self.by_group):
            found = iter(ratios.fit(self.by_group, self.selection.resample))
            for own in singles:
                for row, estimate in zip(own, found, strict=False):
                    if row.group:
                        yield replace(row, why_unidentified=_TWO_GROUPS) if len(own) == 2 else row, estimate


def _levels(values: Floats) -> tuple[Ints, Floats, float]:
    """Each person's level, the levels' numbers in standard deviations, and that deviation."""
    distinct, level, people = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) > _MOST_LEVELS:
        percentile = (np.cumsum(people) - people / 2) * _MOST_LEVELS // len(values)
        level = np.unique(percentile, return_inverse=True)[1][level]
        distinct = np.bincount(level, values) / np.bincount(level)
    deviation = float(values.std()) or 1.0
    return level, distinct / deviation, deviation


def _values(row: _Row, found: LogRatio | None) -> tuple[Block, str]:
    if found is None or found.status != "finite":
        note = _NO_TIES if found is None else _LIMITS.get((row.effect, found.status), row.why_unidentified)
        return dict.fromkeys(_VALUES, np.nan), note
    value, error = found.value / row.unit, found.standard_error / row.unit
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp(np.array([found.value, *found.interval()]) / row.unit).tolist()
    return dict(zip(_VALUES, (ratio, low, high, float(found.p_value()), float(value), float(error)), strict=True)), ""
