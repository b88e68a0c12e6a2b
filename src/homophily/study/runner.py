"""`run_study` and its stages: read the inputs, form the units, and infer their ties by one of two methods."""

from math import prod
from pathlib import Path

import numpy as np

from homophily.io.staging import PathLike, check_writable
from homophily.report.caveats.model import survey_caveats
from homophily.report.folders.claim import claim_folder
from homophily.study.description import StudyDescription, read_study
from homophily.study.ecological import run_ecological
from homophily.study.executors import open_executor
from homophily.study.individual import run_individual
from homophily.study.inputs import StudyInputs
from homophily.study.layout import StudyRegions, UnitLayout, lay_out
from homophily.study.manifest import manifest
from homophily.study.measurement import Targets
from homophily.study.reporting import study_files, write_study
from homophily.study.steps import Steps
from homophily.study.study import Study
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.options import whole
from homophily.support.wording import counted

MOST_DRAWN_CELLS = 2**27
"""The draws of one set of variables take two bytes a cell. A set that would pass this gets fewer draws."""
FEWEST_DRAWS = 20


def run_study(
    path: PathLike, *, out: PathLike, scheduler: str | None = None, workers: int | None = None, rng: int | None = None
) -> Study:
    """Fit every analysis unit of a study file, combine them, and measure the whole (geo paper 4.4 and 4.5).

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
    with claim_folder(folder, "study", study_files(description), [Path(path).expanduser(), *description.input_files()]):
        check_writable(folder / "steps")
        with open_executor(scheduler, workers) as submit:
            study = run_stages(description, Steps(folder / "steps", submit))
        write_study(study, folder)
    for sentence in study.limits():
        note(sentence)
    for reason in study.manifest["undetermined"].values():
        note(reason)
    for caveat in survey_caveats(study.manifest["diagnostics"]):
        note(f"{caveat.lead} {caveat.text}")
    return study


def run_stages(study: StudyDescription, steps: Steps) -> Study:
    """Run the steps that are not saved yet, and return the whole."""
    sources, places = StudyInputs(study, steps), StudyRegions.read(study)
    people = sources.people()
    study.models(people.population.variables, people.population.groups)  # Refuses a bad model before the long scan.
    layout = lay_out(sources, places, people)
    models, targets = study.models(layout.first.variables, layout.first.groups), _wanted(study, layout)
    run = run_ecological if study.model.is_ecological else run_individual
    outcome = run(study, steps, layout, models, targets)
    if steps.reused:
        note(f"Reused {counted(steps.reused, 'finished step')} from {steps.folder}.")
    return Study(layout.columns, outcome.measurements, manifest(sources, people, layout, models, targets, outcome))


def _wanted(study: StudyDescription, layout: UnitLayout) -> Targets:
    sets = study.measured_sets(layout.first.variables)
    cells = [3 * len(layout.areas) * prod(layout.first.sizes(names)) ** 2 for names in sets]
    draws = tuple(min(study.results.draws, max(MOST_DRAWN_CELLS // size, FEWEST_DRAWS)) for size in cells)
    whole = np.sum([unit.users.sum(axis=0) for unit in layout.units.values()], axis=0)
    return Targets(whole, tuple(sets), draws, study.results.placebos)
