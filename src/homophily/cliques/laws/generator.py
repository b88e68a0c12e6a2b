"""Random networks that are unions of cliques (section II of the clique paper)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homophily.cliques.laws.one_attribute import Law
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import InputError
from homophily.support.limits import MOST_GENERATED_NODES, MOST_GENERATED_TIES
from homophily.support.pairs import distinct_pairs, pair_keys

_REDRAWS = 200


@dataclass(frozen=True)
class Layer:
    """The cliques of one size: the mean number of ties per node that they give, and the law of their compositions."""

    size: int
    degree: float
    law: Law

    @property
    def density(self) -> float:
        """Cliques per node, M_c / N, from equation (5)."""
        return self.degree / (self.size * (self.size - 1))


def generate(nodes: int, shares: Floats, layers: Sequence[Layer], rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Ties [m, 2], each once, and the nodes' groups [nodes]."""
    members = _apportion(nodes, shares)
    keys: list[Ints] = [np.empty(0, np.int64)]
    for layer in layers:
        count = int(nodes * layer.density + rng.random())  # Rounded at random, so that rare sizes keep their mean.
        cliques = _seat(_compositions(layer, count, members, rng), layer.size, members, rng)
        first, second = np.triu_indices(layer.size, 1)
        keys.append(pair_keys(cliques[:, first], cliques[:, second], nodes).ravel())
    edges = distinct_pairs(np.concatenate(keys), nodes)
    return edges, np.repeat(np.arange(len(shares)), members)


def require_room(nodes: int, degree: float) -> None:
    """Refuse a network that is too large to generate."""
    ties = nodes * degree / 2
    if nodes > MOST_GENERATED_NODES or ties > MOST_GENERATED_TIES:
        raise InputError(
            f"That is {nodes:,} nodes and {ties:,.0f} ties. The limits are {MOST_GENERATED_NODES:,} nodes and "
            f"{MOST_GENERATED_TIES:,} ties."
        )


def _apportion(nodes: int, shares: Floats) -> Ints:
    """Whole group sizes, by largest remainders."""
    members = np.floor(nodes * shares).astype(np.int64)
    members[np.argsort(members - nodes * shares, kind="stable")[: nodes - members.sum()]] += 1
    return members


def _compositions(layer: Layer, count: int, members: Ints, rng: np.random.Generator) -> Ints:
    """Draws from the layer's law, among the compositions that the groups are large enough to fill."""
    drawn, unfit = np.empty((count, len(members)), np.int16), np.arange(count)
    for _ in range(_REDRAWS):
        drawn[unfit] = layer.law.draw(len(unfit), rng)
        unfit = unfit[(drawn[unfit] > members).any(axis=1)]
        if not len(unfit):
            return drawn
    raise InputError(f"{members.sum():,} nodes are too few to fill cliques of {layer.size}. Ask for more nodes.")


def _seat(compositions: Ints, size: int, members: Ints, rng: np.random.Generator) -> Ints:
    """[clique, size] Distinct random people of the right groups, by Floyd's sampling without replacement."""
    count, groups = compositions.shape
    group = np.repeat(np.tile(np.arange(groups, dtype=np.int16), count), compositions.ravel()).reshape(count, size)
    to_fill, ends = compositions.copy(), np.cumsum(members)
    people, rows = np.empty((size, count), np.int64), np.arange(count)
    for seat, own in enumerate(group.T):
        last = ends[own] - to_fill[rows, own]
        to_fill[rows, own] -= 1
        pick = rng.integers(ends[own] - members[own], last, endpoint=True)
        people[seat] = np.where((people[:seat] == pick).any(axis=0), last, pick)
    return people.T
