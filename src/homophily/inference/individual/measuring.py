"""From parameters of the odds model to the ties between groups in every region, with their draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.constants import golden

from homophily.inference.analysis.tie_ends import INFERRED, TieEnds, log_steps
from homophily.inference.individual.odds import Inhabitants, OddsModel
from homophily.inference.individual.rank_ties import small_area_volumes
from homophily.inference.individual.split import InsideVolumes, Volumes, dense_blocks, split_volumes
from homophily.inference.space.observed import Observed, SmallAreas
from homophily.measures.core.pooling import sum_out
from homophily.measures.core.sigma import quotient
from homophily.support.arrays import Floats
from homophily.support.feedback import Advance, unreported
from homophily.support.threads import in_threads

LOCAL_SD, LOCAL_USERS, LOCAL_POWER = 0.16, 100_000, -0.12
"""The sd of the log of how much more one region's residents meet a group than the model expects, in a region of so many
users, and its power in their number; see docs/trust.md.

Its square has an exponential prior with that mean, since the model may suit other variables better or worse.
"""


@dataclass(frozen=True)
class MeasuredRegions:
    """The regions of all analysis units, or the small areas inside them, and their observed ties."""

    model: OddsModel
    inhabitants: Inhabitants
    users: Floats
    """[regions]"""
    blocks: Sequence[Volumes]

    @classmethod
    def of_unit(
        cls, model: OddsModel, observed: Observed, areas: SmallAreas | None, volumes: Floats
    ) -> MeasuredRegions:
        """One unit, whose SCI regions have these tie ends [regions, regions]."""
        if areas is None:
            return cls(model, model.inhabitants(observed), observed.totals, dense_blocks(volumes))
        inhabitants = model.inhabitants(areas, size=observed.totals[areas.parent])
        return cls(model, inhabitants, areas.totals, dense_blocks(small_area_volumes(areas, volumes)))

    def ends(self, parameters: Floats) -> list[Floats]:
        """Per factor, [3 kinds, regions, groups, groups]."""
        shares = self.inhabitants.shares
        wholes = [self.users @ own / self.users.sum() for own in shares]
        inside, between = (
            split_volumes(
                self.model.propensities(parameters, self.inhabitants, reach),
                shares,
                wholes,
                [block for block in self.blocks if isinstance(block, InsideVolumes) == (reach == 0)],
            )
            for reach in (0, 1)
        )
        return [first + second for first, second in zip(inside, between, strict=True)]

    def mean_distances(self, parameters: Floats, variable: str) -> Floats:
        """[..., groups, groups]: a variable's social distances, at their mean strength in these regions."""
        logs = self.model.log_strength(parameters, variable, self.inhabitants)
        strength = np.average(np.exp(logs), axis=-1, weights=self.users)
        return self.model.distances(parameters, variable) * strength[..., None, None]

    def pick(self, ends: Sequence[Floats], variables: Sequence[str]) -> Floats:
        """The ends of some variables that share a factor."""
        [(names, found)] = [pair for pair in zip(self.model.factors, ends, strict=True) if variables[0] in pair[0]]
        return sum_out(found, self.model.places.sizes(names), [names.index(name) for name in variables])

    def ties(
        self,
        values: Floats,
        ends: Sequence[Floats],
        wanted: Mapping[tuple[str, ...], int],
        advance: Advance = unreported,
    ) -> dict[tuple[str, ...], TieEnds]:
        """The ties of each set of variables, from the estimate's `ends` and so many of the draws `values`."""
        estimates = {names: self.pick(ends, names) for names in wanted}
        steps = {names: np.empty((count, *estimates[names].shape), np.int16) for names, count in wanted.items()}
        sds = LOCAL_SD * (np.maximum(self.users, 1) / LOCAL_USERS) ** LOCAL_POWER

        def draw(row: int) -> None:
            drawn, rng = self.ends(values[row]), np.random.default_rng(row // 2)
            for names in (names for names, count in wanted.items() if row < count):
                moved = _with_local_errors(self.pick(drawn, names), _local_factor(row) * sds, rng)
                steps[names][row] = log_steps(moved, estimates[names])
            advance(1)

        in_threads(draw, range(max(wanted.values())), most=4)
        return {names: TieEnds(estimates[names], steps[names]) for names in wanted}


def _local_factor(row: int) -> float:
    """Of one draw's local sds. Its squares spread evenly over their prior, and two draws have opposite errors."""
    return float((-1) ** row * np.sqrt(-np.log((0.5 + row // 2 * golden) % 1)))


def _with_local_errors(ends: Floats, sds: Floats, rng: np.random.Generator) -> Floats:
    """Let each region's `total` differ from the model, as real regions do. Its residents keep their numbers of ties."""
    total = ends[INFERRED.index("total")]
    moved = total * np.exp(sds[:, None, None] * rng.standard_normal((len(total), 1, total.shape[2])))
    total[:] = moved * quotient(total.sum(axis=2, keepdims=True), moved.sum(axis=2, keepdims=True))
    return ends
