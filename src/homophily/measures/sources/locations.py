"""Looking regions up: their larger areas and their coordinates."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from homophily.data.geodesy import cartesian_km
from homophily.data.ids import labels_by_id, match_ids, unique_ids
from homophily.data.regions import Regions, read_regions
from homophily.data.tally.rows import with_crossed
from homophily.io.table import Table, read_table
from homophily.measures.sources.selection import Selection, Subject
from homophily.support.arrays import Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.options import as_names
from homophily.support.wording import counted, listing


def area_labels(ids: Labels, columns: Sequence[str], selection: Selection) -> dict[str, Labels]:
    """Each region's label in some columns of the table `regions`."""
    if selection.regions is None:
        raise InputError(
            f"The data have no column {columns[0]!r}. Give `regions` (--regions): a table with the regions' ids in its "
            "first column, and their larger areas in others."
        )
    return labels_by_id(*listed_regions(selection, besides=columns), ids, columns, "the data")


def listed_regions(selection: Selection, besides: Sequence[str] = ()) -> tuple[Table, Labels]:
    """The table `regions`, and each row's id."""
    if isinstance(selection.regions, Regions):
        return selection.regions.table, selection.regions.ids
    table, column = _with_ids(read_table(selection.regions, role="regions"), selection)
    column = column or table.id_column(besides=[table.column(n) for n in besides])
    return table, unique_ids(table, column)


def read_places(source: Any, selection: Selection) -> Regions:
    """The regions' coordinates in a table or map."""
    if isinstance(source, Regions) or len(as_names(selection.region)) < 2:
        return read_regions(source, region=next(iter(as_names(selection.region)), None))
    table, column = _with_ids(read_table(source, role="regions"), selection)
    return read_regions(table, region=column)


def _with_ids(table: Table, selection: Selection) -> tuple[Table, str | None]:
    """A table of regions and its column of ids, if it has the columns `region`. Several are crossed."""
    names = as_names(selection.region)
    return with_crossed(table, names) if names and all(map(table.has, names)) else (table, None)


def places_of(subject: Subject, selection: Selection) -> Regions:
    """Coordinates from the table `regions` or, failing that, from the data themselves."""
    if selection.regions is not None:
        return read_places(selection.regions, selection)
    if subject.locate is None:
        raise InputError("Give `regions` (--regions): a table of the regions' ids, `lat` and `lon`, or a GeoDataFrame.")
    return subject.locate()


def locate_regions(subject: Subject, places: Regions, max_unmatched: float) -> tuple[Ints, Floats]:
    """The positions of a subject's regions that have coordinates, and those as points in km [regions, 3]."""
    rows = match_ids(subject.regions, places.ids, names=("the data", places.source))
    found = np.flatnonzero(rows >= 0)
    if not len(found):
        raise InputError(
            f"The data and {places.source} have no region id in common. The first has {listing(subject.regions[:3])}; "
            f"the second has {listing(places.ids[:3])}."
        )
    if len(found) < len(rows):
        share = float(subject.source.sigma("residential").people[rows < 0].sum())
        gap = (
            f"{places.source} lacks {counted(len(rows) - len(found), 'region')} ({listing(subject.regions[rows < 0])}) "
            f"with {share * subject.source.headcount():,.0f} people, {share:.1%} of all"
        )
        if share > max_unmatched:
            raise InputError(f"{gap}. Add them, or accept the gap by raising max_unmatched (--max-unmatched).")
        note(f"{gap}. They are left out.")
    return found, cartesian_km(places.lat[rows[found]], places.lon[rows[found]])
