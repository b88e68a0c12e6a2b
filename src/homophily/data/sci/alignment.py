"""The SCI, the population and the regions, matched region by region."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from homophily.data.ids import match_ids
from homophily.data.population import Population, read_population
from homophily.data.regions import Regions, read_regions
from homophily.data.sci.connectedness import Connectedness, read_connectedness
from homophily.data.sci.coverage import estimate_people, inside
from homophily.data.sci.small_areas import Nesting
from homophily.io.missing import Missing
from homophily.io.table import TableInput
from homophily.support.arrays import Floats, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import account, note
from homophily.support.wording import counted, listing

NO_COUNTS, NO_COORDINATES, NO_SCI, NO_USERS = "no counts", "no coordinates", "no SCI", "no users"


@dataclass(frozen=True)
class Unmatched:
    """The regions inside the covered area that one of the inputs lacks.

    Attributes:
        regions: Their ids.
        reasons: For each, "no counts", "no coordinates", "no SCI" or "no users".
        people: For each, its people; an estimate where it has no counts.
        share: Their share of all people in the area.
    """

    regions: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    people: tuple[float, ...] = ()
    share: float = 0.0

    def describe(self) -> str:
        """One sentence for a note or a report."""
        if not self.regions:
            return "Every region matched."
        causes = "; ".join(
            f"{reason} for {listing(id for id, why in zip(self.regions, self.reasons, strict=True) if why == reason)}"
            for reason in dict.fromkeys(self.reasons)
        )
        about = "an estimated " * (NO_COUNTS in self.reasons)
        people = f"{about}{sum(self.people):,.0f} people ({self.share:.1%} of the area's)"
        return f"{counted(len(self.regions), 'region')} with {people} did not match: {causes}."


@dataclass(frozen=True, eq=False)
class GeosocialInputs:
    """What an inference needs. `population`, `regions` and `users` have the rows of `connectedness.regions`.

    `outside_population` and `outside_regions` are the regions with people and coordinates that take no part in the
    SCI; they still count as opportunities. All three populations have the same groups.
    """

    connectedness: Connectedness
    population: Population
    regions: Regions
    users: Population | None
    outside_population: Population
    outside_regions: Regions
    unmatched: Unmatched
    nesting: Nesting | None = None
    """The small areas that the regions add up, if the census is finer than the SCI."""


def read_geosocial(
    sci: TableInput,
    population: TableInput,
    regions: TableInput,
    *,
    group: str | Sequence[str] | None = None,
    region: str | None = None,
    count: str | None = None,
    counts: Sequence[str] | None = None,
    missing: Missing = None,
    users: TableInput | None = None,
    max_unmatched: float = 0.02,
    sci_region: str | None = None,
) -> GeosocialInputs:
    """Read and match the inputs of an inference.

    Args:
        sci: SCI files or a frame. Only pairs of regions with counts are kept.
        population: A long or wide table of counts.
        regions: A table of centres and areas, or a GeoDataFrame.
        group: The group columns of a long table.
        region: The population's column of regions; by default its first.
        count: The counts of a long table; by default `count`.
        counts: The columns of a wide table.
        missing: Marks for an unknown label or a withheld count.
        users: The platform's users, laid out like the population.
        max_unmatched: The largest share of the area's people who may live in regions that some input lacks.
        sci_region: The column of `regions` that names each one's SCI region, if those are larger.
    """
    _check_share(max_unmatched)
    if count is None and not counts:
        count = "count"
    read_people = partial(read_population, region=region, group=group, count=count, counts=counts, missing=missing)
    people = read_people(population)
    places = read_regions(regions)
    if users is not None:
        users = read_people(users, role="users")
    nesting = None
    if sci_region is not None:
        nesting = Nesting.of(people, places, users and users_like(users, people), sci_region, max_unmatched)
        people, places, users = nesting.summed()
    aligned = align(read_connectedness(sci, keep=people.regions), people, places, users, max_unmatched)
    return aligned if nesting is None else _nested(aligned, nesting, max_unmatched)


def _nested(aligned: GeosocialInputs, nesting: Nesting, max_unmatched: float) -> GeosocialInputs:
    """Add the small areas. Those without users, inside regions that have some, count as unmatched."""
    areas, before = nesting.population, aligned.unmatched
    inside = match_ids(nesting.parents, aligned.population.regions, names=(nesting.regions.source, areas.source)) >= 0
    lacking = inside & ((nesting.users or areas).people == 0)
    unmatched = Unmatched(
        (*before.regions, *areas.regions[lacking]),
        (*before.reasons, *[NO_USERS] * lacking.sum()),
        (*before.people, *areas.people[lacking].tolist()),
        before.share + (1 - before.share) * float(areas.people[lacking].sum() / areas.people[inside].sum()),
    )
    if lacking.any():
        _check_gap(unmatched, max_unmatched, f"{areas.source} and {(nesting.users or areas).source}")
    return replace(aligned, unmatched=unmatched, nesting=nesting)


def _check_gap(unmatched: Unmatched, max_unmatched: float, inputs: str) -> None:
    if unmatched.share > max_unmatched:
        raise InputError(
            f"{unmatched.describe()} The inputs are {inputs}. Complete them, or accept the gap by raising "
            f"max_unmatched (--max-unmatched) from {max_unmatched:g} to {np.ceil(unmatched.share * 100) / 100:g}."
        )
    if unmatched.regions:
        note(unmatched.describe())


def _check_share(max_unmatched: float) -> None:
    if not 0 <= max_unmatched <= 1:
        raise InputError(f"`max_unmatched` is a share between 0 and 1, not {max_unmatched}.")


def align(
    connectedness: Connectedness,
    population: Population,
    regions: Regions,
    users: Population | None = None,
    max_unmatched: float = 0.02,
) -> GeosocialInputs:
    """Match inputs that have been read already; see `read_geosocial`."""
    _check_share(max_unmatched)
    sci_name, name = connectedness.source, population.source
    rows = match_ids(connectedness.regions, population.regions, names=(sci_name, name))
    if not (rows >= 0).any():
        raise _no_common_ids(sci_name, [*connectedness.regions, *connectedness.outside], name, population.regions)
    connectedness, rows = connectedness.take(np.flatnonzero(rows >= 0)), rows[rows >= 0]
    places = match_ids(population.regions, regions.ids, names=(name, regions.source))
    if not (places[rows] >= 0).any():
        raise _no_common_ids(sci_name, connectedness.regions, regions.source, regions.ids)
    people = population.people
    reasons = np.full(len(population), NO_SCI, dtype=object)
    reasons[rows] = ""
    if users is not None:
        users = users_like(users, population)
        reasons[rows[users.people[rows] == 0]] = NO_USERS
    reasons[rows[places[rows] < 0]] = NO_COORDINATES
    unmatched = _unmatched(connectedness, population, regions, rows, reasons)
    _check_gap(unmatched, max_unmatched, f"{sci_name}, {name} and {regions.source}")
    empty = population.regions[rows[people[rows] == 0]]
    if len(empty):
        note(f"{name}: left out {counted(len(empty), 'region')} without people ({listing(empty)}).")
    used = (reasons == "") & (people > 0)
    if not used.any():
        raise InputError(f"No region of {sci_name} has both people in {name} and coordinates in {regions.source}.")
    connectedness, rows = connectedness.take(np.flatnonzero(used[rows])), rows[used[rows]]
    beyond = np.flatnonzero(~used & (people > 0) & (places >= 0))
    groups = population.take(rows).occupied_groups()
    account(
        f"{sci_name}: read {counted(len(connectedness.sci), 'pair')} among {counted(len(rows), 'region')} with "
        f"{people[rows].sum():,.0f} people; {counted(len(beyond), 'other region')} count as opportunities only."
    )
    ids = _fullest(connectedness.regions, population.regions[rows], regions.ids[places[rows]])
    return GeosocialInputs(
        replace(connectedness, regions=ids),
        replace(population.take(rows).take_groups(groups), regions=ids),
        replace(regions.take(places[rows]), ids=ids),
        None if users is None else replace(users.take(rows).take_groups(groups), regions=ids),
        population.take(beyond).take_groups(groups),
        replace(regions.take(places[beyond]), ids=population.regions[beyond]),
        unmatched,
    )


def _fullest(*spellings: Labels) -> Labels:
    """Each id as the input that kept its leading zeros spells it."""
    return np.array(
        [max(filter(str.isdigit, ids), key=len, default=ids[0]) for ids in zip(*spellings, strict=True)], object
    )


def _no_common_ids(first: str, ids: Sequence[str] | Labels, second: str, other_ids: Labels) -> InputError:
    return InputError(
        f"{first} and {second} have no region id in common. The first has ids such as {listing(ids[:3])}; the second "
        f"has ids such as {listing(other_ids[:3])}."
    )


def users_like(users: Population, population: Population) -> Population:
    """The users on the population's regions and groups."""
    names = (population.source, users.source)
    if users.variables != population.variables:
        raise InputError(
            f"{users.source} has the variables {listing(users.variables)}, but {population.source} has "
            f"{listing(population.variables)}."
        )
    positions = [match_ids(population.regions, users.regions, names=names)]
    if positions[0].max() < 0:
        raise _no_common_ids(population.source, population.regions, users.source, users.regions)
    for variable, ours, theirs in zip(population.variables, population.groups, users.groups, strict=True):
        positions.append(match_ids(ours, theirs, names=names))
        strangers = np.delete(theirs, positions[-1][positions[-1] >= 0])
        if len(strangers):
            raise InputError(
                f"{users.source} has the group {listing(strangers)} in {variable!r}, but {population.source} has only "
                f"{listing(ours, 20)}."
            )
    counts = np.pad(users.counts, (0, 1))[np.ix_(*positions)]
    return replace(population, counts=counts, source=users.source)


