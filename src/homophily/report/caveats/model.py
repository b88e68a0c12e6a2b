"""The caveats of a model of the SCI, and the reasons why it may identify nothing."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from homophily.data.sci.alignment import Unmatched
from homophily.report.sentences import Statement, in_words
from homophily.support.arrays import Floats
from homophily.support.wording import counted

SURVEY_FIT, AGREEMENT = "chance of the survey's misfit", "chance of the SCI given the survey: "
"""The names of two diagnostics. The second goes on with a variable."""
UNLIKELY, SURPRISING = 0.01, 0.05
"""The levels of those two tests. The second has little power, because place affinity is so uncertain."""
NOTABLE_SHARE = 0.02
"""Of people unmatched or of ties imputed: above it, the caveat is flagged."""
NOT_FITTED = Statement(
    "No model was fitted.",
    "Use smaller regions or a larger area. Residential segregation needs no model, so it is still given.",
    grave=True,
)

PROFILE_RANGE = (
    "Only a range: the SCI cannot tell how preference changes with distance from how place affinity does, and a survey "
    "with the distance to each friend would settle it."
)

PAIR_RANGE = "Only a range: the survey says little of these two groups, and one with their rows would settle it."

GUARD_NAMES = {
    "splines": "splines in distance and opportunities",
    "region_effects": "region effects",
    "spatial_terms": "latent spatial terms",
    "anchoring": "anchoring of the social part on the average composition",
    "affinity": "place affinity",
}


def model_limits(family: str, guards: Collection[str]) -> Iterator[Statement]:
    """How the model departs from the default one."""
    if off := [words for name, words in GUARD_NAMES.items() if name not in guards]:
        text = f"The model ran without {in_words(off)}, so the geography of friendship can pass for preference."
        yield Statement("Guards were switched off.", text, grave=True)
    if family != "any" and "affinity" in guards:
        text = (
            f"Ties were taken to follow the {family} model. By default, the intervals span the joint and hybrid ones."
        )
        yield Statement("Not the default model.", text)


def fit_coverage(regions: int, *, everyone_is_a_user: bool) -> Statement:
    """Whom one fit is about."""
    text = f"The results cover only these {counted(regions, 'region')}; ties that leave them are not counted."
    if everyone_is_a_user:
        text += " No table of platform users was given, so every group is taken to use the platform at the same rate."
    return Statement("Coverage.", text)


def unmatched_regions(unmatched: Unmatched) -> Statement:
    """The regions that some input lacks."""
    return Statement("Unmatched regions.", unmatched.describe(), grave=unmatched.share > NOTABLE_SHARE)


def imputed_pairs(pairs: int, share: float) -> Statement:
    """The pairs that the SCI lacks, and their share of the ties."""
    text = f"The SCI lacks {counted(pairs, 'pair')} of regions. The model supplies their ties, {share:.1%} of all."
    return Statement(
        "Imputed pairs.", text if pairs else "None: the SCI has every pair of regions.", share > NOTABLE_SHARE
    )


def failed_placebos(count: int) -> Statement:
    """Placebo refits without a result."""
    text = f"{count} of the placebo refits did not converge, and are left out of the placebo values."
    return Statement("Failed placebos.", text, grave=True)


def not_identified(reason: str) -> str:
    """The note that stands in place of a number."""
    return f"Not identified: {reason}."


def same_composition(variable: str) -> str:
    """One reason for `not_identified`."""
    return f"every region has the same composition by {variable}, so their totals cannot show preference"


def too_alike(variable: str) -> str:
    """The other reason."""
    return f"the regions are too few or too alike by {variable} for their totals to show preference"


def only_a_range(variable: str, *, surveyed: bool) -> str:
    """The note beside a range without an estimate."""
    cure = "a larger survey, or one with more of the groups," if surveyed else "a survey of people's friends (`survey`)"
    cause = f"places that are alike by {variable} are tied whatever people prefer"
    return f"Only a range: {cause}, and {cure} would settle it."


def too_partial(variable: str) -> str:
    """The note on a survey's rows that are left out."""
    return f"The survey's rows on {variable} are left out, since they say nothing of most ties. Add the larger groups."


def survey_caveats(diagnostics: Mapping[str, float]) -> Iterator[Statement]:
    """Where the survey is at odds with the SCI, or with any ties that the model can make."""
    chances = {key.removeprefix(AGREEMENT): value for key, value in diagnostics.items() if key.startswith(AGREEMENT)}
    if names := [name for name, chance in chances.items() if chance < SURPRISING]:
        text = (
            f"By {in_words(names)}, ties between similar places are much more or less common than the survey and the "
            "usual place affinity imply. Check that the survey is of these people, and of ties like the SCI's."
        )
        yield Statement("The survey and the SCI disagree.", text, grave=True)
    if diagnostics.get(SURVEY_FIT, 1) < UNLIKELY:
        text = (
            "No mutual ties among the census's groups give the survey's shares, within their sampling error. The "
            "results are a compromise, and their intervals are too narrow. Check that both define the groups alike, "
            "and that the priors allow such distances."
        )
        yield Statement("The survey does not fit the census.", text, grave=True)


def what_regions_are(users: Floats, area_km2: Floats, sci_regions: int) -> str:
    """Their number and size, which decide what counts as geography."""
    known = area_km2[~np.isnan(area_km2)]
    size = f"{np.median(users):,.0f} people" + (f" and {np.median(known):,.0f} square km" if len(known) else "")
    inside = f", inside the SCI's {sci_regions:,}" if sci_regions != len(users) else ""
    return (
        f"Geography here means {counted(len(users), 'region')}{inside}, with a median of {size}. Sorting within them, "
        "into neighbourhoods, schools or workplaces, counts as social."
    )


def shrunk_draws(count: int) -> Statement:
    """Draws of the paper's model whose distances were too extreme to measure."""
    text = f"{counted(count, 'draw')} had distances too extreme to measure, and were moved toward the estimate."
    return Statement("Altered draws.", f"{text} The intervals are too narrow at that end.")
