"""`homophily network`: every measure of an observed network."""

from typing import Annotated

import typer

from homophily.cli import _measuring as shared
from homophily.cli import options
from homophily.cli.options import Format
from homophily.cli.output import emit
from homophily.support.errors import InputError

SECTIONS = {
    "nodes": "Data",
    "show": "Result",
    "within": "Parts, local scores and change",
    "space": "Variants of the index",
    "draws": "Uncertainty",
    "format": "Output",
}


def command(
    edges: Annotated[
        str, typer.Argument(metavar="EDGES", help="A table of ties or nominations, a matrix or a graph file.")
    ],
    nodes: options.NodesOption = None,
    group: options.GroupOption = None,
    region: shared.CrossedRegionOption = None,
    weight: options.WeightOption = None,
    directed: Annotated[
        bool | None,
        typer.Option(
            "--directed/--undirected", help="Whether ties have a direction. By default those of an edge list have none."
        ),
    ] = None,
    ends: options.EndsOption = None,
    header: options.HeaderOption = None,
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
    numeric: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column of numbers, for numeric assortativity or a gap in preference."),
    ] = None,
    by_group: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Add a preference for each group of this --group column.")
    ] = None,
    atkinson: shared.AtkinsonOption = None,
    within: shared.WithinOption = None,
    within_group: shared.WithinGroupOption = None,
    pairs: shared.PairsOption = False,
    area: shared.AreaOption = None,
    neighbourhood: shared.NeighbourhoodOption = None,
    regions: shared.RegionsOption = None,
    against: Annotated[str | None, typer.Option(metavar="EDGES", help="A second network, to compare with.")] = None,
    against_nodes: Annotated[
        str | None, typer.Option(metavar="FILE", help="Its nodes, if they are not --nodes.")
    ] = None,
    space: shared.SpaceOption = None,
    null: shared.NullOption = None,
    distribution: shared.DistributionOption = None,
    draws: options.DrawsOption = None,
    resample: Annotated[str | None, typer.Option(metavar="people|ties", help="What the bootstrap resamples.")] = None,
    seed: options.SeedOption = None,
    format: options.FormatOption = Format.table,
    out: options.OutOption = None,
) -> None:
    """Measure homophily in an observed network.

    With --region, tells how much of it is preference and how much is where people are. With --out, also writes
    report.html and the table, named after --show.

    \b
      homophily network ties.csv --nodes nodes.csv --group gender \\
          --region district --draws 500 --out results
      homophily network ties.csv --nodes nodes.csv --show preference \\
          --group race --group grade --group sex
    """
    arguments = dict(locals())
    from homophily.data.networks.network import Network

    if against_nodes is not None and against is None:
        raise InputError("--against-nodes needs --against.")
    reading = {name: arguments[name] for name in ("weight", "directed", "ends", "header", "missing")}
    network = Network(edges, nodes, **reading)
    second = None if against is None else Network(against, against_nodes or nodes, **reading)
    show, frame = shared.compute(network, second, arguments | {"missing": None})
    if out is not None:
        from homophily.report.folders.observed import write_network

        write_network(out, network, show.value, frame, arguments)
    emit(frame, format)
