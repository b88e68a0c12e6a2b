"""Surveys and reach estimates, each row read as a statement about some of the population's area x group cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from homophily.data.census.description import RowsDescription
from homophily.data.census.recode import categorise, read_rows
from homophily.data.ids import find_labels
from homophily.data.population import Population
from homophily.io.table import Table
from homophily.population.categories import category_members
from homophily.population.description import ReachDescription, SurveyDescription, Unions
from homophily.population.seeds import effective_size
from homophily.population.usage.design import averages_over
from homophily.population.usage.model import Answers, Reach
from homophily.support.arrays import Bools, Floats, Ints, Labels
from homophily.support.errors import InputError
from homophily.support.feedback import note
from homophily.support.wording import counted, listing

_ANSWERS = {"1": 1, "yes": 1, "true": 1, "y": 1, "0": 0, "no": 0, "false": 0, "n": 0}
_BOUNDS = ("users_lower_bound", "users_upper_bound")


@dataclass(frozen=True)
class Predictor:
    """A variable or a kind of area: the axis of the cells that it describes, and its level at each position."""

    axis: int
    levels: Ints
    labels: Labels


@dataclass(frozen=True)
class Frame:
    """The poststratification frame: `people` [areas, groups...], each region's area, and the factors by name."""

    people: Floats
    area_of: Ints
    factors: dict[str, Predictor]
    coarse: Unions

    @classmethod
    def of(cls, population: Population, areas: Sequence[str], coarse: Unions) -> Frame:
        """Sum a population over the regions that share all of their areas."""
        coded = [np.unique(population.attributes[name], return_inverse=True) for name in areas]
        keys = np.column_stack([np.zeros(len(population), int), *(codes for _, codes in coded)])
        distinct, area_of = np.unique(keys, axis=0, return_inverse=True)
        regions = np.arange(len(population))
        summing = sparse.csr_array((np.ones(len(regions)), (area_of.ravel(), regions)))
        people = (summing @ population.counts.reshape(len(regions), -1)).reshape(-1, *population.counts.shape[1:])
        factors = {name: Predictor(0, distinct[:, k + 1], coded[k][0]) for k, name in enumerate(areas)}
        for axis, (name, labels) in enumerate(zip(population.variables, population.groups, strict=True), 1):
            factors[name] = Predictor(axis, np.arange(len(labels)), labels)
        return cls(people, area_of.ravel(), factors, coarse)

    def averages(self, members: Mapping[str, Bools], codes: Ints) -> tuple[sparse.csr_array, Floats]:
        """Weights over cells [N, C] and people [N], for rows with a label [N, names] of each of some factors.

        `members` holds, per factor, the levels [labels, levels] that each label stands for.
        """
        by_axis, axis_codes = [], []
        for axis, size in enumerate(self.people.shape):
            own = [k for k, name in enumerate(members) if self.factors[name].axis == axis]
            keys = np.column_stack([np.zeros(len(codes), int), codes[:, own]])
            distinct, inverse = _distinct_rows(keys)
            member = np.ones((len(distinct), size), bool)
            for labels, name in zip(distinct.T[1:], np.array(list(members), dtype=object)[own], strict=True):
                member &= members[name][labels][:, self.factors[name].levels]
            by_axis.append(member)
            axis_codes.append(inverse)
        return averages_over(self.people, by_axis, np.column_stack(axis_codes))

    def name_of(self, names: Sequence[str], levels: Ints) -> str:
        """Such as "25-34, female"."""
        return ", ".join(self.factors[n].labels[level] for n, level in zip(names, levels, strict=True)) or "all"


def _distinct_rows(codes: Ints) -> tuple[Ints, Ints]:
    """`np.unique(codes, axis=0, return_inverse=True)` for small non-negative codes, many times faster."""
    sizes = codes.max(axis=0) + 1
    flat, inverse = np.unique(np.ravel_multi_index(tuple(codes.T), sizes), return_inverse=True)
    return np.column_stack(np.unravel_index(flat, sizes)), inverse


@dataclass(frozen=True)
class _Labelled:
    """A table's rows by factor: what each label stands for, the labels, and each row's codes [rows, factors]."""

    members: dict[str, Bools]
    labels: dict[str, Labels]
    codes: Ints

    @classmethod
    def of(cls, table: Table, description: RowsDescription, frame: Frame, *, allow_missing: bool) -> _Labelled:
        """An empty cell, or the label `unknown`, stands for every category. An area outside the frame, for none."""
        names = description.variables or [n for n in frame.factors if n in description.recode or table.has(n)]
        if not names:
            raise InputError(f"{table.name} has none of the columns {listing(frame.factors, 20)}.")
        members, labels, columns = {}, {}, []
        for name in names:
            codes, own = categorise(table, name, description.recode, allow_missing=allow_missing)
            factor, labels[name] = frame.factors[name], own
            known = factor.labels.tolist()
            if factor.axis:
                coarse = ({"unknown": known} if allow_missing else {}) | frame.coarse.get(name, {})
                member = category_members(own, name, known, coarse, table.name)
            else:
                member = _area_members(own, name, known, table.name)
            members[name] = np.vstack([member, np.ones(len(known), bool)])
            columns.append(np.where(codes < 0, len(own), codes))
        return cls(members, labels, np.column_stack(columns))


def _area_members(labels: Labels, name: str, known: list[str], source: str) -> Bools:
    found = find_labels(labels, known, names=(source, f"the regions' {name}"))
    if len(labels) and (found < 0).all():
        raise InputError(f"{source} has {name} {listing(labels)}, but the regions have {listing(known)}. Recode it.")
    if (found < 0).any():
        note(f"{source}: left out the rows of {name} {listing(labels[found < 0], 10)}, where no region lies.")
    return found[:, None] == np.arange(len(known))


