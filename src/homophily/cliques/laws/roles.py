"""Clique networks with any degrees, in the terms of Karrer and Newman (2010).

A role is a kind of seat: one in a clique of a certain size, for a person of a certain class. People differ in how many
seats of each role they hold, and cliques in the roles of their seats. People and seats of one role are matched at
random.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logsumexp, softmax

from homophily.cliques.index import pairs_among
from homophily.support.arrays import Floats, Ints
from homophily.support.entropy_dual import match_moments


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
        groups: [profile] Their groups. People without a label have the number after the last group.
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


def poisson_roles(shares: Floats, layers: Sequence[tuple[Ints, Floats]], activity: Sequence[Floats]) -> RoleModel:
    """The model in which a group's seats go to its members in proportion to their activity.

    A layer is the compositions [k, group] of one size, and their cliques per node [k]. `activity` has, for each group,
    equally common levels with a mean of 1. A single level gives the paper's model.
    """
    count, cliques, seats = len(shares), [], np.zeros((len(shares), len(shares) * len(layers)))
    for place, (compositions, density) in enumerate(layers):
        own = np.arange(count) + place * count
        members = np.repeat(np.tile(own, len(density)), compositions.ravel()).reshape(len(density), -1)
        cliques.append(Cliques(members, density))
        seats[np.arange(count), own] = density @ compositions / np.where(shares > 0, shares, 1)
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
    group_of_class = np.zeros(classes.max() + 1, np.int64)
    group_of_class[classes] = groups
    layers, role_groups = [], np.empty(0, np.int64)
    role_of = np.empty((len(group_of_class), len(cover)), np.int64)
    columns = [classes.astype(np.min_scalar_type(classes.max()))]  # Narrow integers sort several times as fast.
    for place, members in enumerate(cover.values()):
        present = np.bincount(classes[members].ravel(), minlength=len(group_of_class)) > 0
        role_of[:, place] = np.cumsum(present) - 1 + len(role_groups)
        role_groups = np.append(role_groups, group_of_class[present])
        roles = role_of[classes[members], place].astype(np.min_scalar_type(len(role_groups)))
        kinds, kind = distinct_rows(np.sort(roles, axis=1))
        layers.append(Cliques(kinds.astype(np.int64), np.bincount(kind) / len(groups)))
        held = np.bincount(members.ravel(), minlength=len(groups))
        columns.append(held.astype(np.min_scalar_type(held.max())))
    profiles, profile = distinct_rows(np.column_stack(columns))
    own_class, counts = profiles[:, 0], profiles[:, 1:]
    holder, layer = counts.nonzero()
    entries = (counts[holder, layer].astype(float), (holder, role_of[own_class[holder], layer]))
    seats = sparse.csr_array(entries, shape=(len(profiles), len(role_groups)))
    return RoleModel(np.bincount(profile) / len(groups), group_of_class[own_class], seats, False, role_groups, layers)


def alike_pairs(cliques: Cliques, role_groups: Ints, groups: int) -> tuple[Floats, Floats]:
    """[k] Each kind of clique's pairs within one group, and its pairs among all members who have a group."""
    members = role_groups[cliques.roles]
    labelled = members < groups
    equal = (members[:, :, None] == members[:, None, :]).sum(axis=2)
    return ((equal - 1) * labelled).sum(axis=1) / 2, pairs_among(labelled.sum(axis=1))


def tilted(cliques: Cliques, role_groups: Ints, groups: int, same: float) -> Cliques:
    """The cliques nearest in relative entropy that offer the same seats, but have this share of same-group pairs.

    Raises:
        ConvergenceError: No weights on these kinds of clique give that share.
    """
    kinds, total = len(cliques.density), cliques.density.sum()
    alike, pairs = alike_pairs(cliques, role_groups, groups)
    places = np.repeat(np.arange(kinds), cliques.size), np.unique(cliques.roles, return_inverse=True)[1].ravel()
    seats = sparse.csr_array((np.full(cliques.roles.size, 1 / cliques.size), places))
    statistics = sparse.hstack([seats, ((alike - same * pairs) / pairs_among(cliques.size))[:, None]], format="csr")

    def log_weights(parameters: Floats) -> Floats:
        return np.log(cliques.density) + statistics @ parameters

    def moments(parameters: Floats) -> tuple[float, Floats, Floats]:
        chances = softmax(log_weights(parameters))
        mean, products = chances @ statistics, statistics.T @ sparse.diags_array(chances) @ statistics
        return float(logsumexp(log_weights(parameters))), mean, products.toarray() - np.outer(mean, mean)

    target = np.append(cliques.density @ seats / total, 0)
    parameters = match_moments(moments, target, np.zeros(len(target)))
    return Cliques(cliques.roles, total * softmax(log_weights(parameters)))
