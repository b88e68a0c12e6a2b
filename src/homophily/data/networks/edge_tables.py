"""Edge tables: which columns hold the two ends, and lists that give every tie twice."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from homophily.io.layout import column_key
from homophily.io.table import Table
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import listing

_ENDS = (
    *("source target", "from to", "src dst", "src dest", "ego alter", "caller callee", "sender receiver"),
    *("sender recipient", "origin destination", "i j", "u v"),
)


_TIME_NAMES = ("time", "t", "timestamp", "datetime", "date", "step")


def end_columns(table: Table, ends: Sequence[str] | None, *, besides: Collection[str] = ()) -> list[str]:
    """The two columns of ids: those named, a pair with usual names, or else the first two."""
    if ends is not None:
        if isinstance(ends, str) or len(ends) != 2:
            raise InputError(f"`ends` must name two columns of {table.name}, not {ends!r}.")
        return [table.column(name) for name in ends]
    free = [name for name in table.columns if name not in besides]
    for pair in _ENDS:
        found = [name for end in pair.split() for name in free if column_key(name).removesuffix("_id") == end]
        if len(found) == 2:
            return [table.column(name) for name in found]
    if len(free) > 2:
        _refuse_matrix(table)
        free = [name for name in free if not table.head().is_row_number(name)]
    if len(free) > 2 and table.is_counter(free[0]):
        note(f"{table.name}: {free[0]!r} counts the rows, so it is not taken for an end of the ties.")
        free = free[1:]
    if len(free) < 2:
        raise InputError(f"{table.name} needs two columns, for the ends of each tie. It has {listing(table.columns)}.")
    if len(free) > 2:
        paired = [name for name in free if table.has_header and _has_twin(name, free)]
        if len(paired) == 2:
            return paired
        if time_column(table, free) == free[0]:
            note(f"{table.name}: took the ties from {listing(free[1:3])}, as {free[0]!r} seems to hold times.")
            return free[1:3]
    return [table.column(name) for name in free[:2]]


def time_column(table: Table, columns: Sequence[str]) -> str | None:
    """The column with a usual name for times, or else one of the first three that is unlike the two others."""
    named = [name for name in columns if column_key(name) in _TIME_NAMES]
    if named or len(table) < 20 or len(columns) < 3:
        return next(iter(named), None)
    some = table.take(slice(None, None, 1 + len(table) // 20_000))
    values = {name: set(some.codes(name, allow_missing=True)[1]) for name in columns[:3]}
    for name, own in values.items():
        one, other = (ids for column, ids in values.items() if column != name)
        longer = max(map(len, own), default=0) > max(map(len, one | other), default=0)
        if longer and len(one & other) > 0.4 * max(len(one), len(other)) and len(own & (one | other)) < 0.2 * len(own):
            return name
    return None


def _refuse_matrix(table: Table) -> None:
    size = len(table)
    if size < 4 or len(table.columns) - size not in (0, 1):
        return
    if all(
        table.is_numeric(name) and (table.numbers(name, allow_missing=True) == 0).any()
        for name in table.columns[-size:]
    ):
        raise InputError(
            f"{table.name} looks like an adjacency matrix, not a list of ties. Give it as a SciPy sparse array or a "
            "Matrix Market file, or name the columns of the two ends with `ends`."
        )


def has_usual_names(columns: list[str]) -> bool:
    """Whether two names are such as edge tables give their ends."""
    return " ".join(column_key(name).removesuffix("_id") for name in columns) in _ENDS or _has_twin(columns[0], columns)


def _has_twin(name: str, names: list[str]) -> bool:
    """Whether it is one of a pair such as `user_a`, `user_b` or `node1`, `node2`."""
    stems = [re.sub(r"(?<=[a-z])(_[abij]|_?[12])$", "#", column_key(other)) for other in names]
    return stems.count(stems[names.index(name)]) == 2


def one_of_each_mirror(edges: Ints, weights: Floats | None, size: int) -> Bools | None:
    """Which rows to keep if every tie is also listed the other way round with the same weight; else None."""
    ego, alter = edges.T
    if not len(edges) or np.einsum("i->", ego) != np.einsum("i->", alter):
        return None
    forward, backward = ego < alter, ego > alter
    if not forward.any() or np.count_nonzero(forward) != np.count_nonzero(backward):
        return None
    there, back = ego[forward] * size + alter[forward], alter[backward] * size + ego[backward]
    if weights is None:
        there.sort()
        back.sort()
        return ~backward if np.array_equal(there, back) else None
    out, home = np.lexsort((weights[forward], there)), np.lexsort((weights[backward], back))
    mirrored = np.array_equal(there[out], back[home]) and np.array_equal(weights[forward][out], weights[backward][home])
    return ~backward if mirrored else None
