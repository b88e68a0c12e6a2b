"""`local_segregation`: a score for every region or larger area."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.io.table import Table
from homophily.measures.core import local
from homophily.measures.core.sigma import Sigma
from homophily.measures.results.divergences import Divergences
from homophily.measures.results.frames import Column, assemble
from homophily.measures.results.requests import Request, make_plan, measure_all, stacked
from homophily.measures.sources.locations import locate_regions, places_of, read_places
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Floats, Ints, Labels, Seed
from homophily.support.errors import InputError
from homophily.support.options import Names, as_names, whole

_Scores = Callable[[Sigma], Iterator[Floats]]
"""Gives the rows of each divergence in turn."""
_SCORES = (
    Column("segregation", highest=np.inf),
    Column("homophily", -np.inf, np.inf),
    Column("unnormalised", interval=False),
    Column("weight", interval=False, exact_zero=True),
)


def local_segregation(
    source: Any,
    *,
    area: str | None = None,
    neighbourhood: int | None = None,
    divergence: Any = "kl",
    distance: Any = None,
    order: Any = None,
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
    """Local segregation scores: how far the contacts of each region's residents are from random mixing.

    By default the reference is the whole, as in Fig. 6D of the geo paper, which shows `homophily` with `tv`. The
    scores then average to the global index with the weights in `weight`, and a single one can exceed 1.

    The options that are not listed below select the data, as in `segregation`.

    Args:
        source: A table, `Network`, `BlockModel`, or a fit or study.
        area: A column of larger areas, in the data or in the table `regions`, to give the mean score of each.
        neighbourhood: A number of nearest regions, such as 10. Each region then gets the `residential` index among
            itself and those, with that neighbourhood's own shares (Fig. 6E). This needs coordinates.
        divergence: As in `segregation`.
        distance: As in `segregation`.
        order: As in `segregation`.
        draws: How many bootstrap samples and null draws.
        rng: A seed or NumPy Generator.

    Returns:
        One row for each variable, kind, divergence and `region` (or `area`), with `segregation`, `homophily`,
        `unnormalised` and `weight`, its share of all tie ends. An empty region has no score and the weight 0.
    """
    selection, divergences = Selection.of(locals()), Divergences.of(divergence, distance, order)
    if neighbourhood is not None:
        neighbourhood = whole(neighbourhood, "neighbourhood", 1)
        spatial = any(
            option is not None for option in (selection.bandwidth_km, selection.neighbours, selection.weights)
        )
        if area is not None or spatial or set(selection.kind) - {"residential"}:
            raise InputError("`neighbourhood` gives the residential index of each region, without `area` or a kernel.")
        selection = replace(selection, kind=["residential"])
        if selection.regions is not None:
            selection = replace(selection, regions=read_places(selection.regions, selection))

    def request(subject: Subject) -> Request:
        if neighbourhood is None or subject.undefined:
            return _against_the_whole(subject, divergences, area)
        located = locate_regions(subject, places_of(subject, selection), selection.max_unmatched)
        return _in_neighbourhoods(subject, divergences, located, neighbourhood)

    needs = Needs(areas=as_names(area), region_ids=True, neighbourhoods=neighbourhood is not None)
    units = subjects(source, selection, needs)
    frame = assemble(measure_all(units, lambda subject: [request(subject)], selection, make_plan(draws, rng)))
    return frame.drop(columns=["people", "ties", "dropped", "dropped_in_all"], errors="ignore")


def _against_the_whole(subject: Subject, divergences: Divergences, area: str | None) -> Request:
    summands, codes, names = divergences.by_region(subject), None, subject.regions
    if area is not None:
        codes, names = Table(area, pd.DataFrame({"area": subject.areas[area]})).codes("area", fold_case=False)

    def scores(sigma: Sigma) -> Iterator[Floats]:
        for by_region in summands:
            parts = local.against_the_whole(sigma, by_region, codes)
            own = parts.conditional()
            yield stacked(own.segregation, own.homophily, own.divergence, parts.weight)

    if area is not None:
        return _request(divergences, "area", names, scores)
    return _for_all_regions(subject, divergences, np.arange(len(names)), scores)


def _in_neighbourhoods(subject: Subject, divergences: Divergences, located: tuple[Ints, Floats], size: int) -> Request:
    from homophily.measures.core.kernels import nearest

    summands, (found, points) = divergences.by_region(subject), located
    members = found[nearest(points, size)]

    def scores(sigma: Sigma) -> Iterator[Floats]:
        for by_region in summands:
            own = local.in_neighbourhoods(sigma, by_region, members)
            yield stacked(own.segregation, own.homophily, own.divergence, sigma.people.sum(-1)[..., found])

    return _for_all_regions(subject, divergences, found, scores)


def _for_all_regions(subject: Subject, divergences: Divergences, scored: Ints, scores: _Scores) -> Request:
    """A request with a row for every region of the data, of which only those at `scored` have a score."""
    ids, kept = subject.listed or (subject.regions, np.ones(len(subject.regions), dtype=bool))
    rows = np.flatnonzero(kept)[scored]

    def padded(values: Floats) -> Floats:
        if len(rows) == len(ids):
            return values
        result = np.full((*values.shape[:-2], len(ids), len(_SCORES)), [np.nan, np.nan, np.nan, 0.0])
        result[..., rows, :] = values
        return result

    return _request(divergences, "region", ids, lambda sigma: map(padded, scores(sigma)))


def _request(divergences: Divergences, heading: str, names: Labels, scores: _Scores) -> Request:
    labels = {"divergence": divergences.names.repeat(len(names)), heading: np.tile(names, len(divergences.names))}
    notes = divergences.notes.repeat(len(names))
    return Request(labels, _SCORES, lambda sigma: np.concatenate([*scores(sigma)], -2), notes=notes)
