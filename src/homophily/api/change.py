"""`decompose_change`: why M changed between two tables."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.api._measures.frames import Block, Column, assemble, block_of, summarise, texts
from homophily.api._measures.results import check_resampling, make_plan, refusing_undefined
from homophily.api._measures.selection import Needs, Selection, Subject
from homophily.api._measures.subjects import subjects
from homophily.data.ids import match_ids
from homophily.measures import sampling
from homophily.measures.change import COMPONENTS, shapley_split
from homophily.measures.resampling import Measured, replicate
from homophily.measures.sources import Places, Plan
from homophily.support.arrays import Floats, Ints, Labels, Seed
from homophily.support.errors import InputError
from homophily.support.feedback import progress

_LABELS = {"component": texts(COMPONENTS)}
_COLUMNS = (Column("value", np.where(np.isin(COMPONENTS, ("first", "second")), 0.0, -np.inf), np.inf),)
_MOST_GROUPS = 1000


def decompose_change(first: Any, second: Any, *, draws: int = 0, rng: Seed = None, **data: Any) -> pd.DataFrame:
    """Split the change in the mutual information index M by its causes, after Elbers (2021).

    M moves with the sizes of regions and groups even if no group's relative chance of living anywhere changes. The
    `structure` component is what is left with those sizes held fixed. Each cause gets its mean effect over the orders
    in which the changes could be made, its Shapley value.

    Args:
        first: The earlier table.
        second: The later one, with the same column names. Regions and groups are matched by their labels.
        draws: How many bootstrap samples of both.
        rng: A seed or NumPy Generator.
        **data: `region`, `group`, `count`, `counts`, `total`, `by` and `sample_size`, as in `segregation`.

    Returns:
        The `value` of each `component`: M in the `first` and `second` table, its `change`, and the five parts of that:
        `removals` and `additions` of regions or groups, `region_margins`, `group_margins` and `structure`.
    """
    selection, plan = Selection(**data), make_plan(draws, rng)
    options = ("region", "group", "count", "counts", "total", "joint", "by", "sample_size")
    selection.allow_only("the split of a change", *options)
    before, after = (
        {(*map(str, unit.key.values()), unit.variable): unit for unit in _tables(source, selection)}
        for source in (first, second)
    )
    blocks = [_block(unit, before.get(key), after.get(key), plan) for key, unit in (before | after).items()]
    return assemble(blocks)


def _tables(source: Any, selection: Selection) -> list[Subject]:
    units = list(refusing_undefined(subjects(source, selection, Needs(region_ids=True)), selection))
    if not isinstance(units[0].source, Places):
        raise InputError("The split of a change takes two tables of counts or people.")
    return units


def _block(subject: Subject, first: Subject | None, second: Subject | None, plan: Plan) -> Block:
    subject = replace(subject, facts={})
    if first is None or second is None or first.undefined or second.undefined:
        reason = (
            "Only one of the tables has it." if first is None or second is None else first.undefined or second.undefined
        )
        return block_of(subject, None, _LABELS, {"value": np.nan}, reason)
    tables = _aligned(first, second, plan)
    estimate = shapley_split(*tables)[:, None]

    def resampled(_: int, generator: np.random.Generator) -> Floats:
        return shapley_split(*(sampling.poisson(table, 1, generator)[0] for table in tables))[None, :, None]

    draws = None
    if plan.draws:
        with progress("Resampling", plan.draws) as advance:
            draws = replicate(resampled, plan.draws, 1, plan.generator, advance)
    return block_of(subject, None, _LABELS, summarise(Measured(estimate, draws), _COLUMNS))


def _aligned(first: Subject, second: Subject, plan: Plan) -> list[Floats]:
    """Both tables on all the regions and groups of either."""
    rows, columns = _placed(second.regions, first.regions, "region"), _placed(second.labels, first.labels, "group")
    shape = (max(rows.max() + 1, len(first.regions)), max(columns.max() + 1, len(first.labels)))
    if shape[1] > _MOST_GROUPS:
        raise InputError(f"The split of a change takes up to {_MOST_GROUPS:,} groups, not {shape[1]:,}.")
    tables: list[Floats] = [np.zeros(shape), np.zeros(shape)]
    places = [np.ix_(range(len(first.regions)), range(len(first.labels))), np.ix_(rows, columns)]
    for table, place, subject in zip(tables, places, (first, second), strict=True):
        assert isinstance(subject.source, Places)
        check_resampling(subject.source, plan)
        table[place] = subject.source.sample_counts()
    return tables


def _placed(labels: Labels, among: Labels, what: str) -> Ints:
    """Each label's position among others, with new labels after those."""
    found = match_ids(labels, among, names=("the second table", "the first"))
    if (found < 0).all():
        raise InputError(f"The tables have no {what} in common: the first has {among[0]!r}, the second {labels[0]!r}.")
    return np.where(found < 0, len(among) + np.cumsum(found < 0) - 1, found)
