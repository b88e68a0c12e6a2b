"""A binary heap of people by time, for compiled code.

It is over twice as fast as Numba's `heapq`, in which an outbreak would spend most of its time. See the benchmarks.
"""

import numpy as np

from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import subroutine

type Heap = tuple[Floats, Ints]
"""Times and people. The earliest is at place 1, and the children of place i are at 2i and 2i + 1."""
_ONE = np.uint64(1)


@subroutine()
def empty_heap(capacity: int) -> Heap:
    """Room for so many entries. The caller keeps their number."""
    times = np.empty(capacity + 2)
    times[0] = -np.inf  # Nothing rises past this.
    return times, np.empty(capacity + 2, np.uint32)


@subroutine(_nrt=False, forceinline=True)
def push(heap: Heap, size: int, time: float, person: int) -> int:
    """Add an entry, and return the new size."""
    _rise(heap, np.uint64(size + 1), time, person)
    return size + 1


@subroutine(_nrt=False, forceinline=True)
def pop(heap: Heap, size: int) -> tuple[float, int, int]:
    """The earliest time, its person, and the new size. The gap sinks to a leaf, where the last entry fills it."""
    times, people = heap
    earliest, person, last = times[1], people[1], np.uint64(size)
    gap, child = _ONE, _ONE + _ONE
    while child < last:
        child += np.uint64(times[child + _ONE] < times[child])
        times[gap], people[gap] = times[child], people[child]
        gap, child = child, child + child
    if gap != last:
        _rise(heap, gap, times[last], people[last])
    return earliest, person, size - 1


@subroutine(_nrt=False, forceinline=True)
def _rise(heap: Heap, gap: np.uint64, time: float, person: int) -> None:
    times, people = heap
    while times[gap >> _ONE] > time:
        times[gap], people[gap] = times[gap >> _ONE], people[gap >> _ONE]
        gap >>= _ONE
    times[gap], people[gap] = time, person
