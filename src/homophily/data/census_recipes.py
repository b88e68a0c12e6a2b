"""Ready recodes of US Census Bureau tables into the geo paper's categories (4.2.2).

A recipe is built from the table's published layout: the label of every line, in order. Those labels are what a file's
own are checked against, since the Bureau reuses codes for different layouts (P2 is urban/rural in the 2020 DHC and
Hispanic origin in the redistricting file; B17024 had other age bands in 2007).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from homophily.support.errors import InputError

type Cells = dict[tuple[str, ...], dict[str, float]]
"""For each combination of categories, the columns that add up to it, with their weights."""
type Line = tuple[str, ...]
"""A line's label below "Total", such as ("Male", "18 to 24 years")."""


@dataclass(frozen=True)
class Recipe:
    """How the columns of one or more census tables make up categories.

    Attributes:
        tables: The tables' names.
        universe: Whom the result counts.
        variables: The variables that `cells` crosses.
        cells: The columns behind each combination of categories.
        lines: The expected label of each column.
        beyond: Columns past the tables' last lines. A file that has one holds another table of the same name.
        coarse: Per variable, the paper's categories that a coarser one of this table spans.
        partial: Whether it covers only some of the paper's categories.
    """

    tables: str
    universe: str
    variables: tuple[str, ...]
    cells: Cells
    lines: dict[str, Line]
    beyond: tuple[str, ...]
    coarse: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    partial: bool = False

    @property
    def columns(self) -> list[str]:
        """Every column that it reads."""
        return list(dict.fromkeys(column for weights in self.cells.values() for column in weights))


def _column(table: str, line: int) -> str:
    return f"{table}_{line:03}{'N' if table.startswith('P') else 'E'}"


def _nested(table: str, *levels: Sequence[str]) -> dict[str, Line]:
    """The columns of a table that crosses some levels, with a subtotal ahead of each block."""

    def below(line: Line) -> list[Line]:
        parts = levels[len(line)] if len(line) < len(levels) else ()
        return [line, *(each for part in parts for each in below((*line, part)))]

    return {_column(table, number): line for number, line in enumerate(below(()), 1)}


def _crossed(lines: Mapping[str, Line], *levels: Mapping[str, str | None], shares: Mapping[str, float]) -> Cells:
    """Add up the innermost lines by their categories. Lines whose category is None are left out."""
    cells: Cells = {}
    for column, line in lines.items():
        categories = tuple(category for level, part in zip(levels, line, strict=False) if (category := level[part]))
        if len(categories) == len(levels):
            cells.setdefault(categories, {})[column] = min(shares.get(part, 1.0) for part in line)
    return cells


def _of(**parts: Sequence[str]) -> dict[str, str | None]:
    return {part: category for category, each in parts.items() for part in each}


_SEX = _of(male=["Male"], female=["Female"])
_P12_AGES: dict[str, str | None] = {"Under 5 years": None, "5 to 9 years": None} | _of(
    **{
        "13-17": ["10 to 14 years", "15 to 17 years"],
        "18-24": ["18 and 19 years", "20 years", "21 years", "22 to 24 years"],
        "25-34": ["25 to 29 years", "30 to 34 years"],
        "35-44": ["35 to 39 years", "40 to 44 years"],
        "45-54": ["45 to 49 years", "50 to 54 years"],
        "55-64": ["55 to 59 years", "60 and 61 years", "62 to 64 years"],
        "65+": [
            "65 and 66 years",
            "67 to 69 years",
            "70 to 74 years",
            "75 to 79 years",
            "80 to 84 years",
            "85 years and over",
        ],
    }
)
_B15001_AGES = {f"{band.replace('-', ' to ')} years": band for band in ["18-24", "25-34", "35-44", "45-64"]} | {
    "65 years and over": "65+"
}
_B17024_AGES = (
    {"Under 6 years": None, "6 to 11 years": None, "12 to 17 years": "13-17"}
    | {f"{band.replace('-', ' to ')} years": band for band in ["18-24", "25-34", "35-44", "45-54", "55-64"]}
    | {"65 to 74 years": "65+", "75 years and over": "65+"}
)
_EDUCATION = _of(
    less_than_hs=["Less than 9th grade", "9th to 12th grade, no diploma"],
    hs=["High school graduate (includes equivalency)"],
    some_college=["Some college, no degree", "Associate's degree"],
    bachelor=["Bachelor's degree"],
    graduate=["Graduate or professional degree"],
)
# Words, because a spreadsheet turns "1-2" into a date.
_INCOME = _of(
    under_1=["Under .50", ".50 to .74", ".75 to .99"],
    from_1_to_2=["1.00 to 1.24", "1.25 to 1.49", "1.50 to 1.74", "1.75 to 1.84", "1.85 to 1.99"],
    from_2_to_3=["2.00 to 2.99"],
    from_3_to_4=["3.00 to 3.99"],
    from_4_to_5=["4.00 to 4.99"],
    from_5=["5.00 and over"],
)
_NOT_HISPANIC = "Not Hispanic or Latino"
_WHITE, _BLACK = "White alone", "Black or African American alone"


