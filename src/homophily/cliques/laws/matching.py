"""Random networks from a model of roles: people are matched to seats, as in the configuration model.

In a small network, rounding leaves some roles with more seats than holders, and some with too few holders to avoid
repeated ties. Those seats go to others of the same pool: the roles of one group in cliques of one size.
"""

import numpy as np

from homophily.cliques.laws.roles import RoleModel
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled, subroutine
from homophily.support.pairs import distinct_pairs, pair_keys

_SWEEPS = 30
"""The most times that a seat with a repeated tie is offered an exchange within its role, and then within its pool."""


def match_seats(nodes: int, model: RoleModel, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Ties [m, 2], each once, and the nodes' groups [nodes]."""
    profile = _systematic_sample(model.shares, nodes, rng)
    layers = [
        each.roles[_systematic_sample(each.density, nodes * float(each.density.sum()), rng)] for each in model.layers
    ]
    held = model.seats[profile].tocoo()
    counts = rng.poisson(held.data) if model.poisson else held.data.astype(np.int64)
    holders, held_roles = (np.repeat(values, counts) for values in held.coords)
    if not len(holders) or not any(map(len, layers)):
        return np.empty((0, 2), np.int64), model.groups[profile]

    roles, pools = np.concatenate([layer.ravel() for layer in layers]), _pools(model)
    by_role, order = _shuffled_within(roles, rng), _shuffled_within(held_roles, rng)
    people, ordered = np.empty(len(roles), np.int64), roles[by_role]
    people[by_role] = holders[order[_holder_of_each(ordered, held_roles[order], pools)]]

    sizes = np.repeat([layer.shape[1] for layer in layers], [len(layer) for layer in layers])
    cliques = np.repeat(np.column_stack([np.cumsum(sizes) - sizes, np.cumsum(sizes)]), sizes, axis=0)
    partners = np.array([_runs(ordered, np.arange(len(pools))), _runs(pools[ordered], pools)])
    _separate(people, cliques, roles, by_role, partners, nodes, rng)
    keys = []
    for layer, members in zip(layers, np.split(people, np.cumsum([layer.size for layer in layers])[:-1]), strict=True):
        one, other = (members.reshape(layer.shape)[:, seats].ravel() for seats in np.triu_indices(layer.shape[1], 1))
        keys.append(pair_keys(one, other, nodes)[one != other])
    return distinct_pairs(np.concatenate(keys), nodes), model.groups[profile]


def _systematic_sample(weights: Floats, count: float, rng: np.random.Generator) -> Ints:
    """Places in `weights`, each as often as its weight says, rounded up or down at random."""
    start = rng.random()
    points = (np.arange(int(count + 1 - start)) + start) / count
    return np.minimum(np.searchsorted(np.cumsum(weights) / weights.sum(), points, side="right"), len(weights) - 1)


def _shuffled_within(keys: Ints, rng: np.random.Generator) -> Ints:
    """An order that sorts `keys`, and is random among equal ones."""
    shuffled = rng.permutation(len(keys))
    return shuffled[np.argsort(keys.astype(np.min_scalar_type(keys.max()))[shuffled], kind="stable")]


def _pools(model: RoleModel) -> Ints:
    """[role] Each role's pool. Roles are numbered by size and then by group, so these rise."""
    first_of_size = np.isin(np.arange(len(model.role_groups)), [layer.roles.min() for layer in model.layers])
    return np.cumsum(first_of_size | (np.diff(model.role_groups, prepend=0) != 0))


def _runs(ordered: Ints, keys: Ints) -> Ints:
    """[2, key] Where the run of each key starts in `ordered`, and its length."""
    lengths = np.bincount(ordered, minlength=keys.max(initial=0) + 1)
    return np.array([(np.cumsum(lengths) - lengths)[keys], lengths[keys]])


def _holder_of_each(seats: Ints, holders: Ints, pools: Ints) -> Ints:
    """[seat] A place in `holders`. Both are lists of roles, in order.

    A seat takes a holder of its role, or else a spare one of its pool, or else one that has a seat already.
    """
    turn, (first, count) = np.arange(len(seats)) - _runs(seats, seats)[0], _runs(holders, seats)
    places = np.minimum(first + turn % np.maximum(count, 1), len(holders) - 1)
    empty = np.flatnonzero(turn >= count)
    spare = np.flatnonzero(np.bincount(places[turn < count], minlength=len(holders)) == 0)
    own = pools[seats[empty]]
    turn, (first, count) = np.arange(len(own)) - _runs(own, own)[0], _runs(pools[holders[spare]], own)
    places[empty[turn < count]] = spare[(first + turn)[turn < count]]
    return places


@compiled()
def _separate(
    people: Ints, cliques: Ints, roles: Ints, by_role: Ints, partners: Ints, nodes: int, rng: np.random.Generator
) -> None:
    """Exchange `people` [seat], so that few ties are loops or repeats. An exchange is kept unless it loses ties.

    `cliques` [seat, 2] bounds the seats of each seat's clique. `partners` [stage, 2, role] are runs of `by_role`.
    """
    copies, clashing = {-1: 0}, np.zeros(len(people), np.bool_)
    for seat in range(len(people)):
        clashing[seat] = _count_ties(copies, people, seat, cliques[seat, 0], seat, nodes, 1) > 0
    for sweep in range(2 * _SWEEPS):
        first, count = partners[sweep // _SWEEPS, 0], partners[sweep // _SWEEPS, 1]
        for clash in np.flatnonzero(clashing):
            seat = int(clash)
            other = by_role[first[roles[seat]] + int(rng.random() * count[roles[seat]])]
            start, end, other_start, other_end = (
                cliques[seat, 0],
                cliques[seat, 1],
                cliques[other, 0],
                cliques[other, 1],
            )
            before = _count_ties(copies, people, seat, start, end, nodes, -1)
            if not before or start == other_start:
                clashing[seat] = _count_ties(copies, people, seat, start, end, nodes, 1) > 0
                continue
            before += _count_ties(copies, people, other, other_start, other_end, nodes, -1)
            for _ in range(2):  # The second exchange undoes the first.
                people[seat], people[other] = people[other], people[seat]
                own = _count_ties(copies, people, seat, start, end, nodes, 1)
                theirs = _count_ties(copies, people, other, other_start, other_end, nodes, 1)
                if own + theirs <= before:
                    clashing[seat], clashing[other] = own > 0, theirs > 0
                    break
                _count_ties(copies, people, seat, start, end, nodes, -1)
                _count_ties(copies, people, other, other_start, other_end, nodes, -1)


@subroutine()
def _count_ties(copies: dict[int, int], people: Ints, seat: int, first: int, last: int, nodes: int, step: int) -> int:
    """Add or remove the ties from a seat to the seats `first:last`, and return how many are loops or repeats."""
    clashes = 0
    for other in range(first, last):
        if other != seat:
            key = min(people[seat], people[other]) * nodes + max(people[seat], people[other])
            before = copies.get(key, 0)
            copies[key] = before + step
            clashes += people[seat] == people[other] or min(before, before + step) > 0
    return clashes
