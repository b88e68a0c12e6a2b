"""What one analysis unit's SCI says of preference: its resemblance, in the real and in made-up compositions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from homophily.inference.analysis.placebos import PLACEBOS
from homophily.inference.fitting.mode import FINE, ROUGH, Mode, Tolerance
from homophily.inference.fitting.runtime import refits_at_once
from homophily.inference.fitting.stages import continue_from, fit_geography
from homophily.inference.individual.affinity import Resemblance
from homophily.inference.model.log_mean import build_model
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.unit import Unit
from homophily.inference.space.observed import Observed
from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError
from homophily.support.threads import in_threads


@dataclass(frozen=True)
class PlaceboEvidence:
    """One made-up composition."""

    kind: str
    users: Floats
    resemblance: Resemblance | None
    """None if its fit did not converge."""


@dataclass(frozen=True)
class UnitEvidence:
    """One unit."""

    observed: Observed
    resemblance: Resemblance | None = None
    """None if the unit has no fit."""
    placebos: Sequence[PlaceboEvidence] = ()


def gather_evidence(
    observed: Observed, options: ModelOptions, unit: Unit, placebos: int, rng: np.random.Generator
) -> tuple[Mode, UnitEvidence]:
    """Fit geography and resemblance, with no term of preference. `placebos` is the number of each kind."""
    options = replace(options, model="any")
    baseline = fit_geography(observed, options, unit)

    def fit(composed: Observed, tolerance: Tolerance) -> Mode:
        return continue_from(baseline.mode, build_model(composed, options, unit, baseline.known), tolerance)

    def placebo(job: tuple[str, np.random.Generator]) -> PlaceboEvidence:
        fake = PLACEBOS[job[0]](observed, job[1])
        try:
            return PlaceboEvidence(job[0], fake.users, Resemblance.of(fit(fake, ROUGH)))
        except ConvergenceError:
            return PlaceboEvidence(job[0], fake.users, None)

    mode, kinds = fit(observed, FINE), list(PLACEBOS) * placebos
    refits = in_threads(placebo, zip(kinds, rng.spawn(len(kinds)), strict=True), refits_at_once(mode.model.size))
    return mode, UnitEvidence(observed, Resemblance.of(mode), refits)
