"""`homophily percolation`: thresholds, giant components, simulated curves and epidemics."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from homophily.cli._clique_options import (
    Base,
    BaseOption,
    DegreeOption,
    HomophilyOption,
    MaxCliquesOption,
    MaxSizeOption,
    OneGroupOption,
    SharesOption,
    limit,
    read_list,
    read_model,
)
from homophily.cli._paths import read_grid, read_path
from homophily.cli.options import Format, FormatOption, MissingOption, NodesOption, OutOption, SeedOption, WeightOption
from homophily.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from homophily.cliques.model import CliqueModel

SECTIONS = {
    "nodes": "A network",
    "shares": "A model",
    "keep": "Percolation",
    "transmissibility": "Epidemics",
    "seed": "Running",
}


def command(
    file: Annotated[str | None, typer.Argument(metavar="NETWORK", help="A network to simulate on, or to fit.")] = None,
    nodes: NodesOption = None,
    group: OneGroupOption = None,
    missing: MissingOption = None,
    weight: WeightOption = None,
    fit: Annotated[bool, typer.Option("--fit", help="Use the clique model fitted to NETWORK.")] = False,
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
    draws: Annotated[int, typer.Option(help="The number of simulations to average.")] = 1,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SIZE=FROM:TO:POINTS", help="Give a grid of thresholds over a size's homophily. Repeat it."
        ),
    ] = None,
    transmissibility: Annotated[
        float | None, typer.Option(help="Give an epidemic, with this chance of infection along a tie.")
    ] = None,
    remaining: Annotated[
        str | None,
        typer.Option(metavar="F_I,F_V", help="The transmission that a vaccine leaves, if one or both have had it."),
    ] = None,
    vaccinated: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="A vaccinated group. [default: the second of two]")
    ] = None,
    seed: SeedOption = None,
    out: OutOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Compute percolation thresholds and epidemics.

    For a model, prints the threshold along --keep or, if that holds no x, the giant component. --points, --vary and
    --transmissibility ask for a curve, a grid and an epidemic. For a NETWORK without --fit, prints a simulated curve.
    With --out, also writes percolation.csv and, for a curve or a grid over two sizes, percolation.png.

    \b
      homophily percolation --shares 0.6,0.4 --homophily 2=0.1,6=0.5 \\
          --degree 2=3,6=3 --keep 'x,0.1;0.1,x'
    """
    from homophily.cli.output import emit
    from homophily.data.networks.network import Network
    from homophily.percolation.percolate import percolate
    from homophily.percolation.thresholds import threshold_grid

    path, moves = read_path(keep or "x", across), "x" in f"{keep or 'x'}{across or ''}".lower()
    epidemic = transmissibility is not None or remaining is not None or vaccinated is not None
    described = bool(shares or homophily or degree)
    curve = points is not None or sample is not None or (file is not None and not fit)
    if epidemic + bool(vary) + curve > 1 or (epidemic and (keep or across)):
        raise InputError(
            "Ask for one thing: a curve (--points, --sample, or a NETWORK without --fit), a grid (--vary), or an "
            "epidemic (--transmissibility, without --keep)."
        )
    if not moves and (vary or points is not None):
        raise InputError("--vary and --points need a path: put an x in --keep or --across.")

    network = None if file is None else Network(file, nodes, weight=weight, missing=missing)
    model: Any = None
    if fit or described or network is None or sample is not None:
        fitting = {"group": group, "max_size": max_size, **limit(max_cliques)}
        model = read_model(shares, homophily, degree, base, network if fit else None, **fitting)
    figure = None
    if epidemic:
        frame = _epidemic(model, transmissibility, remaining, vaccinated)
    elif vary:
        frame = threshold_grid(model, path, homophily=read_grid(vary))
        figure = "threshold_map" if (frame.filter(like="homophily_").nunique() > 1).sum() == 2 else None
    elif curve:
        on: dict[str, Any] = (
            {"network": model}
            if network is None or sample is not None
            else {"network": network, "group": group, "model": model}
        )
        x = 51 if points is None else points
        frame = percolate(path=path if moves else path(0), x=x, sample=sample, draws=draws, rng=seed, **on)
        figure = "percolation_curve" if moves else None
    else:
        frame = _threshold(model, path) if moves else _giant(model, path(0))
    if out is not None:
        _write(out, frame, figure)
    emit(frame, format)


def _threshold(model: CliqueModel, path: Any) -> pd.DataFrame:
    import numpy as np
    import pandas as pd

    from homophily.percolation.thresholds import percolation_threshold, status_of

    threshold = np.array([percolation_threshold(model, path)])
    return pd.DataFrame({"threshold": threshold, "status": status_of(threshold)})


def _giant(model: CliqueModel, keep: Any) -> pd.DataFrame:
    import pandas as pd

    from homophily.percolation.percolate import percolate
    from homophily.percolation.thresholds import spectral_radius

    giant = percolate(model, keep).rename(columns=lambda name: name.replace("theory", "giant", 1))
    return pd.DataFrame({"spectral_radius": spectral_radius(model, keep), **giant})


def _epidemic(
    model: CliqueModel, transmissibility: float | None, remaining: str | None, vaccinated: list[str] | None
) -> pd.DataFrame:
    import pandas as pd

    from homophily.percolation import epidemics

    vaccine: dict[str, Any] = {
        "remaining": None if remaining is None else read_list(remaining, "--remaining"),
        "vaccinated": vaccinated,
    }
    row = {"critical_transmissibility": epidemics.critical_transmissibility(model, **vaccine)}
    if remaining is not None and vaccinated is None:
        vaccine["vaccinated"] = [model.groups[1]]  # The call above has said so once.
    if transmissibility is not None:
        sizes = epidemics.final_size(model, transmissibility, **vaccine)
        row["reproduction_number"] = epidemics.reproduction_number(model, transmissibility, **vaccine)
        row["infected"] = sizes["infected"].iloc[-1]
        for label, rows in sizes.iloc[:-1].groupby("group" if remaining is None else "status", sort=False):
            row[f"infected_{label}"] = rows["infected"] @ rows["share"] / (rows["share"].sum() or float("nan"))
        if remaining is not None and len(model.groups) == 2:
            row["herd_immunity"] = epidemics.herd_immunity(model, transmissibility, remaining=vaccine["remaining"])
    return pd.DataFrame([row])


def _write(out: Path, frame: pd.DataFrame, figure: str | None) -> None:
    from homophily.io.output import write_csv, write_files

    writers: dict[str, Any] = {"percolation.csv": partial(write_csv, frame)}
    if figure is not None:
        from matplotlib.figure import Figure

        from homophily.report.figures import percolation as percolation_figures

        canvas = Figure(figsize=(6, 4.4), layout="constrained")
        getattr(percolation_figures, figure)(frame, ax=canvas.add_subplot())
        writers["percolation.png"] = partial(canvas.savefig, dpi=200)
    write_files(out, writers)
