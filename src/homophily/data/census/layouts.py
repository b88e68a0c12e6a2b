"""Census tables as tidycensus and NHGIS hand them out, brought to the Bureau's own layout and names."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from homophily.data.census.values import census_numbers
from homophily.data.census_lines import table_and_line
from homophily.data.ids import read_ids
from homophily.data.totals import without_total_row
from homophily.io.files import File
from homophily.io.sheet import Sheet
from homophily.io.table import Table
from homophily.io.text import read_text
from homophily.support.errors import InputError

_CODEBOOK_TABLE = re.compile(r"Source code: +(\w+)\s+NHGIS code: +(\w+)")
_CODEBOOK_COLUMN = re.compile(r"^[ \t]+([A-Z][A-Z\d]+\d{3}): +(.*\S)", re.MULTILINE)


def widened(table: Table) -> Table:
    """A row for each region, from tidycensus's row for each region and `variable`. Other tables stay as they are."""
    value = table.find("estimate", "value")
    if not (value and table.has("GEOID") and table.has("variable")):
        return table
    table = without_total_row(table)
    lines, codes = table.codes("variable")
    if not all(map(table_and_line, codes)):
        return table
    rows, ids = read_ids(table, "GEOID")
    if (repeated := pd.Index(rows * len(codes) + lines).duplicated()).any():
        reason = "is listed twice for this region. If the table holds several years, keep one"
        raise table.refusal(int(repeated.argmax()), table.column("variable"), reason)
    # The survey's codes come without the E of an estimate; those of the decennial census are whole.
    names = [code.upper() + "E" * bool(re.search(r"_\d+P?$", code)) for code in codes]
    sets = {value: names} | ({table.column("moe"): [name[:-1] + "M" for name in names]} if table.has("moe") else {})
    columns = {"GEO_ID": ids}
    if table.has("NAME"):
        columns["NAME"] = table.text("NAME")[np.unique(rows, return_index=True)[1]]
    for own, numbers in zip(sets.values(), census_numbers(table, list(sets)), strict=True):
        wide = np.full((len(codes), len(ids)), np.nan)
        wide[lines, rows] = numbers
        columns |= zip(own, wide, strict=True)
    return Table(table.name, pd.DataFrame(columns, index=ids))


def with_codebook(sheet: Sheet, file: File) -> Sheet:
    """An NHGIS extract whose columns also have the Bureau's codes and labels: `ALUKE003` is `B03002_003E`."""
    present = sheet.cells.column_names
    codebook = _codebook(file) if "GISJOIN" in present else ""
    sources = {own: source for source, own in _CODEBOOK_TABLE.findall(codebook)}
    cells, descriptions = sheet.cells, dict(sheet.descriptions)
    for column, label in _CODEBOOK_COLUMN.findall(codebook):
        table, kind = (column[:-3], "N") if column[:-3] in sources else (column[:-4], column[-4])
        code = f"{sources.get(table)}_{column[-3:]}{kind}"
        if table in sources and column in present and code not in descriptions:
            cells = cells.append_column(code, cells[column])
            descriptions[code] = label.replace(": ", "!!")
    return replace(sheet, cells=cells, descriptions=descriptions)


def _codebook(file: File) -> str:
    """The text of `NAME_codebook.txt` beside `NAME.csv`, in its folder or archive. Empty if there is none."""
    own = PurePosixPath(file.member or file.path.name)
    name = own.with_name(own.name.split(".")[0] + "_codebook.txt")
    with suppress(InputError, KeyError):
        return read_text(File(file.path, str(name)) if file.member else File(file.path.with_name(name.name))).decode()
    return ""
