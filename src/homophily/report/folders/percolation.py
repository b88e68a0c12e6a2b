"""The folder that `homophily percolation` writes."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from homophily.io.staging import write_files
from homophily.report.folders.claim import claim_folder
from homophily.report.folders.record import file_name, recorded_files
from homophily.report.pages.page import Picture, render
from homophily.report.pages.percolation import COURSE, MAIN, SUMMARY, percolation_page
from homophily.report.sentences import MOST_FINDINGS
from homophily.support.wording import counted

_FILES = ("file", "nodes")
_NOT_SETTINGS = ("out", "format", "show")


def write_percolation(
    directory: Path,
    kind: str,
    frames: Sequence[pd.DataFrame],
    network: Any,
    options: Mapping[str, Any],
    notes: Sequence[str],
) -> None:
    """Write the first of `frames` with its report, and its figure as a PNG. Any others only feed the page.

    `options` are the command's arguments, and `notes` what it said of the data.
    """
    tables = {MAIN: frames[0]} | {COURSE if "time" in frame else SUMMARY: frame for frame in frames[1:]}
    said = " ".join(list(dict.fromkeys(notes))[:MOST_FINDINGS])
    for path in sorted({options[name] for name in _FILES} - {None}, key=len, reverse=True):
        said = said.replace(path, file_name(path))
    idle = [*_NOT_SETTINGS, *["base"] * (not options["fit"] and not options["shares"]), *["layout"] * (network is None)]
    settings = {
        name.replace("_", " "): ", ".join(
            map(file_name if name in _FILES else str, value if isinstance(value, list | tuple) else [value])
        )
        for name, value in {**options, "notes": said or None}.items()
        if value is not None and value is not False and name not in idle
    }
    scope = "A clique model."
    if network is not None:
        ties = counted(len(network.edges), "contact" if options["layout"] == "contacts" else "tie")
        scope = f"{counted(len(network.nodes), 'node')} and {ties}, from {file_name(options['file'])}."
    page = percolation_page(kind, tables, scope, settings)
    about: dict[str, Any] = {"show": kind, "scope": scope, "settings": settings}
    writers = recorded_files("percolation", tables, render(page), inside=tuple(tables)[1:], **about)
    if page.main_picture is not None:
        writers["percolation.png"] = partial(_save_png, page.main_picture)
    with claim_folder(directory, "percolation"):
        write_files(directory, writers)


def _save_png(picture: Picture, path: Path) -> None:
    from matplotlib.figure import Figure

    canvas = Figure(figsize=(6, picture.size[1] + 1.4), layout="constrained")
    picture.draw(ax=canvas.add_subplot())
    canvas.savefig(path, dpi=200, format="png")
