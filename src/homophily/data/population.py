"""People by region and group, from long, wide or person-per-row tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from homophily.data import role_checks, totals
from homophily.data.ids import encoded_ids, refuse_mixed_zeros
from homophily.io.labels import as_labels
from homophily.io.table import Table, TableInput, read_table
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.codes import rank_codes, rows_by_code, sum_by
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.limits import MOST_TABLE_CELLS, MOST_TABLE_GROUPS
from homophily.support.options import as_names
from homophily.support.wording import counted, listing

WIDE_VARIABLE = "group"
"""The name of the one variable of a wide table."""


@dataclass(frozen=True, eq=False)
class Population:
    """People by region and by one or more group variables.

    Attributes:
        regions: The regions' ids.
        variables: The names of the group variables.
        groups: Each variable's labels.
        counts: People `[regions, groups of the first variable, groups of the second, ...]`.
        source: What messages call the table.
        attributes: For each column asked for that is constant within a region, such as its state, each region's label.
    """

    regions: Labels
    variables: tuple[str, ...]
    groups: tuple[Labels, ...]
    counts: Floats
    source: str
    attributes: Mapping[str, Labels] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.regions)

    @property
    def people(self) -> Floats:
        """Each region's total."""
        return self.counts.sum(axis=tuple(range(1, self.counts.ndim)))

    def margin(self, variables: str | Sequence[str]) -> Floats:
        """People `[regions, combinations]` of some variables, in the order given, the last one changing fastest."""
        names = as_names(variables)
        unknown = [name for name in names if name not in self.variables]
        if unknown:
            raise InputError(f"{self.source} has no variable {unknown[0]!r}. It has {listing(self.variables)}.")
        axes = [1 + self.variables.index(name) for name in names]
        others = tuple(axis for axis in range(1, self.counts.ndim) if axis not in axes)
        counts = self.counts.sum(axis=others, keepdims=True) if others else self.counts
        counts = counts.transpose(0, *axes, *others)
        return counts.reshape(len(self), math.prod(counts.shape[1:]))

    def take(self, rows: Ints | Bools) -> Population:
        """Some regions, by position or by mask."""
        attributes = {name: labels[rows] for name, labels in self.attributes.items()}
        return replace(self, regions=self.regions[rows], counts=self.counts[rows], attributes=attributes)

    def take_groups(self, kept: Sequence[Ints | Bools]) -> Population:
        """Some groups of each variable, by position or by mask."""
        groups = tuple(labels[some] for labels, some in zip(self.groups, kept, strict=True))
        return replace(self, groups=groups, counts=self.counts[np.ix_(np.arange(len(self)), *kept)])

    def occupied_groups(self) -> list[Bools]:
        """For each variable, which groups have members."""
        whole = np.einsum("i...->...", self.counts)
        return [whole.sum(axis=tuple(set(range(whole.ndim)) - {axis})) > 0 for axis in range(whole.ndim)]


def read_population(
    source: TableInput,
    *,
    region: str | None = None,
    group: str | Sequence[str] | None = None,
    count: str | None = None,
    counts: Sequence[str] | None = None,
    attributes: str | Sequence[str] | None = None,
    role: str = "population",
    allow_shares: bool = False,
) -> Population:
    """Read a long, wide or person-per-row table. Other columns are summed over, and empty groups are dropped.

    Args:
        source: A path, frame or `Table`.
        region: The column of regions; by default the first.
        group: The group columns of a long or person-per-row table.
        count: The counts of a long table. Without it, each row is a person.
        counts: The columns of a wide table, one for each group.
        attributes: Columns that are constant within a region, such as its state and district, to keep.
        role: What messages call a frame.
        allow_shares: Whether the counts may be shares of each region.
    """
    if isinstance(source, Population):
        return source
    columns: dict[str, Any] = {"region": region, "group": group, "count": count, "counts": counts}
    return read_populations(source, by=(), **columns, attributes=attributes, role=role, allow_shares=allow_shares)[()]


