"""Time the reports and figures. No peer writes such a page or draws these figures."""

import io
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import COMMAND, Timing, best_of, markdown, run_process, timing_rows
from matplotlib.figure import Figure

import homophily as hp
from homophily.inference.analysis.tie_ends import TieEnds
from homophily.inference.model.likelihood import Counts
from homophily.inference.stack import Stack

SIZES = {"urban": 2, "race": 4, "sex": 2, "age": 6, "education": 5, "income": 6}


def enlarged(fit, regions, rng):
    """A stand-in with the shapes of a fit of six variables. A page's cost does not depend on the numbers."""
    first, second = np.triu_indices(regions)
    people = rng.gamma(2.0, 4.0, (regions, *SIZES.values()))
    observed = replace(
        fit.observed,
        regions=np.array([f"R{n}" for n in range(regions)], object),
        variables=tuple(SIZES),
        groups=tuple(np.array([f"{name} {n}" for n in range(size)], object) for name, size in SIZES.items()),
        lat=rng.uniform(33, 42, regions),
        lon=rng.uniform(-124, -115, regions),
        area_km2=np.full(regions, 100.0),
        people=people,
        users=people,
        first=first,
        second=second,
        sci=np.ones(len(first)),
    )
    rows, chosen = rng.integers(len(fit.best.pairs.km), size=55_000), rng.integers(len(first), size=55_000)
    counts = Counts(**{name: values[rows] for name, values in vars(fit.best.pairs.counts).items()})
    arrays = {name: values[rows] for name, values in vars(fit.best.pairs).items() if name != "counts"}
    pairs = replace(fit.best.pairs, **arrays | {"counts": counts, "first": first[chosen], "second": second[chosen]})
    ties = {}
    for name, size in SIZES.items():
        ends = rng.gamma(4.0, 1e4, (3, regions, size, size))
        ties[name] = TieEnds(ends + ends.swapaxes(2, 3), rng.integers(-200, 200, (64, *ends.shape), dtype=np.int16))
    result = replace(
        fit.best,
        options=replace(fit.best.options, factors=tuple((name,) for name in SIZES)),
        draws=replace(fit.best.draws, values=fit.best.draws.values[:64]),
        pairs=pairs,
        ties=ties,
        distances={name: rng.random((65, size, size)) for name, size in SIZES.items()},
        placebos={name: {} for name in SIZES},
    )
    return hp.Fit(Stack(observed, (result,), fit.stack.weights))


def save(draw, *arguments, **options):
    figure = Figure(layout="constrained")
    draw(*arguments, **options, ax=figure.add_subplot())
    figure.savefig(io.BytesIO(), format="pdf")


def figures(fit, large, rng):
    regions = 100_000
    places = pd.DataFrame({"id": range(regions), "lat": rng.uniform(30, 48, regions)})
    places["lon"] = rng.uniform(-120, -75, regions)
    table = pd.DataFrame(rng.integers(1, 500, (regions, 4)), columns=list("abcd")).assign(id=places["id"])
    wide = {"region": "id", "counts": list("abcd")}
    jobs = {
        "`plot.segregation`, one variable": partial(save, hp.plot.segregation, hp.segregation(fit)),
        "`plot.mixing`, three groups": partial(save, hp.plot.mixing, hp.mixing(fit)),
        "`plot.fitted_ties`, 55,000 pairs": partial(save, hp.plot.fitted_ties, large.pairs()),
        "`plot.local_map`, 100,000 points": partial(
            save, hp.plot.local_map, hp.local_segregation(table, **wide), places
        ),
        "`plot.region_composition`, 100,000 regions": partial(save, hp.plot.region_composition, table, **wide),
    }
    return [Timing(job, best_of(draw, 2), remark="saved as PDF") for job, draw in jobs.items()]


def timings() -> list[Timing]:
    rng, society = np.random.default_rng(0), hp.simulate(150, rng=0)
    fit = hp.infer(society.sci, society.population, society.regions, group="group", survey=society.survey, rng=0)
    large = enlarged(fit, 1763, rng)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        fit.save(folder)
        edges, nodes = folder / "edges.csv", folder / "nodes.csv"
        network = hp.CliqueModel(shares=[0.6, 0.4], homophily={2: 0.1, 6: 0.5}, degree={2: 3, 6: 3}).sample(5000, rng=0)
        network.edge_table().to_csv(edges, index=False)
        network.nodes.to_csv(nodes, index=False)
        found = [
            Timing("`write_report`, one variable on 150 regions", best_of(lambda: hp.write_report(fit, folder), 2)),
            Timing(
                "`write_report`, six variables on 1,763 regions",
                best_of(lambda: hp.write_report(large, folder), 1),
                remark="random numbers in the shapes of a fit",
            ),
            Timing("`homophily report`, one variable on 150 regions", run_process([*COMMAND, "report", folder])[0]),
        ]
        for command in ("network", "cliques"):
            run_process([*COMMAND, command, edges, "--nodes", nodes, "--group", "group", "--out", folder / command])
            seconds = run_process([*COMMAND, "report", folder / command])[0]
            found.append(Timing(f"`homophily report`, a folder of `{command}`", seconds))
    return [*found, *figures(fit, large, rng)]


if __name__ == "__main__":
    print(markdown(timing_rows(timings())))
