"""`homophily generate`: a random network from the clique model."""

from functools import partial
from pathlib import Path
from typing import Annotated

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
)
from homophily.cli.options import Format, FormatOption, MissingOption, NodesOption, SeedOption
from homophily.support.errors import InputError


def command(
    count: Annotated[int, typer.Argument(metavar="N", help="The number of nodes.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder to write edges.csv and nodes.csv to.")],
    shares: SharesOption = None,
    homophily: HomophilyOption = None,
    degree: DegreeOption = None,
    base: BaseOption = Base.uniform,
    like: Annotated[str | None, typer.Option(metavar="NETWORK", help="Fit the model to this network.")] = None,
    nodes: NodesOption = None,
    group: OneGroupOption = None,
    missing: MissingOption = None,
    max_size: MaxSizeOption = None,
    max_cliques: MaxCliquesOption = None,
    degree_corrected: DegreeCorrectedOption = True,
    compare: Annotated[
        bool, typer.Option("--compare", help="With --like, print the model beside the network.")
    ] = False,
    parquet: Annotated[bool, typer.Option("--parquet", help="Write Parquet, not CSV.")] = False,
    seed: SeedOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Generate a network with homophily by clique size.

    Give a model with --shares, --homophily and --degree, or fit one with --like. Prints the model's parameters.

    \b
      homophily generate 10000 --shares 0.6,0.4 --homophily 2=0.1,6=0.5 \\
          --degree 2=3,6=3 --seed 0 --out net
    """
    from homophily.cli.output import emit
    from homophily.io.output import write_table
    from homophily.io.staging import write_files

    if compare and like is None:
        raise InputError("--compare sets a fitted model beside its network. Name that with --like.")
    fitting = {"nodes": nodes, "group": group, "missing": missing, "max_size": max_size, **limit(max_cliques)}
    model = read_model(shares, homophily, degree, base, like, degree_corrected=degree_corrected, **fitting)
    network, suffix = model.sample(count, rng=seed), "parquet" if parquet else "csv"
    tables = {f"edges.{suffix}": network.edge_table(), f"nodes.{suffix}": network.nodes}
    write_files(out, {name: partial(write_table, table) for name, table in tables.items()})
    if not compare:
        return emit(model.table(), format)
    from homophily.percolation.comparison import compare_model

    emit(compare_model(model, rng=seed), format)
