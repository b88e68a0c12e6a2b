"""The default study: each unit's resemblance and any survey inform one odds model, which splits all ties."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from homophily.data.sci.definition import possible_pairs
from homophily.inference.individual.evidence import UnitEvidence
from homophily.inference.individual.measuring import MeasuredRegions
from homophily.inference.individual.odds import Inhabitants, OddsModel
from homophily.inference.individual.preferences import (
    Preferences,
)
from homophily.inference.individual.split import Volumes, dense_blocks, sparse_blocks
from homophily.inference.individual.unit_fit import infer_ties
from homophily.inference.model.options import ModelOptions
from homophily.inference.space.observed import Context
from homophily.measures.core.resampling import TAILS
from homophily.study import tasks
from homophily.study.assembly import join_units
from homophily.study.description import StudyDescription
from homophily.study.layout import UnitLayout
from homophily.study.measurement import Targets, as_output, placebo_output, stacked
from homophily.study.outcome import Outcome, check_failures
from homophily.study.steps import Output, Steps
from homophily.support.arrays import Floats
from homophily.support.feedback import note, progress


def run_individual(
    study: StudyDescription, steps: Steps, layout: UnitLayout, models: list[ModelOptions], targets: Targets
) -> Outcome:
    """Fit each unit's SCI on a worker, and then infer preference and measure every region in this process."""
    if not study.units.pooling:
        note("units.pooling = false has no effect with the guard 'affinity': one model covers all units.")
    options = replace(models[0], model="any", method="laplace")
    arguments = {
        name: (layout.units[name], layout.areas_of(name), options, targets.placebos, study.stream("fit", name))
        for name in layout.largest_first()
    }
    fitted, failed = steps.each("fit", tasks.fit_resemblance, arguments)
    check_failures(fitted, failed)

    units = layout.units
    evidence = [tasks.as_evidence(u, fitted[name]) if name in fitted else UnitEvidence(u) for name, u in units.items()]
    imputed = [fitted[n]["imputed"] if n in fitted else np.zeros(len(u.absent_pairs[0])) for n, u in units.items()]
    survey = layout.surveyed and (layout.surveyed.survey.rows, layout.surveyed.population)
    whole = steps.here(
        "whole",
        (list(units), evidence, imputed, layout.between, survey, models, targets, study.seed),
        lambda: _measure_whole(study, layout, evidence, _volumes(layout, imputed), models, targets),
    )
    guessed = (sci @ possible_pairs(u.totals, *u.absent_pairs) for sci, u in zip(imputed, units.values(), strict=True))
    return Outcome(
        measurements=join_units(layout, targets, [(slice(None), whole)], None, study.model.mean_degree),
        parameters=whole["parameters"],
        pooled=len(units) > 1,
        weights=dict.fromkeys(fitted, [1 / len(models)] * len(models)),
        imputed=float(sum(guessed)),
        failed=failed,
        failed_placebos=sum(placebo.resemblance is None for unit in evidence for placebo in unit.placebos),
        undetermined=whole["undetermined"],
        diagnostics=whole["diagnostics"],
    )


def _volumes(layout: UnitLayout, imputed: Sequence[Floats]) -> list[Volumes]:
    """All observed tie ends, on one scale that single precision can hold."""
    scale = 1 / max(layout.pairs_of(name).ties.max(initial=1) for name in layout.units)
    blocks = [
        block
        for (name, unit), sci in zip(layout.units.items(), imputed, strict=True)
        for block in dense_blocks(scale * unit.volumes(sci), layout.rows(name).start)
    ]
    pairs, size = layout.between, len(layout.areas)
    if not pairs.ties.any():
        return blocks
    one_way = csr_array((np.float32(scale * pairs.ties), (pairs.first, pairs.second)), shape=(size, size))
    between = csr_array(one_way + one_way.T)
    return blocks + (sparse_blocks(between) if layout.sampled else dense_blocks(between.toarray()))


def _measure_whole(
    study: StudyDescription,
    layout: UnitLayout,
    evidence: Sequence[UnitEvidence],
    volumes: Sequence[Volumes],
    models: list[ModelOptions],
    targets: Targets,
) -> Output:
    """Stacked models count alike, since the units' fits do not depend on the factors. The first gives the details."""
    found, users = [], layout.columns["users"]
    streams = np.random.default_rng(study.stream("whole")).spawn(len(models))
    with progress("Whole", 2 * len(models)) as advance:
        for options, rng in zip(models, streams, strict=True):
            model = OddsModel(layout.first, options, tuple(layout.units))
            inhabitants = Inhabitants.joined([model.inhabitants(u.observed, n) for n, u in enumerate(evidence)])
            regions, context = MeasuredRegions(model, inhabitants, users, volumes), Context(layout.surveyed)
            found.append(infer_ties(regions, evidence, context, targets.given_by(options), rng, advance))
    weights, first = np.full(len(models), 1 / len(models)), found[0]
    by_model = [each.ties for each in found]
    output = as_output({names: stacked(by_model, weights, names) for names in targets.sets}, targets)
    return {
        **output,
        **placebo_output(first.placebos, output, targets),
        "parameters": list(_parameters(OddsModel(layout.first, models[0], tuple(layout.units)), first.preferences)),
        "undetermined": {name: why for each in found for name, why in each.preferences.undetermined.items()},
        "diagnostics": {name: float(value) for name, value in first.preferences.diagnostics.items()},
    }


def _parameters(model: OddsModel, found: Preferences) -> Iterator[dict[str, Any]]:
    """Rows with a unit are its area effects."""
    units = np.full(len(model.names), "", object)
    for name in model.places.variables:
        units[model.block("area", name)] = model.units
    low, high = np.quantile(found.ensemble, TAILS, axis=0)
    columns = {
        "parameter": model.names,
        "unit": units,
        "mean": found.ensemble.mean(axis=0),
        "deviation": found.ensemble.std(axis=0, ddof=1),
        "low": low,
        "high": high,
        "prior_deviation": np.sqrt(np.diag(found.prior.covariance)),
    }
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
