"""Refusing mixing tables that no network could give.

Every tie has two ends, so people_a x degree_a x exposure_ab = people_b x degree_b x exposure_ba. Each pair of ego
groups thus implies a ratio of their mean degrees.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homophily.data.survey.matching import row_name
from homophily.data.survey.rows import MixingRow
from homophily.io.table import Table
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.errors import InputError

MOST_DEGREE_RATIO = 20
"""How many times another group's contacts a group may have."""
MOST_DEGREE_RATIO_AT_ZERO = 3
"""The same where a share is 0, and only sampling or rounding can have hidden the ties."""
STANDARD_ERRORS = 3


@dataclass(frozen=True)
class Stated:
    """A row that describes everyone, as its table states it.

    Attributes:
        row: The shares.
        ego: The ego group's name.
        places: For each cell, the position of the table's row that shows it best.
        rounding: For each cell, the most by which rounding can have changed its share.
    """

    row: MixingRow
    ego: str
    places: Ints
    rounding: Floats


def refuse_unreciprocated(table: Table, stated: Sequence[Stated], people: Floats) -> None:
    """Refuse rows of one variable if two of them cannot describe the same ties. `people` is by census group."""
    if len(stated) < 2:
        return
    egos = np.array([one.row.ego for one in stated])
    least, most, possible = np.stack([_exposure_bounds(one, egos) for one in stated], axis=1)
    sizes = (egos @ people)[:, None]
    ratio = sizes * least / np.maximum(sizes * most, np.finfo(float).eps).T  # [a, b]: degree_b / degree_a, at least.
    excess = ratio / np.where(possible.T > 0, MOST_DEGREE_RATIO, MOST_DEGREE_RATIO_AT_ZERO)
    if excess.max() <= 1:
        return
    a, b = divmod(int(excess.argmax()), len(stated))
    one, other = stated[a], stated[b]
    inside = ~one.row.alters[:, ~other.row.ego].any(axis=1)
    back = row_name(table, other.places[other.row.alters[:, one.row.ego].any(axis=1).argmax()])
    start = (
        f"{table.where(one.places[inside.argmax()])}: no network could give this. {one.ego!r} has "
        f"{one.row.exposure[inside].sum():.3g} of its contacts in {other.ego!r}, but {other.ego!r} has"
    )
    if not possible[b, a]:
        raise InputError(f"{start} none in {one.ego!r} ({back}). Every tie has two ends.")
    raise InputError(
        f"{start} at most {possible[b, a]:.3g} in {one.ego!r} ({back}). With {sizes[a, 0]:,.0f} and {sizes[b, 0]:,.0f} "
        f"people, each of {other.ego!r} would need over {np.floor(ratio[a, b]):,.0f} times as many contacts as each of "
        f"{one.ego!r}. Are ego and alter swapped, or is the table of another population?"
    )


def _exposure_bounds(stated: Stated, egos: Bools) -> Floats:
    """`[3, egos]`: the least and the most share in each ego group, given the errors; and the most without them."""
    row = stated.row
    inside, touching = ~(row.alters @ ~egos.T), row.alters @ egos.T
    least = _wilson((row.exposure - stated.rounding) @ inside, row.respondents, -STANDARD_ERRORS)
    most = _wilson((row.exposure + stated.rounding) @ touching, row.respondents, STANDARD_ERRORS)
    return np.stack([least, most, row.exposure @ touching])


def _wilson(share: Floats, size: float, z: float) -> Floats:
    """One end of Wilson's score interval, which has a width at a share of 0 too."""
    share, step = share.clip(0, 1), z * z / size
    return (share + step / 2 + np.sign(z) * np.sqrt(step * share * (1 - share) + step * step / 4)) / (1 + step)
