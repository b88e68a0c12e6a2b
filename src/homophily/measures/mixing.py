"""`mixing`: who meets whom, group by group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.measures.core.sigma import Sigma, quotient
from homophily.measures.results.frames import Column, assemble
from homophily.measures.results.requests import Request, make_plan, measure_all, stacked
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError
from homophily.support.limits import MOST_MIXING_GROUPS
from homophily.support.options import Names

_OF_SHARES = (
    Column("share", signed=True),
    Column("exposure", signed=True),
    Column("ratio", highest=np.inf, signed=True),
    Column("ego_share", interval=False, of_ties=False),
)
_OF_TIES = (Column("probability", highest=np.inf, signed=True), Column("mean_degree", highest=np.inf, signed=True))


def mixing(
    source: Any,
    *,
    draws: int = 0,
    rng: Seed = None,
    region: str | None = None,
    group: Names = None,
    count: str | None = None,
    counts: Sequence[str] | None = None,
    total: str | None = None,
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
        intervals such as `probability_low` and `probability_high`.
    """
    selection = Selection.of(locals())
    units = subjects(source, selection, Needs(direction=True))
    return assemble(measure_all(units, lambda unit: [_request(unit)], selection, make_plan(draws, rng)))


def _request(subject: Subject) -> Request:
    labels, source = subject.labels, subject.source
    if len(labels) > MOST_MIXING_GROUPS:
        raise InputError(f"A mixing matrix takes up to {MOST_MIXING_GROUPS:,} groups, not {len(labels):,}.")
    has_ties = source.has_density

    def statistic(sigma: Sigma) -> Floats:
        share, people = sigma.mixing(), sigma.people.sum(-2)[..., None]
        ends = share.sum(-1, keepdims=True)
        exposure = quotient(share, ends, empty=np.nan)
        columns = [share, exposure, quotient(exposure, share.sum(-2, keepdims=True), empty=np.nan), people]
        if has_ties:
            density = np.asarray(sigma.density)[..., None, None]
            columns.append(quotient(density * share, people * people.swapaxes(-1, -2), empty=np.nan))
            columns.append(quotient(density * source.headcount() * ends, people, empty=np.nan))
        values = stacked(*columns)
        return values.reshape(*values.shape[:-3], -1, len(columns))

    pairs = {"ego": labels.repeat(len(labels)), "alter": np.tile(labels, len(labels))}
    return Request(pairs, (*_OF_SHARES, *_OF_TIES) if has_ties else _OF_SHARES, statistic)
