"""`build_population`: the joint table of people in every region, from its description (geo paper, 4.2.2)."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.census.recode import Recoded, long_frame, note_left_out, read_recoded
from homophily.data.ids import match_ids
from homophily.data.population import Population
from homophily.io.description import describe
from homophily.population.categories import RegionList, category_members
from homophily.population.description import PopulationDescription, Unions
from homophily.population.raking.constraints import Margin, cell_bins
from homophily.population.raking.regions import (
    MarginNames,
    Raked,
    check_size,
    describe_totals,
    rake_regions,
    require_convergence,
)
from homophily.population.seeds import read_seeds
from homophily.support.arrays import Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note, progress
from homophily.support.options import flag
from homophily.support.wording import counted, listing


@dataclass(frozen=True)
class Reconstruction:
    """A population, and an account of every region that was asked for.

    Attributes:
        population: The regions that have counts. Its attributes hold the columns that the seed and usage model need.
        regions: `region`; `status`, one of converged, stalled, empty and missing; `people`; the diagnostics of
            `Raked`; and `missing_from`, the tables that lack the region.
    """

    population: Population
    regions: pd.DataFrame


def reconstruct(description: PopulationDescription) -> Reconstruction:
    """Read the margins, rake every region that all of them cover, and add the independent variables."""
    listed = RegionList.read(description.regions) if description.regions else None
    margins = [read_recoded(each, f"margin {number}") for number, each in enumerate(description.margins, 1)]
    extras = [read_recoded(each, f"independent {number}") for number, each in enumerate(description.independent, 1)]
    sources = [*margins, *extras]
    asked = listed.ids if listed else _union(sources)
    rows, missing_from = _locate(asked, sources, listed.table.name if listed else "the other tables")
    covered = missing_from == ""
    tables = [source.population.take(own[covered]) for source, own in zip(sources, rows, strict=True)]
    regions, variables = asked[covered], description.variables
    shape = tuple(map(len, variables.values()))
    check_size(len(regions), math.prod(shape) * math.prod(extra.population.counts[0].size for extra in extras))

    attributes = listed.columns_for(regions, description.region_columns, "the margins") if listed else {}
    counted_margins = [replace(margin, population=table) for margin, table in zip(margins, tables, strict=False)]
    raked = _rake(description, counted_margins, regions, attributes)
    groups = tuple(np.array(labels, dtype=object) for labels in variables.values())
    counts = raked.counts.reshape(-1, *shape)
    population = _merged(
        Population(regions, tuple(variables), groups, counts, "the population", attributes), description.merge
    )
    for table in tables[len(margins) :]:
        population = _crossed_with(population, table, description.reconcile)
    return Reconstruction(population, _account(asked, missing_from, raked))


def _union(sources: Sequence[Recoded]) -> Labels:
    regions = np.array([], dtype=object)
    for source in sources:
        own = np.concatenate([source.population.regions, source.unavailable])
        new = match_ids(own, regions, names=(source.population.source, "the other tables")) < 0
        regions = np.concatenate([regions, own[new]])
    return regions


def _locate(asked: Labels, sources: Sequence[Recoded], asker: str) -> tuple[list[Ints], Labels]:
    """Each region's row in each source, and the names of the sources that lack it."""
    rows, missing_from = [], np.full(len(asked), "", dtype=object)
    for table in (source.population for source in sources):
        found = match_ids(asked, table.regions, names=(asker, table.source))
        lacking = found < 0
        missing_from[lacking] = [
            f"{others}; {table.source}" if others else table.source for others in missing_from[lacking]
        ]
        if (missing_from != "").all():
            raise InputError(
                f"No region has counts in every table. {table.source} has ids such as {listing(table.regions, 3)}, "
                f"where the regions are {listing(asked, 3)} in {asker}."
            )
        note_left_out(asked[lacking], f"without counts in {table.source}")
        note_left_out(np.delete(table.regions, found[~lacking]), f"of {table.source} not among those of {asker}")
        rows.append(found)
    return rows, missing_from


def _rake(
    description: PopulationDescription, tables: Sequence[Recoded], regions: Labels, attributes: dict[str, Labels]
) -> Raked:
    margins = [
        _as_margin(table, description, own.partial) for table, own in zip(tables, description.margins, strict=True)
    ]
    if description.seed:
        areas = attributes[description.seed.by] if description.seed.by else None
        seeds, seed_of = read_seeds(description.seed, description.variables, areas, len(regions))
    else:
        _refuse_made_up_splits(margins, description)
        seeds, seed_of = np.ones((1, len(margins[0].bins))), np.zeros(len(regions), np.int64)
    known = [table.population for table in tables]
    names = MarginNames(
        [f"margin {number} ({table.source})" for number, table in enumerate(known, 1)],
        lambda region: f"region {regions[region]!r}",
        lambda margin, totals: describe_totals(known[margin].variables, known[margin].groups, totals),
    )
    with progress("Raking", len(regions)) as advance:
        reconcile, tolerance = description.reconcile, description.tolerance
        raked = rake_regions(seeds, seed_of, margins, names, reconcile=reconcile, tolerance=tolerance, advance=advance)
    if not description.keep_stalled:
        require_convergence(raked, names, "keep_stalled = true keeps such regions, and marks them.")
    elif not raked.converged.all():
        stalled = regions[~raked.converged]
        note(f"Raking stalled in {counted(len(stalled), 'region')}, whose counts miss a margin: {listing(stalled)}.")
    return raked


