"""Processes that run one task at a time, each on one thread, so that no number depends on where a task ran."""

import multiprocessing
import multiprocessing.resource_tracker
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import Any

import loky.backend.resource_tracker
import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor

from homophily.support.errors import HomophilyError

_THREAD_COUNTS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "HOMOPHILY_THREADS"),
    "NPROC",  # XLA's
)
_ENVIRONMENT = dict.fromkeys(_THREAD_COUNTS, "1") | {
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # loky would take the code that JAX compiles for a leak, and restart.
    "PYTHONSAFEPATH": "1",  # A `random.py` in the current folder is not the standard library's.
}
_ENVIRONMENT_LOCK = threading.Lock()
_WATCH_SECONDS = 0.2
_FEEDER_SECONDS = 1.0


class TaskError(HomophilyError, RuntimeError):
    """A task ended with an error that the package does not raise on purpose, or its process died."""


class Processes:
    """A process for each thread that calls it.

    Each is a loky pool of its own, since a pool fails all of its tasks when one process is killed for its memory.
    """

    def __init__(self) -> None:
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._stopped, self._lock = False, threading.Lock()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The result of an importable function."""
        try:
            return self._submit(function, *arguments).result()
        except HomophilyError:
            raise
        except BrokenProcessPool:
            self._pools.pop(threading.get_ident(), None)
            raise TaskError("its process was killed, perhaps for lack of memory") from None
        except Exception as error:
            raise TaskError(f"{type(error).__name__}: {error}") from error

    def stop(self) -> None:
        """End the processes and any tasks that they are running, and start no more."""
        with self._lock:
            self._stopped = True
        for pool in list(self._pools.values()):
            # loky does not wait for the daemon thread that feeds its queue. That thread frees the last semaphores, and
            # an exit in the middle of this is reported as a leak. It never ends if stuck on a half-sent task.
            feeder = getattr(getattr(pool, "_call_queue", None), "_thread", None)
            pool.shutdown(kill_workers=True)
            if feeder is not None:
                feeder.join(_FEEDER_SECONDS)

    def _submit(self, *task: Any) -> Future[Any]:
        thread = threading.get_ident()
        with self._lock:
            if self._stopped:
                raise TaskError("the study was stopped")
            if thread not in self._pools:
                # A Dask worker is a daemon, which may start no process that could outlive it. Ours end with it.
                multiprocessing.current_process().daemon = False
                _start_trackers()
                self._pools[thread] = ProcessPoolExecutor(
                    1, initializer=_follow, initargs=[os.getpid()], env=_ENVIRONMENT
                )
            return self._pools[thread].submit(*task)


@cache
def _start_trackers() -> None:
    """Start the resource trackers that loky needs with a safe path too. They get our environment, not the pool's."""
    with _ENVIRONMENT_LOCK:
        earlier = os.environ.get("PYTHONSAFEPATH")
        os.environ["PYTHONSAFEPATH"] = "1"
        try:
            loky.backend.resource_tracker.ensure_running()
            if os.name == "posix":
                multiprocessing.resource_tracker.ensure_running()
        finally:
            if earlier is None:
                del os.environ["PYTHONSAFEPATH"]
            else:
                os.environ["PYTHONSAFEPATH"] = earlier


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent process, and exit as soon as that has ended."""

    def watch() -> None:
        try:
            # On POSIX, `wait` would not return until the parent's own parent had reaped it.
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_SECONDS)
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
