"""`indices`: the classic indices, by their usual names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.api._measures import networks
from homophily.api._measures.batches import batched_blocks
from homophily.api._measures.divergences import ranks
from homophily.api._measures.frames import Block, Column, assemble, described, summarise, texts
from homophily.api._measures.results import Request, make_plan
from homophily.api._measures.selection import Names, Needs, Selection, Subject
from homophily.api._measures.subjects import subjects
from homophily.data.network import Network
from homophily.data.population import as_names
from homophily.measures import catalogue
from homophily.measures.catalogue import Classic, Context
from homophily.measures.counterfactuals import residential
from homophily.measures.numeric import numeric_assortativity
from homophily.measures.observed import Observed
from homophily.measures.sigma import Ambiphilous, Kind, Sigma
from homophily.measures.sources import Plan
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError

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
    **data: Any,
) -> pd.DataFrame:
    """The classic indices of segregation and homophily, in one table.

    For places (the kind `residential`), over all groups: `M`, `H`, `D`, `R`, `C` (the squared coefficient of
    variation), `P` (normalised exposure), `gini`, the diversities `entropy` and `simpson`, and `rank_order_H` where the
    groups are ordered. For each group against the rest: `D`, `H`, `gini`, `atkinson`, `hutchens`, `isolation`,
    `interaction` and `correlation_ratio`. For each pair, by default up to 20 groups: `exposure`.

    For ties: `modularity`, `assortativity`, `ei`, `freeman`, `odds_ratio` and `gupta_anderson_may`; for each group,
    `coleman` and `ei`; and `numeric_assortativity`. A directed network keeps its direction.

    Args:
        source: A table, `Network`, `BlockModel`, or a fit or study.
        index: The names of the indices wanted; by default all that apply.
        numeric: A network's columns of numbers, such as age, for `numeric_assortativity`.
        order: The groups from lowest to highest, for `rank_order_H`.
        atkinson: The shape of Atkinson's index, between 0 and 1.
        draws: How many bootstrap samples and null draws.
        rng: A seed or NumPy Generator.
        **data: `region`, `group`, `count`, `counts`, `by`, a kernel, and the other options of `segregation` that select
            the data.

    Returns:
        The `value` of each `index`. `group` is empty for an index over all groups, and `other` names the group that
        one is exposed to. Draws add `low`, `high`, `chance`, `p_value` and `corrected`.
    """
    selection, plan = Selection(**data), make_plan(draws, rng)
    if not (isinstance(atkinson, int | float) and 0 < atkinson < 1):
        raise InputError(f"`atkinson` must lie between 0 and 1, not {atkinson!r}.")
    wanted = _Wanted(_known(as_names(index)), order, atkinson)
    blocks: list[Block] = []
    if as_names(selection.group) or not as_names(numeric):
        blocks += batched_blocks(subjects(source, selection, Needs(direction=True)), wanted.requests, selection, plan)
    if as_names(numeric):
        blocks += _numeric_blocks(source, as_names(numeric), selection, plan)
    if not blocks:
        raise InputError(f"None of the indices asked for applies to these data. {_NUMERIC} needs `numeric`.")
    return assemble(blocks)


def _known(names: Sequence[str]) -> set[str]:
    spelling = {name.lower(): name for name in (*(c.name for c in (*catalogue.PLACES, *catalogue.TIES)), _NUMERIC)}
    for name in names:
        if str(name).lower() not in spelling:
            raise InputError(f"Unknown index {name!r}. Choose from {', '.join(spelling.values())}.")
    return {spelling[name.lower()] for name in names}


@dataclass(frozen=True)
class _Wanted:
    """The indices asked for. No names means all that apply."""

    names: set[str]
    order: Sequence[Any] | None
    atkinson: float

    def requests(self, subject: Subject) -> Iterator[Request]:
        source = subject.source
        observed = isinstance(source, Observed)
        of_ties: list[Kind] = ["total"] if observed else ["total", "social", "geographical"]
        context = Context(source.headcount() if observed else _ENDLESS, self.atkinson, self._rising(subject))
        ties = [each for each in catalogue.TIES if self._includes(each, subject, context)]
        places = [each for each in catalogue.PLACES if self._includes(each, subject, context)]
        odds = [each for each in ties if each.name == "odds_ratio" and observed]
        if rest := [each for each in ties if each not in odds]:
            yield _request(subject, rest, context, of_ties, lambda sigma: sigma)
        if odds and isinstance(source, Observed):
            request = _request(subject, odds, context, of_ties, lambda sigma: sigma)
            yield replace(request, source=source.distinct_pairs())
        if places:
            yield _request(subject, places, context, ["residential"], _of_residents)

    def _rising(self, subject: Subject) -> Any:
        if subject.undefined or (self.order is None and "rank_order_H" not in self.names):
            return None
        return np.argsort(ranks(subject, self.order))

    def _includes(self, classic: Classic, subject: Subject, context: Context) -> bool:
        if classic.name == "rank_order_H" and context.rising is None:
            return False
        if self.names:
            return classic.name in self.names
        return classic.per != "pair" or len(subject.labels) <= _PAIRS_BY_DEFAULT


def _of_residents(sigma: Sigma) -> Sigma:
    """A residential sigma with one row of alters for each region, however its source holds it."""
    return sigma if isinstance(sigma, Ambiphilous) else residential(sigma.ego)


def _request(
    subject: Subject, chosen: Sequence[Classic], context: Context, kinds: Sequence[Kind], view: Callable[[Sigma], Sigma]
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
    networks.check_options(selection)
    for key, part in networks.parts(network, selection):
        for column in columns:
            values = part.table.numbers(column, allow_missing=True)
            kept = ~np.isnan(values)
            edges, weights = networks.ties_among(part, kept)
            facts = networks.tie_facts(kept, edges, weights)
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
