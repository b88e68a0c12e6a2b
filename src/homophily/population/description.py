"""How a population and its platform usage are described, in a population file or as part of a study."""

from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import Field, model_validator

from homophily.data.census.description import RowsDescription, TableDescription, Test
from homophily.data.census.recode import RESERVED
from homophily.data.census_recipes import get_recipe
from homophily.io.description import Description, Location, Texts
from homophily.population.raking.regions import TOLERANCE
from homophily.support.wording import listing

type Unions = dict[str, dict[str, Texts]]
"""Per variable, labels that each stand for several of its categories."""


class RegionsDescription(Description):
    """The regions to cover, with columns such as their state. `keep` and `drop` pick rows."""

    file: Location
    region: str | None = None
    keep: dict[str, Test] = Field(default_factory=dict)
    drop: dict[str, Test] = Field(default_factory=dict)


class MarginDescription(TableDescription):
    """Known counts. With `partial`, categories that the table never mentions are unconstrained, not an error."""

    partial: bool = False


class SeedDescription(RowsDescription):
    """Microdata (with `weight`, or neither) or a long table (`count`) that gives the associations between variables.

    Attributes:
        by: A column of both this table and the regions, such as the state, for a seed of its own for each value.
        smoothing: Made-up respondents per cell that pull a seed towards the pooled one; by default 0.5 for microdata
            and 0 for a table.
    """

    weight: str | None = None
    count: str | None = None
    by: str | None = None
    smoothing: float | None = Field(None, ge=0, allow_inf_nan=False)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.weight and self.count:
            raise ValueError("give weight for microdata or count for a table, not both")
        return self


class SurveyDescription(RowsDescription):
    """A row per respondent. `uses` names the answer, which is a column of yes and no or a variable of `recode`."""

    uses: str = "uses"
    weight: str | None = None


class ReachDescription(RowsDescription):
    """A platform's own audience estimates, in the column `count` or between the two columns `bounds`."""

    count: str | None = None
    bounds: tuple[str, str] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.count and self.bounds:
            raise ValueError("give count or bounds, not both")
        return self


class UsageDescription(Description):
    """Who uses the platform.

    Attributes:
        areas: Columns of the regions that get effects of their own, from the finest to the coarsest.
        interactions: Sets of variables or areas that get a joint effect.
        coarse: Labels of the surveys or reach estimates that span several categories.
    """

    surveys: list[SurveyDescription] = Field(min_length=1)
    reach: ReachDescription | None = None
    areas: Texts = Field(default_factory=list)
    interactions: list[Texts] = Field(default_factory=list)
    coarse: Unions = Field(default_factory=dict)

    def check(self, categories: Mapping[str, Sequence[str]]) -> None:
        """Raise a `ValueError` unless it fits a population with these variables and categories."""
        self.check_names(list(categories))
        _check_unions(self.coarse, categories, "usage.coarse")

    def check_names(self, variables: Sequence[str]) -> None:
        """The part of `check` that can be done before any table is read."""
        known = [*self.areas, *variables]
        if len(set(known)) < len(known):
            raise ValueError(f"areas repeats {max(known, key=known.count)!r}, or names a variable")
        for names in self.interactions:
            if len(set(names)) < max(2, len(names)) or not set(names) <= set(known):
                raise ValueError(f"the interaction {names} must name two or more of {listing(known, 20)}")
        for table in [*self.surveys, *filter(None, [self.reach])]:
            _check_known(table.variables, known, "usage")


class PopulationDescription(Description):
    """A joint table of people for every region, and how to reconstruct it.

    Attributes:
        variables: The categories of each variable that is raked.
        margins: Known counts. The first decides the totals when reconciling.
        regions: The regions to cover; by default, those of any margin.
        seed: By default no variable is associated with another beyond what the margins say.
        independent: Tables of further variables, taken to be independent of the rest within a region.
        coarse: Labels of the margins that span several categories.
        merge: Categories to add together after raking, under new labels.
        reconcile: Whether to scale later margins to earlier ones, and to fill empty seeds where they must be.
        keep_stalled: Whether a region that does not converge is kept and marked, or an error.
    """

    variables: dict[str, Texts] = Field(min_length=1)
    margins: list[MarginDescription] = Field(min_length=1)
    regions: RegionsDescription | None = None
    seed: SeedDescription | None = None
    independent: list[TableDescription] = Field(default_factory=list)
    coarse: Unions = Field(default_factory=dict)
    merge: Unions = Field(default_factory=dict)
    reconcile: bool = False
    tolerance: float = Field(TOLERANCE, ge=1e-14, lt=1)
    keep_stalled: bool = False
    usage: UsageDescription | None = None

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        for variable, labels in self.variables.items():
            if variable in RESERVED:
                raise ValueError(f"a variable cannot be called {variable!r}")
            if not labels or len(set(labels)) < len(labels):
                raise ValueError(f"variables.{variable} must list its categories, each once")
        for number, margin in enumerate(self.margins, 1):
            _check_known(margin.variables, list(self.variables), f"margins[{number}]")
        if self.seed and self.seed.variables and set(self.seed.variables) != set(self.variables):
            raise ValueError(f"the seed must have all the variables: {listing(self.variables, 20)}")
        _check_unions(self.coarse, self.variables, "coarse")
        _check_unions(self.merge, self.variables, "merge")
        for variable, unions in self.merge.items():
            parts = [part for union in unions.values() for part in union]
            if len(set(parts)) < len(parts):
                raise ValueError(f"merge.{variable} uses {max(parts, key=parts.count)!r} twice")
        named = [
            each.variables or get_recipe(each.recipe or "").variables
            for each in self.independent
            if each.variables or each.recipe
        ]
        if self.usage and len(named) == len(self.independent):
            self.usage.check_names([*self.variables, *(name for names in named for name in names)])
        if self.region_columns and not self.regions:
            raise ValueError(f"regions must name a file with the column {self.region_columns[0]!r}")
        return self

    @property
    def region_columns(self) -> list[str]:
        """The columns that the seed and the usage model need of the regions."""
        by = [self.seed.by] if self.seed and self.seed.by else []
        return list(dict.fromkeys([*by, *(self.usage.areas if self.usage else [])]))


def _check_known(names: Sequence[str], known: Sequence[str], place: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{place} names the variable {name!r}, but the variables are {listing(known, 20)}")


def _check_unions(unions: Unions, categories: Mapping[str, Sequence[str]], place: str) -> None:
    _check_known(list(unions), list(categories), place)
    for variable, labels in unions.items():
        own = list(categories[variable])
        for label, parts in labels.items():
            if not parts or not set(parts) <= set(own) or (label in own and label not in parts):
                raise ValueError(f"{place}.{variable}.{label} must be a new label for some of {listing(own, 20)}")