def _unmatched(
    connectedness: Connectedness, population: Population, regions: Regions, rows: np.ndarray, reasons: Labels
) -> Unmatched:
    people, covered = population.people, population.regions[rows]
    gap = (reasons != "") & (people > 0)
    without_sci = np.flatnonzero(gap & (reasons == NO_SCI))
    gap[without_sci] = inside(population.regions[without_sci], covered, regions)
    uncounted = np.array(list(connectedness.outside), dtype=object)
    within: Floats = np.array(list(connectedness.outside.values()), dtype=float)
    # An SCI file with only a few regions more than the population is meant to cover the same area.
    hole = np.ones(len(uncounted), bool) if 4 * len(uncounted) <= len(rows) + 2 else inside(uncounted, covered, regions)
    if not hole.all():
        note(
            f"{connectedness.source} also covers {counted(np.count_nonzero(~hole), 'region')} beyond the area of "
            f"{population.source} ({listing(uncounted[~hole], 3)}). Ties to them are left out."
        )
    lost = np.concatenate([estimate_people(within[hole], connectedness.within, people[rows]), people[gap]])
    return Unmatched(
        (*uncounted[hole], *population.regions[gap]),
        (*[NO_COUNTS] * np.count_nonzero(hole), *reasons[gap]),
        tuple(lost.tolist()),
        float(lost.sum() / (lost.sum() + people[reasons == ""].sum())) if lost.any() else 0.0,
    )
