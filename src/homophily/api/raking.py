"""Joint tables from their margins."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from homophily.population.raking import TOLERANCE, rake_regions, require_convergence
from homophily.support.errors import InputError
from homophily.support.feedback import progress
from homophily.support.options import number

if TYPE_CHECKING:
    import xarray as xr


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
    import xarray as xr

    from homophily.population.labelled import align

    if number(tolerance, "tolerance", 1e-14, 1) == 1:
        raise InputError("tolerance must be below 1.")
    problem = align(seed, margins)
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
    from homophily.data.description import describe
    from homophily.data.recode import long_frame
    from homophily.population.description import PopulationDescription
    from homophily.population.reconstruction import reconstruct

    result = reconstruct(describe(PopulationDescription, description))
    return (long_frame(result.population), result.regions) if diagnostics else long_frame(result.population)
