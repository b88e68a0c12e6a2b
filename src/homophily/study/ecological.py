"""The geo paper's study (4.4 and 4.5): fit each unit alone, pool, refit and measure, and put the whole together."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from homophily.inference.analysis.model_fit import Draws
from homophily.inference.fitting.posterior import UNINFORMED
from homophily.inference.model.gaussian import Gaussian, balanced_normal
from homophily.inference.model.options import ModelOptions
from homophily.study import tasks
from homophily.study.assembly import join_units
from homophily.study.between import PairVolumes, measure_between
from homophily.study.description import StudyDescription
from homophily.study.layout import UnitLayout
from homophily.study.measurement import Targets
from homophily.study.outcome import Outcome, check_failures
from homophily.study.pooling import Evidence, Pool, discount, fit_pool
from homophily.study.steps import Output, Steps
from homophily.study.tasks import PooledPrior
from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError

INFORMED_POOLED, INFORMED_ALONE = 0.2, 0.5
"""The least share of users in units that identify a variable. Pooling passes what those know on to the others."""


@dataclass(frozen=True)
class _Pooled:
    """The first stage's outcome."""

    pool: Pool
    evidence: dict[str, Evidence]
    """By unit, in the order of the pool."""
    errors: Floats
    """[draws, parameters]: of the pooled mean. Every unit sees the same."""

    def borrowed(self, unit: str) -> PooledPrior:
        row = list(self.evidence).index(unit) if unit in self.evidence else None
        prior = self.pool.prior_for(row)
        trust = None if row is None else discount(self.pool.prior, self.evidence[unit], prior)
        return PooledPrior(prior, self.errors @ self.pool.leaning(row).T, trust)


def run_ecological(
    study: StudyDescription, steps: Steps, layout: UnitLayout, models: list[ModelOptions], targets: Targets
) -> Outcome:
    """Take the SCI alone to show preference."""
    order, first_stage = layout.largest_first(), replace(models[0], method="laplace")
    arguments: dict[str, tuple[Any, ...]] = {name: (layout.units[name], first_stage) for name in order}
    alone, failed_alone = steps.each("fit", tasks.fit_alone, arguments)
    check_failures(alone, failed_alone)
    pooled = _pool(alone, max(targets.draws), study)

    pooling = study.units.pooling and len(order) > 1
    for name in order:
        borrowed, seed = pooled.borrowed(name) if pooling else None, study.stream("refit", name)
        arguments[name] = layout.units[name], layout.areas_of(name), models, borrowed, targets, seed
    measured, failed = steps.each("refit", tasks.fit_and_measure, arguments)
    check_failures(measured, failed)

    rest = _measure_rest(steps, layout, models, targets, alone, measured, pooled, study)
    parts = [(layout.rows(name), output) for name, output in measured.items()]
    return Outcome(
        measurements=join_units(layout, targets, parts, rest, study.model.mean_degree),
        parameters=list(_parameters(layout, pooled.pool, alone, measured)),
        pooled=pooling,
        weights={name: unit["weights"] for name, unit in measured.items()},
        imputed=sum(unit["imputed"] for unit in measured.values()),
        failed=failed,
        failed_placebos=sum(unit["placebos_failed"] for unit in measured.values()),
        failed_first=failed_alone,
        shrunk_draws=max(part["shrunk"] for part in (*measured.values(), rest) if part),
        unidentified=list(_unidentified(layout, alone, pooling=pooling)),
    )


def _pool(alone: dict[str, Output], draws: int, study: StudyDescription) -> _Pooled:
    example = next(iter(alone.values()))
    prior = Gaussian(tuple(example["names"]), np.zeros(len(example["names"])), example["prior"])
    evidence = {name: Evidence(unit["mean"], unit["covariance"], unit["excess"]) for name, unit in alone.items()}
    fitted = fit_pool(prior, list(evidence.values()))
    errors = balanced_normal(fitted.centre().covariance, draws, np.random.default_rng(study.stream("pool")))
    return _Pooled(fitted, evidence, errors)


def _measure_rest(
    steps: Steps,
    layout: UnitLayout,
    models: list[ModelOptions],
    targets: Targets,
    alone: dict[str, Output],
    measured: dict[str, Output],
    pooled: _Pooled,
    study: StudyDescription,
) -> Output | None:
    """The ties between units and in those that failed, under the other units' mean parameters."""
    failed = [name for name in layout.units if name not in measured]
    parts = [vars(pairs).values() for pairs in (layout.between, *map(layout.pairs_of, failed))]
    pairs = PairVolumes(*map(np.concatenate, zip(*parts, strict=True)))
    if not pairs.ties.any():
        return None
    users = {name: unit.users.sum() for name, unit in layout.units.items()}
    estimate = np.average([unit["estimate"] for unit in measured.values()], 0, [users[name] for name in measured])
    middle = np.average([unit["middle"] for unit in alone.values()], 0, [users[name] for name in alone])
    names, rng = tuple(next(iter(measured.values()))["names"]), np.random.default_rng(study.stream("between"))
    errors = pooled.errors + balanced_normal(pooled.pool.variation, len(pooled.errors), rng)
    values = np.tile(estimate, (len(errors), 1))
    values[:, [names.index(name) for name in pooled.pool.prior.names]] += errors
    draws = Draws(names, estimate, values)
    arguments = list(layout.units.values()), pairs, models, draws, float(middle), targets
    done, error = steps.each("between", measure_between, {"": arguments})
    if error:
        raise ConvergenceError(f"The ties outside the units' fits could not be measured: {error['']}. Run it again.")
    return done[""]


def is_identified(remaining: Floats, users: Floats, *, pooling: bool) -> bool:
    """Whether enough of the users live in units that identify a variable on their own.

    `remaining` [units] is the share of the prior variance that each first fit leaves. What the other units seem to
    know is not added up: it is of the size of their misfit, and many such slivers would pass for an estimate.
    """
    informed = users[remaining <= UNINFORMED].sum() / users.sum()
    return bool(informed >= (INFORMED_POOLED if pooling else INFORMED_ALONE))


def _unidentified(layout: UnitLayout, alone: dict[str, Output], *, pooling: bool) -> Iterator[str]:
    users = np.array([layout.units[name].users.sum() for name in alone])
    for variable in layout.first.variables:
        remaining = np.array([unit["remaining"][variable] for unit in alone.values()])
        if not is_identified(remaining, users, pooling=pooling):
            yield variable


def _parameters(
    layout: UnitLayout, pool: Pool, first: dict[str, Output], measured: dict[str, Output]
) -> Iterator[dict[str, Any]]:
    """Rows without a unit are the pooled mean, and how much the units vary around it."""
    centre, between = pool.centre(), np.sqrt(np.diag(pool.variation))
    for row, parameter in enumerate(centre.names):
        whole = {"mean": centre.mean[row], "deviation": centre.covariance[row, row] ** 0.5}
        yield {"parameter": parameter, "unit": "", **whole, "between_units": between[row]}
        for name in layout.units:
            found = {"parameter": parameter, "unit": name}
            if final := measured.get(name):
                at = final["names"].index(parameter)
                found |= {"mean": final["mean"][at], "deviation": final["deviation"][at]}
            if alone := first.get(name):
                variance = alone["covariance"][row, row] + alone["excess"][row, row]
                found |= {"mean_alone": alone["mean"][row], "deviation_alone": variance**0.5}
            yield found
