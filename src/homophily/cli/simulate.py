"""`homophily simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from homophily.cli.options import Format, FormatOption, SeedOption
from homophily.cli.output import emit
from homophily.support.errors import InputError


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the input files and the truth.")],
    regions: Annotated[str, typer.Option(metavar="N|FILE", help="How many regions, or a table of real ones.")] = "300",
    group: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=SIZE", help="A variable and its number of groups. Repeat it for several.  [default: group=3]"
        ),
    ] = None,
    homophily: Annotated[float, typer.Option(help="The typical social distance; 0 for no preference.")] = 0.45,
    clustering: Annotated[float, typer.Option(help="How unevenly groups are spread over regions.")] = 0.8,
    model: Annotated[str, typer.Option(metavar="NAME", help="How ties form: joint, hybrid or distance.")] = "joint",
    factors: Annotated[
        str | None, typer.Option(metavar="A+B,C", help="Which variables' opportunities are counted jointly.")
    ] = None,
    settlements: Annotated[int, typer.Option(metavar="N", help="The places in each region that people live in.")] = 6,
    noise: Annotated[float, typer.Option(help="The deviation of a region pair's log ties around the model.")] = 0.15,
    mean_degree: Annotated[float, typer.Option(help="Friends per person.")] = 350.0,
    affinity: Annotated[
        float, typer.Option(help="Extra ties between regions that resemble each other; about 0.035 in real counties.")
    ] = 0.0,
    offset: Annotated[float, typer.Option(help="The opportunities between even the closest two people.")] = 300.0,
    activity: Annotated[float, typer.Option(help="The deviation of the log of groups' numbers of friends.")] = 0.0,
    spacing_km: Annotated[float, typer.Option(help="The width of made-up regions.")] = 28.0,
    respondents: Annotated[int, typer.Option(metavar="N", help="How many people the survey asks.")] = 1000,
    seed: SeedOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Make up inputs for infer, with a known truth.

    \b
      homophily simulate --regions 100 --group race=4 --seed 0 --out society
    """
    from homophily.simulation.simulate import simulate

    society = simulate(
        int(regions) if regions.isdecimal() else regions,
        groups=dict(map(_variable, group or [])),
        homophily=homophily,
        clustering=clustering,
        model=model,
        factors=factors,
        settlements=settlements,
        noise=noise,
        mean_degree=mean_degree,
        affinity=affinity,
        offset=offset,
        activity=activity,
        spacing_km=spacing_km,
        respondents=respondents,
        rng=seed,
    )
    society.save(out)
    emit(society.truth, format)


def _variable(text: str) -> tuple[str, int]:
    name, _, size = text.partition("=")
    if not (name and (size or "3").isdecimal()):
        raise InputError(f"--group takes NAME=SIZE, such as race=4, not {text!r}.")
    return name, int(size or 3)
