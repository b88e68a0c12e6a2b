"""Figures that test a fit, compare fits, and show homophily against distance (geo paper, Figs. 4D and 7)."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from homophily.report.figures.marks import (
    INK,
    RASTER_ABOVE,
    bar_rows,
    heading,
    legend_above,
    log_axis,
    ranked_regions,
    short,
    wrapped,
)
from homophily.report.figures.style import GREY, axes, colour, marker
from homophily.report.rows import bounds, only_range, require_values, select, series
from homophily.report.sentences import quote_number
from homophily.support.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STATISTICS = {
    "coverage": "Pairs inside their 95% interval",
    "variation": "Coefficient of variation",
    "autocorrelation": "Residual Moran's I",
}
_PROFILES = {"assortativity": "assortativity", "log_ratio": "log ratio of tie chances"}


def fitted_ties(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Observed against fitted friendships, with a point for each pair of regions (Extended Data Fig. 6A).

    Args:
        frame: A result of `Fit.pairs`.
        ax: Where to draw; by default on a new figure.
    """
    rows = select(frame, ("region", "other_region", "observed", "fitted", "censored"), "Fit.pairs")
    rows = rows[(rows["observed"] > 0) & (rows["fitted"] > 0)]
    ax, own, floor = axes(ax, size=(5.0, 4.4)), rows["region"] == rows["other_region"], rows["censored"].astype(bool)
    layers = {"two regions": ~own & ~floor, "within a region": own & ~floor, "at the SCI's floor": floor}
    for index, (name, chosen) in enumerate(layers.items()):
        if chosen.any():
            _points(ax, rows.loc[chosen, "fitted"], rows.loc[chosen, "observed"], index, name)
    ends = [rows["fitted"].min(), rows["fitted"].max()]
    ax.plot(ends, ends, color=INK, linewidth=0.8)
    log_axis(ax, "x", "y")
    ax.set(xlabel="Fitted friendships", ylabel="Observed friendships")
    for handle in ax.legend(frameon=False, fontsize="small", loc="upper left", handletextpad=0.1).get_lines():
        handle.set(alpha=1, markersize=5, rasterized=False)
    return ax


