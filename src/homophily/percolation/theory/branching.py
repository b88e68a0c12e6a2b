"""Percolation on the paper's clique model, as a branching process with one type for each group.

After percolation the network is again a union of random cliques: the pieces. A node of group a is in a Poisson number
of pieces of composition J, with mean w(J) J_a / n_a, where w counts pieces per node.
"""

from collections.abc import Sequence

import numpy as np

from homophily.cliques.laws.generator import Layer
from homophily.percolation.theory.pieces import pieces_for
from homophily.support.arrays import Floats, Ints

WITHIN, ACROSS = range(2)
"""A keep array is [..., 2, group, group]: for ties within cliques of three or more, and for the others."""
CRITICAL = 1 + 1e-12
"""A spectral radius must exceed this to percolate; exactly 1 does not."""
_CELLS_AT_ONCE = 4_000_000


class Branching:
    """The theory for one or more models, each a list of layers, with the same group `shares`."""

    def __init__(self, shares: Floats, models: Sequence[Sequence[Layer]]) -> None:
        self._shares = np.where(shares > 0, shares, 1)  # Nothing reaches an empty group, whatever it is divided by.
        self._pieces = pieces_for(len(shares), max([2, *(layer.size for model in models for layer in model)]))
        self._members = self._pieces.compositions.astype(float)
        sizes = self._members.sum(axis=1)
        self._dyads = sizes == 2
        self._cliques, chances = np.zeros((len(models), len(sizes))), {}
        for row, model in zip(self._cliques, models, strict=True):
            for layer in model:
                own = sizes == layer.size
                if id(layer.law) not in chances:
                    chances[id(layer.law)] = np.exp(layer.law.log_probability(self._pieces.compositions[own]))
                row[own] += layer.density * chances[id(layer.law)]

    def _density(self, keep: Floats, model: Ints) -> Floats:
        """[batch, k] w(J). Lone nodes are miscounted, and reach nobody."""
        cliques = self._cliques[model]
        density = self._pieces.density(cliques * ~self._dyads, keep[:, WITHIN])
        dyads = self._pieces.compositions[self._dyads] > 0
        first, second = dyads.argmax(axis=1), len(self._shares) - 1 - dyads[:, ::-1].argmax(axis=1)
        density[:, self._dyads] += cliques[:, self._dyads] * keep[:, ACROSS, first, second]
        return density

    def _contacts(self, density: Floats) -> Floats:
        """[..., a, b] Ordered pairs of an a and a b in one piece, per node: n_a times the next-generation matrix."""
        weighted = density[..., None] * self._members
        contacts, own = weighted.swapaxes(-1, -2) @ self._members, np.arange(len(self._shares))
        contacts[..., own, own] = (weighted * (self._members - 1)).sum(axis=-2)
        return contacts

    def radius(self, keep: Floats, model: Ints) -> Floats:
        """[batch] The spectral radius for `keep` [batch, 2, group, group], each with its `model` [batch].

        It equals that of B in equation (20), whose rank is the number of groups.
        """
        at_once, radii = _CELLS_AT_ONCE // (self._pieces.splits + self._members.size) + 1, []
        for first in range(0, len(keep), at_once):
            part = slice(first, first + at_once)
            radii.append(_radius(self._contacts(self._density(keep[part], model[part])), self._shares))
        return np.concatenate(radii)

    def giants(self, keep: Floats) -> Floats:
        """[giant, group] Each group's share that lies in each giant component of the first model, largest first.

        Groups that no kept tie joins can each have their own. Without any, there is one row of zeros.
        """
        density = self._density(keep[None], np.zeros(1, int))[0]
        contacts, giants = self._contacts(density), []
        for block in _blocks(contacts > 0):
            if _radius(contacts[np.ix_(block, block)], self._shares[block]) > CRITICAL:
                own = (density > 0) & (self._members[:, block].sum(axis=1) > 1)
                giants.append(np.zeros(len(self._shares)))
                giants[-1][block] = _survival(density[own], self._members[own][:, block], self._shares[block])
        giants.sort(key=lambda reached: -reached @ self._shares)
        return np.array(giants or [np.zeros(len(self._shares))])

    def largest(self, keep: Floats) -> tuple[float, Floats]:
        """The share of all nodes in the largest giant component, and of each group [group]."""
        reached = self.giants(keep)[0]
        return float(reached @ self._shares), reached


def _radius(contacts: Floats, shares: Floats) -> Floats:
    return np.linalg.eigvalsh(contacts / np.sqrt(np.outer(shares, shares)))[..., -1]


def _blocks(joined: np.ndarray) -> list[Ints]:
    """The sets of groups that are joined, directly or not."""
    reach = joined | np.eye(len(joined), dtype=bool)
    for _ in range(len(joined).bit_length()):
        reach = reach @ reach
    leader = reach.argmax(axis=1)
    return [np.flatnonzero(leader == group) for group in np.unique(leader)]


def _survival(density: Floats, members: Floats, shares: Floats) -> Floats:
    """The positive root of y_a = 1 - exp(-sum_J w(J) J_a / n_a (1 - prod_b (1 - y_b)^(J_b - [a = b]))).

    It is solved for t = -log(1 - y), in which the right side is concave and bounded. So Newton's method falls to the
    root from that bound without overshooting.
    """
    rates = density[:, None] * members / shares  # [J, a]
    hazard = rates.sum(axis=0)
    for _ in range(200):
        others = np.where(members > 0, (members @ hazard)[:, None] - hazard, 0)
        escaped = rates * np.exp(-others)
        slope = escaped.T @ members
        np.fill_diagonal(slope, (escaped * (members - 1)).sum(axis=0))
        step = np.linalg.solve(np.eye(len(shares)) - slope, hazard + (rates * np.expm1(-others)).sum(axis=0))
        hazard = np.maximum(hazard - step, 0)
        if step.max() < 1e-14 * (1 + hazard.max()):
            break
    return -np.expm1(-hazard)
