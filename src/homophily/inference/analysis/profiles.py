"""Homophily against distance (geo paper 2.6 and Fig. 7)."""

from dataclasses import dataclass

import numpy as np

from homophily.inference.analysis.model_fit import Draws
from homophily.inference.analysis.splitter import Splitter
from homophily.inference.analysis.splitting import social_mixing
from homophily.measures.core.divergence import index
from homophily.measures.core.pooling import sum_out
from homophily.measures.core.sigma import Sigma
from homophily.support.arrays import Bools, Floats


@dataclass(frozen=True)
class Profile:
    """From one source region to every other, under the `social` model. All arrays are [other regions]."""

    region: np.ndarray
    km: Floats
    assortativity: Floats
    log_ratio: Floats
    """The log of the chance of a tie within the chosen groups, over that within the rest."""

    def slopes(self) -> Floats:
        """The least-squares slopes of assortativity and the log ratio in log distance."""
        return np.polyfit(np.log(self.km), np.column_stack([self.assortativity, self.log_ratio]), 1)[0]


def profile(splitter: Splitter, draws: Draws, variable: str, chosen: Bools, source: int) -> Profile:
    """The profile of one source region. `chosen` marks the groups on top of the log ratio."""
    [part] = [part for part in splitter.parts if variable in part.variables]
    region, km = splitter.destinations.region[source, 1:], splitter.destinations.km[source, 1:]
    joint = social_mixing(part, draws.estimate[part.rows(draws.names)], np.full_like(region, source), region, km)
    mixing = sum_out(joint, splitter.observed.sizes(part.variables), [part.variables.index(variable)]).astype(float)
    mixing = (mixing + mixing.swapaxes(1, 2)) / (2 * mixing.sum(axis=(1, 2), keepdims=True))
    shares = splitter.observed.margin(splitter.observed.users, [variable]).sum(axis=0)
    shares /= shares.sum()
    top, bottom = (mixing[:, side][:, :, side].sum(axis=(1, 2)) / shares[side].sum() ** 2 for side in (chosen, ~chosen))
    assortativity = index(Sigma(mixing[:, None], shares[None], np.array(np.nan)), "tv").homophily
    return Profile(region, km, assortativity, np.log(top / bottom))
