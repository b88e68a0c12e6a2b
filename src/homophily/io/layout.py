"""Where the table starts in a text file or sheet, judged from the first rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import takewhile

from homophily.io.labels import FORMULA
from homophily.io.missing import MARK
from homophily.support.errors import InputError

SAMPLE_ROWS = 100
NUMBER = re.compile(r'[+-]?(\d[\d.,]*|\.\d+)([eE][+-]?\d+)?|="\d+"')
YEAR = re.compile(r"(19|20)\d\d")
FOOTNOTE = re.compile(
    r"(?i)\s*((sources?|(foot)?notes?|quelle|fuente)\s*:|©|\(\d+ rows?\b|[(\[]\d[)\]]( |$)|[*†]+ |_{3,}\s*$)"
)
COMMENT_MARKS = ("#", "%", "```")

_BETWEEN_WORDS = re.compile(r"[\s_.(\[-]+")
_GUARD = re.compile(rf"^'(?={FORMULA})")

type Row = list[str]


@dataclass(frozen=True)
class TableLayout:
    """`names` head the columns, and the data start after `skip` rows. `descriptions` is a second header row."""

    names: list[str]
    skip: int
    has_header: bool = True
    header_in_doubt: bool = False
    """Whether the first row, though taken for data, could be a header."""
    descriptions: dict[str, str] = field(default_factory=dict)
    spare: int = 0
    """How many empty cells follow the last column in most rows, as where lines end in a separator."""


def column_key(name: object) -> str:
    """A column's name without the case, padding and punctuation between words that people vary."""
    return _BETWEEN_WORDS.sub("_", str(name).strip().casefold().removeprefix("#").strip().rstrip(")]") or "#")


def names_in(row: Row, names: Collection[str]) -> int:
    """How many of these names a row holds."""
    return len(set(map(column_key, row)) & set(map(column_key, names))) if names else 0


def find_layout(
    rows: list[Row], name: str, *, header: bool | None, names: Collection[str] = (), commas: bool = False
) -> TableLayout:
    """Find the header among the first rows.

    Titles, comments and notes on the export fill few cells, or come before a row that makes a better header: of the
    rows above the data, the header is the one that has most of the `names` expected, or else names most columns.
    With `header=None`, that row is a header only where it cannot be data.
    `commas` is for text in which they separate cells without quotes.
    """
    rows = [list(map(str.strip, row)) for row in rows]
    full = _full_rows(rows)
    if not full:
        raise InputError(f"{name} is empty.")
    body = _Body([rows[at] for at in full[1:]])
    above = [full[0], *takewhile(lambda at: not body.resembles(rows[at]), full[1:])]
    if header and len(above) < len(full) and names_in(rows[full[len(above)]], names) > 1:
        above.append(full[len(above)])  # Such as `tract,2010,2020` under a title.
    if full[0] and _is_commented_header(rows[full[0] - 1], rows[full[0]]):
        rows[full[0] - 1] = _uncommented(rows[full[0] - 1])
        above.insert(0, full[0] - 1)
        header = header is not False or header

    def merit(at: int) -> tuple[int, ...]:
        row = rows[at]
        set_apart = " " in "".join(rows[above[0]]) and not all(map(any, rows[at : above[-1]]))
        dated = any(cell[:1].isdigit() for cell in row)
        is_data = not header and body.has_its_numbers(row)
        return names_in(row, names), is_data, len(set(row[1:]) - {""}), not set_apart, not dated, -at

    top = max(above, key=merit)
    first, below = rows[top], [rows[at] for at in full if at > top]
    body = _Body(below)
    if header is None:
        header = names_in(first, names) > body.resembles(first) or body.has_words_for_numbers(first)
        if not header:
            return _unnamed(first, below, top, in_doubt=not body.resembles(first))
    return _named(rows, top, below, commas=commas) if header else _unnamed(first, below, top, in_doubt=False)


def _filled(row: Row) -> int:
    """The position after the last cell that holds something."""
    return next((end for end in range(len(row), 0, -1) if row[end - 1]), 0)


def _usual(values: Collection[int]) -> int:
    return Counter(values).most_common(1)[0][0] if values else 0


