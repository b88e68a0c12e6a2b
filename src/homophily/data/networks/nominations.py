"""Surveys with a row for each respondent: their id, the people they named, and perhaps their own attributes."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.ids import text_keys, unique_ids
from homophily.data.networks.end_columns import PERSON, named_ends, word
from homophily.data.networks.mentions import (
    Mentions,
    among,
    joint_codes,
    keys_of,
    node_keys,
    share_among,
    whole_numbers,
)
from homophily.data.networks.nodes import find_people
from homophily.io.graphs.graph import Graph
from homophily.io.labels import as_text, matching
from homophily.io.missing import MARK, is_missing
from homophily.io.table import Table
from homophily.support.arrays import Bools
from homophily.support.errors import InputError
from homophily.support.wording import counted, listing

NOMINEE = re.compile(r"([a-z]+_)?((best)?friend|alter|nom|nominee|nomination|choice|peer|contact|partner|tie)s?")
_NO_ONE = rf"^(?:{MARK.pattern}|(?i:none|nobody|no one)|0|-\d+|7{{2,}}|8{{2,}}|9{{2,}}[5-8]?)$"
_GAP = rf"^(?:{MARK.pattern}|)$"
_INSIDE_CELL = r"\s*[;,|]\s*"


def find_nominations(table: Table, nodes: Table | None) -> list[str] | None:
    """The columns of the respondent and the nominees, if a series such as `friend1`, `friend2` holds people."""
    series, named = _numbered_series(table), named_ends(table.columns)
    if named is not None:  # As in `ego`, `alter`, `alter2`.
        series = {stem: names for stem, names in series.items() if named[1] in names and named[0] not in names}
    listed = [name for names in series.values() for name in names]
    if not 0 < len(listed) < len(table.columns):
        return None
    ego = named[0] if named else table.id_column(besides=listed, distinct=True)
    if table.repeats(ego):
        return None
    respondents, known = keys_of(table, ego), node_keys(nodes)
    stems = [stem for stem in series if NOMINEE.fullmatch(stem)]
    stems = stems or [stem for stem, names in series.items() if _holds_people(table, names, respondents, known)]
    if not stems:
        return None
    names = series[stems[0]]
    is_survey = len(names) > 2 or (NOMINEE.fullmatch(stems[0]) and not _may_be_edge_list(table, ego, names, known))
    if len(stems) == 1 and is_survey and not PERSON.fullmatch(stems[0]):
        return [ego, *names]
    raise InputError(
        f"{table.name} may have a row for each respondent ({ego!r}), with those they named in "
        f"{' or in '.join(listing(series[stem], 3) for stem in stems)}. Say which columns hold the ties: "
        f"ends={[ego, *names]} for nominations, or the two ends of an edge list."
    )


def _numbered_series(table: Table) -> dict[str, list[str]]:
    """The columns whose names differ only in a number, by the rest of the name. R's `V1`, `V2` are no names."""
    series = defaultdict(list)
    for name in table.columns if table.has_header else ():
        series[re.sub(r"_?\d+(?=\D*$)", "", word(name))].append(name)
    return {stem: names for stem, names in series.items() if len(names) > 1 and stem not in ("v", "x", "", "unnamed:")}


def _holds_people(table: Table, names: list[str], respondents: pa.Array, known: pa.Array) -> bool:
    """Whether the values are mostly ids, and those of many respondents: answers from 1 to 5 are ids too."""
    values = keys_of(table, *names)
    values = values.filter(pc.invert(pc.match_substring_regex(values, _NO_ONE)))
    are_ids = max(share_among(values, respondents), share_among(values, known)) >= 0.5
    return are_ids and share_among(respondents, values) > 1 / 3


def _may_be_edge_list(table: Table, ego: str, names: list[str], known: pa.Array) -> bool:
    """Whether `id, friend1, friend2` could number friendships: it has no gaps, and is sorted or has too many ids."""
    if pc.any(pc.match_substring_regex(pa.concat_arrays([as_text(table.frame[n]) for n in names]), _GAP)).as_py():
        return False
    ids, first = keys_of(table, ego), whole_numbers(table.frame[names[0]])
    are_people = share_among(ids, known) > 0.9 if len(known) else share_among(ids, keys_of(table, *names)) >= 0.5
    return not are_people or (first is not None and bool((np.diff(first) >= 0).all()))


