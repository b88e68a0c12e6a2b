"""Where tasks run: in local processes, or in the same sort of process on each worker of a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from homophily import __version__
from homophily.study.processes import Processes, TaskError
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.threads import thread_count

type Submit = Callable[..., Future[Any]]
"""Starts `function(*arguments)`."""

MOST_DEFAULT_WORKERS = 8
"""A large fit takes gigabytes, so more processes than this must be asked for."""
CONNECT_SECONDS = 20

_ON_THIS_WORKER: dict[str, Processes] = {}
"""By the id of each study's client, so that one study's end leaves another's tasks running."""


def open_executor(scheduler: str | None, workers: int | None) -> AbstractContextManager[Submit]:
    """A way to submit tasks while the block runs."""
    return _local(workers or min(thread_count(), MOST_DEFAULT_WORKERS)) if scheduler is None else _cluster(scheduler)


@contextmanager
def _local(workers: int) -> Iterator[Submit]:
    processes, threads = Processes(), ThreadPoolExecutor(workers)
    try:
        yield lambda *task: threads.submit(processes.call, *task)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        processes.stop()
        threads.shutdown()


@contextmanager
def _cluster(address: str) -> Iterator[Submit]:
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask: pip install 'homophily[distributed]'.") from error
    if not address.strip():
        raise InputError("The scheduler's address is empty. Give the one that `dask scheduler` prints.")
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}: {error}") from error
    # Inputs travel inside their task, so that the scheduler can send it again when a worker is lost.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        if not client.nthreads():
            note(f"The scheduler has no workers yet. Start some with `dask worker {address}`.")
        executor = client.get_executor(pure=False)

        def submit(*task: Any) -> Future[Any]:
            if client.status != "running":
                raise TaskError(f"The Dask scheduler at {address!r} is gone. Run the study again to resume it.")
            return executor.submit(_call_on_worker, __version__, client.id, *task)

        try:
            yield submit
        finally:
            executor.shutdown(wait=False)
            if client.status == "running":
                client.run(_release_worker, client.id, on_error="ignore")


def _call_on_worker(version: str, client: str, function: Callable[..., Any], *arguments: Any) -> Any:
    if version != __version__:
        raise TaskError(f"a Dask worker has homophily {__version__}, and the study runs on {version}")
    return _ON_THIS_WORKER.setdefault(client, Processes()).call(function, *arguments)


def _release_worker(client: str) -> None:
    _ON_THIS_WORKER.setdefault(client, Processes()).stop()
