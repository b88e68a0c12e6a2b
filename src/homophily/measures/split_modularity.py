"""`split_modularity`: modularity as a sum of preference, geography and unequal degrees."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.measures.core import network_indices
from homophily.measures.core.resampling import Measured
from homophily.measures.core.sigma import Kind
from homophily.measures.results.frames import Block, Column, assemble, block_of, summarise, texts
from homophily.measures.results.requests import Request, make_plan, measure, refusing_undefined, stacked
from homophily.measures.sources.base import Plan
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Seed
from homophily.support.errors import InputError
from homophily.support.options import Names

_KINDS: tuple[Kind, ...] = ("total", "social", "geographical")
_COMPONENTS = {"component": texts(["total", "social", "geographical", "degrees"])}
_COLUMNS = (
    Column("modularity", -1.0),
    Column("assortativity", -np.inf, np.inf),
    Column("geography_first", interval=False),
    Column("preference_first", interval=False),
)


def split_modularity(
    source: Any,
    *,
    draws: int = 0,
    rng: Seed = None,
    region: str | None = None,
    group: Names = None,
    joint: bool = False,
    by: Names = None,
    regions: Any = None,
    max_unmatched: float = 0.02,
    resample: str = "people",
) -> pd.DataFrame:
    """Split modularity into parts that do add up: Remark 1.17 of the geo paper.

    The share of ties inside groups is followed from the configuration model to M_HB-AB, which has neither geography
    nor preferences, and on to the data. The first step is due to the groups' unequal `degrees`. The rest can be taken
    by adding `geographical` structure first or `social` preferences first, and the result is the mean of both orders.

    The options that are not listed below select the data, as in `segregation`.

    Args:
        source: A `Network` whose nodes have a region, a `BlockModel`, or a fit or study.
        draws: How many bootstrap samples of a network.
        rng: A seed or NumPy Generator.

    Returns:
        For each variable, the `component`s `total`, `social`, `geographical` and `degrees`, of which the last three add
        up to the first: as `modularity`, as `assortativity`, and as modularity in each of the two orders.
    """
    selection, plan = Selection.of(locals()), replace(make_plan(draws, rng), tests=False)
    units = refusing_undefined(subjects(source, selection, Needs()), selection)
    return assemble([_block(subject, plan) for subject in units])


def _block(subject: Subject, plan: Plan) -> Block:
    if "social" not in subject.source.kinds:
        raise InputError("The split needs both ties and regions: a network with `region`, a block model or a fit.")
    request = Request(_COMPONENTS, _COLUMNS, network_indices.same_group_shares)
    results = list(measure(subject, request, _KINDS, plan).values())
    measured = [result for result in results if isinstance(result, Measured)]
    if len(measured) < len(results):
        reason = next(result for result in results if isinstance(result, str))
        return block_of(subject, None, _COMPONENTS, {column.name: np.nan for column in _COLUMNS}, reason)
    estimate = stacked(*network_indices.modularity_parts(*(result.estimate for result in measured)))
    draws = [result.draws for result in measured if result.draws is not None]
    drawn = stacked(*network_indices.modularity_parts(*draws)) if draws else None
    # The rows `total` and `degrees` need only the kind `total`.
    of_total, of_any = measured[0].undetermined, next((each.undetermined for each in measured if each.undetermined), "")
    notes = texts([of_total, of_any, of_any, of_total])
    parts = Measured(estimate, drawn, posterior=measured[0].posterior, undetermined=notes)
    return block_of(subject, None, _COMPONENTS, summarise(parts, _COLUMNS), notes)
