"""The people among whom an outbreak is simulated: their ties or timed contacts, their groups, and who is vaccinated."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from homophily.cliques.model import CliqueModel
from homophily.cliques.reading import read_people
from homophily.data.networks.groups import Contacts
from homophily.data.networks.network import Network
from homophily.percolation.on_network import read_groups
from homophily.percolation.simulation.arcs import Arcs, Types
from homophily.percolation.simulation.reach import large_cores
from homophily.support.arrays import Floats, Ints
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import note
from homophily.support.options import choice
from homophily.support.wording import counted


@dataclass(frozen=True)
class Hosts:
    """Everybody in a network or a record of contacts. People without a label catch and pass on the infection too.

    Attributes:
        people: The network or the contacts.
        codes: [n] Each person's place in `labels`, or the place after the last if they have no label.
        labels: The groups.
    """

    people: Network | Contacts
    codes: Ints
    labels: list[Any]

    @classmethod
    def read(
        cls, data: Any, group: str | None, *, nodes: Any = None, layout: str = "ties", missing: Any = None
    ) -> Hosts:
        """From the options of the public functions. Hosts that are read already stay as they are."""
        if isinstance(data, Hosts):
            return data
        if isinstance(data, CliqueModel):
            raise InputError("This simulates on a network. Draw one from the model, as with model.sample(100_000).")
        people = read_people(data, nodes, choice(layout, "layout", ("ties", "contacts")), missing)
        if not isinstance(people, Network | Contacts):
            raise InputError(f"An outbreak needs ties or timed contacts, and {people.source} lists groups.")
        if not len(people.edges):
            raise UndefinedError(f"{people.source} has no ties to pass an infection on.")
        codes, labels = read_groups(people, group)
        if labels and (unlabelled := np.count_nonzero(codes == len(labels))):
            note(
                f"{people.source} has {counted(unlabelled, 'node')} without a label. They catch and pass on the "
                "infection like the rest, and count in the result for everybody."
            )
        if isinstance(people, Network) and people.directed:
            note(f"{people.source} is directed: an infection passes only from a tie's first end to its second.")
        return cls(people, codes, labels)

    @property
    def is_timed(self) -> bool:
        """Whether the contacts have an order in time."""
        return isinstance(self.people, Contacts)

    @cached_property
    def arcs(self) -> Arcs:
        """The ties of a static network."""
        if not isinstance(self.people, Network):
            raise InputError(
                f"This needs a static network. For the timed contacts of {self.people.source}, see outbreak."
            )
        return Arcs.of(self.people.edges, len(self.codes), self.people.weights, self.people.directed)

    @cached_property
    def members(self) -> list[Ints]:
        """The people of each group, and last those without a label."""
        sizes = np.bincount(self.codes, minlength=len(self.labels) + 1)
        return np.split(np.argsort(self.codes, kind="stable"), sizes.cumsum()[:-1])

    def require_core(self) -> None:
        """A final size is that of the outbreak in a network's core: many people who can all reach each other."""
        cores, source = large_cores(self.arcs), self.people.source
        if not cores and isinstance(self.people, Network) and self.people.directed:
            raise UndefinedError(
                f"Few people in {source} can reach each other along its directed ties, so the size of an outbreak "
                "depends on where it starts. Use `outbreak`, or read the ties as undirected."
            )
        if cores > 1:
            note(f"{source} has {cores} large parts that cannot all infect each other. The outbreak starts in one.")

    def vaccinate(self, coverage: Floats) -> tuple[Types, Ints]:
        """Random members of each group, to the nearest whole number, and the people [group + 1, status] that makes."""
        sizes = np.array([len(members) for members in self.members])
        # Rounding the running total keeps the doses of many small groups from all being rounded one way.
        doses = np.diff(np.floor(np.cumsum(coverage * sizes) + 0.5), prepend=0).astype(int)
        everybody = (doses == sizes)[self.codes]
        lotteries = [
            (own, count) for own, count in zip(self.members, doses.tolist(), strict=True) if 0 < count < len(own)
        ]
        return Types(everybody, lotteries), np.column_stack([sizes - doses, doses])
