"""Whether counts agree with a sum too well for chance.

A subtotal differs from the sum of its parts by rounding alone. Counts of other people differ from it at least by
sampling noise, and usually by as much as the table's compositions vary. The evidence is the two likelihoods' ratio.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from homophily.support.arrays import Bools, Floats

_PERTURBATION = 5
"""How many steps of rounding a statistical office may move a count by."""
_REVISION = 0.01
"""The share by which a total may differ from its parts, as where some people have no known region."""
_WELL_BELOW_NOISE = 0.25
"""A mean squared error, in units of sampling variance, that counts of different people seldom reach."""
_WIDEST_SPREAD = 0.5


@dataclass(frozen=True, eq=False)
class Yardsticks:
    """How finely a table's counts `[items, cells]` are rounded and how much they vary, by which a match is judged."""

    counts: Floats

    @cached_property
    def _sample(self) -> Floats:
        return self.counts[:: max(len(self.counts) // 200, 1)]

    @cached_property
    def step(self) -> float:
        """What all counts are multiples of: 1, the base of their rounding, their last decimal, or next to nothing."""
        for scale in (1, 10, 100):
            scaled = np.round(self._sample * scale, 6)
            if not (scaled % 1).any() and scaled.max() < 2**62:
                return max(int(np.gcd.reduce(scaled.astype(np.int64), axis=None)), 1) / scale
        return 1e-9 * float(self._sample.max())

    @cached_property
    def _widest(self) -> Floats:
        """Each cell's variance among the items, which no item's own can exceed."""
        items = len(self.counts)
        squares, sums = np.einsum("ij,ij->j", self.counts, self.counts), np.ones(items) @ self.counts
        return np.abs(squares / items - (sums / items) ** 2) + self.step**2

    @cached_property
    def spread(self) -> float:
        """The standard deviation of a log count, given its item's size and its cell's, beyond sampling noise.

        It is the geometric mean over all directions, so cells that move together count for less.
        """
        logs = np.log1p(self._sample / self.step)
        if min(logs.shape) < 2:
            return 0.0
        residuals = logs - logs.mean(axis=0) - logs.mean(axis=1, keepdims=True) + logs.mean()
        spreads = np.linalg.svd(residuals, compute_uv=False)[: min(logs.shape) - 1] / np.sqrt(max(logs.shape) - 1)
        variance = np.exp(2 * np.log(np.maximum(spreads, 1e-3)).mean()) - np.median(np.exp(-logs))
        return float(np.sqrt(np.clip(variance, 0, _WIDEST_SPREAD**2)))

    @cached_property
    def _variety(self) -> tuple[float, float]:
        """Up to which count values recur, as the weights of a survey's strata do, and the log odds against a repeat."""
        values, times = np.unique(self._sample[self._sample > 0], return_counts=True)
        if not (times > 2).any():
            return 0.0, np.inf
        pairs, alike = times.sum() * (times.sum() - 1.0), times @ (times - 1.0)
        return float(values[times > 2].max()), float(np.log(pairs / alike))

    @cached_property
    def _is_arithmetic(self) -> bool:
        """Whether the counts rise in equal steps, as in examples. Many sums come close; only exact ones count."""
        bends = (np.abs(np.diff(self._sample, 2, axis)) > self.step for axis in (0, 1))
        return any(2 * np.count_nonzero(bent) < bent.size for bent in bends)

    def noise(self, counts: Floats) -> Floats:
        """The standard deviation of the difference between two counts of different people, both about this large."""
        return np.sqrt(2 * counts * self.step + (_REVISION * counts) ** 2 + (_PERTURBATION * self.step) ** 2)

    def rounding(self, counts: int) -> float:
        """How far rounding may move the sum of so many counts."""
        return 2 * _PERTURBATION * self.step * np.sqrt(counts)

    def agree(self, totals: Floats, sums: Floats) -> Bools:
        """Whether counts `[..., cells]` are much closer to the sums than sampling noise would leave them."""
        errors = ((totals - sums) / self.noise((totals + sums) / 2)) ** 2
        close = errors.sum(axis=-1) < _WELL_BELOW_NOISE * np.count_nonzero(totals + sums, axis=-1)
        if close.any() and self._is_arithmetic:
            return close & (np.abs(totals - sums) < self.step).all(axis=-1)
        return close

    def log_odds(self, totals: Floats, sums: Floats, members: int = 1) -> Floats:
        """The log likelihood ratio that counts `[..., cells]` are these sums; minus infinity unless they agree.

        Each of the counts is one item's, or the sum of so many `members`.
        """
        agree = self.agree(totals, sums)
        if not agree.any():
            return np.full(agree.shape, -np.inf)
        size = (totals + sums) / 2
        occupied = size > 0
        cells = np.maximum(occupied.sum(axis=-1), 1)
        rounding = ((totals - sums) ** 2).sum(axis=-1) / cells * np.e + self.step**2 / (2 * np.pi)
        chance = np.minimum((self.spread * size) ** 2 + 2 * size * self.step, members * self._widest)
        odds, (recurring, most) = np.log(chance / rounding[..., None] + ~occupied) / 2, self._variety
        odds = (np.where(size <= recurring, np.minimum(odds, most), odds) * occupied).sum(axis=-1)
        if self._is_arithmetic:
            odds = odds * np.minimum(2 / cells, 1)  # A start and a step decide all cells.
        return np.where(agree, odds, -np.inf)

    def are_proportional(self, parts: Floats) -> bool:
        """Whether parts `[items, cells]` have one composition, as only made-up ones do. Their sums prove nothing."""
        expected = np.outer(parts.sum(axis=1), parts.sum(axis=0)) / parts.sum()
        freedom = (np.count_nonzero(expected.any(axis=1)) - 1) * (np.count_nonzero(expected.any(axis=0)) - 1)
        variance = np.maximum(expected * self.step, 1e-300)
        return bool(((parts - expected) ** 2 / variance).sum() <= _WELL_BELOW_NOISE**2 * freedom)
