"""`rake`: from DataArrays, matched by dimension name and label, to the arrays that raking works on, and back."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from homophily.population.raking.constraints import Margin, cell_bins
from homophily.population.raking.regions import (
    TOLERANCE,
    MarginNames,
    check_size,
    describe_totals,
    rake_regions,
    require_convergence,
)
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import InputError
from homophily.support.feedback import note, progress
from homophily.support.options import flag, number
from homophily.support.wording import listing


def rake(
    seed: xr.DataArray,
    margins: Sequence[xr.DataArray] | Mapping[str, xr.DataArray] | xr.DataArray,
    *,
    reconcile: bool = False,
    tolerance: float = TOLERANCE,
    diagnostics: bool = False,
) -> Any:
    """Scale a table until it has the given margins (iterative proportional fitting), for many regions at once.

    Dimensions are matched by name and categories by label, in any order. The inputs are left unchanged.

    - A dimension that only margins have is a batch, such as `region`. A margin without it holds for every region.
    - A margin that lists only some of the seed's labels constrains only those.
    - For coarser categories, give the seed a second coordinate, as in `seed.assign_coords(band=("age", [...]))`, and
      the margin a dimension of that name.
    - For a seed per state, give the seed a dimension `state`, and a margin a coordinate `state` along its regions.

    Args:
        seed: Non-negative numbers whose associations the result keeps. All ones means no association.
        margins: The totals to match: a list, or a mapping whose keys name them in messages.
        reconcile: Scale each margin to the totals that it shares with earlier ones, and fill empty cells of the seed
            where the margins cannot be met otherwise. Without it, either is an error.
        tolerance: The largest gap between any total and its target, relative to its size, that counts as converged.
        diagnostics: Return each region's diagnostics too, and mark a stalled region there in place of raising.

    Returns:
        A DataArray with the batch dimensions and then the seed's; `attrs["residual"]` is the largest relative gap.
        With `diagnostics`, a Dataset of `count` and, per region, `residual`, `converged`, `sweeps`, `adjustment` (the
        share of people that reconciling changed) and `seed_filled`.

    Raises:
        InputError: Labels don't match, a count is missing or negative, or the margins contradict each other.
        ConvergenceError: No table has these margins and the seed's zeros.
    """
    tolerance, reconcile = number(tolerance, "tolerance", 1e-14, 1), flag(reconcile, "reconcile")
    diagnostics = flag(diagnostics, "diagnostics")
    if tolerance == 1:
        raise InputError("tolerance must be below 1.")
    problem = match_dimensions(seed, margins)
    with progress("Raking", len(problem.seed_of)) as advance:
        raked = rake_regions(
            problem.seeds,
            problem.seed_of,
            problem.margins,
            problem.names,
            reconcile=reconcile,
            tolerance=tolerance,
            advance=advance,
        )
    if not diagnostics:
        require_convergence(raked, problem.names, "diagnostics=True returns every region's table and residual.")
    table = problem.table(raked.counts)
    if diagnostics:
        return xr.Dataset({"count": table, **{name: problem.by_region(x) for name, x in raked.diagnostics().items()}})
    table.attrs.update(residual=float(raked.residual.max()), sweeps=int(raked.sweeps.max()))
    return table


@dataclass(frozen=True)
class Problem:
    """The arguments of `rake_regions`, with the labels to put on its results."""

    seeds: Floats
    seed_of: Ints
    margins: list[Margin]
    names: MarginNames
    batches: dict[Hashable, int]
    cells: dict[Hashable, int]
    order: list[Hashable]
    coords: dict[Hashable, xr.Variable]
    indexes: dict[Hashable, xr.Index]

    def table(self, counts: Floats) -> xr.DataArray:
        """Label counts [R, C]."""
        sizes = self.batches | self.cells
        axes = [list(sizes).index(dim) for dim in self.order]
        variable = xr.Variable(self.order, counts.reshape(list(sizes.values())).transpose(axes), fastpath=True)
        # The labels are already aligned, and checking them again would take longer than raking a small table.
        return xr.DataArray(variable, self.coords, name="count", indexes=self.indexes, fastpath=True)

    def by_region(self, values: np.ndarray) -> xr.Variable:
        """Label values [R]."""
        return xr.Variable(list(self.batches), values.reshape(list(self.batches.values())))


@dataclass(frozen=True)
class _Array:
    """A DataArray that holds counts, with the name that messages give it."""

    name: str
    source: xr.DataArray
    values: Floats
    coords: dict[Hashable, xr.Variable]
    labels: dict[Hashable, pd.Index]
    along: dict[Hashable, Hashable]
    """The dimension of each one-dimensional coordinate."""

    @classmethod
    def of(cls, source: Any, name: str) -> _Array:
        if not isinstance(source, xr.DataArray):
            raise InputError(
                f"{name} must be an xarray DataArray, not {type(source).__name__}. "
                "A pandas Series with a named index converts with .to_xarray()."
            )
        if source.dtype.kind not in "biuf" or not source.size:
            raise InputError(f"{name} must hold numbers, but {f'holds {source.dtype}' if source.size else 'is empty'}.")
        coords, labels = dict(source.coords.variables), {dim: source.get_index(dim) for dim in source.dims}
        along = {key: each.dims[0] for key, each in coords.items() if len(each.dims) == 1}
        for dim, index in labels.items():
            if not index.is_unique:
                raise InputError(f"{name} repeats the label {index[index.duplicated()][0]!r} of {dim!r}.")
        values = np.asarray(source.values, dtype=float)
        if not (values.min() >= 0 and values.max() < np.inf):
            first = int(np.argmin((values >= 0) & np.isfinite(values)))
            raise InputError(
                f"{name} holds {values.flat[first]} at {_describe(labels, np.array([first])) or 'its only cell'}. "
                "Counts must be finite and not negative."
            )
        return cls(name, source, values, coords, labels, along)

    def positions(self, dim: Hashable, wanted: pd.Index, owner: _Array, *, whole: bool) -> Ints:
        """Where each label that `owner` has for `dim` stands here, or -1. Any label that `owner` lacks is an error."""
        own = self.labels[dim]
        if dim not in self.along or dim not in owner.along:
            if len(own) != len(wanted):
                raise InputError(
                    f"{dim!r} has {len(own)} entries in {self.name} and {len(wanted)} in {owner.name}, "
                    "and no labels to match them by."
                )
            return np.arange(len(own))
        if own.equals(wanted):
            return np.arange(len(own))
        found = own.get_indexer(wanted)
        if not own.isin(wanted).all():
            raise _unknown(own[~own.isin(wanted)], dim, self.name, owner.name, wanted.unique())
        if whole and (found < 0).any():
            raise _unknown(wanted[found < 0], dim, owner.name, self.name, own)
        return found


def match_dimensions(seed: Any, margins: Any) -> Problem:
    """Check a seed and its margins, and flatten them. `hp.rake` describes what they may look like."""
    start, given = _Array.of(seed, "the seed"), _named(margins)
    owners = _batch_owners(start, given)
    batches = {dim: owner.labels[dim] for dim, owner in owners.items()}
    choices = _seed_choices(start, given, owners)
    cells = {dim: len(labels) for dim, labels in start.labels.items() if dim not in choices}
    sizes = {dim: len(labels) for dim, labels in batches.items()}
    check_size(math.prod(sizes.values()), math.prod(cells.values()))

    seed_of = np.zeros(list(sizes.values()), np.int64)
    for dim, (batch, chosen) in choices.items():
        seed_of = seed_of * len(start.labels[dim]) + chosen.reshape([-1 if each == batch else 1 for each in sizes])
    seeds = start.values.transpose(seed.get_axis_num([*choices, *cells])).reshape(-1, math.prod(cells.values()))
    categories = [{dim: labels for dim, labels in each.labels.items() if dim not in batches} for each in given]
    names = MarginNames(
        [each.name for each in given],
        lambda region: _describe(batches, np.array([region])),
        lambda margin, totals: _describe(categories[margin], totals),
    )
    order = [*(dim for dim in batches if dim not in seed.dims), *(d for d in seed.dims if d in cells or d in batches)]
    flattened = [_flatten(each, start, cells, owners) for each in given]
    coords = _coordinates(start, owners, order)
    return Problem(np.ascontiguousarray(seeds), seed_of.ravel(), flattened, names, sizes, cells, order, *coords)


def _named(margins: Any) -> list[_Array]:
    if isinstance(margins, Mapping):
        given = [_Array.of(margin, f"margin {key!r}") for key, margin in margins.items()]
    else:
        given = []
        for place, margin in enumerate(margins if isinstance(margins, list | tuple) else [margins], 1):
            title = f" {margin.name!r}" if getattr(margin, "name", None) not in (None, "count") else ""
            dims = ", ".join(map(str, getattr(margin, "dims", ())))
            given.append(_Array.of(margin, f"margin {place}{title}" + (f" ({dims})" if dims else "")))
    if not given:
        raise InputError("Raking needs at least one margin.")
    return given


def _axis_of(dim: Hashable, seed: _Array) -> Hashable | None:
    """The dimension of the seed that a margin's dimension describes: itself, or the one that it coarsens."""
    if dim in seed.labels:
        return dim
    return seed.along.get(dim)


