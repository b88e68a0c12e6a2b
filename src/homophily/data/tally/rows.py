"""The rows of a table of people or of counts: which column has which role, and which rows count."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data import totals
from homophily.data.ids import refuse_mixed_zeros, refuse_rounded
from homophily.io.labels import as_labels, folded, spell
from homophily.io.missing import beside_numbers
from homophily.io.table import Table
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.combinations import combined, crossed_labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.limits import MOST_COUNT
from homophily.support.threads import in_threads
from homophily.support.wording import counted, listing

_MANY_ROWS = 50_000
"""From here on, columns are worth reading side by side."""
_WAY_ON = "name it with `missing` (--missing) to leave out the regions that have it"


def with_crossed(table: Table, names: Sequence[str]) -> tuple[Table, str]:
    """The table with one column for the combinations of some, such as `Ohio x Cedar`, and that column's name."""
    columns = list(dict.fromkeys(map(table.column, names)))
    if len(columns) == 1:
        return table, columns[0]
    coded = [table.codes(column, allow_missing=True) for column in columns]
    known = np.all([codes >= 0 for codes, _ in coded], axis=0)
    places, joined = crossed_labels([(codes[known], labels) for codes, labels in coded])
    if len(set(joined)) < len(joined):
        raise InputError(f"{table.name}: different values of {listing(columns)} read alike when joined by ' x '.")
    name, cells = " x ".join(columns), np.full(len(table), None, dtype=object)
    cells[known] = joined[places]
    return replace(table, frame=table.frame.assign(**{name: cells})), name


@dataclass(frozen=True)
class Roles:
    """The table's own names for the columns in each role. `values` are the count, or the columns of a wide table."""

    region: str
    groups: list[str]
    values: list[str]
    by: list[str]
    others: list[str]

    @classmethod
    def of(cls, table: Table, region: str | None, group: list[str], values: list[str], by: list[str]) -> Roles:
        """Find the columns. That of the regions is the first, unless it is named."""
        groups, values, by = ([table.column(name) for name in names] for names in (group, values, by))
        taken = [*groups, *values, *by]
        if region is None:
            # A long table has several rows for each region, so a column that counts its rows is not theirs.
            counter = groups and len(table.columns) > len(taken) + 1 and table.is_counter(table.columns[0])
            region = table.id_column(besides=[*taken, *table.columns[: bool(counter)]])
        region = table.column(region)
        used = [region, *taken]
        if len(set(used)) < len(used):
            raise InputError(f"{table.name}: the column {max(used, key=used.count)!r} is named twice.")
        others = [column for column in table.columns if column not in (*used, table.geometry)]
        return cls(region, groups, values, by, others)

    def __str__(self) -> str:
        named = {"regions": [self.region], "groups": self.groups, "counts": self.values, "by": self.by}
        return ", ".join(f"{role} {listing(columns)}" for role, columns in named.items() if columns)


@dataclass(frozen=True)
class CountedRows:
    """The rows that count.

    Attributes:
        table: Their cells.
        regions: Each one's region, a code into `ids`.
        groups: For each variable, each row's code and the labels.
        values: The counts `[rows, columns]`; None where each row is a person.
        withheld: The rows of regions that lack a count, for which 0 stands. They stay until subtotals have been found.
    """

    table: Table
    regions: Ints
    ids: pa.Array
    groups: list[tuple[Ints, pa.Array]]
    values: Floats | None
    withheld: Bools | None = None

    @property
    def people(self) -> Floats:
        """How many each row counts."""
        if self.values is None:
            return np.ones(len(self.table))
        return self.values[:, 0] if self.values.shape[1] == 1 else self.values.sum(axis=1)

    def keep(self, kept: Bools) -> CountedRows:
        """Only the rows marked."""
        if kept.all():
            return self
        groups = [(codes[kept], labels) for codes, labels in self.groups]
        values = None if self.values is None else self.values[kept]
        withheld = None if self.withheld is None else self.withheld[kept]
        return CountedRows(self.table.take(kept), self.regions[kept], self.ids, groups, values, withheld)


def counted_rows(table: Table, roles: Roles) -> CountedRows:
    """The rows without those of totals and of people without a label."""
    table = table if roles.values else totals.without_total_row(table)
    of_regions = replace(table, missing=beside_numbers(table.missing))
    jobs: list[Callable[[], Any]] = [
        partial(of_regions.encoded, roles.region, allow_missing=True, fold_case=False),
        partial(_counts, table, roles),
        *(partial(table.encoded, column, allow_missing=True) for column in roles.groups),
    ]
    (codes, ids), values, *groups = (in_threads if len(table) > _MANY_ROWS else map)(call, jobs)
    rows = CountedRows(table, *_regions(of_regions, roles, codes, ids, groups), groups, values)
    if values is not None:
        others = [*roles.groups, *roles.others[:5]]
        rows = rows.keep(totals.drop_total_rows(table, rows.regions, rows.ids, values, others))
        if not len(rows.table):
            raise InputError(f"{table.name} holds only totals.")
    rows = _labelled(rows, roles)
    return rows if values is None else _marking_withheld(rows, roles)


