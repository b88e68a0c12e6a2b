"""Epidemics as percolation: simulated on a network, or solved for a clique model (Rizi et al., section IV.3).

An infection passes along a tie with chance `transmissibility`, independently of other ties, and nobody is infected
twice. That is an SIR or SEIR epidemic with a fixed infectious period. A vaccine lowers the chance along each tie.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from homophily.cliques.index import lowest_homophily
from homophily.cliques.model import CliqueModel, require_model
from homophily.data.ids import find_groups
from homophily.percolation.on_network import read_draws, seed_of
from homophily.percolation.theory.branching import CRITICAL
from homophily.percolation.theory.crossing import first_positive
from homophily.percolation.thresholds import transmission_of
from homophily.percolation.vaccines import Coverage, Efficacy, Vaccine, named_groups, read_factors, status_rows
from homophily.support.arrays import Floats, Ints, Seed
from homophily.support.errors import InputError
from homophily.support.feedback import note, progress
from homophily.support.forecast import forecasting
from homophily.support.options import number
from homophily.support.wording import listing

if TYPE_CHECKING:
    from homophily.percolation.hosts import Hosts
    from homophily.percolation.theory.transmission import Transmission

_MARGIN = 1e-6
"""Coverage is tried this close to 0 and 1, where both groups still exist."""
_ENDS, _COVERAGES = np.array([0.0, 1.0]), np.linspace(0, 1, 33)


def reproduction_number(
    network: Any,
    transmissibility: float,
    *,
    group: str | None = None,
    coverage: Coverage = None,
    efficacy: Efficacy = None,
    remaining: Sequence[float] | None = None,
    vaccinated: Any = None,
    draws: int | None = None,
    rng: Seed = None,
) -> float:
    """The number of people whom a typical early case infects. Large outbreaks are possible when it exceeds 1.

    On a network, it is counted in simulated outbreaks, while at most √n of the n people have been infected. For a model
    it includes those infected through others of the same clique, so the two agree only at 1, or without cliques.

    Args:
        network: A `Network` to simulate on, or a `CliqueModel` for its theory. A tie of weight w, or one listed w
            times, gives w chances of infection. A directed tie passes it one way.
        transmissibility: The chance that an infection passes along a tie between unvaccinated people.
        group: A network's column of groups; by default `group`, if there is one. People without a label transmit too.
        coverage: The share who are vaccinated, at random: a number for everybody, or a dict by group.
        efficacy: The part of each chance of infection that the vaccine prevents in those who have had it. A pair adds
            the part of their own transmission that it prevents. 1 is a perfect vaccine.
        remaining: In place of `efficacy`, the transmission left between a vaccinated and an unvaccinated person, and
            between two vaccinated: f_I and f_v of Rizi et al.
        vaccinated: In place of `coverage`, the label of the group that is vaccinated, or several. A model of two groups
            without labels needs neither with `remaining`: its shares are those of the unvaccinated and the vaccinated.
        draws: The number of simulations on a network. By default enough for an error of about 1%.
        rng: The seed.

    Examples:
        >>> model = CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4.0})
        >>> round(reproduction_number(model, 0.75, coverage=0.5, efficacy=1), 6)
        1.5
    """
    spread = _spread(network, group, draws, rng)
    vaccine = _vaccine(spread, coverage, efficacy, remaining, vaccinated)
    return spread.growth(vaccine.coverage)(_chance(transmissibility) * vaccine.factors)


def critical_transmissibility(
    network: Any,
    *,
    group: str | None = None,
    coverage: Coverage = None,
    efficacy: Efficacy = None,
    remaining: Sequence[float] | None = None,
    vaccinated: Any = None,
    draws: int | None = None,
    rng: Seed = None,
) -> float:
    """The transmissibility at which the reproduction number is 1; `inf`, with a note, if it stays below.

    The arguments are those of `reproduction_number`.
    """
    spread = _spread(network, group, draws, rng)
    vaccine = _vaccine(spread, coverage, efficacy, remaining, vaccinated)
    growth = spread.growth(vaccine.coverage)
    critical = spread.first(lambda chance: growth(chance * vaccine.factors) - CRITICAL, _ENDS)
    if critical == np.inf:
        note("There is no critical transmissibility: even at 1, outbreaks stay small.")
    return critical


def final_size(
    network: Any,
    transmissibility: float,
    *,
    group: str | None = None,
    coverage: Coverage = None,
    efficacy: Efficacy = None,
    remaining: Sequence[float] | None = None,
    vaccinated: Any = None,
    model: CliqueModel | None = None,
    draws: int | None = None,
    rng: Seed = None,
) -> pd.DataFrame:
    """The share of people ever infected in a large epidemic.

    On a network that is the mean size of the largest outbreak that each simulation allows, so below the threshold it is
    small, but not 0. In a model, groups that cannot infect each other each have their own epidemic.

    The arguments are those of `reproduction_number`. Beside a network, `model` adds that model's `theory`.

    Returns:
        A row per group and status, and a last one for everybody: `group` (missing in that row), `status`
        (`unvaccinated`, `vaccinated` or `all`), `share` of the people, and `infected`, as a part of that row's people.
    """
    spread = _spread(network, group, draws, rng)
    vaccine = _vaccine(spread, coverage, efficacy, remaining, vaccinated)
    chances = _chance(transmissibility) * vaccine.factors
    members, cases = spread.final_size(vaccine.coverage, chances)
    frame, cells = status_rows(spread.groups, members)
    frame["infected"] = _shares_infected(members, cases, cells)
    if model is not None:
        require_model(model)
        if isinstance(spread, _Theory) or not spread.groups:
            raise InputError("`model` puts a theory beside a simulation. It needs a network and its `group`.")
        places = find_groups(spread.groups, model.groups, "The network")
        covered = np.full(len(model.groups) + 1, vaccine.coverage[-1])
        covered[places] = vaccine.coverage[:-1]
        members, cases = _Theory(model).final_size(covered, chances)
        frame["theory"] = _shares_infected(members, cases, 2 * places[cells // 2] + cells % 2)
    return frame


def herd_immunity(
    network: Any,
    transmissibility: float,
    *,
    group: str | None = None,
    among: Any = None,
    efficacy: Efficacy = None,
    remaining: Sequence[float] | None = None,
    vaccinated: Any = None,
    draws: int | None = None,
    rng: Seed = None,
) -> float:
    """The lowest vaccine coverage that brings the reproduction number down to 1. People are vaccinated at random.

    A model of two groups may instead describe homophily by vaccination status, which stays fixed while coverage varies.
    Its shares are then not used. Where a negative homophily is infeasible at some coverage, the lowest feasible one
    stands in. A model of two groups without labels is read so, unless `among` is given.

    Args:
        network: See `reproduction_number`, also for the arguments that are not listed.
        transmissibility: The chance that an infection passes along a tie between unvaccinated people.
        among: Vaccinate only in this group, or in several. The result is then the coverage there.
        efficacy: By default the vaccine is perfect.
        vaccinated: For a model whose two groups are vaccination statuses, the label of the vaccinated.

    Returns:
        The coverage; 0 if none is needed, and `inf` if none is enough. A note says so too.

    Examples:
        >>> round(herd_immunity(CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4.0}), 0.5), 6)
        0.5
    """
    spread = _spread(network, group, draws, rng)
    factors = read_factors(1 if efficacy is None and remaining is None else efficacy, remaining)
    chances = _chance(transmissibility) * np.asarray(factors)
    if _groups_are_statuses(spread, among, vaccinated):
        coverage = spread.first(lambda share: 1 - _growth_by_status(network, share, chances), _COVERAGES)
    else:
        offered = np.full(len(spread.groups) + 1, float(among is None))
        if among is not None:
            offered[named_groups(among, spread.groups, "among")] = 1
        # More doses can only help, unless the vaccinated infect each other more than they do others.
        scan = _ENDS if chances[1, 1] <= chances[0, 1] else _COVERAGES
        coverage = spread.first(lambda share: 1 - spread.growth(share * offered)(chances), scan)
    if coverage == 0:
        note("No vaccination is needed: outbreaks stay small without it.")
    elif coverage == np.inf:
        note("No coverage gives herd immunity: large outbreaks stay possible.")
    return coverage


@dataclass(frozen=True)
class _Theory:
    """An epidemic on an infinite clique network. `_Simulation` has the same methods."""

    model: CliqueModel

    @property
    def groups(self) -> list[Any]:
        return list(self.model.groups)

    def growth(self, coverage: Floats) -> Callable[[Floats], float]:
        """The reproduction number, as a function of the chances [infector's status, target's status]."""
        theory = self._theory(coverage)
        return lambda chances: theory.reproduction_number(self._by_type(chances))

    def final_size(self, coverage: Floats, chances: Floats) -> tuple[Floats, Floats]:
        """[group + 1, status] The people, and those of them infected."""
        theory = self._theory(coverage)
        return theory.people, theory.cases(self._by_type(chances))

    def first(self, function: Callable[[float], float], scan: Floats) -> float:
        """The first x at which a function is positive."""
        return round(float(first_positive(lambda xs, _: np.array([function(x) for x in xs]), 1, scan)[0]), 10)

    def _theory(self, coverage: Floats) -> Transmission:
        statuses = np.column_stack([1 - coverage, coverage])
        return transmission_of(self.model, statuses[:-1], statuses[-1])

    def _by_type(self, chances: Floats) -> Floats:
        return np.tile(chances, (len(self.model.groups),) * 2)


@dataclass(frozen=True)
class _Simulation:
    """An epidemic on a given network."""

    hosts: Hosts
    draws: int | None
    seed: int

    @property
    def groups(self) -> list[Any]:
        return self.hosts.labels

    def growth(self, coverage: Floats) -> Callable[[Floats], float]:
        from homophily.percolation.simulation.growth import OUTBREAKS, early_growth

        grow = partial(early_growth, self.hosts.arcs, self.hosts.vaccinate(coverage)[0])
        return lambda chances: grow(chances[None], read_draws(self.draws, OUTBREAKS), self.seed)

    def final_size(self, coverage: Floats, chances: Floats) -> tuple[Floats, Floats]:
        from homophily.percolation.simulation.reach import largest_outbreaks, usual_draws

        hosts, (types, members) = self.hosts, self.hosts.vaccinate(coverage)
        hosts.require_core()
        draws = read_draws(self.draws, usual_draws(hosts.arcs.ties))
        with progress("Simulating outbreaks", draws) as advance:
            advance = forecasting(draws, advance)
            cases = largest_outbreaks(hosts.arcs, types, chances, hosts.codes, len(members), draws, self.seed, advance)
        return members.astype(float), cases.mean(axis=0)

    def first(self, function: Callable[[float], float], scan: Floats) -> float:
        from homophily.percolation.simulation.growth import first_crossing

        return first_crossing(function, scan)


def _spread(network: Any, group: str | None, draws: int | None, rng: Seed) -> _Theory | _Simulation:
    if not isinstance(network, CliqueModel):
        from homophily.percolation.hosts import Hosts

        return _Simulation(Hosts.read(network, group), draws, seed_of(rng))
    if group is not None or draws is not None:
        raise InputError("`group` and `draws` go with a network. A model has its own groups, and is solved exactly.")
    return _Theory(network)


def _chance(transmissibility: float) -> float:
    return number(transmissibility, "transmissibility", 0, 1)


def _shares_infected(members: Floats, cases: Floats, cells: Ints) -> Floats:
    people = np.append(members.flat[cells], members.sum())
    return np.append(cases.flat[cells], cases.sum()) / np.where(people > 0, people, np.nan)


def _is_two_unnamed(spread: _Theory | _Simulation) -> bool:
    """Whether it is the paper's model with shares [unvaccinated, vaccinated]."""
    return isinstance(spread, _Theory) and isinstance(spread.model.groups, pd.RangeIndex) and len(spread.groups) == 2


