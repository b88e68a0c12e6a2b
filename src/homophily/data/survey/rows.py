"""A survey as arrays: the shares of each ego group's contacts, in the groups and regions of a population."""

from dataclasses import dataclass

from homophily.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class MixingRow:
    """What one ego group's contacts are, in one scope.

    Attributes:
        variable: The population's name for the variable.
        ego: `[groups of the variable]`: the census groups that make up the ego group.
        alters: `[cells, groups]`: a partition of all the variable's groups. Where a table gives only some cells, the
            last cell is the rest.
        exposure: `[cells]`: the share of the ego group's contacts in each cell. Sums to 1.
        respondents: The effective sample size; infinite for a count of everyone.
        regions: The positions in `population.regions` that the row describes; empty for everyone.
        region_weights: Each of those regions' weight in the row. Sums to 1.
        label: What messages call the row, such as "ses: low in 13001".
    """

    variable: str
    ego: Bools
    alters: Bools
    exposure: Floats
    respondents: float
    regions: Ints
    region_weights: Floats
    label: str


@dataclass(frozen=True)
class Survey:
    """The rows of one or more mixing tables, and what messages call them."""

    source: str
    rows: tuple[MixingRow, ...]
