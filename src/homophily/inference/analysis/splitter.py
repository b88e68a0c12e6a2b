"""From a model's parameters to ties between groups, with each pair held to its observed friendships (geo paper 4.5)."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import jax.numpy as jnp
import numpy as np

from homophily.data.sci.definition import possible_pairs
from homophily.inference.analysis.model_fit import Draws, ModelFit
from homophily.inference.analysis.splitting import Destinations, split_ties
from homophily.inference.analysis.tie_ends import TieEnds, log_steps
from homophily.inference.model.factors import PlacedFactor, place_factors
from homophily.inference.model.log_mean import Model, build_model
from homophily.inference.model.unit import prepare_unit
from homophily.inference.space.observed import Observed
from homophily.measures.core.pooling import sum_out
from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError
from homophily.support.feedback import Advance, unreported

OWN_DISTANCE = 0.5
"""How far apart two friends of one region are taken to live, as a share of the distance of two random residents."""
UNSEEN_POWER, UNSEEN_SCALE = 1.3, 0.96
"""The centre of what `Splitter.allowance` gives under the joint model."""


@dataclass(frozen=True)
class Splitter:
    """Turns parameters into tie ends."""

    observed: Observed
    parts: tuple[PlacedFactor, ...]
    destinations: Destinations

    @classmethod
    def of(cls, observed: Observed, model: Model, imputed: Floats) -> Splitter:
        """`imputed` is the SCI of `observed.absent_pairs`.

        A model without social structure is measured as one with a factor per variable, whose distances are all 0.
        """
        unit, parts = model.unit, model.parts
        if not parts:
            apart = replace(model.options, factors=tuple((name,) for name in observed.variables))
            parts = place_factors(observed, apart, unit.geography, unit.rings, unit.middle)
        regions = len(observed.regions)
        tie_ends = np.zeros((regions, regions))
        for (first, second), sci in (
            ((observed.first, observed.second), observed.sci),
            (observed.absent_pairs, imputed),
        ):
            tie_ends[first, second] = unit.scale * sci * possible_pairs(unit.users, first, second)
        egos = np.arange(regions)[:, None]
        alters = (egos + np.arange(regions)) % regions
        destinations = Destinations(alters, (tie_ends + tie_ends.T)[egos, alters], unit.geography.between(egos, alters))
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

    def allowance(self, unseen: float) -> tuple[float, float]:
        """A power on the effect of composition on the ties inside regions, and a scale of the social distances.

        Totals cannot show how people and ties are spread inside a region. These two stand for that, at a standard
        normal `unseen`, with means and deviations that match the errors on simulated societies. The spread matters
        most under the joint model, and in regions so small that log(1 + km) is far from log(km).
        """
        power, scale = (UNSEEN_POWER, UNSEEN_SCALE) if self.parts[0].form.joint else (1.0, 1.0)
        km, ties = self.destinations.km[:, 0], self.destinations.ends[:, 0]
        smallness = float(np.average(1 / (1 + km), weights=ties + 1e-9))
        return power + (0.02 + 0.45 * smallness) * unseen, scale + 0.048 * unseen

    def ends(self, names: tuple[str, ...], parameters: Floats, unseen: float = 0.0) -> list[Floats]:
        """Per factor, [3 kinds, regions, groups, groups]. `unseen` is a draw's, and 0 for the estimate."""
        own = [parameters[part.rows(names)] for part in self.parts]
        ends = split_ties(self.parts, own, self.destinations.with_own_distance(OWN_DISTANCE), *self.allowance(unseen))
        observed = self.destinations.ends.sum()
        if not all(abs(found[0].sum() - observed) <= 0.02 * observed and np.isfinite(found).all() for found in ends):
            raise ConvergenceError(
                "The fit did not converge on usable social distances: they are so extreme that the ties between groups "
                "do not add up to the observed ones. Try priors='homophilous', or a smaller `prior_deviation`."
            )
        return ends

    def _drawn(self, draws: Draws, row: int) -> list[Floats]:
        """One draw's ends. If its distances are too extreme to measure, it is shrunk toward the estimate."""
        for share in 0.8 ** np.arange(10):
            with suppress(ConvergenceError):
                parameters = draws.estimate + share * (draws.values[row] - draws.estimate)
                return self.ends(draws.names, parameters, share * draws.unseen[row])
        return self.ends(draws.names, draws.estimate)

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
        reference = sample.ends(draws.names, draws.estimate)
        references = [self.pick(reference, variables) for variables in wanted]
        steps = [np.empty((len(draws.values), *found.shape), np.int16) for found in references]
        for row in range(len(draws.values)):
            drawn = sample._drawn(draws, row)
            for result, variables, found in zip(steps, wanted, references, strict=True):
                result[row] = log_steps(self.pick(drawn, variables), found)
            advance(1)
        return [TieEnds(self.pick(ends, variables), found) for variables, found in zip(wanted, steps, strict=True)]


def measured_draws(splitter: Splitter, draws: Draws) -> Draws:
    """The draws, with 0 for each social parameter that the model lacks."""
    absent = [name for part in splitter.parts for name in part.names if name not in draws.names]
    estimate, values = np.pad(draws.estimate, (0, len(absent))), np.pad(draws.values, ((0, 0), (0, len(absent))))
    return Draws((*draws.names, *absent), estimate, values, draws.unseen)
