"""`local_mixing`: whom the people of each region meet, group by group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.measures.core.counterfactuals import evenly_spread
from homophily.measures.core.sigma import Kind, Sigma, quotient
from homophily.measures.core.small_counts import count_bound, share_bound
from homophily.measures.results.frames import Block, assemble, texts
from homophily.measures.results.mixing_rows import mixing_columns, mixing_values
from homophily.measures.results.requests import Request, blocks_of, make_plan, refusing_undefined
from homophily.measures.sources.base import Plan, TieSource
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Floats, Ints, Seed
from homophily.support.errors import InputError
from homophily.support.limits import MOST_LOCAL_MIXING_ROWS
from homophily.support.options import Names

_NO_TIES = "Nobody of this group in this region has a tie."
_RUN_ROWS = 2**14
"""A fit is measured in runs of about this many rows, so that the draws of all rows are never held at once."""
type _Cells = tuple[Ints, Ints]
"""The regions and ego groups of some cells."""


def local_mixing(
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
    """The mixing matrix of each region: every group's share of the contacts of its residents, wherever those live.

    On a network, `region="id"` (the nodes' column of ids) gives a row for each person and alter group. The kind is then
    `total` by default, and the intervals come from each person's number of contacts, with or without `draws`.

    The options that are not listed below select the data, as in `segregation`.

    Args:
        source: A table, `Network`, `BlockModel`, or a fit or study.
        draws: How many bootstrap samples and null draws.
        rng: A seed or NumPy Generator.

    Returns:
        The columns of `mixing` for each variable, kind, `region`, `ego` group and `alter` group. `exposure` is the
        alter group's share of the contacts of that region's ego group, and `ratio` is that over the alter group's share
        of everyone's contacts. `share` is of all tie ends and `ego_share` of all people, so over the regions both add
        up to those of `mixing`. `probability` is that of a tie with a member of the alter group who lives anywhere.
        A group with nobody in a region has no rows there, except in `social`, which puts every group in every region.
        People without ties have no `exposure`, and a `note`.

    Examples:
        >>> table = {"tract": ["a", "b"], "white": [90, 30], "black": [10, 70]}
        >>> found = local_mixing(table, region="tract", counts=["white", "black"])
        >>> found.query("ego == 'white' and alter == 'black'").exposure.round(3).tolist()
        [0.1, 0.7]
    """
    selection, plan = Selection.of(locals()), make_plan(draws, rng, of_indices=False)
    units = refusing_undefined(subjects(source, selection, Needs(region_ids=True, direction=True)), selection)
    return assemble(block for subject in units for block in _blocks(subject, selection.kind, plan))


def _blocks(subject: Subject, asked: Sequence[Kind], plan: Plan) -> Iterator[Block]:
    source = subject.source
    if individuals := source.has_one_person_regions():
        # A bootstrap of people says nothing about one of them.
        asked, plan = asked or ["total"], replace(plan, draws=0)
    for kind in source.chosen_kinds(asked):
        for cells in _runs(subject, kind):
            (block,) = blocks_of(subject, _request(subject, cells), [kind], plan)
            if not block["note"]:
                if (individuals or plan.draws) and (counts := source.observations(kind, plan)) is not None:
                    block = _widened(block, source, source.sigma(kind), cells, counts[cells][:, None])
                block["note"] = texts(["", _NO_TIES])[np.isnan(block["exposure"]).astype(int)]
            yield block


def _runs(subject: Subject, kind: Kind) -> list[_Cells]:
    """The cells that have people."""
    if subject.undefined:
        return [(np.empty(0, dtype=np.intp),) * 2]
    people = subject.source.sigma("residential").people
    regions, groups = np.nonzero(evenly_spread(people) if kind == "social" else people)
    if (rows := len(regions) * people.shape[1]) > MOST_LOCAL_MIXING_ROWS:
        raise InputError(
            f"Local mixing takes up to {MOST_LOCAL_MIXING_ROWS:,} rows for a kind, and {subject.variable!r} has "
            f"{rows:,}. Use fewer groups or larger regions."
        )
    step = max(1, _RUN_ROWS // people.shape[1]) if subject.source.has_own_draws else len(regions)
    return [(regions[at : at + step], groups[at : at + step]) for at in range(0, len(regions), step)]


def _request(subject: Subject, cells: _Cells) -> Request:
    (regions, egos), groups = cells, subject.labels
    labels = {
        "region": subject.regions[regions].repeat(len(groups)),
        "ego": groups[egos].repeat(len(groups)),
        "alter": np.tile(groups, len(egos)),
    }

    def statistic(sigma: Sigma) -> Floats:
        return mixing_values(subject.source, sigma, sigma.ties_of(*cells), sigma.people[..., regions, egos])

    return Request(labels, mixing_columns(subject.source), statistic)


def _widened(block: Block, source: TieSource, sigma: Sigma, cells: _Cells, counts: Floats) -> Block:
    """The rows with intervals that hold those of `counts` [cells, 1] independent contacts.

    A bootstrap alone is certain that someone whose three friends are all of one group meets no other.
    """
    share, people = sigma.ties_of(*cells), sigma.people[cells]
    ends = share.sum(-1, keepdims=True)
    exposure = quotient(share, ends, empty=np.nan)
    intervals: dict[str, Block] = {}
    for end, side, wider in (("low", -1, np.fmin), ("high", 1, np.fmax)):
        bounds = mixing_values(source, sigma, ends * share_bound(exposure, counts, side), people, ends)
        for at, column in enumerate(mixing_columns(source)):
            bound, name = bounds[:, at], f"{column.name}_{end}" if at else end
            if column.name == "mean_degree":
                bound = bound * quotient(count_bound(counts, side), counts, empty=np.nan).repeat(share.shape[1])
            if column.interval:
                bound = wider(wider(bound, block[column.name]), block.get(name, np.nan))
                intervals.setdefault(column.name, {})[name] = np.where(np.isnan(block["exposure"]), np.nan, bound)
    widened: Block = {}
    for name, values in block.items():
        widened.setdefault(name, values)
        widened |= intervals.get(name, {})
    return widened
