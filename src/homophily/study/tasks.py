"""What a worker does for one unit. Tasks take arrays and give arrays, and touch no file."""

from dataclasses import dataclass, replace
from itertools import pairwise, starmap

import numpy as np

from homophily.data.sci.definition import possible_pairs
from homophily.inference.analysis.model_fit import Draws, ModelFit, Placebo
from homophily.inference.analysis.splitter import Splitter
from homophily.inference.analysis.tie_ends import TieEnds, log_steps
from homophily.inference.fitting.posterior import point_estimate, remaining_variance, skew_corrected
from homophily.inference.fitting.runtime import fitting
from homophily.inference.fitting.sandwich import excess_covariance
from homophily.inference.fitting.stages import fit_geography, fit_groups
from homophily.inference.inputs import check_coordinates, why_unfittable
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.log_mean import build_model
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.unit import Unit, prepare_unit
from homophily.inference.pipeline import Effort, fit_and_stack
from homophily.inference.space.observed import Observed
from homophily.measures.core.sigma import quotient
from homophily.study.measurement import Variables
from homophily.study.pooling import linked_draws
from homophily.study.steps import Output
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import UndefinedError


@dataclass(frozen=True)
class Targets:
    """What every unit measures, and what they all share."""

    whole: Floats
    """[groups of each variable...]: the users of all units."""
    sets: tuple[Variables, ...]
    draws: tuple[int, ...]
    """For each set."""
    unseen: Floats
    """[draws]: standard normal. How ties spread inside a region is one unknown, not one per unit."""
    placebos: int


@dataclass(frozen=True)
class PooledPrior:
    """What a unit takes from the others."""

    prior: Gaussian
    shared: Floats
    """[draws, parameters]: how far the error of the pooled mean moves this unit's parameters."""
    discount: tuple[Floats, Floats] | None
    """From `pooling.discount`, unless the unit's first fit failed."""


@fitting()
def fit_alone(observed: Observed, options: ModelOptions) -> Output:
    """The first stage: a unit's Laplace posterior under the plain prior. Nothing is measured."""
    _check(observed)
    baseline = fit_geography(observed, options, prepare_unit(observed, options))
    mode = fit_groups(observed, options, baseline)
    posterior, prior, social = skew_corrected(mode), mode.model.prior, mode.model.blocks.social
    with np.errstate(invalid="ignore"):  # A unit with one group of a variable learns nothing of it.
        remaining = remaining_variance(mode.model, posterior)
    return {
        "names": prior.names[social],
        "prior": prior.covariance[social, social],
        "mean": posterior.mean[social],
        "covariance": posterior.covariance[social, social],
        "excess": excess_covariance(mode)[social, social],
        "middle": baseline.unit.middle,
        "remaining": {name: share if share > 0 else 1.0 for name, share in remaining.items()},
    }


@fitting()
def fit_and_measure(
    observed: Observed,
    areas: Ints,
    models: list[ModelOptions],
    borrowed: PooledPrior | None,
    targets: Targets,
    seed: list[int],
) -> Output:
    """The second stage: refit and stack, then split the unit's ties at the composition of the whole.

    `areas` [regions] tells apart the areas that were merged into the unit. Tie ends are in units of SCI x pairs of
    people, which all units share.
    """
    _check(observed)
    refitting, drawing = np.random.default_rng(seed).spawn(2)
    # The fit's own draws are at the unit's composition and independent of other units, so the fewest are made.
    effort, prior = Effort(2, targets.placebos), borrowed.prior if borrowed else None
    unit = prepare_unit(observed, models[0])
    with np.errstate(invalid="ignore"):
        fit = fit_and_stack(observed, models, effort, refitting, unit=unit, pooled=prior)
    if borrowed:
        fit.results = tuple(_discounted(observed, unit, result, borrowed, targets.whole) for result in fit.results)
    users, absent = observed.margin(observed.users, ())[:, 0], observed.absent_pairs
    linked = np.zeros((areas.max() + 1,) * 2, bool)
    linked[areas[observed.first], areas[observed.second]] = True
    # Merging two areas must not make up ties between them that the study lacks between all other areas.
    counted = (linked | linked.T)[areas[absent[0]], areas[absent[1]]]
    known = observed.sci @ possible_pairs(users, observed.first, observed.second)

    by_model, imputed = [], []
    for result in fit.results:
        imputed.append(float(result.imputed * counted @ possible_pairs(users, *absent)))
        model = build_model(observed, result.options, unit)
        splitter = Splitter.of(observed, model, result.imputed * counted).within(targets.whole)
        scale = 2 * (known + imputed[-1]) / splitter.destinations.ends.sum()
        found = measure_targets(splitter, _draws(result, borrowed, targets, drawing), targets)
        by_model.append({names: TieEnds(scale * ties.ends, ties.steps) for names, ties in found.items()})
    output = as_output({names: _stacked(by_model, fit.weights, names) for names in targets.sets}, targets)
    for row, name in enumerate(observed.variables):
        shares = observed.margin(targets.whole[None], [name])[0] / targets.whole.sum()
        for kind, placebo in fit.best.placebos[name].items():
            output[f"placebo_{row}_{kind}"] = _at_shares(placebo, shares, output[f"ends_{row}"][1].sum(axis=(1, 2)))
    posterior = fit.best.posterior
    return output | {
        "names": posterior.names,
        "estimate": fit.best.draws.estimate,
        "mean": posterior.mean,
        "deviation": np.sqrt(np.diag(posterior.covariance)),
        "weights": fit.weights.tolist(),
        "imputed": float(fit.weights @ imputed),
        "placebos_failed": int(fit.best.diagnostics["placebos not converged"]),
    }


