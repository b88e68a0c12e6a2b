"""The report of one result for an observed network."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from homophily.report import sentences
from homophily.report.figures import networks as network_figures
from homophily.report.figures import regions as region_figures
from homophily.report.figures import segregation as segregation_figures
from homophily.report.figures.marks import MOST_RANKED
from homophily.report.pages import comparison, methods, pictures
from homophily.report.pages.headlines import headline_of
from homophily.report.pages.page import Page, Picture, Section
from homophily.report.rows import has_many_networks, notes, varying
from homophily.report.sentences import Statement, in_words, named_series, quote_number, quote_ratio, quoted
from homophily.support.wording import counted

_TITLES = {
    "segregation": "Segregation",
    "indices": "Classic indices",
    "mixing": "Mixing",
    "decomposition": "Parts of segregation",
    "local": "Local segregation",
    "local_mixing": "Local mixing",
    "difference": "Difference in segregation",
    "modularity": "Parts of modularity",
    "admissibility": "Admissibility",
    "preference": "Preference",
}
_ESTIMATES = {
    "indices": ("value", "index"),
    "difference": ("difference", "measure"),
    "modularity": ("modularity", "component"),
}
"""The results that are drawn as points: the column of values and that of names."""
_INDICES = {
    "assortativity": ("Assortativity", ", where 0 is random mixing and 1 means that all ties stay within groups"),
    "modularity": ("Modularity", ""),
    "ei": ("The E-I index", ", where -1 means that all ties stay within groups and 1 that none do"),
}
"""The name in a sentence, and the scale, of the indices that lead a finding."""
_OTHER_METHODS = {
    "indices": "Each index follows its usual definition. Assortativity, modularity and the residential indices H and "
    "D are also special cases of the measures of [1].",
    "mixing": "Ties were counted by the groups of their two ends, and divided by the number expected under random "
    "mixing with the same numbers of ties [1].",
    "preference": "The rate of ties between two people follows a log-linear model, with a level of activity for every "
    "group, a rate for every pair of regions if there are any, and a ratio for each variable. On a sparse network, "
    "its logarithm is the nodematch coefficient of an ERGM with nodematch and nodefactor terms.",
    "local_mixing": "The ties of each group in each region were counted by the group at their other end, and are "
    "given as shares of that group's ties there [1].",
}
"""For the results that are not built on S."""
_PREFERENCE_COLUMNS = {
    "ratio": "The factor on the rate of ties, net of the other variables: 1 is no preference",
    "effect": "Whether that is for being in the same group, or for being one unit closer",
    "p_value": "How often no preference gives a ratio as far from 1",
}
_VARIANTS = ("unnormalised", "null", "space", "distribution")


def network_page(show: str, tables: Mapping[str, pd.DataFrame], scope: str, settings: Mapping[str, Any]) -> Page:
    """Lay out the first of `tables`, the result that `homophily network --show` names. `mixing.csv` may follow it."""
    frame, mixing = next(iter(tables.values())), tables.get("mixing.csv")
    plain = not any(name in settings for name in _VARIANTS)
    headline = headline_of(show, frame) if has_many_networks(frame) else None
    if headline:
        findings = headline.findings()
    elif show == "segregation":
        findings = sentences.segregation_findings(frame, mixing, scaled=plain)
    else:
        findings = sentences.capped([_finding(show, name, rows) for name, rows in named_series(frame, "divergence")])
    main, sections = _figures(show, frame)
    if "by" in settings:
        scope += f" Each value of {settings['by']} is a network of its own."
    kinds = set(frame["kind"].unique()) if "kind" in frame else set()
    if "region" in settings:
        meaning = "Each region here is one value of" if show == "local_mixing" else "Geography here means"
        scope += f" {meaning} {settings['region']}."
    return Page(
        title=f"{_TITLES.get(show, 'Results')} by {in_words(frame['variable'].unique())}",
        scope=scope,
        findings=findings,
        limits=_limits(frame, kinds, settings),
        main_picture=headline.picture() if headline else main,
        sections=[*sections, *([] if mixing is None else pictures.mixing_sections(mixing))],
        tables=tables,
        methods=[" ".join(_method(show, frame, kinds, settings))],
        references=[methods.GEO_PAPER] * (show != "preference"),
        settings=settings,
        meanings=_PREFERENCE_COLUMNS if show == "preference" else {},
    )


def _method(show: str, frame: pd.DataFrame, kinds: set[str], settings: Mapping[str, Any]) -> Iterator[str]:
    yield _OTHER_METHODS.get(show, methods.INDEX)
    if kinds - {"total"}:
        yield methods.FOUR_KINDS
    if "divergence" in frame:
        yield methods.divergences(frame["divergence"].unique(), kinds)
    elif show == "decomposition":
        yield methods.divergences(["kl"], kinds)
    if any(name in settings for name in _VARIANTS):
        yield "The settings below replace part of this definition."
    if "directed" in settings and show not in _OTHER_METHODS:
        yield "Each directed tie was counted for both of its ends."
    if (not kinds and show != "preference") or kinds & {"social", "geographical"}:
        yield (
            "Rates of ties between the groups of two regions were shrunk toward a log-linear fit of region pairs and "
            "group pairs, as most rest on few ties."
        )
    if "low" in frame and show == "local_mixing":
        yield (
            "Intervals (95%) allow for each region's number of contacts. Where regions hold several people, they also "
            "span those of a bootstrap."
        )
    elif show == "preference":
        yield f"Intervals (95%) and p-values resample {settings.get('resample', 'people')}."
    elif "low" in frame:
        draws = f"{settings['draws']} " if "draws" in settings else ""
        yield f"Intervals (95%) come from {draws}bootstrap draws that resample {settings.get('resample', 'people')}."
    if "chance" in frame:
        yield "Chance levels and any p-values come from shuffling the labels" + (
            ", for social segregation inside each region." if "social" in kinds else "."
        )
    yield methods.SOFTWARE


def _limits(frame: pd.DataFrame, kinds: set[str], settings: Mapping[str, Any]) -> list[Statement]:
    limits = _coverage(frame, settings)
    if "low" in frame:
        text = "The intervals treat the network as a sample of a larger one. They do not cover unrecorded ties."
        limits.append(Statement("Intervals.", text))
    elif "admissible" not in frame:
        limits.append(Statement("No intervals.", "These are point estimates. Run with --draws 500 for intervals."))
    if "chance" in frame:
        text = (
            "A finite network shows some segregation by chance alone, and more so with many regions and groups. Read "
            "each value against its chance level, not against 0."
        )
        limits.append(Statement("Chance level.", text))
    if {"social", "geographical"} <= kinds:
        limits += [sentences.WHAT_PREFERENCE_IS, sentences.NOT_ADDITIVE]
    if "effect" in frame:
        text = "All else that brings like together, such as clubs or friends of friends, counts as preference."
        limits.append(Statement("Net only of what was named.", text))
    if kinds == {"total"}:
        text = "Total segregation does not say whether preference or shared places bring alike people together."
        limits.append(Statement("Preference is not told from opportunity.", text))
    if has_many_networks(frame):
        limits.append(comparison.EACH_ON_ITS_OWN)
    if remarks := notes(frame):
        limits.append(Statement("Notes in the table.", " ".join(remarks[: sentences.MOST_FINDINGS])))
    text = "The numbers describe who is tied to whom. They do not show whether likeness caused ties, or ties likeness."
    return [*limits, Statement("Description, not cause.", text)]


def _coverage(frame: pd.DataFrame, settings: Mapping[str, Any]) -> list[Statement]:
    """Who was left out. With `by`, a row's `dropped` counts only its own part of the network."""
    column = "dropped_in_all" if "dropped_in_all" in frame else "dropped"
    if column not in frame or not (frame[column] > 0).any():
        return []
    dropped = frame.groupby("variable", sort=False)[column].max()
    large = False
    if "people" in frame:  # The values of a column of the ties all have the same people, who count once.
        people = frame.drop_duplicates(["variable", "people"]).groupby("variable")["people"].sum()
        large = bool((dropped > 0.05 * (dropped + people[dropped.index])).any())
    counts = in_words(f"{count:,.0f} by {name}" for name, count in dropped[dropped > 0].items())
    if "effect" in frame:  # All variables are in one model, of the same people.
        counts = f"{dropped.max():,.0f}"
    lacking = " or ".join(["a label", *(settings[name] for name in ("region", "by") if name in settings)])
    return [Statement("Coverage.", f"People who lack {lacking} are left out, with their ties: {counts}.", large)]


