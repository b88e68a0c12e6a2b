"""The US Census Bureau's tables, joined by region: their estimates, margins of error and labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.census.layouts import widened, with_codebook
from homophily.data.census.partition import overlapping_lines
from homophily.data.census.values import census_numbers
from homophily.data.census_recipes import Recipe
from homophily.data.ids import match_ids, unique_ids
from homophily.data.totals import without_total_row
from homophily.io.census_exports import PREFIX
from homophily.io.files import find_files, is_path, source_name
from homophily.io.formats import read_sheet
from homophily.io.layout import column_key
from homophily.io.missing import Missing
from homophily.io.sheet import Sheet
from homophily.io.table import Table, TableInput, join_sheets, read_table
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import account, note
from homophily.support.options import flag
from homophily.support.wording import counted, listing

ESTIMATE = re.compile(r"[A-Z]+\d\w*_\d{3,4}(E|PE|N|C|P)|[PH][A-Z]*\d{3}[A-Z]?\d{3}")
"""The name of a column of estimates or counts."""
MARGIN = re.compile(r"[A-Z]+\d\w*_\d{3,4}(P?M|P?[EM]A|NA)")
"""The name of a column of margins of error, or of annotations."""
_PUBLISHED = re.compile(r"[A-Z\d_]+")
_NHGIS_ESTIMATE = re.compile(r"[A-Z][A-Z\d]{2}([A-Z\d]?E)?\d{3}")


@dataclass(frozen=True)
class JoinedTables:
    """Wide tables side by side, with a row for each region that is in any. `rows[t]` places table t's rows."""

    name: str
    regions: Labels
    tables: Sequence[Table]
    rows: Sequence[Ints]

    @classmethod
    def of(cls, name: str, tables: Sequence[Table], region: str | None) -> JoinedTables:
        """Match tables by their ids: the column `region`, or else `GEO_ID`, or else the first."""
        regions = np.array([], dtype=object)
        rows: list[Ints] = []
        tables = [without_total_row(table) for table in tables]
        for table in tables:
            column = table.column(region) if region else table.find("GEO_ID", "GEOID") or table.id_column()
            if ESTIMATE.fullmatch(column) or MARGIN.fullmatch(column):
                raise InputError(
                    f"{table.name} has no column of ids: {column!r} holds counts. Give the Census API's reply as it "
                    "came, in a .json file, or add a column GEO_ID."
                )
            ids = unique_ids(table, column)
            _refuse_mixed_levels(ids, table.name)
            found = match_ids(ids, regions, names=(table.name, tables[0].name)) if rows else np.full(len(ids), -1)
            new = found < 0
            found[new] = len(regions) + np.arange(new.sum())
            regions = np.concatenate([regions, ids[new]])
            rows.append(found)
        return cls(name, regions, tables, rows)

    @property
    def columns(self) -> list[str]:
        """The columns of all tables, each once."""
        return list(dict.fromkeys(column for table in self.tables for column in table.columns))

    def _holders(self, column: str) -> list[int]:
        """The positions of the tables that have a column."""
        holders = [at for at, table in enumerate(self.tables) if column in table.frame]
        holders = holders or [at for at, table in enumerate(self.tables) if table.has(column)]
        if not holders:
            raise InputError(f"{self.name} has no column {column!r}. Its columns are {listing(self.columns, 20)}.")
        return holders

    def numbers(self, columns: Sequence[str], *, counts: bool = False) -> Floats:
        """Values `[columns, regions]`; NaN for a region that lacks the table, or has an annotation in its place."""
        values = np.full((len(columns), len(self.regions)), np.nan)
        holders = [self._holders(column) for column in columns]
        for number, (table, rows) in enumerate(zip(self.tables, self.rows, strict=True)):
            held = [at for at, tables in enumerate(holders) if number in tables]
            names = [table.column(columns[at]) for at in held]
            own = _counts(table, names) if counts else census_numbers(table, names)
            if number:
                cells = np.ix_(np.array(held, dtype=np.intp), rows)
                earlier = values[cells]
                _refuse_first(table, names, np.abs(earlier - own) > 0, "differs from an earlier file's value")
                values[cells] = np.fmax(earlier, own)
            else:
                values[held, : len(rows)] = own
        return values

    def text(self, column: str) -> Labels:
        """A column by region, empty where no table has it."""
        values = np.full(len(self.regions), "", dtype=object)
        for table, rows in zip(self.tables, self.rows, strict=True):
            if table.has(column):
                values[rows] = table.text(column)
        return values

    def label(self, column: str) -> str:
        """A column's label in the second header row, if its file has one."""
        return self.tables[self._holders(column)[0]].descriptions.get(column, "")

    def check(self, recipe: Recipe, name: str) -> None:
        """Refuse tables whose columns or labels are not those that a recipe was written for."""
        present = {column.upper() for column in self.columns}
        absent = [column for column in recipe.columns if column not in present]
        if absent:
            raise InputError(
                f"{self.name} lacks the columns {listing(absent, 3)}. The recipe {name!r} needs {recipe.tables}."
            )
        for column in (column for column in recipe.lines if column in present):
            label = self.label(column)
            if label and _label_key(label.split("!!")) != _label_key(recipe.lines[column]):
                raise InputError(
                    f"{self.name}: {column} is labelled {label!r}, where the recipe {name!r} expects "
                    f"{'!!'.join(('Total', *recipe.lines[column]))!r}. It is another table, or another year's layout."
                )
        for column in present.intersection(recipe.beyond):
            raise InputError(f"{self.name} has a column {column}, so it is not the table that {name!r} expects.")


