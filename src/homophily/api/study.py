"""`run_study`, its result `Study`, and `load_study`."""

from functools import cached_property
from pathlib import Path

import pandas as pd

from homophily.api._folders import study_tables
from homophily.api._folders.record import check_folder
from homophily.data.output import PathLike
from homophily.data.wording import counted
from homophily.study.national import National
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.options import whole

FILE_NAME = "study.nc"


class Study(National):
    """The inferred ties of many analysis units, as one whole.

    `segregation`, `mixing`, `decompose` and `local_segregation` take it as their source. For larger areas, give them
    `regions=study.tables()["regions"]`.
    """

    def __repr__(self) -> str:
        size = f"{counted(len(self.regions), 'region')} in {counted(len(self.manifest['units']), 'unit')}"
        return f"<Study of {', '.join(self.variables)} on {size}>"

    def limits(self) -> list[str]:
        """What the figures cover, and which regions or units are unmatched, merged or failed, as sentences."""
        return list(self.manifest["limits"])

    def failed(self) -> list[str]:
        """The units whose own fit failed. Their ties are split with the parameters pooled from the others."""
        return [unit["unit"] for unit in self.manifest["units"] if unit["status"] == "failed"]

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables of the study's folder, by the names of their files.

        Returns:
            `segregation` and `mixing` of the whole. `units`: each unit's status, and the indices within it. `local`:
            each region against the whole. `neighbourhoods`: the residential index around each region. `parameters`:
            the social parameters before and after pooling. `regions`: each one's unit and areas. Where there is
            something to list, also `decomposition` (by areas), `within_group`, `unmatched` and `usage`.
        """
        return {name: frame.copy() for name, frame in self._tables.items()}

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        return study_tables.tabulate(self, self.failed())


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
    from homophily.api._folders.study import check_not_overwritten, write_study
    from homophily.study.description import read_study
    from homophily.study.executors import open_executor
    from homophily.study.runner import conduct
    from homophily.study.steps import Steps

    if workers is not None and scheduler is not None:
        raise InputError("`workers` counts local processes. With a scheduler, the cluster's workers are used.")
    workers = None if workers is None else whole(workers, "`workers`", 1)
    description = read_study(path, None if rng is None else whole(rng, "`rng`", 0))
    folder = Path(out).expanduser()
    check_not_overwritten(folder, [Path(path).expanduser(), *description.input_files()])
    check_folder(folder)
    with open_executor(scheduler, workers) as submit:
        study = conduct(description, Steps(folder / "steps", submit), Study)
    write_study(study, folder)
    for sentence in study.limits():
        note(sentence)
    return study


def load_study(folder: PathLike) -> Study:
    """Open a study that `run_study` or `homophily study` finished, given its folder or its `study.nc`."""
    from homophily.study.storage import read

    path = Path(folder).expanduser()
    return read(path / FILE_NAME if path.is_dir() else path, Study)