def _finding(show: str, name: str, rows: pd.DataFrame) -> Statement:
    if show == "preference":
        return _preference(name, rows)
    if show not in _TELLERS:
        return Statement(f"By {name}:", "See the table below.")
    column, tell = _TELLERS[show]
    known = rows[rows[column].notna()]
    if known.empty:
        return Statement(f"By {name}: undefined.", " ".join(notes(rows)), grave=True)
    return Statement(f"By {name}:", " ".join(filter(None, tell(known))) or "See the table below.")


def _preference(name: str, rows: pd.DataFrame) -> Statement:
    """One variable's first row is of all its groups, and any others are of one each."""
    whole, groups = rows.iloc[0], rows.iloc[1:].dropna(subset="ratio").sort_values("ratio")
    if not np.isfinite(whole["ratio"]):
        return Statement(f"By {name}: no finite ratio.", " ".join(notes(rows.head(1))), grave=True)
    where = "within a group as across groups" if whole["effect"] == "same" else "for each unit by which two are closer"
    lead = f"ties are {quote_ratio(whole['ratio'])} times as likely {where}"
    if whole["low"] <= 1 <= whole["high"]:
        lead = "no clear preference"
    text = f"Net of the rest of the model, the ratio is {quoted(whole, 'ratio', write=quote_ratio)}."
    if len(groups) > 1:
        least, most = (
            f"{quoted(row, 'ratio', first=False, write=quote_ratio)} for {row['group']}"
            for row in (groups.iloc[0], groups.iloc[-1])
        )
        text += f" The groups' own ratios run from {least} to {most}."
    return Statement(f"By {name}: {lead}.", text)


