"""`homophily infer`."""

import inspect
from pathlib import Path
from typing import Annotated, Any

import typer

from homophily.cli.options import (
    CountOption,
    CountsOption,
    Format,
    FormatOption,
    GroupOption,
    MaxUnmatchedOption,
    MissingOption,
    RegionOption,
    SeedOption,
)
from homophily.cli.output import emit, point_to_report
from homophily.support.errors import InputError

SECTIONS = {"sci": "Data", "placebos": "Checks", "model": "The model", "seed": "Running"}


def _repeated(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=f"{text} Repeat it for several.")


def command(
    sci: Annotated[list[str], _repeated("--sci", "FILE", "The SCI: a file, a zip, or a quoted glob of shards.")],
    population: Annotated[str, typer.Option(metavar="FILE", help="Region ids, the --group columns, and count.")],
    regions: Annotated[str, typer.Option(metavar="FILE", help="A map, or ids with lat, lon and area_km2.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the results, fit.nc and report.html.")],
    group: GroupOption = None,
    region: RegionOption = None,
    count: CountOption = None,
    counts: CountsOption = None,
    missing: MissingOption = None,
    users: Annotated[str | None, typer.Option(metavar="FILE", help="Platform users, laid out like the people.")] = None,
    survey: Annotated[
        list[str] | None,
        _repeated("--survey", "FILE", "A mixing table, or a survey's rows. Without one, expect only a range."),
    ] = None,
    sci_region: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="For a census of smaller areas: where --regions has their SCI region."),
    ] = None,
    max_unmatched: MaxUnmatchedOption = None,
    placebos: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="Refits on each of two types of made-up composition, where social is 0."),
    ] = 2,
    sensitivity: Annotated[
        bool, typer.Option("--sensitivity", help="Also try other assumptions on who uses the platform.")
    ] = False,
    by_distance: Annotated[bool, typer.Option("--by-distance", help="Also write homophily against distance.")] = False,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="joint, hybrid or distance. By default, intervals span the first two."),
    ] = None,
    social: Annotated[bool, typer.Option(help="--no-social fits geography alone, as a baseline.")] = True,
    factors: Annotated[
        list[str] | None,
        _repeated(
            "--factors",
            "A+B,C",
            "Which variables are modelled jointly, as in race+age,sex. Several are stacked.",
        ),
    ] = None,
    without: Annotated[
        list[str] | None,
        _repeated(
            "--without",
            "GUARD",
            "Drop splines, region_effects, spatial_terms, anchoring or affinity; 'guards' drops all, as in the paper.",
        ),
    ] = None,
    fuzzy: Annotated[
        str, typer.Option(metavar="auto|none|KM,REGIONS", help="How far to blur who counts as nearer.")
    ] = "auto",
    prior: Annotated[
        list[str] | None,
        _repeated("--prior", "[VARIABLE=]PRIOR", "agnostic, homophilous, ordinal, or groups in order: low<mid<high."),
    ] = None,
    prior_deviation: Annotated[
        float | None, typer.Option(metavar="SD", help="The prior deviation of a social distance.  [default: 0.8]")
    ] = None,
    interaction: Annotated[
        list[str] | None,
        _repeated(
            "--interaction", "TERM", "Let preference vary: distance, race:age, race:local_share or race:neighbourhood."
        ),
    ] = None,
    dispersion: Annotated[
        str | None, typer.Option(metavar="NAME", help="The scatter of counts: flexible (the default) or constant.")
    ] = None,
    latent: Annotated[bool, typer.Option("--latent", help="Add an unobserved two-group variable.")] = False,
    destinations: Annotated[int | None, typer.Option(metavar="N", help="Fit each region on its N nearest.")] = None,
    mean_degree: Annotated[
        float | None, typer.Option(metavar="N", help="Friends per user, which scales the SCI.  [default: 350]")
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="laplace (the default); or svi or nuts, which are slower.")
    ] = None,
    draws: Annotated[
        int | None, typer.Option(metavar="N", help="Posterior draws.  [default: 200, or 64 if very large]")
    ] = None,
    seed: SeedOption = None,
    format: FormatOption = Format.table,
) -> None:
    """Infer social and geographical segregation from the SCI.

    The SCI is Meta's Social Connectedness Index: friendships between regions. The population and the regions may cover
    more than it does.

    \b
      homophily infer --sci sci.tsv --population people.csv \\
          --regions regions.csv --group race --survey mixing.csv --out results
    """
    arguments = dict(locals())
    from homophily.inference.infer import infer
    from homophily.inference.reporting import write_fit

    named = inspect.signature(infer).parameters
    given = {name: value for name, value in arguments.items() if name in named and value is not None}
    stack = factors or []
    given |= {
        "sci": sci if len(sci) > 1 else sci[0],
        "factors": stack[0] if len(stack) == 1 else None,
        "stack": stack if len(stack) > 1 else (),
        "guards": _guards(without or []),
        "fuzzy": _fuzzy(fuzzy),
        "priors": _priors(prior or [], group or []),
        "interactions": interaction or (),
    }
    fit = infer(**given, rng=seed)
    emit(write_fit(fit, out, sensitivity=sensitivity, by_distance=by_distance), format)
    point_to_report(out)


def _guards(without: list[str]) -> list[str]:
    from homophily.inference.model.options import GUARDS
    from homophily.support.options import choice

    dropped = {choice(name.replace("-", "_"), "--without", (*GUARDS, "guards")) for name in without}
    return [name for name in GUARDS if not dropped & {name, "guards"}]


def _fuzzy(text: str) -> bool | tuple[float, int]:
    if (word := text.strip().casefold()) in ("auto", "none"):
        return word == "auto"
    try:
        km, regions = text.split(",")
        return float(km), int(regions)
    except ValueError:
        raise InputError(f"--fuzzy takes auto, none, or KM,REGIONS such as 4,15, not {text!r}.") from None


def _priors(given: list[str], variables: list[str]) -> str | dict[str, str | list[str]]:
    common = [text for text in given if "=" not in text]
    if len(common) == len(given):
        return common[-1] if common else "agnostic"
    priors: dict[str, str | list[str]] = dict.fromkeys(variables, common[-1]) if common else {}
    for name, prior in (text.split("=", 1) for text in given if "=" in text):
        priors[name] = prior.split("<") if "<" in prior else prior
    return priors
