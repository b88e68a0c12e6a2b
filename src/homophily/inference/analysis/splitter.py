"""From a model's parameters to ties between groups, with each pair held to its observed friendships (geo paper 4.5)."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from homophily.inference.analysis.model_fit import Draws, ModelFit
from homophily.inference.analysis.profiles import Profile
from homophily.inference.analysis.splitting import Destinations, social_mixing, split_ties
from homophily.inference.analysis.tie_ends import TieEnds, log_steps
from homophily.inference.model.factors import PlacedFactor, place_factors
from homophily.inference.model.log_mean import Model, build_model
from homophily.inference.model.unit import prepare_unit
from homophily.inference.space.observed import Observed
from homophily.measures.core.pooling import sum_out
from homophily.support.arrays import Bools, Floats
from homophily.support.errors import ConvergenceError
from homophily.support.feedback import Advance, unreported


class SplitSettings(NamedTuple):
    """Departures from the geo paper's split, which the fits of format 1 were measured with."""

    own_distance: float = 1.0
    """A factor on the distance inside each region."""
    own_power: float = 1.0
    distance_scale: float = 1.0


PAPERS_SPLIT = SplitSettings()


@dataclass(frozen=True)
class Splitter:
    """Turns parameters into tie ends."""

    observed: Observed
    parts: tuple[PlacedFactor, ...]
    destinations: Destinations
    shrunk: list[int] = field(default_factory=list)
    """The draws that were too extreme to measure, and were moved toward the estimate."""

    @classmethod
    def of(cls, observed: Observed, model: Model, imputed: Floats) -> Splitter:
        """`imputed` is the SCI of `observed.absent_pairs`.

        A model without social structure is measured as one with a factor per variable, whose distances are all 0.
        """
        unit, parts = model.unit, model.parts
        if not parts:
            apart = replace(model.options, factors=tuple((name,) for name in observed.variables))
            parts = place_factors(observed, apart, unit.rings, unit.middle)
        regions, tie_ends = len(observed.regions), unit.scale * observed.volumes(imputed)
        egos = np.arange(regions)[:, None]
        alters = (egos + np.arange(regions)) % regions
        destinations = Destinations(alters, tie_ends[egos, alters], unit.geography.between(egos, alters))
        return cls(observed, parts, destinations)

    @classmethod
    def rebuilt(cls, observed: Observed, result: ModelFit) -> Splitter:
        """That of a finished fit."""
        model = build_model(observed, result.options, prepare_unit(observed, result.options))
        return cls.of(observed, model, result.imputed)

    def within(self, whole: Floats) -> Splitter:
        """The same, with counterfactuals at the composition of a larger whole, given as its users by groups."""
        averages = [self.observed.margin(whole[None] / whole.sum(), part.variables)[0] for part in self.parts]
        residents = [
            p.residents._replace(average=jnp.asarray(np.float32(a))) for p, a in zip(self.parts, averages, strict=True)
        ]
        return replace(self, parts=tuple(replace(p, residents=s) for p, s in zip(self.parts, residents, strict=True)))

    def ends(self, names: tuple[str, ...], parameters: Floats, settings: SplitSettings = PAPERS_SPLIT) -> list[Floats]:
        """Per factor, [3 kinds, regions, groups, groups]."""
        own = [parameters[part.rows(names)] for part in self.parts]
        ends = split_ties(
            self.parts,
            own,
            self.destinations.with_own_distance(settings.own_distance),
            settings.own_power,
            settings.distance_scale,
        )
        observed = self.destinations.ends.sum()
        if not all(abs(found[0].sum() - observed) <= 0.02 * observed and np.isfinite(found).all() for found in ends):
            raise ConvergenceError(
                "The fit did not converge on usable social distances: they are so extreme that the ties between groups "
                "do not add up to the observed ones. Try priors='homophilous', or a smaller `prior_deviation`."
            )
        return ends

    def _drawn(self, draws: Draws, row: int, settings: Floats) -> list[Floats]:
        """One draw's ends, under its own row of `settings` [estimate and draw, 3]."""
        for share in 0.8 ** np.arange(10):
            with suppress(ConvergenceError):
                parameters = draws.estimate + share * (draws.values[row] - draws.estimate)
                return self.ends(draws.names, parameters, SplitSettings(*np.array([1 - share, share]) @ settings))
            self.shrunk.append(row)
        return self.ends(draws.names, draws.estimate, SplitSettings(*settings[0]))

    def profile(self, draws: Draws, variable: str, chosen: Bools, source: int) -> Profile:
        """From one region to all others, at the estimate."""
        [part] = [part for part in self.parts if variable in part.variables]
        region, km = self.destinations.region[source, 1:], self.destinations.km[source, 1:]
        joint = social_mixing(part, draws.estimate[part.rows(draws.names)], np.full_like(region, source), region, km)
        mixing = sum_out(joint, self.observed.sizes(part.variables), [part.variables.index(variable)]).astype(float)
        return Profile.of(region, km, mixing, self.observed.totals @ self.observed.shares([variable]), chosen)

    def pick(self, ends: Sequence[Floats], variables: Sequence[str]) -> Floats:
        """The ends of some variables that share a factor."""
        [(part, found)] = [(p, e) for p, e in zip(self.parts, ends, strict=True) if variables[0] in p.variables]
        return sum_out(found, self.observed.sizes(part.variables), [part.variables.index(name) for name in variables])

    def ties(
        self, draws: Draws, ends: Sequence[Floats], wanted: Sequence[Sequence[str]], advance: Advance = unreported
    ) -> list[TieEnds]:
        """The ties of each set of variables, from the estimate's `ends`.

        A draw is measured on a sample of each region's destinations, and moves the estimate by the same ratio as it
        moves that sample.
        """
        sample = replace(self, destinations=self.destinations.thinned(np.random.default_rng(0)))
        settings = np.ones((1 + len(draws.values), 3)) if draws.split_settings is None else draws.split_settings
        reference = sample.ends(draws.names, draws.estimate, SplitSettings(*settings[0]))
        references = [self.pick(reference, variables) for variables in wanted]
        steps = [np.empty((len(draws.values), *found.shape), np.int16) for found in references]
        for row in range(len(draws.values)):
            drawn = sample._drawn(draws, row, settings[[0, 1 + row]])
            for result, variables, found in zip(steps, wanted, references, strict=True):
                result[row] = log_steps(self.pick(drawn, variables), found)
            advance(1)
        return [TieEnds(self.pick(ends, variables), found) for variables, found in zip(wanted, steps, strict=True)]


def measured_draws(splitter: Splitter, draws: Draws) -> Draws:
    """The draws, with 0 for each social parameter that the model lacks."""
    absent = [name for part in splitter.parts for name in part.names if name not in draws.names]
    estimate, values = np.pad(draws.estimate, (0, len(absent))), np.pad(draws.values, ((0, 0), (0, len(absent))))
    return Draws((*draws.names, *absent), estimate, values, draws.split_settings)
