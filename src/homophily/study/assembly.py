"""Adds the units' ties and those between them into the ties of the whole."""

from collections.abc import Sequence

import numpy as np

from homophily.inference.analysis.tie_ends import INFERRED, TieEnds, log_steps
from homophily.study.layout import UnitLayout
from homophily.study.measurement import Measurement, Targets, Variables, drawn
from homophily.study.steps import Output
from homophily.support.arrays import Floats


def join_units(
    layout: UnitLayout, targets: Targets, parts: Sequence[tuple[slice, Output]], rest: Output | None, mean_degree: float
) -> dict[Variables, Measurement]:
    """Each wanted set, on the one scale that gives `mean_degree`.

    `parts` are runs of regions with their ties, and `rest` has more ties of all regions. Their draws are taken from
    them, to be held only once.
    """
    found = {}
    for number, names in enumerate(targets.sets):
        users = np.concatenate([unit.margin(unit.users, names) for unit in layout.units.values()])
        ends = np.zeros((len(INFERRED), *users.shape, users.shape[1]))
        ties = TieEnds(ends, np.zeros((targets.draws[number], *ends.shape), np.int16))
        for rows, output in parts:
            ends[:, rows] = output[f"ends_{number}"]
            ties.steps[:, :, rows] = output.pop(f"steps_{number}")
        if rest is not None:
            ties = _added(ties, TieEnds(rest[f"ends_{number}"], rest.pop(f"steps_{number}")))
        scale = mean_degree * users.sum() / ties.ends[0].sum()
        placebos = {kind: scale * own for kind, own in _placebos(parts, number, ends.shape[1:]).items()}
        found[names] = Measurement(users, TieEnds(scale * ties.ends, ties.steps), placebos)
    return found


def _added(one: TieEnds, other: TieEnds) -> TieEnds:
    """Their sum, draw by draw, in the memory of the first."""
    ends = one.ends + other.ends
    for row in range(len(one.steps)):
        one.steps[row] = log_steps(drawn(one, row) + drawn(other, row), ends)
    return TieEnds(ends, one.steps)


def _placebos(parts: Sequence[tuple[slice, Output]], number: int, shape: tuple[int, ...]) -> dict[str, Floats]:
    """A unit in which some refits did not converge repeats its others."""
    prefix = f"placebo_{number}_"
    found: dict[str, Floats] = {}
    for key in sorted({key for _, output in parts for key in output if key.startswith(prefix)}):
        by_part = [(rows, output[key]) for rows, output in parts if key in output]
        refits = np.arange(max(len(own) for _, own in by_part))
        ends = found[key.removeprefix(prefix)] = np.zeros((len(refits), *shape))
        for rows, own in by_part:
            ends[:, rows] = own[refits % len(own)]
    return found
