"""The report of one result on maximal cliques."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from typing import Any

import pandas as pd

from homophily.report import sentences
from homophily.report.figures import cliques as clique_figures
from homophily.report.figures.cliques import FEW_CLIQUES
from homophily.report.figures.segregation import estimates
from homophily.report.pages import comparison, methods
from homophily.report.pages.page import Page, Picture, Section
from homophily.report.pages.pictures import PLOT, SMALL_PLOT, bars
from homophily.report.rows import by_columns, has_many_networks, network_names, series
from homophily.report.sentences import Statement, has_interval, in_words, quote_number, quoted
from homophily.support.wording import counted

_MOST_SIZES = 6
_INTERVALS = {
    "people": Statement("Intervals.", "The 95% intervals come from a jackknife over people, as cliques share members."),
    "cliques": Statement(
        "The intervals are too narrow.",
        "The intervals resample cliques as if these were independent, which they are not where they overlap.",
        grave=True,
    ),
    "average": Statement("Intervals.", "The 95% t intervals are over the networks that have cliques of each size."),
    "none": Statement("No intervals.", "These are point estimates."),
}
_CLIQUES = {
    "ties": "A maximal clique is a set of people who are all tied to each other, and that nobody else could join.",
    "groups": "The labelled members of each listed group were taken as one clique.",
    "contacts": "The cliques are the maximal sets of people who were all in contact during one time step.",
}
_TITLES = {
    "homophily": "Homophily by clique size",
    "overall": "Overall homophily",
    "affinity": "Affinity in cliques",
    "compositions": "Compositions of cliques",
    "fit": "Maximum-entropy fit of cliques",
}
_AT_A_SIZE = (
    "Homophily at a size is the share of same-group pairs in cliques of that size, rescaled so that 0 is random mixing "
    "on the groups' shares of people and 1 means that no clique is mixed [1]. It is not clipped."
)
_FIT = (
    "The maximum-entropy fit is the least structured distribution of compositions with the observed shares and "
    "homophily [1]."
)
_METHODS = {
    "homophily": [_AT_A_SIZE],
    "overall": [
        "Overall homophily is the share of distinct ties that stay within a group, rescaled so that 0 is random mixing "
        "on the groups' shares of people and 1 means that all do [1]."
    ],
    "affinity": [
        "A group's affinity is the share of its seats, in cliques of one size, that are in cliques with a given number "
        "of its members. The baseline is that share if clique-mates were drawn at random from all who have ties [2]."
    ],
    "compositions": [_AT_A_SIZE, _FIT],
    "fit": [_AT_A_SIZE, _FIT],
}
_OF_A_GROUP = (
    "A group's own homophily is (w - n) / (1 - n), where w is its share of those whom its members meet, and n its "
    "share of the people."
)
_AFFINITY_PAPER = (
    "Nate Veldt, Austin R. Benson and Jon Kleinberg, Combinatorial characterizations and impossibilities for "
    "higher-order homophily. Science Advances (2023). arXiv:2103.11818."
)
_MEANINGS = {
    "exposure": "The group's share of those whom its members meet",
    "share": "The group's share of the people",
    "seat_share": "Its share of the seats in cliques of this size",
    "tie_share": "Its share of the ends of ties",
    "assortativity": "The same index on the groups' shares of the ends of ties",
    "members": "How many of a clique's members are in the group",
    "affinity": "The share of the group's seats that are in such cliques",
    "baseline": "That share if clique-mates were drawn at random",
    "ratio": "Affinity over its baseline",
}


def clique_page(show: str, tables: Mapping[str, pd.DataFrame], scope: str, settings: Mapping[str, Any]) -> Page:
    """Lay out the table that `homophily cliques --show` names."""
    [frame] = tables.values()
    interval = "none" if "low" not in frame else "average" if "average" in settings else settings.get("interval")
    show = show if "size" in frame else "overall"
    rows = frame if show == "overall" else frame.dropna(subset="size").astype({"size": int})
    limits = [*_problems(frame), _INTERVALS[interval or "people"], *_few(rows) * (show != "affinity")]
    main: Picture | None = None
    sections: list[Section] = []
    if rows.empty:
        findings = [Statement("No result.", "There are no cliques of the sizes asked for that have a value.", True)]
    elif show == "homophily":
        findings, (main, sections) = _size_findings(rows), _size_pictures(rows)
        limits += _own_shares(rows)
    elif show == "overall":
        findings, main = _overall(rows)
    elif show == "affinity":
        findings, sections = _affinities(rows)
    elif show == "compositions":
        findings, sections = _compositions(rows)
    else:
        findings, main = _fit(rows)
    layout = settings.get("layout", "ties")
    text = "People without a label are left out before cliques are found, and then people without ties."
    limits += [
        Statement("Coverage.", f"{text} {settings.get('notes', '')}".strip()),
        *[_MISSING_TIES] * (layout != "groups" and show != "overall"),
    ]
    if has_many_networks(frame):
        limits.append(comparison.EACH_ON_ITS_OWN)
    method = [_CLIQUES[layout]] * (show != "overall") + _METHODS[show]
    if "exposure" in frame:
        method.append(_OF_A_GROUP)
    if show in ("homophily", "overall"):
        method.append(_INTERVALS[interval or "people"].text)
    if "chance" in frame:
        among = f" among people of the same {settings['strata']}" if "strata" in settings else ""
        method.append(f"Chance levels and p-values come from shuffling the labels{among}.")
    return Page(
        title=f"{_TITLES[show]}: {settings.get('group', 'groups')}",
        scope=scope + (f" Each value of {settings['by']} is a network of its own." if "by" in settings else ""),
        findings=sentences.capped(findings),
        limits=limits,
        main_picture=main,
        sections=sections,
        tables=tables,
        methods=[" ".join([*method, methods.SOFTWARE])],
        references=[methods.CLIQUE_PAPER, *[_AFFINITY_PAPER] * (show == "affinity")],
        settings={name: value for name, value in settings.items() if name != "notes"},
        meanings=_MEANINGS if show != "compositions" else {},
    )


def _named(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """The rows of each variable, or of each of its groups. A network without a result is in no group."""
    if "group" not in rows:
        return list(series(rows, ["variable"]))
    groups = rows[rows["group"].fillna("") != ""].groupby(["variable", "group"], sort=False)
    return [(f"{variable}, for the group {group}", own) for (variable, group), own in groups]


def _size_findings(rows: pd.DataFrame) -> list[Statement]:
    tell = _sizes_compared if has_many_networks(rows) else _by_size
    return [tell(name, own) for name, own in _named(rows)]


def _size_pictures(rows: pd.DataFrame) -> tuple[Picture, list[Section]]:
    """One figure of all curves, or else one for each variable."""
    caption = "A clique is a circle of people who all know each other. 1 means that none is mixed, and 0 is random."
    draw, many = clique_figures.homophily_by_size, has_many_networks(rows)
    if rows["variable"].nunique() == 1 or not (many or "group" in rows):
        return Picture("Homophily by clique size", partial(draw, rows), PLOT, caption), []
    first, *others = (
        Picture(f"Homophily by clique size: {name}", partial(draw, own), PLOT, f"By {name}. {caption * (not at)}")
        for at, (name, own) in enumerate(list(series(rows, ["variable"]))[: sentences.MOST_FINDINGS])
    )
    return first, [Section("The other variables", "Homophily by clique size.", others)]


def _well_counted(rows: pd.DataFrame) -> pd.DataFrame:
    """One curve's sizes with enough cliques, or all of them if fewer than two have."""
    rows = rows[rows["homophily"].notna()].sort_values("size")
    common = rows[rows["cliques"] >= FEW_CLIQUES] if "cliques" in rows else rows
    return common if len(common) > 1 else rows


