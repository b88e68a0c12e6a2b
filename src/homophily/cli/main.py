"""The entry point: finds the command, and turns the package's errors into one message and an exit status."""

import errno
import gc
import io
import logging
import re
import sys
from importlib import import_module

import typer

from homophily import __version__
from homophily.cli._command import Command
from homophily.support.errors import ConvergenceError, HomophilyError
from homophily.support.feedback import logger

COMMANDS = (
    "demo",
    "infer",
    "segregation",
    "network",
    "cliques",
    "generate",
    "percolation",
    "population",
    "simulate",
    "compare",
    "study",
    "report",
)
"""Each is a module of this package with a function `command`, and perhaps the `SECTIONS` of its help."""
_OUT_OF_MEMORY = ("resource_exhausted", "out of memory", "bad_alloc", "can't start new thread", "failed to map segment")
"""How JAX, C++ libraries, threads and the loader of libraries say it, none of which raises `MemoryError`."""


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


def _root(_: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version.")) -> None:
    """Who connects with whom, and why: segregation and homophily in places and networks.

    Start with `homophily demo`. `homophily COMMAND --help` gives a command's options.
    """


def _application(arguments: list[str]) -> typer.Typer:
    application = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        module = import_module(f"homophily.cli.{name}")
        kind = type(name, (Command,), {"sections": getattr(module, "SECTIONS", {})})
        application.command(name, cls=kind)(module.command)
    return application


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Exits with 2 on bad input, a failed write or too little memory, and with 3 if a fit fails."""
    if arguments is not None:
        return _run(arguments)
    # The process is ours. Importing pandas makes many objects and no garbage, and collecting among them, on the way and
    # again at exit, is much of a short command's time.
    gc.set_threshold(100_000, 50, 50)
    _use_utf8()
    try:
        return _run(sys.argv[1:])
    finally:
        gc.freeze()


def _use_utf8() -> None:
    """Files and pipes get UTF-8 whatever the locale. A terminal keeps its encoding, and escapes what that lacks."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


class _Notes(logging.StreamHandler):
    """Prints notes at once. The lines of what was read wait for the result, so that an error stands alone."""

    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("note: %(message)s"))
        self.accounts: dict[str, logging.LogRecord] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < logging.WARNING:
            self.accounts[record.getMessage()] = record
        else:
            super().emit(record)

    def give_accounts(self) -> None:
        for record in self.accounts.values():
            super().emit(record)


def _run(arguments: list[str]) -> None:
    notes, level = _Notes(), logger.level
    logger.addHandler(notes)
    logger.setLevel(logging.INFO)
    try:
        _application(arguments)(arguments, prog_name="homophily")
    except SystemExit as ending:
        if not ending.code:
            notes.give_accounts()
        raise
    except Exception as error:
        if (message := _lack_of_memory(error)) is None and not isinstance(error, HomophilyError | OSError):
            raise
        print(f"error: {message or error}", file=sys.stderr)
        sys.exit(3 if isinstance(error, ConvergenceError) else 2)
    finally:
        logger.removeHandler(notes)
        logger.setLevel(level)


def _lack_of_memory(error: BaseException | None) -> str | None:
    """The message for an error that came of too little memory, or None for any other."""
    if error is None:
        return None
    said = not isinstance(error, HomophilyError) and any(sign in str(error).lower() for sign in _OUT_OF_MEMORY)
    if not (said or isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM):
        return _lack_of_memory(error.__cause__)
    size = re.search(r"(\d+(?:\.\d+)?)\.? ?([KMGTPE]iB)", str(error))
    needed = f", when {size[1]} {size[2]} more were needed" if size else ""
    return (
        f"Out of memory{needed}. Use fewer regions, nodes, groups or draws, set HOMOPHILY_THREADS=1, or move to a "
        "machine with more memory."
    )
