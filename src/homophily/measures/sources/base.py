"""The interface of a source of ties: its sigmas, draws of any statistic of them, and what it cannot give."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np

from homophily.measures.core.resampling import Measured
from homophily.measures.core.sigma import KINDS, Kind, Sigma
from homophily.support.arrays import Floats
from homophily.support.errors import InputError
from homophily.support.feedback import Advance, unreported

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
    of_indices: bool = True
    """False for the ties themselves, whose estimate must be mutual and add up exactly."""

    @property
    def null_draws(self) -> int:
        """How many draws to make with no segregation."""
        return self.draws if self.tests else min(self.draws, max(20, self.draws // 10))

    def copy(self) -> Plan:
        """A plan that makes the draws that this one would make next, without using them up."""
        return replace(self, generator=deepcopy(self.generator))


class TieSource(ABC):
    """One variable of one data set. A source refuses, with the cause, whatever its data cannot give."""

    kinds: tuple[Kind, ...] = KINDS
    other_kinds_need = ""
    """What the data would need to give every kind."""
    has_density = True
    """Whether the data say how many ties there are, and not only who is likely to meet."""
    has_cell_pairs = False
    """Whether `cell_pairs` is known."""
    has_own_draws = False
    """Whether it holds its draws, so that measuring it again makes no new ones."""
    is_finite = False
    """Whether the ties join a fixed set of people. In a model, two people are drawn independently."""

    @abstractmethod
    def sigma(self, kind: Kind) -> Sigma:
        """The point estimate."""

    @abstractmethod
    def headcount(self) -> float:
        """How many people there are."""

    def why_unidentified(self, kind: Kind) -> str | None:
        """Why these particular data cannot give one of the `kinds`, as a sentence, or None if they can."""
        return None

    def why_undetermined(self, kind: Kind) -> str | None:
        """Why these data give only a range for one of the `kinds`, as a sentence, or None if they give an estimate."""
        return None

    def measure(self, statistic: Statistic, kinds: Sequence[Kind], plan: Plan) -> dict[Kind, Measured]:
        """A statistic of each kind's sigma, with draws that are aligned across the kinds."""
        return {kind: Measured(statistic(self.sigma(kind))) for kind in kinds}

    def placebos(self, statistic: Statistic) -> dict[str, Floats]:
        """A statistic of `social` on made-up compositions, by type of placebo, on one more leading axis."""
        return {}

    def has_one_person_regions(self) -> bool:
        """Whether the regions are the individuals of a network."""
        return False

    def chosen_kinds(self, asked: Sequence[Kind]) -> list[Kind]:
        """The kinds asked for, or else all that there are."""
        if absent := [kind for kind in asked if kind not in self.kinds]:
            raise InputError(
                f"The kind {absent[0]!r} needs {self.other_kinds_need}. These data give only {self.kinds[0]!r}."
            )
        return [kind for kind in self.kinds if kind in asked or not asked]

    def require_density(self, what: str) -> None:
        """Refuse `what`, which needs the density of ties, if that is unknown."""
        if not self.has_density:
            raise InputError(f"{what} needs the density of ties, which a table lacks.")

    def cell_pairs(self, kind: Kind) -> tuple[Floats, Floats]:
        """Shares of people [regions, groups], and the chance of a tie for each pair of those cells."""
        raise InputError("The full space needs a probability for every pair of cells, so it takes a BlockModel.")

    def sample_counts(self, plan: Plan) -> Floats:
        """[regions, groups]: the people who were observed, if the plan can resample them."""
        raise InputError("This takes tables of counts or people, and not a network, block model or fit.")

    def observations(self, kind: Kind, plan: Plan) -> Floats | None:
        """[regions, groups]: how many independent contacts each cell's shares are counted from, if they are counted."""
        return None

    def steps(self, kind: Kind, plan: Plan) -> Floats | None:
        """[groups, groups]: what one more observation would add to each share of the mixing matrix.

        It is 0 where there are enough for a bootstrap, and None if the source is not a sample.
        """
        return None

    def extra_draws(self, plan: Plan) -> int:
        """How many draws `measure` makes besides those of the bootstrap and the null."""
        return 0

    def simple_graph(self) -> TieSource:
        """The same people, with at most one unweighted tie for each pair, and no loops."""
        return self
