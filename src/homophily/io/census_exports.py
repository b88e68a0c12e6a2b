"""The ids of data.census.gov exports and of Census API replies, made plain."""

import re
from dataclasses import replace

import pyarrow.compute as pc

from homophily.io.layout import column_key
from homophily.io.sheet import Sheet, marks
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

PREFIX = r"^\d{3}\w{4}(?:US|us)"
"""What stands before a region's code in `GEO_ID`. Its first three digits are the geographic level."""
_API_GEOGRAPHY = ("state", "county", "county subdivision", "place", "tract", "block group", "block")
_API_ZCTA = "zip code tabulation area"


def with_joined_ids(rows: list[list[str]]) -> list[list[str]]:
    """An API reply with a first column `GEO_ID`, joined from its `state`, `county` and so on. Other rows stay."""
    names = rows[0]
    levels = [_API_ZCTA] if _API_ZCTA in names else [level for level in _API_GEOGRAPHY if level in names]
    parts = [names.index(level) for level in levels]
    coded = parts and all(len(row) == len(names) and row[at].isdigit() for row in rows[1:] for at in parts)
    if coded and "GEO_ID" not in names and names[-1] in levels:
        return [["GEO_ID", *names], *(["".join(row[at] for at in parts), *row] for row in rows[1:])]
    return rows


def with_plain_ids(sheet: Sheet, name: str) -> Sheet:
    """Turn `0500000US27001` into `27001`, and drop the states or the nation listed among smaller regions.

    One row without such an id, as a row of totals is, stays as it stands.
    """
    names = sheet.cells.column_names
    column = next((column for column in names if column_key(column) == "geo_id"), None)
    if column is None or not any(re.match(PREFIX, id.strip()) for id in sheet.cells[column][:2].to_pylist()):
        return sheet
    if column in sheet.descriptions:  # Exports that were joined repeat their second header.
        sheet = sheet.keep(marks(pc.not_equal(sheet.cells[column], sheet.descriptions[column])))
    ids = pc.utf8_trim_whitespace(sheet.cells[column])
    prefixed = pc.match_substring_regex(ids, PREFIX)
    if pc.sum(prefixed).as_py() < len(ids) - 1:
        return sheet
    levels = pc.if_else(prefixed, pc.utf8_slice_codeunits(ids, 0, 3), None)
    tally = pc.value_counts(levels.drop_null()).to_pylist()
    usual = max(tally, key=lambda level: (level["counts"], level["values"]))["values"]
    kept = marks(pc.equal(levels, usual).fill_null(True))
    if not kept.all():
        others = ids.filter(~kept).to_pylist()
        note(f"{name}: left out {counted(len(others), 'row')} of another geographic level ({listing(others)}).")
    plain = pc.utf8_slice_codeunits(ids, 9)
    plain = pc.if_else(prefixed, pc.if_else(pc.equal(plain, ""), "US", plain), ids)
    cells = sheet.cells.remove_column(names.index(column)).add_column(0, "GEO_ID", plain)
    return replace(sheet, cells=cells).keep(kept)
