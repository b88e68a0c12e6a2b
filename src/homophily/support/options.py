"""Checks on single options. Each returns the value to keep: use that, and not the one that was given."""

from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any

import numpy as np

from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError
from homophily.support.wording import listing

type Names = str | Sequence[str] | None

type Factorisation = str | Sequence[Sequence[str]]
"""`[["race", "age"], ["sex"]]`, or the same as text: `"race+age,sex"`."""

type Factors = tuple[tuple[str, ...], ...]
_CHOICES_SHOWN = 30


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
    shown = ", ".join(listed[:_CHOICES_SHOWN]) + ", ..." * (len(listed) > _CHOICES_SHOWN)
    raise InputError(f"`{name}` must be one of {shown}, not {value!r}.")


def numbers(values: Any, name: str) -> Floats:
    """An array of finite numbers, of any shape."""
    try:
        array = np.array(values, dtype=float)
    except TypeError, ValueError:
        array = np.array(np.nan)
    if not np.isfinite(array).all() or not array.size:
        raise InputError(f"{name} must be numbers, in rows of equal length, not {str(values)[:80]}.")
    return array


def random_generator(rng: Seed) -> np.random.Generator:
    """The generator for a seed."""
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise InputError(f"rng must be a whole number of at least 0 or a NumPy Generator, not {rng!r}.") from None


def as_names(names: Any) -> list[Any]:
    """None, one name or several as a list."""
    is_one = isinstance(names, str | bytes) or not np.iterable(names)
    return [] if names is None else [names] if is_one else list(names)


def flag(value: Any, name: str) -> bool:
    """True or False, with None as False. Text is refused, since "no" would count as true."""
    if value not in (True, False, None):
        raise InputError(f"`{name}` must be True or False, not {value!r}.")
    return bool(value)


def read_factors(given: Factorisation | None) -> Factors:
    """The names in each factor."""
    parts = given.split(",") if isinstance(given, str) else as_names(given)
    return tuple(tuple(part.split("+") if isinstance(part, str) else as_names(part)) for part in parts)


def match_factors(factors: Factors, variables: Sequence[str]) -> Factors:
    """The factors in the variables' own spelling. Each variable must be in one."""
    matched = tuple(tuple(choice(name, "factors", variables) for name in factor) for factor in factors)
    if sorted(name for factor in matched for name in factor) != sorted(variables) or not all(matched):
        raise InputError(f"A factorisation must name each variable once: {listing(variables, 12)}.")
    return matched
