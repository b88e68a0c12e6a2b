"""The options that choose a model. `infer`, its command and the study file all use this one object."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from homophily.inference.space.opportunities import SHARP, Fuzz
from homophily.support.errors import InputError
from homophily.support.options import Factors, as_names, choice, flag, number, read_factors, whole

GUARDS = ("splines", "region_effects", "spatial_terms", "anchoring", "affinity")
PRIORS = ("agnostic", "homophilous", "ordinal")
LOCAL = ("local_share", "neighbourhood")
"""The two measures of local residential segregation that may scale a variable's distances (geo paper 4.3.6)."""


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """One model, or several to stack. `infer` describes each option.

    The constructor takes every spelling that `infer` does, checks it, and keeps one form. Names of variables and
    groups are checked by `factorisation.models_for`, once the data are known.
    """

    model: str = "any"
    """Without the affinity guard, "any" is "joint"."""
    social: bool = True
    factors: Factors = ()
    """Empty until the default is chosen, and after that only in a model without social structure."""
    stack: tuple[Factors, ...] = ()
    guards: tuple[str, ...] = GUARDS
    fuzzy: Literal[True] | Fuzz = True
    """True until it is chosen from the data."""
    priors: str | dict[str, str | tuple[str, ...]] = "agnostic"
    prior_deviation: float | None = None
    interactions: tuple[str | tuple[str, str], ...] = ()
    """Each is "distance", or a variable and what modifies its distances: another variable, or one of `LOCAL`."""
    dispersion: str = "flexible"
    latent: bool = False
    destinations: int | None = None
    mean_degree: float = 350.0
    method: str = "laplace"

    def __post_init__(self) -> None:
        vars(self).update(
            model=choice(self.model, "model", ("any", "joint", "hybrid", "distance")),
            social=flag(self.social, "social"),
            factors=read_factors(self.factors),
            stack=tuple(map(read_factors, as_names(self.stack))),
            guards=_guards(self.guards),
            fuzzy=_fuzzy(self.fuzzy),
            priors=_priors(self.priors),
            prior_deviation=None
            if self.prior_deviation is None
            else number(self.prior_deviation, "`prior_deviation`", 1e-6),
            interactions=tuple(dict.fromkeys(map(_interaction, as_names(self.interactions)))),
            dispersion=choice(self.dispersion, "dispersion", ("flexible", "constant")),
            latent=flag(self.latent, "latent"),
            destinations=None if self.destinations is None else whole(self.destinations, "`destinations`", 5),
            mean_degree=number(self.mean_degree, "`mean_degree`", 1e-6),
            method=choice(self.method, "method", ("laplace", "svi", "nuts")),
        )
        if self.model == "any" and "affinity" not in self.guards:
            vars(self).update(model="joint")
        if self.stack and self.factors:
            raise InputError("Give one factorisation as `factors` or several as `stack`, not both.")
        if not self.social and (self.interactions or self.stack):
            raise InputError("A model without social structure has no interactions or factorisations to stack.")

    @property
    def is_ecological(self) -> bool:
        """Whether the SCI alone is taken to show preference, as in the geo paper. If not, `individual` finds it."""
        return "affinity" not in self.guards or not self.social

    @property
    def distance_sd(self) -> float:
        """The prior sd of a social distance. Where it sets the width of a range, it must reach that of race."""
        return self.prior_deviation or (0.5 if self.is_ecological else 0.8)

    @property
    def distance_interaction(self) -> bool:
        """Whether all social distances scale with geographical distance."""
        return "distance" in self.interactions

    @property
    def modifiers(self) -> list[tuple[str, str]]:
        """The other interactions."""
        return [pair for pair in self.interactions if not isinstance(pair, str)]

    def prior_of(self, variable: str) -> str | tuple[str, ...]:
        """One of `PRIORS`, or the variable's groups in order."""
        return self.priors if isinstance(self.priors, str) else self.priors.get(variable, "agnostic")


def _guards(given: Any) -> tuple[str, ...]:
    if isinstance(given, bool):
        return GUARDS if given else ()
    if given is None:
        raise InputError("`guards` must be True, False, or the names of those to keep, not None.")
    kept = {choice(name, "guards", GUARDS) for name in as_names(given)}
    return tuple(name for name in GUARDS if name in kept)


def _fuzzy(given: Any) -> Literal[True] | Fuzz:
    if isinstance(given, bool):
        return given or SHARP
    if len(pair := as_names(given)) != 2:
        raise InputError(f"`fuzzy` must be True, False, or (km, regions) such as (4, 15), not {given!r}.")
    return Fuzz(number(pair[0], "The km of `fuzzy`", 0, 1e5), whole(pair[1], "The regions of `fuzzy`", 0))


def _priors(given: Any) -> str | dict[str, str | tuple[str, ...]]:
    if not isinstance(given, Mapping):
        return choice(given, "priors", PRIORS)
    return {
        name: choice(prior, "priors", PRIORS) if isinstance(prior, str) else tuple(map(str, as_names(prior)))
        for name, prior in given.items()
    }


def _interaction(given: Any) -> str | tuple[str, str]:
    match given.split(":") if isinstance(given, str) else as_names(given):
        case [word] if str(word).strip().casefold() == "distance":
            return "distance"
        case [variable, modifier]:
            return variable, modifier
    raise InputError(f"An interaction is 'distance' or 'VARIABLE:MODIFIER', such as 'race:age', not {given!r}.")
