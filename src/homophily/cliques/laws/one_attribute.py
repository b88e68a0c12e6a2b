"""The maximum-entropy distribution of compositions for one attribute: equations (8) and (16) of the clique paper.

F(i) is proportional to base(i) exp(sum_k theta_k i_k + coupling h(i)). As h(i) is linear in sum_k C(i_k, 2), the
weight is a product over groups. So a composition can be drawn one group after another, given the seats still free,
and every moment is a sum along that chain: a long list of compositions is never needed.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from homophily.cliques.index import coleman, fewest_pairs, pairs_among
from homophily.cliques.laws.lattice import compositions_of
from homophily.support.arrays import Floats, Ints
from homophily.support.entropy_dual import match_moments
from homophily.support.errors import InputError
from homophily.support.limits import MOST_LAW_CELLS, MOST_LAW_MEMBERS

BASES = ("uniform", "multinomial")
_IMPOSSIBLE = -1e30
_EDGE = 1e-12


@dataclass(frozen=True)
class Law:
    """A distribution over the compositions of one size.

    Attributes:
        steps: [group, r, i] The chance that a group takes i of the r seats that the earlier groups left.
        theta: [group] The groups' parameters, relative to the last group that has members.
        couplings: [1] The parameter of the share of same-group pairs. It is infinite at the ends of the range.
    """

    steps: Floats
    theta: Floats
    couplings: Floats

    def log_probability(self, compositions: Ints) -> Floats:
        """[k] log F of compositions [k, group]."""
        free = np.cumsum(compositions[:, ::-1], axis=1)[:, ::-1]
        with np.errstate(divide="ignore"):
            return np.log(self.steps[np.arange(len(self.steps)), free, compositions]).sum(axis=1)

    def support(self) -> tuple[Ints, Floats]:
        """The compositions that can occur [k, group], and their chances [k]."""
        compositions = compositions_of(self.steps.shape[1] - 1, len(self.steps))
        chances = np.exp(self.log_probability(compositions))
        return compositions[chances > 0], chances[chances > 0]

    def marginals(self) -> Floats:
        """[group, i] The chance that a clique has i members of a group."""
        return _visits(self.steps).sum(axis=1)

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """[count, group] Random compositions."""
        seats = self.steps.shape[1]
        free, drawn = np.full(count, seats - 1), np.empty((count, len(self.steps)), np.int16)
        for group, step in enumerate(self.steps):
            ladder = (np.minimum(step.cumsum(axis=1), 1) + np.arange(seats)[:, None]).ravel()
            taken = np.searchsorted(ladder, free + rng.random(count), side="right") - free * seats
            drawn[:, group] = np.minimum(taken, free)
            free -= drawn[:, group]
        return drawn


def fit_law(size: int, shares: Floats, same: float, base: str) -> Law:
    """The law whose cliques have these mean group `shares`, and this mean share of same-group pairs.

    With the shares and pairs of observed cliques, it is also the maximum-likelihood fit.
    """
    if size > MOST_LAW_MEMBERS or (len(shares) * size) ** 2 > MOST_LAW_CELLS:
        raise InputError(
            f"Cliques of {size:,} from {len(shares):,} groups are too large to fit: the limits are a size of "
            f"{MOST_LAW_MEMBERS:,}, and {int(MOST_LAW_CELLS**0.5):,} for size x groups."
        )
    lowest = require_feasible(size, shares, same)
    taken = np.arange(size + 1)
    allowed = (taken == 0) | (shares > 0)[:, None]
    edge = np.inf if same > 1 - _EDGE else -np.inf if same < lowest + _EDGE else 0.0
    if edge > 0:
        allowed &= taken % size == 0
    elif edge < 0:
        allowed &= np.abs(taken - size * shares[:, None]) < 1 - _EDGE
    log_base = np.where(allowed, -gammaln(taken + 1) * (base == "multinomial" and not edge > 0), _IMPOSSIBLE)
    # The second statistic is the share of pairs across groups, which stays small where the first is large.
    statistics = np.column_stack([taken / size, -taken * (size - taken) / (2 * pairs_among(size))])

    def chain(parameters: Floats) -> tuple[float, Floats]:
        return _chain(log_base + np.outer(parameters[:-1], statistics[:, 0]) + parameters[-1] * statistics[:, 1])

    def moments(parameters: Floats) -> tuple[float, Floats, Floats]:
        log_z, steps = chain(parameters)
        return log_z, *_moments(steps, statistics)

    start = np.log(np.where(shares > 0, shares, 1)) * (size if base == "multinomial" and not edge else 1)
    parameters = match_moments(moments, np.append(shares, same - 1), np.append(start, 0))
    return Law(chain(parameters)[1], relative_theta(parameters[:-1] / size, shares), parameters[-1:] + edge)


def require_feasible(size: int, shares: Floats, same: float, name: str = "A homophily") -> float:
    """Refuse a share of same-group pairs that no distribution has. Returns the lowest that one has."""
    lowest = float(fewest_pairs(size * shares) / pairs_among(size))
    if not lowest - _EDGE <= same <= 1 + _EDGE:
        raise InputError(
            f"{name} of {coleman(same, shares):.6g} is infeasible for cliques of {size} with these shares: "
            f"it must lie between {coleman(lowest, shares):.6g} and 1."
        )
    return lowest


def relative_theta(theta: Floats, shares: Floats) -> Floats:
    """Only differences between the groups' parameters matter; a group without members has minus infinity."""
    return np.where(shares > 0, theta - theta[shares > 0][-1], -np.inf)


