"""The study file."""

import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    PlainSerializer,
    PlainValidator,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from homophily.data.census.description import TableDescription
from homophily.inference.inputs import FEWEST_REGIONS
from homophily.inference.model.factorisation import models_for
from homophily.inference.model.options import ModelOptions
from homophily.io.description import Description, Location, Texts, check_keys, describe
from homophily.io.files import is_path
from homophily.io.staging import PathLike
from homophily.population.description import PopulationDescription, RegionsDescription
from homophily.support.arrays import Labels
from homophily.support.errors import InputError
from homophily.support.limits import MOST_FIT_REGIONS, MOST_PLACEBOS, MOST_POSTERIOR_DRAWS
from homophily.support.wording import listing

OWN_COLUMNS = ("region", "unit", "lat", "lon", "users")
"""What the study's table of regions holds beside the larger areas."""


class SciDescription(Description):
    """The SCI: a file, a zip, a glob or a list of shards, all on one scale."""

    file: Location


class MixingDescription(Description):
    """Evidence on whom people are tied to: a mixing table, a survey's own rows, or a list of these."""

    file: Location


class UnitsDescription(Description):
    """How regions form analysis units.

    Attributes:
        column: The column of the regions that holds each one's area, such as its state. Without it there is one unit.
        merge: Units to make of several areas, by name.
        fewest_regions: A unit with fewer is merged with its nearest neighbour.
        pooling: Without the guard 'affinity', whether each unit is refitted with a prior from the others.
    """

    column: str | None = None
    merge: dict[str, Texts] = Field(default_factory=dict)
    fewest_regions: int = Field(20, ge=FEWEST_REGIONS, le=MOST_FIT_REGIONS // 2)
    pooling: bool = True

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        merged = [area for areas in self.merge.values() for area in areas]
        if len(set(merged)) < len(merged):
            raise ValueError(f"merge uses {max(merged, key=merged.count)!r} twice")
        if self.merge and not self.column:
            raise ValueError("merge needs column")
        return self


def _model_options(given: Any) -> ModelOptions:
    """A study pools social distances, so its model cannot do without them."""
    if not isinstance(given, Mapping):
        raise ValueError("it must be a table of the options of `infer` that choose a model")
    return ModelOptions(
        **check_keys(given, [option.name for option in fields(ModelOptions) if option.name != "social"])
    )


class ResultsDescription(Description):
    """What to compute beside the indices.

    Attributes:
        draws: Posterior draws behind the intervals.
        placebos: Refits of each unit on shuffled compositions, and as many on smooth ones.
        areas: Columns of the regions to decompose by. An inner list is a nesting, from the largest area down.
        within_group: For a variable, others to decompose it by, as in race within education.
    """

    draws: int = Field(100, ge=20, le=MOST_POSTERIOR_DRAWS)
    placebos: int = Field(0, ge=0, le=MOST_PLACEBOS)
    areas: Annotated[list[Texts], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = Field(
        default_factory=list
    )
    within_group: dict[str, Texts] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if not all(self.areas):
            raise ValueError("areas holds an empty list")
        if taken := [name for name in self.area_columns if name.casefold() in OWN_COLUMNS]:
            raise ValueError(f"the results have a column {taken[0]!r} of their own. Rename that of the regions")
        if same := [name for name, others in self.within_group.items() if name in others]:
            raise ValueError(f"within_group cannot take {same[0]!r} within itself")
        return self

    @property
    def area_columns(self) -> list[str]:
        """Every column that `areas` names, once."""
        return list(dict.fromkeys(name for levels in self.areas for name in levels))


def _population_kind(value: Any) -> str:
    raked = isinstance(value, PopulationDescription) or (isinstance(value, Mapping) and "margins" in value)
    return "(raked)" if raked else "(table)"


class StudyDescription(Description):
    """A study.

    Attributes:
        regions: Their coordinates and areas. `keep` and `drop` pick those to study; the rest are still opportunities.
        population: A table, a population to rake, or `file = "population.toml"` for one described elsewhere.
        users: A table of the platform's users, unless the population describes usage. By default everyone is a user.
        survey: It describes everyone in the population. Without it, `total` and `social` usually have only a range.
        group: The variables to study; by default all of the population's.
        max_unmatched: The largest share of the area's people who may be in regions that some input lacks.
    """

    sci: SciDescription
    regions: RegionsDescription
    population: Annotated[
        Annotated[PopulationDescription, Tag("(raked)")] | Annotated[TableDescription, Tag("(table)")],
        Discriminator(_population_kind),
    ]
    users: TableDescription | None = None
    survey: MixingDescription | None = None
    group: Texts = Field(default_factory=list)
    units: UnitsDescription = Field(default_factory=lambda: UnitsDescription.model_validate({}))
    model: Annotated[ModelOptions, PlainValidator(_model_options), PlainSerializer(asdict)] = ModelOptions()
    results: ResultsDescription = Field(default_factory=lambda: ResultsDescription.model_validate({}))
    max_unmatched: float = Field(0.02, ge=0, le=1)
    seed: int = Field(0, ge=0)

    @field_validator("sci", "regions", "population", "users", "survey", mode="before")
    @classmethod
    def _from_file(cls, value: Any, info: ValidationInfo) -> Any:
        """A path stands for a table with only that `file`, and a population file for what it describes."""
        value = {"file": value} if is_path(value) else value
        if not isinstance(value, Mapping) or "file" not in value:
            return value
        file = value["file"]
        if not is_path(file):
            raise ValueError(f"file must be a path or a list of paths, not {file!r}")
        if info.field_name != "population" or not str(file).lower().endswith(".toml"):
            return value
        if len(value) > 1:
            raise ValueError("a population file comes alone: it names its own tables and columns")
        base = (info.context or {}).get("base") or ""
        return describe(PopulationDescription, os.path.join(base, os.path.expanduser(file)))

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.users and isinstance(self.population, PopulationDescription) and self.population.usage:
            raise ValueError("give users or the population's usage, not both")
        if self.survey and self.model.is_ecological:
            raise ValueError("survey needs the guard 'affinity' in model.guards")
        if len(set(self.group)) < len(self.group):
            raise ValueError(f"group must name each variable once, not {listing(self.group, 20)}")
        return self

    def stream(self, stage: str, unit: str = "") -> list[int]:
        """The seed of a random stream that depends on neither the other units nor the order of work."""
        return [self.seed, zlib.crc32(stage.encode()), zlib.crc32(unit.encode())]

    def measured_sets(self, variables: tuple[str, ...]) -> list[tuple[str, ...]]:
        """Each variable alone, and then the pairs that `within_group` needs."""
        pairs = {
            frozenset((name, other)): (other, name)
            for name, others in self.results.within_group.items()
            for other in others
        }
        return [*((name,) for name in variables), *pairs.values()]

    def models(self, variables: tuple[str, ...], groups: Sequence[Sequence[str] | Labels]) -> list[ModelOptions]:
        """The models to stack, checked against the variables and the groups of each."""
        sets = self.measured_sets(variables)
        if unknown := [name for names in sets for name in names if name not in variables]:
            raise InputError(
                f"results.within_group names {unknown[0]!r}, but the variables are {listing(variables, 20)}."
            )
        models = models_for(self.model, dict(zip(variables, groups, strict=True)))
        for names in sets:
            if not any(set(names) <= set(factor) for options in models for factor in options.factors):
                raise InputError(
                    f"results.within_group needs {' and '.join(names)} in one factor, and the factors are "
                    f"{listing(map('+'.join, models[0].factors))}. Set model.factors, or add one to model.stack."
                )
        return models


def read_study(path: PathLike, seed: int | None = None) -> StudyDescription:
    """Validate a study file, and check that every file that it names exists."""
    description = describe(StudyDescription, os.fspath(path))
    description.input_files()
    raked = description.population
    if isinstance(raked, PopulationDescription) and not (raked.independent or raked.merge):
        # The file itself lists the groups, so the model can be checked before raking.
        variables = tuple(description.group or raked.variables)
        if set(variables) <= set(raked.variables):
            description.models(variables, [raked.variables[name] for name in variables])
    return description if seed is None else description.model_copy(update={"seed": seed})
