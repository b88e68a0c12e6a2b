"""A made-up society: regions, the settlements inside them, and who lives in each."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from homophily.support.arrays import Floats
from homophily.support.random_fields import smooth_fields

KM_PER_DEGREE = 111.195
SPACING_KM = 28.0
"""Between the centres of made-up regions: about that of counties in the eastern US."""
MEDIAN_PEOPLE = 22_000
"""Of a region that is `SPACING_KM` wide."""


@dataclass(frozen=True)
class Land:
    """Regions, each a square around its centroid."""

    lat: Floats
    lon: Floats
    area_km2: Floats
    people: Floats

    def plane_km(self) -> Floats:
        """[regions, 2]: east and north on a sinusoidal projection through the middle."""
        east = (self.lon - self.lon[0] + 180) % 360 - 180
        return KM_PER_DEGREE * np.column_stack([(east - east.mean()) * np.cos(np.radians(self.lat)), self.lat])


@dataclass(frozen=True)
class Settlements:
    """The places between which ties arise. Arrays are [regions, settlements per region, ...]."""

    position_km: Floats
    radius_km: Floats
    people: Floats
    shares: list[Floats]
    """Each variable's composition. Variables are independent inside a settlement."""


def make_land(regions: int, rng: np.random.Generator, spacing_km: float = SPACING_KM) -> Land:
    """Regions on a jittered lattice, with a few cities among many small places.

    People grow with a region's width and not its area, since real regions are drawn smaller where people live densely.
    """
    side = int(np.ceil(np.sqrt(regions)))
    cells = np.column_stack(np.divmod(np.arange(regions), side))
    km = spacing_km * (cells - (side - 1) / 2 + rng.uniform(-0.15, 0.15, cells.shape))
    size = 0.7 * smooth_fields(km, 1.5 * spacing_km, 1, rng)[:, 0] + 0.7 * rng.normal(size=regions)
    lat = 38 + km[:, 0] / KM_PER_DEGREE
    lon = -100 + km[:, 1] / KM_PER_DEGREE / np.cos(np.radians(lat))
    people = np.round(spacing_km / SPACING_KM * (MEDIAN_PEOPLE * np.exp(size) + 500))
    return Land(lat, np.where(lon < -180, lon + 360, lon), np.full(regions, spacing_km**2), people)


def settle(land: Land, sizes: list[int], count: int, clustering: float, rng: np.random.Generator) -> Settlements:
    """Scatter `count` settlements over each region, and give them a composition of each variable.

    A composition is part smooth in space and part the region's own. `clustering` is the deviation of its log shares.
    """
    regions, side = len(land.people), np.sqrt(land.area_km2)[:, None]
    offsets = rng.uniform(-0.5, 0.5, (regions, count, 2)) * (count > 1)
    position = land.plane_km()[:, None] + side[..., None] * offsets
    weight = rng.dirichlet(np.full(count, 2.0), regions)
    radius = side * np.sqrt(weight / np.pi) * (0.6 if count > 1 else 1.0)
    length = 0.3 * np.sqrt(land.plane_km().var(axis=0).sum())
    shares = []
    for size in sizes:
        field = smooth_fields(position.reshape(-1, 2), length, size, rng).reshape(regions, count, size)
        varied = 0.8 * field + 0.6 * rng.normal(size=(regions, 1, size))
        shares.append(softmax(clustering * varied - np.linspace(0, 1.3, size), axis=2))
    return Settlements(position, radius, land.people[:, None] * weight, shares)
