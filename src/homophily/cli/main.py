"""The entry point: finds the command, and turns the package's errors into one message and an exit status."""

import gc
import logging
import os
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
    """Run a command. Exits with 2 on bad input and with 3 when a fit does not converge."""
    if arguments is not None:
        return _run(arguments)
    # The process is ours. Importing pandas makes many objects and no garbage, and collecting among them, on the way and
    # again at exit, is much of a short command's time.
    gc.set_threshold(100_000, 50, 50)
    try:
        return _run(sys.argv[1:])
    finally:
        gc.freeze()


def _run(arguments: list[str]) -> None:
    notes = logging.StreamHandler()
    notes.setFormatter(logging.Formatter("note: %(message)s"))
    level = logger.level
    logger.addHandler(notes)
    logger.setLevel(logging.INFO)
    try:
        _application(arguments)(arguments, prog_name="homophily")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (HomophilyError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(3 if isinstance(error, ConvergenceError) else 2)
    finally:
        logger.removeHandler(notes)
        logger.setLevel(level)
