"""The cells of the right sheet of a workbook."""

import io
from collections.abc import Collection
from typing import Any

from homophily.io.files import File
from homophily.io.layout import SAMPLE_ROWS, names_in
from homophily.io.numerals import as_cell
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import listing

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")


def spreadsheet_rows(file: File, names: Collection[str] = ()) -> list[list[str]]:
    """The cells, as text, of the sheet that the path names, or else of the one that holds the table.

    Cells that are merged down a column share their value.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    file.check_unpacked_size()
    merges = file.suffix != ".ods"  # Calamine cannot tell them there.
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if file.part is not None:
            titles = [title for title in book.sheet_names if title.strip().casefold() == file.part.strip().casefold()]
            if not titles:
                raise InputError(f"{file.path} has no sheet {file.part!r}. It has {listing(book.sheet_names, 20)}.")
        sheets = [book.get_sheet_by_name(title, load_merged_cells=merges) for title in titles]
    except CalamineError as error:
        raise InputError(f"{file.name} cannot be read as a spreadsheet: {error}. Save it as xlsx or CSV.") from error
    sheet = _holding_the_table([sheet for sheet in sheets if sheet.height], file, names)
    top, left = sheet.start
    rows: list[list[str]] = [[] for _ in range(top)] + [list(map(as_cell, row)) for row in sheet.to_python()]
    for (first, column), (last, end) in sheet.merged_cell_ranges if merges else ():
        if column == end and top <= first and 0 <= column - left < sheet.width:
            for row in rows[first + 1 : last + 1]:
                row[column - left] = rows[first][column - left]
    return rows


def _holding_the_table(sheets: list[Any], file: File, names: Collection[str]) -> Any:
    """The one sheet that has most of the columns expected, and is more than a page of notes."""
    if not sheets:
        raise InputError(f"{file.name} is empty.")
    if len(sheets) == 1:
        return sheets[0]

    def merit(sheet: Any) -> tuple[int, bool]:
        rows = [list(map(as_cell, row)) for row in sheet.to_python(nrows=SAMPLE_ROWS)]
        return max(names_in(row, names) for row in rows), sum(len(row) - row.count("") > 1 for row in rows) > 2

    merits = [merit(sheet) for sheet in sheets]
    best = [sheet for sheet, own in zip(sheets, merits, strict=True) if own == max(merits)]
    if len(best) > 1:
        titles = [sheet.name for sheet in best]
        raise InputError(
            f"{file.name} has the sheets {listing(titles, 20)}. Choose one, as in {file.path}#{titles[0]}."
        )
    note(f"{file.name} has the sheets {listing(sheet.name for sheet in sheets)}; read {best[0].name!r}.")
    return best[0]
