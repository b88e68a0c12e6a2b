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
    ranked_regions,
    short,
    wrapped,
)
from homophily.report.figures.style import DIVERGING, PALETTE, SEQUENTIAL, axes, colour
from homophily.report.rows import (
    bounds,
    estimated_kinds,
    largest_groups,
    only_range,
    require_values,
    select,
    single,
    with_values,
)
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
    both signs. A region with only a range is a split disc: its lower end on the left, its upper end on the right.

    Args:
        frame: A result of `local_segregation`.
        regions: A table of ids, `lat` and `lon`; a GeoDataFrame, whose shapes are drawn in its own projection; or a
            `Fit`. It may hold more regions than `frame`.
        variable: By default the first.
        kind: By default the first that has estimates.
        divergence: By default the first.
        value: The column to show, such as `homophily`.
        region: The column of ids in `regions`; by default found as `segregation` finds it.
        ax: Where to draw; by default on a new figure.
    """
    rows = single(frame, (_unit(frame), value), "local_segregation", variable=variable, divergence=divergence)
    rows = _one_kind(rows, kind, value)
    return _map(ax, rows, value, regions, region, measure_name(rows, value))


def local_mixing_map(
    frame: pd.DataFrame,
    regions: Any,
    *,
    ego: str | None = None,
    alter: str | None = None,
    kind: str | None = None,
    variable: str | None = None,
    region: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A map of the share of one group's friends who are in another group, drawn as in `local_map`.

    Args:
        frame: A result of `local_mixing`.
        regions: As in `local_map`.
        ego: The group whose friends are counted; by default the largest.
        alter: The group whose share of those friends is shown; by default the largest.
        kind: By default the first that has estimates.
        variable: By default the first.
        region: The column of ids in `regions`; by default found as `segregation` finds it.
        ax: Where to draw; by default on a new figure.
    """
    rows = single(frame, ("region", "kind", "ego", "alter", "exposure"), "local_mixing", variable=variable)
    largest = largest_groups(rows)[0]
    ego, alter = (largest if group is None else group for group in (ego, alter))
    rows = _one_kind(select(rows, (), "local_mixing", ego=ego, alter=alter), kind, "exposure")
    return _map(ax, rows, "exposure", regions, region, _exposure_name(rows), percent=True)


