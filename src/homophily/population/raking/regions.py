"""Raking from start to end: check or reconcile the margins, fit, and account for every region."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from homophily.population.raking.constraints import Margin, sum_into_bins
from homophily.population.raking.ipf import FittedTables, fit
from homophily.population.raking.reconcile import Overlap, agree
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import ConvergenceError, InputError
from homophily.support.feedback import Advance, note, unreported
from homophily.support.limits import MOST_RAKED_CELLS

TOLERANCE = 1e-12
_ROUNDING = 1e-6
"""Totals this close in relative terms, and within half a person, differ only by how their numbers were stored."""
_FLOOR = 1e-4
"""What reconciling puts into a seed's empty cells, relative to its smallest other cell."""


@dataclass(frozen=True)
class MarginNames:
    """How messages speak of the margins, of a region, and of what some totals (margin, [k]) have in common."""

    margins: Sequence[str]
    region: Callable[[int], str]
    totals: Callable[[int, Ints], str]

    def place(self, region: int, margin: int, totals: Ints) -> str:
        """Such as " for sex 'male' in region '01001'"."""
        what, where = self.totals(margin, totals), self.region(region)
        return (f" for {what}" if what else "") + (f" in {where}" if where else "")


@dataclass(frozen=True)
class Raked:
    """Fitted tables with what is known of their quality.

    Attributes:
        counts: [R, C].
        residual: [R] the largest relative gap between a total and its target, over all margins after reconciling.
        converged: [R] whether that is within the tolerance.
        sweeps: [R] passes over the margins.
        adjustment: [R] the most people that reconciling added to and took from any margin, over the region's total.
        seed_filled: [R] whether reconciling had to put people into cells that are empty in the seed.
    """

    counts: Floats
    residual: Floats
    converged: Bools
    sweeps: Ints
    adjustment: Floats
    seed_filled: Bools

    def diagnostics(self) -> dict[str, np.ndarray]:
        """Everything but the counts."""
        return {name: values for name, values in vars(self).items() if name != "counts"}


def describe_totals(variables: Sequence[str], labels: Sequence[Any], totals: Ints) -> str:
    """The labels that some totals of a margin (flat positions) all share, such as "sex 'male', age '65+'"."""
    if not variables:
        return ""
    positions = np.unravel_index(totals, [len(each) for each in labels])
    return ", ".join(
        f"{variable} {str(each[position[0]])!r}"
        for variable, each, position in zip(variables, labels, positions, strict=True)
        if (position == position[0]).all()
    )


def check_size(regions: int, cells: int) -> None:
    """Refuse a table that is too large, before it is allocated."""
    if regions * cells > MOST_RAKED_CELLS:
        raise InputError(
            f"{regions:,} regions of {cells:,} cells each are more than the limit of {MOST_RAKED_CELLS:,} cells. "
            "Use fewer categories, or rake the regions in parts."
        )


def rake_regions(
    seeds: Floats,
    seed_of: Ints,
    margins: Sequence[Margin],
    names: MarginNames,
    *,
    reconcile: bool,
    tolerance: float = TOLERANCE,
    advance: Advance = unreported,
) -> Raked:
    """Rake `seeds[seed_of]` ([S, C] and [R]) to the margins. Earlier margins prevail in reconciling.

    Raises:
        InputError: Unless reconciling, if margins contradict each other or ask for people where the seed has none.
    """
    agreed = list(margins)
    for later in range(1, len(margins)):
        gaps = [_contradiction(agreed, earlier, later, names, reconcile) for earlier in range(later)]
        regions = np.flatnonzero(np.max(gaps, axis=0) > tolerance / 100)
        if len(regions):
            *others, ours = (margin.of_regions(regions) for margin in agreed[: later + 1])
            targets = margins[later].targets.copy()
            targets[regions] = agree(ours, others, seeds, seed_of[regions], tolerance).targets
            agreed[later] = Margin(ours.bins, targets)
    if not reconcile:
        _refuse_empty_seed(seeds, seed_of, agreed, names)
    fitted = fit(seeds, seed_of, agreed, tolerance, advance)
    filled = _refit_with_floor(fitted, seeds, seed_of, agreed, tolerance) if reconcile else np.zeros(len(seed_of), bool)
    moved, people = np.zeros((2, len(seed_of)))
    for old, new in zip(margins, agreed, strict=True):
        people = np.maximum(people, new.targets.sum(axis=1))
        if new is not old:
            moved = np.maximum(moved, np.abs(new.targets - old.targets).sum(axis=1))
    adjustment = np.divide(moved, people, out=(moved > 0).astype(float), where=people > 0)
    raked = Raked(fitted.counts, fitted.residuals, fitted.residuals <= tolerance, fitted.sweeps, adjustment, filled)
    if reconcile:
        _note_reconciling(raked, names)
    return raked


