"""Reading an observed network as the subjects of a measure."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.networks.network import Network
from homophily.data.regions import Regions
from homophily.measures.core.pooling import parents_of
from homophily.measures.sources import network_parts
from homophily.measures.sources.locations import read_places
from homophily.measures.sources.network import NetworkSource
from homophily.measures.sources.selection import Needs, Selection, Subject, one_group
from homophily.support.arrays import Bools, Ints, Labels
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
    variables = [(*needs.crossed, *chosen) for chosen in selection.variable_sets()]
    in_all = [network_parts.left_out(network, selection, [*names, *as_names(selection.region)]) for names in variables]
    for key, part in network_parts.parts(network, selection):
        for names, left_out in zip(variables, in_all, strict=True):
            subject = _subject(part, names, key, selection, needs)
            yield replace(subject, facts={**subject.facts, **left_out})


def check_options(selection: Selection) -> None:
    """Refuse the options of other sources."""
    selection.allow_only("a network", "region", "group", "joint", "by", "regions", "max_unmatched", "resample")


def _subject(
    network: Network, variables: tuple[str, ...], key: dict[str, Any], selection: Selection, needs: Needs
) -> Subject:
    settings = as_names(selection.region)
    coded = [network_parts.labels_of(network, name) for name in variables]
    kept = np.all([codes >= 0 for codes, _ in coded], axis=0) & network_parts.complete(network, settings)
    if not key:
        network_parts.note_left_out(kept, [*variables, *settings])
    if not kept.all():
        coded = [_present(codes[kept], labels) for codes, labels in coded]
    regions, ids = (
        network_parts.crossed(network, settings, kept) if settings else (None, np.array(["all"], dtype=object))
    )
    groups = tuple(labels for _, labels in coded)
    shape = (len(ids), math.prod(map(len, groups)))
    if shape[0] * shape[1] ** 2 > MOST_SIGMA_CELLS:
        raise InputError(
            f"{listing(variables)} has {shape[1]:,} groups in {counted(shape[0], 'region')}, but regions times groups "
            f"squared is limited to {MOST_SIGMA_CELLS:,}. Is a column an id or a measurement?"
        )
    edges, weights = network_parts.ties_among(network, kept)
    codes = np.ravel_multi_index([codes for codes, _ in coded], tuple(map(len, groups))) if kept.any() else coded[0][0]
    source = NetworkSource(
        edges, weights, codes, regions, shape, network.directed and needs.direction, selection.resample, needs.chance
    )
    facts = network_parts.tie_facts(kept, edges, weights)

    def places() -> Regions:
        if selection.region is None or not network.table.find("lat", "latitude"):
            raise InputError("Give `regions` (--regions): a table of the regions' ids, `lat` and `lon`.")
        first = ~pd.Index(regions).duplicated()
        return read_places(network.table.take(np.flatnonzero(kept)[first]), selection)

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


def _present(codes: Ints, labels: Labels) -> tuple[Ints, Labels]:
    occurs = np.bincount(codes, minlength=len(labels)) > 0
    return (np.cumsum(occurs) - 1)[codes], labels[occurs]


def _area(network: Network, column: str, kept: Bools, regions: Any, ids: Labels) -> Labels:
    codes, labels = network.table.take(kept).codes(column)
    of_region = parents_of(regions, codes)
    if (split := of_region[regions] != codes).any():
        raise InputError(f"The region {ids[regions[split.argmax()]]!r} has several values in the column {column!r}.")
    return labels[of_region]
