"""What limits an inferred result, as far as its tables show."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from homophily.report.rows import only_range, with_values
from homophily.report.sentences import (
    INFERRED_SOCIAL,
    NOT_ADDITIVE,
    Statement,
    in_words,
    is_wide,
    placebo_level,
    quote_number,
)

LARGE_PLACEBO = 0.25
"""A placebo level above this share of `social` is flagged, even where the interval clears it."""
FAILED_CONTROL = 0.01
"""A made-up composition whose range of `social` starts above this has been given a preference that it cannot have."""
_MISFIT = "Where it fits geography badly, the model can find preference that is not there."


def of_any_model(*, has_survey: bool) -> list[Statement]:
    """The limits of every inferred result. The first says what the ties rest on."""
    if has_survey:
        division = (
            "comes from the survey together with the SCI, through a model. The results hold as far as the survey's "
            "contacts are like friends on Facebook, and its respondents like the people here."
        )
        friends = Statement(
            "Friends per group come from the survey.",
            "Each tie has two ends, so the groups' shares of each other's contacts show which group has more friends, "
            "where the survey gives both directions. The overall number of friends in mixing.csv is still assumed.",
        )
    else:
        division = (
            "comes from the model and from differences in composition between regions, and another model can divide "
            "them differently."
        )
        friends = Statement(
            "Friends per group are only model-implied.",
            "The mean degrees and tie probabilities in mixing.csv rest on an assumed overall number of friends and on "
            "who is counted as a user. They do not measure how many friends each group has.",
        )
    ties = Statement(
        "These ties are inferred, not observed.",
        "The Social Connectedness Index (SCI) counts Facebook friendships between regions, not between groups. How "
        f"they divide among groups {division}",
    )
    social = Statement(
        f"Social means {INFERRED_SOCIAL}.",
        "Beside choice, that includes family, and sorting into neighbourhoods, schools or workplaces. The larger the "
        "regions, the more of geography it holds.",
    )
    return [ties, social, NOT_ADDITIVE, friends]


def table_limits(tables: Mapping[str, pd.DataFrame], *, placebos_are_lower_ends: bool = False) -> list[Statement]:
    """The limits that `segregation.csv` shows, with `sensitivity.csv` if there is one."""
    frame = tables["segregation.csv"]
    limits = [*placebo_limits(frame, lower_ends=placebos_are_lower_ends), *_ranges(frame), *_intervals(frame)]
    return limits + (_usage(frame, tables["sensitivity.csv"]) if "sensitivity.csv" in tables else [])


def placebo_limits(frame: pd.DataFrame, *, lower_ends: bool = False) -> list[Statement]:
    """What made-up compositions say about each `social` value.

    The placebo columns are the means of `social` over the refits or, with `lower_ends`, the lower ends of its range.
    """
    social, limits = _social(with_values(frame, "segregation")), []
    if untested := [row["variable"] for row in social if pd.isna(placebo_level(row))]:
        text = f"{_MISFIT} Nothing here shows how much of social segregation by {in_words(untested)} that is."
        limits.append(Statement("No placebos.", text, grave=True))
    if tested := [row for row in social if pd.notna(placebo_level(row))]:
        levels = "; ".join(f"{_placebos(row)} by {row['variable']}" for row in tested)
        limits.append((_lower_ends if lower_ends else _means)(tested, levels))
    return limits


def _lower_ends(tested: list[pd.Series], levels: str) -> Statement:
    text = (
        f"{_MISFIT} On made-up compositions, where the truth is 0, the range of social segregation began at {levels}."
    )
    if failed := [row["variable"] for row in tested if placebo_level(row) > FAILED_CONTROL]:
        text += f" That is above {FAILED_CONTROL} for {in_words(failed)}, so total and social may be too high, even at "
        return Statement("A control failed.", text + "their lower ends.", grave=True)
    return Statement("Placebo level.", f"{text} None is above {FAILED_CONTROL}, so the controls passed.")


def _means(tested: list[pd.Series], levels: str) -> Statement:
    text = f"{_MISFIT} On made-up compositions, where the truth is 0, its mean social segregation was {levels}."
    close = [
        row["variable"]
        for row in tested
        if placebo_level(row) >= np.fmin(row["low"], LARGE_PLACEBO * row["segregation"])
    ]
    if close:
        text += f" By {in_words(close)}, much or all of the result may be of that kind."
        return Statement("Placebo level is high.", text, grave=True)
    return Statement("Placebo level.", f"{text} That is well below the result.")


def check_limits(checks: Mapping[str, pd.DataFrame]) -> list[Statement]:
    """A word on the check that real data tend to fail, if it failed."""
    nearest = checks["autocorrelation"].nsmallest(1, "km") if "autocorrelation" in checks else pd.DataFrame()
    if nearest.empty or not nearest["observed"].iloc[0] > nearest["high"].iloc[0]:
        return []
    text = (
        f"The model's errors are alike for nearby regions (Moran's I is {nearest['observed'].iloc[0]:.2f}, where it "
        f"expects at most {nearest['high'].iloc[0]:z.2f}). It therefore misses some of the geography of friendship."
    )
    return [Statement("Patterned errors.", text, grave=True)]


def _social(frame: pd.DataFrame) -> list[pd.Series]:
    return [row for _, row in frame[frame["kind"] == "social"].iterrows()]


def _placebos(row: pd.Series) -> str:
    levels = row.filter(like="placebo_").dropna()
    return in_words(f"{quote_number(value)} ({str(name).removeprefix('placebo_')})" for name, value in levels.items())


def _ranges(frame: pd.DataFrame) -> list[Statement]:
    if not only_range(frame, "segregation").any():
        return []
    text = (
        "Places that resemble each other are tied whatever their residents prefer, and totals between regions can "
        "hardly tell that from preference. Where the data do not settle a value, only its range is given. Its middle "
        "is not an estimate."
    )
    return [Statement("Ranges.", text)]


def _intervals(frame: pd.DataFrame) -> list[Statement]:
    if not (social := _social(frame.dropna(subset="segregation"))):
        return []
    text = (
        "The 95% intervals allow for dependence among pairs of regions. They do not cover a wrong model, or errors in "
        "the counts of people and users."
    )
    if wide := [row["variable"] for row in social if is_wide(row)]:
        text = f"For social segregation by {in_words(wide)}, the interval is wider than the estimate itself. {text}"
    return [Statement("Wide intervals." if wide else "Intervals.", text, grave=bool(wide))]


def _usage(frame: pd.DataFrame, refits: pd.DataFrame) -> list[Statement]:
    """Refits on shuffled compositions are controls, not assumptions that anyone holds."""
    refits = refits[(refits["kind"] == "social") & ~refits["scenario"].str.contains("shuffled compositions")]
    spans, outside = [], False
    for row in _social(frame.dropna(subset="segregation")):
        values = refits.loc[refits["variable"] == row["variable"], "segregation"].dropna()
        if len(values) > 1:
            spans.append(f"from {quote_number(values.min())} to {quote_number(values.max())} by {row['variable']}")
            outside |= bool(values.min() < row["low"] or values.max() > row["high"])
    if not spans:
        return []
    text = f"Under other assumptions on who uses the platform, social segregation runs {in_words(spans)}."
    return [Statement("Usage.", text + " That leaves its interval." * outside, grave=outside)]
