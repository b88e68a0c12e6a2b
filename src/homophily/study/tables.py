"""The tables of a study (geo paper, Figs. 5 and 6)."""

from typing import Any

import pandas as pd

from homophily.measures.decompose import decompose
from homophily.measures.local_mixing import local_mixing
from homophily.measures.local_segregation import local_segregation
from homophily.measures.mixing import mixing
from homophily.measures.segregation import segregation
from homophily.measures.sources.estimate import Estimate
from homophily.population.description import PopulationDescription
from homophily.report.caveats.study import failed_units
from homophily.study.description import StudyDescription
from homophily.support.limits import MOST_LOCAL_MIXING_ROWS

_FROM_MANIFEST = ("parameters", "unmatched", "usage")
NEIGHBOURHOOD = 10


def foreseen_tables(study: StudyDescription) -> list[str]:
    """The names of the tables that a study's description calls for. Whether there is `unmatched` shows only later."""
    optional = {
        "decomposition": study.results.areas,
        "within_group": study.results.within_group,
        "usage": isinstance(study.population, PopulationDescription) and study.population.usage,
    }
    always = ["segregation", "units", "mixing", "local", "local_mixing", "neighbourhoods", "regions", "parameters"]
    return always + [name for name, asked in optional.items() if asked]


def study_tables(
    study: Estimate, regions: pd.DataFrame, manifest: dict[str, Any], failed: list[str]
) -> dict[str, pd.DataFrame]:
    """By name, the tables that have rows."""
    asked = manifest["study"]["results"]
    by_areas = [decompose(study, within=by, regions=regions).assign(areas=" > ".join(by)) for by in asked["areas"]]
    by_groups = [
        decompose(study, group=name, within_group=other)
        for name, others in asked["within_group"].items()
        for other in others
    ]
    tables = {
        "segregation": _whole(study, failed),
        "units": _units(study, regions, manifest),
        "decomposition": pd.concat(by_areas or [pd.DataFrame()], ignore_index=True),
        "within_group": pd.concat(by_groups or [pd.DataFrame()], ignore_index=True),
        "mixing": mixing(study),
        "local": local_segregation(study, divergence=["kl", "tv"]),
        "local_mixing": _local_mixing(study),
        "neighbourhoods": local_segregation(
            study, neighbourhood=min(NEIGHBOURHOOD, len(regions) - 1), divergence="tv", regions=regions
        ),
        "regions": regions,
        **{name: pd.DataFrame(manifest[name]) for name in _FROM_MANIFEST},
    }
    return {name: frame for name, frame in tables.items() if len(frame)}


def _whole(study: Estimate, failed: list[str]) -> pd.DataFrame:
    frame = segregation(study)
    if failed:
        frame.loc[(frame["kind"] != "residential") & (frame["note"] == ""), "note"] = failed_units(failed).text
    return frame


def _local_mixing(study: Estimate) -> pd.DataFrame:
    """Of the variables that are not too large for it."""
    cells = {name: len(study.regions) * len(study.groups(name)) ** 2 for name in study.variables}
    names = [name for name, rows in cells.items() if rows <= MOST_LOCAL_MIXING_ROWS]
    return local_mixing(study, group=names) if names else pd.DataFrame()


def _units(study: Estimate, regions: pd.DataFrame, manifest: dict[str, Any]) -> pd.DataFrame:
    parts = decompose(study, within="unit", regions=regions)
    parts = parts[(parts["component"] == "within") & (parts["part"] != "")].rename(columns={"part": "unit"})
    parts.loc[parts["segregation"].isna() & (parts["note"] == ""), "note"] = "The unit has only one group."
    targets = ["unit", "variable", "kind", "segregation", "low", "high", "homophily", "weight", "note"]
    units = pd.DataFrame(manifest["units"]).drop(columns="steps")
    return units.merge(parts.reindex(columns=targets), on="unit", how="left")
