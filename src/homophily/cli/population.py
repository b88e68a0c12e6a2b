"""`homophily population`: recode census tables, or rake a population and estimate a platform's users."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from homophily.cli.options import CountOption, Format, GroupOption, MissingOption, OutOption, RegionOption, SeedOption
from homophily.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="A population file (.toml), or tables to recode.")],
    recipe: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The recipe for census tables, such as dhc-race. By default, the one that fits."
        ),
    ] = None,
    region: RegionOption = None,
    group: GroupOption = None,
    count: CountOption = None,
    missing: MissingOption = None,
    seed: SeedOption = None,
    out: OutOption = None,
    parquet: Annotated[bool, typer.Option("--parquet", help="With --out, write people as Parquet, not CSV.")] = False,
    format: Annotated[
        Format | None, typer.Option("--format", case_sensitive=False, help="How to print the results.")
    ] = None,
) -> None:
    """Make the population table that infer takes.

    Recodes census tables, or rakes those that a population file lists. Without --out, prints the table as CSV. With
    --out, writes population.csv and prints each group's total. A population file also gives residuals.csv and, if it
    describes usage, users.csv and usage.csv.
    """
    from homophily.cli.output import emit

    if parquet and out is None:
        raise InputError("--parquet needs --out, the folder to write to.")
    if any(file.lower().endswith(".toml") for file in files):
        if len(files) > 1 or recipe or region or group or count or missing:
            raise InputError("A population file comes alone: it names its own tables, recipes and columns.")
        results = _reconstruct(files[0], seed, with_usage=out is not None)
    else:
        from homophily.data.census.recode import recode

        people = recode(files, recipe=recipe, region=region, variables=group or (), count=count, missing=missing)
        results = {"population": people}
    if out is None:
        emit(results["population"], format or Format.csv)
        return
    _write(results, out, ".parquet" if parquet else ".csv")
    emit(_totals(results), format or Format.table)


def _reconstruct(path: str, seed: int | None, *, with_usage: bool) -> dict[str, pd.DataFrame]:
    from homophily.data.census.recode import long_frame
    from homophily.io.description import describe
    from homophily.population.build_population import reconstruct
    from homophily.population.description import PopulationDescription

    description = describe(PopulationDescription, path)
    if description.usage and not with_usage:
        raise InputError(f"{path} describes usage, which makes several tables. Name a folder for them with --out.")
    description.input_files()
    built = reconstruct(description)
    results = {"population": long_frame(built.population), "residuals": built.regions}
    if description.usage:
        from homophily.population.usage.platform_usage import estimate_usage

        usage = estimate_usage(description.usage, built.population, seed)
        results |= {"users": results["population"].assign(count=usage.users.counts.ravel()), "usage": usage.rates}
    return results


def _write(results: dict[str, pd.DataFrame], out: Path, suffix: str) -> None:
    from functools import partial

    from homophily.io.output import write_table
    from homophily.io.staging import write_files

    names = {name: name + (suffix if name in ("population", "users") else ".csv") for name in results}
    write_files(out, {names[name]: partial(write_table, frame) for name, frame in results.items()})


def _totals(results: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """People, and users if there are any, in each category. Long tables hold every group for every region, in order."""
    import numpy as np
    import pandas as pd

    groups = {name: column.cat.categories for name, column in results["population"].iloc[:, 1:-1].items()}
    totals = pd.DataFrame([(name, label) for name in groups for label in groups[name]], columns=["variable", "group"])
    for name, column in (("population", "count"), ("users", "users")):
        if name in results:
            whole = results[name]["count"].to_numpy().reshape(-1, *map(len, groups.values())).sum(axis=0)
            totals[column] = np.concatenate([np.einsum(whole, range(whole.ndim), [k]) for k in range(whole.ndim)])
    return totals
