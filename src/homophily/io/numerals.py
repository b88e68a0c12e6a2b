"""Numbers as people write them: with decimal commas, or with thousands set apart."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.labels import matching, spell
from homophily.io.missing import MARK
from homophily.support.arrays import Bools, Floats

_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_COMMA_THOUSANDS = r"^[+-]?[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?$"
_COMMA_DECIMALS = r"^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][+-]?\d+)?$"


class UnclearNumber(Exception):
    """A cell is no number, or could be two. `reason` follows its value in a message."""

    def __init__(self, row: int, reason: str) -> None:
        self.row, self.reason = row, reason


def as_cell(value: Any) -> str:
    """A value of a spreadsheet or of JSON as text. A true number gets a fourth decimal, lest 1.125 pass for 1125."""
    text = spell(value)
    return text + "0" if isinstance(value, float) and text[-4:-3] == "." and 1 < abs(value) < 1000 else text


def _cast(text: pa.Array) -> Floats:
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _may_hide_thousands(text: pa.Array) -> bool:
    """Whether there are points, and the first of them all stand as in 1.234."""
    dotted = text.filter(pc.match_substring(text, "."))[:1000]
    return bool(len(dotted)) and bool(matching(dotted, _COMMA_DECIMALS).all())


def parse_numbers(text: pa.Array, *, separator: str | None, strict: bool, missing: Collection[str] = ()) -> Floats:
    """Read a column under the one convention that fits all of it. Empty cells and marks for missing are NaN.

    Args:
        text: The cells.
        separator: That of the file, if it is text. Between semicolons, a comma is often a decimal mark.
        strict: Whether text that is no number is refused, or is NaN.
        missing: Marks for a missing value, besides the usual ones.
    """
    with suppress(pa.ArrowInvalid):
        if pc.all(pc.ascii_is_decimal(text)).as_py():
            return text.cast(pa.int64()).to_numpy().astype(np.float64)
    with suppress(pa.ArrowInvalid):
        text[:100].cast(pa.float64())  # Failing is slow, so a few cells go first.
        values = _cast(text)
        if not _may_hide_thousands(text):
            return values
    text = pc.replace_substring(pc.utf8_trim_whitespace(text), "\u2212", "-")
    text = pc.replace_substring_regex(text, r"""^(?:="(.*)"|'(.+))$""", r"\1\2")  # How spreadsheets mark text.
    text = pc.replace_substring_regex(text, r"[\p{Zs}'\x{2019}](\d{3})", r"\1")
    as_point = matching(text, f"{_PLAIN}|{_COMMA_THOUSANDS}")
    as_comma = matching(text, _COMMA_DECIMALS)
    number = as_point | as_comma
    if strict and not number.all():
        marks = {"", "nan", "<na>", "#n/a", "#div/0!", *(mark.lower() for mark in missing)}
        for word in pc.unique(text.filter(~number)).to_pylist():
            if word.lower() not in marks and not MARK.fullmatch(word):
                raise UnclearNumber(pc.index(text, word).as_py(), "is not a number")
    text = pc.if_else(number, text, None)
    if not _uses_decimal_comma(text.fill_null(""), as_point, as_comma, separator):
        return _cast(pc.replace_substring(text, ",", ""))
    return _cast(pc.replace_substring(pc.replace_substring(text, ".", ""), ",", "."))


def _uses_decimal_comma(text: pa.Array, as_point: Bools, as_comma: Bools, separator: str | None) -> bool:
    only_point, only_comma = as_point & ~as_comma, as_comma & ~as_point
    if only_point.any() and only_comma.any():
        rarer, usual = sorted((only_comma, only_point), key=np.count_nonzero)
        other = text[int(usual.argmax())].as_py()
        raise UnclearNumber(int(rarer.argmax()), f"has another decimal mark than {other!r} in the same column")
    if only_point.any() or only_comma.any():
        return bool(only_comma.any())
    # Every mark is now followed by exactly three digits, as in 1.234 or 1,234.
    points, commas = matching(text, r"\."), matching(text, ",")
    small = matching(text, r"^[1-9]\d{0,2}$").any()
    # Whatever writes 56 without decimals would write 1.230 as 1.23, so that mark sets thousands apart.
    # One or two cells such as 1.500 may have been typed by hand, though.
    padded = small and matching(text, r"[.,]\d\d0$").any() and (separator == ";" or not 0 < points.sum() < 3)
    if padded and points.any() != commas.any() and not matching(text, r"^\d{4}").any():
        return bool(points.any())
    if separator == ";":
        unclear = points | commas
    elif small and np.count_nonzero(points) > (separator in (",", None)):
        unclear = points & ~matching(text, r"^\d{4,}$").any()
    else:
        unclear = points & commas.any()
    if unclear.any():
        raise UnclearNumber(
            int(unclear.argmax()),
            "could have a decimal mark or a thousands separator. Save the column without thousands separators, "
            "or with four decimals",
        )
    return False
