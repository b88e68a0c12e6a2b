"""Homophily against distance (geo paper 2.6 and Fig. 7)."""

from dataclasses import dataclass

import numpy as np

from homophily.measures.core.divergence import index
from homophily.measures.core.sigma import Sigma
from homophily.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Profile:
    """From one source region to others, under the `social` model."""

    region: Ints
    """[others]"""
    km: Floats
    assortativity: Floats
    """[others], or [draws, others] where the data give only a range."""
    log_ratio: Floats
    """The log of the chance of a tie within the chosen groups, over that within the rest."""

    @classmethod
    def of(cls, region: Ints, km: Floats, mixing: Floats, users: Floats, chosen: Bools) -> Profile:
        """From ties [..., others, groups, groups] among `users` [groups]. `chosen` is the top of the log ratio."""
        mixing, shares = (mixing + mixing.mT) / (2 * mixing.sum(axis=(-2, -1), keepdims=True)), users / users.sum()
        top, bottom = (side @ mixing @ side / (side @ shares) ** 2 for side in np.array([chosen, ~chosen], float))
        assortativity = index(Sigma(mixing[..., None, :, :], shares[None], np.array(np.nan)), "tv").homophily
        return cls(region, km, assortativity, np.log(top / bottom))

    def slope(self, values: Floats) -> Floats:
        """[...]: the least-squares slope of `values` [..., others] in log distance."""
        return np.polyfit(np.log(self.km), values.T, 1)[0]
