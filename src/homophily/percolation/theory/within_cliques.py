"""Infection inside cliques, exactly: each member's risk, given the others' risks of being infected from elsewhere.

The members who could infect a given one, directly or through others, are a set J, and the rest are a set L. That
happens with chance C(J) Q(L, J): all of J reach the member, and no tie transmits from L to J. Both factors depend only
on how many of each kind the sets hold. So the sum over sets is taken seat by seat, with those counts as its state.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import comb, prod

import numpy as np

from homophily.cliques.laws.roles import Cliques, distinct_rows
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled, subroutine

_LOG_OF_ZERO = -1e4


@dataclass(frozen=True)
class Pattern:
    """Cliques with the same numbers of seats from their commonest class of groups, their next, and so on.

    A class is a set of groups with the same chances of transmission. A kind is a class and a status.

    Attributes:
        counts: Those numbers.
        classes: [shape, len(counts)] The lists of classes that occur.
        shape: [k] Each clique's list.
        roles: [k, size] Its seats, in the order of the classes.
        density: [k] Cliques per node.
    """

    counts: tuple[int, ...]
    classes: Ints
    shape: Ints
    roles: Ints
    density: Floats

    def terms(self, statuses: int) -> int:
        """The number of pairs of sets (J, L) that the tables tell apart."""
        return len(self.classes) * prod(comb(count + 2 * statuses, count) for count in self.counts)

    def split_chances(self, chances: Floats) -> Floats:
        """[shape, kind, split] C(J) Q(L, J) for each kind of member. `chances` is [class, status, class, status]."""
        statuses = chances.shape[1]
        walk, kinds = _walk(self.counts, statuses), len(self.counts) * statuses
        local = chances[self.classes[:, :, None], :, self.classes[:, None, :]].transpose(0, 1, 3, 2, 4)
        local = np.ascontiguousarray(local.reshape(-1, kinds, kinds))
        reached = _all_reach(local, walk.sets, walk.smaller)
        with np.errstate(divide="ignore"):
            log_missed = np.maximum(np.log1p(-local), _LOG_OF_ZERO)
        apart = np.exp(((walk.outside @ log_missed) * walk.sets[walk.inside]).sum(axis=-1))
        return np.ascontiguousarray(reached[:, :, walk.inside] * apart[:, None])

    def add_risks(self, splits: Floats, statuses: Floats, risks: Floats, sums: Floats) -> None:
        """Add to `sums` [role, status] the risk from these cliques, over all seats per node.

        `statuses` [role, status] are the shares of the statuses, and `risks` the risks from other cliques.
        """
        walk = _walk(self.counts, statuses.shape[1])
        arguments = (walk.starts, walk.following, walk.seat_class, self.roles, self.shape, self.density)
        _add_risks(*arguments, splits, statuses, risks, sums)


def patterns_of(cliques: Cliques, role_classes: Ints) -> list[Pattern]:
    """Sort the cliques of one size into patterns."""
    classes = role_classes[cliques.roles]
    alike = (classes[:, :, None] == classes[:, None, :]).sum(axis=2)
    order = np.argsort(classes - alike * (role_classes.max() + 1), axis=1, kind="stable")
    roles, classes = (np.take_along_axis(values, order, 1) for values in (cliques.roles, classes))
    firsts, pattern = distinct_rows(np.diff(classes, axis=1, prepend=-1) != 0)
    found = []
    for first, own in zip(firsts, np.split(np.argsort(pattern), np.cumsum(np.bincount(pattern))[:-1]), strict=True):
        counts = tuple(np.diff(np.flatnonzero(first), append=cliques.size).tolist())
        shapes = distinct_rows(classes[own][:, first])
        found.append(Pattern(counts, *shapes, np.ascontiguousarray(roles[own], np.int32), cliques.density[own]))
    return found


@dataclass(frozen=True)
class _Walk:
    """The states passed as the seats are given a status and put into J or L, one after another.

    Attributes:
        starts: [size + 2] The first state with 0, 1, ... seats placed. The states with all placed are the splits.
        following: [state, status, 2] The next state if the next seat goes to J, and if it goes to L.
        seat_class: [size] The place of each seat's class in the pattern.
        sets: [set, kind] Every possible J, after all that it contains.
        smaller: [set, kind] The set with one fewer of a kind.
        inside: [split] The set J.
        outside: [split, kind] The set L.
    """

    starts: Ints
    following: Ints
    seat_class: Ints
    sets: Ints
    smaller: Ints
    inside: Ints
    outside: Floats


@lru_cache(maxsize=1024)
def _walk(counts: tuple[int, ...], statuses: int) -> _Walk:
    radix = np.repeat(counts, statuses) + 1
    strides, box = np.cumprod(radix) // radix, int(radix.prod())
    seat_class = np.repeat(np.arange(len(counts)), counts)
    states, starts, following = np.zeros(1, np.int64), [0, 1], []  # A state is J + box L, each in mixed radix.
    for own in strides.reshape(-1, statuses)[seat_class]:
        states, places = np.unique(states[:, None, None] + np.outer(own, [1, box]), return_inverse=True)
        following.append(places.reshape(-1, statuses, 2) + starts[-1])
        starts.append(starts[-1] + len(states))
    keys, inside = np.unique(states % box, return_inverse=True)
    sets, outside = (values[:, None] // strides % radix for values in (keys, states // box))
    smaller = np.searchsorted(keys, keys[:, None] - strides)
    steps = np.concatenate(following).astype(np.uint32)
    return _Walk(np.array(starts, np.uint32), steps, seat_class, sets, smaller, inside, outside.astype(float))


@compiled()
def _all_reach(chances: Floats, sets: Ints, smaller: Ints) -> Floats:
    """[shape, kind, set] C(J): the chance that all of a set reach one member of some kind, for `chances` [from, to].

    A search back from that member takes up one found member at a time, and finds those who transmit to it. For each
    set R not yet taken up, `complete` holds the chance of finding everybody, for each part U of R that is unfound.
    The member taken up is of the first kind that has one. No term is negative, so small chances keep their precision.
    """
    kinds, starts = sets.shape[1], np.zeros(len(sets) + 1, np.int64)
    for whole in range(len(sets)):
        starts[whole + 1] = starts[whole] + (sets[whole] + 1).prod()
    complete, reached = np.zeros(starts[-1]), np.zeros((len(chances), kinds, len(sets)))
    complete[0], table = 1, np.empty(np.diff(starts).max())
    for shape in range(len(chances)):
        for whole in range(1, len(sets)):
            filled = starts[whole]
            for taken in range(kinds):
                if sets[whole, taken]:
                    rest = smaller[whole, taken]
                    first, last = 0, starts[rest + 1] - starts[rest]
                    for cell in range(last):
                        table[cell] = complete[starts[rest] + cell]
                    stride = last
                    for kind in range(kinds):
                        stride //= sets[rest, kind] + 1
                        _thin(table[first:last], sets[rest, kind], stride, chances[shape, kind, taken])
                        if kind < taken:
                            first = last - stride
                    for cell in range(first, last):
                        complete[filled] = table[cell]
                        filled += 1
                    reached[shape, taken, whole] = table[last - 1]
    return reached


@subroutine()
def _thin(table: Floats, most: int, stride: int, chance: float) -> None:
    """Along one axis, replace each entry u by its mean over u - Binomial(u, chance), as de Casteljau's rule does."""
    for block in range(0, len(table), stride * (most + 1)):
        for step in range(1, most + 1):
            for cell in range(block + stride * (most + 1) - 1, block + stride * step - 1, -1):
                table[cell] = (1 - chance) * table[cell] + chance * table[cell - stride]


