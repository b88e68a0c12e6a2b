"""The Social Capital Atlas (Chetty and others 2022) as a truth: who is friends with whom on Facebook, by status."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from harness import SHARED

TRUTH = SHARED / "truth"
NATIONAL_TABLE = TRUTH / "atlas_national.csv"
COUNTY_REGIONS = SHARED / "census/counties/regions.csv"
FRIENDS = pd.Series({"low": 1.0, "high": 1.254})
"""Each group's relative number of friends, which the national table implies."""
FEWEST_COUNTIES = 40


@dataclass(frozen=True)
class Level:
    """Counties or ZIP codes."""

    key: str
    friends: str
    people: str


COUNTIES = Level("fips", "atlas_counties.csv", "county_ses.csv")
ZIPS = Level("zcta", "atlas_zips.csv.gz", "zip_ses.csv.gz")


def sci_of(state):
    return SHARED / f"sci/us_counties_2021/{state}.tsv.gz"


@cache
def true_rows(level):
    """region, state, ego, its people, and `truth`: the share of their friends with high status."""
    friends, people = (pd.read_csv(TRUTH / name, dtype={level.key: str}) for name in (level.friends, level.people))
    friends = friends.rename(columns={"high_among_low": "low", "high_among_high": "high"})
    rows = (
        friends.dropna(subset=["low", "high"]).melt([level.key, "state"], ["low", "high"], "ses", "truth").merge(people)
    )
    return rows.rename(columns={level.key: "region", "ses": "ego", "count": "people"})


def scored_states():
    counties = true_rows(COUNTIES).groupby("state")["region"].nunique()
    return [state for state, count in counties.items() if count >= FEWEST_COUNTIES and sci_of(state).exists()]


def true_total(rows):
    """S_KL of these rows, written out here so that it does not rest on the package."""
    ends, high = rows["people"] * rows["ego"].map(FRIENDS), rows["truth"].to_numpy()
    shares, overall = np.column_stack([high, 1 - high]), np.average(high, weights=ends)
    whole = np.array([overall, 1 - overall])
    return float(np.average((shares * np.log(shares / whole)).sum(axis=1), weights=ends) / -(whole @ np.log(whole)))


def as_survey(rows):
    """The rows as a mixing table by region."""
    return rows[["region", "ego"]].assign(variable="ses", alter="high", exposure=rows["truth"])


def beside_truth(local_mixing, level):
    """The true rows of the regions in a frame of `hp.local_mixing`, with its `exposure` and interval."""
    return true_rows(level).merge(local_mixing.query("kind == 'total' and alter == 'high'"), on=["region", "ego"])
