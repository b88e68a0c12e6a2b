"""Measuring many small tables side by side, as `by` makes them: one at a time, most of the work is overhead."""

from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np

from homophily.api._measures.frames import Block, block_of, summarise
from homophily.api._measures.results import Request, blocks_of, chosen_kinds, refusing_undefined
from homophily.api._measures.selection import Selection, Subject
from homophily.measures.counterfactuals import residential
from homophily.measures.resampling import Measured
from homophily.measures.sources import BATCH_CELLS, Places, Plan

Requests = Callable[[Subject], Iterable[Request]]
_SMALL = 2**12
"""The most regions times groups of a table that joins others."""


def batched_blocks(subjects: Iterable[Subject], requests_of: Requests, selection: Selection, plan: Plan) -> list[Block]:
    """The rows of every subject, in order. A table's requests may depend on its groups, but not on its regions."""
    blocks: list[list[Block]] = []
    batches: dict[Hashable, dict[int, Subject]] = {}

    def alone(subject: Subject) -> list[Block]:
        kinds = chosen_kinds(subject, selection)
        return [block for request in requests_of(subject) for block in blocks_of(subject, request, kinds, plan)]

    for place, subject in enumerate(refusing_undefined(subjects, selection)):
        likeness = None if plan.draws or not subject.key else _likeness(subject)
        blocks.append(alone(subject) if likeness is None else [])
        if likeness is not None:
            batches.setdefault(likeness, {})[place] = subject
    for batch in batches.values():
        members = list(batch.values())
        kinds = chosen_kinds(members[0], selection)
        for request in (request for request in requests_of(members[0]) if kinds[0] in request.kinds):
            for place, values in zip(batch, _side_by_side(members, request), strict=True):
                blocks[place].append(block_of(batch[place], kinds[0], request.labels, values, request.notes))
    return [block for own in blocks for block in own]


def _likeness(subject: Subject) -> Hashable | None:
    """The same for small tables without a kernel that have the same groups and about as many regions."""
    source = subject.source
    if subject.undefined or not isinstance(source, Places) or source.kernel or source.counts.size > _SMALL:
        return None
    return *map(tuple, subject.groups), tuple(subject.order or ()), len(source.counts).bit_length()


def _side_by_side(members: Sequence[Subject], request: Request) -> Iterable[Block]:
    """Each table's numbers. Empty regions, which change no index, make the tables equally long."""
    tables = [member.source.counts for member in members if isinstance(member.source, Places)]
    regions, groups = max(map(len, tables)), tables[0].shape[1]
    step = max(1, BATCH_CELLS // (groups * max(regions, groups)))
    for some in (tables[start : start + step] for start in range(0, len(tables), step)):
        counts = np.zeros((len(some), regions, groups))
        for padded, table in zip(counts, some, strict=True):
            padded[: len(table)] = table
        estimates = request.statistic(residential(counts))
        columns = summarise(Measured(estimates), request.columns)
        yield from ({name: column[at] for name, column in columns.items()} for at in range(len(some)))
