"""Placebo tests: refits on made-up compositions, where the true `social` is 0 and what is found is misfit."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from homophily.data.geodesy import cartesian_km
from homophily.inference.analysis.model_fit import Placebo
from homophily.inference.analysis.splitter import Splitter
from homophily.inference.analysis.tie_ends import INFERRED
from homophily.inference.fitting.mode import ROUGH
from homophily.inference.fitting.runtime import refits_at_once
from homophily.inference.fitting.stages import Baseline, continue_from
from homophily.inference.model.log_mean import build_model
from homophily.inference.model.options import ModelOptions
from homophily.inference.space.observed import Observed, Places
from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError
from homophily.support.feedback import Advance
from homophily.support.random_fields import independent, smooth_fields
from homophily.support.threads import in_threads

SMOOTHNESS = 0.5
"""The correlation length of a smooth placebo, in root mean square distances from the unit's centre."""


def shuffled[P: Places](observed: P, rng: np.random.Generator) -> P:
    """Deal the regions' real compositions out again at random. Each region keeps its size."""
    order = rng.permutation(len(observed.regions))
    return _recompose(observed, observed.people[order], observed.users[order])


def smooth(observed: Observed, rng: np.random.Generator) -> Observed:
    """Draw compositions that vary as much as the real ones, but smoothly in space."""
    regions = len(observed.regions)
    points = cartesian_km(observed.lat[:regions], observed.lon[:regions])
    length = SMOOTHNESS * np.sqrt(points.var(axis=0).sum())
    shares = []
    for variable in observed.variables:
        logs = np.log(observed.margin(observed.users, [variable]) + 0.5)
        logs -= logs.mean(axis=1, keepdims=True)
        fields = smooth_fields(points, length, logs.shape[1], rng)
        shares.append(softmax(logs.mean(axis=0) + logs.std(axis=0) * fields, axis=1))
    joint = independent(shares)
    return _recompose(observed, joint, joint)


PLACEBOS: dict[str, Callable[[Observed, np.random.Generator], Observed]] = {"shuffled": shuffled, "smooth": smooth}


def _recompose[P: Places](observed: P, people: Floats, users: Floats) -> P:
    def resized(new: Floats, old: Floats) -> Floats:
        groups = tuple(range(1, new.ndim))
        return new / new.sum(axis=groups, keepdims=True) * old.sum(axis=groups, keepdims=True)

    regions = len(observed.regions)
    everyone = np.concatenate([resized(people, observed.people[:regions]), observed.people[regions:]])
    return replace(observed, people=everyone, users=resized(users, observed.users))


def refit_placebos(
    real: Splitter, options: ModelOptions, baseline: Baseline, count: int, rng: np.random.Generator, advance: Advance
) -> tuple[dict[str, dict[str, Placebo]], int]:
    """`count` placebos of each type, by variable and type, and how many of them did not converge."""
    observed = real.observed

    def refit(kind: str, stream: np.random.Generator) -> dict[str, tuple[Floats, Floats]] | None:
        fake = PLACEBOS[kind](observed, stream)
        try:
            mode = continue_from(baseline.mode, build_model(fake, options, baseline.unit, baseline.known), ROUGH)
            splitter = Splitter(fake, mode.model.parts, real.destinations)
            ends = splitter.ends(mode.gaussian.names, mode.gaussian.mean)
        except ConvergenceError:
            return None
        finally:
            advance(1)
        return {name: _social(splitter, ends, name) for name in observed.variables}

    kinds = list(PLACEBOS) * (count if options.factors else 0)
    most = refits_at_once(baseline.mode.model.size)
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
