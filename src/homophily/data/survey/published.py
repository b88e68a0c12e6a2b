"""Published mixing tables: one row for each share of an ego group's contacts."""

from collections.abc import Sequence

import numpy as np

from homophily.data.ids import find_labels
from homophily.data.population import Population
from homophily.data.survey.matching import EVERYONE, GroupColumn, locate, read_groups, row_name
from homophily.data.survey.reciprocity import Stated, refuse_unreciprocated
from homophily.data.survey.rows import MixingRow
from homophily.io.table import Table
from homophily.support.arrays import Bools, Floats, Ints
from homophily.support.codes import rank_codes, rows_by_code, sum_by
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

SHARE_COLUMNS = ("exposure", "share")
SUM_TOLERANCE = (0.005, 0.05)
"""The least and the most by which rounding is taken to move the sum of an ego group's shares."""


def published_rows(table: Table, population: Population) -> tuple[list[MixingRow], list[str]]:
    """A table's rows for the population's variables, and the names of its other variables."""
    variables, others = _variables(table, population)
    if variables.max() < 0:
        return [], others
    table = table.take(variables >= 0)
    empty = np.isnan(_shares(table))
    if empty.all():
        raise InputError(f"{table.name} has no share for {listing(population.variables)}: those cells are empty.")
    if empty.any():
        first = row_name(table, int(empty.argmax()))
        note(f"{table.name}: left out {counted(empty.sum(), 'row')} with no share, starting at {first}.")
    table, regions = locate(table.take(~empty), population)
    variables = _variables(table, population)[0]
    rows = []
    for code in np.unique(variables):
        some = variables == code
        rows += _variable_rows(table.take(some), regions[some], population, population.variables[code])
    return rows, others


def _variables(table: Table, population: Population) -> tuple[Ints, list[str]]:
    """Each row's position among the population's variables or -1, and the names that are not among them."""
    if table.has("variable"):
        codes, names = table.codes("variable")
        found = find_labels(names, population.variables, names=(table.name, population.source))
        return found[codes], names[found < 0].tolist()
    if len(population.variables) > 1:
        raise InputError(
            f"{table.name} needs a column 'variable', to say which of {listing(population.variables)} each row is of."
        )
    return np.zeros(len(table), dtype=np.intp), []


def _shares(table: Table) -> Floats:
    """Each row's share, or NaN."""
    column = table.find(*SHARE_COLUMNS) or table.column(SHARE_COLUMNS[0])
    advice = "Write percentages as shares, such as 0.61 for 61%"
    try:
        shares = table.numbers(column, minimum=0, allow_missing=True)
    except InputError:
        signed = [text.endswith("%") for text in table.text(column)]
        if any(signed):
            raise table.refusal(signed.index(True), column, f"is a percentage. {advice}") from None
        raise
    above = shares > 1 + 1e-6
    if above.any():
        percent = 2 <= np.nanmax(shares) <= 100 and above.sum() >= (shares > 0).sum() / 2
        reason = "is above 1" + (f", and the column looks like percentages. {advice}" if percent else "")
        raise table.refusal(int(above.argmax()), column, reason)
    return shares


def _variable_rows(table: Table, regions: Ints, population: Population, variable: str) -> list[MixingRow]:
    """One row for each region and ego group, from a table of one variable."""
    egos, alters = (read_groups(table, table.column(name), population, variable) for name in ("ego", "alter"))
    scopes = rank_codes((regions - EVERYONE) * len(egos.names) + egos.codes)[0]
    _refuse_repeats(table, scopes * len(alters.names) + alters.codes, egos, alters)
    _refuse_overlapping_egos(egos, regions)
    shares, respondents = _shares(table), _respondents(table, scopes)
    rounding = _rounding(shares, scopes)
    whole = (
        sum_by(scopes, alters.members.sum(axis=1, dtype=float)[alters.codes], len(rounding)) == alters.members.shape[1]
    )
    by_scope = np.split(np.lexsort((alters.codes, scopes)), np.cumsum(np.bincount(scopes))[:-1])
    partitions = _partitions(alters, by_scope)
    totals = _totals(egos, shares, scopes, rounding, whole)
    people = population.margin(variable)
    members = people @ egos.members.T
    rows, stated, nobody = [], [], []
    for scope, places in enumerate(by_scope):
        region, ego = regions[places[0]], egos.codes[places[0]]
        local = region != EVERYONE
        label = f"{variable}: {egos.names[ego]}" + (f" in {population.regions[region]}" if local else "")
        if local and not members[region, ego]:
            nobody.append(label)
            continue
        exposure = shares[places] if whole[scope] else np.append(shares[places], max(1 - totals[scope], 0))
        row = MixingRow(
            variable=variable,
            ego=egos.members[ego],
            alters=partitions[scope],
            exposure=exposure / exposure.sum(),
            respondents=float(respondents[scope]),
            regions=np.full(int(local), region),
            region_weights=np.ones(int(local)),
            label=label,
        )
        rows.append(row)
        if not local:
            # The rest of a partial row carries the rounding of all its other cells.
            errors = rounding[scope] * np.append(np.ones(len(places)), len(places))[: len(exposure)]
            stated.append(Stated(row, egos.names[ego], np.resize(places, len(exposure)), errors))
    if nobody:
        note(f"{table.name}: left out groups of which {population.source} counts nobody there: {listing(nobody)}.")
    refuse_unreciprocated(table, stated, people.sum(axis=0))
    return rows


