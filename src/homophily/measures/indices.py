"""`indices`: the classic indices, by their usual names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.networks.network import Network
from homophily.measures.core import index_catalogue
from homophily.measures.core.counterfactuals import residential
from homophily.measures.core.index_catalogue import Classic, IndexContext
from homophily.measures.core.sigma import Ambiphilous, Kind, Sigma
from homophily.measures.results.divergences import ranks
from homophily.measures.results.frames import Block, Column, assemble, described, summarise, texts
from homophily.measures.results.requests import Request, make_plan, measure_all
from homophily.measures.sources import network_parts, network_subjects
from homophily.measures.sources.base import Plan
from homophily.measures.sources.numeric_assortativity import numeric_assortativity
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError
from homophily.support.options import Names, as_names, choice

_NUMERIC = "numeric_assortativity"
_PAIRS_BY_DEFAULT = 20
_ENDLESS = 1e15
"""The headcount of a model, in which two people are drawn independently."""


def indices(
    source: Any,
    *,
    index: Names = None,
    numeric: Names = None,
    order: Sequence[Any] | None = None,
    atkinson: float = 0.5,
    draws: int = 0,
    rng: Seed = None,
    region: Names = None,
    group: Names = None,
    count: str | int | None = None,
    counts: Sequence[str] | None = None,
    total: str | None = None,
    missing: Sequence[Any] | None = None,
    joint: bool = False,
    by: Names = None,
    kind: Names = None,
    regions: Any = None,
    bandwidth_km: float | Sequence[float] | None = None,
    kernel: str = "gaussian",
    neighbours: int | Sequence[int] | None = None,
    weights: Any = None,
    max_unmatched: float = 0.02,
    sample_size: float | str | None = None,
    resample: str = "people",
) -> pd.DataFrame:
    """The classic indices of segregation and homophily, in one table.

    For places (the kind `residential`), over all groups: `M`, `H`, `D`, `R`, `C` (the squared coefficient of
    variation), `P` (normalised exposure), `gini`, the diversities `entropy` and `simpson`, and `rank_order_H` where the
    groups are ordered. For each group against the rest: `D`, `H`, `gini`, `atkinson`, `hutchens`, `isolation`,
    `interaction` and `correlation_ratio`. For each pair, by default up to 20 groups: `exposure`.

    For ties: `modularity`, `assortativity`, `ei`, `freeman`, `odds_ratio` and `gupta_anderson_may`; for each group,
    `coleman` and `ei`; and `numeric_assortativity`. Graph learning's `edge_homophily`, `adjusted_homophily` (which is
    assortativity) and `label_informativeness` are there too. A directed network keeps its direction.

    The options that are not listed below select the data, as in `segregation`.

    Args:
        source: A table, `Network`, `BlockModel`, or a fit or study.
        index: The names of the indices wanted; by default all that apply.
        numeric: A network's columns of numbers, such as age, for `numeric_assortativity`.
        order: The groups from lowest to highest, for `rank_order_H`.
        atkinson: The shape of Atkinson's index, between 0 and 1.
        draws: How many bootstrap samples and null draws.
        rng: A seed or NumPy Generator.

    Returns:
        The `value` of each `index`. `group` is empty for an index over all groups, and `other` names the group that
        one is exposed to. Draws add `low`, `high`, `chance`, `p_value` and `corrected`.
    """
    selection, plan = Selection.of(locals()), make_plan(draws, rng)
    if not (isinstance(atkinson, int | float) and 0 < atkinson < 1):
        raise InputError(f"`atkinson` must lie between 0 and 1, not {atkinson!r}.")
    wanted = _ChosenIndices(_known(as_names(index)), order, atkinson)
    blocks: list[Block] = []
    if as_names(selection.group) or not as_names(numeric):
        blocks += measure_all(subjects(source, selection, Needs(direction=True)), wanted.requests, selection, plan)
    if as_names(numeric):
        blocks += _numeric_blocks(source, as_names(numeric), selection, plan)
    if not blocks:
        raise InputError(f"None of the indices asked for applies to these data. {_NUMERIC} needs `numeric`.")
    return assemble(blocks)


def _known(names: Sequence[str]) -> set[str]:
    known = dict.fromkeys([*(each.name for each in (*index_catalogue.PLACES, *index_catalogue.TIES)), _NUMERIC])
    return {choice(name, "index", known) for name in names}


@dataclass(frozen=True)
class _ChosenIndices:
    """The indices asked for. No names means all that apply."""

    names: set[str]
    order: Sequence[Any] | None
    atkinson: float

    def requests(self, subject: Subject) -> Iterator[Request]:
        source = subject.source
        of_ties: list[Kind] = ["total"] if source.is_finite else ["total", "social", "geographical"]
        context = IndexContext(
            source.headcount() if source.is_finite else _ENDLESS, self.atkinson, self._rising(subject)
        )
        ties = [each for each in index_catalogue.TIES if self._includes(each, subject, context)]
        places = [each for each in index_catalogue.PLACES if self._includes(each, subject, context)]
        odds = [each for each in ties if each.name == "odds_ratio" and source.is_finite]
        if rest := [each for each in ties if each not in odds]:
            yield _request(subject, rest, context, of_ties, lambda sigma: sigma)
        if odds:
            request = _request(subject, odds, context, of_ties, lambda sigma: sigma)
            yield replace(request, source=source.simple_graph())
        if places:
            yield _request(subject, places, context, ["residential"], _of_residents)

    def _rising(self, subject: Subject) -> Any:
        if subject.undefined or (self.order is None and "rank_order_H" not in self.names):
            return None
        return np.argsort(ranks(subject, self.order))

    def _includes(self, classic: Classic, subject: Subject, context: IndexContext) -> bool:
        if classic.name == "rank_order_H" and context.rising is None:
            return False
        if self.names:
            return classic.name in self.names
        return classic.per != "pair" or len(subject.labels) <= _PAIRS_BY_DEFAULT


def _of_residents(sigma: Sigma) -> Sigma:
    """A residential sigma with one row of alters for each region, however its source holds it."""
    return sigma if isinstance(sigma, Ambiphilous) else residential(sigma.ego)


def _request(
    subject: Subject,
    chosen: Sequence[Classic],
    context: IndexContext,
    kinds: Sequence[Kind],
    view: Callable[[Sigma], Sigma],
) -> Request:
    labels = subject.labels.tolist()
    pairs = [(a, b) for a in labels for b in labels] if any(each.per == "pair" for each in chosen) else []
    covered = {"all": [("", "")], "group": [(label, "") for label in labels], "pair": pairs}
    rows = [(each, *groups) for each in chosen for groups in covered[each.per]]

    def statistic(sigma: Sigma) -> Floats:
        sigma, batch = view(sigma), sigma.ego.shape[:-2]
        return np.concatenate([np.reshape(each.of(sigma, context), (*batch, -1)) for each in chosen], -1)[..., None]

    of_rows, groups, others = zip(*rows, strict=True) if rows else ((), (), ())
    lowest, highest, signed = (
        np.array([getattr(c, name) for c in of_rows]) for name in ("lowest", "highest", "signed")
    )
    names = {"index": texts(each.name for each in of_rows), "group": texts(groups), "other": texts(others)}
    return Request(names, [Column("value", lowest, highest, signed)], statistic, kinds)


def _numeric_blocks(network: Any, columns: Sequence[str], selection: Selection, plan: Plan) -> Iterator[Block]:
    if not isinstance(network, Network):
        raise InputError("`numeric` applies to a network.")
    network_subjects.check_options(selection)
    in_all = {column: network_parts.left_out(network, selection, [], [column]) for column in columns}
    for key, part in network_parts.parts(network, selection):
        for column in columns:
            values = part.table.numbers(column, allow_missing=True)
            kept = ~np.isnan(values)
            edges, weights = network_parts.ties_among(part, kept)
            facts = network_parts.tie_facts(kept, edges, weights) | in_all[column]
            result = numeric_assortativity(
                edges, weights, values[kept], directed=part.directed, resample=selection.resample, plan=plan
            )
            reason = "The values do not vary among the people with ties." if np.isnan(result.estimate).all() else ""
            labels = {"index": _NUMERIC, "group": "", "other": ""}
            yield described(
                key,
                {"variable": column, "kind": "total", **labels},
                summarise(result, [Column("value", -1, 1, True)]),
                facts,
                reason,
            )
