"""Any input of a measure as its subjects: one for each variable, value of `by` and spatial scale."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from homophily.data.networks.network import Network
from homophily.measures.sources.block_model import BlockModel, block_model_subjects
from homophily.measures.sources.estimate import Estimate, estimate_subjects
from homophily.measures.sources.locations import area_labels
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.support.errors import InputError


def subjects(source: Any, selection: Selection, needs: Needs) -> Iterator[Subject]:
    """The subjects of a table, network, block model or fit, one at a time, as a kernel can be large."""
    if isinstance(source, BlockModel):
        found = block_model_subjects(source, selection, needs)
    elif isinstance(source, Estimate):
        found = estimate_subjects(source, selection, needs)
    elif isinstance(source, Network):
        from homophily.measures.sources.network_subjects import network_subjects

        found = network_subjects(source, selection, needs)
    elif type(source).__module__.partition(".")[0] in ("networkx", "igraph", "scipy"):
        raise InputError("Wrap a graph as hp.Network(graph) to measure it.")
    else:
        from homophily.measures.sources.table_subjects import table_subjects

        found = table_subjects(source, selection, needs)
    for subject in found:
        elsewhere = [name for name in needs.areas if name not in subject.areas]
        if elsewhere:
            subject = replace(subject, areas={**subject.areas, **area_labels(subject.regions, elsewhere, selection)})
        yield subject
