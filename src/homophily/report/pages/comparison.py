"""The summary and the figure that compare many networks: the values of `by`, or several files."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from homophily.report.figures.networks import MOST_LISTED, networks
from homophily.report.pages.page import Picture
from homophily.report.pages.pictures import PLOT
from homophily.report.rows import network_names, series
from homophily.report.sentences import Statement, in_words, quote_number, quoted
from homophily.support.wording import counted

MOST_SERIES = 6
EACH_ON_ITS_OWN = Statement(
    "Each network is measured on its own.",
    "Each has its own people and shares of the groups. The lowest and the highest values tend to be those of small "
    "networks, and no interval or p-value allows for there being many.",
)


def compared(rows: pd.DataFrame, value: str, subject: str, write: Callable[[float], str] = quote_number) -> str:
    """How one estimate differs between networks, from a row for each. `subject` starts the first sentence."""
    rows = rows.assign(_name=network_names(rows))
    known = rows[rows[value].notna()].sort_values(value, kind="stable")
    lowest, highest = known.iloc[0], known.iloc[-1]
    first, last = (quoted(row, value, first=not at, write=write) for at, row in enumerate((lowest, highest)))
    if len(known) == 1:
        return f"{subject} is {first} in {lowest['_name']}, the only network with a value."
    text = (
        f"{subject} runs from {first} in {lowest['_name']} to {last} in {highest['_name']}, with a median of "
        f"{write(known[value].median())} over {counted(len(known), 'network')}."
    )
    if "p_value" in known and known["p_value"].notna().all():
        return f"{text} It differs from chance (p ≤ 0.05) in {_some((known['p_value'] <= 0.05).sum(), len(known))}."
    if "low" in known and known["low"].notna().all() and value not in ("segregation", "share"):
        return f"{text} {_sides(known, int(value == 'ratio'))}"
    return text


def _sides(rows: pd.DataFrame, neutral: int) -> str:
    above, below = (rows["low"] > neutral).sum(), (rows["high"] < neutral).sum()
    sides = [f"{side} {neutral} in {_some(n, len(rows))}" for side, n in (("above", above), ("below", below)) if n]
    return f"Its interval lies {', and '.join(sides)}." if sides else f"Every interval includes {neutral}."


def _some(count: int, networks: int) -> str:
    return "none" if not count else f"{count:,} of them" if count < networks else "all of them"


def summary(
    name: str, parts: list[tuple[str, pd.DataFrame]], value: str, write: Callable[[float], str] = quote_number
) -> Statement:
    """The finding for one variable, from some of its estimates: what each is called, and its rows."""
    parts = [(subject, rows) for subject, rows in parts if rows[value].notna().any()]
    if not parts:
        return Statement(f"By {name}: undefined.", "No network has a value.", grave=True)
    subject, values = parts[0][0], parts[0][1][value].dropna()
    span = " to ".join(dict.fromkeys([write(values.min()), write(values.max())]))
    lead = f"By {name}: {subject[0].lower()}{subject[1:]} is {span} in {counted(len(values), 'network')}."
    text = " ".join(compared(rows, value, subject, write) for subject, rows in parts)
    if len(lacking := network_names(parts[0][1])[parts[0][1][value].isna()]):
        text += (
            f" There is no value for {in_words(lacking) if len(lacking) <= 3 else counted(len(lacking), 'network')}."
        )
    return Statement(lead, text)


def comparison_picture(rows: pd.DataFrame, value: str, title: str, keys: list[str]) -> Picture | None:
    """The networks side by side, for the first few combinations of `keys`. `title` names the axis."""
    curves = [own for _, own in series(rows, [key for key in keys if key in rows]) if own[value].notna().any()]
    if not curves:
        return None
    drawn = rows[rows.index.isin(pd.concat(curves[:MOST_SERIES]).index) | rows[value].isna()]
    count, caption = network_names(rows).nunique(), "Each row is a network, and a dashed line is the networks' median."
    caption += f" The first {MOST_SERIES} of {len(curves)} series are drawn." * (len(curves) > MOST_SERIES)
    height = max(count * max(0.27, 0.11 * min(len(curves), MOST_SERIES)), 1.5)
    size = (3.3, min(height, 8)) if count <= MOST_LISTED else PLOT
    return Picture("The networks compared", partial(networks, drawn, value=value, title=title), size, caption)
