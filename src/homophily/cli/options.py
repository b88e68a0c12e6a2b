"""The options that several commands share. This module imports nothing heavy."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    """How results are printed."""

    table = "table"
    csv = "csv"
    json = "json"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the results.")]
SeedOption = Annotated[
    int | None, typer.Option("--seed", min=0, metavar="N", help="Seed for random draws, to repeat a result.")
]
OutOption = Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Folder to write the results to.")]
DrawsOption = Annotated[
    int | None, typer.Option("--draws", min=0, metavar="N", help="Add 95% intervals and tests, from N draws. Try 500.")
]
RegionOption = Annotated[
    str | None,
    typer.Option("--region", metavar="COLUMN", help="The column of places, such as tracts, schools or dorms."),
]
GroupOption = Annotated[
    list[str] | None,
    typer.Option("--group", metavar="COLUMN", help="A column of groups, such as race. Repeat it for several."),
]
CountOption = Annotated[
    str | None, typer.Option("--count", metavar="COLUMN", help="The column that counts the people in each row.")
]
CountsOption = Annotated[
    list[str] | None,
    typer.Option("--counts", metavar="COLUMN", help="In place of --group: a column that counts one group. Repeat it."),
]
ByOption = Annotated[
    list[str] | None, typer.Option("--by", metavar="COLUMN", help="Give results for each value of this column.")
]
MaxUnmatchedOption = Annotated[
    float | None,
    typer.Option(
        "--max-unmatched",
        min=0,
        max=1,
        metavar="SHARE",
        help="The share of people who may be in regions that another file lacks.  [default: 0.02]",
    ),
]
NodesOption = Annotated[
    str | None,
    typer.Option("--nodes", metavar="FILE", help="A table of people: their ids, then columns such as gender."),
]
WeightOption = Annotated[str | None, typer.Option("--weight", metavar="COLUMN", help="The column of tie weights.")]
EndsOption = Annotated[
    tuple[str, str] | None,
    typer.Option(
        "--ends", metavar="COLUMN COLUMN", help="The two columns of ids. For nominations: id friend1,friend2,friend3."
    ),
]
HeaderOption = Annotated[
    bool | None, typer.Option("--header/--no-header", help="Whether the table of ties has a header row.")
]
MissingOption = Annotated[
    list[str] | None,
    typer.Option("--missing", metavar="LABEL", help="A mark for a missing value, such as 99. Repeat it for several."),
]
