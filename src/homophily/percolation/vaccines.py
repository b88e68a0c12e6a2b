"""Vaccines: who has had one, and what it does to the chance of infection along a tie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.ids import find_groups
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import InputError
from homophily.support.options import as_names, number, numbers
from homophily.support.wording import listing

type Coverage = float | Mapping[Any, float] | None
"""The share vaccinated: one number for everybody, or a number for each group that has any."""
type Efficacy = float | Sequence[float] | None
"""Against infection, or a pair: against infection, and against transmission by those who are infected all the same."""
STATUSES = ("unvaccinated", "vaccinated")


@dataclass(frozen=True)
class Vaccine:
    """A vaccine, and who has had it.

    Attributes:
        coverage: [group + 1] The share vaccinated in each group, and last among the people without a label.
        factors: [infector's status, target's status] What it leaves of the chance of infection.
    """

    coverage: Floats
    factors: Floats

    @classmethod
    def read(
        cls, groups: Sequence[Any], coverage: Coverage, efficacy: Efficacy, remaining: Any, vaccinated: Any
    ) -> Vaccine:
        """From the options of the public functions. Who is vaccinated must be said, and how well it works."""
        factors = read_factors(efficacy, remaining)
        if coverage is None and vaccinated is None:
            if factors is not None:
                named = f", or which of the groups {listing(groups, 20)} are `vaccinated`" * bool(len(groups))
                raise InputError(f"Say who has had the vaccine: give its `coverage`{named}.")
            return cls(np.zeros(len(groups) + 1), np.ones((2, 2)))
        if factors is None:
            raise InputError("Say how well the vaccine works, with `efficacy`: 1 is a perfect one.")
        if coverage is not None and vaccinated is not None:
            raise InputError("Give `coverage` or `vaccinated`, not both. A vaccinated group has a coverage of 1.")
        shares = np.zeros(len(groups) + 1)
        if vaccinated is not None:
            shares[named_groups(vaccinated, groups, "vaccinated")] = 1
        elif isinstance(coverage, Mapping | pd.Series):
            given = dict(coverage)
            each = [number(share, f"The coverage of {label!r}", 0, 1) for label, share in given.items()]
            shares[named_groups(list(given), groups, "coverage")] = each
        else:
            shares[:] = number(coverage, "coverage", 0, 1)
        return cls(shares, factors)


def read_factors(efficacy: Efficacy, remaining: Any) -> Floats | None:
    """[infector's status, target's status] What a vaccine leaves of the chance of infection; None without one."""
    if efficacy is not None and remaining is not None:
        raise InputError("`efficacy` and `remaining` both say how well the vaccine works. Give one of them.")
    if remaining is not None:
        left = numbers(remaining, "remaining")
        if left.shape != (2,) or left.min() < 0 or left.max() > 1:
            raise InputError(
                "remaining must be two numbers from 0 to 1: the transmission left between a vaccinated and an "
                f"unvaccinated person, and between two vaccinated. It is {remaining!r}."
            )
        return np.array([[1, left[0]], [left[0], left[1]]])
    if efficacy is None:
        return None
    given = numbers(efficacy, "efficacy")
    if given.shape not in ((), (1,), (2,)) or given.min() < 0 or given.max() > 1:
        raise InputError(
            "efficacy must be a number from 0 to 1, against infection, or two: against infection and against "
            f"transmission. It is {efficacy!r}."
        )
    against_infection, against_transmission = np.append(given, 0)[:2]
    return np.outer([1, 1 - against_transmission], [1, 1 - against_infection])


def named_groups(names: Any, groups: Sequence[Any], option: str) -> Ints:
    """The places of the groups that an option names."""
    if not len(groups):
        raise InputError(f"`{option}` names groups, so it needs `group`, the nodes' column of groups.")
    places = find_groups(as_names(names), groups, f"`{option}`")
    if len(set(places.tolist())) < len(places):
        raise InputError(f"`{option}` names a group twice: {listing(as_names(names), 20)}.")
    return places


def status_rows(groups: Sequence[Any], members: Floats | Ints) -> tuple[pd.DataFrame, Ints]:
    """The rows of a result, and the cell of `members` [group + 1, status] that each but the last describes.

    There is a row for each group and status that has people, and a last for everybody. People without a label count
    only there, unless nobody has one. The columns are `group`, `status` and `share`.
    """
    shown = members > 0
    shown[: len(groups), 0] |= ~shown[: len(groups)].any(axis=1)
    shown[-1] &= not len(groups) and shown[-1, 1]
    group, status = np.nonzero(shown)
    labels = [*groups, None]
    columns = {
        "group": pd.Series([*(labels[place] for place in group), None], dtype=object),
        "status": [*(STATUSES[place] for place in status), "all"],
        "share": np.append(members[shown] / members.sum(), 1),
    }
    return pd.DataFrame(columns), np.flatnonzero(shown)
