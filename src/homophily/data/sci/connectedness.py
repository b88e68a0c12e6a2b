"""Meta's Social Connectedness Index (SCI), as one value for each unordered pair of regions."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from homophily.data.ids import encoded_ids, id_keys, match_ids
from homophily.data.sci.scan import read_sci_rows, sci_columns
from homophily.io.labels import encode
from homophily.io.table import Table, TableInput
from homophily.support.arrays import Floats, Ints, Labels
from homophily.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Connectedness:
    """The SCI of pairs of regions. A pair that is absent is unknown, not zero.

    Attributes:
        regions: The regions' ids.
        first: Each pair's first region, as a position in `regions`. Pairs are sorted, and each is there once.
        second: Its second region, with `first <= second`.
        sci: Its index.
        release: Which of Meta's layouts the file has; they differ in noise and rounding.
        source: What messages call the file.
        outside: The file's regions that were not kept, by id, with their SCI to themselves (NaN if it is absent).
    """

    regions: Labels
    first: Ints
    second: Ints
    sci: Floats
    release: Literal["2021", "2026"]
    source: str
    outside: dict[str, float] = field(default_factory=dict)

    @property
    def within(self) -> Floats:
        """Each region's SCI to itself, NaN where the file lacks it."""
        within, own = np.full(len(self.regions), np.nan), self.first == self.second
        within[self.first[own]] = self.sci[own]
        return within

    def take(self, rows: Ints) -> Connectedness:
        """The pairs among some regions, given by position in rising order. The others join `outside`."""
        position = np.full(len(self.regions), -1)
        position[rows] = np.arange(len(rows))
        first, second, gone = position[self.first], position[self.second], position < 0
        kept = (first >= 0) & (second >= 0)
        outside = self.outside | dict(zip(self.regions[gone], self.within[gone].tolist(), strict=True))
        return Connectedness(
            self.regions[rows], first[kept], second[kept], self.sci[kept], self.release, self.source, outside
        )


def read_connectedness(source: TableInput, *, keep: Labels | None = None) -> Connectedness:
    """Read an SCI file in either of Meta's layouts, with one triangle or both.

    Args:
        source: A path, glob, zip archive or list of shards, or a frame.
        keep: The regions wanted. Pairs with any other region are left out; large files drop them while scanned.
    """
    connectedness = source if isinstance(source, Connectedness) else _pairs(read_sci_rows(source, keep))
    if keep is None:
        return connectedness
    wanted = pd.unique(np.asarray(keep, dtype=object))
    found = match_ids(connectedness.regions, wanted, names=(connectedness.source, "the regions asked for"))
    return connectedness.take(np.flatnonzero(found >= 0))


def _pairs(table: Table) -> Connectedness:
    user, friend, value, release = sci_columns(table.columns, table.name)
    (ego, egos), (alter, alters) = encoded_ids(table, user), encoded_ids(table, friend)
    sci = table.numbers(value)
    if len(sci) and sci.min() < 0:
        reason = "is negative, as a logged or standardised SCI is. Give `scaled_sci` as it was published"
        raise table.refusal(int((sci < 0).argmax()), value, reason)
    # One column, or one shard, may have lost its leading zeros; the longest spelling stands for all.
    spellings = pd.Series([*egos.to_pylist(), *alters.to_pylist()], dtype=object)
    longest = spellings.str.len().groupby(id_keys(spellings.to_numpy())).transform("idxmax")
    codes, regions = encode(spellings[longest], fold_case=False)
    ego, alter = codes[ego], codes[len(egos) + alter]
    pairs = np.minimum(ego, alter) * len(regions) + np.maximum(ego, alter)
    order = np.argsort(pairs, kind="stable")
    pairs, ordered = pairs[order], sci[order]
    repeat = pairs[1:] == pairs[:-1]
    differs = repeat & (np.abs(np.diff(ordered)) > 1e-9 * ordered[1:])
    if differs.any():
        one, other = order[differs.argmax() :][:2]
        raise InputError(
            f"{table.where(other, value)}: the pair {regions[ego[other]]!r}, {regions[alter[other]]!r} has "
            f"{sci[other]:.10g}, but {'its mirror' if ego[one] != ego[other] else 'the same pair'} has "
            f"{sci[one]:.10g} ({table.where(one)}). The SCI is symmetric, and each file has a scale of its own."
        )
    once = np.append(True, ~repeat)
    first, second = np.divmod(pairs[once], len(regions))
    return Connectedness(regions, first, second, ordered[once], release, table.name)
