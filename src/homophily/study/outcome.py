"""What either method makes of a study's units."""

from dataclasses import dataclass, field
from typing import Any

from homophily.study.measurement import Measurement, Variables
from homophily.study.steps import Output
from homophily.support.errors import ConvergenceError, InputError
from homophily.support.wording import counted


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """The ties of the whole, and how the fits went."""

    measurements: dict[Variables, Measurement]
    parameters: list[dict[str, Any]]
    """The rows of `parameters.csv`."""
    pooled: bool
    weights: dict[str, list[float]]
    """By fitted unit, the stacking weights."""
    imputed: float
    """The ties of the pairs that the SCI lacks, in units of SCI x pairs of people."""
    failed: dict[str, Exception]
    failed_placebos: int
    failed_first: dict[str, Exception] = field(default_factory=dict)
    """The units whose first fit failed, where there are two."""
    shrunk_draws: int = 0
    unidentified: list[str] = field(default_factory=list)
    undetermined: dict[str, str] = field(default_factory=dict)
    """By variable, why it has only a range."""
    diagnostics: dict[str, float] = field(default_factory=dict)


def check_failures(done: dict[str, Output], failed: dict[str, Exception]) -> None:
    """Stop if nothing is left, or if several units refuse their input: then it is likely wrong in the others too."""
    refused = [name for name, error in failed.items() if isinstance(error, InputError)]
    if done and len(refused) < 2:
        return
    name = (refused or list(failed))[0]
    start = f"{counted(len(refused), 'unit')} cannot be used" if done else "No unit could be fitted"
    kind = InputError if isinstance(failed[name], ValueError) else ConvergenceError
    raise kind(f"{start}. In {name!r}: {str(failed[name]).rstrip('.')}.")
