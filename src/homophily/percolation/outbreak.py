"""`outbreak`: the course of an SIR or SEIR outbreak, on a static network or in the order of timed contacts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from homophily.percolation.hosts import Hosts
from homophily.percolation.on_network import read_draws, seed_of
from homophily.percolation.runs import RUNS, Runs
from homophily.percolation.simulation.arcs import Types
from homophily.percolation.simulation.course import Cases, Course
from homophily.percolation.simulation.reach import critical_size
from homophily.percolation.vaccines import Coverage, Efficacy, Vaccine, status_rows
from homophily.support.arrays import Bools, Floats, Ints, Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import note, progress
from homophily.support.forecast import forecasting
from homophily.support.limits import MOST_CURVE_CELLS, MOST_POINTS
from homophily.support.options import choice, number, numbers, whole
from homophily.support.wording import counted

TIMES = 101
_TAILS = (0.025, 0.975)
_NO_TIMES = np.zeros(0)


def outbreak(
    network: Any,
    transmissibility: float,
    *,
    group: str | None = None,
    infectious_period: float | None = None,
    latent_period: float = 0,
    periods: str = "fixed",
    seeds: int = 1,
    seed_group: Any = None,
    start: float | None = None,
    coverage: Coverage = None,
    efficacy: Efficacy = None,
    remaining: Sequence[float] | None = None,
    vaccinated: Any = None,
    large: float | None = None,
    show: str = "summary",
    times: int | Sequence[float] = TIMES,
    nodes: Any = None,
    layout: str = "ties",
    missing: Sequence[Any] | None = None,
    draws: int = RUNS,
    rng: Seed = None,
) -> pd.DataFrame:
    """Simulate outbreaks from a few first cases: how often they grow large, whom they infect, and when they peak.

    Args:
        network: A `Network`, or timed contacts with `layout="contacts"`. See `reproduction_number` for weights and
            directions, and for `group`, `coverage`, `efficacy`, `remaining` and `vaccinated`.
        transmissibility: The chance that a case infects along a tie before it recovers, or in one timed contact.
        infectious_period: Its mean length. By default 1 on a network. With contacts it is in their unit of time
            (seconds, for dates), and by default nobody recovers before the record ends.
        latent_period: The mean time from infection to being infectious. Above 0, the model is SEIR.
        periods: `"fixed"`, the same for every case as in `final_size`, or `"exponential"`, as in Markovian models.
        seeds: The number of first cases. They are random people, infectious from the start, and count as infected.
        seed_group: The group that they come from, or several.
        start: When they become infectious, in a record of contacts. By default at its beginning.
        large: An outbreak is large if it infects at least this share of the people, besides the first cases. By
            default that is n^(2/3) of n people, the size that outbreaks reach at the threshold. 0 takes every run.
        show: `"summary"`, `"course"` or `"runs"`. With one `rng`, all three describe the same runs.
        times: For the course, the times, or how many to space evenly.
        nodes: A node table, if `network` is a file or frame.
        layout: `"ties"` or `"contacts"`.
        missing: Labels of nodes that mean "unknown".
        draws: The number of runs.
        rng: The seed.

    Returns:
        The rows of `final_size`: `group`, `status` and `share`. Sizes are parts of a row's people.

        The summary has the mean over large outbreaks of `infected`, of `peak` (the most who are infectious at once)
        and of `peak_time`. Each has the range that holds 95% of those outbreaks: `low` and `high`, `peak_low` and so
        on. `expected` is the mean of `infected` over all runs. The row for everybody also has `chance_large`, with its
        95% interval `chance_low` to `chance_high`, and the cutoff `large`.

        The course has those rows at each `time`, with the means over large outbreaks of `susceptible`, `exposed`,
        `infectious` and `recovered`, and the range `low` to `high` of `infectious`.

        The runs have those rows for each `run`, with `is_large`, `infected`, `peak` and `peak_time`.

    Examples:
        >>> chain = [("ann", "bo"), ("bo", "cy"), ("cy", "di")]
        >>> outbreak(chain, 1.0, draws=20, rng=0)[["status", "infected", "chance_large"]]
          status  infected  chance_large
        0    all       1.0           1.0
    """
    show = choice(show, "show", ("summary", "course", "runs"))
    hosts = Hosts.read(network, group, nodes=nodes, layout=layout, missing=missing)
    vaccine = Vaccine.read(hosts.labels, coverage, efficacy, remaining, vaccinated)
    runs = Runs.read(
        hosts,
        transmissibility,
        vaccine.factors,
        infectious_period=infectious_period,
        latent_period=latent_period,
        periods=periods,
        seeds=seeds,
        seed_group=seed_group,
        start=start,
    )
    outbreaks = Outbreaks.simulate(runs, vaccine, large, read_draws(draws, RUNS), seed_of(rng))
    return outbreaks.course(times) if show == "course" else outbreaks.table() if show == "runs" else outbreaks.summary()


@dataclass(frozen=True)
class Outbreaks:
    """Simulated outbreaks, and the three tables that describe them."""

    runs: Runs
    types: Types
    seed: int
    rows: pd.DataFrame
    row_of_cell: Ints
    """The row of each group and status, flattened."""
    large: float
    courses: list[Course]

    @classmethod
    def simulate(cls, runs: Runs, vaccine: Vaccine, large: float | None, draws: int, seed: int) -> Outbreaks:
        """So many runs."""
        people = len(runs.hosts.codes)
        cutoff = critical_size(people) / people if large is None else number(large, "large", 0, 1)
        types, members = runs.hosts.vaccinate(vaccine.coverage)
        rows, cells = status_rows(runs.hosts.labels, members)
        row_of_cell = np.full(members.size, len(cells))
        row_of_cell[cells] = np.arange(len(cells))
        outbreaks = cls(runs, types, seed, rows, row_of_cell, cutoff, [])
        outbreaks.courses.extend(outbreaks._follow(draws, _NO_TIMES))
        return outbreaks

    def _follow(self, draws: int, times: Floats) -> list[Course]:
        if 3 * draws * len(self.rows) * max(len(times), 1) > MOST_CURVE_CELLS:
            raise InputError(
                f"{counted(draws, 'draw')} with {counted(len(self.rows), 'row')} of groups are too many. Merge groups, "
                "or ask for fewer draws or times."
            )

        def describe(statuses: Ints, cases: Cases) -> Course:
            who, events = cases
            row_of = self.row_of_cell[2 * self.runs.hosts.codes[who] + statuses[who]]
            return Course.of(row_of, len(self.rows), events, times)

        with progress("Simulating outbreaks", draws) as advance:
            return self.runs.each(self.types, describe, draws, self.seed, forecasting(draws, advance))

    @property
    def _people(self) -> Floats:
        return np.round(self.rows["share"].to_numpy() * len(self.runs.hosts.codes))

    @property
    def is_large(self) -> Bools:
        """[run]"""
        cases = np.array([course.cases[-1] for course in self.courses])
        return np.maximum(cases - self.runs.seeds, 0) >= self.large * len(self.runs.hosts.codes) - 1e-9

    def _measures(self) -> dict[str, Floats]:
        """[run, row] of each."""
        return {
            "infected": np.array([course.cases for course in self.courses]) / self._people,
            "peak": np.array([course.peak for course in self.courses]) / self._people,
            "peak_time": np.array([course.peak_time for course in self.courses]),
        }

    def _none_large(self) -> str:
        return (
            f"None of {counted(len(self.courses), 'outbreak')} was large, which is {self.large:.1%} of the people. "
            "With `large` at 0, all are described."
        )

    def summary(self) -> pd.DataFrame:
        """A row for each group and status."""
        is_large, measures = self.is_large, self._measures()
        columns: dict[str, Floats] = {}
        if not is_large.any():
            note(self._none_large())
        for name, values in measures.items():
            own, prefix = pd.DataFrame(values[is_large]), "" if name == "infected" else f"{name}_"
            low, high = own.quantile(_TAILS).to_numpy()
            columns |= {name: own.mean().to_numpy(), f"{prefix}low": low, f"{prefix}high": high}
        frame = self.rows.assign(**columns, expected=measures["infected"].mean(axis=0))
        overall = [is_large.mean(), *_binomial_interval(int(is_large.sum()), len(is_large)), self.large]
        frame.loc[len(frame) - 1, ["chance_large", "chance_low", "chance_high", "large"]] = overall
        return frame

    def table(self) -> pd.DataFrame:
        """Those rows for each run."""
        columns = {name: values.ravel() for name, values in self._measures().items()}
        frame = self._rows_for_each("run", np.arange(len(self.courses)))
        return frame.assign(is_large=self.is_large.repeat(len(self.rows)), **columns)

    def course(self, times: int | Sequence[float]) -> pd.DataFrame:
        """Those rows at each time. The runs are made again: the cases of all of them would not fit in memory."""
        is_large, at = self.is_large, self._times(times)
        if not is_large.any():
            raise UndefinedError(self._none_large())
        passed = np.array([course.passed for course in self._follow(len(is_large), at)])[is_large]
        infected, onset, recovered = passed.mean(axis=0).swapaxes(1, 2) / self._people
        low, high = np.quantile(passed[:, 1] - passed[:, 2], _TAILS, axis=0).swapaxes(1, 2) / self._people
        states = {"susceptible": 1 - infected, "exposed": infected - onset, "infectious": onset - recovered}
        columns = states | {"recovered": recovered, "low": low, "high": high}
        return self._rows_for_each("time", at).assign(**{name: values.ravel() for name, values in columns.items()})

    def _times(self, times: int | Sequence[float]) -> Floats:
        if not isinstance(times, int | np.integer):
            return np.unique(numbers(times, "times"))
        ends = [course.end for course, is_large in zip(self.courses, self.is_large, strict=True) if is_large]
        end = min(max([self.runs.start, *ends]), self.runs.end)
        return np.linspace(self.runs.start, end, whole(times, "The number of times", 2, MOST_POINTS))

    def _rows_for_each(self, name: str, values: Floats | Ints) -> pd.DataFrame:
        return pd.DataFrame({name: values}).merge(self.rows, how="cross")


def _binomial_interval(successes: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's exact 95% interval."""
    low = betaincinv(successes, trials - successes + 1, _TAILS[0]) if successes else 0.0
    high = betaincinv(successes + 1, trials - successes, _TAILS[1]) if successes < trials else 1.0
    return low, high
