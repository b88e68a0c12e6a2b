"""Matches model options to the data's variables and groups, and chooses which variables are modelled jointly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

from homophily.inference.model.options import LOCAL, ModelOptions
from homophily.support.arrays import Labels
from homophily.support.errors import InputError
from homophily.support.limits import MOST_FACTOR_GROUPS, MOST_REGIONAL_INTERACTIONS
from homophily.support.options import Factors, choice, match_factors
from homophily.support.wording import listing

ONE_FACTOR = 50
"""Up to this many groups, the default is one factor."""
DEFAULT_FACTOR = 32


type GroupLabels = Mapping[str, Sequence[str] | Labels]
"""Each variable's labels."""


def models_for(options: ModelOptions, groups: GroupLabels) -> list[ModelOptions]:
    """One model, or one for each factorisation to stack, each with its factors and with names as the data have them."""
    sizes = {name: len(labels) for name, labels in groups.items()}
    for name, size in sizes.items():
        if size < 2:
            raise InputError(f"{name!r} has only one group in these regions, so its segregation is undefined.")
    terms = tuple(term if isinstance(term, str) else _matched(*term, list(groups)) for term in options.interactions)
    matched = replace(options, stack=(), interactions=terms)
    factorisations = [_factors(sizes, given, matched.modifiers) for given in options.stack or [options.factors]]
    if not options.social:
        return [replace(matched, factors=(), priors={})]
    return [replace(matched, factors=factors, priors=_priors(options, groups)) for factors in factorisations]


def _matched(variable: str, modifier: str, variables: list[str]) -> tuple[str, str]:
    name = choice(variable, "interactions", variables)
    return name, choice(modifier, "interactions", [other for other in (*variables, *LOCAL) if other != name])


def _priors(options: ModelOptions, groups: GroupLabels) -> dict[str, str | tuple[str, ...]]:
    """The priors that are not agnostic. An ordinal one becomes the order of its variable's groups."""
    found: dict[str, str | tuple[str, ...]] = {}
    for given in groups if isinstance(options.priors, str) else options.priors:
        name, prior = choice(given, "priors", groups), options.prior_of(given)
        labels = tuple(groups[name])
        if not isinstance(prior, str):
            found[name] = order = tuple(choice(label, f"priors[{name!r}]", labels) for label in prior)
            if sorted(order) != sorted(labels):
                raise InputError(f"The order of {name!r} must name each of its groups once: {listing(labels, 20)}.")
        elif prior != "agnostic":
            found[name] = _numbered(name, labels) if prior == "ordinal" else prior
    return found


def _numbered(name: str, labels: tuple[str, ...]) -> tuple[str, ...]:
    """Labels that start with a number are already in order. The order of others cannot be guessed."""
    if len(labels) > 2 and not all(label[:1].isdigit() for label in labels):
        raise InputError(
            f"The order of {name!r} is not clear from its labels. List them in order: {listing(labels, 20)}."
        )
    return labels


def _factors(sizes: dict[str, int], given: Factors, modifiers: list[tuple[str, str]]) -> Factors:
    # Across factors, a two-group modifier acts through the regions' shares. Others must share the variable's factor.
    bound = [(name, by) for name, by in modifiers if by not in LOCAL and sizes[by] > 2]
    factors = match_factors(given, list(sizes)) if given else _default_factors(sizes, bound)
    for factor in factors:
        if (size := prod(sizes[name] for name in factor)) > MOST_FACTOR_GROUPS:
            raise InputError(
                f"{' x '.join(factor)} has {size:,} groups, and a factor may have {MOST_FACTOR_GROUPS}. Merge "
                "groups, or split the variables over more factors."
            )
        for name, by in bound:
            if name in factor and by not in factor:
                raise InputError(f"The interaction {name}:{by} needs both variables in one factor.")
        if sum(name in factor and by not in factor for name, by in modifiers) > MOST_REGIONAL_INTERACTIONS:
            raise InputError(
                f"A factor takes at most {MOST_REGIONAL_INTERACTIONS} interactions with regional properties."
            )
    return factors


def _default_factors(sizes: dict[str, int], bound: list[tuple[str, str]]) -> Factors:
    """One factor if it is small. Otherwise variables are packed in the order given, with `bound` pairs together."""
    if prod(sizes.values()) <= ONE_FACTOR:
        return (tuple(sizes),)
    home = {name: row for row, name in enumerate(sizes)}
    for pair in bound:
        low, high = sorted(home[name] for name in pair)
        home = {name: low if row == high else row for name, row in home.items()}
    factors: list[list[str]] = []
    for row in sorted(set(home.values())):
        together = [name for name in home if home[name] == row]
        if factors and prod(sizes[name] for name in factors[-1] + together) <= DEFAULT_FACTOR:
            factors[-1] += together
        else:
            factors.append(together)
    return tuple(map(tuple, factors))
