"""Fits each of one analysis unit's models, by the default method or the geo paper's, and stacks them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from homophily.inference.analysis.comparison import leave_one_out, stacking_weights
from homophily.inference.analysis.effort import Effort
from homophily.inference.ecological import fit_ecological
from homophily.inference.fitting.runtime import fitting
from homophily.inference.fitting.stages import fit_geography
from homophily.inference.individual.unit_fit import fit_individual
from homophily.inference.inputs import why_unfittable
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.unit import Unit, prepare_unit
from homophily.inference.space.observed import Context, Observed
from homophily.inference.stack import Stack
from homophily.support.feedback import Advance, unreported

NO_CONTEXT = Context()


@fitting()
def fit_and_stack(
    observed: Observed,
    models: Sequence[ModelOptions],
    effort: Effort,
    rng: np.random.Generator,
    *,
    context: Context = NO_CONTEXT,
    unit: Unit | None = None,
    pooled: Gaussian | None = None,
    advance: Advance = unreported,
) -> Stack:
    """Fit models that differ only in their factorisation, and weight them. Fits none if the unit is too small.

    `unit` is that of `prepare_unit`, if it is at hand, and `pooled` a prior from other units.

    Raises:
        ConvergenceError: if a fit to the real compositions does not converge.
    """
    if why_unfittable(observed):
        return Stack(observed, (), np.zeros(0), context.areas)
    unit = unit or prepare_unit(observed, models[0])
    jobs = [
        (replace(options, fuzzy=unit.fuzz), stream)
        for options, stream in zip(models, rng.spawn(len(models)), strict=True)
    ]
    if models[0].is_ecological:
        baseline = fit_geography(observed, models[0], unit)
        results = tuple(
            fit_ecological(observed, own, baseline, pooled, effort, stream, advance) for own, stream in jobs
        )
    else:
        results = tuple(fit_individual(observed, own, unit, context, effort, stream, advance) for own, stream in jobs)
    if len(results) == 1 or models[0].model == "any":  # Factorisations then make no difference to the counts.
        return Stack(observed, results, np.full(len(results), 1 / len(results)), context.areas)
    scores = np.column_stack([leave_one_out(result.pairs).pointwise for result in results])
    return Stack(observed, results, stacking_weights(scores), context.areas)
