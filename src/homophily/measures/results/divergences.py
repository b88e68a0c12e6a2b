"""The `divergence` option: generators, and the Wasserstein distance with its distances between groups."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.ids import match_ids, unique_ids
from homophily.io.files import is_path
from homophily.io.table import read_table
from homophily.measures.core.divergence import Index, index_by_region
from homophily.measures.core.generators import Generator, as_generator
from homophily.measures.core.sigma import Sigma
from homophily.measures.core.transport import wasserstein_by_region
from homophily.measures.sources.selection import Subject
from homophily.support.arrays import Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.limits import MOST_TRANSPORT_GROUPS
from homophily.support.options import choice
from homophily.support.wording import listing

WASSERSTEIN = "wasserstein"
UNBOUNDED = "This divergence is infinite under complete isolation, so only its unnormalised value exists."
_STARTS_WITH_A_NUMBER = re.compile(r"-?\d+(\.\d+)?$|\d+(?![\d.,])(?!\s*[kKmM]\b)")


@dataclass(frozen=True)
class Divergences:
    """The divergences asked for. None among the generators stands for Wasserstein."""

    generators: list[Generator | None]
    distance: Any = None
    order: Sequence[Any] | None = None

    @classmethod
    def of(cls, divergence: Any, distance: Any, order: Sequence[Any] | None) -> Divergences:
        asked = list(divergence) if pd.api.types.is_list_like(divergence) else [divergence]
        if not asked:
            raise InputError("`divergence` is empty.")
        generators = [None if str(each).lower() == WASSERSTEIN else as_generator(each) for each in asked]
        if None not in generators and (distance is not None or order is not None):
            raise InputError(f"`distance` and `order` apply only to the divergence {WASSERSTEIN!r}.")
        if isinstance(distance, str) and "." not in distance:  # A file's name has a suffix.
            distance = choice(distance, "distance", ("ordinal", "hamming"))
        return cls(generators, distance, order)

    @property
    def names(self) -> Labels:
        return np.array([WASSERSTEIN if each is None else each.name for each in self.generators], dtype=object)

    @property
    def unbounded(self) -> np.ndarray:
        """Which have no normalised value."""
        return np.array([each is not None and np.isinf(each.at_zero) for each in self.generators])

    @property
    def notes(self) -> Labels:
        return np.where(self.unbounded, UNBOUNDED, "").astype(object)

    def by_region(self, subject: Subject) -> list[Callable[[Sigma], Index]]:
        """For each divergence, the function that gives every region's summands."""
        distances = self._distances(subject) if None in self.generators and not subject.undefined else None
        return [
            partial(wasserstein_by_region, distances=distances)  # type: ignore[arg-type]
            if generator is None
            else partial(index_by_region, divergence=generator)
            for generator in self.generators
        ]

    def _distances(self, subject: Subject) -> Floats:
        shape = tuple(map(len, subject.groups))
        if np.prod(shape) > MOST_TRANSPORT_GROUPS:
            raise InputError(f"Wasserstein takes up to {MOST_TRANSPORT_GROUPS:,} groups, not {np.prod(shape):,}.")
        name = ("ordinal" if len(shape) == 1 else "hamming") if self.distance is None else self.distance
        if isinstance(name, str) and name == "hamming":
            codes = np.indices(shape).reshape(len(shape), -1)
            return (codes[:, :, None] != codes[:, None, :]).sum(0, dtype=float)
        if isinstance(name, str) and name == "ordinal":
            position = ranks(subject, self.order)
            return np.abs(position[:, None] - position).astype(float)
        return _checked(self._given(subject))

    def _given(self, subject: Subject) -> Floats:
        """The user's matrix on the subject's groups."""
        if not (is_path(self.distance) or isinstance(self.distance, pd.DataFrame)):
            matrix, listed = np.asarray(self.distance), self.order if self.order is not None else subject.order
            listed = subject.labels.tolist() if listed is None else listed
            if matrix.shape != (len(listed), len(listed)) or matrix.dtype.kind not in "iufb":
                raise InputError(f"`distance` must be a square matrix of numbers for the groups {listing(listed)}.")
            rows = _positions(subject.labels, listed, "`order`")
            return matrix[np.ix_(rows, rows)].astype(float)
        given = self.distance
        if isinstance(given, pd.DataFrame) and given.shape[0] == given.shape[1]:
            given = given.rename_axis(index="distance from").reset_index()
        table = read_table(given, role="distance")
        table = table.take(_positions(subject.labels, unique_ids(table, table.columns[0]), table.name))
        return np.stack([table.numbers(label, minimum=0) for label in subject.labels], axis=1)


def ranks(subject: Subject, order: Sequence[Any] | None) -> Ints:
    """Each group's place from lowest to highest. The alphabet is no order, so text labels need one given."""
    order = subject.order if order is None else order
    if order is not None:
        return _positions(subject.labels, order, "`order`")
    if len(subject.groups) > 1 or not all(_STARTS_WITH_A_NUMBER.match(label) for label in subject.labels):
        raise InputError(
            f"The groups {listing(subject.labels, 8)} have no evident order. List them from lowest to highest as "
            "`order` (--order)."
        )
    values = [float(_STARTS_WITH_A_NUMBER.match(label)[0]) for label in subject.labels]  # type: ignore[index]
    return np.argsort(np.argsort(values, kind="stable"))


def _positions(labels: Labels, listed: Any, name: str) -> Ints:
    rows = match_ids(labels, list(listed), names=("the data", name))
    if (rows < 0).any():
        raise InputError(f"{name} lacks the group {listing(labels[rows < 0])}. It has {listing(listed, 20)}.")
    return rows


def _checked(distances: Floats) -> Floats:
    valid = np.isfinite(distances).all() and (distances >= 0).all() and distances.any()
    if not valid or distances.diagonal().any() or not np.allclose(distances, distances.T):
        raise InputError("`distance` must be symmetric, 0 on its diagonal, not negative, and not all 0.")
    return (distances + distances.T) / 2
