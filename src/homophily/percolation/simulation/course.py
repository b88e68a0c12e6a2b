"""Outbreaks in time: event by event on a static network, or contact by contact in a timed record.

Either kernel lists the cases with three times each: when they were infected, when they became infectious, and when they
recovered. `Course.of` sums those up.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from homophily.percolation.simulation.arcs import Arcs, hazards_of
from homophily.percolation.simulation.heap import Heap, empty_heap, pop, push
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled, subroutine

INFECTION, ONSET, RECOVERY = range(3)

type Cases = tuple[Ints, Floats]
"""Who was infected [cases], and their times [3, cases]."""
type Spreading = Callable[[Ints, Ints, np.random.Generator], Cases]
"""One outbreak, from each person's type and the first cases."""


@dataclass(frozen=True)
class Periods:
    """The mean times for which a case is latent and infectious. They are exponential, or else the same for all."""

    latent: float
    infectious: float
    exponential: bool


def over_network(arcs: Arcs, chances: Floats, periods: Periods) -> Spreading:
    """Outbreaks that start at time 0. `chances` [2, 2] are of infection along an arc by type, over a whole period."""
    with np.errstate(divide="ignore"):
        rates = (chances / (1 - chances) if periods.exponential else hazards_of(chances)) / periods.infectious
    network, durations = (arcs.start, arcs.target, arcs.weight), (periods.latent, periods.infectious)
    return lambda types, firsts, rng: _by_events(*network, types, rates, firsts, durations, periods.exponential, rng)


def over_contacts(times: Floats, ends: Ints, chances: Floats, periods: Periods, start: float) -> Spreading:
    """Outbreaks from time `start` on, over contacts in order of time. `chances` are of infection in one contact."""
    first = np.searchsorted(times, start)
    contacts = np.ascontiguousarray(times[first:], float), np.ascontiguousarray(ends[first:], np.uint32)
    durations = (periods.latent, periods.infectious)
    return lambda types, firsts, rng: _by_contacts(
        *contacts, types, chances, firsts, start, durations, periods.exponential, rng
    )


@dataclass(frozen=True)
class Course:
    """One outbreak, by row. The last row is everybody.

    Attributes:
        cases: [row] The people ever infected.
        peak: [row] The most who were infectious at once.
        peak_time: [row] When that was first reached; missing if nobody was.
        end: The time of the last recovery.
        passed: [3, row, time] The people infected, infectious and recovered by each of some times.
    """

    cases: Ints
    peak: Ints
    peak_time: Floats
    end: float
    passed: Ints

    @classmethod
    def of(cls, row_of: Ints, rows: int, events: Floats, times: Floats) -> Course:
        """`row_of` [cases] is each case's row, or the last for those who count only there."""
        onsets, recoveries = events[ONSET].argsort(), events[RECOVERY].argsort()
        cases, peak, peak_time = _peaks(row_of, rows, events[ONSET], onsets, events[RECOVERY], recoveries)
        passed = np.zeros((3, rows, len(times)), np.int32)
        if len(times):
            cells = (np.arange(3)[:, None] * rows + row_of) * (len(times) + 1) + np.searchsorted(times, events)
            new = np.bincount(cells.ravel(), minlength=3 * rows * (len(times) + 1)).reshape(3, rows, -1)
            new[:, -1] = new.sum(axis=1)
            passed[:] = new[..., :-1].cumsum(axis=-1)
        return cls(cases, peak, peak_time, events[RECOVERY, recoveries[-1]] if len(row_of) else -np.inf, passed)


@subroutine(forceinline=True)
def _duration(mean: float, exponential: bool, rng: np.random.Generator) -> float:
    return mean * rng.standard_exponential() if exponential and mean > 0 else mean


@compiled(error_model="numpy")
def _by_events(
    start: Ints,
    target: Ints,
    weight: Floats,
    types: Ints,
    rates: Floats,
    firsts: Ints,
    durations: tuple[float, float],
    exponential: bool,
    rng: np.random.Generator,
) -> Cases:
    """Dijkstra's algorithm, in which an arc's length is the wait until it transmits, and is drawn when it is needed."""
    cases, events, count = np.empty(len(types), np.int64), np.empty((3, len(types))), 0
    earliest, is_first = np.full(len(types), np.inf), np.zeros(len(types), np.bool_)
    heap, due = empty_heap(len(target) + len(firsts)), 0
    for first in firsts:
        earliest[first], is_first[first] = 0, True
        due = push(heap, due, 0.0, first)
    while due:
        now, case, due = pop(heap, due)
        if now > earliest[case]:  # An earlier infection overtook this one.
            continue
        onset = now if is_first[case] else now + _duration(durations[0], exponential, rng)
        period = _duration(durations[1], exponential, rng)
        cases[count] = case
        events[INFECTION, count], events[ONSET, count], events[RECOVERY, count] = now, onset, onset + period
        count += 1
        due = _schedule(case, onset, period, heap, due, earliest, start, target, weight, types, rates, rng)
    return cases[:count], events[:, :count].copy()


