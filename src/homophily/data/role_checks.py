"""Role checks: counts that were not named or were named as groups, and shares named as counts."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from homophily.io.layout import NUMBER, column_key
from homophily.io.table import Table
from homophily.support.arrays import Floats, Ints, Labels
from homophily.support.codes import rank_codes, sum_by, varies_within
from homophily.support.errors import InputError
from homophily.support.wording import listing

_COUNT_NAME = re.compile(r"n|counts?|(tot(al)?_?)?pop(ulation)?(_?\d{4})?|total|freq(uency)?|people|persons|estimate")
_WEIGHT_NAME = re.compile(
    r"(?!.*(loss|gain|birth|body|baby|over|under|kg$|lbs?$))"
    r"(.*(weight|wgt|wght|wt|_xw)[a-z]?_?\d*|(weight|wgt|wt)\w*|poids|peso|pond\w*|\w*gewicht|v005)"
)
_SHARE = r"(shares?|pct|perc|percent(age)?|proportion|frac(tion)?)"
_SHARE_NAME = re.compile(rf"{_SHARE}(_.+)?|.*\D_{_SHARE}|%.*|\D*%")  # "under_30_percent" is a group.
_CODE_NAME = re.compile(r"(^|_)(age|year|code)$")
_MOST_CODES, _MOST_CODES_OF_REGIONS = 120, 20
"""The most whole-number codes of a group, where each region has one row: a person's, or a count's."""
_ROUNDING = 0.02
"""How far rounded shares may add up to more or less than the whole."""

USE_COUNTS = "If each group has a column of counts, name those columns with `counts` (--counts), in place of `group`."


def refuse_counts_as_groups(
    table: Table, column: str, labels: Labels, regions: Ints, others: Sequence[str], *, weighted: bool
) -> None:
    """Refuse a column of groups that holds counts or shares.

    Numbers pass for codes if they are few and recur, or run 1, 2, 3. Others are refused if the column's name says what
    they are, or if the table has one row for each region, or for each region and value of another column.

    Args:
        table: The rows.
        column: The column of groups.
        labels: Its distinct values.
        regions: Each row's region, numbered from 0.
        others: The other columns that could tell a region's rows apart.
        weighted: Whether the rows have counts.
    """
    key = column_key(column)
    if len(labels) < 2 or _CODE_NAME.search(key) or not all(map(NUMBER.fullmatch, labels[:200])):
        return
    whole = all(label.isdecimal() for label in labels[:200])
    if len(labels) <= (_MOST_CODES if whole and not weighted else _MOST_CODES_OF_REGIONS):
        consecutive = whole and int(labels[-1]) - int(labels[0]) < len(labels)
        if consecutive or len(table) >= 3 * len(labels):
            return
    rows = int(np.bincount(regions).max())
    named = _COUNT_NAME.fullmatch(key) or _SHARE_NAME.fullmatch(key)
    if named or rows == 1 or (len(labels) > 2 * rows and any(_is_grid(table, name, regions, rows) for name in others)):
        raise InputError(
            f"{table.name}: column {column!r} seems to hold counts or shares ({listing(labels, 3)}), not the labels of "
            f"groups. {USE_COUNTS} If one column counts the people in each row, name it with `count` (--count)."
        )


def _is_grid(table: Table, column: str, regions: Ints, rows: int) -> bool:
    """Whether a column has as many values as a region has rows at most, and each stands once in a region."""
    if len(table.head().encoded(column, allow_missing=True)[1]) > rows:
        return False
    codes, labels = table.encoded(column, allow_missing=True)
    return len(labels) == rows and len(rank_codes(regions * (rows + 1) + codes + 1)[1]) == len(table)


def refuse_shares(name: str, columns: Sequence[str], values: Floats, regions: Ints, cells: Ints, parts: Ints) -> None:
    """Refuse shares of each region or of each group in place of counts: they say nothing of which is the larger.

    Shares of the whole population pass, as they are in proportion to the counts.

    Args:
        name: The table.
        columns: The columns of counts.
        values: Their numbers `[rows, columns]`.
        regions: Each row's region, numbered from 0 and apart in each part.
        cells: Each row's group, numbered from 0.
        parts: Each row's part, where the table holds several populations.
    """
    largest = values.max(axis=0)
    named = [
        c for c, most in zip(columns, largest, strict=True) if most <= 100 and _SHARE_NAME.fullmatch(column_key(c))
    ]
    if not named and largest.max() > 100:
        return
    people = values.sum(axis=1)
    if _all_whole(sum_by(parts, people, 0)):
        return
    by_region = sum_by(regions, people, 0)
    if (values % 1).any():
        by_group = [sum_by(rank_codes(parts * (cells.max() + 1) + cells)[0], column, 0) for column in values.T]
        some_groups = len(by_region) >= 20 and 0.9 < by_region.max() <= 1 + _ROUNDING and np.median(by_region) > 0.6
        found = some_groups or _all_whole(by_region) or _all_whole(np.concatenate(by_group))
    else:  # Exactly 100 people in every region is a usual example. Rounded percentages miss by one here and there.
        found = len(by_region) >= 10 and _all_whole(by_region) and bool(np.isin(by_region, (99, 101)).any())
    if named or (found and len(by_region) > 2):
        raise InputError(
            f"{name}: {listing(named or columns)} seems to hold shares or percentages, not counts, so small and large "
            "regions or groups would weigh alike. Multiply each share by the number of people that it is a share of."
        )


def _all_whole(sums: Floats) -> bool:
    """Whether the sums that are not 0 are all 100%, as 1 or as 100."""
    sums = sums[sums > 0]
    return any((np.abs(sums / whole - 1) <= _ROUNDING).all() for whole in (1, 100))


def refuse_unnamed_counts(table: Table, others: Sequence[str], cells: Ints, regions: Ints) -> None:
    """Refuse to read rows as people where a column seems to hold counts or survey weights.

    That is so if its name says so, or if it holds numbers while no two rows have the same region, group and other
    categories.
    """
    numeric = [column for column in others if table.head().is_numeric(column) and not table.is_row_number(column)]
    if weights := [column for column in numeric if _WEIGHT_NAME.fullmatch(column_key(column))]:
        raise InputError(
            f"{table.name} has the column {weights[0]!r}, which may hold survey weights. Use them with "
            f"count={weights[0]!r} (--count), or count each row as one person with count=1."
        )
    suspects = [column for column in numeric if _COUNT_NAME.fullmatch(column_key(column))]
    if not suspects and numeric and len(table) >= 4 and len(table) > 1.5 * (regions.max() + 1):
        head = table.take(slice(5000))
        categories = [head.codes(column, allow_missing=True)[0] for column in others if column not in numeric]
        keys = [cells[: len(head)], *(codes for codes in categories if codes.max() + 1 <= len(head) / 2)]
        if not pd.MultiIndex.from_arrays(keys).has_duplicates:
            suspects = [column for column in numeric if _could_count(head, column, regions[: len(head)])]
    if suspects:
        raise InputError(
            f"{table.name} looks like a table of counts, not of people. Name the column with count={suspects[0]!r} "
            "(--count), or give count=1 if each row is one person."
        )


def _could_count(table: Table, column: str, regions: Ints) -> bool:
    if re.search(r"(^|_)(id|age|year|index)$", column_key(column)):
        return False
    values = table.numbers(column, allow_missing=True, strict=False)
    return not (values < 0).any() and not (np.diff(values) == 1).all() and varies_within(regions, values)
