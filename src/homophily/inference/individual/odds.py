"""The odds model: how the ties between two regions divide among pairs of groups.

    ties(r a, s b) = the observed ties of r and s  x  side_r(a, b) side_s(b, a) / (their sum over a and b)
    side_r(a, b)   = share_ra activity_ra sqrt(odds_r(a, b)) rank_ra^(-eta c1 / 2)
    odds_r(a, b)   = exp(-2 c1 delta_r(a, b))
    rank_ra        = sum over c of share_rc exp(-2 delta_r(a, c))
    delta_r(a, b)  = the social distance of a and b, times its strength in r

`eta` is compensation. At 0 people have fewer friends where their own group is rare, as in the geo paper's hybrid model.
At 1 they search further and have as many, as in its joint model.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise, starmap

import numpy as np

from homophily.inference.model.distances import SCALE_SD, Factor, Variable
from homophily.inference.model.modifiers import describe_factor, regional_properties
from homophily.inference.model.options import ModelOptions
from homophily.inference.space.observed import Places
from homophily.support.arrays import Floats, Ints

ONLY_UNIT = "this area"
"""The name of the analysis unit of a single fit."""
RANK_DECAY = 1.15
"""c1: the chance of a tie falls with this power of the number of people who are nearer."""
FARTHEST = 6.0
"""Groups do not mix at this social distance, and a larger one would only overflow."""
LEAST_SHARE = 0.01
"""Keeps the rarity of an absent group finite."""

# The priors, whose means are 0 unless named. docs/methods-inference.md gives the source of each.
PATTERN_SD = 0.4
"""Of one distance around its variable's typical one, as a share of that."""
ACTIVITY_SD = 0.25
"""Of the log of a group's number of friends."""
AREA_SD = 0.12
"""Of the log strength of preference in one analysis unit, around that of the population."""
SIZE_MEAN, SIZE_SD = 0.05, 0.05
"""Of the slope of log strength in a region's log size. Larger regions have more sorting inside them."""
RARITY_SD = 0.25
"""Of the slope of log strength in two groups' rarity. `social` rests on it, and a national survey hardly shows it."""
ACTIVITY_SIZE_SD = 0.03
"""Of the slope of log activity in a region's log size."""
COMPENSATION_MEAN, COMPENSATION_SD = 0.65, 0.55
"""It spans the hybrid form and the joint one, and somewhat more, which sorting inside regions adds."""
FAR_SD = 0.3
"""Of the log strength of preference between regions, over that inside them."""


@dataclass(frozen=True)
class Inhabitants:
    """Who lives in some regions, as the model takes it."""

    shares: tuple[Floats, ...]
    """Per factor, [regions, groups]: of the users, who have the ties."""
    census: tuple[Floats, ...]
    """The same of all residents, among whom they choose."""
    regimes: tuple[Floats, ...]
    """Per factor, [regions, regimes]: how each region mixes the factor's distances under regional interactions."""
    size: Floats
    """[regions]: the log users of the SCI region."""
    rarity: Floats
    """[regions, all variables' groups in turn]: minus the log of share x (1 - share)."""
    unit: Ints
    """[regions]: the analysis unit, or -1 outside all of them."""

    def take(self, rows: Ints) -> Inhabitants:
        """Some of the regions."""
        by_factor = (self.shares, self.census, self.regimes)
        shares, census, regimes = (tuple(array[rows] for array in arrays) for arrays in by_factor)
        return Inhabitants(shares, census, regimes, self.size[rows], self.rarity[rows], self.unit[rows])

    @classmethod
    def joined(cls, parts: Sequence[Inhabitants]) -> Inhabitants:
        """The regions of all parts in turn."""
        return cls(
            tuple(map(np.concatenate, zip(*(part.shares for part in parts), strict=True))),
            tuple(map(np.concatenate, zip(*(part.census for part in parts), strict=True))),
            tuple(map(np.concatenate, zip(*(part.regimes for part in parts), strict=True))),
            np.concatenate([part.size for part in parts]),
            np.concatenate([part.rarity for part in parts]),
            np.concatenate([part.unit for part in parts]),
        )


