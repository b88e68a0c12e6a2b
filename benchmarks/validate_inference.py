"""Checks inference on simulated societies and on placebos, and writes those tables of `docs/trust.md`.

`python benchmarks/validate_inference.py [PART ...]` runs the named parts, or all: about 20 minutes on two cores.
"""

import logging
import sys
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from harness import SHARED, publish

import homophily as hp
from homophily.data.sci.alignment import read_geosocial
from homophily.inference.analysis.effort import Effort
from homophily.inference.fit import Fit
from homophily.inference.inputs import observe
from homophily.inference.model.factorisation import models_for
from homophily.inference.model.options import GUARDS, ModelOptions
from homophily.inference.pipeline import fit_and_stack
from homophily.measures.core.divergence import index

PAGE = "trust.md"
COUNTIES = SHARED / "census/counties"
KINDS = ("total", "social", "geographical")
FAMILIES = ("distance", "hybrid", "joint")
FOUR_GUARDS = [name for name in GUARDS if name != "affinity"]
TEN_STATES = ("GA", "IA", "IN", "KS", "KY", "MI", "MN", "NC", "OK", "VA")
SOCIETIES = {
    "One variable": [{"offset": offset} for offset in (100, 300, 1000, 5000)],
    "Three variables": [{"groups": {"race": 3, "sex": 2, "degree": 2}}],
    "Strong preference": [
        {"groups": {"race": 4}, "homophily": 1.4, "clustering": 1.3, "offset": o} for o in (300, 2000)
    ],
}
"""Each is made under the joint and the hybrid model, with and without place affinity."""


def fit_society(society, **options):
    variables = list(society.truth["variable"].unique())
    return hp.infer(society.sci, society.population, society.regions, group=variables, placebos=0, rng=0, **options)


def beside_truth(society, **options):
    truth = society.truth.drop(columns="homophily").rename(columns={"segregation": "truth"})
    found = hp.segregation(fit_society(society, **options)).merge(truth)
    errors = found["segregation"] / found["truth"] - 1
    return found.assign(error=errors, covered=found["truth"].between(found["low"], found["high"]))


def recovery():
    frames, seeds = [], iter(range(6000, 7000))
    for title, designs in SOCIETIES.items():
        for design, model, affinity in product(designs, ("joint", "hybrid"), (0, 0.035)):
            society = hp.simulate(100, **design, model=model, affinity=affinity, rng=next(seeds))
            for survey in (society.survey, None):
                frames.append(
                    beside_truth(society, survey=survey).assign(title=title, model=model, surveyed=survey is not None)
                )
    found, rows = pd.concat(frames), []
    parts = {title: found["title"] == title for title in SOCIETIES}
    parts |= {f"All {model}": found["model"] == model for model in ("joint", "hybrid")} | {"All": found["title"] != ""}
    for (title, chosen), kind in product(parts.items(), KINDS):
        own = found[chosen & (found["kind"] == kind)]
        surveyed, alone = own[own["surveyed"]], own[~own["surveyed"]]
        rows.append(
            {
                "Societies": title,
                "Kind": f"`{kind}`",
                "Median error": f"{surveyed['error'].abs().median():.0%}",
                "Median signed error": f"{surveyed['error'].median():+.0%}",
                "Covered": f"{surveyed['covered'].sum()} of {len(surveyed)}",
                "Covered with no survey": f"{alone['covered'].sum()} of {len(alone)}",
            }
        )
    publish(PAGE, "recovery", rows)


def state_files(state, population="race_sex_2018.csv.gz"):
    return SHARED / f"sci/us_counties_2021/{state}.tsv.gz", COUNTIES / population, COUNTIES / "regions.csv"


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
        "race, 7 groups": lambda state: observe(read_geosocial(*state_files(state), group="race")),
        "race x sex x degree": three_variables,
    }
    for title, read in cases.items():
        values, numbers = [], []
        for observed in map(read, TEN_STATES):
            models = models_for(ModelOptions(), observed.groups_by_variable)
            fit = Fit(fit_and_stack(observed, models, Effort(20, 2), np.random.default_rng(1)))
            values += [index(sigma).segregation for name in fit.variables for sigma in fit.placebos([name]).values()]
            numbers += [name for name in fit.variables if not fit.why_undetermined([name], "social")]
        lows = np.concatenate(values)
        rows.append(
            {
                "Variables": title,
                "Placebos": len(lows),
                "Median `low`": f"{np.median(lows):.4f}",
                "Largest": f"{lows.max():.4f}",
                "Above 0.01": int((lows > 0.01).sum()),
                "Real variables given a number": ", ".join(f"{v} in {numbers.count(v)}" for v in set(numbers))
                or "none",
            }
        )
    publish(PAGE, "placebos", rows)


def real_models():
    rows = []
    for state in ("AL", "AR", "LA", "MI", "MS", "NC", "OH", "OK"):
        row = {"State": state}
        for title, guards in (("Paper's forms", False), ("With guards", FOUR_GUARDS)):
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
        found = {
            method: fit_society(society, method=method, guards=FOUR_GUARDS) for method in ("nuts", "laplace", "svi")
        }
        nuts = found["nuts"].parameters()
        for method, fit in found.items():
            own = fit.parameters()
            gaps = (own["mean"] - nuts["mean"]).abs() / nuts["model_deviation"]
            ratios = own["model_deviation"] / nuts["model_deviation"]
            rows.append(
                {
                    "Regions, groups": f"{regions}, {groups}",
                    "Method": method,
                    "Largest gap of a mean to NUTS's, in deviations": f"{gaps.max():.2f}",
                    "Deviations over NUTS's": f"{ratios.min():.2f} to {ratios.max():.2f}",
                }
            )
    publish(PAGE, "methods", rows)


PARTS = (recovery, placebos, real_models, methods)

if __name__ == "__main__":
    logging.getLogger("homophily").setLevel(logging.ERROR)
    by_name = {part.__name__: part for part in PARTS}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
