"""`difference`: whether segregation differs between two data sets."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.api._measures.divergences import Divergences
from homophily.api._measures.frames import Block, assemble, block_of
from homophily.api._measures.index_rows import index_request
from homophily.api._measures.results import chosen_kinds, make_plan, measure, refusing_undefined
from homophily.api._measures.selection import Needs, Selection, Subject
from homophily.api._measures.subjects import subjects
from homophily.measures.resampling import Measured, contrast
from homophily.measures.sources import Plan
from homophily.support.arrays import Seed
from homophily.support.errors import InputError

_MEASURES = ("segregation", "homophily")
_Results = dict[tuple[Any, ...], tuple[Subject, str, Measured | str]]


def difference(
    first: Any,
    second: Any,
    *,
    divergence: Any = "kl",
    normalise: bool = True,
    distance: Any = None,
    order: Any = None,
    draws: int = 500,
    rng: Seed = None,
    **data: Any,
) -> pd.DataFrame:
    """Test whether two independent data sets differ in segregation and in homophily.

    Each is resampled on its own, and a fit uses its own draws. The test allows for the larger bias of the smaller
    sample. The two need not have the same regions or groups.

    Args:
        first: A table, `Network`, `BlockModel`, or a fit or study.
        second: Another, with the same column names.
        divergence: As in `segregation`.
        normalise: As in `segregation`.
        distance: As in `segregation`.
        order: As in `segregation`.
        draws: How many bootstrap samples of each.
        rng: A seed or NumPy Generator.
        **data: `region`, `group`, `count`, `counts`, `by`, `kind` and the other options of `segregation` that select
            the data. They apply to both.

    Returns:
        For each variable, kind, divergence and `measure` (`segregation` or `homophily`): the values `first` and
        `second`, their `difference` (second less first), that less the two biases (`corrected`), the 95% interval `low`
        to `high`, and a two-sided `p_value`.
    """
    selection, divergences, plan = Selection(**data), Divergences.of(divergence, distance, order), make_plan(draws, rng)
    if not plan.draws:
        raise InputError("A test of the difference needs `draws`, such as 500.")
    plan = replace(plan, tests=False)
    before, after = (_results(source, selection, divergences, normalise, plan) for source in (first, second))
    if not before.keys() & after.keys():
        raise InputError("The two data sets have no variable, kind and value of `by` in common.")
    blocks: list[Block] = []
    for key, (subject, kind, _) in (before | after).items():
        one, other = (
            results[key][2] if key in results else f"The {name} data set has no such result."
            for name, results in (("first", before), ("second", after))
        )
        for labels, values, note in _compared(one, other, plan):
            blocks.append(
                block_of(replace(subject, facts={}), kind, {"divergence": divergences.names, **labels}, values, note)
            )
    return assemble(blocks)


def _results(source: Any, selection: Selection, divergences: Divergences, normalise: bool, plan: Plan) -> _Results:
    results: _Results = {}
    for subject in refusing_undefined(subjects(source, selection, Needs()), selection):
        request = index_request(subject, divergences, normalise)
        for kind, result in measure(subject, request, chosen_kinds(subject, selection), plan).items():
            key = (*map(str, subject.key.values()), subject.variable, *subject.scale.values(), kind)
            results[key] = (subject, kind, result)
    return results


def _compared(first: Measured | str, second: Measured | str, plan: Plan) -> Iterator[tuple[Block, Block, str]]:
    for at, name in enumerate(_MEASURES):
        if isinstance(first, str) or isinstance(second, str):
            yield {"measure": name}, {"difference": np.nan}, first if isinstance(first, str) else str(second)
            continue
        one, other = (_column(result, at, plan.draws) for result in (first, second))
        values = {"first": one.estimate, "second": other.estimate, **asdict(contrast(one, other, plan.generator))}
        yield {"measure": name}, values, ""


def _column(result: Measured, at: int, draws: int) -> Measured:
    """One measure. A block model is exact, so all its draws are its value."""
    one = result.column(at)
    return one if one.draws is not None else replace(one, draws=np.tile(one.estimate, (draws, 1)))