def _counts(table: Table, columns: Sequence[str]) -> Floats:
    """`census_numbers` for counts. Other columns than the Bureau's may lack a value only under `missing`."""
    official = np.array([bool(ESTIMATE.fullmatch(column.upper())) for column in columns], dtype=bool)
    values = np.empty((len(columns), len(table)))
    values[official] = census_numbers(table, list(compress(columns, official)))
    values[~official] = table.matrix(list(compress(columns, ~official)), allow_missing=bool(table.missing)).T
    _refuse_first(table, columns, values < 0, "is negative")
    return values


def _refuse_first(table: Table, columns: Sequence[str], wrong: Bools, reason: str) -> None:
    if wrong.any():
        at, row = np.argwhere(wrong)[0]
        raise table.refusal(row, columns[at], reason)


def _refuse_mixed_levels(ids: Labels, name: str) -> None:
    """Files arrive with one summary level, but a frame made from an export may hold counties and their state."""
    if re.match(PREFIX, ids[0]):
        examples = {region[:3]: region for region in ids}
        if len(examples) > 1:
            raise InputError(
                f"{name} mixes geographic levels ({listing(examples.values())}), so people would be counted twice. "
                "Keep one, or give the path of the export."
            )


def _label_key(parts: Sequence[str]) -> list[str]:
    """A label without what changes between years and products: case, punctuation, "Estimate" and "Total"."""
    words = [re.sub(r"\b0(?=\.)|[^a-z\d]", "", part.lower()) for part in parts]
    return [word for word in words if word not in ("", "estimate", "total")]


def open_tables(source: TableInput, role: str, *, margins: bool, missing: Missing = None) -> tuple[str, list[Table]]:
    """A name for some files or frames, and their tables. Files with the same columns are stacked into one.

    Without `margins`, the margins of error and annotations, which are most of an export, need not be read.
    """
    name = source_name(source, role)
    if not is_path(source):
        several = isinstance(source, list | tuple) and len(source) and all(hasattr(each, "columns") for each in source)
        frames: Any = source if several else [source]
        return name, [_as_published(read_table(frame, role=role, missing=missing)) for frame in frames]
    alike: dict[frozenset[str], dict[str, Sheet]] = {}
    for file in find_files(source, role=role):
        sheet = with_codebook(read_sheet(file, header=True, unwanted=None if margins else MARGIN), file)
        if not len(sheet.cells):
            raise InputError(f"{file.name} has no rows.")
        alike.setdefault(frozenset(sheet.cells.column_names), {})[file.name] = sheet
    tables = (read_table(join_sheets(name, sheets), role=role, missing=missing) for sheets in alike.values())
    return name, list(map(_as_published, tables))