def _race(table: str, last: int, lines: Mapping[int, Line]) -> Recipe:
    """`lines` are those of the non-Hispanic, white, black and Hispanic populations, in that order."""
    rest, white, black, hispanic = (_column(table, line) for line in lines)
    cells: Cells = {
        ("white",): {white: 1},
        ("black",): {black: 1},
        ("hispanic",): {hispanic: 1},
        ("other",): {rest: 1, white: -1, black: -1},
    }
    labels = {_column(table, line): label for line, label in lines.items()}
    return Recipe(table, "everyone", ("race",), cells, labels, (_column(table, last + 1),))


def _dhc_race() -> Recipe:
    one = (_NOT_HISPANIC, "Population of one race")
    return _race("P9", 73, {3: one[:1], 5: (*one, _WHITE), 6: (*one, _BLACK), 2: ("Hispanic or Latino",)})


def _acs_race() -> Recipe:
    lines = {2: (_NOT_HISPANIC,), 3: (_NOT_HISPANIC, _WHITE), 4: (_NOT_HISPANIC, _BLACK), 12: ("Hispanic or Latino",)}
    return _race("B03002", 21, lines)


def _dhc_race_sex_age() -> Recipe:
    tables = {"white": "P12I", "black": "P12J", "hispanic": "P12H", "other": "P12"}
    lines: dict[str, Line] = {}
    cells: Cells = {}
    for race, table in tables.items():
        own = _nested(table, list(_SEX), list(_P12_AGES))
        lines |= own
        for key, weights in _crossed(own, _SEX, _P12_AGES, shares={"10 to 14 years": 2 / 5}).items():
            if race == "other":
                weights |= {name: -w for named in list(tables)[:3] for name, w in cells[named, *key].items()}
            cells[race, *key] = weights
    beyond = tuple(_column(table, 50) for table in tables.values())
    return Recipe("P12, P12H, P12I and P12J", "people of 13 and over", ("race", "sex", "age"), cells, lines, beyond)


def _acs_sex_age_education() -> Recipe:
    lines = _nested("B15001", list(_SEX), list(_B15001_AGES), list(_EDUCATION))
    cells = _crossed(lines, _SEX, _B15001_AGES, _EDUCATION, shares={})
    coarse = {"age": {"45-64": ["45-54", "55-64"]}}
    variables = ("sex", "age", "education")
    return Recipe("B15001", "people of 18 and over", variables, cells, lines, ("B15001_084E",), coarse, partial=True)


def _acs_age_income() -> Recipe:
    lines = _nested("B17024", list(_B17024_AGES), list(_INCOME))
    cells = _crossed(lines, _B17024_AGES, _INCOME, shares={"12 to 17 years": 5 / 6})
    universe = "people of 13 and over whose poverty status is determined"
    return Recipe("B17024", universe, ("age", "income"), cells, lines, ("B17024_132E",))


def _dhc_urban() -> Recipe:
    places = _of(urban=["Urban"], rural=["Rural"])
    lines = _nested("P2", list(places))
    return Recipe("P2", "everyone", ("urban",), _crossed(lines, places, shares={}), lines, ("P2_005N",))


RECIPES: dict[str, Callable[[], Recipe]] = {
    "dhc-race": _dhc_race,
    "dhc-race-sex-age": _dhc_race_sex_age,
    "dhc-urban": _dhc_urban,
    "acs-race": _acs_race,
    "acs-sex-age-education": _acs_sex_age_education,
    "acs-age-income": _acs_age_income,
}


@cache
def get_recipe(name: str) -> Recipe:
    """The recipe of that name."""
    if name not in RECIPES:
        raise InputError(f"There is no recipe {name!r}. The recipes are {_listed()}.")
    return RECIPES[name]()


def find_recipe(columns: Sequence[str], source: str) -> str:
    """The name of the one recipe that reads some of these columns."""
    found = [name for name in RECIPES if not set(get_recipe(name).columns).isdisjoint(columns)]
    if len(found) > 1:
        raise InputError(f"{source} fits the recipes {' and '.join(found)}. Name one.")
    if not found:
        raise InputError(
            f"No recipe fits the columns of {source}. The recipes are {_listed()}. For any other table, say which "
            "variables it holds and which columns make up their categories."
        )
    return found[0]


def _listed() -> str:
    return ", ".join(f"{name} ({get_recipe(name).tables})" for name in RECIPES)