@dataclass(frozen=True)
class OddsModel:
    """The parameters of the model and their prior. Parameters are one vector, with the names `names`."""

    places: Places
    """Any with the right variables and groups."""
    options: ModelOptions
    units: tuple[str, ...]
    """The names of the analysis units."""

    @cached_property
    def factors(self) -> dict[tuple[str, ...], Factor]:
        """By their variables."""
        return {names: describe_factor(self.places, self.options, names)[0] for names in self.options.factors}

    @cached_property
    def _titles(self) -> dict[Hashable, Sequence[str]]:
        titles: dict[Hashable, Sequence[str]] = {
            names: describe_factor(self.places, self.options, names)[1] for names in self.options.factors
        }
        for name, labels in self.places.groups_by_variable.items():
            titles[name, "activity", None] = [f"{name} log activity: {label}" for label in labels]
            titles[name, "activity by size", None] = [f"{name} log activity by size: {label}" for label in labels]
            titles[name, "size", None] = [f"{name} log strength by size"]
            titles[name, "rarity", None] = [f"{name} log strength by rarity"]
            titles[name, "typical rarity", None] = [f"{name} typical rarity: {label}" for label in labels]
            titles[name, "area", None] = [f"{name} log strength in {unit}" for unit in self.units]
        return titles | {name: [name] for name in ("compensation", "log strength between regions", "typical log size")}

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Of all parameters."""
        return tuple(name for titles in self._titles.values() for name in titles)

    @cached_property
    def _blocks(self) -> dict[Hashable, slice]:
        ends = accumulate(map(len, self._titles.values()), initial=0)
        return dict(zip(self._titles, starmap(slice, pairwise(ends)), strict=True))

    def block(self, name: str, variable: str | None = None) -> slice:
        """Where a block of parameters lies: one of the whole model, or one of a variable."""
        return self._blocks[name if variable is None else (variable, name, None)]

    @cached_property
    def distance_rows(self) -> dict[str, tuple[Variable, Ints]]:
        """By variable, its description and where the parameters of its distances lie."""
        found: dict[str, tuple[Variable, Ints]] = {}
        for names, factor in self.factors.items():
            rows = factor.blocks(np.arange(len(self.names))[self._blocks[names]])
            found |= dict(zip(names, zip(factor.variables, rows, strict=False), strict=True))
        return found

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Where each variable's groups lie among those of all."""
        ends = accumulate(self.places.sizes(self.places.variables), initial=0)
        return dict(zip(self.places.variables, starmap(slice, pairwise(ends)), strict=True))

    def distances(self, parameters: Floats, variable: str) -> Floats:
        """[..., groups, groups]: a variable's social distances at strength 1."""
        described, rows = self.distance_rows[variable]
        return described.distances(parameters[..., rows])

    def log_strength(self, parameters: Floats, variable: str, inhabitants: Inhabitants) -> Floats:
        """[..., regions]: of a variable's preference."""
        size = inhabitants.size - parameters[..., self.block("typical log size")]
        areas = parameters[..., self.block("area", variable)][..., inhabitants.unit] * (inhabitants.unit >= 0)
        return parameters[..., self.block("size", variable)] * size + areas

    def inhabitants(self, places: Places, unit: Ints | int = 0, size: Floats | None = None) -> Inhabitants:
        """Describe some regions. `size` is their SCI regions' users, if they are not those themselves."""
        regimes = []
        for names, factor in self.factors.items():
            level = regional_properties(places, self.options, names)[:, None]
            regimes.append(np.where(factor.regimes(), level, 1 - level).prod(axis=2))
        shares, size = tuple(map(places.shares, self.factors)), places.totals if size is None else size
        residents = replace(places, users=places.people[: len(size)] + 1e-9)
        each = np.hstack([residents.shares([name]) for name in places.variables])
        rarity = -np.log(each * (1 - each) + LEAST_SHARE)
        census = tuple(map(residents.shares, self.factors))
        return Inhabitants(shares, census, tuple(regimes), np.log(size), rarity, np.broadcast_to(unit, size.shape))

    def propensities(self, parameters: Floats, inhabitants: Inhabitants, reach: Floats | float) -> list[Floats]:
        """Per factor, [regions, groups, groups]: each side without its `share_ra`.

        `reach` is 0 for ties that stay inside a region and 1 for those that leave it, or [regions, 1] of such numbers.
        """
        [compensation], found = parameters[self.block("compensation")], []
        strength = np.exp(parameters[self.block("log strength between regions")] * (reach - 0.5))
        size = inhabitants.size - parameters[self.block("typical log size")]
        for (names, factor), shares, regimes in zip(
            self.factors.items(), inhabitants.census, inhabitants.regimes, strict=True
        ):
            parts = factor.distances_by_variable(parameters[self._blocks[names]])
            delta = np.zeros((*shares.shape, shares.shape[1]))
            for name, part, codes in zip(names, parts, factor.codes, strict=True):
                rarity = inhabitants.rarity[:, self.columns[name]] - parameters[self.block("typical rarity", name)]
                logs = self.log_strength(parameters, name, inhabitants)[:, None]
                root = np.exp((logs + parameters[self.block("rarity", name)] * rarity) / 2)[:, codes]
                delta += np.tensordot(regimes * strength, part, 1) * root[:, :, None] * root[:, None]
            delta = np.clip(delta, -FARTHEST, FARTHEST)
            root_odds = np.exp(-RANK_DECAY * delta)
            log_activity = -compensation * RANK_DECAY / 2 * np.log(np.matvec(np.exp(-2 * delta), shares))
            for name, codes in zip(names, factor.codes, strict=True):
                level, slope = (parameters[self.block(own, name)][codes] for own in ("activity", "activity by size"))
                log_activity += level + size[:, None] * slope
            found.append(root_odds * np.exp(log_activity)[..., None])
        return found


