"""Platform usage from surveys and reach estimates: multilevel regression and poststratification (geo paper, 4.2.3).

With q the poststratified usage rate of the cells that an observation describes:

    a respondent uses the platform    ~ Bernoulli(q), weighted
    reach / population                ~ Normal(TPR_g q + FPR_g (1 - q), (noise x typical_g)^2 + rounding^2)
    the coefficients of term t        ~ Normal(0, scale_t)

g is the reach estimate's stratum, such as age x sex, and FPR = 1 - TNR. Near a point, q is linear in the coefficients
and the surveys' likelihood is normal, so the coefficients can be integrated out exactly (a nested Laplace
approximation). What is left is the posterior of a few dozen hyperparameters: scales, noise, TPR and FPR. Those are
sampled. Their mode would not do: it understates TPR - FPR, and so overstates the differences between areas.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse
from scipy.special import expit

from homophily.population.usage.design import Design
from homophily.population.usage.hamiltonian import Chain
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import ConvergenceError
from homophily.support.feedback import Advance, unreported

INTERCEPT_SD = 2.5
SCALE_PRIOR = 0.5
"""Each term's scale is half-normal with this scale."""
NOISE_PRIOR = (np.log(0.05), 1.0)
"""The mean and deviation of the log of the reach estimates' relative noise."""
TPR_PRIOR = (1.5, 0.8, 0.8)
"""logit TPR: its mean, the deviation that all strata share, and each stratum's own."""
FPR_PRIOR = (-1.5, 0.7, 0.7)
"""The same for log FPR. It may pass 1, as audiences with duplicate accounts can outnumber the population."""
MONTE_CARLO_ERROR = 0.08
"""Sampling goes on until every coefficient's mean is known to this share of its posterior deviation."""
_WARM_UP = (15, 25, 40, 60)
_BOUND = 9
_BATCH, _FEWEST_BATCHES, _MOST_BATCHES = 25, 12, 200


@dataclass(frozen=True)
class Answers:
    """Survey respondents, pooled by the cells [N, C] that they may be in: weighted users [N] among people [N]."""

    averages: sparse.csr_array
    users: Floats
    people: Floats


@dataclass(frozen=True)
class Reach:
    """Reach estimates over cells [N, C]: reach over population [N], its deviation from rounding [N], stratum [N]."""

    averages: sparse.csr_array
    ratio: Floats
    rounding: Floats
    stratum: Ints

    @property
    def strata(self) -> int:
        """G, the number of strata."""
        return int(self.stratum.max(initial=-1)) + 1

    def typical(self) -> Floats:
        """The mean ratio of each estimate's stratum [N], which its noise is relative to."""
        means = np.bincount(self.stratum, self.ratio) / np.bincount(self.stratum)
        return np.maximum(means[self.stratum], 1e-3)


@dataclass(frozen=True)
class UsagePosterior:
    """The mean [P] and covariance [P, P] of the coefficients, and draws [D, H] of the hyperparameters.

    The hyperparameters are the log scales of all terms but the intercept, log noise, logit TPR [G] and log FPR [G].
    """

    mean: Floats
    covariance: Floats
    hyperparameters: Floats


def split_hyperparameters(hyperparameters: Floats, strata: int) -> list[Floats]:
    """Log scales [T - 1], log noise [1], logit TPR [G] and log FPR [G], from hyperparameters along the first axis."""
    scales = len(hyperparameters) - 1 - 2 * strata
    middle = scales + 1 + strata
    return [
        hyperparameters[:scales],
        hyperparameters[scales : scales + 1],
        hyperparameters[scales + 1 : middle],
        hyperparameters[middle:],
    ]


@dataclass(frozen=True)
class _Draw:
    """Hyperparameters, with the coefficients' mean given them and the inverse Cholesky factor of their precision."""

    hyperparameters: Floats
    mean: Floats
    inverse_cholesky: Floats


