"""Resemblance: how much more two regions are tied, the more alike they are in a group's share.

It has two causes that region-level ties cannot tell apart. One is the residents' preference. The other is place
affinity: migration, colleges and work tie similar places, whatever their residents prefer.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from homophily.inference.model.terms import Dyads, Term
from homophily.inference.space.observed import Places
from homophily.measures.core.sigma import quotient
from homophily.support.arrays import Floats, Ints

RESEMBLANCE = "resemblance"
"""The name of the term."""
TRAIT_BOUND = 4.0
"""In sds. One county can hold most of a rare group, and must not decide its coefficient alone."""


class Traits(NamedTuple):
    """The standardised shares of all groups but each variable's largest."""

    values: Floats
    """[regions, traits]; 0 for a share that does not vary."""
    group: Ints
    """[traits]: numbered through the groups of all variables in turn."""


def traits_of(places: Places) -> Traits:
    """The traits of some regions."""
    shares = [places.shares([name]) for name in places.variables]
    kept = np.concatenate([np.arange(own.shape[1]) != (places.totals @ own).argmax() for own in shares])
    values = np.hstack(shares)[:, kept]
    standard = quotient(values - values.mean(axis=0), np.where(np.ptp(values, axis=0) > 1e-9, values.std(axis=0), 0))
    return Traits(np.clip(standard, -TRAIT_BOUND, TRAIT_BOUND), np.flatnonzero(kept))


def resemblance_terms(places: Places) -> list[Term]:
    """The product of the two regions' values of each trait. Ties inside a region get coefficients of their own."""
    traits = traits_of(places).values

    def products(pairs: Dyads, *, inside: bool) -> Floats:
        return traits[pairs.first] * traits[pairs.second] * ((pairs.first == pairs.second) == inside)[:, None]

    return [
        Term(RESEMBLANCE, partial(products, inside=False), 0.3),
        Term("own resemblance", partial(products, inside=True), 0.3),
    ]
