"""Predictive stacking (Yao and others 2018): the ties of several fitted models, as their weighted mixture."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from homophily.inference.analysis.model_fit import ModelFit
from homophily.inference.analysis.tie_ends import INFERRED, TieEnds
from homophily.inference.space.observed import Observed, Places, SmallAreas
from homophily.measures.core.pooling import sum_out
from homophily.measures.core.sigma import Kind
from homophily.support.arrays import Floats
from homophily.support.errors import InputError


@dataclass(eq=False)
class Stack:
    """An analysis unit and its fitted models, of which there are none if it cannot be fitted."""

    observed: Observed
    results: tuple[ModelFit, ...]
    weights: Floats
    """The stacking weight of each result."""
    areas: SmallAreas | None = None
    _joint_ties: dict[tuple[int, tuple[str, ...]], TieEnds] = field(default_factory=dict, init=False)

    @property
    def places(self) -> Places:
        """The regions that are measured."""
        return self.areas or self.observed

    @property
    def best(self) -> ModelFit:
        """The only model, or the one with the largest weight."""
        return self.results[int(np.argmax(self.weights))]

    @property
    def has_affinity(self) -> bool:
        """Whether a model was fitted, and allowed for place affinity."""
        return bool(self.results) and not self.best.options.is_ecological

    def ends(self, variables: Sequence[str], kind: Kind) -> Floats:
        """[regions, groups, groups]: the estimate's tie ends."""
        members, row = self._members(variables), INFERRED.index(kind)
        return np.asarray(sum(weight * self._ends(member, variables)[row] for member, weight in members.items()))

    def draws(self, variables: Sequence[str], kind: Kind) -> Floats:
        """[draws, regions, groups, groups]. Each model gives its weight's share of the draws."""
        members, row = self._members(variables), INFERRED.index(kind)
        edges = np.rint(len(self.best.draws.values) * np.cumsum([0, *members.values()])).astype(int)
        runs = zip(members, edges, edges[1:], strict=False)
        return np.concatenate(
            [self._ties(m, tuple(variables)).draws(row)[low:high] for m, low, high in runs if high > low]
        )

    def with_users(self, places: Places) -> Stack:
        """The best model's preferences, among the users of `places` in place of those of the measured regions."""
        from homophily.inference.individual.finished import with_users

        observed, result = with_users(self.observed, places, self.best)
        return Stack(observed, (result,), np.ones(1), places if isinstance(places, SmallAreas) else None)

    def _factor(self, member: int, variables: Sequence[str]) -> int | None:
        factors = self.results[member].options.factors
        return next((row for row, factor in enumerate(factors) if set(variables) <= set(factor)), None)

    def _members(self, variables: Sequence[str]) -> dict[int, float]:
        """The weights of the results that can give these variables."""
        able = [
            row for row in range(len(self.results)) if len(variables) == 1 or self._factor(row, variables) is not None
        ]
        if not able:
            factors = "; ".join("+".join(factor) for factor in self.best.options.factors) or "none"
            raise InputError(
                f"Variables are measured together only if they share a factor, and {' and '.join(variables)} do not. "
                f"This fit's factors are: {factors}. Refit with `factors=`."
            )
        weights = self.weights[able] + 1e-12
        return dict(zip(able, weights / weights.sum(), strict=True))

    def _ends(self, member: int, variables: Sequence[str]) -> Floats:
        result, row = self.results[member], self._factor(member, variables)
        if len(variables) == 1 or row is None:
            return result.ties[variables[0]].ends
        factor = result.options.factors[row]
        return sum_out(result.ends[row], self.observed.sizes(factor), [factor.index(name) for name in variables])

    def _ties(self, member: int, variables: tuple[str, ...]) -> TieEnds:
        """Draws of several variables together are too large to keep in every fit, so they are made when asked for."""
        result = self.results[member]
        if len(variables) == 1:
            return result.ties[variables[0]]
        if (member, variables) not in self._joint_ties:
            self._joint_ties[member, variables] = self._measured(result, variables)
        return self._joint_ties[member, variables]

    def _measured(self, result: ModelFit, variables: tuple[str, ...]) -> TieEnds:
        from homophily.inference.analysis.splitter import Splitter
        from homophily.inference.individual.finished import joint_ties

        if result.options.is_ecological:
            return Splitter.rebuilt(self.observed, result).ties(result.draws, result.ends, [variables])[0]
        return joint_ties(self.observed, self.areas, result, variables)