@dataclass(frozen=True)
class OddsPrior:
    """The prior of an `OddsModel`, as a function of independent standard normals."""

    model: OddsModel
    population: Inhabitants
    """Everyone whom a survey describes."""
    users: Floats
    """[regions] of those."""

    @property
    def size(self) -> int:
        """The number of standard normals: one for each parameter, and one for each variable's typical distance."""
        return len(self.model.names) + len(self.model.distance_rows)

    @cached_property
    def members(self) -> dict[str, Floats]:
        """By variable, users [regions, groups]."""
        found: dict[str, Floats] = {}
        for (names, factor), shares in zip(self.model.factors.items(), self.population.shares, strict=True):
            for name, codes in zip(names, factor.codes, strict=True):
                found[name] = (self.users[:, None] * shares) @ np.eye(codes.max() + 1)[codes]
        return found

    @cached_property
    def pair_shares(self) -> dict[str, Floats]:
        """By variable, [groups, groups]: how common each pair of different groups is."""
        totals = {name: members.sum(axis=0) for name, members in self.members.items()}
        pairs = {name: np.outer(own, own) - np.diag(own**2) for name, own in totals.items()}
        return {name: own / own.sum() for name, own in pairs.items()}

    def typical_distance(self, parameters: Floats, variable: str) -> Floats:
        """[...]: the mean distance between two people of different groups."""
        return np.tensordot(self.model.distances(parameters, variable), self.pair_shares[variable], 2)

    def parameters(self, normals: Floats) -> Floats:
        """[..., parameters] from [..., size].

        A variable's distances are its typical one times a pattern, so all are near 0 whenever that one is. An area's
        strength is relative to the population's, so a unit that is the whole population has no area effect.
        """
        model = self.model
        normals, typical = np.split(normals, [len(model.names)], axis=-1)
        values = SCALE_SD * normals  # Interactions keep this.
        unit_shares = np.bincount(self.population.unit + 1, self.users, len(model.units) + 1)[1:] / self.users.sum()
        for number, (name, (variable, rows)) in enumerate(model.distance_rows.items()):
            weights = np.einsum("ab,abk->k", self.pair_shares[name], variable.loadings)
            pattern = 1 + PATTERN_SD * (normals[..., rows] - (normals[..., rows] @ weights / weights.sum())[..., None])
            values[..., rows] = model.options.distance_sd * typical[..., [number]] * pattern / weights.sum()
            for block, sd in (("activity", ACTIVITY_SD), ("activity by size", ACTIVITY_SIZE_SD)):
                own = normals[..., model.block(block, name)]
                values[..., model.block(block, name)] = sd * (own - own.mean(axis=-1, keepdims=True))
            values[..., model.block("size", name)] = SIZE_MEAN + SIZE_SD * normals[..., model.block("size", name)]
            values[..., model.block("rarity", name)] = RARITY_SD * normals[..., model.block("rarity", name)]
            rarity, members = self.population.rarity[:, model.columns[name]], self.members[name] + 1e-9
            values[..., model.block("typical rarity", name)] = np.average(rarity, axis=0, weights=members)
            areas = normals[..., model.block("area", name)]
            values[..., model.block("area", name)] = AREA_SD * (areas - (areas @ unit_shares)[..., None])
        form, far = model.block("compensation"), model.block("log strength between regions")
        named = model.options.model
        values[..., form] = (
            COMPENSATION_MEAN + COMPENSATION_SD * normals[..., form] if named == "any" else float(named == "joint")
        )
        values[..., far] = FAR_SD * normals[..., far]
        values[..., model.block("typical log size")] = np.average(self.population.size, weights=self.users)
        return values
