"""Made-up countries of several states, written as the files of a study."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from homophily.measures.core.counterfactuals import from_ends, residential
from homophily.measures.core.divergence import index
from homophily.measures.core.sigma import KINDS
from homophily.simulation import ties as simulation
from homophily.simulation.settlements import make_land, settle
from homophily.study import layout
from homophily.study.description import read_study
from homophily.study.inputs import StudyInputs
from homophily.study.steps import Steps

STUDY = """
sci = "sci.csv"
regions = "regions.csv"
population = { file = "population.csv", variables = ["race"], count = "count" }
[units]
column = "state"
fewest_regions = 10
[results]
draws = 20
"""
WITHOUT_AFFINITY = 'model.guards = ["splines", "region_effects", "spatial_terms", "anchoring"]'
ECOLOGICAL = WITHOUT_AFFINITY + STUDY
"""A study in which the SCI alone is taken to show preference, and units are pooled as in the geo paper."""


def write_country(folder, tilts, homophily, rng, *, size=24, between=True, study=STUDY):
    """States side by side, one per tilt: the log odds by which its second group is raised.

    Returns the study file, and the true KL index of each kind over all ties, those between states included.
    """
    rng = np.random.default_rng(rng)
    land, state = make_land(size * len(tilts), rng), np.arange(size * len(tilts)) // size
    places = settle(land, [2], 4, 0.8, rng)
    logits = np.log(places.shares[0]) + np.outer(np.add(tilts, 1.3)[state], [0, 1])[:, None]
    places = replace(places, shares=[softmax(logits, axis=2)])
    noise = simulation.draw_noise(len(state), 0.15, rng)
    ties = simulation.form_ties(places, [[0]], [homophily * (1 - np.eye(2))], "joint", noise, 350)
    counts = np.einsum("rk,rkg->rg", places.people, places.shares[0]).round()
    sci = simulation.publish(ties.friendships, land.people, rng)

    ids = np.array([f"R{number:04}" for number in range(len(state))])
    first, second = np.nonzero((state[:, None] == state) | between)
    tables = {
        "sci": {"user_loc": ids[first], "fr_loc": ids[second], "scaled_sci": sci[first, second].astype(int)},
        "population": {"region": ids.repeat(2), "race": ["a", "b"] * len(ids), "count": counts.ravel()},
        "regions": {"region": ids, "lat": land.lat, "lon": land.lon, "area_km2": land.area_km2},
    }
    tables["regions"] |= {"state": [f"S{n}" for n in state], "urban": np.where(land.people > 25_000, "yes", "no")}
    people = residential(counts)
    sigmas = [*(from_ends(ends, people.people) for ends in ties.ends[0]), people]
    truth = pd.Series([float(index(sigma, "kl").segregation) for sigma in sigmas], KINDS)
    return write_study(folder, tables, study), truth


def write_society(folder, society, states, study=STUDY):
    """A society of `hp.simulate`, cut into states from west to east, with its survey beside it."""
    state = pd.qcut(society.regions["lon"], states, labels=[f"S{number}" for number in range(states)])
    tables = {name: getattr(society, name) for name in ("sci", "population", "survey")}
    return write_study(folder, tables | {"regions": society.regions.assign(state=state)}, study)


def write_study(folder, tables, study=STUDY):
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)
    (folder / "study.toml").write_text(study)
    return folder / "study.toml"


def edit(path, change):
    """Rewrite a table through a function."""
    change(pd.read_csv(path)).to_csv(path, index=False)


def laid_out(file, steps=None):
    study = read_study(file)
    sources = StudyInputs(study, steps or Steps(file.parent / "steps", None))
    return layout.lay_out(sources, layout.StudyRegions.read(study), sources.people())
