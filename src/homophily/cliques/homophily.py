"""`clique_homophily`: homophily by clique size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.counting.by_size import CensusOptions, homophily_by_size
from homophily.cliques.counting.intervals import mean_interval
from homophily.cliques.reading import Merge, NodeLabels, clique_source, read_people, read_variables, require_mixing
from homophily.data.networks.nodes import People
from homophily.support.arrays import Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import note, progress
from homophily.support.limits import MOST_CLIQUES
from homophily.support.options import choice, flag, random_generator, whole

_CORE = ("size", "cliques", "homophily")


def clique_homophily(
    network: Any,
    *,
    group: str | Sequence[str],
    nodes: Any = None,
    layout: str = "ties",
    step: float | None = None,
    missing: Sequence[Any] | None = None,
    merge: Merge = None,
    interval: str | None = "people",
    draws: int = 1000,
    duplication: bool = False,
    permutations: int = 0,
    average: bool = False,
    max_cliques: float = MOST_CLIQUES,
    rng: Seed = None,
) -> pd.DataFrame:
    """Homophily within the maximal cliques of each size.

    h_c = (e_c - sum n^2) / (1 - sum n^2), where e_c is the share of same-group pairs in cliques of size c and n the
    groups' shares of the nodes (Rizi et al., equations 6, 7 and 15). Nodes without a label are dropped first, and then
    those without ties. It is 1 when no clique is mixed, 0 under random mixing, and is not clipped.

    Args:
        network: A `Network`, or what `Network` reads. A dict of these, or a list of `Network`s, gives rows for each.
        group: A column of the nodes, or several. Columns that label the same people share one search.
        nodes: The node table, if `network` is a file or frame.
        layout: What `network` holds: `"ties"`; `"groups"`, one per line or as a group-member table, each of which is
            a clique; or `"contacts"` (time, id, id), whose maximal cliques are found in each time step.
        step: The length of a time step, counted from the first contact. By default each time is its own step.
        missing: Labels that mean "unknown", if `network` is a file or frame.
        merge: New labels for old ones, as a dict or a function of the label's text, or a dict of these by column.
            Labels not named stay as they are, and those mapped to None are dropped.
        interval: `"people"`, a jackknife over people; `"cliques"`, the paper's bootstrap, which is far too narrow where
            cliques overlap; or None.
        draws: The number of resamples of `interval="cliques"`.
        duplication: Add `ties` (distinct ties in cliques of that size), `duplication` (equation 10) and
            `layer_homophily` (the Coleman index of those ties, each counted once).
        permutations: Shuffle the labels so many times, and add `chance` (the mean h_c), `chance_low`, `chance_high`
            and a two-sided `p_value`.
        average: For several networks, give the mean over the networks that have each size, with its t interval.
        max_cliques: A network that has more maximal cliques, or is forecast to, is refused.
        rng: Seed for `permutations` and the clique bootstrap. The default interval needs none.

    Returns:
        A row per variable and size: `variable`, `size`, `cliques`, `homophily`, `low` and `high` (95%),
        `own_shares_homophily` (with n the groups' shares of the seats in cliques of that size), `weight` (alpha_c,
        that size's share of all pairs in cliques) and `people` (in cliques of that size). With several networks there
        is a column `network`, and one whose homophily is undefined has one row, with the reason under `problem`.

    Examples:
        >>> ties, people = [(1, 2), (1, 3), (2, 3), (3, 4)], {"id": [1, 2, 3, 4], "team": list("aaab")}
        >>> clique_homophily(ties, nodes=people, group="team").homophily.round(2).tolist()
        [-1.67, 1.0]
    """
    interval = choice(interval, "interval", ("people", "cliques", None))
    duplication, average = flag(duplication, "duplication"), flag(average, "average")
    request = CensusOptions(
        None if average else interval,
        whole(draws, "draws", 2, 1e6),
        duplication,
        whole(permutations, "permutations", 0, 1e6),
    )
    networks = _several(network)
    if average and (networks is None or permutations):
        raise InputError("`average` needs several networks, in a dict or list, and cannot go with `permutations`.")
    job = _Job(request, step, max_cliques, random_generator(rng), batch=networks is not None)
    frames = {}
    for name, data in (networks or {"": network}).items():
        people = read_people(data, nodes, layout, missing)
        frames[name] = job.run(people, read_variables(people, group, merge, strict=not job.batch))
    if networks is None:
        return frames[""]
    stacked = pd.concat(frames.values(), ignore_index=True)
    stacked.insert(0, "network", [name for name, frame in frames.items() for _ in range(len(frame))])
    if "problem" in stacked:
        stacked = stacked.reindex(columns=[*dict.fromkeys([*stacked.columns.drop("problem"), *_CORE]), "problem"])
        stacked = stacked.astype({"size": "Int64", "cliques": "Int64"})
    return _averaged(stacked, interval is not None) if average else stacked


def _several(network: Any) -> Mapping[Any, Any] | None:
    if isinstance(network, list | tuple) and network and all(isinstance(item, People) for item in network):
        return dict(enumerate(network))
    return network if isinstance(network, Mapping) and not all(map(_is_column, network.values())) else None


def _is_column(values: Any) -> bool:
    """A dict of these is one table, not several networks."""
    return isinstance(values, list | tuple | range | np.ndarray | pd.Series) and np.isscalar(next(iter(values), 0))


@dataclass(frozen=True)
class _Job:
    request: CensusOptions
    step: float | None
    max_cliques: float
    rng: np.random.Generator
    batch: bool

    def run(self, people: People, variables: list[NodeLabels]) -> pd.DataFrame:
        """Dropping unlabelled nodes changes the cliques, so only variables that label the same nodes share a census."""
        alike: dict[bytes, list[NodeLabels]] = {}
        for variable in variables:
            alike.setdefault(np.packbits(variable.codes >= 0).tobytes(), []).append(variable)
        frames = {}
        for together in alike.values():
            source = clique_source(people, together[0].codes >= 0, together[0].name, self.step, self.max_cliques)
            defined = []
            for variable in together:
                try:
                    require_mixing(source, variable, people.source)
                    defined.append(variable)
                except UndefinedError as error:
                    if not self.batch:
                        raise
                    note(str(error))
                    frames[variable.name] = pd.DataFrame({"variable": [variable.name], "problem": [str(error)]})
            if defined:
                labellings = [(variable.codes, len(variable.labels)) for variable in defined]
                with progress(f"Cliques of {people.source}", 1) as advance:
                    results = homophily_by_size(source, labellings, self.request, self.rng, advance)
                for variable, columns in zip(defined, results, strict=True):
                    frames[variable.name] = pd.DataFrame({"variable": variable.name, **columns})
        return pd.concat([frames[variable.name] for variable in variables], ignore_index=True)


def _averaged(stacked: pd.DataFrame, with_interval: bool) -> pd.DataFrame:
    defined = stacked[stacked["size"].notna()]
    if defined.empty:
        raise UndefinedError(f"No network has a homophily to average. {stacked['problem'].iloc[0]}")
    rank = {name: place for place, name in enumerate(stacked["variable"].unique())}
    defined = defined.astype({"size": int, "cliques": int}).sort_values("size")
    by_size = defined.sort_values("variable", key=lambda names: names.map(rank), kind="stable").groupby(
        ["variable", "size"], sort=False
    )
    means = [name for name in defined.columns if name.endswith("homophily") or name == "duplication"]
    frame = by_size.agg(
        networks=("network", "size"), cliques=("cliques", "sum"), **{name: (name, "mean") for name in means}
    )
    if with_interval:
        low, high = mean_interval(frame["homophily"], by_size["homophily"].std(), frame["networks"])
        frame.insert(3, "low", low)
        frame.insert(4, "high", np.minimum(high, 1))
    return frame.reset_index()
