"""How fitting uses the machine: compiled code kept between runs, and BLAS threads kept out of JAX's way."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path

import jax
from threadpoolctl import ThreadpoolController

from homophily.support.threads import thread_count

LARGE_MATRIX = 2500
"""From this size on, a factorisation gains from threads."""


@contextmanager
def fitting() -> Iterator[None]:
    """Run a fit. Idle BLAS threads spin, and would take the cores from JAX between the many small products."""
    # JAX would take most of a GPU's memory at once, and leave none for a study's other workers.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    _keep_compiled_code()
    with _pools().limit(limits=1, user_api="blas"):
        yield


def blas_threads(size: int) -> AbstractContextManager[object]:
    """Give BLAS its threads back for one factorisation of a large matrix."""
    return _pools().limit(limits=thread_count(), user_api="blas") if size >= LARGE_MATRIX else nullcontext()


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()


def _keep_compiled_code() -> None:
    """Point JAX at the user's cache folder, unless it has a cache already or no such folder can be written."""
    if jax.config.values["jax_compilation_cache_dir"] is not None:
        return
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "homophily" / "jax"
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            jax.config.update("jax_compilation_cache_dir", str(folder))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)


def refits_at_once(parameters: int) -> int:
    """A large model keeps the cores busy by itself, and several would multiply its memory."""
    return 1 if parameters >= LARGE_MATRIX else 4
