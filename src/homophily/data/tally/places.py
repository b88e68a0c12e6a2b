"""The rows of a table by place and group, and their sums."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from homophily.data import role_checks
from homophily.data.tally.rows import CountedRows, Roles
from homophily.io.table import Table
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.codes import rank_codes, sum_by
from homophily.support.errors import InputError
from homophily.support.limits import MOST_TABLE_CELLS, MOST_TABLE_GROUPS
from homophily.support.wording import listing


@dataclass(frozen=True)
class PlacedRows:
    """The rows by place, which is a region within one part of the table, and by group.

    Attributes:
        of_row: Each row's place.
        cells: Each row's combination of groups.
        ids: Each place's region.
        parts: Each place's part, a code into `keys`, which hold the labels of the columns `by`.
    """

    rows: CountedRows
    of_row: Ints
    cells: Ints
    ids: pa.Array
    parts: Ints
    keys: list[tuple[str, ...]]

    @classmethod
    def of(cls, rows: CountedRows, roles: Roles) -> PlacedRows:
        parts: Ints = np.zeros(len(rows.table), dtype=np.intp)
        keys: list[tuple[str, ...]] = [()]
        for codes, labels in map(rows.table.codes, roles.by):
            parts, present = rank_codes(parts * len(labels) + codes)
            keys = [(*keys[code // len(labels)], labels[code % len(labels)]) for code in present]
        of_row, present = rank_codes(parts * len(rows.ids) + rows.regions if roles.by else rows.regions)
        _check_size(
            rows.table, len(present), math.prod(len(labels) for _, labels in rows.groups) * len(roles.values or [1])
        )
        cells = rows.groups[0][0] if rows.groups else np.zeros_like(of_row)
        for codes, labels in rows.groups[1:]:
            cells = cells * len(labels) + codes
        ids = rows.ids if len(present) == len(rows.ids) and not roles.by else rows.ids.take(present % len(rows.ids))
        return cls(rows, of_row, cells, ids, present // len(rows.ids), keys)

    @property
    def first_rows(self) -> Ints:
        """Each place's first row."""
        first = np.empty(len(self.parts), dtype=np.intp)
        first[self.of_row[::-1]] = np.arange(len(self.of_row))[::-1]
        return first


def _check_size(table: Table, regions: int, groups: int) -> None:
    if groups > MOST_TABLE_GROUPS:
        raise InputError(
            f"{table.name} has {groups:,} groups, and the limit is {MOST_TABLE_GROUPS:,}. Is a group column an id or a "
            f"measurement? {role_checks.USE_COUNTS}"
        )
    if regions * groups > MOST_TABLE_CELLS:
        raise InputError(
            f"{table.name} has {regions:,} regions and {groups:,} groups; their product is limited to "
            f"{MOST_TABLE_CELLS:,}."
        )


def tally(places: PlacedRows, labels: Sequence[pa.Array]) -> Floats:
    """People `[places, groups of the first variable, ...]`."""
    values, shape = places.rows.values, (len(places.parts), *map(len, labels))
    if values is not None and not places.rows.groups:
        return np.stack([sum_by(places.of_row, column, shape[0]) for column in values.T], axis=1)
    cells = places.of_row * math.prod(shape[1:]) + places.cells
    return sum_by(cells, None if values is None else values[:, 0], math.prod(shape)).reshape(shape)


def attribute(places: PlacedRows, name: str, kept: Bools) -> Labels:
    """Each place's label in a column that is constant within it."""
    rows = kept[places.of_row]
    table, of_row = places.rows.table if rows.all() else places.rows.table.take(rows), places.of_row[rows]
    codes, labels = table.codes(name)
    of_place = np.zeros(len(kept), dtype=codes.dtype)
    of_place[of_row] = codes
    if (differs := of_place[of_row] != codes).any():
        place = of_row[differs.argmax()]
        raise InputError(
            f"{table.name}: the region {places.ids[place].as_py()!r} has several values in column {name!r} "
            f"({listing(labels[np.unique(codes[of_row == place])])}). Each region must lie in one; give regions in "
            "different places different ids."
        )
    return labels[of_place]
