"""Clique networks with any degrees, in the terms of Karrer and Newman (2010).

A role is a kind of seat: one in a clique of a certain size, for a person of a certain class. People differ in how many
seats of each role they hold, and cliques in the roles of their seats. People and seats of one role are matched at
random.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from homophily.cliques.laws.generator import Layer
from homophily.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Cliques:
    """The cliques of one size: the `roles` [k, size] of each kind's seats, and its `density` [k] per node."""

    roles: Ints
    density: Floats

    @property
    def size(self) -> int:
        """The number of members."""
        return self.roles.shape[1]


@dataclass(frozen=True)
class RoleModel:
    """A random network, as the theory and the generator take it. People who are alike share a profile.

    Attributes:
        shares: [profile] The shares of the nodes.
        groups: [profile] Their groups.
        seats: [profile, role] How many seats one person holds.
        poisson: Whether those numbers are the means of Poisson distributions. Otherwise they are exact.
        role_groups: [role] The group of those who hold each role.
        layers: The cliques of each size.
    """

    shares: Floats
    groups: Ints
    seats: sparse.csr_array
    poisson: bool
    role_groups: Ints
    layers: Sequence[Cliques]


def poisson_roles(shares: Floats, layers: Sequence[Layer], activity: Sequence[Floats]) -> RoleModel:
    """The model in which a group's seats go to its members in proportion to their activity.

    `activity` has, for each group, equally common levels with a mean of 1. A single level gives the paper's model.
    """
    count, cliques, seats = len(shares), [], np.zeros((len(shares), len(shares) * len(layers)))
    for place, layer in enumerate(layers):
        compositions, chances = layer.law.support()
        members = np.repeat(np.tile(np.arange(count), len(chances)), compositions.ravel()).reshape(-1, layer.size)
        cliques.append(Cliques(members + place * count, layer.density * chances))
        per_node = cliques[-1].density @ compositions
        seats[np.arange(count), np.arange(count) + place * count] = per_node / np.where(shares > 0, shares, 1)
    levels = np.array([len(own) for own in activity])
    groups = np.repeat(np.arange(count), levels)
    means = sparse.csr_array(sparse.diags_array(np.concatenate(activity)) @ sparse.csr_array(seats)[groups])
    return RoleModel((shares / levels)[groups], groups, means, True, np.tile(np.arange(count), len(layers)), cliques)


def distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    """The different rows in order, and each row's place among them. Several times as fast as `np.unique(axis=0)`."""
    order = np.lexsort(rows.T[::-1])
    ordered, places = rows[order], np.empty(len(rows), np.int64)
    new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))[: len(rows)]
    places[order] = np.cumsum(new) - 1
    return ordered[new], places


def observed_roles(cover: Mapping[int, Ints], groups: Ints, classes: Ints) -> RoleModel:
    """The model that keeps each person's number of cliques of each size, and the classes that meet in each clique.

    `cover` has the members [k, size] of the cliques of each size. A class [person] lies within one group [person].
    """
    layers, holders, seats, role_groups = [], [], [], []
    group_of_class = np.zeros(classes.max() + 1, np.int64)
    group_of_class[classes] = groups
    for members in cover.values():
        present = np.bincount(classes[members].ravel(), minlength=len(group_of_class)) > 0
        roles = (np.cumsum(present) - 1 + sum(map(len, role_groups)))[classes[members]]
        kinds, kind = distinct_rows(np.sort(roles, axis=1))
        layers.append(Cliques(kinds, np.bincount(kind) / len(groups)))
        holders.append(members.ravel())
        seats.append(roles.ravel())
        role_groups.append(group_of_class[present])
    places = np.concatenate(holders), np.concatenate(seats)
    held = sparse.csr_array((np.ones(len(places[0])), places), shape=(len(groups), sum(map(len, role_groups))))
    return RoleModel(np.full(len(groups), 1 / len(groups)), groups, held, False, np.concatenate(role_groups), layers)
