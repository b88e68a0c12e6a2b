"""Names for the array types that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]
type Labels = NDArray[Any]
"""A one-dimensional object array of `str`."""
type Seed = int | np.random.Generator | None
"""What an `rng` argument takes."""
