"""`homophily report`."""

from pathlib import Path
from typing import Annotated

import typer

from homophily.cli.output import print_result


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of results with a report.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write the page.  [default: DIR/report.html]")
    ] = None,
) -> None:
    """Rebuild the HTML report of a folder of results.

    Nothing is fitted again. The page is one file that works offline, and its path is printed.
    """
    from homophily.results import write_report

    print_result(f"{write_report(folder, out)}\n")
