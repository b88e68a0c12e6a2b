"""The compiled search for the totals of two margins that shared cells link."""

from homophily.support.arrays import Bools, Ints
from homophily.support.compiled import compiled, subroutine


@compiled(_nrt=False)
def link_totals(earlier: Ints, later: Ints, offset: int, block: Ints, whole: Bools) -> int:
    """Number the connected components, by union-find, in the order of their first totals. Returns their number.

    Args:
        earlier: [C] one margin's bins.
        later: [C] the other's, whose totals are numbered from `offset` on.
        offset: The earlier margin's number of totals.
        block: [totals] 0, 1, 2, ... on entry, and each total's component on exit.
        whole: [2, totals] true on entry. On exit, whether each margin covers all the cells of each component.
    """
    for cell in range(len(earlier)):
        if earlier[cell] >= 0 and later[cell] >= 0:
            one, other = _root(block, earlier[cell]), _root(block, later[cell] + offset)
            block[max(one, other)] = min(one, other)
    blocks = 0
    for total in range(len(block)):
        is_root = block[total] == total
        block[total] = blocks if is_root else block[block[total]]
        blocks += is_root
    for cell in range(len(earlier)):
        if earlier[cell] < 0 <= later[cell]:
            whole[0, block[later[cell] + offset]] = False
        elif later[cell] < 0 <= earlier[cell]:
            whole[1, block[earlier[cell]]] = False
    return blocks


@subroutine(_nrt=False)
def _root(parent: Ints, total: int) -> int:
    while parent[total] != total:
        parent[total] = parent[parent[total]]
        total = parent[total]
    return total
