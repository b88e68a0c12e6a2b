"""What would count people twice: totals, and several years."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.labels import as_labels, spell
from homophily.io.layout import column_key
from homophily.io.table import Table
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.codes import sum_by, varies_within
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

_SURELY_TOTAL = re.compile(
    r"(?i)((grand[ _]|sub-?)?totals?|tot(al)?[ _]?pop(ulation)?|both[ _]sexes"
    r"|all[ _](races|sexes|genders|ages|groups|persons|people|regions|categories)):?"
)
_MAYBE_TOTAL = re.compile(
    rf"{_SURELY_TOTAL.pattern}|all|both|tot|sum|overall|everyone|(ins)?gesamt|summe|totals?[ _].+|.+[ _](sub)?total:?"
)
_TOTAL_HINT = "(?i)tot|sum|all|gesamt|every"
_YEAR_NAME = re.compile(r"((census|survey|data|acs|school|ref)_?)?(year|yr)|vintage|period|time_period|wave|date")
_ENOUGH = 10
"""With no more distinct counts than this, a sum that fits is taken for chance."""


def _adds_up(total: Floats | np.floating, parts: Floats | np.floating) -> bool:
    return bool((np.abs(total - parts) <= 1e-9 * np.abs(parts)).all())


def without_total_row(table: Table) -> Table:
    """Leave out the one row of totals of any kind of table.

    That is a last row that starts with "Total"; or a first or last row that starts with a word such as "Sum", or with
    nothing, and that holds the sum of some column.
    """
    if len(table) < 2 or not table.columns:
        return table
    for name in table.columns[: 1 + table.columns[0].startswith("Unnamed: ")]:
        column = table.frame[name]
        for row, rest in ((len(table) - 1, slice(-1)), (0, slice(1, None))):
            start = spell(column.iloc[row]).strip()
            if (start and not _MAYBE_TOTAL.fullmatch(start)) or column.iloc[rest].isin([column.iloc[row]]).any():
                continue
            if (row and _SURELY_TOTAL.fullmatch(start)) or _holds_a_sum(table, row):
                note(f"Left out the total in {table.where(row)}.")
                return table.take(rest)
    return table


def _holds_a_sum(table: Table, row: int) -> bool:
    for name in table.columns:
        with suppress(InputError):
            (own,) = table.take([row]).numbers(name)
            rest = np.delete(np.nan_to_num(table.numbers(name, allow_missing=True, strict=False)), row)
            if np.count_nonzero(rest) > 2 and own and np.isclose(own, rest.sum(), rtol=1e-6):
                return True
    return False


def drop_total_rows(table: Table, codes: Ints, labels: pa.Array, people: Floats, others: Sequence[str]) -> Bools:
    """Mark the rows to keep: all but those labelled as totals that hold the sum of the rest.

    Args:
        table: The rows.
        codes: Each row's region, -1 where it is empty.
        labels: The regions.
        people: Each row's count, NaN where it is empty.
        others: Columns in which a row without a region may say "Total".
    """
    wordy = pc.indices_nonzero(pc.invert(pc.ascii_is_decimal(labels)))
    hinted = wordy.filter(pc.match_substring_regex(labels.take(wordy), _TOTAL_HINT)).to_pylist() if len(wordy) else []
    named = {code: label for code in hinted if _MAYBE_TOTAL.fullmatch(label := labels[code].as_py())}
    total = np.isin(codes, list(named)) if named else np.zeros(len(codes), dtype=bool)
    if len(codes) > 2 and codes[-1] < 0:
        said = any(_MAYBE_TOTAL.fullmatch(table.take([-1]).text(column)[0]) for column in others)
        total[-1] = said or _adds_up(people[-1], people[:-1].sum())
    if not total.any():
        return ~total
    first, rest = int(total.argmax()), float(np.nansum(people[~total]))
    times = np.nansum(people[total]) / max(rest, 1e-300)
    if np.all(codes[total] >= 0) and times < 0.9 and not any(map(_SURELY_TOTAL.fullmatch, named.values())):
        return np.ones_like(total)
    if abs(times - round(times)) > 0.01:
        raise InputError(
            f"{table.where(first)} looks like a total, but {np.nansum(people[total]):,.10g} is not the sum of the "
            f"other rows, {rest:,.10g}. Remove it, or rename it if it is a region."
        )
    note(f"{table.name}: left out {counted(np.count_nonzero(total), 'row')} of totals ({table.where(first)}).")
    return ~total


def refuse_total_level(name: str, what: str, labels: Labels, counts: Floats, *, by_name: bool = True) -> None:
    """Refuse a label that stands for all the others, by its name or because it holds their sum.

    Args:
        name: The table.
        what: Where the labels are, such as "column 'sex'".
        labels: The labels.
        counts: People by `[anything, label]`.
        by_name: Whether to look at the labels, and not only at the sums.
    """
    sums = np.einsum("ij->j", counts)
    largest, occupied = int(sums.argmax()), np.count_nonzero(sums)
    named = [at for at in np.flatnonzero(sums).tolist() if _MAYBE_TOTAL.fullmatch(labels[at])] if by_name else []
    suspects = [at for at in named if occupied > 1 and _SURELY_TOTAL.fullmatch(labels[at])]
    fits = occupied > 2 and len(counts) > 1 and _adds_up(2 * sums[largest], sums.sum())
    if fits or (named == [largest] and occupied > 1):
        own, rest = counts[:, largest], counts.sum(axis=1) - counts[:, largest]
        if (
            (own >= 0.95 * rest).all()
            if named == [largest]
            else _adds_up(own, rest) and len(np.unique(counts)) > _ENOUGH
        ):
            suspects.append(largest)
    if suspects:
        raise InputError(
            f"{name}: {labels[suspects[0]]!r} in {what} looks like the total of the others, so people would be "
            "counted twice. Leave it out."
        )


def refuse_state_rows(name: str, labels: Labels, counts: Floats) -> None:
    """Refuse a state's row (13000) among those of its counties. `counts` are `[regions, groups]`."""
    if len(labels) > 5000 or not 4 <= len(labels[len(labels) // 2]) <= 5:
        return
    for at in (at for at, label in enumerate(labels) if label.endswith("000") and len(label) > 3):
        state, size = labels[at][:-3], len(labels[at])
        inside = np.array([len(label) == size and label.startswith(state) for label in labels])
        if inside.sum() > 3 and counts[at].any() and _adds_up(2 * counts[at], counts[inside].sum(axis=0)):
            raise InputError(
                f"{name}: the region {labels[at]!r} is the total of the other regions that start with {state!r}, so "
                "people would be counted twice. Leave it out."
            )


def check_summed_columns(table: Table, columns: Sequence[str], cells: Ints, people: Floats) -> None:
    """Refuse totals and several years in the columns that a table of counts is summed over, and name the rest.

    `cells` numbers each row's region and group from 0, without gaps.
    """
    summed = []
    for column in columns:
        codes, text = table.encoded(column, allow_missing=True)
        if not varies_within(cells, codes) or table.is_row_number(column):
            continue
        labels = as_labels(text[:200])
        if len(labels) > 1 and _holds_years(column, labels):
            raise InputError(
                f"{table.name} covers several years or periods ({listing(labels)} in column {column!r}), which would "
                "be added up. Keep one, or compare them with `by` where that is offered."
            )
        summed.append(column)
        size = len(text) + 1
        if size <= 200 and size * (cells.max() + 1) <= 50_000_000:
            labels = np.append(np.array([""], object), labels)
            if _may_hold_total(labels, sum_by(codes + 1, people, size)):
                counts = sum_by(cells * size + codes + 1, people, (cells.max() + 1) * size).reshape(-1, size)
                refuse_total_level(table.name, f"column {column!r}", labels, counts)
    if summed:
        note(f"{table.name}: summed over {listing(summed, 10)}.")


def _may_hold_total(labels: Labels, sums: Floats) -> bool:
    """Whether `refuse_total_level` could find anything, as far as each label's sum tells."""
    fits = np.count_nonzero(sums) > 2 and _adds_up(2 * sums.max(), sums.sum())
    return fits or any(map(_MAYBE_TOTAL.fullmatch, labels))


def _holds_years(column: str, labels: Labels) -> bool:
    if re.search("birth|born|cohort|yob|grad|arriv|entry|built", column_key(column)):
        return False
    by_value = all(re.fullmatch(r"(19[5-9]|20[0-9])\d([-/_]\d+)*", label) for label in labels)
    return by_value or bool(_YEAR_NAME.fullmatch(column_key(column)))
