"""A model of the SCI in words, for the reports of fits and studies."""

from collections.abc import Collection, Iterator

from homophily.inference.settings import GUARDS
from homophily.report.page import Statement
from homophily.report.sentences import in_words

PLACEBOS = (
    " Placebos refit the model on compositions that were shuffled over regions, or made up and smooth in space."
    " Each placebo level is the mean over the refits of its type."
)
_FAMILIES = {
    "joint": "intervening opportunities in joint geographical and social space",
    "hybrid": "geographical intervening opportunities times a factor for each pair of groups",
    "distance": "geographical and social distance",
}
_METHODS = {
    "laplace": "its mode and a Laplace approximation",
    "svi": "stochastic variational inference",
    "nuts": "the No-U-Turn sampler",
}
_GUARDS = {
    "splines": "splines in distance and opportunities",
    "region_effects": "region effects",
    "spatial_terms": "latent spatial terms",
    "anchoring": "anchoring of the social part on the average composition",
}


def model_method(family: str, guards: Collection[str], method: str, mean_degree: float) -> str:
    """The opening of a methods paragraph. [1] is the geo paper and [2] the SCI's."""
    text = (
        "Friendships between regions were taken from the Social Connectedness Index [2], scaled to a mean of "
        f"{mean_degree:g} friends per user, and modelled as negative binomial counts whose means follow "
        f"{_FAMILIES[family]} [1]."
    )
    if kept := [_GUARDS.get(name, name) for name in GUARDS if name in guards]:
        text += (
            f" Unlike that of [1], the model has {in_words(kept)}, meant to keep misfit of geography out of preference."
        )
    return f"{text} The posterior was found by {_METHODS[method]}."


def model_limits(family: str, guards: Collection[str]) -> Iterator[Statement]:
    """How the model departs from the default one."""
    if off := [words for name, words in _GUARDS.items() if name not in guards]:
        text = f"The model ran without {in_words(off)}, so misfit of geography can pass for preference."
        yield Statement("Guards were switched off.", text, grave=True)
    if family != "joint":
        text = f"The {family} model was used. The default, joint one can give quite other values."
        yield Statement("Not the default model.", text)
