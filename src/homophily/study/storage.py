"""`study.nc`: a finished study as NetCDF groups of plain arrays and JSON attributes. Nothing in it is pickled.

A change to what is written raises `FORMAT`, and `read` must go on opening every earlier one.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from homophily.inference.analysis.tie_ends import TieEnds
from homophily.io.netcdf import StoredFormat
from homophily.study.measurement import Measurement, Variables
from homophily.support.errors import InputError

FORMAT = 2
_STUDY = StoredFormat("study", "homophily_study_format", FORMAT)
_GUARDS_OF_FORMAT_1 = ["splines", "region_effects", "spatial_terms", "anchoring"]
"""What `guards = true` meant there."""


def write(
    path: Path, columns: dict[str, np.ndarray], measurements: dict[Variables, Measurement], manifest: dict[str, Any]
) -> None:
    """Write the regions at the root, and each measured set of variables under `measurement_N`."""
    about = {"manifest": manifest, "columns": list(columns), "measurements": list(measurements)}
    by_region = {f"column_{number}": ("region", values) for number, values in enumerate(columns.values())}
    groups = {"/": xr.Dataset(by_region, attrs={"about": json.dumps(about)})}
    cells = ("region", "ego", "alter")
    for number, measured in enumerate(measurements.values()):
        arrays: dict[str, Any] = {
            "users": (cells[:2], measured.users),
            "ends": (("kind", *cells), measured.ties.ends),
            "log_steps": (("draw", "kind", *cells), measured.ties.steps),
        }
        arrays |= {f"placebo_{name}": ((f"{name}_refit", *cells), ends) for name, ends in measured.placebos.items()}
        groups[f"measurement_{number}"] = xr.Dataset(arrays)
    _STUDY.write(path, groups)


def read(path: Path) -> tuple[dict[str, np.ndarray], dict[Variables, Measurement], dict[str, Any]]:
    """Open a saved study, whole."""
    if not path.exists():
        raise InputError(f"Cannot open {path}: no study has finished there.")
    with _STUDY.open(path) as tree:
        about = json.loads(tree.attrs["about"])
        if tree.attrs[_STUDY.attribute] == 1 and (model := about["manifest"]["study"]["model"])["guards"] is True:
            model["guards"] = list(_GUARDS_OF_FORMAT_1)
        columns = {name: _column(tree.dataset[f"column_{n}"].values) for n, name in enumerate(about["columns"])}
        sets = map(tuple, about["measurements"])
        measurements = {names: _measurement(tree[f"measurement_{n}"]) for n, names in enumerate(sets)}
    return columns, measurements, about["manifest"]


def _column(values: np.ndarray) -> np.ndarray:
    return values if values.dtype.kind == "f" else values.astype(object)


def _measurement(group: Any) -> Measurement:
    arrays = {name: array.values for name, array in group.data_vars.items()}
    placebos = {name.removeprefix("placebo_"): ends for name, ends in arrays.items() if name.startswith("placebo_")}
    return Measurement(arrays["users"], TieEnds(arrays["ends"], arrays["log_steps"]), placebos)
