"""Redraw Figs. 1e, 3 and 4 of "Homophily Within and Across Groups".

python examples/clique_figures.py [--out DIR] [--nodes 500000] [--draws 1] [--points 25]

Red is the first group and blue the second. In the epidemic panels blue is vaccinated.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import homophily as hp
from homophily.report.figures.percolation import percolation_curve, threshold_map
from homophily.report.figures.style import DIVERGING, axes, colour


def compositions():
    """Fig. 1e: the maximum-entropy distribution of 5-cliques."""
    figure = Figure(figsize=(10, 3), layout="constrained")
    for ax, (homophily, red) in zip(
        figure.subplots(1, 3, sharey=True), [(0.6, 0.3), (0.2, 0.7), (0, 0.4)], strict=True
    ):
        table = hp.max_entropy(5, shares={"red": red, "blue": 1 - red}, homophily=homophily).table()
        axes(ax).bar(table["n_red"], table["probability"], color=colour(0))
        ax.set(title=f"$h_5$ = {homophily}, $n_r$ = {red}", xlabel="Red members", ylabel="$F_5$")
    return figure


def curves(nodes, draws, points):
    """Fig. 3: networks with one Coleman index, 0.3, percolate differently."""
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    panels = {"a": (0.2, 0.2), "b": (0, 0.2), "c": (0, 0), "d": (0.2, 0)}
    for ax, (panel, (mixed, blue)) in zip(figure.subplots(2, 2).flat, panels.items(), strict=True):
        for across, within in [(0.0, 0.6), (0.3, 0.3), (0.6, 0.0)]:
            model = hp.CliqueModel(shares=[0.6, 0.4], homophily={2: across, 6: within}, degree={2: 3, 6: 3})
            curve = hp.percolate(model, red_red(mixed, blue), x=points, sample=nodes, draws=draws, rng=0)
            percolation_curve(curve, label=f"h₂ = {across}, h₆ = {within}", ax=ax)
        ax.set(title=rf"({panel}) $\pi_{{rb}}$ = {mixed}, $\pi_{{bb}}$ = {blue}", xlabel=r"$\pi_{rr}$", ylabel="Giant")
    return figure


def red_red(mixed, blue):
    return lambda x: [[x, mixed], [mixed, blue]]


def vaccine(between, among):
    return lambda x: [[x, between * x], [between * x, among * x]]


def dyads_and_fours(red, homophily=0.0, degree=(1, 1)):
    return hp.CliqueModel(shares=[red, 1 - red], homophily=homophily, degree=dict(zip((2, 4), degree, strict=True)))


def maps(points):
    """Fig. 4: thresholds over the homophily of 2-cliques and of 4-cliques."""
    figure = Figure(figsize=(19, 8.5), layout="constrained")
    grid = figure.subplots(2, 4).ravel()
    values = np.linspace(-0.3, 0.9, points)
    panels = {
        r"(a) $\pi_{rb}$ = 0.1": (dyads_and_fours(0.55), lambda x: [[x, 0.1], [0.1, x]]),
        r"(b) $\pi_{rb}$ = 0.5": (dyads_and_fours(0.54), lambda x: [[x, 0.5], [0.5, x]]),
        r"(c) $\pi_{rb}$ = 0.2, $\pi_{bb}$ = 0.1 $\pi_{rr}$": (
            dyads_and_fours(0.54, degree=(0.56, 1.44)),
            lambda x: [[x, 0.2], [0.2, 0.1 * x]],
        ),
        "(e) $f_I$ = 1, $f_v$ = 0.1": (dyads_and_fours(0.54), vaccine(1, 0.1)),
        "(f) $f_I$ = 0.1, $f_v$ = 0.5": (dyads_and_fours(0.54), vaccine(0.1, 0.5)),
        "(g) $f_I$ = 0.1, $f_v$ = 1": (dyads_and_fours(0.54), vaccine(0.1, 1)),
    }
    for ax, (title, (model, path)) in zip(grid[[0, 1, 2, 4, 5, 6]], panels.items(), strict=True):
        threshold_map(hp.threshold_grid(model, path, homophily={4: values, 2: values}), rotate=True, ax=ax)
        ax.set_title(title)
    difference(grid[3], np.linspace(0, 1, points))
    grid[7].remove()
    return figure


def difference(ax, chances):
    """Fig. 4d: the threshold with homophily mostly in 2-cliques, less that with it mostly in 4-cliques."""
    small, large = (
        hp.threshold_grid(
            dyads_and_fours(0.54, homophily),
            lambda x, mixed, blue: red_red(mixed, blue)(x),
            parameters={"blue": chances, "mixed": chances},
        )
        for homophily in ({2: 0.9, 4: 0.1}, {2: 0.1, 4: 0.9})
    )
    both = (small["status"] == "threshold") & (large["status"] == "threshold")
    gap = (small["threshold"] - large["threshold"]).where(both)
    reach = gap.abs().max()
    cells = gap.to_numpy().reshape(len(chances), -1)
    mesh = axes(ax).pcolormesh(chances, chances, cells, cmap=DIVERGING, vmin=-reach, vmax=reach)
    ax.figure.colorbar(mesh, ax=ax, label="Difference of thresholds")
    ax.set(title="(d) $h_2$ = 0.9, less $h_4$ = 0.9", xlabel=r"$\pi_{rb}$", ylabel=r"$\pi_{bb}$", facecolor="#BBBBBB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("figures"))
    parser.add_argument("--nodes", type=int, default=500_000)
    parser.add_argument("--draws", type=int, default=1, help="The paper averages 20.")
    parser.add_argument("--points", type=int, default=25)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    compositions().savefig(options.out / "fig1e.png", dpi=150)
    curves(options.nodes, options.draws, options.points).savefig(options.out / "fig3.png", dpi=150)
    maps(options.points).savefig(options.out / "fig4.png", dpi=100)
