"""Studies of simulated countries against their truth, and the example study beside the geo paper's findings.

    python benchmarks/validate_study.py simulations
    python benchmarks/validate_study.py counties --out DIR

Each writes its tables into the manual.
"""

import argparse
import shutil
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from harness import COMMAND, ROOT, publish, run_process

import homophily as hp
from homophily.study import executors
from homophily.support.feedback import logger
from homophily.support.threads import thread_count

sys.path.insert(0, str(ROOT / "tests"))
from study.worlds import ECOLOGICAL, write_country, write_study

from homophily.study import runner

PAGE = "study.md"
KINDS = ["total", "social", "geographical", "residential"]
PLAIN = ECOLOGICAL.replace("draws = 20", "draws = 100")


def indices(study):
    return hp.segregation(study).set_index("kind")


def run(file):
    """A study without its report."""
    with patch("homophily.study.reporting.render", return_value=""):
        return hp.run_study(file, out=file.parent / "out")


def countries(folder, worlds):
    """Four states, in which the second group's share runs from about 10% to about 90%."""
    rows = []
    for size, homophily, between in ((30, 0, False), (60, 0, False), (120, 0, False), (60, 0, True), (60, 0.45, True)):
        found, truths = [], []
        for seed in range(worlds):
            place = folder / f"{size}-{homophily}-{between}-{seed}"
            tilts = [-2.5, 1, -1, 2.5]
            file, truth = write_country(place, tilts, homophily, seed, size=size, between=between, study=PLAIN)
            found.append(indices(run(file)))
            truths.append(truth)
        for kind in KINDS[:3] if homophily else ["social"]:
            estimate, low, high = np.transpose([frame.loc[kind, ["segregation", "low", "high"]] for frame in found])
            truth = np.array([truth[kind] for truth in truths])
            rows.append(
                {
                    "Regions per state": size,
                    "Social distance": homophily,
                    "Pairs between states": "in the SCI" if between else "absent",
                    "Kind": f"`{kind}`",
                    "Mean truth": f"{truth.mean():.4f}",
                    "Mean estimate": f"{estimate.mean():.4f}",
                    "Largest error": f"{np.abs(estimate - truth).max():.4f}",
                    "Intervals that cover": f"{np.sum((low <= truth + 1e-6) & (truth <= high))} of {worlds}",
                }
            )
    publish(PAGE, "countries", rows)


def separate_states(folder, sizes, seed):
    """States far apart, each with a social distance of its own. Returns the study file and those distances."""
    tables, distances = {"sci": [], "population": [], "regions": []}, {}
    for number, (size, rng) in enumerate(zip(sizes, np.random.default_rng(seed).spawn(len(sizes)), strict=True)):
        state, name = hp.simulate(size, groups={"race": ["a", "b"]}, settlements=4, rng=rng), f"S{number:02}"
        distances[name] = state.distances["distance"].max()
        sci, people, regions = state.sci, state.population, state.regions
        sizes_of = people.groupby("region")["count"].sum()
        ends = sci["scaled_sci"] @ (sizes_of[sci["user_loc"]].to_numpy() * sizes_of[sci["fr_loc"]].to_numpy())
        common = (sci["scaled_sci"] * 1e11 * sizes_of.sum() / ends).round()
        tables["sci"].append(
            sci.assign(user_loc=name + sci["user_loc"], fr_loc=name + sci["fr_loc"], scaled_sci=common)
        )
        tables["population"].append(people.assign(region=name + people["region"]))
        tables["regions"].append(
            regions.assign(region=name + regions["region"], lon=regions["lon"] + 20 * number, state=name)
        )
    return write_study(folder, {name: pd.concat(parts) for name, parts in tables.items()}, PLAIN), pd.Series(distances)


def pooling(folder, worlds):
    sizes, frames = [60] * 4 + [24] * 6, []
    for seed in range(worlds):
        file, truth = separate_states(folder / f"pooling-{seed}", sizes, seed)
        found = run(file).tables()["parameters"].set_index("unit").loc[truth.index]
        frames.append(found.assign(truth=truth, size=sizes))
    rows = []
    for size, units in pd.concat(frames).groupby("size"):
        row = {"Regions in the unit": size, "Units": len(units)}
        for heading, suffix in (("alone", "_alone"), ("pooled", "")):
            error = units[f"mean{suffix}"] - units["truth"]
            row[f"Error, {heading}"] = f"{np.sqrt(np.mean(error**2)):.3f}"
            row[f"Coverage, {heading}"] = f"{np.mean(error.abs() <= 1.96 * units[f'deviation{suffix}']):.0%}"
        rows.append(row)
    publish(PAGE, "pooling", rows)