def _batch_owners(seed: _Array, margins: Sequence[_Array]) -> dict[Hashable, _Array]:
    """The batch dimensions, each with the array whose order of labels the result takes."""
    owners: dict[Hashable, _Array] = {}
    for margin in margins:
        extra = [dim for dim in margin.labels if _axis_of(dim, seed) is None]
        for dim in extra:
            # A misspelt variable would pass as a batch, and give a plausible table of the wrong thing.
            twins = [own for own, labels in seed.labels.items() if own not in margin.labels]
            twins = [own for own in twins if own in seed.along and seed.labels[own].dtype.kind not in "iuf"]
            twins = [own for own in twins if len(seed.labels[own]) == len(margin.labels[dim])]
            twins = [own for own in twins if seed.labels[own].isin(margin.labels[dim]).all()]
            if twins and not any(dim in other.labels for other in margins if other is not margin):
                raise InputError(f"{margin.name} has a dimension {dim!r} that the seed calls {twins[0]!r}. Rename it.")
            owners.setdefault(dim, margin)
    if owners:
        return owners
    # A dimension that the seed and every margin have in full splits the table into separate problems.
    return {
        dim: seed
        for dim, labels in seed.labels.items()
        if all(len(margin.labels.get(dim, ())) == len(labels) for margin in margins)
    }


