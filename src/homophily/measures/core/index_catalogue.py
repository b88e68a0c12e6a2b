"""The classic indices as data: each one's name, formula and range."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from homophily.measures.core import network_indices as ties
from homophily.measures.core import residential_indices as places
from homophily.measures.core.divergence import index, isolation_divergence
from homophily.measures.core.generators import GENERATORS
from homophily.measures.core.sigma import Sigma
from homophily.support.arrays import Floats


@dataclass(frozen=True)
class IndexContext:
    """What some indices need besides sigma."""

    headcount: float
    atkinson: float
    rising: Any
    """The groups' codes from lowest to highest, or None."""


@dataclass(frozen=True)
class Classic:
    """An index with one value for all groups, one for each group, or one for each ordered pair."""

    name: str
    per: Literal["all", "group", "pair"]
    of: Callable[[Sigma, IndexContext], Floats]
    lowest: float = 0.0
    highest: float = 1.0
    signed: bool = False
    """Whether its test is two-sided."""


def _diversity(generator: str) -> Callable[[Sigma, IndexContext], Floats]:
    return lambda sigma, _: isolation_divergence(sigma.alter_shares, GENERATORS[generator])


PLACES = (
    Classic("M", "all", lambda sigma, _: index(sigma, "kl").divergence, highest=np.inf),
    Classic("H", "all", lambda sigma, _: index(sigma, "kl").segregation),
    Classic("D", "all", lambda sigma, _: index(sigma, "tv").segregation),
    Classic("R", "all", lambda sigma, _: index(sigma, "tv").homophily),
    Classic("C", "all", lambda sigma, _: index(sigma, "chi2").segregation),
    Classic("P", "all", lambda sigma, _: places.normalised_exposure(sigma)),
    Classic("gini", "all", lambda sigma, _: places.gini(sigma)),
    Classic("rank_order_H", "all", lambda sigma, given: places.rank_order(sigma, given.rising)),
    Classic("entropy", "all", _diversity("kl"), highest=np.inf, signed=True),
    Classic("simpson", "all", _diversity("tv"), signed=True),
    Classic("D", "group", lambda sigma, _: places.against_the_rest(sigma, "tv").segregation),
    Classic("H", "group", lambda sigma, _: places.against_the_rest(sigma, "kl").segregation),
    Classic("gini", "group", lambda sigma, _: places.gini_by_group(sigma)),
    Classic("atkinson", "group", lambda sigma, given: places.atkinson_by_group(sigma, given.atkinson)),
    Classic("hutchens", "group", lambda sigma, _: places.hutchens_by_group(sigma)),
    Classic("isolation", "group", lambda sigma, _: places.isolation_by_group(sigma), signed=True),
    Classic("interaction", "group", lambda sigma, _: 1 - places.isolation_by_group(sigma), signed=True),
    Classic("correlation_ratio", "group", lambda sigma, _: places.correlation_ratio_by_group(sigma)),
    Classic("exposure", "pair", lambda sigma, _: places.exposure(sigma), signed=True),
)

TIES = (
    Classic("modularity", "all", lambda sigma, _: ties.modularity(sigma), -1.0, signed=True),
    Classic("assortativity", "all", lambda sigma, _: ties.assortativity(sigma), -1.0, signed=True),
    Classic("ei", "all", lambda sigma, _: ties.ei(sigma), -1.0, signed=True),
    Classic("freeman", "all", lambda sigma, given: ties.freeman(sigma, given.headcount), -np.inf, signed=True),
    Classic("gupta_anderson_may", "all", lambda sigma, _: ties.gupta_anderson_may(sigma), -1.0, signed=True),
    Classic("edge_homophily", "all", lambda sigma, _: ties.same_group_share(sigma), signed=True),
    Classic("adjusted_homophily", "all", lambda sigma, _: ties.assortativity(sigma), -1.0, signed=True),
    Classic("label_informativeness", "all", lambda sigma, _: ties.label_informativeness(sigma)),
    Classic("coleman", "group", lambda sigma, given: ties.coleman_by_group(sigma, given.headcount), -1.0, signed=True),
    Classic("ei", "group", lambda sigma, _: ties.ei_by_group(sigma), -1.0, signed=True),
    Classic("odds_ratio", "all", lambda sigma, given: ties.odds_ratio(sigma, given.headcount), 0.0, np.inf, True),
)
