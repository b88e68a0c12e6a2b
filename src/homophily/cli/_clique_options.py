"""The options that `cliques`, `generate` and `percolation` share, and how they are read. Nothing heavy is imported."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from homophily.support.errors import InputError

if TYPE_CHECKING:
    from homophily.cliques.model import CliqueModel
    from homophily.data.networks.network import Network


class Base(StrEnum):
    """The base measure of the maximum-entropy family."""

    uniform = "uniform"
    multinomial = "multinomial"


BaseOption = Annotated[Base, typer.Option("--base", help="With 'multinomial', homophily 0 is exactly random mixing.")]
OneGroupOption = Annotated[str | None, typer.Option("--group", metavar="COLUMN", help="The nodes' column of groups.")]
SharesOption = Annotated[
    str | None, typer.Option("--shares", metavar="LIST", help="The model's group shares: 0.6,0.4 or red=0.6,blue=0.4.")
]
HomophilyOption = Annotated[
    str | None, typer.Option("--homophily", metavar="LIST", help="Its homophily by clique size: 2=0.1,6=0.5.")
]
DegreeOption = Annotated[
    str | None, typer.Option("--degree", metavar="LIST", help="Its mean ties per node, by clique size: 2=3,6=3.")
]
DegreeCorrectedOption = Annotated[
    bool, typer.Option(help="Whether a fitted model keeps the network's degrees, or is the paper's.")
]
MaxSizeOption = Annotated[int | None, typer.Option("--max-size", help="Fit the model without larger cliques.")]
MaxCliquesOption = Annotated[
    float | None,
    typer.Option("--max-cliques", metavar="N", help="Refuse a network with more maximal cliques. [default: 1e10]"),
]


def read_number(text: str, option: str) -> float:
    """A number that was typed after an option."""
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{option}: {text.strip()!r} is not a number.") from None


def read_list(text: str, option: str) -> Any:
    """`0.6,0.4` as a list, and `a=0.6,b=0.4` as a dict."""
    items = [item.rpartition("=") for item in text.split(",") if item.strip()]
    values = [read_number(value, option) for _, _, value in items]
    if not any(sign for _, sign, _ in items):
        return values
    named = dict(zip((key.strip() for key, _, _ in items), values, strict=True))
    if "" in named or len(named) < len(items):
        raise InputError(f"{option} needs a different name before each number, as in 2=0.1,6=0.5, not {text!r}.")
    return named


def _by_size(text: str, option: str) -> Any:
    values = read_list(text, option)
    if isinstance(values, dict):
        return {read_number(size, option): value for size, value in values.items()}
    if len(values) != 1 or option == "--degree":
        raise InputError(f"{option} needs a clique size before each number, as in 2=0.1,6=0.5, not {text!r}.")
    return values[0]


def limit(max_cliques: float | None) -> dict[str, Any]:
    """The keyword for a limit that was given."""
    return {} if max_cliques is None else {"max_cliques": max_cliques}


def read_model(
    shares: str | None, homophily: str | None, degree: str | None, base: Base, network: Any, **fitting: Any
) -> CliqueModel:
    """The model that the options describe, or the one fitted to `network`."""
    from homophily.cliques.model import CliqueModel

    if network is not None and not (shares or homophily or degree):
        return CliqueModel.fit(network, base=base.value, **fitting)
    if network is not None or not (shares and homophily and degree):
        raise InputError("Give either a model, with all of --shares, --homophily and --degree, or a network to fit.")
    return CliqueModel(
        shares=read_list(shares, "--shares"),
        homophily=_by_size(homophily, "--homophily"),
        degree=_by_size(degree, "--degree"),
        base=base.value,
    )


def read_ties(file: str, options: dict[str, Any]) -> Network:
    """A static network, read with those of the options that the command has."""
    from homophily.data.networks.network import Network

    if options["layout"] != "ties":
        raise InputError("--ends and --header are for the layout 'ties'. Head the columns of groups or contacts.")
    return Network(
        file, **{name: options.get(name) for name in ("nodes", "weight", "directed", "ends", "header", "missing")}
    )
