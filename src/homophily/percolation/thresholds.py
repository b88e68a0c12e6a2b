"""Thresholds and the giant component of bond percolation: in theory for a model, and simulated for a network."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from homophily.cliques.model import CliqueModel, require_model
from homophily.percolation.keep import Keep, KeepPath, along, read_keeps, require_path
from homophily.percolation.on_network import (
    Bonds,
    read_draws,
    read_network,
    seed_of,
    simulated_giant,
    simulated_threshold,
)
from homophily.percolation.theory.branching import CRITICAL, Branching
from homophily.percolation.theory.crossing import SCAN, first_positive
from homophily.support.arrays import Floats, Ints, Seed
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.limits import MOST_POINTS
from homophily.support.options import flag, numbers, whole

if TYPE_CHECKING:
    from homophily.percolation.theory.role_branching import RoleBranching
    from homophily.percolation.theory.transmission import Transmission


def spectral_radius(
    model: Any, keep: Keep = 1.0, *, group: str | None = None, draws: int | None = None, rng: Seed = None
) -> float:
    """The factor by which the nodes reached grow from one clique to the next. Above 1 there is a giant component.

    It is the leading eigenvalue of the matrix B of Rizi et al., equation (20). On a network it is the simulated factor
    from one tie to the next, which crosses 1 at the threshold too.

    Args:
        model: A `CliqueModel` for its theory, or a `Network` to simulate on.
        keep: The chance to keep a tie: a number, a symmetric matrix with a row for each of `model.groups`, or a frame
            labelled by them. `{"within": ..., "across": ...}` gives one of these to the ties within cliques of three or
            more, and another to the rest.
        group: A network's column of groups, whose labels are in natural order.
        draws: The number of simulations on a network.
        rng: Their seed.

    Examples:
        >>> round(spectral_radius(CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4.0}), 0.5), 6)
        2.0
    """
    if not _is_model(model, group, draws):
        return _simulated_radius(model, keep, group, draws, rng)
    return float(theory_of(model).radius(read_keeps([keep], model.groups), np.zeros(1, int))[0])


def _simulated_radius(network: Any, keep: Keep, group: str | None, draws: int | None, rng: Seed) -> float:
    from homophily.percolation.simulation.arcs import Arcs, Types
    from homophily.percolation.simulation.growth import OUTBREAKS, early_growth

    bonds = Bonds.read(network, group, lambda labels: read_keeps([keep], labels))
    arcs = Arcs.of(bonds.ends, len(bonds.codes), bonds.weights, False, bonds.scopes)
    chances = bonds.padded(bonds.keep)[0]
    return early_growth(arcs, Types(bonds.codes), chances, read_draws(draws, OUTBREAKS), seed_of(rng))


def percolation_threshold(
    model: Any, path: KeepPath | None = None, *, group: str | None = None, draws: int | None = None, rng: Seed = None
) -> float:
    """The first x in [0, 1] at which the network has a giant component.

    Args:
        model: A `CliqueModel` or a `Network`, with `group`, `draws` and `rng` as for `spectral_radius`.
        path: A function from x to the chances to keep a tie (see `spectral_radius`). It need not rise. By default
            every tie is kept with chance x.

    Returns:
        The threshold; 0 if the network percolates from the start, and `inf` if it never does. A note says so too.

    Examples:
        >>> round(percolation_threshold(CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4.0})), 6)
        0.25
    """
    if _is_model(model, group, draws):
        threshold = float(find_thresholds(model, [model.layers()], [require_path(path)])[0, 0])
    else:
        threshold = simulated_threshold(model, path, group=group, draws=draws, rng=rng)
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
    model: Any,
    path: KeepPath | None = None,
    *,
    homophily: Mapping[int, Sequence[float]] | None = None,
    parameters: Mapping[str, Sequence[float]] | None = None,
    group: str | None = None,
    draws: int | None = None,
    rng: Seed = None,
) -> pd.DataFrame:
    """Thresholds for every combination of homophilies, and of a path's own parameters (Rizi et al., Fig. 4).

    Args:
        model: A `CliqueModel`, which gives all that is not varied. Or a `Network`, with `group`, `draws` and `rng` as
            for `spectral_radius`: its homophily cannot be varied, and has no column.
        path: See `percolation_threshold`.
        homophily: The values of h_c to try, by clique size.
        parameters: The values to try for keyword arguments of `path`, by name.

    Returns:
        A row per combination, the last key varying fastest: `homophily_SIZE` for each size, each parameter, the overall
        `homophily`, `threshold`, and `status`. That is `threshold`, `always` (percolates at x = 0), `never`, or
        `infeasible` (no network has these homophilies, and the threshold is missing).
    """
    is_model = _is_model(model, group, draws)
    sizes, own = _axes(homophily, "homophily"), _axes(parameters, "parameters")
    if sizes and not is_model:
        raise InputError("A network's homophily cannot be varied. Vary that of CliqueModel.fit(network, group=...).")
    if sizes and not set(sizes) <= set(model.degree):
        raise InputError(f"The grid varies the sizes {list(sizes)}, but the model has {list(model.degree)}.")
    names = [*(f"homophily_{size}" for size in sizes), *own]
    if not names or (own and path is None) or {"homophily", "threshold", "status"} & set(own):
        raise InputError(
            "A grid needs `homophily`, such as {2: [0, 0.5], 4: [0, 0.5]}, or a path with `parameters`, which cannot "
            "be named homophily, threshold or status."
        )
    whole(prod(map(len, [*sizes.values(), *own.values()])), "The number of cells", 1, MOST_POINTS)
    paths = [partial(require_path(path), **dict(zip(own, values, strict=True))) for values in product(*own.values())]
    frame = pd.DataFrame(product(*sizes.values(), *own.values()), columns=names)
    if not is_model:
        network, seed = read_network(model), seed_of(rng)
        found = np.array([simulated_threshold(network, each, group=group, draws=draws, rng=seed) for each in paths])
        return frame.assign(threshold=found, status=status_of(found))
    laws = {}
    for size, values in sizes.items():
        for value in values:
            with suppress(InputError):
                laws[size, value] = model.law(size, value)
    cells = [dict(zip(sizes, values, strict=True)) for values in product(*sizes.values())]
    feasible = [row for row, cell in enumerate(cells) if all(item in laws for item in cell.items())]
    variants = [model.layers({size: laws[size, value] for size, value in cells[row].items()}) for row in feasible]
    found = np.full((len(cells), len(paths)), np.nan)
    if variants:
        found[feasible] = find_thresholds(model, variants, paths)
    overall = np.array([list((model.homophily | cell).values()) for cell in cells]) @ model.weights
    return frame.assign(homophily=overall.repeat(len(paths)), threshold=found.ravel(), status=status_of(found.ravel()))


def _axes(axes: Any, name: str) -> dict[Any, list[float]]:
    if not isinstance(axes, Mapping | None):
        raise InputError(f"`{name}` must be a dict of the values to try, not {axes!r}.")
    return {
        key: numbers(values, f"The values of {name}[{key!r}]").ravel().tolist() for key, values in (axes or {}).items()
    }


def giant_component(
    model: Any,
    keep: Keep = 1.0,
    *,
    by_group: bool = False,
    group: str | None = None,
    draws: int | None = None,
    rng: Seed = None,
) -> float | pd.DataFrame:
    """The share of all nodes in the largest component, after percolation.

    Args:
        model: A `CliqueModel`, for an infinite network. Or a `Network`, for the mean of simulations on it, with
            `group`, `draws` and `rng` as for `spectral_radius`.
        keep: See `spectral_radius`.
        by_group: Return a frame of `group`, its `share` of the nodes, and `giant`: the part of it in the component.

    Examples:
        >>> round(giant_component(CliqueModel(shares=[0.5, 0.5], homophily=0, degree={2: 4.0}), 0.5), 4)
        0.7968
    """
    if not _is_model(model, group, draws):
        return simulated_giant(model, keep, group=group, by_group=by_group, draws=draws, rng=rng)
    share, reached = theory_of(model).largest(read_keeps([keep], model.groups)[0])
    if flag(by_group, "by_group"):
        return pd.DataFrame({"group": model.groups.to_flat_index(), "share": model.shares, "giant": reached})
    return share


def _is_model(source: Any, group: str | None, draws: int | None) -> bool:
    if isinstance(source, CliqueModel) and (group is not None or draws is not None):
        raise InputError("`group` and `draws` go with a Network. A CliqueModel has its groups, and an exact theory.")
    return isinstance(source, CliqueModel)


def theory_of(model: CliqueModel, variants: Sequence[Sequence[Any]] | None = None) -> Branching | RoleBranching:
    """The branching process of a model, or of several `variants` of its layers."""
    require_model(model)
    variants = variants or [model.layers()]
    if model.is_papers:
        return Branching(model.shares, variants)
    from homophily.percolation.theory.role_branching import RoleBranching

    return RoleBranching([model.roles(layers) for layers in variants], len(model.groups))


def transmission_of(
    model: CliqueModel, statuses: Floats | None = None, unlabelled: Floats | None = None
) -> Transmission:
    """The theory of outbreaks on any model, for chances that may differ by direction.

    `statuses` [group, status] splits each group at random, as `np.column_stack([1 - coverage, coverage])` does into
    unvaccinated and vaccinated, and `unlabelled` [status] splits the people whom a fitted model has without a label.
    The result has `reproduction_number`, `final_size` and `outbreak_chance`, and `people` and `cases` for everybody.
    """
    from homophily.percolation.theory.transmission import Transmission

    require_model(model)
    return Transmission(model.roles(), np.ones((len(model.groups), 1)) if statuses is None else statuses, unlabelled)


def find_thresholds(model: CliqueModel, variants: Sequence[Sequence[Any]], paths: Sequence[KeepPath]) -> Floats:
    """[variant, path] The threshold of each variant of a model's layers along each path."""
    theory = theory_of(model, variants)

    def excess(xs: Floats, which: Ints) -> Floats:
        variant, path = np.divmod(which, len(paths))
        keeps = [paths[own](x) for own, x in zip(path.tolist(), xs.tolist(), strict=True)]
        return theory.radius(read_keeps(keeps, model.groups, xs), variant) - CRITICAL

    # The radius rises with every chance, so a path on which none falls crosses 1 once at most.
    rising = [(np.diff(along(path, SCAN, model.groups), axis=0) >= 0).all() for path in paths]
    found = first_positive(excess, len(variants) * len(paths), SCAN[[0, -1]] if all(rising) else SCAN)
    return np.round(found, 10).reshape(len(variants), len(paths))
