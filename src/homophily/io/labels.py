"""Values of any type as labels: one spelling for each, in natural order."""

import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.support.arrays import Bools, Ints, Labels
from homophily.support.codes import rank_codes

FORMULA = r"'*\s*[=@+-]."
"""How a cell starts that a spreadsheet would run. We write such text behind an apostrophe, and read it back without."""
_NOT_A_NUMBER = pa.array(["nan", "NaN", "<NA>"])


def spell(value: Any) -> str:
    """One value as text: 1.0 is `1`, and a missing value is empty."""
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_text(values: Any) -> pa.Array:
    """A column or its distinct values as Arrow text, with missing values empty."""
    if (text := _arrow_text(values)) is not None:
        return _in_one_piece(text)
    series = pd.Series(values, copy=False)
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iu":
        return pa.array(series.to_numpy()).cast(pa.string())
    if pd.api.types.infer_dtype(series, skipna=True) == "string":
        return _in_one_piece(pa.array(series, from_pandas=True))
    return pa.array([spell(value) for value in series.array], pa.string())


def _arrow_text(values: Any) -> pa.ChunkedArray | None:
    """The text of a column that pandas keeps in Arrow, as it does for every file; None for other values."""
    if isinstance(array := getattr(values, "array", None), pd.arrays.ArrowExtensionArray):
        text = array.__arrow_array__()
        if pa.types.is_string(text.type) or pa.types.is_large_string(text.type):
            return text
    return None


def _in_one_piece(text: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(text, pa.ChunkedArray):
        text = text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
    text = text if pa.types.is_string(text.type) else text.cast(pa.string())
    return text.fill_null("") if text.null_count else text


def tidy(text: pa.Array) -> pa.Array:
    """Labels without padding, a spreadsheet's `.0`, `1.7E+01` or `="..."`, or the apostrophe that guards a formula.

    What software writes for a missing value (`NaN`, `#N/A`) becomes empty. `NA` stays: it is Namibia.
    """
    if pc.all(pc.ascii_is_decimal(text)).as_py():
        return text
    if (missing := pc.is_in(text, _NOT_A_NUMBER)).true_count:
        text = pc.if_else(missing, "", text)
    if pc.all(pc.ascii_is_alnum(text)).as_py():
        return text
    text = pc.utf8_trim_whitespace(text)
    if not pc.any(pc.match_substring_regex(text, r"[^!-~ ]|  |^['=#]|[.,]0+$|\d[eE]\+\d")).as_py():
        return text
    text = pc.utf8_normalize(text, "NFC")
    for pattern, replacement in (
        (r"[\s\p{Zs}]+", " "),
        (r'^="(.*)"$', r"\1"),
        (rf"^'({FORMULA}|\d+$)", r"\1"),
        (r"^(-?\d+)(\.0+|,00?)$", r"\1"),
        (r"^#(N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!)$", ""),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    return _without_exponents(text)


def _without_exponents(text: pa.Array) -> pa.Array:
    """Whole numbers that are written with an exponent but not rounded, as NumPy and R save them, in plain form."""
    written = pc.match_substring_regex(text, r"^\d(\.\d+)?[eE]\+\d\d$")
    if not pc.any(written).as_py():
        return text
    some = text.filter(written)
    values = some.cast(pa.float64()).to_numpy()
    digits = np.maximum(pc.binary_length(some).to_numpy() - len(".e+00"), 1)
    # R writes 1e+05 for a round number among plain ones. A spreadsheet that rounds writes `E`, and does so for all.
    from_r = pc.match_substring(some, "e").to_numpy(zero_copy_only=False) & (
        digits <= (3 if len(some) < len(text) else 1)
    )
    whole = (values < 10.0 ** np.where(from_r, 15, np.minimum(digits, 15))) & (values % 1 == 0)
    plain = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
    return pc.replace_with_mask(text, written, pc.if_else(whole, plain, some))


def natural_order(text: pa.Array) -> Ints:
    """The order in which numbers rise by value, also inside text: `2`, `10`; `zone 2`, `zone 10`."""
    stem = text[0].as_py().rstrip("0123456789")
    digits = pc.utf8_slice_codeunits(text, len(stem)) if stem and pc.all(pc.starts_with(text, stem)).as_py() else text
    if pc.all(pc.ascii_is_decimal(digits)).as_py() and pc.max(pc.binary_length(digits)).as_py() <= 17:
        return np.argsort(digits.cast(pa.int64()).to_numpy() * 32 - pc.binary_length(digits).to_numpy())
    if pc.all(pc.ascii_is_alpha(text)).as_py():
        key = pc.ascii_lower(text)
    elif pc.all(pc.match_substring_regex(text, r"^-?\d*\.?\d+$")).as_py():
        key = text.cast(pa.float64())
    elif len(text) > 10_000 and len(pc.unique(pc.binary_length(text))) == 1:
        key = pc.utf8_lower(text)
    else:
        padded = pc.replace_substring_regex(pc.utf8_lower(text), r"\d+", "0" * 11 + r"\0")
        key = pc.replace_substring_regex(padded, r"0*(\d{12})", r"\1")
    keys = [("key", "ascending"), ("text", "ascending")]
    return pc.sort_indices(pa.table({"key": key, "text": text}), keys).to_numpy().astype(np.intp)


def encode_text(column: pd.Series, *, fold_case: bool) -> tuple[Ints, pa.Array]:
    """Each row's code, -1 where it is missing, and the labels that the codes stand for.

    All work on text is done on the distinct values. Where spellings are merged, the most used one is the label.
    An ordered categorical keeps its order.
    """
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "i":
        codes, numbers = rank_codes(column.to_numpy(dtype=np.int64, copy=True))
        return codes, as_text(numbers)
    codes, spelled = _spellings(column)
    text, merged = tidy(spelled), np.arange(len(spelled))
    keys = folded(text) if fold_case else text
    if keys is not text and not keys.equals(text) and _case_matters(text):
        keys = text
    if (column.dtype == object or not keys.equals(spelled)) and len(pc.unique(keys)) < len(text):
        merged = keys.dictionary_encode().indices.to_numpy()
        by_use = np.argsort(-np.bincount(codes + 1, minlength=len(text) + 1)[1:], kind="stable")
        text = text.take(by_use[np.unique(merged[by_use], return_index=True)[1]])
    order = np.flatnonzero(pc.binary_length(text).to_numpy())
    if len(order) and not _keeps_order(column):
        order = order[natural_order(text if len(order) == len(text) else text.take(order))]
    if len(order) == len(spelled) and (order[1:] > order[:-1]).all():
        return codes, text
    rank = np.full(len(text), -1)
    rank[order] = np.arange(len(order))
    return np.append(rank[merged], -1).take(codes), text.take(order)


def _spellings(column: pd.Series) -> tuple[Ints, pa.Array]:
    """Each row's code, perhaps -1 where it is missing, and the distinct values as text."""
    if (text := _arrow_text(column)) is not None and len(text):
        coded = text.dictionary_encode(null_encoding="encode").chunks  # All end up with the same dictionary.
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in coded], dtype=np.intp)
        return codes, _in_one_piece(coded[-1].dictionary)
    try:
        codes, distinct = pd.factorize(column, sort=_keeps_order(column))
    except TypeError:  # Lists or other values without a hash.
        codes, distinct = pd.factorize(column.map(spell))
    return codes, as_text(np.asarray(distinct) if isinstance(distinct, pd.CategoricalIndex) else distinct)


