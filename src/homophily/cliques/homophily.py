"""`clique_homophily`: homophily by clique size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.counting.by_group import homophily_by_group
from homophily.cliques.counting.by_size import CensusOptions, homophily_by_size
from homophily.cliques.counting.intervals import mean_interval
from homophily.cliques.reading import Merge, NodeLabels
from homophily.cliques.search.sources import CliqueSource, distinct_ties
from homophily.cliques.subjects import CliqueData, CliqueSubject, measure_each
from homophily.support.arrays import Ints, Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import Advance, note, progress
from homophily.support.limits import MOST_CLIQUES
from homophily.support.options import Names, as_names, choice, flag, random_generator, whole
from homophily.support.wording import counted, listing


def clique_homophily(
    network: Any,
    *,
    group: str | Sequence[str],
    by: Names = None,
    by_group: bool = False,
    overall: bool = False,
    nodes: Any = None,
    layout: str = "ties",
    step: float | None = None,
    missing: Sequence[Any] | None = None,
    merge: Merge = None,
    interval: str | None = "people",
    draws: int = 1000,
    duplication: bool = False,
    permutations: int = 0,
    strata: Names = None,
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
        by: Columns of the nodes, such as a school, or of the ties, such as a day. The people or ties of each value are
            a network of their own.
        by_group: Give each group's h_c = (w - n) / (1 - n), where w is its share of its own members' clique-mates.
        overall: Give the paper's overall h (equation 3) in place of h_c: the same index of all distinct ties.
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
        strata: Columns of the nodes. Labels are shuffled only among people who agree in them, so that `chance` is the
            homophily that these columns explain. Those without a value are a stratum of their own.
        average: For several networks or values of `by`, give the mean over those that have each size, with its t
            interval.
        max_cliques: A network that has more maximal cliques, or is forecast to, is refused.
        rng: Seed for `permutations` and the clique bootstrap. The default interval needs none.

    Returns:
        A row per variable and size: `variable`, `size`, `cliques`, `homophily`, `low` and `high` (95%),
        `own_shares_homophily` (with n the groups' shares of the seats in cliques of that size), `weight` (alpha_c,
        that size's share of all pairs in cliques) and `people` (in cliques of that size).

        With `by_group`, the rows are also by `group`, `cliques` are those in which it has a seat, and `people` are its
        members. `exposure` is w, `share` is n, and `seat_share` is its share of the seats at that size. With `overall`,
        there is no `size`, `ties` stands for `cliques`, and `assortativity` is Newman's, on the shares of tie ends.

        The column `network`, if there are several, and the columns of `by` come first. A network whose homophily is
        undefined then has one row, with the reason under `problem`.

    Examples:
        >>> ties, people = [(1, 2), (1, 3), (2, 3), (3, 4)], {"id": [1, 2, 3, 4], "team": list("aaab")}
        >>> clique_homophily(ties, nodes=people, group="team").homophily.round(2).tolist()
        [-1.67, 1.0]
    """
    interval = choice(interval, "interval", ("people", "cliques", None))
    duplication, average = flag(duplication, "duplication"), flag(average, "average")
    by_group, overall = flag(by_group, "by_group"), flag(overall, "overall")
    request = CensusOptions(
        None if average else interval,
        whole(draws, "draws", 2, 1e6),
        duplication,
        whole(permutations, "permutations", 0, 1e6),
    )
    data = CliqueData(network, group, by, nodes, layout, step, missing, merge, max_cliques)
    if average and (not data.keys or permutations):
        raise InputError("`average` needs several networks, in a dict or list, or `by`, and no `permutations`.")
    if as_names(strata) and not permutations:
        raise InputError("`strata` says how to shuffle the labels, so it needs `permutations`, such as 999.")
    if duplication and (by_group or overall):
        raise InputError("`duplication` is of all cliques of a size, so it cannot go with `by_group` or `overall`.")
    job = _Job(request, as_names(strata), by_group, overall, random_generator(rng))
    frame = measure_each(data, job.run, ["ties", "homophily"] if overall else ["size", "cliques", "homophily"])
    return _averaged(frame.drop(columns=data.keys), interval is not None) if average else frame


