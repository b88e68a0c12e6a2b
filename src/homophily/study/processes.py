"""Processes that run one task at a time, each on one thread, so that no number depends on where a task ran.

`multiprocessing` would import the user's script again in each process, could not set the thread counts before NumPy
loads, and would fail every task when one process is killed for its memory.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from homophily.support.errors import HomophilyError

_THREAD_COUNTS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "HOMOPHILY_THREADS"),
    "NPROC",  # XLA's
)


class TaskError(HomophilyError, RuntimeError):
    """A task ended with an error that the package does not raise on purpose, or its process died."""


class Processes:
    """Starts a process whenever all are busy, and keeps it for later tasks. Safe to call from several threads."""

    def __init__(self) -> None:
        self._idle: list[subprocess.Popen[bytes]] = []
        self._busy: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The result of an importable function."""
        with self._lock:
            process = self._idle.pop() if self._idle else _start()
            self._busy.add(process)
        assert process.stdin is not None and process.stdout is not None
        try:
            pickle.dump(pickle.dumps((function, arguments)), process.stdin)
            process.stdin.flush()
            result = pickle.load(process.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            _stop(process)
            raise TaskError(f"its process ended with status {process.returncode}, perhaps out of memory") from None
        finally:
            with self._lock:
                self._busy.discard(process)
        self._idle.append(process)
        if isinstance(result, HomophilyError):
            raise result
        return result

    def interrupt(self) -> None:
        """End the tasks that are running."""
        with self._lock:
            for process in self._busy:
                process.kill()

    def release(self) -> None:
        """End the processes that have no task."""
        with self._lock:
            while self._idle:
                _stop(self._idle.pop())


def _start() -> subprocess.Popen[bytes]:
    environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", **os.environ, **dict.fromkeys(_THREAD_COUNTS, "1")}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


def _stop(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


def serve() -> None:
    """Answer the tasks that arrive on stdin, and exit as soon as it closes: then the study has ended."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    tasks: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                tasks.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(tasks.get())
            result = function(*arguments)
        except HomophilyError as error:
            result = error
        except Exception as error:
            result = TaskError(f"{type(error).__name__}: {error}")
        pickle.dump(result, answers)
        answers.flush()
