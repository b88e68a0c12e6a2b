"""A table of people by region and group as a source of sigmas, with its bootstrap and its null model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from homophily.measures.core.counterfactuals import people_shares, residential
from homophily.measures.core.resampling import Measured, replicate
from homophily.measures.core.sigma import Kind, Sigma
from homophily.measures.sources.base import BATCH_CELLS, Plan, Statistic, TieSource
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import InputError

if TYPE_CHECKING:
    from homophily.measures.core.kernels import Kernel


@dataclass
class TableSource(TieSource):
    """A table of counts [regions, groups], with a kernel if people also meet their neighbours."""

    counts: Floats
    kernel: Kernel | None = None
    sample_size: float | None = None
    """How many people were observed, where the counts are weighted up from a sample."""
    kinds = ("residential",)
    other_kinds_need = "ties, from a network or a fit"
    has_density = False

    def sigma(self, kind: Kind = "residential") -> Sigma:
        return self._observed

    def headcount(self) -> float:
        return float(self.counts.sum())

    def sample_counts(self, plan: Plan) -> Floats:
        if plan.draws and self.sample_size is None and (self.counts % 1).any():
            raise InputError(
                "Resampling needs to know how many people were observed, and these counts are not whole numbers. Give "
                "that number, or a column that adds up to it, as `sample_size` (--sample-size)."
            )
        return self.counts if self.sample_size is None else self.counts * (self.sample_size / self.headcount())

    def observations(self, kind: Kind, plan: Plan) -> Floats | None:
        if self.kernel is not None:
            return None
        return np.broadcast_to(self.sample_counts(plan).sum(1, keepdims=True), self.counts.shape)

    def steps(self, kind: Kind, plan: Plan) -> Floats:
        return np.where(self._observed.mixing() > 0, 0.0, 1 / self.sample_counts(plan).sum())

    def measure(self, statistic: Statistic, kinds: Sequence[Kind], plan: Plan) -> dict[Kind, Measured]:
        """People are resampled. Under the null, each takes a random group, with the shares of the whole."""
        estimate = statistic(self._observed)
        if not plan.draws:
            return {"residential": Measured(estimate)}
        counts = self.sample_counts(plan)
        sizes, whole = counts.sum(1), counts.sum(0) / counts.sum()
        # Single precision holds whole numbers up to 2**24, and its error is far below the noise of so few people.
        precision = np.float32 if counts.size >= 1000 and sizes.max() < 2**22 else float

        def resampled(count: int, generator: np.random.Generator) -> Floats:
            drawn = generator.poisson(counts, (count, *counts.shape))
            return statistic(self._sigma_of(drawn, precision, resized=True))

        def dealt(count: int, generator: np.random.Generator) -> Floats:
            whole_sizes = (sizes + generator.random(len(sizes))).astype(np.int64)
            # A region's draws come in a row, so that NumPy sets its sampler up once for them all.
            drawn = generator.multinomial(whole_sizes[:, None], whole, (len(sizes), count)).swapaxes(0, 1)
            return statistic(self._sigma_of(drawn, precision, resized=self.sample_size is not None))

        batch = max(1, BATCH_CELLS // counts.size, 0 if self.kernel is None else min(16, 2**23 // counts.size))
        draws = replicate(resampled, plan.draws, batch, plan.generator, plan.advance)
        null = replicate(dealt, plan.null_draws, batch, plan.generator, plan.advance)
        return {"residential": Measured(estimate, draws, null)}

    @cached_property
    def _observed(self) -> Sigma:
        return self._sigma_of(self.counts, float)

    def _sigma_of(self, counts: Floats | Ints, precision: type, resized: bool = False) -> Sigma:
        if self.kernel is None:
            return residential(counts, precision=precision)
        return self.kernel.sigma(people_shares(counts), resized=resized)
