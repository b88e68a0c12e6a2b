"""Results of any kind: opening a saved one, and `write_report`."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from homophily.io.staging import PathLike, atomic_file
from homophily.report.folders.claim import claim_folder
from homophily.report.folders.observed import PAGES as NETWORK_PAGES
from homophily.report.folders.ownership import PAGE_WRITER
from homophily.report.folders.record import PAGE, RECORD, Record, read_record
from homophily.report.pages.inferred import inferred_page
from homophily.report.pages.page import Page, render
from homophily.report.pages.percolation import percolation_page
from homophily.support.errors import InputError

PAGES: dict[str, Callable[..., Page]] = {**NETWORK_PAGES, "percolation": percolation_page}
"""By command, what makes a page of the tables that it recorded."""


def write_report(source: Any, path: PathLike | None = None) -> Path:
    """Write one HTML file that works offline: the findings, their limits, figures, tables to download and methods.

    Args:
        source: A `Fit` or `Study`, a saved fit, or a folder that `homophily infer`, `study`, `network`, `cliques` or
            `percolation` wrote. Nothing is fitted again.
        path: A file that ends in `.html`, or a folder to write `report.html` in. By default the folder of `source`.
            A file that is there already must be a report.

    Returns:
        The path of the page.
    """
    saved = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    target = _target(path, saved)
    page = target.resolve() if target.is_symlink() else target
    with claim_folder(page.parent, PAGE_WRITER, [page.name]):
        text = render(_page_of(source) if saved is None else _saved_page(saved))
        with atomic_file(page) as temporary:
            temporary.write_bytes(text.encode())
    return target


def _target(path: PathLike | None, saved: Path | None) -> Path:
    if path is None:
        if saved is None:
            raise InputError("Say where to write the report, with `path`.")
        return (saved.parent if saved.is_file() else saved) / PAGE
    target = Path(path).expanduser()
    if target.is_dir() or not (target.suffix or target.exists()):
        return target / PAGE
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report's name must end in .html, which {target} does not.")
    return target


def _page_of(source: Any, more: Mapping[str, pd.DataFrame] | None = None) -> Page:
    from homophily.inference.fit import Fit
    from homophily.inference.reporting import describe_fit, main_tables
    from homophily.study.reporting import describe_study
    from homophily.study.study import Study

    if isinstance(source, Fit):
        return inferred_page(describe_fit(source, {**main_tables(source), **(more or {})}))
    if isinstance(source, Study):
        return inferred_page(describe_study(source))
    raise InputError(f"A report is of a Fit, a Study or a folder of results, not of a {type(source).__name__}.")


def _saved_page(saved: Path) -> Page:
    """The page of a saved result, or of the last command that reported in a folder."""
    if not saved.exists():
        raise InputError(f"Cannot open {saved}: there is no such folder.")
    record = read_record(saved)
    if record and record.command in PAGES:
        return _observed_page(saved, record)

    from homophily.inference.fit import FIT_FILE, load
    from homophily.inference.reporting import OPTIONAL_TABLES
    from homophily.study.study import STUDY_FILE, load_study

    if saved.name == STUDY_FILE or (record.command == "study" if record else (saved / STUDY_FILE).exists()):
        return _page_of(load_study(saved))
    if saved.is_dir() and not record and not (saved / FIT_FILE).exists():
        raise InputError(
            f"{saved} holds no results that have a report: it has no {FIT_FILE}, {STUDY_FILE} or {RECORD}."
        )
    # A fit that was saved over the command's own has nothing to do with the tables beside it.
    own = record if record and (not record.files or record.unchanged(saved, FIT_FILE)) else None
    more = {name: own.read(saved, name) for name in OPTIONAL_TABLES if own and own.unchanged(saved, name)}
    return _page_of(load(saved), more)


def _observed_page(folder: Path, record: Record) -> Page:
    main = next(iter(record.tables))
    if not record.unchanged(folder, main):
        raise InputError(
            f"{folder / main} is missing, or has changed since `homophily {record.command}` wrote it. Run that "
            "command again."
        )
    tables = {name: record.read(folder, name) for name in record.tables}
    return PAGES[record.command](record.show, tables, record.scope, record.settings)
