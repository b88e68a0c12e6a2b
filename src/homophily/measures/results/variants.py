"""The options of `segregation` that leave its default distribution, coordinate space and null."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from homophily.measures.core import variants
from homophily.measures.core.counterfactuals import evenly_spread, residential
from homophily.measures.core.sigma import Kind, Sigma
from homophily.measures.core.variants import Coordinates
from homophily.measures.results.divergences import UNBOUNDED, Divergences
from homophily.measures.results.frames import Block, joined_notes
from homophily.measures.results.index_rows import index_columns, index_values
from homophily.measures.results.requests import Request, blocks_of, refusing_undefined
from homophily.measures.sources.base import Plan
from homophily.measures.sources.selection import Selection, Subject
from homophily.support.arrays import Floats
from homophily.support.errors import InputError
from homophily.support.limits import MOST_SIGMA_CELLS
from homophily.support.options import choice

_OTHER_NULL = "Only the configuration null has a maximum, so only the unnormalised value exists."
_INADMISSIBLE = "A reference model needs a probability above 1, so it has no non-ties: see `admissibility`."


@dataclass(frozen=True)
class Variant:
    """A choice of distribution, coordinate space and null."""

    distribution: str = "sigma"
    space: str = "egocentric"
    null: str = "configuration"

    def __post_init__(self) -> None:
        choices = {"distribution": variants.DISTRIBUTIONS, "space": variants.SPACES, "null": variants.NULLS}
        vars(self).update({name: choice(getattr(self, name), name, among) for name, among in choices.items()})

    def blocks(
        self, subjects: Iterable[Subject], selection: Selection, divergences: Divergences, normalise: bool, plan: Plan
    ) -> Iterator[Block]:
        """The rows of `segregation`."""
        if None in divergences.generators:
            raise InputError("`wasserstein` takes only the default `distribution`, `space` and `null`.")
        if plan.draws and self.null in ("hb", "hb_ab"):
            raise InputError(f"`draws` does not apply to the null {self.null!r}.")
        for subject in refusing_undefined(subjects, selection):
            for kind in subject.source.chosen_kinds(selection.kind):
                yield from self._blocks(subject, kind, divergences, normalise, plan)

    def _blocks(
        self, subject: Subject, kind: Kind, divergences: Divergences, normalise: bool, plan: Plan
    ) -> Iterator[Block]:
        self._check(subject)
        if self.null in ("hb", "hb_ab") and kind != "residential" and not subject.undefined:
            # These nulls are built from `social` and have no draws, so a range cannot stand in for it.
            source = subject.source
            subject = replace(subject, undefined=source.why_unidentified("social") or source.why_undetermined("social"))

        def statistic(sigma: Sigma) -> Floats:
            if self.space == "full":
                model = variants.from_cell_pairs(*subject.source.cell_pairs(kind))
            else:
                model = variants.from_sigma(sigma, self.space)
            null = self._reference(subject, kind, model)
            indices = [
                variants.index_against(model, null, each, self.distribution) for each in divergences.generators if each
            ]
            return index_values(indices, normalise)

        choices = {"distribution": self.distribution, "space": self.space, "null": self.null}
        request = Request(
            {"divergence": divergences.names, **choices},
            index_columns(divergences, normalise, bounded=self.distribution == "sigma"),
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
            elif "low" in block:
                block["note"] = joined_notes(block["note"], np.where(np.isnan(block["low"]), cause, "").astype(object))
            yield block

    def _check(self, subject: Subject) -> None:
        source = subject.source
        if self.distribution != "sigma":
            source.require_density(f"The distribution {self.distribution!r}")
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
        if self.space == "full":
            people, probability = source.cell_pairs(kind)
            even = variants.from_cell_pairs(evenly_spread(people), probability)
        elif kind == "residential":
            sigma = source.sigma(kind)
            even = variants.from_sigma(residential(evenly_spread(sigma.people), sigma.density), self.space)
        else:
            even = variants.from_sigma(source.sigma("social"), self.space)
        return variants.without_preferences(even) if self.null == "hb_ab" or kind == "geographical" else even