def fit_usage(
    design: Design, answers: Answers, reach: Reach, rng: np.random.Generator, advance: Advance = unreported
) -> UsagePosterior:
    """The posterior of the model above. `reach` may have no rows. `advance` is told of each batch of draws."""
    chain = _warmed_up(design, answers, reach, rng)
    hyperparameters, means, within = [], [], np.zeros((len(design.term_of),) * 2)
    for batches in range(1, _MOST_BATCHES + 1):
        for draw in chain.draws(_BATCH, rng):
            hyperparameters.append(draw.hyperparameters)
            means.append(draw.mean)
            within += draw.inverse_cholesky.T @ draw.inverse_cholesky
        advance(1)
        if batches >= _FEWEST_BATCHES:
            covariance = within / len(means) + np.cov(np.transpose(means))
            error = np.reshape(means, (batches, _BATCH, -1)).mean(axis=1).var(axis=0, ddof=1) / batches
            moved = len(np.unique(np.array(hyperparameters)[:, 0])) > len(hyperparameters) / 4
            if moved and (error < MONTE_CARLO_ERROR**2 * covariance.diagonal()).all():
                return UsagePosterior(np.mean(means, axis=0), covariance, np.array(hyperparameters))
    raise ConvergenceError("The usage model did not converge. Check that the surveys and reach estimates agree.")


