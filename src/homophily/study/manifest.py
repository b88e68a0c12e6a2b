"""The manifest: what went into a study, what became of each unit, and what its figures cover."""

import json
import platform
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from homophily import __version__
from homophily.inference.fitting.posterior import UNINFORMED
from homophily.inference.model.options import ModelOptions
from homophily.report.caveats.study import StudyCoverage
from homophily.study.inputs import PeopleAndUsers, StudyInputs
from homophily.study.layout import UnitLayout
from homophily.study.pooling import Pool
from homophily.study.steps import Output
from homophily.study.storage import FORMAT
from homophily.study.tasks import Targets
from homophily.support.arrays import Floats

LIBRARIES = ("numpy", "scipy", "pandas", "jax", "jaxlib", "numpyro")
INFORMED_POOLED, INFORMED_ALONE = 0.2, 0.5
"""The least share of users in units that identify a variable. Pooling passes what those know on to the others."""


@dataclass(frozen=True)
class StudyRun:
    """How a study went. The dicts are by unit."""

    models: list[ModelOptions]
    targets: Targets
    alone: dict[str, Output]
    failed_alone: dict[str, Exception]
    pool: Pool
    pooling: bool
    measured: dict[str, Output]
    failed: dict[str, Exception]
    keys: dict[str, dict[str, str]]
    """By stage, and then by unit."""


def manifest(sources: StudyInputs, people: PeopleAndUsers, layout: UnitLayout, run: StudyRun) -> dict[str, Any]:
    """Plain values only. It holds no time or host, so that two runs of one study can be compared."""
    first, unmatched = layout.first, layout.unmatched
    versions = {"homophily": __version__, "python": platform.python_version()}
    ties = _ties(layout, run)
    content = {
        "format": FORMAT,
        "versions": versions | {name: version(name) for name in LIBRARIES},
        "seed": sources.description.seed,
        "inputs": [{"file": path, "sha256": digest} for path, digest in sources.hashes.items()],
        "study": json.loads(sources.description.model_dump_json()),
        "groups": {name: first.labels(name).tolist() for name in first.variables},
        "factorisations": [options.factors for options in run.models],
        "unidentified": list(_unidentified(layout, run)),
        "shares_of_ties": ties,
        "limits": _coverage(layout, people, run, ties, sources.description.results.draws).sentences(),
        "units": [_unit(name, layout, run) for name in layout.units],
        "unmatched": {"region": unmatched.regions, "reason": unmatched.reasons, "people": unmatched.people},
        "usage": people.usage,
        "parameters": list(_parameters(layout, run)),
    }
    return json.loads(json.dumps(content))


def is_identified(remaining: Floats, users: Floats, *, pooling: bool) -> bool:
    """Whether enough of the users live in units that identify a variable on their own.

    `remaining` [units] is the share of the prior variance that each first fit leaves. What the other units seem to
    know is not added up: it is of the size of their misfit, and many such slivers would pass for an estimate.
    """
    informed = users[remaining <= UNINFORMED].sum() / users.sum()
    return bool(informed >= (INFORMED_POOLED if pooling else INFORMED_ALONE))


def _unidentified(layout: UnitLayout, run: StudyRun) -> Iterator[str]:
    users = np.array([layout.units[name].users.sum() for name in run.alone])
    for variable in layout.first.variables:
        remaining = np.array([unit["remaining"][variable] for unit in run.alone.values()])
        if not is_identified(remaining, users, pooling=run.pooling):
            yield variable


def _ties(layout: UnitLayout, run: StudyRun) -> dict[str, float]:
    within = {name: float(layout.pairs_of(name).ties.sum()) for name in layout.units}
    ties = {
        "fitted": sum(within[name] for name in run.measured),
        "imputed": sum(unit["imputed"] for unit in run.measured.values()),
        "between_units": float(layout.between.ties.sum()),
        "failed_units": sum(within[name] for name in run.failed),
    }
    return {name: amount / sum(ties.values()) for name, amount in ties.items()}


def _areas(unit: str, layout: UnitLayout) -> list[str]:
    return sorted(set(layout.areas[layout.rows(unit)]))


def _unit(name: str, layout: UnitLayout, run: StudyRun) -> dict[str, Any]:
    unit, error = layout.units[name], run.failed.get(name) or run.failed_alone.get(name)
    return {
        "unit": name,
        "status": "failed" if name in run.failed else "pooled" if run.pooling else "fitted",
        "areas": ", ".join(_areas(name, layout)),
        "regions": len(unit.regions),
        "pairs": len(unit.sci),
        "users": float(unit.users.sum()),
        "stacking_weights": " ".join(f"{weight:.3f}" for weight in run.measured.get(name, {}).get("weights", [])),
        "error": "" if error is None else str(error) or type(error).__name__,
        "steps": {stage: keys[name] for stage, keys in run.keys.items() if name in keys},
    }


def _parameters(layout: UnitLayout, run: StudyRun) -> Iterator[dict[str, Any]]:
    """Rows without a unit are the pooled mean, and how much the units vary around it."""
    centre, between = run.pool.centre(), np.sqrt(np.diag(run.pool.variation))
    for row, parameter in enumerate(centre.names):
        whole = {"mean": centre.mean[row], "deviation": centre.covariance[row, row] ** 0.5}
        yield {"parameter": parameter, "unit": "", **whole, "between_units": between[row]}
        for name in layout.units:
            found = {"parameter": parameter, "unit": name}
            if final := run.measured.get(name):
                at = final["names"].index(parameter)
                found |= {"mean": final["mean"][at], "deviation": final["deviation"][at]}
            if alone := run.alone.get(name):
                variance = alone["covariance"][row, row] + alone["excess"][row, row]
                found |= {"mean_alone": alone["mean"][row], "deviation_alone": variance**0.5}
            yield found


def _coverage(
    layout: UnitLayout, people: PeopleAndUsers, run: StudyRun, ties: dict[str, float], draws: int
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
        failed_first=[name for name in run.failed_alone if name not in run.failed],
        failed_placebos=sum(unit["placebos_failed"] for unit in run.measured.values()),
        fewer_draws={
            names: count for names, count in zip(run.targets.sets, run.targets.draws, strict=True) if count < draws
        },
    )


def _unlinked(layout: UnitLayout) -> int:
    count, unit = len(layout.units), np.unique(layout.columns["unit"], return_inverse=True)[1]
    linked = np.eye(count, dtype=bool)
    linked[unit[layout.between.first], unit[layout.between.second]] = True
    return int(np.count_nonzero(~(linked | linked.T))) // 2
