"""Rows and labels that are called a total."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.labels import matching, spell
from homophily.io.layout import NUMBER
from homophily.io.table import Table
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted

_SURELY_TOTAL = re.compile(
    r"((grand[ _]|sub-?)?totals?|tot(al)?[ _]?pop(ulation)?|both[ _]sexes"
    r"|all[ _](races|sexes|genders|ages|groups|persons|people|regions|categories|usual residents)):?",
    re.IGNORECASE,
)
_PLAINLY_TOTAL = (
    rf"{_SURELY_TOTAL.pattern}|all|both|tot|_?t|sum|overall|everyone|(state|nation)wide|all areas|(ins)?gesamt|summe"
    r"|zusammen|totale|totaal|totalt|ensemble|totals?[ _:]+(all |pop|person|people|resid|house|stud|pupil|enrol).*"
)
_MAYBE_TOTAL = re.compile(rf"{_PLAINLY_TOTAL}|totals?[ _:].+|.+[ _](sub)?total:?", re.IGNORECASE)


def called(labels: pa.Array, pattern: str) -> Bools:
    """Which labels match a pattern, in lower case."""
    if pc.all(pc.ascii_is_decimal(labels)).as_py() is not False:
        return np.zeros(len(labels), dtype=bool)
    return matching(pc.ascii_lower(labels), f"^(?:{pattern})$")


def called_total(labels: pa.Array, *, surely: bool = False) -> Bools:
    """Which labels sound like a total or, with `surely`, can be nothing else."""
    return called(labels, (_SURELY_TOTAL if surely else _MAYBE_TOTAL).pattern)


def called_everybody(labels: pa.Array) -> Bools:
    """Which labels sound like a total, and not like that of one group, as `total_white` does."""
    return called(labels, _PLAINLY_TOTAL)


def without_total_row(table: Table, is_id: Callable[[str], bool] | None = None) -> Table:
    """Leave out a last or first row of totals, of any kind of table.

    The row starts with nothing, or with a word such as `Total` or `Sum` that no other row has and that `is_id` does
    not know. And it holds the sum of a column, or is unlike the others in which of its cells are numbers or empty.
    Without `is_id`, a last row that starts with `Total` needs neither.
    """
    columns = table.columns[len(table.columns) > 2 and table.columns[0].startswith("Unnamed: ") :]
    for row, rest in ((len(table) - 1, slice(-1)), (0, slice(1, None))) if len(table) > 2 and columns else ():
        start = spell(table.frame[columns[0]].iloc[row]).strip()
        if start and not _MAYBE_TOTAL.fullmatch(start):
            continue
        own, others = table.take([row]), table.take(rest)
        if start and ((is_id and is_id(start)) or others.frame[list(columns[:3])].isin([start]).any(axis=None)):
            continue
        unlike = start and any(_kinds(own, name).isdisjoint(_kinds(others.head(), name)) for name in columns[:2])
        if (
            (row and not is_id and _SURELY_TOTAL.fullmatch(start))
            or unlike
            or any(_is_sum(own, others, name) for name in columns[1:30])
        ):
            note(f"Left out the total in {table.where(row)}.")
            return others
    return table


def _kinds(table: Table, column: str) -> set[str]:
    return {cell and ("number" if NUMBER.fullmatch(cell) else "word") for cell in table.text(column)}


def _is_sum(row: Table, others: Table, column: str) -> bool:
    if not row.is_numeric(column):
        return False
    parts = np.nan_to_num(others.numbers(column, allow_missing=True, strict=False))
    return bool(np.count_nonzero(parts) > 1 and np.isclose(row.numbers(column)[0], parts.sum(), rtol=1e-6))


def drop_total_rows(table: Table, codes: Ints, labels: pa.Array, values: Floats, others: Sequence[str]) -> Bools:
    """Mark the rows to keep: all but those labelled as totals that hold the sum of the rest.

    Args:
        table: The rows.
        codes: Each row's region, -1 where it is empty.
        labels: The regions.
        values: The counts `[rows, columns]`, NaN where one is withheld.
        others: Columns in which a row without a region may say "Total".
    """
    named, total = called_total(labels), np.zeros(len(codes), dtype=bool)
    if not named.any() and codes.min() >= 0:
        return ~total
    people = np.nansum(values, axis=1)
    if people[np.append(named, False)[codes]].sum() < 0.45 * people.sum():  # Such as Total Charter School.
        named = called_total(labels, surely=True)
    total = np.append(named, False)[codes]
    if len(codes) > 2 and len(blank := np.flatnonzero(codes < 0)):
        total[blank] = np.any([called_total(pa.array(table.take(blank).text(column))) for column in others], axis=0)
        total[-1] |= codes[-1] < 0 and np.isclose(people[-1], people[:-1].sum(), rtol=1e-3)
    if not total.any():
        return ~total
    first, rest = int(total.argmax()), float(people[~total].sum())
    times = people[total].sum() / max(rest, 1e-300)
    if abs(times - round(times)) > 0.01 and not (times > 1 and np.isnan(values).any()):
        if not called_everybody(labels.filter(named)).any() and codes[total].min() >= 0:
            return np.ones_like(total)
        raise InputError(
            f"{table.where(first)} looks like a total, but {people[total].sum():,.10g} is not the sum of the other "
            f"rows, {rest:,.10g}. Remove it and any other row that is no region, or rename it if it is one."
        )
    note(f"{table.name}: left out {counted(np.count_nonzero(total), 'row')} of totals ({table.where(first)}).")
    return ~total
