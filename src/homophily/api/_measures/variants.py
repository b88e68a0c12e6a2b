"""The options of `segregation` that leave its default distribution, coordinate space and null."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.api._measures.divergences import UNBOUNDED, Divergences
from homophily.api._measures.frames import Block, assemble
from homophily.api._measures.index_rows import index_columns, index_values
from homophily.api._measures.results import Request, blocks_of, chosen_kinds, refusing_undefined
from homophily.api._measures.selection import MOST_SIGMA_CELLS, Needs, Selection, Subject
from homophily.api._measures.subjects import subjects
from homophily.measures import variants
from homophily.measures.counterfactuals import evenly_spread, residential
from homophily.measures.sigma import Kind, Sigma
from homophily.measures.sources import Modelled, Places, Plan
from homophily.measures.variants import Coordinates
from homophily.support.arrays import Floats
from homophily.support.errors import InputError
from homophily.support.options import choice

_OTHER_NULL = "Only the configuration null has a maximum, so only the unnormalised value exists."
_INADMISSIBLE = "A reference model needs a probability above 1, so it has no non-ties: see `admissibility`."


@dataclass(frozen=True)
class Variant:
    """A choice of distribution, coordinate space and null."""

    distribution: str
    space: str
    null: str

    @classmethod
    def named(cls, distribution: str, space: str, null: str) -> Variant:
        """Check a user's choice."""
        return cls(
            choice(distribution, "distribution", variants.DISTRIBUTIONS),
            choice(space, "space", variants.SPACES),
            choice(null, "null", variants.NULLS),
        )

    def tabulate(
        self, source: Any, selection: Selection, divergences: Divergences, normalise: bool, plan: Plan
    ) -> pd.DataFrame:
        """The frame of `segregation`."""
        if None in divergences.generators:
            raise InputError("`wasserstein` takes only the default `distribution`, `space` and `null`.")
        if plan.draws and self.null in ("hb", "hb_ab"):
            raise InputError(f"`draws` does not apply to the null {self.null!r}.")
        blocks = [
            block
            for subject in refusing_undefined(subjects(source, selection, Needs(chance=True)), selection)
            for kind in chosen_kinds(subject, selection)
            for block in self._blocks(subject, kind, divergences, normalise, plan)
        ]
        return assemble(blocks)

    def _blocks(
        self, subject: Subject, kind: Kind, divergences: Divergences, normalise: bool, plan: Plan
    ) -> Iterator[Block]:
        self._check(subject)
        if self.null in ("hb", "hb_ab") and kind != "residential" and not subject.undefined:
            subject = replace(subject, undefined=subject.source.why_unidentified("social"))

        def statistic(sigma: Sigma) -> Floats:
            model = full_space(subject, kind) if self.space == "full" else variants.from_sigma(sigma, self.space)
            null = self._reference(subject, kind, model)
            indices = [
                variants.compare(model, null, each, self.distribution) for each in divergences.generators if each
            ]
            return index_values(indices, normalise)

        choices = {"distribution": self.distribution, "space": self.space, "null": self.null}
        request = Request(
            {"divergence": divergences.names, **choices},
            index_columns(normalise, bounded=self.distribution == "sigma"),
            statistic,
            uncertain=self.null not in ("hb", "hb_ab"),
        )
        cause = np.where(
            divergences.unbounded, UNBOUNDED, _INADMISSIBLE if self.null == "configuration" else _OTHER_NULL
        )
        for block in blocks_of(subject, request, [kind], plan):
            if not block["note"]:
                cause = np.where(np.isnan(block["unnormalised"]), _INADMISSIBLE, cause)
                block["note"] = np.where(np.isnan(block["segregation"]), cause, "").astype(object)
            yield block

    def _check(self, subject: Subject) -> None:
        source = subject.source
        if self.space == "full" and not isinstance(source, Modelled):
            raise InputError("The full space needs a probability for every pair of cells, so it takes a BlockModel.")
        if self.distribution != "sigma" and isinstance(source, Places):
            raise InputError(f"The distribution {self.distribution!r} needs the density of ties, which a table lacks.")
        if self.null in ("hb", "hb_ab") and source.kinds == ("total",):
            raise InputError(f"The null {self.null!r} needs the nodes' `region`.")
        if self.space == "egocentric" and len(subject.regions) * len(subject.labels) ** 2 > MOST_SIGMA_CELLS:
            raise InputError(f"With these options, regions times groups squared is limited to {MOST_SIGMA_CELLS:,}.")

    def _reference(self, subject: Subject, kind: Kind, model: Coordinates) -> Coordinates | None:
        """The null for one kind's model; None for the configuration model."""
        if self.null == "configuration":
            return None
        if self.null == "erdos_renyi":
            return model.erdos_renyi()
        source = subject.source
        if isinstance(source, Modelled) and self.space == "full":
            people, probability = source.model.cell_pairs(kind)
            even = variants.from_cell_pairs(evenly_spread(people), probability)
        elif kind == "residential":
            sigma = source.sigma(kind)
            even = variants.from_sigma(residential(evenly_spread(sigma.people), sigma.density), self.space)
        else:
            even = variants.from_sigma(source.sigma("social"), self.space)
        return variants.without_preferences(even) if self.null == "hb_ab" or kind == "geographical" else even


def full_space(subject: Subject, kind: Kind) -> Coordinates:
    """One kind of a block model, on the full coordinate space."""
    assert isinstance(subject.source, Modelled)
    return variants.from_cell_pairs(*subject.source.model.cell_pairs(kind))
