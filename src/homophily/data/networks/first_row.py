"""Whether the first row of a table of ties is a header or a tie."""

import re

import numpy as np
import pyarrow as pa

from homophily.data.ids import text_keys
from homophily.data.networks.end_columns import GROUP, PERSON, named_ends, word
from homophily.data.networks.mentions import among, keys_of, node_keys, share_among
from homophily.data.networks.nominations import NOMINEE
from homophily.io.labels import spell
from homophily.io.layout import NUMBER
from homophily.io.table import Table
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import listing

_USUAL = re.compile(rf"({PERSON.pattern}|{GROUP.pattern}|{NOMINEE.pattern}|v)_?\d*")


def with_settled_header(table: Table, nodes: Table | None) -> Table:
    """A table that was read with `header=None`, with its first row as the header where it is one."""
    if table.has_header or len(table) < 2:
        return table
    first = [spell(cell).strip() for cell in table.frame.iloc[0]]
    if table.separator in (",", None) and first == list(map(str, range(len(first)))):
        is_header = _is_from_pandas(table, nodes)
    elif first == ["", *map(str, range(len(first) - 1))]:
        is_header = True
    else:
        is_header = _is_header(table, first, nodes)
    if is_header is None:
        raise InputError(
            f"{table.name}: the first row ({listing(first)}) could be a header or a tie. Say header=True (--header) "
            "or header=False (--no-header), or head the ends 'source' and 'target'."
        )
    return table.with_header() if is_header else table


def _is_header(table: Table, first: list[str], nodes: Table | None) -> bool | None:
    """None where nothing shows it: the row's cells are in no other row, and there is no node table to ask."""
    if any(map(NUMBER.fullmatch, first[:2])):
        return False
    rest = table.take(slice(1, None))
    shapes = [set(map(_shape, rest.head().text(name))) - {""} for name in table.columns[:3]]
    if any("0" in shape and shape in below for shape, below in zip(map(_shape, first), shapes, strict=False)):
        return False
    usual = named_ends(first) or [cell for cell in first if _USUAL.fullmatch(word(cell))]
    if len(usual) > 1 and usual[0].lower() != "a":
        columns = [table.columns[first.index(cell)] for cell in usual]
        if not among(text_keys(pa.array(usual)), keys_of(rest.head(), *columns)).all():
            return True
    if not table.header_in_doubt:
        return False
    cells, known = text_keys(pa.array(first)), node_keys(nodes)
    if among(cells, known).any() or among(cells, keys_of(rest, *table.columns)).any():
        return False
    above_digits = any(below and all("0" in shape for shape in below) for below in shapes)
    return above_digits or any(share_among(keys_of(rest, name), known) > 0.9 for name in table.columns[:3]) or None


def _shape(cell: str) -> str:
    """What ids such as `p17` and `p203` share."""
    return re.sub(r"\d+", "0", cell)


def _is_from_pandas(table: Table, nodes: Table | None) -> bool | None:
    """Whether `0,1` is what pandas writes above columns without names. A list that starts with that tie is in order."""
    rest = table.take(slice(1, None))
    if len(table.columns) > 4 or not all(map(rest.head().is_numeric, table.columns)):
        return True
    known = node_keys(nodes)
    for place, name in enumerate(table.columns[:2]):
        if share_among(keys_of(rest, name), known) == 1 and not among(pa.array([str(place)]), known)[0]:
            return True
    ids = rest.matrix(table.columns[:2], allow_missing=True, strict=False)
    if (ids[0] <= 3).any():
        note(f"{table.name}: took the first row (0, 1) as a tie. If it is a header from pandas, say header=True.")
        return False
    return True if np.nanmin(ids, initial=np.inf) > 100 else None
