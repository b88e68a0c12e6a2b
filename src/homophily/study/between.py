"""The paper's method for the ties between units and in failed ones: a split with the pooled parameters.

One model serves both ends of a pair, so the split is symmetric. Nothing here holds regions x regions.
"""

from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np

from homophily.data.geodesy import SMALLEST_RADIUS_KM, cartesian_km, geodesic_km
from homophily.inference.analysis.model_fit import Draws
from homophily.inference.analysis.splitter import Splitter
from homophily.inference.analysis.splitting import Destinations
from homophily.inference.fitting.runtime import fitting
from homophily.inference.model.factors import PlacedFactor, place_factors
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.preference import padded
from homophily.inference.space.geography import build_geography
from homophily.inference.space.grid import Grid
from homophily.inference.space.observed import Observed
from homophily.inference.space.opportunities import SHARP, draw_rings
from homophily.study.measurement import Targets, as_output
from homophily.study.steps import Output
from homophily.study.tasks import measure_targets
from homophily.support.arrays import Floats, Ints


@dataclass(frozen=True)
class PairVolumes:
    """Unordered pairs of regions, numbered through the units in turn. All are [pairs]."""

    first: Ints
    second: Ints
    ties: Floats
    """In units of SCI x pairs of people."""


@fitting()
def measure_between(
    units: list[Observed],
    pairs: PairVolumes,
    models: list[ModelOptions],
    parameters: Draws,
    middle: float,
    targets: Targets,
) -> Output:
    """The tie ends of all regions in these pairs. Each wanted set comes from the first model that has it."""
    lat, lon = (np.concatenate([getattr(u, name)[: len(u.regions)] for u in units]) for name in ("lat", "lon"))
    # No arc is longer than pi / 2 times its chord, and no chord is longer than the diagonal of the box around all.
    longest = float(np.pi / 2 * np.linalg.norm(np.ptp(cartesian_km(lat, lon), axis=0)))
    geographies = [build_geography(unit.lat, unit.lon, unit.area_km2, len(unit.regions)) for unit in units]
    grid = Grid.covering(longest, np.concatenate([found.radius_km[: found.size] for found in geographies]))
    by_model: list[list[tuple[PlacedFactor, ...]]] = [[] for _ in models]
    inside, fuzz = [], SHARP if models[0].fuzzy is True else models[0].fuzzy
    for unit, geography in zip(units, geographies, strict=True):
        own, rings = np.arange(geography.size), draw_rings(geography, fuzz, grid)
        inside.append(geography.between(own, own))
        for parts, options in zip(by_model, models, strict=True):
            parts.append(place_factors(unit, options, rings, middle))
    destinations = _destinations(pairs, lat, lon, np.concatenate(inside))
    # Products of SCI and pairs of people come near the end of the range of single precision.
    scale = float(destinations.ends.max())
    destinations = replace(destinations, ends=destinations.ends / scale)

    output: Output = {}
    sizes, shrunk = [len(unit.regions) for unit in units], 0
    for options, by_unit in zip(models, by_model, strict=True):
        joined = tuple(_joined(same, sizes) for same in zip(*by_unit, strict=True))
        splitter = Splitter(units[0], joined, destinations).within(targets.whole)
        found = measure_targets(splitter, parameters, targets.given_by(options))
        shrunk = max(shrunk, len(set(splitter.shrunk)))
        output = as_output({n: replace(ties, ends=scale * ties.ends) for n, ties in found.items()}, targets) | output
        if len(output) == 2 * len(targets.sets):
            break
    return output | {"shrunk": shrunk}


def _joined(parts: tuple[PlacedFactor, ...], sizes: list[int]) -> PlacedFactor:
    """One factor in all units."""
    rows = np.minimum(np.arange(padded(sum(sizes))), sum(sizes) - 1)
    by_region: dict[str, Any] = {}
    for name in ("rings", "shares", "properties"):
        own = [np.asarray(getattr(part.residents, name))[:size] for part, size in zip(parts, sizes, strict=True)]
        by_region[name] = jnp.asarray(np.concatenate(own)[rows])
    return replace(parts[0], residents=parts[0].residents._replace(**by_region))


def _destinations(pairs: PairVolumes, lat: Floats, lon: Floats, inside_km: Floats) -> Destinations:
    """Each pair from both of its ends. Rows are filled up with destinations that have no ties."""
    apart, regions = pairs.first != pairs.second, np.arange(len(lat), dtype=np.int32)
    first, second = pairs.first[apart], pairs.second[apart]
    egos = np.concatenate([first, second])
    order, counts = np.argsort(egos, kind="stable"), np.bincount(egos, minlength=len(lat))
    cells = egos[order], 1 + np.arange(len(egos)) - np.repeat(np.cumsum(counts) - counts, counts)
    alters = np.repeat(regions[:, None], counts.max() + 1, axis=1)
    km = np.repeat(inside_km.astype(np.float32)[:, None], counts.max() + 1, axis=1)
    ends = np.zeros(km.shape, np.float32)
    between = np.maximum(geodesic_km(lat[first], lon[first], lat[second], lon[second]), SMALLEST_RADIUS_KM)
    alters[cells] = np.concatenate([second, first])[order]
    km[cells], ends[cells] = np.tile(between, 2)[order], np.tile(pairs.ties[apart], 2)[order]
    ends[pairs.first[~apart], 0] = 2 * pairs.ties[~apart]
    return Destinations(alters, ends, km)
