"""Distances on the WGS 84 ellipsoid, and regions as discs on it."""

import numpy as np
from numpy.typing import ArrayLike

from homophily.support.arrays import Floats, Ints

MEAN_CHORD = 128 / (45 * np.pi)
"""The mean distance between two random points of a disc of radius 1."""


SMALLEST_RADIUS_KM = 0.05

EQUATORIAL_RADIUS_KM = 6378.137
_ECCENTRICITY_SQUARED = 6.69437999014e-3


def geodesic_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    """The length of the shortest path over the surface between points given in degrees. Arguments broadcast."""
    from pyproj import Geod

    ends = np.broadcast_arrays(*(np.asarray(value, dtype=np.float64) for value in (lon1, lat1, lon2, lat2)))
    # pyproj mistakes an array of one element for a scalar, so two points are added.
    lon1, lat1, lon2, lat2 = (np.append(end, [0.0, 0.0]) for end in ends)
    metres = Geod(ellps="WGS84").inv(lon1, lat1, lon2, lat2, inplace=True)[2]
    return np.reshape(metres[:-2] / 1000, ends[0].shape)


def cartesian_km(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Earth-centred coordinates `[n, 3]`, for KD-trees.

    A straight line between them is shorter than the geodesic by 0.001% at 100 km and by 0.1% at 1,000 km.
    """
    phi, lam = np.radians(np.asarray(lat, dtype=np.float64)), np.radians(np.asarray(lon, dtype=np.float64))
    normal = EQUATORIAL_RADIUS_KM / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(phi) ** 2)
    ring = normal * np.cos(phi)
    return np.stack([ring * np.cos(lam), ring * np.sin(lam), normal * (1 - _ECCENTRICITY_SQUARED) * np.sin(phi)], -1)


def disc_radii(points: Floats, area_km2: Floats) -> Floats:
    """The radius of each place's equal-area disc, capped so that its mean chord is 80% of the way to the next place."""
    from scipy.spatial import KDTree

    nearest = KDTree(points).query(points, k=[2])[0][:, 0]
    radius = np.where(np.isnan(area_km2), 0.6 * nearest, np.sqrt(area_km2 / np.pi))
    return np.maximum(np.minimum(radius, 0.8 * nearest / MEAN_CHORD), SMALLEST_RADIUS_KM)


def mean_position(lat: Floats, lon: Floats, weights: Floats, cluster: Ints) -> tuple[Floats, Floats]:
    """Each cluster's weighted mean latitude and longitude. Longitudes are averaged as directions, for the date line."""
    north, sines, cosines = (
        np.bincount(cluster, weights * v) for v in (lat, np.sin(np.radians(lon)), np.cos(np.radians(lon)))
    )
    return north / np.bincount(cluster, weights), np.degrees(np.arctan2(sines, cosines))
