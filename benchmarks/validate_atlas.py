"""Checks inference against real friendships, and writes the Atlas's tables of `docs/trust.md`.

`python benchmarks/validate_atlas.py [PART ...]` runs the named parts, or all: about ten minutes on two cores.
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from atlas import (
    COUNTIES,
    COUNTY_REGIONS,
    NATIONAL_TABLE,
    TRUTH,
    ZIPS,
    as_survey,
    beside_truth,
    sci_of,
    scored_states,
    true_rows,
    true_total,
)
from harness import publish
from scipy.special import logit

import homophily as hp

PAGE = "trust.md"
CALIBRATION_STATES = ("AZ", "NM", "NV", "UT", "VT", "WA", "WY")
"""The Atlas's other states that can be fitted alone. They set the priors, and are never scored."""
STUDY = """
sci = "{sci}"
regions = "{regions}"
population = {{ file = "{population}", variables = ["ses"], count = "count" }}
survey = ["{national}", "counties.csv"]
units = {{ column = "state", merge = {{ "AK+HI" = ["AK", "HI"] }} }}
results = {{ placebos = 0 }}
"""


def fit_state(state, level, survey):
    """The state's `total` and its regions' rows, each beside the truth."""
    places = {"regions": COUNTY_REGIONS}
    places["max_unmatched"] = 0.15  # Virginia's cities lack ZIP codes of their own, and New Mexico one county.
    if level is ZIPS:
        places |= {"regions": TRUTH / "zip_regions.csv.gz", "sci_region": "county"}
    fit = hp.infer(sci_of(state), TRUTH / level.people, **places, group="ses", survey=survey, placebos=0, rng=0)
    rows = beside_truth(hp.local_mixing(fit, kind="total"), level)
    return hp.segregation(fit, kind="total").assign(state=state, truth=true_total(rows)), rows


def fit_states(states, level, survey):
    totals, rows = zip(*(fit_state(state, level, survey) for state in states), strict=True)
    return pd.concat(totals).set_index("state"), pd.concat(rows)


def local_errors(rows):
    """Of each region's share of high-status friends."""
    squares, low = (rows["exposure"] - rows["truth"]) ** 2, rows["ego"] == "low"
    errors = {
        "RMSE, low status, by people": np.average(squares[low], weights=rows["people"][low]),
        "RMSE, both, unweighted": squares.mean(),
    }
    cells = {name: "range only" if np.isnan(mean) else f"{np.sqrt(mean):.3f}" for name, mean in errors.items()}
    return cells | {
        "Regions covered": f"{rows['truth'].between(rows['exposure_low'], rows['exposure_high']).mean():.0%}"
    }


def quoted(row):
    span = f"{row['low']:.3f} to {row['high']:.3f}"
    return span if np.isnan(row["segregation"]) else f"{row['segregation']:.3f} ({span})"


def states():
    cases = {
        "No survey": (COUNTIES, None),
        "National table": (COUNTIES, NATIONAL_TABLE),
        "National table, ZIP census": (ZIPS, NATIONAL_TABLE),
    }
    summary, columns = [], {}
    for title, (level, survey) in cases.items():
        totals, rows = fit_states(scored_states(), level, survey)
        errors = (totals["segregation"] / totals["truth"] - 1).abs().dropna()
        summary.append(
            {
                "Input": title,
                "States with a number": len(errors),
                "Median error of `total`": f"{errors.median():.1%}" if len(errors) else "",
                "Largest": f"{errors.max():.0%}" if len(errors) else "",
                "Covered": f"{totals['truth'].between(totals['low'], totals['high']).sum()} of {len(totals)}",
                "Median `high` / `low`": f"{(totals['high'] / totals['low']).median():.1f}",
                **local_errors(rows),
            }
        )
        columns[f"Atlas, by {'ZIP' if level is ZIPS else 'county'}"] = totals["truth"].map("{:.3f}".format)
        columns[title] = totals.apply(quoted, axis=1)
    publish(PAGE, "atlas", summary)
    publish(PAGE, "atlas states", pd.DataFrame(columns).rename_axis("State").reset_index().to_dict("records"))


def study():
    """Every other scored state gives its counties' rows, and the rest are scored. Then the halves change places."""
    truth, scored, found = true_rows(COUNTIES), scored_states(), []
    files = {"regions": COUNTY_REGIONS, "population": TRUTH / COUNTIES.people, "national": NATIONAL_TABLE}
    with tempfile.TemporaryDirectory() as name:
        file = Path(name) / "study.toml"
        file.write_text(STUDY.format(sci=sci_of("*"), **files))
        for given, held in ((scored[::2], scored[1::2]), (scored[1::2], scored[::2])):
            as_survey(truth[truth["state"].isin(given)]).to_csv(file.with_name("counties.csv"), index=False)
            result = hp.run_study(file, out=file.with_name("out"))
            rows = beside_truth(hp.local_mixing(result, kind="total"), COUNTIES)
            total = quoted(hp.segregation(result, kind="total").iloc[0])
            errors = local_errors(rows[rows["state"].isin(held)])
            found.append({"Scored": " ".join(held), **errors, "`total` of 48 states": total})
    publish(PAGE, "atlas study", found)


def calibration():
    """What the priors of the odds model rest on."""
    rows = fit_states(CALIBRATION_STATES, COUNTIES, NATIONAL_TABLE)[1]
    wide = rows.pivot(index=["state", "region"], columns="ego", values=["truth", "exposure", "people"])
    people = wide["people"].sum(axis=1)
    true, fitted = (
        ((logit(wide[name]["high"]) - logit(wide[name]["low"])) * people).groupby("state").sum()
        for name in ("truth", "exposure")
    )
    halves = (logit(rows["truth"]) - logit(rows["exposure"])) ** 2 / 2
    unscored = true_rows(COUNTIES).loc[lambda all_rows: ~all_rows["state"].isin(scored_states())]
    files = (sci_of("WA"), TRUTH / COUNTIES.people, COUNTY_REGIONS)
    fit = hp.infer(*files, group="ses", survey=as_survey(unscored), placebos=0, rng=0)
    slope = fit.parameters().set_index("parameter").loc["ses log strength by size"]
    figures = {
        "A state's log strength of preference, root mean square": np.sqrt(np.mean(np.log(true / fitted) ** 2)),
        "A county's error in the log weight of a group, by people": np.sqrt(np.average(halves, weights=rows["people"])),
        "The same, unweighted": np.sqrt(halves.mean()),
        "The slope of log strength in log population": slope["mean"],
    }
    publish(PAGE, "calibration", [{"Quantity": name, "Value": f"{value:.2f}"} for name, value in figures.items()])


if __name__ == "__main__":
    logging.getLogger("homophily").setLevel(logging.ERROR)
    by_name = {part.__name__: part for part in (states, study, calibration)}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
