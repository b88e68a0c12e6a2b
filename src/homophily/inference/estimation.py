"""The whole procedure for one model of one unit: fit, measure, and repeat on placebos."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from homophily.inference.fitting import Baseline, fit_geography, fit_groups
from homophily.inference.gaussian import Gaussian
from homophily.inference.likelihood import possible_pairs
from homophily.inference.measuring import Splitter
from homophily.inference.mode import Mode
from homophily.inference.observed import Observed
from homophily.inference.placebos import PLACEBOS
from homophily.inference.posterior import UNINFORMED, Posterior, laplace, point_estimate, remaining_variance
from homophily.inference.preference import SHARED
from homophily.inference.refits import refit_placebos
from homophily.inference.result import Draws, FittedPairs, Result
from homophily.inference.settings import Settings
from homophily.support.arrays import Floats
from homophily.support.feedback import Advance, unreported

PAIRS_PER_PREDICTION = 2**16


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


def estimate(
    observed: Observed,
    settings: Settings,
    effort: Effort,
    rng: np.random.Generator,
    *,
    baseline: Baseline | None = None,
    pooled: Gaussian | None = None,
    advance: Advance = unreported,
) -> Result:
    """Fit a model and measure it.

    `baseline` is the same regions' fit of geography alone, if at hand, and `pooled` a prior from other units.

    Raises:
        ConvergenceError: if the fit to the real compositions does not converge.
    """
    drawing, placebo_rng = rng.spawn(2)
    baseline = baseline or fit_geography(observed, settings)
    unit, settings = baseline.unit, replace(settings, fuzz=baseline.unit.fuzz)
    advance(1)
    mode = fit_groups(observed, settings, baseline, pooled)
    model, posterior = mode.model, _posterior(mode, drawing)
    advance(1)

    unseen = ndtri((drawing.permutation(effort.draws) + 0.5) / effort.draws)
    values = posterior.draw(effort.draws, drawing)
    draws = Draws(model.prior.names, point_estimate(model, posterior.widened), values, unseen)
    imputed = _impute(observed, mode)
    # A model without social structure is measured as one whose distances are all 0.
    splitter = Splitter.of(observed, measured_settings(observed, settings), unit, imputed)
    measured = measured_draws(splitter, draws)
    ends = splitter.ends(measured.names, measured.estimate)
    ties = splitter.ties(measured, ends, [[name] for name in observed.variables], lambda _: advance(1 / effort.draws))

    placebos, failed = refit_placebos(splitter, settings, baseline, effort.placebos, placebo_rng, advance)
    remaining = remaining_variance(model, posterior)
    deviations = {f"deviation of {term.name}": mode.spread.deviations[term.name] for term in model.terms if term.least}
    diagnostics = {**posterior.diagnostics, **deviations, "parameters": model.size, "placebos not converged": failed}
    diagnostics |= {f"prior variance left: {name}": share for name, share in remaining.items()}
    diagnostics["imputed share of ties"] = _imputed_share(observed, unit.users, imputed)
    shape, km = mode.spread.shape(model), np.expm1(unit.fitted.x)
    return Result(
        settings=settings,
        prior=model.prior,
        posterior=posterior.widened,
        model_deviations=np.sqrt(np.diag(posterior.leading.covariance)),
        draws=draws,
        pairs=FittedPairs(
            unit.first, unit.second, km, unit.counts, posterior.log_mean, posterior.log_mean_deviation, shape
        ),
        imputed=imputed,
        ends=tuple(ends),
        ties=dict(zip(observed.variables, ties, strict=True)),
        distances=_distances(splitter, measured),
        placebos=placebos,
        unidentified={} if pooled else _unidentified(observed, remaining),
        diagnostics={name: float(value) for name, value in diagnostics.items()},
    )


def measured_settings(observed: Observed, settings: Settings) -> Settings:
    """The settings to measure with: the model's own, or a factor per variable if it has no social structure."""
    return settings if settings.factors else replace(settings, factors=tuple((name,) for name in observed.variables))


def measured_draws(splitter: Splitter, draws: Draws) -> Draws:
    """The draws, with 0 for each social parameter that the model lacks."""
    absent = [name for part in splitter.parts for name in part.names if name not in draws.names]
    estimate, values = np.pad(draws.estimate, (0, len(absent))), np.pad(draws.values, ((0, 0), (0, len(absent))))
    return Draws((*draws.names, *absent), estimate, values, draws.unseen)


def _posterior(mode: Mode, rng: np.random.Generator) -> Posterior:
    if mode.model.settings.method == "laplace":
        return laplace(mode, rng)
    from homophily.inference.sampling import nuts, svi

    return (nuts if mode.model.settings.method == "nuts" else svi)(mode, rng)


def _impute(observed: Observed, mode: Mode) -> Floats:
    first, second = observed.absent_pairs()
    unit, sci = mode.model.unit, np.empty(len(first))
    for start in range(0, len(first), PAIRS_PER_PREDICTION):
        rows = slice(start, start + PAIRS_PER_PREDICTION)
        ties = np.exp(mode.model.at(first[rows], second[rows]).log_mean(mode.parameters))
        sci[rows] = ties / (unit.scale * possible_pairs(unit.users, first[rows], second[rows]))
    return sci


def _imputed_share(observed: Observed, users: Floats, imputed: Floats) -> float:
    guessed = imputed @ possible_pairs(users, *observed.absent_pairs())
    return float(guessed / (guessed + observed.sci @ possible_pairs(users, observed.first, observed.second)))


def _distances(splitter: Splitter, draws: Draws) -> dict[str, Floats]:
    found, values = {}, np.vstack([draws.estimate, draws.values])
    for part in splitter.parts:
        factor = part.form.factor
        blocks = factor.blocks(values[:, part.rows(draws.names)[len(SHARED) :]])
        for name, variable, block in zip(part.variables, factor.variables, blocks, strict=False):
            found[name] = variable.distances(block)
    return found


def _unidentified(observed: Observed, remaining: dict[str, float]) -> dict[str, str]:
    reasons = {}
    for name, share in remaining.items():
        counts = observed.margin(observed.users, [name])
        if np.ptp(counts / counts.sum(axis=1, keepdims=True), axis=0).max() < 1e-3:
            reasons[name] = f"every region has the same composition by {name}, so their totals cannot show preference"
        elif share > UNINFORMED:
            reasons[name] = f"the regions are too few or too alike by {name} for their totals to show preference"
    return reasons
