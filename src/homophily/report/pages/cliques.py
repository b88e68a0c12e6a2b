"""The report of one result on maximal cliques."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from typing import Any

import pandas as pd

from homophily.report import sentences
from homophily.report.figures import cliques as clique_figures
from homophily.report.figures.cliques import FEW_CLIQUES
from homophily.report.pages import methods
from homophily.report.pages.page import Page, Picture, Section
from homophily.report.pages.pictures import PLOT, SMALL_PLOT
from homophily.report.rows import series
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


def clique_page(show: str, tables: Mapping[str, pd.DataFrame], scope: str, settings: Mapping[str, Any]) -> Page:
    """Lay out the table that `homophily cliques --show` names."""
    [frame] = tables.values()
    interval = "none" if "low" not in frame else "average" if "average" in settings else settings.get("interval")
    sized = frame.dropna(subset="size").astype({"size": int})
    limits = [*_problems(frame), _INTERVALS[interval or "people"], *_few(sized)]
    main: Picture | None = None
    sections: list[Section] = []
    if sized.empty:
        findings = [Statement("No result.", "There are no cliques of the sizes asked for that have a value.", True)]
    elif show == "homophily":
        keys = [key for key in ("variable", "network") if key in sized]
        findings = sentences.capped([_by_size(name, rows) for name, rows in series(sized, keys)])
        caption = "A clique is a circle of people who all know each other. 1 means that none is mixed, and 0 is random."
        main = Picture("Homophily by clique size", partial(clique_figures.homophily_by_size, sized), PLOT, caption)
        limits += _own_shares(sized)
    elif show == "compositions":
        findings, sections = _compositions(sized)
    else:
        findings, main = _fit(sized)
    layout = settings.get("layout", "ties")
    text = "People without a label are left out before cliques are found, and then people without ties."
    limits += [
        Statement("Coverage.", f"{text} {settings.get('notes', '')}".strip()),
        *[_MISSING_TIES] * (layout != "groups"),
    ]
    method = [
        _CLIQUES[layout],
        "Homophily at a size is the share of same-group pairs in cliques of that size, rescaled so that 0 is random "
        "mixing on the groups' shares of people and 1 means that no clique is mixed [1]. It is not clipped.",
        "The maximum-entropy fit is the least structured distribution of compositions with the observed shares and "
        "homophily [1]."
        if show != "homophily"
        else _INTERVALS[interval or "people"].text,
        methods.SOFTWARE,
    ]
    titles = {"homophily": "Homophily by clique size", "compositions": "Compositions of cliques"}
    return Page(
        title=titles.get(show, "Maximum-entropy fit of cliques") + f": {settings.get('group', 'groups')}",
        scope=scope,
        findings=findings,
        limits=limits,
        main_picture=main,
        sections=sections,
        tables=tables,
        methods=[" ".join(method)],
        references=[methods.CLIQUE_PAPER],
        settings={name: value for name, value in settings.items() if name != "notes"},
    )


_MISSING_TIES = Statement(
    "Cliques depend on every tie.", "One unrecorded tie splits a clique into two smaller ones that overlap."
)


def _by_size(name: str, rows: pd.DataFrame) -> Statement:
    rows = rows[rows["homophily"].notna()].sort_values("size")
    if rows.empty:
        return Statement(f"By {name}: undefined.", "No size has a value.", grave=True)
    common = rows[rows["cliques"] >= FEW_CLIQUES] if "cliques" in rows else rows
    rows = common if len(common) > 1 else rows
    small, large = rows.iloc[0], rows.iloc[-1]
    text = f"Homophily is {quoted(small, 'homophily')} in cliques of {small['size']}"
    if len(rows) == 1:
        return Statement(f"By {name}: one clique size.", f"{text}.")
    text += f" and {quoted(large, 'homophily', first=False)} in cliques of {large['size']}"
    text += f", the largest size with {FEW_CLIQUES} cliques or more." if rows is common and "cliques" in rows else "."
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
    return [Statement(f"No result for {row['network']}.", row["problem"], grave=True) for _, row in failed.iterrows()]


def _few(rows: pd.DataFrame) -> list[Statement]:
    if "cliques" not in rows:
        return []
    counts = rows.groupby([key for key in ("network", "variable", "size") if key in rows])["cliques"].sum()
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
