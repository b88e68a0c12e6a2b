"""The pieces into which a clique falls when some of its ties are removed.

With J + L = I, a clique of composition I has on average binom(I, J) C(J) Q(J, L) pieces of composition J. C(J) is
the chance that J is connected, and Q(J, L) that no tie joins J to L. These are equations (24) and (25) of the clique
paper, summed over the starting node.

The paper's recursion (22) gets C as one less the chance of a cut, which cancels. Here a root r is taken out of I
instead, and the sum is over the piece J of the rest that holds a random member:

    C(I) = sum over J + L = I - r of  binom(I - r, J) |J| / (|I| - 1)  C(J) Q(J, L) (1 - Q(J, r)) C(L + r)

No term is negative, so C keeps its relative precision however small it is.
"""

from functools import lru_cache
from math import comb

import numpy as np
from scipy.special import gammaln

from homophily.cliques.laws.lattice import compositions_of, expand, rank_of
from homophily.support.arrays import Floats
from homophily.support.errors import InputError
from homophily.support.limits import MOST_PIECE_CELLS

_LOG_OF_ZERO = -1e4


class Pieces:
    """The bookkeeping for cliques of up to `largest` members. Its `compositions` [k, group] are in order of rank."""

    def __init__(self, groups: int, largest: int) -> None:
        self.splits = comb(largest + 2 * groups, largest)
        if self.splits * groups > MOST_PIECE_CELLS:
            raise InputError(
                f"The theory for {groups} groups and cliques of {largest} needs {self.splits:.1e} terms, and the limit "
                f"is {MOST_PIECE_CELLS // groups:.1e}. Fit the degree-corrected model, merge groups, or simulate."
            )
        listed = np.ascontiguousarray(compositions_of(largest, groups + 1)[:, 1:], dtype=np.int16)
        self.compositions = listed = listed[np.argsort(rank_of(listed))]
        sizes = listed.sum(axis=1)
        up_to = np.searchsorted(sizes, np.arange(largest + 1), side="right")
        piece, rest = expand(np.where(sizes > 0, up_to[largest - sizes], 0))
        whole = rank_of(listed[piece] + listed[rest])
        order = np.argsort(whole, kind="stable")
        self._piece, self._rest, self._whole = piece, rest, whole = piece[order], rest[order], whole[order]
        log_factorials = gammaln(listed + 1.0).sum(axis=1)
        self._log_ways = log_factorials[whole] - log_factorials[piece] - log_factorials[rest]

        self._levels = []
        first_split, unit = np.searchsorted(whole, np.arange(len(listed) + 1)), np.eye(groups, dtype=np.int16)
        for size in range(2, largest + 1):
            level = slice(up_to[size - 1], up_to[size])
            root = (listed[level] > 0).argmax(axis=1)
            others = rank_of(listed[level] - unit[root])
            row, place = expand(first_split[others + 1] - first_split[others])
            split = first_split[others][row] + place
            with_root = rank_of(listed[rest[split]] + unit[root[row]])
            chosen = sizes[piece[split]] / (size - 1)
            self._levels.append((level, np.flatnonzero(place == 0), split, root[row], with_root, chosen))

    def connected(self, keep: Floats) -> tuple[Floats, Floats]:
        """For chances to keep a tie [batch, group, group]: C [batch, k], and binom(I, J) Q(J, L) for every split."""
        with np.errstate(divide="ignore"):
            log_missed = self.compositions @ np.maximum(np.log1p(-keep), _LOG_OF_ZERO)  # [batch, J, r]: log Q(J, r)
        log_apart = np.tile(self._log_ways, (len(keep), 1))
        for group, members in enumerate(self.compositions.T):
            log_apart += log_missed[:, :, group].take(self._piece, axis=1) * members[self._rest]
        apart, joined = np.exp(log_apart), -np.expm1(log_missed)
        connected = np.ones(log_missed.shape[:2])
        for level, starts, split, root, with_root, chosen in self._levels:
            piece = self._piece[split]
            terms = chosen * apart[:, split] * connected[:, piece] * joined[:, piece, root] * connected[:, with_root]
            connected[:, level] = np.add.reduceat(terms, starts, axis=1)
        return connected, apart

    def density(self, cliques: Floats, keep: Floats) -> Floats:
        """[batch, k] Pieces per node of each composition, from cliques per node [batch, k]."""
        connected, apart = self.connected(keep)
        cells = np.arange(len(keep))[:, None] * len(self.compositions) + self._piece
        sums = np.bincount(cells.ravel(), (cliques[:, self._whole] * apart).ravel(), connected.size)
        return connected * sums.reshape(connected.shape)


@lru_cache(maxsize=2)
def pieces_for(groups: int, largest: int) -> Pieces:
    """The bookkeeping, which successive calls on one model share."""
    return Pieces(groups, largest)
