"""Turning a table's own values and columns into categories, as its description says."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.census.description import Range, RowsDescription, Rule, TableDescription, Test
from homophily.data.census.tables import MARGIN, JoinedTables, open_tables
from homophily.data.census_recipes import Cells, Recipe, find_recipe, get_recipe
from homophily.data.ids import find_labels, id_keys, match_ids
from homophily.data.population import Population, read_population
from homophily.data.totals import without_total_row
from homophily.io.description import describe
from homophily.io.labels import encode
from homophily.io.missing import Missing, missing_marks
from homophily.io.table import Table, TableInput, read_table
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import account, note
from homophily.support.wording import counted, listing

RESERVED = ("region", "count")
"""The other columns of a long table, whose names no variable can have."""


@dataclass(frozen=True)
class Recoded:
    """People by region and category, the regions whose counts the table withholds, and the recipe that was used."""

    population: Population
    unavailable: Labels = field(default_factory=lambda: np.array([], dtype=object))
    recipe: Recipe | None = None


def _passes(table: Table, column: str, test: Test) -> Bools:
    if isinstance(test, Range):
        values = table.numbers(column, allow_missing=True, strict=False)
        return (test.at_least <= values) & (values < test.below)
    codes, labels = encode(table.frame[table.column(column)], fold_case=True)  # Tests may name missing marks.
    named = np.append(pd.Index(id_keys(labels)).isin(id_keys(test)), False)[codes]
    return named | (table.codes(column, allow_missing=True)[0] < 0) if "" in test else named


def _kept(table: Table, keep: Mapping[str, Test], drop: Mapping[str, Test]) -> Bools:
    kept = np.ones(len(table), bool)
    for tests, wanted in ((keep, True), (drop, False)):
        for column, test in tests.items():
            kept &= _passes(table, column, test) == wanted
    if not kept.any():
        raise InputError(f"No row of {table.name} is left after keep and drop on {listing([*keep, *drop])}.")
    return kept


def read_rows(description: RowsDescription, role: str, names: Sequence[str] = ()) -> Table:
    """The rows of a description's table that count. `names` are columns that it has beside those of the variables."""
    plain = [variable for variable in description.variables if variable not in description.recode]
    expected = [*names, *plain, *description.keep, *description.drop]
    table = read_table(description.file, role=role, names=expected, missing=description.missing)
    if table.columns[0] not in map(table.column, description.keep):  # Else the total may be what is wanted.
        table = without_total_row(table)
    kept = _kept(table, description.keep, description.drop)
    return table if kept.all() else table.take(kept)


def _tests(variable: str, rule: Rule) -> Mapping[str, Test]:
    return rule if isinstance(rule, Mapping) else {variable: rule}


def _columns_read(variable: str, rules: Mapping[str, Rule]) -> list[str]:
    return list(dict.fromkeys(column for rule in rules.values() for column in _tests(variable, rule)))


def categorise(
    table: Table, variable: str, recode: Mapping[str, Mapping[str, Rule]], *, allow_missing: bool = False
) -> tuple[Ints, Labels]:
    """Each row's code and the labels of a variable. A row that no rule takes is an error.

    A rule without tests takes the rest, but never a row with an empty cell; with `allow_missing` such a row gets -1.
    """
    if variable not in recode:
        return table.codes(variable, allow_missing=allow_missing)
    rules = recode[variable]
    columns = _columns_read(variable, rules) or [variable]
    blank = np.any([table.codes(column, allow_missing=True)[0] < 0 for column in columns], axis=0)
    codes = np.full(len(table), -1)
    for code, rule in enumerate(rules.values()):
        passes = [_passes(table, column, test) for column, test in _tests(variable, rule).items()]
        codes[(codes < 0) & np.all(passes or [~blank], axis=0)] = code
    left = (codes < 0) & ~(blank & allow_missing)
    if left.any():
        row = int(left.argmax())
        values = " and ".join(f"{column} {table.take([row]).text(column)[0]!r}" for column in columns)
        raise InputError(
            f"{table.where(row)}: no category of {variable!r} takes {values}. Add it to one of "
            f"{listing(rules, 12)}, or drop it."
        )
    return codes, np.array(list(rules), dtype=object)


def read_recoded(description: TableDescription, role: str) -> Recoded:
    """Read a long, wide or person-per-row table into counts by region and category."""
    if set(RESERVED) & set(description.variables):
        raise InputError(f"A variable cannot be called {' or '.join(map(repr, RESERVED))}. Recode it to another name.")
    wide = description.columns or description.recipe or not description.variables
    recoded = _read_wide(description, role) if wide else Recoded(_read_long(description, role))
    return _renamed(recoded, description.rename) if description.rename else recoded


