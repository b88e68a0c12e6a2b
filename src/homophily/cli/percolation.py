"""`homophily percolation`: thresholds, giant components, simulated curves and epidemics."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from homophily.cli._clique_options import (
    Base,
    BaseOption,
    DegreeCorrectedOption,
    DegreeOption,
    HomophilyOption,
    MaxCliquesOption,
    MaxSizeOption,
    OneGroupOption,
    SharesOption,
    limit,
    read_model,
    read_ties,
)
from homophily.cli._paths import read_grid, read_path
from homophily.cli.options import (
    EndsOption,
    Format,
    FormatOption,
    HeaderOption,
    MissingOption,
    NodesOption,
    OutOption,
    SeedOption,
    WeightOption,
)
from homophily.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from homophily.cliques.model import CliqueModel
    from homophily.data.networks.nodes import People


class NetworkLayout(StrEnum):
    """What the file holds."""

    ties = "ties"
    contacts = "contacts"


class OutbreakTable(StrEnum):
    """Which table of `outbreak` to make."""

    outbreak = "outbreak"
    course = "course"
    runs = "runs"


class PeriodLaw(StrEnum):
    """How the latent and infectious periods vary."""

    fixed = "fixed"
    exponential = "exponential"


SECTIONS = {
    "nodes": "A network",
    "shares": "A model",
    "keep": "Percolation",
    "transmissibility": "Epidemics",
    "coverage": "Vaccines",
    "show": "An outbreak's course",
    "draws": "Running",
}


def command(
    file: Annotated[str | None, typer.Argument(metavar="NETWORK", help="A network to simulate on.")] = None,
    nodes: NodesOption = None,
    group: OneGroupOption = None,
    missing: MissingOption = None,
    ends: EndsOption = None,
    header: HeaderOption = None,
    weight: WeightOption = None,
    directed: Annotated[
        bool | None,
        typer.Option("--directed/--undirected", help="Whether an infection passes only from a tie's first end."),
    ] = None,
    layout: Annotated[NetworkLayout, typer.Option(help="Ties, or timed contacts.")] = NetworkLayout.ties,
    fit: Annotated[bool, typer.Option("--fit", help="Add the theory of the clique model fitted to NETWORK.")] = False,
    degree_corrected: DegreeCorrectedOption = True,
    max_size: MaxSizeOption = None,
    max_cliques: MaxCliquesOption = None,
    shares: SharesOption = None,
    homophily: HomophilyOption = None,
    degree: DegreeOption = None,
    base: BaseOption = Base.uniform,
    keep: Annotated[
        str | None,
        typer.Option(metavar="MATRIX", help="The chances to keep a tie, by group: 0.3, or 'x,0.1;0.1,x'. [default: x]"),
    ] = None,
    across: Annotated[
        str | None, typer.Option(metavar="MATRIX", help="Other chances for the ties that are in no triangle.")
    ] = None,
    points: Annotated[int | None, typer.Option(help="Give a curve, at so many x from 0 to 1.")] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", help="Also simulate, on networks of N nodes.")] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SIZE=FROM:TO:POINTS", help="Give a grid of thresholds over a size's homophily. Repeat it."
        ),
    ] = None,
    transmissibility: Annotated[
        float | None, typer.Option(help="Give an epidemic, with this chance of infection along a tie or in a contact.")
    ] = None,
    coverage: Annotated[
        str | None, typer.Option(metavar="LIST", help="The share vaccinated: 0.6, or by group: old=0.9,young=0.3.")
    ] = None,
    vaccinated: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="In place of --coverage: a group that is vaccinated.")
    ] = None,
    efficacy: Annotated[
        str | None, typer.Option(metavar="LIST", help="Against infection, and perhaps against transmission: 0.8,0.5.")
    ] = None,
    remaining: Annotated[
        str | None,
        typer.Option(metavar="F_I,F_V", help="In place of --efficacy: the transmission left, if one or both had it."),
    ] = None,
    doses: Annotated[
        list[int] | None, typer.Option(metavar="N", help="Compare whom to give N doses first. Repeat it for several.")
    ] = None,
    show: Annotated[
        OutbreakTable | None, typer.Option(help="Follow outbreaks in time: a summary, the mean course, or each run.")
    ] = None,
    infectious_period: Annotated[
        float | None, typer.Option(metavar="TIME", help="Its mean length. [default: 1; with contacts, no recovery]")
    ] = None,
    latent_period: Annotated[
        float | None, typer.Option(metavar="TIME", help="The mean time until a case is infectious, for SEIR.")
    ] = None,
    periods: Annotated[PeriodLaw | None, typer.Option(help="How the periods vary. [default: fixed]")] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="The number of first cases. [default: 1]")] = None,
    seed_group: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="A group that the first cases come from.")
    ] = None,
    start: Annotated[float | None, typer.Option(metavar="TIME", help="When they appear among timed contacts.")] = None,
    large: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The share of people that makes an outbreak large.")
    ] = None,
    draws: Annotated[int | None, typer.Option(metavar="N", help="The number of simulations.")] = None,
    seed: SeedOption = None,
    out: OutOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Compute percolation thresholds and epidemics.

    A NETWORK is simulated on, and --fit puts a model's theory beside that. For a model, or with --fit, prints the
    threshold along --keep or, if that holds no x, the giant component. --points, --vary and --transmissibility ask for
    a curve, a grid and an epidemic. A NETWORK alone gives a curve. With --out, also writes report.html,
    percolation.csv and, where there is a figure, percolation.png.

    \b
      homophily percolation ties.csv --nodes nodes.csv --group age \\
          --transmissibility 0.1 --show outbreak --out results
      homophily percolation --shares 0.6,0.4 --homophily 2=0.1,6=0.5 \\
          --degree 2=3,6=3 --keep 'x,0.1;0.1,x'
    """
    arguments = dict(locals())
    from homophily.cli import _epidemics
    from homophily.cli.output import collected_notes, emit

    moves, described = "x" in f"{keep or 'x'}{across or ''}".lower(), bool(shares or homophily or degree)
    epidemic = _epidemics.asked_for(arguments)
    curve = points is not None or sample is not None or (file is not None and not (fit or epidemic or vary))
    if bool(epidemic) + bool(vary) + curve > 1 or (epidemic and (keep or across)):
        raise InputError(
            "Ask for one thing: a curve (--points or --sample), a grid (--vary), or an epidemic (--transmissibility, "
            "without --keep)."
        )
    if not moves and (vary or points is not None):
        raise InputError("--vary and --points need a path: put an x in --keep or --across.")

    with collected_notes() as notes:
        network, model = None if file is None else _read(file, arguments), None
        if fit or described or network is None or sample is not None or vary:
            fitting = {"group": group, "degree_corrected": degree_corrected, "max_size": max_size, **limit(max_cliques)}
            model = read_model(shares, homophily, degree, base, network if fit else None, **fitting)
        if epidemic:
            kind, tables = epidemic, _epidemics.tables(epidemic, network, model, arguments)
        else:
            kind = "grid" if vary else "curve" if curve and moves else "threshold" if moves else "giant"
            tables = [_percolation(kind, curve, network, model, arguments)]
    if out is not None:
        from homophily.report.folders.percolation import write_percolation

        write_percolation(out, kind, tables, network, arguments, notes)
    emit(tables[0], format)


