"""A fit or a study as a source of sigmas. It brings its own draws."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homophily.measures.core.counterfactuals import evenly_spread, from_ends, people_shares, residential
from homophily.measures.core.resampling import Measured
from homophily.measures.core.sigma import Kind, Sigma
from homophily.measures.sources.base import BATCH_CELLS, Plan, Statistic, TieSource
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.support.arrays import Floats, Labels
from homophily.support.errors import InputError
from homophily.support.wording import listing


class Estimate(ABC):
    """A source whose sigma is inferred rather than observed: a fit, or a study of many fits.

    `variables` names one variable or several. The groups of several are their combinations, the last varying fastest.
    """

    @property
    @abstractmethod
    def variables(self) -> tuple[str, ...]:
        """The names of the variables."""

    @property
    @abstractmethod
    def regions(self) -> Labels:
        """The ids of the regions, in the order of sigma's region axis."""

    @abstractmethod
    def groups(self, variable: str) -> Labels:
        """The labels of one variable's groups."""

    @abstractmethod
    def users(self, variables: Sequence[str]) -> Floats:
        """[regions, groups]: the people who can have ties."""

    @abstractmethod
    def tie_ends(self, variables: Sequence[str], kind: Kind) -> Floats:
        """[regions, groups, groups]: the point estimate of any kind but `residential`."""

    @abstractmethod
    def drawn_tie_ends(self, variables: Sequence[str], kind: Kind) -> Floats:
        """[draws, regions, groups, groups]: draws that carry its uncertainty."""

    @abstractmethod
    def total_tie_ends(self) -> float:
        """Twice the number of ties; NaN if no model was fitted."""

    @abstractmethod
    def placebos(self, variables: Sequence[str]) -> dict[str, Sigma]:
        """`social` sigmas refitted on made-up compositions, by type of placebo, on one leading axis."""

    @abstractmethod
    def why_unidentified(self, variables: Sequence[str], kind: Kind) -> str | None:
        """Why the data cannot give this result, as a sentence, or None if they can."""

    @abstractmethod
    def headcount(self) -> float:
        """How many people the shares in sigma are shares of."""

    def why_undetermined(self, variables: Sequence[str], kind: Kind) -> str | None:
        """Why the data give only a range for this result, as a sentence, or None if they give an estimate too."""
        return None

    def reports_means(self) -> bool:
        """Whether an index's estimate is its mean over the draws, and not its value at the expected ties.

        That is needed where the draws let regions differ from the model, which adds segregation either way.
        """
        return False

    def sigma(self, variables: Sequence[str], kind: Kind) -> Sigma:
        """The point estimate."""
        if kind == "residential":
            return residential(self.users(variables), self.total_tie_ends() / self.headcount() ** 2)
        return self._sigma(self.tie_ends(variables, kind), variables, kind)

    def sigma_draws(self, variables: Sequence[str], kind: Kind) -> Sigma:
        """Its draws, on one leading axis. `residential` is exact, and has no such axis."""
        if kind == "residential":
            return self.sigma(variables, kind)
        return self._sigma(self.drawn_tie_ends(variables, kind), variables, kind)

    def _sigma(self, ends: Floats, variables: Sequence[str], kind: Kind) -> Sigma:
        people = people_shares(self.users(variables))
        return from_ends(ends / self.headcount() ** 2, evenly_spread(people) if kind == "social" else people)


@dataclass
class EstimateSource(TieSource):
    """One variable of a fit or study, or the combinations of several. It brings its own draws."""

    estimate: Estimate
    variables: Sequence[str]
    has_own_draws = True

    def __post_init__(self) -> None:
        self._sigmas: dict[Kind, Sigma] = {}
        self._latest: dict[Kind, list[Sigma]] = {}

    def sigma(self, kind: Kind) -> Sigma:
        if kind not in self._sigmas:
            self._sigmas[kind] = self.estimate.sigma(self.variables, kind)
        return self._sigmas[kind]

    def headcount(self) -> float:
        return self.estimate.headcount()

    def why_unidentified(self, kind: Kind) -> str | None:
        return self.estimate.why_unidentified(self.variables, kind)

    def why_undetermined(self, kind: Kind) -> str | None:
        return self.estimate.why_undetermined(self.variables, kind)

    def measure(self, statistic: Statistic, kinds: Sequence[Kind], plan: Plan) -> dict[Kind, Measured]:
        found = {}
        for kind in kinds:
            draws = _of_draws(statistic, self._draws(kind))
            is_mean = plan.of_indices and kind != "residential" and self.estimate.reports_means()
            value = draws.mean(axis=0, dtype=float) if is_mean else statistic(self.sigma(kind))
            found[kind] = Measured(value, draws, posterior=True, undetermined=self.why_undetermined(kind) or "")
        return found

    def placebos(self, statistic: Statistic) -> dict[str, Floats]:
        return {name: _of_draws(statistic, batches) for name, batches in self._placebos.items()}

    def _draws(self, kind: Kind) -> list[Sigma]:
        """One kind's draws in batches. They are large, so only the latest kind's are kept."""
        if kind not in self._latest:
            self._latest.clear()
            self._latest[kind] = _batches(self.estimate.sigma_draws(self.variables, kind))
        return self._latest[kind]

    @cached_property
    def _placebos(self) -> dict[str, list[Sigma]]:
        placebos = self.estimate.placebos(self.variables)
        return {name: _batches(sigma) for name, sigma in placebos.items() if all(sigma.shape)}


def _batches(sigma: Sigma) -> list[Sigma]:
    if len(sigma.shape) == 2:
        return [sigma]
    count, regions, groups = sigma.shape
    batch = max(1, BATCH_CELLS // (regions * groups**2))
    return [sigma.take(slice(at, at + batch)) for at in range(0, count, batch)]


def _of_draws(statistic: Statistic, batches: Sequence[Sigma]) -> Floats:
    """A statistic of every draw. A sigma without a leading axis is a single draw."""
    if len(batches) == 1 and len(batches[0].shape) == 2:
        return statistic(batches[0])[None]
    return np.concatenate([statistic(batch) for batch in batches])


def estimate_subjects(estimate: Estimate, selection: Selection, needs: Needs) -> Iterator[Subject]:
    """One subject for each variable."""
    selection.allow_only("a fit or study", "group", "joint", "regions", "max_unmatched")
    for chosen in selection.variable_sets([name for name in estimate.variables if name not in needs.crossed]):
        variables = (*needs.crossed, *chosen)
        unknown = [name for name in variables if name not in estimate.variables]
        if unknown or len(set(variables)) < len(variables):
            cause = f"has no variable {unknown[0]!r}" if unknown else "cannot cross a variable with itself"
            raise InputError(f"The fit {cause}. Its variables are {listing(estimate.variables, 20)}.")
        yield Subject(
            source=EstimateSource(estimate, variables),
            variables=variables,
            groups=tuple(estimate.groups(name) for name in variables),
            regions=estimate.regions,
        )
