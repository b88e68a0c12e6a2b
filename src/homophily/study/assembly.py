"""Adds the units' ties and those between them into the ties of the whole."""

import numpy as np

from homophily.inference.analysis.tie_ends import INFERRED, TieEnds, log_steps
from homophily.study.layout import UnitLayout
from homophily.study.measurement import Measurement, Variables
from homophily.study.steps import Output
from homophily.study.tasks import Targets, drawn
from homophily.support.arrays import Floats


def join_units(
    layout: UnitLayout, targets: Targets, measured: dict[str, Output], rest: Output | None, mean_degree: float
) -> dict[Variables, Measurement]:
    """Each wanted set, on the one scale that gives `mean_degree`. Takes the outputs' draws, to hold them only once."""
    found = {}
    for number, names in enumerate(targets.sets):
        users = np.concatenate([unit.margin(unit.users, names) for unit in layout.units.values()])
        ends = np.zeros((len(INFERRED), *users.shape, users.shape[1]))
        ties = TieEnds(ends, np.zeros((targets.draws[number], *ends.shape), np.int16))
        for name, output in measured.items():
            ends[:, layout.rows(name)] = output[f"ends_{number}"]
            ties.steps[:, :, layout.rows(name)] = output.pop(f"steps_{number}")
        if rest is not None:
            ties = _added(ties, TieEnds(rest[f"ends_{number}"], rest.pop(f"steps_{number}")))
        scale = mean_degree * users.sum() / ties.ends[0].sum()
        placebos = {kind: scale * own for kind, own in _placebos(layout, measured, number, ends.shape[1:]).items()}
        found[names] = Measurement(users, TieEnds(scale * ties.ends, ties.steps), placebos)
    return found


def _added(one: TieEnds, other: TieEnds) -> TieEnds:
    """Their sum, draw by draw, in the memory of the first."""
    ends = one.ends + other.ends
    for row in range(len(one.steps)):
        one.steps[row] = log_steps(drawn(one, row) + drawn(other, row), ends)
    return TieEnds(ends, one.steps)


def _placebos(
    layout: UnitLayout, measured: dict[str, Output], number: int, shape: tuple[int, ...]
) -> dict[str, Floats]:
    """A unit in which some refits did not converge repeats its others."""
    prefix = f"placebo_{number}_"
    found: dict[str, Floats] = {}
    for key in sorted({key for output in measured.values() for key in output if key.startswith(prefix)}):
        by_unit = {name: output[key] for name, output in measured.items() if key in output}
        refits = np.arange(max(map(len, by_unit.values())))
        ends = found[key.removeprefix(prefix)] = np.zeros((len(refits), *shape))
        for name, own in by_unit.items():
            ends[:, layout.rows(name)] = own[refits % len(own)]
    return found
