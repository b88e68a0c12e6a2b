"""One fitted model of one analysis unit, as plain arrays that need no JAX to read."""

from dataclasses import dataclass, field

from homophily.inference.analysis.tie_ends import TieEnds
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.likelihood import Counts
from homophily.inference.model.options import ModelOptions
from homophily.support.arrays import Floats, Ints


@dataclass(frozen=True)
class Draws:
    """The named parameters."""

    names: tuple[str, ...]
    estimate: Floats
    values: Floats
    """[draws, parameters], allowing for dependence among pairs."""
    split_settings: Floats | None = None
    """[estimate and then draws, 3]: the `SplitSettings` of a fit that was stored in format 1."""


@dataclass(frozen=True)
class FittedPairs:
    """The pairs in the likelihood. All arrays are [pairs]."""

    first: Ints
    second: Ints
    km: Floats
    counts: Counts
    log_mean: Floats
    """The posterior mean of the log of the expected friendships."""
    log_mean_sd: Floats
    shape: Floats


@dataclass(frozen=True)
class Placebo:
    """One variable's `social` ties in refits on one type of made-up composition."""

    ends: Floats
    """[refits, regions, groups, groups]"""
    shares: Floats
    """[refits, groups]: the made-up composition of the whole."""


@dataclass(frozen=True)
class ModelFit:
    """One model of one unit."""

    options: ModelOptions
    """With the fuzz that was used."""
    prior: Gaussian
    posterior: Gaussian
    """Allowing for dependence among pairs."""
    model_sds: Floats
    """The posterior deviations without that allowance."""
    draws: Draws
    pairs: FittedPairs
    imputed: Floats
    """The SCI that the model expects of each pair that the file lacks."""
    ends: tuple[Floats, ...]
    """Per factor, the estimate's tie ends [3 kinds, regions, groups, groups]."""
    ties: dict[str, TieEnds]
    """By variable."""
    distances: dict[str, Floats]
    """By variable, [estimate and then draws, groups, groups]."""
    placebos: dict[str, dict[str, Placebo]]
    """By variable and type."""
    unidentified: dict[str, str]
    """By variable, why the data do not identify its distances."""
    diagnostics: dict[str, float]
    undetermined: dict[str, str] = field(default_factory=dict)
    """By variable, why the data give only a range."""
