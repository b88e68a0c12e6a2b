"""Rows that would be added up though they are not parts of one region: other years, namesakes and copies."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from homophily.io.labels import as_labels
from homophily.io.layout import column_key
from homophily.io.table import Table
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.codes import rank_codes, varies_within
from homophily.support.errors import InputError
from homophily.support.wording import counted, listing

_PERIOD_NAME = re.compile(r"(\w+_)?(wave|vintage|\w*round)|date|month|quarter")
_YEAR_NAME = re.compile(r"\w*(year|yr|jahr|ann[eé]e|a[nñ]n?o)|sy|census|(time_)?period|time")
_YEAR = re.compile(r"(.*\D)?(18|19|20)\d\d(\D.*)?")
_OF_A_PERSON = re.compile("birth|born|geburt|cohort|yob|grad|arriv|entry|built|migr|marri|name|ground")
_LARGER_AREA = re.compile(
    r"(state|county|district|city|municipality|province|region|borough|lea|bundesland|kreis)(_?(name|code|id|fips?|fp|abbr))?"
)
_UNLIKELY_TWICE = 20
"""Counts whose product is this many units seldom recur by chance in one region and group."""


def refuse_other_places(table: Table, columns: Sequence[str], region: str, places: Ints, *, people: bool) -> None:
    """Refuse a column that shows one region's rows to be of several years, or of several larger areas.

    Args:
        table: The rows.
        columns: The columns that have no role.
        region: The column of regions.
        places: Each row's region, numbered apart in each part.
        people: Whether each row is a person, whose years and dates may be their own.
    """
    crosses_borders = re.search("zip|zcta|post", column_key(region))
    for column in columns:
        key = column_key(column)
        is_area = _LARGER_AREA.fullmatch(key) and not crosses_borders
        if not (is_area or _may_be_periods(table, column, people=people)):
            continue
        codes, text = table.encoded(column, allow_missing=True, ids=True)
        known, labels = codes >= 0, as_labels(text[:200])
        if len(text) < 2 or not varies_within(places[known], codes[known]):
            continue
        if not is_area and (_PERIOD_NAME.fullmatch(key) or all(map(_YEAR.fullmatch, labels))):
            raise InputError(
                f"{table.name} covers several years or periods ({listing(labels)} in column {column!r}), which would "
                f"be added up. Keep one, compare them with `by` (--by) where that is offered, or remove that column."
            )
        if people and is_area and 2 * len(np.unique(places[_differing(places, codes)])) > places.max() + 1:
            continue  # It differs within most regions, as where each person comes from does.
        # Small letters are for a state such as `employed`.
        if (
            is_area
            and len(text) <= places.max() + 1
            and not all(label.isalpha() and label.islower() for label in labels)
        ):
            row = int(_differing(places, codes).argmax())
            raise InputError(
                f"{table.where(row)}: the region {table.text(region)[row]!r} lies in more than one {column!r}. If "
                f"those are different places, name both columns as `region` (--region); if not, remove {column!r}."
            )


def _may_be_periods(table: Table, column: str, *, people: bool) -> bool:
    """Counts are of the year that any column gives. People have years of their own, so there names decide."""
    key = column_key(column)
    if _OF_A_PERSON.search(key):
        return False
    if people:
        return key not in ("date", "month", "quarter", "time") and bool(
            _PERIOD_NAME.fullmatch(key) or _YEAR_NAME.fullmatch(key)
        )
    return bool(_PERIOD_NAME.fullmatch(key)) or all(map(_YEAR.fullmatch, table.take(slice(20)).text(column)))


def _differing(places: Ints, codes: Ints) -> Bools:
    """The rows whose value is not the first of their region."""
    usual = pd.Series(np.where(codes < 0, np.nan, codes)).groupby(places).transform("first").to_numpy()
    return (codes >= 0) & (codes != usual)


def refuse_repeats(
    table: Table, region: str, places: Ints, cells: Ints, details: Sequence[Ints], values: Floats
) -> None:
    """Refuse rows that were pasted twice, and a few regions that have two of each row, as namesakes do.

    Where rows repeat throughout, they are parts of regions or weighted people, and are added up.

    Args:
        table: The rows.
        region: The column of regions.
        places: Each row's region, numbered from 0 and apart in each part.
        cells: Each row's region and group, numbered from 0 without gaps.
        details: Each row's code in the columns that tell rows of one cell apart.
        values: The counts `[rows, columns]`.
    """
    keys = cells
    for codes in details:
        keys = keys * (codes.max() + 2) + codes + 1
        keys = rank_codes(keys)[0] if keys.max() > 4 * len(keys) else keys
    if len(cells) < 1.4 * (cells.max() + 1):  # Where few rows repeat, a copy may have got a row number of its own.
        keys = cells
    if (copy := _first_copy(keys, values)) is not None:
        raise InputError(
            f"{table.where(copy)} repeats {_twin(table, keys, copy)}, as if pasted twice. Remove the copies, or add "
            "the rows up if they count different people."
        )
    rows = np.bincount(cells)
    if not details and rows.min() > 1 and _starts_anew(table, cells, len(rows)):
        raise InputError(
            f"{table.where(len(rows))}: every region is listed again from here, as if two tables were stacked. Keep "
            "one, or add a column that tells them apart."
        )
    if rows.min() == rows.max():
        return
    of_cell = np.empty(len(rows), dtype=np.intp)
    of_cell[cells] = places
    size, repeated = np.bincount(of_cell), np.bincount(of_cell, rows > np.median(rows))
    odd = (repeated == size) & (size * values.shape[1] > 1)
    if not details and np.median(rows) == 1 and np.median(values) >= 10:  # A single row, corrected but not replaced.
        odd = repeated > 0
    usual = (rows == np.median(rows)) | odd[of_cell]
    if odd.any() and usual.all() and odd.mean() <= (0.2 if details else 0.4):
        row = int((odd[places] & pd.Index(cells).duplicated()).argmax())
        raise InputError(
            f"{table.where(row)}: the region {table.text(region)[row]!r} is also in {_twin(table, cells, row)}, and "
            f"{counted(odd.sum(), 'region')} in all {'have' if odd.sum() > 1 else 'has'} more rows than the others. "
            "If different places share a name, tell them apart: `region` (--region) takes several columns. If the "
            "rows are parts of one place, add them up."
        )


def _starts_anew(table: Table, cells: Ints, at: int) -> bool:
    """Whether a file lists each cell once up to a row, which comes after a gap, a second header or another file."""
    before, own = table.frame.index[at - 1 : at + 1]
    apart = before[0] != own[0] if isinstance(own, tuple) else table.from_file and own > before + 1
    return table.from_file and apart and len(np.unique(cells[:at])) == at


def _first_copy(keys: Ints, values: Floats) -> int | None:
    """The first row that repeats another in full, if all rows of one key do, and their counts make that unlikely."""
    if not 1 < np.bincount(keys).max() <= 3 or any(varies_within(keys, column) for column in values.T):
        return None
    again = np.flatnonzero(pd.Index(keys).duplicated())
    whole = not (values % 1).any()
    unit = max(np.gcd.reduce(values.astype(np.int64), axis=None), 1) if whole else 0.01
    telling = np.log(np.maximum(values[again] / unit, 1)).sum(axis=1) >= np.log(_UNLIKELY_TWICE)
    return int(again[telling][0]) if telling.any() and len(np.unique(values)) > 3 else None


def _twin(table: Table, keys: Ints, row: int) -> str:
    return table.where(int((keys == keys[row]).argmax())).removeprefix(f"{table.name}, ")
