"""Raking beside humanleague, recoding beside pandas, and the usage model."""

import logging
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from harness import COMMAND, ROOT, SHARED, Timing, best_of, run_process
from numpyro_usage import with_numpyro

import homophily as hp

sys.path.insert(0, str(ROOT / "tests"))

SHAPE = {"race": 4, "sex": 2, "age": 6, "education": 5, "income": 6}
MARGINS = [["race", "sex", "age"], ["sex", "age", "education"], ["age", "income"]]


def problem(regions):
    """A seed per state, and the geo paper's three margins of tables of some 10,000 people drawn around those seeds."""
    rng = np.random.default_rng(0)
    seeds = rng.lognormal(0, 0.8, [*SHAPE.values()]) * rng.lognormal(0, 0.5, [51, *SHAPE.values()])
    states = rng.integers(0, 51, regions)
    parts = []
    for chunk in np.array_split(states, regions // 1000 + 1):
        tilt = rng.lognormal(0, 1, (len(chunk), 4, 1, 1, 1, 1)) * rng.lognormal(0, 0.5, (len(chunk), 1, 1, 1, 5, 6))
        tables = xr.DataArray(rng.poisson(2.5 * seeds[chunk] * tilt).astype(float), dims=["region", *SHAPE])
        parts.append([tables.sum([dim for dim in SHAPE if dim not in kept]) for kept in MARGINS])
    coords = {dim: [f"{dim}{k}" for k in range(size)] for dim, size in SHAPE.items()}
    margins = [
        xr.concat(each, "region").assign_coords(region=np.arange(regions), **{dim: coords[dim] for dim in kept})
        for each, kept in zip(zip(*parts, strict=True), MARGINS, strict=True)
    ]
    margins[0] = margins[0].assign_coords(state=("region", states))
    return xr.DataArray(seeds, {"state": np.arange(51), **coords}), margins


def humanleague_loop(seeds, margins, regions):
    import humanleague

    axes = [[list(SHAPE).index(dim) for dim in kept] for kept in MARGINS]
    tables, states, targets = seeds.values, margins[0].state.values, [margin.values for margin in margins]
    return [humanleague.ipf(tables[states[r]], axes, [each[r] for each in targets])[0] for r in range(regions)]


def raking(regions):
    seeds, margins = problem(regions)
    part, repeats = min(regions, 300), 3 if regions > 100 else 30
    np.testing.assert_allclose(
        hp.rake(seeds, margins)[:part], humanleague_loop(seeds, margins, part), rtol=0, atol=1e-6
    )
    ours = best_of(lambda: hp.rake(seeds, margins), repeats)
    theirs = best_of(lambda: humanleague_loop(seeds, margins, part), repeats) * regions / part
    remark = ""
    if part < regions:
        peak = run_process([sys.executable, __file__, regions])[1]
        assert peak < 2, f"raking {regions} regions took {peak} GB"
        remark = f"peak {peak:.2f} GB; peer timed on {part} regions and scaled"
    return Timing(f"`rake`, {regions:,} x 1,440 cells", ours, "humanleague in a loop", theirs, remark)


def pandas_race(path):
    columns = {"B03002_003E": "white", "B03002_004E": "black", "B03002_012E": "hispanic"}
    table = pd.read_csv(path, skiprows=[1])
    table = table.assign(region=table.GEO_ID.str[9:], other=table.B03002_002E - table.B03002_003E - table.B03002_004E)
    return table.rename(columns=columns).melt("region", [*columns.values(), "other"], "race", "count")


def pandas_estimates(path):
    table = pd.read_csv(path, skiprows=[1], na_values=["(X)", "N", "-", "**", "*****"], low_memory=False)
    return table.filter(regex="^GEO_ID$|E$")


def census():
    folder = SHARED / "census" / "as_published"
    race, profile = folder / "ACSDT5Y2021.B03002-Data.csv.gz", folder / "ACS_DP05_NY_zctas.csv.gz"
    script = "pandas, written for that file"
    yield Timing("`recode`, 9,129 tracts", best_of(lambda: hp.recode(race)), script, best_of(lambda: pandas_race(race)))
    ours, theirs = best_of(lambda: hp.read_census(profile)), best_of(lambda: pandas_estimates(profile))
    yield Timing("`read_census`, 1,826 ZCTAs x 356 columns", ours, script, theirs)
    seconds, _ = run_process([*COMMAND, "population", folder / "DECENNIALDHC2020.P9-Data.csv"])
    yield Timing("`homophily population`, Minnesota's DHC export", seconds, remark="whole process")


def building(folder):
    example = ROOT / "examples" / "us_counties_population.toml"
    yield Timing("`build_population`, 3,220 counties x 96 cells", best_of(lambda: hp.build_population(example)))
    seconds, peak = run_process([*COMMAND, "population", example, "--out", folder])
    yield Timing("`homophily population`, the same", seconds, remark=f"whole process; peak {peak:.2f} GB")

    seeds, margins = problem(33_000)
    seeds.to_dataframe("count").reset_index().to_csv(folder / "seed.csv", index=False)
    margins[0].state.to_series().to_csv(folder / "regions.csv")
    lines = ['regions.file = "regions.csv"', 'seed = { file = "seed.csv", count = "count", by = "state" }']
    lines += [f"variables.{dim} = {seeds[dim].values.tolist()}" for dim in SHAPE]
    for number, (margin, kept) in enumerate(zip(margins, MARGINS, strict=True)):
        margin.to_series().rename("count").reset_index().to_parquet(folder / f"{number}.parquet")
        lines += ["[[margins]]", f'file = "{number}.parquet"', f"variables = {kept}", 'count = "count"']
    (folder / "national.toml").write_text("\n".join(lines))
    seconds, peak = run_process([*COMMAND, "population", folder / "national.toml", "--out", folder, "--parquet"])
    remark = f"whole process, writing 47.5 million rows; peak {peak:.2f} GB"
    yield Timing("`homophily population`, 33,000 x 1,440 cells", seconds, remark=remark)


def usage():
    from population.usage_world import fit_world, make_world

    paper = {"education": list("abcde"), "income": list("abcdef"), "urban": list("ab")}
    for states, more, respondents in [(24, None, 4000), (51, paper, 13_500)]:
        world = make_world(0, states=states, respondents=respondents, more=more)
        job = f"`platform_usage`, {states} states x {len(world.cells) // states:,} groups, {respondents:,} respondents"
        fit = partial(fit_world, world)
        yield Timing(
            job,
            best_of(fit, 1),
            "the same with NumPyro's NUTS",
            best_of(partial(with_numpyro, fit), 1),
            "with reach estimates",
        )


def timings():
    logging.getLogger("homophily").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        return [*map(raking, [1, 100, 33_000]), *census(), *building(Path(folder)), *usage()]


if __name__ == "__main__":
    hp.rake(*problem(int(sys.argv[1])))