def _as_published(table: Table) -> Table:
    """The Bureau's columns under its own spelling, where they have become rows, `b03002_001e` or `B03002 001E`."""
    table = widened(table)
    keys = {column: column_key(column).upper() for column in table.columns if not _PUBLISHED.fullmatch(column)}
    names = {
        column: key
        for column, key in keys.items()
        if (ESTIMATE.fullmatch(key) or MARGIN.fullmatch(key)) and key not in table.frame
    }
    if not names or len(set(names.values())) < len(names):
        return table
    descriptions = {names.get(column, column): label for column, label in table.descriptions.items()}
    return replace(table, frame=table.frame.rename(columns=names), descriptions=descriptions)


def read_census(source: TableInput, *, long: bool = False, all_lines: bool = False) -> pd.DataFrame:
    """Read census tables as numbers: from data.census.gov, the Census API (JSON), tidycensus or NHGIS.

    Annotations that stand for no value, such as `(X)`, `N`, `-` and -666666666, become NaN. The margin of error of a
    controlled estimate (`*****`) is 0. States listed among smaller regions are left out, with a note.

    Args:
        source: A path, glob or list of paths. Different tables are joined by region; parts of one are stacked.
        long: Give a row per region and column, with the column's label and margin of error. A table whose lines add up
            counts everyone once: by its finest lines or, for Hispanic origin by race, by the usual eight groups.
        all_lines: With `long`, give every line, totals and subtotals too.

    Returns:
        `region`, `name` and a column per estimate; or, if `long`, the columns `region`, `name`, `column`, `label`,
        `estimate` and `margin_of_error`.
    """
    long, all_lines = flag(long, "long"), flag(all_lines, "all_lines")
    joined = JoinedTables.of(*open_tables(source, "census table", margins=long), None)
    present = joined.columns
    columns = list(filter(ESTIMATE.fullmatch, present))
    if not columns and "GISJOIN" in present:
        columns = list(filter(_NHGIS_ESTIMATE.fullmatch, present))
    if not columns:
        raise InputError(
            f"{joined.name} has no columns of census estimates, such as B03002_001E or P9_001N. "
            f"Its columns are {listing(present, 10)}."
        )
    places = pd.DataFrame({"region": joined.regions, "name": joined.text("NAME")})
    estimates = joined.numbers(columns)
    account(
        f"{joined.name}: read {counted(len(columns), 'line')} of census tables for {counted(len(places), 'region')}."
    )
    if not long:
        return pd.concat([places, pd.DataFrame(estimates.T, columns=columns, copy=False)], axis=1)
    legend = pd.DataFrame({"column": columns, "label": [joined.label(column).strip(" !") for column in columns]})
    if not all_lines and (extra := overlapping_lines(columns, legend["label"].tolist(), estimates)).any():
        note(
            f"{joined.name}: left out {counted(extra.sum(), 'line')} whose people are in other lines too "
            f"({listing(compress(columns, extra))}). all_lines=True keeps them."
        )
        legend, estimates = legend[~extra], estimates[~extra]
    errors = [column[:-1] + "M" if column.endswith("E") else "" for column in legend["column"]]
    given = [at for at, error in enumerate(errors) if error in present]
    margins = np.full(estimates.shape, np.nan)
    margins[given] = joined.numbers([errors[at] for at in given])
    rows = places.astype("category").merge(legend.astype("category"), how="cross")
    return rows.assign(estimate=estimates.T.ravel(), margin_of_error=margins.T.ravel())
