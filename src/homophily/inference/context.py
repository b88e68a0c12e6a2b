"""Reads what a fit may be given beside the SCI and its regions' census: a survey, and counts for smaller areas."""

from dataclasses import replace
from typing import Any

import numpy as np

from homophily.data.ids import find_labels, match_ids
from homophily.data.population import Population
from homophily.data.sci.alignment import GeosocialInputs
from homophily.data.survey.reading import read_survey
from homophily.inference.space.observed import Context, Places, SmallAreas, SurveyedPopulation
from homophily.measures.core.sigma import quotient
from homophily.support.arrays import Floats
from homophily.support.errors import InputError
from homophily.support.limits import MOST_SMALL_AREAS


def read_context(inputs: GeosocialInputs, survey: Any) -> Context:
    """Lay out the small areas of `inputs`, if it has any, and read `survey` against everyone in the population file."""
    if (nesting := inputs.nesting) is None:
        population, places = joined_populations(inputs), (inputs.regions, inputs.outside_regions)
        lat, lon = (np.concatenate([getattr(part, name) for part in places]) for name in ("lat", "lon"))
        everyone = everyone_as_places(population, lat, lon, (inputs.users or inputs.population).counts)
        return Context(survey=read_surveyed(survey, population, everyone, everyone.totals))

    names = (nesting.regions.source, inputs.connectedness.source)
    parent = match_ids(nesting.parents, inputs.population.regions, names=names)
    parent[(nesting.users or nesting.population).people == 0] = -1
    inside = np.count_nonzero(parent >= 0)
    if inside > MOST_SMALL_AREAS:
        raise InputError(
            f"One fit takes at most {MOST_SMALL_AREAS:,} small areas, and these files match on {inside:,}."
        )
    order = np.argsort(np.where(parent < 0, parent.max() + 1, parent), kind="stable")
    groups = [
        find_labels(*labels, names=names)
        for labels in zip(inputs.population.groups, nesting.population.groups, strict=True)
    ]
    population, regions = nesting.population.take(order).take_groups(groups), nesting.regions.take(order)
    users = (nesting.users or nesting.population).take(order[:inside]).take_groups(groups).counts
    everyone = everyone_as_places(population, regions.lat, regions.lon, users)
    areas = SmallAreas(
        population.regions[:inside],
        population.variables,
        population.groups,
        regions.lat[:inside],
        regions.lon[:inside],
        np.full(inside, np.nan) if regions.area_km2 is None else regions.area_km2[:inside],
        population.counts[:inside],
        users,
        parent[order[:inside]],
    )
    sci_region = np.unique(nesting.parents[order], return_inverse=True)[1]
    sci_users = np.bincount(sci_region, everyone.totals)[sci_region]
    return Context(read_surveyed(survey, population, everyone, sci_users), areas)


def joined_populations(inputs: GeosocialInputs) -> Population:
    """The SCI's regions, and then the others that have people and coordinates."""
    inside, outside = inputs.population, inputs.outside_population
    regions, counts = np.append(inside.regions, outside.regions), np.concatenate([inside.counts, outside.counts])
    return replace(inside, regions=regions, counts=counts, attributes={})


def everyone_as_places(population: Population, lat: Floats, lon: Floats, users: Floats) -> Places:
    """`users` are those of the first regions. In the others, each group is taken to use the platform as much."""
    rates = quotient(users.sum(axis=0), population.counts[: len(users)].sum(axis=0), empty=1.0)
    # A region whose only groups are absent from the analysis has nobody left, and still needs a composition.
    others = population.counts[len(users) :] * rates + 1e-9
    unknown = np.full(len(lat), np.nan)
    ids, variables, groups = population.regions, population.variables, population.groups
    return Places(ids, variables, groups, lat, lon, unknown, population.counts, np.concatenate([users, others]))


def read_surveyed(
    survey: Any, population: Population, everyone: Places, sci_users: Floats
) -> SurveyedPopulation | None:
    """Read a survey of these people, if one is given."""
    return None if survey is None else SurveyedPopulation(read_survey(survey, population), everyone, sci_users)
