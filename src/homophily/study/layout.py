"""A study's inputs, matched and cut into analysis units."""

from dataclasses import dataclass, replace

import numpy as np

from homophily.data.geodesy import cartesian_km
from homophily.data.ids import find_labels, match_ids
from homophily.data.population import Population
from homophily.data.regions import Regions, read_regions
from homophily.data.sci.alignment import GeosocialInputs, Unmatched, align
from homophily.data.sci.connectedness import Connectedness
from homophily.data.sci.definition import possible_pairs
from homophily.inference.context import everyone_as_places, read_surveyed
from homophily.inference.inputs import observe
from homophily.inference.space.observed import Observed, SurveyedPopulation
from homophily.inference.unit_checks import check_units
from homophily.population.categories import RegionList
from homophily.study.between import PairVolumes
from homophily.study.description import MixingDescription, StudyDescription
from homophily.study.inputs import PeopleAndUsers, StudyInputs
from homophily.study.units import form_units
from homophily.support.arrays import Bools, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.wording import listing

ALL_PAIRS_UP_TO = 4000
"""With more regions than this, the pairs between units are sampled."""
TOP_OF_SCALE = 1e9
"""The largest SCI of each published file."""


@dataclass(frozen=True)
class UnitLayout:
    """The units, all with the same groups. Regions are numbered through the units in turn."""

    units: dict[str, Observed]
    areas: Labels
    """Each region's area, before any were merged."""
    columns: dict[str, np.ndarray]
    """The study's table of regions."""
    between: PairVolumes
    """The pairs that lie in two units."""
    sampled: bool
    unmatched: Unmatched
    uncovered: dict[str, float]
    """By area, the people who live beyond what the SCI covers."""
    surveyed: SurveyedPopulation | None

    @property
    def first(self) -> Observed:
        """Any unit, for the variables and groups."""
        return next(iter(self.units.values()))

    def rows(self, unit: str) -> slice:
        """A unit's regions."""
        start = int(np.argmax(self.columns["unit"] == unit))
        return slice(start, start + len(self.units[unit].regions))

    def areas_of(self, unit: str) -> Ints:
        """[regions of a unit]: a number for each of the areas that were merged into it."""
        return np.unique(self.areas[self.rows(unit)], return_inverse=True)[1]

    def largest_first(self) -> list[str]:
        """The order in which to start the units, so that no worker is left with a large one at the end."""
        return sorted(self.units, key=lambda name: -len(self.units[name].sci))

    def pairs_of(self, unit: str) -> PairVolumes:
        """A unit's own pairs."""
        own, start = self.units[unit], self.rows(unit).start
        possible = possible_pairs(self.columns["users"][self.rows(unit)], own.first, own.second)
        return PairVolumes(start + own.first, start + own.second, own.sci * possible)


@dataclass(frozen=True)
class StudyRegions:
    """The table of regions: all of them, and those that the study keeps."""

    everywhere: Regions
    kept: RegionList
    column: str | None

    @classmethod
    def read(cls, study: StudyDescription) -> StudyRegions:
        """Read the table, and check that it has the columns that the study names."""
        kept = RegionList.read(study.regions)
        for name in filter(None, [study.units.column, *study.results.area_columns]):
            kept.table.column(name)
        return cls(read_regions(study.regions.file, region=study.regions.region), kept, study.units.column)

    def dropped(self, ids: Labels) -> Bools:
        """Which regions the study leaves out on purpose."""
        names = "the inputs", self.everywhere.source
        return (match_ids(ids, self.everywhere.ids, names=names) >= 0) & (
            match_ids(ids, self.kept.ids, names=names) < 0
        )

    def areas(self, ids: Labels) -> Labels:
        """Each region's area."""
        if self.column is None:
            return np.full(len(ids), "all", dtype=object)
        return self.kept.columns_for(ids, [self.column], "the SCI")[self.column]