def _read_long(description: TableDescription, role: str) -> Population:
    table = read_rows(description, role, list(filter(None, [description.region, description.count])))
    variables, listed = description.variables, bool(description.missing)
    description.check_recodes(variables, table.name)
    coded = {
        v: categorise(table, v, description.recode, allow_missing=listed or v not in description.recode)
        for v in variables
    }
    read = [table.column(c) for v in variables for c in _columns_read(v, description.recode.get(v, {"": []}))]
    count = description.count and table.column(description.count)
    region = description.region or table.id_column(besides=[*read, count or ""])
    frame = table.frame.drop(columns=list(set(read) - {table.column(region), count}))
    for variable, (codes, labels) in coded.items():
        frame[variable] = pd.Categorical.from_codes(codes, labels, ordered=True)
    found = read_population(replace(table, frame=frame), region=region, group=variables, count=count, allow_shares=True)
    # A category that counts nobody is still known, as a total of zero.
    groups = tuple(labels for _, labels in coded.values())
    counts = np.zeros((len(found), *map(len, groups)))
    places = [
        find_labels(own, known, names=(table.name, f"the categories of {variable}"))
        for variable, own, known in zip(coded, found.groups, groups, strict=True)
    ]
    counts[np.ix_(np.arange(len(found)), *places)] = found.counts
    return replace(found, groups=groups, counts=counts)


def _read_wide(description: TableDescription, role: str) -> Recoded:
    named = [*description.keep, *description.drop, *(name for cell in description.cells().values() for name in cell)]
    margins = any(MARGIN.fullmatch(each.upper()) for each in named)
    name, tables = open_tables(description.file, role, margins=margins, missing=description.missing)
    recipe_name = description.recipe
    if not description.columns and not recipe_name:
        recipe_name = find_recipe([column.upper() for table in tables for column in table.columns], name)
    recipe = get_recipe(recipe_name) if recipe_name else None
    variables = description.variables or list(recipe.variables if recipe else ())
    description.check_recodes(variables, name)

    def kept(table: Table, *, of_cells: bool) -> Bools:
        """Tests of a variable pick cells; tests of any other column pick regions."""
        tests = (description.keep, description.drop)
        return _kept(table, *({c: t for c, t in each.items() if (c in variables) == of_cells} for each in tests))

    if description.keep or description.drop:
        tables = [table.take(kept(table, of_cells=False)) for table in tables]
    joined = JoinedTables.of(name, tables, description.region)
    if recipe and recipe_name:
        joined.check(recipe, recipe_name)
    cells = recipe.cells if recipe else description.cells()
    categories = {
        variable: pd.Categorical(labels, list(dict.fromkeys(labels)), ordered=True)
        for variable, labels in zip(variables, zip(*cells, strict=True), strict=True)
    }
    legend = Table(f"the categories of {name}", pd.DataFrame(categories, index=range(1, len(cells) + 1)))
    wanted = kept(legend, of_cells=True)
    values = _cell_values(joined, {key: cells[key] for key, keep in zip(cells, wanted, strict=True) if keep})
    codes, groups = zip(*(categorise(legend.take(wanted), v, description.recode) for v in variables), strict=True)
    shape = tuple(map(len, groups))
    counts = np.zeros((math.prod(shape), len(joined.regions)))
    for cell, column in zip(np.ravel_multi_index(codes, shape), values, strict=True):
        counts[cell] += column
    known = ~np.isnan(counts).any(axis=0)
    if not known.any():
        raise InputError(f"{name} has counts for no region.")
    people = np.ascontiguousarray(counts.T[known]).reshape(-1, *shape)
    account(
        f"{name}: read {people.sum():,.0f} people in {counted(len(people), 'region')}, by {listing(variables)}"
        + (f", with the recipe {recipe_name!r}." if recipe else ".")
    )
    return Recoded(
        Population(joined.regions[known], tuple(variables), groups, people, name), joined.regions[~known], recipe
    )


def _cell_values(joined: JoinedTables, cells: Cells) -> list[Floats]:
    """Each cell's weighted sum of columns, by region."""
    names = list(dict.fromkeys(column for weights in cells.values() for column in weights))
    columns = dict(zip(names, joined.numbers(names, counts=True), strict=True))
    sums = []
    for key, weights in cells.items():
        total = sum((weight * columns[name] for name, weight in weights.items()), np.zeros(len(joined.regions)))
        total[np.abs(total) < 1e-6] = 0  # What fractional weights leave of a difference that is zero.
        if (total < 0).any():
            at = int((total < 0).argmax())
            raise InputError(
                f"{joined.name}: the count of {listing(key)} in region {joined.regions[at]!r} comes to {total[at]:g}, "
                f"from the columns {listing(weights, 8)}. Are the tables of the same year?"
            )
        sums.append(total)
    return sums