def _as_margin(source: Recoded, description: PopulationDescription, partial: bool) -> Margin:
    table, recipe, variables = source.population, source.recipe, description.variables
    # A recipe's variables may have been renamed, but keep their order.
    own_names = dict(zip(table.variables, recipe.variables if recipe else table.variables, strict=True))
    categories = []
    for variable, labels in zip(table.variables, table.groups, strict=True):
        if variable not in variables:
            raise InputError(
                f"{table.source} has the variable {variable!r}, but variables has {listing(variables, 20)}."
            )
        coarse = (recipe.coarse.get(own_names[variable], {}) if recipe else {}) | description.coarse.get(variable, {})
        members = category_members(labels, variable, variables[variable], coarse, table.source)
        times, named = members.sum(axis=0), np.array(variables[variable])
        if (times > 1).any():
            raise InputError(f"{table.source} counts {variable} {listing(named[times > 1])} under several labels.")
        if not times.all() and not (partial or (recipe and recipe.partial)):
            raise InputError(
                f"{table.source} never mentions {variable} {listing(named[times == 0])}. If it leaves those people "
                "out, set partial = true; if there are none, add rows that count 0."
            )
        categories.append(np.where(times > 0, members.argmax(axis=0), -1))
    axes = [list(variables).index(variable) for variable in table.variables]
    bins = cell_bins([len(labels) for labels in variables.values()], axes, categories, table.counts.shape[1:])
    return Margin(bins, table.counts.reshape(len(table), -1))


def _refuse_made_up_splits(margins: Sequence[Margin], description: PopulationDescription) -> None:
    """Without a seed, cells that no margin tells apart would get equal shares that nothing supports."""
    _, alike, sizes = np.unique([margin.bins for margin in margins], axis=1, return_inverse=True, return_counts=True)
    if sizes.max() > 1:
        cells = np.flatnonzero(alike.ravel() == sizes.argmax())[:2]
        variables = description.variables
        first, second = (describe_totals(list(variables), list(variables.values()), cell[None]) for cell in cells)
        raise InputError(
            f"No margin tells ({first}) from ({second}). Add a margin or a seed that does, or use coarser categories."
        )


def _merged(population: Population, merge: Unions) -> Population:
    for variable, unions in merge.items():
        axis = population.variables.index(variable)
        new = {part: label for label, parts in unions.items() for part in parts}
        codes, labels = pd.factorize(np.array([new.get(old, old) for old in population.groups[axis]], dtype=object))
        shape = population.counts.shape
        stacked = population.counts.reshape(math.prod(shape[: axis + 1]), shape[axis + 1], -1)
        counts = (np.eye(len(labels))[:, codes] @ stacked).reshape(*shape[: axis + 1], -1, *shape[axis + 2 :])
        groups = (*population.groups[:axis], labels, *population.groups[axis + 1 :])
        population = replace(population, groups=groups, counts=counts)
    return population


def _crossed_with(population: Population, table: Population, reconcile: bool) -> Population:
    """Split every cell by the table's shares in its region."""
    for variable in set(table.variables) & set(population.variables):
        raise InputError(f"{table.source} is independent of the other variables, so it cannot have {variable!r} too.")
    counts, totals = table.counts.reshape(len(table), -1), table.people
    unknown = population.regions[(totals == 0) & (population.people > 0)]
    if not totals.any() or (len(unknown) and not reconcile):
        raise InputError(
            f"{table.source} counts nobody in {listing(unknown)}, where the margins do. Set reconcile to give such "
            "regions the shares of all regions together."
        )
    if len(unknown):
        note(f"{table.source} counts nobody in {listing(unknown)}; they get the shares of all regions together.")
    shares = np.where(totals[:, None] > 0, counts, counts.sum(axis=0))
    shares /= shares.sum(axis=1, keepdims=True)
    crossed = population.counts.reshape(len(population), -1, 1) * shares[:, None, :]
    return replace(
        population,
        variables=population.variables + table.variables,
        groups=population.groups + table.groups,
        counts=crossed.reshape(population.counts.shape + table.counts.shape[1:]),
    )


def _account(asked: Labels, missing_from: Labels, raked: Raked) -> pd.DataFrame:
    people = raked.counts.sum(axis=1)
    status = np.where(raked.converged, np.where(people > 0, "converged", "empty"), "stalled")
    found = pd.DataFrame(
        {"status": status, "people": people, **raked.diagnostics()}, np.flatnonzero(missing_from == "")
    )
    found = found.drop(columns="converged").astype({"sweeps": "Int64", "seed_filled": "boolean"})
    account = found.reindex(range(len(asked))).fillna({"status": "missing"}).assign(missing_from=missing_from)
    account.insert(0, "region", asked)
    return account


def build_population(description: str | os.PathLike[str] | Mapping[str, Any], *, diagnostics: bool = False) -> Any:
    """Reconstruct a joint table of people for every region from the margins that a population file describes.

    Args:
        description: The path of a TOML file, or a mapping with the same keys, in which any `file` may be a frame.
        diagnostics: Also return the account of the regions.

    Returns:
        The long table `region`, a column per variable, `count`. With `diagnostics`, that and a frame with a row per
        region: `status` (converged, stalled, empty or missing), `people`, `residual`, `sweeps`, `adjustment`,
        `seed_filled` and `missing_from`. Regions without counts are named in a note in either case.
    """
    diagnostics = flag(diagnostics, "diagnostics")
    result = reconstruct(describe(PopulationDescription, description))
    return (long_frame(result.population), result.regions) if diagnostics else long_frame(result.population)
