"""The between-within decomposition of KL, by areas or coarse groups (geo paper, Lemmas 1.20 to 1.22)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homophily.measures.core.divergence import Index, departures, index, index_by_region, isolation_divergence
from homophily.measures.core.generators import GENERATORS
from homophily.measures.core.pooling import parents_of, pool
from homophily.measures.core.sigma import Sigma, quotient
from homophily.support.arrays import Floats, Ints

_KL = GENERATORS["kl"]


@dataclass(frozen=True)
class Parts:
    """Components of the divergence, on the last axis. Each is multiplied by its weight, so that they add up."""

    weight: Floats
    """Each part's share of all tie ends."""
    weighted: Index

    @classmethod
    def joined(cls, pieces: Sequence[Parts]) -> Parts:
        """The parts of several, after each other."""
        fields = zip(*(np.broadcast_arrays(*piece._fields()) for piece in pieces), strict=True)
        weight, *rest = (np.concatenate(field, axis=-1) for field in fields)
        return cls(weight, Index(*rest))

    def conditional(self) -> Index:
        """Each part's own index, as if it were the whole. NaN for a part without ties."""
        return Index(*(quotient(field, self.weight, empty=np.nan) for field in self._fields()[1:]))

    def pooled(self, codes: Ints | None = None) -> Parts:
        """The parts summed by code, or all into one."""
        codes = np.zeros(self.weight.shape[-1], dtype=np.intp) if codes is None else codes
        weight, *rest = (pool(field, codes) for field in self._fields())
        return Parts(weight, Index(*rest))

    def _fields(self) -> tuple[Floats, ...]:
        return self.weight, self.weighted.divergence, self.weighted.signed, self.weighted.maximum


@dataclass(frozen=True)
class Level:
    """One step down a hierarchy."""

    between: Parts
    """Between this level's parts, for each part of the level above."""
    within: Parts
    """Within each of this level's parts."""


def undivided(sigma: Sigma) -> Parts:
    """The undivided index, as one part."""
    result = index(sigma, _KL)
    fields = (result.divergence[..., None], result.signed[..., None], result.maximum[..., None])
    return Parts(np.ones_like(fields[0]), Index(*fields))


def within_areas(sigma: Sigma, areas: Ints) -> Parts:
    """Equation (S1.132) for `areas` [regions], normalised by (S1.163): the entropy of each area's egos."""
    reach = pool(sigma.reach, areas, axis=-2)
    weight = reach.sum(-1)
    by_region = index_by_region(sigma, _KL, reference=quotient(reach, weight[..., None])[..., areas, :])
    entropy = _weighted_entropy(pool(sigma.ego, areas, axis=-2))
    return Parts(weight, Index(pool(by_region.divergence, areas), pool(by_region.signed, areas), entropy))


def by_areas(sigma: Sigma, levels: Sequence[Ints]) -> list[Level]:
    """The regional decomposition, for nested areas from the largest down, each given as codes [regions].

    A between component is normalised by the entropy of the alters of the area above: equation (S1.165).
    """
    result, above, outer = [], undivided(sigma), np.zeros_like(levels[0])
    for areas in levels:
        within = within_areas(sigma, areas)
        entropy = _weighted_entropy(pool(sigma.reach, outer, axis=-2))
        result.append(Level(_remainder(above, within.pooled(parents_of(areas, outer)), entropy), within))
        above, outer = within, areas
    return result


def within_group_pairs(sigma: Sigma, coarse: Ints, identity: Ints) -> Parts:
    """Equation (S1.146) for `coarse` [groups], with the pairs (ego's, alter's) flattened, the alter's fastest.

    Groups with the same `identity` [groups] count as one for homophily: for race within education, it is race. All
    pairs with one alter group share its normaliser (S1.167), the entropy of the groups inside it.
    """
    met = pool(sigma.alters, coarse)
    if met.shape[-2] > 1:
        coarse_ego = pool(sigma.ego, coarse)[..., None]
        met = quotient(pool(sigma.ego[..., None] * met, coarse, axis=-2), coarse_ego)[..., coarse, :]
    coarse_shares = pool(sigma.alter_shares, coarse)
    inside = quotient(sigma.alter_shares, coarse_shares[..., coarse])
    size, excess = departures(sigma.rows(), _KL, met[..., coarse] * inside[..., None, None, :])
    direction = np.where(identity[:, None] == identity, 1.0, -1.0)
    weight, divergence, signed = (
        pool(pool(table, coarse), coarse, axis=-2)
        for table in (sigma.mixing(), sigma.by_group_pair(size), sigma.by_group_pair(excess) * direction)
    )
    entropy = pool(-inside * np.log(np.where(inside > 0, inside, 1.0)), coarse)
    flat = (*weight.shape[:-2], -1)
    fields = (divergence, signed, weight * entropy[..., None, :])
    return Parts(weight.reshape(flat), Index(*(field.reshape(flat) for field in fields)))


def by_groups(sigma: Sigma, levels: Sequence[Ints], identity: Ints) -> tuple[list[Level], Parts]:
    """The group decomposition, for nested coarse groups given as codes [groups], and the last level's pairs."""
    result, above, outer = [], undivided(sigma), np.zeros_like(levels[0])
    for coarse in levels:
        pairs, count = within_group_pairs(sigma, coarse, identity), coarse.max() + 1
        within = pairs.pooled(np.tile(np.arange(count), count))
        inner = within.pooled(parents_of(coarse, outer))
        result.append(Level(_remainder(above, inner, above.weighted.maximum - inner.weighted.maximum), within))
        above, outer = within, coarse
    return result, pairs


def _remainder(above: Parts, inner: Parts, maximum: Floats) -> Parts:
    """What is left of each part after the parts inside it. The difference has no direction, so no homophily."""
    divergence = np.maximum(above.weighted.divergence - inner.weighted.divergence, 0.0)
    return Parts(above.weight, Index(divergence, np.full_like(divergence, np.nan), maximum))


def _weighted_entropy(masses: Floats) -> Floats:
    weight = masses.sum(-1)
    return weight * isolation_divergence(quotient(masses, weight[..., None]), _KL)
