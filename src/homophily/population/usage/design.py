"""The usage model's regression over area x group cells, and observations as averages over those cells."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from homophily.population.raking.constraints import cell_bins
from homophily.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Design:
    """logit p = the sum of one effect from each term, for every cell.

    Attributes:
        term_of: [P] the term of each coefficient. Term 0 is the intercept.
        matrix: [C, P] marks the coefficient that each term contributes to a cell.
    """

    term_of: Ints
    matrix: sparse.csr_array

    @classmethod
    def of(cls, shape: Sequence[int], terms: Sequence[Sequence[tuple[int, Ints]]]) -> Design:
        """Each term crosses some factors; a factor is an axis of the cells and a level for each position along it."""
        columns: list[Ints] = [np.zeros(math.prod(shape), np.int64)]
        sizes = [1]
        for term in terms:
            axes, levels = zip(*term, strict=True)
            counts = [int(level.max()) + 1 for level in levels]
            columns.append(cell_bins(shape, axes, levels, counts) + sum(sizes))
            sizes.append(math.prod(counts))
        effects = np.column_stack(columns)
        starts = np.arange(0, effects.size + 1, len(sizes))
        matrix = sparse.csr_array((np.ones(effects.size), effects.ravel(), starts), shape=(len(effects), sum(sizes)))
        return cls(np.repeat(np.arange(len(sizes)), sizes), matrix)

    def rates(self, averages: sparse.csr_array, coefficients: Floats) -> tuple[Floats, sparse.csr_array]:
        """Poststratified usage rates [N] for the rows of `averages` [N, C], and their derivatives [N, P]."""
        rate = expit(self.matrix @ coefficients)
        slopes = averages.copy()
        slopes.data *= (rate * (1 - rate))[slopes.indices]
        return np.clip(averages @ rate, 1e-12, 1 - 1e-12), slopes @ self.matrix


def averages_over(people: Floats, members: Sequence[Bools], codes: Ints) -> tuple[sparse.csr_array, Floats]:
    """The weights [N, C] that average over the cells that each observation describes, and its population [N].

    Args:
        people: The population, with one axis per variable. Cells are weighted by it, or equally where it is all zero.
        members: Per axis, [labels, positions]: which positions each label stands for.
        codes: [N, axes] each observation's label on each axis.
    """
    rows, cells = np.arange(len(codes)), np.zeros(len(codes), np.int64)
    for axis, member in enumerate(members):
        chosen = sparse.csr_array(member)[codes[rows, axis]]
        repeats = np.diff(chosen.indptr)
        rows, cells = rows.repeat(repeats), cells.repeat(repeats) * member.shape[1] + chosen.indices
    weights = people.ravel()[cells]
    totals = np.bincount(rows, weights, len(codes)).astype(float)
    weights = np.where(totals[rows] > 0, weights, 1.0)
    weights /= np.bincount(rows, weights)[rows]
    return sparse.csr_array((weights, (rows, cells)), shape=(len(codes), people.size)), totals
