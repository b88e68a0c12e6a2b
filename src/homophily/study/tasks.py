"""What a worker does for one unit. Tasks take arrays and give arrays, and touch no file."""

from dataclasses import dataclass, replace
from itertools import pairwise, starmap

import numpy as np

from homophily.inference.estimation import Effort
from homophily.inference.fit import Inference, why_unfittable
from homophily.inference.fitting import fit_geography, fit_groups
from homophily.inference.gaussian import Gaussian
from homophily.inference.likelihood import possible_pairs
from homophily.inference.measuring import Splitter
from homophily.inference.model import GLOBAL, assemble
from homophily.inference.observed import Observed
from homophily.inference.pipeline import check_coordinates, fit_and_stack
from homophily.inference.posterior import laplace, point_estimate, remaining_variance
from homophily.inference.result import Draws, Placebo, Result
from homophily.inference.runtime import fitting
from homophily.inference.settings import Settings
from homophily.inference.ties import Ties, log_steps
from homophily.inference.unit import prepare
from homophily.measures.sigma import quotient
from homophily.study.national import Variables
from homophily.study.pooling import linked_draws
from homophily.study.steps import Output
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import UndefinedError


@dataclass(frozen=True)
class Wanted:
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
class Borrowed:
    """What a unit takes from the others."""

    prior: Gaussian
    shared: Floats
    """[draws, parameters]: how far the error of the pooled mean moves this unit's parameters."""
    discount: tuple[Floats, Floats] | None
    """From `pooling.discount`, unless the unit's first fit failed."""


@fitting()
def fit_alone(observed: Observed, settings: Settings, seed: list[int]) -> Output:
    """The first stage: a unit's Laplace posterior under the plain prior. Nothing is measured."""
    _check(observed)
    baseline = fit_geography(observed, settings)
    mode = fit_groups(observed, replace(settings, fuzz=baseline.unit.fuzz), baseline)
    posterior, prior = laplace(mode, np.random.default_rng(seed)), mode.model.prior
    social = slice(len(GLOBAL), len(prior.names) - settings.latent)
    with np.errstate(invalid="ignore"):  # A unit with one group of a variable learns nothing of it.
        remaining = remaining_variance(mode.model, posterior)
    return {
        "names": prior.names[social],
        "prior": prior.covariance[social, social],
        "mean": posterior.leading.mean[social],
        "covariance": posterior.leading.covariance[social, social],
        "excess": posterior.excess[social, social],
        "middle": baseline.unit.middle,
        "remaining": {name: share if share > 0 else 1.0 for name, share in remaining.items()},
    }


@fitting()
def fit_and_measure(
    observed: Observed, areas: Ints, models: list[Settings], borrowed: Borrowed | None, wanted: Wanted, seed: list[int]
) -> Output:
    """The second stage: refit and stack, then split the unit's ties at the composition of the whole.

    `areas` [regions] tells apart the areas that were merged into the unit. Tie ends are in units of SCI x pairs of
    people, which all units share.
    """
    _check(observed)
    refitting, drawing = np.random.default_rng(seed).spawn(2)
    # The fit's own draws are at the unit's composition and independent of other units, so the fewest are made.
    effort, prior = Effort(2, wanted.placebos), borrowed.prior if borrowed else None
    with np.errstate(invalid="ignore"):
        fit = Inference(observed, *fit_and_stack(observed, models, effort, refitting, pooled=prior))
    if borrowed:
        fit.results = tuple(_discounted(observed, result, borrowed, wanted.whole) for result in fit.results)
    users, absent = observed.margin(observed.users, ())[:, 0], observed.absent_pairs()
    linked = np.zeros((areas.max() + 1,) * 2, bool)
    linked[areas[observed.first], areas[observed.second]] = True
    # Merging two areas must not make up ties between them that the study lacks between all other areas.
    counted = (linked | linked.T)[areas[absent[0]], areas[absent[1]]]
    known = observed.sci @ possible_pairs(users, observed.first, observed.second)

    by_model, imputed = [], []
    for result in fit.results:
        imputed.append(float(result.imputed * counted @ possible_pairs(users, *absent)))
        splitter = fit.splitter(replace(result, imputed=result.imputed * counted)).within(wanted.whole)
        scale = 2 * (known + imputed[-1]) / splitter.destinations.ends.sum()
        found = measure(splitter, _draws(result, borrowed, wanted, drawing), wanted)
        by_model.append({names: Ties(scale * ties.ends, ties.steps) for names, ties in found.items()})
    output = as_output({names: _stacked(by_model, fit.weights, names) for names in wanted.sets}, wanted)
    for row, name in enumerate(observed.variables):
        shares = observed.margin(wanted.whole[None], [name])[0] / wanted.whole.sum()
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


