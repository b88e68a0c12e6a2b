"""A society of the paper's size: California's real ZCTAs, with six simulated variables and 2,880 groups.

`python benchmarks/california.py` fits it, and writes its speed into the manual.
"""

import os
import tempfile
from pathlib import Path

import pandas as pd
from harness import COMMAND, SHARED, Timing, publish, run_process, timing_rows

import homophily as hp

GROUPS = {"urban": 2, "gender": 2, "race": 4, "age": 6, "education": 5, "income": 6}
HOMOPHILY = {"urban": 0.25, "gender": 0.3, "race": 0.7, "age": 0.5, "education": 0.45, "income": 0.4}
FACTORS = "urban+gender,race+age,education+income"
DESTINATIONS = 57


def zctas(state):
    """A state's ZCTAs with their people. The few empty ones get a hamlet, so that all take part."""
    people = pd.read_csv(SHARED / "census/zcta/race_acs2016_20.csv.gz", dtype={"zcta": str})
    regions = pd.read_csv(SHARED / "census/zcta/regions_2010.csv.gz", dtype={"zcta": str})
    regions = regions.merge(people.loc[people["state"] == state, ["zcta", "total"]])
    return regions.assign(count=regions["total"].clip(lower=100)).drop(columns="total")


def simulate(seed=0):
    return hp.simulate(zctas("CA"), groups=GROUPS, homophily=HOMOPHILY, factors=FACTORS, rng=seed)


def arguments(society, folder):
    """Save the three inputs, and give the arguments of `homophily infer` for them."""
    options = [f"--group={variable}" for variable in GROUPS]
    for table in ("sci", "population", "regions"):
        getattr(society, table).to_parquet(folder / f"{table}.parquet")
        options.append(f"--{table}={folder / table}.parquet")
    return [*options, "--destinations", DESTINATIONS, "--placebos", 0]


def main():
    from dense_svi import STEPS, seconds_per_step

    society = simulate()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [*COMMAND, "infer", *arguments(society, folder), "--seed", 0, "--out", folder, "--factors"]
        seconds, gigabytes = run_process([*command, FACTORS], {**os.environ, "XDG_CACHE_HOME": name})
        fit = hp.load(folder)

    step = seconds_per_step(fit, timed=3)
    sizes = f"{len(fit.best.pairs.km):,} pairs fitted, {len(fit.observed.sci):,} measured"
    job = f"`homophily infer`, first run, with its report: {len(fit.regions):,} ZCTAs, 2,880 groups, {sizes}"
    remark = f"Peak {gigabytes:.1f} GB. The peer's 3 steps are timed and scaled to {STEPS:,}"
    publish(
        "benchmarks.md", "california", timing_rows([Timing(job, seconds, "Dense NumPyro SVI", STEPS * step, remark)])
    )


if __name__ == "__main__":
    main()
