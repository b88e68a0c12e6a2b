"""Results as plain sentences. Nothing is claimed that the intervals and placebos in the rows do not bear out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from homophily.report.rows import notes, only_range, series, varying


@dataclass(frozen=True)
class Statement:
    """A finding or a limit: a few bold words and their explanation. One that is `grave` changes what may be claimed."""

    lead: str
    text: str
    grave: bool = False


MOST_FINDINGS = 8
NEGLIGIBLE = 0.02
"""An interval narrower than this is not called wide, however small its estimate."""

WHAT_PREFERENCE_IS = Statement(
    "Preference is more than choice.",
    "It stands for all that brings like together apart from which region people are in. That includes family, and "
    "sorting into neighbourhoods, schools or workplaces inside a region.",
)
INFERRED_SOCIAL = "preference and all sorting inside regions"
"""What `social` is called in a fit or a study, whose data see nothing smaller than a region."""
NOT_ADDITIVE = Statement(
    "The kinds do not add up.",
    "Social and geographical segregation each describe a society without the other cause. They do not sum to the "
    "total, and social can exceed it.",
)
_SUBJECTS = {
    "total": "Total segregation",
    "social": "Preference alone (social)",
    "geographical": "Geography alone (geographical)",
    "residential": "Where people live (residential)",
}
_INFERRED_SUBJECTS = {**_SUBJECTS, "social": f"The effect of {INFERRED_SOCIAL} (social)"}


def in_words(names: Iterable[object]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    *first, last = map(str, names)
    return f"{', '.join(first)} and {last}" if first else last


def has_interval(row: pd.Series) -> bool:
    """Whether the row has an interval of some width."""
    return bool(pd.notna(row.get("low")) and pd.notna(row.get("high")) and row["high"] > row["low"])


def is_wide(row: pd.Series) -> bool:
    """Whether a segregation's interval is wider than the estimate, and than a negligible value."""
    return has_interval(row) and bool(row["high"] - row["low"] > max(row["segregation"], NEGLIGIBLE))


def quoted(row: pd.Series, column: str, *, first: bool = True, write: Callable[[float], str] | None = None) -> str:
    """A number with its interval and chance level, if it has them: `0.412 (95% interval 0.380 to 0.447)`."""
    write = write or quote_number
    shown = has_interval(row) and write(row["low"]) != write(row["high"])
    extras = [f"{'95% interval ' * first}{write(row['low'])} to {write(row['high'])}"] if shown else []
    if pd.notna(row.get("chance")):
        extras.append(f"{write(row['chance'])} by chance")
    return write(row[column]) + (f" ({'; '.join(extras)})" if extras else "")


def capped(findings: Sequence[Statement]) -> list[Statement]:
    """No more findings than anyone reads."""
    more = len(findings) - MOST_FINDINGS
    return [*findings[:MOST_FINDINGS], *([Statement(f"And {more:,} more.", "The tables have them all.")] * (more > 0))]


def named_series(frame: pd.DataFrame, *also: str) -> list[tuple[str, pd.DataFrame]]:
    """The rows of each variable, named by it and by whatever else varies."""
    keys = varying(frame, *also)
    return list(series(frame, ["variable", *keys]))


