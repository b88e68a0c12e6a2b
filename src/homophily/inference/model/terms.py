"""The linear terms of a pair's log mean: splines, region effects and spatial effects.

They take up misfit of geography, which would otherwise pass for social distance. To add a term, add it to
`linear_terms`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy.interpolate import BSpline
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from homophily.inference.model.options import ModelOptions
from homophily.inference.space.geography import Geography, compact_clusters
from homophily.support.arrays import Floats, Ints

SURFACES = ((20, 25), (5, 100))
"""For a coarse and a fine surface, the regions per knot and the most knots."""
NEAREST_KNOTS = 4
EVEN_GROUPS, EVEN_DISTANCES = (2, 5), (0.3, 0.6, 1.2)
"""The numbers of groups and the social distances of the variables that stand for evenly spread ones."""
SHIFTS = (0, *EVEN_DISTANCES, *(-distance for distance in EVEN_DISTANCES))
TYPICAL_DECAY = 1.15
MOST_BENT = 600
"""Larger units are fitted on near pairs alone, over which a slope per region is enough."""


@dataclass(frozen=True)
class Dyads:
    """Region pairs, with what is known of them before any fit."""

    first: Ints
    second: Ints
    x: Floats
    """log(1 + km)"""
    around: Floats
    """[2 ends, shifts, pairs]: the people within x + each of `SHIFTS` of each end."""

    @cached_property
    def opportunities(self) -> Floats:
        """The geometric mean of both ends' marginal opportunities, equation (7)."""
        return np.sqrt(self.around[:, SHIFTS.index(0)].prod(axis=0))


@dataclass(frozen=True)
class Term:
    """Columns whose coefficients share one Gaussian prior around 0."""

    name: str
    columns: Callable[[Dyads], Floats | csr_array]
    sd: float
    least_sd: float | None = None
    """If given, the deviation is learned from the data, and kept above this."""


