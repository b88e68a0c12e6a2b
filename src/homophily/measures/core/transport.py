"""The Wasserstein-1 index that the geo paper's Discussion proposes, for groups with distances between them."""

import numpy as np

from homophily.measures.core.divergence import Index
from homophily.measures.core.sigma import Sigma
from homophily.support.arrays import Floats


def wasserstein_by_region(sigma: Sigma, distances: Floats) -> Index:
    """Each region's summands of the index, for symmetric `distances` [groups, groups] that are 0 on the diagonal.

    Every ego cell pays the least cost of moving its alters' groups to those of random mixing. Under complete
    isolation that comes to the mean distance between two random tie ends, which normalises it. The signed value is
    how much shorter ties are than that mean. With all distances 1, both equal those of TV.
    """
    shares = sigma.alter_shares.astype(float)
    alters = np.where(sigma.row_weights[..., None] > 0, sigma.alters, shares[..., None, None, :])
    expected = shares @ distances
    actual = np.einsum("...ab,ab->...a", alters, distances)
    cost = transport_cost(alters, shares[..., None, None, :], distances)
    shortening = (sigma.ego * (expected[..., None, :] - actual)).sum(-1)
    return Index((sigma.row_weights * cost).sum(-1), shortening, (shares * expected).sum(-1, keepdims=True))


def transport_cost(supply: Floats, demand: Floats, distances: Floats) -> Floats:
    """The least cost of turning each distribution `supply` [..., groups] into `demand`, which broadcasts to it."""
    size, along = len(distances), np.argsort(distances[distances.max(1).argmax()])
    gaps = distances[along[:-1], along[1:]]
    position = np.concatenate([[0.0], np.cumsum(gaps)])
    if np.allclose(distances[np.ix_(along, along)], np.abs(position[:, None] - position), rtol=1e-12, atol=0):
        return np.abs(np.cumsum((supply - demand)[..., along], axis=-1)[..., :-1]) @ gaps
    from homophily.measures.core.transport_solver import least_costs

    supply, demand = np.broadcast_arrays(supply, demand)
    if all((distances <= (distances[:, [via]] + distances[via]) * (1 + 1e-12)).all() for via in range(size)):
        # Where no detour is shorter, what is already in place stays there.
        supply, demand = np.maximum(supply - demand, 0.0), np.maximum(demand - supply, 0.0)
    supplies, demands = (np.array(side, dtype=float, order="C").reshape(-1, size) for side in (supply, demand))
    return least_costs(supplies, demands, np.array(distances, dtype=float, order="C")).reshape(supply.shape[:-1])
