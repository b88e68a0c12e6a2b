"""Hamiltonian Monte Carlo for a few dozen parameters whose density and gradient are plain NumPy.

With NumPyro's NUTS on the same density, `platform_usage` takes three to five times as long; see
`benchmarks/numpyro_usage.py`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from homophily.support.arrays import Floats

_ACCEPTANCE = 0.8
_MOST_STEPS = 40


@dataclass
class Chain[Extra]:
    """A chain's state.

    Attributes:
        density: Gives a position's log density, its gradient, and whatever else is to be kept of each draw.
        position: [H].
        covariance: [H, H] a guess at the target's, which the moves are scaled by.
        step: The size of a leapfrog step, in the guess's standard deviations.
    """

    density: Callable[[Floats], tuple[float, Floats, Extra]]
    position: Floats
    covariance: Floats
    step: float = 0.3

    def draws(self, number: int, rng: np.random.Generator, *, tune: bool = False) -> Iterator[Extra]:
        """Move `number` times. With `tune`, the step adapts, and the draws are only for warming up."""
        basis = np.linalg.cholesky(self.covariance)
        current = self.density(self.position)
        for done in range(number):
            momentum = rng.standard_normal(len(self.position))
            energy = momentum @ momentum / 2 - current[0]
            position, proposed = self.position, current
            # Varying both keeps the chain from resonating, and lets it out of narrow places.
            step, length = self.step * rng.uniform(0.6, 1.2), rng.uniform(1.2, 2.8)
            for _ in range(min(_MOST_STEPS, int(np.ceil(length / step)))):
                momentum = momentum + step / 2 * (proposed[1] @ basis)
                position = position + step * (basis @ momentum)
                proposed = self.density(position)
                if not np.isfinite(proposed[0]):
                    break
                momentum = momentum + step / 2 * (proposed[1] @ basis)
            chance = np.exp(np.minimum(0.0, energy - momentum @ momentum / 2 + proposed[0]))
            if rng.random() < chance:
                self.position, current = position, proposed
            if tune:
                self.step = min(1.0, self.step * np.exp((chance - _ACCEPTANCE) / np.sqrt(done + 2)))
            yield current[2]