def read_populations(
    source: TableInput,
    *,
    by: str | Sequence[str] | None,
    region: str | None = None,
    group: str | Sequence[str] | None = None,
    count: str | None = None,
    counts: Sequence[str] | None = None,
    attributes: str | Sequence[str] | None = None,
    role: str = "population",
    allow_shares: bool = False,
) -> dict[tuple[str, ...], Population]:
    """One population for each combination of labels in the columns `by`, in natural order; see `read_population`."""
    table = read_table(source, role=role)
    roles = _Roles.of(table, region, as_names(group), count, as_names(counts), as_names(by))
    table, regions, region_labels, values = _counted_rows(table, roles)
    refuse_mixed_zeros(region_labels, table.name)
    table, regions, values = _labelled_rows(table, roles, regions, values)
    coded = [table.codes(column) for column in roles.groups]
    groups = tuple(labels for _, labels in coded) or (
        np.array(as_names(counts), dtype=object).astype(str).astype(object),
    )
    shape = tuple(map(len, groups))
    parts, keys = _split(table, roles.by)
    places = rank_codes(parts * len(region_labels) + regions)[0] if roles.by else regions
    for column, (_, labels) in zip(roles.groups, coded, strict=True):
        others = [name for name in (*roles.groups, *roles.others) if name != column]
        role_checks.refuse_counts_as_groups(table, column, labels, places, others, weighted=values is not None)
    _check_size(table, len(region_labels), shape)
    cells = coded[0][0] if coded else np.zeros_like(regions)
    for codes, labels in coded[1:]:
        cells = cells * len(labels) + codes
    _check_other_columns(table, roles, places, cells, values)
    if values is not None and not allow_shares:
        role_checks.refuse_shares(table.name, roles.values, values, places, cells, parts)
    constant = {name: table.codes(name) for name in as_names(attributes)}
    variables = tuple(map(str, as_names(group))) or (WIDE_VARIABLE,)
    populations = {}
    for key, rows in zip(keys, rows_by_code(parts, len(keys)), strict=True):
        local, present = rank_codes(regions[rows])
        people = _tally(local, cells[rows], None if values is None else values[rows], len(present), shape)
        labels = as_labels(region_labels if len(present) == len(region_labels) else region_labels.take(present))
        kept = {name: _attribute(table, name, local, labels, c[rows], v) for name, (c, v) in constant.items()}
        population = Population(labels, variables, groups, people, table.name, kept)
        if values is not None:
            _refuse_totals(population, roles)
        occupied = population.occupied_groups()
        populations[key] = population if all(map(np.all, occupied)) else population.take_groups(occupied)
    if not any(population.counts.size for population in populations.values()):
        raise InputError(f"{table.name} counts nobody: every count is 0.")
    return populations


@dataclass(frozen=True)
class _Roles:
    """The table's own names for the columns in each role. `values` are the count, or the columns of a wide table."""

    region: str
    groups: list[str]
    values: list[str]
    by: list[str]
    others: list[str]

    @classmethod
    def of(
        cls, table: Table, region: str | None, group: list[str], count: str | None, counts: list[str], by: list[str]
    ) -> _Roles:
        if counts and (group or count is not None):
            raise InputError("Give either `counts` (one column per group) or `group` and `count`, not both.")
        if not counts and not group:
            raise InputError(
                f"Name the groups of {table.name} with `group` (--group), or with `counts` (--counts) if each has a "
                f"column. Its columns are {listing(table.columns, 30)}."
            )
        groups, values, by = (
            [table.column(name) for name in names] for names in (group, counts or as_names(count), by)
        )
        taken = [*groups, *values, *by]
        if region is None:
            # A long table has several rows for each region, so a column that counts its rows is not theirs.
            counter = groups and len(table.columns) > len(taken) + 1 and table.is_counter(table.columns[0])
            region = table.id_column(besides=[*taken, *table.columns[: bool(counter)]])
        region = table.column(region)
        used = [region, *taken]
        if len(set(used)) < len(used):
            raise InputError(f"{table.name}: the column {max(used, key=used.count)!r} is named twice.")
        return cls(region, groups, values, by, [column for column in table.columns if column not in used])


def _counted_rows(table: Table, roles: _Roles) -> tuple[Table, Ints, pa.Array, Floats | None]:
    """The rows without totals, their regions, and their counts `[rows, columns]` unless they are people."""
    if not roles.values:
        table = totals.without_total_row(table)
        return table, *encoded_ids(table, roles.region), None
    regions, labels = encoded_ids(table, roles.region, allow_missing=True)
    values = table.matrix(roles.values, minimum=0, allow_missing=True)
    kept = totals.drop_total_rows(table, regions, labels, _row_sums(values), [*roles.groups, *roles.others[:5]])
    if not kept.all():
        table, regions, values = table.take(kept), regions[kept], values[kept]
    if not len(table):
        raise InputError(f"{table.name} holds only totals.")
    if regions.min() < 0:
        raise table.refusal(int(regions.argmin()), roles.region, "")
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise table.refusal(row, roles.values[column], "is not a number")
    return table, regions, labels, values


