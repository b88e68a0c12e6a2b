"""Summing regions into larger areas, or groups into coarser ones."""

from collections.abc import Sequence

import numpy as np

from homophily.support.arrays import Floats, Ints


def pool(values: Floats, codes: Ints, axis: int = -1) -> Floats:
    """Sum the entries of one axis that share a code. Every code from 0 to the largest must occur."""
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return np.add.reduceat(np.take(values, order, axis=axis), starts, axis=axis)


def parents_of(children: Ints, parents: Ints) -> Ints:
    """The parent of each child code, given both codes of every item."""
    lookup = np.zeros(children.max() + 1, dtype=np.intp)
    lookup[children] = parents
    return lookup


def sum_out(ends: Floats, sizes: Sequence[int], kept: Sequence[int]) -> Floats:
    """[..., kept groups, kept groups] from [..., groups, groups], whose groups combine variables of these sizes."""
    codes = np.ravel_multi_index(tuple(np.indices(sizes)[list(kept)]), [sizes[axis] for axis in kept]).ravel()
    member = np.eye(codes.max() + 1, dtype=ends.dtype)[codes]
    return member.T @ ends @ member
