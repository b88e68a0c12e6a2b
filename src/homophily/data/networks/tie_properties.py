"""What a source says of its ties, contacts or groups beyond who is in them: a layer, a year, a setting."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.networks.mirrors import mirror_rows
from homophily.io.table import Table
from homophily.support.arrays import Bools, Ints, Labels
from homophily.support.errors import InputError


@dataclass(frozen=True, eq=False)
class TieProperties:
    """The other columns of a source, untouched until one is asked for.

    Attributes:
        table: Those columns, with every row of the source.
        rows: The row of `table` for each tie; None if they are the same.
        owners: Where several rows make up one tie, as members make up a group, a code for the tie of each row.
        mirrored: Where rows that mirror each other make up one tie, the `[rows, 2]` ends of all rows.
    """

    table: Table
    rows: Ints | None = None
    owners: Ints | None = None
    mirrored: Ints | None = None

    @classmethod
    def of(cls, table: Table, *, besides: Collection[str] = ()) -> TieProperties:
        """The columns of a table that have no other role."""
        return cls(replace(table, frame=table.frame.drop(columns=list(besides))))

    def take(self, ties: Ints) -> TieProperties:
        """Those of some ties, by position."""
        return replace(self, rows=ties if self.rows is None else self.rows[ties])

    def labels(self, name: str) -> tuple[Ints, Labels]:
        """Each tie's code in a column (-1 where it is missing), and the labels that occur, in natural order."""
        if self.owners is not None:
            self._refuse_disagreement(name, self.owners)
        if self.mirrored is not None:
            self._refuse_unequal_mirrors(name, self.mirrored)
        return (self.table if self.rows is None else self.table.take(self.rows)).codes(name, allow_missing=True)

    def _refuse_disagreement(self, name: str, owners: Ints) -> None:
        codes = self.table.codes(name, allow_missing=True)[0]
        _, first, owner = np.unique(owners, return_index=True, return_inverse=True)
        if (differs := codes != codes[first][owner]).any():
            reason = "differs from an earlier row of the same group, so the column is no property of groups"
            raise self.table.refusal(int(differs.argmax()), self.table.column(name), reason)

    def _refuse_unequal_mirrors(self, name: str, edges: Ints) -> None:
        codes, size = self.table.codes(name, allow_missing=True)[0], int(edges.max()) + 1
        if mirror_rows(edges, codes, size, 0).sum() < mirror_rows(edges, None, size, 0).sum():
            raise InputError(
                f"{self.table.name} lists its ties in both directions, and the two rows of some differ in {name!r}. "
                "To keep each row as a tie, say directed=True (--directed)."
            )


NO_PROPERTIES = TieProperties(Table("the ties", pd.DataFrame()))


class HasTies:
    """What networks, contacts and ready-made groups share: properties of each tie, contact or group."""

    source: str
    tie_properties: TieProperties = NO_PROPERTIES

    def has_tie_property(self, name: str) -> bool:
        """Whether the ties came with such a column or attribute."""
        return self.tie_properties.table.has(name)

    def tie_labels(self, name: str) -> tuple[Ints, Labels]:
        """Each tie's code in one of its columns (-1 where it has no label), and the labels in natural order."""
        if not self.tie_properties.table.columns:
            raise InputError(f"The ties of {self.source} have no other columns or attributes, so no {name!r}.")
        return self.tie_properties.labels(name)


def marked(mask: Bools | Any, size: int) -> Ints:
    """The positions that a mask over `size` ties marks."""
    mask = np.asarray(mask)
    if mask.shape != (size,) or (size and mask.dtype != bool):
        raise InputError(f"The mask must hold True or False for each of the {size:,} ties.")
    return np.flatnonzero(mask)
