"""Where the table is in a text file or sheet: its separator, title rows and header, judged from the first rows."""

import csv
import io
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import count, islice, pairwise

from homophily.io.labels import FORMULA
from homophily.support.errors import InputError

SAMPLE_BYTES = 120_000
SAMPLE_ROWS = 100
NUMBER = re.compile(r"[+-]?(\d[\d.,]*|\.\d+)([eE][+-]?\d+)?")
FOOTNOTE = re.compile(
    r"(?i)\s*((sources?|(foot)?notes?|quelle|fuente)\s*:|©|\(\d+ rows?\b|[(\[]\d[)\]]( |$)|[*†]+ |_{3,}\s*$)"
)
COMMENT_MARKS = ("#", "%", "```")

_SEPARATORS = ("\t", ";", "|", ",", " ")
_BETWEEN_WORDS = re.compile(r"[\s_.(\[-]+")
YEAR = re.compile(r"(19|20)\d\d")
_GUARD = re.compile(rf"^'(?={FORMULA})")
_DETAIL = re.compile(r"(?i)(exported|generated|created|downloaded|printed)( on| by| at)?:?$|(?!unnamed)[\w ]+:( |$)")
_HEADER_WORDS = re.compile(r"(?i)(node|vertex|user|person)?[ _]?(id|name|label)?|source|target|from|to|group|member")


@dataclass(frozen=True)
class TableLayout:
    """`names` head the columns, and the data start after `skip` rows. `descriptions` is a second header row."""

    names: list[str]
    skip: int
    has_header: bool
    descriptions: dict[str, str]
    spare: int = 0
    """How many empty cells follow the last column in most rows, as where lines end in a separator."""


def column_key(name: object) -> str:
    """A column's name without the case, padding and punctuation between words that people vary."""
    return _BETWEEN_WORDS.sub("_", str(name).strip().casefold().removeprefix("#").rstrip(")]") or "#")


def split_rows(text: str, separator: str, name: str, limit: int | None = None) -> list[list[str]]:
    """The cells of each row. A space as the separator stands for any run of spaces and tabs."""
    lines = io.StringIO(text, newline=None)
    spaced = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(spaced if separator == " " else lines, delimiter=separator, skipinitialspace=True)
    try:
        return list(islice(reader, limit))
    except csv.Error as error:
        raise InputError(f"{name} cannot be split into cells ({error}). Is a quotation mark left open?") from error


def sample_rows(data: bytes, name: str, *, keyed: bool = False) -> tuple[str, list[list[str]]]:
    """The separator of UTF-8 text, and its first rows. In a `keyed` table, rows of several columns all differ."""
    text = data[:SAMPLE_BYTES].decode(errors="ignore")
    if "\0" in text:
        raise InputError(f"{name} holds NUL bytes, so it is no text table. Save it as CSV, xlsx or Parquet.")
    declared = re.match(r'"?sep=([^\w"])"?\s', text, re.ASCII)
    if declared or re.match(r'"[^"]*"( "[^"]*")+\r?\n', text):  # The latter is R's write.table.
        separators = [declared[1] if declared else " "]
    else:
        separators = [mark for mark in _SEPARATORS if mark in text] or [","]
    samples, scores = {}, {}
    for mark in separators:
        samples[mark] = split_rows(text, mark, name, SAMPLE_ROWS + 1)
        scores[mark] = _regularity(samples[mark], mark)
        if scores[mark] == 1:
            break
    separator = max(scores, key=scores.__getitem__)
    lines = [line for line in text.splitlines()[:SAMPLE_ROWS] if line.strip()]
    labels_with_spaces = keyed and separator == " " and not declared and len(set(lines)) < 0.8 * len(lines)
    if not scores[separator] or labels_with_spaces:
        separator = next(mark for mark in [*separators, ","] if mark != " ")
    elif separator == "\t" and _ids_apart_by_spaces(samples[separator]):
        separator = " "
    rows = samples.get(separator) or split_rows(text, separator, name, SAMPLE_ROWS + 1)
    rows = rows[:-1] if len(data) > SAMPLE_BYTES and len(rows) > 2 else rows  # The last may be cut short.
    return separator, [[], *rows[1:]] if declared else rows


