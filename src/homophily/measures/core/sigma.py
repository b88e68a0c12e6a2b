"""Sigma, the mixing matrix by region: the one type that every source of data ends as."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from homophily.support.arrays import Floats, Ints

type Kind = Literal["total", "social", "geographical", "residential"]
KINDS: tuple[Kind, ...] = ("total", "social", "geographical", "residential")


def quotient(numerator: Floats | float, denominator: Floats | float, empty: float = 0.0) -> Floats:
    """Divide, giving `empty` wherever the denominator is not positive."""
    positive = np.greater(denominator, 0)
    if positive.all():
        return np.divide(numerator, denominator)
    return np.where(positive, numerator / np.where(positive, denominator, 1.0), empty)


class Rows(NamedTuple):
    """The `ego`, `alters` and `row_weights` of some of a sigma's regions."""

    ego: Floats
    alters: Floats
    weights: Floats


@dataclass(frozen=True)
class Sigma:
    """Ties by ego region, ego group and alter group: equation (3) of the geo paper.

    Leading axes hold bootstrap, null or posterior draws, and broadcast among the fields.
    """

    ties: Floats
    """[..., regions, groups, groups]: the share of all tie ends. Sums to 1 over the last three axes."""
    people: Floats
    """[..., regions, groups]: the share of all people. Sums to 1 over the last two axes."""
    density: Floats
    """[...]: the chance that two random people are tied; NaN where the source does not tell."""
    self_pairs: ClassVar[Floats | float] = 0.0
    """[groups]: the share of all tie ends that join a person to themselves, where a model of a finite network says."""

    @cached_property
    def ego(self) -> Floats:
        """[..., regions, groups]: each cell's share of all tie ends."""
        return np.einsum("...b->...", self.ties, dtype=float)

    @cached_property
    def alters(self) -> Floats:
        """[..., regions, groups or 1, groups]: the groups of an ego's contacts, as shares. All 0 without contacts."""
        return quotient(self.ties, self.ego[..., None])

    @cached_property
    def row_weights(self) -> Floats:
        """[..., regions, groups or 1]: the share of all tie ends that each row of `alters` stands for."""
        return self.ego

    @cached_property
    def reach(self) -> Floats:
        """[..., regions, groups]: the share of all tie ends that lead from a region to an alter group."""
        return np.einsum("...ab->...b", self.ties, dtype=float)

    @cached_property
    def alter_shares(self) -> Floats:
        """[..., groups]: each group's share of all alters, which is whom everyone meets under random mixing."""
        return self.reach.sum(-2)

    @cached_property
    def group_shares(self) -> Floats:
        """[..., groups]: each group's share of all people."""
        return self.people.sum(-2)

    @property
    def shape(self) -> tuple[int, ...]:
        """The batch axes, regions and groups."""
        return self.ego.shape

    def rows(self, regions: slice = slice(None)) -> Rows:
        """A run of regions."""
        return Rows(self.ego[..., regions, :], self.alters[..., regions, :, :], self.row_weights[..., regions, :])

    def by_group_pair(self, values: Floats) -> Floats:
        """Sum `values`, shaped like `alters`, over regions with each ego cell's weight: [..., groups, groups]."""
        return np.einsum("...ra,...rab->...ab", self.ego, values)

    def mixing(self) -> Floats:
        """[..., groups, groups]: the share of all tie ends, by ego group and alter group."""
        return self.by_group_pair(self.alters)

    def ties_of(self, regions: Ints, groups: Ints) -> Floats:
        """[..., cells, groups]: the `ties` of some (region, ego group) cells."""
        return self.ties[..., regions, groups, :]

    def take(self, draws: slice) -> Sigma:
        """Some of the draws on a single leading axis."""
        return Sigma(_take(self.ties, 3, draws), _take(self.people, 2, draws), _take(self.density, 0, draws))


class Ambiphilous(Sigma):
    """A sigma in which the groups of a region all meet the same mix of people, held as [regions, groups].

    Residential, kernel and geographical sigmas are of this sort. `ties` is built only if something asks for it.
    """

    def __init__(
        self, ego: Floats, met: Floats, people: Floats, density: Floats, self_pairs: Floats | float = 0.0
    ) -> None:
        """`ego` and `people` are as in `Sigma`. `met` [..., regions, groups] holds the shares that a resident meets."""
        self.__dict__.update(ego=ego, alters=met[..., None, :], people=people, density=density, self_pairs=self_pairs)

    @cached_property
    def ties(self) -> Floats:
        return self.ego[..., None] * self.alters

    @cached_property
    def row_weights(self) -> Floats:
        return self.ego.sum(-1, keepdims=True)

    @cached_property
    def reach(self) -> Floats:
        return self.row_weights * self.alters[..., 0, :]

    def by_group_pair(self, values: Floats) -> Floats:
        return self.ego.swapaxes(-1, -2) @ values[..., 0, :]

    def ties_of(self, regions: Ints, groups: Ints) -> Floats:
        return self.ego[..., regions, groups, None] * self.alters[..., regions, 0, :]

    def take(self, draws: slice) -> Sigma:
        ego, met, people = (_take(field, 2, draws) for field in (self.ego, self.alters[..., 0, :], self.people))
        return Ambiphilous(ego, met, people, _take(self.density, 0, draws))


class Residential(Ambiphilous):
    """The sigma of M_RI, in which people meet only their own region, and all have the same degree.

    It holds the counts alone. Taking the index of a large table run by run then needs no second array of its size.
    """

    def __init__(self, counts: Floats, density: Floats) -> None:
        self.__dict__.update(counts=counts, density=density)

    counts: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return self.counts.shape

    @cached_property
    def alter_shares(self) -> Floats:
        return quotient(self._group_sizes, self._group_sizes.sum(-1, keepdims=True))

    def rows(self, regions: slice = slice(None)) -> Rows:
        people = self.counts[..., regions, :] * quotient(1.0, self._group_sizes.sum(-1))[..., None, None]
        sizes = people.sum(-1, keepdims=True)
        return Rows(people, quotient(people, sizes)[..., None, :], sizes)

    @cached_property
    def _group_sizes(self) -> Floats:
        return self.counts.sum(-2)

    @cached_property
    def _all(self) -> Rows:
        return self.rows()

    ego = people = reach = property(lambda self: self._all.ego)
    alters = property(lambda self: self._all.alters)
    row_weights = property(lambda self: self._all.weights)


def _take(field: Floats, own_axes: int, draws: slice) -> Floats:
    return field[draws] if np.ndim(field) > own_axes and len(field) > 1 else field
