"""Local scores: against the whole, or inside each region's neighbourhood (geo paper, Fig. 6D and 6E)."""

from collections.abc import Callable

import numpy as np

from homophily.measures.core.counterfactuals import residential
from homophily.measures.core.decomposition import Parts
from homophily.measures.core.divergence import Index
from homophily.measures.core.sigma import Sigma
from homophily.support.arrays import Ints

_CELLS = 2**20


def against_the_whole(sigma: Sigma, by_region: Callable[[Sigma], Index], areas: Ints | None) -> Parts:
    """Each region's or area's summands of an index. With their weights, the scores average to the global value."""
    summands, weight = by_region(sigma), sigma.row_weights.sum(-1)
    with np.errstate(invalid="ignore"):
        parts = Parts(weight, Index(summands.divergence, summands.signed, weight * summands.maximum))
    return parts if areas is None else parts.pooled(areas)


def in_neighbourhoods(sigma: Sigma, by_region: Callable[[Sigma], Index], members: Ints) -> Index:
    """The residential index of each neighbourhood, `members` [regions, size], with that neighbourhood's own shares."""
    step = max(1, _CELLS * len(members) // (sigma.people.size * members.shape[1]))
    pieces = [
        by_region(residential(sigma.people[..., members[start : start + step], :])).summed()
        for start in range(0, len(members), step)
    ]
    names = ("divergence", "signed", "maximum")
    return Index(*(np.concatenate([getattr(piece, name) for piece in pieces], axis=-1) for name in names))
