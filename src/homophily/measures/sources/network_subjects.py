"""Reading an observed network as the subjects of a measure."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.networks.network import Network
from homophily.data.regions import Regions, read_regions
from homophily.measures.core.pooling import parents_of
from homophily.measures.sources.network import NetworkSource
from homophily.measures.sources.selection import Needs, Selection, Subject, one_group
from homophily.measures.sources.table_subjects import key_maker
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.limits import MOST_SIGMA_CELLS
from homophily.support.options import as_names
from homophily.support.wording import counted, listing


def network_subjects(network: Network, selection: Selection, needs: Needs) -> Iterator[Subject]:
    """One subject for each value of `by` and variable, without the people who lack a label."""
    check_options(selection)
    if not as_names(selection.group):
        raise InputError(
            f"Name a column of the nodes with `group` (--group). They have {listing(network.table.columns, 30)}."
        )
    if network.directed and not needs.direction:
        note("S and phi need undirected ties, so each tie counts for both of its ends.")
    for key, part in parts(network, selection):
        for chosen in selection.variable_sets():
            yield _subject(part, (*needs.crossed, *chosen), key, selection, needs)


def check_options(selection: Selection) -> None:
    """Refuse the options of other sources."""
    selection.allow_only("a network", "region", "group", "joint", "by", "regions", "max_unmatched", "resample")


def parts(network: Network, selection: Selection) -> Iterator[tuple[dict[str, Any], Network]]:
    """The network itself or, with `by`, the network among the people who share each value."""
    by = as_names(selection.by)
    if not by:
        yield {}, network
        return
    coded = [network.labels(name) for name in by]
    codes = np.stack([codes for codes, _ in coded], axis=1)
    keys, part = np.unique(codes, axis=0, return_inverse=True)
    part = np.where((codes >= 0).all(1), part.ravel(), -1)
    of_tie = np.where(part[network.edges[:, 0]] == part[network.edges[:, 1]], part[network.edges[:, 0]], -1)
    if (part < 0).any():
        note(f"Left out {counted(np.count_nonzero(part < 0), 'node')} without a value of {listing(by)}.")
    if (of_tie < 0).any():
        note(f"Left out {counted(np.count_nonzero(of_tie < 0), 'tie')} not inside one value of {listing(by)}.")
    people_of, ties_of = (pd.Series(values).groupby(values).indices for values in (part, of_tie))
    row, key_of = np.empty(len(part), dtype=np.intp), key_maker(network.table, by)
    for number in np.flatnonzero((keys >= 0).all(1)):
        people, ties = people_of[number], ties_of.get(number, np.empty(0, dtype=np.intp))
        row[people] = np.arange(len(people))
        weights = None if network.weights is None else network.weights[ties]
        nodes = network.nodes.iloc[people]
        key = key_of([labels[code] for (_, labels), code in zip(coded, keys[number], strict=True)])
        yield key, Network.from_rows(row[network.edges[ties]], nodes, weights=weights, directed=network.directed)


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


def _subject(
    network: Network, variables: tuple[str, ...], key: dict[str, Any], selection: Selection, needs: Needs
) -> Subject:
    columns = [*variables, *as_names(selection.region)]
    coded = [_labels(network, name) for name in columns]
    kept = np.all([codes >= 0 for codes, _ in coded], axis=0)
    if not kept.all():
        if not key:
            note(f"Left out {counted(int((~kept).sum()), 'node')} without a label in {listing(columns)}.")
        coded = [_present(codes[kept], labels) for codes, labels in coded]
    regions, ids = coded.pop() if selection.region is not None else (None, np.array(["all"], dtype=object))
    groups = tuple(labels for _, labels in coded)
    shape = (len(ids), math.prod(map(len, groups)))
    if shape[0] * shape[1] ** 2 > MOST_SIGMA_CELLS:
        raise InputError(
            f"{listing(variables)} has {shape[1]:,} groups in {counted(shape[0], 'region')}, but regions times groups "
            f"squared is limited to {MOST_SIGMA_CELLS:,}. Is a column an id or a measurement?"
        )
    edges, weights = ties_among(network, kept)
    codes = np.ravel_multi_index([codes for codes, _ in coded], tuple(map(len, groups))) if kept.any() else coded[0][0]
    source = NetworkSource(
        edges, weights, codes, regions, shape, network.directed and needs.direction, selection.resample, needs.chance
    )
    facts = tie_facts(kept, edges, weights)

    def places() -> Regions:
        if selection.region is None or not network.table.find("lat", "latitude"):
            raise InputError("Give `regions` (--regions): a table of the regions' ids, `lat` and `lon`.")
        first = ~pd.Index(regions).duplicated()
        return read_regions(network.table.take(np.flatnonzero(kept)[first]), region=selection.region)

    if (needs.areas or needs.region_ids) and regions is None:
        raise InputError("Name the nodes' column of regions with `region` (--region).")
    dtype = network.table.frame[network.table.column(variables[0])].dtype
    subject = Subject(
        source=source,
        variables=variables,
        groups=groups,
        regions=ids,
        areas={name: _area(network, name, kept, regions, ids) for name in needs.areas if network.table.has(name)},
        key=key,
        facts=facts,
        order=groups[0].tolist() if getattr(dtype, "ordered", False) and len(variables) == 1 else None,
        locate=places,
    )
    if not facts["ties"]:
        return replace(subject, undefined="There are no ties among the people with a label.")
    tied = source.sigma("total").alter_shares + source.sigma("total").ego.sum(0) > 0
    return replace(subject, undefined=one_group(subject.labels[tied]))


def _labels(network: Network, column: str) -> tuple[Ints, Labels]:
    """A column's codes and labels. Ids that differ in case are different people."""
    table = network.table
    if table.column(column) == table.columns[0]:
        return table.codes(column, allow_missing=True, fold_case=False)
    return network.labels(column)


def _present(codes: Ints, labels: Labels) -> tuple[Ints, Labels]:
    occurs = np.bincount(codes, minlength=len(labels)) > 0
    return (np.cumsum(occurs) - 1)[codes], labels[occurs]


def _area(network: Network, column: str, kept: Bools, regions: Any, ids: Labels) -> Labels:
    codes, labels = network.table.take(kept).codes(column)
    of_region = parents_of(regions, codes)
    if (split := of_region[regions] != codes).any():
        raise InputError(f"The region {ids[regions[split.argmax()]]!r} has several values in the column {column!r}.")
    return labels[of_region]
