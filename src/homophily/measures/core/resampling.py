"""Bootstrap intervals, bias correction and Monte Carlo p-values, and running the draws behind them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from homophily.measures.core.network_bootstrap import SHARED
from homophily.measures.core.sigma import quotient
from homophily.support.arrays import Floats
from homophily.support.feedback import Advance
from homophily.support.threads import in_threads

TAILS = (0.025, 0.975)
_WORST_BIAS = 1 / (np.sqrt(2) - 1)
"""The true bias over the bootstrap's, for an index that grows with the square root of the noise, as TV does at 0."""
_TIED = 1e-5
"""A null draw this close to the estimate, relatively, counts as equal to it."""
_ROUNDING = 1e-12


def replicate(
    draw: Callable[[int, np.random.Generator], Floats],
    count: int,
    batch: int,
    generator: np.random.Generator,
    advance: Advance,
    *,
    threaded: bool = True,
) -> Floats:
    """Gather `count` results of `draw(size, generator)` on the first axis, in batches shared among threads.

    Every batch has its own random stream, so the results do not depend on the number of threads.
    """
    sizes = [min(batch, count - start) for start in range(0, count, batch)]
    entropy = int(generator.integers(2**63))

    def run(number: int) -> Floats:
        result = draw(sizes[number], np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(number,))))
        advance(sizes[number])
        return result

    batches = range(len(sizes))
    return np.concatenate(in_threads(run, batches) if threaded else list(map(run, batches)))


@dataclass(frozen=True)
class Measured:
    """A statistic's value, with whatever draws of it there are on one more, leading axis."""

    estimate: Floats
    draws: Floats | None = None
    """Bootstrap or posterior draws."""
    null: Floats | None = None
    """Draws with no segregation."""
    noise: Floats | float = 0.0
    """A bound on the bias of a signed statistic, such as phi: the `chance` of its unsigned index. Its own is near 0."""
    posterior: bool = False
    """Whether the draws are plausible true values, as a fit's are, and not noisier copies of the estimate."""
    undetermined: Any = ""
    """Why the data give only the range of the draws, and no estimate: a sentence, or one for each row."""
    pair_draws: Floats | None = None
    """Where `draws` resample a network's people: draws that resample its pairs. See `network_bootstrap`."""
    unseen: Floats | None = None
    """The value if the ties that a sample of this size may well have missed were added, where the draws cannot tell."""

    def column(self, at: int, smooth: Any = False) -> Measured:
        """One entry of the last axis, whose first entry is the index that the others belong to.

        A `smooth` entry does not share that index's bias.
        """
        parts = {name: getattr(self, name) for name in ("estimate", "draws", "null", "pair_draws", "unseen")}
        noise = 0.0 if self.null is None or not at else np.where(smooth, 0.0, np.abs(_mean(self.null[..., 0])))
        return replace(self, **{name: part[..., at] for name, part in parts.items() if part is not None}, noise=noise)

    def reported(self) -> Floats:
        """The estimate of one column, left empty where it is undetermined."""
        return np.where(self.undetermined == "", self.estimate, np.nan)

    def chance(self) -> Floats:
        """The value expected with no segregation."""
        return np.full_like(self.estimate, np.nan) if self.null is None else _mean(self.null)

    def bias(self) -> tuple[Floats, Floats]:
        """The likely bias of the estimate, and the most that it may be.

        Noise pushes an index up, and pushes the draws up again by about as much. The draws overstate the bias where
        they are noisier than the data, and understate it in sparse tables and for TV near 0. As noise adds most where
        there is nothing else, `chance` bounds it either way.
        """
        shift = self._centre - self.estimate
        if self.posterior:
            # Their own range is the interval. All draws lie above a true 0, so a lower end that is no further from 0
            # than they are from the estimate reaches down by that much. One that is far from 0 hardly moves.
            above = np.maximum(shift, 0)
            return -shift, quotient(above**2, np.fmax(above, np.abs(self._central_range[0]))) - shift
        if self.null is None:
            return shift, shift
        bound = np.fmax(np.abs(self.chance()), self.noise)
        return np.clip(shift, -bound, bound), np.clip(_WORST_BIAS * shift, -bound, bound)

    def errors(self) -> Floats:
        """The draws about their own mean."""
        return self._draws - self._centre

    def interval(self, lowest: Floats | float, highest: Floats | float, signed: Any = False) -> tuple[Floats, Floats]:
        """The 95% interval of the true value, within the statistic's range.

        An index that is 0 without segregation reaches down to 0 whenever the null draws can explain it. An
        undetermined one has the central range of its draws.
        """
        low, high = interval(self.estimate, self._central_range - self._centre, self.bias(), lowest, highest)
        if self.null is not None:
            explained = (self.estimate <= _quantiles(self.null)[1]) & (lowest == 0) & np.logical_not(signed)
            low = np.where(explained, np.minimum(low, 0.0), low)
        if self.unseen is not None:
            certain = (high - low <= _ROUNDING) & np.isfinite(self.unseen)
            unseen = np.clip(self.unseen, lowest, highest)
            low, high = np.where(certain, [np.minimum(low, unseen), np.maximum(high, unseen)], [low, high])
        if np.any(undetermined := self.undetermined != ""):
            low, high = np.where(undetermined, np.clip(self._central_range, lowest, highest), [low, high])
        return low, high

    def p_value(self, two_sided: bool = False) -> Floats:
        """How often a null draw is as extreme as the estimate. The estimate counts as one draw, so this is never 0."""
        assert self.null is not None
        slack = _TIED * np.abs(self.estimate) + 1e-14
        above = _tail_share(self.null >= self.estimate - slack, self.null)
        if two_sided:
            below = _tail_share(self.null <= self.estimate + slack, self.null)
            above = np.minimum(2 * np.minimum(above, below), 1.0)
        return np.where(np.isnan(self.estimate), np.nan, above)

    @cached_property
    def _draws(self) -> Floats:
        assert self.draws is not None
        return self.draws if self.pair_draws is None else _counted_once(self.draws, self.pair_draws)

    @cached_property
    def _centre(self) -> Floats:
        return _mean(self._draws)

    @cached_property
    def _central_range(self) -> Floats:
        return _quantiles(self._draws)


