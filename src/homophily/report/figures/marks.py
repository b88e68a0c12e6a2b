"""Small things that several figures draw: kinds' colours, labels, numbers, log axes and headed lists of bars."""

from collections.abc import Callable, Iterable, Mapping
from textwrap import wrap
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from homophily.measures.core.sigma import KINDS
from homophily.report.figures.intervals import GOES_ON, AxisReach, interval_lines, reach_of
from homophily.report.figures.style import GREY, axes, colour, literal
from homophily.report.rows import bounds, only_range, with_values
from homophily.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK = "#222222"
MOST_BARS = 150
ONE_LINE = 28
"""The label of a row takes a second line beyond so many characters."""
RASTER_ABOVE = 1000
"""More points than this are drawn as pixels, also in a PDF or SVG."""
MOST_RANKED = 200
_DIVERGENCES = {"kl": "KL", "tv": "TV", "chi2": "chi-squared"}


def kind_colour(kind: str) -> str:
    """Each kind keeps its colour in every figure."""
    return colour(list(KINDS).index(kind) if kind in KINDS else len(KINDS))


def short(label: object, most: int = 40) -> str:
    """A label on one line, drawn as typed. A long one loses its middle, as labels tend to differ at their ends."""
    return literal(_elided(" ".join(str(label).split()), most))


def wrapped(label: object, width: int = ONE_LINE) -> str:
    """A label on one or two lines, drawn as typed. Census labels fit whole; what does not loses its middle."""
    first, *rest = wrap(" ".join(str(label).split()), width, break_long_words=False, break_on_hyphens=False) or [""]
    return literal("\n".join(_elided(line, width + 8) for line in (first, " ".join(rest)) if line))


def _elided(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 10]}…{text[-9:]}"


def measure_name(rows: pd.DataFrame, column: str = "segregation") -> str:
    """An axis title such as `Segregation (KL)`."""
    names = list(rows["divergence"].unique()) if "divergence" in rows else []
    divergence = f" ({_DIVERGENCES.get(names[0], names[0])})" if len(names) == 1 else ""
    return literal(f"{column.replace('_', ' ').capitalize()}{divergence}")


def heading(ax: Axes, *parts: object) -> None:
    """Say, at the top left, which rows of a result are shown."""
    ax.set_title(", ".join(short(part, 40) for part in parts if part), loc="left", fontsize="medium", y=1.0)


