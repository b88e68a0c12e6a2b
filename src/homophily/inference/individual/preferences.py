"""The posterior of the odds model from all the evidence, and whether the data or the prior decide it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from homophily.data.survey.rows import Survey
from homophily.inference.analysis.model_fit import Placebo
from homophily.inference.analysis.tie_ends import INFERRED
from homophily.inference.individual.affinity import ResemblanceLikelihood, assimilate
from homophily.inference.individual.evidence import UnitEvidence
from homophily.inference.individual.measuring import MeasuredRegions
from homophily.inference.individual.odds import Inhabitants, OddsPrior
from homophily.inference.individual.survey_fit import SurveyLikelihood, fit_survey
from homophily.inference.model.gaussian import Gaussian, balanced_normal
from homophily.inference.space.observed import Context
from homophily.measures.core.resampling import TAILS
from homophily.report.caveats.model import AGREEMENT, SURVEY_FIT, only_a_range, too_partial
from homophily.support.arrays import Floats, Ints
from homophily.support.feedback import note

FEWEST_MEMBERS = 400
"""Of the ensemble. The draws that are measured are its first members."""
PRIOR_VARIANCE_LEFT = 0.25
"""The data decide a variable's typical distance only if they leave less than this share of the prior's variance."""
WIDEST_RATIO, WIDEST_SD = np.sqrt(2), 0.06
"""Its 95% range must also lie within this factor of the estimate, whose square S follows, or its sd be under this."""
LEAST_PAIRS_SEEN = 0.5
"""A survey's rows on a variable are used if they bear on this share of the pairs of people of different groups."""


@dataclass(frozen=True)
class Preferences:
    """What is known of the odds model's parameters."""

    prior: Gaussian
    ensemble: Floats
    """[members, parameters]"""
    undetermined: dict[str, str]
    """By variable, why it has only a range."""
    diagnostics: dict[str, float]

    @cached_property
    def posterior(self) -> Gaussian:
        """The ensemble's moments."""
        return Gaussian(self.prior.names, self.ensemble.mean(axis=0), np.cov(self.ensemble.T))


def prior_and_survey(
    regions: MeasuredRegions, context: Context, rng: np.random.Generator
) -> tuple[OddsPrior, SurveyLikelihood | None]:
    """The prior for the measured regions or, with a survey, for all the people whom that describes."""
    measured = OddsPrior(regions.model, regions.inhabitants, regions.users)
    if context.survey is None:
        return measured, None
    survey, population, sci_users = context.survey
    # A survey describes the people, whether or not they use the platform.
    census = replace(population, users=population.people + 1e-9)
    described, count = regions.model.inhabitants(census, -1, sci_users), len(regions.users)
    everyone = Inhabitants.joined([regions.inhabitants, described.take(np.arange(count, len(sci_users)))])
    prior = OddsPrior(regions.model, replace(everyone, shares=everyone.census), census.totals)
    partial = [name for name, pairs in prior.pair_shares.items() if 0 < _seen(survey, name, pairs) < LEAST_PAIRS_SEEN]
    for name in partial:
        note(too_partial(name))
    if not (rows := tuple(row for row in survey.rows if row.variable not in partial)):
        return measured, None
    return prior, SurveyLikelihood(replace(survey, rows=rows), prior, census, regions.blocks, population.totals, rng)


def _seen(survey: Survey, variable: str, pair_shares: Floats) -> float:
    """The share of pairs [groups, groups] that some row tells apart.

    Where that is small, the rest would be set by the prior's belief that all of a variable's distances are alike.
    """
    seen = np.zeros(pair_shares.shape, bool)
    for row in (row for row in survey.rows if row.variable == variable):
        cell = row.alters.argmax(axis=0)
        seen |= row.ego[:, None] & (cell[:, None] != cell)
    return float(pair_shares[seen | seen.T].sum())