def _full_rows(rows: list[Row]) -> list[int]:
    """The rows that are no comment, and fill more than half as many cells as most rows do or start with an id."""
    used = [at for at, row in enumerate(rows) if any(row)]
    width = _usual([_filled(rows[at]) for at in used[len(used) // 2 :]])
    # A word such as `#topic` may start a row of data.
    comment = [at for at in used if rows[at][0].startswith(COMMENT_MARKS)]
    comment = [at for at in comment if not (re.match(r"#\w", rows[at][0]) and _filled(rows[at]) == width > 1)]
    cells = {at: len(rows[at]) - rows[at].count("") for at in sorted(set(used) - set(comment)) or used}
    usual = max(Counter(cells.values()).most_common(), key=lambda found: found[0] * found[1], default=(0, 0))[0]

    def is_full(at: int) -> bool:
        start = rows[at][0]
        numbered = NUMBER.fullmatch(start) and not YEAR.fullmatch(start)
        return 2 * cells[at] > usual or bool(numbered) or (not start and _filled(rows[at]) >= width)

    return [at for at in cells if is_full(at) and not (FOOTNOTE.match(rows[at][0]) and len(cells) > 1)]


class _Body:
    """What the rows of data are like: which columns hold numbers, and which values recur."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        some = rows[-20:]
        columns = [[row[at] for row in some if any(row[at : at + 1])] for at in range(max(map(len, some), default=0))]
        self.numeric = [
            at
            for at, cells in enumerate(columns)
            if cells and 2 * sum(map(bool, map(NUMBER.fullmatch, cells))) >= len(cells)
        ]

    def _under_numbers(self, row: Row) -> Row:
        return [row[at] for at in self.numeric if at < len(row) and row[at]]

    def _recurs(self, row: Row) -> bool:
        values = {cell for cell in row if cell and not NUMBER.fullmatch(cell)}
        others = (other for other in self.rows if other != row or len(row) == 1)
        return any(other is not row and not values.isdisjoint(other) for other in others)

    def resembles(self, row: Row) -> bool:
        """Whether a row has a number or a mark for one where they do, or shares a value with them."""
        return any(NUMBER.fullmatch(cell) or MARK.fullmatch(cell) for cell in self._under_numbers(row)) or self._recurs(
            row
        )

    def has_its_numbers(self, row: Row) -> bool:
        """Whether a row has numbers wherever they do."""
        return bool(cells := self._under_numbers(row)) and all(map(NUMBER.fullmatch, cells))

    def words_for_numbers(self, row: Row) -> set[str]:
        """A row's words in the columns that hold numbers."""
        return {cell for cell in self._under_numbers(row) if not (NUMBER.fullmatch(cell) or MARK.fullmatch(cell))}

    def has_words_for_numbers(self, row: Row) -> bool:
        """Whether a row names columns of numbers."""
        return bool(self.words_for_numbers(row)) and not NUMBER.fullmatch(row[0]) and not self._recurs(row)


def _uncommented(row: Row) -> Row:
    return row[1:] if row[0] == "#" else [row[0].lstrip("# "), *row[1:]]


def _is_commented_header(row: Row, below: Row) -> bool:
    """Whether a comment such as `# source,target` names the columns of the numbers below it."""
    if not (row and row[0].startswith("#")) or not any(map(NUMBER.fullmatch, below)):
        return False
    names = _uncommented(row)
    return _filled(names) == _filled(below) and not any(map(NUMBER.fullmatch, names))


def _unnamed(first: Row, below: list[Row], top: int, *, in_doubt: bool) -> TableLayout:
    """Columns are numbered from the first that holds anything."""
    rows = [first, *below]
    indent = min(next(at for at, cell in enumerate(row) if cell) for row in rows)
    width = max(_filled(first), _usual([len(row) for row in rows]))
    names = [f"Unnamed: -{at + 1}" for at in range(indent)] + [f"column{at + 1}" for at in range(width - indent)]
    return TableLayout(names, top, has_header=False, header_in_doubt=in_doubt)


def _named(rows: list[Row], top: int, below: list[Row], *, commas: bool) -> TableLayout:
    first = ["", *rows[top]] if _has_row_names(rows[top], below, commas=commas) else rows[top]
    width = max(_filled(first), min(len(first), _usual([_filled(row) for row in below])))
    names = distinct_names(first[:width])
    spare = max(_usual([len(row) for row in below or [first]]) - width, 0)
    if below and _describes(names, below[0], _Body(below[1:])):
        descriptions = dict(zip(names, below[0], strict=False))
        return TableLayout(names, rows.index(below[0], top + 1) + 1, descriptions=descriptions, spare=spare)
    return TableLayout(names, top + 1, spare=spare)


def _has_row_names(header: Row, below: list[Row], *, commas: bool) -> bool:
    """Whether each row starts with its number, which has no heading, as R writes them.

    Between `commas`, 1,234 or `Lee, Ann` without quotes adds a cell too, so the numbers must run 1, 2, 3.
    """
    starts = [row[0] for row in below if len(row) == len(header) + 1 and row[0].isdecimal()]
    if len(set(starts)) < len(below) or not any(row[-1] for row in below):
        return False
    counting = starts in ([str(at + first) for at in range(len(below))] for first in (0, 1))
    return not commas or (counting and not all(re.search(r",\d{1,3},\d{3}\b", ",".join(row)) for row in below))


def _describes(names: Row, row: Row, body: _Body) -> bool:
    """Whether a row is a second header, which describes each column, as data.census.gov and NHGIS write one."""
    words = {word for word in body.words_for_numbers(row) if re.search(r"[^\W\d]{3}", word)}
    of_census = names_in(names, ["geo_id"]) and names_in(row, ["geography", "id"])
    return bool(of_census) or (len(words) > 1 and any(" " in cell for cell in row[1:]) and not body.resembles(row))


def distinct_names(names: Row) -> Row:
    """Name the unnamed columns, and tell repeated names apart, both as pandas does."""
    seen: defaultdict[str, int] = defaultdict(int)
    distinct: dict[str, None] = {}
    for position, cell in enumerate(names):
        name = stem = _GUARD.sub("", " ".join(cell.split())) or f"Unnamed: {position}"
        while name in distinct:
            seen[stem] += 1
            name = f"{stem}.{seen[stem]}"
        distinct[name] = None
    return list(distinct)
