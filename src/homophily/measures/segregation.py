"""`segregation`: the index S and homophily phi of any source."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from homophily.measures.results.divergences import Divergences
from homophily.measures.results.frames import assemble
from homophily.measures.results.index_rows import index_request
from homophily.measures.results.requests import make_plan, measure_all
from homophily.measures.results.variants import Variant
from homophily.measures.sources.selection import Needs, Selection
from homophily.measures.sources.subjects import subjects
from homophily.support.arrays import Seed
from homophily.support.options import Names, flag


def segregation(
    source: Any,
    *,
    region: Names = None,
    group: Names = None,
    count: str | int | None = None,
    counts: Sequence[str] | None = None,
    total: str | None = None,
    missing: Sequence[Any] | None = None,
    joint: bool = False,
    by: Names = None,
    kind: Names = None,
    divergence: Any = "kl",
    normalise: bool = True,
    distance: Any = None,
    order: Sequence[Any] | None = None,
    regions: Any = None,
    bandwidth_km: float | Sequence[float] | None = None,
    kernel: str = "gaussian",
    neighbours: int | Sequence[int] | None = None,
    weights: Any = None,
    max_unmatched: float = 0.02,
    draws: int = 0,
    rng: Seed = None,
    sample_size: float | str | None = None,
    resample: str = "people",
    distribution: str = "sigma",
    space: str = "egocentric",
    null: str = "configuration",
) -> pd.DataFrame:
    """The segregation index S and homophily phi: how far who meets whom is from random mixing.

    The index S is an f-divergence of the ties from a null with the same degrees, over its value when groups never
    meet (geo paper, equation 4). For a table it is Theil's H with `kl` and the dissimilarity index with `tv`; for a
    network, `homophily` with `tv` is nominal assortativity.

    A table gives the kind `residential`. A network with regions, a block model and a fit also give `total`, `social`
    (every region given the composition of the whole) and `geographical` (no preferences among groups). The last two
    do not add up to `total`, and `social` can exceed it.

    Args:
        source: A table as a path or frame, a `Network`, a `BlockModel`, or a fit or study.
        region: The column of regions, or several, which are crossed. A table's default is its first column.
        group: One or more columns of groups, or variables of a fit. Each gets its own rows.
        count: The column of counts in a long table. Without it, or with 1, each row is a person.
        counts: The columns of a wide table, one for each group.
        total: A wide table's column of all people. Those not in `counts` become the group `rest`.
        missing: The labels that mean "unknown" in a table, in place of the usual marks.
        joint: Whether to cross the `group` columns into one variable.
        by: Columns, such as city and year, for each value of which results are given. A table's may be in `regions`,
            and a network's may be properties of its ties, such as day or type.
        kind: The kinds to give; by default all that the source has.
        divergence: `kl`, `tv`, `chi2`, `hellinger`, `jeffreys`, `le_cam`, `jensen_shannon`, `reverse_kl`,
            `wasserstein`, a convex function with f(1) = 0, or a list of these.
        normalise: If false, all columns and intervals are of the divergence itself, such as M in place of H.
        distance: For `wasserstein`: `ordinal`, `hamming` (the default with `joint`), or a matrix as an array, labelled
            frame or file.
        order: For `wasserstein`, the groups from lowest to highest, or in the order of an array `distance`.
        regions: A table of region ids, `lat` and `lon`, or a GeoDataFrame. Not needed if the data hold these.
        bandwidth_km: One or more bandwidths of a spatial kernel. 0 is no kernel.
        kernel: `gaussian`, `exponential` or `biweight`.
        neighbours: In place of a bandwidth, how many nearest regions each region meets.
        weights: In place of a bandwidth, weights between regions: a table of two ids and a weight, or a matrix or
            PySAL weights in the order of the rows of `regions` or else of the data.
        max_unmatched: The share of people who may be left out because their region has no coordinates.
        draws: How many bootstrap samples, and as many draws with no segregation. A fit brings its own.
        rng: A seed or NumPy Generator.
        sample_size: Where a table's counts are weighted, how many people were observed: a number, or a column that
            adds up to it.
        resample: What a network's bootstrap resamples: `people` or `ties`.
        distribution: `sigma` (ties), `xi` (non-ties) or `tau` (both).
        space: `egocentric` (ego's region and group by alter's group), `social` (groups only) or `full`.
        null: `configuration`, `erdos_renyi`, `hb` or `hb_ab`. Only the first has a normalised value.

    Returns:
        One row for each variable, kind and divergence, with `segregation` (S, from 0 to 1), `homophily` (phi, from -S
        to S), their parts `alpha` and `beta`, `unnormalised`, and a `note` that says why a number is missing. Draws add
        the 95% intervals `low`, `high`, `homophily_low` and `homophily_high`, and for observed data `chance` (the value
        expected with no segregation), `p_value` and `corrected` (S less its bias). Networks always have `chance`, and
        count the people without a label in `dropped`; with `by`, those of the whole network in `dropped_in_all`. A
        fit's `social` rows have `placebo_shuffled` and
        `placebo_smooth`, each the mean over those refits.

    Raises:
        UndefinedError: If there is one group or no tie. With `by` or several variables, the row is marked instead.

    Examples:
        >>> table = {"tract": ["a", "b"], "white": [90, 30], "black": [10, 70]}
        >>> segregation(table, region="tract", counts=["white", "black"], divergence="tv").segregation.round(3).tolist()
        [0.625]
    """
    selection, divergences = Selection.of(locals()), Divergences.of(divergence, distance, order)
    variant, plan, normalise = Variant(distribution, space, null), make_plan(draws, rng), flag(normalise, "normalise")
    found = subjects(source, selection, Needs(chance=True))
    if variant != Variant():
        return assemble(variant.blocks(found, selection, divergences, normalise, plan))
    return assemble(measure_all(found, lambda each: [index_request(each, divergences, normalise)], selection, plan))
