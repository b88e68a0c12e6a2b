"""`homophily study`."""

from pathlib import Path
from typing import Annotated

import typer

from homophily.cli.options import Format, FormatOption, SeedOption
from homophily.cli.output import emit, point_to_report
from homophily.support.errors import ConvergenceError


def command(
    file: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The study file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write and resume.  [default: STUDY-results]")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Local processes.  [default: the cores, up to 8]")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the fits on this Dask cluster.")] = None,
    seed: SeedOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Infer segregation in many areas, such as all states.

    Fits each analysis unit, combines them with the survey, if there is one, and measures the whole. Run it again to
    resume. If some units fail, everything is still written, and the exit status is 3.
    """
    from homophily.study.runner import run_study
    from homophily.support.wording import listing

    out = out or Path(f"{file.stem}-results")
    study = run_study(file, out=out, scheduler=scheduler, workers=workers, rng=seed)
    emit(study.tables()["segregation"], format)
    point_to_report(out)
    if study.failed():
        raise ConvergenceError(f"The fit of {listing(study.failed())} failed; units.csv says why.")
