"""A finished inference as a source of sigmas: one model, or several stacked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from homophily.data.inputs import Unmatched
from homophily.data.wording import counted
from homophily.inference.observed import Observed
from homophily.inference.result import Result
from homophily.inference.ties import INFERRED, Ties, sum_out
from homophily.measures.counterfactuals import evenly_spread, from_ends, people_shares, residential
from homophily.measures.sigma import Estimate, Kind, Sigma
from homophily.support.arrays import Floats, Labels
from homophily.support.errors import InputError, UndefinedError

if TYPE_CHECKING:
    from homophily.inference.measuring import Splitter

FEWEST_REGIONS = 10
FEWEST_PAIRS = 40


def why_unfittable(observed: Observed) -> str | None:
    """Why no model can be fitted to a unit, if none can."""
    regions, pairs = len(observed.regions), len(observed.sci)
    if regions < FEWEST_REGIONS or pairs < FEWEST_PAIRS:
        return (
            f"{counted(regions, 'region')} with {counted(pairs, 'pair')} cannot separate preference from geography, "
            f"which takes at least {FEWEST_REGIONS} regions and {FEWEST_PAIRS} pairs"
        )
    if not (observed.first == observed.second).any():
        return "the SCI has no row of a region with itself, where a large share of all ties are"
    if np.ptp(observed.sci) == 0:
        return "every pair has the same SCI, which says nothing of geography or preference"
    return None


@dataclass(eq=False, repr=False)
class Inference(Estimate):
    """A unit and its fitted models, of which there are none if it cannot be fitted."""

    observed: Observed
    results: tuple[Result, ...]
    weights: Floats
    """The stacking weight of each result."""
    unmatched: Unmatched = field(default_factory=Unmatched)
    sources: dict[str, str] = field(default_factory=dict)
    """What the inputs and the seed were, for the record."""
    _joint_ties: dict[tuple[int, tuple[str, ...]], Ties] = field(default_factory=dict, init=False)

    @property
    def variables(self) -> tuple[str, ...]:
        return self.observed.variables

    @property
    def regions(self) -> Labels:
        return self.observed.regions

    @property
    def best(self) -> Result:
        """The only model, or the one with the largest stacking weight."""
        if not self.results:
            raise UndefinedError(f"No model was fitted: {why_unfittable(self.observed)}.")
        return self.results[int(np.argmax(self.weights))]

    def groups(self, variable: str) -> Labels:
        return self.observed.labels(variable)

    def headcount(self) -> float:
        return float(self.observed.users.sum())

    def why_unidentified(self, variables: Sequence[str], kind: Kind) -> str | None:
        if kind == "residential":
            return None
        if not self.results:
            return f"Not identified: {why_unfittable(self.observed)}."
        # `geographical` leans on the distances only through differences in composition, and its interval shows that.
        reasons = [self.best.unidentified[name] for name in variables if name in self.best.unidentified]
        return f"Not identified: {reasons[0]}." if reasons and kind != "geographical" else None

    def sigma(self, variables: Sequence[str], kind: Kind) -> Sigma:
        if kind == "residential":
            total = self.best.ends[0][0].sum() if self.results else np.nan
            return residential(self.observed.margin(self.observed.users, variables), total / self.headcount() ** 2)
        row = INFERRED.index(kind)
        ends = sum(weight * self._ends(member, variables)[row] for member, weight in self._members(variables).items())
        return self._sigma(np.asarray(ends), variables, kind)

    def sigma_draws(self, variables: Sequence[str], kind: Kind) -> Sigma:
        if kind == "residential":
            return self.sigma(variables, kind)
        # Each stacked model gives its weight's share of the draws.
        members, count = self._members(variables), len(self.best.draws.values)
        edges = np.rint(count * np.cumsum([0, *members.values()])).astype(int)
        runs = [(member, slice(low, high)) for member, low, high in zip(members, edges, edges[1:], strict=False)]
        row = INFERRED.index(kind)
        draws = [self._ties(member, tuple(variables)).draws(row)[run] for member, run in runs if run.stop > run.start]
        return self._sigma(np.concatenate(draws), variables, kind)

    def placebos(self, variables: Sequence[str]) -> dict[str, Sigma]:
        if len(variables) > 1 or not self.results:
            return {}
        sizes = people_shares(self.observed.margin(self.observed.users, ()))
        return {
            name: from_ends(placebo.ends / self.headcount() ** 2, sizes * placebo.shares[:, None, :])
            for name, placebo in self.best.placebos[variables[0]].items()
        }

    def splitter(self, result: Result) -> Splitter:
        """Rebuild what turns a result's parameters into ties."""
        from homophily.inference.estimation import measured_settings
        from homophily.inference.measuring import Splitter
        from homophily.inference.unit import prepare

        unit = prepare(self.observed, result.settings)
        return Splitter.of(self.observed, measured_settings(self.observed, result.settings), unit, result.imputed)

    def _sigma(self, ends: Floats, variables: Sequence[str], kind: Kind) -> Sigma:
        people = people_shares(self.observed.margin(self.observed.users, variables))
        return from_ends(ends / self.headcount() ** 2, evenly_spread(people) if kind == "social" else people)

    def _factor(self, member: int, variables: Sequence[str]) -> int | None:
        factors = self.results[member].settings.factors
        return next((row for row, factor in enumerate(factors) if set(variables) <= set(factor)), None)

    def _members(self, variables: Sequence[str]) -> dict[int, float]:
        """The weights of the results that can give these variables."""
        able = [
            row for row in range(len(self.results)) if len(variables) == 1 or self._factor(row, variables) is not None
        ]
        if not able:
            factors = "; ".join("+".join(factor) for factor in self.best.settings.factors) or "none"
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
        factor = result.settings.factors[row]
        return sum_out(result.ends[row], self.observed.sizes(factor), [factor.index(name) for name in variables])

    def _ties(self, member: int, variables: tuple[str, ...]) -> Ties:
        """Draws of several variables together are too large to keep in every fit, so they are made when asked for."""
        result = self.results[member]
        if len(variables) == 1:
            return result.ties[variables[0]]
        if (member, variables) not in self._joint_ties:
            [self._joint_ties[member, variables]] = self.splitter(result).ties(result.draws, result.ends, [variables])
        return self._joint_ties[member, variables]
