"""The sentences of methods that several reports share, and the works that they cite."""

from collections.abc import Collection, Iterable

from homophily import __version__
from homophily.report.caveats.model import GUARD_NAMES
from homophily.report.sentences import in_words
from homophily.support.wording import counted

NO_MODEL = "The SCI [2] could not support a model of ties here, so only residential segregation was computed."
_PLACEBOS = (
    " Placebos refit the model on compositions that were shuffled over regions, or made up and smooth in space."
    " Each placebo level is the mean over the refits of its type, of the estimate or of the lower end of its range."
)
_FAMILIES = {
    "any": "geographical intervening opportunities",
    "joint": "intervening opportunities in joint geographical and social space",
    "hybrid": "geographical intervening opportunities times a factor for each pair of groups",
    "distance": "geographical and social distance",
}
_METHODS = {
    "laplace": "its mode and a Laplace approximation",
    "svi": "stochastic variational inference",
    "nuts": "the No-U-Turn sampler",
}

GEO_PAPER = (
    "“Unified framework for measuring segregation resolves how social and geographical space jointly shape "
    "connections”."
)
SCI_PAPER = (
    "Michael Bailey, Rachel Cao, Theresa Kuchler, Johannes Stroebel and Arlene Wong, “Social Connectedness: "
    "Measurement, Determinants, and Effects”, Journal of Economic Perspectives (2018)."
)
CLIQUE_PAPER = (
    "Abbas K. Rizi, Riccardo Michielan, Clara Stegehuis and Mikko Kivelä, “Homophily within and across groups”, "
    "Nature Communications 16, 11351 (2025), arXiv:2412.07901."
)
SOFTWARE = f"Results were computed with the Python package homophily, version {__version__}."
INDEX = (
    "Segregation S measures how far the groups of people's contacts, given their own group and any region, are from "
    "random mixing with the same numbers of ties. It is a divergence, divided by its value when groups never meet [1]. "
    "Homophily φ is the part of S that brings like together, less the part that keeps like apart."
)
FOUR_KINDS = (
    "Total segregation is that of the ties themselves. Social segregation gives every region the composition of the "
    "whole, geographical segregation removes preferences among groups, and residential segregation has people meet at "
    "random inside their own region only."
)
_DIVERGENCES = {
    "kl": "Kullback-Leibler (KL), with which residential segregation is Theil's H",
    "tv": "total variation (TV), with which homophily is nominal assortativity",
}


def divergences(names: Iterable[str], kinds: Collection[str]) -> str:
    """Which divergence was used, and the classic index that it gives for these kinds."""
    known = _DIVERGENCES if "residential" in kinds else _DIVERGENCES | {"kl": "Kullback-Leibler (KL)"}
    words = [known.get(name, name) for name in names]
    return f"The divergence{'s are' if len(words) > 1 else ' is'} {in_words(words)}."


def model_method(family: str, guards: Collection[str], method: str, mean_degree: float) -> str:
    """The opening of a methods paragraph. [1] is the geo paper and [2] the SCI's."""
    text = (
        "Friendships between regions were taken from the Social Connectedness Index [2], scaled to a mean of "
        f"{mean_degree:g} friends per user, and modelled as negative binomial counts whose means follow "
        f"{_FAMILIES[family]} [1]."
    )
    if kept := [GUARD_NAMES[name] for name in guards]:
        text += (
            f" Unlike that of [1], the model has {in_words(kept)}, meant to keep misfit of geography out of preference."
        )
    return f"{text} The posterior was found by {_METHODS[method]}."


def odds_method(*, survey: bool, small_areas: bool = False) -> str:
    """What follows `model_method` under the affinity guard."""
    evidence = "a survey of people's contacts and from " * survey
    text = (
        f" The odds of a tie between each two groups, and each group's number of friends, were inferred from {evidence}"
        "the ties between regions that resemble each other, less a place affinity whose prior comes from US counties."
    )
    spread = " Each pair of the SCI's regions had its ties spread over their small areas by rank-based friendship."
    return text + spread * small_areas


def fit_method(model: str, pairs: int, draws: int, stacked: int, *, placebos: bool) -> str:
    """The methods of one fit, after `model`, its `model_method`."""
    text = (
        f"{model} It rests on {counted(pairs, 'pair')} of regions. Each pair's observed friendships were then divided "
        f"among pairs of groups. Intervals (95%) come from {draws:,} draws and allow for dependence among pairs."
    )
    stacking = f" {stacked} factorisations were stacked; distances and checks are those of the heaviest."
    return text + _PLACEBOS * placebos + stacking * (stacked > 1)


def study_method(model: str, units: int, *, pooled: bool, placebos: bool) -> str:
    """The methods of a study, after `model`, its `model_method`."""
    pooling = "Each unit was then refitted with a prior pooled from the others. " if pooled else ""
    return (
        f"{model} The model was fitted separately in {counted(units, 'analysis unit')}. {pooling}Each pair's observed "
        "friendships were divided among pairs of groups, and all units were measured together, on one scale and with "
        f"the group shares of the whole. Intervals are 95% intervals from posterior draws.{_PLACEBOS * placebos}"
    )