def linear_terms(options: ModelOptions, geography: Geography, users: Floats, fitted: Dyads) -> list[Term]:
    """The terms that the settings ask for, dense ones first."""
    regions, guards = geography.size, options.guards
    middle, sd_of_x = fitted.x.mean(), max(fitted.x.std(), 0.1)

    def farness(pairs: Dyads) -> Floats:
        return np.minimum(pairs.x - middle, fitted.x.max() - middle) / sd_of_x

    terms = [Term("own region", lambda pairs: (pairs.first == pairs.second)[:, None].astype(float), 2.0)]
    if "splines" in guards:
        terms += [
            _spline("distance spline", fitted, lambda pairs: pairs.x),
            _spline("opportunity spline", fitted, lambda pairs: np.log1p(pairs.opportunities)),
            _sizes(users, farness),
        ]
    if "anchoring" in guards:
        terms.append(_even_preference(options.mean_degree, fitted))
    if "region_effects" in guards or options.model == "distance":
        terms += [
            Term("region intercepts", lambda pairs: both_ends(pairs, np.ones((1, 1)), regions), 0.3, 0.25),
        ]
    slopes = Term("region slopes", lambda pairs: both_ends(pairs, farness(pairs)[:, None], regions), 0.1, 0.003)
    if "spatial_terms" in guards:
        regional = [slopes, _bends(geography)] if regions <= MOST_BENT else [slopes]
        counts = sorted({min(regions // per_knot, most) for per_knot, most in SURFACES} - {0, 1, 2})
        blends = [_Blend.of(geography.points[:regions], count) for count in counts]
        terms += regional + [blend.surface(fitted) for blend in blends]
        terms += [blend.smooth(term) for blend in blends[-1:] for term in regional]
    elif options.model == "distance":
        terms.append(slopes)
    return terms


def _spline(name: str, fitted: Dyads, value: Callable[[Dyads], Floats]) -> Term:
    """A cubic spline with even knots, flat beyond the fitted range. Its coefficients are a random walk."""
    low, high = value(fitted).min() - 1e-6, value(fitted).max() + 1e-6
    knots = low + (high - low) * np.arange(-3, 10) / 6
    steps = np.tril(np.ones((9, 8)), -1)
    walk = BSpline(knots, steps - BSpline(knots, steps, 3)(value(fitted)).mean(axis=0), 3)
    return Term(name, lambda pairs: walk(np.clip(value(pairs), low, high)), 0.5)


def _sizes(users: Floats, farness: Callable[[Dyads], Floats]) -> Term:
    """Large regions may have more ties, more with each other, more at home, or more far away."""
    size = np.log(users) - np.log(users).mean()
    size /= max(size.std(), 0.1)

    def columns(pairs: Dyads) -> Floats:
        one, other = size[pairs.first], size[pairs.second]
        own = pairs.first == pairs.second
        return np.column_stack([one + other, one * other * ~own, one * own, (one + other) * farness(pairs)])

    return Term("sizes", columns, 0.3)


def _even_preference(offset: float, fitted: Dyads) -> Term:
    """What the joint model makes of homophily in variables that are spread evenly, which anchoring leaves out.

    Such homophily takes ties from a pair where many people live just beyond it, and adds some where many live just
    short of it. The coefficients are free, so this effect is allowed for but says nothing of any social distance.
    """

    def log_ratios(pairs: Dyads) -> Floats:
        counts = dict(zip(SHIFTS, pairs.around.swapaxes(0, 1) + offset, strict=True))
        columns = []
        for groups, distance in product(EVEN_GROUPS, EVEN_DISTANCES):
            share = 1 / groups
            same, other = (
                (share * counts[own] + (1 - share) * counts[own - distance]) / counts[0] for own in (0, distance)
            )
            power = -TYPICAL_DECAY / 2
            columns.append(np.log(share * same.prod(axis=0) ** power + (1 - share) * other.prod(axis=0) ** power))
        return np.column_stack(columns)

    mean = log_ratios(fitted).mean(axis=0)
    return Term("even preference", lambda pairs: log_ratios(pairs) - mean, 2.0)


def _bends(geography: Geography) -> Term:
    """Each region may keep more or fewer of its ties close to home."""
    home = np.log1p(2 * np.median(geography.radius_km[: geography.size]))

    def columns(pairs: Dyads) -> csr_array:
        return both_ends(pairs, np.exp(-1.5 * np.maximum(pairs.x - home, 0))[:, None], geography.size)

    return Term("region bends", columns, 0.1, 0.003)


def both_ends(pairs: Dyads, values: Floats, regions: int) -> csr_array:
    """[pairs, regions], with `values`, which broadcast to [pairs, 2], in the columns of each pair's two regions."""
    ends = np.column_stack([pairs.first, pairs.second])
    return _rows(values + np.zeros(ends.shape), ends, regions)


def _rows(values: Floats, columns: Ints, width: int) -> csr_array:
    """A sparse matrix from [rows, entries per row] values and their columns; repeats add up."""
    starts = np.arange(len(values) + 1) * values.shape[1]
    matrix = csr_array((values.flatten(), columns.flatten(), starts), shape=(len(values), width))
    matrix.sum_duplicates()
    return matrix


@dataclass(frozen=True)
class _Blend:
    """Each region as a blend of its nearest knots, for terms that are smooth in space.

    Rivers, commuter belts and histories tie one area to another, or keep its ties at home. Group shares are smooth in
    space too, so without these terms such ties read as homophily.
    """

    knots: int
    nearest: Ints
    """[regions, NEAREST_KNOTS]"""
    weight: Floats

    @classmethod
    def of(cls, points: Floats, count: int) -> _Blend:
        cluster = compact_clusters(points, count)
        knots = np.array([points[cluster == knot].mean(axis=0) for knot in range(count)])
        km, nearest = KDTree(knots).query(points, k=min(NEAREST_KNOTS + 1, count))
        # A knot's weight reaches 0 where another takes its place, which keeps the blend continuous.
        weight = (1 - (km[:, :-1] / (km[:, -1:] + 1e-9)) ** 2) ** 2 + 1e-9
        return cls(count, nearest[:, :-1], weight / weight.sum(axis=1, keepdims=True))

    def smooth(self, regional: Term) -> Term:
        """The part of a term with a coefficient per region that whole areas share."""
        blend = _rows(self.weight, self.nearest, self.knots)
        return Term(f"smooth {regional.name}", lambda pairs: regional.columns(pairs) @ blend, 0.3, 0.3)

    def surface(self, fitted: Dyads) -> Term:
        """A surface over pairs of places, with an effect for each pair of knots."""

        def all_columns(pairs: Dyads) -> csr_array:
            one, other = self.nearest[pairs.first][:, :, None], self.nearest[pairs.second][:, None, :]
            column = np.minimum(one, other) * self.knots + np.maximum(one, other)
            values = self.weight[pairs.first][:, :, None] * self.weight[pairs.second][:, None, :]
            return _rows(values.reshape(len(pairs.x), -1), column.reshape(len(pairs.x), -1), self.knots**2)

        used = np.unique(all_columns(fitted).indices)
        return Term(f"surface of {self.knots} knots", lambda pairs: all_columns(pairs)[:, used], 0.2, 0.003)
