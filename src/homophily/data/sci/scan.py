"""The rows of SCI files, which may be far larger than memory: blocks are parsed and filtered on several threads."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.ids import id_keys, text_keys
from homophily.data.totals import without_total_row
from homophily.io.files import File, find_files, is_path, source_name
from homophily.io.formats import PARQUET, is_delimited, read_sheet
from homophily.io.layout import column_key, find_layout
from homophily.io.sheet import Sheet, without_filler
from homophily.io.table import Table, TableInput, join_sheets, read_table
from homophily.io.text import SAMPLE_BYTES, as_utf8, find_separator, first_rows, split_cells, without_padding
from homophily.support.arrays import Bools, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import progress
from homophily.support.limits import MOST_SCI_ROWS
from homophily.support.threads import in_threads
from homophily.support.wording import listing

BLOCK_BYTES = 1 << 22
READ_WHOLE_BYTES = 1 << 22
"""Files that take no more than this on disk, together, are read like any other table."""

type Job = Callable[[], pa.Table]
"""Parses one block of a file."""
type Sieve = Callable[[pa.Table], Ints]
"""Picks the rows to keep from a block of (user region, friend region, index)."""

_LAYOUTS: dict[Literal["2021", "2026"], tuple[str, str, str]] = {
    "2021": ("user_loc", "fr_loc", "scaled_sci"),
    "2026": ("user_region", "friend_region", "scaled_sci"),
}
_NAMES = {name for layout in _LAYOUTS.values() for name in layout}


def sci_columns(columns: Sequence[str], name: str) -> tuple[str, str, str, Literal["2021", "2026"]]:
    """The columns of the two regions and the index, and the release that has this layout."""
    spelling = {column_key(column): column for column in columns}
    release = max(_LAYOUTS, key=lambda release: len(spelling.keys() & _LAYOUTS[release]))
    absent = [column for column in _LAYOUTS[release] if column not in spelling]
    if absent:
        layouts = " or ".join(", ".join(layout) for layout in _LAYOUTS.values())
        raise InputError(f"{name} has no column {absent[0]!r}. An SCI file has {layouts}; this has {listing(columns)}.")
    user, friend, value = (spelling[column] for column in _LAYOUTS[release])
    return user, friend, value, release


def read_sci_rows(source: TableInput, keep: Labels | None) -> Table:
    """The rows of the pairs among `keep`, and enough others to tell which further regions the files have."""
    files = find_files(source, role="SCI") if is_path(source) else []
    stored = sum(path.stat().st_size for path in {file.path for file in files})
    if stored <= READ_WHOLE_BYTES:
        return without_total_row(read_table(source, role="SCI", names=_NAMES))
    table = scan_files(files, source_name(source, "SCI"), _Among(keep))
    if not len(table):
        raise InputError(f"{table.name} has no rows.")
    return without_total_row(table)


def scan_files(files: Sequence[File], name: str, sieve: Sieve) -> Table:
    """The rows of all the files that `sieve` keeps, as one table called `name`."""
    sheets, room = {}, MOST_SCI_ROWS
    with progress("Scanning the SCI", len(files)) as advance:
        for file in files:
            sheets[file.name] = _scan(file, sieve, room)
            room -= len(sheets[file.name].cells)
            advance(1)
    return join_sheets(name, sheets)


class _Among:
    """The sieve for the pairs among some regions.

    Beside the pairs wanted, it keeps the diagonal and every row of a few probes. Both show which other regions exist.
    """

    def __init__(self, keep: Labels | None) -> None:
        keys = [] if keep is None else list(id_keys(keep))
        self.wanted = None if keep is None else pa.array([*keys, ""], pa.string())  # Empty ids are refused later.
        self.probes = pa.array([*keys[:1], *keys[-1:]], pa.string())

    def __call__(self, cells: pa.Table) -> Ints:
        if self.wanted is None or not len(cells):
            return np.arange(len(cells))
        ego, alter = (cells.column(position).combine_chunks().cast(pa.string()).fill_null("") for position in (0, 1))
        wanted, kept = self._among(ego, self.wanted, self.probes)
        kept |= pc.equal(ego, alter).to_numpy(zero_copy_only=False)
        rows = np.flatnonzero(wanted)
        if len(rows):
            kept[rows] |= self._among(alter.take(rows), self.wanted)[0]
        kept[0] = True  # An example of the ids, should none match.
        return np.flatnonzero(kept)

    @staticmethod
    def _among(ids: pa.Array, *sets: pa.Array) -> list[Bools]:
        coded = ids.dictionary_encode()
        keys, codes = text_keys(coded.dictionary), coded.indices.to_numpy()
        return [pc.is_in(keys, members).to_numpy(zero_copy_only=False).take(codes) for members in sets]


def _scan(file: File, sieve: Sieve, room: int) -> Sheet:
    is_text = is_delimited(file) and b"\0" not in file.read(1024)
    separator, start, jobs = _text_jobs(file) if is_text else _other_jobs(file)
    tallies: list[int] = []

    def run(job: Job) -> tuple[int, Ints, pa.Table]:
        cells = job()
        kept = sieve(cells)
        tallies.append(len(kept))
        if sum(tallies) > room:
            raise InputError(
                f"{file.name}: more than {MOST_SCI_ROWS:,} rows of the SCI are between regions of the population, "
                "which is the limit. Analyse a part at a time, such as a state, by giving only its population."
            )
        return len(cells), kept, cells.take(kept)

    sizes, kept, parts = zip(*in_threads(run, jobs), strict=True)
    rows = np.concatenate([first + some for first, some in zip(accumulate([start, *sizes[:-1]]), kept, strict=True)])
    sheet = Sheet(pa.concat_tables(parts), rows, separator)
    return without_filler(sheet, file.name) if is_text else sheet


def _text_jobs(file: File) -> tuple[str | None, int, Iterator[Job]]:
    """The separator, the number of the first row of data, and a job that parses each block."""
    start = file.read(SAMPLE_BYTES + 1).removeprefix(codecs.BOM_UTF8)
    separator = find_separator(start)
    rows = first_rows(without_padding(start, separator), separator, file.name)
    layout = find_layout(rows, file.name, header=True, names=_NAMES)
    only = list(sci_columns(layout.names, file.name)[:3])

    def parse(block: bytes, offset: int) -> pa.Table:
        name = f"{file.name} from byte {offset:,}" if offset else file.name
        block = without_padding(as_utf8(block, name), separator)
        return split_cells(block, replace(layout, skip=0) if offset else layout, separator, name, only=only)

    def jobs() -> Iterator[Job]:
        with file.open() as stream:
            offset = 0
            while block := stream.read(BLOCK_BYTES if offset else min(BLOCK_BYTES, SAMPLE_BYTES)):
                block += stream.readline(SAMPLE_BYTES)
                yield partial(parse, block, offset)
                offset += len(block)
                file.check_unpacked_size(offset)

    return separator, layout.skip + 1, jobs()


def _other_jobs(file: File) -> tuple[str | None, int, Iterator[Job]]:
    if file.suffix not in PARQUET or file.member or file.compression:
        sheet = read_sheet(file, header=True, names=_NAMES)
        only = list(sci_columns(sheet.cells.column_names, file.name)[:3])
        return sheet.separator, int(min(sheet.rows[:1], default=1)), iter([partial(sheet.cells.select, only)])
    from pyarrow import parquet

    def jobs() -> Iterator[Job]:
        try:
            stored = parquet.ParquetFile(file.path)
            only = list(sci_columns(stored.schema_arrow.names, file.name)[:3])
            yield partial(stored.schema_arrow.empty_table().select, only)
            for batch in stored.iter_batches(BLOCK_BYTES // 8, columns=only):
                yield partial(pa.table(batch).select, only)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{file.name} cannot be read as Parquet: {error}") from error

    return None, 1, jobs()
