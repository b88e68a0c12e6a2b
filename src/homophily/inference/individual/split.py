"""Splits the observed ties between regions over pairs of groups, for each kind of segregation (geo paper 4.3.4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from homophily.support.arrays import Floats, Ints

ROWS_PER_BLOCK = 512


@dataclass(frozen=True)
class DenseVolumes:
    """Tie ends [rows, columns] from a run of regions to another."""

    rows: slice
    columns: slice
    ends: Floats

    def products(self, egos: Floats, alters: Floats) -> Floats:
        """For each entry of `ends`, the inner product of its two regions' rows of these arrays [regions, k]."""
        return egos[self.rows].astype(self.ends.dtype) @ alters[self.columns].astype(self.ends.dtype).T

    def sums(self, weights: Floats, alters: Floats) -> Floats:
        """[rows, k]: `alters` [regions, k] summed with weights that are shaped like `ends`."""
        return weights @ alters[self.columns].astype(weights.dtype)

    def entries(self) -> tuple[Ints, Ints, csr_array]:
        """The regions of the rows and of the columns, and the matrix."""
        return np.r_[self.rows], np.r_[self.columns], csr_array(self.ends)


@dataclass(frozen=True)
class SparseVolumes:
    """Tie ends from some regions to a few others each, with the methods of `DenseVolumes`."""

    rows: Ints
    matrix: csr_array
    """[rows, regions]"""

    @property
    def ends(self) -> Floats:
        return self.matrix.data

    def products(self, egos: Floats, alters: Floats) -> Floats:
        first = np.repeat(egos[self.rows], np.diff(self.matrix.indptr), axis=0)
        return np.einsum("pk,pk->p", first, alters.take(self.matrix.indices, axis=0))

    def sums(self, weights: Floats, alters: Floats) -> Floats:
        shape = (len(self.rows), len(alters))
        return csr_array((weights, self.matrix.indices, self.matrix.indptr), shape=shape) @ alters

    def entries(self) -> tuple[Ints, Ints, csr_array]:
        return self.rows, np.arange(self.matrix.shape[1]), self.matrix


class InsideVolumes(SparseVolumes):
    """The tie ends that stay inside each of some regions."""

    @classmethod
    def of(cls, rows: Ints, ends: Floats, regions: int) -> InsideVolumes:
        return cls(rows, csr_array((ends, rows, np.arange(len(rows) + 1)), shape=(len(rows), regions)))


type Volumes = DenseVolumes | SparseVolumes


def dense_blocks(ends: Floats, start: int = 0) -> list[Volumes]:
    """A square matrix of the regions from `start` on: its diagonal, and the rest in runs of rows.

    One that is already in single precision is not copied, and loses its diagonal.
    """
    size, ends = len(ends), ends.astype(np.float32, copy=False)
    inside = InsideVolumes.of(start + np.arange(size), ends.diagonal().astype(float), start + size)
    np.fill_diagonal(ends, 0)
    runs = [slice(at, min(at + ROWS_PER_BLOCK, size)) for at in range(0, size, ROWS_PER_BLOCK)]
    everyone = slice(start, start + size)
    return [inside, *(DenseVolumes(slice(start + run.start, start + run.stop), everyone, ends[run]) for run in runs)]


def sparse_blocks(ends: csr_array) -> list[Volumes]:
    """A matrix of all regions, in runs of rows."""
    rows = np.arange(ends.shape[0])
    return [SparseVolumes(run, ends[run]) for run in np.split(rows, rows[ROWS_PER_BLOCK::ROWS_PER_BLOCK])]


def thinned(matrix: csr_array, count: int, rng: np.random.Generator) -> csr_array:
    """A systematic sample of up to `count` entries of each row, with the same sums and the same expected entries."""
    cumulative = np.append(0, matrix.data.cumsum(dtype=float))
    before, sums = cumulative[matrix.indptr[:-1]], np.diff(cumulative[matrix.indptr])
    rows = np.flatnonzero(sums > 0)
    marks = before[rows, None] + sums[rows, None] * (np.arange(count) + rng.random((len(rows), 1))) / count
    columns = matrix.indices[np.searchsorted(cumulative[1:], marks.ravel())]
    return csr_array((np.repeat(sums[rows] / count, count), (rows.repeat(count), columns)), shape=matrix.shape)


class Sides:
    """One factor's `side_r(a, b)` of the odds model, for regions with these `shares` [regions or 1, groups]."""

    def __init__(self, propensities: Floats, shares: Floats) -> None:
        sides = propensities * shares[..., None]
        self.shape = sides.shape
        self.ego, self.alter = sides.reshape(len(sides), -1), sides.swapaxes(1, 2).reshape(len(sides), -1)

    def totals(self, volumes: Volumes) -> Floats:
        """Each pair's sum over groups."""
        return volumes.products(self.ego, self.alter)

    def ends(self, volumes: Volumes, scale: Floats) -> Floats:
        """[rows, groups, groups]: the sum over destinations of both sides, times each pair's `scale`."""
        return (self.ego[volumes.rows] * volumes.sums(scale, self.alter)).reshape(-1, *self.shape[1:])


def split_volumes(
    propensities: Sequence[Floats], shares: Sequence[Floats], wholes: Sequence[Floats], blocks: Sequence[Volumes]
) -> list[Floats]:
    """Per factor, tie ends [total, social and geographical; regions; ego groups; alter groups].

    `social` keeps every chance of a tie and gives each region the composition of the whole, `wholes` [groups].
    `geographical` gives every two people of two regions the mean of those chances.
    """
    actual = [Sides(*factor) for factor in zip(propensities, shares, strict=True)]
    evened = [Sides(own, whole[None]) for own, whole in zip(propensities, wholes, strict=True)]
    results: list[Floats] = [np.zeros((3, *sides.shape)) for sides in actual]
    for volumes in blocks:
        totals, even_totals = ([sides.totals(volumes) for sides in world] for world in (actual, evened))
        neutral = volumes.ends.copy()
        for total, even_total in zip(totals, even_totals, strict=True):
            neutral *= even_total / total
        for number, (total, social, geographical) in enumerate(results):
            rows, own = volumes.rows, shares[number]
            total[rows] += actual[number].ends(volumes, volumes.ends / totals[number])
            social[rows] += evened[number].ends(volumes, neutral / even_totals[number])
            geographical[rows] += own[rows, :, None] * volumes.sums(neutral, own)[:, None]
    return results
