"""The spatial options of a table: bandwidths, nearest neighbours, or the user's own weights."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.ids import match_ids, read_ids
from homophily.data.regions import Regions
from homophily.io.files import is_path
from homophily.io.table import Table, read_table
from homophily.measures.sources.locations import listed_regions, locate_regions, places_of
from homophily.measures.sources.selection import Selection, Subject
from homophily.measures.sources.table import TableSource
from homophily.support.arrays import Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.options import as_names, choice, number, whole
from homophily.support.wording import counted, listing

_HALF_THE_EARTH_KM = 20_000


class Scales:
    """The spatial kernels that a selection asks for, applied to one table after another."""

    def __init__(self, selection: Selection) -> None:
        asked = [name for name in ("bandwidth_km", "neighbours", "weights") if getattr(selection, name) is not None]
        if len(asked) > 1:
            raise InputError(f"Give only one of {' and '.join(f'`{name}`' for name in asked)}.")
        if selection.kernel != "gaussian" and asked != ["bandwidth_km"]:
            raise InputError("`kernel` needs `bandwidth_km` (--bandwidth-km).")
        self.option, self._selection = next(iter(asked), None), selection
        self._places: Regions | None = None
        self._values: list[Any] = (
            as_names(getattr(selection, asked[0])) if self.option not in (None, "weights") else [0]
        )
        if not self._values:
            raise InputError(f"`{self.option}` is empty.")
        if self.option == "neighbours":
            self._values = [whole(value, "neighbours", 0) for value in self._values]
        else:
            self._values = [number(value, "bandwidth_km", 0, _HALF_THE_EARTH_KM) for value in self._values]

    def apply(self, subject: Subject[TableSource], order_of_rows: Any) -> Iterator[Subject[TableSource]]:
        """The subject at each scale. `order_of_rows()` gives the region ids in the order of the table."""
        if self.option is None:
            yield subject
        elif subject.undefined:
            yield from (replace(subject, scale=self._label(value)) for value in self._values)
        elif self.option == "weights":
            yield _smoothed(subject, _given_weights(subject.regions, self._selection, order_of_rows))
        else:
            self._places = self._places or places_of(subject, self._selection)
            found, points = locate_regions(subject, self._places, self._selection.max_unmatched)
            subject = _restricted(subject, found)
            for value in self._values:
                scaled = replace(subject, scale=self._label(value))
                yield _smoothed(scaled, self._weights(points, value)) if value else scaled

    def _label(self, value: float) -> dict[str, float]:
        return {} if self.option == "weights" else {str(self.option): value}

    def _weights(self, points: Floats, value: Any) -> Any:
        from homophily.measures.core import kernels

        if self.option == "neighbours":
            return kernels.nearest_weights(points, value)
        shape = kernels.SHAPES[choice(self._selection.kernel, "kernel", kernels.SHAPES)]
        return kernels.DistanceWeights(points, shape, value)


def headcount(source: TableSource) -> dict[str, float]:
    """The count that every result for a table carries."""
    people = source.headcount()
    return {"people": int(people) if people.is_integer() and people < 2**53 else people}


def _restricted(subject: Subject[TableSource], rows: Ints) -> Subject[TableSource]:
    if len(rows) == len(subject.regions):
        return subject
    source = replace(subject.source, counts=subject.source.counts[rows])
    ids, kept = subject.listed or (subject.regions, np.ones(len(subject.regions), dtype=bool))
    return replace(
        subject,
        source=source,
        regions=subject.regions[rows],
        listed=(ids, np.isin(np.arange(len(ids)), np.flatnonzero(kept)[rows])),
        areas={name: labels[rows] for name, labels in subject.areas.items()},
        facts=headcount(source),
    )


def _smoothed(subject: Subject[TableSource], weights: Any) -> Subject[TableSource]:
    from homophily.measures.core.kernels import Kernel

    return replace(subject, source=replace(subject.source, kernel=Kernel(weights, subject.source.counts.sum(1))))


def _given_weights(ids: Labels, selection: Selection, order_of_rows: Any) -> Any:
    """The user's matrix, PySAL weights or table of pairs, on a subject's regions."""
    from scipy import sparse

    from homophily.measures.core.kernels import symmetric_weights

    given = selection.weights
    if is_path(given) or (isinstance(given, pd.DataFrame) and not _is_matrix(given)):
        matrix, listed = _weights_from_pairs(read_table(given, role="weights"), ids)
    elif isinstance(given, pd.DataFrame):
        matrix, listed = given.to_numpy(), Table("the weights", pd.DataFrame({"id": given.index})).text("id")
    else:
        matrix = getattr(given, "sparse", given)
        listed = order_of_rows() if selection.regions is None else listed_regions(selection)[1]
    try:
        matrix = sparse.csr_array(matrix, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("`weights` must be a matrix, PySAL weights, or a table of two ids and a weight.") from error
    if matrix.shape != (len(listed), len(listed)):
        raise InputError(f"`weights` has the shape {matrix.shape}, but there are {counted(len(listed), 'region')}.")
    if not (np.isfinite(matrix.data) & (matrix.data >= 0)).all():
        raise InputError("`weights` must be finite and not negative.")
    rows = match_ids(ids, listed, names=("the data", "the weights"))
    if (rows < 0).any():
        raise InputError(f"The weights lack {counted(int((rows < 0).sum()), 'region')}: {listing(ids[rows < 0])}.")
    return symmetric_weights(matrix[rows][:, rows])


def _is_matrix(frame: pd.DataFrame) -> bool:
    return frame.index.equals(frame.columns)


def _weights_from_pairs(table: Table, ids: Labels) -> tuple[Any, Labels]:
    """A matrix on `ids` from rows of two ids and perhaps a weight. A pair listed one way holds both ways."""
    from scipy import sparse

    columns = [name for name in table.columns if not table.is_row_number(name)]
    if len(columns) not in (2, 3):
        raise InputError(f"{table.name} needs two columns of ids and perhaps one of weights, not {listing(columns)}.")
    coded = [read_ids(table, name) for name in columns[:2]]
    first, second = (match_ids(labels, ids, names=(table.name, "the data"))[codes] for codes, labels in coded)
    values = table.numbers(columns[2], minimum=0) if len(columns) == 3 else np.ones(len(table))
    known = (first >= 0) & (second >= 0)
    if not known.any():
        raise InputError(f"{table.name} has no pair of the data's regions, whose ids are like {listing(ids[:3])}.")
    if not known.all():
        note(f"{table.name}: left out {counted(int((~known).sum()), 'pair')} with a region that is empty or elsewhere.")
    matrix = sparse.csr_array((values[known], (first[known], second[known])), shape=(len(ids), len(ids)))
    return matrix + matrix.T - matrix.T * (matrix > 0), ids