def _counts(table: Table, roles: Roles) -> Floats | None:
    try:
        values = table.matrix(roles.values, minimum=0, allow_missing=True) if roles.values else None
    except InputError as error:
        if not str(error).endswith(("is not a number.", "is negative.")):
            raise
        raise InputError(f"{error} If that marks a withheld count, {_WAY_ON}.") from None
    if values is not None and (values > MOST_COUNT).any():
        row, column = np.argwhere(values > MOST_COUNT)[0]
        raise table.refusal(row, roles.values[column], "is too large for a count")
    return values


def _regions(
    table: Table, roles: Roles, codes: Ints, ids: pa.Array, groups: list[tuple[Ints, pa.Array]]
) -> tuple[Ints, pa.Array]:
    """Ids that differ in case are one region, unless each has its own row of counts for the same group."""
    keys = ids if pc.all(pc.ascii_is_decimal(ids)).as_py() is not False else folded(ids)
    if not keys.equals(ids) and len(pc.unique(keys)) < len(ids):
        merged, fewer = table.encoded(roles.region, allow_missing=True)
        rest = [each for each, _ in (*groups, *(table.encoded(column) for column in roles.by))]
        distinct = [len(pd.MultiIndex.from_arrays([each, *rest]).unique()) for each in (merged, codes)]
        apart = len(fewer) == len(ids) or (roles.values and distinct[0] < distinct[1] == len(table))
        twins = as_labels(ids.filter(pd.Index(as_labels(keys)).duplicated(keep=False)))
        how = "different regions" if apart else "the same region"
        note(f"{table.name}: took ids that differ only in case ({listing(twins, 4)}) for {how}.")
        codes, ids = (codes, ids) if apart else (merged, fewer)
    refuse_rounded(table, roles.region, codes, ids)
    refuse_mixed_zeros(ids, table.name)
    return codes, ids


def _labelled(rows: CountedRows, roles: Roles) -> CountedRows:
    """Leave out those without a region or a group. An empty cell beside a count is refused: it may be a total's."""
    table, kept = rows.table, np.ones(len(rows.table), dtype=bool)
    lacking = []
    for column, codes in zip([roles.region, *roles.groups], [rows.regions, *(c for c, _ in rows.groups)], strict=True):
        if codes.min() >= 0:
            continue
        blank = (table.text(column) == "") & (rows.people > 0)
        if rows.values is not None and table.missing is None and blank.any():
            raise InputError(
                f"{table.where(int(blank.argmax()), column)}: the cell is empty. Fill it in, or leave such rows out "
                "with missing=[''] (--missing '')."
            )
        kept &= codes >= 0
        lacking.append(f"{column!r} ({listing(dict.fromkeys(table.take(codes < 0).text(column)), 4)})")
    if not kept.any():
        raise InputError(f"{table.name}: nobody has a label in {' and '.join(lacking)}.")
    if lacking:
        people = "" if rows.values is None else f", of {np.nansum(rows.people[~kept]):,.0f} people,"
        note(f"{table.name}: left out {counted((~kept).sum(), 'row')}{people} with no label in {' or '.join(lacking)}.")
    return rows.keep(kept)


def _marking_withheld(rows: CountedRows, roles: Roles) -> CountedRows:
    """Mark the regions whose counts are all missing. Where only some are, that is the user's choice."""
    assert rows.values is not None
    table, withheld = rows.table, np.isnan(rows.values)
    if not withheld.any():
        return rows
    places = combined([rows.regions, *(table.encoded(column)[0] for column in roles.by)], len(table))[0]
    affected, known = (np.bincount(places, cells.any(axis=1))[places] > 0 for cells in (withheld, ~withheld))
    if table.missing is None and (partly := withheld & known[:, None]).any():
        row, column = np.argwhere(partly)[0]
        mark = spell(table.frame[roles.values[column]].iloc[row]).strip()
        raise InputError(
            f"{table.where(row, roles.values[column])}: {f'{mark!r} is no count' if mark else 'the cell is empty'}. "
            f"If it stands for nobody, write 0. If the count is withheld, {_WAY_ON}: missing=[{mark!r}]."
        )
    if affected.all():
        raise InputError(f"{table.name}: every region has a count that is missing in {listing(roles.values)}.")
    ids = as_labels(rows.ids.take(np.unique(rows.regions[affected])))
    others = f", and their other counts of {lost:,.0f}" if (lost := np.nansum(rows.values[affected])) else ""
    note(f"{table.name}: left out {counted(len(ids), 'region')} with missing counts ({listing(ids)}){others}.")
    return replace(rows, values=np.nan_to_num(rows.values), withheld=affected).keep(known)
