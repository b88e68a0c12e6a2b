"""People are counted once: subtotals are left out where the finest level is certain, and refused otherwise."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.census_lines import refuse_census_lines
from homophily.data.tally.subtotals.search import Axis, find_subtotals
from homophily.data.totals import called_statistic, called_total
from homophily.io.labels import as_labels
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import listing

_END_ROWS = 500
"""How many regions at either end of a file have their names checked. Elsewhere, their counts tell."""


def finest_groups(name: str, what: str, labels: pa.Array, counts: Floats, *, chosen: bool = False) -> Bools:
    """Which groups, or values of a column that is summed over, are no subtotal.

    Args:
        name: The table.
        what: Where the labels are, such as "column 'sex'".
        labels: The labels.
        counts: People `[labels, anything]`.
        chosen: Whether the user named each, so that none is left out for them.
    """
    _refuse_statistics(name, what, labels, called_statistic(labels, averages=False) | _fractional(counts))
    named = called_total(labels)
    if named.all():  # As where each line of a census starts `Total:`.
        named = called_total(labels, surely=True)
    axis = Axis(counts, [None], named, np.zeros(len(labels), dtype=np.intp), may_cross=True)
    kept = _finest(name, what, labels, axis, may_drop=not chosen)
    # A total of more groups than are listed adds up to nothing, and is still no smaller than they are.
    for total in np.flatnonzero(axis.named & kept):
        others = kept @ counts - counts[total]
        if others.any() and (counts[total] >= 0.95 * others).all():
            raise _nested(name, what, labels.take([total]))
    return kept


def finest_regions(
    name: str, what: str, labels: pa.Array, counts: Floats, order: Ints, parts: Ints, kinds: Sequence[Ints]
) -> Bools:
    """Which regions are no subtotal.

    Args:
        name: The table.
        what: Where the labels are.
        labels: Each region's id, in natural order within each part.
        counts: People `[regions, groups]`.
        order: The regions as the file lists them within each part.
        parts: Each region's part, where the table holds several populations.
        kinds: Each region's code in other columns, one of which might give its level.
    """
    ends = np.append(order[:_END_ROWS], order[-_END_ROWS:])
    named, odd = np.zeros((2, len(labels)), dtype=bool)
    named[ends], odd[ends] = called_total(labels.take(ends)), called_statistic(labels.take(ends), averages=True)
    odd[ends[[0, -1]]] |= [_sums_up(counts, end) for end in ends[[0, -1]]]
    _refuse_statistics(name, what, labels, odd)
    named |= _state_codes(labels)
    orders = [None if (order[1:] > order[:-1]).all() else order]
    by_code, kinds = np.arange(len(labels)), list(kinds)
    lengths = pc.binary_length(labels).to_numpy()
    if lengths.min() < lengths.max():  # In the order of text, a code stands right above those that start with it.
        keys = [("part", "ascending"), ("id", "ascending")]
        by_code = pc.sort_indices(pa.table({"part": parts, "id": labels}), keys).to_numpy().astype(np.intp)
        kinds.append(lengths)
    if not np.array_equal(order, by_code):
        orders.append(by_code)
    if re.fullmatch(r"[A-Z]\d+", labels[0].as_py()):  # As in the UK, where E12 starts a region and E06 a district.
        kinds.append(pc.utf8_slice_codeunits(labels, 0, 3).dictionary_encode().indices.to_numpy())
    axis = Axis(counts, orders, named, parts, kinds)
    kept = _finest(name, what, labels, axis, may_drop=True)
    if not kept.all() and len(over := _overfilled(as_labels(labels)[by_code], parts, counts[by_code], kept[by_code])):
        raise InputError(
            f"{name}: the regions inside {listing(over)} in {what} hold more people than it does, as where old and "
            "new codes are both listed, so people would be counted twice. Keep one set of regions."
        )
    return kept


def _state_codes(labels: pa.Array) -> Bools:
    """Which ids are like 13000 among FIPS codes of counties: they end in 000, and the next two are a county's."""
    found = np.zeros(len(labels), dtype=bool)
    if len(labels) < 10_000:
        ids = as_labels(labels)
        for at in pc.indices_nonzero(pc.match_substring_regex(labels, r"^\d\d?000$")).to_pylist():
            found[at] = [id[:-2] for id in ids[at + 1 : at + 3] if not id.endswith("0")] == [ids[at][:-2]] * 2
    return found