def compact(value: float, _position: int | None = None) -> str:
    """A tick label without mathematics, whose parser takes longer to load than a figure takes to draw."""
    for size, suffix in ((1e9, "bn"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}".replace("e-0", "e-")


def log_axis(ax: Axes, *names: Literal["x", "y"]) -> None:
    """Make axes logarithmic once the data are drawn, with plain labels."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    for name in names:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        low, high = axis.get_view_interval()
        rounds = LogLocator(subs=(1, 2, 5) if high / low < 200 else (1,), numticks=7)
        axis.set_major_locator(rounds if high / low >= 6 else MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(compact)


def bar_rows(
    ax: Axes | None, blocks: Iterable[tuple[str, pd.DataFrame]], label: str
) -> tuple[Axes, pd.DataFrame, np.ndarray]:
    """Axes with a line for each row, named by its column `label`, under a bold heading for each named block.

    Returns the axes, the rows in the order drawn, and the height of each.
    """
    frames, heights, headings, line = [], [], {}, 0.0
    for name, rows in blocks:
        if name:
            headings[line + 0.25] = name
            line += 1.15
        frames.append(rows)
        heights.append(line + np.arange(len(rows)))
        line += len(rows)
    rows, y = pd.concat(frames, ignore_index=True), np.concatenate(heights)
    if len(rows) > MOST_BARS:
        raise InputError(f"A figure has room for {MOST_BARS} rows, and this result has {len(rows):,}. Keep fewer.")
    ax = axes(ax, size=(6.0, 1.3 + 0.3 * line))
    name_rows(ax, y, [wrapped(name) for name in rows[label]])
    ax.set_ylim(line - 0.4, -0.6)
    for height, name in headings.items():
        ax.text(0.01, height, short(name, 48), transform=ax.get_yaxis_transform(), va="center", weight="bold")
    ax.tick_params(axis="y", length=0, pad=6)
    return ax, rows, y


def name_rows(ax: Axes, y: np.ndarray, names: list[str]) -> None:
    """Label the rows, in smaller type if any name has two lines."""
    font: dict[str, Any] = {"fontsize": "small", "linespacing": 1} if "\n" in "".join(names) else {}
    ax.set_yticks(y, names, **font)


def intervals(ax: Axes, y: np.ndarray, low: pd.Series, high: pd.Series, reach: AxisReach) -> None:
    """95% intervals over bars, with ticks at their ends, which are hard to find on a dark bar."""
    interval_lines(ax, y, low, high, reach, color=INK, linewidth=1.2, label="95% interval")
    ends, heights = np.concatenate([low, high]), np.tile(y, 2)
    ticked = np.tile(high > low, 2) & (reach.cut(ends) == ends)
    ax.plot(ends[ticked], heights[ticked], "|", color=INK, markersize=6)


def reach_of_rows(rows: pd.DataFrame, column: str, *also: str, zero: bool = True) -> AxisReach:
    """What an axis needs for a column's estimates, ranges and tame intervals, for the columns `also`, and for 0."""
    ranged = only_range(rows, column)
    points = rows.reindex(columns=[column, *also]).to_numpy(float).ravel()
    shown = np.concatenate([[0.0] * zero, points, *bounds(rows[ranged], column)])
    return reach_of(shown, *bounds(rows[~ranged], column))


def range_bars(ax: Axes, y: np.ndarray, low: pd.Series, high: pd.Series, colours: Any, height: float = 0.6) -> None:
    """Hollow, hatched bars from `low` to `high`, for values without an estimate. Nothing marks their middle."""
    if not len(y):
        return
    style: dict[str, Any] = {"facecolor": "none", "hatch": "/////", "linewidth": 1}
    for bar in ax.barh(y, (high - low).to_numpy(), height, low.to_numpy(), edgecolor=colours, **style):
        bar.sticky_edges.x.clear()  # An end on the axis would pass for 0.
    if "range only" not in ax.get_legend_handles_labels()[1]:
        ax.fill([], [], edgecolor=GREY, label="range only", **style)


def range_text(low: float, high: float, write: Callable[[float], str]) -> str:
    """A range on two lines, to stand where a number would."""
    return write(low) if low == high else f"{write(low)}\nto {write(high)}"


def value_texts(rows: pd.DataFrame, column: str, write: Callable[[float], str]) -> list[str]:
    """Each row's estimate, or else its range, or else nothing."""
    return [
        range_text(low, high, write) if ranged else "" if pd.isna(value) else write(value)
        for value, low, high, ranged in zip(rows[column], *bounds(rows, column), only_range(rows, column), strict=True)
    ]


def ranked_regions(ax: Axes, rows: pd.DataFrame, column: str) -> None:
    """Each region's interval or range as a line, and its estimate as a point. Many are thinned to even steps."""
    rows = with_values(rows, column)
    low, high = (end.to_numpy() for end in bounds(rows, column))
    values = rows[column].to_numpy(float)
    ranks = np.linspace(0, len(rows) - 1, min(len(rows), MOST_RANKED)).round().astype(int)
    drawn = np.argsort(np.where(np.isnan(values), low + high, 2 * values), kind="stable")[ranks]
    reach, width = reach_of_rows(rows, column, zero=False), min(1.5, 120 / len(ranks))
    interval_lines(ax, ranks + 1, low[drawn], high[drawn], reach, color=colour(5), linewidth=width)
    ax.plot(values[drawn], ranks + 1, "o", color=colour(0), markersize=3 if len(ranks) < 50 else 1.5)
    ax.set_ylabel("Regions, in order")
    ax.locator_params(axis="y", nbins=5, integer=True)


def number_columns(ax: Axes, y: np.ndarray, columns: Mapping[str, Iterable[str]]) -> None:
    """Headed columns of text to the right of the rows. At the end of an interval, a value would pass for its bound."""
    bottom, top = ax.get_ylim()
    ax.set_ylim(bottom, min(top, y[0] - 1.3))
    for index, (name, cells) in enumerate(columns.items()):
        for height, text in zip([y[0] - 0.9, *y], [name, *cells], strict=True):
            ax.annotate(
                text,
                (1, height),
                (4 * float(ax.xaxis.label.get_fontsize()) * (index + 1), 0),
                xycoords=ax.get_yaxis_transform(),
                textcoords="offset points",
                ha="right",
                va="center",
                fontsize="x-small" if "\n" in text else "small",
                linespacing=1,
                style="italic" if height < y[0] else "normal",
            )


def legend_above(ax: Axes, columns: int = 3) -> None:
    """A legend in rows over the axes, where it hides no data."""
    handles, labels = ax.get_legend_handles_labels()
    read = sorted(range(len(labels)), key=lambda at: labels[at] == GOES_ON)
    order = [at for column in range(columns) for at in read[column::columns]]  # Matplotlib fills columns first.
    ax.legend(
        [handles[at] for at in order],
        [labels[at] for at in order],
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize="small",
        borderaxespad=0.2,
        borderpad=0,
        handlelength=1.2,
        handletextpad=0.5,
        columnspacing=1.2,
    )
