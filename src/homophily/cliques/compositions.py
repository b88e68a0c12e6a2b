"""`clique_compositions`: how many members of each group the cliques of each size have."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.laws.fitting import LayerFit, fit_layer
from homophily.cliques.laws.lattice import compositions_of
from homophily.cliques.laws.one_attribute import BASES
from homophily.cliques.reading import Merge, NodeLabels, clique_source, read_people, read_variables, require_mixing
from homophily.data.networks.nodes import People
from homophily.support.arrays import Ints
from homophily.support.errors import UndefinedError
from homophily.support.feedback import progress
from homophily.support.limits import MOST_CLIQUES
from homophily.support.options import choice, flag, whole


def clique_compositions(
    network: Any,
    *,
    group: str | Sequence[str],
    sizes: Sequence[int] | None = None,
    fit: bool = False,
    base: str = "uniform",
    interactions: bool = False,
    nodes: Any = None,
    layout: str = "ties",
    step: float | None = None,
    missing: Sequence[Any] | None = None,
    merge: Merge = None,
    max_cliques: float = MOST_CLIQUES,
) -> pd.DataFrame:
    """The distribution F_c: how often cliques of each size have each number of members from each group.

    Args:
        network: As for `clique_homophily`, and so are `nodes`, `layout`, `step`, `missing`, `merge` and `max_cliques`.
        group: A column of the nodes. With several, the groups are their combinations.
        sizes: The clique sizes to report; by default all.
        fit: Add `fitted`, the share under the distribution that `fit_max_entropy` finds.
        base: See `max_entropy`.
        interactions: See `fit_max_entropy`.

    Returns:
        A row per composition: `size`, a column `n_LABEL` for each group, `cliques`, and `share` within the size.
        With two groups every composition has a row; with more, those that occur.
    """
    base = choice(base, "base", BASES)
    fit, interactions = flag(fit, "fit"), flag(interactions, "interactions")
    people = read_people(network, nodes, layout, missing)
    observed = count_compositions(people, read_variables(people, group, merge), sizes, step, max_cliques)
    frames = []
    for size, (compositions, cliques) in observed.layers.items():
        if len(observed.labels) == 2:
            cliques = np.bincount(compositions[:, 0], cliques, size + 1).astype(np.int64)
            compositions = compositions_of(size, 2)
        members = {f"n_{label}": column for label, column in zip(observed.labels, compositions.T, strict=True)}
        columns = {"size": size, **members, "cliques": cliques, "share": cliques / cliques.sum()}
        if fit:
            columns["fitted"] = np.exp(observed.fit(size, base, interactions).law.log_probability(compositions))
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def partition(groups: pd.MultiIndex, attributes: Sequence[Any]) -> Ints:
    """[group] The same number for groups that agree in all of these attributes."""
    codes = [groups.codes[groups.names.index(attribute)] for attribute in attributes]
    return np.unique(codes, axis=1, return_inverse=True)[1].ravel()


def joined_labels(groups: pd.Index) -> list[str]:
    """`F` for a group of one attribute, and `F & 2008` for a combination."""
    return [" & ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in groups]


@dataclass(frozen=True)
class CompositionCounts:
    """By size: the compositions that occur [k, group], and their numbers of cliques [k]."""

    groups: pd.MultiIndex
    layers: dict[int, tuple[Ints, Ints]]

    @property
    def labels(self) -> list[str]:
        """The groups' names."""
        return joined_labels(self.groups)

    def terms(self, interactions: bool) -> dict[tuple[str, ...], Ints]:
        """A partition of the groups for each attribute and, with `interactions`, each pair of attributes."""
        chosen = (names for order in range(1, 2 + interactions) for names in combinations(self.groups.names, order))
        return {names: partition(self.groups, names) for names in chosen}

    def fit(self, size: int, base: str, interactions: bool) -> LayerFit:
        """The maximum-likelihood fit to one size."""
        return fit_layer(*self.layers[size], list(self.terms(interactions).values()), base)


def count_compositions(
    people: People, variables: list[NodeLabels], sizes: Sequence[int] | None, step: float | None, max_cliques: float
) -> CompositionCounts:
    """Take the census among those who have a label in every variable."""
    from homophily.cliques.counting.compositions import Compositions
    from homophily.cliques.search.sources import take_census

    wanted = None if sizes is None else [whole(size, "A clique size", 2) for size in np.ravel(sizes).tolist()]
    present = np.all([variable.codes >= 0 for variable in variables], axis=0)
    source = clique_source(people, present, " or ".join(variable.name for variable in variables), step, max_cliques)
    active, codes = source.room > 0, np.zeros(len(present), np.int64)
    for variable in variables:
        require_mixing(source, variable, people.source)
        crossed = codes[active] * len(variable.labels) + variable.codes[active]
        _, first, codes[active] = np.unique(crossed, return_index=True, return_inverse=True)
    labels = [variable.labels[variable.codes[active][first]] for variable in variables]
    groups = pd.MultiIndex.from_arrays(labels, names=[variable.name for variable in variables])

    tally = Compositions(codes, len(groups))
    with progress(f"Cliques of {people.source}", 1) as advance:
        take_census(source, [tally], advance)
    compositions, cliques = tally.result()
    found, starts = np.unique(compositions.sum(axis=1), return_index=True)
    parts = zip(found.tolist(), np.split(compositions, starts[1:]), np.split(cliques, starts[1:]), strict=True)
    layers = {size: (rows, counts) for size, rows, counts in parts if wanted is None or size in wanted}
    if not layers:
        raise UndefinedError(f"{people.source} has no cliques of the sizes {wanted}. It has {found.tolist()}.")
    return CompositionCounts(groups, layers)