def _warmed_up(design: Design, answers: Answers, reach: Reach, rng: np.random.Generator) -> Chain[_Draw]:
    """A chain whose point of linearisation, scaling and step have settled over windows of growing length."""
    scales = np.full(design.term_of[-1], np.log(0.3))
    rates = np.repeat([TPR_PRIOR[0], FPR_PRIOR[0]], reach.strata)
    # Much noise at first keeps the starting rates, which are only the priors' means, from bending the coefficients.
    hyperparameters = np.concatenate([scales, [np.log(0.3)], rates])
    linear = _centred(design, answers, reach, hyperparameters, np.zeros(len(design.term_of)))
    chain = Chain(linear.evaluate, hyperparameters, linear.rough_covariance(hyperparameters))
    for window in _WARM_UP:
        visited = np.array([draw.hyperparameters for draw in chain.draws(window, rng, tune=True)])[window // 3 :]
        centre = visited.mean(axis=0)
        linear = _centred(design, answers, reach, centre, linear.point)
        chain.density, chain.covariance = linear.evaluate, (linear.rough_covariance(centre) + np.cov(visited.T)) / 2
    for _ in chain.draws(_BATCH, rng, tune=True):
        pass
    return chain


def _centred(design: Design, answers: Answers, reach: Reach, hyperparameters: Floats, point: Floats) -> _Linearised:
    """The model linearised at the coefficients' conditional mode, found by Fisher scoring from `point`."""
    for _ in range(50):
        linear = _Linearised(design, answers, reach, point)
        draw = linear.evaluate(hyperparameters)[2]
        step = draw.mean - point
        if (step**2 < 1e-3 * (draw.inverse_cholesky**2).sum(axis=0)).all():
            break
        point = point + step / max(1.0, np.abs(design.matrix @ step).max() / 2)
    return linear


class _Linearised:
    """The model with every rate replaced by its tangent at `point`, and the surveys by their Fisher information."""

    def __init__(self, design: Design, answers: Answers, reach: Reach, point: Floats) -> None:
        rate, slopes = design.rates(answers.averages, point)
        variance = rate * (1 - rate)
        self.information = (slopes.T @ slopes.multiply((answers.people / variance)[:, None])).toarray()
        self.canonical_mean = self.information @ point + slopes.T @ ((answers.users - answers.people * rate) / variance)
        rate, slopes = design.rates(reach.averages, point)
        self.slopes = slopes.toarray()
        self.intercepts = rate - self.slopes @ point
        self.point, self.term_of, self.reach, self.typical = point, design.term_of, reach, reach.typical()

    def evaluate(self, hyperparameters: Floats) -> tuple[float, Floats, _Draw]:
        """The hyperparameters' log posterior and its gradient, and the coefficients' distribution given them."""
        if np.abs(hyperparameters).max() > _BOUND:
            return self._impossible(hyperparameters)
        reach = self.reach
        log_scales, log_noise, logit_tpr, log_fpr = split_hyperparameters(hyperparameters, reach.strata)
        prior = np.append(INTERCEPT_SD, np.exp(log_scales))[self.term_of] ** 2
        tpr, fpr = expit(logit_tpr)[reach.stratum], np.exp(log_fpr)[reach.stratum]
        gain, noise = tpr - fpr, (np.exp(log_noise) * self.typical) ** 2
        variance = noise + reach.rounding**2
        excess = reach.ratio - fpr - gain * self.intercepts

        scaled = self.slopes * (gain / np.sqrt(variance))[:, None]
        factor, failed = linalg.lapack.dpotrf(self.information + scaled.T @ scaled + np.diag(1 / prior), lower=True)
        if failed:
            return self._impossible(hyperparameters)
        inverse_cholesky = linalg.lapack.dtrtri(factor, lower=True)[0]
        canonical_mean = self.canonical_mean + self.slopes.T @ (gain * excess / variance)
        mean = inverse_cholesky.T @ (inverse_cholesky @ canonical_mean)
        value = 0.5 * (canonical_mean @ mean - (excess**2 / variance + np.log(variance)).sum() - np.log(prior).sum())
        value -= np.log(factor.diagonal()).sum()

        # The gradient is the expected gradient of the joint log density (Fisher's identity).
        whitened = linalg.blas.dtrmm(1.0, inverse_cholesky, self.slopes.T, lower=True)
        rate, doubt = self.intercepts + self.slopes @ mean, np.einsum("ij,ij->j", whitened, whitened)
        error = reach.ratio - fpr - gain * rate
        by_gain = (error * rate - gain * doubt) / variance
        gradient = np.concatenate(
            [
                np.bincount(self.term_of, (mean**2 + (inverse_cholesky**2).sum(axis=0)) / prior - 1)[1:],
                [(noise / variance * ((error**2 + gain**2 * doubt) / variance - 1)).sum()],
                np.bincount(reach.stratum, by_gain * tpr * (1 - tpr)),
                np.bincount(reach.stratum, (error / variance - by_gain) * fpr),
            ]
        )
        prior_value, prior_gradient = _log_prior(hyperparameters, reach.strata)
        return value + prior_value, gradient + prior_gradient, _Draw(hyperparameters, mean, inverse_cholesky)

    def _impossible(self, hyperparameters: Floats) -> tuple[float, Floats, _Draw]:
        return -np.inf, np.zeros_like(hyperparameters), _Draw(hyperparameters, self.point, np.eye(len(self.point)))

    def rough_covariance(self, hyperparameters: Floats) -> Floats:
        """A guess at the hyperparameters' covariance [H, H], from the curvature of their log posterior."""
        step, gradient = 1e-5, self.evaluate(hyperparameters)[1]
        hessian = np.array(
            [gradient - self.evaluate(hyperparameters + step * unit)[1] for unit in np.eye(len(hyperparameters))]
        )
        values, vectors = np.linalg.eigh((hessian + hessian.T) / (2 * step))
        # Away from the mode the curvature can be flat or negative.
        return (vectors / np.maximum(np.abs(values), 0.5)) @ vectors.T


def _log_prior(hyperparameters: Floats, strata: int) -> tuple[float, Floats]:
    """The log density of the hyperparameters on their own (log and logit) scales, and its gradient."""
    log_scales, *normals = split_hyperparameters(hyperparameters, strata)
    squares = (np.exp(log_scales) / SCALE_PRIOR) ** 2
    value, gradients = (log_scales - squares / 2).sum(), [1 - squares]
    priors = [(NOISE_PRIOR[0], 0.0, NOISE_PRIOR[1]), TPR_PRIOR, FPR_PRIOR]
    for values, (centre, shared, own) in zip(normals, priors, strict=True):
        distance = values - centre
        gradients.append((shared**2 * distance.sum() / (own**2 + len(values) * shared**2) - distance) / own**2)
        value += float(distance @ gradients[-1]) / 2
    return float(value), np.concatenate(gradients)
