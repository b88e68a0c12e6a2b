"""Checks a user's choice of model against the data, and turns it into `Settings`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import cast, get_args

from homophily.data.wording import listing
from homophily.inference.observed import Observed
from homophily.inference.opportunities import Fuzz
from homophily.inference.settings import GUARDS, LOCAL, Family, Method, Settings
from homophily.support.errors import InputError
from homophily.support.options import choice, number, whole

type Factorisation = str | Sequence[Sequence[str]]
"""`[["race", "age"], ["sex"]]`, or the same as text: `"race+age,sex"`."""

ONE_FACTOR = 50
"""Up to this many groups, the default is one factor."""
DEFAULT_FACTOR, LARGEST_FACTOR = 32, 100
MOST_REGIONS = 5000
MOST_REGIONAL_INTERACTIONS = 3


@dataclass(frozen=True)
class Options:
    """A choice of model, as users give it. `homophily.infer` describes each field."""

    model: str = "joint"
    social: bool = True
    factors: Factorisation | None = None
    stack: Sequence[Factorisation] = ()
    guards: bool | Sequence[str] = True
    fuzzy: bool | tuple[float, int] = True
    priors: str | Mapping[str, str | Sequence[str]] = "agnostic"
    prior_deviation: float = 0.5
    interactions: Sequence[str | tuple[str, str]] = ()
    dispersion: str = "flexible"
    latent: bool = False
    destinations: int | None = None
    mean_degree: float = 350.0
    method: str = "laplace"


def check_size(regions: int) -> None:
    """Refuse a unit whose pairs would not fit in memory."""
    if regions > MOST_REGIONS:
        raise InputError(
            f"One fit takes at most {MOST_REGIONS:,} regions, and these files match on {regions:,}. Give a population "
            "table of one area, or split the regions into units with `homophily study`."
        )


def choose_settings(observed: Observed, options: Options) -> list[Settings]:
    """One model's settings, or several to stack."""
    for name, size in zip(observed.variables, observed.sizes(observed.variables), strict=True):
        if size < 2:
            raise InputError(f"{name!r} has only one group in these regions, so its segregation is undefined.")
    if options.stack and options.factors:
        raise InputError("Give one factorisation as `factors` or several as `stack`, not both.")
    destinations = None if options.destinations is None else whole(options.destinations, "`destinations`", 5)
    interactions, by_distance = _interactions(observed, options.interactions)
    if not options.social and (interactions or by_distance or options.stack):
        raise InputError("A model without social structure has no interactions or factorisations to stack.")
    asked: list[Factorisation | None] = [*options.stack] or [options.factors]
    factorisations = [_factors(observed, given, interactions) for given in asked]
    return [
        Settings(
            family=cast(Family, choice(options.model, "model", get_args(Family))),
            factors=factors if options.social else (),
            guards=_guards(options.guards),
            fuzz=_fuzz(options.fuzzy),
            priors=_priors(observed, options.priors) if options.social else {},
            prior_deviation=number(options.prior_deviation, "`prior_deviation`", 1e-6),
            interactions=interactions,
            distance_interaction=by_distance,
            flexible_dispersion=choice(options.dispersion, "dispersion", ("flexible", "constant")) == "flexible",
            latent=bool(options.latent),
            destinations=destinations,
            mean_degree=number(options.mean_degree, "`mean_degree`", 1e-6),
            method=cast(Method, choice(options.method, "method", get_args(Method))),
        )
        for factors in factorisations
    ]


def _guards(guards: bool | Sequence[str]) -> tuple[str, ...]:
    if isinstance(guards, bool):
        return GUARDS if guards else ()
    kept = {choice(name, "guards", GUARDS) for name in ([guards] if isinstance(guards, str) else guards)}
    return tuple(name for name in GUARDS if name in kept)


def _fuzz(fuzzy: bool | tuple[float, int]) -> Fuzz | None:
    if isinstance(fuzzy, bool):
        return None if fuzzy else Fuzz()
    if not isinstance(fuzzy, Sequence) or len(fuzzy) != 2 or not (0 <= fuzzy[0] < 1e5 and fuzzy[1] >= 0):
        raise InputError(f"`fuzzy` must be True, False, or (km, regions) such as (4, 15), not {fuzzy!r}.")
    return Fuzz(float(fuzzy[0]), int(fuzzy[1]))


