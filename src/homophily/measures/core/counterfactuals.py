"""Counterfactual models, in which only geography decides who meets (geo paper, sections 4.1.3 and S1.2)."""

import numpy as np

from homophily.measures.core.sigma import Ambiphilous, Residential, Sigma, quotient
from homophily.support.arrays import Floats, Ints


def people_shares(counts: Floats | Ints) -> Floats:
    """Counts [..., regions, groups] as shares of everyone."""
    return residential(counts).people


def residential(counts: Floats | Ints, density: Floats | float = np.nan, precision: type = float) -> Sigma:
    """The regional isolation model M_RI of counts [..., regions, groups]: people meet only their own region."""
    # Regions vary fastest in memory, and NumPy keeps that order in all that is computed from the counts. With few
    # groups, this makes the indices several times faster.
    by_group: Floats = np.ascontiguousarray(np.swapaxes(counts, -1, -2), dtype=precision)
    return Residential(by_group.swapaxes(-1, -2), np.asarray(density))


def ambiphilous(people: Floats, contacts: Floats, to_self: Floats | None = None) -> Sigma:
    """The sigma of a model in which the chance of a tie, P(r, s), depends on the two regions alone.

    Args:
        people: [..., regions, groups], shares of everyone.
        contacts: [..., regions, groups], the sum over s of P(r, s) people[s, b].
        to_self: [groups], the part of the density that comes from drawing one person twice.
    """
    degree = contacts.sum(-1, keepdims=True)
    ends = people * degree
    density = ends.sum((-1, -2))
    ego = quotient(ends, density[..., None, None])
    return Ambiphilous(ego, quotient(contacts, degree), people, density, 0.0 if to_self is None else to_self / density)


def evenly_spread(people: Floats) -> Floats:
    """The people of M_HB: every region keeps its size and takes the composition of the whole."""
    return people.sum(-1, keepdims=True) * people.sum(-2, keepdims=True)


def from_ends(ends: Floats, people: Floats) -> Sigma:
    """The sigma of unscaled ties [..., regions, groups, groups] that sum to the density."""
    density = ends.sum((-1, -2, -3))
    return Sigma(quotient(ends, density[..., None, None, None]), people, density)
