"""The index S and homophily phi as a request, with a row for each divergence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from homophily.measures.core.divergence import Index
from homophily.measures.core.sigma import Sigma
from homophily.measures.results.divergences import Divergences
from homophily.measures.results.frames import Column
from homophily.measures.results.requests import Request
from homophily.measures.sources.selection import Subject
from homophily.support.arrays import Floats


def index_request(subject: Subject, divergences: Divergences, normalise: bool) -> Request:
    """The index for each divergence."""
    summands = divergences.by_region(subject)

    def statistic(sigma: Sigma) -> Floats:
        return index_values([by_region(sigma).summed() for by_region in summands], normalise)

    notes = divergences.notes if normalise else ""
    return Request({"divergence": divergences.names}, index_columns(divergences, normalise), statistic, notes=notes)


def index_columns(divergences: Divergences, normalise: bool, bounded: bool = True) -> list[Column]:
    """The columns of `index_values`."""
    most = 1.0 if normalise and bounded else np.inf
    plain = [Column(name, interval=False) for name in ("alpha", "beta", "unnormalised")]
    # With TV, phi is assortativity or relative diversity, and gets their interval.
    homophily = Column("homophily", -most, most, smooth=divergences.names == "tv")
    return [Column("segregation", 0.0, most), homophily, *plain]


def index_values(indices: Sequence[Index], normalise: bool) -> Floats:
    """Indices [...] as a statistic with a row for each."""
    values = np.empty((*np.shape(indices[0].divergence), len(indices), 5))
    for row, index in enumerate(indices):
        shown = index if normalise else replace(index, maximum=np.ones(()))
        for column, value in enumerate((shown.segregation, shown.homophily, shown.alpha, shown.beta, index.divergence)):
            values[..., row, column] = value
    return values
