"""Bond percolation on the clique model in theory, and on any network by simulation."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from homophily.api._arguments import generator, numbers
from homophily.api._percolation.keep import Keep, Path, along, read_keeps, require_path
from homophily.api._percolation.theory import theory_of, thresholds
from homophily.api.clique_model import CliqueModel, require_model
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.options import whole

MOST_CELLS = 1_000_000
"""The most cells of a grid of thresholds, and the most points of a curve."""


def spectral_radius(model: CliqueModel, keep: Keep = 1.0) -> float:
    """The factor by which the nodes reached grow from one clique to the next. Above 1 there is a giant component.

    It is the leading eigenvalue of the matrix B of Rizi et al., equation (20).

    Args:
        model: The network model.
        keep: The chance to keep a tie: a number, a symmetric matrix with a row for each of `model.groups`, or a frame
            labelled by them. `{"within": ..., "across": ...}` gives one of these to the ties within cliques of three or
            more, and another to the rest.

    Examples:
        >>> round(spectral_radius(CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4.0}), 0.5), 6)
        2.0
    """
    return float(theory_of(model).radius(read_keeps([keep], model.groups), np.zeros(1, int))[0])


def percolation_threshold(model: CliqueModel, path: Path | None = None) -> float:
    """The first x in [0, 1] at which the network has a giant component.

    Args:
        model: The network model.
        path: A function from x to the chances to keep a tie (see `spectral_radius`). It need not rise. By default
            every tie is kept with chance x.

    Returns:
        The threshold; 0 if the network percolates from the start, and `inf` if it never does. A note says so too.

    Examples:
        >>> round(percolation_threshold(CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4.0})), 6)
        0.25
    """
    require_model(model)
    threshold = float(thresholds(model, [model.layers()], [require_path(path)])[0, 0])
    if threshold == 0:
        note("There is no threshold: the network percolates already at x = 0.")
    elif threshold == np.inf:
        note("There is no threshold: the network percolates at no x from 0 to 1.")
    return threshold


def status_of(threshold: Floats) -> np.ndarray:
    """What each threshold says, in a word."""
    cases = [np.isnan(threshold), threshold == 0, threshold == np.inf]
    return np.select(cases, ["infeasible", "always", "never"], "threshold")


def threshold_grid(
    model: CliqueModel,
    path: Path | None = None,
    *,
    homophily: Mapping[int, Sequence[float]] | None = None,
    parameters: Mapping[str, Sequence[float]] | None = None,
) -> pd.DataFrame:
    """Thresholds for every combination of homophilies, and of a path's own parameters (Rizi et al., Fig. 4).

    Args:
        model: The network model, which gives all that is not varied.
        path: See `percolation_threshold`.
        homophily: The values of h_c to try, by clique size.
        parameters: The values to try for keyword arguments of `path`, by name.

    Returns:
        A row per combination, the last key varying fastest: `homophily_SIZE` for each size, each parameter, the overall
        `homophily`, `threshold`, and `status`. That is `threshold`, `always` (percolates at x = 0), `never`, or
        `infeasible` (no network has these homophilies, and the threshold is missing).
    """
    require_model(model)
    sizes, own = _axes(homophily, "homophily"), _axes(parameters, "parameters")
    if not set(sizes) <= set(model.degree):
        raise InputError(f"The grid varies the sizes {list(sizes)}, but the model has {list(model.degree)}.")
    names = [*(f"homophily_{size}" for size in sizes), *own]
    if not names or (own and path is None) or {"homophily", "threshold", "status"} & set(own):
        raise InputError(
            "A grid needs `homophily`, such as {2: [0, 0.5], 4: [0, 0.5]}, or a path with `parameters`, which cannot "
            "be named homophily, threshold or status."
        )
    whole(prod(map(len, [*sizes.values(), *own.values()])), "The number of cells", 1, MOST_CELLS)
    laws = {}
    for size, values in sizes.items():
        for value in values:
            with suppress(InputError):
                laws[size, value] = model.law(size, value)
    cells = [dict(zip(sizes, values, strict=True)) for values in product(*sizes.values())]
    feasible = [row for row, cell in enumerate(cells) if all(item in laws for item in cell.items())]
    variants = [model.layers({size: laws[size, value] for size, value in cells[row].items()}) for row in feasible]
    paths = [partial(require_path(path), **dict(zip(own, values, strict=True))) for values in product(*own.values())]
    found = np.full((len(cells), len(paths)), np.nan)
    if variants:
        found[feasible] = thresholds(model, variants, paths)
    overall = np.array([list((model.homophily | cell).values()) for cell in cells]) @ model.weights
    frame = pd.DataFrame(product(*sizes.values(), *own.values()), columns=names)
    return frame.assign(homophily=overall.repeat(len(paths)), threshold=found.ravel(), status=status_of(found.ravel()))


def _axes(axes: Any, name: str) -> dict[Any, list[float]]:
    if not isinstance(axes, Mapping | None):
        raise InputError(f"`{name}` must be a dict of the values to try, not {axes!r}.")
    return {
        key: numbers(values, f"The values of {name}[{key!r}]").ravel().tolist() for key, values in (axes or {}).items()
    }


def giant_component(model: CliqueModel, keep: Keep = 1.0, *, by_group: bool = False) -> float | pd.DataFrame:
    """The share of all nodes in the largest component of an infinite network, after percolation.

    Args:
        model: The network model.
        keep: See `spectral_radius`.
        by_group: Return a frame of `group`, its `share` of the nodes, and `giant`: the part of it in the component.

    Examples:
        >>> round(giant_component(CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4.0}), 0.5), 4)
        0.7968
    """
    reached = theory_of(model).giants(read_keeps([keep], model.groups)[0])[0]
    if by_group:
        return pd.DataFrame({"group": model.groups.to_flat_index(), "share": model.shares, "giant": reached})
    return float(reached @ model.shares)


def percolate(
    network: Any,
    path: Path | Keep | None = None,
    *,
    x: int | Sequence[float] = 51,
    group: str | None = None,
    model: CliqueModel | None = None,
    sample: int | None = None,
    draws: int = 1,
    rng: Seed = None,
) -> pd.DataFrame:
    """The size of the largest component along a path, by simulation and in theory.

    A tie of weight w, or one listed w times, has w chances to be kept. A tie is `within` a clique if its ends have a
    common neighbour.

    Args:
        network: A `Network` to simulate on, or a `CliqueModel` for its theory.
        path: See `percolation_threshold`. Chances that are no function give one row.
        x: The points, or how many to space evenly from 0 to 1.
        group: The column of the network's groups, whose labels are in natural order unless `model` gives another.
            Nodes without a label are dropped. By default the column `group`, if there is one.
        model: Add this model's theory to the simulation on a network.
        sample: For a model, also simulate, on a new network of so many nodes for each draw.
        draws: The number of simulations to average.
        rng: The seed.

    Returns:
        A row per point: `x`; from simulation `giant` (the largest component's share of the nodes), with several draws
        `low` and `high` (95%, for that mean), `giant_LABEL` (the part of each group in it) and `others` (the mean size
        of the component of a node outside it, which peaks at the threshold); from a model `theory` and `theory_LABEL`.
    """
    count, random = whole(draws, "draws", 1, MOST_CELLS), generator(rng)
    is_model = isinstance(network, CliqueModel)
    if (sample is not None and not is_model) or (is_model and not (model is None and group is None)):
        raise InputError("`sample` goes with a CliqueModel, and `model` and `group` go with a Network.")
    model = network if is_model else model
    is_curve = path is None or callable(path)
    xs: Floats = np.zeros(1)
    if is_curve:
        evenly = isinstance(x, int | np.integer)
        xs = np.linspace(0, 1, whole(x, "The number of points", 2, MOST_CELLS)) if evenly else numbers(x, "x").ravel()

    def chances(groups: Any) -> Floats:
        return along(path, xs, groups) if is_curve else read_keeps([path], groups)

    theory: dict[str, Floats] = {}
    if model is not None:
        branching = theory_of(model)
        reached = np.array([branching.giants(keep)[0] for keep in chances(model.groups)])
        theory = {"theory": reached @ model.shares}
        theory |= {f"theory_{label}": column for label, column in zip(model.groups, reached.T, strict=True)}
    simulated: dict[str, Floats] = {}
    if not is_model or sample is not None:
        from homophily.api._percolation.curves import simulate

        networks = (network.sample(sample, rng=random) for _ in range(count)) if is_model else [network]
        simulated = simulate(networks, group, model, chances, len(xs), (count, 1) if is_model else (1, count), random)
    return pd.DataFrame(({"x": xs} if is_curve else {}) | simulated | theory)
