"""The columns of `mixing` and `local_mixing`, with a row for each set of egos and each alter group."""

import numpy as np

from homophily.measures.core.sigma import Sigma, quotient
from homophily.measures.core.small_counts import FEW, count_bound, share_bound
from homophily.measures.results.frames import Block, Column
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


def with_sparse_cells(values: Block, source: TieSource, sigma: Sigma, steps: Floats) -> Block:
    """The rows of a mixing matrix, with intervals that hold the score interval of each cell with few observations.

    A bootstrap alone is certain that an empty cell is empty. `steps` [groups, groups] is from `TieSource.steps`.
    """
    share, people, sparse = sigma.mixing(), sigma.group_shares, steps > 0
    ends = share.sum(-1, keepdims=True)
    exposure, of_row, of_all = quotient(share, ends, empty=np.nan), quotient(ends, steps), quotient(1.0, steps)
    widened = dict(values)
    for end, side, wider in (("low", -1, np.fmin), ("high", 1, np.fmax)):
        shares = np.where(sparse, share_bound(share, of_all, side), share)
        exposures = np.where(sparse, share_bound(exposure, of_row, side), exposure)
        if side < 0:  # What a sparse cell may gain, the others may lose.
            gain = np.where(sparse, share_bound(share, of_all, 1) - share, 0.0)
            row_gain = np.where(sparse, share_bound(exposure, of_row, 1) - exposure, 0.0)
            shares = np.fmin(shares, np.where(sparse, share, share * (1 - gain.max())))
            exposures = np.fmin(exposures, np.where(sparse, exposure, exposure * (1 - row_gain.max(-1, keepdims=True))))
        step = steps.max(-1, keepdims=True)
        all_ends = np.where(ends < FEW * step, step * count_bound(quotient(ends, step), side), ends)
        by_share = mixing_values(source, sigma, shares, people, all_ends)
        by_exposure = mixing_values(source, sigma, exposures * ends, people, ends)
        for at, column in enumerate(mixing_columns(source)):
            if column.interval:
                name = f"{column.name}_{end}" if at else end
                bound = (by_exposure if column.name in ("exposure", "ratio") else by_share)[:, at]
                widened[name] = np.where(np.isnan(values[column.name]), np.nan, wider(values[name], bound))
    return widened
