"""Checks inference against known truths and placebos, and writes the tables of `docs/trust.md`.

`python benchmarks/validate_inference.py [PART ...]` runs the named parts, or all: about half an hour on two cores.
"""

import logging
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from california import zctas
from harness import SHARED, publish

import homophily as hp
from homophily.data.sci.alignment import read_geosocial
from homophily.inference.fit import Fit
from homophily.inference.inputs import observe
from homophily.inference.model.factorisation import models_for
from homophily.inference.model.options import ModelOptions
from homophily.inference.pipeline import Effort, fit_and_stack
from homophily.measures.core.divergence import index

PAGE = "trust.md"
COUNTIES = SHARED / "census/counties"
KINDS = ("total", "social", "geographical")
FAMILIES = ("distance", "hybrid", "joint")
THREE = {"race": 3, "sex": 2, "degree": 2}
TWO = {"race": 3, "degree": 2}
ZCTA_STATES = ("ID", "MS", "NH", "NM", "NV", "SC", "UT", "VT")
TEN_STATES = ("GA", "IA", "IN", "KS", "KY", "MI", "MN", "NC", "OK", "VA")


def fit_society(society, **options):
    variables = list(society.truth["variable"].unique())
    return hp.infer(society.sci, society.population, society.regions, group=variables, placebos=0, rng=0, **options)


def beside_truth(societies, **options):
    frames = []
    for society in societies:
        truth = society.truth.drop(columns="homophily").rename(columns={"segregation": "truth"})
        frames.append(hp.segregation(fit_society(society, **options)).merge(truth).query("kind != 'residential'"))
    return pd.concat(frames).assign(error=lambda rows: rows["segregation"] - rows["truth"])


def varied(seeds, regions=300, **options):
    """Societies that differ in homophily, clustering and the number of settlements."""
    for seed in seeds:
        rng = np.random.default_rng(seed)
        drawn = {
            "homophily": rng.uniform(0.25, 0.75),
            "clustering": rng.uniform(0.6, 1),
            "settlements": int(rng.integers(3, 9)),
        }
        yield hp.simulate(regions, **{**drawn, **options}, rng=rng)


def accuracy(title, found):
    for kind in KINDS:
        rows = found[found["kind"] == kind]
        covered = (rows["low"] <= rows["truth"]) & (rows["truth"] <= rows["high"])
        needed = np.ptp(np.quantile(rows["error"], [0.025, 0.975]))
        yield {
            "Societies": title,
            "Kind": kind,
            "Median truth": f"{rows['truth'].median():.3f}",
            "Median error": f"{(rows['error'] / rows['truth']).abs().median():.1%}",
            "Median signed error": f"{(rows['error'] / rows['truth']).median():+.1%}",
            "Intervals that cover": f"{covered.mean():.0%}",
            "Mean width / 95% range of errors": f"{(rows['high'] - rows['low']).mean() / needed:.2f}",
        }


def recovery():
    rows = list(accuracy("40, one variable", beside_truth(varied(range(140, 180)), draws=100)))
    rows += accuracy("16, three variables", beside_truth(varied(range(200, 216), groups=THREE), draws=100))
    real = (next(varied([seed], zctas(state), groups=TWO)) for seed, state in enumerate(ZCTA_STATES, 250))
    rows += accuracy("8 states' ZCTAs, two variables", beside_truth(real, draws=100))
    publish(PAGE, "recovery", rows)


def strong_preference():
    societies = varied(range(270, 282), 120, groups={"race": 4}, homophily=1.4, clustering=1.3)
    publish(PAGE, "strong preference", list(accuracy("12, one variable", beside_truth(societies, draws=100))))


def no_homophily():
    rows = []
    for title, seeds, groups in (
        ("8, one variable", range(300, 308), None),
        ("4, three variables", range(310, 314), THREE),
    ):
        social = beside_truth(varied(seeds, homophily=0, groups=groups), draws=20).query("kind == 'social'")[
            "segregation"
        ]
        rows.append({"Societies": title, "Median `social`": f"{social.median():.4f}", "Largest": f"{social.max():.4f}"})
    publish(PAGE, "no homophily", rows)


def wrong_model():
    rows = []
    for truth, fitted in (("hybrid", "joint"), ("hybrid", "hybrid"), ("joint", "hybrid")):
        found = beside_truth(varied(range(400, 403), model=truth), model=fitted, draws=20)
        errors = (found["error"] / found["truth"]).groupby(found["kind"]).median()
        rows.append({"Ties formed by": truth, "Fitted as": fitted, **{f"`{k}`": f"{errors[k]:+.0%}" for k in KINDS}})
    publish(PAGE, "wrong model", rows)


def state_files(state, population="race_sex_2018.csv.gz"):
    return SHARED / f"sci/us_counties_2021/{state}.tsv.gz", COUNTIES / population, COUNTIES / "regions.csv"


def placebo_values(observed, count):
    """`social` by type of placebo, for every variable."""
    models = models_for(ModelOptions(), observed.groups_by_variable)
    fit = Fit(fit_and_stack(observed, models, Effort(2, count), np.random.default_rng(1)))
    return {
        kind: np.concatenate([index(fit.placebos([name])[kind]).segregation for name in fit.variables])
        for kind in ("shuffled", "smooth")
    }


