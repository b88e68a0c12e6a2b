"""Fitting in stages: geography alone and then the full model, each from the last one's mode (geo paper 4.4)."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import eigsh

from homophily.data.sci.definition import possible_pairs
from homophily.inference.fitting.mode import FINE, ROUGH, Mode, SecondMode, Tolerance, find_mode
from homophily.inference.fitting.posterior import loose_rows
from homophily.inference.fitting.variance_components import VarianceComponents
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.log_mean import HELD, Model, build_model
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.parameters import DecayCurve
from homophily.inference.model.unit import Unit
from homophily.inference.space.observed import Observed
from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError


@dataclass(frozen=True)
class Baseline:
    """The fit of geography alone. It serves every composition of the same regions."""

    unit: Unit
    mode: Mode
    known: tuple[Gaussian, ...]
    """What it fixes of later models' priors."""


def fit_geography(observed: Observed, options: ModelOptions, unit: Unit) -> Baseline:
    """Fit the plain decay curve, then the model without social structure."""
    bare = replace(options, factors=(), latent=False)
    # Beside splines the counts cannot tell the curve's offset and slope, which the split over groups still needs. The
    # offset is then a person's own friends, and the slope that of the plain curve.
    flexible = "splines" in options.guards
    offset = Gaussian(("log_offset",), np.log([options.mean_degree]), np.diag([HELD**2]))
    known: tuple[Gaussian, ...] = (offset,) if flexible else ()
    model = build_model(observed, replace(bare, guards=tuple({"region_effects"} & set(bare.guards))), unit, known)
    rough = _rough_mean(unit)
    features = _dispersion_features(unit, rough, options.dispersion == "flexible")
    coefficients = np.append(np.log(0.3), np.zeros(features.shape[1] - 1))
    variances = VarianceComponents({term.name: term.sd for term in model.terms}, features, coefficients, rough)
    mode = find_mode(model, model.prior_mean, variances)
    if flexible:
        decay = DecayCurve(*mode.parameters[model.blocks.curve]).decay
        known += (Gaussian(("decay",), np.array([decay]), np.diag([HELD**2])),)
    return Baseline(unit, continue_from(mode, build_model(observed, bare, unit, known), ROUGH), known)


def fit_groups(observed: Observed, options: ModelOptions, baseline: Baseline, pooled: Gaussian | None = None) -> Mode:
    """Fit the full model. `pooled` is a prior for social parameters, from other units."""
    known = baseline.known if pooled is None else (*baseline.known, pooled)
    mode = continue_from(baseline.mode, build_model(observed, options, baseline.unit, known))
    return search_second_mode(mode) if options.model == "joint" and options.is_ecological else mode


def search_second_mode(mode: Mode) -> Mode:
    """Search once more, from strong homophily, and keep the higher of the two modes with a record of the other.

    A social distance moves opportunities past one town after another. So where distances are loosely known, the joint
    model's posterior can have several modes, and a search from no preference stops at the nearest.
    """
    model, rows = mode.model, loose_rows(mode.model, mode.gaussian)
    if not rows:
        return mode
    start = mode.parameters.copy()
    start[rows] = (model.prior.mean + 2 * np.sqrt(np.diag(model.prior.covariance)))[rows]
    try:
        other = find_mode(model, start, mode.variances, learn=False)
    except ConvergenceError:
        return mode
    best, lower = (other, mode) if other.log_posterior > mode.log_posterior else (mode, other)
    away = (lower.parameters - best.parameters)[model.blocks.named]
    return replace(
        best, steps=mode.steps + other.steps, second_mode=SecondMode(away, best.log_posterior - lower.log_posterior)
    )


def continue_from(earlier: Mode, model: Model, tolerance: Tolerance = FINE) -> Mode:
    """Find a model's mode, starting from what it shares with a simpler one."""
    start, blocks, solved = model.prior_mean, model.blocks, earlier.model.blocks
    start[blocks.curve] = earlier.parameters[solved.curve]
    for name in blocks.terms.keys() & solved.terms.keys():
        start[blocks.terms[name]] = earlier.parameters[solved.terms[name]]
    if model.options.latent:
        start[blocks.latent_strength], start[blocks.latent_values] = 0.3, _leading_pattern(earlier)
    sds = {term.name: term.sd for term in model.terms} | earlier.variances.sds
    return find_mode(model, start, replace(earlier.variances, sds=sds), tolerance=tolerance)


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
