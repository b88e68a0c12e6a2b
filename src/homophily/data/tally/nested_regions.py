"""What the ids of regions and a column of levels say about which lie inside others, where the sums do not."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.labels import as_labels
from homophily.support.arrays import Bools, Floats, Ints, Labels

_LEVEL = re.compile(
    r"(country|nation|state|region|province|county|district|municipality|ward|tract|block( group)?|[lm]soa|nuts ?\d)s?"
)


def state_codes(ids: pa.Array) -> Bools:
    """Which ids are like 13000 among FIPS codes of counties: they end in 000, and the next two are a county's."""
    found = np.zeros(len(ids), dtype=bool)
    if len(ids) < 10_000:
        for at in pc.indices_nonzero(pc.match_substring_regex(ids, r"^\d\d?000$")).to_pylist():
            own, *following = ids[at : at + 3].to_pylist()
            found[at] = [id[:-2] for id in following if not id.endswith("0")] == [own[:-2]] * 2
    return found


def names_several_levels(labels: Labels) -> bool:
    """Whether the values of a column are two or more levels of geography, such as district and ward."""
    return len(labels) > 1 and all(_LEVEL.fullmatch(label.lower()) for label in labels)


class Codes:
    """Regions in the order of their ids as text, in which a code stands right above those that start with it."""

    def __init__(self, ids: pa.Array, parts: Ints) -> None:
        keys = [("part", "ascending"), ("id", "ascending")]
        self.order = pc.sort_indices(pa.table({"part": parts, "id": ids}), keys).to_numpy().astype(np.intp)
        self._ids, self._parts = ids.take(self.order), parts[self.order]

    def _spans(self) -> tuple[Ints, Ints]:
        """The places of the codes that others start with, and of the first code after those others."""
        lengths = pc.binary_length(self._ids).to_numpy()
        shorter = np.flatnonzero(lengths[:-1] < lengths[1:])
        pairs = zip(self._ids.take(shorter).to_pylist(), self._ids.take(shorter + 1).to_pylist(), strict=True)
        outer = shorter[np.array([inner.startswith(own) for own, inner in pairs], dtype=bool)]
        if not len(outer):
            return outer, outer
        keys = np.char.add(np.char.zfill(self._parts.astype(str), 9), as_labels(self._ids).astype(str))
        return outer, np.searchsorted(keys, np.char.add(keys[outer], "\uffff"))

    def _are_numbered(self) -> bool:
        """Whether the ids count the regions, as T1 to T300 do."""
        digits = pc.utf8_ltrim(self._ids, "ABCDEFGHIJKLMNOPQRSTUVWXYZ._-")
        if not pc.all(pc.ascii_is_decimal(digits)).as_py():
            return False
        numbers = np.unique(digits.cast(pa.float64()))
        return bool(np.ptp(numbers) < 2 * len(numbers))

    def overfilled(self, counts: Floats, kept: Bools) -> Ints:
        """The subtotals that are smaller than the regions `kept` whose codes start with theirs."""
        (outer, ends), sizes, kept = self._spans(), counts.sum(axis=1)[self.order], kept[self.order]
        running = np.cumulative_sum(sizes * kept, include_initial=True)
        lettered = ~pc.ascii_is_decimal(self._ids.take(outer)).to_numpy(zero_copy_only=False)  # Else 1 would hold 10.
        return self.order[outer[(running[ends] - running[outer] > 1.02 * sizes[outer] + 100) & lettered & ~kept[outer]]]

    def containing(self, counts: Floats) -> Ints:
        """The codes that others start with, if they are a hierarchy: nearly all the rest lie in one, and fit in it.

        That holds also where some of a region's parts are not listed, so that nothing adds up.
        """
        if not pc.all(pc.match_substring_regex(self._ids[:1000], r"^[A-Z\d._-]+$")).as_py():
            return self.order[:0]
        outer, ends = self._spans()
        depth = np.cumsum(np.bincount(outer, minlength=len(counts) + 1) - np.bincount(ends, minlength=len(counts) + 1))
        if len(outer) < 2 or np.mean(depth[:-1] > 0) < 0.9 or self._are_numbered():
            return outer[:0]
        own, finest = counts[self.order], np.ones(len(counts), dtype=bool)
        finest[outer] = False
        running = np.cumulative_sum(own * finest[:, None], axis=0, include_initial=True)
        fit = running[ends] - running[outer] <= own[outer] + 2 * np.sqrt(own[outer]) * (own[outer] >= 1)
        return self.order[outer] if fit.all(axis=1).mean() > 0.9 else outer[:0]