def _seed_choices(
    seed: _Array, margins: Sequence[_Array], owners: Mapping[Hashable, _Array]
) -> dict[Hashable, tuple[Hashable, Ints]]:
    """The seed's dimensions that pick a region's seed, each with its batch dimension and the position per region."""
    choices: dict[Hashable, tuple[Hashable, Ints]] = {}
    for dim, labels in seed.labels.items():
        if dim in owners:
            choices[dim] = dim, np.arange(len(labels))
            continue
        for margin in margins:
            if margin.along.get(dim) in owners:
                batch, owner = margin.along[dim], owners[margin.along[dim]]
                order = margin.positions(batch, owner.labels[batch], owner, whole=True)
                wanted = pd.Index(margin.coords[dim].values[order])
                found = labels.get_indexer(wanted)
                if (found < 0).any():
                    raise _unknown(wanted[found < 0].unique(), dim, margin.name, seed.name, labels)
                if not np.array_equal(choices.setdefault(dim, (batch, found))[1], found):
                    raise InputError(f"{margin.name} and an earlier margin put a {batch!r} in different {dim!r}.")
    return choices


def _flatten(margin: _Array, seed: _Array, cells: Mapping[Hashable, int], owners: Mapping[Hashable, _Array]) -> Margin:
    own = [dim for dim in margin.labels if dim not in owners]
    axes, categories = [], []
    for dim in own:
        axis = _axis_of(dim, seed)
        if axis not in cells:
            raise InputError(f"{margin.name} has totals by {dim!r}, but regions are raked one at a time.")
        labels = seed.labels[dim] if axis == dim else pd.Index(seed.coords[dim].values)
        found = margin.positions(dim, labels, seed, whole=False)
        if found.min() < 0:
            note(f"{margin.name} does not constrain {axis} {listing(seed.labels[axis][found < 0], 8)}.")
        axes.append(list(cells).index(axis))
        categories.append(found)
    sizes = [len(margin.labels[dim]) for dim in own]
    bins = cell_bins(list(cells.values()), axes, categories, sizes)
    if len(set(axes)) < len(axes):
        raise InputError(f"{margin.name} crosses two groupings of the same dimension of the seed.")

    targets = margin.values.transpose(margin.source.get_axis_num([*(d for d in owners if d in margin.labels), *own]))
    for position, (dim, owner) in enumerate(owners.items()):
        if dim in margin.labels:
            targets = targets.take(margin.positions(dim, owner.labels[dim], owner, whole=True), axis=position)
        else:
            targets = np.expand_dims(targets, position).repeat(len(owner.labels[dim]), axis=position)
    return Margin(bins, targets.reshape(-1, math.prod(sizes)))


def _coordinates(
    seed: _Array, owners: Mapping[Hashable, _Array], dims: Sequence[Hashable]
) -> tuple[dict[Hashable, xr.Variable], dict[Hashable, xr.Index]]:
    """The result's coordinates and their indexes."""
    variables: dict[Hashable, xr.Variable] = {}
    indexes = {}
    for array, allowed in [(seed, set(dims)), *((owner, {dim}) for dim, owner in owners.items())]:
        own_indexes = array.source.xindexes
        for name, variable in array.coords.items():
            if variable.dims and set(variable.dims) <= allowed and name not in variables:
                variables[name] = variable.copy(deep=name not in own_indexes)
                if name in own_indexes:
                    indexes[name] = own_indexes[name]
    return variables, indexes


def _describe(labels: Mapping[Hashable, pd.Index], positions: Ints) -> str:
    return describe_totals([str(dim) for dim in labels], list(labels.values()), positions)


def _unknown(labels: pd.Index, dim: Hashable, holder: str, other: str, choices: pd.Index) -> InputError:
    return InputError(f"{holder} has {dim} {listing(labels, 8)}, which {other} lacks. It has {listing(choices, 8)}.")
