"""What a worker does for one unit. Tasks take arrays and give arrays, and touch no file."""

from dataclasses import dataclass, replace
from itertools import pairwise, starmap

import numpy as np

from homophily.data.sci.definition import possible_pairs
from homophily.inference.analysis.effort import Effort
from homophily.inference.analysis.model_fit import Draws, ModelFit
from homophily.inference.analysis.pair_fit import impute
from homophily.inference.analysis.splitter import Splitter
from homophily.inference.analysis.tie_ends import TieEnds
from homophily.inference.fitting.posterior import remaining_variance, skew_corrected
from homophily.inference.fitting.runtime import fitting
from homophily.inference.fitting.sandwich import excess_covariance
from homophily.inference.fitting.stages import fit_geography, fit_groups
from homophily.inference.individual.affinity import Resemblance
from homophily.inference.individual.evidence import PlaceboEvidence, UnitEvidence, gather_evidence
from homophily.inference.inputs import check_coordinates, why_unfittable
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.log_mean import build_model
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.unit import prepare_unit
from homophily.inference.pipeline import fit_and_stack
from homophily.inference.space.observed import Observed
from homophily.study.measurement import Targets, Variables, as_output, placebo_output, stacked
from homophily.study.pooling import linked_draws
from homophily.study.steps import Output
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import UndefinedError


@dataclass(frozen=True)
class PooledPrior:
    """What a unit takes from the others."""

    prior: Gaussian
    shared: Floats
    """[draws, parameters]: how far the error of the pooled mean moves this unit's parameters."""
    discount: tuple[Floats, Floats] | None
    """From `pooling.discount`, unless the unit's first fit failed."""


@fitting()
def fit_resemblance(observed: Observed, areas: Ints, options: ModelOptions, placebos: int, seed: list[int]) -> Output:
    """The default method's one fit: a unit's resemblance, and the SCI of its absent pairs. See `as_evidence`.

    `areas` [regions] tells apart the areas that were merged into the unit.
    """
    _check(observed)
    unit, rng = prepare_unit(observed, options), np.random.default_rng(seed)
    mode, evidence = gather_evidence(observed, replace(options, fuzzy=unit.fuzz), unit, placebos, rng)
    output: Output = {
        "imputed": impute(observed, mode) * _counted(observed, areas),
        "placebos": [placebo.kind for placebo in evidence.placebos],
        "placebo_users": np.array([placebo.users for placebo in evidence.placebos]),
    }
    for number, found in enumerate([evidence.resemblance, *(placebo.resemblance for placebo in evidence.placebos)]):
        output |= {f"mean_{number}": found.mean, f"covariance_{number}": found.covariance} if found else {}
    return output


def as_evidence(observed: Observed, output: Output) -> UnitEvidence:
    """What `fit_resemblance` found."""
    real, *made_up = (
        Resemblance(output[f"mean_{number}"], output[f"covariance_{number}"]) if f"mean_{number}" in output else None
        for number in range(1 + len(output["placebos"]))
    )
    placebos = map(PlaceboEvidence, output["placebos"], output["placebo_users"], made_up, strict=True)
    return UnitEvidence(observed, real, list(placebos))


