"""The ties of all units together, on one scale and with counterfactuals at the composition of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from homophily.data.wording import listing
from homophily.inference.ties import INFERRED, Ties, sum_out
from homophily.measures.counterfactuals import evenly_spread, from_ends, people_shares, residential
from homophily.measures.sigma import Estimate, Kind, Sigma
from homophily.support.arrays import Floats, Labels
from homophily.support.errors import InputError

type Variables = tuple[str, ...]


@dataclass(frozen=True)
class Measurement:
    """One variable, or the combinations of several, in every region."""

    users: Floats
    """[regions, groups]"""
    ties: Ties
    placebos: dict[str, Floats]
    """By type of placebo, `social` tie ends [refits, regions, groups, groups] at the composition of the whole."""


@dataclass(eq=False, repr=False)
class National(Estimate):
    """A finished study as a source of sigmas."""

    columns: dict[str, np.ndarray]
    """By region: `region`, `unit`, `lat`, `lon`, `users`, and the columns of larger areas."""
    measurements: dict[Variables, Measurement]
    manifest: dict[str, Any]
    """What `manifest.json` holds."""

    @property
    def variables(self) -> Variables:
        return tuple(self.manifest["groups"])

    @property
    def regions(self) -> Labels:
        return self.columns["region"]

    def groups(self, variable: str) -> Labels:
        return np.array(self.manifest["groups"][variable], dtype=object)

    def headcount(self) -> float:
        return float(self.columns["users"].sum())

    def why_unidentified(self, variables: Sequence[str], kind: Kind) -> str | None:
        lacking = [name for name in variables if name in self.manifest["unidentified"]]
        if not lacking or kind in ("geographical", "residential"):
            return None
        return f"Not identified: the regions are too few or too alike by {lacking[0]} for totals to show preference."

    def sigma(self, variables: Sequence[str], kind: Kind) -> Sigma:
        ends = self.measurements[self._stored(variables)].ties.ends
        if kind == "residential":
            return residential(self._users(variables), ends[0].sum() / self.headcount() ** 2)
        return self._sigma(ends[INFERRED.index(kind)], variables, kind)

    def sigma_draws(self, variables: Sequence[str], kind: Kind) -> Sigma:
        if kind == "residential":
            return self.sigma(variables, kind)
        return self._sigma(self.measurements[self._stored(variables)].ties.draws(INFERRED.index(kind)), variables, kind)

    def placebos(self, variables: Sequence[str]) -> dict[str, Sigma]:
        found = self.measurements[self._stored(variables)].placebos
        return {name: self._sigma(ends, variables, "social") for name, ends in found.items()}

    def _stored(self, variables: Sequence[str]) -> Variables:
        """The order in which these variables were measured."""
        for stored in self.measurements:
            if sorted(stored) == sorted(variables):
                return stored
        raise InputError(
            f"This study did not measure {' and '.join(variables)} together; it has "
            f"{listing(map(' x '.join, self.measurements), 20)}. Name a pair under `results.within_group` and rerun."
        )

    def _layout(self, variables: Sequence[str]) -> tuple[list[int], list[int]]:
        stored = self._stored(variables)
        return [len(self.groups(name)) for name in stored], [stored.index(name) for name in variables]

    def _users(self, variables: Sequence[str]) -> Floats:
        users, (sizes, order) = self.measurements[self._stored(variables)].users, self._layout(variables)
        return users.reshape(-1, *sizes).transpose(0, *np.add(order, 1)).reshape(users.shape)

    def _sigma(self, ends: Floats, variables: Sequence[str], kind: Kind) -> Sigma:
        if tuple(variables) not in self.measurements:
            ends = sum_out(ends, *self._layout(variables))
        people = people_shares(self._users(variables))
        return from_ends(ends / self.headcount() ** 2, evenly_spread(people) if kind == "social" else people)
