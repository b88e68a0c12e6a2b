"""A stochastic block model: the chance of a tie for every pair of (region, group) cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from homophily.measures.core.counterfactuals import ambiphilous, evenly_spread, from_ends, people_shares, residential
from homophily.measures.core.sigma import KINDS, Kind, Sigma, quotient
from homophily.measures.sources.base import TieSource
from homophily.measures.sources.selection import Needs, Selection, Subject, one_group
from homophily.support.arrays import Floats
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.options import choice


@dataclass(frozen=True, eq=False)
class BlockModel:
    """People by region and group, and the chance that two of them are tied.

    Args:
        counts: [regions, groups]. People, or any multiple of them.
        probability: [regions, groups, regions, groups]. Ties are undirected, so an array that differs from its mirror
            image is averaged with it, with a note.

    Examples:
        >>> model = BlockModel([[50, 50]], [[[[0.3, 0.1]], [[0.1, 0.3]]]])
        >>> model.sigma("total").mixing().round(3).tolist()
        [[0.375, 0.125], [0.125, 0.375]]
    """

    counts: Floats
    probability: Floats

    def __post_init__(self) -> None:
        counts, probability = _checked("counts", self.counts, np.inf), _checked("probability", self.probability, 1.0)
        if counts.ndim != 2 or probability.shape != counts.shape * 2:
            raise InputError(
                "counts must have the shape [regions, groups] and probability [regions, groups, regions, groups], "
                f"but they have {list(counts.shape)} and {list(probability.shape)}."
            )
        mirror = probability.transpose(2, 3, 0, 1)
        if not np.allclose(probability, mirror, rtol=1e-9, atol=0):
            note("probability is not symmetric. The indices need undirected ties, so both directions are averaged.")
        object.__setattr__(self, "counts", counts)
        object.__setattr__(self, "probability", (probability + mirror) / 2)

    def sigma(self, kind: Kind = "total") -> Sigma:
        """The sigma of the model itself (`total`) or of one of its counterfactuals (geo paper, section 4.1.3)."""
        kind = choice(kind, "kind", KINDS)
        people = self._people(kind)
        if kind == "geographical":
            return ambiphilous(people, self._between_regions() @ people)
        ends = people[..., None] * np.einsum("rasb,sb->rab", self.probability, people)
        return residential(people, ends.sum()) if kind == "residential" else from_ends(ends, people)

    def cell_pairs(self, kind: Kind = "total") -> tuple[Floats, Floats]:
        """One kind's shares of people [regions, groups] and its probabilities on the full coordinate space."""
        kind = choice(kind, "kind", KINDS)
        people = self._people(kind)
        if kind in ("total", "social"):
            return people, self.probability
        if kind == "geographical":
            between = self._between_regions()
        else:
            between = np.diag(quotient(self.sigma().density, people.sum(-1)))
        return people, np.broadcast_to(between[:, None, :, None], self.probability.shape)

    def _people(self, kind: Kind) -> Floats:
        people = people_shares(self.counts)
        return evenly_spread(people) if kind == "social" else people

    def _between_regions(self) -> Floats:
        """The probabilities of M_AB, [regions, regions]: averaged over groups with the shares of the whole."""
        shares = people_shares(self.counts).sum(0)
        return np.einsum("a,ras->rs", shares, self.probability @ shares)


def _checked(name: str, values: Any, largest: float) -> Floats:
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers.") from error
    bad = ~(np.isfinite(array) & (array >= 0) & (array <= largest))
    if bad.any():
        where = [int(position) for position in np.argwhere(bad)[0]]
        allowed = "finite and not negative" if np.isinf(largest) else f"between 0 and {largest:g}"
        raise InputError(f"{name}{where} is {array[tuple(where)]:g}, but must be {allowed}.")
    return array


@dataclass
class BlockModelSource(TieSource):
    """A block model, which is known exactly."""

    model: BlockModel
    has_cell_pairs = True

    def sigma(self, kind: Kind) -> Sigma:
        return self.model.sigma(kind)

    def headcount(self) -> float:
        return float(self.model.counts.sum())

    def cell_pairs(self, kind: Kind) -> tuple[Floats, Floats]:
        return self.model.cell_pairs(kind)


def block_model_subjects(model: BlockModel, selection: Selection, needs: Needs) -> Iterator[Subject]:
    """The one subject of a block model, whose regions and groups are named by their numbers."""
    selection.allow_only("a block model", "regions", "max_unmatched")
    if needs.crossed:
        raise InputError(
            "A block model has one variable. Give its coarser groups as a mapping, such as {0: 'a', 1: 'a'}."
        )
    regions, groups = (np.arange(size).astype(str).astype(object) for size in model.counts.shape)
    tied = model.sigma().alter_shares > 0
    yield Subject(
        source=BlockModelSource(model),
        variables=("group",),
        groups=(groups,),
        regions=regions,
        order=groups.tolist(),
        undefined=one_group(groups[tied]) if tied.any() else "There are no ties.",
    )
