"""Many runs of one outbreak: how it spreads and where it starts, read from the options, and the runs themselves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from homophily.data.networks.groups import Contacts
from homophily.percolation.hosts import Hosts
from homophily.percolation.simulation.arcs import Types, generators
from homophily.percolation.simulation.course import Cases, Periods, Spreading, over_contacts, over_network
from homophily.percolation.vaccines import named_groups
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import Advance
from homophily.support.options import choice, number, whole
from homophily.support.threads import in_threads

RUNS = 1000
"""The default number."""
_BATCH = 10


@dataclass(frozen=True)
class Runs:
    """An outbreak that can be run again and again.

    Attributes:
        hosts: The people.
        spreading: One run.
        start: The time at which the first cases are infectious.
        end: The end of a record of contacts, or else infinity.
        seeds: The number of first cases.
        candidates: The people among whom they are drawn.
        susceptibility: [status] How much less likely a vaccinated person is to be one.
    """

    hosts: Hosts
    spreading: Spreading
    start: float
    end: float
    seeds: int
    candidates: Ints
    susceptibility: Floats

    @classmethod
    def read(
        cls,
        hosts: Hosts,
        transmissibility: float,
        factors: Floats,
        *,
        infectious_period: float | None = None,
        latent_period: float = 0,
        periods: str = "fixed",
        seeds: int = 1,
        seed_group: Any = None,
        start: float | None = None,
    ) -> Runs:
        """From the options of `outbreak`, and a vaccine's `factors`."""
        chances, people = number(transmissibility, "transmissibility", 0, 1) * factors, hosts.people
        infectious = np.inf if hosts.is_timed else 1.0
        if infectious_period is not None and (infectious := number(infectious_period, "infectious_period", 0)) == 0:
            raise InputError("infectious_period must be longer than 0.")
        exponential = choice(periods, "periods", ("fixed", "exponential")) == "exponential"
        durations = Periods(number(latent_period, "latent_period", 0), infectious, exponential)
        if isinstance(people, Contacts):
            first, end = float(people.times[0]), float(people.times[-1])
            first = first if start is None else number(start, "start, within the times of the contacts,", first, end)
            spreading = over_contacts(people.times, people.edges, chances, durations, first)
        elif start is not None:
            raise InputError("`start` is a time in a record of contacts, and needs the layout 'contacts'.")
        else:
            spreading, first, end = over_network(hosts.arcs, chances, durations), 0.0, np.inf
        candidates = np.arange(len(hosts.codes))
        if seed_group is not None:
            candidates = candidates[np.isin(hosts.codes, named_groups(seed_group, hosts.labels, "seed_group"))]
        count = whole(seeds, "seeds, the number of first cases,", 1, len(candidates))
        return cls(hosts, spreading, first, end, count, candidates, factors.max(axis=0))

    def each[Result](
        self, types: Types, describe: Callable[[Ints, Cases], Result], draws: int, seed: int, advance: Advance
    ) -> list[Result]:
        """What `describe` makes of each run's statuses [n] and cases. The same `seed` gives the same runs."""

        def one(rng: np.random.Generator) -> Result:
            statuses = types.draw(rng)
            return describe(statuses, self.spreading(statuses, self._first_cases(statuses, rng), rng))

        def batch(job: tuple[np.random.Generator, int]) -> list[Result]:
            results = [one(job[0]) for _ in range(job[1])]
            advance(len(results))
            return results

        batches = in_threads(batch, generators(np.random.default_rng(seed), draws, _BATCH))
        return [result for results in batches for result in results]

    def _first_cases(self, statuses: Ints, rng: np.random.Generator) -> Ints:
        """Random people, each as likely as they are susceptible. If fewer can be infected than are asked for, those."""
        if self.susceptibility[0] == self.susceptibility[1]:
            return self.candidates[rng.choice(len(self.candidates), self.seeds, replace=False, shuffle=False)]
        weights = self.susceptibility[statuses[self.candidates]]
        count = min(self.seeds, int(np.count_nonzero(weights)))
        return (
            rng.choice(self.candidates, count, replace=False, p=weights / weights.sum())
            if count
            else weights[:0].astype(int)
        )