def measure(splitter: Splitter, draws: Draws, wanted: Wanted) -> dict[Variables, Ties]:
    """The ties of those wanted sets that lie in one of the model's factors."""
    counts = {
        names: count
        for names, count in zip(wanted.sets, wanted.draws, strict=True)
        if any(set(names) <= set(part.variables) for part in splitter.parts)
    }
    ends, edges = splitter.ends(draws.names, draws.estimate), sorted({0, *counts.values()})
    runs: dict[Variables, list[Ties]] = {names: [] for names in counts}
    for run in starmap(slice, pairwise(edges)):
        some = replace(draws, values=draws.values[run], unseen=draws.unseen[run])
        sets = [names for names, count in counts.items() if count >= run.stop]
        for names, ties in zip(sets, splitter.ties(some, ends, sets), strict=True):
            runs[names].append(ties)
    return {names: Ties(own[0].ends, np.concatenate([ties.steps for ties in own])) for names, own in runs.items()}


def as_output(found: dict[Variables, Ties], wanted: Wanted) -> Output:
    """`ends_N` and `steps_N` for the N-th wanted set."""
    if not all(np.isfinite(ties.ends).all() for ties in found.values()):
        raise UndefinedError("its parameters give ties that are not finite")
    return {f"{part}_{wanted.sets.index(n)}": array for n, ties in found.items() for part, array in vars(ties).items()}


def _check(observed: Observed) -> None:
    if reason := why_unfittable(observed):
        raise UndefinedError(reason)
    check_coordinates(observed, "the regions")


def _discounted(observed: Observed, result: Result, borrowed: Borrowed, whole: Floats) -> Result:
    """The result with dependence among pairs allowed for in its mean too, and the point estimate that follows."""
    prior, posterior = borrowed.prior, result.posterior
    rows = [posterior.names.index(name) for name in prior.names]
    if borrowed.discount:
        gain, covariance = borrowed.discount
        mean = prior.mean + gain @ (posterior.mean[rows] - prior.mean)
        posterior = posterior.replace(Gaussian(prior.names, mean, covariance))
    # A distance matters as much as its groups do in the whole, where it will be measured.
    evened = replace(observed, users=np.multiply.outer(observed.margin(observed.users, ())[:, 0], whole / whole.sum()))
    model = assemble(evened, result.settings, prepare(observed, result.settings), (prior,))
    # That units differ is no doubt about their distances. Only this unit's noise counts, and the pooled mean's error.
    noise = posterior.covariance - posterior.covariance @ np.linalg.solve(model.prior.covariance, posterior.covariance)
    noise[np.ix_(rows, rows)] += borrowed.shared.T @ borrowed.shared / len(borrowed.shared)
    estimate = point_estimate(model, replace(posterior, covariance=noise))
    return replace(result, posterior=posterior, draws=replace(result.draws, estimate=estimate))


def _draws(result: Result, borrowed: Borrowed | None, wanted: Wanted, rng: np.random.Generator) -> Draws:
    names, shared = (borrowed.prior.names, borrowed.shared) if borrowed else ((), np.zeros((max(wanted.draws), 0)))
    values = linked_draws(result.posterior, names, shared, rng)
    return replace(result.draws, values=values, unseen=wanted.unseen)


def _stacked(by_model: list[dict[Variables, Ties]], weights: Floats, names: Variables) -> Ties:
    """The weighted mean of the models that give these variables. Each supplies its weight's share of the draws."""
    able = [row for row, found in enumerate(by_model) if names in found]
    members, weights = [by_model[row][names] for row in able], weights[able] + 1e-12
    if len(members) == 1:
        return members[0]
    weights, count = weights / weights.sum(), len(members[0].steps)
    ends = np.tensordot(weights, [ties.ends for ties in members], 1)
    suppliers = np.searchsorted(np.cumsum(weights)[:-1], (np.arange(count) + 0.5) / count)
    return Ties(ends, np.array([log_steps(drawn(members[m], row), ends) for row, m in enumerate(suppliers)]))


def drawn(ties: Ties, row: int) -> Floats:
    """[3 kinds, regions, groups, groups]: one draw."""
    one = Ties(ties.ends, ties.steps[row : row + 1])
    return np.concatenate([one.draws(kind) for kind in range(len(ties.ends))])


def _at_shares(placebo: Placebo, shares: Floats, totals: Floats) -> Floats:
    """A placebo's `social` ends, moved from its own composition to `shares` [groups] and to `totals` [regions]."""
    own = placebo.shares[:, None, :, None] * placebo.shares[:, None, None, :]
    preference = quotient(placebo.ends, own * placebo.ends.sum(axis=(2, 3), keepdims=True), empty=1.0)
    ends = preference * np.outer(shares, shares)
    return quotient(ends * totals[:, None, None], ends.sum(axis=(2, 3), keepdims=True))
