"""Reading a table of counts or of people as the subjects of a measure."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.population import Population, read_populations
from homophily.data.regions import Regions, read_regions
from homophily.data.role_checks import USE_COUNTS
from homophily.data.tally.rows import with_crossed
from homophily.io.table import Table, read_table
from homophily.measures.sources.locations import area_labels
from homophily.measures.sources.selection import Needs, Selection, Subject, one_group
from homophily.measures.sources.spatial import Scales, headcount
from homophily.measures.sources.table import TableSource
from homophily.support.arrays import Ints, Labels
from homophily.support.errors import InputError
from homophily.support.options import as_names

_OPTIONS = ("region", "group", "count", "counts", "total", "missing", "joint", "by", "sample_size")
_SPATIAL_OPTIONS = ("regions", "max_unmatched", "bandwidth_km", "kernel", "neighbours", "weights")
_REST = "rest"


def table_subjects(source: Any, selection: Selection, needs: Needs) -> Iterator[Subject]:
    """One subject for each value of `by`, variable and spatial scale."""
    selection.allow_only("a table", *_OPTIONS, *_SPATIAL_OPTIONS)
    scales = Scales(selection)
    table = read_table(source, role="population", names=_named_columns(selection), missing=selection.missing)
    table, counts = _with_the_rest(table, selection)
    if needs.crossed and counts:
        raise InputError("A wide table has one variable. Give its coarser groups as a mapping from column to group.")
    table, region = _with_region_column(table, selection, counts)
    table = _with_areas(table, region, selection)
    observed = _sample_sizes(table, selection)

    @cache
    def first_rows() -> Ints:
        codes = table.codes(region, allow_missing=True)[0]
        return np.flatnonzero(~pd.Index(codes).duplicated() & (codes >= 0))

    @cache
    def places() -> Regions:
        if table.shapes is None and not table.find("lat", "latitude", "intptlat"):
            raise InputError(
                f"{table.name} has no columns 'lat' and 'lon'. Give them in a table, `regions` (--regions)."
            )
        return read_regions(table.take(first_rows()), region=region)

    def order_of_rows() -> Labels:
        codes, labels = table.codes(region, allow_missing=True)
        return labels[codes[first_rows()]]

    by = as_names(selection.by)
    key_of = key_maker(table, by)
    areas = [name for name in needs.areas if table.has(name) or selection.regions is None]
    for chosen in selection.variable_sets() or [()]:
        variables = [*needs.crossed, *chosen] if chosen else []
        populations = read_populations(
            table,
            by=by,
            region=selection.region or region,
            group=variables,
            count=selection.count,
            counts=counts,
            missing=selection.missing,
            attributes=areas,
        )
        if not (counts or selection.count or scales.option or needs.areas or needs.neighbourhoods):
            _refuse_lone_people(table, region, populations.values())
        order = counts or (_category_order(table, chosen[0]) if len(variables) == 1 else None)
        for labels, population in populations.items():
            subject = _without_empty_regions(population, observed.get(labels))
            yield from scales.apply(replace(subject, key=key_of(labels), order=order, locate=places), order_of_rows)


def _named_columns(selection: Selection) -> list[str]:
    """The columns that the user expects in the table. Those of `by` may be in `regions`, and `count=1` names none."""
    named = (selection.region, selection.group, selection.counts, selection.total, selection.by)
    count = [name for name in as_names(selection.count) if str(name) != "1"]
    return [str(name) for names in (*named, count) for name in as_names(names)]


def key_maker(table: Table, by: Sequence[str]) -> Callable[[Sequence[str]], dict[str, Any]]:
    """Names the labels of the `by` columns. Whole numbers of a frame stay numbers, so results can be merged back."""
    types = [int if table.frame[table.column(name)].dtype.kind in "iu" else str for name in by]
    return lambda labels: {name: typed(label) for name, typed, label in zip(by, types, labels, strict=True)}


def _refuse_lone_people(table: Table, region: str, populations: Collection[Population]) -> None:
    """Where nobody shares a region, and nothing brings regions together, segregation is complete whatever the data."""
    if any(len(each) > 1 for each in populations) and all(each.people.max() <= 1 for each in populations):
        raise InputError(
            f"{table.name} has one row for each {region!r}, so every region would hold one person. {USE_COUNTS} If "
            "each row is a person, name the column of places with `region` (--region)."
        )


def _without_empty_regions(population: Population, sample_size: float | None) -> Subject[TableSource]:
    occupied = population.people > 0
    if occupied.all():
        return _subject(population, sample_size)
    return replace(_subject(population.take(occupied), sample_size), listed=(population.regions, occupied))


def _subject(population: Population, sample_size: float | None) -> Subject[TableSource]:
    source = TableSource(population.margin(population.variables), sample_size=sample_size)
    return Subject(
        source=source,
        variables=population.variables,
        groups=population.groups,
        regions=population.regions,
        areas=population.attributes,
        facts=headcount(source),
        undefined=one_group(max(population.groups, key=len)),
    )


def _sample_sizes(table: Table, selection: Selection) -> dict[tuple[str, ...], float]:
    """How many people were observed, for each value of `by`."""
    given, by = selection.sample_size, as_names(selection.by)
    if given is None:
        return {}
    if isinstance(given, str):
        keys = [labels[codes] for codes, labels in map(table.codes, by)]
        sums = pd.Series(table.numbers(given, minimum=0)).groupby(keys or [np.zeros(len(table))]).sum()
        sizes = {(key if len(by) > 1 else (key,))[: len(by)]: size for key, size in sums.items()}
    elif by:
        raise InputError("With `by`, give `sample_size` as a column of the people observed in each row.")
    else:
        sizes = {(): given}
    if not all(isinstance(size, int | float | np.number) and 2 <= size < np.inf for size in sizes.values()):
        raise InputError(f"`sample_size` must come to at least 2 people, which {given!r} does not.")
    return sizes


def _with_areas(table: Table, region: str, selection: Selection) -> Table:
    """The table with those `by` columns that only the table `regions` has."""
    elsewhere = [name for name in as_names(selection.by) if not table.has(name)]
    if not elsewhere or selection.regions is None:
        return table
    codes, ids = table.codes(region)
    areas = area_labels(ids, elsewhere, selection)
    return replace(table, frame=table.frame.assign(**{name: labels[codes] for name, labels in areas.items()}))


def _with_the_rest(table: Table, selection: Selection) -> tuple[Table, list[str]]:
    """The table and its columns of counts, with one more for the people of `total` whom they leave out."""
    counts = [str(name) for name in as_names(selection.counts)]
    if selection.total is None:
        return table, counts
    if not counts:
        raise InputError("`total` needs `counts` (--counts): the columns of the groups that it includes.")
    total = table.numbers(selection.total, minimum=0)
    rest = total - np.sum([table.numbers(name, minimum=0) for name in counts], axis=0)
    if (short := rest < -1e-9 * total).any():
        raise table.refusal(int(short.argmax()), table.column(selection.total), "is less than the sum of the groups")
    name = _unused_name(table, _REST)
    return replace(table, frame=table.frame.assign(**{name: np.maximum(rest, 0.0)})), [*counts, name]


def _with_region_column(table: Table, selection: Selection, counts: Sequence[str]) -> tuple[Table, str]:
    """The column of regions. Unless it is named it is the first, or the row's number in a table of counts alone."""
    if selection.region is not None:
        return with_crossed(table, as_names(selection.region))
    named = [*counts, *as_names(selection.group), *as_names(selection.count), *as_names(selection.by)]
    taken = [table.column(name) for name in (*named, *as_names(selection.total)) if table.has(name)]
    taken += as_names(table.geometry)
    if not counts:
        return table, table.id_column(besides=taken)
    if len(set(taken)) < len(table.columns):
        first = table.id_column(besides=taken)
        if not selection.by and not table.frame[first].is_unique:
            raise InputError(
                f"{table.name} repeats values in its first column, {first!r}. Name the `region` (--region)."
            )
        return table, first
    name = _unused_name(table, "row")
    return replace(table, frame=table.frame.assign(**{name: np.arange(len(table))})), name


def _unused_name(table: Table, name: str) -> str:
    while table.has(name):
        name = f"{name}+"
    return name


def _category_order(table: Table, column: str) -> list[str] | None:
    dtype = table.frame[table.column(column)].dtype
    return table.codes(column, allow_missing=True)[1].tolist() if getattr(dtype, "ordered", False) else None
