"""Matching a survey's labels and ids to the groups and regions of a population."""

from dataclasses import dataclass

import numpy as np

from homophily.data.ids import find_labels, match_ids, read_ids
from homophily.data.population import Population
from homophily.io.table import Table
from homophily.support.arrays import Bools, Ints, Labels
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

EVERYONE = -1
"""The region of a row that names none."""


@dataclass(frozen=True)
class GroupColumn:
    """A column of labels, each of which stands for one or more census groups.

    Attributes:
        table: The rows.
        column: The table's name for the column.
        codes: Each row's label, or -1. Labels of the same groups have one code, and codes are in the census's order.
        members: `[labels, groups]`.
        names: The labels in the census's spelling.
    """

    table: Table
    column: str
    codes: Ints
    members: Bools
    names: tuple[str, ...]

    def refuse_overlap(self, rows: Ints) -> None:
        """Refuse these rows if two different labels in them share a census group."""
        codes, first = np.unique(self.codes[rows], return_index=True)
        shared = self.members[codes].sum(axis=0) > 1
        if shared.any():
            one, other = np.sort(rows[first[self.members[codes, shared.argmax()]]])[:2]
            reason = f"overlaps {self.names[self.codes[one]]!r} ({row_name(self.table, one)})"
            raise self.table.refusal(other, self.column, f"{reason}. A census group can be in only one of them")


def row_name(table: Table, row: int) -> str:
    """`row 3`, for a message that has named the table already."""
    return table.where(row).removeprefix(f"{table.name}, ")


def read_groups(
    table: Table, column: str, population: Population, variable: str, *, allow_missing: bool = False
) -> GroupColumn:
    """Read a column whose labels are groups of the variable, or several joined by `+`."""
    groups = population.groups[population.variables.index(variable)]
    names = (table.name, population.source)
    codes, labels = table.codes(column, allow_missing=allow_missing)
    found = [_joined_groups(label, groups, names) for label in labels]
    for code, (label, positions) in enumerate(zip(labels, found, strict=True)):
        if not positions and not (allow_missing and label == "NA"):  # R writes NA for a missing label.
            reason = (
                f"is not a group of {variable!r} in {population.source}, which has {listing(groups, 20)} in the area. "
                "Use those labels, or join several with +"
            )
            raise table.refusal(int((codes == code).argmax()), column, reason)
    distinct = sorted(set(filter(None, found)))
    members = np.zeros((len(distinct), len(groups)), dtype=bool)
    for code, positions in enumerate(distinct):
        members[code, list(positions)] = True
    recoded = np.array([*(distinct.index(positions) if positions else -1 for positions in found), -1])
    return GroupColumn(table, column, recoded[codes], members, tuple("+".join(groups[some]) for some in members))


def _joined_groups(label: str, groups: Labels, names: tuple[str, str]) -> tuple[int, ...]:
    """The positions of the groups in a label, or none if a part is unknown.

    The longest match comes first, because a census label such as `65+` can hold a plus sign itself.
    """
    pieces, positions = label.split("+"), set()
    while pieces:
        starts = ["+".join(pieces[: end + 1]).strip() for end in range(len(pieces))]
        found = find_labels(starts, groups, names=names)
        if found.max() < 0:
            return ()
        last = np.flatnonzero(found >= 0)[-1]
        positions.add(int(found[last]))
        pieces = pieces[last + 1 :]
    return tuple(sorted(positions))


def locate(table: Table, population: Population) -> tuple[Table, Ints]:
    """The rows whose region the population has or that name none, and their positions in it, or `EVERYONE`."""
    if not table.has("region"):
        return table, np.full(len(table), EVERYONE)
    codes, ids = read_ids(table, "region", allow_missing=True)
    found = match_ids(ids, population.regions, names=(table.name, population.source))
    # R writes NA for an empty cell. Among other codes of two letters, it is Namibia.
    empty = (ids == "NA") & (found < 0) & (sum(len(name) == 2 and name.isalpha() for name in ids) == 1)
    unknown = (found < 0) & ~empty
    lost = np.append(unknown, False)[codes]
    if lost.any() and found.max() < 0:
        reason = f"is not a region of {population.source}, nor is any other. It has {listing(population.regions, 3)}"
        raise table.refusal(int(lost.argmax()), table.column("region"), reason)
    if lost.any():
        note(
            f"{table.name}: left out {counted(lost.sum(), 'row')} of {counted(unknown.sum(), 'region')} that "
            f"{population.source} lacks: {listing(ids[unknown])}."
        )
    return table.take(~lost), np.append(found, EVERYONE)[codes[~lost]]
