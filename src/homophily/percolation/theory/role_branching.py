"""Bond percolation on a clique model with any degrees: transmission with the same chance in both directions."""

from collections.abc import Sequence

import numpy as np

from homophily.cliques.laws.roles import RoleModel
from homophily.percolation.theory.transmission import Transmission
from homophily.support.arrays import Floats, Ints


class RoleBranching:
    """The methods of `Branching`, for one or more models with the same people."""

    def __init__(self, models: Sequence[RoleModel], groups: int) -> None:
        self._shares = models[0].shares
        self._theories = [Transmission(model, np.ones((groups, 1))) for model in models]

    def radius(self, keep: Floats, model: Ints) -> Floats:
        """[batch] The spectral radius for `keep` [batch, 2, group, group], each with its `model` [batch]."""
        return np.array([self._theories[own].reproduction_number(each) for each, own in zip(keep, model, strict=True)])

    def giants(self, keep: Floats) -> Floats:
        """[giant, group] Each group's share in each giant component of the first model, largest first, or zeros."""
        return np.array([self._theories[0].by_group(inside)[:-1, 0] for inside in self._components(keep)])

    def largest(self, keep: Floats) -> tuple[float, Floats]:
        """The share of all nodes in the largest giant component, and of each group [group]."""
        theory, inside = self._theories[0], self._components(keep)[0]
        return float(self._shares @ inside[:, 0] / theory.taking_part(keep)), theory.by_group(inside)[:-1, 0]

    def _components(self, keep: Floats) -> list[Floats]:
        """For each giant component, the chance [profile, 1] of being in it."""
        inside, parts = self._theories[0].risks(keep), self._theories[0].parts(keep)
        sizes = np.bincount(parts, self._shares * inside[:, 0])
        order = np.argsort(-sizes, kind="stable")[: max(np.count_nonzero(sizes), 1)]
        return [inside * (parts == part)[:, None] for part in order]