@dataclass(frozen=True)
class _Job:
    request: CensusOptions
    strata: list[str]
    by_group: bool
    overall: bool
    rng: np.random.Generator

    def run(self, subject: CliqueSubject) -> list[pd.DataFrame]:
        """The rows of each variable."""
        source = distinct_ties(subject.source) if self.overall else subject.source
        request = replace(self.request, strata=_strata(subject, self.strata)) if self.strata else self.request
        with progress(f"Cliques of {subject.name}", len(subject.variables) if self.by_group else 1) as advance:
            if self.by_group:
                frames = [self._groups(source, variable, request, advance) for variable in subject.variables]
            else:
                labellings = [(variable.codes, len(variable.labels)) for variable in subject.variables]
                frames = list(map(pd.DataFrame, homophily_by_size(source, labellings, request, self.rng, advance)))
        return list(map(_without_size, frames)) if self.overall else frames

    def _groups(
        self, source: CliqueSource, variable: NodeLabels, request: CensusOptions, advance: Advance
    ) -> pd.DataFrame:
        found = homophily_by_group(source, variable.codes, len(variable.labels), request, self.rng, advance)
        frames = [pd.DataFrame({"group": variable.labels[group], **columns}) for group, columns in found]
        return pd.concat(frames, ignore_index=True)


def _without_size(frame: pd.DataFrame) -> pd.DataFrame:
    """The rows of ties that were counted as cliques of two, in the words for ties."""
    names = {"cliques": "ties", "own_shares_homophily": "assortativity", "seat_share": "tie_share"}
    return frame.drop(columns=["size", "weight"], errors="ignore").rename(columns=names)


def _strata(subject: CliqueSubject, names: list[str]) -> Ints:
    """[n] The same number for people who agree in all of these columns."""
    codes, tied = np.column_stack([subject.people.labels(name)[0] for name in names]), subject.source.room > 0
    if lacking := np.count_nonzero((codes[tied] < 0).any(axis=1)):
        note(f"{subject.name}: a missing {listing(names)} is a stratum of its own, for {counted(lacking, 'node')}.")
    strata = np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    for variable in subject.variables:
        cells = strata[tied] * len(variable.labels) + variable.codes[tied]
        if len(np.unique(cells)) == len(np.unique(strata[tied])):
            note(f"In {subject.name}, no stratum has two groups of {variable.name!r}, so shuffling changes nothing.")
    return strata


def _averaged(stacked: pd.DataFrame, with_interval: bool) -> pd.DataFrame:
    defined = stacked[stacked["homophily"].notna()]
    if defined.empty:
        raise UndefinedError(f"No network has a homophily to average. {stacked['problem'].iloc[0]}")
    keys, count = [name for name in ("variable", "group", "size") if name in defined], "cliques"
    if "size" in defined:
        defined = defined.astype({"size": int}).sort_values("size")
    else:
        count = "ties"
    for key in reversed([name for name in keys if name != "size"]):
        rank = pd.Index(stacked[key].unique()).get_indexer(defined[key])
        defined = defined.iloc[np.argsort(rank, kind="stable")]
    alike = defined.astype({count: int}).groupby(keys, sort=False)
    others = ("duplication", "assortativity", "exposure")
    means = {name: (name, "mean") for name in defined.columns if name.endswith(("homophily", "share", *others))}
    frame = alike.agg(networks=("homophily", "size"), **{count: (count, "sum")}, **means)
    if with_interval:
        low, high = mean_interval(frame["homophily"], alike["homophily"].std(), frame["networks"])
        frame.insert(3, "low", low)
        frame.insert(4, "high", np.minimum(high, 1))
    return frame.reset_index()
