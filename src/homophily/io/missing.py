"""The one rule for what marks a missing value, in tables and networks.

An empty cell always does, and so does a mark that is nobody's label: `NULL`, `N/A`, a dot, a dash, a dagger. `NA` and
codes such as -99 could be labels, so the other labels decide, unless the user has listed the marks with `missing`.
"""

import re
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.labels import as_text, flags, matching, spell, tidy
from homophily.support.arrays import Bools
from homophily.support.errors import InputError

type Missing = str | float | Iterable[Any] | None
"""The option `missing`: one mark or several."""

_NO_LABEL = r"NULL|null|N/A|n/a|n\.a\.|\\N|\.{1,3}|\.[a-z]|-{1,3}|\*+|" + "[:?†‡…\N{EN DASH}\N{EM DASH}]"
MARK = re.compile(rf"NA|{_NO_LABEL}")
"""What stands for a missing value among numbers."""
_SURVEY_CODE = r"-(9+\d?|6{2,}|7{2,}|8{2,})"
_NUMBER = r"-?\d*\.?\d+"


def missing_marks(missing: Missing) -> tuple[str, ...] | None:
    """The option `missing` as labels."""
    if missing is None:
        return None
    marks = list(missing) if isinstance(missing, Iterable) and not isinstance(missing, str) else [missing]
    return tuple(tidy(as_text([spell(mark) for mark in marks])).to_pylist()) if marks else ()


def beside_numbers(missing: Collection[str] | None) -> tuple[str, ...] | None:
    """The marks that also hold for counts and regions' ids. A group's code 0 or 9 is an ordinary number there."""
    return None if missing is None else tuple(mark for mark in missing if not re.fullmatch(r"(?!9{4})[\d.]*\d", mark))


def is_missing(labels: pa.Array, missing: Missing = None, *, ids: bool = False, typed: bool = False) -> Bools:
    """Which of a column's distinct labels mark a missing value.

    Among `ids`, marks count only beside numbers. So does `NA` in a `typed` source, such as a frame, which has missing
    values of its own.
    """
    listed = missing_marks(missing)
    own = pa.array([] if ids else [mark.lower() for mark in listed or ()], pa.string())
    found = flags(pc.is_in(pc.utf8_lower(labels), own)) if len(own) else np.zeros(len(labels), dtype=bool)
    if pc.all(pc.or_(pc.ascii_is_decimal(labels), pc.greater(pc.binary_length(labels), 10))).as_py() is not False:
        return found
    marked = _spelled_as(labels, f"{MARK.pattern}|{_SURVEY_CODE}|")
    if not marked.any():
        return found
    others = labels.filter(~(marked | found))
    numeric = len(others) > 0 and _spelled_as(others, _NUMBER).all()
    if numeric or not ids:
        signs = "+" in others.to_pylist()[:2]
        found |= _spelled_as(labels, f"{_NO_LABEL}|") & ~(_spelled_as(labels, "-") & signs)
    if (na := _spelled_as(labels, "NA")).any() and (
        numeric or (listed is None and not (ids or typed or _are_codes(others)))
    ):
        found |= na
    if listed is None and not ids and not _spelled_as(others, "-[2-6]").any():  # Those show a scale that runs below 0.
        found |= _spelled_as(labels, _SURVEY_CODE) | (_spelled_as(labels, "-[78]") & _spelled_as(labels, "-9").any())
    return found


def _are_codes(labels: pa.Array) -> bool:
    """Whether `NA` is one more of these labels, as Namibia is among countries and North America among continents."""
    short = _spelled_as(labels, r"\P{Ll}{1,5}") & ~_spelled_as(labels, r"\p{Lu}{5}")
    if short.all():
        return not len(labels) or bool(
            _spelled_as(labels, r"\p{Lu}+").any() and not _spelled_as(labels, r"\p{Lu}").all()
        )
    alike = _spelled_as(labels, r"\p{Lu}{2}")
    if alike.any() and alike.mean() <= 0.5:
        raise UnclearMark
    return bool(alike.any())


class UnclearMark(InputError):
    """`NA` stands among both words and codes like it."""

    def __init__(self, where: str = "A column of labels") -> None:
        super().__init__(
            f"{where}: 'NA' could be a label or mark a missing value. Say which with `missing`: missing=['NA'] "
            "(--missing NA), or missing=[] (--missing '') if it is a label."
        )


def _spelled_as(labels: pa.Array, pattern: str) -> Bools:
    return matching(labels, f"^(?:{pattern})$")
