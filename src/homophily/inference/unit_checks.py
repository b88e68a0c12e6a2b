"""Inputs in the wrong unit of measurement, which show as ties or regions that could not exist."""

import numpy as np
from scipy.spatial import KDTree

from homophily.data.geodesy import cartesian_km
from homophily.inference.inputs import why_unfittable
from homophily.inference.model.likelihood import sci_scale
from homophily.inference.space.observed import Observed, Places
from homophily.support.arrays import Floats
from homophily.support.errors import InputError

TILED = (1.0, 1.6, 2.5)
"""The least, usual and most `_overlaps` of regions that border each other. Discs on a square grid have 4 / pi."""
LEAST_DENSITY = 1.0
"""Per km2. Even in Alaska and Wyoming, most households are in counties that have more households than this."""
_AREA_SLIPS = {
    1e6: "square metres under `area_km2`",
    247.1: "acres under `area_km2`",
    100: "hectares under `area_km2`",
    2.59: "square kilometres under `area_sqmi`",
    1 / 2.59: "square miles under `area_km2`",
    1e-4: "hectares under `area_m2`",
    1e-6: "square kilometres under `aland_m2` or `area_m2`",
}
"""By the factor on the areas that each causes."""


def check_units(observed: Observed, mean_degree: float, areas: Places | None = None) -> None:
    """Refuse an SCI that was transformed, counts that are not of single people, and areas in another unit.

    Args:
        observed: One analysis unit. If it is too small to fit, nothing depends on these.
        mean_degree: The friends per user.
        areas: The small areas, if the census is finer than the SCI.
    """
    if why_unfittable(observed):
        return
    _check_sci_is_a_rate(observed)
    _check_people_suffice(observed, mean_degree)
    _check_areas_tile(areas or observed)
    _check_density(observed)


def _check_sci_is_a_rate(observed: Observed) -> None:
    """A tie is far likelier inside a region than between two: 19 to 1,200 times among a US state's counties.

    Logarithms and ranks give 1 to 4.5. Whole numbers that are too large to be either must be flatter to be refused,
    and those near the top of the published scale never are.
    """
    sci, own = observed.sci, observed.first == observed.second
    within, between = np.median(sci[own]), np.median(sci[~own])
    like_published = (sci == sci.round()).all() and sci.max() > 2 * len(sci)
    if within < (2.5 if like_published else 5) * between and sci.max() < 1e8:
        raise InputError(
            f"The SCI looks logged, ranked or otherwise transformed: its median is {within:.4g} inside a region and "
            f"{between:.4g} between two, where published files differ by a factor of tens or hundreds. Friendships "
            "are counted from it, so give `scaled_sci` as it was published."
        )


def _check_people_suffice(observed: Observed, mean_degree: float) -> None:
    """The SCI is a chance of friendship, up to a scale that `mean_degree` and the counts fix. No chance is above 1."""
    size, own = len(observed.regions), observed.first == observed.second
    people = observed.margin(observed.people[:size], ())[:, 0]
    for what, counts in (("people", people), ("users", observed.totals)):
        scale = sci_scale(counts, observed.first, observed.second, observed.sci, mean_degree)
        crowded = observed.first[own][scale * observed.sci[own] > 1]
        if len(crowded) > own.sum() / 20:
            raise InputError(
                f"The counts of {what} look like thousands, shares or a sample: the median region has "
                f"{np.median(counts):,.4g}. With {mean_degree:g} friends each, the SCI would give {len(crowded)} of "
                f"{size} regions, such as {observed.regions[crowded[0]]!r}, more friendships than pairs of {what}. "
                f"Multiply the counts up to single {what}. If they are right, lower `mean_degree` (--mean-degree)."
            )


def _check_areas_tile(places: Places) -> None:
    """Regions that border each other neither overlap nor stand apart.

    Scattered regions stand apart too, but by very different amounts, whereas a wrong unit shrinks all alike.
    """
    overlaps = _overlaps(places)
    if not (overlaps > 0).any():
        return
    least, usual, most = TILED
    low, middle, high = np.quantile(overlaps[overlaps > 0], [0.25, 0.5, 0.75])
    if low > most or (high < least and (high < 2.5 * low or high < 1e-3)):
        factor = middle / usual
        slip = min(_AREA_SLIPS, key=lambda slip: abs(np.log(factor / slip)))
        raise InputError(
            f"The regions' areas are about {factor:.2g} times the room between their centres, as if they were "
            f"{_AREA_SLIPS[slip]}. Name the column by its unit: `area_km2`, `area_m2`, `area_ha`, `area_acres` or "
            "`area_sqmi`. Without such a column, areas are taken from the spacing of the regions."
        )


def _check_density(places: Places) -> None:
    """Large regions have people enough for their friendships even in thousands, but then seem all but empty."""
    people = places.margin(places.people, ())[:, 0]
    if people[places.area_km2 * LEAST_DENSITY > people].sum() > people.sum() / 2:
        raise InputError(
            "The counts of people look like thousands, shares or a sample: most would live in regions with fewer than "
            f"{LEAST_DENSITY:g} per km2. Multiply the counts up to single people. If they are right, add the more "
            "populous regions of the country to the population."
        )


def _overlaps(places: Places) -> Floats:
    """For each region as a disc, (sum of radii / distance)^2 with the neighbour that it overlaps most, or NaN."""
    points, radius = cartesian_km(places.lat, places.lon), np.sqrt(places.area_km2 / np.pi)
    size = len(places.regions)
    km, near = KDTree(points).query(points[:size], list(range(2, 8)))
    return np.square((radius[:size, None] + radius[near]) / np.maximum(km, 1e-3)).max(axis=1)
