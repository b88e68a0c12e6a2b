"""The options that select the data of a measure, and the subjects that they select."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import product
from typing import Any

import numpy as np

from homophily.measures.core.sigma import KINDS, Kind
from homophily.measures.sources.base import TieSource
from homophily.support.arrays import Bools, Labels
from homophily.support.errors import InputError
from homophily.support.options import Names, as_names, choice, flag, number
from homophily.support.wording import listing


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The options that all measures share. `segregation` describes each."""

    region: Names = None
    """One name, or a tuple of several, which are crossed."""
    group: Names = None
    count: str | int | None = None
    counts: Sequence[str] | None = None
    total: str | None = None
    missing: Any = None
    joint: bool = False
    by: Names = None
    kind: Sequence[Kind] = ()
    regions: Any = None
    bandwidth_km: float | Sequence[float] | None = None
    kernel: str = "gaussian"
    neighbours: int | Sequence[int] | None = None
    weights: Any = None
    max_unmatched: float = 0.02
    sample_size: float | str | None = None
    resample: str = "people"

    def __post_init__(self) -> None:
        settings = tuple(dict.fromkeys(as_names(self.region)))
        checked = {
            "region": settings if len(settings) > 1 else next(iter(settings), None),
            "joint": flag(self.joint, "joint"),
            "kind": tuple(choice(kind, "kind", KINDS) for kind in as_names(self.kind)),
            "resample": choice(self.resample, "resample", ("people", "ties")),
            "max_unmatched": number(self.max_unmatched, "max_unmatched", 0, 1),
        }
        vars(self).update(checked)

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Selection:
        """The selection among a public function's arguments."""
        return cls(**{option.name: arguments[option.name] for option in fields(cls) if option.name in arguments})

    def allow_only(self, what: str, *names: str) -> None:
        """Refuse an option that means nothing for this sort of source."""
        for option in fields(self):
            value = getattr(self, option.name)
            is_default = value is option.default or (np.isscalar(value) and value == option.default)
            if not is_default and option.name not in (*names, "kind"):
                raise InputError(f"`{option.name}` does not apply to {what}.")

    def variable_sets(self, default: Sequence[str] = ()) -> list[tuple[str, ...]]:
        """The variables of each result: one at a time, or all crossed."""
        names = [str(name) for name in as_names(self.group)] or list(default)
        return [tuple(names)] if self.joint else [(name,) for name in dict.fromkeys(names)]


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a measure wants of the data besides sigma."""

    areas: Sequence[str] = ()
    """Columns that put each region in a larger area."""
    crossed: Sequence[str] = ()
    """Variables to cross with the groups, ahead of them."""
    region_ids: bool = False
    neighbourhoods: bool = False
    """Whether each region is measured together with the nearest ones."""
    direction: bool = False
    """Whether the ties of a directed network keep their direction."""
    chance: bool = False
    """Whether a network's results carry `chance` even without draws."""


@dataclass(frozen=True, kw_only=True)
class Subject[Source: TieSource = TieSource]:
    """What one set of result rows is about: one variable of one place or year, at one spatial scale."""

    source: Source
    variables: tuple[str, ...]
    groups: tuple[Labels, ...]
    """Each variable's labels. Sigma's groups are their combinations, the last varying fastest."""
    regions: Labels
    """The ids of sigma's regions."""
    listed: tuple[Labels, Bools] | None = None
    """All ids, and which of them are in sigma, where some were left out."""
    areas: Mapping[str, Labels] = field(default_factory=dict)
    """For each column of larger areas, each region's label."""
    key: Mapping[str, Any] = field(default_factory=dict)
    """The values of the `by` columns."""
    scale: Mapping[str, float] = field(default_factory=dict)
    facts: Mapping[str, float] = field(default_factory=dict)
    """Counts that go into every row of the result."""
    order: Sequence[str] | None = None
    """The groups from lowest to highest, where the data say so."""
    locate: Callable[[], Any] | None = None
    """Gives the table of the regions' coordinates, where the data hold them."""
    undefined: str | None = None
    """Why there is no index, if there is none."""

    @property
    def variable(self) -> str:
        return " x ".join(self.variables)

    @property
    def labels(self) -> Labels:
        """The names of sigma's groups."""
        return np.array([" x ".join(combination) for combination in product(*self.groups)], dtype=object)


def one_group(labels: Sequence[str] | Labels) -> str | None:
    """Why there is no index, given the groups that take part."""
    if len(labels) > 1:
        return None
    if not len(labels):
        return "Nobody is counted."
    return f"There is only one group, {listing(labels)}, and segregation needs at least two."