def _ids_apart_by_spaces(rows: list[list[str]]) -> bool:
    """Whether every row starts with two whole numbers in one cell, as in edge lists that mix spaces and tabs."""
    starts = [row[0] for row in rows[:-1] if row and not row[0].startswith(COMMENT_MARKS)]
    return bool(starts) and all(re.fullmatch(r"\d+( +\d+)+ *", start) for start in starts)


def _regularity(rows: list[list[str]], separator: str) -> float:
    """The share of rows that have the usual number of cells, if that is several. Spaces are a last resort."""
    rows = [row for row in rows if any(map(str.strip, row)) and not row[0].startswith(COMMENT_MARKS)]
    widths = Counter(map(len, rows))
    split = [count for width, count in widths.items() if width > 1]
    # Mostly single cells that repeat are a column of labels, some of which hold a space.
    if not split or (separator == " " and widths[1] > max(sum(split), len({row[0] for row in rows}))):
        return 0.0
    return (max(split) + sum(split)) / (2 * widths.total()) * (0.45 if separator == " " else 1.0)


def _filled(row: list[str]) -> int:
    """The position of the last cell that holds something."""
    end = len(row)
    while end and not row[end - 1].strip():
        end -= 1
    return end


def _has_number(row: list[str]) -> bool:
    return any(NUMBER.fullmatch(cell) for cell in row)


def find_layout(rows: list[list[str]], name: str, *, header: bool | None) -> TableLayout:
    """Find the header among the first rows. With `header=None`, decide whether there is one."""
    rows = [list(map(str.strip, row)) for row in rows]
    if not any(map(any, rows)):
        raise InputError(f"{name} is empty.")
    top = _first_table_row(rows)
    indent = next(position for position in count() if any(any(row[position : position + 1]) for row in rows[top:]))
    if indent and header is None:
        layout = find_layout([row[indent:] for row in rows[top:]], name, header=None)
        empty = [f"Unnamed: -{position + 1}" for position in range(indent)]
        return replace(layout, names=empty + layout.names, skip=top + layout.skip)
    first, body = rows[top], [row for row in rows[top + 1 :] if any(row)]
    width = max(_filled(first), Counter(map(_filled, body)).most_common(1)[0][0] if body else 0)
    commented = _commented_header(rows[:top], first, width)
    if commented:
        return TableLayout(_distinct(commented), top, True, {})
    if not (_is_header(first, body) if header is None else header):
        width = max(width, Counter(map(len, [first, *body])).most_common(1)[0][0])
        return TableLayout([f"column{position + 1}" for position in range(width)], top, False, {})
    if len(first) == width - 1 and all(len(row) == width for row in body):  # R writes no name above row names.
        first = ["", *first]
    names = _distinct((first + [""] * width)[:width])
    spare = max(Counter(map(len, body or [first])).most_common(1)[0][0] - width, 0)
    if body and _describes(names, body[0]):
        return TableLayout(
            names, rows.index(body[0], top + 1) + 1, True, dict(zip(names, body[0], strict=False)), spare
        )
    return TableLayout(names, top + 1, True, {}, spare)


def _describes(names: list[str], row: list[str]) -> bool:
    """Whether a row is the second header of a data.census.gov export."""
    cells = zip(names, row, strict=False)
    return any(cell.lower() in ("geography", "id") and column_key(name) == "geo_id" for name, cell in cells)


def _is_comment(row: list[str], width: int) -> bool:
    """A row that starts with a comment mark, unless it is a full row that starts with a word such as `#topic`."""
    return row[0].startswith(COMMENT_MARKS) and not (re.match(r"#\w", row[0]) and _filled(row) == width > 1)


