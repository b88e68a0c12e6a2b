"""What `segregation` and `network` share: the choice of a result, and its options. This imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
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
    mixing = "mixing"
    decomposition = "decomposition"
    local = "local"
    difference = "difference"
    change = "change"
    modularity = "modularity"
    admissibility = "admissibility"


def _texts(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help)


Texts = list[str] | None
ShowOption = Annotated[
    Show | None,
    typer.Option(
        "--show",
        metavar="RESULT",
        help=f"{', '.join(Show)}. By default segregation, or the one that the other options belong to.",
    ),
]
JointOption = Annotated[bool, typer.Option("--joint", help="Cross the --group columns into one variable.")]
KindOption = Annotated[
    Texts, _texts("--kind", "NAME", "Only total, social, geographical or residential. Repeat it for several.")
]
DivergenceOption = Annotated[
    Texts,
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
    Texts, _texts("--order", "GROUP", "For ordered groups: repeat it for each, from lowest to highest.")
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
    Texts,
    _texts("--index", "NAME", "A classic index, such as D, gini, isolation or assortativity. Repeat it for several."),
]
AtkinsonOption = Annotated[
    float | None, _texts("--atkinson", "SHAPE", "The shape of Atkinson's index.  [default: 0.5]")
]
RegionsOption = Annotated[
    str | None, _texts("--regions", "FILE", "A table of region ids, with lat and lon or with larger areas.")
]
WithinOption = Annotated[Texts, _texts("--within", "COLUMN", "Decompose by these areas, from the largest down.")]
WithinGroupOption = Annotated[
    Texts, _texts("--within-group", "COLUMN", "Decompose by these coarser groups or other variables.")
]
PairsOption = Annotated[bool, typer.Option("--pairs", help="With --within-group, add a row for each pair.")]
AreaOption = Annotated[str | None, _texts("--area", "COLUMN", "Give local scores for these larger areas.")]
NeighbourhoodOption = Annotated[
    int | None, _texts("--neighbourhood", "N", "Give local scores inside each region's N nearest.")
]


@dataclass(frozen=True)
class _Result:
    function: str
    options: tuple[str, ...]
    implied_by: tuple[str, ...] = ()


_DIVERGENCE, _RANDOM = ("divergence", "distance", "order"), ("draws", "rng")
_RESULTS = {
    Show.segregation: _Result("segregation", (*_DIVERGENCE, *_RANDOM, "normalise", "distribution", "space", "null")),
    Show.indices: _Result(
        "indices", ("index", "numeric", "order", "atkinson", *_RANDOM), ("index", "numeric", "atkinson")
    ),
    Show.mixing: _Result("mixing", _RANDOM),
    Show.decomposition: _Result("decompose", ("within", "within_group", "pairs", *_RANDOM), ("within", "within_group")),
    Show.local: _Result(
        "local_segregation", ("area", "neighbourhood", *_DIVERGENCE, *_RANDOM), ("area", "neighbourhood")
    ),
    Show.difference: _Result("difference", ("second", "normalise", *_DIVERGENCE, *_RANDOM), ("second",)),
    Show.change: _Result("decompose_change", ("second", *_RANDOM)),
    Show.modularity: _Result("split_modularity", _RANDOM),
    Show.admissibility: _Result("admissibility", ()),
}
_FLAGS = {"second": "--against", "normalise": "--unnormalised"}
_OF_RESULTS = {name for result in _RESULTS.values() for name in result.options}


def compute(source: Any, second: Any, arguments: Mapping[str, Any]) -> tuple[Show, pd.DataFrame]:
    """Call the function behind the result asked for.

    `arguments` are a command's own. Those named like an option of the function are passed on, if they were given.
    """
    import homophily
    from homophily.api._measures.selection import Selection

    given = {name: value for name, value in arguments.items() if value is not None and value is not False}
    if "regions" in given and not Path(given["regions"]).suffix and not Path(given["regions"]).expanduser().exists():
        raise InputError(
            f"--regions takes a file, and there is no {given['regions']!r}. A column is named by --region."
        )
    given |= {"normalise": False} if "unnormalised" in given else {}
    given |= {} if second is None else {"second": second}
    implied = (show for show, result in _RESULTS.items() if given.keys() & set(result.implied_by))
    show = given.get("show") or next(implied, Show.segregation)
    result = _RESULTS[show]
    if stray := sorted(given.keys() & _OF_RESULTS - set(result.options)):
        raise InputError(f"{_FLAGS.get(stray[0], '--' + stray[0].replace('_', '-'))} does not apply to --show {show}.")
    if "second" in result.options and second is None:
        raise InputError(f"--show {show} needs the second data set, as --against.")
    given["rng"] = given.get("seed")
    taken = (*result.options, *(option.name for option in fields(Selection)))
    frame = getattr(homophily, result.function)(source, **{name: given[name] for name in taken if name in given})
    if show is Show.segregation and {"social", "geographical", "total"} <= set(frame["kind"]):
        note("social and geographical do not add up to total, and social can exceed it.")
    return show, frame
