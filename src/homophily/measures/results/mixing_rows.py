"""The columns of `mixing` and `local_mixing`, with a row for each set of egos and each alter group."""

import numpy as np

from homophily.measures.core.sigma import Sigma, quotient
from homophily.measures.results.frames import Column
from homophily.measures.sources.base import TieSource
from homophily.support.arrays import Floats

_OF_SHARES = (
    Column("share", signed=True),
    Column("exposure", signed=True),
    Column("ratio", highest=np.inf, signed=True),
    Column("ego_share", interval=False, of_ties=False),
)
_OF_TIES = (Column("probability", highest=np.inf, signed=True), Column("mean_degree", highest=np.inf, signed=True))


def mixing_columns(source: TieSource) -> tuple[Column, ...]:
    """The columns of `mixing_values`."""
    return (*_OF_SHARES, *_OF_TIES) if source.has_density else _OF_SHARES


def mixing_values(source: TieSource, sigma: Sigma, share: Floats, people: Floats, ends: Floats | None = None) -> Floats:
    """[..., egos x groups, columns] for some sets of egos, such as groups or (region, group) cells.

    Args:
        source: Where `sigma` is from.
        sigma: The whole that the egos are part of.
        share: [..., egos, groups], their shares of all tie ends by alter group.
        people: [..., egos], their shares of all people.
        ends: [..., egos, 1], their shares of all tie ends, if not the sum of `share`.
    """
    ends, people = share.sum(-1, keepdims=True) if ends is None else ends, people[..., None]
    exposure = quotient(share, ends, empty=np.nan)
    columns = [share, exposure, quotient(exposure, sigma.alter_shares[..., None, :], empty=np.nan), people]
    if source.has_density:
        density = np.asarray(sigma.density)[..., None, None]
        columns.append(quotient(density * share, people * sigma.group_shares[..., None, :], empty=np.nan))
        columns.append(quotient(density * source.headcount() * ends, people, empty=np.nan))
    # Each column is contiguous, as its draws are sorted on their own.
    values = np.stack(np.broadcast_arrays(*columns))
    return np.moveaxis(values.reshape(*values.shape[:-2], -1), 0, -1)