def _overfilled(ids: Labels, parts: Ints, counts: Floats, kept: Bools) -> list[str]:
    """The subtotals that are smaller than the regions whose codes start with theirs. Rows are in the order of text."""
    keys, sizes = np.char.add(np.char.zfill(parts.astype(str), 9), ids.astype(str)), counts.sum(axis=1)
    totals, running = np.flatnonzero(~kept), np.append(0, np.cumsum(sizes * kept))
    inside = running[np.searchsorted(keys, np.char.add(keys[totals], "\uffff"))] - running[totals]
    lettered = [not id.isdigit() for id in ids[totals]]  # Otherwise 1 would hold 10, 11 and so on.
    return ids[totals[(inside > 1.02 * sizes[totals] + 100) & lettered]].tolist()


def _finest(name: str, what: str, labels: pa.Array, axis: Axis, *, may_drop: bool) -> Bools:
    found = find_subtotals(axis)
    kept = np.ones(len(labels), dtype=bool)
    kept[found.items] = False
    if len(found.items):
        refuse_census_lines(name, as_labels(labels))
    unexplained = axis.named & kept
    if unexplained.any():
        crowded = np.count_nonzero(axis.counts.any(axis=1) & kept) > 1
        counted = axis.counts[unexplained].any(axis=1)
        unexplained[unexplained] = called_total(labels.filter(unexplained), surely=True) & counted & crowded
    suspects = np.append(found.items, np.flatnonzero(unexplained))
    if len(suspects) and (unexplained.any() or not (found.certain and may_drop)):
        raise _nested(name, what, labels.take(suspects))
    if len(suspects):
        note(f"{name}: left out {listing(as_labels(labels.take(suspects)))} in {what}, as the sum of others.")
    return kept


def _nested(name: str, what: str, labels: pa.Array) -> InputError:
    looks, them = ("look like totals", "them") if len(labels) > 1 else ("looks like the total", "it")
    return InputError(
        f"{name}: {listing(as_labels(labels), 8)} in {what} {looks} "
        f"of others, so people would be counted twice. Leave {them} out, and keep one level."
    )


def _refuse_statistics(name: str, what: str, labels: pa.Array, odd: Bools) -> None:
    if odd.any() and not odd.all():
        raise InputError(
            f"{name}: {listing(as_labels(labels.filter(odd)))} in {what} seems to hold averages, percentages or "
            "margins of error, not counts of people. Leave it out."
        )


def _fractional(counts: Floats) -> Bools:
    """The items that have fractions nearly throughout, where most others have whole numbers alone."""
    some = counts[:, :1000]
    fractions = np.count_nonzero(some % 1, axis=1)
    odd = fractions > np.maximum(0.6 * np.count_nonzero(some, axis=1), 3)
    halves = odd.sum() > 1 and not (np.round(some[odd].sum(axis=0), 6) % 1).any() and np.ptp(some[odd].sum(axis=0)) > 0
    return odd & (not fractions[~odd].any() and not halves)


def _sums_up(counts: Floats, item: int) -> bool:
    """Whether a region is the mean of the others, or gives their composition in shares or percentages."""
    own = counts[item]
    if len(counts) < 4 or counts.shape[1] < 2 or not (own % 1).any():
        return False
    others = np.ones(len(counts)) @ counts - own
    if (np.round(others, 6) % 1).any():
        return False
    scales = (1 / (len(counts) - 1), 100 / max(others.sum(), 1), 1 / max(others.sum(), 1))
    return any(np.allclose(own, scale * others, rtol=0, atol=min(0.051, own.sum() / 150)) for scale in scales)
