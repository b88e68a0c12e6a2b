"""People are counted once: subtotals are left out where the finest level is certain, and refused otherwise."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.census_lines import refuse_census_lines
from homophily.data.tally.subtotals.search import Axis, find_subtotals
from homophily.data.totals import called_statistic, called_total
from homophily.io.labels import as_labels
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import listing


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
    order = np.arange(len(labels))
    axis = Axis(counts, [order], called_total(labels), np.zeros_like(order), may_cross=True)
    kept = _finest(name, what, labels, axis, may_drop=not chosen)
    # A total of more groups than are listed adds up to nothing, and is still no smaller than they are.
    sizes = counts @ np.ones(counts.shape[1]) * kept
    largest = int(sizes.argmax())
    if axis.named[largest] and np.count_nonzero(sizes) > 1 and (1.95 * counts[largest] >= 0.95 * (kept @ counts)).all():
        raise _nested(name, what, labels.take([largest]))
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
    ends = order[[0, -1]]
    odd = called_statistic(labels, averages=True)
    odd[ends] |= [_sums_up(counts, end) for end in ends]
    _refuse_statistics(name, what, labels, odd)
    lengths = pc.binary_length(labels).to_numpy()
    by_code = np.arange(len(labels))
    if lengths.min() < lengths.max():  # In the order of text, a code stands right above those that start with it.
        keys = [("part", "ascending"), ("id", "ascending")]
        by_code = pc.sort_indices(pa.table({"part": parts, "id": labels}), keys).to_numpy().astype(np.intp)
    starts = pc.utf8_slice_codeunits(labels, 0, 3).dictionary_encode().indices.to_numpy()
    orders = [order] if np.array_equal(order, by_code) else [order, by_code]
    axis = Axis(counts, orders, called_total(labels), parts, [lengths, starts, *kinds])
    return _finest(name, what, labels, axis, may_drop=True)


def _finest(name: str, what: str, labels: pa.Array, axis: Axis, *, may_drop: bool) -> Bools:
    found = find_subtotals(axis)
    kept = np.ones(len(labels), dtype=bool)
    kept[found.items] = False
    if len(found.items):
        refuse_census_lines(name, as_labels(labels))
    unexplained = axis.named & kept & axis.counts.any(axis=1)
    if unexplained.any() and np.count_nonzero(kept) > 1:
        unexplained[unexplained] = called_total(labels.filter(unexplained), surely=True)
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