def three_variables(state):
    """Race (white, black, other) x sex x degree, from the adults of the true joint table."""
    observed = observe(
        read_geosocial(
            *state_files(state, "joint_race_sex_education_acs2010_14.csv.gz"), group=["race", "sex", "education"]
        )
    )
    race = [0 if label.startswith("WHITE") else 1 if label.startswith("BLACK") else 2 for label in observed.groups[0]]
    degree = [int("achelor" in label or "Graduate" in label) for label in observed.groups[2]]
    people, users = (
        np.einsum("rase,ab,ef->rbsf", c, np.eye(3)[race], np.eye(2)[degree]) for c in (observed.people, observed.users)
    )
    groups = (np.array(["white", "black", "other"], object), observed.groups[1], np.array(["no", "yes"], object))
    return replace(observed, groups=groups, people=people, users=users)


def placebos():
    rows = []
    cases = {
        "race, 7 groups": (lambda state: observe(read_geosocial(*state_files(state), group="race")), 3),
        "race x sex x degree": (three_variables, 3),
    }
    for title, (read, count) in cases.items():
        found = [placebo_values(read(state), count) for state in TEN_STATES]
        for kind in ("shuffled", "smooth"):
            values = np.concatenate([state[kind] for state in found])
            numbers = dict(
                zip(("Median", "90th percentile", "Largest"), np.quantile(values, [0.5, 0.9, 1]), strict=True)
            )
            rows.append(
                {
                    "Variables": title,
                    "Placebo": kind,
                    "Values": len(values),
                    **{k: f"{v:.4f}" for k, v in numbers.items()},
                    "Above 0.05": int((values > 0.05).sum()),
                }
            )
    publish(PAGE, "placebos", rows)


def states():
    rows = []
    for path in sorted((SHARED / "sci/us_counties_2021").iterdir()):
        state = path.name[:2]
        fit = hp.infer(*state_files(state), group="race", max_unmatched=0.2, placebos=0, draws=100, rng=0)
        found = hp.segregation(fit).set_index("kind")
        cells = {
            f"`{kind}`": "not identified"
            if row["note"]
            else f"{row['segregation']:.3f}" + (f" ({row['low']:.2f} to {row['high']:.2f})" if kind == "social" else "")
            for kind, row in found.iterrows()
        }
        rows.append({"State": state, "Counties": len(fit.regions), **cells})
    publish(PAGE, "states", rows)


def real_models():
    rows = []
    for state in ("AL", "AR", "LA", "MI", "MS", "NC", "OH", "OK"):
        row = {"State": state}
        for title, guards in (("Paper's forms", False), ("With guards", True)):
            options = {"group": "race", "guards": guards, "placebos": 0, "draws": 20, "rng": 0}
            fits = {model: hp.infer(*state_files(state), model=model, **options) for model in FAMILIES}
            for holdout in ("pairs",) if guards else ("pairs", "regions"):
                best, second = hp.compare(fits, holdout=holdout, folds=3).head(2).itertuples()
                lead = f"{-second.difference:.0f} ± {second.difference_error:.0f}"
                row[f"{title}, {holdout} held out"] = f"{best.model}, {lead} over {second.model}"
        rows.append(row)
    publish(PAGE, "real models", rows)


def methods():
    rows = []
    for regions, groups in ((32, 2), (32, 3), (60, 3)):
        society = hp.simulate(regions, groups={"group": groups}, rng=0)
        found = {method: fit_society(society, method=method) for method in ("nuts", "laplace", "svi")}
        nuts = found["nuts"].parameters()
        for method, fit in found.items():
            own, social = fit.parameters(), hp.segregation(fit).set_index("kind").loc["social"]
            gaps = (own["mean"] - nuts["mean"]).abs() / nuts["model_deviation"]
            ratios = own["model_deviation"] / nuts["model_deviation"]
            rows.append(
                {
                    "Regions, groups": f"{regions}, {groups}",
                    "Method": method,
                    "Largest gap of a mean to NUTS's, in deviations": f"{gaps.max():.2f}",
                    "Deviations over NUTS's": f"{ratios.min():.2f} to {ratios.max():.2f}",
                    "`social`": f"{social['segregation']:.3f} ({social['low']:.3f} to {social['high']:.3f})",
                }
            )
    publish(PAGE, "methods", rows)


def factorising():
    societies = [hp.simulate(120, groups=THREE, rng=seed) for seed in range(500, 503)]
    joint, rows = beside_truth(societies, draws=20), []
    for factors in ("race+sex,degree", "race,sex,degree"):
        change = beside_truth(societies, factors=factors, draws=20)["segregation"] / joint["segregation"] - 1
        by_kind = {kind: change[joint["kind"] == kind] for kind in KINDS}
        cells = {f"`{k}`": f"{v.median():+.1%} ({v.abs().max():.1%})" for k, v in by_kind.items()}
        rows.append({"Factors": f"`{factors}`", **cells})
    publish(PAGE, "factorising", rows)


PARTS = (recovery, strong_preference, no_homophily, wrong_model, placebos, states, real_models, methods, factorising)

if __name__ == "__main__":
    logging.getLogger("homophily").setLevel(logging.ERROR)
    by_name = {part.__name__: part for part in PARTS}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
