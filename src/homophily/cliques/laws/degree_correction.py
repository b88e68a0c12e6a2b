"""The degree-corrected clique model of an observed network."""

import numpy as np
from scipy import sparse

from homophily.cliques.laws.cover import adjacency_of, clique_cover
from homophily.cliques.laws.roles import RoleModel, distinct_rows, observed_roles
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled


def fit_roles(ties: Ints, groups: Ints, largest: int) -> RoleModel:
    """The model of `ties` [m, 2] among people of `groups` [n], with cliques of at most `largest`.

    People are of one class if they agree in group, in community and in the power of two next above their degree.
    Communities of fewer than √n people count as one, so that there are at most about √n.
    """
    adjacency = adjacency_of(ties, len(groups))
    community = communities(adjacency)
    community[np.bincount(community)[community] < np.sqrt(len(groups))] = -1
    doublings = np.ceil(np.log2(np.maximum(np.diff(adjacency.indptr), 1))).astype(np.int64)
    classes = distinct_rows(np.column_stack([groups, community, doublings]))[1]
    return observed_roles(clique_cover(adjacency, largest), groups, classes)


def communities(adjacency: sparse.csr_array) -> Ints:
    """[n] A partition of high modularity, by the Louvain method.

    igraph's draws from the whole program's random numbers, whereas a fit must always be the same.
    """
    graph, community = adjacency.astype(float), np.arange(adjacency.shape[0])
    while True:
        moved = _move_nodes(
            graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data, graph.sum(axis=1)
        )
        labels, moved = np.unique(moved, return_inverse=True)
        if len(labels) == len(moved):
            return community
        members = sparse.csr_array((np.ones(len(moved)), (np.arange(len(moved)), moved)))
        graph, community = sparse.csr_array(members.T) @ (graph @ members), moved[community]


@compiled()
def _move_nodes(start: Ints, neighbours: Ints, weights: Floats, strength: Floats) -> Ints:
    """Move nodes to the community that raises modularity most. A node is tried again when a neighbour has left it."""
    nodes, total = len(strength), strength.sum()
    community, volume, tied = np.arange(nodes), strength.copy(), np.zeros(nodes)
    queue, waiting, head, tail = np.arange(nodes), np.ones(nodes, np.bool_), 0, nodes
    while head < tail:
        node, head = queue[head % nodes], head + 1
        own, waiting[node] = community[node], False
        volume[own] -= strength[node]
        for place in range(start[node], start[node + 1]):
            tied[community[neighbours[place]]] += weights[place] * (neighbours[place] != node)
        best, most = own, total * tied[own] - strength[node] * volume[own]
        for other in neighbours[start[node] : start[node + 1]]:
            gain = total * tied[community[other]] - strength[node] * volume[community[other]]
            if gain > most:
                best, most = community[other], gain
        for other in neighbours[start[node] : start[node + 1]]:
            tied[community[other]] = 0
            if best != own and community[other] != best and not waiting[other] and other != node:
                queue[tail % nodes], waiting[other], tail = other, True, tail + 1
        community[node] = best
        volume[best] += strength[node]
    return community
