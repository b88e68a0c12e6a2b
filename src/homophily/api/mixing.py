"""`mixing`: who meets whom, group by group."""

from typing import Any

import numpy as np
import pandas as pd

from homophily.api._measures.batches import batched_blocks
from homophily.api._measures.frames import Column, assemble
from homophily.api._measures.results import Request, make_plan, stacked
from homophily.api._measures.selection import Needs, Selection, Subject
from homophily.api._measures.subjects import subjects
from homophily.measures.sigma import Sigma, quotient
from homophily.measures.sources import Places
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError

_MOST_GROUPS = 3000
_OF_SHARES = (
    Column("share", signed=True),
    Column("exposure", signed=True),
    Column("ratio", highest=np.inf, signed=True),
    Column("ego_share", interval=False),
)
_OF_TIES = (Column("probability", highest=np.inf, signed=True), Column("mean_degree", highest=np.inf, signed=True))


def mixing(source: Any, *, draws: int = 0, rng: Seed = None, **data: Any) -> pd.DataFrame:
    """The mixing matrix under each kind, as in Fig. 5 of the geo paper, with a row for each pair of groups.

    A directed network keeps its direction in `total`: the ego is the sender. For a matrix, use
    `result.pivot(index="ego", columns="alter", values="share")` on one kind's rows.

    Args:
        source: A table, `Network`, `BlockModel`, or a fit or study.
        draws: How many bootstrap samples and null draws.
        rng: A seed or NumPy Generator.
        **data: `region`, `group`, `count`, `counts`, `by`, `kind` and the other options of `segregation` that select
            the data.

    Returns:
        For each variable, kind, `ego` group and `alter` group: the `share` of all tie ends; `exposure`, the alter
        group's share of the ego group's contacts; the `ratio` of that to random mixing; and `ego_share`, the ego
        group's share of people. Where there are ties, also the `probability` that two such people, drawn
        independently, are tied, and the ego group's `mean_degree`. `low` and `high` belong to `share`; the others have
        intervals such as `probability_low` and `probability_high`.
    """
    selection = Selection(**data)
    units = subjects(source, selection, Needs(direction=True))
    return assemble(batched_blocks(units, lambda unit: [_request(unit)], selection, make_plan(draws, rng)))


def _request(subject: Subject) -> Request:
    labels, source = subject.labels, subject.source
    if len(labels) > _MOST_GROUPS:
        raise InputError(f"A mixing matrix takes up to {_MOST_GROUPS:,} groups, not {len(labels):,}.")
    has_ties = not isinstance(source, Places)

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
