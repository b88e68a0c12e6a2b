"""Inferred ties by ego region, ego group and alter group, with their draws."""

from dataclasses import dataclass

import numpy as np

from homophily.measures.core.sigma import KINDS
from homophily.support.arrays import Floats, Ints

INFERRED = KINDS[:3]
"""The kinds that depend on a fit, in the order of the kind axis of tie ends."""
STEPS_PER_LOG = 4096
"""Draws are kept as whole steps of their log ratio to the estimate: two bytes each, and good to 0.013%."""


@dataclass(frozen=True)
class TieEnds:
    """The tie ends of one variable, or of the combinations of several."""

    ends: Floats
    """[3 kinds, regions, groups, groups]"""
    steps: Ints
    """[draws, 3 kinds, regions, groups, groups]"""

    def draws(self, kind: int) -> Floats:
        """[draws, regions, groups, groups], in single precision."""
        return self.ends[kind].astype(np.float32) * np.exp(self.steps[:, kind] / np.float32(STEPS_PER_LOG))


def log_steps(drawn: Floats, estimate: Floats) -> Ints:
    """Encode a draw for `TieEnds.steps`."""
    tiny = 1e-12 * estimate.max()
    return np.clip(np.rint(STEPS_PER_LOG * np.log((drawn + tiny) / (estimate + tiny))), -32767, 32767).astype(np.int16)
