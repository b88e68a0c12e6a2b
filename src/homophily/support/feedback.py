"""Notes and progress bars. Both go to stderr, never among the results."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

type Advance = Callable[[float], None]
"""Told how much more of a job is done. Numerical code takes one of these and knows nothing of printing."""

logger = logging.getLogger("homophily")


def note(message: str) -> None:
    """Tell the user something that bears on the result, through the `homophily` logger."""
    logger.warning("%s", message)


def account(message: str) -> None:
    """Say what was read from a source. Commands print it; in Python it is logged at the level INFO."""
    logger.info("%s", message)


def unreported(_amount: float) -> None:
    """The `Advance` of a job that nobody watches."""


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Advance]:
    """Show a bar while the block runs, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield unreported
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda amount: bar.advance(task, amount)
