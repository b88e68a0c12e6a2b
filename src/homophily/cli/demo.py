"""`homophily demo`."""

from pathlib import Path
from typing import Annotated

import typer

from homophily.cli.options import Format, FormatOption
from homophily.cli.output import emit, point_to_report

REGIONS, AFFINITY = 150, 0.035


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the inputs, results and report.")] = Path(
        "demo"
    ),
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Seed of the society and its fit.")] = 0,
    format: FormatOption = Format.table,
) -> None:
    """Try the package on a simulated society.

    Infers its segregation from totals between regions and a survey, prints it beside the truth, and writes a report.
    """
    from homophily.inference.infer import infer
    from homophily.inference.reporting import write_fit
    from homophily.simulation.simulate import simulate

    society, inputs = simulate(REGIONS, affinity=AFFINITY, rng=seed), out / "inputs"
    society.save(inputs)
    files = (inputs / name for name in ("sci.tsv", "population.csv", "regions.csv"))
    fit = infer(*files, group="group", survey=inputs / "survey.csv", rng=seed)
    truth = society.truth.drop(columns="homophily").rename(columns={"segregation": "truth"})
    frame = write_fit(fit, out, truth=truth).merge(truth).rename(columns={"segregation": "estimate"})
    emit(frame[["kind", "truth", "estimate", "low", "high", *frame.filter(like="placebo")]], format)
    point_to_report(out)
