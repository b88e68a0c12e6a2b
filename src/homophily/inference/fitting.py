"""From geography alone to the full model, each stage starting where the last one ended (geo paper 4.4)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import eigsh

from homophily.inference.gaussian import Gaussian
from homophily.inference.likelihood import possible_pairs
from homophily.inference.mode import FINE, ROUGH, Accuracy, Mode, find_mode
from homophily.inference.model import GLOBAL, HELD, Model, assemble
from homophily.inference.observed import Observed
from homophily.inference.posterior import leading_gaussian, loose_rows
from homophily.inference.settings import Settings
from homophily.inference.spread import Spread
from homophily.inference.unit import Unit, prepare
from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError


@dataclass(frozen=True)
class Baseline:
    """The fit of geography alone. It serves every composition of the same regions."""

    unit: Unit
    mode: Mode
    known: tuple[Gaussian, ...]
    """What it fixes of later models' priors."""


def fit_geography(observed: Observed, settings: Settings) -> Baseline:
    """Fit the plain decay curve, then the model without social structure."""
    unit = prepare(observed, settings)
    bare = replace(settings, factors=(), latent=False)
    # Beside splines the counts cannot tell the curve's offset and slope, which the split over groups still needs. The
    # offset is then a person's own friends, and the slope that of the plain curve.
    flexible = "splines" in settings.guards
    offset = Gaussian(("log_offset",), np.log([settings.mean_degree]), np.diag([HELD**2]))
    known: tuple[Gaussian, ...] = (offset,) if flexible else ()
    model = assemble(observed, replace(bare, guards=tuple({"region_effects"} & set(bare.guards))), unit, known)
    rough = _rough_mean(unit)
    features = _dispersion_features(unit, rough, settings.flexible_dispersion)
    coefficients = np.append(np.log(0.3), np.zeros(features.shape[1] - 1))
    spread = Spread({term.name: term.deviation for term in model.terms}, features, coefficients, rough)
    mode = find_mode(model, np.pad(model.prior.mean, (0, model.size - model.leading)), spread)
    if flexible:
        known += (Gaussian(("decay",), mode.parameters[1:2], np.diag([HELD**2])),)
    return Baseline(unit, continue_from(mode, assemble(observed, bare, unit, known), ROUGH), known)


def fit_groups(
    observed: Observed,
    settings: Settings,
    baseline: Baseline,
    pooled: Gaussian | None = None,
    accuracy: Accuracy = FINE,
) -> Mode:
    """Fit the full model. `pooled` is a prior for social parameters, from other units."""
    known = baseline.known if pooled is None else (*baseline.known, pooled)
    mode = continue_from(baseline.mode, assemble(observed, settings, baseline.unit, known), accuracy)
    return climb_again(mode) if accuracy is FINE and settings.family == "joint" else mode


def climb_again(mode: Mode) -> Mode:
    """Climb once more, from strong homophily, and keep the higher mode with the other as its rival.

    A social distance moves opportunities past one town after another. So where distances are loosely known, the joint
    model's posterior can have several modes, and a climb from no preference stops at the nearest.
    """
    model, rows = mode.model, loose_rows(mode.model, leading_gaussian(mode))
    if not rows:
        return mode
    start = mode.parameters.copy()
    start[rows] = (model.prior.mean + 2 * np.sqrt(np.diag(model.prior.covariance)))[rows]
    try:
        other = find_mode(model, start, mode.spread, accuracy=replace(FINE, variances=None))
    except ConvergenceError:
        return mode
    best, rival = (other, mode) if other.height > mode.height else (mode, other)
    away = (rival.parameters - best.parameters)[: model.leading]
    return replace(best, steps=mode.steps + other.steps, rival=(away, best.height - rival.height))


def continue_from(earlier: Mode, model: Model, accuracy: Accuracy = FINE) -> Mode:
    """Find a model's mode, starting from what it shares with a simpler one."""
    start = np.pad(model.prior.mean, (0, model.size - model.leading))
    start[: len(GLOBAL)] = earlier.parameters[: len(GLOBAL)]
    solved = {term.name: rows for term, rows in zip(earlier.model.terms, earlier.model.term_rows, strict=True)}
    for term, rows in zip(model.terms, model.term_rows, strict=True):
        if term.name in solved:
            start[rows] = earlier.parameters[solved[term.name]]
    if model.settings.latent:
        start[model.leading - 1], start[-model.unit.geography.size :] = 0.3, _leading_pattern(earlier)
    deviations = {term.name: term.deviation for term in model.terms} | earlier.spread.deviations
    return find_mode(model, start, replace(earlier.spread, deviations=deviations), accuracy=accuracy)


def _rough_mean(unit: Unit) -> Floats:
    """[pairs]: friendships by a parabola in log opportunities, which is enough to tell large counts from small."""
    exposure = unit.scale * possible_pairs(unit.users, unit.first, unit.second)
    separation = np.log1p(unit.fitted.opportunities)
    design = np.vander(separation - separation.mean(), 3)
    return exposure * np.exp(design @ np.linalg.lstsq(design, np.log(np.maximum(unit.counts.ties, 0.3) / exposure))[0])


def _dispersion_features(unit: Unit, rough_mean: Floats, flexible: bool) -> Floats:
    """Flexible dispersion varies with a pair's expected count and its distance, and differs inside regions."""
    constant = np.ones(len(rough_mean))
    if not flexible:
        return constant[:, None]
    size, far = ((v - v.mean()) / max(v.std(), 0.1) for v in (np.log(rough_mean), unit.fitted.x))
    return np.column_stack([constant, size, far, unit.first == unit.second])


def _leading_pattern(mode: Mode) -> Floats:
    """[regions]: the leading eigenvector of the residuals, as a first guess at a latent variable."""
    unit = mode.model.unit
    regions = unit.geography.size
    residual = np.log((unit.counts.ties + 1) / (np.exp(mode.log_mean) + 1))
    matrix = csr_array((residual, (unit.first, unit.second)), shape=(regions, regions))
    vector = eigsh(matrix + matrix.T, k=1, which="LA", v0=np.cos(np.arange(regions)))[1][:, 0]
    return np.clip(0.5 * vector / vector.std(), -1.5, 1.5)