def measure_targets(splitter: Splitter, draws: Draws, targets: Targets) -> dict[Variables, TieEnds]:
    """The ties of those wanted sets that lie in one of the model's factors."""
    counts = {
        names: count
        for names, count in zip(targets.sets, targets.draws, strict=True)
        if any(set(names) <= set(part.variables) for part in splitter.parts)
    }
    ends, edges = splitter.ends(draws.names, draws.estimate), sorted({0, *counts.values()})
    runs: dict[Variables, list[TieEnds]] = {names: [] for names in counts}
    for run in starmap(slice, pairwise(edges)):
        some = replace(draws, values=draws.values[run], unseen=draws.unseen[run])
        sets = [names for names, count in counts.items() if count >= run.stop]
        for names, ties in zip(sets, splitter.ties(some, ends, sets), strict=True):
            runs[names].append(ties)
    return {names: TieEnds(own[0].ends, np.concatenate([ties.steps for ties in own])) for names, own in runs.items()}


def as_output(found: dict[Variables, TieEnds], targets: Targets) -> Output:
    """`ends_N` and `steps_N` for the N-th wanted set."""
    if not all(np.isfinite(ties.ends).all() for ties in found.values()):
        raise UndefinedError("its parameters give ties that are not finite")
    return {f"{part}_{targets.sets.index(n)}": array for n, ties in found.items() for part, array in vars(ties).items()}


def _check(observed: Observed) -> None:
    if reason := why_unfittable(observed):
        raise UndefinedError(reason)
    check_coordinates(observed, "the regions")


def _discounted(observed: Observed, unit: Unit, result: ModelFit, borrowed: PooledPrior, whole: Floats) -> ModelFit:
    """The result with dependence among pairs allowed for in its mean too, and the point estimate that follows."""
    prior, posterior = borrowed.prior, result.posterior
    rows = [posterior.names.index(name) for name in prior.names]
    if borrowed.discount:
        gain, covariance = borrowed.discount
        mean = prior.mean + gain @ (posterior.mean[rows] - prior.mean)
        posterior = posterior.replace(Gaussian(prior.names, mean, covariance))
    # A distance matters as much as its groups do in the whole, where it will be measured.
    evened = replace(observed, users=np.multiply.outer(observed.margin(observed.users, ())[:, 0], whole / whole.sum()))
    model = build_model(evened, result.options, unit, (prior,))
    # That units differ is no doubt about their distances. Only this unit's noise counts, and the pooled mean's error.
    noise = posterior.covariance - posterior.covariance @ np.linalg.solve(model.prior.covariance, posterior.covariance)
    noise[np.ix_(rows, rows)] += borrowed.shared.T @ borrowed.shared / len(borrowed.shared)
    estimate = point_estimate(model, replace(posterior, covariance=noise))
    return replace(result, posterior=posterior, draws=replace(result.draws, estimate=estimate))


def _draws(result: ModelFit, borrowed: PooledPrior | None, targets: Targets, rng: np.random.Generator) -> Draws:
    names, shared = (borrowed.prior.names, borrowed.shared) if borrowed else ((), np.zeros((max(targets.draws), 0)))
    values = linked_draws(result.posterior, names, shared, rng)
    return replace(result.draws, values=values, unseen=targets.unseen)


def _stacked(by_model: list[dict[Variables, TieEnds]], weights: Floats, names: Variables) -> TieEnds:
    """The weighted mean of the models that give these variables. Each supplies its weight's share of the draws."""
    able = [row for row, found in enumerate(by_model) if names in found]
    members, weights = [by_model[row][names] for row in able], weights[able] + 1e-12
    if len(members) == 1:
        return members[0]
    weights, count = weights / weights.sum(), len(members[0].steps)
    ends = np.tensordot(weights, [ties.ends for ties in members], 1)
    suppliers = np.searchsorted(np.cumsum(weights)[:-1], (np.arange(count) + 0.5) / count)
    return TieEnds(ends, np.array([log_steps(drawn(members[m], row), ends) for row, m in enumerate(suppliers)]))


def drawn(ties: TieEnds, row: int) -> Floats:
    """[3 kinds, regions, groups, groups]: one draw."""
    one = TieEnds(ties.ends, ties.steps[row : row + 1])
    return np.concatenate([one.draws(kind) for kind in range(len(ties.ends))])


def _at_shares(placebo: Placebo, shares: Floats, totals: Floats) -> Floats:
    """A placebo's `social` ends, moved from its own composition to `shares` [groups] and to `totals` [regions]."""
    own = placebo.shares[:, None, :, None] * placebo.shares[:, None, None, :]
    preference = quotient(placebo.ends, own * placebo.ends.sum(axis=(2, 3), keepdims=True), empty=1.0)
    ends = preference * np.outer(shares, shares)
    return quotient(ends * totals[:, None, None], ends.sum(axis=(2, 3), keepdims=True))
