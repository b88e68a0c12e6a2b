"""Distance decay of the observed SCI, among regions where one side prevails (geo paper, Fig. 7A-B)."""

import numpy as np
import pandas as pd

from homophily.data.geodesy import geodesic_km
from homophily.inference.space.observed import Observed
from homophily.support.arrays import Bools
from homophily.support.errors import UndefinedError

DISTANCE_BINS = 12


def decay_curves(observed: Observed, variable: str, chosen: Bools, share: float) -> pd.DataFrame:
    """The median SCI by bins of distance. `chosen` marks one side's groups, and `share` of regions stand for a side."""
    counts = observed.margin(observed.users, [variable])
    level = counts[:, chosen].sum(axis=1) / counts.sum(axis=1)
    side = (level > np.quantile(level, 1 - share)).astype(int) - (level < np.quantile(level, share))
    rows = np.flatnonzero((observed.first != observed.second) & (side[observed.first] * side[observed.second] != 0))
    if not len(rows):
        raise UndefinedError(f"No two regions differ enough by {variable!r} to draw curves for.")
    first, second = observed.first[rows], observed.second[rows]
    km = geodesic_km(observed.lat[first], observed.lon[first], observed.lat[second], observed.lon[second])
    name = "+".join(observed.labels(variable)[chosen])
    curves = np.array(["rest ~ rest", f"{name} ~ rest", f"{name} ~ {name}"], object)[
        (side[first] + side[second]) // 2 + 1
    ]
    bins = pd.cut(np.log1p(km), DISTANCE_BINS, labels=False)
    frame = pd.DataFrame({"variable": variable, "curve": curves, "bin": bins, "km": km, "sci": observed.sci[rows]})
    summary = frame.groupby(["variable", "curve", "bin"]).agg(
        km=("km", "median"), sci=("sci", "median"), pairs=("sci", "size")
    )
    return summary.reset_index().drop(columns="bin")
