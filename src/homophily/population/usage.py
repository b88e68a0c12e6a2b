"""From the description of surveys and reach estimates to the platform's users in every region (geo paper, 4.2.3)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from homophily.data.population import Population
from homophily.data.wording import listing
from homophily.population.description import UsageDescription
from homophily.population.usage_design import Design
from homophily.population.usage_inputs import Frame, read_answers, read_reach
from homophily.population.usage_model import Posterior, fit_usage, split_settings
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError
from homophily.support.feedback import progress

MOST_COEFFICIENTS = 1500
MOST_CELLS = 3_000_000
"""Areas times groups."""
_INTERVAL = np.array([0, -1.959964, 1.959964])


@dataclass(frozen=True)
class Usage:
    """The platform's users, shaped like the population, and the fitted rates with their 95% intervals.

    `rates` has the columns `quantity`, `variable`, `group`, `estimate`, `low` and `high`. The quantities are `usage`,
    `true_positive_rate`, `true_negative_rate` and `reach_noise`.
    """

    users: Population
    rates: pd.DataFrame


# The sampler makes many small products, between which BLAS threads would only wait on each other.
@threadpool_limits.wrap(limits=1, user_api="blas")
def estimate_usage(description: UsageDescription, population: Population, rng: Seed = None) -> Usage:
    """Fit the usage model. The population's attributes must hold the description's areas. No `rng` is 0."""
    try:
        description.check(
            {v: labels.tolist() for v, labels in zip(population.variables, population.groups, strict=True)}
        )
    except ValueError as error:
        raise InputError(f"In the usage model, {error}.") from None
    frame = Frame.of(population, description.areas, description.coarse)
    terms = [[name] for name in frame.factors] + description.interactions
    _check_size(frame, terms)
    factors = frame.factors
    design = Design.of(frame.people.shape, [[(factors[n].axis, factors[n].levels) for n in term] for term in terms])
    reach, stratified_by, strata = read_reach(description.reach, frame)
    answers = read_answers(description.surveys, frame)
    with progress("Fitting platform usage", None) as advance:
        posterior = fit_usage(design, answers, reach, np.random.default_rng(0 if rng is None else rng), advance)

    rates = expit(design.matrix @ posterior.mean).reshape(frame.people.shape)
    users = rates[frame.area_of]
    users *= population.counts
    parts = [_usage_rates(design, posterior, frame, term) for term in [[], *terms]]
    if strata:
        parts += _reach_rates(posterior, stratified_by, strata)
    return Usage(replace(population, counts=users, source="the users"), pd.concat(parts, ignore_index=True))


def _check_size(frame: Frame, terms: Sequence[Sequence[str]]) -> None:
    sizes = [math.prod(len(frame.factors[name].labels) for name in term) for term in terms]
    if sum(sizes) > MOST_COEFFICIENTS or frame.people.size > MOST_CELLS:
        raise InputError(
            f"The usage model would have {sum(sizes):,} effects over {frame.people.size:,} cells; the limits are "
            f"{MOST_COEFFICIENTS:,} and {MOST_CELLS:,}. Its largest term is {listing(terms[sizes.index(max(sizes))])}."
        )


def _usage_rates(design: Design, posterior: Posterior, frame: Frame, term: Sequence[str]) -> pd.DataFrame:
    """Usage by each combination of some variables, with intervals by the delta method on the logit scale."""
    sizes = [len(frame.factors[name].labels) for name in term]
    codes = np.array(list(np.ndindex(*sizes)), dtype=int).reshape(math.prod(sizes), len(term))
    members = {name: np.eye(size, dtype=bool) for name, size in zip(term, sizes, strict=True)}
    averages, people = frame.averages(members, codes)
    averages, codes = sparse.csr_array(averages[people > 0]), codes[people > 0]
    centre, slopes = design.rates(averages, posterior.mean)
    deviation = np.sqrt(slopes.multiply(slopes @ posterior.covariance).sum(axis=1)) / (centre * (1 - centre))
    values = expit(logit(centre)[:, None] + deviation[:, None] * _INTERVAL)
    groups = [frame.name_of(term, row) for row in codes]
    return _rows({"quantity": "usage", "variable": " x ".join(term) or "all", "group": groups}, values)


def _reach_rates(posterior: Posterior, variables: Sequence[str], strata: Sequence[str]) -> list[pd.DataFrame]:
    bounds = np.quantile(posterior.settings, [0.5, 0.025, 0.975], axis=0).T
    _, log_noise, logit_tpr, log_fpr = split_settings(bounds, len(strata))
    labels = {"variable": " x ".join(variables) or "all", "group": strata}
    return [
        _rows({"quantity": "true_positive_rate", **labels}, expit(logit_tpr)),
        _rows({"quantity": "true_negative_rate", **labels}, 1 - np.exp(log_fpr[:, [0, 2, 1]])),
        _rows({"quantity": "reach_noise", "variable": "all", "group": "all"}, np.exp(log_noise)),
    ]


def _rows(labels: Mapping[str, object], values: Floats) -> pd.DataFrame:
    return pd.DataFrame({**labels, **dict(zip(("estimate", "low", "high"), values.T, strict=True))})
