"""`Study`: the ties of all analysis units together, on one scale and at the composition of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from homophily.inference.analysis.tie_ends import INFERRED
from homophily.inference.model.options import ModelOptions
from homophily.io.staging import PathLike
from homophily.measures.core.pooling import sum_out
from homophily.measures.core.sigma import Kind, Sigma
from homophily.measures.sources.estimate import Estimate
from homophily.report.caveats.model import not_identified, too_alike
from homophily.report.folders.record import stored_file
from homophily.study.measurement import Measurement, Variables
from homophily.study.tables import study_tables
from homophily.support.arrays import Floats, Labels
from homophily.support.errors import InputError
from homophily.support.wording import counted, listing

STUDY_FILE = "study.nc"


@dataclass(eq=False, repr=False)
class Study(Estimate):
    """The inferred ties of many analysis units, as one whole.

    `segregation`, `mixing`, `decompose`, `local_mixing` and `local_segregation` take it as their source. For larger
    areas, give them `regions=study.tables()["regions"]`.
    """

    columns: dict[str, np.ndarray]
    """By region: `region`, `unit`, `lat`, `lon`, `users`, and the columns of larger areas."""
    measurements: dict[Variables, Measurement]
    manifest: dict[str, Any]
    """What `manifest.json` holds."""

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
            each region against the whole. `local_mixing`: each region's shares of friends. `neighbourhoods`: the
            residential index around each region. `parameters`: those of preference. `regions`: each one's unit and
            areas. Where there is something to list, also `decomposition` (by areas), `within_group`, `unmatched` and
            `usage`.
        """
        return {name: frame.copy() for name, frame in self._tables.items()}

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        return study_tables(self, pd.DataFrame(self.columns), self.manifest, self.failed())

    @property
    def variables(self) -> Variables:
        return tuple(self.manifest["groups"])

    @property
    def regions(self) -> Labels:
        return self.columns["region"]

    def groups(self, variable: str) -> Labels:
        return np.array(self.manifest["groups"][variable], dtype=object)

    def headcount(self) -> float:
        return float(self.columns["users"].sum())

    def why_unidentified(self, variables: Sequence[str], kind: Kind) -> str | None:
        lacking = [name for name in variables if name in self.manifest["unidentified"]]
        if not lacking or kind in ("geographical", "residential"):
            return None
        return not_identified(too_alike(lacking[0]))

    def why_undetermined(self, variables: Sequence[str], kind: Kind) -> str | None:
        ranges = self.manifest.get("undetermined", {}) if kind in ("total", "social") else {}
        return next((ranges[name] for name in variables if name in ranges), None)

    def reports_means(self) -> bool:
        return not ModelOptions(**self.manifest["study"].get("model", {})).is_ecological

    def users(self, variables: Sequence[str]) -> Floats:
        measured, sizes, order = self._stored(variables)
        return measured.users.reshape(-1, *sizes).transpose(0, *np.add(order, 1)).reshape(measured.users.shape)

    def tie_ends(self, variables: Sequence[str], kind: Kind) -> Floats:
        return self._reordered(self._stored(variables)[0].ties.ends[INFERRED.index(kind)], variables)

    def drawn_tie_ends(self, variables: Sequence[str], kind: Kind) -> Floats:
        return self._reordered(self._stored(variables)[0].ties.draws(INFERRED.index(kind)), variables)

    def total_tie_ends(self) -> float:
        return float(self.tie_ends(self.variables[:1], "total").sum())

    def placebos(self, variables: Sequence[str]) -> dict[str, Sigma]:
        found = self._stored(variables)[0].placebos
        return {
            name: self._sigma(self._reordered(ends, variables), variables, "social") for name, ends in found.items()
        }

    def _stored(self, variables: Sequence[str]) -> tuple[Measurement, list[int], list[int]]:
        """The measurement of these variables, their sizes in its order, and where each of them is in that order."""
        for stored, measured in self.measurements.items():
            if sorted(stored) == sorted(variables):
                return measured, [len(self.groups(name)) for name in stored], [stored.index(name) for name in variables]
        raise InputError(
            f"This study did not measure {' and '.join(variables)} together; it has "
            f"{listing(map(' x '.join, self.measurements), 20)}. Name a pair under `results.within_group` and rerun."
        )

    def _reordered(self, ends: Floats, variables: Sequence[str]) -> Floats:
        return ends if tuple(variables) in self.measurements else sum_out(ends, *self._stored(variables)[1:])


def load_study(folder: PathLike) -> Study:
    """Open a study that `run_study` or `homophily study` finished, given its folder or its `study.nc`."""
    from homophily.study.storage import read

    return Study(*read(stored_file(Path(folder).expanduser(), STUDY_FILE, "study")))
