"""The one way in which loops are compiled."""

from collections.abc import Callable
from typing import Any, cast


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
