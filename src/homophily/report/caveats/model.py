"""The caveats of a model of the SCI, and the reasons why it may identify nothing."""

from collections.abc import Collection, Iterator

from homophily.data.sci.alignment import Unmatched
from homophily.report.sentences import Statement, in_words
from homophily.support.wording import counted

NOTABLE_SHARE = 0.02
"""Of people unmatched or of ties imputed: above it, the caveat is flagged."""
NOT_FITTED = Statement(
    "No model was fitted.",
    "Use smaller regions or a larger area. Residential segregation needs no model, so it is still given.",
    grave=True,
)

GUARD_NAMES = {
    "splines": "splines in distance and opportunities",
    "region_effects": "region effects",
    "spatial_terms": "latent spatial terms",
    "anchoring": "anchoring of the social part on the average composition",
}


def model_limits(family: str, guards: Collection[str]) -> Iterator[Statement]:
    """How the model departs from the default one."""
    if off := [words for name, words in GUARD_NAMES.items() if name not in guards]:
        text = f"The model ran without {in_words(off)}, so misfit of geography can pass for preference."
        yield Statement("Guards were switched off.", text, grave=True)
    if family != "joint":
        text = f"The {family} model was used. The default, joint one can give quite other values."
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
