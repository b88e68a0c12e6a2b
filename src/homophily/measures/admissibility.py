"""`admissibility`: whether the reference models are possible networks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from homophily.measures.core import variants
from homophily.measures.core.sigma import Kind
from homophily.measures.results.frames import Block, assemble, block_of, texts
from homophily.measures.results.requests import refusing_undefined
from homophily.measures.sources.selection import Needs, Selection, Subject
from homophily.measures.sources.subjects import subjects
from homophily.support.options import Names

_UNKNOWN: Block = {"largest_probability": np.nan, "admissible": None}


def admissibility(
    source: Any,
    *,
    region: Names = None,
    group: Names = None,
    joint: bool = False,
    by: Names = None,
    kind: Names = None,
    regions: Any = None,
    max_unmatched: float = 0.02,
    resample: str = "people",
) -> pd.DataFrame:
    """Check that each kind's model and its two references need no probability above 1.

    These are Remarks 1.2 and 1.4 of the geo paper. Where `isolation` is inadmissible, as when a group has fewer
    members than they have contacts, no simple network with these degrees reaches S = 1.

    The options that are not listed below select the data, as in `segregation`.

    Args:
        source: A `Network`, `BlockModel`, or a fit or study.

    Returns:
        For each variable, kind, `space` and `model` (the kind's own `model`, `random_mixing` or `isolation`), its
        `largest_probability` and whether that is `admissible`. The `full` space is checked for a block model, and
        otherwise only for the `residential` model itself.
    """
    selection = Selection.of(locals())
    units = refusing_undefined(subjects(source, selection, Needs()), selection)
    return assemble(
        [block for unit in units for kind in unit.source.chosen_kinds(selection.kind) for block in _blocks(unit, kind)]
    )


def _blocks(subject: Subject, kind: Kind) -> Iterator[Block]:
    source = subject.source
    source.require_density("Admissibility")
    if reason := subject.undefined or source.why_unidentified(kind):
        yield block_of(subject, kind, {}, _UNKNOWN, reason)
        return
    sigma = source.sigma(kind)
    spaces = {"egocentric": variants.largest_probabilities(variants.from_sigma(sigma, "egocentric"))}
    if source.has_cell_pairs:
        spaces["full"] = variants.largest_probabilities(variants.from_cell_pairs(*source.cell_pairs(kind)))
    elif kind == "residential":
        sizes = sigma.people.sum(-1)
        spaces["full"] = {"model": float(sigma.density / sizes[sizes > 0].min())}
    reason = source.why_undetermined(kind)
    for space, largest in spaces.items():
        highest = np.array(list(largest.values()))
        values = _UNKNOWN if reason else {"largest_probability": highest, "admissible": highest <= 1 + 1e-9}
        yield block_of(subject, kind, {"space": space, "model": texts(largest)}, values, reason or "")