@subroutine(_nrt=False, forceinline=True, error_model="numpy")
def _schedule(
    case: int,
    onset: float,
    period: float,
    heap: Heap,
    due: int,
    earliest: Floats,
    start: Ints,
    target: Ints,
    weight: Floats,
    types: Ints,
    rates: Floats,
    rng: np.random.Generator,
) -> int:
    """Queue the infections that a case would cause, unless they come sooner anyway. Returns how many are `due`.

    An arc's wait is an exponential number over its rate. The arcs' hazards at the highest rate are laid end to end, and
    only an arc in which an exponential step ends can transmit: what is left of the step there is its number. That
    takes one random number for each possible transmission, not for each arc.
    """
    own, step = types[case], rng.standard_exponential()
    highest = max(rates[own, 0], rates[own, 1]) * period
    for arc in range(np.uint64(start[case]), np.uint64(start[case + 1])):
        if step >= weight[arc] * highest:
            step -= weight[arc] * highest
            continue
        other = target[arc]
        wait, step = step / (weight[arc] * rates[own, types[other]]), rng.standard_exponential()
        if wait < period and onset + wait < earliest[other]:
            earliest[other] = onset + wait
            due = push(heap, due, onset + wait, other)
    return due


@compiled()
def _by_contacts(
    times: Floats,
    ends: Ints,
    types: Ints,
    chances: Floats,
    firsts: Ints,
    start: float,
    durations: tuple[float, float],
    exponential: bool,
    rng: np.random.Generator,
) -> Cases:
    """A case transmits in the contacts after its onset, up to its recovery. So contacts at one moment make no chain."""
    events = np.full((3, len(types)), np.inf)
    opens, closes = np.full(len(types), np.inf), np.full(len(types), -np.inf)
    for first in firsts:  # These transmit at the start itself, and so no longer at the moment of their recovery.
        events[:, first] = start
        events[RECOVERY, first] += _duration(durations[1], exponential, rng)
        opens[first], closes[first] = np.nextafter(start, -np.inf), np.nextafter(events[RECOVERY, first], -np.inf)
    last_close = closes.max()
    for contact, now in enumerate(times):
        if now > last_close:
            break
        case, other = ends[contact, 0], ends[contact, 1]
        if opens[other] < opens[case]:
            case, other = other, case
        is_exposure = opens[other] == np.inf and opens[case] < now <= closes[case]
        if is_exposure and rng.random() < chances[types[case], types[other]]:
            opens[other] = now + _duration(durations[0], exponential, rng)
            closes[other] = opens[other] + _duration(durations[1], exponential, rng)
            events[INFECTION, other], events[ONSET, other] = now, opens[other]
            events[RECOVERY, other] = closes[other]
            last_close = max(last_close, closes[other])
    cases = np.flatnonzero(opens < np.inf)
    return cases, np.ascontiguousarray(events[:, cases])


@compiled()
def _peaks(
    row_of: Ints, rows: int, onset: Floats, by_onset: Ints, recovery: Floats, by_recovery: Ints
) -> tuple[Ints, Ints, Floats]:
    """Each row's cases, peak and time of the peak, from a merge of the onsets and recoveries in order of time."""
    cases, infectious, peak = np.zeros(rows, np.int64), np.zeros(rows, np.int64), np.zeros(rows, np.int64)
    peak_time, recovered, everybody = np.full(rows, np.nan), 0, rows - 1
    for case in by_onset:
        while recovered < len(recovery) and recovery[by_recovery[recovered]] <= onset[case]:
            own = row_of[by_recovery[recovered]]
            infectious[own] -= 1
            infectious[everybody] -= own != everybody
            recovered += 1
        own = row_of[case]
        for row in (own, everybody):
            cases[row] += 1
            infectious[row] += 1
            if infectious[row] > peak[row]:
                peak[row], peak_time[row] = infectious[row], onset[case]
            if own == everybody:
                break
    return cases, peak, peak_time
