"""People are counted once: subtotals are left out where the finest level is certain, and refused otherwise."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from homophily.data.census_lines import refuse_census_lines
from homophily.data.tally.nested_regions import Codes, state_codes
from homophily.data.tally.statistics import refuse_statistics_as_groups, refuse_statistics_as_regions
from homophily.data.tally.subtotals.search import Axis, find_subtotals
from homophily.data.totals import called_everybody, called_total
from homophily.io.labels import as_labels
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import listing

_END_ROWS = 500
"""How many regions at either end of a file have their names checked. Elsewhere, their counts tell."""
_NONE: Ints = np.zeros(0, dtype=np.intp)


def finest_groups(name: str, what: str, labels: pa.Array, counts: Floats, *, chosen: bool = False) -> Bools:
    """Which groups, or values of a column that is summed over, are no subtotal.

    Args:
        name: The table.
        what: Where the labels are, such as "column 'sex'".
        labels: The labels.
        counts: People `[labels, anything]`.
        chosen: Whether the user named each, so that none is left out for them.
    """
    refuse_statistics_as_groups(name, what, labels, counts)
    named = called_total(labels)
    if named.all():  # As where each line of a census starts `Total:`.
        named = called_total(labels, surely=True)
    axis = Axis(counts, [None], named, np.zeros(len(labels), dtype=np.intp), may_cross=True)
    kept = _finest(name, what, labels, axis, may_drop=not chosen)
    # A total of more groups than are listed adds up to nothing, and is still no smaller than they are.
    for total in np.flatnonzero(named & kept & called_everybody(labels)):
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
    refuse_statistics_as_regions(name, what, labels, counts, ends)
    named = state_codes(labels)
    named[ends] |= called_total(labels.take(ends))
    lengths = pc.binary_length(labels).to_numpy()
    codes = Codes(labels, parts) if lengths.min() < lengths.max() else None
    orders = [None if (order[1:] > order[:-1]).all() else order]
    by_code = codes.order if codes else np.arange(len(labels))
    # Codes of one length nest only where a larger area's is filled up with zeros, as 13000 is.
    if (codes or _ends_in_zeros(labels)) and not np.array_equal(order, by_code):
        orders.append(by_code)
    kinds = [*kinds, lengths] if codes else list(kinds)
    if re.fullmatch(r"[A-Z]\d+", labels[0].as_py()):  # As in the UK, where E12 starts a region and E06 a district.
        kinds.append(pc.utf8_slice_codeunits(labels, 0, 3).dictionary_encode().indices.to_numpy())
    axis = Axis(counts, orders, named, parts, kinds)
    kept = _finest(name, what, labels, axis, may_drop=True, known=codes.containing(counts) if codes else _NONE)
    if codes and not kept.all() and len(over := codes.overfilled(counts, kept)):
        raise InputError(
            f"{name}: the regions inside {listing(as_labels(labels.take(over)))} in {what} hold more people than it "
            "does, as where old and new codes are both listed, so people would be counted twice. Keep one set."
        )
    return kept


def _ends_in_zeros(ids: pa.Array) -> bool:
    """Whether ids may end in 00 by design: more do than by chance, or they are too few to tell."""
    return pc.ends_with(ids, "00").true_count > len(ids) / 70 or len(ids) < 10_000


def check_largest(name: str, ids: pa.Array, counts: Floats, kept: Bools, *, incomplete: bool) -> None:
    """Point out a region that outnumbers all others in every group, as a large city does, or the whole in an extract.

    It is refused if it is called a total, or if it nearly adds up and some counts are missing, so `incomplete`.
    """
    sizes = counts @ np.ones(counts.shape[1]) * kept
    largest = int(sizes.argmax())
    if (
        np.count_nonzero(sizes) > 3
        and 2 * sizes[largest] >= sizes.sum()
        and (2 * counts[largest] >= kept @ counts).all()
    ):
        if (incomplete and sizes[largest] < 0.58 * sizes.sum()) or called_total(ids.take([largest]))[0]:
            raise _nested(name, "the regions", ids.take([largest]))
        note(
            f"{name}: {ids[largest].as_py()!r} has more of each group than all others. If it holds them, leave it out."
        )


def _finest(name: str, what: str, labels: pa.Array, axis: Axis, *, may_drop: bool, known: Ints = _NONE) -> Bools:
    """Mark the items that are no subtotal, if those that are can be left out. The items `known` must be among them."""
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
    unexplained[known] = kept[known]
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
