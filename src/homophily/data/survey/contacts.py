"""A survey's own rows, one for each contact that a respondent names."""

import numpy as np

from homophily.data.ids import read_ids
from homophily.data.population import Population
from homophily.data.survey.matching import EVERYONE, GroupColumn, locate, read_groups, row_name
from homophily.data.survey.reciprocity import Stated, refuse_unreciprocated
from homophily.data.survey.rows import MixingRow
from homophily.io.layout import column_key
from homophily.io.table import Table
from homophily.support.arrays import Floats, Ints
from homophily.support.codes import rank_codes, sum_by
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

ALTER_PREFIXES = ("alter_", "contact_")
MOST_BINS = 4
RESPONDENTS_PER_BIN = 100
PRIOR_RESPONDENTS = 2
"""The weight, in respondents, of the cautious guess that each one's contacts are all alike."""


def contact_rows(table: Table, population: Population) -> tuple[list[MixingRow], list[str]]:
    """The shares of each ego group's contacts for the population's variables, and the names of other variables."""
    columns, others = _columns(table, population)
    if not columns:
        return [], others
    respondents = read_ids(table, "respondent")[0]
    if region := table.find("region"):
        _refuse_changes(table, region, respondents, table.codes(region, allow_missing=True)[0])
    if weight := table.find("weight"):
        weights = table.numbers(weight, minimum=0)
        _refuse_changes(table, weight, respondents, weights)
        if not weights.any():
            raise InputError(f"{table.name}: every weight in column {weight!r} is 0.")
        table = table.take(weights > 0)
    table, regions = locate(table, population)
    respondents = read_ids(table, "respondent")[0]
    weights = table.numbers(weight) if weight else np.ones(len(table))
    bins, bin_names = _size_bins(regions, respondents, population.people)
    rows = []
    for variable, names in columns.items():
        egos, alters = (read_groups(table, name, population, variable, allow_missing=True) for name in names)
        kept = _labelled(egos, alters, respondents)
        # A group that nobody names is a cell too, with a share of 0.
        unnamed = np.eye(alters.members.shape[1], dtype=bool)[~alters.members.any(axis=0)]
        partition = np.vstack([alters.members, unnamed])
        order = np.argsort(partition.argmax(axis=1))
        cells, partition = np.argsort(order)[alters.codes], partition[order]
        scopes = bins[kept] * len(egos.names) + egos.codes[kept]
        stated = []
        for scope in np.unique(scopes):
            some, (part, ego) = kept[scopes == scope], divmod(scope, len(egos.names))
            exposure, size = weighted_shares(respondents[some], cells[some], weights[some], len(partition))
            label = f"{variable}: {egos.names[ego]}{bin_names[part]}"
            places = _region_weights(regions[some], weights[some])
            rows.append(MixingRow(variable, egos.members[ego], partition, exposure, size, *places, label))
            if not len(rows[-1].regions):
                examples = np.full(len(partition), some[0])
                present, first = np.unique(cells[some], return_index=True)
                examples[present] = some[first]
                stated.append(Stated(rows[-1], egos.names[ego], examples, np.zeros(len(partition))))
        refuse_unreciprocated(table, stated, population.margin(variable).sum(axis=0))
    return rows, others


def weighted_shares(respondents: Ints, cells: Ints, weights: Floats, size: int) -> tuple[Floats, float]:
    """The weighted share of contacts in each of `size` cells, and its effective sample size.

    The size is that of Rao and Scott's first-order correction, from the linearised variance of a ratio over
    respondents. It lies between two of Kish's sizes: that of the respondents, each weighing as much as their contacts,
    which holds if a respondent's contacts are all alike; and that of the contacts, which holds if they are independent.
    Few respondents say little about where it lies, so it then leans to the first.
    """
    respondents, distinct = rank_codes(respondents)
    weights = weights / weights.sum()
    counts = sum_by(respondents * size + cells, weights, len(distinct) * size).reshape(-1, size)
    shares, masses = counts.sum(axis=0), counts.sum(axis=1)
    least, most = 1 / (masses @ masses), 1 / (weights @ weights)
    seen, freedom = shares > 0, least - 1
    if seen.sum() < 2 or freedom < 1e-9:
        return shares, float(least)
    variances = ((counts - masses[:, None] * shares) ** 2).sum(axis=0) * least / freedom
    inverse = (variances[seen] / shares[seen]).sum() / (seen.sum() - 1)
    estimate = 1 / np.clip(inverse, 1 / most, 1 / least)
    return shares, float(least * (estimate / least) ** (freedom / (freedom + PRIOR_RESPONDENTS)))


