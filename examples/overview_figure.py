"""Draw the README's picture from simulated data: `python examples/overview_figure.py [FILE]`."""

import sys
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import homophily as hp


def draw():
    society = hp.simulate(150, groups={"group": ["A", "B", "C"]}, rng=0)
    fit = hp.infer(
        society.sci, society.population, society.regions, group="group", survey=society.survey, placebos=0, rng=0
    )
    truth = society.truth.drop(columns="homophily").rename(columns={"segregation": "truth"})

    figure = Figure(figsize=(11, 3.5), layout="constrained")
    panels = figure.subfigures(1, 3, width_ratios=[1, 1.35, 0.78], wspace=0.04)
    people, kinds, ties = (panel.add_subplot() for panel in panels)
    hp.plot.region_composition(society.population, group="group", count="count", ax=people)
    # Side by side, groups and kinds should not share colours.
    for index, shade in enumerate(["#26456E", "#7FA6C9", "#D6E2EE"]):
        for band in [*people.collections[2 * index : 2 * index + 2], people.get_legend().legend_handles[index]]:
            band.set_color(shade)
    people.set(xlabel="150 simulated regions", ylabel="Share of people")
    hp.plot.segregation(hp.segregation(fit).merge(truth), ax=kinds)
    hp.plot.mixing(hp.mixing(fit), kind="total", ax=ties)
    ties.set_title("", loc="left")
    ties.set_xlabel("Ties, relative to random mixing")
    for panel, title in zip(panels, ["Who lives where", "Preference or geography?", "Who meets whom"], strict=True):
        panel.suptitle(title, weight="bold")
    return figure


if __name__ == "__main__":
    path = sys.argv[1] if len(sys.argv) > 1 else Path(__file__).parents[1] / "docs" / "assets" / "overview.png"
    draw().savefig(path, dpi=150)
    # A palette makes the file a third of the size.
    Image.open(path).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
