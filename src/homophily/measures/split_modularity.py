"""`split_modularity`: modularity as a sum of preference, geography and unequal degrees."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.measures.core import network_indices
from homophily.measures.core.resampling import Measured
from homophily.measures.core.sigma import Kind, Sigma
from homophily.measures.results.frames import Block, Column, assemble, block_of, summarise, texts
from homophily.measures.results.requests import Request, make_plan, measure, refusing_undefined, stacked
from homophily.measures.sources.base import Plan
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError
from homophily.support.options import Names

_KINDS: tuple[Kind, ...] = ("total", "social", "geographical")
_COMPONENTS = texts(["total", "social", "geographical", "degrees"])
_ORDERS = (Column("geography_first", interval=False), Column("preference_first", interval=False))
_OF_TOTAL = (Column("modularity", -1.0), Column("assortativity", -1.0, smooth=True), *_ORDERS)
_OF_PARTS = (Column("modularity", -1.0), Column("assortativity", -np.inf, np.inf), *_ORDERS)


def split_modularity(
    source: Any,
    *,
    draws: int = 0,
    rng: Seed = None,
    region: Names = None,
    group: Names = None,
    joint: bool = False,
    by: Names = None,
    regions: Any = None,
    max_unmatched: float = 0.02,
    resample: str = "people",
) -> pd.DataFrame:
    """Split modularity into parts that do add up: Remark 1.17 of the geo paper.

    Modularity is followed from M_HB-AB, which has neither geography nor preferences, to the data. `geographical`
    structure can be added first or `social` preferences first, and the result is the mean of both orders. That one
    group makes more ties than another is no preference: alone it gives no modularity, and what it adds to the effect
    of geography is the part `degrees`.

    The options that are not listed below select the data, as in `segregation`.

    Args:
        source: A `Network` whose nodes have a region, a `BlockModel`, or a fit or study.
        draws: How many bootstrap samples of a network.
        rng: A seed or NumPy Generator.

    Returns:
        For each variable, the `component`s `total`, `social`, `geographical` and `degrees`, of which the last three add
        up to the first: as `modularity`, as `assortativity`, and as modularity in each of the two orders.
    """
    selection, plan = Selection.of(locals()), make_plan(draws, rng)
    units = refusing_undefined(subjects(source, selection, Needs()), selection)
    frame = assemble(block for subject in units for block in _blocks(subject, plan))
    return frame.drop(columns=["chance", "p_value", "corrected"], errors="ignore")


def _blocks(subject: Subject, plan: Plan) -> Iterator[Block]:
    if "social" not in subject.source.kinds:
        raise InputError("The split needs both ties and regions: a network with `region`, a block model or a fit.")
    reasons = (subject.undefined or subject.source.why_unidentified(kind) for kind in _KINDS)
    if reason := next(filter(None, reasons), None):
        yield block_of(subject, None, {"component": _COMPONENTS}, {each.name: np.nan for each in _OF_PARTS}, reason)
        return
    # The total is measured as in `indices`, with all its null draws, so that it has the same interval.
    labels = {"component": _COMPONENTS[:1]}
    (total,) = _measured(subject, Request(labels, _OF_TOTAL, _total), ["total"], plan.copy())
    yield block_of(subject, None, labels, summarise(total, _OF_TOTAL), total.undetermined)

    cells = {"cell": range(len(subject.labels) ** 2)}
    request = Request(cells, [Column("share")], network_indices.mixing_of_others)
    kinds = _measured(subject, request, _KINDS, replace(plan, tests=False))
    of_total, of_social, of_places = (each.undetermined for each in kinds)
    of_any = of_total or of_social or of_places
    labels, notes = {"component": _COMPONENTS[1:]}, texts([of_any, of_any, of_total or of_places])
    parts = Measured(
        _parts(*(each.estimate for each in kinds)),
        _parts_of_draws([each.draws for each in kinds]),
        pair_draws=_parts_of_draws([each.pair_draws for each in kinds]),
        posterior=total.posterior,
        undetermined=notes,
    )
    yield block_of(subject, None, labels, summarise(parts, _OF_PARTS), notes)


def _measured(subject: Subject, request: Request, kinds: Sequence[Kind], plan: Plan) -> list[Measured]:
    return [each for each in measure(subject, request, kinds, plan).values() if isinstance(each, Measured)]


def _total(sigma: Sigma) -> Floats:
    modularity = network_indices.modularity(sigma)
    return stacked(modularity, network_indices.assortativity(sigma), modularity, modularity)[..., None, :]


def _parts(*mixing: Floats) -> Floats:
    return stacked(*network_indices.modularity_parts(*mixing))[..., 1:, :]


def _parts_of_draws(draws: Sequence[Floats | None]) -> Floats | None:
    given = [each for each in draws if each is not None]
    return _parts(*given) if given else None