@fitting()
def fit_alone(observed: Observed, options: ModelOptions) -> Output:
    """The paper's first stage: a unit's Laplace posterior under the plain prior. Nothing is measured."""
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
    """The paper's second stage: refit and stack, then split the unit's ties at the composition of the whole.

    `areas` is as in `fit_resemblance`. Tie ends are in units of SCI x pairs of people, which all units share.
    """
    _check(observed)
    refitting, drawing = np.random.default_rng(seed).spawn(2)
    # The fit's own draws are at the unit's composition and independent of other units, so the fewest are made.
    effort, prior = Effort(2, targets.placebos), borrowed.prior if borrowed else None
    unit = prepare_unit(observed, models[0])
    with np.errstate(invalid="ignore"):
        fit = fit_and_stack(observed, models, effort, refitting, unit=unit, pooled=prior)
    if borrowed:
        fit.results = tuple(_discounted(result, borrowed) for result in fit.results)
    users, absent, counted = observed.totals, observed.absent_pairs, _counted(observed, areas)
    known = observed.sci @ possible_pairs(users, observed.first, observed.second)

    by_model, imputed, shrunk = [], [], 0
    for result in fit.results:
        imputed.append(float(result.imputed * counted @ possible_pairs(users, *absent)))
        model = build_model(observed, result.options, unit)
        splitter = Splitter.of(observed, model, result.imputed * counted).within(targets.whole)
        scale = 2 * (known + imputed[-1]) / splitter.destinations.ends.sum()
        found = measure_targets(splitter, _draws(result, borrowed, targets, drawing), targets.given_by(result.options))
        shrunk = max(shrunk, len(set(splitter.shrunk)))
        by_model.append({names: TieEnds(scale * ties.ends, ties.steps) for names, ties in found.items()})
    output = as_output({names: stacked(by_model, fit.weights, names) for names in targets.sets}, targets)
    output |= placebo_output(fit.best.placebos, output, targets)
    posterior = fit.best.posterior
    return output | {
        "names": posterior.names,
        "estimate": fit.best.draws.estimate,
        "mean": posterior.mean,
        "deviation": np.sqrt(np.diag(posterior.covariance)),
        "weights": fit.weights.tolist(),
        "imputed": float(fit.weights @ imputed),
        "placebos_failed": int(fit.best.diagnostics["placebos not converged"]),
        "shrunk": shrunk,
    }


def measure_targets(splitter: Splitter, draws: Draws, counts: dict[Variables, int]) -> dict[Variables, TieEnds]:
    """The ties of some sets of variables, each with so many draws."""
    ends, edges = splitter.ends(draws.names, draws.estimate), sorted({0, *counts.values()})
    runs: dict[Variables, list[TieEnds]] = {names: [] for names in counts}
    for run in starmap(slice, pairwise(edges)):
        some = replace(draws, values=draws.values[run])
        sets = [names for names, count in counts.items() if count >= run.stop]
        for names, ties in zip(sets, splitter.ties(some, ends, sets), strict=True):
            runs[names].append(ties)
    return {names: TieEnds(own[0].ends, np.concatenate([ties.steps for ties in own])) for names, own in runs.items()}


def _check(observed: Observed) -> None:
    if reason := why_unfittable(observed):
        raise UndefinedError(reason)
    check_coordinates(observed, "the regions")


def _counted(observed: Observed, areas: Ints) -> Bools:
    """Which of the absent pairs get ties. Merging two areas must not make up ties that all other areas lack."""
    linked, (first, second) = np.zeros((areas.max() + 1,) * 2, bool), observed.absent_pairs
    linked[areas[observed.first], areas[observed.second]] = True
    return (linked | linked.T)[areas[first], areas[second]]


def _discounted(result: ModelFit, borrowed: PooledPrior) -> ModelFit:
    """The result with dependence among pairs allowed for in its mean too."""
    if not borrowed.discount:
        return result
    prior, posterior, (gain, covariance) = borrowed.prior, result.posterior, borrowed.discount
    rows = [posterior.names.index(name) for name in prior.names]
    mean = prior.mean + gain @ (posterior.mean[rows] - prior.mean)
    posterior = posterior.replace(Gaussian(prior.names, mean, covariance))
    return replace(result, posterior=posterior, draws=replace(result.draws, estimate=posterior.mean))


def _draws(result: ModelFit, borrowed: PooledPrior | None, targets: Targets, rng: np.random.Generator) -> Draws:
    names, shared = (borrowed.prior.names, borrowed.shared) if borrowed else ((), np.zeros((max(targets.draws), 0)))
    return replace(result.draws, values=linked_draws(result.posterior, names, shared, rng))
