"""`mixing`: who meets whom, group by group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.measures.core.sigma import Kind, Sigma
from homophily.measures.results.frames import Block, assemble
from homophily.measures.results.mixing_rows import mixing_columns, mixing_values, with_sparse_cells
from homophily.measures.results.requests import Request, make_plan, measure_all
from homophily.measures.sources.base import Plan
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError
from homophily.support.limits import MOST_MIXING_GROUPS
from homophily.support.options import Names


def mixing(
    source: Any,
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
    regions: Any = None,
    bandwidth_km: float | Sequence[float] | None = None,
    kernel: str = "gaussian",
    neighbours: int | Sequence[int] | None = None,
    weights: Any = None,
    max_unmatched: float = 0.02,
    sample_size: float | str | None = None,
    resample: str = "people",
) -> pd.DataFrame:
    """The mixing matrix under each kind, as in Fig. 5 of the geo paper, with a row for each pair of groups.

    A directed network keeps its direction in `total`: the ego is the sender. For a matrix, use
    `result.pivot(index="ego", columns="alter", values="share")` on one kind's rows.

    The options that are not listed below select the data, as in `segregation`.

    Args:
        source: A table, `Network`, `BlockModel`, or a fit or study.
        draws: How many bootstrap samples and null draws.
        rng: A seed or NumPy Generator.

    Returns:
        For each variable, kind, `ego` group and `alter` group: the `share` of all tie ends; `exposure`, the alter
        group's share of the ego group's contacts; the `ratio` of that to random mixing; and `ego_share`, the ego
        group's share of people. Where there are ties, also the `probability` that two such people, drawn
        independently, are tied, and the ego group's `mean_degree`. `low` and `high` belong to `share`; the others have
        intervals such as `probability_low` and `probability_high`. Those of a cell with few ties or none reach as far
        as its count allows.
    """
    selection = Selection.of(locals())
    units = subjects(source, selection, Needs(direction=True))
    plan = make_plan(draws, rng, of_indices=False)
    return assemble(measure_all(units, lambda unit: [_request(unit, plan)], selection, plan))


def _request(subject: Subject, plan: Plan) -> Request:
    labels, source = subject.labels, subject.source
    if len(labels) > MOST_MIXING_GROUPS:
        raise InputError(f"A mixing matrix takes up to {MOST_MIXING_GROUPS:,} groups, not {len(labels):,}.")

    def statistic(sigma: Sigma) -> Floats:
        return mixing_values(source, sigma, sigma.mixing(), sigma.group_shares)

    def adjust(values: Block, kind: Kind) -> Block:
        steps = source.steps(kind, plan) if plan.draws else None
        return values if steps is None else with_sparse_cells(values, source, source.sigma(kind), steps)

    pairs = {"ego": labels.repeat(len(labels)), "alter": np.tile(labels, len(labels))}
    return Request(pairs, mixing_columns(source), statistic, adjust=adjust)
