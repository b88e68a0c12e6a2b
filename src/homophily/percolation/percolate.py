"""`percolate`: a percolation curve, simulated on any network and beside the theory of a model."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.counting.intervals import mean_interval
from homophily.cliques.model import CliqueModel
from homophily.percolation.keep import Keep, KeepPath, along, read_keeps
from homophily.percolation.on_network import Bonds
from homophily.percolation.thresholds import theory_of
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError
from homophily.support.feedback import progress
from homophily.support.forecast import forecasting
from homophily.support.limits import MOST_CURVE_CELLS, MOST_POINTS
from homophily.support.options import numbers, random_generator, whole
from homophily.support.wording import counted


def percolate(
    network: Any,
    path: KeepPath | Keep | None = None,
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
            By default the column `group`, if there is one. Nodes without a label are left out only where the chances
            depend on the group.
        model: Add this model's theory to the simulation on a network.
        sample: For a model, also simulate, on a new network of so many nodes for each draw.
        draws: The number of simulations to average.
        rng: The seed.

    Returns:
        A row per point: `x`; from simulation `giant` (the largest component's share of the nodes), with several draws
        `low` and `high` (95%, for that mean), `giant_LABEL` (the part of each group in it) and `others` (the mean size
        of the component of a node outside it, which peaks at the threshold); from a model `theory` and `theory_LABEL`.
    """
    count, random = whole(draws, "draws", 1, MOST_POINTS), random_generator(rng)
    is_model = isinstance(network, CliqueModel)
    if (sample is not None and not is_model) or (is_model and not (model is None and group is None)):
        raise InputError("`sample` goes with a CliqueModel, and `model` and `group` go with a Network.")
    model = network if is_model else model
    is_curve = path is None or callable(path)
    xs: Floats = np.zeros(1)
    if is_curve:
        evenly = isinstance(x, int | np.integer)
        xs = np.linspace(0, 1, whole(x, "The number of points", 2, MOST_POINTS)) if evenly else numbers(x, "x").ravel()

    def chances(groups: Any) -> Floats:
        if len(xs) * len(groups) * max(len(groups), count) > MOST_CURVE_CELLS:
            raise InputError(
                f"{counted(len(xs), 'point')} with {counted(len(groups), 'group')} are too many. Merge groups, or ask "
                "for fewer points or draws."
            )
        return along(path, xs, groups) if is_curve else read_keeps([path], groups)

    theory: dict[str, Floats] = {}
    if model is not None:
        branching = theory_of(model)
        overall, reached = map(np.array, zip(*map(branching.largest, chances(model.groups)), strict=True))
        theory = {"theory": overall}
        theory |= {f"theory_{label}": column for label, column in zip(model.groups, reached.T, strict=True)}
    simulated: dict[str, Floats] = {}
    if not is_model or sample is not None:
        networks = (network.sample(sample, rng=random) for _ in range(count)) if is_model else [network]
        order = None if model is None else list(model.groups)
        bonds = (Bonds.read(each, group, chances, order) for each in networks)
        simulated = _simulate(bonds, 1 if is_model else count, count, random)
    return pd.DataFrame(({"x": xs} if is_curve else {}) | simulated | theory)


def _simulate(networks: Iterable[Bonds], draws: int, total: int, rng: np.random.Generator) -> dict[str, Floats]:
    """The columns of `total` simulations, so many `draws` on each network."""
    curves = []
    with progress("Percolating", total) as advance:
        advance = forecasting(total, advance)
        for bonds in networks:
            curves.append(bonds.curves(draws, rng, advance))
    curve, members = np.concatenate(curves), bonds.members
    inside, squares = curve[..., :-1], curve[..., -1]
    giant = inside.sum(axis=-1) / members.sum()
    columns = {"giant": giant.mean(axis=0)}
    if len(curve) > 1:
        ends = mean_interval(columns["giant"], giant.std(axis=0, ddof=1), len(curve))
        columns["low"], columns["high"] = np.clip(ends, 0, 1)
    for place, label in enumerate(bonds.labels):
        columns[f"giant_{label}"] = inside[..., place].mean(axis=0) / (members[place] or np.nan)
    return columns | {"others": (squares / np.maximum(members.sum() - inside.sum(axis=-1), 1)).mean(axis=0)}
