"""`platform_usage`: a platform's users in every region, from surveys and reach estimates (geo paper, 4.2.3)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from homophily.data.census.recode import long_frame
from homophily.data.population import Population, read_population
from homophily.io.description import describe
from homophily.io.missing import Missing, missing_marks
from homophily.io.table import TableInput
from homophily.population.categories import RegionList
from homophily.population.description import RegionsDescription, UsageDescription
from homophily.population.usage.design import Design
from homophily.population.usage.inputs import Frame, read_answers, read_reach
from homophily.population.usage.model import UsagePosterior, fit_usage, split_hyperparameters
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError
from homophily.support.feedback import progress
from homophily.support.limits import MOST_USAGE_CELLS, MOST_USAGE_COEFFICIENTS
from homophily.support.options import as_names, flag, random_generator
from homophily.support.wording import listing

_INTERVAL = np.array([0, -1.959964, 1.959964])


@dataclass(frozen=True)
class Usage:
    """The platform's users, shaped like the population, and the fitted rates with their 95% intervals.

    `rates` has the columns `quantity`, `variable`, `group`, `estimate`, `low` and `high`. The quantities are `usage`,
    `true_positive_rate`, `true_negative_rate` and `reach_noise`.
    """

    users: Population
    rates: pd.DataFrame


def platform_usage(
    population: TableInput,
    surveys: Any,
    *,
    group: str | Sequence[str],
    region: str | None = None,
    count: str = "count",
    missing: Missing = None,
    uses: str = "uses",
    weight: str | None = None,
    regions: TableInput | None = None,
    areas: str | Sequence[str] = (),
    interactions: Sequence[Sequence[str]] = (),
    reach: Any = None,
    coarse: Mapping[str, Mapping[str, Sequence[str]]] | None = None,
    rng: Seed = None,
    diagnostics: bool = False,
) -> Any:
    """Estimate a platform's users by region and group, by multilevel regression and poststratification.

    A logistic regression on the surveys is fitted jointly with the platform's reach estimates, which are taken to
    miss some users and to count some non-users, at rates of their own in each stratum, such as age x sex.

    Args:
        population: A long table of people.
        surveys: A table with a row per respondent, or a list of them. Its columns are named after the variables and
            areas; one that it lacks, or an empty cell, is averaged over. In place of a table, a mapping with the keys
            of `[[usage.surveys]]` in a population file can recode it.
        group: The population's variables. Each gets an effect.
        region: The population's column of regions; by default the first.
        count: The population's column of counts.
        missing: Marks for an unknown label or a withheld count, in the population and the surveys.
        uses: The surveys' column of answers: yes or no, 1 or 0, true or false.
        weight: The surveys' column of weights.
        regions: A table with region ids in its first column and the `areas`, if the population lacks those columns.
        areas: Columns such as `["state", "division"]`. Usage is the same in all regions that share them.
        interactions: Such as `[["age", "sex"], ["age", "race"]]`.
        reach: A table of audience sizes by some areas and variables, in `count` or between `users_lower_bound` and
            `users_upper_bound`; or a mapping with the keys of `[usage.reach]`.
        coarse: Per variable, labels of the surveys or of `reach` that span several categories.
        rng: The seed of the sampler. Without one, the result is the same every time.
        diagnostics: Also return the fitted rates.

    Returns:
        The users as a long table: `region`, a column per variable, `count`. With `diagnostics`, that and a frame of
        `quantity` (usage, true_positive_rate, true_negative_rate or reach_noise), `variable`, `group`, `estimate`,
        and the 95% interval `low`, `high`.
    """
    diagnostics = flag(diagnostics, "diagnostics")
    several = surveys if isinstance(surveys, list | tuple) else [surveys]
    options = {
        "surveys": [
            {"uses": uses, "weight": weight, "missing": missing_marks(missing)} | _keys(survey) for survey in several
        ],
        "reach": None if reach is None else _keys(reach),
        "areas": as_names(areas),
        "interactions": interactions,
        "coarse": coarse or {},
    }
    description = describe(UsageDescription, options, name="platform_usage")
    attributes = description.areas if regions is None else None
    people = read_population(
        population, region=region, group=group, count=count, missing=missing, attributes=attributes
    )
    if regions is not None:
        people = RegionList.read(RegionsDescription(file=regions)).annotate(people, description.areas)
    usage = estimate_usage(description, people, random_generator(0 if rng is None else rng))
    return (long_frame(usage.users), usage.rates) if diagnostics else long_frame(usage.users)


def _keys(source: Any) -> dict[str, Any]:
    return dict(source) if isinstance(source, Mapping) and "file" in source else {"file": source}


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
    if sum(sizes) > MOST_USAGE_COEFFICIENTS or frame.people.size > MOST_USAGE_CELLS:
        raise InputError(
            f"The usage model would have {sum(sizes):,} effects over {frame.people.size:,} cells; the limits are "
            f"{MOST_USAGE_COEFFICIENTS:,} and {MOST_USAGE_CELLS:,}. Its largest term is "
            f"{listing(terms[sizes.index(max(sizes))])}."
        )


def _usage_rates(design: Design, posterior: UsagePosterior, frame: Frame, term: Sequence[str]) -> pd.DataFrame:
    """Usage by each combination of some variables, with intervals by the delta method on the logit scale."""
    sizes = [len(frame.factors[name].labels) for name in term]
    codes = np.array(list(np.ndindex(*sizes)), dtype=int).reshape(math.prod(sizes), len(term))
    members = {name: np.eye(size, dtype=bool) for name, size in zip(term, sizes, strict=True)}
    averages, people = frame.averages(members, codes)
    averages, codes = sparse.csr_array(averages[people > 0]), codes[people > 0]
    centre, slopes = design.rates(averages, posterior.mean)
    sd = np.sqrt(slopes.multiply(slopes @ posterior.covariance).sum(axis=1)) / (centre * (1 - centre))
    values = expit(logit(centre)[:, None] + sd[:, None] * _INTERVAL)
    groups = [frame.name_of(term, row) for row in codes]
    return _rows({"quantity": "usage", "variable": " x ".join(term) or "all", "group": groups}, values)


def _reach_rates(posterior: UsagePosterior, variables: Sequence[str], strata: Sequence[str]) -> list[pd.DataFrame]:
    bounds = np.quantile(posterior.hyperparameters, [0.5, 0.025, 0.975], axis=0).T
    _, log_noise, logit_tpr, log_fpr = split_hyperparameters(bounds, len(strata))
    labels = {"variable": " x ".join(variables) or "all", "group": strata}
    return [
        _rows({"quantity": "true_positive_rate", **labels}, expit(logit_tpr)),
        _rows({"quantity": "true_negative_rate", **labels}, 1 - np.exp(log_fpr[:, [0, 2, 1]])),
        _rows({"quantity": "reach_noise", "variable": "all", "group": "all"}, np.exp(log_noise)),
    ]


def _rows(labels: Mapping[str, object], values: Floats) -> pd.DataFrame:
    return pd.DataFrame({**labels, **dict(zip(("estimate", "low", "high"), values.T, strict=True))})