def _columns(table: Table, population: Population) -> tuple[dict[str, tuple[str, str]], list[str]]:
    """The ego's and the alter's column for each variable that has them, and the names of the other variables."""
    columns = {}
    for variable in population.variables:
        if alter := table.find(*(prefix + variable for prefix in ALTER_PREFIXES)):
            columns[variable] = table.find(f"ego_{variable}", variable) or table.column(f"ego_{variable}"), alter
    keys = [column_key(name) for name in table.columns]
    named = [key.partition("_")[2] for key in keys if key.startswith(ALTER_PREFIXES)]
    paired = [name for name in named if name in keys or f"ego_{name}" in keys]
    if not columns and not paired:
        variable = population.variables[0]
        raise InputError(
            f"{table.name} needs columns for the groups of the respondent and the contact, such as 'ego_{variable}' "
            f"and 'alter_{variable}'. Its columns are {listing(table.columns, 30)}."
        )
    return columns, [name for name in paired if name not in map(column_key, columns)]


def _refuse_changes(table: Table, column: str, respondents: Ints, values: Ints | Floats) -> None:
    """Refuse a column that must be the same in all rows of a respondent, if it is not."""
    _, first, codes = np.unique(respondents, return_index=True, return_inverse=True)
    differs = values != values[first[codes]]
    if differs.any():
        row = int(differs.argmax())
        earlier = first[codes[row]]
        cells = table.take([row, earlier])
        now, before = cells.text(column)
        raise InputError(
            f"{table.where(row, column)}: the respondent {cells.text('respondent')[0]!r} has {now!r} here and "
            f"{before!r} in {row_name(table, earlier)}. Give each respondent one value, and an id of their own."
        )


def _labelled(egos: GroupColumn, alters: GroupColumn, respondents: Ints) -> Ints:
    """The rows that have both labels, once the labels are checked."""
    table, known = egos.table, egos.codes >= 0
    _refuse_changes(table.take(known), egos.column, respondents[known], egos.codes[known])
    for groups in (egos, alters):
        groups.refuse_overlap(np.flatnonzero(groups.codes >= 0))
    kept = np.flatnonzero(known & (alters.codes >= 0))
    if not len(kept):
        raise InputError(f"{table.name}: no row has labels in both {egos.column!r} and {alters.column!r}.")
    if lost := len(table) - len(kept):
        note(
            f"{table.name}: left out {counted(lost, 'contact')} with no label in {egos.column!r} or {alters.column!r}."
        )
    return kept


def _size_bins(regions: Ints, respondents: Ints, people: Floats) -> tuple[Ints, list[str]]:
    """Each row's bin by its region's number of people, and how each bin's labels end. Bin 0 has no region."""
    located = regions != EVERYONE
    bins = np.zeros(len(regions), dtype=np.intp)
    if not located.any():
        return bins, [""]
    first = np.unique(respondents[located], return_index=True)[1]
    sizes, counts = np.unique(people[regions[located][first]], return_counts=True)
    quantiles = (np.cumsum(counts) - counts / 2) / len(first)
    for number in range(int(np.clip(len(first) // RESPONDENTS_PER_BIN, 1, MOST_BINS)), 0, -1):
        of_size, distinct = rank_codes((quantiles * number).astype(np.intp))
        if np.bincount(of_size, counts).min() >= 0.8 * RESPONDENTS_PER_BIN:  # A region is never split.
            break
    bins[located] = 1 + of_size[np.searchsorted(sizes, people[regions[located]])]
    spans = [sizes[of_size == part] for part in range(len(distinct))]
    return bins, ["", *(f" in regions of {span[0]:,.0f} to {span[-1]:,.0f} people" for span in spans)]


def _region_weights(regions: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """The regions of some contacts' respondents, and each one's share of the weight."""
    located = regions != EVERYONE
    codes, distinct = rank_codes(regions[located])
    return distinct, sum_by(codes, weights[located], len(distinct)) / weights.sum()
