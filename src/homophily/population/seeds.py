"""Seed tables from weighted microdata, one for each state or other area."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

from homophily.data.census.recode import categorise, read_rows
from homophily.data.ids import find_labels
from homophily.population.categories import category_members
from homophily.population.description import SeedDescription
from homophily.population.raking.regions import check_size
from homophily.support.arrays import Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import listing

SMOOTHING = 0.5


def effective_size(weights: Floats, parts: Ints, size: int) -> Floats:
    """Kish's effective sample size, (sum w)^2 / sum w^2, of each of `size` parts of a weighted sample."""
    weights = weights / weights.max()
    squares = np.bincount(parts, weights**2, size)
    return np.bincount(parts, weights, size) ** 2 / np.where(squares > 0, squares, 1)


def smoothed(tables: Floats, sizes: Floats, pooled_size: float, smoothing: float) -> Floats:
    """Shares [S + 1, ...] of each weighted table [S, ...] and, last, of their sum.

    Each is a Dirichlet posterior mean, with `smoothing` prior respondents per cell against the effective sample size.
    A table's prior is the pooled one, and the pooled one's prior is independence of its variables.
    """
    pooled = tables.sum(axis=0) / tables.sum()
    axes = range(pooled.ndim)
    independent = reduce(np.multiply.outer, [np.einsum(pooled, axes, [axis]) for axis in axes])
    prior = smoothing * pooled.size
    pooled = (pooled_size * pooled + prior * independent) / (pooled_size + prior)
    own = [
        (size * table / table.sum() + prior * pooled) / (size + prior) if size else pooled
        for table, size in zip(tables, sizes, strict=True)
    ]
    return np.array([*own, pooled])


def read_seeds(
    description: SeedDescription, variables: Mapping[str, Sequence[str]], areas: Labels | None, regions: int
) -> tuple[Floats, Ints]:
    """The seeds [S, C], and the one that each region starts from [R], given each region's value of `by`."""
    table, by = read_rows(description, "seed"), description.by
    description.check_recodes([*variables, *filter(None, [by])], table.name)
    shape, positions = tuple(map(len, variables.values())), []
    for variable, categories in variables.items():
        codes, labels = categorise(table, variable, description.recode)
        positions.append(category_members(labels, variable, categories, {}, table.name).argmax(axis=1)[codes])
    column = description.weight or description.count
    if not column and table.has("count"):
        raise InputError(f"{table.name} has a column 'count'. Name it as the seed's count or weight.")
    weights = table.numbers(column, minimum=0) if column else np.ones(len(table))
    if not weights.any():
        raise InputError(f"{table.name}: every value of {column!r} is 0.")
    parts, names = categorise(table, by, description.recode) if by else (np.zeros(len(table), int), np.array([""]))
    check_size(len(names), math.prod(shape))
    cells = np.ravel_multi_index([parts, *positions], (len(names), *shape))
    tables = np.bincount(cells, weights, len(names) * math.prod(shape)).astype(float).reshape(-1, *shape)
    if description.count:
        sizes, pooled_size, smoothing = tables.reshape(len(names), -1).sum(axis=1), weights.sum(), 0.0
    else:
        sizes, smoothing = effective_size(weights, parts, len(names)), SMOOTHING
        pooled_size = effective_size(weights, np.zeros_like(parts), 1)[0]
    smoothing = smoothing if description.smoothing is None else description.smoothing
    seeds = smoothed(tables, sizes, float(pooled_size), smoothing).reshape(len(names) + 1, -1)
    if areas is None:
        return seeds[-1:], np.zeros(regions, np.int64)
    wanted, area_of = np.unique(areas, return_inverse=True)
    found = find_labels(wanted, names, names=(f"the regions' {by}", table.name))
    if (found < 0).all():
        raise InputError(f"The regions have {by} {listing(wanted)}, but {table.name} has {listing(names)}. Recode it.")
    if (found < 0).any():
        note(f"{table.name} has nobody in {by} {listing(wanted[found < 0], 10)}, whose regions get the pooled seed.")
    return seeds, np.where(found < 0, len(names), found)[area_of]