def _counted_once(of_people: Floats, of_pairs: Floats) -> Floats:
    """The draws of people, moved and stretched so that what ties share through a person counts in full.

    That part cannot have a negative variance, so the draws are never narrower than those of pairs.
    """
    centre, pair_centre = _mean(of_people), _mean(of_pairs)
    with np.errstate(invalid="ignore"):
        variance, pair_variance = _mean((of_people - centre) ** 2), _mean((of_pairs - pair_centre) ** 2)
        whole = pair_variance + np.maximum(variance - pair_variance, 0.0) / SHARED
        stretch = np.nan_to_num(np.sqrt(quotient(whole, variance, empty=1.0)), nan=1.0)
        return centre + np.nan_to_num(centre - pair_centre) * (1 / SHARED - 1) + stretch * (of_people - centre)


def interval(
    estimate: Floats, spread: Floats, bias: tuple[Floats, Floats], lowest: Floats | float, highest: Floats | float
) -> tuple[Floats, Floats]:
    """The errors' 95% range, `spread`, about the estimate less its bias, clipped, and stretched to hold the estimate.

    Plain quantiles of draws would never cover a true 0, as every draw of an index is positive.
    """
    down, up = spread
    low = np.clip(estimate - np.maximum(*bias) + down, lowest, highest)
    high = np.clip(estimate - np.minimum(*bias) + up, lowest, highest)
    return np.minimum(low, estimate), np.maximum(high, estimate)


@dataclass(frozen=True)
class Contrast:
    """The second of two independent results less the first."""

    difference: Floats
    corrected: Floats
    low: Floats
    high: Floats
    p_value: Floats


def contrast(first: Measured, second: Measured, generator: np.random.Generator) -> Contrast:
    """Compare two results. The smaller sample has the larger bias, which must not be taken for a difference."""
    first_errors, second_errors = first.errors(), second.errors()
    count = min(len(first_errors), len(second_errors))
    # Two fits with one seed share their random numbers, and the shuffle breaks that link.
    errors = generator.permutation(second_errors)[:count] - first_errors[:count]
    first_bias, second_bias = first.bias(), second.bias()
    difference = second.estimate - first.estimate
    corrected = difference - (second_bias[0] - first_bias[0])
    if first.undetermined or second.undetermined:
        # A fit's estimate less its bias is the mean of its draws, so the estimate itself drops out.
        empty, (low, high) = np.full_like(difference, np.nan), _quantiles(corrected + errors)
        return Contrast(empty, empty, low, high, empty)
    least = np.minimum(*second_bias) - np.maximum(*first_bias)
    most = np.maximum(*second_bias) - np.minimum(*first_bias)
    low, high = interval(difference, _quantiles(errors), (least, most), -np.inf, np.inf)
    from_zero = np.abs(np.clip(0.0, difference - most, difference - least))
    p_value = np.where(np.isnan(difference), np.nan, _tail_share(np.abs(errors) >= from_zero, errors))
    return Contrast(difference, corrected, low, high, p_value)


def _tail_share(extreme: np.ndarray, draws: Floats) -> Floats:
    return (1 + extreme.sum(0)) / (1 + (~np.isnan(draws)).sum(0))


def _mean(draws: Floats) -> Floats:
    """The mean of the draws that exist. One that lost all but a single group has no index."""
    if np.isfinite(total := _total(draws)).all():
        return total / len(draws)
    exists = np.isfinite(draws)
    return quotient(np.where(exists, draws, 0.0).sum(0, dtype=float), exists.sum(0), empty=np.nan)


def _total(draws: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return draws.sum(0, dtype=float)


def _quantiles(draws: Floats) -> Floats:
    """The two `TAILS` of the draws that exist, for every column at once."""
    exists = np.isfinite(draws)
    ordered = np.where(exists, draws, np.nan)
    ordered.sort(axis=0)
    exist = np.maximum(exists.sum(0), 1)
    # Of n draws, the k-th smallest has k / (n + 1) of the distribution below it on average.
    position = np.clip(np.multiply.outer(TAILS, exist + 1) - 1, 0, exist - 1)
    below, above = (np.take_along_axis(ordered, end(position).astype(np.intp), 0) for end in (np.floor, np.ceil))
    return below + (position % 1) * (above - below)