def _first_table_row(rows: list[list[str]]) -> int:
    """Pass over blank rows, comments, titles, details of the export and names that span several columns."""
    used = [index for index, row in enumerate(rows) if any(row)]
    width = len(rows[used[-1]])
    used = [index for index in used if not _is_comment(rows[index], width)] or used
    cells = {index: len(rows[index]) - rows[index].count("") for index in used}
    usual = sorted(cells.values())[len(used) // 2]
    numeric = _has_number(rows[used[len(used) // 2]])
    for index, following in pairwise(used[:30]):
        row, next_row = rows[index], rows[following]
        words_follow = not _has_number(next_row)
        # A year on a line of its own is a part of the title.
        titled = index != used[0] and (usual > 1 or following > index + 1)
        year = cells[index] == 1 and (titled or (words_follow and usual > 1)) and YEAR.fullmatch(row[0])
        caption = usual == 1 and numeric and " " in row[0] and (words_follow or following > index + 1)
        if year or caption:
            continue
        if NUMBER.fullmatch(row[0]) or (row[0] == "" and not words_follow) or _describes(row, next_row):
            return index
        short = cells[index] < usual and (_filled(row) == 1 or 2 * cells[index] <= usual) and row[0] != ""
        above_header = words_follow and cells[index] < cells[following] and (numeric or cells[index] == 1)
        set_apart = words_follow and numeric and following > index + 1 and cells[following] >= usual
        wordy = _has_number(row) or (following > index + 1 and " " in "".join(row))
        title = wordy and words_follow and cells[following] >= usual and not _recurs(next_row, rows[following + 1 :])
        if not (short or above_header or set_apart or title or (words_follow and _DETAIL.match(row[0]))):
            return index
    return used[-1] if len(used) <= 30 else used[0]


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row shares a value with a different row, as data do and names do not."""
    values = set(filter(None, row))
    return any(values.intersection(other) for other in below if other != row)


def _commented_header(above: list[list[str]], first: list[str], width: int) -> list[str]:
    """A header written as the last comment, such as `# source,target`, above rows of numbers."""
    if not above or not any(above[-1]) or not above[-1][0].startswith("#") or not _has_number(first):
        return []
    names = [above[-1][0].lstrip("# "), *above[-1][1:]]
    names = names[1:] if len(names) > width and not names[0] else names
    return names if len(names) == width and not _has_number(names) else []


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    if body and first == list(map(str, range(len(first)))) and _is_unlike_counting(len(first), body):
        return True
    if NUMBER.fullmatch(first[0]) or (len(first) == 2 and NUMBER.fullmatch(first[1]) and not first[0].isalpha()):
        return False
    if _HEADER_WORDS.fullmatch(first[0]):
        return True
    if len(first) == 1 and first in body:
        return False
    below = [row for row in body if row != first]
    columns = [[row[position] for row in below if any(row[position : position + 1])] for position in range(len(first))]
    numeric = [
        cell for cell, column in zip(first, columns, strict=True) if column and all(map(NUMBER.fullmatch, column))
    ]
    if numeric:
        return not all(map(NUMBER.fullmatch, numeric))
    if first[0].endswith("1") and _HEADER_WORDS.fullmatch(first[0][:-1]) and first[1:2] == [first[0][:-1] + "2"]:
        return not any(cell in row for cell in first[:2] for row in below)
    shapes = {re.sub(r"\d+", "0", cell) for row in below for cell in row}
    return not any(re.sub(r"\d+", "0", cell) in shapes for cell in first if cell)


def _is_unlike_counting(width: int, body: list[list[str]]) -> bool:
    """Whether the rows below show `0,1,...` to be what pandas writes for columns without names, and not data.

    A list that does start with the tie 0-1 is short or in order, so its next tie has a small id too.
    """
    if width > 4 or not all(any(_has_number(row[at : at + 1]) for row in body) for at in range(width)):
        return True
    ids = body[0][:2]
    return len(body) >= 10 and width >= len(ids) == 2 and {"0", "1", "2", "3"}.isdisjoint(ids) and len(ids[1]) > 2


def _distinct(names: list[str]) -> list[str]:
    """Name the unnamed columns, and tell repeated names apart, both as pandas does."""
    seen: defaultdict[str, int] = defaultdict(int)
    distinct = []
    for position, cell in enumerate(names):
        name = _GUARD.sub("", " ".join(cell.split())) or f"Unnamed: {position}"
        distinct.append(f"{name}.{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return distinct
