"""`vaccination_strategies`: whom to vaccinate first, when there are only so many doses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.counting.intervals import mean_interval
from homophily.data.networks.network import Network
from homophily.percolation.hosts import Hosts
from homophily.percolation.on_network import read_draws, seed_of
from homophily.percolation.runs import RUNS, Runs
from homophily.percolation.simulation.arcs import Types
from homophily.percolation.simulation.course import Cases
from homophily.percolation.simulation.reach import largest_outbreaks, usual_draws
from homophily.percolation.vaccines import Efficacy, read_factors
from homophily.support.arrays import Floats, Ints, Seed
from homophily.support.errors import InputError
from homophily.support.feedback import Advance, progress
from homophily.support.forecast import forecasting
from homophily.support.options import number, numbers, whole


def vaccination_strategies(
    network: Any,
    transmissibility: float,
    *,
    doses: int | Sequence[int],
    group: str | None = None,
    efficacy: Efficacy = None,
    remaining: Sequence[float] | None = None,
    infectious_period: float | None = None,
    latent_period: float = 0,
    periods: str = "fixed",
    seeds: int = 1,
    seed_group: Any = None,
    start: float | None = None,
    nodes: Any = None,
    layout: str = "ties",
    missing: Sequence[Any] | None = None,
    draws: int | None = None,
    rng: Seed = None,
) -> pd.DataFrame:
    """Compare the epidemics that follow if doses go to random people, to one group first, or to the best connected.

    On a static network the epidemic is that of `final_size`. With timed contacts it is that of `outbreak`, averaged
    over all runs, and `infectious_period` to `start` describe it. See those functions for the other arguments.

    Args:
        network: A `Network`, or timed contacts with `layout="contacts"`.
        transmissibility: The chance of infection along a tie, or in one contact, between unvaccinated people.
        doses: The number of people who can be vaccinated, or several numbers to compare.
        group: Also try each of this column's groups first. Doses that are left go to random others.
        efficacy: By default the vaccine is perfect.
        draws: The number of simulations for each row.

    Returns:
        A first row without vaccination, and then for each number of `doses` the strategies, best first. `strategy` is
        `none`, `random`, `degree` (most ties or contacts first, counting weights and both directions) or `group`, with
        its label in `group`. `infected` is the share of all people, with the 95% interval `low` to `high` for that
        mean. `averted` is the part of the first row's cases that is prevented, and `infected_LABEL` is by group.

    Examples:
        >>> star = [("hub", leaf) for leaf in "abcdefghi"]
        >>> vaccination_strategies(star, 1.0, doses=1, rng=0)["strategy"].tolist()
        ['none', 'degree', 'random']
    """
    hosts, seed = Hosts.read(network, group, nodes=nodes, layout=layout, missing=missing), seed_of(rng)
    people, cells = len(hosts.codes), len(hosts.labels) + 1
    amounts = sorted({whole(each, "doses, a number of people,", 1, people) for each in numbers(doses, "doses").flat})
    factors = np.asarray(read_factors(1 if efficacy is None and remaining is None else efficacy, remaining))
    chances = number(transmissibility, "transmissibility", 0, 1) * factors
    course = {"infectious_period": infectious_period, "latent_period": latent_period, "periods": periods}
    course |= {"seeds": seeds, "seed_group": seed_group, "start": start}
    if not hosts.is_timed and list(course.values()) != [None, 0, "fixed", 1, None, None]:
        raise InputError(
            "On a static network, strategies are compared by final size, which periods and seeds do not enter. They go "
            "with the layout 'contacts'."
        )
    runs = Runs.read(hosts, transmissibility, factors, **course) if hosts.is_timed else None  # type: ignore[arg-type]
    if runs is None:
        hosts.require_core()
    count = read_draws(draws, RUNS if runs else usual_draws(hosts.arcs.ties))

    def by_group(_: Ints, cases: Cases) -> Ints:
        return np.bincount(hosts.codes[cases[0]], minlength=cells)

    def simulate(types: Types, advance: Advance) -> Ints:
        """[draw, group + 1] The cases."""
        if runs is not None:
            return np.array(runs.each(types, by_group, count, seed, advance))
        return largest_outbreaks(hosts.arcs, types, chances, hosts.codes, cells, count, seed, advance).sum(axis=-1)

    plans = [(0, "none", None)]
    plans += [(amount, strategy, None) for amount in amounts for strategy in ("random", "degree")]
    plans += [(amount, "group", label) for amount in amounts for label in hosts.labels]
    rows = []
    with progress("Comparing strategies", len(plans) * count) as advance:
        advance = forecasting(count, advance, steps=len(plans) * count)
        for amount, strategy, label in plans:
            cases = simulate(_first_served(_priority(hosts, strategy, label), amount), advance)
            rows.append({"doses": amount, "strategy": strategy, "group": label} | _outcome(hosts, cases))
    frame = pd.DataFrame(rows).astype({"group": object}).sort_values(["doses", "infected"], ignore_index=True)
    frame.insert(6, "averted", 1 - frame["infected"] / (frame["infected"].iloc[0] or np.nan))
    return frame


def _priority(hosts: Hosts, strategy: str, label: Any) -> Floats:
    """[n] Higher goes first."""
    if strategy == "group":
        return (hosts.codes == hosts.labels.index(label)).astype(float)
    if strategy != "degree":
        return np.zeros(len(hosts.codes))
    ends, weights = hosts.people.edges, hosts.people.weights if isinstance(hosts.people, Network) else None
    counts = (ends[:, 0] != ends[:, 1]) * (1.0 if weights is None else weights)
    return np.bincount(ends.ravel(), counts.repeat(2), len(hosts.codes))


def _first_served(priority: Floats, doses: int) -> Types:
    """Those of highest priority. The last doses are drawn by lot among equals."""
    lowest = np.sort(priority)[-doses] if doses else np.inf
    served = priority > lowest
    return Types(served, [(np.flatnonzero(priority == lowest), doses - int(served.sum()))])


def _outcome(hosts: Hosts, cases: Ints) -> dict[str, Any]:
    infected = cases.sum(axis=1) / len(hosts.codes)
    sd = infected.std(ddof=1) if len(cases) > 1 else np.nan
    low, high = np.clip(mean_interval(np.asarray(infected.mean()), np.asarray(sd), len(cases)), 0, 1)
    groups = zip(hosts.labels, hosts.members, cases.mean(axis=0), strict=False)
    by_group = {f"infected_{label}": mean / len(members) for label, members, mean in groups}
    return {"infected": infected.mean(), "low": low, "high": high} | by_group
