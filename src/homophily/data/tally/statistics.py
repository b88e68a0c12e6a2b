"""Averages, percentages and margins of error among the counts. A name alone seldom shows one: `Moe` is a town."""

import numpy as np
import pyarrow as pa

from homophily.data.totals import called
from homophily.io.labels import as_labels
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError
from homophily.support.wording import listing

_NO_COUNT = (
    r".*(margins?[ _]of[ _]error|standard[ _](error|deviation)).*|\w+_moe|moe_\w+|[bcs]\d{4,5}[a-z]?_\w*\d{3}m"
    r"|(median|mean|average)[ _](age|household|family).*"
)
_PERCENT = r"\D*%\D*|(.*[ _(])?(pct|percent(age)?)([ _)]\D*)?"
_SUMMARY = r"(.*\W)?(average|avg|mean|median|max(imum)?|min(imum)?|share|durchschnitt|mittel(wert)?|moyenne)(\W.*)?"
_COUNT = "counts?|numbers?|estimates?|values?|nr|nombre|anzahl"


def refuse_statistics_as_groups(name: str, what: str, labels: pa.Array, counts: Floats) -> None:
    """Refuse groups, or values of a column that is summed over, whose `counts` `[labels, anything]` are no people."""
    some = counts[:, :: counts.shape[1] // 1000 or 1]
    largest = some.max(axis=1)
    small = (largest <= 100) & (largest.max() > 100)
    odd = called(labels, _NO_COUNT) | (small & (called(labels, _PERCENT) | _fractional(some)))
    is_count = called(labels, _COUNT) | (called(labels, "e") & called(labels, "m|se|moe").any() & (len(labels) < 4))
    if np.count_nonzero(is_count & (largest > 0)) == 1:  # The column says what each row holds.
        odd |= ~is_count
    _refuse(name, what, labels, odd & (largest > 0) & (largest[~odd] > 0).any())


def _fractional(counts: Floats) -> Bools:
    """The items that have fractions nearly throughout, where all others have whole numbers alone."""
    fractions = np.count_nonzero(counts % 1, axis=1)
    odd = fractions > np.maximum(0.6 * np.count_nonzero(counts, axis=1), 3)
    return odd & (counts[~odd].any() and not fractions[~odd].any())


def refuse_statistics_as_regions(name: str, what: str, labels: pa.Array, counts: Floats, ends: Ints) -> None:
    """Refuse rows that sum up the regions, among those at the `ends` of the file. `counts` are `[regions, groups]`."""
    odd, named = np.zeros((2, len(labels)), dtype=bool)
    odd[ends] = called(labels.take(ends), _NO_COUNT)
    named[ends] = called(labels.take(ends), f"{_SUMMARY}|{_PERCENT}")
    if len(counts) > 3:
        for row in {*ends[[0, -1]], *np.flatnonzero(named)[:20]}:
            others = ~(named | odd)
            others[row] = False
            odd[row] |= others.sum() > 2 and _sums_up(counts, row, others, named=named[row])
    _refuse(name, what, labels, odd)


def _sums_up(counts: Floats, row: int, others: Bools, *, named: bool) -> bool:
    """Whether a row is the mean or the composition of the others or, if it is `named` so, another of their statistics.

    An unnamed row needs fractions among whole numbers, or counts too large to agree by chance.
    """
    own, total = counts[row], others.astype(np.float64) @ counts
    rounding = 0.051 if (own % 1).any() else 0.51
    is_mean = np.allclose(own, total / others.sum(), rtol=0, atol=rounding)
    shares = total / max(total.sum(), 1e-300)
    is_share = np.allclose(own, 100 * shares, rtol=0, atol=rounding) or np.allclose(own, shares, rtol=0, atol=0.0051)
    if named:
        statistics = (statistic(counts[others], axis=0) for statistic in (np.median, np.max, np.min))
        return is_mean or is_share or any(np.allclose(own, each, rtol=0, atol=rounding) for each in statistics)
    if len(own) < 2:
        return False
    if (own == own[0]).all() and own[0] in range(1900, 2100):  # A second header, of years.
        return not (np.ptp(counts[others], axis=1) == 0).any()
    if not (is_mean or is_share):
        return False
    fractional = (own % 1).any() and not (total.round(6) % 1).any()
    return bool(fractional or (is_mean and (total % others.sum()).any() and counts[others].std(axis=0).prod() > 1e4))


def _refuse(name: str, what: str, labels: pa.Array, odd: Bools) -> None:
    if odd.any():
        raise InputError(
            f"{name}: {listing(as_labels(labels.filter(odd)))} in {what} seems to hold averages, percentages or "
            "margins of error, not counts of people. Leave it out, or rename it if it does count people."
        )