def _renamed(recoded: Recoded, rename: Mapping[str, str]) -> Recoded:
    population = recoded.population
    ids = np.concatenate([population.regions, recoded.unavailable])
    found = match_ids(list(rename), ids, names=("rename", population.source))
    new = np.array(list(rename.values()), dtype=object)
    existing = match_ids(new, ids, names=("rename", population.source))
    ids[found[found >= 0]] = np.where(existing >= 0, ids[existing], new)[found >= 0]
    codes, regions = pd.factorize(ids[: len(population)])
    counts = np.zeros((len(regions), *population.counts.shape[1:]))
    np.add.at(counts, codes, population.counts)
    unavailable = pd.unique(ids[len(population) :])
    merged = replace(population, regions=regions, counts=counts).take(~pd.Index(regions).isin(unavailable))
    return replace(recoded, population=merged, unavailable=unavailable)


def note_left_out(regions: Labels, reason: str) -> None:
    """Name the regions that a result lacks."""
    if len(regions):
        note(f"Left out {counted(len(regions), 'region')} {reason}: {listing(regions, 10)}.")


def long_frame(population: Population) -> pd.DataFrame:
    """A row per region and group: `region`, a categorical column per variable, and `count`."""
    shape, columns = population.counts.shape, {}
    for axis, (name, labels) in enumerate(
        zip(("region", *population.variables), (population.regions, *population.groups), strict=True)
    ):
        codes = np.arange(len(labels), dtype=np.min_scalar_type(-len(labels) - 2))
        codes = np.tile(codes.repeat(math.prod(shape[axis + 1 :])), math.prod(shape[:axis]))
        columns[name] = pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"), validate=False)
    return pd.DataFrame({**columns, "count": population.counts.ravel()}, copy=False)


def recode(
    source: TableInput,
    *,
    recipe: str | None = None,
    region: str | None = None,
    variables: str | Sequence[str] = (),
    count: str | None = None,
    columns: Mapping[str, Any] | None = None,
    recode: Mapping[str, Mapping[str, Any]] | None = None,
    keep: Mapping[str, Any] | None = None,
    drop: Mapping[str, Any] | None = None,
    rename: Mapping[str, str] | None = None,
    missing: Missing = None,
) -> pd.DataFrame:
    """Turn census tables, any wide or long table, or weighted microdata into a long table of people.

    With no options, the ready recipe that fits the census tables is used. The options are the keys of a margin in a
    population file.

    Args:
        source: A path, glob, list of paths or frame. Wide tables with different columns are joined by region.
        recipe: `dhc-race`, `dhc-race-sex-age`, `dhc-urban`, `acs-race`, `acs-sex-age-education` or `acs-age-income`.
        region: The column of region ids; by default `GEO_ID`, or else the first.
        variables: What the result is broken down by. Each is the column of that name, unless `recode` or `columns`
            says otherwise.
        count: The counts of a long table, or the weights of microdata. Without it, each row is a person.
        columns: For a wide table, each category's columns, nested by variable: `{"white": "w", "other": ["a", "b"]}`.
            Columns may have weights: `{"total": 1, "w": -1}`.
        recode: Per variable, a rule for each category: a list of values, a range `{"at_least": 25, "below": 35}`, a
            mapping from columns to either, or `{}` for the rest. The first rule that holds decides.
        keep: Columns with the values or range that a row must have.
        drop: Columns with values or a range that exclude a row.
        rename: Old region ids and their new ones.
        missing: Marks for an unknown label or a withheld count.

    Returns:
        `region`, a column per variable, and `count`: the population table that `infer` and `segregation` take.
    """
    options = {"recipe": recipe, "region": region, "variables": variables, "count": count, "columns": columns}
    options |= {"recode": recode, "keep": keep, "drop": drop, "rename": rename, "missing": missing_marks(missing)}
    given = {"file": source} | {name: value for name, value in options.items() if value is not None}
    recoded = read_recoded(describe(TableDescription, given, name="recode"), "source")
    if recoded.recipe:
        note(f"Recoded {recoded.recipe.tables}; the result counts {recoded.recipe.universe}.")
    note_left_out(recoded.unavailable, f"without counts in {recoded.population.source}")
    return long_frame(recoded.population)