def infer_preferences(
    prior: OddsPrior,
    units: Sequence[UnitEvidence],
    survey: SurveyLikelihood | None,
    draws: int,
    rng: np.random.Generator,
) -> Preferences:
    """Update the prior by the survey, if there is one, and then by every unit's resemblance."""
    normals = balanced_normal(np.eye(prior.size), max(draws, FEWEST_MEMBERS, 2 * prior.size), rng)
    before, variables, diagnostics = prior.parameters(normals), prior.model.places.variables, {}
    fitted = {number: (unit.observed, unit.resemblance) for number, unit in enumerate(units) if unit.resemblance}
    likelihood = ResemblanceLikelihood(prior, fitted)
    if survey is not None:
        found = fit_survey(survey, len(normals), rng)
        normals = found.normals
        diagnostics = {SURVEY_FIT: found.misfit, "sd of a region's root share": found.region_sd}
        diagnostics |= {AGREEMENT + name: chance for name, chance in likelihood.surprise(normals).items()}
    ensemble, undetermined = prior.parameters(assimilate(likelihood, normals, rng)), {}
    for name in variables:
        typical = prior.typical_distance(ensemble, name)
        left = float(typical.var() / prior.typical_distance(before, name).var())
        low, high = np.quantile(typical / typical.mean(), TAILS)
        diagnostics[f"prior variance left: {name}"] = left
        if left > PRIOR_VARIANCE_LEFT or not (
            typical.std() < WIDEST_SD or 1 / WIDEST_RATIO < low < high < WIDEST_RATIO
        ):
            undetermined[name] = only_a_range(name, surveyed=survey is not None and name in survey.variables)
    return Preferences(
        Gaussian(prior.model.names, before.mean(axis=0), np.cov(before.T)), ensemble, undetermined, diagnostics
    )


def placebo_lower_ends(
    regions: MeasuredRegions, parents: Ints, units: Sequence[UnitEvidence], rng: np.random.Generator
) -> dict[str, dict[str, Placebo]]:
    """By variable and kind of placebo: `social` at the lower end of the range that made-up compositions get.

    `parents` [regions] is each measured region's SCI region, numbered through the units in turn.
    """
    model = regions.model
    found: dict[str, dict[str, list[tuple[Floats, Floats]]]] = {name: {} for name in model.places.variables}
    for refit in range(max(len(unit.placebos) for unit in units)):
        made = {number: unit.placebos[refit] for number, unit in enumerate(units) if unit.placebos}
        places = [
            replace(unit.observed, people=made[number].users, users=made[number].users)
            if number in made
            else unit.observed
            for number, unit in enumerate(units)
        ]
        fitted = {number: (places[number], each.resemblance) for number, each in made.items() if each.resemblance}
        if not fitted:
            continue
        inhabitants = Inhabitants.joined([model.inhabitants(own, number) for number, own in enumerate(places)])
        prior = OddsPrior(model, inhabitants, np.concatenate([own.totals for own in places]))
        normals = balanced_normal(np.eye(prior.size), max(FEWEST_MEMBERS, 2 * prior.size), rng)
        ensemble = prior.parameters(assimilate(ResemblanceLikelihood(prior, fitted), normals, rng))
        lowest = ensemble.mean(axis=0)
        for name, (_, rows) in model.distance_rows.items():
            order = np.argsort(np.abs(prior.typical_distance(ensemble, name)))
            lowest[rows] = ensemble[order[int(TAILS[0] * len(order))], rows]
        ends = replace(regions, inhabitants=inhabitants.take(parents)).ends(lowest)
        for name, by_kind in found.items():
            whole = np.sum([own.totals @ own.shares([name]) for own in places], axis=0)
            social = regions.pick(ends, [name])[INFERRED.index("social")]
            by_kind.setdefault(next(iter(made.values())).kind, []).append((social, whole / whole.sum()))
    return {
        name: {kind: Placebo(*map(np.array, zip(*refits, strict=True))) for kind, refits in by_kind.items()}
        for name, by_kind in found.items()
    }
