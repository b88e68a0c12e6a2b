"""Figures with a mark for each region: maps of local scores, one kind against another, and compositions."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from homophily.data.ids import match_ids
from homophily.data.population import read_population
from homophily.data.regions import read_regions
from homophily.report.figures.marks import (
    INK,
    RASTER_ABOVE,
    heading,
    kind_colour,
    legend_above,
    measure_name,
    short,
    wrapped,
)
from homophily.report.figures.style import DIVERGING, PALETTE, SEQUENTIAL, axes, colour
from homophily.report.rows import require_numbers, select, single
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NO_SCORE = "#D9D9D9"
_MOST_STEPS = 2000
_KM_PER_DEGREE = 111.2


def local_map(
    frame: pd.DataFrame,
    regions: Any,
    *,
    variable: str | None = None,
    kind: str | None = None,
    divergence: str | None = None,
    value: str = "segregation",
    region: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A map of local scores, as points or as polygons. Regions without a score are grey.

    From 100 regions on, the colours span the 1st to the 99th percentile. They are centred on 0 where scores have
    both signs.

    Args:
        frame: A result of `local_segregation`.
        regions: A table of ids, `lat` and `lon`; a GeoDataFrame, whose shapes are drawn in its own projection; or a
            `Fit`. It may hold more regions than `frame`.
        variable: By default the first.
        kind: By default the first.
        divergence: By default the first.
        value: The column to show, such as `homophily`.
        region: The column of ids in `regions`; by default found as `segregation` finds it.
        ax: Where to draw; by default on a new figure.
    """
    from matplotlib.cm import ScalarMappable

    unit = _unit(frame)
    rows = single(frame, (unit, value), "local_segregation", variable=variable, kind=kind, divergence=divergence)
    require_numbers(rows, value)
    ids, lat, lon = _places(regions, region)
    found = match_ids(rows[unit].astype(str).to_numpy(object), ids, names=("the scores", "`regions`"))
    if (lost := found < 0).all():
        raise InputError(f"`regions` has none of the scores' ids, such as {listing(rows[unit], 3)}: {listing(ids, 3)}.")
    if lost.any():
        note(f"The map leaves out {counted(lost.sum(), unit)} that `regions` lacks: {listing(rows[unit][lost])}.")
    found, scores = found[~lost], rows[value].to_numpy(float)[~lost]
    scale, colours, extend = _colour_scale(scores)
    ax, mappable = axes(ax, size=(5.5, 4.4)), ScalarMappable(scale, colours)
    fills = mappable.get_cmap().with_extremes(bad=_NO_SCORE)(scale(np.ma.masked_invalid(scores)))
    many = len(found) > RASTER_ABOVE
    if hasattr(regions, "geometry") and regions.geom_type.str.contains("Polygon").all():
        regions.geometry.iloc[found].plot(
            ax=ax, color=fills, edgecolor="white", linewidth=0 if many else 0.2, rasterized=many
        )
    else:
        east = (lon[found] - lon[found[0]] + 180) % 360 - 180  # In one piece across the date line.
        size = float(np.clip(9000 / len(found), 1, 70))
        ax.scatter(east, lat[found], s=size, c=fills, edgecolors=INK, linewidths=0 if many else 0.2, rasterized=many)
        squeeze = np.cos(np.radians(lat[found].mean()))
        ax.set_aspect(1 / squeeze, adjustable="datalim")
        _scale_bar(ax, east, lat[found], _KM_PER_DEGREE * squeeze)
    ax.figure.colorbar(mappable, ax=ax, label=measure_name(rows, value), shrink=0.8, extend=extend)
    ax.set_axis_off()
    heading(ax, *(rows[name].iloc[0] for name in ("variable", "kind") if name in rows))
    return ax


def local_scatter(
    frame: pd.DataFrame,
    *,
    x: str = "residential",
    y: str = "social",
    variable: str | None = None,
    divergence: str | None = None,
    value: str = "homophily",
    ax: Axes | None = None,
) -> Axes:
    """One kind's local scores against another's, with their correlation (geo paper, Fig. 6D-E).

    The lines are the means, weighted by `weight`. For Fig. 6E, concatenate the `social` rows of one result with a
    result for `neighbourhood=10`.

    Args:
        frame: A result of `local_segregation`.
        x: The kind across.
        y: The kind up.
        variable: By default the first.
        divergence: By default the first.
        value: `homophily` or `segregation`.
        ax: Where to draw; by default on a new figure.
    """
    unit = _unit(frame)
    rows = single(frame, (unit, "kind", value, "weight"), "local_segregation", variable=variable, divergence=divergence)
    sides = [select(rows, (), "local_segregation", kind=kind).set_index(unit) for kind in (x, y)]
    for side in sides:
        require_numbers(side, value)
    both = pd.concat([sides[0], sides[1].add_suffix("_y")], axis=1, join="inner").dropna(subset=[value, f"{value}_y"])
    ax, many, across, up = axes(ax, size=(5.0, 4.4)), len(both) > RASTER_ABOVE, both[value], both[f"{value}_y"]
    ax.scatter(
        across, up, s=5 if many else 16, color=kind_colour(y), alpha=0.5 if many else 0.8, linewidths=0, rasterized=many
    )
    ax.axvline(np.average(across, weights=both["weight"]), color=INK, linewidth=0.8)
    ax.axhline(np.average(up, weights=both["weight_y"]), color=INK, linewidth=0.8)
    name = measure_name(rows, value)
    ax.set(xlabel=f"{name}, {x}", ylabel=f"{name}, {y}")
    varied = across.nunique() > 1 and up.nunique() > 1
    heading(ax, rows["variable"].iloc[0], f"r = {across.corr(up):.2f}" if varied else "", counted(len(both), unit))
    return ax


