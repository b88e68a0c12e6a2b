"""Where cliques come from: a network, the snapshots of timed contacts, or a list of ready-made groups."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np

from homophily.cliques.search.batch import CAPACITY, Batch, batch_of_groups
from homophily.cliques.search.bron_kerbosch import Search
from homophily.cliques.search.forecast import forecast_cliques
from homophily.cliques.search.graph import ordered_graph
from homophily.support.arrays import Bools, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import Advance
from homophily.support.pairs import distinct_pairs, pair_keys
from homophily.support.threads import in_threads, thread_count

_FIRST_FORECAST = 1 << 25
_TIES_PER_CHUNK, _MOST_CHUNKS = 4000, 24


class CliqueSource(Protocol):
    """Cliques among n people.

    Attributes:
        room: [n] One less than the largest clique that a person can be in; 0 for those who are in none.
    """

    room: Ints

    def batches(self, chunk: int) -> Iterator[Batch]:
        """The cliques of one of `chunks` parts of about equal work. Threads may ask for different parts at once."""

    @property
    def chunks(self) -> int:
        """The number of parts."""

    def ties(self) -> Ints:
        """[m, 2] Every pair of people who share a clique, perhaps more than once."""


class MaximalCliques:
    """The maximal cliques of the graph `edges` [m, 2] among the people who are `present` [n].

    With `person` [nodes], the graph's nodes are copies of people, such as one for each time step.
    """

    def __init__(self, edges: Ints, present: Bools, limit: float, person: Ints | None = None) -> None:
        self._graph = ordered_graph(edges, present if person is None else present[person])
        self._person, self._limit = None if person is None else person.astype(np.int32), limit
        self._own = threading.local()
        self._lock = threading.Lock()
        self._found = np.zeros(self.chunks, np.int64)
        self._next_forecast = _FIRST_FORECAST
        self.room = self._graph.core
        if person is not None:
            self.room = np.zeros(len(present), np.int32)
            np.maximum.at(self.room, person, self._graph.core)

    @property
    def chunks(self) -> int:
        return min(len(self._graph.neighbours) // (2 * _TIES_PER_CHUNK) + 1, _MOST_CHUNKS * thread_count())

    def batches(self, chunk: int) -> Iterator[Batch]:
        if not hasattr(self._own, "search"):
            self._own.search = Search(self._graph)
        # Short runs of roots dealt out in turn: even work, and still some locality in a large graph.
        nodes, chunks = len(self._graph.core), len(self._found)
        run = nodes // (256 * chunks) + 1
        roots = (np.arange(chunk * run, nodes, chunks * run)[:, None] + np.arange(run)).ravel()
        self._found[chunk] = 0
        for batch in self._own.search.batches(roots[roots < nodes]):
            self._found[chunk] += len(batch.masks)
            self._keep_to_limit(self._own.search.root)
            yield batch if self._person is None else batch._replace(people=self._person[batch.people])

    def _keep_to_limit(self, root: int) -> None:
        found, amount = float(self._found.sum()), f"more than {self._limit:,.0f}"
        with self._lock:
            due = found >= self._next_forecast
            self._next_forecast *= 2 if due else 1
        if due and found <= self._limit:
            found = forecast_cliques(self._graph, root)
            amount = f"an estimated {found:.1e}"
        if found > self._limit:
            raise InputError(
                f"The network has {amount} maximal cliques, and the limit is {self._limit:,.0f}. "
                "Raise max_cliques (--max-cliques) to count them all the same, or drop the weakest ties."
            )

    def ties(self) -> Ints:
        graph = self._graph
        ego = np.repeat(np.arange(len(graph.core), dtype=np.int32), np.diff(graph.start))
        ties = np.column_stack([ego, graph.neighbours])[ego < graph.neighbours]
        return ties if self._person is None else self._person[ties]


class ReadyMadeGroups:
    """Groups, each taken as one clique of its members who are `present` [n].

    Group k is `members[start[k]:start[k + 1]]`.
    """

    def __init__(self, start: Ints, members: Ints, present: Bools) -> None:
        group = np.repeat(np.arange(len(start) - 1), np.diff(start))
        sizes = np.bincount(group[present[members]], minlength=len(start) - 1)
        kept = present[members] & (sizes[group] > 1)
        self._start, self._members = np.append(0, np.cumsum(sizes[sizes > 1])), members[kept]
        self.room: Ints = np.zeros(len(present), np.int32)
        np.maximum.at(self.room, self._members, sizes[group[kept]].astype(np.int32) - 1)

    @property
    def chunks(self) -> int:
        return -(-(len(self._start) - 1) // CAPACITY)

    def batches(self, chunk: int) -> Iterator[Batch]:
        last = min((chunk + 1) * CAPACITY, len(self._start) - 1)
        yield batch_of_groups(self._start, self._members, chunk * CAPACITY, last)

    def ties(self) -> Ints:
        from scipy import sparse

        joins = sparse.csr_array((np.ones(len(self._members), bool), self._members, self._start))
        return np.column_stack(sparse.triu(joins.T @ joins, 1).nonzero())


def distinct_ties(source: CliqueSource) -> CliqueSource:
    """Every pair of people who share a clique, once, as a clique of two."""
    ties, people = source.ties(), len(source.room)
    ends = distinct_pairs(pair_keys(ties[:, 0], ties[:, 1], people), people)
    return ReadyMadeGroups(2 * np.arange(len(ends) + 1), ends.ravel(), source.room > 0)


def group_sizes(source: CliqueSource, codes: Ints, groups: int) -> Ints:
    """[group] The people who are in some clique."""
    return np.bincount(codes[source.room > 0], minlength=groups)


def take_census(source: CliqueSource, tallies: Sequence[Callable[[Batch], None]], advance: Advance) -> None:
    """Show every clique to every tally, on all threads. `advance` is told shares of the whole."""
    chunks, stopped = source.chunks, threading.Event()

    def count(chunk: int) -> None:
        for batch in source.batches(chunk):
            if stopped.is_set():
                return
            for tally in tallies:
                tally(batch)
        advance(1 / chunks)

    in_threads(count, range(chunks), stopped=stopped)
