"""What a study measures of each set of variables, and what it keeps."""

from dataclasses import dataclass

import numpy as np

from homophily.inference.analysis.model_fit import Placebo
from homophily.inference.analysis.tie_ends import INFERRED, TieEnds, log_steps
from homophily.inference.model.options import ModelOptions
from homophily.measures.core.sigma import quotient
from homophily.study.steps import Output
from homophily.support.arrays import Floats
from homophily.support.errors import UndefinedError

type Variables = tuple[str, ...]


@dataclass(frozen=True)
class Targets:
    """What every unit measures, and what they all share."""

    whole: Floats
    """[groups of each variable...]: the users of all units."""
    sets: tuple[Variables, ...]
    """Each variable alone, and then some together."""
    draws: tuple[int, ...]
    """For each set."""
    placebos: int

    def given_by(self, options: ModelOptions) -> dict[Variables, int]:
        """The draws of each set that lies in one of a model's factors."""
        sets = zip(self.sets, self.draws, strict=True)
        return {names: count for names, count in sets if any(set(names) <= set(own) for own in options.factors)}


@dataclass(frozen=True)
class Measurement:
    """One variable, or the combinations of several, in every region."""

    users: Floats
    """[regions, groups]"""
    ties: TieEnds
    placebos: dict[str, Floats]
    """By type of placebo, `social` tie ends [refits, regions, groups, groups] at the composition of the whole."""


def as_output(found: dict[Variables, TieEnds], targets: Targets) -> Output:
    """`ends_N` and `steps_N` for the N-th wanted set."""
    if not all(np.isfinite(ties.ends).all() for ties in found.values()):
        raise UndefinedError("its parameters give ties that are not finite")
    return {f"{part}_{targets.sets.index(n)}": array for n, ties in found.items() for part, array in vars(ties).items()}


def placebo_output(placebos: dict[str, dict[str, Placebo]], ties: Output, targets: Targets) -> Output:
    """`placebo_N_TYPE` for the N-th variable, from its placebos by type. `ties` is that of `as_output`."""
    output = {}
    for row, (name,) in enumerate(targets.sets[: targets.whole.ndim]):
        users = np.moveaxis(targets.whole, row, 0).reshape(targets.whole.shape[row], -1).sum(axis=1)
        totals = ties[f"ends_{row}"][INFERRED.index("social")].sum(axis=(1, 2))
        for kind, placebo in placebos[name].items():
            output[f"placebo_{row}_{kind}"] = at_shares(placebo, users / users.sum(), totals)
    return output


def stacked(by_model: list[dict[Variables, TieEnds]], weights: Floats, names: Variables) -> TieEnds:
    """The weighted mean of the models that give these variables. Each supplies its weight's share of the draws."""
    able = [row for row, found in enumerate(by_model) if names in found]
    members, weights = [by_model[row][names] for row in able], weights[able] + 1e-12
    if len(members) == 1:
        return members[0]
    weights, count = weights / weights.sum(), len(members[0].steps)
    ends = np.tensordot(weights, [ties.ends for ties in members], 1)
    suppliers = np.searchsorted(np.cumsum(weights)[:-1], (np.arange(count) + 0.5) / count)
    return TieEnds(ends, np.array([log_steps(drawn(members[m], row), ends) for row, m in enumerate(suppliers)]))


def drawn(ties: TieEnds, row: int) -> Floats:
    """[3 kinds, regions, groups, groups]: one draw."""
    one = TieEnds(ties.ends, ties.steps[row : row + 1])
    return np.concatenate([one.draws(kind) for kind in range(len(ties.ends))])


def at_shares(placebo: Placebo, shares: Floats, totals: Floats) -> Floats:
    """A placebo's `social` ends, moved from its own composition to `shares` [groups] and to `totals` [regions]."""
    own = placebo.shares[:, None, :, None] * placebo.shares[:, None, None, :]
    preference = quotient(placebo.ends, own * placebo.ends.sum(axis=(2, 3), keepdims=True), empty=1.0)
    ends = preference * np.outer(shares, shares)
    return quotient(ends * totals[:, None, None], ends.sum(axis=(2, 3), keepdims=True))
