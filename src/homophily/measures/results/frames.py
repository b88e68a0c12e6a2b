"""Laying estimates and their uncertainty out as the rows of one frame."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from homophily.measures.core.resampling import Measured
from homophily.measures.sources.selection import Subject
from homophily.support.arrays import Floats

Block = dict[str, Any]
"""Some rows of a result: arrays of one length, and single values that hold for them all."""


@dataclass(frozen=True)
class Column:
    """One of the numbers that a statistic gives for each row. Its range, `signed` and `smooth` may vary by row."""

    name: str
    lowest: Any = 0.0
    highest: Any = 1.0
    signed: Any = False
    """Whether a value below the null's is as notable as one above."""
    interval: bool = True
    smooth: Any = False
    """Whether it is a smooth function of the shares, as assortativity is. Its own `chance` then bounds its bias."""
    of_ties: bool = True
    """Whether it depends on the ties, and so is left empty where those are undetermined."""
    exact_zero: bool = False
    """Whether 0 means that nobody is there, which holds whatever the ties are."""


def block_of(subject: Subject, kind: str | None, labels: Mapping[str, Any], values: Block, note: Any = "") -> Block:
    """Rows with all that says what they are."""
    named = {"variable": subject.variable, **({"kind": kind} if kind else {}), **labels, **subject.scale}
    return described(subject.key, named, values, subject.facts, note)


def described(key: Mapping[str, Any], named: Block, values: Block, facts: Mapping[str, float], note: Any) -> Block:
    """A block in the order of every result. A `by` column gets a prefix if the result uses its name."""
    block = {**named, **values, **facts, "note": note}
    taken = {*block, "low", "high", "chance", "p_value", "corrected"}
    return {**{f"by_{name}" if name in taken else name: value for name, value in key.items()}, **block}


def summarise(result: Measured, columns: Sequence[Column]) -> Block:
    """The estimates [..., rows, columns], and whatever their draws allow to be said about them."""
    values: Block = {}
    for at, column in enumerate(columns):
        values[column.name] = _estimates(result, at, column)
        if not column.interval or (result.draws is None and result.null is None):
            continue
        one, prefix = result.column(at, column.smooth), f"{column.name}_" if at else ""
        if one.draws is not None:
            values[f"{prefix}low"], values[f"{prefix}high"] = one.interval(column.lowest, column.highest, column.signed)
        if one.null is not None and not at:
            values["chance"] = one.chance()
            if one.draws is not None:
                values["p_value"] = np.where(column.signed, one.p_value(two_sided=True), one.p_value())
                values["corrected"] = np.clip(one.estimate - one.bias()[0], column.lowest, column.highest)
    return values


def _estimates(result: Measured, at: int, column: Column) -> Floats:
    estimate = result.estimate[..., at]
    if not column.of_ties or np.all(result.undetermined == ""):
        return estimate
    return np.where(column.exact_zero & (estimate == 0), 0.0, result.column(at).reported())


def joined_notes(first: Any, second: Any) -> Any:
    """Two notes as one. Each is a sentence, or an array with one for each row; "" is none."""
    if isinstance(first, str) and isinstance(second, str):
        return f"{first} {second}".strip()
    return np.frompyfunc(cache(joined_notes), 2, 1)(first, second)


def assemble(rows: Iterable[Block]) -> pd.DataFrame:
    """One frame from blocks, with NaN where a block lacks a column."""
    blocks = list(rows)
    names: list[str] = []
    for layout in dict.fromkeys(tuple(block) for block in blocks):
        for at, name in enumerate(layout):
            if name not in names:
                names.insert(names.index(layout[at - 1]) + 1 if at else 0, name)
    lengths = [
        max((len(value) for value in block.values() if isinstance(value, np.ndarray)), default=1) for block in blocks
    ]
    columns = {name: _column([block.get(name, np.nan) for block in blocks], lengths) for name in names}
    return pd.DataFrame(columns, copy=False)


def _column(values: Sequence[Any], lengths: Sequence[int]) -> np.ndarray:
    if len(kinds := set(map(type, values))) == 1 and np.ndarray not in kinds:
        return np.array(values, dtype=object if isinstance(values[0], str) else None).repeat(lengths)
    pieces = zip(values, lengths, strict=True)
    return np.concatenate([value if isinstance(value, np.ndarray) else _column([value], [n]) for value, n in pieces])


def texts(values: Iterable[Any]) -> np.ndarray:
    """Labels as a column."""
    return np.array(list(values), dtype=object)