def _seats_left(seats: int) -> Ints:
    """[r, i] r - i. Negative entries belong to impossible steps."""
    return np.subtract.outer(np.arange(seats), np.arange(seats))


def _chain(log_weights: Floats) -> tuple[float, Floats]:
    """log Z and `Law.steps`, from each group's log weight of i members [group, i]: a product of polynomials."""
    groups, seats = log_weights.shape
    left, steps = _seats_left(seats), np.empty((groups, seats, seats))
    log_rest = np.append(0, np.full(seats - 1, _IMPOSSIBLE))
    for group in reversed(range(groups)):
        terms = np.where(left >= 0, log_weights[group] + log_rest[left], -np.inf)
        peak = terms.max(axis=1)
        weights = np.exp(terms - peak[:, None])
        totals = weights.sum(axis=1)
        steps[group], log_rest = weights / totals[:, None], peak + np.log(totals)
    return float(log_rest[-1]), steps


def _visits(steps: Floats) -> Floats:
    """[group, r, i] The chance that a group finds r seats and takes i."""
    seats = steps.shape[1]
    left, visits = np.maximum(_seats_left(seats), 0).ravel(), np.empty_like(steps)
    free = (np.arange(seats) == seats - 1).astype(float)
    for group, step in enumerate(steps):
        visits[group] = free[:, None] * step
        free = np.bincount(left, visits[group].ravel(), seats)
    return visits


def _moments(steps: Floats, statistics: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of (each group's share, the pair statistic).

    The covariance is the sum of what each step reveals about the outcome, so nothing cancels.
    """
    groups, seats, _ = steps.shape
    free, taken = np.tril_indices(seats)
    starts, visits = np.flatnonzero(taken == 0), _visits(steps)
    expected, covariance = np.zeros((seats, groups + 1)), np.zeros((groups + 1, groups + 1))
    for group in reversed(range(groups)):
        outcomes = expected[free - taken, group:]
        outcomes[:, 0] += statistics[taken, 0]
        outcomes[:, -1] += statistics[taken, 1]
        expected[:, group:] = np.add.reduceat(steps[group, free, taken, None] * outcomes, starts)
        outcomes -= expected[free, group:]
        covariance[group:, group:] += (outcomes.T * visits[group, free, taken]) @ outcomes
    return expected[-1], covariance
