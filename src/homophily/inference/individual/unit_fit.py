"""The default method: the posterior of the odds model and the ties that follow, and the whole fit of one unit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from homophily.inference.analysis.effort import Effort
from homophily.inference.analysis.model_fit import Draws, ModelFit, Placebo
from homophily.inference.analysis.pair_fit import fitted_pairs, impute, pair_diagnostics, posterior_of
from homophily.inference.analysis.tie_ends import TieEnds
from homophily.inference.fitting.stages import fit_geography, fit_groups
from homophily.inference.individual.evidence import UnitEvidence, gather_evidence
from homophily.inference.individual.measuring import MeasuredRegions
from homophily.inference.individual.odds import ONLY_UNIT, OddsModel
from homophily.inference.individual.preferences import (
    Preferences,
    infer_preferences,
    placebo_lower_ends,
    prior_and_survey,
)
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.unit import Unit
from homophily.inference.space.observed import Context, Observed
from homophily.support.arrays import Floats
from homophily.support.feedback import Advance


@dataclass(frozen=True)
class InferredTies:
    """The posterior of the odds model, and the ties that follow from it."""

    preferences: Preferences
    ends: list[Floats]
    """Per factor, those of the estimate."""
    ties: dict[tuple[str, ...], TieEnds]
    placebos: dict[str, dict[str, Placebo]]


def infer_ties(
    regions: MeasuredRegions,
    units: Sequence[UnitEvidence],
    context: Context,
    wanted: Mapping[tuple[str, ...], int],
    rng: np.random.Generator,
    advance: Advance,
) -> InferredTies:
    """Infer preference from all the evidence, and measure each wanted set of variables with so many draws.

    The amounts reported to `advance` add up to 2.
    """
    (inferring, placebo_rng), draws = rng.spawn(2), max(wanted.values())
    prior, survey = prior_and_survey(regions, context, inferring)
    found = infer_preferences(prior, units, survey, draws, inferring)
    advance(1)
    ends = regions.ends(found.posterior.mean)
    ties = regions.ties(found.ensemble[:draws], ends, wanted, lambda _: advance(1 / draws))
    parents = np.arange(len(regions.users)) if context.areas is None else context.areas.parent
    return InferredTies(found, ends, ties, placebo_lower_ends(regions, parents, units, placebo_rng))


def fit_individual(
    observed: Observed,
    options: ModelOptions,
    unit: Unit,
    context: Context,
    effort: Effort,
    rng: np.random.Generator,
    advance: Advance,
) -> ModelFit:
    """Fit one model, and split its ties over groups."""
    [fitting] = rng.spawn(1)
    mode, evidence = gather_evidence(observed, options, unit, effort.placebos, fitting)
    if options.model != "any":  # `compare` and the checks then judge that form, with its preference.
        mode = fit_groups(observed, options, fit_geography(observed, options, unit))
    pairs, imputed = posterior_of(mode, fitting), impute(observed, mode)
    advance(effort.total - 2)

    model, areas = OddsModel(observed, options, (ONLY_UNIT,)), context.areas
    regions = MeasuredRegions.of_unit(model, observed, areas, unit.scale * observed.volumes(imputed))
    wanted: dict[tuple[str, ...], int] = {(name,): effort.draws for name in observed.variables}
    inferred = infer_ties(regions, [evidence], context, wanted, rng, advance)
    found = inferred.preferences
    estimate, values = found.posterior.mean, found.ensemble[: effort.draws]
    failed = sum(placebo.resemblance is None for placebo in evidence.placebos)
    diagnostics = {**pair_diagnostics(observed, mode, pairs, imputed), "placebos not converged": failed}

    # Of the pairs' own parameters, only those of geography are reported: their social ones mix in place affinity.
    kept = np.delete(np.arange(len(mode.model.prior.names)), mode.model.blocks.social)
    posterior = pairs.widened.take(kept).joined(found.posterior)
    return ModelFit(
        options=options,
        prior=mode.model.prior.take(kept).joined(found.prior),
        posterior=posterior,
        model_sds=np.sqrt(np.diag(pairs.gaussian.take(kept).joined(found.posterior).covariance)),
        draws=Draws(posterior.names, posterior.mean, np.hstack([pairs.draw(effort.draws, fitting)[:, kept], values])),
        pairs=fitted_pairs(mode, pairs),
        imputed=imputed,
        ends=tuple(inferred.ends),
        ties={name: inferred.ties[name,] for name in observed.variables},
        distances={name: regions.mean_distances(np.vstack([estimate, values]), name) for name in observed.variables},
        placebos=inferred.placebos,
        unidentified={},
        diagnostics={name: float(value) for name, value in (diagnostics | found.diagnostics).items()},
        undetermined=found.undetermined,
    )
