"""The people and ties of a network that one result is about: those with its labels, and with one value of `by`."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.networks.network import Network
from homophily.io.table import Table
from homophily.measures.sources.selection import Selection
from homophily.measures.sources.table_subjects import key_maker
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.combinations import combined, crossed_labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.options import as_names
from homophily.support.wording import counted, listing

type _Part = tuple[dict[str, Any], Network]


def parts(network: Network, selection: Selection) -> Iterator[_Part]:
    """The network itself or, with `by`, the network of each value.

    A value of a column of the nodes has its people and the ties among them. One of the ties has everyone.
    """
    by = as_names(selection.by)
    if not by:
        return iter([({}, network)])
    of_nodes, of_ties = _by_owner(network, by)
    if both := [name for name in of_nodes if network.has_tie_property(name)]:
        note(f"Both the nodes and the ties have {listing(both)}; `by` takes that of the nodes.")
    return ((({name: key[name] for name in by}), part) for key, part in _split(network, of_nodes, of_ties))


def _by_owner(network: Network, by: Sequence[str]) -> tuple[list[str], list[str]]:
    """The columns of the nodes, and those of the ties."""
    of_ties = [name for name in by if not network.table.has(name)]
    if absent := [name for name in of_ties if not network.has_tie_property(name)]:
        others = network.tie_properties.table.columns
        raise InputError(
            f"{network.table.name} has no column {absent[0]!r}. Its columns are {listing(network.table.columns, 30)}"
            + (f", and the ties have {listing(others, 30)}." if others else ".")
        )
    return [name for name in by if name not in of_ties], of_ties


def _split(network: Network, of_nodes: Sequence[str], of_ties: Sequence[str]) -> Iterator[_Part]:
    part, node_keys = _values(network.table, of_nodes, [network.labels(name) for name in of_nodes], len(network.nodes))
    coded = [network.tie_labels(name) for name in of_ties]
    layer, tie_keys = _values(network.tie_properties.table, of_ties, coded, len(network.edges))
    inside = np.where(part[network.edges[:, 0]] == part[network.edges[:, 1]], part[network.edges[:, 0]], -1)
    for lacking, what, cause in (
        (part < 0, "node", f"without a value of {listing(of_nodes)}"),
        (inside < 0, "tie", f"not inside one value of {listing(of_nodes)}"),
        ((layer < 0) & (inside >= 0), "tie", f"without a value of {listing(of_ties)}"),
    ):
        if lacking.any():
            note(f"Left out {counted(np.count_nonzero(lacking), what)} {cause}.")
    of_tie = np.where((inside < 0) | (layer < 0), -1, inside * len(tie_keys) + layer)
    people_of, ties_of = (pd.Series(values).groupby(values).indices for values in (part, of_tie))
    row = np.empty(len(part), dtype=np.intp)
    for number, node_key in enumerate(node_keys):
        people = people_of[number]
        row[people], nodes = np.arange(len(people)), network.nodes.iloc[people]
        for at, tie_key in enumerate(tie_keys, start=number * len(tie_keys)):
            ties = ties_of.get(at, np.empty(0, dtype=np.intp))
            weights = None if network.weights is None else network.weights[ties]
            edges = row[network.edges[ties]]
            yield node_key | tie_key, Network.from_rows(edges, nodes, weights=weights, directed=network.directed)


def _values(
    table: Table, names: Sequence[str], coded: Sequence[tuple[Ints, Labels]], size: int
) -> tuple[Ints, list[dict[str, Any]]]:
    """Each row's combination of labels (-1 where it lacks one), and the combinations that occur."""
    if not names:
        return np.zeros(size, dtype=np.intp), [{}]
    rows = np.flatnonzero(np.all([codes >= 0 for codes, _ in coded], axis=0))
    value, key_of = np.full(size, -1), key_maker(table, names)
    value[rows], one = combined([codes[rows] for codes, _ in coded], len(rows))
    return value, [key_of([labels[codes[row]] for codes, labels in coded]) for row in rows[one]]


def complete(network: Network, columns: Sequence[str], numbers: Sequence[str] = ()) -> Bools:
    """Who has a label in all the `columns`, and all the `numbers`."""
    known = [labels_of(network, name)[0] >= 0 for name in columns]
    return np.all([*known, *(~np.isnan(network.table.numbers(name, allow_missing=True)) for name in numbers)], axis=0)


def left_out(
    network: Network, selection: Selection, columns: Sequence[str], numbers: Sequence[str] = ()
) -> dict[str, float]:
    """With `by`, count and note the people of the whole network who are in no part's result: `dropped_in_all`."""
    if not (by := as_names(selection.by)):
        return {}
    columns = [*columns, *_by_owner(network, by)[0]]
    kept = complete(network, columns, numbers)
    if (kept != complete(network, _by_owner(network, by)[0])).any():
        note_left_out(kept, [*columns, *numbers])
    return {"dropped_in_all": int((~kept).sum())}


def note_left_out(kept: Bools, columns: Sequence[str]) -> None:
    """Say how many people lack a label, if any do."""
    if not kept.all():
        note(f"Left out {counted(int((~kept).sum()), 'node')} without a label in {listing(columns)}.")


def labels_of(network: Network, column: str) -> tuple[Ints, Labels]:
    """A column's codes and labels. Ids that differ in case are different people."""
    table = network.table
    if table.column(column) == table.columns[0]:
        return table.codes(column, allow_missing=True, fold_case=False)
    return network.labels(column)


def crossed(network: Network, columns: Sequence[str], kept: Bools) -> tuple[Ints, Labels]:
    """The codes of the people who are `kept`, and the combinations of labels that they have in some columns."""
    coded = [(codes[kept], labels) for codes, labels in (labels_of(network, name) for name in columns)]
    return crossed_labels(coded or [(np.zeros(kept.sum(), dtype=np.intp), np.array(["all"], dtype=object))])


def ties_among(network: Network, kept: Bools) -> tuple[Ints, Floats | None]:
    """The ties and weights among some of the people, who are numbered anew."""
    if kept.all():
        return network.edges, network.weights
    inside = kept[network.edges[:, 0]] & kept[network.edges[:, 1]]
    edges = (np.cumsum(kept) - 1).take(network.edges.compress(inside, axis=0))
    return edges, None if network.weights is None else network.weights[inside]


def tie_facts(kept: Bools, edges: Ints, weights: Floats | None) -> dict[str, float]:
    """The counts that every result for a network carries."""
    ties = len(edges) if weights is None else float(weights.sum())
    return {"people": int(kept.sum()), "dropped": int((~kept).sum()), "ties": ties}
