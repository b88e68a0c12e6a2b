"""Rows that would be added up though they are not parts of one region: other years, namesakes and copies."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from homophily.io.labels import as_labels
from homophily.io.layout import column_key
from homophily.io.table import Table
from homophily.support.arrays import Floats, Ints, Labels
from homophily.support.codes import rank_codes, varies_within
from homophily.support.errors import InputError
from homophily.support.wording import counted, listing

_YEAR_NAME = re.compile(r"((census|survey|data|acs|school|ref)_?)?(year|yr)|vintage|period|time_period|wave|date")
_YEAR = re.compile(r"(19[5-9]|20[0-9])\d([-/_]\d+)*")
_OF_A_PERSON = re.compile("birth|born|cohort|yob|grad|arriv|entry|built")
_LARGER_AREA = re.compile(r"(state|county|district|city|municipality|province)(_?(name|code|id|fips?|fp|abbr))?")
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
    for column in columns:
        key = column_key(column)
        timed = _YEAR_NAME.fullmatch(key) or (
            not people and not _OF_A_PERSON.search(key) and _starts_with_years(table, column)
        )
        if not (timed or _LARGER_AREA.fullmatch(key)):
            continue
        codes, text = table.encoded(column, allow_missing=True, ids=True)
        known = codes >= 0
        if len(text) < 2 or not varies_within(places[known], codes[known]):
            continue
        labels = as_labels(text[:200])
        if timed and _are_periods(key, labels, people=people):
            raise InputError(
                f"{table.name} covers several years or periods ({listing(labels)} in column {column!r}), which would "
                f"be added up. Keep one, compare them with `by` (--by) where that is offered, or remove that column."
            )
        if not timed and len(text) <= places.max() + 1:
            row = _first_to_differ(places, codes)
            raise InputError(
                f"{table.where(row)}: the region {table.text(region)[row]!r} lies in more than one {column!r}. If "
                f"those are different places, name both columns as `region` (--region); if not, remove {column!r}."
            )


def _starts_with_years(table: Table, column: str) -> bool:
    return all(map(_YEAR.fullmatch, table.take(slice(20)).text(column)))


def _are_periods(key: str, labels: Labels, *, people: bool) -> bool:
    years = all(map(_YEAR.fullmatch, labels))
    if people:  # Pupils have a year of study, and respondents a date.
        return key != "date" and (years or "y" not in key)
    return years or bool(_YEAR_NAME.fullmatch(key))


def _first_to_differ(places: Ints, codes: Ints) -> int:
    usual = pd.Series(np.where(codes < 0, np.nan, codes)).groupby(places).transform("first").to_numpy()
    return int(((codes >= 0) & (codes != usual)).argmax())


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
        keys = rank_codes(keys * (codes.max() + 2) + codes + 1)[0]
    if (copy := _first_copy(keys, values)) is not None:
        raise InputError(
            f"{table.where(copy)} repeats {_twin(table, keys, copy)}, as if pasted twice. Remove the copies, or add "
            "the rows up if they count different people."
        )
    rows, of_cell = np.bincount(cells), np.empty(cells.max() + 1, dtype=np.intp)
    of_cell[cells] = places
    size, repeated = np.bincount(of_cell), np.bincount(of_cell, rows > np.median(rows))
    doubled = (repeated == size) & (size * values.shape[1] > 1)
    plain = np.count_nonzero(rows == np.median(rows)) + size[doubled].sum()
    if doubled.any() and plain == len(rows) and 2 * doubled.sum() < np.count_nonzero(size):
        row = int((doubled[places] & pd.Index(cells).duplicated()).argmax())
        raise InputError(
            f"{table.where(row)}: the region {table.text(region)[row]!r} is also in {_twin(table, cells, row)}, and "
            f"{counted(doubled.sum(), 'region')} in all {'have' if doubled.sum() > 1 else 'has'} more rows than the "
            "others. If different places share a name, tell them apart: `region` (--region) takes several columns. "
            "If the rows are parts of one place, add them up."
        )


def _first_copy(keys: Ints, values: Floats) -> int | None:
    """The first row that repeats another in full, if all rows of one key do, and their counts make that unlikely."""
    again = np.flatnonzero(pd.Index(keys).duplicated())
    if not len(again) or np.bincount(keys).max() > 3 or any(varies_within(keys, column) for column in values.T):
        return None
    whole = not (values % 1).any()
    unit = max(np.gcd.reduce(values.astype(np.int64), axis=None), 1) if whole else 0.01
    telling = np.log(np.maximum(values[again] / unit, 1)).sum(axis=1) >= np.log(_UNLIKELY_TWICE)
    return int(again[telling][0]) if telling.any() and len(np.unique(values)) > 3 else None


def _twin(table: Table, keys: Ints, row: int) -> str:
    return table.where(int((keys == keys[row]).argmax())).removeprefix(f"{table.name}, ")
