"""`decompose`: segregation between and within larger areas or coarser groups."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.ids import match_ids
from homophily.io.labels import spell
from homophily.io.table import Table
from homophily.measures.core import decomposition
from homophily.measures.core.decomposition import Level, Parts
from homophily.measures.core.divergence import Index
from homophily.measures.core.sigma import Sigma, quotient
from homophily.measures.results.frames import Column, assemble, texts
from homophily.measures.results.requests import Request, make_plan, measure_all, stacked
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Floats, Ints, Labels, Seed
from homophily.support.errors import InputError
from homophily.support.limits import MOST_SIGMA_CELLS
from homophily.support.options import Names, as_names, flag
from homophily.support.wording import listing

_Partition = tuple[str, Ints, Labels]
"""A level's name, the code of each region or group, and the names of its parts."""


def decompose(
    source: Any,
    *,
    within: Names = None,
    within_group: Any = None,
    pairs: bool = False,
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
    """Split the KL index into parts between and within larger areas, or coarser groups.

    These are Lemmas 1.20 to 1.22 of the geo paper, for every kind. For a table they are the usual decompositions of
    Theil's H and of M.

    The options that are not listed below select the data, as in `segregation`.

    Args:
        source: A table, `Network`, `BlockModel`, or a fit or study.
        within: Columns of larger areas, from the largest down, such as `["state", "district"]`. They are looked for
            in the data, and then in the table `regions`.
        within_group: Levels of coarser groups, from the coarsest down. Each is a variable, as in race within
            `"education"`, or a mapping from each group to its coarser one.
        pairs: With `within_group`, whether to add a row for each pair of the ego's and the alter's coarser group.
        draws: How many bootstrap samples and null draws.
        rng: A seed or NumPy Generator.

    Returns:
        Rows of a `component` (`total`, `between`, `within` or `pair`) at a `level`. Those with an empty `part` cover
        the whole: their `contribution`s, of every `between` and the last level's `within`, add up to the total S, and
        their `share`s to 1. The others are for one part: `within` it, or `between` the next level's parts inside it.
        `unnormalised` is a row's own divergence, `weight` its share of tie ends, and `segregation` and `homophily` are
        normalised by its own entropy. A `pair` row has the alter's group in `part` and the ego's in `ego`.
    """
    pairs = flag(pairs, "pairs")
    areas = [str(name) for name in as_names(within)]
    levels = [within_group] if isinstance(within_group, Mapping | pd.Series) else as_names(within_group)
    if bool(areas) == bool(levels):
        raise InputError("Give either `within` (larger areas) or `within_group` (coarser groups).")
    if pairs and areas:
        raise InputError("`pairs` needs `within_group`.")
    selection = Selection.of(locals())
    needs = Needs(areas=areas, crossed=[level for level in levels if isinstance(level, str)], chance=True)

    def requests(subject: Subject) -> list[Request]:
        return [_area_request(subject, areas) if areas else _group_request(subject, levels, pairs)]

    frame = assemble(measure_all(subjects(source, selection, needs), requests, selection, make_plan(draws, rng)))
    # Crossing a variable with one that is nested in it makes combinations that nobody has.
    return frame[frame["weight"] != 0].reset_index(drop=True)


def _area_request(subject: Subject, areas: Sequence[str]) -> Request:
    partitions = _nested([(name, subject.areas[name]) for name in areas])
    codes = [codes for _, codes, _ in partitions]
    return _request(partitions, lambda sigma: (decomposition.by_areas(sigma, codes), None), pairs=False)


def _group_request(subject: Subject, levels: Sequence[Any], pairs: bool) -> Request:
    shape = tuple(map(len, subject.groups))
    if np.prod(shape) ** 2 > MOST_SIGMA_CELLS / 10:
        raise InputError(f"A group decomposition takes up to {(MOST_SIGMA_CELLS / 10) ** 0.5:,.0f} groups in all.")
    crossed = sum(isinstance(level, str) for level in levels)
    inner = texts(" x ".join(names) for names in pd.MultiIndex.from_product(subject.groups[crossed:]))
    outer, identity = np.divmod(np.arange(np.prod(shape)), max(len(inner), 1))
    of_variable = iter(zip(subject.groups, np.unravel_index(outer, shape[:crossed] or (1,)), strict=False))
    named = []
    for depth, level in enumerate(levels, start=1):
        if isinstance(level, str):
            labels, codes = next(of_variable)
            named.append((level, labels[codes]))
        else:
            named.append((f"grouping {depth}", _mapped(inner, level)[identity]))
    partitions = _nested(named)
    coarse = [codes for _, codes, _ in partitions]
    return _request(partitions, lambda sigma: decomposition.by_groups(sigma, coarse, identity), pairs)


def _mapped(labels: Labels, mapping: Any) -> Labels:
    if not isinstance(mapping, Mapping | pd.Series):
        raise InputError(f"Each level of `within_group` is a variable's name or a mapping of groups, not {mapping!r}.")
    coarser = {spell(key): spell(value) for key, value in mapping.items()}
    rows = match_ids(labels, list(coarser), names=("the data", "`within_group`"))
    if (rows < 0).any():
        raise InputError(f"The mapping in `within_group` lacks the group {listing(labels[rows < 0])}.")
    return texts(coarser.values())[rows]


def _nested(levels: Sequence[tuple[str, Labels]]) -> list[_Partition]:
    """Number each level's parts inside those above. A name that recurs in several of those is given with its path."""
    partitions: list[_Partition] = []
    above, above_names = np.zeros(len(levels[0][1]), dtype=np.intp), texts([""])
    for name, labels in levels:
        own, own_names = Table(name, pd.DataFrame({"part": labels})).codes("part", fold_case=False)
        codes, combined = pd.factorize(above * len(own_names) + own, sort=True)
        outer, inner = np.divmod(combined, max(len(own_names), 1))
        names = own_names[inner] if len(combined) == len(own_names) else above_names[outer] + " / " + own_names[inner]
        partitions.append((name, codes, names))
        above, above_names = codes, names
    return partitions


def _request(
    partitions: Sequence[_Partition], split: Callable[[Sigma], tuple[list[Level], Parts | None]], pairs: bool
) -> Request:
    rows = [("total", "", "", "")]
    rows += [(component, name, "", "") for name, _, _ in partitions for component in ("between", "within")]
    for depth, (name, _, parts) in enumerate(partitions):
        rows += [("between", name, part, "") for part in partitions[depth - 1][2] if depth]
        rows += [("within", name, part, "") for part in parts]
    name, _, parts = partitions[-1]
    rows += [("pair", name, alter, ego) for ego in parts for alter in parts] if pairs else []

    def statistic(sigma: Sigma) -> Floats:
        (levels, of_pairs), whole = split(sigma), decomposition.undivided(sigma)
        pieces = [whole, *(piece.pooled() for level in levels for piece in (level.between, level.within))]
        for depth, level in enumerate(levels):
            pieces += [level.between, level.within] if depth else [level.within]
        return _values([*pieces, *([of_pairs] if pairs and of_pairs else [])], whole.weighted)

    headings = ("component", "level", "part", "ego")[: 4 if pairs else 3]
    labels = dict(zip(headings, map(texts, zip(*rows, strict=True)), strict=False))
    most = np.where(labels["component"] == "total", 1.0, np.inf)
    columns = (
        Column("segregation", highest=most),
        Column("contribution"),
        Column("homophily", -most, most),
        Column("share", interval=False),
        Column("weight", interval=False, exact_zero=True),
        Column("unnormalised", interval=False),
    )
    return Request(labels, columns, statistic)


def _values(pieces: Sequence[Parts], whole: Index) -> Floats:
    parts = Parts.joined(pieces)
    own, added = parts.conditional(), parts.weighted.divergence
    contribution = Index(added, added, whole.maximum).segregation
    share = quotient(added, np.where(whole.divergence > 1e-15, whole.divergence, 0.0), empty=np.nan)
    return stacked(own.segregation, contribution, own.homophily, share, parts.weight, own.divergence)