def _priors(observed: Observed, priors: str | Mapping[str, str | Sequence[str]]) -> dict[str, str | tuple[str, ...]]:
    found: dict[str, str | tuple[str, ...]] = {}
    for given, prior in (dict.fromkeys(observed.variables, priors) if isinstance(priors, str) else priors).items():
        name = choice(given, "priors", observed.variables)
        labels = tuple(observed.labels(name))
        if isinstance(prior, str):
            kind = choice(prior, "priors", ("agnostic", "homophilous", "ordinal"))
            found[name] = _numbered(name, labels) if kind == "ordinal" else kind
        else:
            found[name] = order = tuple(choice(label, f"priors[{name!r}]", labels) for label in prior)
            if sorted(order) != sorted(labels):
                raise InputError(f"The order of {name!r} must name each of its groups once: {listing(labels, 20)}.")
    return {name: prior for name, prior in found.items() if prior != "agnostic"}


def _numbered(name: str, labels: tuple[str, ...]) -> tuple[str, ...]:
    """Labels that start with a number are already in order. The order of others cannot be guessed."""
    if len(labels) > 2 and not all(label[:1].isdigit() for label in labels):
        raise InputError(
            f"The order of {name!r} is not clear from its labels. List them in order: {listing(labels, 20)}."
        )
    return labels


def _interactions(
    observed: Observed, given: Sequence[str | tuple[str, str]]
) -> tuple[tuple[tuple[str, str], ...], bool]:
    """The (variable, modifier) pairs, and whether all distances vary with geographical distance."""
    items = [given] if isinstance(given, str) else list(given)
    pairs = []
    for item in (item for item in items if item != "distance"):
        words = item.split(":") if isinstance(item, str) else list(item)
        if len(words) != 2:
            raise InputError(f"An interaction is 'distance' or 'VARIABLE:MODIFIER', such as 'race:age', not {item!r}.")
        name = choice(words[0], "interactions", observed.variables)
        pairs.append((name, choice(words[1], "interactions", [v for v in (*observed.variables, *LOCAL) if v != name])))
    return tuple(dict.fromkeys(pairs)), "distance" in items


def read_factors(given: Factorisation, variables: Sequence[str]) -> list[list[str]]:
    """The variables of each factor."""
    parts = given.split(",") if isinstance(given, str) else given
    named = (part.split("+") if isinstance(part, str) else part for part in parts)
    factors = [[choice(name, "factors", variables) for name in part] for part in named]
    if sorted(name for factor in factors for name in factor) != sorted(variables) or not all(factors):
        raise InputError(f"A factorisation must name each variable once: {listing(variables, 12)}.")
    return factors


def _factors(
    observed: Observed, given: Factorisation | None, interactions: tuple[tuple[str, str], ...]
) -> tuple[tuple[str, ...], ...]:
    # Across factors, a two-group modifier acts through the regions' shares. Others must share the variable's factor.
    bound = [(name, by) for name, by in interactions if by not in LOCAL and observed.sizes([by]) > (2,)]
    factors = _default_factors(observed, bound) if given is None else read_factors(given, observed.variables)
    for factor in factors:
        if (size := prod(observed.sizes(factor))) > LARGEST_FACTOR:
            raise InputError(
                f"{' x '.join(factor)} has {size:,} groups, and a factor may have {LARGEST_FACTOR}. Merge groups, or "
                "split the variables over more factors."
            )
        for name, by in bound:
            if name in factor and by not in factor:
                raise InputError(f"The interaction {name}:{by} needs both variables in one factor.")
        if sum(name in factor and by not in factor for name, by in interactions) > MOST_REGIONAL_INTERACTIONS:
            raise InputError(
                f"A factor takes at most {MOST_REGIONAL_INTERACTIONS} interactions with regional properties."
            )
    return tuple(tuple(factor) for factor in factors)


def _default_factors(observed: Observed, bound: list[tuple[str, str]]) -> list[list[str]]:
    """One factor if it is small. Otherwise variables are packed in the order given, with `bound` pairs together."""
    if prod(observed.sizes(observed.variables)) <= ONE_FACTOR:
        return [list(observed.variables)]
    home = {name: row for row, name in enumerate(observed.variables)}
    for pair in bound:
        low, high = sorted(home[name] for name in pair)
        home = {name: low if row == high else row for name, row in home.items()}
    factors: list[list[str]] = []
    for row in sorted(set(home.values())):
        together = [name for name in home if home[name] == row]
        if factors and prod(observed.sizes(factors[-1] + together)) <= DEFAULT_FACTOR:
            factors[-1] += together
        else:
            factors.append(together)
    return factors