def check(frame: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """A statistic of the data against its range in replicates from the model (Extended Data Fig. 6).

    Args:
        frame: A result of `Fit.check`.
        ax: Where to draw; by default on a new figure.
    """
    rows = select(frame, ("statistic", "observed", "median", "low", "high"), "Fit.check", statistic=None)
    statistic = rows["statistic"].iloc[0]
    ax, x = axes(ax), rows["km" if statistic == "autocorrelation" else "friendships"]
    ax.fill_between(x, rows["low"], rows["high"], color=colour(0), alpha=0.2, linewidth=0, label="95% of replicates")
    ax.plot(x, rows["median"], color=colour(0), linewidth=1, label="their median")
    ax.plot(x, rows["observed"], "o-", color=colour(1), markersize=3.5, linewidth=1, label="observed")
    if statistic == "coverage":
        ax.axhline(0.95, color=INK, linestyle="--", linewidth=0.8, label="nominal")
    log_axis(ax, "x")
    across = "Distance between regions (km)" if statistic == "autocorrelation" else "Expected friendships"
    ax.set(xlabel=across, ylabel=_STATISTICS[statistic])
    ax.locator_params(axis="y", nbins=5)
    legend_above(ax, 2)
    return ax


def comparison(frame: pd.DataFrame, *, baseline: str | None = None, ax: Axes | None = None) -> Axes:
    """How much worse than a baseline each model predicts (geo paper, Fig. 4D).

    Pointwise scores give a box for each model: quartiles, whiskers at 5% and 95%, and the mean as a diamond. The
    summary gives each model's total difference from the best, with two standard errors.

    Args:
        frame: A result of `compare`, pointwise or not.
        baseline: The model that pointwise scores are taken from; by default the best.
        ax: Where to draw; by default on a new figure.
    """
    frame = select(frame, ("model", "elpd"), "compare")
    if "difference" in frame:
        if baseline is not None:
            raise InputError("`baseline` needs the result of `compare(..., pointwise=True)`.")
        ax, rows, y = bar_rows(ax, [("", frame)], "model")
        ax.errorbar(rows["difference"], y, xerr=2 * rows["difference_error"], fmt="o", color=colour(0), markersize=5)
        ax.set_xlabel("Log predictive density less the best model's\n(± 2 standard errors)")
    else:
        scores = {name: rows["elpd"].to_numpy() for name, rows in series(frame, ["model"])}
        order = sorted(scores, key=lambda name: -scores[name].sum())
        base = select(frame, (), "compare", model=baseline or order[0])
        ax, _, y = bar_rows(ax, [("", pd.DataFrame({"model": order}))], "model")
        gaps = np.array([scores[name] - base["elpd"].to_numpy() for name in order])
        least, lower, median, upper, most = np.quantile(gaps, [0.05, 0.25, 0.5, 0.75, 0.95], axis=1)
        ax.hlines(y, least, most, color=INK, linewidth=1, zorder=1, label="5% to 95%")
        ax.barh(
            y, upper - lower, 0.6, lower, color=colour(5), edgecolor=INK, linewidth=0.8, zorder=2, label="quartiles"
        )
        ax.vlines(median, y - 0.3, y + 0.3, color=INK, zorder=3)
        ax.plot(gaps.mean(axis=1), y, "D", color=INK, markerfacecolor="white", markersize=4, zorder=4, label="mean")
        legend_above(ax)
        ax.set_xlabel(f"A pair's log predictive density,\nless that of {short(base['model'].iloc[0])}")
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    return ax


def decay_curves(frame: pd.DataFrame, *, variable: str | None = None, ax: Axes | None = None) -> Axes:
    """The observed SCI against distance, for regions where one side or the other prevails (Fig. 7A-B).

    Args:
        frame: A result of `Fit.decay_curves`.
        variable: By default the first.
        ax: Where to draw; by default on a new figure.
    """
    frame, ax = select(frame, ("variable", "curve", "km", "sci"), "Fit.decay_curves", variable=variable), axes(ax)
    # One order, so that a colour means the same in every panel: both on one side, one on each, both on the other.
    curves = sorted(series(frame.sort_values("km"), ["curve"]), key=lambda curve: curve[0].split(" ~ ").count("rest"))
    for index, (name, rows) in enumerate(curves):
        label = wrapped(name, 40)
        ax.plot(rows["km"], rows["sci"], marker=marker(index), markersize=4, color=colour(index), label=label)
    log_axis(ax, "x", "y")
    ax.set(xlabel="Distance (km)", ylabel="Median SCI")
    heading(ax, frame["variable"].iloc[0])
    ax.legend(frameon=False, fontsize="small", title="Two regions, rich in", title_fontsize="small", alignment="left")
    return ax


def distance_profile(frame: pd.DataFrame, *, value: str = "assortativity", ax: Axes | None = None) -> Axes:
    """Homophily between one region and each other one against their distance, with its slope (Fig. 7C and E).

    Values with only a range are upright lines, and then no slope is drawn.

    Args:
        frame: A result of `Fit.distance_profile`.
        value: `assortativity` or `log_ratio`.
        ax: Where to draw; by default on a new figure.
    """
    name = _profile_name(value)
    rows = select(frame, ("variable", "region", "km", value), "Fit.distance_profile", variable=None, region=None)
    require_values(rows, value)
    ranged, ax = rows[only_range(rows, value) & (rows["km"] > 0)], axes(ax)
    points = rows[np.isfinite(rows[value]) & (rows["km"] > 0)]
    _points(ax, points["km"], points[value], 0, None)
    if ranged.empty:
        line, ends = np.polyfit(np.log(points["km"]), points[value], 1), points["km"].agg(["min", "max"]).to_numpy()
        ax.plot(ends, np.polyval(line, np.log(ends)), color=colour(1))
        summary = f"slope {quote_number(line[0])} in log distance"
    else:
        many = len(ranged) > RASTER_ABOVE
        ax.vlines(ranged["km"], *bounds(ranged, value), color=colour(5), alpha=0.6, linewidth=1, rasterized=many)
        summary = "each line is a range"
    log_axis(ax, "x")
    ax.set(xlabel=f"Distance from {short(rows['region'].iloc[0])} (km)", ylabel=name.capitalize())
    heading(ax, rows["variable"].iloc[0], summary)
    return ax


def distance_slopes(
    frame: pd.DataFrame, *, variable: str | None = None, value: str = "assortativity", ax: Axes | None = None
) -> Axes:
    """A histogram of all regions' slopes of homophily in log distance (Fig. 7D and F).

    Where slopes have only a range, each region is a line between its ends instead.

    Args:
        frame: A result of `Fit.distance_slopes`.
        variable: By default the first.
        value: `assortativity` or `log_ratio`.
        ax: Where to draw; by default on a new figure.
    """
    name = _profile_name(value)
    rows = select(frame, ("variable", f"{value}_slope"), "Fit.distance_slopes", variable=variable)
    require_values(rows, f"{value}_slope")
    slopes, ax = rows[f"{value}_slope"].dropna(), axes(ax)
    ax.axvline(0, color=INK, linewidth=0.8)
    if only_range(rows, f"{value}_slope").any():
        ranked_regions(ax, rows, f"{value}_slope")
        summary = "each line is a range"
    else:
        ax.hist(slopes, bins=int(np.clip(len(slopes) ** 0.5 * 1.5, 5, 50)), histtype="stepfilled", color=colour(5))
        ax.axvline(slopes.median(), color=colour(1), linestyle="--")
        ax.set_ylabel("Regions")
        ax.locator_params(axis="y", nbins=5, integer=True)
        summary = f"median {quote_number(slopes.median())} (dashed)"
    ax.set_xlabel(f"Slope of {name} in log distance")
    ax.locator_params(axis="x", nbins=4)
    heading(ax, rows["variable"].iloc[0], summary)
    return ax


def _profile_name(value: str) -> str:
    if value not in _PROFILES:
        raise InputError(f"`value` is 'assortativity' or 'log_ratio', not {value!r}.")
    return _PROFILES[value]


def _points(ax: Axes, x: pd.Series, y: pd.Series, index: int, label: str | None) -> None:
    many = len(x) > RASTER_ABOVE
    size, alpha = (2, 0.25) if many else (3.5, 0.7)
    style = {"color": colour(index), "markersize": size, "alpha": alpha, "markeredgewidth": 0, "label": label}
    ax.plot(x.to_numpy(), y.to_numpy(), marker(index), rasterized=many, **style)  # type: ignore[arg-type]