def _each(rows: pd.DataFrame) -> list[pd.Series]:
    return [row for _, row in rows.head(sentences.MOST_FINDINGS).iterrows()]


def _indices(rows: pd.DataFrame) -> list[str]:
    rows = rows[rows["kind"] == rows["kind"].iloc[0]]
    groups = rows.reindex(columns=["group", "other"]).astype(object).fillna("").to_numpy()
    rows = rows.assign(
        of=[(f" of {group}" if group else "") + (f" to {other}" if other else "") for group, other in groups]
    )
    overall = rows[rows["of"] == ""]
    rows = overall if len(overall) else rows
    rows = rows.sort_values("index", key=lambda names: names != "assortativity", kind="stable")
    told = []
    for at, row in enumerate(_each(rows)[:3]):
        name, scale = _INDICES.get(row["index"], (f"The {row['kind']} index {row['index']}", ""))
        told.append(f"{name}{row['of']} is {quoted(row, 'value', first=not at)}{scale}.")
    return told


def _mixing(rows: pd.DataFrame) -> list[str]:
    own = rows[(rows["kind"] == rows["kind"].iloc[0]) & (rows["ego"] == rows["alter"])]
    top = own.loc[own["ratio"].idxmax()]
    most = f"The group {top['ego']} has the highest ratio of own-group ties ({top['kind']}) to random mixing"
    return [sentences.own_group_share(rows), f"{most}, {top['ratio']:.2f}."]


def _decomposition(rows: pd.DataFrame) -> list[str]:
    between = rows[(rows["component"] == "between") & (rows["part"] == "")]
    return [
        f"Of {row['kind']} segregation, {row['share']:.0%} lies between values of {row['level']}."
        for row in _each(between)
    ]


def _local(rows: pd.DataFrame) -> list[str]:
    unit = "region" if "region" in rows else "area"
    return [
        f"Local {kind} segregation runs from {quote_number(own['segregation'].min())} to "
        f"{quote_number(own['segregation'].max())} "
        f"over {counted(len(own), unit)}, and is highest in {unit} {own.loc[own['segregation'].idxmax(), unit]}."
        for kind, own in rows.groupby("kind", sort=False)
    ]


