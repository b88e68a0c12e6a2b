"""`clique_affinity`: how often a group's members sit in cliques with each number of their own."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaln

from homophily.cliques.counting.group_sums import group_sums
from homophily.cliques.reading import Merge, NodeLabels
from homophily.cliques.search.sources import group_sizes
from homophily.cliques.subjects import CliqueData, CliqueSubject, measure_each
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import UndefinedError
from homophily.support.feedback import Advance, progress
from homophily.support.limits import MOST_CLIQUES
from homophily.support.options import Names, whole

_COLUMNS = ("group", "size", "members", "cliques", "affinity", "baseline", "ratio")


def clique_affinity(
    network: Any,
    *,
    group: str | Sequence[str],
    sizes: Sequence[int] | None = None,
    by: Names = None,
    nodes: Any = None,
    layout: str = "ties",
    step: float | None = None,
    missing: Sequence[Any] | None = None,
    merge: Merge = None,
    max_cliques: float = MOST_CLIQUES,
) -> pd.DataFrame:
    """The affinity scores of Veldt, Benson and Kleinberg (2023), with their baselines.

    A group's type-t affinity at size c is the share of its members' seats in cliques of c that are in cliques with
    exactly t of its members. The baseline is that share if the other c - 1 were drawn at random, without replacement,
    from all who are in some clique.

    Args:
        network: As for `clique_homophily`, and so are `group`, `by`, `nodes`, `layout`, `step`, `missing`, `merge` and
            `max_cliques`.
        sizes: The clique sizes to report; by default all.

    Returns:
        A row per variable, group, size and t from 1 to that size: `variable`, `group`, `size`, `members` (t), `cliques`
        (with t members of the group), `affinity`, `baseline`, and `ratio`, the first over the second. A group has no
        rows at a size where it has no seat.

    Examples:
        >>> bills, people = [[1, 2, 3], [1, 2, 4], [3, 4, 5]], {"id": [1, 2, 3, 4, 5], "party": list("xxxyy")}
        >>> scores = clique_affinity(bills, nodes=people, group="party", layout="groups")
        >>> scores[scores.group == "x"][["affinity", "baseline"]].round(2).to_numpy().tolist()
        [[0.17, 0.17], [0.33, 0.67], [0.5, 0.17]]
    """
    wanted = None if sizes is None else {whole(size, "A clique size", 2) for size in np.ravel(sizes).tolist()}
    data = CliqueData(network, group, by, nodes, layout, step, missing, merge, max_cliques)
    frame = measure_each(data, _affinities, _COLUMNS)
    if wanted is None:
        return frame
    if not frame["size"].isin(wanted).any():
        found = sorted(frame["size"].dropna().unique().tolist())
        raise UndefinedError(f"There are no cliques of the sizes {sorted(wanted)}. The sizes are {found}.")
    return frame[frame["size"].isin(wanted) | frame["size"].isna()].reset_index(drop=True)


def _affinities(subject: CliqueSubject) -> list[pd.DataFrame]:
    with progress(f"Cliques of {subject.name}", len(subject.variables)) as advance:
        blocks = map(partial(_blocks, subject, advance), subject.variables)
        return [pd.concat(own, ignore_index=True) for own in blocks]


def _blocks(subject: CliqueSubject, advance: Advance, variable: NodeLabels) -> Iterator[pd.DataFrame]:
    """The rows of each group."""
    people = group_sizes(subject.source, variable.codes, len(variable.labels))
    groups = np.flatnonzero(people)
    for group, tally in zip(groups, group_sums(subject.source, variable.codes, groups, advance), strict=True):
        rows = []
        for size in tally.histogram.sizes():
            members, cliques = np.arange(1, size + 1), np.zeros(size + 1, np.int64)
            np.put(cliques, *tally.histogram.of_size(size))
            if (seats := members * cliques[1:]).any():
                baseline = _baseline(size, people[group], int(people.sum()))
                rows.append((np.full(size, size), members, cliques[1:], seats / seats.sum(), baseline))
        frame = pd.DataFrame(dict(zip(_COLUMNS[1:-1], map(np.concatenate, zip(*rows, strict=True)), strict=True)))
        frame.insert(0, "group", variable.labels[group])
        yield frame.assign(ratio=frame["affinity"] / frame["baseline"])


def _baseline(size: int, inside: int, people: int) -> Floats:
    """[t - 1] The hypergeometric chance that t - 1 of a member's clique-mates are among the group's other members."""
    mates = np.arange(size)
    ways = _log_choose(inside - 1, mates) + _log_choose(people - inside, size - 1 - mates)
    return np.exp(ways - _log_choose(people - 1, mates[-1:]))


def _log_choose(total: int, chosen: Ints) -> Floats:
    ways = -np.log(total + 1) - betaln(np.maximum(total - chosen, 0) + 1, chosen + 1)
    return np.where(chosen <= total, ways, -np.inf)
