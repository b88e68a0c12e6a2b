"""`admissibility`: whether the reference models are possible networks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from homophily.api._measures.frames import Block, assemble, block_of, texts
from homophily.api._measures.results import chosen_kinds, refusing_undefined
from homophily.api._measures.selection import Needs, Selection, Subject
from homophily.api._measures.subjects import subjects
from homophily.api._measures.variants import full_space
from homophily.measures import variants
from homophily.measures.sigma import Kind
from homophily.measures.sources import Modelled, Places
from homophily.support.errors import InputError


def admissibility(source: Any, **data: Any) -> pd.DataFrame:
    """Check that each kind's model and its two references need no probability above 1.

    These are Remarks 1.2 and 1.4 of the geo paper. Where `isolation` is inadmissible, as when a group has fewer
    members than they have contacts, no simple network with these degrees reaches S = 1.

    Args:
        source: A `Network`, `BlockModel`, or a fit or study.
        **data: `region`, `group`, `by`, `kind` and the other options of `segregation` that select the data.

    Returns:
        For each variable, kind, `space` and `model` (the kind's own `model`, `random_mixing` or `isolation`), its
        `largest_probability` and whether that is `admissible`. The `full` space is checked for a block model, and
        otherwise only for the `residential` model itself.
    """
    selection = Selection(**data)
    units = refusing_undefined(subjects(source, selection, Needs()), selection)
    return assemble(
        [block for unit in units for kind in chosen_kinds(unit, selection) for block in _blocks(unit, kind)]
    )


def _blocks(subject: Subject, kind: Kind) -> Iterator[Block]:
    source = subject.source
    if isinstance(source, Places):
        raise InputError("Admissibility depends on the density of ties, which a table lacks.")
    if reason := subject.undefined or source.why_unidentified(kind):
        yield block_of(subject, kind, {}, {"largest_probability": np.nan, "admissible": texts([None])}, reason)
        return
    sigma = source.sigma(kind)
    spaces = {"egocentric": variants.largest_probabilities(variants.from_sigma(sigma, "egocentric"))}
    if isinstance(source, Modelled):
        spaces["full"] = variants.largest_probabilities(full_space(subject, kind))
    elif kind == "residential":
        sizes = sigma.people.sum(-1)
        spaces["full"] = {"model": float(sigma.density / sizes[sizes > 0].min())}
    for space, largest in spaces.items():
        highest = np.array(list(largest.values()))
        values = {"largest_probability": highest, "admissible": highest <= 1 + 1e-9}
        yield block_of(subject, kind, {"space": space, "model": texts(largest)}, values)
