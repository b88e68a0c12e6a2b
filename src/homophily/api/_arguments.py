"""Reads the arrays, seeds, shares and labels that public functions take."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.ids import id_keys
from homophily.data.labels import spell
from homophily.data.wording import listing
from homophily.support.arrays import Floats, Ints, Seed
from homophily.support.errors import InputError


def numbers(values: Any, name: str) -> Floats:
    """An array of finite numbers, of any shape."""
    try:
        array = np.array(values, dtype=float)
    except TypeError, ValueError:
        array = np.array(np.nan)
    if not np.isfinite(array).all() or not array.size:
        raise InputError(f"{name} must be numbers, in rows of equal length, not {str(values)[:80]}.")
    return array


def generator(rng: Seed) -> np.random.Generator:
    """The generator for a seed."""
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise InputError(f"rng must be a whole number of at least 0 or a NumPy Generator, not {rng!r}.") from None


def read_shares(shares: Any) -> tuple[Floats, pd.Index]:
    """Group shares from a list, mapping or series, and the groups' labels: 0, 1, ... for a list."""
    shares = pd.Series(shares) if isinstance(shares, Mapping) else shares
    values = numbers(shares, "The shares")
    if values.ndim != 1 or values.min() < 0 or abs(values.sum() - 1) > 2e-3:
        raise InputError(f"The shares must be one number per group, none negative, that add up to 1, not {values}.")
    labels = shares.index if isinstance(shares, pd.Series) else pd.RangeIndex(len(values))
    if not labels.is_unique:
        raise InputError(f"The shares name a group twice: {listing(labels[labels.duplicated()])}.")
    return values / values.sum(), labels


def positions(wanted: Collection[Any], groups: Collection[Any], name: str | None) -> Ints:
    """Where each label stands among the groups, in any case or number format. Without `name`, -1 if it doesn't."""
    exact = {spell(label): place for place, label in enumerate(groups)}
    spelt = [spell(label) for label in wanted]
    found = np.array([exact.get(label, -1) for label in spelt], dtype=int)
    if (found < 0).any():
        loose = dict(zip(id_keys(list(exact)), exact.values(), strict=True))
        found = np.where(found < 0, [loose.get(key, -1) for key in id_keys(spelt)], found)
    if name is not None and (found < 0).any():
        unknown = listing(label for label, place in zip(spelt, found, strict=True) if place < 0)
        raise InputError(f"{name} has {unknown}, but the groups are {listing(groups, 20)}.")
    return found
