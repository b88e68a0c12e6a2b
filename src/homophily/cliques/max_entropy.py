"""The maximum-entropy family of clique compositions: from shares and homophily, or fitted to data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.compositions import count_compositions, joined_labels, partition
from homophily.cliques.index import coleman, same_share
from homophily.cliques.laws.lattice import compositions_of
from homophily.cliques.laws.one_attribute import BASES, Law, require_feasible
from homophily.cliques.laws.several_attributes import ListedLaw, fit_terms
from homophily.cliques.reading import Merge, read_people, read_shares, read_variables
from homophily.measures.core.pooling import pool
from homophily.support.arrays import Floats, Ints, Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.limits import MOST_CLIQUES, MOST_LISTED_CELLS
from homophily.support.options import choice, flag, number, numbers, random_generator, whole
from homophily.support.wording import listing


@dataclass(frozen=True, eq=False)
class MaxEntropy:
    """A distribution over the compositions of cliques of one size, as `max_entropy` returns it.

    Attributes:
        size: The number of members.
        theta: Each group's parameter, relative to the last group's.
        coupling: The parameter of each homophily: theta_h of equation (8). It is infinite at the ends of the range.
    """

    size: int
    theta: pd.Series
    coupling: pd.Series
    _law: Law | ListedLaw = field(repr=False)

    def _frame(self, compositions: Ints) -> pd.DataFrame:
        return pd.DataFrame(compositions, columns=[f"n_{label}" for label in joined_labels(self.theta.index)])

    def table(self) -> pd.DataFrame:
        """Every composition, as a column `n_LABEL` for each group, with its `probability`."""
        compositions = compositions_of(self.size, len(self.theta))
        return self._frame(compositions).assign(probability=np.exp(self._law.log_probability(compositions)))

    def probability(self, compositions: Any) -> Floats:
        """The probability of one composition [group], or of several [..., group]."""
        counts = numbers(compositions, "A composition")
        if (
            counts.shape[-1:] != self.theta.shape
            or (counts % 1).any()
            or counts.min() < 0
            or (counts.sum(axis=-1) != self.size).any()
        ):
            raise InputError(f"A composition is {len(self.theta)} whole numbers that add up to {self.size}.")
        logs = self._law.log_probability(counts.reshape(-1, len(self.theta)).astype(int))
        return np.exp(logs).reshape(counts.shape[:-1])[()]

    def marginals(self) -> pd.DataFrame:
        """The `probability` that a clique has so many `members` of each `group`. It needs no list of compositions."""
        rows = pd.MultiIndex.from_product([joined_labels(self.theta.index), range(self.size + 1)])
        chances = pd.Series(self._law.marginals().ravel(), rows.set_names(["group", "members"]), name="probability")
        return chances.reset_index()

    def sample(self, cliques: int, *, rng: Seed = None) -> pd.DataFrame:
        """Random compositions, one per row."""
        count = whole(cliques, "The number of cliques", 0, 10 * MOST_LISTED_CELLS // len(self.theta))
        return self._frame(self._law.draw(count, random_generator(rng)).astype(np.int64))


def max_entropy(size: int, *, shares: Any, homophily: float | Mapping[Any, float], base: str = "uniform") -> MaxEntropy:
    """The least committal distribution of clique compositions with given group shares and homophily.

    F(i) = base(i) exp(sum_k theta_k i_k + coupling h(i)) / Z, for i_k members of group k (Rizi et al., equations 8 and
    16, and section V.5).

    Args:
        size: The number of members of a clique.
        shares: Each group's share, as a list, dict or series. For several attributes, a series with one index level
            for each, such as `nodes.value_counts(["sex", "year"], normalize=True)`.
        homophily: h_c. For several attributes, a dict by attribute; a key that is a tuple of attributes sets the
            homophily of pairs alike in all of them, which is their interaction.
        base: `"uniform"` weighs all compositions alike, as the paper does. `"multinomial"` weighs each by its number
            of arrangements, so that a homophily of 0 is exactly random mixing.

    Raises:
        InputError: No distribution has this homophily. The message gives the feasible range.

    Examples:
        >>> max_entropy(2, shares=[0.5, 0.5], homophily=0.5).table().probability.round(3).tolist()
        [0.375, 0.25, 0.375]
    """
    base = choice(base, "base", BASES)
    size = whole(size, "The clique size", 2)
    values, groups = read_shares(shares)
    terms, same = {}, []
    for name, value in (homophily if isinstance(homophily, Mapping) else {"homophily": homophily}).items():
        terms[name] = _term(groups, name) if isinstance(homophily, Mapping) else np.arange(len(groups))
        own = pool(values, terms[name])
        if np.count_nonzero(own) < 2:
            raise UndefinedError("Homophily needs two groups with a share above 0.")
        same.append(same_share(number(value, "The homophily"), own))
        require_feasible(
            size, own, same[-1], f"For {name!r}, a homophily" if isinstance(homophily, Mapping) else "A homophily"
        )
    if not terms:
        raise InputError("`homophily` is empty. Give one for some attribute.")
    law = fit_terms(size, values, list(terms.values()), np.array(same), base)
    couplings = _couplings(law, values, list(terms.values()))
    return MaxEntropy(
        size, pd.Series(law.theta, groups), pd.Series(couplings, pd.Index(terms, tupleize_cols=False)), law
    )


def _term(groups: pd.Index, name: Any) -> Ints:
    attributes = name if isinstance(name, tuple) else (name,)
    if not attributes or not set(attributes) <= set(groups.names):
        raise InputError(
            f"`homophily` names {listing(attributes)}, but the index levels of `shares` are {listing(groups.names)}."
        )
    return partition(groups if isinstance(groups, pd.MultiIndex) else pd.MultiIndex.from_arrays([groups]), attributes)


def _couplings(law: Law | ListedLaw, shares: Floats, terms: list[Ints]) -> Floats:
    """The parameters of h, from those of the share of pairs that are alike."""
    diversity = np.array([1 - np.square(pool(shares, term)).sum() for term in terms])
    return law.couplings * np.where(diversity > 0, diversity, np.nan)


def fit_max_entropy(
    network: Any,
    *,
    group: str | Sequence[str],
    sizes: Sequence[int] | None = None,
    base: str = "uniform",
    interactions: bool = False,
    nodes: Any = None,
    layout: str = "ties",
    step: float | None = None,
    missing: Sequence[Any] | None = None,
    merge: Merge = None,
    max_cliques: float = MOST_CLIQUES,
) -> pd.DataFrame:
    """Fit the maximum-entropy family to the cliques of each size by maximum likelihood (Rizi et al., section V.1).

    Args:
        network: As for `clique_homophily`, and so are `nodes`, `layout`, `step`, `missing`, `merge` and `max_cliques`.
        group: A column of the nodes. Several are fitted jointly, each with its own homophily.
        sizes: The clique sizes to fit; by default all.
        base: See `max_entropy`.
        interactions: With several columns, also fit the homophily of pairs alike in each two of them.

    Returns:
        A row per size: `size`, `cliques`; `homophily` on that size's own shares and its `coupling` (with several
        columns, `homophily_NAME` and `coupling_NAME`); the measures of fit `distance` (total variation), `divergence`
        (Kullback-Leibler, nats per clique) and `explained` (the part of the divergence from random mixing that the fit
        removes); and each group's `share_LABEL` and `theta_LABEL`.
    """
    base = choice(base, "base", BASES)
    interactions = flag(interactions, "interactions")
    people = read_people(network, nodes, layout, missing)
    observed = count_compositions(people, read_variables(people, group, merge), sizes, step, max_cliques)
    terms, rows = observed.terms(interactions), []
    suffixes = ["_" + " & ".join(names) for names in terms] if len(terms) > 1 else [""]
    for size, (_, cliques) in observed.layers.items():
        fit = observed.fit(size, base, interactions)
        row: dict[str, Any] = {"size": size, "cliques": cliques.sum()}
        couplings = _couplings(fit.law, fit.shares, list(terms.values()))
        for suffix, term, same, coupling in zip(suffixes, terms.values(), fit.same, couplings, strict=True):
            row |= {f"homophily{suffix}": float(coleman(same, pool(fit.shares, term))), f"coupling{suffix}": coupling}
        explained = 1 - fit.divergence / fit.random_divergence if fit.random_divergence > 1e-12 else np.nan
        row |= {"distance": fit.distance, "divergence": fit.divergence, "explained": explained}
        for prefix, values in (("share", fit.shares), ("theta", fit.law.theta)):
            row |= {f"{prefix}_{label}": value for label, value in zip(observed.labels, values, strict=True)}
        rows.append(row)
    return pd.DataFrame(rows)