def region_composition(table: Any, *, order_by: str | None = None, ax: Axes | None = None, **columns: Any) -> Axes:
    """Each region as a column of its groups' shares, as wide as its population, beside a column for the whole.

    Level bands mean no segregation. Beyond eight groups, the smallest are drawn as one.

    Args:
        table: A table of people, as a path or frame.
        order_by: The group by whose share the regions are sorted; by default the largest.
        ax: Where to draw; by default on a new figure.
        **columns: `region`, one `group`, `count` and `counts`, as in `segregation`.
    """
    population = read_population(table, **columns)
    if len(population.variables) != 1:
        raise InputError(f"This figure shows one variable, not {listing(population.variables)}.")
    counts, names = population.counts[population.people > 0], [str(name) for name in population.groups[0]]
    order = list(np.argsort(-counts.sum(axis=0), kind="stable"))
    if order_by is not None:
        if str(order_by) not in names:
            raise InputError(f"`order_by` is one of the groups {listing(names, 12)}, not {order_by!r}.")
        order.sort(key=lambda column: names[column] != str(order_by))
    counts, names = counts[:, order].astype(float), [names[column] for column in order]
    if len(names) > len(PALETTE):
        kept = len(PALETTE) - 1
        counts = np.column_stack([counts[:, :kept], counts[:, kept:].sum(axis=1)])
        names = [*names[:kept], f"{len(names) - kept} others"]
    counts = counts[np.argsort(-counts[:, 0] / counts.sum(axis=1), kind="stable")]
    if len(counts) > _MOST_STEPS:  # Neighbours in this order that are thinner than a pixel are pooled.
        starts = np.unique((counts.sum(axis=1).cumsum() / counts.sum() * _MOST_STEPS).astype(int), return_index=True)[1]
        counts = np.add.reduceat(counts, starts)
    edges, ax = np.append(0, counts.sum(axis=1).cumsum()) / counts.sum(), axes(ax, size=(7.0, 4.0))
    tops = np.column_stack([np.zeros(len(counts)), counts.cumsum(axis=1) / counts.sum(axis=1, keepdims=True)])
    tops, whole = np.vstack([tops, tops[-1]]), np.append(0, counts.sum(axis=0).cumsum()) / counts.sum()
    for index, name in enumerate(names):
        band = tops[:, index], tops[:, index + 1]
        ax.fill_between(edges, *band, step="post", color=colour(index), linewidth=0, label=wrapped(name, 24))
        ax.fill_between([1.04, 1.12], whole[index], whole[index + 1], color=colour(index), linewidth=0)
    ax.set(xlim=(0, 1.12), ylim=(0, 1), ylabel="Share of the region's people")
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.set_xticks([0, 0.25, 0.5, 0.75, 1.08], ["0", "25%", "50%", "75%", "all"])
    ax.set_xlabel(f"People, in regions sorted by their share of\n{short(names[0], 56)}")
    ax.spines["bottom"].set_bounds(0, 1)
    if max(map(len, names)) <= 12:
        legend_above(ax, 4)
    else:
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), reverse=True, frameon=False, fontsize="small")
    return ax


def _unit(frame: pd.DataFrame) -> str:
    columns = getattr(frame, "columns", ())
    return "area" if "area" in columns and "region" not in columns else "region"


def _places(regions: Any, region: str | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ids, latitudes and longitudes."""
    if hasattr(regions, "observed") and hasattr(regions.observed, "lat"):
        return regions.observed.regions, regions.observed.lat, regions.observed.lon
    read = read_regions(regions, region=region)
    return read.ids, read.lat, read.lon


def _scale_bar(ax: Axes, east: np.ndarray, lat: np.ndarray, km_per_degree: float) -> None:
    """A round distance under the points, which is true at their mean latitude."""
    span = max(np.ptp(east) * km_per_degree, np.ptp(lat) * _KM_PER_DEGREE)
    if span > 0:
        power = 10 ** np.floor(np.log10(span / 4))
        km = max(step * power for step in (1, 2, 5) if step == 1 or step * power <= span / 4)
        ends, height = east.min() + np.array([0, km / km_per_degree]), lat.min() - 0.06 * span / _KM_PER_DEGREE
        ax.plot(ends, [height, height], color=INK, linewidth=1.5, solid_capstyle="butt")
        ax.annotate(f"{km:,g} km", (ends[1], height), (4, 0), textcoords="offset points", va="center", fontsize="small")


def _colour_scale(scores: np.ndarray) -> tuple[Any, str, str]:
    """The norm, the colour map, and which ends of the colour bar stand for more."""
    from matplotlib.colors import Normalize

    known = scores[np.isfinite(scores)]
    cut = len(known) // 100
    low, high = np.sort(known)[[cut, -1 - cut]] if len(known) else (0.0, 1.0)
    signed = low < -1e-9 and high > 1e-9
    if signed:
        low, high = -max(-low, high), max(-low, high)
    high = max(high, low + 1e-6)
    extend = ("neither", "max", "min", "both")[2 * int((known < low).any()) + int((known > high).any())]
    return Normalize(low, high), DIVERGING if signed else SEQUENTIAL, extend
