"""`homophily segregation`: every measure of a table of places, or of a saved fit."""

from pathlib import Path
from typing import Annotated, Any

import typer

from homophily.cli import _measuring as shared
from homophily.cli import options
from homophily.cli.options import Format
from homophily.cli.output import emit

SECTIONS = {
    "region": "Data",
    "show": "Result",
    "within": "Parts, local scores and change",
    "regions": "Space",
    "space": "Variants of the index",
    "draws": "Uncertainty",
    "format": "Output",
}


def command(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="Counts or people; or a folder from infer or study.")],
    region: shared.CrossedRegionOption = None,
    group: options.GroupOption = None,
    count: options.CountOption = None,
    counts: options.CountsOption = None,
    total: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A wide table's total; those not in --counts are one group.")
    ] = None,
    missing: options.MissingOption = None,
    joint: shared.JointOption = False,
    by: options.ByOption = None,
    show: shared.ShowOption = None,
    kind: shared.KindOption = None,
    divergence: shared.DivergenceOption = None,
    unnormalised: shared.UnnormalisedOption = False,
    distance: shared.DistanceOption = None,
    order: shared.OrderOption = None,
    index: shared.IndexOption = None,
    atkinson: shared.AtkinsonOption = None,
    within: shared.WithinOption = None,
    within_group: shared.WithinGroupOption = None,
    pairs: shared.PairsOption = False,
    area: shared.AreaOption = None,
    neighbourhood: shared.NeighbourhoodOption = None,
    against: Annotated[
        str | None, typer.Option(metavar="TABLE", help="A second table or fit, to compare with.")
    ] = None,
    regions: shared.RegionsOption = None,
    bandwidth_km: Annotated[
        list[float] | None,
        typer.Option(metavar="KM", help="Let people meet over about this distance. Repeat it for a profile."),
    ] = None,
    kernel: Annotated[
        str | None, typer.Option(metavar="NAME", help="gaussian (the default), exponential or biweight.")
    ] = None,
    neighbours: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Let people meet the N nearest regions. Repeat it for a profile."),
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="FILE", help="A kernel as rows of two ids and a weight.")
    ] = None,
    max_unmatched: options.MaxUnmatchedOption = None,
    space: shared.SpaceOption = None,
    null: shared.NullOption = None,
    distribution: shared.DistributionOption = None,
    draws: options.DrawsOption = None,
    sample_size: Annotated[
        str | None, typer.Option(metavar="N|COLUMN", help="How many people were observed, where counts are weighted.")
    ] = None,
    seed: options.SeedOption = None,
    format: options.FormatOption = Format.table,
    out: options.OutOption = None,
) -> None:
    """Measure segregation in a census table.

    The table has a row for each region and group, a column for each group, or a row for each person. With --out, also
    writes the result as a CSV file named after --show.

    \b
      homophily segregation long.csv --region tract --group race --count count
      homophily segregation wide.csv --region tract --counts white --counts black
      homophily segregation pupils.csv --region school --group race --draws 500
    """
    arguments = dict(locals())
    if sample_size is not None and sample_size.isdecimal():
        arguments["sample_size"] = int(sample_size)
    show, frame = shared.compute(_opened(table), None if against is None else _opened(against), arguments)
    if out is not None:
        from homophily.io.output import write_csv

        write_csv(frame, out / f"{show}.csv")
    emit(frame, format)


def _opened(path: str) -> Any:
    """The fit or study that `path` is or holds. Anything else is a table."""
    import homophily

    saved = Path(path).expanduser()
    if saved.name == "study.nc" or (saved / "study.nc").is_file():
        return homophily.load_study(saved)
    return homophily.load(saved) if saved.suffix.lower() == ".nc" or (saved / "fit.nc").is_file() else path
