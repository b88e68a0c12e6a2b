"""`homophily compare`."""

from typing import Annotated

import typer

from homophily.cli.options import Format, FormatOption
from homophily.cli.output import emit


def command(
    fits: Annotated[list[str], typer.Argument(metavar="FIT", help="Folders that infer wrote, or their fit.nc.")],
    holdout: Annotated[
        str, typer.Option(metavar="pairs|regions", help="What is left out. Pairs use PSIS-LOO; regions refit.")
    ] = "pairs",
    folds: Annotated[int, typer.Option(metavar="N", help="Folds for --holdout regions.")] = 5,
    pointwise: Annotated[bool, typer.Option("--pointwise", help="Print each pair's score.")] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Seed of the folds.")] = 0,
    format: FormatOption = Format.table,
) -> None:
    """Compare fitted models by how well they predict.

    \b
      homophily compare joint-results hybrid-results
    """
    from homophily.inference.compare import compare

    emit(compare(fits, holdout=holdout, folds=folds, pointwise=pointwise, rng=seed), format)
