"""Every maximal clique of a graph, a batch at a time.

Each clique is found from its earliest member in the degeneracy order, its root (Eppstein, Löffler and Strash 2010).
The search can stop whenever its batch is full and go on later, so its memory does not depend on the number of cliques.
"""

from collections.abc import Iterator

import numpy as np

from homophily.cliques.search.batch import BEGIN, CAPACITY, END, FIRST, LAST, OPTIONAL, SALT, Batch
from homophily.cliques.search.bits import WORD, prefetch
from homophily.cliques.search.graph import OrderedGraph
from homophily.cliques.search.wide_search import (
    CANDIDATES,
    Wide,
    begin_wide,
    choose_branches,
    narrow_down,
    size_of,
    take_branch,
    wide_memory,
    word_of,
)
from homophily.cliques.search.word_search import FINISHED, SLACK, begin_word, search_word
from homophily.support.arrays import Ints
from homophily.support.compiled import compiled, subroutine

_NEXT_ROOT, _WORD_DEPTH, _WIDE_DEPTH, _FIXED, _MEMBERS, _SALT, _NEW_LEVEL = range(7)
"""The entries of a search's state. The current family is `family[:_MEMBERS]`, of whom `_FIXED` are in all cliques.

`_NEW_LEVEL` says that the wide search has yet to choose the branches of its level.
"""
_FAMILIES = CAPACITY // 4


class Search:
    """One thread's memory for searching a graph."""

    def __init__(self, graph: OrderedGraph) -> None:
        later, degree = graph.split - graph.start[:-1], np.diff(graph.start)
        widest = int(later.max(initial=0))
        self._graph = graph
        self._slot = np.zeros(len(later), np.uint16)
        # Given None, Numba leaves out the wide search, which takes longer to compile than all the rest.
        self._wide = wide_memory(widest, int(degree[later > WORD].max())) if widest > WORD else None
        self._family = np.empty(widest + 1, np.int64)
        stack = int(((degree + WORD) * (np.minimum(later, WORD) + 2)).max(initial=0))
        self._word = np.empty(WORD, np.int64), np.empty(stack, np.int64), np.empty((WORD + 2, 5), np.int64)
        people = np.empty(4 * CAPACITY + widest, np.int32)
        self._buffer = Batch(np.empty((_FAMILIES, 6), np.int64), people, np.empty(CAPACITY, np.int64))
        self.root = 0
        """The root of the last clique found."""

    def batches(self, roots: Ints) -> Iterator[Batch]:
        """The maximal cliques of two or more with these roots. Each batch overwrites the one before."""
        state = np.array([0, FINISHED, FINISHED, 0, 0, 0, 0])
        families, people, masks = self._buffer
        while state[_NEXT_ROOT] < len(roots) or max(state[_WORD_DEPTH], state[_WIDE_DEPTH]) > FINISHED:
            found = _fill(
                *self._graph[:3], roots, state, self._slot, self._wide, self._family, *self._word, *self._buffer
            )
            self.root = int(roots[state[_NEXT_ROOT] - 1])
            last = families[found - 1] if found else np.zeros(6, int)
            yield Batch(families[:found], people[: last[LAST]], masks[: last[END]])


