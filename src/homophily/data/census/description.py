"""Descriptions of a table of people: which rows count, and how its values become categories."""

from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Self

from pydantic import (
    Discriminator,
    Field,
    Tag,
    model_validator,
)

from homophily.data.census_recipes import Cells, get_recipe
from homophily.io.description import Description, Location, Texts, as_texts
from homophily.io.labels import spell
from homophily.support.errors import InputError
from homophily.support.wording import listing


class Range(Description):
    """The numbers x with `at_least` <= x < `below`."""

    at_least: float = -float("inf")
    below: float = float("inf")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.at_least < self.below:
            raise ValueError("at_least must be less than below")
        return self


def _kind(value: Any) -> str:
    if isinstance(value, Range) or (isinstance(value, Mapping) and value and set(value) <= {"at_least", "below"}):
        return "(range)"
    return "(columns)" if isinstance(value, Mapping) else "(values)"


type _Values = Annotated[Texts, Tag("(values)")]
type _Range = Annotated[Range, Tag("(range)")]
type Test = Annotated[_Values | _Range, Discriminator(lambda v: "(range)" if _kind(v) != "(values)" else _kind(v))]
"""What a cell must be: one of some values, or in a range."""
type Rule = Annotated[_Values | _Range | Annotated[dict[str, Test], Tag("(columns)")], Discriminator(_kind)]
"""A test of the column named after the variable, or tests of named columns that must all hold."""


class RowsDescription(Description):
    """Which rows of a table count, and how its values become the categories of some variables.

    Attributes:
        file: Paths, globs or a frame.
        variables: The variables that it holds. Each is the column of that name, unless `recode` says otherwise.
        recode: Per variable and category, the rule for its rows. The first rule that holds decides.
        keep: Only rows that pass all these tests count.
        drop: Rows that pass any of these tests do not.
        missing: Marks for an unknown label or a withheld count.
    """

    file: Location
    variables: Texts = Field(default_factory=list)
    recode: dict[str, dict[str, Rule]] = Field(default_factory=dict)
    keep: dict[str, Test] = Field(default_factory=dict)
    drop: dict[str, Test] = Field(default_factory=dict)
    missing: Texts | None = None

    @model_validator(mode="after")
    def _distinct_variables(self) -> Self:
        if len(set(self.variables)) < len(self.variables):
            raise ValueError(f"variables names {max(self.variables, key=self.variables.count)!r} twice")
        return self

    def check_recodes(self, variables: list[str], name: str) -> None:
        """Refuse a recode of anything but these variables, which would have no effect."""
        for variable in self.recode:
            if variable not in variables:
                raise InputError(f"{name}: {variable!r} is recoded, but the variables are {listing(variables, 20)}.")


class TableDescription(RowsDescription):
    """A table of people by region: long (`count`), a row per person (neither), or wide (`columns` or `recipe`).

    Attributes:
        region: The column of region ids; by default `GEO_ID`, or else the first.
        count: The column of counts or weights.
        columns: Tables nested by the categories of each variable in turn, down to the columns that add up to a cell:
            one name, a list, or names with weights.
        recipe: The name of a ready layout of census tables. With no variables, the recipe that fits is used.
        rename: Old region ids and their new ones. Regions that end up with the same id are added together.
    """

    region: str | None = None
    count: str | None = None
    columns: dict[str, Any] = Field(default_factory=dict)
    recipe: str | None = None
    rename: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
        given = [name for name in ("count", "columns", "recipe") if getattr(self, name)]
        if len(given) > 1:
            raise ValueError(f"give only one of {' and '.join(given)}")
        if self.recipe:
            own = get_recipe(self.recipe).variables
            if self.variables and len(self.variables) != len(own):
                raise ValueError(f"the recipe {self.recipe!r} has the variables {listing(own)}; rename all or none")
        elif given and not self.variables:
            raise ValueError(f"{given[0]} needs variables, the names of what the table is broken down by")
        self.cells()
        return self

    def cells(self) -> Cells:
        """`columns`, flattened."""
        nodes: dict[tuple[str, ...], Any] = {(): self.columns}
        for variable in self.variables if self.columns else ():
            if not all(isinstance(node, Mapping) for node in nodes.values()):
                raise ValueError(f"columns needs a level of tables for the categories of {variable!r}")
            nodes = {(*key, spell(label)): inner for key, node in nodes.items() for label, inner in node.items()}
        cells = {
            key: leaf if isinstance(leaf, Mapping) else dict.fromkeys(as_texts(leaf), 1) for key, leaf in nodes.items()
        }
        for key, weights in cells.items():
            if not all(isinstance(weight, int | float) and abs(weight) < float("inf") for weight in weights.values()):
                raise ValueError(f"columns.{'.'.join(key)} must be a column, a list of them, or columns with weights")
        for key in product(*(dict.fromkeys(labels) for labels in zip(*cells, strict=True))):
            if cells and key not in cells:
                raise ValueError(f"columns.{'.'.join(key)} is missing. If there are no such people, set it to []")
        return {key: dict(weights) for key, weights in cells.items() if key}
