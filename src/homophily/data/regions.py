"""Regions with their centres and areas, from a table, a Gazetteer file or a map."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from homophily.data.geodesy import cartesian_km
from homophily.data.ids import unique_ids
from homophily.data.totals import without_total_row
from homophily.io.table import Table, TableInput, read_table
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import account, note
from homophily.support.wording import counted, listing

_LATITUDE = ("lat", "latitude", "intptlat", "intptlat20", "intptlat10")
_LONGITUDE = ("lon", "longitude", "lng", "long", "intptlong", "intptlon", "intptlon20", "intptlon10")
_KM2_PER_UNIT = {
    "area_km2": 1.0,
    **dict.fromkeys(("aland_m2", "area_m2", "aland", "aland20", "aland10"), 1e-6),
    **dict.fromkeys(("aland_sqmi", "area_sqmi"), 2.589988110336),
    "area_ha": 0.01,
    "area_acres": 0.0040468564224,
}
_INHABITED = (-57, 79)
_LARGEST_KM2 = 6e7
_CENSUS_IDS = ("geoid", "geoid20", "geoid10", "geo_id")


@dataclass(frozen=True, eq=False)
class Regions:
    """Where regions are: `lat` and `lon` in degrees, `area_km2` if known, and other columns in `table`, row by row."""

    ids: Labels
    lat: Floats
    lon: Floats
    area_km2: Floats | None
    table: Table
    source: str

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Ints | Bools) -> Regions:
        """Some regions, by position or by mask."""
        area = None if self.area_km2 is None else self.area_km2[rows]
        return Regions(self.ids[rows], self.lat[rows], self.lon[rows], area, self.table.take(rows), self.source)


def read_regions(source: TableInput, *, region: str | None = None) -> Regions:
    """Read regions' ids, centres and areas.

    Args:
        source: A table with `lat`, `lon` and perhaps `area_km2` or `aland_m2`; a Census Gazetteer file; or a map
            file or GeoDataFrame of points or polygons in any coordinate system.
        region: The column of ids, if the table has it. Otherwise `GEOID`, or else the first column.
    """
    if isinstance(source, Regions):
        return source
    table = read_table(source, role="regions", names=("lat", "lon"))
    if table.shapes is None:
        column, regions = _from_coordinates(table, region)
    else:
        column = _id_column(table, region, [table.shapes.name])
        regions = Regions(unique_ids(table, column), *_measure_shapes(table.shapes, table), table, table.name)
    _check_not_radians(regions)
    extent = "without areas" if regions.area_km2 is None else f"of {regions.area_km2.sum():,.0f} km2 in all"
    account(f"{table.name}: read {counted(len(regions), 'region')} {extent}, with ids in {column!r}.")
    return regions


def _from_coordinates(table: Table, region: str | None) -> tuple[str, Regions]:
    """The column of ids, and the regions."""
    lat_name, lon_name = table.find(*_LATITUDE), table.find(*_LONGITUDE)
    if lat_name is None or lon_name is None:
        raise InputError(
            f"{table.name} has no column {'lat' if lat_name is None else 'lon'!r}; it needs 'lat' and 'lon' in "
            f"degrees. Its columns are {listing(table.columns, 30)}."
        )
    column = _id_column(table, region, [lat_name, lon_name, *filter(None, [table.find(*_KM2_PER_UNIT)])])
    table = _located(without_total_row(table), column, lat_name, lon_name)
    lat, lon, area = table.numbers(lat_name), table.numbers(lon_name), _areas(table)
    _check_degrees(table, lat, lon, lat_name, lon_name)
    _check_not_swapped(table, lat, lon, area, lat_name, lon_name)
    return column, Regions(unique_ids(table, column), lat, np.where(lon > 180, lon - 360, lon), area, table, table.name)


def _id_column(table: Table, region: str | None, taken: list[str]) -> str:
    return table.find(*([region] if region else []), *_CENSUS_IDS) or table.id_column(besides=taken, distinct=True)


def _areas(table: Table) -> Floats | None:
    unit = next((name for name in _KM2_PER_UNIT if table.has(name)), None)
    if unit is None:
        return None
    area = table.numbers(unit, minimum=0) * _KM2_PER_UNIT[unit]
    if area.max() > _LARGEST_KM2:
        reason = "is larger than any continent. If the areas are in square metres, name the column 'aland_m2'"
        raise table.refusal(int(area.argmax()), table.column(unit), reason)
    return area


def _located(table: Table, column: str, lat_name: str, lon_name: str) -> Table:
    """Leave out rows without coordinates."""
    kept = ~np.all([np.isnan(table.numbers(name, allow_missing=True)) for name in (lat_name, lon_name)], axis=0)
    if kept.all():
        return table
    if not kept.any():
        raise InputError(f"{table.name} has no coordinates in the columns {lat_name!r} and {lon_name!r}.")
    ids = table.text(column)[~kept]
    note(f"{table.name}: left out {counted(len(ids), 'region')} without coordinates ({listing(ids)}).")
    return table.take(kept)


def _check_degrees(table: Table, lat: Floats, lon: Floats, lat_name: str, lon_name: str) -> None:
    bad_lat, bad_lon = np.abs(lat) > 90, (lon < -180) | (lon > 360)
    if bad_lat.any() and np.abs(lat).max() <= 180 and np.abs(lon).max() <= 90:
        reason = f"is no latitude. The columns {lat_name!r} and {lon_name!r} seem to be swapped"
        raise table.refusal(int(bad_lat.argmax()), lat_name, reason)
    for bad, name, what in ((bad_lat, lat_name, "latitude"), (bad_lon, lon_name, "longitude")):
        if bad.any():
            reason = f"is no {what} in degrees. Convert projected coordinates, or give a map with its CRS"
            raise table.refusal(int(bad.argmax()), name, reason)


def _check_not_radians(regions: Regions) -> None:
    """Read as degrees, any coordinates in radians lie in the open sea, in the Gulf of Guinea.

    So do those of a made-up map. It shows by round numbers, or by touching (0, 0), where nobody lives in either unit.
    """
    lat, lon = regions.lat, regions.lon
    if not (
        _INHABITED[0] < np.degrees(lat.min()) and np.degrees(lat.max()) < _INHABITED[1] and np.abs(lon).max() < 6.3
    ):
        return
    touches = [values.min() < 0.05 and values.max() > -0.05 for values in (lat, lon)]
    if all(touches) or not np.ptp(lat) or np.allclose([lat, lon], np.round([lat, lon], 2), rtol=0, atol=1e-9):
        return
    raise InputError(
        f"{regions.source}: the coordinates look like radians. As degrees, they put every region in the open sea, near "
        f"latitude {np.median(lat):.2f} and longitude {np.median(lon):.2f}. Multiply them by 180 / pi."
    )


def _check_not_swapped(
    table: Table, lat: Floats, lon: Floats, area: Floats | None, lat_name: str, lon_name: str
) -> None:
    """Refuse a swap that stays within 90 degrees: it moves regions to where nobody lives, or leaves them no room."""
    middle = float(np.median(lat))
    if np.abs(lon).max() > 90 or abs(middle) < max(55, np.median(np.abs(lon))):
        return
    start = f"{table.name}: the columns {lat_name!r} and {lon_name!r} seem to be swapped. As given, the regions lie"
    if not _INHABITED[0] < middle < _INHABITED[1]:
        raise InputError(f"{start} around latitude {middle:.0f}, where nobody lives.")
    if area is not None and len(lat) > 2:
        given, swapped = _crowding(lat, lon, area), _crowding(lon, lat, area)
        if given > 1.6 and given > 1.5 * swapped:
            raise InputError(f"{start} around latitude {middle:.0f}, with {given:.1f} times the area that fits there.")


def _crowding(lat: Floats, lon: Floats, area: Floats) -> float:
    """The regions' area over the room that their centres span: about 1 where they tile the ground, else less."""
    points = cartesian_km(lat, lon)
    spreads = np.linalg.eigvalsh(np.cov(points.T, aweights=area + 1e-9, ddof=0))[1:] + np.mean(area) / 12
    return float(area.sum() / max(4 * np.pi * np.sqrt(spreads.prod()), 1e-9))


