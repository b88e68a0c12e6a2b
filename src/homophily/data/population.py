"""People by region and group, from long, wide or person-per-row tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from homophily.data.tally.checks import checked, finest
from homophily.data.tally.places import PlacedRows, attribute, tally
from homophily.data.tally.rows import Roles, counted_rows, with_crossed
from homophily.io.labels import as_labels
from homophily.io.missing import Missing
from homophily.io.table import Table, TableInput, read_table
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.codes import rows_by_code
from homophily.support.errors import InputError
from homophily.support.feedback import account
from homophily.support.options import Names, as_names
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

    def take(self, rows: Ints | Bools | slice) -> Population:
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
    region: Names = None,
    group: Names = None,
    count: str | int | None = None,
    counts: Sequence[str] | None = None,
    missing: Missing = None,
    attributes: Names = None,
    role: str = "population",
    allow_shares: bool = False,
) -> Population:
    """Read a long, wide or person-per-row table. Other columns are summed over, and empty groups are dropped.

    Args:
        source: A path, frame or `Table`.
        region: The column of regions, or several to cross; by default the first.
        group: The group columns of a long or person-per-row table.
        count: The counts of a long table. Without it each row is a person, and 1 says so whatever the other columns.
        counts: The columns of a wide table, one for each group.
        missing: Marks for a missing label or a withheld count.
        attributes: Columns that are constant within a region, such as its state and district, to keep.
        role: What messages call a frame.
        allow_shares: Whether the counts may be shares of each region.
    """
    if isinstance(source, Population):
        return source
    columns: dict[str, Any] = {"region": region, "group": group, "count": count, "counts": counts, "missing": missing}
    return read_populations(source, by=(), **columns, attributes=attributes, role=role, allow_shares=allow_shares)[()]


def read_populations(
    source: TableInput,
    *,
    by: Names,
    region: Names = None,
    group: Names = None,
    count: str | int | None = None,
    counts: Sequence[str] | None = None,
    missing: Missing = None,
    attributes: Names = None,
    role: str = "population",
    allow_shares: bool = False,
) -> dict[tuple[str, ...], Population]:
    """One population for each combination of labels in the columns `by`, in natural order; see `read_population`."""
    regions, groups, wide, by = (list(map(str, as_names(names))) for names in (region, group, counts, by))
    long = [] if count is None else [str(count)]
    table = read_table(source, role=role, names=[*regions, *groups, *long, *wide, *by], missing=missing)
    _check_layout(table, groups, long, wide)
    each_a_person = long == ["1"] and not table.has("1")
    table, crossed = with_crossed(table, regions) if regions else (table, None)
    roles = Roles.of(table, crossed, groups, [] if each_a_person else wide or long, by)
    places = PlacedRows.of(counted_rows(table, roles), roles)
    places = checked(places, roles, each_a_person=each_a_person, allow_shares=allow_shares)
    labels = [labels for _, labels in places.rows.groups] or [pa.array(wide)]
    people, kept = tally(places, labels), np.ones(len(places.parts), dtype=bool)
    if roles.values:
        people, labels, kept = finest(places, roles, people, labels)
    if not people.any() or not kept.any():
        raise InputError(f"{table.name} counts nobody: every count is 0.")
    constant = {name: attribute(places, name, kept) for name in as_names(attributes)}
    variables = tuple(groups) or (WIDE_VARIABLE,)
    whole = Population(as_labels(places.ids), variables, tuple(map(as_labels, labels)), people, table.name, constant)
    populations = {}
    for key, rows in zip(places.keys, rows_by_code(places.parts, len(places.keys)), strict=True):
        population = whole.take(rows) if by else whole
        population = population if kept.all() else population.take(kept[rows])
        occupied = population.occupied_groups()
        populations[key] = population if all(map(np.all, occupied)) else population.take_groups(occupied)
    account(_account(table, places, roles, people[kept] if not kept.all() else people))
    return populations


def _check_layout(table: Table, groups: list[str], count: list[str], counts: list[str]) -> None:
    if counts and (groups or count):
        raise InputError("Give either `counts` (one column per group) or `group` and `count`, not both.")
    if not counts and not groups:
        raise InputError(
            f"Name the groups of {table.name} with `group` (--group), or with `counts` (--counts) if each has a "
            f"column. Its columns are {listing(table.columns, 30)}."
        )


def _account(table: Table, places: PlacedRows, roles: Roles, people: Floats) -> str:
    withheld = places.rows.withheld
    left_out = len(table) - len(places.rows.table) + (0 if withheld is None else int(withheld.sum()))
    return (
        f"{table.name}: read {roles}"
        + (f", and not {listing(roles.others, 8)}" if roles.others else "")
        + f"; {counted(len(table), 'row')}"
        + (f", of which {left_out:,} left out" if left_out else "")
        + f"; {people.sum():,.0f} people in {counted(len(people), 'region')} and "
        f"{counted(math.prod(people.shape[1:]), 'group')}."
    )
