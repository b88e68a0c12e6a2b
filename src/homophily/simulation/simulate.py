"""`simulate`: a society with known segregation, as the inputs of `infer`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from math import prod

import numpy as np
import pandas as pd

from homophily.data.geodesy import cartesian_km, disc_radii
from homophily.data.regions import read_regions
from homophily.io.output import write_table
from homophily.io.staging import PathLike, write_files
from homophily.io.table import TableInput
from homophily.measures.core.counterfactuals import from_ends, residential
from homophily.measures.core.divergence import index
from homophily.measures.core.pooling import sum_out
from homophily.measures.core.sigma import KINDS
from homophily.report.folders.claim import claim_folder
from homophily.simulation import ties as formation
from homophily.simulation.affinity import draw_affinity
from homophily.simulation.settlements import SPACING_KM, Land, make_land, settle
from homophily.simulation.survey import draw_survey
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError
from homophily.support.feedback import progress
from homophily.support.limits import MOST_FIT_REGIONS, MOST_SETTLEMENTS, MOST_SOCIETY_CELLS, MOST_SOCIETY_GROUPS
from homophily.support.options import (
    Factorisation,
    choice,
    match_factors,
    number,
    random_generator,
    read_factors,
    whole,
)
from homophily.support.random_fields import independent

JOINT_GROUPS = 24
DIVERGENCES = ("kl", "tv", "chi2")


@dataclass(frozen=True, eq=False)
class Society:
    """A simulated society.

    Attributes:
        sci: Its SCI, with both triangles, in the 2021 layout.
        population: Its people, as a long table.
        regions: Its regions.
        truth: The true indices, in the rows and first columns of `segregation`'s result.
        distances: The true social distances, as in `Fit.distances`.
        survey: A survey of its people, with a row for each contact: `respondent`, `weight` (the people that the
            respondent stands for), `region`, and `ego_VARIABLE` and `alter_VARIABLE` for each variable.
    """

    sci: pd.DataFrame
    population: pd.DataFrame
    regions: pd.DataFrame
    truth: pd.DataFrame
    distances: pd.DataFrame
    survey: pd.DataFrame

    def save(self, directory: PathLike) -> None:
        """Write `sci.tsv`, and each other table as `NAME.csv`: all of them, or none.

        Only an earlier society's files are replaced.
        """
        writers = {file: partial(write_table, getattr(self, name)) for name, file in SOCIETY_FILES.items()}
        with claim_folder(directory, "simulate"):
            write_files(directory, writers)


SOCIETY_FILES = {table.name: f"{table.name}.{'tsv' if table.name == 'sci' else 'csv'}" for table in fields(Society)}


def simulate(
    regions: int | TableInput = 300,
    *,
    groups: Mapping[str, int | Sequence[str]] | None = None,
    homophily: float | Mapping[str, float] = 0.45,
    clustering: float = 0.8,
    model: str = "joint",
    factors: Factorisation | None = None,
    settlements: int = 6,
    noise: float = 0.15,
    mean_degree: float = 350.0,
    affinity: float = 0.0,
    offset: float = formation.OFFSET,
    activity: float = 0.0,
    spacing_km: float = SPACING_KM,
    respondents: int = 1000,
    rng: Seed = None,
) -> Society:
    """Make up a society whose ties arise between small settlements, below the regions that its files describe.

    Args:
        regions: How many regions to make up, or a table of real ones, whose column `count`, if any, gives their people.
        groups: Each variable's number of groups, or their labels. By default one variable, "group", with three.
        homophily: The typical social distance, for all variables or by variable. 0 is no preference.
        clustering: How unevenly groups are spread: the deviation of their log shares over regions.
        model: Whose ties to form: "joint", "hybrid" or "distance".
        factors: The variables whose opportunities are counted jointly, as in `infer`. By default all, up to 24 groups,
            and otherwise each by itself.
        settlements: Per region.
        noise: The deviation of each region pair's log ties around the model. Regions vary by half as much.
        mean_degree: Friends per person.
        affinity: Place affinity: the mean gain in log ties between two regions that are both one deviation above the
            average in a group's share or in log population, whatever residents prefer. Real counties have about 0.035.
        offset: The opportunities that lie between even the closest two people. The smaller, the more ties are local.
            The model "distance" counts none.
        activity: The deviation, over each variable's groups, of the log of their number of friends, other things equal.
        spacing_km: The width of made-up regions. Their people are in proportion to it: about 22,000 at 28 km.
        respondents: Of the survey. Each names about five contacts, and those who name none have no row.
        rng: A seed or a NumPy Generator.
    """
    generator, family = random_generator(rng), choice(model, "model", formation.DECAY)
    labels = _labels(groups or {"group": 3})
    sizes = [len(names) for names in labels.values()]
    given = homophily if isinstance(homophily, Mapping) else dict.fromkeys(labels, homophily)
    levels = {choice(name, "homophily", labels): number(level, "`homophily`", -1, 3) for name, level in given.items()}
    clustering, noise = number(clustering, "`clustering`", 0, 4), number(noise, "`noise`", 0, 2)
    mean_degree, settlements = number(mean_degree, "`mean_degree`", 1, 5000), whole(settlements, "settlements", 1)
    affinity, activity = number(affinity, "`affinity`", 0, 0.5), number(activity, "`activity`", 0, 1)
    offset, spacing_km = number(offset, "`offset`", 1, 100_000), number(spacing_km, "`spacing_km`", 1, 100)
    respondents, members = whole(respondents, "`respondents`", 1, 100_000), _members(factors, labels)
    ids, land = _land(regions, spacing_km, generator)
    if len(ids) * settlements > MOST_SETTLEMENTS or len(ids) * prod(sizes) > MOST_SOCIETY_CELLS:
        raise InputError(
            f"A society may have {MOST_SETTLEMENTS:,} settlements and {MOST_SOCIETY_CELLS:,} regions x groups."
        )

    places = settle(land, sizes, settlements, clustering, generator)
    distances = [formation.draw_distances(len(labels[name]), levels.get(name, 0.0), generator) for name in labels]
    jitter = formation.draw_noise(len(ids), noise, generator)
    # Streams of their own, so that one seed gives the same places and preferences whatever these options are.
    affinity_rng, activity_rng, survey_rng = generator.spawn(3)
    jitter *= draw_affinity(land, places, affinity, affinity_rng)
    active = [formation.draw_activity(size, activity, activity_rng) for size in sizes]
    with progress("Forming ties", len(ids)) as advance:
        ties = formation.form_ties(
            places, members, distances, family, jitter, mean_degree, advance, offset=offset, activity=active
        )
    residents = sum(
        independent([places.people[:, k, None] * places.shares[0][:, k], *(more[:, k] for more in places.shares[1:])])
        for k in range(settlements)
    )
    # Whole people would empty most cells of a fine table, which is a raked estimate in real studies too.
    counts = np.round(residents, 0 if prod(sizes) <= JOINT_GROUPS else 4)
    ends = {
        list(labels)[row]: sum_out(found, [sizes[v] for v in factor], [axis])
        for factor, found in zip(members, ties.ends, strict=True)
        for axis, row in enumerate(factor)
    }
    sci = formation.publish(ties.friendships, land.people, generator).astype(np.int64)
    return Society(
        _long(sci, {"user_loc": ids, "fr_loc": ids}, "scaled_sci"),
        _long(counts, {"region": ids, **labels}, "count"),
        pd.DataFrame({"region": ids, "lat": land.lat, "lon": land.lon, "area_km2": land.area_km2}),
        _truth({name: ends[name] for name in labels}, counts),
        pd.concat(
            [
                _long(d, {"variable": [v], "ego": labels[v], "alter": labels[v]}, "distance")
                for v, d in zip(labels, distances, strict=True)
            ],
            ignore_index=True,
        ),
        draw_survey(
            ids, labels, np.asarray(residents), members, [found[0] for found in ties.ends], respondents, survey_rng
        ),
    )


def _labels(groups: Mapping[str, int | Sequence[str]]) -> dict[str, list[str]]:
    labels = {}
    for name, given in groups.items():
        size = given if isinstance(given, int | np.integer) else len(set(given))
        if not 2 <= size <= MOST_SOCIETY_GROUPS or name in ("region", "count"):
            raise InputError(
                f"A variable needs 2 to {MOST_SOCIETY_GROUPS} groups and a name of its own, not {name}={given!r}."
            )
        numbered = [f"{name} {number}" for number in range(1, size + 1)]
        labels[name] = numbered if isinstance(given, int | np.integer) else list(dict.fromkeys(map(str, given)))
    return labels


def _members(factors: Factorisation | None, labels: dict[str, list[str]]) -> list[list[int]]:
    """The places of each factor's variables."""
    names = list(labels)
    if factors is None:
        factors = [names] if prod(map(len, labels.values())) <= JOINT_GROUPS else [[name] for name in names]
    found = match_factors(read_factors(factors), names)
    if max(prod(len(labels[name]) for name in factor) for factor in found) > MOST_SOCIETY_GROUPS:
        raise InputError(f"A factor of a simulated society may have {MOST_SOCIETY_GROUPS} groups.")
    return [[names.index(name) for name in factor] for factor in found]


