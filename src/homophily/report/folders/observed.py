"""The folders that `homophily network` and `homophily cliques` write."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from homophily.data.networks.network import Network
from homophily.io.files import source_name
from homophily.io.staging import write_files
from homophily.io.table import Table
from homophily.report.figures.mixing import MOST_NAMED
from homophily.report.folders.claim import claim_folder
from homophily.report.folders.record import file_name, recorded_files
from homophily.report.pages.cliques import clique_page
from homophily.report.pages.network import network_page
from homophily.report.pages.page import Page, render
from homophily.report.sentences import MOST_FINDINGS, in_words
from homophily.support.feedback import logger
from homophily.support.wording import counted

PAGES: dict[str, Callable[..., Page]] = {"network": network_page, "cliques": clique_page}
_FILES = ("edges", "files", "nodes", "regions", "against", "against_nodes", "distance")
_NOT_SETTINGS = ("out", "format", "show")


def write_network(
    directory: Path, network: Network, show: str, frame: pd.DataFrame, options: Mapping[str, Any]
) -> None:
    """Write a network's result as `SHOW.csv`, with its report. `options` are the command's arguments."""
    tables = {f"{show}.csv": frame}
    if show == "segregation" and _suits_heat_maps(network, options):
        tables["mixing.csv"] = _mixing(network, options)
    tie = "directed " * network.directed + "weighted " * (network.weights is not None) + "tie"
    size = f"{counted(len(network.nodes), 'node')} and {counted(len(network.edges), tie)}"
    options = {**options, "directed": bool(network.directed)}
    _write("network", directory, tables, show, f"{size}, from {file_name(network.source)}.", options)


def write_cliques(
    directory: Path, name: str, show: str, frame: pd.DataFrame, options: Mapping[str, Any], notes: Sequence[str]
) -> None:
    """Write a result on cliques as the file `name`, with its report.

    `options` are the command's arguments, and `notes` what it said of the data, such as who was left out.
    """
    files = options["files"]
    # Options that this result did not use would pass for its settings.
    idle = ["base", "interactions"] if show == "homophily" else ["interval", "permutations", "seed"]
    idle += ["draws"] * (show != "homophily" or options["interval"] != "cliques")
    options = {key: value for key, value in options.items() if key not in idle}
    source = in_words(map(file_name, files)) if len(files) <= 3 else counted(len(files), "network")
    if len(files) > 1 and "network" in frame:
        frame = _without_folders(frame, files)
    said = " ".join(notes[:MOST_FINDINGS])
    for path in sorted({*files, options["nodes"] or ""} - {""}, key=len, reverse=True):
        said = said.replace(path, file_name(path))
    scope = f"The {'groups listed in' if options['layout'] == 'groups' else 'maximal cliques of'} {source}."
    _write("cliques", directory, {name: frame}, show, scope, {**options, "notes": said or None})


def _without_folders(frame: pd.DataFrame, files: Sequence[str]) -> pd.DataFrame:
    """Name each network by as few of its path's last parts as tell all apart. The page embeds the table."""
    parts = {file: Path(file).parts for file in files}
    distinct = len(set(parts.values()))
    depth = next(n for n in count(1) if len({own[-n:] for own in parts.values()}) == distinct)
    short = {file: Path(*own[-depth:]).as_posix() for file, own in parts.items()}
    if "problem" in frame:
        problems = [
            text.replace(source_name(file, "network"), short[file]) if isinstance(text, str) else text
            for file, text in zip(frame["network"], frame["problem"], strict=True)
        ]
        frame = frame.assign(problem=problems)
    return frame.assign(network=frame["network"].map(short))


def _suits_heat_maps(network: Network, options: Mapping[str, Any]) -> bool:
    if options.get("by") or options.get("joint") or not options.get("group"):
        return False
    nodes = Table("the nodes", network.nodes)
    return all(
        nodes.has(name) and network.nodes[nodes.column(name)].nunique() <= MOST_NAMED for name in options["group"]
    )


def _mixing(network: Network, options: Mapping[str, Any]) -> pd.DataFrame:
    from homophily.measures.mixing import mixing

    data = {name: options[name] for name in ("group", "region", "kind", "regions") if options.get(name)}
    # The main result has already given every note on these data.
    was, logger.disabled = logger.disabled, True
    try:
        return mixing(network, **data)
    finally:
        logger.disabled = was


def _write(
    command: str,
    directory: Path,
    tables: Mapping[str, pd.DataFrame],
    show: str,
    scope: str,
    options: Mapping[str, Any],
) -> None:
    """Only the first table gets a file. Another just feeds the page, so it must not replace one that was asked for."""
    settings = {
        name.replace("_", " "): ", ".join(
            map(file_name if name in _FILES else str, value if isinstance(value, list | tuple) else [value])
        )
        for name, value in options.items()
        if value is not None and value is not False and name not in _NOT_SETTINGS
    }
    page = render(PAGES[command](show, tables, scope, settings))
    about: dict[str, Any] = {"show": show, "scope": scope, "settings": settings}
    with claim_folder(directory, command):
        write_files(directory, recorded_files(command, tables, page, inside=tuple(tables)[1:], **about))
