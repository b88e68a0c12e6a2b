"""The codes of the lines of the US Census Bureau's tables, and the refusal of nested lines as groups."""

import re

from homophily.data.census_recipes import RECIPES, get_recipe
from homophily.support.arrays import Labels
from homophily.support.errors import InputError
from homophily.support.wording import listing

_LINE = re.compile(r"([A-Z]+\d\w*)_(\d{3,4})(?:E|PE|N|C|P)?|([PH][A-Z]*\d{3}[A-Z]?)(\d{3})")


def table_and_line(code: str) -> tuple[str, int] | None:
    """The table and the number of the line that a code such as `B03002_001E`, `B03002_001` or `P005003` stands for."""
    found = _LINE.fullmatch(code.upper())
    return found and (found[1] or found[3], int(found[2] or found[4]))


def refuse_census_lines(name: str, labels: Labels) -> None:
    """Refuse groups that count people twice, if they are the codes of a census table's lines, and name the way on.

    Args:
        name: What messages call the table.
        labels: Those of a column of groups in which some are known to contain others.
    """
    lines = [line for label in labels if (line := table_and_line(label))]
    if len(lines) < max(2, len(labels)):
        return
    tables = dict.fromkeys(table for table, _ in lines)
    fitting = [recipe for recipe in RECIPES if any(code.split("_")[0] in tables for code in get_recipe(recipe).lines)]
    way = (
        f"Turn them into groups with the recipe {fitting[0]!r}: `recode(table, recipe={fitting[0]!r})`, or "
        f"`homophily population FILE --recipe {fitting[0]}`"
        if fitting
        else "No recipe fits them, so name the lines of each group: `recode(table, variables=..., columns=...)`"
    )
    raise InputError(
        f"{name}: the groups ({listing(labels, 3)}) are lines of the census table {listing(tables)}. Some lines are "
        f"totals of others, so people would be counted several times. {way}."
    )