def with_cells_split(table: Table, ego: str, alter: str, nodes: Table | None) -> tuple[Table, list[str]] | None:
    """A table whose cells list several nominees, such as `4; 7; 12`, with a column for each; None if they do not."""
    head = as_text(table.head().frame[alter])
    pattern = _INSIDE_CELL if pc.any(pc.match_substring_regex(head, r"[;,|]|\pL")).as_py() else r"\s+"
    listed = pc.utf8_trim(head.filter(pc.match_substring_regex(head, rf"\S{pattern}\S")), "[]() ")
    if not len(listed):
        return None
    parts = text_keys(pc.utf8_trim(pc.split_pattern_regex(listed, pattern).flatten(), "'\""))
    people = pa.concat_arrays([keys_of(table, ego), node_keys(nodes)])
    if share_among(parts, people) < 0.5 or among(text_keys(listed), people).any():
        return None
    cells = pc.split_pattern_regex(pc.utf8_trim(as_text(table.frame[alter]), "[]() "), pattern).to_pylist()
    wide = pd.DataFrame([dict(enumerate(part.strip("'\"") for part in cell)) for cell in cells], table.frame.index)
    wide = wide.add_prefix(f"{alter} #")
    return replace(table, frame=pd.concat([table.frame.drop(columns=alter), wide], axis=1)), [ego, *wide.columns]


def read_nominations(table: Table, columns: list[str], nodes: Table | None) -> Graph:
    """A tie from each respondent to each person named. The other columns are the respondents' attributes."""
    ego, *alters = columns
    unique_ids(table, ego, fold_case=False)
    codes, text = joint_codes(table, columns, allow_missing=True)
    if codes[:, 0].min() < 0:
        raise table.refusal(int(codes[:, 0].argmin()), ego, "is no id")
    no_one = _stands_for_no_one(table, text, pa.concat_arrays([text_keys(text.take(codes[:, 0])), node_keys(nodes)]))
    named = np.where(np.append(no_one, True)[codes[:, 1:]], -1, codes[:, 1:])
    _refuse_an_id_as_filler(table, named, text)
    rows, ranks = np.nonzero(named >= 0)
    if not len(rows):
        raise InputError(f"{table.name} names no one in {listing(alters)}.")
    attributes = [name for name in table.columns if name not in columns and not table.head().is_row_number(name)]
    own = replace(table, name=f"The column {ego!r}", frame=table.frame[[ego]])
    mentions = Mentions.coded(np.column_stack([codes[rows, 0], named[rows, ranks]]), text)
    edges, frame, _ = find_people(mentions, own, table.name)
    frame = frame.join(table.frame[attributes].reset_index(drop=True))
    marks = f" ({listing(text.filter(no_one))} among them)" if no_one.any() else ""
    layout = (
        f"nominations by {ego!r} in {listing(alters, 3)}; {counted(named.size - len(rows), 'cell')} named no one{marks}"
    )
    return Graph(edges, frame, pd.DataFrame({"rank": ranks + 1}), True, table.name, layout=layout)


def _stands_for_no_one(table: Table, text: pa.Array, people: pa.Array) -> Bools:
    """Which values are fillers such as 0 or 99999, or the user's marks. Someone's id never is."""
    filler = matching(text, _NO_ONE)
    numbers = pd.to_numeric(people.to_pandas(), errors="coerce")
    # Among the ids 1 to 120, an absent 99 is a person who did not take part.
    in_range = pd.to_numeric(text.to_pandas(), errors="coerce").between(max(numbers.min(), 1), numbers.max())
    listed = is_missing(text, table.missing) if table.missing else False
    return np.asarray(((filler & ~in_range.to_numpy()) | listed) & ~among(text_keys(text), people))


def _refuse_an_id_as_filler(table: Table, named: np.ndarray, text: pa.Array) -> None:
    for code in pc.indices_nonzero(pc.match_substring_regex(text, _NO_ONE)).to_pylist():
        if (twice := np.count_nonzero(named == code, axis=1) > 1).any():
            raise InputError(
                f"{table.where(int(twice.argmax()))} names {text[code].as_py()!r} more than once, as if it stood for "
                "no one, yet that could be a person's id. Leave the cells for no one empty."
            )