def segregation_findings(
    frame: pd.DataFrame, mixing: pd.DataFrame | None, *, scaled: bool = True, inferred: bool = False
) -> list[Statement]:
    """A finding for each variable of a result of `segregation`. Estimates come before ranges, and those before gaps.

    `scaled` says that S runs from 0 to 1, and `inferred` that the rows are those of a fit or a study.
    """
    findings, subjects = [], _INFERRED_SUBJECTS if inferred else _SUBJECTS
    variables = sorted(named_series(frame, "divergence"), key=lambda own: only_range(own[1], "segregation").any())
    for name, rows in variables:
        kinds = {row["kind"]: row for _, row in rows.iterrows() if pd.notna(row["segregation"])}
        sentences = [
            f"{subjects[kind]} {'is' if kind == 'total' else 'gives'} {quoted(row, 'segregation', first=not at)}"
            + (", where 0 is random mixing and 1 means that groups never meet." if scaled and not at else ".")
            for at, (kind, row) in enumerate(kinds.items())
        ]
        if mixing is not None and "total" in kinds and not is_wide(kinds["total"]):
            sentences.append(own_group_share(mixing[mixing["variable"] == rows["variable"].iloc[0]]))
        scaled = scaled and not kinds  # The scale is explained once.
        bounded = only_range(rows, "segregation")
        ranged, absent = rows[bounded], rows[rows["segregation"].isna() & ~bounded]
        sentences += [
            f"{subjects[row['kind']]} lies between {quote_number(row['low'])} and {quote_number(row['high'])}."
            for _, row in ranged.iterrows()
        ]
        sentences += notes(ranged)
        if len(absent):
            sentences += [f"There is no number for {in_words(absent['kind'])}.", *notes(absent)]
            verdict = "not identified" if any("identified" in remark for remark in notes(absent)) else "undefined"
        else:
            verdict = _range_verdict(kinds, ranged) if len(ranged) else _verdict(kinds, inferred=inferred)
        if "unnormalised" in absent and len(raw := absent.dropna(subset="unnormalised")):
            values = in_words(f"{quote_number(row['unnormalised'])} ({row['kind']})" for _, row in raw.iterrows())
            verdict, sentences = "no normalised value", [*notes(raw), f"It is {values}."]
        findings.append(Statement(f"By {name}: {verdict}.", " ".join(filter(None, sentences)), grave=not absent.empty))
    return capped(findings)


def own_group_share(mixing: pd.DataFrame) -> str:
    """How many ties stay inside a group, from one variable's rows of `mixing`. Ranges of cells do not add up."""
    rows = mixing[mixing["kind"] == "total"]
    if rows["share"].isna().all() or only_range(rows, "share").any():
        return ""
    egos, alters = (rows.groupby(end)["share"].sum() for end in ("ego", "alter"))
    same, random = rows.loc[rows["ego"] == rows["alter"], "share"].sum(), (egos * alters).sum()
    return f"Of all ties, {same:.0%} stay within a group, against {random:.0%} under random mixing."


def _range_verdict(kinds: dict[str, pd.Series], ranged: pd.DataFrame) -> str:
    known = [f"{kind} segregation is {quote_number(row['segregation'])}" for kind, row in kinds.items()]
    return "; ".join([*known[:1], f"{in_words(ranged['kind'])} {'has' if len(ranged) == 1 else 'have'} only a range"])


def _verdict(kinds: dict[str, pd.Series], *, inferred: bool) -> str:
    (kind, row), social, geographical = next(iter(kinds.items())), kinds.get("social"), kinds.get("geographical")
    if row.get("p_value", np.nan) > 0.05:
        return f"{kind} segregation is not clearly above chance"
    if social is not None and geographical is not None and has_interval(social) and has_interval(geographical):
        if is_wide(social) and social["low"] <= np.fmax(placebo_level(social), 0):
            return "these data cannot tell how much preference there is"
        if social["low"] <= placebo_level(social):
            return "no preference shows above the placebo level"
        cause, separates, does = (
            (INFERRED_SOCIAL, "separate", "do") if inferred else ("preference", "separates", "does")
        )
        if social["low"] > geographical["high"]:
            return f"{cause} {separates} groups more than geography does"
        if geographical["low"] > social["high"]:
            return f"geography separates groups more than {cause} {does}"
        return f"geography cannot be ranked against {cause}, as their intervals overlap"
    if pd.notna(row.get("p_value")):
        return f"{kind} segregation is above chance"
    chance = f", against {quote_number(row['chance'])} by chance" if pd.notna(row.get("chance")) else ""
    return f"{kind} segregation is {quote_number(row['segregation'])}{chance}"


def placebo_level(row: pd.Series) -> float:
    """The largest of a `social` row's placebo columns; NaN without any."""
    levels = [row[name] for name in row.index if str(name).startswith("placebo_") and pd.notna(row[name])]
    return max(levels, default=np.nan)


def quote_ratio(value: float) -> str:
    """A ratio as it is quoted: to two decimals, to fewer if it is large, and to more if it is near 1."""
    if 0 < abs(value - 1) < 0.005:  # As for a gap in small units, which would otherwise read as no preference.
        return f"{value:.4f}"
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def quote_number(value: float) -> str:
    """An index as it is quoted: to three decimals, or to four if it is small."""
    if not np.isfinite(value) or abs(value) >= 1000:
        return f"{value:,.0f}"
    if value == 0:
        return "0.000"
    return f"{value:.3f}" if abs(value) >= 0.01 else f"{value:z.4f}"
