"""What an infection spreads over: each person's outgoing arcs, and the types that set the chance along an arc."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from homophily.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Arcs:
    """The arcs from person i are those from `start[i]` to `start[i + 1]`. An undirected tie is two arcs.

    Attributes:
        start: [n + 1]
        target: [arcs] The person at the far end.
        weight: [arcs] An arc of weight w is w arcs.
        scope: [arcs] Which matrix of chances applies.
        tie: [arcs] The row of the tie that the arc comes from.
        ties: The number of those rows.
    """

    start: Ints
    target: Ints
    weight: Floats
    scope: Ints
    tie: Ints
    ties: int

    @classmethod
    def of(cls, ends: Ints, people: int, weights: Floats | None, directed: bool, scopes: Ints | None = None) -> Arcs:
        """The arcs of the ties `ends` [m, 2]. Loops and ties of weight 0 carry nothing, and are left out."""
        weights = np.ones(len(ends)) if weights is None else np.asarray(weights, float)
        tie = np.flatnonzero((ends[:, 0] != ends[:, 1]) & (weights > 0))
        source, target = ends[tie, 0], ends[tie, 1]
        if not directed:
            source, target, tie = np.append(source, target), np.append(target, source), np.append(tie, tie)
        places = np.arange(len(tie))
        by_source = sparse.csr_array((np.ones(len(tie), bool), (source, places)), shape=(people, len(tie)))
        tie, target = tie[by_source.indices], target[by_source.indices].astype(np.uint32)
        scope = np.zeros(len(tie), np.uint8) if scopes is None else scopes[tie].astype(np.uint8)
        return cls(by_source.indptr.astype(np.int64), target, weights[tie], scope, tie, len(ends))

    @property
    def people(self) -> int:
        """Their number."""
        return len(self.start) - 1


@dataclass(frozen=True)
class Types:
    """Each person's type, such as vaccinated or not, which may be drawn anew for each simulation.

    Attributes:
        fixed: [n] The types before any are drawn.
        lotteries: Pairs of some people and a number: so many of them, at random, get type 1.
    """

    fixed: Ints | Bools
    lotteries: Sequence[tuple[Ints, int]] = ()

    def draw(self, rng: np.random.Generator) -> Ints:
        """[n] The types in one simulation."""
        types = self.fixed.astype(np.uint32)
        for people, winners in self.lotteries:
            types[rng.choice(people, winners, replace=False, shuffle=False)] = 1
        return types


def hazards_of(chances: Floats) -> Floats:
    """The cumulative hazards h that give these chances: an arc of weight w passes with chance 1 - exp(-w h)."""
    with np.errstate(divide="ignore"):
        return -np.log1p(-np.asarray(chances, float))


def generators(rng: np.random.Generator, draws: int, batch: int) -> list[tuple[np.random.Generator, int]]:
    """A generator and a number of draws for each batch. Threads take whole batches, so their number changes nothing."""
    sizes = np.diff([*range(0, draws, batch), draws]).tolist()
    return list(zip(rng.spawn(len(sizes)), sizes, strict=True))
