"""The maximum-entropy distribution for several attributes at once (section V.5 of the clique paper).

The groups are the combinations of attributes. A term is a partition of them: by one attribute, or by several for an
interaction. Each term has its own homophily. The weight no longer factorises, so the compositions are listed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from homophily.cliques.index import pairs_among
from homophily.cliques.laws.lattice import compositions_of, log_arrangements, rank_of
from homophily.cliques.laws.one_attribute import Law, fit_law, relative_theta
from homophily.measures.core.pooling import pool
from homophily.support.arrays import Floats, Ints
from homophily.support.entropy_dual import Moments, match_moments
from homophily.support.errors import ConvergenceError, InputError


@dataclass(frozen=True)
class ListedLaw:
    """A distribution with the methods of `Law`, as a list of `compositions` [k, group] in the order of their ranks."""

    compositions: Ints
    log_chances: Floats
    theta: Floats
    couplings: Floats

    def log_probability(self, compositions: Ints) -> Floats:
        """[k] log F of compositions [k, group]."""
        return self.log_chances[rank_of(compositions) - rank_of(self.compositions[:1])]

    def marginals(self) -> Floats:
        """[group, i] The chance that a clique has i members of a group."""
        chances = np.exp(self.log_chances)
        return np.array([np.bincount(members, chances) for members in self.compositions.T])

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """[count, group] Random compositions."""
        return rng.choice(self.compositions, count, p=np.exp(self.log_chances))


def same_shares(compositions: Ints, terms: Sequence[Ints]) -> Floats:
    """[k, term] The share of each composition's pairs that are alike."""
    alike = np.column_stack([pairs_among(pool(compositions.astype(float), term)).sum(axis=1) for term in terms])
    return alike / pairs_among(compositions.sum(axis=1, keepdims=True))


def fit_terms(size: int, shares: Floats, terms: Sequence[Ints], same: Floats, base: str) -> Law | ListedLaw:
    """The law with these mean group shares and, for each term, this mean share of pairs that are alike."""
    if len(terms) == 1 and terms[0].max() + 1 == len(shares):
        return fit_law(size, shares, same[0], base)
    listed = compositions_of(size, len(shares))
    listed = listed[np.argsort(rank_of(listed))]
    possible = ~listed[:, shares == 0].any(axis=1)
    statistics = np.hstack([listed[possible] / size, same_shares(listed[possible], terms)])
    log_base = log_arrangements(listed[possible]) * (base == "multinomial")
    try:
        target = np.append(shares, same)
        parameters = match_moments(_listed_moments(statistics, log_base), target, np.zeros(len(target)))
    except ConvergenceError:
        raise InputError(
            f"These homophilies are infeasible together for cliques of {size}: no distribution has them all. "
            "For one thing, pairs alike in two attributes are also alike in each."
        ) from None
    log_chances = np.full(len(listed), -np.inf)
    log_chances[possible] = _listed_chances(statistics, log_base, parameters)[1]
    theta = relative_theta(parameters[: len(shares)] / size, shares)
    return ListedLaw(listed, log_chances, theta, parameters[len(shares) :])


def _listed_chances(statistics: Floats, log_base: Floats, parameters: Floats) -> tuple[float, Floats]:
    """log Z and the log chances [k] of a family whose outcomes are listed, with their `statistics` [k, p]."""
    log_weights = log_base + statistics @ parameters
    peak = log_weights.max()
    log_z = peak + np.log(np.exp(log_weights - peak).sum())
    return log_z, log_weights - log_z


def _listed_moments(statistics: Floats, log_base: Floats) -> Moments:
    """The moments of such a family."""

    def moments(parameters: Floats) -> tuple[float, Floats, Floats]:
        log_z, log_chances = _listed_chances(statistics, log_base, parameters)
        chances = np.exp(log_chances)
        mean = chances @ statistics
        centred = statistics - mean
        return log_z, mean, (centred.T * chances) @ centred

    return moments
