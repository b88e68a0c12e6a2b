"""Refits on placebo compositions, side by side on threads."""

import numpy as np

from homophily.inference.dependence import excess_covariance
from homophily.inference.fitting import Baseline, fit_groups
from homophily.inference.measuring import Splitter
from homophily.inference.mode import ROUGH
from homophily.inference.placebos import PLACEBOS
from homophily.inference.posterior import leading_gaussian, point_estimate
from homophily.inference.result import Placebo
from homophily.inference.runtime import LARGE_MATRIX
from homophily.inference.settings import Settings
from homophily.inference.ties import INFERRED
from homophily.support.arrays import Floats
from homophily.support.compiled import in_threads
from homophily.support.errors import ConvergenceError
from homophily.support.feedback import Advance


def refit_placebos(
    real: Splitter, settings: Settings, baseline: Baseline, count: int, rng: np.random.Generator, advance: Advance
) -> tuple[dict[str, dict[str, Placebo]], int]:
    """`count` placebos of each type, by variable and type, and how many of them did not converge."""
    observed = real.observed

    def refit(kind: str, stream: np.random.Generator) -> dict[str, tuple[Floats, Floats]] | None:
        fake = PLACEBOS[kind](observed, stream)
        try:
            mode = fit_groups(fake, settings, baseline, accuracy=ROUGH)
            known = leading_gaussian(mode).widen(excess_covariance(mode))
            splitter = Splitter(fake, mode.model.parts, real.destinations)
            ends = splitter.ends(known.names, point_estimate(mode.model, known))
        except ConvergenceError:
            return None
        finally:
            advance(1)
        return {name: _social(splitter, ends, name) for name in observed.variables}

    kinds = list(PLACEBOS) * (count if settings.factors else 0)
    # A large model keeps the cores busy by itself, and several would multiply its memory.
    most = 1 if baseline.mode.model.size >= LARGE_MATRIX else 4
    refits = in_threads(lambda job: refit(*job), zip(kinds, rng.spawn(len(kinds)), strict=True), most)
    found: dict[str, dict[str, Placebo]] = {name: {} for name in observed.variables}
    for kind in PLACEBOS:
        done = [result for made, result in zip(kinds, refits, strict=True) if made == kind and result]
        for name in observed.variables if done else ():
            found[name][kind] = Placebo(*map(np.array, zip(*(result[name] for result in done), strict=True)))
    return found, sum(result is None for result in refits)


def _social(splitter: Splitter, ends: list[Floats], variable: str) -> tuple[Floats, Floats]:
    whole = splitter.observed.margin(splitter.observed.users, [variable]).sum(axis=0)
    return splitter.pick(ends, [variable])[INFERRED.index("social")], whole / whole.sum()
