"""Downloads from the US Census Bureau, NHGIS and Eurostat, as ordinary tables with plain ids."""

import re
from dataclasses import replace
from itertools import takewhile

import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.labels import flags
from homophily.io.layout import column_key, distinct_names
from homophily.io.sheet import Sheet
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

PREFIX = r"^\d{3}\w{4}(?:US|us)"
"""What stands before a region's code in `GEO_ID`. Its first three digits are the geographic level."""
_API_GEOGRAPHY = re.compile(
    r"(us|state|county|place|tract|block( group)?|[a-z/ ]+ (area|district|(sub)?division|city|tract|land|corporation))"
    r"( \([a-z ]+\))*"
)
_API_ZCTA = "zip code tabulation area"
_GISJOIN = r"^G(\d\d)0(\d{3})0(\d{6}|\d{7}|\d{10}|)$"
"""NHGIS's code of a county, tract, block group or block: the Bureau's, with a zero after the state and the county."""
_EUROSTAT_KEY = re.compile(r"\w+(,\w+)*\\\w+")
_EUROSTAT_FLAGGED = r"^ *(:|[-\d.]+) *[A-Za-z@|]* *$"


def with_joined_ids(rows: list[list[str]]) -> list[list[str]]:
    """An API reply with a first column `GEO_ID`, joined from its last: `state`, `county` and so on. Other rows stay."""
    names = rows[0]
    parts = list(takewhile(lambda at: _API_GEOGRAPHY.fullmatch(names[at]), reversed(range(len(names)))))[::-1]
    if names[-1:] in ([_API_ZCTA], ["ucgid"], ["division"], ["region"]) and names[0].isupper():
        parts = [len(names) - 1]  # These codes are whole without those of the larger areas.
    elif names[-1:] == ["block"]:
        parts = [at for at in parts if names[at] != "block group"]  # A block's code starts with its group's.
    coded = all(len(row) == len(names) and re.fullmatch(r"\d\w*|Z+", row[at]) for row in rows[1:] for at in parts)
    if parts and coded and "GEO_ID" not in names:
        return [["GEO_ID", *names], *(["".join(row[at] for at in parts), *row] for row in rows[1:])]
    return rows


def with_plain_ids(sheet: Sheet, name: str) -> Sheet:
    """A publisher's download as an ordinary table. Any other sheet stays as it is."""
    if not (len(sheet.cells) and sheet.cells.num_columns):
        return sheet
    if _EUROSTAT_KEY.fullmatch(sheet.cells.column_names[0]):
        return _from_eurostat(sheet, name)
    return _without_prefixes(_with_bureau_ids(sheet), name)


def _from_eurostat(sheet: Sheet, name: str) -> Sheet:
    """A column for each dimension that the first one joins with commas, values without flags, and `nuts_level`."""
    key, *periods = sheet.cells.column_names
    dimensions = key.split("\\")[0].split(",")
    codes = pc.split_pattern(sheet.cells[key], ",")
    if (wrong := flags(pc.not_equal(pc.list_value_length(codes), len(dimensions)))).any():
        raise InputError(
            f"{name}, row {sheet.rows[int(wrong.argmax())]}: the first cell needs a code for each of "
            f"{listing(dimensions, 12)}, with commas between them."
        )
    columns = [pc.list_element(codes, at) for at in range(len(dimensions))]
    columns += [pc.replace_substring_regex(sheet.cells[period], _EUROSTAT_FLAGGED, r"\1") for period in periods]
    cells = pa.table(columns, names=distinct_names(dimensions + periods))
    if "geo" in dimensions:
        level = pc.subtract(pc.utf8_length(cells["geo"]), 2).cast(pa.string())
        several = pc.match_substring_regex(cells["geo"], "^E[UAF]|^EEA|_|.{6}")  # EU27_2020, EFTA and the like.
        cells = cells.append_column("nuts_level", pc.if_else(several, "none", level))
    return replace(sheet, cells=cells)


def _with_bureau_ids(sheet: Sheet) -> Sheet:
    """An NHGIS extract with a first column `GEO_ID`, by which it matches the SCI and the Gazetteer."""
    cells = sheet.cells
    if "GISJOIN" not in cells.column_names or "GEO_ID" in cells.column_names:
        return sheet
    if not pc.all(pc.match_substring_regex(cells["GISJOIN"], _GISJOIN)).as_py():
        return sheet
    ids = pc.replace_substring_regex(cells["GISJOIN"], _GISJOIN, r"\1\2\3")
    return replace(sheet, cells=cells.add_column(0, "GEO_ID", ids))


def _without_prefixes(sheet: Sheet, name: str) -> Sheet:
    """Turn `0500000US27001` into `27001`, and drop the states or the nation listed among smaller regions.

    One row without such an id, as a row of totals is, stays as it stands.
    """
    names = sheet.cells.column_names
    column = next((column for column in names if column_key(column) == "geo_id"), None)
    if column is None or not any(re.match(PREFIX, id.strip()) for id in sheet.cells[column][:2].to_pylist()):
        return sheet
    if column in sheet.descriptions:  # Exports that were joined repeat their second header.
        sheet = sheet.keep(flags(pc.not_equal(sheet.cells[column], sheet.descriptions[column])))
    ids = pc.utf8_trim_whitespace(sheet.cells[column])
    prefixed = pc.match_substring_regex(ids, PREFIX)
    if pc.sum(prefixed).as_py() < len(ids) - 1:
        return sheet
    levels = pc.if_else(prefixed, pc.utf8_slice_codeunits(ids, 0, 3), None)
    tally = pc.value_counts(levels.drop_null()).to_pylist()
    usual = max(tally, key=lambda level: (level["counts"], level["values"]))["values"]
    kept = flags(pc.equal(levels, usual).fill_null(True))
    if not kept.all():
        others = ids.filter(~kept).to_pylist()
        note(f"{name}: left out {counted(len(others), 'row')} of another geographic level ({listing(others)}).")
    plain = pc.utf8_slice_codeunits(ids, 9)
    plain = pc.if_else(prefixed, pc.if_else(pc.equal(plain, ""), "US", plain), ids)
    cells = sheet.cells.remove_column(names.index(column)).add_column(0, "GEO_ID", plain)
    return replace(sheet, cells=cells).keep(kept)
