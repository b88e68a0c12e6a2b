"""Taking a statistic of every unit of analysis, with its draws."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from homophily.api._arguments import generator
from homophily.api._measures.frames import Block, Column, assemble, block_of, summarise
from homophily.api._measures.selection import Selection, Subject
from homophily.data.population import as_names
from homophily.measures.resampling import Measured
from homophily.measures.sigma import KINDS, Kind
from homophily.measures.sources import Places, Plan, Source, Statistic
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import progress
from homophily.support.options import choice, whole

MOST_DRAWS = 1_000_000
MOST_VALUES = 100_000_000
"""The most numbers held for one unit of analysis: rows times columns times draws."""


@dataclass(frozen=True)
class Request:
    """What to compute for one unit of analysis. The first column is the one that `low` and `high` belong to."""

    labels: Mapping[str, Any]
    """What tells the rows apart, as arrays."""
    columns: Sequence[Column]
    statistic: Statistic
    """Gives [..., rows, columns]."""
    kinds: Sequence[Kind] = KINDS
    """The kinds that it makes sense for."""
    notes: Any = ""
    uncertain: bool = True
    """Whether the statistic can be taken of draws."""
    source: Source | None = None
    """The data, if they are not the subject's own."""


def stacked(*columns: Floats) -> Floats:
    """Arrays [..., rows] as a statistic's result."""
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def make_plan(draws: int | None, rng: Seed) -> Plan:
    """Check the options of random draws."""
    draws = whole(draws or 0, "draws", 0)
    if draws == 1 or draws > MOST_DRAWS:
        raise InputError(f"`draws` must be 0, or from 2 to {MOST_DRAWS:,}; 500 is usual. It is {draws:,}.")
    return Plan(draws, generator(rng))


def refusing_undefined(subjects: Iterable[Subject], selection: Selection) -> Iterator[Subject]:
    """The subjects. A lone one without an index is an error; in a batch it becomes a marked row."""
    subjects = iter(subjects)
    first = list(islice(subjects, 1))
    if not first:
        raise UndefinedError("Nobody has a value in the `by` columns.")
    if first[0].undefined and not as_names(selection.by) and len(selection.variable_sets()) < 2:
        raise UndefinedError(f"There is no index of {first[0].variable!r}. {first[0].undefined}")
    return chain(iter(first), subjects)


def chosen_kinds(subject: Subject, selection: Selection) -> list[Kind]:
    """The kinds asked for, or else all that the source has."""
    asked = [choice(kind, "kind", KINDS) for kind in as_names(selection.kind)]
    absent = [kind for kind in asked if kind not in subject.source.kinds]
    if absent:
        cure = "ties, from a network or a fit" if isinstance(subject.source, Places) else "the nodes' `region`"
        raise InputError(f"The kind {absent[0]!r} needs {cure}. These data give only {subject.source.kinds[0]!r}.")
    return [kind for kind in subject.source.kinds if kind in asked or not asked]


def measure(subject: Subject, request: Request, kinds: Sequence[Kind], plan: Plan) -> dict[Kind, Measured | str]:
    """The statistic for each kind, or the reason why it has none."""
    source = request.source or subject.source
    reasons = {kind: subject.undefined or source.why_unidentified(kind) for kind in kinds if kind in request.kinds}
    wanted = [kind for kind, reason in reasons.items() if not reason]
    results: dict[Kind, Measured] = {}
    if wanted and request.uncertain:
        _check_affordable(subject, request, plan)
        with (
            progress("Resampling", plan.draws + plan.null_draws) if plan.draws else nullcontext(plan.advance) as advance
        ):
            results = source.measure(request.statistic, wanted, replace(plan, advance=advance))
    elif wanted:
        results = {kind: Measured(request.statistic(source.sigma(kind))) for kind in wanted}
    return {kind: reason or results[kind] for kind, reason in reasons.items()}


def _check_affordable(subject: Subject, request: Request, plan: Plan) -> None:
    rows = len(next(iter(request.labels.values())))
    if rows * len(request.columns) * max(plan.draws, 1) > MOST_VALUES:
        raise InputError(f"{rows:,} rows with {plan.draws:,} draws are too many to hold. Ask for fewer of either.")
    if isinstance(subject.source, Places):
        check_resampling(subject.source, plan)


def check_resampling(source: Places, plan: Plan) -> None:
    """Refuse to take weights or shares for numbers of people."""
    if plan.draws and source.sample_size is None and (source.counts % 1).any():
        raise InputError(
            "Resampling needs to know how many people were observed, and these counts are not whole numbers. Give "
            "that number, or a column that adds up to it, as `sample_size` (--sample-size)."
        )


def tabulate(
    subjects: Iterable[Subject], request_of: Callable[[Subject], Request], selection: Selection, plan: Plan
) -> pd.DataFrame:
    """The frame of one request for every subject."""
    blocks = [
        block
        for subject in refusing_undefined(subjects, selection)
        for block in blocks_of(subject, request_of(subject), chosen_kinds(subject, selection), plan)
    ]
    return assemble(blocks)


def blocks_of(subject: Subject, request: Request, kinds: Sequence[Kind], plan: Plan) -> Iterator[Block]:
    """The rows of one request, kind by kind."""
    for kind, result in measure(subject, request, kinds, plan).items():
        if isinstance(result, str):
            labels = {name: values if len(values) else "" for name, values in request.labels.items()}
            yield block_of(subject, kind, labels, {column.name: np.nan for column in request.columns}, result)
            continue
        values = summarise(result, request.columns)
        if kind == "social" and request.uncertain:
            for name, draws in subject.source.placebos(request.statistic).items():
                values[f"placebo_{name}"] = pd.DataFrame(draws[..., 0]).mean().to_numpy()
        yield block_of(subject, kind, request.labels, values, request.notes)
