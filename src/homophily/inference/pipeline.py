"""The stages for one analysis unit, in order: fit each model, split its ties over groups, refit on placebos, stack."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from homophily.data.sci.definition import possible_pairs
from homophily.inference.analysis.comparison import leave_one_out, stacking_weights
from homophily.inference.analysis.model_fit import Draws, FittedPairs, ModelFit
from homophily.inference.analysis.placebos import PLACEBOS, refit_placebos
from homophily.inference.analysis.splitter import Splitter, measured_draws
from homophily.inference.analysis.stack import Stack
from homophily.inference.fitting.mode import Mode
from homophily.inference.fitting.posterior import UNINFORMED, Posterior, laplace, point_estimate, remaining_variance
from homophily.inference.fitting.runtime import fitting
from homophily.inference.fitting.stages import Baseline, fit_geography, fit_groups
from homophily.inference.inputs import why_unfittable
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.parameters import FactorParameters
from homophily.inference.model.unit import Unit, prepare_unit
from homophily.inference.space.observed import Observed
from homophily.report.caveats.model import same_composition, too_alike
from homophily.support.arrays import Floats
from homophily.support.feedback import Advance, unreported

PAIRS_PER_PREDICTION = 2**16

MANY_DRAWS, FEW_DRAWS = 200, 64
MANY_CELLS = 500_000
"""A unit with more cells (regions x groups x groups, over all factors) takes few draws by default."""


@dataclass(frozen=True)
class Effort:
    """How much to compute beside the estimate."""

    draws: int = 200
    placebos: int = 0
    """Of each type."""

    @property
    def total(self) -> int:
        """What the amounts reported to `advance` add up to."""
        return 3 + len(PLACEBOS) * self.placebos


def default_draws(observed: Observed, options: ModelOptions) -> int:
    """How many draws a unit of this size can afford."""
    cells = len(observed.regions) * sum(int(np.prod(observed.sizes(factor))) ** 2 for factor in options.factors)
    return MANY_DRAWS if cells <= MANY_CELLS else FEW_DRAWS


@fitting()
def fit_and_stack(
    observed: Observed,
    models: Sequence[ModelOptions],
    effort: Effort,
    rng: np.random.Generator,
    *,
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
        return Stack(observed, (), np.zeros(0))
    baseline = fit_geography(observed, models[0], unit or prepare_unit(observed, models[0]))
    results = tuple(
        _fit_model(observed, options, baseline, pooled, effort, stream, advance)
        for options, stream in zip(models, rng.spawn(len(models)), strict=True)
    )
    if len(results) == 1:
        return Stack(observed, results, np.ones(1))
    scores = np.column_stack([leave_one_out(result.pairs).pointwise for result in results])
    return Stack(observed, results, stacking_weights(scores))


def _fit_model(
    observed: Observed,
    options: ModelOptions,
    baseline: Baseline,
    pooled: Gaussian | None,
    effort: Effort,
    rng: np.random.Generator,
    advance: Advance,
) -> ModelFit:
    drawing, placebo_rng = rng.spawn(2)
    unit, options = baseline.unit, replace(options, fuzzy=baseline.unit.fuzz)
    advance(1)
    mode = fit_groups(observed, options, baseline, pooled)
    model, posterior = mode.model, _posterior(mode, drawing)
    advance(1)

    unseen = ndtri((drawing.permutation(effort.draws) + 0.5) / effort.draws)
    values = posterior.draw(effort.draws, drawing)
    draws = Draws(model.prior.names, point_estimate(model, posterior.widened), values, unseen)
    imputed = _impute(observed, mode)
    splitter = Splitter.of(observed, model, imputed)
    measured = measured_draws(splitter, draws)
    ends = splitter.ends(measured.names, measured.estimate)
    ties = splitter.ties(measured, ends, [[name] for name in observed.variables], lambda _: advance(1 / effort.draws))

    placebos, failed = refit_placebos(splitter, options, baseline, effort.placebos, placebo_rng, advance)
    remaining = remaining_variance(model, posterior.gaussian)
    sds = {f"deviation of {term.name}": mode.variances.sds[term.name] for term in model.terms if term.least_sd}
    diagnostics = {**posterior.diagnostics, **sds, "parameters": model.size, "placebos not converged": failed}
    diagnostics |= {f"prior variance left: {name}": share for name, share in remaining.items()}
    diagnostics["imputed share of ties"] = _imputed_share(observed, unit.users, imputed)
    shape, km = mode.variances.shape(model), np.expm1(unit.fitted.x)
    return ModelFit(
        options=options,
        prior=model.prior,
        posterior=posterior.widened,
        model_sds=np.sqrt(np.diag(posterior.gaussian.covariance)),
        draws=draws,
        pairs=FittedPairs(unit.first, unit.second, km, unit.counts, posterior.log_mean, posterior.log_mean_sd, shape),
        imputed=imputed,
        ends=tuple(ends),
        ties=dict(zip(observed.variables, ties, strict=True)),
        distances=_distances(splitter, measured),
        placebos=placebos,
        unidentified={} if pooled else _unidentified(observed, remaining),
        diagnostics={name: float(value) for name, value in diagnostics.items()},
    )


def _posterior(mode: Mode, rng: np.random.Generator) -> Posterior:
    if mode.model.options.method == "laplace":
        return laplace(mode, rng)
    from homophily.inference.fitting.sampling import nuts, svi

    return (nuts if mode.model.options.method == "nuts" else svi)(mode, rng)


def _impute(observed: Observed, mode: Mode) -> Floats:
    first, second = observed.absent_pairs
    unit, sci = mode.model.unit, np.empty(len(first))
    for start in range(0, len(first), PAIRS_PER_PREDICTION):
        rows = slice(start, start + PAIRS_PER_PREDICTION)
        ties = np.exp(mode.model.at(first[rows], second[rows]).log_mean(mode.parameters))
        sci[rows] = ties / (unit.scale * possible_pairs(unit.users, first[rows], second[rows]))
    return sci


def _imputed_share(observed: Observed, users: Floats, imputed: Floats) -> float:
    guessed = imputed @ possible_pairs(users, *observed.absent_pairs)
    return float(guessed / (guessed + observed.sci @ possible_pairs(users, observed.first, observed.second)))


def _distances(splitter: Splitter, draws: Draws) -> dict[str, Floats]:
    found, values = {}, np.vstack([draws.estimate, draws.values])
    for part in splitter.parts:
        factor = part.form.factor
        blocks = factor.blocks(FactorParameters.of(values[:, part.rows(draws.names)]).social)
        for name, variable, block in zip(part.variables, factor.variables, blocks, strict=False):
            found[name] = variable.distances(block)
    return found


def _unidentified(observed: Observed, remaining: dict[str, float]) -> dict[str, str]:
    reasons = {}
    for name, share in remaining.items():
        counts = observed.margin(observed.users, [name])
        if np.ptp(counts / counts.sum(axis=1, keepdims=True), axis=0).max() < 1e-3:
            reasons[name] = same_composition(name)
        elif share > UNINFORMED:
            reasons[name] = too_alike(name)
    return reasons
