"""The clique network model: its parameters, its fit to a network, and its generator."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.index import coleman, pairs_among, same_share
from homophily.cliques.laws.generator import Layer, generate
from homophily.cliques.laws.one_attribute import BASES, Law, fit_law
from homophily.cliques.laws.roles import RoleModel, poisson_roles
from homophily.cliques.reading import Merge, clique_source, read_people, read_shares, read_variables, require_mixing
from homophily.data.networks.network import Network
from homophily.support.arrays import Floats, Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import note, progress
from homophily.support.limits import MOST_CLIQUES
from homophily.support.options import choice, number, random_generator, whole
from homophily.support.wording import counted


class CliqueModel:
    """A random network made of independent cliques, with a homophily for each clique size (Rizi et al., section II).

    Each size's compositions follow `max_entropy`, and their seats go to random members of the groups.

    Args:
        shares: Each group's share of the nodes: a list, for groups 0, 1, ..., or a dict by label.
        homophily: h_c by clique size, or one number for all sizes.
        degree: By clique size, the mean number of ties per node that those cliques give.
        base: See `max_entropy`.

    Attributes:
        groups: The groups' labels, in the order of `shares` and of the rows of a matrix of chances.

    Raises:
        InputError: A homophily is infeasible. The message gives the feasible range.

    Examples:
        >>> model = CliqueModel(shares=[0.6, 0.4], homophily={2: 0.1, 6: 0.5}, degree={2: 3.0, 6: 3.0})
        >>> round(model.overall_homophily, 6)
        0.3
    """

    def __init__(
        self,
        *,
        shares: Any,
        homophily: Mapping[int, float] | float,
        degree: Mapping[int, float],
        base: str = "uniform",
    ) -> None:
        base = choice(base, "base", BASES)
        self.base = base
        self.shares, self.groups = read_shares(shares)
        self.degree = _by_size(degree, "degree", 0)
        each = homophily if isinstance(homophily, Mapping | pd.Series) else dict.fromkeys(self.degree, homophily)
        self.homophily = _by_size(each, "homophily", -np.inf)
        if list(self.homophily) != list(self.degree):
            raise InputError(f"`homophily` has the sizes {list(self.homophily)}, but `degree` has {list(self.degree)}.")
        self._seats = dict.fromkeys(self.degree, self.shares)
        self._laws = {size: self.law(size, value) for size, value in self.homophily.items()}

    @classmethod
    def fit(
        cls,
        network: Any,
        *,
        group: str,
        max_size: int | None = None,
        base: str = "uniform",
        nodes: Any = None,
        layout: str = "ties",
        step: float | None = None,
        missing: Sequence[Any] | None = None,
        merge: Merge = None,
        max_cliques: float = MOST_CLIQUES,
    ) -> CliqueModel:
        """The model with a network's group shares, mean degree and, for each size, maximum-likelihood compositions.

        So it keeps each size's share of same-group pairs, and each group's share of that size's seats. A tie that
        several cliques hold is divided equally among them to find `degree`. Labelled nodes without ties count, as the
        model makes such nodes too; where there are any, `homophily` is on other shares than in `clique_homophily`.

        Args:
            network: As for `clique_homophily`, and so are the options after `base`.
            group: A column of the nodes.
            max_size: Leave out larger cliques, with their ties.
            base: See `max_entropy`.
        """
        from homophily.cliques.counting.by_size import layers_of

        base = choice(base, "base", BASES)
        largest = np.inf if max_size is None else whole(max_size, "max_size", 2)
        people = read_people(network, nodes, layout, missing)
        variable, *others = read_variables(people, group, merge)
        if others:
            raise InputError("A clique model has one variable. To cross several, join them into one column.")
        source = clique_source(people, variable.codes >= 0, variable.name, step, max_cliques)
        tied = require_mixing(source, variable, people.source).sum()
        members = np.bincount(variable.codes[variable.codes >= 0], minlength=len(variable.labels))
        if tied < members.sum():
            note(f"The model's shares and degrees count {counted(members.sum() - tied, 'node')} without ties too.")
        with progress(f"Cliques of {people.source}", 1) as advance:
            sums, ties = layers_of(source, variable.codes, len(members), advance)
        sizes = [size for size in np.flatnonzero(sums.cliques).tolist() if size <= largest]
        if not sizes:
            raise UndefinedError(f"{people.source} has no maximal cliques of {largest} or fewer. Raise max_size.")
        if sums.cliques[sizes[-1] + 1 :].any():
            note(f"Left out cliques of more than {largest}, and {1 - ties[sizes].sum() / ties.sum():.1%} of the ties.")

        model, occurs = cls.__new__(cls), members > 0
        model.base, model.groups, model.shares = (
            base,
            pd.Index(variable.labels[occurs]),
            members[occurs] / members.sum(),
        )
        model.degree = {size: float(2 * ties[size] / members.sum()) for size in sizes}
        same = {size: sums.same_pairs[size] / (sums.cliques[size] * pairs_among(size)) for size in sizes}
        model.homophily = {size: float(coleman(same[size], model.shares)) for size in sizes}
        model._seats = {size: sums.seats[size, occurs] / sums.seats[size].sum() for size in sizes}
        model._laws = {size: model.law(size, value) for size, value in model.homophily.items()}
        return model

    def law(self, size: int, homophily: float) -> Law:
        """The distribution of compositions that this model's cliques of a size would have at some homophily."""
        return fit_law(size, self._seats[size], same_share(homophily, self.shares), self.base)

    def layers(self, laws: Mapping[int, Law] | None = None) -> list[Layer]:
        """The model as the numerical code takes it, perhaps with other `laws` for some sizes."""
        chosen = self._laws | dict(laws or {})
        return [Layer(size, degree, chosen[size]) for size, degree in self.degree.items() if degree > 0]

    def roles(self) -> RoleModel:
        """The model as people who hold seats, and cliques that offer them."""
        return poisson_roles(self.shares, self.layers(), [np.ones(1)] * len(self.shares))

    @property
    def weights(self) -> Floats:
        """alpha_c of equation (5): each size's share of the ties, in order of size."""
        degrees = np.array(list(self.degree.values()))
        return degrees / (degrees.sum() or np.nan)

    @property
    def overall_homophily(self) -> float:
        """The Coleman index of the whole network: the sum of alpha_c h_c, equation (4)."""
        return float(self.weights @ list(self.homophily.values()))

    def table(self) -> pd.DataFrame:
        """The parameters, in a row per size: `size`, `homophily`, `degree` and `weight`."""
        columns = {"size": self.degree, "homophily": self.homophily.values(), "degree": self.degree.values()}
        return pd.DataFrame({name: list(column) for name, column in columns.items()}).assign(weight=self.weights)

    def sample(self, nodes: int, *, rng: Seed = None) -> Network:
        """Generate a network. Its `edge_table`, `to_networkx` and `to_igraph` hand it on.

        Args:
            nodes: The number of nodes. They have the columns `id` and `group`.
            rng: The seed.
        """
        count = whole(nodes, "The number of nodes", 1)
        edges, codes = generate(count, self.shares, self.layers(), random_generator(rng))
        numbered = isinstance(self.groups, pd.RangeIndex)
        group = codes if numbered else pd.Categorical.from_codes(codes, self.groups.to_flat_index(), ordered=True)
        return Network.from_rows(edges, pd.DataFrame({"id": np.arange(count), "group": group}))

    def __repr__(self) -> str:
        def short(values: Mapping[Any, float]) -> str:
            return "{" + ", ".join(f"{key!r}: {value:.4g}" for key, value in values.items()) + "}"

        shares = dict(zip(self.groups, self.shares, strict=True))
        return f"<CliqueModel shares={short(shares)}, homophily={short(self.homophily)}, degree={short(self.degree)}>"


def _by_size(values: Any, name: str, low: float) -> dict[int, float]:
    if not isinstance(values, Mapping | pd.Series) or not len(values):
        raise InputError(f"`{name}` must map clique sizes to numbers, as in {{2: 0.5, 6: 0.5}}, not {values!r}.")
    sized = {whole(size, "A clique size", 2): value for size, value in values.items()}
    return {size: number(sized[size], f"The {name} of size {size}", low) for size in sorted(sized)}


def require_model(model: Any) -> None:
    """Refuse what is no model."""
    if not isinstance(model, CliqueModel):
        raise InputError(
            f"The theory needs a CliqueModel, not a {type(model).__name__}. Fit one to a network with CliqueModel.fit, "
            "or simulate on the network with percolate."
        )