@compiled()
def _add_risks(
    starts: Ints,
    following: Ints,
    seat_class: Ints,
    roles: Ints,
    shape: Ints,
    density: Floats,
    splits: Floats,
    shares: Floats,
    risks: Floats,
    sums: Floats,
) -> None:
    """A forward pass, and a backward pass for each kind, give the risk of every seat without its own.

    Each state holds two weights: of the ways in which J has no case from outside, and of those in which it has one.
    """
    size, statuses = roles.shape[1], shares.shape[1]
    before, after, final = np.empty((starts[-1], 2)), np.empty((starts[-1], 2)), starts[size]
    for clique in range(len(roles)):
        before[:] = 0
        before[0, 0] = 1
        for seat in range(size - 1):
            for status in range(statuses):
                share, risk = shares[roles[clique, seat], status], risks[roles[clique, seat], status]
                for state in range(starts[seat], starts[seat + 1]):
                    inside, outside = following[state, status, 0], following[state, status, 1]
                    clear, hit = share * before[state, 0], share * before[state, 1]
                    before[inside, 0] += clear * (1 - risk)
                    before[inside, 1] += hit + clear * risk
                    before[outside, 0] += clear
                    before[outside, 1] += hit
        for kind in range(splits.shape[1]):
            own_class, own_status = kind // statuses, kind % statuses
            for split in range(splits.shape[2]):
                after[final + split, 0], after[final + split, 1] = splits[shape[clique], kind, split], 0
            for seat in range(size - 1, -1, -1):
                if seat_class[seat] < own_class:
                    break
                role, total = roles[clique, seat], 0.0
                for state in range(starts[seat], starts[seat + 1]):
                    inside = following[state, own_status, 0]
                    total += before[state, 1] * after[inside, 0]
                    total += (before[state, 0] + before[state, 1]) * after[inside, 1]
                    clear = hit = 0.0
                    for status in range(statuses):
                        share, risk = shares[role, status], risks[role, status]
                        inside, outside = following[state, status, 0], following[state, status, 1]
                        clear += share * (after[inside, 0] * (1 - risk) + after[outside, 0])
                        hit += share * (after[inside, 1] + after[inside, 0] * risk + after[outside, 1])
                    after[state, 0], after[state, 1] = clear, hit
                if seat_class[seat] == own_class:
                    sums[role, own_status] += density[clique] * total
