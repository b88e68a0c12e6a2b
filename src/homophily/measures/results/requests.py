"""Taking a statistic of every subject, with its draws."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from homophily.measures.core.resampling import Measured
from homophily.measures.core.sigma import KINDS, Kind
from homophily.measures.results.frames import Block, Column, block_of, joined_notes, summarise
from homophily.measures.sources.base import Plan, Statistic, TieSource
from homophily.measures.sources.selection import Selection, Subject
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import progress
from homophily.support.forecast import forecasting
from homophily.support.limits import MOST_RESAMPLES, MOST_RESULT_VALUES
from homophily.support.options import as_names, random_generator, whole


@dataclass(frozen=True)
class Request:
    """What to compute for one subject. The first column is the one that `low` and `high` belong to."""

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
    source: TieSource | None = None
    """The data, if they are not the subject's own."""
    adjust: Callable[[Block, Kind], Block] | None = None
    """Given each kind's values and intervals, gives those to report."""


def stacked(*columns: Floats) -> Floats:
    """Arrays [..., rows] as a statistic's result."""
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def make_plan(draws: int | None, rng: Seed, *, of_indices: bool = True) -> Plan:
    """Check the options of random draws."""
    draws = whole(draws or 0, "draws", 0)
    if draws == 1 or draws > MOST_RESAMPLES:
        raise InputError(f"`draws` must be 0, or from 2 to {MOST_RESAMPLES:,}; 500 is usual. It is {draws:,}.")
    return Plan(draws, random_generator(rng), of_indices=of_indices)


def refusing_undefined(subjects: Iterable[Subject], selection: Selection) -> Iterator[Subject]:
    """The subjects. A lone one without an index is an error; in a batch it becomes a marked row."""
    subjects = iter(subjects)
    first = list(islice(subjects, 1))
    if not first:
        raise UndefinedError("Nobody has a value in the `by` columns.")
    if first[0].undefined and not as_names(selection.by) and len(selection.variable_sets()) < 2:
        raise UndefinedError(f"There is no index of {first[0].variable!r}. {first[0].undefined}")
    return chain(iter(first), subjects)


def measure(subject: Subject, request: Request, kinds: Sequence[Kind], plan: Plan) -> dict[Kind, Measured | str]:
    """The statistic for each kind, or the reason why it has none."""
    source = request.source or subject.source
    reasons = {kind: subject.undefined or source.why_unidentified(kind) for kind in kinds if kind in request.kinds}
    wanted = [kind for kind, reason in reasons.items() if not reason]
    results: dict[Kind, Measured] = {}
    if wanted and request.uncertain:
        _check_size(request, plan)
        steps = plan.draws + plan.null_draws + source.extra_draws(plan)
        with progress("Resampling", steps) if plan.draws else nullcontext(plan.advance) as advance:
            advance = forecasting(plan.draws, advance, steps=steps) if plan.draws else advance
            results = source.measure(request.statistic, wanted, replace(plan, advance=advance))
    else:
        for kind in wanted:
            results[kind] = Measured(
                request.statistic(source.sigma(kind)), undetermined=source.why_undetermined(kind) or ""
            )
    return {kind: reason or results[kind] for kind, reason in reasons.items()}


def _check_size(request: Request, plan: Plan) -> None:
    rows = len(next(iter(request.labels.values())))
    if rows * len(request.columns) * max(plan.draws, 1) > MOST_RESULT_VALUES:
        raise InputError(f"{rows:,} rows with {plan.draws:,} draws are too many to hold. Ask for fewer of either.")


def measure_all(
    subjects: Iterable[Subject], requests: Callable[[Subject], Iterable[Request]], selection: Selection, plan: Plan
) -> Iterator[Block]:
    """The rows of every subject's requests, for the kinds that the selection asks for."""
    for subject in refusing_undefined(subjects, selection):
        kinds = subject.source.chosen_kinds(selection.kind)
        wanted = [request for request in requests(subject) if set(request.kinds) & set(kinds)]
        for request in wanted:
            # All get the same draws, so that an interval does not depend on what else is asked for.
            yield from blocks_of(subject, request, kinds, plan if request is wanted[-1] else plan.copy())


def blocks_of(subject: Subject, request: Request, kinds: Sequence[Kind], plan: Plan) -> Iterator[Block]:
    """The rows of one request, kind by kind."""
    for kind, result in measure(subject, request, kinds, plan).items():
        if isinstance(result, str):
            labels = {name: values if len(values) else "" for name, values in request.labels.items()}
            yield block_of(subject, kind, labels, {column.name: np.nan for column in request.columns}, result)
            continue
        values = summarise(result, request.columns)
        values = values if request.adjust is None else request.adjust(values, kind)
        if kind == "social" and request.uncertain:
            for name, draws in subject.source.placebos(request.statistic).items():
                values[f"placebo_{name}"] = pd.DataFrame(draws[..., 0]).mean().to_numpy()
        yield block_of(subject, kind, request.labels, values, joined_notes(result.undetermined, request.notes))
