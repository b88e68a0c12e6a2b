"""What each block of rows on cliques is about: one network, one value of `by`, and some variables."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from homophily.cliques.reading import (
    Merge,
    NodeLabels,
    cliques_among,
    read_people,
    read_variables,
    require_mixing,
    unused_in_cliques,
)
from homophily.data.networks.nodes import People
from homophily.io.table import Table
from homophily.support.arrays import Bools, Ints
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import note
from homophily.support.options import Names, as_names
from homophily.support.wording import counted, listing

if TYPE_CHECKING:
    from homophily.cliques.search.sources import CliqueSource


@dataclass(frozen=True)
class CliqueData:
    """The options that say which cliques and labels are meant. `clique_homophily` describes each."""

    network: Any
    group: str | Sequence[str]
    by: Names
    nodes: Any
    layout: str
    step: float | None
    missing: Sequence[Any] | None
    merge: Merge
    max_cliques: float

    @property
    def networks(self) -> Mapping[Any, Any] | None:
        """The networks by name, if there are several."""
        given = self.network
        if isinstance(given, list | tuple) and given and all(isinstance(item, People) for item in given):
            return dict(enumerate(given))
        return given if isinstance(given, Mapping) and not all(map(_is_column, given.values())) else None

    @property
    def keys(self) -> list[str]:
        """The columns of the result that tell its networks apart."""
        return ["network"] * (self.networks is not None) + [str(name) for name in dict.fromkeys(as_names(self.by))]


def _is_column(values: Any) -> bool:
    """A dict of these is one table, not several networks."""
    return isinstance(values, list | tuple | range | np.ndarray | pd.Series) and np.isscalar(next(iter(values), 0))


@dataclass(frozen=True)
class CliqueSubject:
    """The cliques of one network or part of it, and the variables that label all who are in them."""

    people: People
    source: CliqueSource
    variables: list[NodeLabels]
    name: str
    """What messages call it."""


type Measure = Callable[[CliqueSubject], list[pd.DataFrame]]
"""Gives the rows of each of a subject's variables."""


def measure_each(data: CliqueData, measure: Measure, columns: Sequence[str]) -> pd.DataFrame:
    """The rows of every network, value of `by` and variable, after the columns `data.keys` and `variable`.

    Where there are several networks, one without a result has one row, with the reason under `problem`. The result
    has `columns` even if all are like that.
    """
    networks, frames, left_out = data.networks, [], Counter[str]()
    for name, given in (networks or {"": data.network}).items():
        people = read_people(given, data.nodes, data.layout, data.missing)
        variables = read_variables(people, data.group, data.merge, strict=networks is None)
        for remark in unused_in_cliques(people):
            note(f"{people.source} {remark}")
        split = _Split(people, [str(column) for column in dict.fromkeys(as_names(data.by))])
        left_out[f"a value of {listing(split.of_nodes)}"] += int((~split.placed).sum())
        for variable in variables:
            left_out[f"a label in {variable.name!r}"] += int((split.placed & (variable.codes < 0)).sum())
        for key, part, inside in split.parts():
            where = "".join([people.source, *(f", {column} {value}" for column, value in key.items())])
            own = [replace(variable, codes=np.where(inside, variable.codes, -1)) for variable in variables]
            frame = pd.concat(_measure_variables(data, part, own, where, measure), ignore_index=True)
            values = [name] * (networks is not None) + list(key.values())
            frames.append(_after_keys(frame, data.keys, values))
    whole = people.source if networks is None else counted(len(networks), "network")
    for lacking, count in (+left_out).items():
        note(f"{whole}: left out {counted(count, 'node')} without {lacking}.")
    stacked = pd.concat(frames, ignore_index=True)
    if "problem" not in stacked:
        return stacked
    counts = {name for frame in frames for name, kind in frame.dtypes.items() if kind.kind == "i"} - set(data.keys)
    order = [*max((frame.columns.drop("problem", errors="ignore") for frame in frames), key=len), *columns, "problem"]
    return stacked.reindex(columns=list(dict.fromkeys(order))).astype(dict.fromkeys(counts, "Int64"))


def _after_keys(frame: pd.DataFrame, keys: list[str], values: list[Any]) -> pd.DataFrame:
    for place, (key, value) in enumerate(zip(keys, values, strict=True)):
        if key in frame:
            raise InputError(f"`by` names the column {key!r}, and so does the result. Rename it in the data.")
        frame.insert(place, key, [value] * len(frame))
    return frame


