"""What `segregation` and `network` share: the choice of a result, and its options. This imports nothing heavy."""

import inspect
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from homophily.support.errors import InputError
from homophily.support.feedback import note

if TYPE_CHECKING:
    import pandas as pd


class Show(StrEnum):
    """Which result to give."""

    segregation = "segregation"
    indices = "indices"
    preference = "preference"
    mixing = "mixing"
    decomposition = "decomposition"
    local = "local"
    local_mixing = "local_mixing"
    difference = "difference"
    change = "change"
    modularity = "modularity"
    admissibility = "admissibility"


_SPELT = {show.replace("_", "-"): show for show in Show}


def _show(text: str) -> Show:
    if (show := _SPELT.get(text.replace("_", "-"))) is None:
        raise typer.BadParameter(f"{text!r} is not one of {', '.join(_SPELT)}.")
    return show


def _texts(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help)


Repeated = list[str] | None
ShowOption = Annotated[
    Show | None,
    typer.Option(
        "--show",
        metavar="RESULT",
        parser=_show,
        help=f"{', '.join(_SPELT)}. By default segregation, or the one that the other options belong to.",
    ),
]
CrossedRegionOption = Annotated[
    Repeated,
    _texts("--region", "COLUMN", "The column of places, such as tracts or schools. Repeat it to cross several."),
]
JointOption = Annotated[bool, typer.Option("--joint", help="Cross the --group columns into one variable.")]
KindOption = Annotated[
    Repeated, _texts("--kind", "NAME", "Only total, social, geographical or residential. Repeat it for several.")
]
DivergenceOption = Annotated[
    Repeated,
    _texts(
        "--divergence",
        "NAME",
        "kl (the default; Theil's H), tv (dissimilarity, assortativity), chi2, hellinger, jeffreys, le_cam, "
        "jensen_shannon, reverse_kl or wasserstein. Repeat it for several.",
    ),
]
UnnormalisedOption = Annotated[
    bool, typer.Option("--unnormalised", help="Give the divergence itself, such as M for H.")
]
DistanceOption = Annotated[
    str | None, _texts("--distance", "NAME|FILE", "For wasserstein: ordinal, hamming or a matrix.")
]
OrderOption = Annotated[
    Repeated, _texts("--order", "GROUP", "For ordered groups: repeat it for each, from lowest to highest.")
]
SpaceOption = Annotated[str | None, _texts("--space", "NAME", "egocentric (the default), or social for groups alone.")]
NullOption = Annotated[
    str | None,
    _texts("--null", "NAME", "What counts as random mixing: configuration (the default), erdos_renyi, hb or hb_ab."),
]
DistributionOption = Annotated[
    str | None,
    _texts("--distribution", "NAME", "Which of the paper's distributions is compared: sigma (the default), tau or xi."),
]
IndexOption = Annotated[
    Repeated,
    _texts("--index", "NAME", "A classic index, such as D, gini, isolation or assortativity. Repeat it for several."),
]
AtkinsonOption = Annotated[
    float | None, _texts("--atkinson", "SHAPE", "The shape of Atkinson's index.  [default: 0.5]")
]
RegionsOption = Annotated[
    str | None, _texts("--regions", "FILE", "A table of region ids, with lat and lon or with larger areas.")
]
WithinOption = Annotated[Repeated, _texts("--within", "COLUMN", "Decompose by these areas, from the largest down.")]
WithinGroupOption = Annotated[
    Repeated, _texts("--within-group", "COLUMN", "Decompose by these coarser groups or other variables.")
]
PairsOption = Annotated[bool, typer.Option("--pairs", help="With --within-group, add a row for each pair.")]
AreaOption = Annotated[str | None, _texts("--area", "COLUMN", "Give local scores for these larger areas.")]
NeighbourhoodOption = Annotated[
    int | None, _texts("--neighbourhood", "N", "Give local scores inside each region's N nearest.")
]


_FUNCTIONS = {
    Show.decomposition: "decompose",
    Show.local: "local_segregation",
    Show.change: "decompose_change",
    Show.modularity: "split_modularity",
}
"""The public function behind each result that is not named like it."""
_IMPLIED_BY = {
    Show.preference: {"by_group"},
    Show.indices: {"index", "numeric", "atkinson"},
    Show.decomposition: {"within", "within_group"},
    Show.local: {"area", "neighbourhood"},
    Show.difference: {"second"},
}
_OF_TIES = {Show.modularity, Show.admissibility}
_FLAGS = {"second": "--against", "normalise": "--unnormalised"}
_OWN = {"table", "edges", "nodes", "weight", "directed", "ends", "header", "against", "against_nodes"}
_OWN |= {"show", "unnormalised", "seed", "format", "out"}
"""The commands' arguments that are not passed on as they are."""


def compute(source: Any, second: Any, arguments: Mapping[str, Any]) -> tuple[Show, pd.DataFrame]:
    """Call the function behind the result asked for, with those of a command's `arguments` that were given."""
    import homophily

    given = {name: value for name, value in arguments.items() if value is not None and value is not False}
    if "regions" in given and not Path(given["regions"]).suffix and not Path(given["regions"]).expanduser().exists():
        raise InputError(
            f"--regions takes a file, and there is no {given['regions']!r}. A column is named by --region."
        )
    options = {name: value for name, value in given.items() if name not in _OWN}
    options |= {"normalise": False} if "unnormalised" in given else {}
    options |= {} if second is None else {"second": second}
    implied = (show for show, names in _IMPLIED_BY.items() if names & options.keys())
    show = given.get("show") or next(implied, Show.segregation)
    if show is Show.preference and "edges" not in given:
        raise InputError("--show preference needs an observed network. Use `homophily network`.")
    if show in _OF_TIES and isinstance(source, str):
        raise InputError(f"--show {show} needs ties, which a table lacks. Give a fit, or use `homophily network`.")
    function = getattr(homophily, _FUNCTIONS.get(show, show.value))
    taken = inspect.signature(function).parameters
    if show is Show.preference and "draws" in options:
        raise InputError("--show preference always gives intervals, and needs no --draws.")
    if stray := sorted(options.keys() - taken.keys()):
        raise InputError(f"{_FLAGS.get(stray[0], '--' + stray[0].replace('_', '-'))} does not apply to --show {show}.")
    if "second" in taken and second is None:
        raise InputError(f"--show {show} needs the second data set, as --against.")
    frame = function(source, **options, **({"rng": given.get("seed")} if "rng" in taken else {}))
    if show is Show.segregation and {"social", "geographical", "total"} <= set(frame["kind"]):
        from homophily.report.sentences import NOT_ADDITIVE

        note(NOT_ADDITIVE.text)
    return show, frame
