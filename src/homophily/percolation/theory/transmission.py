"""Directed percolation on an infinite clique network with any degrees (Karrer and Newman 2010; Kenah and Robins 2007).

The unknowns are, for each role and status, the risk that a person is infected within one clique in which they hold
that role. A person's other cliques are independent of it, which closes the equations.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from homophily.cliques.laws.roles import Cliques, RoleModel, distinct_rows
from homophily.percolation.theory.branching import ACROSS, WITHIN
from homophily.percolation.theory.monotone import growth_at_zero, largest_fixed_point
from homophily.percolation.theory.within_cliques import Pattern, patterns_of
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled
from homophily.support.errors import InputError
from homophily.support.limits import MOST_CLIQUE_TERMS

_SURE = 1 - 1e-15


class Transmission:
    """Outbreaks on a model whose groups are each split at random into statuses, such as unvaccinated and vaccinated.

    A type is a group and a status, numbered `group * statuses + status`. Every method takes `chances` that a tie
    transmits, [from type, to type], which need not be symmetric. With a leading axis of 2 they are for ties within
    cliques of three or more, and for the others.

    People without a label take part where the chances are the same for all groups. Otherwise they are left out, as in a
    simulation on the network.

    Args:
        model: The network model.
        statuses: [group, status] The shares of each group. Results are 0 for a status that nobody has.
        unlabelled: [status] The same for people without a label. By default they are like the others on average.

    Attributes:
        people: [group + 1, status] Each type's share of all nodes, and last those of the people without a label.
    """

    def __init__(self, model: RoleModel, statuses: Floats, unlabelled: Floats | None = None) -> None:
        self._model, self._members = model, np.bincount(model.groups, model.shares, len(statuses) + 1)
        if unlabelled is None:
            unlabelled = self._members[:-1] @ statuses / self._members[:-1].sum()
        statuses = np.vstack([statuses, unlabelled]).astype(float)
        self.people = self._members[:, None] * statuses
        self._held = np.flatnonzero(self.people.any(axis=0))
        self._role_statuses = np.ascontiguousarray(statuses[model.role_groups][:, self._held])
        seats = model.shares @ model.seats
        self._seats_per_node = np.where(seats > 0, seats, 1)[:, None]
        self._patterns: dict[tuple[int, bytes], list[Pattern]] = {}
        self._parts: dict[bytes, Ints] = {}

    def reproduction_number(self, chances: Floats) -> float:
        """The factor by which cases grow from one clique to the next. Large outbreaks are possible above 1."""
        return growth_at_zero(self._step(chances), self._role_statuses.size)

    def final_size(self, chances: Floats) -> Floats:
        """[group, status] The part of each type that a large outbreak infects.

        Parts of the network that cannot infect each other each have their own outbreak.
        """
        return self.by_group(self.risks(chances))[:-1]

    def cases(self, chances: Floats) -> Floats:
        """[group + 1, status] The `people` whom a large outbreak infects."""
        return self.people * self.by_group(self.risks(chances))

    def outbreak_chance(self, chances: Floats) -> Floats:
        """[group, status] The chance that one case of each type starts a large outbreak."""
        return self.final_size(np.swapaxes(chances, -1, -2))

    def risks(self, chances: Floats) -> Floats:
        """[profile, status] The chance of being infected in a large outbreak."""
        risks = largest_fixed_point(self._step(chances), self._role_statuses.size)
        hazards = np.zeros((len(self._model.shares), self.people.shape[1]))
        hazards[:, self._held] = self._model.seats @ self._hazards(risks.reshape(self._role_statuses.shape))
        return -np.expm1(-hazards)

    def by_group(self, risks: Floats) -> Floats:
        """[group + 1, status] The means of `risks` [profile, status], with the people without a label last."""
        sums = [np.bincount(self._model.groups, self._model.shares * own, len(self._members)) for own in risks.T]
        return np.column_stack(sums) / np.where(self._members > 0, self._members, 1)[:, None]

    def taking_part(self, chances: Floats) -> float:
        """The share of the nodes that is not left out at these chances."""
        return 1 if _alike(self._scopes(chances)) else 1 - self._members[-1]

    def parts(self, chances: Floats) -> Ints:
        """[profile] A number for each part of the network that no transmitting tie joins to the rest."""
        model, transmits = self._model, self._padded(chances).any(axis=(2, 4))
        if transmits.tobytes() not in self._parts:
            holder, role = model.seats.nonzero()
            links = [np.column_stack([role, holder + len(model.role_groups)])]
            for layer in model.layers:
                pairs = layer.roles[:, np.column_stack(np.triu_indices(layer.size, 1))].reshape(-1, 2)
                own = transmits[_scope_of(layer)]
                links.append(pairs[(own | own.T)[*model.role_groups[pairs].T]])
            ends, count = np.concatenate(links), sum(model.seats.shape)
            graph = sparse.csr_array((np.ones(len(ends), bool), ends.T), shape=(count, count))
            self._parts[transmits.tobytes()] = connected_components(graph, directed=False)[1][len(model.role_groups) :]
        return self._parts[transmits.tobytes()]

    def _hazards(self, risks: Floats) -> Floats:
        """[role, status] What each seat adds to minus the logarithm of a person's chance to escape."""
        return risks if self._model.poisson else -np.log1p(-np.minimum(risks, _SURE))

    def _from_other_cliques(self, risks: Floats) -> Floats:
        """[role, status] The risk that the holder of a seat is infected elsewhere."""
        model, seats = self._model, self._model.seats
        arguments = (seats.indptr.astype(np.int64), seats.indices.astype(np.int64), seats.data, model.shares)
        return _risks_elsewhere(*arguments, self._hazards(risks), float(not model.poisson)) / self._seats_per_node

    def _scopes(self, chances: Floats) -> Floats:
        """[scope, group, status, group, status]"""
        groups, statuses = len(self.people) - 1, self.people.shape[1]
        scopes = np.broadcast_to(np.asarray(chances, dtype=float), (2, groups * statuses, groups * statuses))
        return scopes.reshape(2, groups, statuses, groups, statuses)[:, :, self._held][..., self._held]

    def _padded(self, chances: Floats) -> Floats:
        """`_scopes` with one more group, the people without a label."""
        scopes, widths = self._scopes(chances), [(0, 0), (0, 1), (0, 0), (0, 1), (0, 0)]
        return np.pad(scopes, widths, mode="edge") if _alike(scopes) else np.pad(scopes, widths)

    def _step(self, chances: Floats) -> Callable[[Floats], Floats]:
        """The map from the risks within cliques, flattened, to those one generation of cliques later."""
        tables = []
        for scope, own in enumerate(self._padded(chances)):
            sent, received = own.reshape(len(own), -1), own.transpose(2, 3, 0, 1).reshape(len(own), -1)
            classes = distinct_rows(np.hstack([sent, received]))[1]
            firsts = np.sort(np.unique(classes, return_index=True)[1])
            patterns = self._patterns_for(scope, np.argsort(classes[firsts])[classes])
            tables += [(pattern, pattern.split_chances(own[firsts][:, :, firsts])) for pattern in patterns]

        def step(risks: Floats) -> Floats:
            elsewhere = self._from_other_cliques(risks.reshape(self._role_statuses.shape))
            sums = np.zeros(self._role_statuses.shape)
            for pattern, splits in tables:
                pattern.add_risks(splits, self._role_statuses, elsewhere, sums)
            return (sums / self._seats_per_node).ravel()

        return step

    def _patterns_for(self, scope: int, classes: Ints) -> list[Pattern]:
        key = (scope, classes.tobytes())
        if key not in self._patterns:
            layers = [layer for layer in self._model.layers if _scope_of(layer) == scope]
            found = [pattern for layer in layers for pattern in patterns_of(layer, classes[self._model.role_groups])]
            terms = sum(pattern.terms(len(self._held)) for pattern in found)
            if terms > MOST_CLIQUE_TERMS:
                raise InputError(
                    f"At these chances, the theory for cliques of up to {layers[-1].size} needs {terms:.1e} terms, and "
                    f"the limit is {MOST_CLIQUE_TERMS:.1e}. Fit with a lower max_size, give more groups the same "
                    "chances, or simulate."
                )
            self._patterns[key] = found
        return self._patterns[key]


