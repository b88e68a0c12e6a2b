"""`difference`: whether segregation differs between two data sets."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.measures.core.resampling import Measured, contrast
from homophily.measures.results.divergences import Divergences
from homophily.measures.results.frames import Block, assemble, block_of
from homophily.measures.results.index_rows import index_request
from homophily.measures.results.requests import make_plan, measure, refusing_undefined
from homophily.measures.sources.base import Plan
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Seed
from homophily.support.errors import InputError
from homophily.support.options import Names, flag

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
    """Test whether two independent data sets differ in segregation and in homophily.

    Each is resampled on its own, and a fit uses its own draws. The test allows for the larger bias of the smaller
    sample. The two need not have the same regions or groups.

    The options that are not listed below select the data, as in `segregation`. They apply to both.

    Args:
        first: A table, `Network`, `BlockModel`, or a fit or study.
        second: Another, with the same column names.
        divergence: As in `segregation`.
        normalise: As in `segregation`.
        distance: As in `segregation`.
        order: As in `segregation`.
        draws: How many bootstrap samples of each.
        rng: A seed or NumPy Generator.

    Returns:
        For each variable, kind, divergence and `measure` (`segregation` or `homophily`): the values `first` and
        `second`, their `difference` (second less first), that less the two biases (`corrected`), the 95% interval `low`
        to `high`, and a two-sided `p_value`.
    """
    selection, divergences, plan = (
        Selection.of(locals()),
        Divergences.of(divergence, distance, order),
        make_plan(draws, rng),
    )
    if not plan.draws:
        raise InputError("A test of the difference needs `draws`, such as 500.")
    plan, normalise = replace(plan, tests=False), flag(normalise, "normalise")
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
        for kind, result in measure(subject, request, subject.source.chosen_kinds(selection.kind), plan).items():
            key = (*map(str, subject.key.values()), subject.variable, *subject.scale.values(), kind)
            results[key] = (subject, kind, result)
    return results


def _compared(first: Measured | str, second: Measured | str, plan: Plan) -> Iterator[tuple[Block, Block, str]]:
    for at, name in enumerate(_MEASURES):
        if isinstance(first, str) or isinstance(second, str):
            yield {"measure": name}, {"difference": np.nan}, first if isinstance(first, str) else str(second)
            continue
        one, other = (_column(result, at, plan.draws) for result in (first, second))
        values = {"first": one.reported(), "second": other.reported(), **asdict(contrast(one, other, plan.generator))}
        yield {"measure": name}, values, first.undetermined or second.undetermined


def _column(result: Measured, at: int, draws: int) -> Measured:
    """One measure. A block model is exact, so all its draws are its value."""
    one = result.column(at)
    return one if one.draws is not None else replace(one, draws=np.tile(one.estimate, (draws, 1)))
