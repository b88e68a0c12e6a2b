"""From aligned tables to the arrays of one analysis unit, and the checks of whether a model can be fitted to it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from homophily.data.geodesy import cartesian_km, mean_position
from homophily.data.sci.alignment import GeosocialInputs
from homophily.inference.space.observed import Observed
from homophily.support.arrays import Floats
from homophily.support.errors import InputError
from homophily.support.limits import MOST_FIT_REGIONS
from homophily.support.wording import counted

FEWEST_REGIONS = 10


FEWEST_PAIRS = 40


def check_region_count(regions: int) -> None:
    """Refuse a unit whose pairs would not fit in memory."""
    if regions > MOST_FIT_REGIONS:
        raise InputError(
            f"One fit takes at most {MOST_FIT_REGIONS:,} regions, and these files match on {regions:,}. Give a "
            "population table of one area, or split the regions into units with `homophily study`."
        )


def observe(inputs: GeosocialInputs) -> Observed:
    """Turn aligned tables into arrays."""
    inside, outside = inputs.regions, inputs.outside_regions
    population = inputs.population
    areas = [np.full(len(part.ids), np.nan) if part.area_km2 is None else part.area_km2 for part in (inside, outside)]
    lat, lon, area, people = _merge_far_places(
        cartesian_km(inside.lat, inside.lon), outside.lat, outside.lon, areas[1], inputs.outside_population.counts
    )
    return Observed(
        regions=population.regions,
        variables=population.variables,
        groups=population.groups,
        lat=np.concatenate([inside.lat, lat]),
        lon=np.concatenate([inside.lon, lon]),
        area_km2=np.concatenate([areas[0], area]),
        people=np.concatenate([population.counts, people]).astype(float),
        users=np.asarray((inputs.users or population).counts, float),
        first=inputs.connectedness.first,
        second=inputs.connectedness.second,
        sci=np.asarray(inputs.connectedness.sci, float),
    )


def _merge_far_places(
    unit: Floats, lat: Floats, lon: Floats, area: Floats, people: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Pool outside places into cells a fifth as wide as they are far from the unit, which it cannot tell apart."""
    if not len(lat):
        return lat, lon, area, people
    points = cartesian_km(lat, lon)
    level = np.floor(np.log2(np.maximum(KDTree(unit).query(points)[0], 1e-3) / 5))
    _, cell = np.unique(np.c_[level, np.floor(points / 2 ** level[:, None])], axis=0, return_inverse=True)
    member = csr_array((np.ones(len(cell)), (cell.ravel(), np.arange(len(cell)))))
    flat = people.reshape(len(people), -1)
    north, east = mean_position(lat, lon, flat.sum(axis=1) + 1e-9, cell.ravel())
    return north, east, member @ area, (member @ flat).reshape(-1, *people.shape[1:])


def why_unfittable(observed: Observed) -> str | None:
    """Why no model can be fitted to a unit, if none can."""
    regions, pairs = len(observed.regions), len(observed.sci)
    if regions < FEWEST_REGIONS or pairs < FEWEST_PAIRS:
        return (
            f"{counted(regions, 'region')} with {counted(pairs, 'pair')} cannot separate preference from geography, "
            f"which takes at least {FEWEST_REGIONS} regions and {FEWEST_PAIRS} pairs"
        )
    if not (observed.first == observed.second).any():
        return "the SCI has no row of a region with itself, where a large share of all ties are"
    if np.ptp(observed.sci) == 0:
        return "every pair has the same SCI, which says nothing of geography or preference"
    return None


def check_coordinates(observed: Observed, source: str) -> None:
    """Refuse coordinates under which ties do not fall with distance, or fall much more clearly once swapped."""
    rows = np.flatnonzero((observed.first != observed.second) & (observed.sci > 1))
    rows = rows[:: len(rows) // 50_000 + 1]
    if len(rows) < 150 or np.ptp(observed.sci[rows]) == 0:
        return
    lat, lon = observed.lat[: len(observed.regions)], observed.lon[: len(observed.regions)]

    def correlation(points: Floats) -> float:
        x = np.log1p(np.linalg.norm(points[observed.first[rows]] - points[observed.second[rows]], axis=1))
        return float(np.corrcoef(x, np.log(observed.sci[rows]))[0, 1]) if np.ptp(x) else 0.0

    given = correlation(cartesian_km(lat, lon))
    swapped = correlation(cartesian_km(lon, lat)) if np.abs(lon).max() <= 90 else 0.0
    if swapped < 0 and 1 - swapped**2 < 0.7 * (1 - given**2):
        raise InputError(
            f"{source}: the columns of latitude and longitude look swapped. Log SCI and log distance correlate at "
            f"{given:.2f} as they are, and at {swapped:.2f} the other way round."
        )
    if given > -0.1:
        raise InputError(
            f"{source}: the SCI does not fall with distance under these latitudes and longitudes (the correlation of "
            f"their logs is {given:.2f}). Check that each row's coordinates belong to its id."
        )