def _scope_of(layer: Cliques) -> int:
    return WITHIN if layer.size > 2 else ACROSS


def _alike(scopes: Floats) -> bool:
    """Whether chances [scope, group, status, group, status] do not depend on the groups."""
    return bool((scopes == scopes[:, :1, :, :1]).all())


@compiled()
def _risks_elsewhere(start: Ints, roles: Ints, seats: Floats, shares: Floats, hazards: Floats, own: float) -> Floats:
    """[role, status] Over all seats per node, the risk from their holders' seats less the `own` one.

    The other roles are summed from both sides, since taking one from the total would lose the small risks.
    """
    sums, later = np.zeros(hazards.shape), np.empty(np.diff(start).max() + 1)
    for status in range(hazards.shape[1]):
        for profile in range(len(shares)):
            first, count = start[profile], start[profile + 1] - start[profile]
            later[count] = earlier = 0.0
            for place in range(count - 1, 0, -1):
                later[place] = later[place + 1] + seats[first + place] * hazards[roles[first + place], status]
            for place in range(count):
                role, held = roles[first + place], seats[first + place]
                elsewhere = earlier + (held - own) * hazards[role, status] + later[place + 1]
                sums[role, status] -= shares[profile] * held * np.expm1(-elsewhere)
                earlier += held * hazards[role, status]
    return sums
