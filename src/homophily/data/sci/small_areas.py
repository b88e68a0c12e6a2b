"""Census counts that are finer than the SCI: small areas, and the SCI regions that they add up to."""

from dataclasses import dataclass, replace

import numpy as np

from homophily.data.geodesy import mean_position
from homophily.data.ids import match_ids, read_ids
from homophily.data.population import Population
from homophily.data.regions import Regions
from homophily.support.arrays import Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing


@dataclass(frozen=True, eq=False)
class Nesting:
    """Small areas that have people and coordinates, row by row, with the id of the SCI region of each."""

    population: Population
    regions: Regions
    users: Population | None
    parents: Labels

    @classmethod
    def of(
        cls, population: Population, regions: Regions, users: Population | None, column: str, max_unmatched: float
    ) -> Nesting:
        """`column` is that of `regions` which names each area's SCI region. `users` has the population's rows."""
        rows = match_ids(population.regions, regions.ids, names=(population.source, regions.source))
        codes, labels = read_ids(regions.table, column, allow_missing=True)
        parent = np.append(codes, -1)[rows]
        lost, people = parent < 0, population.people
        if (share := people[lost].sum() / people.sum()) > 0:
            gap = (
                f"{regions.source} gives no {column!r} for {counted(lost.sum(), 'region')} of {population.source} "
                f"({listing(population.regions[lost])}), with {share:.1%} of its people"
            )
            if share > max_unmatched:
                raise InputError(f"{gap}. Add them, or accept the gap by raising max_unmatched (--max-unmatched).")
            note(f"{gap}. They are left out.")
        kept = np.flatnonzero(~lost & (people > 0))
        return cls(population.take(kept), regions.take(rows[kept]), users and users.take(kept), labels[parent[kept]])

    def summed(self) -> tuple[Population, Regions, Population | None]:
        """The population, regions and users of the SCI regions. Each lies at its residents' centre of gravity."""
        ids, first, parent = np.unique(self.parents, return_index=True, return_inverse=True)
        regions, people = self.regions, self.population.people

        def total(table: Population) -> Population:
            counts = np.zeros((len(ids), *table.counts.shape[1:]))
            np.add.at(counts, parent, table.counts)
            return replace(table, regions=ids, counts=counts, attributes={})

        lat, lon = mean_position(regions.lat, regions.lon, people, parent)
        area = None if regions.area_km2 is None else np.bincount(parent, regions.area_km2)
        places = Regions(ids, lat, lon, area, regions.table.take(first), regions.source)
        return total(self.population), places, self.users and total(self.users)
