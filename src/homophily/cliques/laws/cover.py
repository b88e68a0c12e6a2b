"""An edge-disjoint clique cover: cliques that hold every tie of a network exactly once."""

import numpy as np
from scipy import sparse

from homophily.support.arrays import Bools, Ints
from homophily.support.compiled import compiled, subroutine


def adjacency_of(ties: Ints, nodes: int) -> sparse.csr_array:
    """The symmetric matrix of `ties` [m, 2], with sorted indices, and without loops, repeats or directions."""
    first, second = ties[ties[:, 0] != ties[:, 1]].astype(np.int32).T
    arcs = np.append(first, second), np.append(second, first)
    return sparse.csr_array((np.ones(len(arcs[0]), bool), arcs), shape=(nodes, nodes))


def clique_cover(adjacency: sparse.csr_array, largest: int) -> dict[int, Ints]:
    """By size, the members [k, size] of cliques of at most `largest`, in a matrix from `adjacency_of`.

    The smallest cover is NP-hard to find, so this is greedy. Ties take turns, those in most triangles first. One that
    is still free starts a clique, which grows by the common neighbour with most free ties to the other candidates.
    """
    start, neighbours = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int32)
    ego = np.repeat(np.arange(len(start) - 1, dtype=np.int32), np.diff(start))
    triangles = shared_neighbours(start, neighbours)
    ties = np.flatnonzero((ego < neighbours) & (triangles > 0))
    ties, free = ties[np.argsort(-triangles[ties], kind="stable")], np.ones(len(ego), bool)
    members, sizes = _take_cliques(start, neighbours, ego, ties, largest, free)
    pairs, firsts = free & (ego < neighbours), np.cumsum(sizes) - sizes
    cover = {2: np.column_stack([ego[pairs], neighbours[pairs]])} if pairs.any() else {}
    return cover | {size: members[firsts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes).tolist()}


@compiled()
def shared_neighbours(start: Ints, neighbours: Ints) -> Ints:
    """For each entry of the adjacency lists, the number of triangles that hold that tie."""
    shared, marked_by = np.zeros(len(neighbours), np.int32), np.full(len(start) - 1, -1, np.int32)
    for ego in range(len(start) - 1):
        for alter in neighbours[start[ego] : start[ego + 1]]:
            marked_by[alter] = ego
        for place in range(start[ego], start[ego + 1]):
            alter, count = neighbours[place], 0
            if (start[alter + 1] - start[alter], np.int64(alter)) < (start[ego + 1] - start[ego], ego):
                for third in neighbours[start[alter] : start[alter + 1]]:
                    count += marked_by[third] == ego
                shared[place] = shared[_place(start, neighbours, alter, ego)] = count
    return shared


@subroutine()
def _place(start: Ints, neighbours: Ints, ego: int, alter: int) -> int:
    """Where `alter` is in the list of `ego`, or -1."""
    low, high = start[ego], start[ego + 1]
    while low < high:
        middle = (low + high) >> 1
        if neighbours[middle] < alter:
            low = middle + 1
        else:
            high = middle
    return low if low < start[ego + 1] and neighbours[low] == alter else -1


@subroutine()
def _free_neighbours(start: Ints, neighbours: Ints, free: Bools, ego: int, among: Ints, found: Ints) -> int:
    """Write to `found` those `among` some nodes who have a free tie to `ego`, and count them."""
    count = 0
    for alter in among:
        place = _place(start, neighbours, ego, alter)
        if place >= 0 and free[place]:
            found[count] = alter
            count += 1
    return count


@compiled()
def _take_cliques(start: Ints, neighbours: Ints, ego: Ints, ties: Ints, largest: int, free: Bools) -> tuple[Ints, Ints]:
    """The members of the cliques of three or more, end to end, and their sizes. Their ties cease to be `free`."""
    members, sizes = np.empty(len(ties) + 2, np.int32), np.empty(len(ties), np.int64)
    candidates, scratch = np.empty(len(start), np.int32), np.empty(len(start), np.int32)
    filled = cliques = 0
    for tie in ties:
        if not free[tie]:
            continue
        first, second = ego[tie], neighbours[tie]
        if start[first + 1] - start[first] > start[second + 1] - start[second]:
            first, second = second, first
        members[filled], members[filled + 1], size, count = first, second, 2, 0
        for place in range(start[first], start[first + 1]):
            candidates[count] = neighbours[place]
            count += free[place]
        count = _free_neighbours(start, neighbours, free, second, candidates[:count], candidates)
        while count and size < largest:
            best, most = candidates[0], -1
            for candidate in candidates[:count]:
                joined = _free_neighbours(start, neighbours, free, candidate, candidates[:count], scratch)
                if joined > most:
                    best, most = candidate, joined
                if most == count - 1:
                    break
            members[filled + size] = best
            size += 1
            count = _free_neighbours(start, neighbours, free, best, candidates[:count], candidates)
        if size > 2:
            for one in members[filled : filled + size]:
                for other in members[filled : filled + size]:
                    if one != other:
                        free[_place(start, neighbours, one, other)] = False
            sizes[cliques] = size
            filled, cliques = filled + size, cliques + 1
    return members[:filled], sizes[:cliques]