def _vaccine(
    spread: _Theory | _Simulation, coverage: Coverage, efficacy: Efficacy, remaining: Any, vaccinated: Any
) -> Vaccine:
    if remaining is not None and coverage is None and vaccinated is None and _is_two_unnamed(spread):
        vaccinated = spread.groups[1]
    return Vaccine.read(spread.groups, coverage, efficacy, remaining, vaccinated)


def can_be_statuses(model: CliqueModel) -> bool:
    """Whether a model's shares can vary as those of the unvaccinated and vaccinated do: it is the paper's, of two."""
    return len(model.groups) == 2 and model.is_papers


def _groups_are_statuses(spread: _Theory | _Simulation, among: Any, vaccinated: Any) -> bool:
    could_be = isinstance(spread, _Theory) and can_be_statuses(spread.model)
    if vaccinated is not None:
        if not could_be or among is not None or len(named_groups(vaccinated, spread.groups, "vaccinated")) != 1:
            raise InputError(
                "For herd immunity, `vaccinated` names one of the two groups of a model that is not corrected for "
                "degree. To vaccinate in some groups only, use `among`."
            )
        return True
    if could_be and among is None and not _is_two_unnamed(spread):
        raise InputError(
            f"If the groups {listing(spread.groups)} are vaccination statuses, say which is `vaccinated`. If not, "
            "name those to vaccinate with `among`."
        )
    return could_be and among is None


def _growth_by_status(model: CliqueModel, coverage: float, chances: Floats) -> float:
    """The reproduction number if a model's homophily is that between the unvaccinated and the vaccinated."""
    shares = np.clip([1 - coverage, coverage], _MARGIN, 1 - _MARGIN)
    homophily = {size: max(value, lowest_homophily(size, shares)) for size, value in model.homophily.items()}
    covered = CliqueModel(shares=shares, homophily=homophily, degree=model.degree, base=model.base)
    return transmission_of(covered).reproduction_number(chances)
