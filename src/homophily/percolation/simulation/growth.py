"""The reproduction number on a given network: how many people an early case infects, in simulated outbreaks.

Each outbreak starts from one random person, and is followed generation by generation while at most √n of the n people
have been infected. So early it has used up hardly anybody, yet it has had time to find the hubs and to meet the
short loops. The estimate is all infections by early cases over the number of those cases (Harris's estimator for a
branching process). The first case is left out: it was not reached along a tie, so it is not typical.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from homophily.percolation.simulation.arcs import Arcs, Types, generators, hazards_of
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled, subroutine
from homophily.support.threads import in_threads

OUTBREAKS = 50_000
"""The default number of outbreaks for one estimate, which then varies by about 1% between seeds."""
_PRECISION = 2e-3
"""Relative. A root is found no closer than the simulation can tell it."""


def early_growth(arcs: Arcs, types: Types, chances: Floats, draws: int, seed: int) -> float:
    """The mean number of people whom an early case infects, for `chances` [scope, infector's type, target's type]."""
    hazards, exposed = hazards_of(chances), chances.max(axis=(0, 1)) > 0
    has_ties = (np.diff(arcs.start) > 0) | (np.bincount(arcs.target, minlength=arcs.people) > 0)

    def batch(job: tuple[np.random.Generator, int]) -> tuple[int, int]:
        rng, outbreaks = job
        drawn = types.draw(rng)
        at_risk = np.flatnonzero(exposed[drawn] & has_ties)
        if not len(at_risk):
            return 0, 0
        firsts, early = rng.choice(at_risk, outbreaks), np.sqrt(len(at_risk))
        return _count_early(arcs.start, arcs.target, arcs.weight, arcs.scope, drawn, hazards, firsts, early, rng)

    # A batch takes time in proportion to the people before its first outbreak, so large networks get large batches.
    jobs = generators(np.random.default_rng(seed), draws, max(250, arcs.people // 30))
    infections, cases = np.sum(in_threads(batch, jobs), axis=0)
    return float(infections / max(cases, 1))


def first_crossing(excess: Callable[[float], float], scan: Floats) -> float:
    """The first x at which a simulated function reaches 0, bracketed on `scan`; infinity if it does at none."""
    values: dict[float, float] = {}

    def remembered(x: float) -> float:
        if x not in values:
            values[x] = excess(x)
        return values[x]

    for before, x in zip([None, *scan.tolist()], scan.tolist(), strict=False):
        if remembered(x) >= 0:
            return x if before is None else float(brentq(remembered, before, x, rtol=_PRECISION))
    return np.inf


@compiled()
def _count_early(
    start: Ints,
    target: Ints,
    weight: Floats,
    scope: Ints,
    types: Ints,
    hazards: Floats,
    firsts: Ints,
    early: float,
    rng: np.random.Generator,
) -> tuple[int, int]:
    """The infections by early cases, and the number of those cases, over an outbreak from each of `firsts`."""
    cases, infected = np.empty(len(types), np.uint32), np.zeros(len(types), np.bool_)
    infections = infectors = 0
    for first in firsts:
        cases[0], infected[first] = first, True
        size = by_first = _infect_from(0, 1, cases, infected, start, target, weight, scope, types, hazards, rng)
        tried = 1
        while tried < size <= early:
            size = _infect_from(tried, size, cases, infected, start, target, weight, scope, types, hazards, rng)
            tried += 1
        if tried == 1 and size > 1:  # The first case alone ended the early phase, so it is the only early one.
            infections, infectors = infections + size - 1, infectors + 1
        else:
            infections, infectors = infections + size - by_first, infectors + tried - 1
        for case in cases[:size]:
            infected[case] = False
    return infections, infectors


@subroutine(forceinline=True)
def _infect_from(
    turn: int,
    size: int,
    cases: Ints,
    infected: np.ndarray,
    start: Ints,
    target: Ints,
    weight: Floats,
    scope: Ints,
    types: Ints,
    hazards: Floats,
    rng: np.random.Generator,
) -> int:
    """Append whom `cases[turn]` infects to the `size` cases so far, and return their new number.

    The arcs' hazards are laid end to end, and an arc passes if an exponential step ends in it. That takes one random
    number for each infection, not for each arc.
    """
    case = cases[turn]
    own, step = types[case], rng.standard_exponential()
    for arc in range(np.uint64(start[case]), np.uint64(start[case + 1])):
        other = target[arc]
        step -= weight[arc] * hazards[scope[arc], own, types[other]]
        if step < 0:
            step = rng.standard_exponential()
            if not infected[other]:
                cases[size], infected[other] = other, True
                size += 1
    return size
