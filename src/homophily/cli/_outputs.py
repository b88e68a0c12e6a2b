"""What each command is going to write in its `--out` folder, so that a clash is refused before the work starts."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from homophily.report.folders.claim import claim_folder
from homophily.report.folders.record import PAGE, RECORD


def claim_out(command: str, arguments: Mapping[str, Any]) -> AbstractContextManager[None]:
    """The command's claim on `--out`. A file that is not foreseen here is guarded too, but only once it is ready."""
    names, inputs = [], list(_named_files(arguments))
    suffix = ".parquet" if arguments.get("parquet") else ".csv"
    match command:
        case "segregation":
            names = [_measured(arguments)]
        case "network":
            names = [_measured(arguments), PAGE, RECORD]
        case "cliques":
            from homophily.cli.cliques import _FILES

            names = [_FILES[arguments["show"]], PAGE, RECORD]
        case "generate":
            names = [f"nodes{suffix}", f"edges{suffix}"]
        case "percolation":
            names = ["percolation.csv", PAGE, RECORD]
        case "population":
            names = [f"population{suffix}"]
            for description in (path for path in list(inputs) if path.suffix.lower() == ".toml"):
                has_usage, files = _described(description)
                names += ["residuals.csv", *[f"users{suffix}", "usage.csv"] * has_usage]
                inputs += files
        case "simulate":
            from homophily.simulation.simulate import SOCIETY_FILES

            names = list(SOCIETY_FILES.values())
        case "infer" | "demo":
            from homophily.inference.reporting import fit_files

            asked = {name: bool(arguments.get(name)) for name in ("sensitivity", "by_distance")}
            command, names = "infer", fit_files(**asked, truth=command == "demo")
    return claim_folder(arguments["out"], command, names, inputs)


def _named_files(arguments: Mapping[str, Any]) -> Iterator[Path]:
    """Every text among the arguments, as a path. Those that name no file match nothing."""
    for name, value in arguments.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if name != "out" and isinstance(item, str | Path):
                yield Path(os.path.expanduser(item))


def _measured(arguments: Mapping[str, Any]) -> str:
    from homophily.cli._measuring import _IMPLIED_BY

    given = {"second" if name == "against" else name for name, value in arguments.items() if value}
    implied = (show for show, options in _IMPLIED_BY.items() if options & given)
    return f"{arguments['show'] or next(implied, 'segregation')}.csv"


def _described(path: Path) -> tuple[bool, list[Path]]:
    """Whether a population file describes usage, and the files that it names."""
    from homophily.io.description import describe
    from homophily.population.description import PopulationDescription

    description = describe(PopulationDescription, path)
    return bool(description.usage), description.input_files()
