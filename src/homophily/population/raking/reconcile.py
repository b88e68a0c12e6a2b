"""Reconciling margins: finding where two contradict each other, and making the later agree with the earlier."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from homophily.population.raking.constraints import Margin, relative_gap, sum_into_bins
from homophily.population.raking.ipf import fit
from homophily.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Overlap:
    """The finest blocks of cells whose totals two margins both speak of.

    Race x age and age x education overlap in the age bands; margins with no variable in common, in the grand total.

    Attributes:
        earlier: [K] the block of each total of the earlier margin.
        later: [K'] the same for the later margin.
        earlier_whole: [N] whether the earlier margin covers every cell of a block. If not, it gives a lower bound.
        later_whole: [N] the same for the later margin.
    """

    earlier: Ints
    later: Ints
    earlier_whole: Bools
    later_whole: Bools

    @classmethod
    def of(cls, earlier: Margin, later: Margin) -> Overlap:
        """Join the totals that share a cell, and take the connected components."""
        size, first, second = earlier.size + later.size, earlier.bins, later.bins + earlier.size
        in_earlier, in_later = earlier.bins >= 0, later.bins >= 0
        both = in_earlier & in_later
        links = csr_array((np.ones(np.count_nonzero(both)), (first[both], second[both])), shape=(size, size))
        blocks, block = connected_components(links, directed=False)
        earlier_whole = np.bincount(block[second[in_later & ~both]], minlength=blocks) == 0
        later_whole = np.bincount(block[first[in_earlier & ~both]], minlength=blocks) == 0
        return cls(block[: earlier.size], block[earlier.size :], earlier_whole, later_whole)

    def totals(self, earlier: Floats, later: Floats) -> tuple[Floats, Floats]:
        """Each block's total [R, N] by either margin's targets."""
        blocks = len(self.earlier_whole)
        return sum_into_bins(earlier, self.earlier, blocks), sum_into_bins(later, self.later, blocks)

    def gaps(self, first: Floats, second: Floats) -> Floats:
        """The relative contradiction [R, N] between two margins' `totals`."""
        contradicts = np.where(first > second, self.later_whole, self.earlier_whole)
        return relative_gap(first, second) * contradicts


def agree(later: Margin, earlier: Sequence[Margin], seeds: Floats, seed_of: Ints, tolerance: float) -> Margin:
    """Rake a margin's own targets to the totals that it shares with earlier margins, which agree among themselves.

    It keeps its proportions inside each block. A block that it leaves empty, though an earlier margin has people
    there, takes the seed's proportions. Where one of two margins covers only part of a block and yet counts more than
    the other, the part is given its share of the seed.
    """
    prior = sum_into_bins(seeds, later.bins, later.size)
    prior = np.where(prior > 0, prior, 1e-9 * (prior.max() or 1.0))
    targets, shared = later.targets, []
    for margin in earlier:
        overlap = Overlap.of(margin, later)
        theirs, ours = overlap.totals(margin.targets, targets)
        their_seed, our_seed = overlap.totals(sum_into_bins(seeds, margin.bins, margin.size), prior)
        exact = overlap.earlier_whole & overlap.later_whole
        ratio = np.divide(our_seed, their_seed, out=np.ones_like(our_seed), where=~exact & (their_seed > 0))
        goal = np.where(overlap.gaps(theirs, ours) > 0, theirs * ratio[seed_of], ours)
        block = overlap.later
        shares = np.divide(targets, ours[:, block], out=(prior / our_seed[:, block])[seed_of], where=ours[:, block] > 0)
        targets = shares * goal[:, block]
        shared.append(Margin(np.where(exact[block], block, -1), theirs * exact))
    if len(shared) > 1:
        # Agreeing with one margin can undo the agreement with another.
        targets = fit(targets, np.arange(len(targets)), shared, max(tolerance / 100, 1e-14)).counts
    return Margin(later.bins, targets)