def _refuse_repeats(table: Table, cells: Ints, egos: GroupColumn, alters: GroupColumn) -> None:
    _, first, codes = np.unique(cells, return_index=True, return_inverse=True)
    repeated = first[codes] != np.arange(len(cells))
    if not repeated.any():
        return
    row = int(repeated.argmax())
    earlier = first[codes[row]]
    used = {egos.column, alters.column, table.find(*SHARE_COLUMNS), table.find("respondents")}
    pair = table.take([earlier, row])
    differing = [name for name in table.columns if name not in used and len(set(pair.text(name))) > 1]
    raise InputError(
        f"{table.where(row)}: the share of {alters.names[alters.codes[row]]!r} among the contacts of "
        f"{egos.names[egos.codes[row]]!r} is given twice (also in {row_name(table, earlier)}). Keep one."
        + (
            f" The rows differ in {listing(differing)}; a column of regions must be named 'region'."
            if differing
            else ""
        )
    )


def _refuse_overlapping_egos(egos: GroupColumn, regions: Ints) -> None:
    if egos.members.sum(axis=0).max() > 1:
        codes, distinct = rank_codes(regions)
        for rows in rows_by_code(codes, len(distinct)):
            egos.refuse_overlap(np.arange(len(codes))[rows])


def _partitions(alters: GroupColumn, by_scope: Sequence[Ints]) -> list[Bools]:
    """Each scope's cells `[cells, groups]`, with one for the groups that it leaves out. Equal ones are one array."""
    keys = [alters.codes[places].tobytes() for places in by_scope]
    known: dict[bytes, Bools] = {}
    for key, places in zip(keys, by_scope, strict=True):
        if key not in known:
            alters.refuse_overlap(places)
            given = alters.members[alters.codes[places]]
            rest = ~given.any(axis=0)
            known[key] = np.vstack([given, rest]) if rest.any() else given
    return [known[key] for key in keys]


def _respondents(table: Table, scopes: Ints) -> Floats:
    """Each scope's sample size, which any of its rows may give; infinite if none does."""
    sizes = np.full(scopes.max() + 1, np.inf)
    if (column := table.find("respondents")) is None:
        return sizes
    given = table.numbers(column, minimum=0, allow_missing=True)
    if (given == 0).any():
        raise table.refusal(int((given == 0).argmax()), column, "is no sample. Leave it empty for a count of everyone")
    np.fmin.at(sizes, scopes, given)
    if (differs := given > sizes[scopes]).any():
        row = int(differs.argmax())
        other = int(((scopes == scopes[row]) & (given == sizes[scopes])).argmax())
        reason = f"differs from {given[other]:g} in {row_name(table, other)}. Give the ego group's respondents in both"
        raise table.refusal(row, column, reason)
    return sizes


def _rounding(shares: Floats, scopes: Ints) -> Floats:
    """Half a unit of the last decimal that each scope uses. Files drop the 0 of 0.60, so there are at least two."""
    decimals = np.full(scopes.max() + 1, 2)
    for digits in range(2, 6):
        decimals[scopes[np.abs(shares - shares.round(digits)) > 1e-7]] = digits + 1
    return 0.5 * 10.0**-decimals


def _totals(egos: GroupColumn, shares: Floats, scopes: Ints, rounding: Floats, whole: Bools) -> Floats:
    """The sum of each scope's shares: at most 1, and 1 for a whole row, but for rounding."""
    totals = sum_by(scopes, shares, len(rounding))
    tolerance = (rounding * np.bincount(scopes)).clip(*SUM_TOLERANCE) + 1e-6
    wrong = (totals > 1 + tolerance) | (whole & (totals < 1 - tolerance))
    if wrong.any():
        row = int(wrong[scopes].argmax())
        total = totals[scopes[row]]
        raise InputError(
            f"{egos.table.where(row)}: the shares of the contacts of {egos.names[egos.codes[row]]!r} add up to "
            f"{total:.4g}, {'which is more than 1' if total > 1 else 'though they cover every group'}. "
            "Each must be the alter group's share of the ego group's contacts."
        )
    return totals