@compiled(_nrt=False)
def _fill(
    start: Ints,
    split: Ints,
    neighbours: Ints,
    roots: Ints,
    state: Ints,
    slot: Ints,
    wide: Wide | None,
    family: Ints,
    adjacent: Ints,
    excluded: Ints,
    frames: Ints,
    families: Ints,
    people: Ints,
    masks: Ints,
) -> int:
    """Search until the batch is full, or for long enough to look for Ctrl-C. Returns the number of families."""
    found = listed = filled = 0
    for _ in range(len(families)):
        if filled > len(masks) - SLACK or listed > len(people) - len(family):
            break
        if state[_WORD_DEPTH] != FINISHED:
            before = filled
            state[_WORD_DEPTH], filled = search_word(adjacent, excluded, frames, state[_WORD_DEPTH], masks, filled)
            if filled > before:
                row = families[found]
                row[FIRST], row[OPTIONAL], row[LAST] = listed, listed + state[_FIXED], listed + state[_MEMBERS]
                row[BEGIN], row[END], row[SALT] = before, filled, state[_SALT]
                for k in range(state[_MEMBERS]):
                    people[listed + k] = family[k]
                found, listed = found + 1, listed + state[_MEMBERS]
        elif state[_WIDE_DEPTH] != FINISHED:
            if wide is not None:
                _step_wide(neighbours[start[family[0]] :], state, wide, family, adjacent, excluded, frames)
        elif state[_NEXT_ROOT] < len(roots):
            root = roots[state[_NEXT_ROOT]]
            state[_NEXT_ROOT] += 1
            if state[_NEXT_ROOT] + 4 < len(roots):
                _look_ahead(start, split, neighbours, slot, roots[state[_NEXT_ROOT] :])
            later = split[root] - start[root]
            family[0], state[_FIXED], state[_MEMBERS], state[_SALT] = root, 1, later + 1, root
            for k in range(later):
                family[k + 1] = neighbours[start[root] + k]
                slot[family[k + 1]] = k + 1
            if later > WORD:
                if wide is not None and begin_wide(start, split, neighbours, root, slot, wide):
                    state[_WIDE_DEPTH], state[_NEW_LEVEL] = 0, 1
            elif later:
                begin_word(frames, later, _load_word(start, split, neighbours, root, slot, adjacent, excluded))
                state[_WORD_DEPTH] = 0
            for k in range(later):
                slot[family[k + 1]] = 0
        else:
            break
    return found


@subroutine(_nrt=False, forceinline=True)
def _look_ahead(start: Ints, split: Ints, neighbours: Ints, slot: Ints, coming: Ints) -> None:
    """A large sparse graph is searched at the speed of memory, so fetch what the coming roots will read."""
    for node in neighbours[start[coming[4]] : start[coming[4] + 1]]:
        prefetch(start, node)
        prefetch(split, node)
        prefetch(slot, node)
    for node in neighbours[start[coming[2]] : start[coming[2] + 1]]:
        prefetch(neighbours, start[node])
    if start[coming[0] + 1] - start[coming[0]] <= 16:
        for node in neighbours[start[coming[0]] : start[coming[0] + 1]]:
            for place in range(start[node], min(split[node], start[node] + 8)):
                prefetch(slot, neighbours[place])


@subroutine(_nrt=False)
def _load_word(
    start: Ints, split: Ints, neighbours: Ints, root: int, slot: Ints, adjacent: Ints, excluded: Ints
) -> int:
    """Write the words of a root with at most 64 later neighbours. Returns the number of excluded words."""
    later, written = split[root] - start[root], 0
    for i in range(later):
        adjacent[i] = 0
    for i in range(start[root + 1] - start[root]):
        node = neighbours[start[root] + i]
        word = word_of(neighbours, start[node], split[node], slot, 0)
        if i >= later:
            excluded[written] = word
            written += word != 0
        elif word:
            adjacent[i] |= word
            for j in range(later):
                adjacent[j] |= (word >> j & 1) << i
    return written


@subroutine(_nrt=False)
def _step_wide(
    local: Ints, state: Ints, wide: Wide, family: Ints, adjacent: Ints, excluded: Ints, frames: Ints
) -> None:
    """Take one branch of the wide search, and hand it to the word search if it fits. `local` names the neighbours."""
    depth = state[_WIDE_DEPTH]
    if state[_NEW_LEVEL]:
        choose_branches(wide, depth)
        state[_NEW_LEVEL] = 0
    if not take_branch(wide, depth):
        state[_WIDE_DEPTH] = depth - 1
        return
    candidates = size_of(wide.levels[depth + 1, CANDIDATES], wide.extent[0])
    if candidates > WORD:
        state[_WIDE_DEPTH], state[_NEW_LEVEL] = depth + 1, 1
        return
    fixed = wide.reach[depth + 1] + 1
    begin_word(frames, candidates, narrow_down(wide, depth + 1, family[fixed:], adjacent, excluded))
    for k in range(1, fixed + candidates):
        family[k] = local[wide.path[k - 1] if k < fixed else family[k]]
    state[_WORD_DEPTH], state[_FIXED], state[_MEMBERS] = 0, fixed, fixed + candidates
    state[_SALT] += 1 << 32
