"""Epidemics on the clique model, as percolation (Rizi et al., section IV.3).

An infection passes along a tie with chance `transmissibility`, independently of other ties. A vaccine multiplies that
by `remaining = (f_I, f_v)`: by f_I between a vaccinated and an unvaccinated person, and by f_v between two vaccinated.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.index import lowest_homophily
from homophily.cliques.model import CliqueModel, require_model
from homophily.data.ids import find_groups
from homophily.percolation.theory.crossing import first_positive
from homophily.percolation.thresholds import find_thresholds, spectral_radius, theory_of
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.options import number, numbers
from homophily.support.wording import listing

_MARGIN = 1e-6
"""Coverage is tried this close to 0 and 1, where both groups still exist."""


def _vaccine(model: CliqueModel, remaining: Sequence[float] | None, vaccinated: Any) -> tuple[Bools, Floats]:
    """Which groups are vaccinated, and the factor on transmission [group, group]."""
    require_model(model)
    protected = np.zeros(len(model.groups), bool)
    if remaining is None:
        if vaccinated is not None:
            raise InputError("Say how well the vaccine works, with `remaining`: (0, 0) is a perfect one.")
        return protected, np.ones((len(protected),) * 2)
    factors = numbers(remaining, "remaining")
    if factors.shape != (2,) or factors.min() < 0 or factors.max() > 1:
        raise InputError(
            "remaining must be two numbers from 0 to 1: the transmission left between a vaccinated and an "
            f"unvaccinated person, and between two vaccinated. It is {remaining!r}."
        )
    if vaccinated is None and len(protected) != 2:
        raise InputError(f"Say which of the groups {listing(model.groups, 20)} are `vaccinated`.")
    named = vaccinated if isinstance(vaccinated, list | tuple | set) else [vaccinated]
    protected[1 if vaccinated is None else find_groups(named, model.groups, "`vaccinated`")] = True
    if vaccinated is None and not isinstance(model.groups, pd.RangeIndex):
        note(f"The second group, {model.groups[1]!r}, is taken as vaccinated. Name another with `vaccinated`.")
    return protected, np.append(1, factors)[np.add.outer(protected, protected, dtype=int)]


def reproduction_number(
    model: CliqueModel, transmissibility: float, *, remaining: Sequence[float] | None = None, vaccinated: Any = None
) -> float:
    """The number of people whom a typical early case infects, directly or through others of the same clique.

    Large outbreaks are possible exactly when it exceeds 1.

    Args:
        model: The contact network.
        transmissibility: The chance that an infection passes along a tie between unvaccinated people.
        remaining: The part of it left (between a vaccinated and an unvaccinated person, between two vaccinated): f_I
            and f_v. `(0, 0)` is a perfect vaccine. By default nobody is vaccinated.
        vaccinated: The label of the vaccinated group, or several. By default the second of two groups.

    Examples:
        >>> model = CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4.0})
        >>> round(reproduction_number(model, 0.75, remaining=(0, 0)), 6)
        1.5
    """
    factors = _vaccine(model, remaining, vaccinated)[1]
    return spectral_radius(model, number(transmissibility, "transmissibility", 0, 1) * factors)


def critical_transmissibility(
    model: CliqueModel, *, remaining: Sequence[float] | None = None, vaccinated: Any = None
) -> float:
    """The transmissibility above which large outbreaks are possible; `inf`, with a note, if they never are.

    The arguments are those of `reproduction_number`.
    """
    factors = _vaccine(model, remaining, vaccinated)[1]
    critical = float(find_thresholds(model, [model.layers()], [lambda x: x * factors])[0, 0])
    if critical == np.inf:
        note("There is no critical transmissibility: even at 1, outbreaks stay small.")
    return critical


def final_size(
    model: CliqueModel, transmissibility: float, *, remaining: Sequence[float] | None = None, vaccinated: Any = None
) -> pd.DataFrame:
    """The share of people ever infected in a large epidemic.

    Where groups cannot infect each other, each is taken to have its own introduction. The arguments are those of
    `reproduction_number`.

    Returns:
        A row per group, and a last one for everybody: `group` (missing in that row), `status` (`unvaccinated`,
        `vaccinated` or `all`), `share` of the people, and `infected`, as a part of that row's people.
    """
    protected, factors = _vaccine(model, remaining, vaccinated)
    keep = number(transmissibility, "transmissibility", 0, 1) * factors
    infected = theory_of(model).giants(np.array([keep, keep])).sum(axis=0)
    return pd.DataFrame(
        {
            "group": pd.Series([*model.groups, None], dtype=object),
            "status": [*np.where(protected, "vaccinated", "unvaccinated").tolist(), "all"],
            "share": np.append(model.shares, 1),
            "infected": np.append(infected, infected @ model.shares),
        }
    )


def herd_immunity(model: CliqueModel, transmissibility: float, *, remaining: Sequence[float] = (0, 0)) -> float:
    """The lowest vaccine coverage at which large outbreaks are impossible.

    The model gives the degrees, and the homophily by vaccination status, which stays fixed while coverage varies. Its
    shares are not used. Where a negative homophily is infeasible at some coverage, the lowest feasible one stands in.

    Args:
        model: The contact network.
        transmissibility: See `reproduction_number`.
        remaining: See `reproduction_number`. By default the vaccine is perfect.

    Returns:
        The coverage; 0 if none is needed, and `inf` if outbreaks stay possible as long as anybody is unvaccinated. A
        note says so too.

    Examples:
        >>> round(herd_immunity(CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4.0}), 0.5), 6)
        0.5
    """
    require_model(model)
    if len(model.groups) != 2 or remaining is None:
        raise InputError("Herd immunity needs `remaining`, and a model of two groups: unvaccinated and vaccinated.")
    keep = number(transmissibility, "transmissibility", 0, 1) * _vaccine(model, remaining, model.groups[1:].tolist())[1]

    def margin(coverage: float) -> float:
        shares = np.clip([1 - coverage, coverage], _MARGIN, 1 - _MARGIN)
        homophily = {size: max(value, lowest_homophily(size, shares)) for size, value in model.homophily.items()}
        covered = CliqueModel(shares=shares, homophily=homophily, degree=model.degree, base=model.base)
        return 1 - spectral_radius(covered, keep)

    def margins(coverages: Floats, _: Ints) -> Floats:
        return np.array([margin(coverage) for coverage in coverages])

    coverage = round(float(first_positive(margins, 1, np.linspace(0, 1, 33))[0]), 10)
    if coverage == 0:
        note("No vaccination is needed: outbreaks stay small without it.")
    elif coverage == np.inf:
        note("No coverage gives herd immunity: large outbreaks stay possible as long as anybody is unvaccinated.")
    return coverage
