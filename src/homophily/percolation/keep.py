"""Bond occupation probabilities: the chances to keep a tie, from what users give to one array."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.ids import find_groups
from homophily.support.arrays import Floats
from homophily.support.errors import InputError
from homophily.support.options import numbers
from homophily.support.wording import listing

type Keep = Any
"""A number; a symmetric matrix by group, perhaps a labelled frame; or a dict of these for `within` and `across`."""
type KeepPath = Callable[..., Keep]
_SCOPES = ("within", "across")


def read_keeps(keeps: Sequence[Keep], groups: Sequence[Any] | pd.Index, xs: Floats | None = None) -> Floats:
    """[k, 2, group, group] The chances within and across cliques. `xs` are the points of a path, for messages."""
    chances = np.empty((len(keeps), 2, len(groups), len(groups)))
    for row, keep in zip(chances, keeps, strict=True):
        if not isinstance(keep, Mapping):
            row[:] = _matrix(keep, groups)
        elif set(keep) == set(_SCOPES):
            row[0], row[1] = (_matrix(keep[scope], groups) for scope in _SCOPES)
        else:
            raise InputError(f"A dict of chances has the keys 'within' and 'across', not {listing(keep)}.")
    for wrong, rule in (
        (~(np.abs(chances - 0.5) <= 0.5 + 1e-12), "must lie between 0 and 1"),
        (np.abs(chances - chances.swapaxes(-1, -2)) > 1e-12, "must be symmetric, as ties have no direction"),
    ):
        if wrong.any():
            point, scope, *_ = np.argwhere(wrong)[0]
            where = "" if xs is None else f" at x = {xs[point]:g}"
            raise InputError(f"The chances to keep a tie {rule}, but{where} they are {chances[point, scope].tolist()}.")
    return np.clip(chances, 0, 1)


def _matrix(keep: Any, groups: Sequence[Any] | pd.Index) -> Floats:
    if callable(keep):
        raise InputError("Here the chances are a number or a matrix, not a function. Call it at the x that you want.")
    try:
        matrix = np.asarray(keep, dtype=float)
    except TypeError, ValueError:
        matrix = numbers(keep, "The chances to keep a tie")
    if matrix.shape not in ((), (len(groups), len(groups))):
        raise InputError(
            f"The chances to keep a tie must be one number, or a {len(groups)} x {len(groups)} matrix for the groups "
            f"{listing(groups, 20)}. They have the shape {matrix.shape}."
        )
    if isinstance(keep, pd.DataFrame) and not all(isinstance(axis, pd.RangeIndex) for axis in keep.axes):
        labels = (keep.columns if isinstance(axis, pd.RangeIndex) else axis for axis in (keep.index, keep.columns))
        rows, columns = (np.argsort(find_groups(axis, groups, "The matrix of chances")) for axis in labels)
        return matrix[np.ix_(rows, columns)]
    return matrix


def along(path: KeepPath | None, xs: Floats, groups: Sequence[Any] | pd.Index) -> Floats:
    """[x, 2, group, group] The chances along a path. By default every tie is kept with chance x."""
    return read_keeps([require_path(path)(x) for x in xs.tolist()], groups, xs)


def require_path(path: KeepPath | None) -> KeepPath:
    """Refuse what is no function of x."""
    if path is not None and not callable(path):
        raise InputError("The path must be a function from x to chances, such as lambda x: [[x, 0.1], [0.1, x]].")
    return path or (lambda x: x)
