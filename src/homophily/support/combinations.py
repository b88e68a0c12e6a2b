"""The combinations of several columns of codes, and their labels. It needs no pandas, so array code may use it."""

from collections.abc import Sequence

import numpy as np

from homophily.support.arrays import Ints, Labels


def combined(columns: Sequence[Ints], size: int) -> tuple[Ints, Ints]:
    """The rank of each of `size` rows among the distinct rows of some columns of codes, and one row for each rank."""
    codes: Ints = np.zeros(size, dtype=np.intp)
    count = 1
    for column in columns:
        levels = int(column.max(initial=0)) + 1
        codes, count = codes * levels + column, count * levels
        if count > 4 * size + 1000:
            distinct, codes = np.unique(codes, return_inverse=True)
            count = len(distinct)
    row = np.full(count, -1)
    row[codes] = np.arange(size)
    return (np.cumsum(row >= 0) - 1).take(codes), row[row >= 0]


def crossed_labels(coded: Sequence[tuple[Ints, Labels]]) -> tuple[Ints, Labels]:
    """From the codes and labels of some columns, those of the combinations that occur, such as `Ohio x Cedar`."""
    codes, one = combined([codes for codes, _ in coded], len(coded[0][0]))
    first, *others = (labels[own[one]] for own, labels in coded)
    return codes, sum((" x " + more for more in others), start=first)