def read_answers(surveys: Sequence[SurveyDescription], frame: Frame) -> Answers:
    """Pool each survey's respondents by their labels. Its weights are scaled to add up to its effective size."""
    averages, users, people = [], [], []
    for number, survey in enumerate(surveys, 1):
        table = read_rows(survey, f"survey {number}")
        survey.check_recodes([*(survey.variables or frame.factors), survey.uses], table.name)
        table, answers = _answered(table, survey)
        rows = _Labelled.of(table, survey, frame, allow_missing=True)
        placed = any(frame.factors[name].axis == 0 for name in rows.members)
        lacking = [n for n, factor in frame.factors.items() if n not in rows.members and (factor.axis or not placed)]
        if lacking and not survey.variables:
            note(f"{table.name} has no column {listing(lacking)}; its respondents stand for averages over that.")
        if not survey.weight and table.has("weight"):
            raise InputError(f"{table.name} has a column 'weight'. Name it as the survey's weight, or remove it.")
        weights = table.numbers(survey.weight, minimum=0) if survey.weight else np.ones(len(table))
        patterns, pattern_of = _distinct_rows(rows.codes)
        over, _ = frame.averages(rows.members, patterns)
        inside = np.diff(over.indptr) > 0
        weights = weights * inside[pattern_of]
        if not weights.any():
            raise InputError(f"{table.name} has no respondent with a positive weight in the population's areas.")
        weights *= _information(weights, answers) / weights.sum()
        averages.append(over[inside])
        users.append(np.bincount(pattern_of, weights * answers)[inside])
        people.append(np.bincount(pattern_of, weights)[inside])
    return Answers(sparse.vstack(averages, format="csr"), np.concatenate(users), np.concatenate(people))


def _information(weights: Floats, answers: Ints) -> float:
    """The size of a simple random sample that estimates the share of users as well, and at most Kish's.

    Kish's alone is too large where the rarer answer carries the larger weights.
    """
    shares = weights / weights.sum()
    rate = shares @ answers
    variance, kish = shares**2 @ (answers - rate) ** 2, effective_size(weights, np.zeros(len(weights), int), 1)[0]
    return float(min(kish, rate * (1 - rate) / variance) if 1e-9 < rate < 1 - 1e-9 else kish)


def _answered(table: Table, survey: SurveyDescription) -> tuple[Table, Ints]:
    codes, labels = categorise(table, survey.uses, survey.recode, allow_missing=True)
    unclear = [label for label in labels if label.lower() not in _ANSWERS]
    if unclear or (codes < 0).all():
        raise InputError(
            f"{table.name}: {survey.uses!r} must be yes or no (or 1 or 0), but has {listing(unclear or [''])}. "
            "Recode it to yes and no, and drop the codes for no answer."
        )
    if (codes < 0).any():
        note(f"{table.name}: left out {counted(np.count_nonzero(codes < 0), 'respondent')} who gave no answer.")
    return table.take(codes >= 0), np.array([_ANSWERS[label.lower()] for label in labels])[codes[codes >= 0]]


def read_reach(description: ReachDescription | None, frame: Frame) -> tuple[Reach, list[str], list[str]]:
    """The reach estimates, the variables that their strata cross, and the strata's names."""
    if description is None:
        return Reach(sparse.csr_array((0, frame.people.size)), np.zeros(0), np.zeros(0), np.zeros(0, int)), [], []
    table = read_rows(description, "reach")
    description.check_recodes(description.variables or list(frame.factors), table.name)
    rows = _Labelled.of(table, description, frame, allow_missing=False)
    repeated = pd.DataFrame(rows.codes).duplicated().to_numpy()
    if repeated.any():
        raise InputError(
            f"{table.where(int(repeated.argmax()))} repeats an earlier row's {listing(rows.members)}. Each audience "
            "needs one estimate: add up parts, and keep one date."
        )
    low, high = _bounds(table, description)
    averages, people = frame.averages(rows.members, rows.codes)
    used = people > 0
    if not used.any():
        raise InputError(f"No row of {table.name} describes people of the population.")
    ratio = (low + high)[used] / 2 / people[used]
    if not 0.01 < np.median(ratio) < 2:
        raise InputError(
            f"The audiences in {table.name} are typically {np.median(ratio):.3g} times the population that they "
            "describe. They must be numbers of people, and the population must cover each area in full."
        )
    variables = [name for name in rows.members if frame.factors[name].axis]
    columns = [list(rows.members).index(name) for name in variables]
    strata, stratum = _distinct_rows(np.column_stack([np.zeros(len(table), int), rows.codes[:, columns]])[used])
    names = [", ".join(rows.labels[v][c] for v, c in zip(variables, row[1:], strict=True)) or "all" for row in strata]
    rounding = (high - low)[used] / np.sqrt(12) / people[used]
    return Reach(averages[used], ratio, rounding, stratum), variables, names


def _bounds(table: Table, description: ReachDescription) -> tuple[Floats, Floats]:
    columns = description.bounds or (_BOUNDS if not description.count and table.has(_BOUNDS[0]) else None)
    if columns is None:
        count = table.numbers(description.count or table.find("count", "users") or "count", minimum=0)
        return count, count
    low, high = (table.numbers(column, minimum=0) for column in columns)
    if (high < low).any():
        raise table.refusal(int((high < low).argmax()), table.column(columns[1]), "is below the lower bound")
    return low, high
