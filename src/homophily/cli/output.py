"""Printing a result on stdout, and notes on stderr."""

import logging
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from homophily.cli.options import Format
from homophily.support.errors import InputError
from homophily.support.feedback import logger, note

if TYPE_CHECKING:
    import pandas as pd


def emit(frame: pd.DataFrame, format: Format | str = Format.table) -> None:
    """Print a frame: as an aligned table with six significant digits, or as CSV or JSON at full precision."""
    from homophily.io.output import csv_text, json_text

    render = {Format.table: _aligned, Format.csv: csv_text, Format.json: json_text}[Format(format)]
    print_result(render(frame))


def print_result(text: str) -> None:
    """Write to stdout at once, so that a failure is an error of the command and not of Python's exit."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python would try again on its way out.
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        raise InputError(f"Cannot write the results to standard output: {error.strerror}.") from error


def point_to_report(directory: Path) -> None:
    """Say where the page is, after a command that always writes one."""
    note(f"The findings, their limits and the figures are in {directory / 'report.html'}")


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """The notes given inside the block. They are still printed."""
    notes: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.WARNING:
            notes.append(record.getMessage())
        return True

    logger.addFilter(keep)
    try:
        yield notes
    finally:
        logger.removeFilter(keep)


def _aligned(frame: pd.DataFrame) -> str:
    """On a terminal, columns that do not fit go in further blocks. In a pipe or a file, a row is always one line."""
    columns = []
    for name, column in frame.items():
        cells = [_cell(name), *("" if gap else _cell(value) for value, gap in zip(column, column.isna(), strict=True))]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if column.dtype.kind in "iuf" else cell.ljust(width) for cell in cells])
    blocks = [columns]
    if sys.stdout.isatty() and columns:
        labels = next((at for at, kind in enumerate(frame.dtypes) if kind.kind == "f"), 0)
        blocks = _blocks(columns[:labels], columns[labels:], shutil.get_terminal_size().columns)
    return "\n".join("".join("  ".join(row).rstrip() + "\n" for row in zip(*block, strict=True)) for block in blocks)


def _blocks(labels: list[list[str]], values: list[list[str]], width: int) -> list[list[list[str]]]:
    """Runs of the padded columns `values` that fit in `width`, each after `labels`. Empty columns are left out."""
    blocks = [list(labels)]
    for column in values:
        if len(column) > 1 and not "".join(column[1:]).strip():
            continue
        if len(blocks[-1]) > len(labels) and sum(len(cells[0]) + 2 for cells in blocks[-1]) + len(column[0]) > width:
            blocks.append(list(labels))
        blocks[-1].append(column)
    return blocks


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    text = str(value)
    return text if text.isprintable() else repr(text)[1:-1]  # Control characters would steer the terminal.
