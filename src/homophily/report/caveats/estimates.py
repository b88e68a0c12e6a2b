"""What limits an inferred result, as far as its tables show."""

from collections.abc import Mapping

import pandas as pd

from homophily.report.sentences import (
    NOT_ADDITIVE,
    WHAT_PREFERENCE_IS,
    Statement,
    in_words,
    is_wide,
    placebo_level,
    quote_number,
)

LARGE_PLACEBO = 0.25
"""A placebo level above this share of `social` is flagged, even where the interval clears it."""
_MISFIT = "Where it fits geography badly, the model can find preference that is not there."

OF_ANY_MODEL = (
    Statement(
        "These ties are inferred, not observed.",
        "The Social Connectedness Index (SCI) counts Facebook friendships between regions, not between groups. How "
        "they divide among groups comes from the model and from differences in composition between regions, and "
        "another model can divide them differently.",
    ),
    WHAT_PREFERENCE_IS,
    NOT_ADDITIVE,
    Statement(
        "Friends per group are only model-implied.",
        "The mean degrees and tie probabilities in mixing.csv rest on an assumed overall number of friends and on who "
        "is counted as a user. They do not measure how many friends each group has.",
    ),
)


def table_limits(tables: Mapping[str, pd.DataFrame]) -> list[Statement]:
    """The limits that `segregation.csv` shows, with `sensitivity.csv` if there is one."""
    frame = tables["segregation.csv"]
    limits = [*placebo_limits(frame), *_intervals(frame)]
    return limits + (_usage(frame, tables["sensitivity.csv"]) if "sensitivity.csv" in tables else [])


def placebo_limits(frame: pd.DataFrame) -> list[Statement]:
    """What the refits on made-up compositions say about each `social` value."""
    social, limits = _social(frame), []
    if untested := [row["variable"] for row in social if pd.isna(placebo_level(row))]:
        text = f"{_MISFIT} Nothing here shows how much of social segregation by {in_words(untested)} that is."
        limits.append(Statement("No placebos.", text, grave=True))
    if tested := [row for row in social if pd.notna(placebo_level(row))]:
        levels = "; ".join(f"{_placebos(row)} by {row['variable']}" for row in tested)
        text = f"{_MISFIT} On made-up compositions, where the truth is 0, its mean social segregation was {levels}."
        close = [
            row["variable"]
            for row in tested
            if placebo_level(row) >= min(row["low"], LARGE_PLACEBO * row["segregation"])
        ]
        text += (
            f" By {in_words(close)}, much or all of the estimate may be of that kind."
            if close
            else " That is well below the estimate."
        )
        limits.append(Statement("Placebo level.", text, grave=bool(close)))
    return limits


def check_limits(checks: Mapping[str, pd.DataFrame]) -> list[Statement]:
    """A word on the check that real data tend to fail, if it failed."""
    nearest = checks["autocorrelation"].nsmallest(1, "km") if "autocorrelation" in checks else pd.DataFrame()
    if nearest.empty or not nearest["observed"].iloc[0] > nearest["high"].iloc[0]:
        return []
    text = (
        f"The model's errors are alike for nearby regions (Moran's I is {nearest['observed'].iloc[0]:.2f}, where it "
        f"expects at most {nearest['high'].iloc[0]:z.2f}). It therefore misses some of the geography of friendship."
    )
    return [Statement("Patterned errors.", text)]


def _social(frame: pd.DataFrame) -> list[pd.Series]:
    return [row for _, row in frame[(frame["kind"] == "social") & frame["segregation"].notna()].iterrows()]


def _placebos(row: pd.Series) -> str:
    levels = row.filter(like="placebo_").dropna()
    return in_words(f"{quote_number(value)} ({str(name).removeprefix('placebo_')})" for name, value in levels.items())


def _intervals(frame: pd.DataFrame) -> list[Statement]:
    if not (social := _social(frame)):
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
    for row in _social(frame):
        values = refits.loc[refits["variable"] == row["variable"], "segregation"].dropna()
        if len(values) > 1:
            spans.append(f"from {quote_number(values.min())} to {quote_number(values.max())} by {row['variable']}")
            outside |= bool(values.min() < row["low"] or values.max() > row["high"])
    if not spans:
        return []
    text = f"Under other assumptions on who uses the platform, social segregation runs {in_words(spans)}."
    return [Statement("Usage.", text + " That leaves its interval." * outside, grave=outside)]