def lay_out(sources: StudyInputs, places: StudyRegions, people: PeopleAndUsers) -> UnitLayout:
    """Match the inputs, form the units, and give each its pairs and the places around it."""
    study, population = sources.description, people.population
    asked = population.take(~places.dropped(population.regions))
    if not len(asked):
        raise InputError(f"regions.keep and regions.drop leave no region of {population.source}.")
    sampled = len(asked) > ALL_PAIRS_UP_TO
    sci = sources.own_pairs(asked.regions) if sampled else sources.all_pairs(asked.regions)
    beyond = np.array(list(sci.outside), dtype=object)
    sci = replace(sci, outside={region: sci.outside[region] for region in beyond[~places.dropped(beyond)]})
    inputs = align(sci, asked, places.everywhere, people.users, study.max_unmatched)

    ids, regions = inputs.population.regions, inputs.regions
    areas = places.areas(ids)
    names, unit = np.unique(form_units(areas, cartesian_km(regions.lat, regions.lon), study.units), return_inverse=True)
    sci = sources.sampled_pairs(regions, unit) if sampled else inputs.connectedness
    _check_one_scale(sci, unit, names)
    surroundings = _located(population, inputs.population, places.everywhere)
    units = {name: _observe(inputs, sci, np.flatnonzero(unit == n), *surroundings) for n, name in enumerate(names)}
    for observed in units.values():
        check_units(observed, study.model.mean_degree)

    order, users = np.argsort(unit, kind="stable"), (inputs.users or inputs.population).people
    number, apart = np.argsort(order), unit[sci.first] != unit[sci.second]
    first, second = sci.first[apart], sci.second[apart]
    columns = {"region": ids, "unit": names[unit], "lat": regions.lat, "lon": regions.lon, "users": users}
    columns |= places.kept.columns_for(ids, study.results.area_columns, "the SCI")
    return UnitLayout(
        units=units,
        areas=areas[order],
        columns={name: values[order] for name, values in columns.items()},
        between=PairVolumes(number[first], number[second], sci.sci[apart] * possible_pairs(users, first, second)),
        sampled=sampled,
        unmatched=inputs.unmatched,
        uncovered=_uncovered(inputs, places),
        surveyed=_surveyed(study.survey, ids[order], list(units.values()), *surroundings),
    )


def _check_one_scale(sci: Connectedness, unit: Ints, names: Labels) -> None:
    tops = np.unique(unit[sci.first[sci.sci == TOP_OF_SCALE]])
    if len(tops) > 1:
        raise InputError(
            f"{sci.source}: the SCI reaches {TOP_OF_SCALE:,.0f} in {listing(names[tops])}, so its parts were scaled "
            "separately, and their ties cannot be added up. Use the shards of one release, as published."
        )


def _located(population: Population, like: Population, regions: Regions) -> tuple[Population, Regions]:
    """Everyone whose place is known, by the groups of `like`."""
    rows = match_ids(population.regions, regions.ids, names=(population.source, regions.source))
    kept = (rows >= 0) & (population.people > 0)
    names = like.source, population.source
    groups = [find_labels(*labels, names=names) for labels in zip(like.groups, population.groups, strict=True)]
    return population.take(kept).take_groups(groups), regions.take(rows[kept])


def _observe(
    inputs: GeosocialInputs, sci: Connectedness, rows: Ints, everyone: Population, places: Regions
) -> Observed:
    own = inputs.population.take(rows)
    outside = np.ones(len(everyone), bool)
    outside[match_ids(own.regions, everyone.regions, names=("the SCI", everyone.source))] = False
    users, around = inputs.users and inputs.users.take(rows), (everyone.take(outside), places.take(outside))
    return observe(GeosocialInputs(sci.take(rows), own, inputs.regions.take(rows), users, *around, Unmatched()))


def _surveyed(
    survey: MixingDescription | None, ids: Labels, units: list[Observed], everyone: Population, places: Regions
) -> SurveyedPopulation | None:
    """The survey, of the units' regions `ids` and then of all others."""
    if survey is None:
        return None
    inside = match_ids(ids, everyone.regions, names=("the SCI", everyone.source))
    order = np.append(inside, np.delete(np.arange(len(everyone)), inside))
    everyone, users = everyone.take(order), np.concatenate([unit.users for unit in units])
    described = everyone_as_places(everyone, places.lat[order], places.lon[order], users)
    return read_surveyed(survey.file, everyone, described, described.totals)


def _uncovered(inputs: GeosocialInputs, places: StudyRegions) -> dict[str, float]:
    outside = inputs.outside_population
    outside = outside.take(~np.isin(outside.regions, inputs.unmatched.regions))
    if not len(outside):
        return {}
    names, codes = np.unique(places.areas(outside.regions), return_inverse=True)
    return dict(zip(names, np.bincount(codes, outside.people).tolist(), strict=True))
