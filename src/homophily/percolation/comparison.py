"""A clique model beside a network: what the model keeps of it, and what it misses."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from homophily.cliques.index import pairs_among
from homophily.cliques.laws.cover import adjacency_of, clique_cover, shared_neighbours
from homophily.cliques.model import CliqueModel, require_model
from homophily.data.networks.network import Network
from homophily.percolation.on_network import read_network
from homophily.percolation.thresholds import percolation_threshold
from homophily.support.arrays import Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.options import random_generator


def compare_model(model: CliqueModel, network: Any = None, *, rng: Seed = None) -> pd.DataFrame:
    """A clique model beside a network: degrees, clustering, cliques and the percolation threshold.

    Args:
        model: A `CliqueModel`.
        network: By default the one that the model was fitted to. Each pair of people counts as one tie at most.
        rng: The seed.

    Returns:
        A row per `statistic`, with its value in the `network` and the `model`. The model's are measured on one
        generated network of the same size, but for the threshold, which is the theory's.
    """
    require_model(model)
    if network is None and model.fitted_to is None:
        raise InputError("This model was not fitted. Give the network to compare it with.")
    network, rng = read_network(model.fitted_to if network is None else network), random_generator(rng)
    nodes = len(network.nodes)
    observed = adjacency_of(network.edges if network.weights is None else network.edges[network.weights > 0], nodes)
    if not observed.nnz:
        raise UndefinedError(f"{network.source} has no ties to compare the model with.")
    simple = Network.from_rows(np.column_stack(sparse.triu(observed).nonzero()), network.nodes.iloc[:, :1])
    generated = adjacency_of(model.sample(nodes, rng=rng).edges, nodes)
    columns = {
        "network": _describe(observed) | {"threshold": percolation_threshold(simple, rng=rng)},
        "model": _describe(generated) | {"threshold": percolation_threshold(model)},
    }
    return pd.DataFrame(columns).rename_axis("statistic").reset_index()


def _describe(adjacency: sparse.csr_array) -> dict[str, float]:
    degrees, arcs = np.diff(adjacency.indptr).astype(np.int64), adjacency.nnz or np.nan
    ego, alter = np.repeat(degrees, degrees), degrees[adjacency.indices]
    typical = ego.sum() / arcs
    corners = shared_neighbours(adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int32)).sum() / 2
    cover = clique_cover(adjacency, len(degrees))
    ties = {size: len(members) * 2 * pairs_among(size) / arcs for size, members in cover.items()}
    return {
        "mean degree": degrees.mean(),
        "standard deviation of degree": degrees.std(),
        "largest degree": degrees.max(),
        "share without ties": np.mean(degrees == 0),
        "degree assortativity": (ego - typical) @ (alter - typical) / (np.square(ego - typical).sum() or np.nan),
        "clustering": corners / (pairs_among(degrees).sum() or np.nan),
        "share of ties in cliques of 3": ties.get(3, 0),
        "share of ties in larger cliques": sum(share for size, share in ties.items() if size > 3),
        "largest clique": max(cover, default=1),
    }