def _land(regions: int | TableInput, spacing_km: float, rng: np.random.Generator) -> tuple[list[str], Land]:
    if isinstance(regions, int | float | np.number):
        count = whole(regions, "regions", 2, MOST_FIT_REGIONS)
        return [f"R{number:04}" for number in range(1, count + 1)], make_land(count, rng, spacing_km)
    if spacing_km != SPACING_KM:
        raise InputError("`spacing_km` is for made-up regions. Leave it out, or give `regions` as a number.")
    real = read_regions(regions)
    count = whole(len(real.ids), "The number of regions", 2, MOST_FIT_REGIONS)
    people = real.table.numbers("count", minimum=1) if real.table.has("count") else make_land(count, rng).people
    area = np.full(count, np.nan) if real.area_km2 is None else real.area_km2
    spread = np.pi * disc_radii(cartesian_km(real.lat, real.lon), area) ** 2
    return list(real.ids), Land(real.lat, real.lon, spread, people)


def _long(values: np.ndarray, axes: dict[str, list[str]], name: str) -> pd.DataFrame:
    codes = np.indices([len(labels) for labels in axes.values()], np.int16).reshape(len(axes), -1)
    columns = {
        axis: pd.array(labels, "str").take(code) for (axis, labels), code in zip(axes.items(), codes, strict=True)
    }
    return pd.DataFrame({**columns, name: values.ravel()})


def _truth(ends: dict[str, Floats], counts: Floats) -> pd.DataFrame:
    rows = []
    for axis, (variable, found) in enumerate(ends.items(), 1):
        places = residential(counts.sum(axis=tuple(set(range(1, counts.ndim)) - {axis})))
        for kind, sigma in zip(KINDS, [*(from_ends(ties, places.people) for ties in found), places], strict=True):
            for divergence in DIVERGENCES:
                measured = index(sigma, divergence)
                rows.append((variable, kind, divergence, float(measured.segregation), float(measured.homophily)))
    return pd.DataFrame(rows, columns=["variable", "kind", "divergence", "segregation", "homophily"])