def _sizes_compared(name: str, rows: pd.DataFrame) -> Statement:
    """Many networks' curves, compared at the smallest and the largest size that most of them have."""
    rows = rows.assign(_network=network_names(rows))
    kept = pd.concat(_well_counted(own) for _, own in series(rows, ["_network"]))
    networks = kept.groupby("size")["_network"].nunique()
    shared = networks.index[networks >= min(networks.max(), kept["_network"].nunique() // 2 + 1)]
    sizes = list(dict.fromkeys([shared.min(), shared.max()]))
    parts = [(f"Homophily in cliques of {size}", kept[kept["size"] == size]) for size in sizes]
    finding = comparison.summary(name, parts, "homophily")
    if len(sizes) == 1:
        return finding
    both = parts[0][1].merge(parts[1][1], on="_network", suffixes=("_small", "_large"))
    rising = int((both["homophily_large"] > both["homophily_small"]).sum())
    lead = (
        f"By {name}: the estimate is higher at size {sizes[1]} than at size {sizes[0]} in {rising:,} of "
        f"{counted(len(both), 'network')}."
    )
    text = finding.text
    if "low" in rows:
        apart = ((both["low_large"] > both["high_small"]) | (both["high_large"] < both["low_small"])).sum()
        where = f"lie apart in {counted(int(apart), 'network')}" if apart else "overlap in every network"
        text += f" The intervals of the two sizes {where}."
    return Statement(lead, text)


def _overall(rows: pd.DataFrame) -> tuple[list[Statement], Picture | None]:
    if has_many_networks(rows):
        findings = [comparison.summary(name, [("Overall homophily", own)], "homophily") for name, own in _named(rows)]
        return findings, comparison.comparison_picture(rows, "homophily", "Overall homophily", ["variable", "group"])
    known = rows[rows["homophily"].notna()]
    findings = [
        Statement(
            f"By {name}: overall homophily is {quote_number(own['homophily'].iloc[0])}.",
            f"Over {counted(int(own['ties'].iloc[0]), 'tie')} it is {quoted(own.iloc[0], 'homophily')}, where 0 is "
            "random mixing and 1 means that all ties stay within groups.",
        )
        for name, own in _named(known)
    ]
    draw = partial(estimates, known, value="homophily", label="variable")
    undefined = [Statement("No result.", "No variable has a value.", True)]
    return findings or undefined, bars("Overall homophily", draw, len(known), "")


def _affinities(rows: pd.DataFrame) -> tuple[list[Statement], list[Section]]:
    findings, sections = [], []
    text = (
        "Above 1, a group's members sit in cliques with so many of their own more often than if their clique-mates "
        "were drawn at random." + " Each network has a curve." * has_many_networks(rows)
    )
    for name, own in list(series(rows, ["variable"]))[: sentences.MOST_FINDINGS]:
        sizes = sorted(own.groupby("size")["cliques"].sum().nlargest(_MOST_SIZES).index)
        size = next((size for size in sizes if size > 2), 2)
        unmixed = own[(own["size"] == size) & (own["members"] == size)]
        findings.append(_unmixed(name, size, unmixed, has_many_networks(rows)))
        draw = partial(clique_figures.affinity, own)
        drawn = [Picture(f"Affinity by {name} in cliques of {c}", partial(draw, size=c), SMALL_PLOT) for c in sizes]
        sections.append(Section(f"Affinity over its baseline, by {name}", text, drawn, across=3))
    return findings, sections


def _unmixed(name: str, size: int, rows: pd.DataFrame, many: bool) -> Statement:
    """What the rows of cliques of one group alone say."""
    groups = list(series(rows, ["group"]))[: sentences.MOST_FINDINGS]
    if many:
        parts = [(f"The ratio of the group {group} for unmixed cliques of {size}", own) for group, own in groups]
        return comparison.summary(name, parts, "ratio", sentences.quote_ratio)
    shares = in_words(
        f"{own['affinity'].iloc[0]:.1%} for the group {group} ({own['baseline'].iloc[0]:.1%} at random)"
        for group, own in groups
    )
    above = f"{(rows['ratio'] > 1).sum()} of {counted(len(rows), 'group')}"
    return Statement(
        f"By {name}: unmixed cliques of {size} are above their baseline for {above}.",
        f"Of a group's seats in cliques of {size}, the share that are in cliques of that group alone is {shares}.",
    )


_MISSING_TIES = Statement(
    "Cliques depend on every tie.", "One unrecorded tie splits a clique into two smaller ones that overlap."
)


def _by_size(name: str, rows: pd.DataFrame) -> Statement:
    rows = _well_counted(rows)
    if rows.empty:
        return Statement(f"By {name}: undefined.", "No size has a value.", grave=True)
    common = "cliques" in rows and rows["cliques"].min() >= FEW_CLIQUES
    small, large = rows.iloc[0], rows.iloc[-1]
    text = f"Homophily is {quoted(small, 'homophily')} in cliques of {small['size']}"
    if len(rows) == 1:
        return Statement(f"By {name}: one clique size.", f"{text}.")
    text += f" and {quoted(large, 'homophily', first=False)} in cliques of {large['size']}"
    text += f", the largest size with {FEW_CLIQUES} cliques or more." if common else "."
    peak = rows.loc[rows["homophily"].idxmax()]
    if small["size"] < peak["size"] < large["size"]:
        text += f" The highest estimate is {quoted(peak, 'homophily', first=False)}, at size {peak['size']}."
    if "low" in rows:
        sides = {"above": rows.loc[rows["low"] > 0, "size"], "below": rows.loc[rows["high"] < 0, "size"]}
        if clear := [f"{side} 0 at {_sizes(list(sizes))}" for side, sizes in sides.items() if len(sizes)]:
            text += f" The interval lies {', and '.join(clear)}."
    sizes = f"cliques of {large['size']}", f"cliques of {small['size']}"
    if not (has_interval(small) and has_interval(large)):
        verdict = (
            f"homophily goes from {quote_number(small['homophily'])} to {quote_number(large['homophily'])} with size"
        )
    elif not ((rows["low"] > 0) | (rows["high"] < 0)).any():
        verdict = "no clique size clearly differs from random mixing"
    elif large["low"] > small["high"] or large["high"] < small["low"]:
        verdict = f"{sizes[0]} are {'more' if large['low'] > small['high'] else 'less'} alike than {sizes[1]}"
    else:
        verdict = f"{sizes[0]} and {sizes[1]} do not clearly differ, as their intervals overlap"
    return Statement(f"By {name}: {verdict}.", text)


def _sizes(sizes: list[int]) -> str:
    """Sorted sizes as `size 4` or `sizes 2, 3 and 6 to 12`."""
    runs = [[size for _, size in run] for _, run in groupby(enumerate(sizes), lambda item: item[1] - item[0])]
    parts = [part for run in runs for part in ([f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run))]
    return f"size{'s' * (len(sizes) > 1)} {in_words(parts)}"


def _problems(frame: pd.DataFrame) -> list[Statement]:
    if "problem" not in frame:
        return []
    failed = frame[frame["problem"].fillna("") != ""].head(sentences.MOST_FINDINGS)
    names = network_names(failed)
    return [
        Statement(f"No result for {name}.", text, True) for name, text in zip(names, failed["problem"], strict=True)
    ]


def _few(rows: pd.DataFrame) -> list[Statement]:
    if "cliques" not in rows:
        return []
    keys = [*by_columns(rows), *(key for key in ("variable", "group", "size") if key in rows)]
    counts = rows.groupby(keys)["cliques"].sum()
    sizes = sorted(set(counts[counts < FEW_CLIQUES].index.get_level_values("size")))
    if not sizes:
        return []
    text = f"Some values at {_sizes(sizes)} rest on fewer than {FEW_CLIQUES} cliques."
    return [Statement("Few cliques.", text)]


def _own_shares(rows: pd.DataFrame) -> list[Statement]:
    if "own_shares_homophily" not in rows:
        return []
    text = (
        "A size's homophily also rises when one group simply sits in more of its cliques. The column "
        "own_shares_homophily takes that out, by using each size's own shares."
    )
    return [Statement("Presence counts as well as preference.", text)]


def _compositions(frame: pd.DataFrame) -> tuple[list[Statement], list[Section]]:
    cliques = frame.groupby("size")["cliques"].sum()
    sizes, members = sorted(cliques.nlargest(_MOST_SIZES).index), frame.filter(regex="^n_")
    unmixed = frame["share"].where((members > 0).sum(axis=1) == 1, 0).groupby(frame["size"]).sum()
    shares = in_words(f"{unmixed[size]:.0%} at size {size}" for size in sizes)
    finding = Statement(
        f"{counted(cliques.sum(), 'clique')} of {counted(len(cliques), 'size')}.",
        f"At the commonest sizes, the share of cliques whose members are all of one group is {shares}.",
    )
    drawn = [
        Picture(
            f"Compositions of cliques of {size}", partial(clique_figures.compositions, frame, size=size), SMALL_PLOT
        )
        for size in sizes
    ]
    text = "Where the fit follows the observed shares, one homophily value describes all compositions of that size."
    return [finding], [Section("Observed against maximum entropy", text, drawn, across=3)]


def _fit(frame: pd.DataFrame) -> tuple[list[Statement], Picture]:
    common = frame.loc[frame["cliques"].idxmax()]
    text = (
        f"At the commonest size, {common['size']:.0f}, the fitted and observed distributions of compositions differ by "
        f"{quote_number(common['distance'])} in total variation. Over all sizes they differ by up to "
        f"{quote_number(frame['distance'].max())}."
    )
    values = frame.filter(regex="^homophily").rename(columns=lambda name: name.removeprefix("homophily_"))
    long = pd.concat(frame[["size"]].assign(variable=name, homophily=column) for name, column in values.items())
    draw = partial(clique_figures.homophily_by_size, long)
    picture = Picture("Fitted homophily by clique size", draw, PLOT, "Each size is measured on its own shares.")
    return [Statement(f"The model was fitted to {counted(len(frame), 'clique size')}.", text)], picture
