"""Directed percolation on an infinite clique network with any degrees (Karrer and Newman 2010; Kenah and Robins 2007).

The unknowns are, for each role and status, the risk that a person is infected within one clique in which they hold
that role. A person's other cliques are independent of it, which closes the equations.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigs

from homophily.cliques.laws.roles import RoleModel
from homophily.percolation.theory.branching import ACROSS, WITHIN
from homophily.percolation.theory.within_cliques import Pattern, patterns_of
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import InputError
from homophily.support.fixed_point import fixed_point

MOST_CLIQUE_TERMS = 200_000_000
"""Pairs of sets of members, over all the different cliques of a model."""

_INFINITESIMAL = 1e-100
"""At risks this small the equations are linear."""
_IMPORTED = 1e-15
"""A trace of infection from outside. It removes the solution without any cases, and is lost in the rounding."""
_DECIMALS = 8
_KRYLOV_VECTORS = 20


class Transmission:
    """Outbreaks on a model whose groups are each split at random into statuses, such as unvaccinated and vaccinated.

    A type is a group and a status, numbered `group * statuses + status`. Every method takes `chances` that a tie
    transmits, [from type, to type], which need not be symmetric. With a leading axis of 2 they are for ties within
    cliques of three or more, and for the others.

    Args:
        model: The network model.
        statuses: [group, status] The shares of each group. Each row adds up to 1.
    """

    def __init__(self, model: RoleModel, statuses: Floats) -> None:
        self._model, self._statuses = model, statuses
        self._role_statuses = np.ascontiguousarray(statuses[model.role_groups], dtype=float)
        seats = model.seats.tocoo()
        self._holder, self._role = seats.coords
        held = model.shares[self._holder] * seats.data
        totals = np.bincount(self._role, held, len(model.role_groups))
        self._seats_per_node = np.where(totals > 0, totals, 1)[:, None]
        entries = (held / self._seats_per_node[self._role, 0], (self._role, np.arange(len(held))))
        self._mean_by_role = sparse.csr_array(entries, shape=(len(totals), len(held)))
        members = np.bincount(model.groups, model.shares, len(statuses))
        self._part_of_group = model.shares / np.where(members > 0, members, 1)[model.groups]
        self._patterns: dict[tuple[int, bytes], list[Pattern]] = {}

    def reproduction_number(self, chances: Floats) -> float:
        """The factor by which cases grow from one clique to the next. Large outbreaks are possible above 1."""
        step, unknowns = self._step(chances), self._role_statuses.size

        def generation(cases: Floats) -> Floats:
            return step(_INFINITESIMAL * cases.ravel()) / _INFINITESIMAL

        start = generation(generation(np.ones(unknowns)))
        if not start.any():
            return 0.0
        if unknowns <= _KRYLOV_VECTORS:
            return float(np.abs(np.linalg.eigvals([generation(unit) for unit in np.eye(unknowns)])).max())
        operator = LinearOperator((unknowns, unknowns), generation, dtype=float)
        return float(eigs(operator, 1, which="LR", v0=start, tol=1e-11, return_eigenvectors=False, rng=0)[0].real)

    def final_size(self, chances: Floats) -> Floats:
        """[group, status] The part of each type that a large outbreak infects.

        Parts of the network that cannot infect each other each have their own outbreak.
        """
        by_group = [
            np.bincount(self._model.groups, self._part_of_group * risks, len(self._statuses))
            for risks in self.risks(chances).T
        ]
        return np.column_stack(by_group)

    def outbreak_chance(self, chances: Floats) -> Floats:
        """[group, status] The chance that one case of each type starts a large outbreak."""
        return self.final_size(np.swapaxes(chances, -1, -2))

    def risks(self, chances: Floats) -> Floats:
        """[profile, status] The chance of being infected in a large outbreak."""
        step = self._step(chances)
        risks = np.ones(self._role_statuses.size)
        if len(risks):

            def log_step(logs: Floats) -> Floats:
                return np.log(np.maximum(step(np.exp(np.minimum(logs, 0))), 0) + _IMPORTED)

            risks = np.exp(fixed_point(log_step, np.log(risks), 1e-10, "The size of the outbreak"))
        hazards = self._model.seats @ self._hazards(risks.reshape(self._role_statuses.shape))
        return np.round(-np.expm1(-hazards), _DECIMALS)

    def _hazards(self, risks: Floats) -> Floats:
        """[role, status] What each seat adds to minus the logarithm of a person's chance to escape."""
        return risks if self._model.poisson else -np.log1p(-np.minimum(risks, 1 - _IMPORTED))

    def _from_other_cliques(self, risks: Floats) -> Floats:
        """[role, status] The risk that the holder of a seat is infected elsewhere."""
        hazards = self._hazards(risks)
        elsewhere = (self._model.seats @ hazards).take(self._holder, axis=0)
        if not self._model.poisson:
            elsewhere -= hazards.take(self._role, axis=0)
        return self._mean_by_role @ -np.expm1(-elsewhere)

    def _step(self, chances: Floats) -> Callable[[Floats], Floats]:
        """The map from the risks within cliques, flattened, to those one generation of cliques later."""
        groups, statuses = self._statuses.shape
        scopes = np.broadcast_to(chances, (2, groups * statuses, groups * statuses))
        tables = []
        for scope, own in enumerate(scopes.reshape(2, groups, statuses, groups, statuses).astype(float)):
            sent, received = own.reshape(groups, -1), own.transpose(2, 3, 0, 1).reshape(groups, -1)
            _, first, classes = np.unique(np.hstack([sent, received]), axis=0, return_index=True, return_inverse=True)
            between = own[first][:, :, first]
            patterns = self._patterns_for(scope, classes.ravel())
            tables += [(pattern, pattern.split_chances(between)) for pattern in patterns]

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
            layers = [layer for layer in self._model.layers if (WITHIN if layer.size > 2 else ACROSS) == scope]
            found = [pattern for layer in layers for pattern in patterns_of(layer, classes[self._model.role_groups])]
            terms = sum(pattern.terms(self._statuses.shape[1]) for pattern in found)
            if terms > MOST_CLIQUE_TERMS:
                raise InputError(
                    f"With different chances for {classes.max() + 1} groups, the theory for cliques of up to "
                    f"{layers[-1].size} needs {terms:.1e} terms, and the limit is {MOST_CLIQUE_TERMS:.1e}. Fit with a "
                    "lower max_size, give more groups the same chances, or simulate."
                )
            self._patterns[key] = found
        return self._patterns[key]