def simulations(worlds, workers):
    logger.disabled = True
    # All studies share their worker processes, which take longer to start than these fits take.
    with (
        tempfile.TemporaryDirectory() as folder,
        executors.open_executor(None, workers) as submit,
        patch.object(runner, "open_executor", lambda *_: nullcontext(submit)),
    ):
        countries(Path(folder), worlds)
        pooling(Path(folder), worlds)


def findings(tables):
    """Each claim of the paper's section 2.5 that these data bear on, with our figures and whether they bear it out."""
    by_kind = tables["segregation"].set_index(["variable", "kind"])
    for variable in ("race", "education"):
        total, social, geographical, residential = by_kind.loc[variable].loc[KINDS, "segregation"]
        homophilous = by_kind.loc[(variable, "social"), "homophily"] / social
        ordered = f"{social:.3f}, {residential:.3f}, {geographical:.3f}"
        yield variable, "`social` > `residential` > `geographical`", ordered, social > residential > geographical
        for claim, ratio, low, high in (
            ("`social` is two to three times `residential`", social / residential, 2, 3),
            ("`residential` is about twice `geographical`", residential / geographical, 1.5, 2.5),
            ("`total` is slightly above `social`", total / social, 1, 1.25),
            ("`social` is almost all homophily", homophilous, 0.9, 1),
        ):
            yield variable, f"{claim} (ratio {low} to {high})", f"{ratio:.2f}", low <= ratio <= high
    within = tables["within_group"].query("component == 'within' and part != '' and kind == 'social'")
    college, rest = (within.loc[(within["part"] == "bachelor_plus") == side, "segregation"] for side in (True, False))
    figures = f"{college.item():.3f} against {rest.min():.3f} to {rest.max():.3f}"
    yield "race", "`social` is weakest among the college-educated", figures, college.item() < rest.min()


def counties(out, file):
    shutil.rmtree(out / "steps", ignore_errors=True)  # The time is that of a whole run.
    with tempfile.NamedTemporaryFile("w", suffix=".toml", dir=file.parent) as copy:
        guards = 'guards = ["splines", "region_effects", "spatial_terms", "anchoring"]'
        print(file.read_text().replace("[model]", f"[model]\n{guards}"), file=copy, flush=True)
        seconds, gigabytes = run_process([*COMMAND, "study", copy.name, "--out", out])
    study = hp.load_study(out)
    tables = study.tables()

    def cell(row):
        if np.isnan(row["segregation"]):
            return "not identified"
        return f"{row['segregation']:.3f}" + f" ({row['low']:.3f} to {row['high']:.3f})" * (row["high"] > row["low"])

    rows = [
        {"Variable": variable, **{f"`{row['kind']}`": cell(row) for _, row in kinds.iterrows()}}
        for variable, kinds in tables["segregation"].groupby("variable", sort=False)
    ]
    publish(PAGE, "counties", rows)
    verdicts = [
        {"Variable": variable, "The paper finds": claim, "Here": figures, "Verdict": "agree" if holds else "disagree"}
        for variable, claim, figures, holds in findings(tables)
    ]
    publish(PAGE, "findings", verdicts)
    unmatched = pd.DataFrame(study.manifest["unmatched"])
    facts = {
        "Time, and memory per process": f"{seconds / 60:.1f} minutes on {thread_count()} cores, {gigabytes:.1f} GB",
        "Counties without counts": ", ".join(unmatched.loc[unmatched["reason"] == "no counts", "region"]) or "none",
        "Failed units": ", ".join(study.failed()) or "none",
        "What it covers": " ".join(study.limits()),
    }
    publish(PAGE, "run", [{"The run": name, " ": text} for name, text in facts.items()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    made_up = commands.add_parser("simulations")
    made_up.add_argument("--worlds", type=int, default=6)
    made_up.add_argument("--workers", type=int)
    real = commands.add_parser("counties")
    real.add_argument("--out", type=Path, required=True)
    real.add_argument("--file", type=Path, default=ROOT / "examples" / "us_counties.toml")
    asked = parser.parse_args()
    simulations(asked.worlds, asked.workers) if asked.command == "simulations" else counties(asked.out, asked.file)
