"""`homophily cliques`: homophily by clique size, the compositions, and the maximum-entropy fit."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from homophily.cli._clique_options import Base, BaseOption, MaxCliquesOption, limit, read_ties
from homophily.cli.options import (
    EndsOption,
    Format,
    FormatOption,
    GroupOption,
    HeaderOption,
    MissingOption,
    NodesOption,
    OutOption,
    SeedOption,
)
from homophily.cli.output import collected_notes, emit
from homophily.support.errors import InputError
from homophily.support.feedback import note


class CliqueInput(StrEnum):
    """What the files hold."""

    ties = "ties"
    groups = "groups"
    contacts = "contacts"


class Interval(StrEnum):
    """What the intervals resample."""

    people = "people"
    cliques = "cliques"
    none = "none"


class CliqueTable(StrEnum):
    """Which table to make."""

    homophily = "homophily"
    compositions = "compositions"
    fit = "fit"
    affinity = "affinity"


_FILES = {
    CliqueTable.homophily: "cliques.csv",
    CliqueTable.compositions: "compositions.csv",
    CliqueTable.fit: "max_entropy.csv",
    CliqueTable.affinity: "affinity.csv",
}
_FOR_HOMOPHILY = ("by_group", "overall", "duplication", "permutations", "strata", "average")
SECTIONS = {"group": "Data", "show": "Result", "interval": "Uncertainty", "max_cliques": "Running"}


def command(
    files: Annotated[list[str], typer.Argument(metavar="NETWORK", help="A table of ties or a graph file, or several.")],
    group: GroupOption = None,
    nodes: NodesOption = None,
    missing: MissingOption = None,
    ends: EndsOption = None,
    header: HeaderOption = None,
    layout: Annotated[CliqueInput, typer.Option(help="Ties, ready-made groups, or timed contacts.")] = CliqueInput.ties,
    step: Annotated[
        float | None, typer.Option(metavar="TIME", help="The length of a time step, in the contacts' unit.")
    ] = None,
    merge: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Relabel a group, to merge it; OLD= drops it. Repeat it for several."),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Give results for each value of this column of the nodes or the ties."),
    ] = None,
    show: Annotated[
        CliqueTable,
        typer.Option(help="Homophily by size, the compositions, their maximum-entropy fit, or affinity scores."),
    ] = CliqueTable.homophily,
    by_group: Annotated[bool, typer.Option("--by-group", help="Give each group's own homophily.")] = False,
    overall: Annotated[bool, typer.Option("--overall", help="Give the homophily of all ties, not by size.")] = False,
    size: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Only this clique size. Repeat it for several.")
    ] = None,
    duplication: Annotated[
        bool, typer.Option("--duplication", help="Add how far cliques share ties, and the homophily of distinct ties.")
    ] = False,
    average: Annotated[bool, typer.Option("--average", help="Average over the networks.")] = False,
    base: BaseOption = Base.uniform,
    interactions: Annotated[
        bool, typer.Option("--interactions", help="Fit the interactions of several --group columns.")
    ] = False,
    interval: Annotated[
        Interval, typer.Option(help="What the intervals resample. 'cliques' is too narrow where they overlap.")
    ] = Interval.people,
    draws: Annotated[int, typer.Option(metavar="N", help="Resamples for --interval cliques.")] = 1000,
    permutations: Annotated[int, typer.Option(metavar="N", help="Test against so many shuffles of the labels.")] = 0,
    strata: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Shuffle only among people who agree in this column.")
    ] = None,
    max_cliques: MaxCliquesOption = None,
    seed: SeedOption = None,
    out: OutOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Measure homophily by clique size.

    A clique is a set of people who are all tied to each other. With --out, also writes report.html and the table:
    cliques.csv, compositions.csv, max_entropy.csv or affinity.csv, depending on --show.

    \b
      homophily cliques ties.csv --nodes nodes.csv --group gender --out results
    """
    arguments = dict(locals())
    from homophily.cliques.affinity import clique_affinity
    from homophily.cliques.compositions import clique_compositions
    from homophily.cliques.homophily import clique_homophily
    from homophily.cliques.max_entropy import fit_max_entropy

    reading: dict[str, Any] = {"group": group, "nodes": nodes, "missing": missing, "layout": layout.value}
    reading |= {"step": step, "merge": _merge(merge, group), **limit(max_cliques)}
    _check_options(show, arguments)
    with collected_notes() as notes:
        sources: dict[str, Any] = {file: file for file in files}
        if ends or header is not None:
            sources = {file: read_ties(file, arguments) for file in files}
            reading |= {"nodes": None, "missing": None}
        networks = sources[files[0]] if len(files) == 1 else sources
        if show is CliqueTable.homophily:
            frame = clique_homophily(
                networks,
                by=by,
                by_group=by_group,
                overall=overall,
                interval=None if interval is Interval.none else interval.value,
                draws=draws,
                duplication=duplication,
                permutations=permutations,
                strata=strata,
                average=average,
                rng=seed,
                **reading,
            )
        elif show is CliqueTable.affinity:
            frame = clique_affinity(networks, by=by, sizes=size, **reading)
            arguments["base"] = None  # The report would list it as a setting.
        else:
            make = fit_max_entropy if show is CliqueTable.fit else partial(clique_compositions, fit=True)
            frame = make(networks, sizes=size, base=base.value, interactions=interactions, **reading)
    if size and show is CliqueTable.homophily:
        if absent := sorted(set(size) - set(frame["size"].dropna())):
            note(f"There are no cliques of {', '.join(map(str, absent))}.")
        frame = frame[frame["size"].isin(size) | frame["size"].isna()]
    if out is not None:
        from homophily.report.folders.observed import write_cliques

        notes.sort(key=lambda said: "left out" not in said)  # The page has room for only the first few.
        write_cliques(out, _FILES[show], show.value, _without_folder(frame, files), arguments, notes)
    emit(frame, format)


def _check_options(show: CliqueTable, arguments: dict[str, Any]) -> None:
    """Refuse what the table asked for would ignore."""
    if show in (CliqueTable.compositions, CliqueTable.fit) and (len(arguments["files"]) > 1 or arguments["by"]):
        raise InputError(f"--show {show} takes one network, without --by.")
    given = [f"--{name.replace('_', '-')}" for name in _FOR_HOMOPHILY if arguments[name]]
    if given and show is not CliqueTable.homophily:
        raise InputError(f"--show {show} does not go with {' or '.join(given)}.")
    if arguments["overall"] and arguments["size"]:
        raise InputError("--overall is of all ties, so it does not go with --size.")


def _without_folder(frame: Any, files: list[str]) -> Any:
    """Pages get passed around, so the reasons for gaps in one file's parts name it without its folder."""
    if len(files) > 1 or "problem" not in frame:
        return frame
    return frame.assign(problem=frame["problem"].str.replace(files[0], Path(files[0]).name, regex=False))


def _merge(rules: list[str] | None, group: list[str] | None) -> dict[str, Any] | None:
    """With several columns, a rule names its own: `COLUMN:OLD=NEW`."""
    by_column: dict[str, dict[str, str]] = {}
    for rule in rules or ():
        named = next((name for name in group or () if rule.startswith(f"{name}:")), None)
        old, sign, new = (rule if named is None else rule[len(named) + 1 :]).rpartition("=")
        if not sign or not group or (named is None and len(group) > 1):
            raise InputError(f"--merge takes OLD=NEW, or COLUMN:OLD=NEW with several --group columns, not {rule!r}.")
        by_column.setdefault(named or group[0], {})[old.strip()] = new
    return by_column or None
