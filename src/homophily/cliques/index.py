"""Coleman's homophily index of a set of cliques, and the values that it can take."""

import numpy as np

from homophily.support.arrays import Floats, Ints


def coleman(same: Floats | float, shares: Floats) -> Floats:
    """h = (e - sum n^2) / (1 - sum n^2), from the share e of pairs that are in one group and the shares n [..., group].

    These are equations (3), (7) and (15) of the clique paper. It is missing where one group has everybody.
    """
    chance = np.square(shares).sum(axis=-1)
    return (same - chance) / np.where(chance < 1, 1 - chance, np.nan)


def group_coleman(exposure: Floats, share: float) -> Floats:
    """One group's h = (w - n) / (1 - n), from its shares w of its own members' clique-mates and n of all people."""
    return (exposure - share) / (1 - share)


def same_share(homophily: float, shares: Floats) -> float:
    """The inverse of `coleman`."""
    chance = float(shares @ shares)
    return chance + homophily * (1 - chance)


def pairs_among(members: Ints | Floats | int) -> Floats:
    """The number of pairs among so many people."""
    return np.multiply(members, np.subtract(members, 1)) / 2


def fewest_pairs(members: Floats) -> Floats:
    """The least mean number of same-group pairs in cliques that hold, on average, `members` [..., group].

    It is reached when each group's count is always one of the two whole numbers around its mean.
    """
    below = np.floor(members)
    return (pairs_among(below) + (members - below) * below).sum(axis=-1)


def lowest_homophily(size: int, shares: Floats) -> float:
    """The lowest h that cliques of this size can have while they keep the group shares. The highest is 1."""
    return float(coleman(fewest_pairs(size * shares) / pairs_among(size), shares))
