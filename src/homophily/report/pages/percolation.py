"""The report of one result on percolation or an epidemic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from homophily.report import sentences
from homophily.report.figures import percolation as figures
from homophily.report.pages import methods
from homophily.report.pages.page import Page, Picture, Section
from homophily.report.pages.pictures import PLOT, bars
from homophily.report.sentences import Statement
from homophily.support.wording import counted

MAIN, SUMMARY, COURSE = "percolation.csv", "outbreak.csv", "course.csv"
_FAR_APART = 0.05
"""A theory that misses a simulated share by more than this is called off."""
_MEANINGS = {
    "source": "Simulated on the network, or solved for the model",
    "x": "The point on the path of chances to keep a tie",
    "giant": "The largest component's share of the nodes",
    "theory": "The same in the model",
    "others": "The mean size of the component of a node outside the largest",
    "threshold": "The first x at which there is a giant component",
    "homophily": "The overall homophily of the model",
    "critical_transmissibility": "The transmissibility above which large outbreaks are possible",
    "reproduction_number": "The people whom an early case infects",
    "herd_immunity": "The coverage that brings that number down to 1",
    "share": "The row's share of the people",
    "infected": "The share ever infected",
    "peak": "The largest share that is infectious at once",
    "peak_time": "When that is",
    "expected": "The mean share infected over all outbreaks, small ones too",
    "chance_large": "The share of outbreaks that grow large",
    "large": "The share of people from which an outbreak counts as large",
    "averted": "The part of the cases without a vaccine that is prevented",
}
_RANGE = {"low": "The lower end of the range that holds 95% of large outbreaks", "high": "Its upper end"}
_ONE_NETWORK = Statement(
    "This network is taken as it is.",
    "Ties that were not recorded pass nothing on, and nobody changes their behaviour. Intervals show only the luck of "
    "the simulation, and no doubt about the ties or the chances.",
)
_THEORY = Statement(
    "The theory is that of a model.",
    "It holds for an infinite random network of cliques that do not overlap. A real network can differ from it.",
)
_BONDS = "Each tie is kept with its own chance, independently of the others."
_TRANSMISSION = (
    "An infection passes along each tie with the chance called transmissibility, and nobody is infected twice. A "
    "vaccine lowers that chance for each tie."
)
_GROWTH = (
    "On the network, the threshold is where a node reached early leads to one more on average, in outbreaks that are "
    "grown from random nodes until they hold the square root of all nodes."
)
_LARGEST = "The final size on the network is the mean size of the largest outbreak that each simulation allows."


@dataclass(frozen=True)
class _Content:
    title: str
    findings: list[Statement]
    picture: Picture | None
    method: list[str]
    limits: list[Statement] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)


def percolation_page(show: str, tables: Mapping[str, pd.DataFrame], scope: str, settings: Mapping[str, Any]) -> Page:
    """Lay out a result of `homophily percolation`. `show` is its kind."""
    simulated, solved = "file" in settings and show != "grid", bool({"fit", "shares"} & set(settings))
    content = _CONTENTS[show](tables, settings)
    limits = [*content.limits, *[_ONE_NETWORK] * simulated, *[_THEORY] * solved]
    if "notes" in settings:
        limits.append(Statement("Notes on this run.", settings["notes"]))
    method = [text for text in content.method if simulated or text not in (_GROWTH, _LARGEST)]
    method += ["The theory is a branching process over the cliques of the model [1]."] * solved
    return Page(
        title=content.title,
        scope=scope,
        findings=content.findings,
        limits=limits,
        main_picture=content.picture,
        sections=content.sections,
        tables=tables,
        methods=[" ".join([*method, methods.SOFTWARE])],
        references=[methods.CLIQUE_PAPER] * solved,
        settings={name: value for name, value in settings.items() if name != "notes"},
        meanings=_MEANINGS | (_RANGE if show in ("outbreak", "course") else {}),
    )


def _places(frame: pd.DataFrame, settings: Mapping[str, Any]) -> list[tuple[str, pd.Series]]:
    """Each row of a table of one or two, with the words for where it holds."""
    sources = frame["source"] if "source" in frame else ["simulation" if "file" in settings else "theory"]
    words = {"simulation": "On the network", "theory": "In the model"}
    return [(words[source], row) for source, (_, row) in zip(sources, frame.iterrows(), strict=True)]


def _theory_is_off(gap: float) -> list[Statement]:
    text = f"Its share differs from the simulated one by up to {gap:.2f}. Quote the simulation."
    return [Statement("The model does not describe this network.", text, grave=True)] * bool(gap > _FAR_APART)


def _threshold(tables: Mapping[str, pd.DataFrame], settings: Mapping[str, Any]) -> _Content:
    findings = []
    for place, row in _places(tables[MAIN], settings):
        verdict, text = {
            "always": ("there is no threshold", "There is a giant component already at x = 0."),
            "never": ("there is no threshold", "No x from 0 to 1 gives a giant component."),
        }.get(row["status"], (f"the threshold is x = {row['threshold']:.3g}", "There a giant component appears."))
        findings.append(Statement(f"{place}, {verdict}.", text))
    return _Content("Percolation threshold", findings, None, [_BONDS, _GROWTH])


def _giant(tables: Mapping[str, pd.DataFrame], settings: Mapping[str, Any]) -> _Content:
    frame = tables[MAIN]
    shares = [(place, row["giant"]) for place, row in _places(frame, settings)]
    if "theory" in frame:
        shares = [("In the simulation", frame["giant"].iloc[0]), ("In theory", frame["theory"].iloc[0])]
    findings = [
        Statement(f"{place}, {share:.1%} of the nodes are in the largest component.", "") for place, share in shares
    ]
    return _Content("Giant component", findings, None, [_BONDS], _theory_is_off(abs(shares[0][1] - shares[-1][1])))


def _curve(tables: Mapping[str, pd.DataFrame], _: Mapping[str, Any]) -> _Content:
    frame = tables[MAIN]
    column, kind = ("giant", "simulation") if "giant" in frame else ("theory", "theory")
    top, (first, last) = frame.loc[frame[column].idxmax()], frame[column].iloc[[0, -1]]
    text = (
        f"In {kind}, it holds {first:.1%} at x = {frame['x'].iloc[0]:g} and {last:.1%} at x = {frame['x'].iloc[-1]:g}."
    )
    findings = [Statement(f"The largest component reaches {top[column]:.1%} of the nodes.", text)]
    gap = (frame["giant"] - frame["theory"]).abs().max() if {"giant", "theory"} <= set(frame) else 0.0
    if gap:
        findings.append(
            Statement(f"Theory and simulation differ by up to {gap:.3f}.", "That is in the share of nodes.")
        )
    picture = Picture("The largest component", partial(figures.percolation_curve, frame), PLOT)
    sections = []
    if 1 < frame.filter(regex=f"^{column}_").shape[1] <= figures.MOST_CURVES:
        by_group = Picture("The largest component, by group", partial(picture.draw, by_group=True), PLOT)
        sections = [Section("By group", "The part of each group that is in the largest component.", [by_group])]
    return _Content("Percolation curve", findings, picture, [_BONDS], _theory_is_off(gap), sections)


def _grid(tables: Mapping[str, pd.DataFrame], _: Mapping[str, Any]) -> _Content:
    frame = tables[MAIN]
    found = frame.loc[frame["status"] == "threshold", "threshold"]
    lead = (
        f"The threshold runs from {found.min():.3g} to {found.max():.3g}." if len(found) else "There is no threshold."
    )
    text = f"Of {counted(len(frame), 'combination')} of homophilies, {len(found):,} can be built and have a threshold."
    is_map = (frame.filter(like="homophily_").nunique() > 1).sum() == 2
    picture = Picture("Thresholds by homophily", partial(figures.threshold_map, frame), (4.0, 3.2)) if is_map else None
    return _Content("Percolation thresholds by homophily", [Statement(lead, text)], picture, [_BONDS])


def _epidemic(tables: Mapping[str, pd.DataFrame], settings: Mapping[str, Any]) -> _Content:
    frame, findings = tables[MAIN], []
    for place, row in _places(frame, settings):
        critical = row["critical_transmissibility"]
        text = f"Large outbreaks are possible above a transmissibility of {critical:.3g}."
        text = text if critical <= 1 else "Outbreaks stay small at any transmissibility."
        if "infected" not in row:
            findings.append(Statement(f"{place}:", text))
            continue
        number = row["reproduction_number"]
        lead = f"a large outbreak infects {row['infected']:.1%}" if number > 1 else "outbreaks stay small"
        text = f"The reproduction number is {number:.3g}. {text}{_herd_immunity(row.get('herd_immunity'))}"
        findings.append(Statement(f"{place}, {lead}.", text))
    shares = frame.filter(regex="^infected").T.set_axis(["infected", "theory"][: len(frame)], axis=1)
    rows = shares.assign(group=shares.index.str.removeprefix("infected_"), status="")
    rows["status"] = rows["status"].mask(shares.index == "infected", "all")
    draw = partial(figures.final_sizes, rows)
    picture = bars("Final size", draw, len(rows), "The share ever infected in the largest outbreak.")
    gap = abs(shares.iloc[0, 0] - shares.iloc[0, -1]) if len(shares) else 0.0
    return _Content("Epidemic", findings, picture, [_TRANSMISSION, _GROWTH, _LARGEST], _theory_is_off(gap))


def _herd_immunity(coverage: float | None) -> str:
    if coverage is None:
        return ""
    words = {0: "needs no vaccination", float("inf"): "is reached at no coverage"}
    return f" Herd immunity {words.get(coverage, f'needs a coverage of {coverage:.0%}')}."


def _outbreak(tables: Mapping[str, pd.DataFrame], settings: Mapping[str, Any]) -> _Content:
    summary = tables.get(SUMMARY, tables[MAIN])
    course, every = tables.get(COURSE, tables[MAIN]), summary.iloc[-1]
    chance = (
        f"The 95% interval is {every['chance_low']:.1%} to {every['chance_high']:.1%}. Large means at least "
        f"{every['large']:.1%} of the people, besides the first cases. Over all outbreaks, small ones too, "
        f"{every['expected']:.1%} are infected on average."
    )
    findings = [Statement(f"{every['chance_large']:.1%} of outbreaks grow large.", chance)]
    model = "SEIR" if float(settings.get("latent period", 0)) else "SIR"
    order = "in the order of the timed contacts" if settings.get("layout") == "contacts" else "event by event"
    method = [
        f"{model} outbreaks with {settings.get('periods', 'fixed')} periods were simulated {order}.",
        _TRANSMISSION,
    ]
    if not every["chance_large"]:
        return _Content("Outbreak", findings, None, method)
    findings += [
        Statement(
            f"A large outbreak infects {every['infected']:.1%}.",
            f"95% of them infect from {every['low']:.1%} to {every['high']:.1%}.{_extremes(summary)}",
        ),
        Statement(
            f"At its peak, {every['peak']:.1%} are infectious.",
            f"That is at time {_time(every['peak_time'])} on average, and from {_time(every['peak_time_low'])} to "
            f"{_time(every['peak_time_high'])} in 95% of large outbreaks.",
        ),
    ]
    caption = "The mean over large outbreaks. Where they peak at different times, its peak is lower than theirs."
    picture = Picture("The course of a large outbreak", partial(figures.outbreak_course, course), PLOT, caption)
    left = partial(figures.outbreak_course, course, state="susceptible")
    sizes = bars("Final size", partial(figures.final_sizes, summary), len(summary), "The share ever infected.")
    pictures = [Picture("The people who have not been infected", left, PLOT), *filter(None, [sizes])]
    sections = [Section("Who is infected", "Each is a mean over the large outbreaks.", pictures)]
    limits = [Statement("The record ends.", "Outbreaks are followed no further than the last contact.")]
    return _Content("Outbreak", findings, picture, method, limits * (settings.get("layout") == "contacts"), sections)


def _time(time: float) -> str:
    return f"{time:,.0f}" if abs(time) >= 100 else f"{time:.3g}"


def _extremes(summary: pd.DataFrame) -> str:
    shares = summary["infected"].set_axis(figures.row_names(summary)).iloc[:-1]
    if len(shares) < 2:
        return ""
    lowest, highest = (f"{shares[name]:.1%} ({name})" for name in (shares.idxmin(), shares.idxmax()))
    return f" By group, the mean runs from {lowest} to {highest}."


def _strategies(tables: Mapping[str, pd.DataFrame], settings: Mapping[str, Any]) -> _Content:
    frame = tables[MAIN]
    named = frame.assign(name=figures.strategy_names(frame))
    findings = [Statement(f"Without a vaccine, {frame['infected'].iloc[0]:.1%} are infected.", "")]
    for doses, rows in named.iloc[1:].groupby("doses"):
        best, second, random = rows.iloc[0], rows.iloc[1], rows[rows["strategy"] == "random"].iloc[0]
        verdict = f"“{best['name']}” does best" if best["high"] < second["low"] else "no strategy is clearly best"
        shown = {row["name"]: row["infected"] for row in (best, second, random)}
        shares = sentences.in_words(f"{share:.1%} with “{name}”" for name, share in shown.items())
        findings.append(Statement(f"With {counted(doses, 'dose')}, {verdict}.", f"The share infected is {shares}."))
    lines = len(frame) + frame["doses"].nunique()
    picture = bars("Whom to vaccinate first", partial(figures.vaccination_strategies, frame), lines, "")
    timed = "Each share is the mean over outbreaks from random first cases, in the order of the timed contacts."
    limits = [
        Statement("Every case counts alike.", "To protect those for whom it is gravest, see the columns by group."),
        Statement("Ties are known in advance.", "“Most ties first” ranks people by the very ties that then transmit."),
    ]
    method = [_TRANSMISSION, timed if settings.get("layout") == "contacts" else _LARGEST]
    return _Content("Whom to vaccinate first", sentences.capped(findings), picture, method, limits)


_CONTENTS: dict[str, Callable[[Mapping[str, pd.DataFrame], Mapping[str, Any]], _Content]] = {
    "threshold": _threshold,
    "giant": _giant,
    "curve": _curve,
    "grid": _grid,
    "epidemic": _epidemic,
    "outbreak": _outbreak,
    "course": _outbreak,
    "runs": _outbreak,
    "strategies": _strategies,
}
