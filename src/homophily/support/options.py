"""Checks on single options: a number in a range, or one of a few names."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np

from homophily.support.errors import InputError

MOST_LISTED = 20


def number(value: Any, name: str, low: float = -np.inf, high: float = np.inf) -> float:
    """A finite number within a range."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, Real) or not (low <= float(value) <= high and np.isfinite(float(value))):
        limits = f" from {low:,g} to {high:,g}" if high < np.inf else f" of at least {low:,g}" if low > -np.inf else ""
        raise InputError(f"{name} must be a number{limits}, not {value if isinstance(value, Real) else repr(value)}.")
    return float(value)


def whole(value: Any, name: str, low: int, high: float = np.inf) -> int:
    """A whole number within a range."""
    if number(value, name, low, high) % 1:
        raise InputError(f"{name} must be a whole number, not {value}.")
    return int(value)


def choice[Option: str | None](value: Any, name: str, choices: Collection[Option]) -> Option:
    """The choice that a value spells, in any letter case."""
    for option in choices:
        if value is option or (isinstance(value, str) and value == option):
            return option
    for option in choices:
        if option is not None and str(value).strip().casefold() == option.casefold():
            return option
    listed = [repr(option and str(option)) for option in choices]
    shown = ", ".join(listed[:MOST_LISTED]) + ", ..." * (len(listed) > MOST_LISTED)
    raise InputError(f"`{name}` must be one of {shown}, not {value!r}.")