def encode(column: pd.Series, *, fold_case: bool) -> tuple[Ints, Labels]:
    """`encode_text` with the labels as an array of `str`."""
    codes, labels = encode_text(column, fold_case=fold_case)
    return codes, as_labels(labels)


def as_labels(text: pa.Array) -> Labels:
    """Arrow text as an array of `str`."""
    return text.to_numpy(zero_copy_only=False)


def _case_matters(text: pa.Array) -> bool:
    """Whether two labels differ only in case, and in a way that no change to lower, upper or title case explains."""
    keys = pc.utf8_lower(text)
    if len(pc.unique(keys)) == len(text):
        return False
    mixed = pc.and_(pc.not_equal(text, keys), pc.not_equal(text, pc.utf8_upper(text)))
    odd = pc.and_(
        pc.and_(mixed, pc.not_equal(text, pc.utf8_title(text))), pc.match_substring_regex(text, r"^\p{Ll}|\d")
    )
    twins = pc.value_counts(keys)
    return pc.any(pc.is_in(keys.filter(odd), twins.field(0).filter(pc.greater(twins.field(1), 1)))).as_py() is True


def folded(text: pa.Array) -> pa.Array:
    """Labels without differences of case, width or a final full stop."""
    if pc.all(pc.ascii_is_alnum(text)).as_py():
        return pc.ascii_lower(text)
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    if pc.any(pc.ends_with(text, ".")).as_py():
        text = pc.replace_substring_regex(text, r"(\pL)\.$", r"\1")
    return pc.utf8_lower(text)


def _keeps_order(column: pd.Series) -> bool:
    return bool(column.dtype.ordered) if isinstance(column.dtype, pd.CategoricalDtype) else column.dtype.kind in "iuf"


def flags(mask: pa.Array | pa.ChunkedArray) -> Bools:
    """An Arrow mask as a NumPy one."""
    return np.array(mask.to_numpy(zero_copy_only=False), dtype=bool)


def matching(text: pa.Array, pattern: str) -> Bools:
    """Which texts hold a match of a regular expression."""
    return flags(pc.match_substring_regex(text, pattern))
