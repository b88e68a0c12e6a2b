"""Place affinity: the contextual effect that stands between the SCI and preference (Wakefield 2004).

    a unit's resemblance in a trait = what preference implies + the trait's affinity + the unit's own + noise

The trait's affinity is common to all units, so more units do not average it away. Only resemblance informs preference:
the finer shape of a pair's mean differs between models by less than real counts differ from them all.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtrc

from homophily.inference.fitting.mode import Mode
from homophily.inference.fitting.sandwich import sandwich_excess
from homophily.inference.individual.odds import Inhabitants, OddsPrior
from homophily.inference.individual.split import Sides
from homophily.inference.model.gaussian import balanced_normal
from homophily.inference.model.resemblance import RESEMBLANCE, traits_of
from homophily.inference.space.observed import Places
from homophily.support.arrays import Floats

AFFINITY_MEAN, AFFINITY_TRAIT_SD, AFFINITY_UNIT_SD = 0.035, 0.02, 0.05
"""The prior, from US counties; docs/trust.md has the measurement."""
COMPARED_REGIONS = 48
"""What preference implies is taken from all pairs among so many of a unit's regions."""
ASSIMILATIONS = 4


@dataclass(frozen=True)
class Resemblance:
    """What one unit's SCI says: the coefficient of each of its `Traits`."""

    mean: Floats
    covariance: Floats
    """Allowing for dependence among pairs."""

    @classmethod
    def of(cls, mode: Mode) -> Resemblance:
        """From a fit that has no term of preference."""
        block = mode.model.blocks.terms[RESEMBLANCE]
        return cls(mode.parameters[block], mode.columns(block)[block] + sandwich_excess(mode, block))


class ResemblanceLikelihood:
    """The resemblance of some units, given by their number as their regions and what their SCI says."""

    def __init__(self, prior: OddsPrior, units: Mapping[int, tuple[Places, Resemblance]]) -> None:
        self.prior, self._projections, sampled, groups = prior, [], [], []
        for number, (places, _) in units.items():
            traits = traits_of(places)
            order = np.argsort(traits.values[:, 0])
            rows = order[np.linspace(0, len(order) - 1, COMPARED_REGIONS).round().astype(int)]
            centred = traits.values[rows] - traits.values[rows].mean(axis=0)
            self._projections.append(
                np.linalg.pinv((centred[:, None] * centred).reshape(len(rows) ** 2, -1), rtol=1e-6)
            )
            sampled.append(prior.model.inhabitants(places, number).take(rows))
            groups.append(traits.group)
        self._inhabitants, self.group = Inhabitants.joined(sampled), np.concatenate(groups)
        self.observed = np.concatenate([found.mean for _, found in units.values()])
        self.noise = block_diag(*(found.covariance for _, found in units.values()))
        self.noise += AFFINITY_UNIT_SD**2 * np.eye(len(self.noise))
        self.noise += AFFINITY_TRAIT_SD**2 * (self.group[:, None] == self.group)

    def implied(self, parameters: Floats) -> Floats:
        """[traits of each unit]: the resemblance that preference alone would give."""
        model, logs = self.prior.model, np.zeros(1)
        for own, shares in zip(
            model.propensities(parameters, self._inhabitants, reach=1), self._inhabitants.shares, strict=True
        ):
            sides = Sides(own, shares)
            ego, alter = (
                side.reshape(len(self._projections), COMPARED_REGIONS, -1) for side in (sides.ego, sides.alter)
            )
            logs = logs + np.log(ego @ alter.mT)
        return np.concatenate([own @ pairs.ravel() for own, pairs in zip(self._projections, logs, strict=True)])

    def expected(self, normals: Floats) -> Floats:
        """[draws, traits of each unit], with the mean affinity."""
        return AFFINITY_MEAN + np.array([self.implied(row) for row in self.prior.parameters(normals)])

    def surprise(self, normals: Floats) -> dict[str, float]:
        """By variable, the chance of a resemblance as far from what these draws predict as the observed one."""
        places, expected = self.prior.model.places, self.expected(normals)
        variable = np.repeat(places.variables, places.sizes(places.variables))[self.group]
        gap, covariance = self.observed - expected.mean(axis=0), self.noise + np.atleast_2d(np.cov(expected.T))
        found = {}
        for name in places.variables:
            own = variable == name
            found[name] = float(chdtrc(own.sum(), gap[own] @ np.linalg.solve(covariance[np.ix_(own, own)], gap[own])))
        return found


def assimilate(likelihood: ResemblanceLikelihood, normals: Floats, rng: np.random.Generator) -> Floats:
    """Move draws [draws, size] to the posterior, by the ensemble smoother of Emerick and Reynolds (2013).

    It takes the data `ASSIMILATIONS` times, each with that many times their noise, so each step is nearly linear.
    """
    noise = ASSIMILATIONS * likelihood.noise
    for _ in range(ASSIMILATIONS):
        expected = likelihood.expected(normals)
        moved, predicted = ((own - own.mean(axis=0)) / np.sqrt(len(own) - 1) for own in (normals, expected))
        gain = np.linalg.solve(predicted.T @ predicted + noise, predicted.T @ moved)
        normals = normals + (likelihood.observed + balanced_normal(noise, len(normals), rng) - expected) @ gain
    return normals
