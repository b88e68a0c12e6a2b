"""What the measures ask of any data: its sigmas, and draws of any statistic of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from homophily.measures import sampling
from homophily.measures.block_model import BlockModel
from homophily.measures.counterfactuals import people_shares, residential
from homophily.measures.resampling import Measured, replicate
from homophily.measures.sigma import KINDS, Estimate, Kind, Sigma
from homophily.support.arrays import Floats
from homophily.support.feedback import Advance, unreported

if TYPE_CHECKING:
    from homophily.measures.kernels import Kernel

type Statistic = Callable[[Sigma], Floats]
"""A function of sigma that keeps its batch axes in front."""

BATCH_CELLS = 2**17
"""Draws are measured in batches of about this many cells, which stay in the processor's cache."""


@dataclass(frozen=True)
class Plan:
    """How many random draws to make, if any, and from what."""

    draws: int = 0
    generator: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    advance: Advance = unreported
    """Told of each draw."""
    tests: bool = True
    """Whether p-values are wanted. If not, the null draws only give `chance`, and a tenth as many will do."""

    @property
    def null_draws(self) -> int:
        """How many draws to make with no segregation."""
        return self.draws if self.tests else min(self.draws, max(20, self.draws // 10))


class Source(ABC):
    """One variable of one data set."""

    kinds: tuple[Kind, ...] = KINDS

    @abstractmethod
    def sigma(self, kind: Kind) -> Sigma:
        """The point estimate."""

    @abstractmethod
    def headcount(self) -> float:
        """How many people there are."""

    def why_unidentified(self, kind: Kind) -> str | None:
        """Why the data cannot give this kind, as a sentence, or None if they can."""
        return None

    def measure(self, statistic: Statistic, kinds: Sequence[Kind], plan: Plan) -> dict[Kind, Measured]:
        """A statistic of each kind's sigma, with draws that are aligned across the kinds."""
        return {kind: Measured(statistic(self.sigma(kind))) for kind in kinds}

    def placebos(self, statistic: Statistic) -> dict[str, Floats]:
        """A statistic of `social` on made-up compositions, by type of placebo, on one more leading axis."""
        return {}


@dataclass
class Modelled(Source):
    """A block model, which is known exactly."""

    model: BlockModel

    def sigma(self, kind: Kind) -> Sigma:
        return self.model.sigma(kind)

    def headcount(self) -> float:
        return float(self.model.counts.sum())


@dataclass
class Inferred(Source):
    """One variable of a fit or study, or the combinations of several. It brings its own draws."""

    estimate: Estimate
    variables: Sequence[str]

    def __post_init__(self) -> None:
        self._sigmas: dict[Kind, Sigma] = {}

    def sigma(self, kind: Kind) -> Sigma:
        if kind not in self._sigmas:
            self._sigmas[kind] = self.estimate.sigma(self.variables, kind)
        return self._sigmas[kind]

    def headcount(self) -> float:
        return self.estimate.headcount()

    def why_unidentified(self, kind: Kind) -> str | None:
        return self.estimate.why_unidentified(self.variables, kind)

    def measure(self, statistic: Statistic, kinds: Sequence[Kind], plan: Plan) -> dict[Kind, Measured]:
        return {
            kind: Measured(
                statistic(self.sigma(kind)),
                _in_batches(statistic, self.estimate.sigma_draws(self.variables, kind)),
                posterior=True,
            )
            for kind in kinds
        }

    def placebos(self, statistic: Statistic) -> dict[str, Floats]:
        placebos = self.estimate.placebos(self.variables)
        return {name: _in_batches(statistic, sigma) for name, sigma in placebos.items() if all(sigma.shape)}


def _in_batches(statistic: Statistic, sigma: Sigma) -> Floats:
    """A statistic of every draw. A sigma without a leading axis is a single draw."""
    if sigma.ego.ndim == 2:
        return statistic(sigma)[None]
    count, regions, groups = sigma.ego.shape
    batch = max(1, BATCH_CELLS // (regions * groups**2))
    return np.concatenate([statistic(sigma.take(slice(at, at + batch))) for at in range(0, count, batch)])


@dataclass
class Places(Source):
    """A table of counts [regions, groups], with a kernel if people also meet their neighbours."""

    counts: Floats
    kernel: Kernel | None = None
    sample_size: float | None = None
    """How many people were observed, where the counts are weighted up from a sample."""
    kinds = ("residential",)

    def sigma(self, kind: Kind = "residential") -> Sigma:
        return self._observed

    def headcount(self) -> float:
        return float(self.counts.sum())

    def sample_counts(self) -> Floats:
        """The counts of the people who were observed."""
        return self.counts if self.sample_size is None else self.counts * (self.sample_size / self.headcount())

    def measure(self, statistic: Statistic, kinds: Sequence[Kind], plan: Plan) -> dict[Kind, Measured]:
        """People are resampled. Under the null, each takes a random group, with the shares of the whole."""
        estimate = statistic(self._observed)
        if not plan.draws:
            return {"residential": Measured(estimate)}
        counts = self.sample_counts()
        sizes, whole = counts.sum(1), counts.sum(0, keepdims=True) / counts.sum()
        # Single precision holds whole numbers up to 2**24, and its error is far below the noise of so few people.
        precision = np.float32 if counts.size >= 1000 and sizes.max() < 2**22 else float

        def resampled(count: int, generator: np.random.Generator) -> Floats:
            drawn = sampling.poisson(counts, count, generator, precision)
            return statistic(self._sigma_of(drawn, precision, resized=True))

        def dealt(count: int, generator: np.random.Generator) -> Floats:
            whole_sizes = np.floor(sizes + generator.random(len(sizes)))
            drawn = sampling.multinomial(whole_sizes, whole, count, generator, precision)
            return statistic(self._sigma_of(drawn, precision, resized=self.sample_size is not None))

        batch = max(1, BATCH_CELLS // counts.size, 0 if self.kernel is None else min(16, 2**23 // counts.size))
        draws = replicate(resampled, plan.draws, batch, plan.generator, plan.advance)
        null = replicate(dealt, plan.null_draws, batch, plan.generator, plan.advance)
        return {"residential": Measured(estimate, draws, null)}

    @cached_property
    def _observed(self) -> Sigma:
        return self._sigma_of(self.counts, float)

    def _sigma_of(self, counts: Floats, precision: type, resized: bool = False) -> Sigma:
        if self.kernel is None:
            return residential(counts, precision=precision)
        return self.kernel.sigma(people_shares(counts), resized=resized)
