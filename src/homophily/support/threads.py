"""The one way in which work is shared among threads."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import chain, islice

from homophily.support.errors import InputError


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
    function: Callable[[Item], Result],
    items: Iterable[Item],
    most: int | None = None,
    *,
    stopped: threading.Event | None = None,
) -> list[Result]:
    """The function of each item, in order, on all cores or at `most` that many.

    Items are drawn only a few ahead of their use, so they may be large. After an error or Ctrl-C no more are started,
    and `stopped` is set, so that a long call can end early.
    """
    workers, items = min(thread_count(), most or thread_count()), iter(items)
    first = list(islice(items, 2))
    if workers == 1 or len(first) < 2:
        return list(map(function, chain(first, items)))
    threads, jobs, running = ThreadPoolExecutor(workers), [], set[Future[Result]]()

    def wait_until_at_most(count: int) -> None:
        while len(running) > count:
            # An endless wait would not see an interrupt on every system.
            for job in wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done:
                running.remove(job)
                job.result()

    try:
        for item in chain(first, items):
            jobs.append(threads.submit(function, item))
            running.add(jobs[-1])
            wait_until_at_most(2 * workers)
        wait_until_at_most(0)
        return [job.result() for job in jobs]
    finally:
        if stopped is not None:
            stopped.set()
        threads.shutdown(cancel_futures=True)
