"""Distances between and within regions (geo paper 4.2.5), and the choice of pairs to fit."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from homophily.data.geodesy import MEAN_CHORD, SMALLEST_RADIUS_KM, cartesian_km, disc_radii, geodesic_km
from homophily.support.arrays import Bools, Floats, Ints

EARTH_RADIUS_KM = 6371.0


@dataclass(frozen=True)
class Geography:
    """Regions as discs around their centroids."""

    points: Floats
    """[places, 3]: Earth-centred, in km."""
    radius_km: Floats
    """[places]"""
    km: Floats
    """[regions, places]: between centroids, so 0 on the diagonal."""

    @property
    def size(self) -> int:
        """The number of the unit's own regions."""
        return len(self.km)

    def between(self, first: Ints, second: Ints) -> Floats:
        """The distance in km of each pair: between centroids, or the mean between two residents of one region."""
        within = MEAN_CHORD * self.radius_km[first]
        return np.where(first == second, within, np.maximum(self.km[first, second], SMALLEST_RADIUS_KM))


def build_geography(lat: Floats, lon: Floats, area_km2: Floats, regions: int) -> Geography:
    """Lay out places, of which the first `regions` are the unit's own."""
    points = cartesian_km(lat, lon)
    # Outside places only fill a coarse table, for which the arc over the chord is as good as the geodesic.
    km = 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(cdist(points[:regions], points) / (2 * EARTH_RADIUS_KM), 1))
    first, second = np.triu_indices(regions, 1)
    km[first, second] = km[second, first] = geodesic_km(lat[first], lon[first], lat[second], lon[second])
    return Geography(points, disc_radii(points, area_km2), km)


def nearest_pairs(geography: Geography, first: Ints, second: Ints, destinations: int) -> Bools:
    """Which pairs have one region among the other's nearest `destinations`, itself included (geo paper 4.4)."""
    if destinations >= geography.size:
        return np.ones(len(first), bool)
    km = geography.km[:, : geography.size]
    reach = np.partition(km, destinations - 1, axis=1)[:, destinations - 1]
    return km[first, second] <= np.maximum(reach[first], reach[second])


def compact_clusters(points: Floats, count: int) -> Ints:
    """The cluster of each point, for `count` compact clusters of equal size made by repeated halving."""
    cluster = np.zeros(len(points), int)

    def split(rows: Ints, start: int, parts: int) -> None:
        if parts == 1:
            cluster[rows] = start
            return
        centred = points[rows] - points[rows].mean(axis=0)
        axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        ordered = rows[np.argsort(centred @ (axis * np.sign(axis[np.abs(axis).argmax()])), kind="stable")]
        cut = len(rows) * (parts // 2) // parts
        split(ordered[:cut], start, parts // 2)
        split(ordered[cut:], start + parts // 2, parts - parts // 2)

    split(np.arange(len(points)), 0, min(count, len(points)))
    return cluster
