"""The clique network model: its parameters, its fit to a network, and its generator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from homophily.cliques.index import coleman, pairs_among, same_share
from homophily.cliques.laws.generator import Layer, generate, require_room
from homophily.cliques.laws.one_attribute import BASES, fit_law
from homophily.cliques.laws.roles import Cliques, RoleModel, alike_pairs, poisson_roles, tilted
from homophily.cliques.parameters import read_activity, read_by_size, read_compositions
from homophily.cliques.reading import (
    Merge,
    NodeLabels,
    clique_source,
    read_people,
    read_shares,
    read_variables,
    require_mixing,
)
from homophily.data.networks.network import Network
from homophily.data.networks.nodes import People
from homophily.support.arrays import Floats, Ints, Seed
from homophily.support.errors import ConvergenceError, InputError, UndefinedError
from homophily.support.feedback import note, progress
from homophily.support.limits import MOST_CLIQUES
from homophily.support.options import choice, flag, random_generator, whole
from homophily.support.wording import counted


class CliqueModel:
    """A random network made of independent cliques, with a homophily for each clique size (Rizi et al., section II).

    By default each size's compositions follow `max_entropy`, and their seats go to random members of the groups, which
    is the paper's model. `CliqueModel.fit` gives one that also has a network's degrees.

    Args:
        shares: Each group's share of the nodes: a list, for groups 0, 1, ..., or a dict by label.
        degree: By clique size, the mean number of ties per node that those cliques give.
        homophily: h_c by clique size, or one number for all sizes that have no `compositions`.
        compositions: By clique size, any law in place of a homophily: a dict from each group's number of members to
            the probability, such as `{3: {(3, 0): 0.5, (1, 2): 0.5}}`. Or a table from `clique_compositions`.
        activity: Numbers, such as a real network's degrees, of which each node has one. Its expected degree is in
            proportion to that number, within its group. A dict gives each group its own.
        base: See `max_entropy`.

    Attributes:
        groups: The groups' labels, in the order of `shares` and of the rows of a matrix of chances.
        degree_corrected: Whether the members of a group can differ in their expected degree.
        fitted_to: The ties that `fit` was given, each pair once; None for a model that was built by hand.

    Raises:
        InputError: A homophily is infeasible. The message gives the feasible range.

    Examples:
        >>> model = CliqueModel(shares=[0.6, 0.4], homophily={2: 0.1, 6: 0.5}, degree={2: 3.0, 6: 3.0})
        >>> round(model.overall_homophily, 6)
        0.3
    """

    _roles: RoleModel | None = None
    """The model, unless it is the paper's: that needs no list of compositions."""
    fitted_to: Network | None = None

    def __init__(
        self,
        *,
        shares: Any,
        degree: Mapping[int, float],
        homophily: Mapping[int, float] | float | None = None,
        compositions: Any = None,
        activity: Any = None,
        base: str = "uniform",
    ) -> None:
        self.base, self.degree_corrected = choice(base, "base", BASES), activity is not None
        self.shares, self.groups = read_shares(shares)
        self.degree = read_by_size(degree, "degree", 0)
        given = read_compositions(compositions, self.groups, self.shares, list(self.degree))
        others = [size for size in self.degree if size not in given]
        if others and homophily is None:
            raise InputError(f"The cliques of sizes {others} need a `homophily`, or `compositions`.")
        if not others and homophily is not None:
            raise InputError("Every size has `compositions`, which decide its homophily. Leave out `homophily`.")
        each = homophily if isinstance(homophily, Mapping | pd.Series) else dict.fromkeys(others, homophily)
        wanted = read_by_size(each, "homophily", -np.inf) if others else {}
        if list(wanted) != others:
            without = " without `compositions`" * bool(given)
            raise InputError(f"`homophily` has the sizes {list(wanted)}, but `degree` has {others}{without}.")
        self._seats = dict.fromkeys(others, self.shares)
        self._laws = {size: self.law(size, value) for size, value in wanted.items()}
        for size, (members, chances) in given.items():
            wanted[size] = float(coleman(chances @ pairs_among(members).sum(axis=1) / pairs_among(size), self.shares))
        self.homophily = dict(sorted(wanted.items()))
        if given or self.degree_corrected:
            laws = given | {size: law.support() for size, law in self._laws.items()}
            self._roles = self._poisson_roles(laws, activity)

    @classmethod
    def fit(
        cls,
        network: Any,
        *,
        group: str,
        degree_corrected: bool = True,
        max_size: int | None = None,
        base: str = "uniform",
        nodes: Any = None,
        layout: str = "ties",
        step: float | None = None,
        missing: Sequence[Any] | None = None,
        merge: Merge = None,
        max_cliques: float = MOST_CLIQUES,
    ) -> CliqueModel:
        """The model of a network, by default corrected for degree (Karrer and Newman 2010).

        The ties are divided into cliques that share none. Everybody keeps their number of cliques of each size, and so
        their degree. Each clique keeps the group, the community and the rough degree of the person in each seat. The
        rest is random. `degree` and `homophily` describe these cliques, which are not the maximal ones. People without
        a label stay in the model.

        Args:
            network: As for `clique_homophily`, and so are the options after `base`.
            group: A column of the nodes.
            degree_corrected: False gives the paper's model of the labelled people. It has their group shares and mean
                degree and, for each size of maximal clique, maximum-likelihood compositions. A tie that several cliques
                hold is divided equally among them to find `degree`.
            max_size: Break larger cliques into smaller ones. The paper's model leaves them out, with their ties.
            base: For the paper's model, see `max_entropy`.
        """
        model = cls.__new__(cls)
        model.base, model.degree_corrected = choice(base, "base", BASES), flag(degree_corrected, "degree_corrected")
        people = read_people(network, nodes, layout, missing)
        largest = len(people.nodes) if max_size is None else whole(max_size, "max_size", 2)
        variable, *others = read_variables(people, group, merge)
        if others:
            raise InputError("A clique model has one variable. To cross several, join them into one column.")
        labelled = variable.codes >= 0
        members = np.bincount(variable.codes[labelled], minlength=len(variable.labels))
        occurs = members > 0
        model.groups, model.shares = pd.Index(variable.labels[occurs]), members[occurs] / members.sum()
        codes = np.append(np.cumsum(occurs) - 1, -1)[variable.codes]
        variable = NodeLabels(variable.name, codes, variable.labels[occurs])
        present = labelled | model.degree_corrected
        source = clique_source(people, present, variable.name, step, max_cliques)
        ties = (np.cumsum(present) - 1)[source.ties()]
        model.fitted_to = Network.from_rows(ties, pd.DataFrame({"id": np.flatnonzero(present)}))
        if model.degree_corrected:
            model._fit_roles(ties, variable, largest, people.source)
        else:
            model._fit_laws(source, variable, largest, people)
        return model

    def _fit_roles(self, ties: Ints, variable: NodeLabels, largest: int, where: str) -> None:
        from homophily.cliques.laws.degree_correction import fit_roles

        groups, tied = len(self.groups), np.bincount(ties.ravel(), minlength=len(variable.codes)) > 0
        if np.count_nonzero(np.bincount(variable.codes[tied] + 1)[1:]) < 2:
            raise UndefinedError(
                f"In {where}, fewer than two groups of {variable.name!r} have ties. Homophily needs two groups."
            )
        if self.base != "uniform":
            note("`base` shapes only the paper's model. Ask for that with degree_corrected=False.")
        if unlabelled := np.count_nonzero(variable.codes < 0):
            note(f"{where}: the model keeps {counted(unlabelled, 'node')} without a label in {variable.name!r}.")
        self._roles = fit_roles(ties, np.where(variable.codes < 0, groups, variable.codes), largest)
        self.degree, self.homophily = {}, {}
        for layer in self._roles.layers:
            alike, pairs = (layer.density @ each for each in alike_pairs(layer, self._roles.role_groups, groups))
            self.degree[layer.size] = float(layer.density.sum() * 2 * pairs_among(layer.size))
            self.homophily[layer.size] = float(coleman(alike / (pairs or np.nan), self.shares))

    def _fit_laws(self, source: Any, variable: NodeLabels, largest: int, people: People) -> None:
        from homophily.cliques.counting.by_size import layers_of

        labelled, tied = np.count_nonzero(variable.codes >= 0), require_mixing(source, variable, people.source).sum()
        if tied < labelled:
            note(f"The model's shares and degrees count {counted(labelled - tied, 'node')} without ties too.")
        with progress(f"Cliques of {people.source}", 1) as advance:
            sums, ties = layers_of(source, variable.codes, len(self.groups), advance)
        sizes = [size for size in np.flatnonzero(sums.cliques).tolist() if size <= largest]
        if not sizes:
            raise UndefinedError(f"{people.source} has no maximal cliques of {largest} or fewer. Raise max_size.")
        if sums.cliques[sizes[-1] + 1 :].any():
            note(f"Left out cliques of more than {largest}, and {1 - ties[sizes].sum() / ties.sum():.1%} of the ties.")
        self.degree = {size: float(2 * ties[size] / labelled) for size in sizes}
        same = {size: sums.same_pairs[size] / (sums.cliques[size] * pairs_among(size)) for size in sizes}
        self.homophily = {size: float(coleman(same[size], self.shares)) for size in sizes}
        self._seats = {size: sums.seats[size] / sums.seats[size].sum() for size in sizes}
        self._laws = {size: self.law(size, value) for size, value in self.homophily.items()}

    def _poisson_roles(self, laws: Mapping[int, tuple[Ints, Floats]], activity: Any) -> RoleModel:
        """From each size's compositions and their chances."""
        densities = {size: degree / (2 * pairs_among(size)) for size, degree in self.degree.items() if degree > 0}
        layers = [(laws[size][0], density * laws[size][1]) for size, density in densities.items()]
        return poisson_roles(self.shares, layers, read_activity(activity, self.groups))

    @property
    def is_papers(self) -> bool:
        """Whether this is the paper's model, which `shares`, `homophily` and `degree` describe."""
        return self._roles is None

    def law(self, size: int, homophily: float) -> Any:
        """What this model's cliques of a size would be at some homophily, for `layers`."""
        same = same_share(homophily, self.shares)
        if self._roles is None:
            return fit_law(size, self._seats[size], same, self.base)
        own = [layer for layer in self._roles.layers if layer.size == size]
        try:
            return tilted(own[0], self._roles.role_groups, len(self.groups), same) if own else None
        except ConvergenceError:
            raise InputError(
                f"A homophily of {homophily:g} is infeasible for this model's cliques of {size}."
            ) from None

    def layers(self, laws: Mapping[int, Any] | None = None) -> list[Any]:
        """The cliques of each size as the numerical code takes them, perhaps with other `laws` for some sizes."""
        if self._roles is not None:
            return [(laws or {}).get(layer.size, layer) for layer in self._roles.layers]
        chosen = self._laws | dict(laws or {})
        return [Layer(size, degree, chosen[size]) for size, degree in self.degree.items() if degree > 0]

    def roles(self, layers: Sequence[Cliques] | None = None) -> RoleModel:
        """The model as people who hold seats and cliques that offer them, perhaps with other `layers`."""
        roles = self._roles or self._poisson_roles({size: law.support() for size, law in self._laws.items()}, None)
        return roles if layers is None else replace(roles, layers=layers)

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
        require_room(count, sum(self.degree.values()))
        if self._roles is None:
            edges, codes = generate(count, self.shares, self.layers(), random_generator(rng))
        else:
            from homophily.cliques.laws.matching import match_seats

            edges, codes = match_seats(count, self._roles, random_generator(rng))
            codes[codes == len(self.groups)] = -1
        numbered = isinstance(self.groups, pd.RangeIndex)
        group = codes if numbered else pd.Categorical.from_codes(codes, self.groups.to_flat_index(), ordered=True)
        return Network.from_rows(edges, pd.DataFrame({"id": np.arange(count), "group": group}))

    def __repr__(self) -> str:
        def short(values: Mapping[Any, float]) -> str:
            return "{" + ", ".join(f"{key!r}: {value:.4g}" for key, value in values.items()) + "}"

        shares = dict(zip(self.groups, self.shares, strict=True))
        values = f"shares={short(shares)}, homophily={short(self.homophily)}, degree={short(self.degree)}"
        return f"<CliqueModel {'corrected for degree, ' * self.degree_corrected}{values}>"


def require_model(model: Any) -> None:
    """Refuse what is no model."""
    if not isinstance(model, CliqueModel):
        raise InputError(
            f"The theory needs a CliqueModel, not a {type(model).__name__}. Fit one to a network with CliqueModel.fit, "
            "or simulate on the network with percolate."
        )
