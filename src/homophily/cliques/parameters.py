"""The parameters of a clique model that is built by hand, from what users give to arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.compositions import joined_labels
from homophily.data.ids import find_groups
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import InputError
from homophily.support.options import number, numbers, whole
from homophily.support.wording import listing


def read_by_size(values: Any, name: str, low: float) -> dict[int, float]:
    """A number of at least `low` for each clique size, in order of size."""
    if not isinstance(values, Mapping | pd.Series) or not len(values):
        raise InputError(f"`{name}` must map clique sizes to numbers, as in {{2: 0.5, 6: 0.5}}, not {values!r}.")
    sized = {whole(size, "A clique size", 2): value for size, value in values.items()}
    return {size: number(sized[size], f"The {name} of size {size}", low) for size in sorted(sized)}


def read_compositions(
    laws: Any, groups: pd.Index, shares: Floats, sizes: Sequence[int]
) -> dict[int, tuple[Ints, Floats]]:
    """By size, the compositions that can occur [k, group] and their chances [k]. A table may hold other sizes too."""
    if isinstance(laws, pd.DataFrame) and "size" in laws:
        laws = {size: rows for size, rows in laws.groupby("size") if size in sizes}
    if not isinstance(laws, Mapping | None):
        raise InputError(
            "`compositions` must map clique sizes to laws, as in {3: {(3, 0): 0.5, (1, 2): 0.5}}, or be a table with "
            "the column `size`."
        )
    found = {whole(size, "A clique size", 2): law for size, law in (laws or {}).items()}
    if not set(found) <= set(sizes):
        raise InputError(f"`compositions` has the sizes {sorted(found)}, but `degree` has {list(sizes)}.")
    return {size: _law(law, size, groups, shares) for size, law in found.items()}


def _law(law: Any, size: int, groups: pd.Index, shares: Floats) -> tuple[Ints, Floats]:
    name = f"The compositions of size {size}"
    if isinstance(law, pd.DataFrame):
        columns = [f"n_{label}" for label in joined_labels(groups)]
        chance = next((column for column in ("probability", "share") if column in law), None)
        if chance is None or not set(columns) <= set(law):
            raise InputError(f"{name} need the columns {listing(columns, 20)}, and `probability` or `share`.")
        members, chances = numbers(law[columns], name), numbers(law[chance], name)
    elif isinstance(law, Mapping | pd.Series) and len(law):
        members, chances = (numbers(list(part), name) for part in zip(*law.items(), strict=True))
    else:
        raise InputError(f"{name} must be a table, or a dict from each group's members to a probability, not {law!r}.")
    if (
        members.shape[1:] != (len(groups),)
        or (members % 1).any()
        or members.min() < 0
        or (members.sum(1) != size).any()
    ):
        raise InputError(f"{name} must each be {len(groups)} whole numbers, one for each group, that add up to {size}.")
    if chances.ndim != 1 or chances.min() < 0 or abs(chances.sum() - 1) > 2e-3:
        raise InputError(
            f"{name} need probabilities that add up to 1, none negative. These add up to {chances.sum():g}."
        )
    occurring, chances = members[chances > 0].astype(np.int64), chances[chances > 0] / chances.sum()
    if (empty := occurring.any(axis=0) & (shares == 0)).any():
        raise InputError(f"{name} have members of {listing(groups[empty])}, whose share of the nodes is 0.")
    return occurring, chances


def read_activity(activity: Any, groups: pd.Index) -> list[Floats]:
    """For each group, its levels of activity with a mean of 1. A group that is not named has one level."""
    if not isinstance(activity, Mapping):
        return [_levels(1 if activity is None else activity, "`activity`")] * len(groups)
    levels: list[Floats] = [np.ones(1)] * len(groups)
    for place, (label, own) in zip(find_groups(activity, groups, "`activity`"), activity.items(), strict=True):
        levels[place] = _levels(own, f"The activity of {label!r}")
    return levels


def _levels(activity: Any, name: str) -> Floats:
    values = numbers(activity, name).ravel()
    if values.min() < 0 or not values.any():
        raise InputError(f"{name} must be numbers of at least 0, and not all 0.")
    return values / values.mean()
