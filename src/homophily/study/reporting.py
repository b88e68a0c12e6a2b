"""The folder that `homophily study` writes, and what a study puts in its report."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from homophily.inference.model.options import ModelOptions
from homophily.io.staging import Writers, write_files
from homophily.report.caveats.model import model_limits, survey_caveats
from homophily.report.caveats.study import study_caveats
from homophily.report.folders.claim import claim_folder
from homophily.report.folders.record import PAGE, RECORD, file_name, recorded_files
from homophily.report.pages.inferred import InferredReport, inferred_page
from homophily.report.pages.methods import model_method, odds_method, study_method
from homophily.report.pages.page import render
from homophily.study import storage
from homophily.study.description import StudyDescription
from homophily.study.study import STUDY_FILE, Study
from homophily.study.tables import foreseen_tables
from homophily.support.wording import counted

MANIFEST = "manifest.json"


def study_files(description: StudyDescription) -> list[str]:
    """The names of the files that a study is sure to write."""
    return [*(f"{name}.csv" for name in foreseen_tables(description)), MANIFEST, STUDY_FILE, PAGE, RECORD]


def write_study(study: Study, directory: Path) -> None:
    """Write the study, its tables and its report, all or none."""
    described, manifest = describe_study(study), json.dumps(study.manifest, indent=1, ensure_ascii=False) + "\n"
    more: Writers = {
        MANIFEST: partial(Path.write_bytes, data=manifest.encode()),
        STUDY_FILE: lambda path: storage.write(path, study.columns, study.measurements, study.manifest),
    }
    with claim_folder(directory, "study"):
        write_files(directory, recorded_files("study", described.tables, render(inferred_page(described)), more=more))


def describe_study(study: Study) -> InferredReport:
    """Add limits and settings to the study's tables."""
    tables, manifest = study.tables(), study.manifest
    units = counted(len(manifest["units"]), "analysis unit")
    options = ModelOptions(**manifest["study"].get("model", {}))
    limits = study_caveats(study.limits(), study.failed(), all_matched="unmatched" not in tables)
    limits += [*survey_caveats(manifest.get("diagnostics", {})), *model_limits(options.model, options.guards)]
    has_survey = bool(manifest["study"].get("survey"))
    if options.is_ecological:
        model = model_method(options.model, options.guards, options.method, options.mean_degree)
    else:
        model = model_method("any", options.guards, "laplace", options.mean_degree) + odds_method(survey=has_survey)
    method = study_method(
        model,
        len(manifest["units"]),
        pooled=options.is_ecological and any(unit["status"] == "pooled" for unit in manifest["units"]),
        placebos="placebo_shuffled" in tables["segregation"],
    )
    paths = {entry["file"] for entry in manifest["inputs"]}
    return InferredReport(
        scope=f"A study of {counted(len(study.regions), 'region')} in {units}. Ties between groups are inferred from "
        "the Social Connectedness Index.",
        tables={f"{name}.csv": frame for name, frame in tables.items()},
        limits=limits,
        method=method,
        settings=dict(_flattened(manifest["study"], "", paths)),
        places=tables["regions"][["region", "lat", "lon"]],
        regions_are=manifest.get("regions_are", ""),
        has_survey=has_survey,
        placebos_are_lower_ends=not options.is_ecological,
    )


def _flattened(value: Any, name: str, paths: set[str]) -> Iterator[tuple[str, str]]:
    """The study file's settings under their dotted names. Lists of recodes are too long for a page."""
    if isinstance(value, Mapping) and name.endswith((".recode", ".rename")):
        yield from [(name, "see manifest.json")] if value else []
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _flattened(item, f"{name}.{key}".lstrip("."), paths)
    elif isinstance(value, list) and any(isinstance(item, Mapping) for item in value):
        yield from _flattened(dict(enumerate(value, 1)), name, paths)
    elif value is not None and value != []:
        yield name, _text(value, paths)


def _text(value: Any, paths: set[str]) -> str:
    if isinstance(value, list):
        return ("; " if any(isinstance(item, list) for item in value) else ", ").join(_text(v, paths) for v in value)
    return file_name(value) if value in paths or Path(str(value)).is_absolute() else str(value)