def _row_sums(values: Floats) -> Floats:
    return values[:, 0] if values.shape[1] == 1 else values.sum(axis=1)


def _labelled_rows(
    table: Table, roles: _Roles, regions: Ints, values: Floats | None
) -> tuple[Table, Ints, Floats | None]:
    """Leave out people without a label. In a table of counts, an empty label is an error."""
    if values is not None:
        return table, regions, values
    kept = np.all([table.codes(column, allow_missing=True)[0] >= 0 for column in roles.groups], axis=0)
    if kept.all():
        return table, regions, values
    if not kept.any():
        raise InputError(f"{table.name}: nobody has a label in {listing(roles.groups)}.")
    note(f"{table.name}: left out {counted(np.count_nonzero(~kept), 'row')} with no label in {listing(roles.groups)}.")
    return table.take(kept), regions[kept], values


def _check_size(table: Table, regions: int, shape: tuple[int, ...]) -> None:
    groups = math.prod(shape)
    if groups > MOST_TABLE_GROUPS:
        raise InputError(
            f"{table.name} has {groups:,} groups, and the limit is {MOST_TABLE_GROUPS:,}. Is a group column an id or a "
            "measurement?"
        )
    if regions * groups > MOST_TABLE_CELLS:
        raise InputError(
            f"{table.name} has {regions:,} regions and {groups:,} groups; their product is limited to "
            f"{MOST_TABLE_CELLS:,}."
        )


def _split(table: Table, by: list[str]) -> tuple[Ints, list[tuple[str, ...]]]:
    """Each row's part, and each part's labels."""
    parts: Ints = np.zeros(len(table), dtype=np.intp)
    keys: list[tuple[str, ...]] = [()]
    for column in by:
        codes, labels = table.codes(column)
        parts, present = rank_codes(parts * len(labels) + codes)
        keys = [(*keys[code // len(labels)], labels[code % len(labels)]) for code in present]
    return parts, keys


def _check_other_columns(table: Table, roles: _Roles, regions: Ints, cells: Ints, values: Floats | None) -> None:
    if not roles.others:
        return
    cells = regions * (cells.max() + 1) + cells
    if values is None:
        role_checks.refuse_unnamed_counts(table, roles.others, cells, regions)
        return
    cells, present = rank_codes(cells)
    if len(present) < len(cells):
        totals.check_summed_columns(table, roles.others, cells, _row_sums(values))


def _tally(regions: Ints, cells: Ints, values: Floats | None, size: int, shape: tuple[int, ...]) -> Floats:
    if values is not None and values.shape[1] > 1:
        return np.stack([sum_by(regions, column, size) for column in values.T], axis=1)
    groups = math.prod(shape)
    return sum_by(regions * groups + cells, None if values is None else values[:, 0], size * groups).reshape(
        size, *shape
    )


def _attribute(table: Table, name: str, regions: Ints, ids: Labels, codes: Ints, labels: Labels) -> Labels:
    of_region = np.empty(len(ids), dtype=codes.dtype)
    of_region[regions] = codes
    differs = of_region[regions] != codes
    if differs.any():
        region = regions[differs.argmax()]
        raise InputError(
            f"{table.name}: the region {ids[region]!r} has several values in column {name!r} "
            f"({listing(labels[np.unique(codes[regions == region])])}). Each region must lie in one; give regions in "
            "different places different ids."
        )
    return labels[of_region]


def _refuse_totals(population: Population, roles: _Roles) -> None:
    name = population.source
    for variable, labels in zip(population.variables, population.groups, strict=True):
        what = f"column {variable!r}" if roles.groups else "the columns of counts"
        totals.refuse_total_level(name, what, labels, population.margin(variable))
    by_region = population.counts.reshape(len(population), -1).T
    totals.refuse_total_level(name, f"column {roles.region!r}", population.regions, by_region, by_name=False)
    totals.refuse_state_rows(name, population.regions, by_region.T)
