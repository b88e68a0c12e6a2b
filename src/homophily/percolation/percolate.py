"""`percolate`: a percolation curve, simulated on any network and beside the theory of a model."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.counting.intervals import mean_interval
from homophily.cliques.model import CliqueModel
from homophily.data.ids import find_groups
from homophily.data.networks.network import Network
from homophily.percolation.keep import Keep, KeepPath, along, read_keeps
from homophily.percolation.theory.branching import ACROSS, WITHIN
from homophily.percolation.thresholds import theory_of
from homophily.support.arrays import Floats, Ints, Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import note, progress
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
        return along(path, xs, groups) if is_curve else read_keeps([path], groups)

    theory: dict[str, Floats] = {}
    if model is not None:
        branching = theory_of(model)
        reached = np.array([branching.giants(keep)[0] for keep in chances(model.groups)])
        theory = {"theory": reached @ model.shares}
        theory |= {f"theory_{label}": column for label, column in zip(model.groups, reached.T, strict=True)}
    simulated: dict[str, Floats] = {}
    if not is_model or sample is not None:
        networks = (network.sample(sample, rng=random) for _ in range(count)) if is_model else [network]
        simulated = _simulate(networks, group, model, chances, len(xs), (count, 1) if is_model else (1, count), random)
    return pd.DataFrame(({"x": xs} if is_curve else {}) | simulated | theory)


def _simulate(
    networks: Iterable[Any],
    group: str | None,
    model: CliqueModel | None,
    chances: Callable[[Any], Floats],
    points: int,
    draws: tuple[int, int],
    rng: np.random.Generator,
) -> dict[str, Floats]:
    """`draws` is the number of networks, and of simulations on each. `chances` gives the keep array for some labels."""
    from homophily.percolation.simulation.sweep import TypedTies, simulate_curves

    curves = []
    with progress("Percolating", draws[0] * draws[1]) as advance:
        for given in networks:
            network = given if isinstance(given, Network) else Network(given)
            codes, labels = _groups(network, group, model)
            groups = max(len(labels), 1)
            if points * groups * max(groups, draws[0] * draws[1]) > MOST_CURVE_CELLS:
                raise InputError(
                    f"{counted(points, 'point')} with {counted(groups, 'group')} are too many. Merge groups, or ask "
                    "for fewer points or draws."
                )
            keep = chances(labels or ["everybody, as no `group` is named"])
            ties = TypedTies(*_ties(network, codes, groups, keep), groups)
            curves.append(simulate_curves(ties, keep.reshape(points, -1), draws[1], rng, advance))
    curve, members = np.concatenate(curves), np.bincount(ties.codes, minlength=groups)
    inside, squares = curve[..., :-1], curve[..., -1]
    giant = inside.sum(axis=-1) / members.sum()
    columns = {"giant": giant.mean(axis=0)}
    if len(curve) > 1:
        ends = mean_interval(columns["giant"], giant.std(axis=0, ddof=1), len(curve))
        columns["low"], columns["high"] = np.clip(ends, 0, 1)
    for place, label in enumerate(labels):
        columns[f"giant_{label}"] = inside[..., place].mean(axis=0) / (members[place] or np.nan)
    return columns | {"others": (squares / np.maximum(members.sum() - inside.sum(axis=-1), 1)).mean(axis=0)}


def _groups(network: Network, group: str | None, model: CliqueModel | None) -> tuple[Ints, list[Any]]:
    """Each node's group, -1 for none, and the labels. Without a column of groups, all are 0 and there is no label."""
    if group is None and model is None and "group" not in network.nodes.columns[1:]:
        return np.zeros(len(network.nodes), np.int32), []
    codes, labels = network.labels(group or "group")
    if model is None:
        return codes, list(labels)
    return np.append(find_groups(labels, model.groups, network.source), -1)[codes], list(model.groups)


def _ties(network: Network, codes: Ints, groups: int, keep: Floats) -> tuple[Ints, Ints, Floats | None, Ints]:
    """The ends, type and weight of each tie among the nodes with a label, and those nodes' groups."""
    ends: Ints = network.edges.astype(np.int32)
    weights, labelled = network.weights, codes >= 0
    if not labelled.any():
        raise UndefinedError(f"{network.source} has no nodes with a label.")
    if network.directed:
        note(f"{network.source} is directed. A tie in either direction, or in both, is one undirected tie.")
        ends, weights = _undirected(ends, weights, len(codes))
    if not labelled.all() or weights is not None:
        if not labelled.all():
            note(f"{network.source}: left out {counted(np.count_nonzero(~labelled), 'node')} without a label.")
        used = labelled[ends].all(axis=1) & (True if weights is None else weights > 0)
        ends, codes = (np.cumsum(labelled, dtype=np.int32) - 1)[ends[used]], codes[labelled]
        weights = None if weights is None else weights[used]
    codes = codes.astype(np.int32)
    at_ends = codes.take(ends)
    kinds = at_ends[:, 0] * groups + at_ends[:, 1]
    if not np.array_equal(keep[:, WITHIN], keep[:, ACROSS]):
        from homophily.percolation.simulation.triangles import in_triangle

        kinds[~in_triangle(ends, len(codes))] += ACROSS * groups**2
    return np.ascontiguousarray(ends), kinds, weights, codes


def _undirected(ends: Ints, weights: Floats | None, nodes: int) -> tuple[Ints, Floats]:
    """Each pair once, with the weight of its heavier direction."""
    from scipy import sparse

    arcs = sparse.csr_array((np.ones(len(ends)) if weights is None else weights, ends.T), shape=(nodes, nodes))
    ties = sparse.triu(arcs.maximum(arcs.T), 1, format="coo")
    return np.column_stack(ties.coords).astype(np.int32), ties.data
