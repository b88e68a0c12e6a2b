"""What a study keeps of each set of variables."""

from dataclasses import dataclass

from homophily.inference.analysis.tie_ends import TieEnds
from homophily.support.arrays import Floats

type Variables = tuple[str, ...]


@dataclass(frozen=True)
class Measurement:
    """One variable, or the combinations of several, in every region."""

    users: Floats
    """[regions, groups]"""
    ties: TieEnds
    placebos: dict[str, Floats]
    """By type of placebo, `social` tie ends [refits, regions, groups, groups] at the composition of the whole."""
