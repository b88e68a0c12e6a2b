"""Social distances between the groups of one factor, as a function of parameters with Gaussian priors.

delta(a, b) = q log(1 + d^B(a, b)) of the geo paper: symmetric, zero within a group, and additive over variables.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any, Literal

import numpy as np

from homophily.support.arrays import Floats, Ints

type DistancePrior = Literal["agnostic", "homophilous", "ordinal"]
SOFTNESS = 0.15
"""A constrained distance is SOFTNESS * softplus(parameter / SOFTNESS): the parameter itself once that is large."""
MOST_PAIRED = 10
"""With more groups than this, a distance is the mean of one value per group: region totals cannot tell more."""
SCALE_SD = 0.4
"""The prior deviation of the log of a factor by which an interaction scales distances."""


@dataclass(frozen=True)
class Variable:
    """One variable of a factor."""

    size: int
    prior: DistancePrior = "agnostic"
    ranks: tuple[int, ...] = ()
    """Under the ordinal prior, each group's place in the order."""

    @property
    def width(self) -> int:
        """The number of parameters: one per step of the order, per pair of groups, or per group."""
        if self.prior == "ordinal":
            return self.size - 1
        return self.size * (self.size - 1) // 2 if self.size <= MOST_PAIRED else self.size

    def titles(self, labels: list[str]) -> list[str]:
        """What each parameter is, in the groups' labels."""
        if self.prior == "ordinal":
            return [f"step to {labels[row]}" for row in np.argsort(self.ranks)[1:]]
        return [f"{a} ~ {b}" for a, b in combinations(labels, 2)] if self.size <= MOST_PAIRED else labels

    @cached_property
    def loadings(self) -> Floats:
        """[groups, groups, width]: which parameters add up to each distance."""
        result = np.zeros((self.size, self.size, self.width), np.float32)
        for column, (a, b) in enumerate(combinations(range(self.size), 2)):
            if self.prior == "ordinal":
                result[a, b, slice(*sorted((self.ranks[a], self.ranks[b])))] = 1
            elif self.size <= MOST_PAIRED:
                result[a, b, column] = 1
            else:
                result[a, b, [a, b]] = 0.5
        return result + result.swapaxes(0, 1)

    def distances(self, parameters: Any, xp: Any = np) -> Any:
        """[..., groups, groups] from [..., width]."""
        if self.prior != "agnostic":
            parameters = SOFTNESS * xp.logaddexp(0, parameters / SOFTNESS)
        return xp.einsum("abk,...k->...ab", self.loadings, parameters)

    def covariance(self, sd: float) -> Floats:
        """The prior covariance. Distances share half their variance, so rare groups lean on the common ones."""
        if self.prior == "ordinal":
            sd /= np.sqrt(self.width)
        return sd**2 * (np.eye(self.width) + 1) / 2


@dataclass(frozen=True)
class Factor:
    """Variables whose groups are modelled jointly (geo paper 4.3.5). Holds no labels, so compiled code is shared.

    The parameters are each variable's distances, then each interaction's log scales, then each modulated variable's.
    """

    variables: tuple[Variable, ...]
    interactions: tuple[tuple[int, int], ...] = ()
    """(variable, modifier): the variable's distances scale with the two people's groups of the modifier."""
    modulated: tuple[int, ...] = ()
    """Variables whose distances scale with a property of the two regions, one entry per property."""

    @property
    def widths(self) -> list[int]:
        """The length of each block of parameters."""
        scales = [self.variables[modifier].size for _, modifier in self.interactions]
        return [variable.width for variable in self.variables] + scales + [1] * len(self.modulated)

    def blocks(self, parameters: Any) -> list[Any]:
        """Split the last axis into the blocks of `widths`."""
        ends = np.cumsum(self.widths)
        return [parameters[..., end - width : end] for end, width in zip(ends, self.widths, strict=True)]

    def regimes(self) -> Ints:
        """[regimes, modulated]: every combination of a low (0) and a high (1) value of the regional properties."""
        return np.array(list(product((0, 1), repeat=len(self.modulated))), int).reshape(2 ** len(self.modulated), -1)

    @cached_property
    def codes(self) -> Ints:
        """[variables, groups]: each combined group's group of each variable."""
        return np.indices([variable.size for variable in self.variables]).reshape(len(self.variables), -1)

    def distances(self, parameters: Any, xp: Any = np) -> Any:
        """[regimes, groups, groups]: delta between the factor's combined groups."""
        return sum(self.distances_by_variable(parameters, xp))

    def distances_by_variable(self, parameters: Any, xp: Any = np) -> list[Any]:
        """Each variable's part of `distances`."""
        codes = self.codes
        members = [
            np.eye(variable.size, dtype=np.float32)[code] for variable, code in zip(self.variables, codes, strict=True)
        ]
        blocks = iter(self.blocks(parameters))
        parts = [m @ v.distances(next(blocks), xp) @ m.T for v, m in zip(self.variables, members, strict=True)]
        for variable, modifier in self.interactions:
            log_scales = next(blocks)
            scale = xp.exp(members[modifier] @ (log_scales - log_scales.mean()) / 2)
            parts[variable] = parts[variable] * scale[:, None] * scale
        for variable, high in zip(self.modulated, self.regimes().T, strict=True):
            parts[variable] = parts[variable] * xp.exp(next(blocks) * (high - 0.5).astype(np.float32))[:, None, None]
        return [xp.broadcast_to(part, (2 ** len(self.modulated), *part.shape[-2:])) for part in parts]

    def covariances(self, sd: float) -> list[Floats]:
        """The prior covariance of each block. All means are 0."""
        scales = [SCALE_SD**2 * np.eye(width) for width in self.widths[len(self.variables) :]]
        return [variable.covariance(sd) for variable in self.variables] + scales
