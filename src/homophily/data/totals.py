"""Rows and labels that are called a total, or a statistic such as an average."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.labels import spell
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
_MAYBE_TOTAL = re.compile(
    rf"{_SURELY_TOTAL.pattern}|all|both|tot|sum|overall|everyone|(ins)?gesamt|summe|totals?[ _:].+|.+[ _](sub)?total:?",
    re.IGNORECASE,
)
_STATISTIC = (
    r"(.+[ _])?(margins?[ _]of[ _]error|moe|std\.?[ _]?(err|dev)\w*|standard[ _](error|deviation))([ _].+)?"
    r"|(%|pct|percent(age)?|share)([ _].+)?|\D+[ _](%|pct|percent(age)?|share)|\D+\((%|percent)\)|pc|prozent|anteil"
    r"|[bcs]\d{4,5}[a-z]?_\w*\d{3}m|median[ _].+|(mean|average)[ _](age|household.*|family.*)"
)
_AVERAGE = r"((state|national|regional|city|county|district|overall) )?(average|avg\.?|mean|median|durchschnitt)"


def _called(labels: pa.Array, pattern: str) -> Bools:
    if pc.all(pc.ascii_is_decimal(labels)).as_py() is not False:
        return np.zeros(len(labels), dtype=bool)
    return pc.match_substring_regex(pc.ascii_lower(labels), f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def called_total(labels: pa.Array, *, surely: bool = False) -> Bools:
    """Which labels sound like a total or, with `surely`, can be nothing else."""
    return _called(labels, (_SURELY_TOTAL if surely else _MAYBE_TOTAL).pattern)


def called_statistic(labels: pa.Array, *, averages: bool) -> Bools:
    """Which labels name a percentage, a margin of error or the like. `Average` alone could be a group's label."""
    return _called(labels, f"{_STATISTIC}|{_AVERAGE}" if averages else _STATISTIC)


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


def drop_total_rows(table: Table, codes: Ints, labels: pa.Array, people: Floats, others: Sequence[str]) -> Bools:
    """Mark the rows to keep: all but those labelled as totals that hold the sum of the rest.

    Args:
        table: The rows.
        codes: Each row's region, -1 where it is empty.
        labels: The regions.
        people: Each row's count, NaN where it is empty.
        others: Columns in which a row without a region may say "Total".
    """
    total = np.zeros(len(codes), dtype=bool)
    if (named := called_total(labels)).any():
        total = np.append(named, False)[codes]
        if np.nansum(people[total]) < 0.9 * np.nansum(people[~total]):  # Such as Total Charter School.
            total = np.append(called_total(labels, surely=True), False)[codes]
    if len(codes) > 2 and codes[-1] < 0:
        said = any(_MAYBE_TOTAL.fullmatch(table.take([-1]).text(column)[0]) for column in others)
        total[-1] = said or np.isclose(people[-1], np.nansum(people[:-1]), rtol=1e-3)
    if not total.any():
        return ~total
    first, rest = int(total.argmax()), float(np.nansum(people[~total]))
    times = np.nansum(people[total]) / max(rest, 1e-300)
    if abs(times - round(times)) > 0.01:
        raise InputError(
            f"{table.where(first)} looks like a total, but {np.nansum(people[total]):,.10g} is not the sum of the "
            f"other rows, {rest:,.10g}. Remove it, or rename it if it is a region."
        )
    note(f"{table.name}: left out {counted(np.count_nonzero(total), 'row')} of totals ({table.where(first)}).")
    return ~total