def _measure_shapes(shapes: Any, table: Table) -> tuple[Floats, Floats, Floats | None]:
    """Centroids in degrees, and areas on an equal-area projection around the shapes."""
    if shapes.crs is None:
        raise InputError(f"{table.name} has no coordinate system. Give a shapefile its .prj file, or use set_crs().")
    absent = (shapes.isna() | shapes.is_empty).to_numpy()
    if absent.any():
        raise InputError(f"{table.where(int(absent.argmax()), shapes.name)}: the geometry is empty.")
    west, south, east, north = shapes.total_bounds
    in_degrees = west >= -180.01 and east <= 360.01 and south >= -90.01 and north <= 90.01
    if shapes.crs.is_geographic != in_degrees and (shapes.crs.is_geographic or max(east - west, north - south) < 100):
        raise InputError(
            f"{table.name}: coordinates from ({west:g}, {south:g}) to ({east:g}, {north:g}) do not fit its coordinate "
            f"system, {shapes.crs.name}. Degrees and projected coordinates, or x and y, seem to be mixed up."
        )
    inner = shapes.representative_point().to_crs(4326)
    x, y, z = cartesian_km(inner.y, inner.x).mean(axis=0)
    centre = {"lat_0": np.degrees(np.arctan2(z, np.hypot(x, y))), "lon_0": np.degrees(np.arctan2(y, x))}
    flat = shapes.to_crs({"proj": "laea", "datum": "WGS84", **centre})
    centroids, area = flat.centroid.to_crs(4326), flat.area.to_numpy() / 1e6
    return centroids.y.to_numpy(), centroids.x.to_numpy(), area if area.any() else _areas(table)
