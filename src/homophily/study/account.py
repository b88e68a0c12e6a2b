"""The manifest: what went into a study, what became of each unit, and what its figures cover."""

import json
import platform
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from homophily import __version__
from homophily.data.wording import counted, listing
from homophily.inference.posterior import UNINFORMED
from homophily.inference.settings import Settings
from homophily.study.layout import Layout
from homophily.study.pooling import Pool
from homophily.study.sources import People, Sources
from homophily.study.steps import Output
from homophily.study.storage import FORMAT
from homophily.study.tasks import Wanted
from homophily.support.arrays import Floats

LIBRARIES = ("numpy", "scipy", "pandas", "jax", "jaxlib", "numpyro")
INFORMED_POOLED, INFORMED_ALONE = 0.2, 0.5
"""The least share of users in units that identify a variable. Pooling passes what those know on to the others."""


@dataclass(frozen=True)
class Course:
    """How a study went. The dicts are by unit."""

    models: list[Settings]
    wanted: Wanted
    alone: dict[str, Output]
    failed_alone: dict[str, Exception]
    pool: Pool
    pooling: bool
    measured: dict[str, Output]
    failed: dict[str, Exception]
    keys: dict[str, dict[str, str]]
    """By stage, and then by unit."""


def manifest(sources: Sources, people: People, layout: Layout, course: Course) -> dict[str, Any]:
    """Plain values only. It holds no time or host, so that two runs of one study can be compared."""
    first, unmatched = layout.first, layout.unmatched
    versions = {"homophily": __version__, "python": platform.python_version()}
    ties = _ties(layout, course)
    content = {
        "format": FORMAT,
        "versions": versions | {name: version(name) for name in LIBRARIES},
        "seed": sources.description.seed,
        "inputs": [{"file": path, "sha256": digest} for path, digest in sources.hashes.items()],
        "study": json.loads(sources.description.model_dump_json()),
        "groups": {name: first.labels(name).tolist() for name in first.variables},
        "factorisations": [settings.factors for settings in course.models],
        "unidentified": list(_unidentified(layout, course)),
        "shares_of_ties": ties,
        "limits": [*_coverage(layout, people, ties), *_fitting(layout, course, sources.description.results.draws)],
        "units": [_unit(name, layout, course) for name in layout.units],
        "unmatched": {"region": unmatched.regions, "reason": unmatched.reasons, "people": unmatched.people},
        "usage": people.usage,
        "parameters": list(_parameters(layout, course)),
    }
    return json.loads(json.dumps(content))


def is_identified(remaining: Floats, users: Floats, *, pooling: bool) -> bool:
    """Whether enough of the users live in units that identify a variable on their own.

    `remaining` [units] is the share of the prior variance that each first fit leaves. What the other units seem to
    know is not added up: it is of the size of their misfit, and many such slivers would pass for an estimate.
    """
    informed = users[remaining <= UNINFORMED].sum() / users.sum()
    return bool(informed >= (INFORMED_POOLED if pooling else INFORMED_ALONE))


def _unidentified(layout: Layout, course: Course) -> Iterator[str]:
    users = np.array([layout.units[name].users.sum() for name in course.alone])
    for variable in layout.first.variables:
        remaining = np.array([unit["remaining"][variable] for unit in course.alone.values()])
        if not is_identified(remaining, users, pooling=course.pooling):
            yield variable


def _ties(layout: Layout, course: Course) -> dict[str, float]:
    within = {name: float(layout.pairs_of(name).ties.sum()) for name in layout.units}
    ties = {
        "fitted": sum(within[name] for name in course.measured),
        "imputed": sum(unit["imputed"] for unit in course.measured.values()),
        "between_units": float(layout.between.ties.sum()),
        "failed_units": sum(within[name] for name in course.failed),
    }
    return {name: amount / sum(ties.values()) for name, amount in ties.items()}


def _areas(unit: str, layout: Layout) -> list[str]:
    return sorted(set(layout.areas[layout.rows(unit)]))


