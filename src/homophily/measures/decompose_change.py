"""`decompose_change`: why M changed between two tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.ids import match_ids
from homophily.measures.core.change import COMPONENTS, shapley_split
from homophily.measures.core.resampling import Measured, replicate
from homophily.measures.results.frames import Block, Column, assemble, block_of, summarise, texts
from homophily.measures.results.requests import make_plan, refusing_undefined
from homophily.measures.sources.base import Plan
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Floats, Ints, Labels, Seed
from homophily.support.errors import InputError
from homophily.support.feedback import progress
from homophily.support.forecast import forecasting
from homophily.support.limits import MOST_CHANGE_GROUPS
from homophily.support.options import Names

_LABELS = {"component": texts(COMPONENTS)}
_COLUMNS = (Column("value", np.where(np.isin(COMPONENTS, ("first", "second")), 0.0, -np.inf), np.inf),)


def decompose_change(
    first: Any,
    second: Any,
    *,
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
    sample_size: float | str | None = None,
) -> pd.DataFrame:
    """Split the change in the mutual information index M by its causes, after Elbers (2021).

    M moves with the sizes of regions and groups even if no group's relative chance of living anywhere changes. The
    `structure` component is what is left with those sizes held fixed. Each cause gets its mean effect over the orders
    in which the changes could be made, its Shapley value.

    The options that are not listed below select the data, as in `segregation`. They apply to both.

    Args:
        first: The earlier table.
        second: The later one, with the same column names. Regions and groups are matched by their labels.
        draws: How many bootstrap samples of both.
        rng: A seed or NumPy Generator.
        kind: Has no effect, since the split is always of `residential` segregation.

    Returns:
        The `value` of each `component`: M in the `first` and `second` table, its `change`, and the five parts of that:
        `removals` and `additions` of regions or groups, `region_margins`, `group_margins` and `structure`.
    """
    selection, plan = Selection.of(locals()), make_plan(draws, rng)
    before, after = (
        {
            (*map(str, subject.key.values()), subject.variable): subject
            for subject in refusing_undefined(subjects(source, selection, Needs(region_ids=True)), selection)
        }
        for source in (first, second)
    )
    blocks = [_block(unit, before.get(key), after.get(key), plan) for key, unit in (before | after).items()]
    return assemble(blocks)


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
        return shapley_split(*(generator.poisson(table).astype(float) for table in tables))[None, :, None]

    draws = None
    if plan.draws:
        with progress("Resampling", plan.draws) as advance:
            draws = replicate(resampled, plan.draws, 1, plan.generator, forecasting(plan.draws, advance))
    return block_of(subject, None, _LABELS, summarise(Measured(estimate, draws), _COLUMNS))


def _aligned(first: Subject, second: Subject, plan: Plan) -> list[Floats]:
    """Both tables on all the regions and groups of either."""
    counts = [subject.source.sample_counts(plan) for subject in (first, second)]
    rows, columns = _placed(second.regions, first.regions, "region"), _placed(second.labels, first.labels, "group")
    shape = (max(rows.max() + 1, len(first.regions)), max(columns.max() + 1, len(first.labels)))
    if shape[1] > MOST_CHANGE_GROUPS:
        raise InputError(f"The split of a change takes up to {MOST_CHANGE_GROUPS:,} groups, not {shape[1]:,}.")
    tables: list[Floats] = [np.zeros(shape), np.zeros(shape)]
    places = [np.ix_(range(len(first.regions)), range(len(first.labels))), np.ix_(rows, columns)]
    for table, place, own in zip(tables, places, counts, strict=True):
        table[place] = own
    return tables


def _placed(labels: Labels, among: Labels, what: str) -> Ints:
    """Each label's position among others, with new labels after those."""
    found = match_ids(labels, among, names=("the second table", "the first"))
    if (found < 0).all():
        raise InputError(f"The tables have no {what} in common: the first has {among[0]!r}, the second {labels[0]!r}.")
    return np.where(found < 0, len(among) + np.cumsum(found < 0) - 1, found)