def ranked_exposures(rows: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The regions in order of their exposure, from the rows of `local_mixing` for one kind and pair of groups."""
    ax = axes(ax)
    ranked_regions(ax, rows, "exposure")
    ax.set_xlabel(_exposure_name(rows))
    ax.xaxis.set_major_formatter(_percent)
    heading(ax, rows["variable"].iloc[0], rows["kind"].iloc[0])
    return ax


def _exposure_name(rows: pd.DataFrame) -> str:
    return f"Share of {short(rows['alter'].iloc[0])}\namong the friends of {short(rows['ego'].iloc[0])}"


def _percent(share: float, _position: float | None = None) -> str:
    return f"{100 * share:zg}%"


def _one_kind(rows: pd.DataFrame, kind: str | None, value: str) -> pd.DataFrame:
    if kind is None and "kind" in rows:
        kind = next(iter(estimated_kinds(rows, value)), None)
    return select(rows, (), "a local measure", kind=kind)


def _map(
    ax: Axes | None,
    rows: pd.DataFrame,
    value: str,
    regions: Any,
    region: str | None,
    label: str,
    *,
    percent: bool = False,
) -> Axes:
    from matplotlib.cm import ScalarMappable
    from matplotlib.markers import MarkerStyle

    require_values(rows, value)
    unit = _unit(rows)
    ids, lat, lon = _places(regions, region)
    found = match_ids(rows[unit].astype(str).to_numpy(object), ids, names=("the scores", "`regions`"))
    if (lost := found < 0).all():
        raise InputError(f"`regions` has none of the scores' ids, such as {listing(rows[unit], 3)}: {listing(ids, 3)}.")
    if lost.any():
        note(f"The map leaves out {counted(lost.sum(), unit)} that `regions` lacks: {listing(rows[unit][lost])}.")
    found, rows = found[~lost], rows[~lost]
    scores, ranged = rows[value].to_numpy(float), only_range(rows, value).to_numpy()
    ends = [end.to_numpy() for end in bounds(rows[ranged], value)]
    scale, colours, extend = _colour_scale(np.concatenate([scores, *ends]))
    ax, mappable = axes(ax, size=(5.5, 4.4)), ScalarMappable(scale, colours)
    fills = mappable.get_cmap().with_extremes(bad=_NO_SCORE)(scale(np.ma.masked_invalid(scores)))
    many, size = len(found) > RASTER_ABOVE, float(np.clip(9000 / len(found), 1, 70))
    discs: dict[str, Any] = {"s": size, "edgecolors": INK, "linewidths": 0 if many else 0.2, "rasterized": many}
    if hasattr(regions, "geometry") and regions.geom_type.str.contains("Polygon").all():
        shapes = regions.geometry.iloc[found]
        shapes.plot(ax=ax, color=fills, edgecolor="white", linewidth=0 if many else 0.2, rasterized=many)
        places = shapes[ranged].representative_point().get_coordinates().to_numpy().T
    else:
        east = (lon[found] - lon[found[0]] + 180) % 360 - 180  # In one piece across the date line.
        ax.scatter(east[~ranged], lat[found][~ranged], c=fills[~ranged], **discs)
        places = east[ranged], lat[found][ranged]
        squeeze = np.cos(np.radians(lat[found].mean()))
        ax.set_aspect(1 / squeeze, adjustable="datalim")
        _scale_bar(ax, east, lat[found], _KM_PER_DEGREE * squeeze)
    if ranged.any():
        for half, end in zip((MarkerStyle("o", "left"), MarkerStyle("o", "right")), ends, strict=True):
            ax.scatter(places[0], places[1], c=mappable.to_rgba(end), marker=half, **discs)
        label += "\n(split discs: the ends of a range)"
    ax.figure.colorbar(mappable, ax=ax, label=label, shrink=0.8, extend=extend, format=_percent if percent else None)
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
    result for `neighbourhood=10`. A region with only a range is a line, or a box if it has two. Its kind then has no
    mean, and there is no correlation.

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
        require_values(side, value)
    first, second = (with_values(side, value) for side in sides)
    first, second = first.align(second, join="inner", axis=0)
    ax, many, across, up = axes(ax, size=(5.0, 4.4)), len(first) > RASTER_ABOVE, first[value], second[value]
    ax.scatter(
        across, up, s=5 if many else 16, color=kind_colour(y), alpha=0.5 if many else 0.8, linewidths=0, rasterized=many
    )
    for side, line in ((first, ax.axvline), (second, ax.axhline)):
        if side[value].notna().all():
            line(np.average(side[value], weights=side["weight"]), color=INK, linewidth=0.8)
    if (ranged := across.isna() | up.isna()).any():
        _boxes(ax, first[ranged], second[ranged], value, kind_colour(y))
    name = measure_name(rows, value)
    ax.set(xlabel=f"{name}, {x}", ylabel=f"{name}, {y}")
    varied = across.nunique() > 1 and up.nunique() > 1
    summary = "ranges" if ranged.any() else f"r = {across.corr(up):.2f}" if varied else ""
    heading(ax, rows["variable"].iloc[0], summary, counted(len(first), unit))
    return ax


def _boxes(ax: Axes, across: pd.DataFrame, up: pd.DataFrame, value: str, own: str) -> None:
    """The outline of what each row allows. Along an axis on which it has an estimate, it has no width."""
    from matplotlib.collections import LineCollection

    (left, right), (bottom, top) = ([side[value].fillna(end) for end in bounds(side, value)] for side in (across, up))
    outlines = np.transpose([[left, right, right, left, left], [bottom, bottom, top, top, bottom]])
    many = len(outlines) > RASTER_ABOVE
    ax.add_collection(LineCollection(list(outlines), color=own, alpha=0.5, linewidth=0.8, rasterized=many))
    ax.autoscale_view()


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
