"""From a clique model and paths of chances to its branching process and thresholds."""

from collections.abc import Sequence

import numpy as np

from homophily.api._percolation.keep import Path, along, read_keeps
from homophily.api.clique_model import CliqueModel, require_model
from homophily.cliques.generator import Layer
from homophily.percolation.branching import CRITICAL, Branching
from homophily.percolation.crossing import SCAN, first_positive
from homophily.support.arrays import Floats, Ints


def theory_of(model: CliqueModel) -> Branching:
    """The branching process of one model."""
    require_model(model)
    return Branching(model.shares, [model.layers()])


def thresholds(model: CliqueModel, variants: Sequence[Sequence[Layer]], paths: Sequence[Path]) -> Floats:
    """[variant, path] The threshold of each variant of a model's layers along each path."""
    theory = Branching(model.shares, variants)

    def excess(xs: Floats, which: Ints) -> Floats:
        variant, path = np.divmod(which, len(paths))
        keeps = [paths[own](x) for own, x in zip(path.tolist(), xs.tolist(), strict=True)]
        return theory.radius(read_keeps(keeps, model.groups, xs), variant) - CRITICAL

    # The radius rises with every chance, so a path on which none falls crosses 1 once at most.
    rising = [(np.diff(along(path, SCAN, model.groups), axis=0) >= 0).all() for path in paths]
    found = first_positive(excess, len(variants) * len(paths), SCAN[[0, -1]] if all(rising) else SCAN)
    return np.round(found, 10).reshape(len(variants), len(paths))
