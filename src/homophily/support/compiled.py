"""The one way in which loops are compiled and shared among threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, cast

from homophily.support.errors import InputError


def compiled[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """Compile with Numba, release the GIL, and cache the machine code.

    Numba caches beside the source or, in a read-only install, in the user's cache folder. Callers run kernels on
    their own threads, in chunks, which keeps Ctrl-C and progress bars alive.
    """
    import numba

    options |= {"nogil": True, "no_cfunc_wrapper": True}

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # No folder at all is writable.
            return cast(Function, numba.njit(**options)(function))

    return decorate


def subroutine[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    """Compile a function as a part of the `compiled` ones that call it.

    It gets no entry from Python, which for a short function takes longer to compile than the function itself.
    """
    from numba.extending import register_jitable

    return cast(Callable[[Function], Function], register_jitable(no_cfunc_wrapper=True, **options))


def thread_count() -> int:
    """The cores that this process may use, or `HOMOPHILY_THREADS` where that is set."""
    asked = os.environ.get("HOMOPHILY_THREADS", "").strip()
    if not asked:
        return os.process_cpu_count() or 1
    try:
        return max(1, int(asked))
    except ValueError:
        raise InputError(f"HOMOPHILY_THREADS must be a whole number, not {asked!r}.") from None


def in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> list[Result]:
    """The function of each item, in order, on all cores or at `most` that many.

    Items are drawn only a few ahead of their use, so they may be large, and an error or Ctrl-C ends the job soon.
    """
    workers, items = min(thread_count(), most or thread_count()), iter(items)
    first = list(islice(items, 2))
    if workers == 1 or len(first) < 2:
        return list(map(function, chain(first, items)))
    threads, started, results = ThreadPoolExecutor(workers), deque[Future[Result]](), []
    try:
        for item in chain(first, items):
            started.append(threads.submit(function, item))
            if len(started) > 2 * workers:
                results.append(started.popleft().result())
        return results + [job.result() for job in started]
    finally:
        threads.shutdown(cancel_futures=True)