def _read(file: str, options: dict[str, Any]) -> People:
    from homophily.data.networks.groups import read_contacts

    if options["layout"] is NetworkLayout.ties or options["ends"] or options["header"] is not None:
        return read_ties(file, options)
    if options["weight"] or options["directed"] or options["transmissibility"] is None:
        raise InputError("Timed contacts need --transmissibility, and have neither --weight nor --directed.")
    return read_contacts(file, options["nodes"], missing=options["missing"])


def _percolation(
    kind: str, by_percolate: bool, network: Any, model: CliqueModel | None, options: dict[str, Any]
) -> pd.DataFrame:
    from homophily.cli._epidemics import side_by_side
    from homophily.percolation.percolate import percolate
    from homophily.percolation.thresholds import threshold_grid

    path, sample = read_path(options["keep"] or "x", options["across"]), options["sample"]
    if model is not None and kind == "grid":
        return threshold_grid(model, path, homophily=read_grid(options["vary"]))
    if by_percolate:
        on: dict[str, Any] = {"network": network, "group": options["group"], "model": model}
        if network is None or sample is not None:
            on = {"network": model, "sample": sample}
        on |= {name: options[own] for name, own in (("x", "points"), ("draws", "draws")) if options[own] is not None}
        return percolate(path=path if kind == "curve" else path(0), rng=options["seed"], **on)

    def row(source: Any, **simulating: Any) -> dict[str, Any]:
        return _threshold(source, path, simulating) if kind == "threshold" else _giant(source, path(0), simulating)

    simulating = {"group": options["group"], "draws": options["draws"], "rng": options["seed"]}
    return side_by_side(None if network is None else row(network, **simulating), row(model))


def _threshold(source: Any, path: Any, simulating: dict[str, Any]) -> dict[str, Any]:
    import numpy as np

    from homophily.percolation.on_network import simulated_threshold
    from homophily.percolation.thresholds import percolation_threshold, status_of

    threshold = simulated_threshold(source, path, **simulating) if simulating else percolation_threshold(source, path)
    return {"threshold": threshold, "status": str(status_of(np.array(threshold)))}


def _giant(source: Any, keep: Any, simulating: dict[str, Any]) -> dict[str, Any]:
    from homophily.percolation.on_network import read_draws
    from homophily.percolation.percolate import percolate
    from homophily.percolation.thresholds import spectral_radius

    if simulating:
        from homophily.percolation.simulation.reach import usual_draws

        draws = read_draws(simulating["draws"], usual_draws(len(source.edges)))
        giant = percolate(source, keep, group=simulating["group"], draws=draws, rng=simulating["rng"])
        return dict(giant.filter(regex="^giant").iloc[0])
    giant = percolate(source, keep).rename(columns=lambda name: name.replace("theory", "giant", 1))
    return {"spectral_radius": spectral_radius(source, keep), **giant.iloc[0]}
