"""The SCI of a study with too many regions to hold all pairs: those within units, and a sample of the others.

A pair between units is kept with a chance that falls with the square of its distance, as ties roughly do, and then
counts for one over that chance. A hash of the pair decides, so both of its rows agree and a rerun keeps the same.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.spatial import KDTree

from homophily.data.geodesy import cartesian_km
from homophily.data.ids import id_keys, match_ids, text_keys
from homophily.data.regions import Regions
from homophily.data.sci.connectedness import Connectedness, read_connectedness
from homophily.data.sci.scan import scan_files
from homophily.io.files import find_files, source_name
from homophily.support.arrays import Floats, Ints

NEAREST = 48
"""Pairs are all kept up to about the distance of this many regions, and a few times as many beyond it."""


@dataclass(frozen=True)
class Sample:
    """Which pairs to keep."""

    keys: pa.Array
    unit: Ints
    points: Floats
    reach: Floats

    @classmethod
    def of(cls, regions: Regions, unit: Ints) -> Sample:
        """`unit` holds each region's."""
        points = cartesian_km(regions.lat, regions.lon)
        reach = KDTree(points).query(points, [min(NEAREST, len(points))])[0][:, 0]
        return cls(pa.array(id_keys(regions.ids), pa.string()), unit, points, np.maximum(reach, 1))

    def chance(self, first: Ints, second: Ints) -> Floats:
        """The chance that each pair is kept."""
        reach = self.reach[first] * self.reach[second]
        squared = sum(np.square(axis[first] - axis[second]) for axis in self.points.T)
        return np.where(self.unit[first] == self.unit[second], 1, reach / np.maximum(squared, reach))

    def __call__(self, cells: pa.Table) -> Ints:
        """The rows to keep of a block of (user region, friend region, index)."""
        ego, alter = (self._positions(cells.column(position)) for position in (0, 1))
        rows = np.flatnonzero((ego >= 0) & (alter >= 0))
        first, second = np.minimum(ego, alter)[rows], np.maximum(ego, alter)[rows]
        return rows[_uniform(first * len(self.unit) + second) < self.chance(first, second)]

    def _positions(self, ids: pa.ChunkedArray) -> Ints:
        coded = ids.combine_chunks().cast(pa.string()).fill_null("").dictionary_encode()
        found = pc.index_in(text_keys(coded.dictionary), self.keys).fill_null(-1)
        return found.to_numpy().astype(np.int64).take(coded.indices.to_numpy())


def read_sample(source: Any, regions: Regions, unit: Ints) -> Connectedness:
    """The kept pairs, each with its SCI divided by its chance."""
    sample = Sample.of(regions, unit)
    found = read_connectedness(scan_files(find_files(source, role="SCI"), source_name(source, "SCI"), sample))
    rows = match_ids(found.regions, regions.ids, names=(found.source, regions.source))
    first, second = rows[found.first], rows[found.second]
    return replace(found, regions=regions.ids, first=first, second=second, sci=found.sci / sample.chance(first, second))


def _uniform(numbers: Ints) -> Floats:
    """A value in [0, 1) for each number, by the SplitMix64 hash."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> np.uint64(shift)) * np.uint64(factor)
    return (mixed >> np.uint64(11)) / 2**53
