"""What a study puts in its report."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from homophily.api._folders.model_words import PLACEBOS, model_limits, model_method
from homophily.api._folders.record import file_name
from homophily.api.study import Study
from homophily.data.wording import counted, listing
from homophily.inference.settings import GUARDS
from homophily.report.inferred_page import Inferred
from homophily.report.page import Statement
from homophily.study.description import ModelDescription


def describe_study(study: Study) -> Inferred:
    """Add limits and settings to the study's tables."""
    tables, manifest = study.tables(), study.manifest
    units = counted(len(manifest["units"]), "analysis unit")
    limits = [Statement("Coverage.", " ".join(study.limits()))]
    if study.failed():
        text = f"Parameters pooled from the others stand in for {listing(study.failed(), 20)}."
        limits.append(Statement(f"The fit of {counted(len(study.failed()), 'unit')} failed.", text, grave=True))
    if "unmatched" not in tables:
        limits.append(Statement("Unmatched regions.", "Every region matched."))
    model = {name: field.default for name, field in ModelDescription.model_fields.items()} | manifest["study"].get(
        "model", {}
    )
    guards = GUARDS if model["guards"] is True else model["guards"] or ()
    limits += model_limits(model["model"], guards)
    pooled = any(unit["status"] == "pooled" for unit in manifest["units"])
    method = (
        f"{model_method(model['model'], guards, model['method'], model['mean_degree'])} The model was fitted "
        f"separately in {units}. "
        + "Each unit was then refitted with a prior pooled from the others. "
        * pooled
        + "Each pair's observed friendships were divided among pairs of groups, and all units were measured together, "
        "on one scale and with the group shares of the whole. Intervals are 95% intervals from posterior draws."
        + PLACEBOS
        * ("placebo_shuffled" in tables["segregation"])
    )
    paths = {entry["file"] for entry in manifest["inputs"]}
    return Inferred(
        scope=f"A study of {counted(len(study.regions), 'region')} in {units}. Ties between groups are inferred from "
        "the Social Connectedness Index.",
        tables={f"{name}.csv": frame for name, frame in tables.items()},
        limits=limits,
        method=method,
        settings=dict(_flattened(manifest["study"], "", paths)),
        places=tables["regions"][["region", "lat", "lon"]],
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
