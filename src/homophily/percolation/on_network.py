"""Bond percolation on a given network, by simulation: its curve, its threshold and its largest component."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.ids import find_groups
from homophily.data.networks.network import Network
from homophily.data.networks.nodes import People
from homophily.percolation.keep import Keep, KeepPath, along, read_keeps
from homophily.percolation.theory.branching import ACROSS, WITHIN
from homophily.support.arrays import Floats, Ints, Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import Advance, note, progress
from homophily.support.forecast import forecasting
from homophily.support.limits import MOST_CURVE_CELLS, MOST_POINTS
from homophily.support.options import flag, random_generator, whole
from homophily.support.wording import counted

_SCAN = np.linspace(0, 1, 33)


def simulated_threshold(
    network: Any, path: KeepPath | None = None, *, group: str | None = None, draws: int | None = None, rng: Seed = None
) -> float:
    """The first x in [0, 1] at which components grown from random nodes of a network start to multiply.

    That is where a node reached early leads on to one more, on average: see `simulation.growth`. The result is 0 if
    that is so from the start, and `inf` if it never is. `draws` is the number of components grown at each x.
    """
    from homophily.percolation.simulation.arcs import Arcs, Types
    from homophily.percolation.simulation.growth import OUTBREAKS, early_growth, first_crossing

    count, seed = read_draws(draws, OUTBREAKS), seed_of(rng)
    bonds = Bonds.read(network, group, lambda labels: along(path, _SCAN, labels))
    arcs, types = Arcs.of(bonds.ends, len(bonds.codes), bonds.weights, False, bonds.scopes), Types(bonds.codes)

    def excess(x: float) -> float:
        return early_growth(arcs, types, bonds.padded(along(path, np.array([x]), bonds.named))[0], count, seed) - 1

    rising = (np.diff(bonds.keep, axis=0) >= 0).all()
    return first_crossing(excess, _SCAN[[0, -1]] if rising else _SCAN)


def simulated_giant(
    network: Any,
    keep: Keep = 1.0,
    *,
    group: str | None = None,
    by_group: bool = False,
    draws: int | None = None,
    rng: Seed = None,
) -> float | pd.DataFrame:
    """The mean share of a network's nodes in its largest component, after percolation.

    With `by_group`, a frame of `group`, its `share` of the nodes, and `giant`: the part of it in the component.
    """
    from homophily.percolation.simulation.reach import usual_draws

    by_group, bonds = flag(by_group, "by_group"), Bonds.read(network, group, lambda labels: read_keeps([keep], labels))
    if by_group and not bonds.labels:
        raise InputError("`by_group` needs `group`, the nodes' column of groups.")
    count = read_draws(draws, usual_draws(len(bonds.ends)))
    with progress("Percolating", count) as advance:
        inside = bonds.curves(count, random_generator(rng), forecasting(count, advance))[:, 0, :-1].mean(axis=0)
    if not by_group:
        return float(inside.sum() / len(bonds.codes))
    members = bonds.members[: len(bonds.labels)]
    giant = inside[: len(members)] / np.where(members > 0, members, np.nan)
    return pd.DataFrame({"group": bonds.labels, "share": members / len(bonds.codes), "giant": giant})


def read_draws(draws: int | None, usual: int) -> int:
    """The number of simulations that was asked for, or else the usual one."""
    return usual if draws is None else whole(draws, "draws", 1, MOST_POINTS)


def seed_of(rng: Seed) -> int:
    """One number from which a simulation can be run again and again with the same luck."""
    return int(random_generator(rng).integers(2**63))


def read_network(network: Any) -> Network:
    """A `Network`, or what one is made from."""
    if isinstance(network, People) and not isinstance(network, Network):
        raise InputError(f"This needs a static Network, which {network.source} is not. See `outbreak` for contacts.")
    return network if isinstance(network, Network) else Network(network)


def read_groups(people: People, group: str | None, order: Sequence[Any] | None = None) -> tuple[Ints, list[Any]]:
    """Each person's group, and the labels, perhaps in a given `order`. Who has no label gets the code after the last.

    Without `group` the column `group` is taken, and if there is none, nobody has a label.
    """
    if group is None and order is None and "group" not in people.nodes.columns[1:]:
        return np.zeros(len(people.nodes), np.int32), []
    if isinstance(group, list | tuple):
        raise InputError("`group` is one column here. To cross several, join them into one.")
    codes, labels = people.labels(group or "group")
    if not len(labels):
        raise UndefinedError(f"{people.source} has no nodes with a label in {group or 'group'!r}.")
    places = np.arange(len(labels)) if order is None else find_groups(labels, order, people.source)
    ordered = list(labels if order is None else order)
    return np.append(places, len(ordered)).astype(np.int32)[codes], ordered


@dataclass(frozen=True)
class Bonds:
    """A network as bond percolation takes it: undirected, and with the chances to keep each kind of tie.

    Attributes:
        ends: [m, 2] int32 node numbers.
        weights: [m] or None.
        scopes: [m] `WITHIN` or `ACROSS`, or None where that makes no difference.
        codes: [n] Each node's place in `labels`, or the place after the last if it has no label.
        labels: The groups.
        keep: [point, 2, label, label] The chances.
    """

    ends: Ints
    weights: Floats | None
    scopes: Ints | None
    codes: Ints
    labels: list[Any]
    keep: Floats

    @classmethod
    def read(
        cls, given: Any, group: str | None, chances: Callable[[Any], Floats], order: Sequence[Any] | None = None
    ) -> Bonds:
        """`chances` gives the keep array for some labels. Where it differs by group, nodes without one are left out."""
        network = read_network(given)
        codes, labels = read_groups(network, group, order)
        if not len(codes):
            raise UndefinedError(f"{network.source} has no nodes.")
        if len(_SCAN) * len(labels) ** 2 > MOST_CURVE_CELLS:
            raise InputError(f"{counted(len(labels), 'group')} are too many for percolation. Merge some.")
        ends: Ints = network.edges.astype(np.int32)
        keep, weights = chances(_named(labels)), network.weights
        if network.directed:
            note(f"{network.source} is directed. A tie in either direction, or in both, is one undirected tie.")
            ends, weights = _undirected(ends, weights, len(codes))
        if weights is not None:
            ends, weights = ends[weights > 0], weights[weights > 0]
        labelled = codes < len(labels)
        if not labelled.all() and (keep != keep[..., :1, :1]).any():
            left_out = counted(np.count_nonzero(~labelled), "node")
            note(f"{network.source}: left out {left_out} without a label, as the chances depend on the group.")
            used = labelled[ends].all(axis=1)
            ends, codes = (np.cumsum(labelled, dtype=np.int32) - 1)[ends[used]], codes[labelled]
            weights = None if weights is None else weights[used]
        scopes = None
        if not np.array_equal(keep[:, WITHIN], keep[:, ACROSS]):
            from homophily.percolation.simulation.triangles import in_triangle

            scopes = np.where(in_triangle(ends, len(codes)), WITHIN, ACROSS).astype(np.int32)
        return cls(np.ascontiguousarray(ends), weights, scopes, codes, labels, keep)

    @property
    def named(self) -> list[Any]:
        """The labels for which chances are given."""
        return _named(self.labels)

    @property
    def members(self) -> Ints:
        """The number of nodes with each code."""
        return np.bincount(self.codes, minlength=len(self.labels) + 1)

    def padded(self, keep: Floats) -> Floats:
        """Chances with a row and column for the nodes without a label, which remain only if all groups are alike."""
        return np.pad(keep, [(0, 0), (0, 0), (0, 1), (0, 1)], mode="edge") if self.labels else keep

    def curves(self, draws: int, rng: np.random.Generator, advance: Advance) -> Floats:
        """[draw, point, code + 1] The nodes in the largest component, and last the other components' squared sizes."""
        from homophily.percolation.simulation.sweep import TypedTies, simulate_curves

        points, codes = len(self.keep), len(self.labels) + 1
        at_ends = self.codes.take(self.ends)
        kinds = at_ends[:, 0] * codes + at_ends[:, 1]
        if self.scopes is not None:
            kinds += self.scopes * codes**2
        ties = TypedTies(self.ends, kinds, self.weights, self.codes, codes)
        return simulate_curves(ties, self.padded(self.keep).reshape(points, -1), draws, rng, advance)


def _named(labels: list[Any]) -> list[Any]:
    return labels or ["everybody, as no `group` is named"]


def _undirected(ends: Ints, weights: Floats | None, nodes: int) -> tuple[Ints, Floats]:
    """Each pair once, with the weight of its heavier direction."""
    from scipy import sparse

    arcs = sparse.csr_array((np.ones(len(ends)) if weights is None else weights, ends.T), shape=(nodes, nodes))
    ties = sparse.triu(arcs.maximum(arcs.T), 1, format="coo")
    return np.column_stack(ties.coords).astype(np.int32), ties.data
