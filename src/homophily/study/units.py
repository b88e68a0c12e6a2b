"""From each region's area to analysis units that are large enough to fit."""

import numpy as np
from scipy.spatial import KDTree

from homophily.data.ids import find_labels
from homophily.study.description import UnitsDescription
from homophily.support.arrays import Floats, Labels
from homophily.support.errors import InputError
from homophily.support.limits import MOST_FIT_REGIONS
from homophily.support.wording import listing


def form_units(areas: Labels, points: Floats, description: UnitsDescription) -> Labels:
    """Each region's unit, from its area and its place [regions, 3].

    The merges that were asked for come first. Then the smallest unit joins the one with the nearest region, until none
    is too small. A unit that is made so is named after its areas, as in `CT+RI`.
    """
    units, known = areas.copy(), sorted(set(areas))
    for name, members in description.merge.items():
        found = find_labels(members, known, names=(f"units.merge.{name}", "the areas with data"))
        if (found < 0).any():
            raise InputError(
                f"units.merge.{name} names {members[found.argmin()]!r}, but the areas with data are "
                f"{listing(known, 60)}."
            )
        if name in np.delete(known, found):
            raise InputError(f"units.merge.{name} has the name of another area. Choose another, or add that area.")
        units[np.isin(areas, np.take(known, found))] = name
    while True:
        names, sizes = np.unique(units, return_counts=True)
        if len(names) == 1 or sizes.min() >= description.fewest_regions:
            break
        small = units == names[sizes.argmin()]
        nearest = units[~small][KDTree(points[small]).query(points[~small])[0].argmin()]
        merged = small | (units == nearest)
        units[merged] = "+".join(sorted(set(areas[merged])))
    if sizes.max() > MOST_FIT_REGIONS:
        raise InputError(
            f"The unit {names[sizes.argmax()]!r} has {sizes.max():,} regions, and one fit takes at most "
            f"{MOST_FIT_REGIONS:,}. Name a column of smaller areas as units.column."
        )
    return units
