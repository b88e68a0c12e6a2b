"""From a network, ready-made groups or timed contacts to labelled people and a source of cliques."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from homophily.data.ids import find_groups, find_labels
from homophily.data.networks.groups import Contacts, Groups, read_contacts, read_groups
from homophily.data.networks.network import Network
from homophily.data.networks.nodes import People
from homophily.io.labels import encode
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import note
from homophily.support.options import choice, number, numbers
from homophily.support.wording import counted, listing

if TYPE_CHECKING:
    from homophily.cliques.search.sources import CliqueSource

type Merge = Mapping[Any, Any] | Callable[[str], Any] | None
_READERS: dict[str, Callable[..., People]] = {"ties": Network, "groups": read_groups, "contacts": read_contacts}


@dataclass(frozen=True)
class NodeLabels:
    """A column of labels: `codes` [n] is -1 for those who have none."""

    name: str
    codes: Ints
    labels: Labels


def read_people(data: Any, nodes: Any, layout: str, missing: Sequence[Any] | None) -> People:
    """Read `data`, unless it has been read."""
    layout = choice(layout, "layout", _READERS)
    if not isinstance(data, People):
        return _READERS[layout](data, nodes, missing=missing)
    if nodes is not None or missing is not None or (layout != "ties" and isinstance(data, Network)):
        raise InputError("`nodes`, `missing` and `layout` say how to read files or frames. A Network is read already.")
    return data


def read_variables(people: People, group: Any, merge: Merge, *, strict: bool = True) -> list[NodeLabels]:
    """The named columns, with their groups merged. Unless `strict`, a merge may name labels that don't occur."""
    names = list(dict.fromkeys(group)) if isinstance(group, list | tuple) else [group]
    if not names or group is None:
        raise InputError(f"`group` must name a column of the nodes: {listing(people.nodes.columns[1:], 20)}.")
    merges: Mapping[Any, Any] = dict.fromkeys(names, merge)
    if isinstance(merge, Mapping) and any(isinstance(rule, Mapping) or callable(rule) for rule in merge.values()):
        merges = merge
        if not set(merge) <= set(names):
            raise InputError(f"`merge` has rules for {listing(merge)}, but `group` is {listing(names)}.")
    return [_merged(NodeLabels(str(name), *people.labels(name)), merges.get(name), strict) for name in names]


def _merged(variable: NodeLabels, merge: Merge, strict: bool) -> NodeLabels:
    if merge is None:
        return variable
    renamed = pd.Series(variable.labels, dtype=object, copy=True)
    if callable(merge):
        renamed = pd.Series([merge(label) for label in variable.labels], dtype=object)
    elif isinstance(merge, Mapping):
        name = f"`merge` for {variable.name!r}"
        if strict:
            places = find_groups(merge, variable.labels, name)
        else:
            places = find_labels(merge, variable.labels, names=(name, "the groups"))
        for place, label in zip(places, merge.values(), strict=True):
            if place >= 0:
                renamed.iloc[place] = label
    else:
        raise InputError(f"`merge` must map old labels to new ones, as in {{'2008': 'senior'}}, not {merge!r}.")
    codes, labels = encode(renamed, fold_case=True)
    return NodeLabels(variable.name, np.append(codes, -1)[variable.codes], labels)


def clique_source(people: Any, present: Bools, name: str, step: float | None, max_cliques: float) -> CliqueSource:
    """The cliques among the people who are `present`, which is to say have a label in the variable `name`."""
    if not present.all():
        note(f"{people.source}: left out {counted(np.count_nonzero(~present), 'node')} without a label in {name!r}.")
    for remark in unused_in_cliques(people):
        note(f"{people.source} {remark}")
    return cliques_among(people, present, step, max_cliques)


def unused_in_cliques(people: People) -> list[str]:
    """What a network has that plays no part in its cliques, as the ends of sentences about it."""
    if not isinstance(people, Network):
        return []
    directed = ["is directed. For cliques, a tie in either direction joins two people."]
    weighted = ["has weights. For cliques, every tie of positive weight counts alike."]
    return directed * people.directed + weighted * (people.weights is not None)


def cliques_among(people: Any, present: Bools, step: float | None, max_cliques: float) -> CliqueSource:
    """As `clique_source`, without a word to the user."""
    from homophily.cliques.search.sources import MaximalCliques, ReadyMadeGroups

    limit = max_cliques if max_cliques == np.inf else number(max_cliques, "max_cliques", 1)
    if step is not None and not isinstance(people, Contacts):
        raise InputError("`step` is the length of a time step, and needs the layout 'contacts'.")
    if isinstance(people, Groups):
        return ReadyMadeGroups(people.starts, people.members, present)
    if isinstance(people, Contacts):
        edges, person = _snapshots(people, step)
        return MaximalCliques(edges, present, limit, person)
    return MaximalCliques(people.edges if people.weights is None else people.edges[people.weights > 0], present, limit)


def _snapshots(contacts: Contacts, step: float | None) -> tuple[Ints, Ints]:
    """One graph with a node for each person in each time step, and the person whom each node stands for."""
    times, people = contacts.times, len(contacts.nodes)
    if step is not None:
        if number(step, "step", 0) == 0:
            raise InputError("step must be longer than 0.")
        times = np.floor((times - times[:1]) / step + 1e-9)
    moment = np.cumsum(np.diff(times, prepend=times[:1]) > 0)
    ends, copies = pd.factorize((moment[:, None] * people + contacts.edges).ravel())
    return ends.reshape(-1, 2), copies % people


def require_mixing(source: CliqueSource, variable: NodeLabels, where: str) -> Ints:
    """[group] The people in cliques, if they are of two groups or more."""
    from homophily.cliques.search.sources import group_sizes

    members = group_sizes(source, variable.codes, len(variable.labels))
    if not members.any():
        raise UndefinedError(f"In {where}, no two people with a label in {variable.name!r} are tied: no cliques.")
    if np.count_nonzero(members) == 1:
        raise UndefinedError(
            f"In {where}, all who have ties are {variable.labels[members.argmax()]!r} in {variable.name!r}. "
            "Homophily needs two groups."
        )
    return members


def read_shares(shares: Any) -> tuple[Floats, pd.Index]:
    """Group shares from a list, mapping or series, and the groups' labels: 0, 1, ... for a list."""
    shares = pd.Series(shares) if isinstance(shares, Mapping) else shares
    values = numbers(shares, "The shares")
    if values.ndim != 1 or values.min() < 0 or abs(values.sum() - 1) > 2e-3:
        raise InputError(f"The shares must be one number per group, none negative, that add up to 1, not {values}.")
    labels = shares.index if isinstance(shares, pd.Series) else pd.RangeIndex(len(values))
    if not labels.is_unique:
        raise InputError(f"The shares name a group twice: {listing(labels[labels.duplicated()])}.")
    return values / values.sum(), labels
