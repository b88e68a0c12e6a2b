"""The geo paper's fit, in which the SCI alone is taken to show preference. It runs without the affinity guard."""

import numpy as np

from homophily.inference.analysis.effort import Effort
from homophily.inference.analysis.model_fit import Draws, ModelFit
from homophily.inference.analysis.pair_fit import fitted_pairs, impute, pair_diagnostics, posterior_of
from homophily.inference.analysis.placebos import refit_placebos
from homophily.inference.analysis.splitter import Splitter, measured_draws
from homophily.inference.fitting.posterior import UNINFORMED, remaining_variance
from homophily.inference.fitting.stages import Baseline, fit_groups
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.parameters import FactorParameters
from homophily.inference.space.observed import Observed
from homophily.report.caveats.model import same_composition, too_alike
from homophily.support.arrays import Floats
from homophily.support.feedback import Advance


def fit_ecological(
    observed: Observed,
    options: ModelOptions,
    baseline: Baseline,
    pooled: Gaussian | None,
    effort: Effort,
    rng: np.random.Generator,
    advance: Advance,
) -> ModelFit:
    """Fit one model, split its ties over groups, and refit it on placebos. `pooled` is a prior from other units."""
    drawing, placebo_rng = rng.spawn(2)
    mode = fit_groups(observed, options, baseline, pooled)
    model, posterior = mode.model, posterior_of(mode, drawing)
    advance(2)

    draws = Draws(model.prior.names, posterior.gaussian.mean, posterior.draw(effort.draws, drawing))
    imputed = impute(observed, mode)
    splitter = Splitter.of(observed, model, imputed)
    measured = measured_draws(splitter, draws)
    ends = splitter.ends(measured.names, measured.estimate)
    ties = splitter.ties(measured, ends, [[name] for name in observed.variables], lambda _: advance(1 / effort.draws))

    placebos, failed = refit_placebos(splitter, options, baseline, effort.placebos, placebo_rng, advance)
    remaining = remaining_variance(model, posterior.gaussian)
    diagnostics = pair_diagnostics(observed, mode, posterior, imputed)
    diagnostics |= {"placebos not converged": failed, "draws shrunk": len(set(splitter.shrunk))}
    diagnostics |= {f"prior variance left: {name}": share for name, share in remaining.items()}
    return ModelFit(
        options=options,
        prior=model.prior,
        posterior=posterior.widened,
        model_sds=np.sqrt(np.diag(posterior.gaussian.covariance)),
        draws=draws,
        pairs=fitted_pairs(mode, posterior),
        imputed=imputed,
        ends=tuple(ends),
        ties=dict(zip(observed.variables, ties, strict=True)),
        distances=_distances(splitter, measured),
        placebos=placebos,
        unidentified={} if pooled else _unidentified(observed, remaining),
        diagnostics={name: float(value) for name, value in diagnostics.items()},
    )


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
