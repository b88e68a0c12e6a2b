"""Reads a study's population and SCI, as steps that are kept: raking and scanning can take minutes."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from homophily.data.census.description import TableDescription
from homophily.data.census.recode import note_left_out, read_recoded
from homophily.data.population import Population
from homophily.data.regions import Regions
from homophily.data.sci.connectedness import Connectedness, read_connectedness
from homophily.data.sci.scan import read_sci_rows
from homophily.io.description import Description
from homophily.population.description import PopulationDescription
from homophily.study.description import StudyDescription
from homophily.study.steps import Output, Steps
from homophily.support.arrays import Ints, Labels
from homophily.support.errors import InputError
from homophily.support.wording import listing


@dataclass(frozen=True)
class PeopleAndUsers:
    """The census, and who uses the platform."""

    population: Population
    users: Population | None
    stalled: list[str]
    """Regions whose raking did not converge, and that were kept all the same."""
    usage: dict[str, list[Any]]
    """The columns of the usage model's rates, if there is one."""


@dataclass
class StudyInputs:
    """The inputs of one study."""

    description: StudyDescription
    steps: Steps

    @cached_property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of each input file, by path."""
        found = {}
        for path in self.description.input_files():
            with path.open("rb") as file:
                found[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()
        return found

    def people(self) -> PeopleAndUsers:
        """The population and its users, by the variables that are studied."""
        study = self.description
        if isinstance(study.population, PopulationDescription):
            described = study.population
            inputs = self._identity(described), described.usage and study.seed
            raked = self.steps.here("population", inputs, lambda: _rake(described, study.seed))
            population = _population(raked)
            users = replace(population, counts=raked["users"], source="the users") if "users" in raked else None
            people = PeopleAndUsers(population, users, raked["stalled"], raked["usage"])
        else:
            people = PeopleAndUsers(_table(study.population, "population"), None, [], {})
        users = _table(study.users, "users") if study.users else people.users
        variables = tuple(study.group) or people.population.variables
        return replace(people, population=_only(people.population, variables), users=users and _only(users, variables))

    def all_pairs(self, keep: Labels) -> Connectedness:
        """The SCI among these regions."""
        return self._sci(keep, lambda: read_connectedness(self.description.sci.file, keep=keep))

    def own_pairs(self, keep: Labels) -> Connectedness:
        """The SCI of each of these regions with itself, which shows what the files cover."""
        file, none = self.description.sci.file, np.array([], dtype=object)
        return self._sci(("own", keep), lambda: read_connectedness(read_sci_rows(file, none), keep=keep))

    def sampled_pairs(self, regions: Regions, unit: Ints) -> Connectedness:
        """The SCI within units, and a weighted sample of that between them."""
        from homophily.study.scanning import read_sample

        inputs = regions.ids, regions.lat, regions.lon, unit
        return self._sci(inputs, lambda: read_sample(self.description.sci.file, regions, unit))

    def _sci(self, inputs: Any, read: Any) -> Connectedness:
        def compute() -> Output:
            found = read()
            return {**vars(found), "regions": found.regions.tolist()}

        stored = self.steps.here("sci", (self._identity(self.description.sci), inputs), compute)
        return Connectedness(**{**stored, "regions": np.array(stored["regions"], dtype=object)})

    def _identity(self, description: Description) -> Any:
        """A description with its files' contents in place of their paths, so that a study can be moved."""

        def located(value: Any) -> Any:
            if isinstance(value, Description):
                files = [self.hashes[str(path)] for path in value.input_files()]
                return {name: files if name == "file" else located(inner) for name, inner in value}
            if isinstance(value, dict):
                return {name: located(inner) for name, inner in value.items()}
            return [*map(located, value)] if isinstance(value, list) else value

        return located(description)


def _rake(description: PopulationDescription, seed: int) -> Output:
    from homophily.population.build_population import reconstruct

    built = reconstruct(description)
    population = built.population
    output: Output = {
        "regions": population.regions.tolist(),
        "groups": {name: labels.tolist() for name, labels in zip(population.variables, population.groups, strict=True)},
        "counts": population.counts,
        "stalled": built.regions.loc[built.regions["status"] == "stalled", "region"].tolist(),
        "usage": {},
    }
    if description.usage:
        from homophily.population.usage.platform_usage import estimate_usage

        usage = estimate_usage(description.usage, population, seed)
        output |= {"users": usage.users.counts, "usage": usage.rates.to_dict("list")}
    return output


def _population(stored: Output) -> Population:
    regions, *groups = (np.array(labels, dtype=object) for labels in (stored["regions"], *stored["groups"].values()))
    return Population(regions, tuple(stored["groups"]), tuple(groups), stored["counts"], "the population")


def _table(description: TableDescription, role: str) -> Population:
    recoded = read_recoded(description, role)
    note_left_out(recoded.unavailable, f"without counts in {recoded.population.source}")
    return recoded.population


def _only(population: Population, variables: tuple[str, ...]) -> Population:
    """The population by these variables, in this order."""
    if absent := [name for name in variables if name not in population.variables]:
        known = listing(population.variables, 20)
        raise InputError(f"The study has the variable {absent[0]!r}, but {population.source} has {known}.")
    groups = tuple(population.groups[population.variables.index(name)] for name in variables)
    counts = population.margin(variables).reshape(len(population), *map(len, groups))
    return replace(population, variables=variables, groups=groups, counts=counts)
