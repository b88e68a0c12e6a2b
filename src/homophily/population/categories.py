"""Relating the labels of a source to a population's categories, and its regions to their areas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from homophily.data.census.description import RowsDescription
from homophily.data.census.recode import read_rows
from homophily.data.ids import find_labels, labels_by_id, unique_ids
from homophily.data.population import Population
from homophily.io.table import Table
from homophily.population.description import RegionsDescription
from homophily.support.arrays import Bools, Labels
from homophily.support.errors import InputError
from homophily.support.wording import listing


def category_members(
    labels: Labels, variable: str, categories: Sequence[str], coarse: Mapping[str, Sequence[str]], source: str
) -> Bools:
    """[labels, categories]: which categories each label of a source stands for. An unknown label is an error."""
    meanings = {label: [label] for label in categories} | {k: v for k, v in coarse.items() if k not in categories}
    meanings = {label: parts for label, parts in meanings.items() if set(parts) <= set(categories)}
    found = find_labels(labels, list(meanings), names=(source, f"the categories of {variable}"))
    if (found < 0).any():
        raise InputError(
            f"{source} has {variable} {listing(labels[found < 0])}, but the categories are {listing(meanings, 20)}. "
            "Recode it, drop it, or say under `coarse` which categories it spans."
        )
    return np.array([[category in parts for category in categories] for parts in meanings.values()])[found]


@dataclass(frozen=True)
class RegionList:
    """Region ids, with the rows of the table that they came from."""

    ids: Labels
    table: Table

    @classmethod
    def read(cls, description: RegionsDescription) -> RegionList:
        """The regions that a description keeps."""
        rows = RowsDescription.model_construct(file=description.file, keep=description.keep, drop=description.drop)
        table = read_rows(rows, "regions")
        column = description.region or table.find("GEOID", "GEO_ID") or table.id_column()
        return cls(unique_ids(table, column), table)

    def columns_for(self, regions: Labels, names: Sequence[str], source: str) -> dict[str, Labels]:
        """Some columns' labels for each of `regions`, which must all be listed."""
        return labels_by_id(self.table, self.ids, regions, names, source)

    def annotate(self, population: Population, names: Sequence[str]) -> Population:
        """The population with those columns among its attributes."""
        columns = self.columns_for(population.regions, names, population.source)
        return replace(population, attributes={**population.attributes, **columns})