def _measure_variables(
    data: CliqueData, people: People, variables: list[NodeLabels], where: str, measure: Measure
) -> list[pd.DataFrame]:
    """Dropping unlabelled nodes changes the cliques, so only variables that label the same nodes share a subject."""
    alike: dict[bytes, list[NodeLabels]] = {}
    for variable in variables:
        alike.setdefault(np.packbits(variable.codes >= 0).tobytes(), []).append(variable)
    frames = {}
    for together in alike.values():
        source, defined = cliques_among(people, together[0].codes >= 0, data.step, data.max_cliques), []
        for variable in together:
            try:
                require_mixing(source, variable, where)
                defined.append(variable)
            except UndefinedError as error:
                if not data.keys:
                    raise
                note(str(error))
                frames[variable.name] = pd.DataFrame({"problem": [str(error)]})
        if defined:
            found = measure(CliqueSubject(people, source, defined, where))
            frames |= {variable.name: frame for variable, frame in zip(defined, found, strict=True)}
    return [_after_keys(frames[variable.name], ["variable"], [variable.name]) for variable in variables]


class _Split:
    """A network divided by columns of its nodes, of its ties, or both."""

    def __init__(self, people: People, by: list[str]) -> None:
        for name in by:
            if people.table.has(name) and people.has_tie_property(name):
                note(f"Both the nodes and the ties of {people.source} have {name!r}; `by` takes that of the nodes.")
            if not people.table.has(name) and people.tie_properties.table.columns and not people.has_tie_property(name):
                nodes, ties = (listing(table.columns, 20) for table in (people.table, people.tie_properties.table))
                raise InputError(
                    f"`by` names no column of {people.source}: {name!r}. Its nodes have {nodes}, and its ties {ties}."
                )
        self._people, self._by = people, by
        of_ties = [name for name in by if people.has_tie_property(name) and not people.table.has(name)]
        self.of_nodes = {name: people.labels(name) for name in by if name not in of_ties}
        self._of_ties = {name: people.tie_labels(name) for name in of_ties}
        self.placed: Bools = np.ones(len(people.nodes), bool)
        """[n] Who has a value in every column of the nodes."""
        for codes, _ in self.of_nodes.values():
            self.placed &= codes >= 0

    def parts(self) -> Iterator[tuple[dict[str, Any], People, Bools]]:
        """For each combination of values: those values, the network of its ties, and its people [n]."""
        people = self._people
        for name, (codes, _) in self._of_ties.items():
            if lacking := np.count_nonzero(codes < 0):
                note(f"{people.source}: left out {counted(lacking, 'tie')} without a value of {name!r}.")
        if self.of_nodes:
            note(f"{people.source}: only ties inside one value of {listing(self.of_nodes)} count.")
        for tie_key, ties in _values(self._of_ties, people.tie_properties.table):
            part = people if ties is None else people.take_ties(ties)  # type: ignore[attr-defined]
            for node_key, inside in _values(self.of_nodes, people.table):
                key = tie_key | node_key
                yield {name: key[name] for name in self._by}, part, self.placed if inside is None else inside


def _values(columns: Mapping[str, tuple[Ints, Any]], table: Table) -> Iterator[tuple[dict[str, Any], Bools | None]]:
    """Each combination of labels that occurs, and who has it. Whole numbers stay numbers, as in the measures."""
    if not columns:
        yield {}, None
        return
    shape = [len(labels) + 1 for _, labels in columns.values()]
    crossed = np.ravel_multi_index([codes + 1 for codes, _ in columns.values()], shape)
    found = [(cell, np.array(np.unravel_index(cell, shape)) - 1) for cell in np.unique(crossed)]
    if not any((codes >= 0).all() for _, codes in found):
        raise InputError(f"In {table.name}, no row has a value of {listing(columns)}.")
    for cell, codes in found:
        if (codes >= 0).all():
            key = {name: labels[code] for (name, (_, labels)), code in zip(columns.items(), codes, strict=True)}
            whole = {
                name: int(label) for name, label in key.items() if table.frame[table.column(name)].dtype.kind in "iu"
            }
            yield key | whole, crossed == cell
