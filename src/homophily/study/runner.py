"""`run_study` and its stages: read, fit each unit alone, pool, refit and measure, and put the whole together."""

import zlib
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import ndtri

from homophily.inference.analysis.model_fit import Draws
from homophily.inference.model.gaussian import Gaussian, balanced_normal
from homophily.inference.model.options import ModelOptions
from homophily.io.output import PathLike
from homophily.report.folders.record import check_folder
from homophily.study import tasks
from homophily.study.assembly import join_units
from homophily.study.between import PairVolumes, measure_between
from homophily.study.description import StudyDescription, read_study
from homophily.study.executors import open_executor
from homophily.study.inputs import StudyInputs
from homophily.study.layout import StudyRegions, UnitLayout, lay_out
from homophily.study.manifest import StudyRun, manifest
from homophily.study.pooling import Evidence, Pool, discount, fit_pool
from homophily.study.reporting import check_not_overwritten, write_study
from homophily.study.steps import Output, Steps
from homophily.study.study import Study
from homophily.study.tasks import PooledPrior, Targets
from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError, InputError
from homophily.support.feedback import note
from homophily.support.options import whole
from homophily.support.wording import counted

MOST_DRAWN_CELLS = 2**27
"""The draws of one set of variables take two bytes a cell. A set that would pass this gets fewer draws."""
FEWEST_DRAWS = 20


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


def run_study(
    path: PathLike, *, out: PathLike, scheduler: str | None = None, workers: int | None = None, rng: int | None = None
) -> Study:
    """Fit every analysis unit of a study file, pool them, and measure the whole (geo paper 4.4 and 4.5).

    Args:
        path: The study file, in TOML.
        out: The folder for the results. Finished steps are kept in it, so a rerun does only what is missing or changed.
        scheduler: The address of a Dask scheduler to run the fits on. By default they run in local processes.
        workers: How many local processes; by default one per core, up to 8.
        rng: A seed, in place of the study file's.

    Raises:
        InputError: if the study file or an input cannot be used.
        ConvergenceError: if no unit can be fitted. If only some fail, `Study.failed` names them.
    """
    if workers is not None and scheduler is not None:
        raise InputError("`workers` counts local processes. With a scheduler, the cluster's workers are used.")
    workers = None if workers is None else whole(workers, "`workers`", 1)
    description = read_study(path, None if rng is None else whole(rng, "`rng`", 0))
    folder = Path(out).expanduser()
    check_not_overwritten(folder, [Path(path).expanduser(), *description.input_files()])
    check_folder(folder)
    with open_executor(scheduler, workers) as submit:
        study = run_stages(description, Steps(folder / "steps", submit))
    write_study(study, folder)
    for sentence in study.limits():
        note(sentence)
    return study


def run_stages(study: StudyDescription, steps: Steps) -> Study:
    """Run the steps that are not saved yet, and return the whole."""
    sources, places = StudyInputs(study, steps), StudyRegions.read(study)
    people = sources.people()
    study.models(people.population.variables, people.population.groups)  # Refuses a bad model before the long scan.
    layout = lay_out(sources, places, people)
    models = study.models(layout.first.variables, layout.first.groups)
    targets = _wanted(study, layout)
    # The largest units start first, so that no worker is left with one at the end.
    order = sorted(layout.units, key=lambda name: -len(layout.units[name].sci))

    first_stage = replace(models[0], method="laplace")
    arguments: dict[str, tuple[Any, ...]] = {name: (layout.units[name], first_stage) for name in order}
    alone, failed_alone = steps.each("fit", tasks.fit_alone, arguments)
    _check_failures(alone, failed_alone)
    pooled = _pool(alone, max(targets.draws), study)

    pooling = study.units.pooling and len(order) > 1
    for name in order:
        areas = np.unique(layout.areas[layout.rows(name)], return_inverse=True)[1]
        borrowed = pooled.borrowed(name) if pooling else None
        arguments[name] = layout.units[name], areas, models, borrowed, targets, _seed(study, "refit", name)
    measured, failed = steps.each("refit", tasks.fit_and_measure, arguments)
    _check_failures(measured, failed)

    rest = _measure_rest(steps, layout, models, targets, alone, measured, pooled, study)
    if steps.reused:
        note(f"Reused {counted(steps.reused, 'finished step')} from {steps.folder}.")
    run = StudyRun(models, targets, alone, failed_alone, pooled.pool, pooling, measured, failed, steps.record)
    measurements = join_units(layout, targets, measured, rest, study.model.mean_degree)
    return Study(layout.columns, measurements, manifest(sources, people, layout, run))


def _seed(study: StudyDescription, stage: str, unit: str = "") -> list[int]:
    """A stream that depends on neither the other units nor the order of work."""
    return [study.seed, zlib.crc32(stage.encode()), zlib.crc32(unit.encode())]


def _wanted(study: StudyDescription, layout: UnitLayout) -> Targets:
    sets = study.measured_sets(layout.first.variables)
    cells = [3 * len(layout.areas) * prod(layout.first.sizes(names)) ** 2 for names in sets]
    draws = tuple(min(study.results.draws, max(MOST_DRAWN_CELLS // size, FEWEST_DRAWS)) for size in cells)
    ranks = np.random.default_rng(_seed(study, "own distance")).permutation(max(draws))
    whole = np.sum([unit.users.sum(axis=0) for unit in layout.units.values()], axis=0)
    return Targets(whole, tuple(sets), draws, ndtri((ranks + 0.5) / len(ranks)), study.results.placebos)


def _check_failures(done: dict[str, Output], failed: dict[str, Exception]) -> None:
    """Stop if nothing is left, or if several units refuse their input: then it is likely wrong in the others too."""
    refused = [name for name, error in failed.items() if isinstance(error, InputError)]
    if done and len(refused) < 2:
        return
    name = (refused or list(failed))[0]
    start = f"{counted(len(refused), 'unit')} cannot be used" if done else "No unit could be fitted"
    kind = InputError if isinstance(failed[name], ValueError) else ConvergenceError
    raise kind(f"{start}. In {name!r}: {str(failed[name]).rstrip('.')}.")


def _pool(alone: dict[str, Output], draws: int, study: StudyDescription) -> _Pooled:
    example = next(iter(alone.values()))
    prior = Gaussian(tuple(example["names"]), np.zeros(len(example["names"])), example["prior"])
    evidence = {name: Evidence(unit["mean"], unit["covariance"], unit["excess"]) for name, unit in alone.items()}
    fitted = fit_pool(prior, list(evidence.values()))
    errors = balanced_normal(fitted.centre().covariance, draws, np.random.default_rng(_seed(study, "pool")))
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
    names, rng = tuple(next(iter(measured.values()))["names"]), np.random.default_rng(_seed(study, "between"))
    errors = pooled.errors + balanced_normal(pooled.pool.variation, len(pooled.errors), rng)
    values = np.tile(estimate, (len(errors), 1))
    values[:, [names.index(name) for name in pooled.pool.prior.names]] += errors
    draws = Draws(names, estimate, values, np.zeros(0))
    arguments = list(layout.units.values()), pairs, models, draws, float(middle), targets
    done, error = steps.each("between", measure_between, {"": arguments})
    if error:
        raise ConvergenceError(f"The ties outside the units' fits could not be measured: {error['']}. Run it again.")
    return done[""]
