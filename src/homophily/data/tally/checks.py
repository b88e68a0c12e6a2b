"""The checks of a population's rows before they are added up, and of its counts afterwards."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from homophily.data import role_checks
from homophily.data.tally import repeats
from homophily.data.tally.counted_once import check_largest, finest_groups, finest_regions
from homophily.data.tally.nested_regions import names_several_levels
from homophily.data.tally.places import PlacedRows
from homophily.data.tally.rows import Roles
from homophily.data.totals import called_total
from homophily.io.labels import as_labels, encode_text
from homophily.io.layout import column_key
from homophily.io.table import Table
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.codes import rank_codes, sum_by, varies_within
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import listing

_MOST_LEVELS = 200
_LEVEL_NAME = re.compile("level|lev$|type|kind|geography|tier")


def checked(places: PlacedRows, roles: Roles, *, each_a_person: bool, allow_shares: bool) -> PlacedRows:
    """Check the roles of the columns and what is added up, and leave out subtotals in the columns summed over."""
    rows, table = places.rows, places.rows.table
    for column, (_, labels) in zip(roles.groups, rows.groups, strict=True):
        others = [name for name in (*roles.groups, *roles.others) if name != column]
        weighted = rows.values is not None
        role_checks.refuse_counts_as_groups(table, column, as_labels(labels), places.of_row, others, weighted=weighted)
    cells = places.of_row * (places.cells.max() + 1) + places.cells if roles.groups else places.of_row
    if rows.values is None:
        if not each_a_person:
            role_checks.refuse_unnamed_counts(table, roles.others, cells, places.of_row)
        repeats.refuse_other_places(table, roles.others, roles.region, places.of_row, people=True)
        return places
    cells, present = rank_codes(cells)
    if len(present) < len(cells):
        repeats.refuse_other_places(table, roles.others, roles.region, cells, people=False)
        summed = _summed_columns(table, roles.others, cells)
        details = [codes for codes, _ in summed.values()]
        summed = {c: pair for c, pair in summed.items() if len(pair[1]) <= _MOST_LEVELS or not table.is_numeric(c)}
        kept = _without_summed_totals(table.name, summed, cells, rows.people)
        if kept.all():
            repeats.refuse_repeats(table, roles.region, places.of_row, cells, details, rows.values)
        note(
            f"{table.name}: "
            + (f"summed over {listing(summed, 10)}." if summed else "added up rows of one region and group.")
        )
        places = places if kept.all() else PlacedRows.of(rows.keep(kept), roles)
    if not allow_shares and (values := places.rows.values) is not None:
        parts = places.parts[places.of_row]
        role_checks.refuse_shares(table.name, roles.values, values, places.of_row, places.cells, parts)
    return places


def _summed_columns(table: Table, columns: Sequence[str], cells: Ints) -> dict[str, tuple[Ints, pa.Array]]:
    """The codes and labels of the columns that tell the rows of one region and group apart."""
    coded = {column: encode_text(table.frame[column], fold_case=True) for column in columns}
    return {c: pair for c, pair in coded.items() if varies_within(cells, pair[0]) and not table.is_row_number(c)}


def _without_summed_totals(
    name: str, summed: Mapping[str, tuple[Ints, pa.Array]], cells: Ints, people: Floats
) -> Bools:
    """Mark the rows that are no subtotal, such as both sexes, in a column that is summed over."""
    kept, size = np.ones(len(cells), dtype=bool), cells.max() + 1
    for column, (codes, labels) in summed.items():
        if codes.min() < 0:  # A total may have no label.
            labels, codes = pa.concat_arrays([pa.array([""]), labels]), codes + 1
        if len(labels) > _MOST_LEVELS or len(labels) * size > 10 * len(cells) + 10_000:  # Ids, or other numbers.
            labels, codes = pa.array(["", "Total"]), called_total(labels, surely=True)[codes].astype(np.intp)
        counts = sum_by(codes * size + cells, people, len(labels) * size).reshape(-1, size)
        if not (own := finest_groups(name, f"column {column!r}", labels, counts)).all():
            kept &= own[codes]
            people = people * kept
    return kept


def finest(
    places: PlacedRows, roles: Roles, people: Floats, labels: list[pa.Array]
) -> tuple[Floats, list[pa.Array], Bools]:
    """The counts and labels without subtotals among the groups, and which places are no subtotal and lack no count."""
    table, labels = places.rows.table, list(labels)
    for axis, what in enumerate([f"column {column!r}" for column in roles.groups] or ["the columns of counts"]):
        by_group = np.moveaxis(people, axis + 1, 0).reshape(len(labels[axis]), -1)
        kept = finest_groups(table.name, what, labels[axis], by_group, chosen=not roles.groups)
        if not kept.all():
            people, labels[axis] = people.compress(kept, axis + 1), labels[axis].filter(kept)
    first = places.first_rows
    order = np.argsort(places.parts * len(table) + first, kind="stable")
    columns = [column for column in roles.others if _LEVEL_NAME.search(column_key(column))]
    levels = {column: encode_text(table.frame[column].iloc[first], fold_case=True) for column in columns}
    by_place, kinds = people.reshape(len(people), -1), [codes + 1 for codes, _ in levels.values()]
    kept = finest_regions(table.name, f"column {roles.region!r}", places.ids, by_place, order, places.parts, kinds)
    for column, (codes, names) in levels.items():
        if kept.all() and names_several_levels(as_labels(names[:20])) and varies_within(places.parts, codes):
            raise InputError(
                f"{table.name} mixes the levels {listing(as_labels(names))} in column {column!r}, so people would be "
                "counted twice. Keep one level, or compare them with `by` (--by)."
            )
    withheld = places.rows.withheld
    if not roles.by:
        check_largest(table.name, places.ids, by_place, kept, incomplete=withheld is not None)
    return people, labels, kept if withheld is None else kept & ~withheld[first]
