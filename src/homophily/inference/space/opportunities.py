"""Intervening opportunities: how many people live at each distance from a resident of each region.

Distances are x = log(1 + km), on a `Grid`. Counts beyond a boundary may be fuzzy (geo paper 4.3.3).
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from homophily.inference.space.geography import Geography
from homophily.inference.space.grid import POINTS, Grid
from homophily.support.arrays import Floats, Ints

NEAR = 80
"""How many of a region's nearest places keep their extent and fuzzy weight. For the others both are below a step."""
WORTHWHILE = 0.1
"""The share of squared error that fuzz must remove. It also steepens preference inside regions, unseen by any fit."""


class Fuzz(NamedTuple):
    """Places beyond a boundary count with weight exp(-excess / `km`), for the next `regions` places: nu and k."""

    km: float = 0.0
    regions: int = 0


SHARP = Fuzz()


@dataclass(frozen=True)
class Rings:
    """Sorts people into rings around each region, one ring per grid point."""

    grid: Grid
    """The middle of each ring."""
    weights: csr_array
    """[regions x POINTS, places]: the share of each place's people in each ring."""

    def count(self, people: Floats) -> Floats:
        """[regions, POINTS, groups] from [places, groups]."""
        return (self.weights @ people).reshape(-1, POINTS, people.shape[1])

    def within(self, people: Floats, region: Ints, x: Floats) -> Floats:
        """The people [places] within log-distance x of a resident of each region: directed opportunities, (7)."""
        return _cumulative_at(self.count(people[:, None])[..., 0].cumsum(axis=1), self.grid, region, x)


def draw_rings(geography: Geography, fuzz: Fuzz, grid: Grid | None = None) -> Rings:
    """Build the rings of every region, by default on a grid that just covers the unit."""
    near = _Neighbourhoods.of(geography, grid)
    grid, regions = near.grid, np.arange(geography.size)[:, None]
    shares = np.diff(near.covered(fuzz), axis=2, prepend=0)
    row, rank, ring = np.nonzero(shares > 1e-12)
    parts = [(shares[row, rank, ring], row * POINTS + ring, near.places[row, rank])]

    far = np.ones(geography.km.shape, bool)
    far[regions, near.places] = False
    position = grid.position(np.log1p(geography.km))
    row, place = np.nonzero(far & (position < POINTS - 1))
    fraction, inner = np.modf(position[row, place])
    inner = row * POINTS + inner.astype(int)
    parts += [(1 - fraction, inner, place), (fraction, inner + 1, place)]

    values, rows, columns = map(np.concatenate, zip(*parts, strict=True))
    return Rings(grid, csr_array((values, (rows, columns)), shape=(geography.size * POINTS, len(geography.points))))


def choose_fuzz(geography: Geography, people: Floats, first: Ints, second: Ints, sci: Floats) -> Fuzz:
    """The fuzz under which a cubic in log opportunities best predicts log SCI among near pairs (geo paper 4.3.3).

    The paper's grid is in km and suits ZCTAs. This one is in units of the median spacing of the regions at hand.
    """
    near = _Neighbourhoods.of(geography)
    reach = near.km[:, min(NEAR // 2, near.km.shape[1]) - 1]
    close = (geography.km[first, second] <= np.minimum(reach[first], reach[second])) & (sci > 1)
    first, second, target = first[close], second[close], np.log(sci[close])
    x = np.log1p(geography.between(first, second))

    def error(fuzz: Fuzz) -> float:
        totals = np.einsum("rnt,rn->rt", near.covered(fuzz), people[near.places])
        both = np.log1p([_cumulative_at(totals, near.grid, end, x) for end in (first, second)]).mean(axis=0)
        design = np.column_stack([np.vander(both - both.mean(), 4), first == second])
        return float(np.square(target - design @ np.linalg.lstsq(design, target)[0]).sum())

    if len(target) < 20:
        return SHARP
    spacing = float(np.median(near.km[:, 1]))
    grid = [Fuzz(float(f"{scale * spacing:.2g}"), k) for scale, k in product((0.125, 0.25, 0.5, 1.0), (3, 7, 15))]
    best = min(grid, key=error)
    return best if error(best) < (1 - WORTHWHILE) * error(SHARP) else SHARP


@dataclass(frozen=True)
class _Neighbourhoods:
    """Each region's nearest places, itself first."""

    grid: Grid
    edges_km: Floats
    """[POINTS]: the outer edge of each ring."""
    places: Ints
    """[regions, near]"""
    km: Floats
    inside: Floats
    """[regions, near, POINTS]: the chance that a resident of each place is within each edge."""

    @classmethod
    def of(cls, geography: Geography, grid: Grid | None = None) -> _Neighbourhoods:
        own = np.arange(geography.size)
        grid = grid or Grid.covering(float(geography.km[:, own].max()), geography.radius_km[own])
        edges = np.maximum(np.expm1(grid.edges()), 0)
        order = geography.km.copy()
        order[own, own] = -1
        places = np.argsort(order, axis=1, kind="stable")[:, :NEAR]
        km = np.take_along_axis(geography.km, places, axis=1)
        radius = geography.radius_km
        inside = _two_discs(edges, km[..., None], (radius[own, None] ** 2 + radius[places] ** 2)[..., None] / 4)
        inside[:, 0] = _one_disc(edges / radius[own, None])
        return cls(grid, edges, places, km, inside)

    def covered(self, fuzz: Fuzz) -> Floats:
        """[regions, near, POINTS]: the weight with which each place counts at each edge."""
        if not (fuzz.km and fuzz.regions):
            return self.inside
        earlier = self.km[:, np.maximum(np.arange(self.km.shape[1]) - fuzz.regions, 0), None]
        weight = np.exp(np.minimum(self.edges_km - self.km[..., None], 0).astype(np.float32) / fuzz.km)
        weight *= self.edges_km >= earlier
        weight[:, 0] = 0
        # Inside the own region the extra weight fades with the area covered, so that counts still fall to zero.
        return self.inside + (1 - self.inside) * weight * self.inside[:, :1]


def _one_disc(reach: Floats) -> Floats:
    """The chance that two random points of a disc are within `reach` radii of each other."""
    half = np.minimum(reach / 2, 1)
    lens = (4 * half**2 - 1) * np.arccos(half) - half * (1 + 2 * half**2) * np.sqrt(1 - half**2)
    return np.clip(1 + 2 / np.pi * lens, 0, 1)


def _two_discs(reach: Floats, km: Floats, variance: Floats) -> Floats:
    """The chance that residents of two discs are within `reach`, by a biweight law with the distance's moments."""
    mean = np.sqrt(km**2 + variance)
    z = np.clip((reach - mean) / np.minimum(np.sqrt(7 * variance), mean), -1, 1)
    square = z * z
    return 0.5 + z * (15 + square * (3 * square - 10)) / 16


def _cumulative_at(totals: Floats, grid: Grid, region: Ints, x: Floats) -> Floats:
    """Interpolate [regions, POINTS] totals, which hold at the rings' outer edges, on the log scale."""
    position = np.clip(grid.position(x) - 0.5, 0, POINTS - 1.001)
    fraction, inner = np.modf(position)
    logs, ring = np.log1p(totals), inner.astype(int)
    return np.expm1((1 - fraction) * logs[region, ring] + fraction * logs[region, ring + 1])
