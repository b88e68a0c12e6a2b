"""The manifest: what went into a study, what became of each unit, and what its figures cover."""

import json
import platform
from importlib.metadata import version
from typing import Any

import numpy as np

from homophily import __version__
from homophily.inference.model.options import ModelOptions
from homophily.report.caveats.model import what_regions_are
from homophily.report.caveats.study import StudyCoverage
from homophily.study.inputs import PeopleAndUsers, StudyInputs
from homophily.study.layout import UnitLayout
from homophily.study.measurement import Targets, Variables
from homophily.study.outcome import Outcome
from homophily.study.storage import FORMAT

LIBRARIES = ("numpy", "scipy", "pandas", "jax", "jaxlib", "numpyro")


def manifest(
    sources: StudyInputs,
    people: PeopleAndUsers,
    layout: UnitLayout,
    models: list[ModelOptions],
    targets: Targets,
    run: Outcome,
) -> dict[str, Any]:
    """Plain values only. It holds no time or host, so that two runs of one study can be compared."""
    first, unmatched = layout.first, layout.unmatched
    versions = {"homophily": __version__, "python": platform.python_version()}
    ties, asked = _ties(layout, run), sources.description.results.draws
    fewer_draws = {names: count for names, count in zip(targets.sets, targets.draws, strict=True) if count < asked}
    area_km2 = np.concatenate([unit.area_km2[: len(unit.regions)] for unit in layout.units.values()])
    content = {
        "format": FORMAT,
        "versions": versions | {name: version(name) for name in LIBRARIES},
        "seed": sources.description.seed,
        "inputs": [{"file": path, "sha256": digest} for path, digest in sources.hashes.items()],
        "study": json.loads(sources.description.model_dump_json()),
        "groups": {name: first.labels(name).tolist() for name in first.variables},
        "factorisations": [options.factors for options in models],
        "unidentified": run.unidentified,
        "undetermined": run.undetermined,
        "diagnostics": run.diagnostics,
        "regions_are": what_regions_are(layout.columns["users"], area_km2, len(area_km2)),
        "shares_of_ties": ties,
        "limits": _coverage(layout, people, run, ties, fewer_draws).sentences(),
        "units": [_unit(name, layout, run, sources.steps.record) for name in layout.units],
        "unmatched": {"region": unmatched.regions, "reason": unmatched.reasons, "people": unmatched.people},
        "usage": people.usage,
        "parameters": run.parameters,
    }
    return json.loads(json.dumps(content))


def _ties(layout: UnitLayout, run: Outcome) -> dict[str, float]:
    within = {name: float(layout.pairs_of(name).ties.sum()) for name in layout.units}
    ties = {
        "fitted": sum(within[name] for name in run.weights),
        "imputed": run.imputed,
        "between_units": float(layout.between.ties.sum()),
        "failed_units": sum(within[name] for name in run.failed),
    }
    return {name: amount / sum(ties.values()) for name, amount in ties.items()}


def _areas(unit: str, layout: UnitLayout) -> list[str]:
    return sorted(set(layout.areas[layout.rows(unit)]))


def _unit(name: str, layout: UnitLayout, run: Outcome, steps: dict[str, dict[str, str]]) -> dict[str, Any]:
    unit, error = layout.units[name], run.failed.get(name) or run.failed_first.get(name)
    return {
        "unit": name,
        "status": "failed" if name in run.failed else "pooled" if run.pooled else "fitted",
        "areas": ", ".join(_areas(name, layout)),
        "regions": len(unit.regions),
        "pairs": len(unit.sci),
        "users": float(unit.users.sum()),
        "stacking_weights": " ".join(f"{weight:.3f}" for weight in run.weights.get(name, [])),
        "error": "" if error is None else str(error) or type(error).__name__,
        "steps": {stage: keys[name] for stage, keys in steps.items() if name in keys},
    }


def _coverage(
    layout: UnitLayout, people: PeopleAndUsers, run: Outcome, ties: dict[str, float], fewer_draws: dict[Variables, int]
) -> StudyCoverage:
    users = layout.columns["users"].sum()
    return StudyCoverage(
        regions=len(layout.areas),
        units=len(layout.units),
        users=users,
        everyone_is_a_user=people.users is None,
        share_between_units=ties["between_units"],
        sampled=layout.sampled,
        unlinked_pairs=_unlinked(layout),
        share_imputed=ties["imputed"],
        uncovered=layout.uncovered,
        unmatched=layout.unmatched,
        stalled=people.stalled,
        merged=[name for name in layout.units if len(_areas(name, layout)) > 1],
        failed={name: (layout.units[name].users.sum() / users, str(error)) for name, error in run.failed.items()},
        failed_first=[name for name in run.failed_first if name not in run.failed],
        failed_placebos=run.failed_placebos,
        shrunk_draws=run.shrunk_draws,
        fewer_draws=fewer_draws,
    )


def _unlinked(layout: UnitLayout) -> int:
    count, unit = len(layout.units), np.unique(layout.columns["unit"], return_inverse=True)[1]
    linked = np.eye(count, dtype=bool)
    linked[unit[layout.between.first], unit[layout.between.second]] = True
    return int(np.count_nonzero(~(linked | linked.T))) // 2