def _local_mixing(rows: pd.DataFrame) -> list[str]:
    return [pictures.exposure_span(own) for own in pictures.local_exposures(rows)]


def _difference(rows: pd.DataFrame) -> list[str]:
    return [
        f"{row['kind'].capitalize()} segregation is {quote_number(row['first'])} in the first network and "
        f"{quote_number(row['second'])} in the second, a difference of {quoted(row, 'difference')}."
        for row in _each(rows[rows["measure"] == "segregation"])
    ]


def _modularity(rows: pd.DataFrame) -> list[str]:
    return [
        f"{'Modularity' if row['component'] == 'total' else 'Its part called ' + row['component']} is "
        f"{quoted(row, 'modularity')}."
        for row in _each(rows)
    ]


def _admissibility(rows: pd.DataFrame) -> list[str]:
    top = rows["largest_probability"].max()
    return [
        f"The largest chance of a tie in any model is {quote_number(top)}, "
        f"so {'not ' * int(top > 1)}all are admissible."
    ]


_TELLERS: dict[str, tuple[str, Callable[[pd.DataFrame], list[str]]]] = {
    "indices": ("value", _indices),
    "mixing": ("ratio", _mixing),
    "decomposition": ("share", _decomposition),
    "local": ("segregation", _local),
    "local_mixing": ("exposure", _local_mixing),
    "difference": ("difference", _difference),
    "modularity": ("modularity", _modularity),
    "admissibility": ("largest_probability", _admissibility),
}
"""For each result, its main column, and what puts the rows that have a number there into sentences."""


def _figures(show: str, frame: pd.DataFrame) -> tuple[Picture | None, list[Section]]:
    if show == "segregation":
        return pictures.index_bars(frame), []
    if show == "preference":
        caption = "How many times as likely a tie is within a group as across groups. 1 means no preference."
        draw, lines = partial(network_figures.preference, frame), len(frame)
        return pictures.bars("Preference", draw, lines * frame["ratio"].notna().any(), caption), []
    if show == "decomposition":
        first, *others = pictures.decomposition_pictures(frame) or [None]  # type: ignore[list-item]
        return first, [Section("Inside each part", "Solid bars are homophily.", others)] if others else []
    if show == "local":
        drawn = [
            Picture(f"Local scores by {name}", partial(region_figures.local_scatter, rows, y="total"), pictures.PLOT)
            for name, rows in named_series(frame[frame["homophily"].notna()], "divergence")[: sentences.MOST_FINDINGS]
            if {"total", "residential"} <= set(rows["kind"])
        ]
        text = "Each point is a place, and the lines are the weighted means."
        return None, [Section("Ties against residence", text, drawn)] if drawn else []
    if show == "local_mixing":
        drawn = [
            Picture(
                f"{own['alter'].iloc[0]} among the friends of {own['ego'].iloc[0]}, by {name}",
                partial(region_figures.ranked_exposures, own),
                pictures.PLOT,
            )
            for name, rows in named_series(frame)[: sentences.MOST_FINDINGS]
            for own in pictures.local_exposures(rows[rows["exposure"].notna()])
        ]
        text = (
            "Each point is a region, and a line its 95% interval. The extremes tend to be regions with few ties. Of "
            f"more than {MOST_RANKED} regions, that many are drawn, at even steps through their order."
        )
        return None, [Section("Friends from the largest group, region by region", text, drawn)] if drawn else []
    if show not in _ESTIMATES:
        return None, []
    value, label = _ESTIMATES[show]
    rows = frame[frame[value].notna()]
    if show == "indices":  # An odds ratio or an entropy would dwarf the indices that run from -1 to 1.
        rows = rows[
            (rows["kind"] == frame["kind"].iloc[0]) & (rows[value].abs() <= 1) & (rows["index"] != "odds_ratio")
        ]
    keys = varying(rows, "variable", "kind", "divergence")
    lines = len(rows) + (len(rows.drop_duplicates(keys)) if keys else 0)
    draw = partial(segregation_figures.estimates, rows, value=value, label=label)
    return pictures.bars(_TITLES[show], draw, lines, ""), []