def require_convergence(raked: Raked, names: MarginNames, remedy: str) -> None:
    """Raise a `ConvergenceError` that names the worst region, if any has stalled."""
    stalled = int((~raked.converged).sum())
    if stalled:
        worst = int(np.argmax(raked.residual))
        where = f" in {stalled:,} of {len(raked.residual):,} regions, worst in {names.region(worst)}"
        raise ConvergenceError(
            f"Raking stalled{where if names.region(worst) else ''}: a total misses its target by "
            f"{raked.residual[worst]:.3g} of its size. The margins may admit no common table with the seed's zeros. "
            + remedy
        )


def _contradiction(margins: Sequence[Margin], earlier: int, later: int, names: MarginNames, reconcile: bool) -> Floats:
    """The largest relative contradiction [R] between two margins. Past rounding, an error unless reconciling."""
    overlap = Overlap.of(margins[earlier], margins[later])
    first, second = overlap.totals(margins[earlier].targets, margins[later].targets)
    if np.array_equal(first, second):
        return np.zeros(len(first))
    gaps = overlap.gaps(first, second)
    serious = (gaps > _ROUNDING) | ((gaps > 1e-12) & (np.abs(first - second) >= 0.5))
    if not reconcile and serious.any():
        region, block = np.argwhere(serious)[0]
        others = int(serious.any(axis=1).sum()) - 1
        raise InputError(
            f"The margins disagree{names.place(region, later, np.flatnonzero(overlap.later == block))}: "
            f"{names.margins[earlier]} totals {first[region, block]:.12g} and "
            f"{names.margins[later]} totals {second[region, block]:.12g}. "
            + (f"They disagree in {others:,} more regions. " if others else "")
            + "Set reconcile to scale later margins to earlier ones."
        )
    return gaps.max(axis=1)


def _refuse_empty_seed(seeds: Floats, seed_of: Ints, margins: Sequence[Margin], names: MarginNames) -> None:
    if seeds.all():
        return
    for index, margin in enumerate(margins):
        unreachable = (margin.targets > 0) & (sum_into_bins(seeds, margin.bins, margin.size) == 0)[seed_of]
        if unreachable.any():
            region, total = np.argwhere(unreachable)[0]
            raise InputError(
                f"The seed is zero{names.place(region, index, np.array([total]))}, where {names.margins[index]} "
                f"asks for {margin.targets[region, total]:.12g}. Set reconcile to fill the seed's empty cells."
            )


def _refit_with_floor(
    fitted: FittedTables, seeds: Floats, seed_of: Ints, margins: Sequence[Margin], tolerance: float
) -> Bools:
    """Fit stalled regions again, in place, with a trace in their seeds' empty cells. Returns where that helped [R]."""
    filled = np.zeros(len(seed_of), bool)
    stalled = np.flatnonzero((fitted.residuals > tolerance) & (seeds.min(axis=1) == 0)[seed_of])
    if len(stalled):
        used, which = np.unique(seed_of[stalled], return_inverse=True)
        rows = seeds[used]
        smallest = np.where(rows > 0, rows, np.inf).min(axis=1, keepdims=True)
        rows = np.where(rows > 0, rows, _FLOOR * np.nan_to_num(smallest, posinf=1.0))
        again = fit(rows, which, [margin.of_regions(stalled) for margin in margins], tolerance)
        helped = again.residuals <= tolerance
        filled[stalled[helped]] = True
        fitted.counts[filled], fitted.residuals[filled] = again.counts[helped], again.residuals[helped]
        fitted.sweeps[filled] += again.sweeps[helped]
    return filled


def _note_reconciling(raked: Raked, names: MarginNames) -> None:
    changed = raked.adjustment > _ROUNDING
    if changed.any():
        worst = names.region(int(np.argmax(raked.adjustment)))
        note(
            f"Reconciling changed the margins of {changed.sum():,} of {len(changed):,} regions, by a median of "
            f"{np.median(raked.adjustment[changed]):.2%} of their people and at most {raked.adjustment.max():.2%}"
            + (f" ({worst})." if worst else ".")
        )
    if raked.seed_filled.any():
        note(f"In {raked.seed_filled.sum():,} regions the margins need people in cells that are empty in the seed.")