def _unit(name: str, layout: Layout, course: Course) -> dict[str, Any]:
    unit, error = layout.units[name], course.failed.get(name) or course.failed_alone.get(name)
    return {
        "unit": name,
        "status": "failed" if name in course.failed else "pooled" if course.pooling else "fitted",
        "areas": ", ".join(_areas(name, layout)),
        "regions": len(unit.regions),
        "pairs": len(unit.sci),
        "users": float(unit.users.sum()),
        "stacking_weights": " ".join(f"{weight:.3f}" for weight in course.measured.get(name, {}).get("weights", [])),
        "error": "" if error is None else str(error) or type(error).__name__,
        "steps": {stage: keys[name] for stage, keys in course.keys.items() if name in keys},
    }


def _parameters(layout: Layout, course: Course) -> Iterator[dict[str, Any]]:
    """Rows without a unit are the pooled mean, and how much the units vary around it."""
    centre, between = course.pool.centre(), np.sqrt(np.diag(course.pool.variation))
    for row, parameter in enumerate(centre.names):
        whole = {"mean": centre.mean[row], "deviation": centre.covariance[row, row] ** 0.5}
        yield {"parameter": parameter, "unit": "", **whole, "between_units": between[row]}
        for name in layout.units:
            found = {"parameter": parameter, "unit": name}
            if final := course.measured.get(name):
                at = final["names"].index(parameter)
                found |= {"mean": final["mean"][at], "deviation": final["deviation"][at]}
            if alone := course.alone.get(name):
                variance = alone["covariance"][row, row] + alone["excess"][row, row]
                found |= {"mean_alone": alone["mean"][row], "deviation_alone": variance**0.5}
            yield found


def _coverage(layout: Layout, people: People, ties: dict[str, float]) -> Iterator[str]:
    who = "people, all taken to be users" if people.users is None else "users"
    size = f"{counted(len(layout.areas), 'region')} in {counted(len(layout.units), 'unit')}"
    yield f"The figures cover {size}, with {layout.columns['users'].sum():,.0f} {who}. Ties to others are left out."
    if ties["between_units"]:
        sample = " They are estimated from a sample of the pairs." if layout.sampled else ""
        yield (
            f"{ties['between_units']:.1%} of the ties are between units. No fit sees them, so they are split over "
            f"groups with the pooled parameters.{sample}"
        )
        if absent := _unlinked(layout):
            yield f"The SCI has no ties between {counted(absent, 'pair')} of units, so those are left out."
    elif len(layout.units) > 1:
        yield "The SCI has no pairs between units, so the figures describe the ties within units only."
    if ties["imputed"]:
        yield f"The SCI lacks some pairs within units. The model supplies their ties, {ties['imputed']:.2%} of all."
    if layout.uncovered:
        largest_first = sorted(layout.uncovered, key=layout.uncovered.__getitem__, reverse=True)
        yield (
            f"The SCI does not cover {sum(layout.uncovered.values()):,.0f} people, in {listing(largest_first)}. "
            "They count only as opportunities."
        )
    if layout.unmatched.regions:
        yield layout.unmatched.describe()
    if people.stalled:
        yield f"Raking did not converge in {counted(len(people.stalled), 'region')}: {listing(people.stalled)}."


def _unlinked(layout: Layout) -> int:
    count, unit = len(layout.units), np.unique(layout.columns["unit"], return_inverse=True)[1]
    linked = np.eye(count, dtype=bool)
    linked[unit[layout.between.first], unit[layout.between.second]] = True
    return int(np.count_nonzero(~(linked | linked.T))) // 2


def _fitting(layout: Layout, course: Course, draws: int) -> Iterator[str]:
    if merged := [name for name in layout.units if len(_areas(name, layout)) > 1]:
        yield f"Several areas are fitted as one in {listing(merged, 60)}."
    for name, error in course.failed.items():
        share = layout.units[name].users.sum() / layout.columns["users"].sum()
        yield (
            f"The fit of {name!r} ({share:.1%} of users) failed: {str(error).rstrip('.')}. Its ties are counted, and "
            "split over groups with the parameters pooled from the other units."
        )
    if late := [name for name in course.failed_alone if name not in course.failed]:
        yield f"The first fit of {listing(late, 60)} failed, so the pooled prior has nothing from there."
    if count := sum(unit["placebos_failed"] for unit in course.measured.values()):
        yield f"{count} of the placebo refits did not converge, and are left out of the placebo values."
    for names, count in zip(course.wanted.sets, course.wanted.draws, strict=True):
        if count < draws:
            yield f"To bound memory, the intervals of {' x '.join(names)} rest on {count} draws."
