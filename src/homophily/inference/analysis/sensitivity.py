"""Sensitivity analysis: other assumptions on who uses the platform (geo paper, Extended Data Figs. 2, 3 and 5B)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from homophily.inference.analysis.placebos import shuffled
from homophily.inference.space.observed import Places


def scenarios[P: Places](
    observed: P, variable: str, change: float, rng: np.random.Generator, *, controls: bool
) -> Iterator[tuple[str, P]]:
    """Each scenario's description and inputs. `change` is the share by which usage rates are moved.

    `controls` adds those with shuffled compositions, which only a refit can judge.
    """
    census = observed.people[: len(observed.regions)]
    if not np.array_equal(census, observed.users):
        yield "census counts as exposure", replace(observed, users=census)
    if controls:
        permuted = shuffled(observed, rng)
        yield "opportunities from shuffled compositions", replace(observed, people=permuted.people)
        yield "opportunities and exposure from shuffled compositions", permuted

    counts = observed.margin(observed.users, [variable])
    shares = counts / counts.sum(axis=1, keepdims=True)
    largest, second = np.argsort(-counts.sum(axis=0), kind="stable")[:2]
    labels = observed.labels(variable)

    def scaled(factor: np.ndarray | float) -> P:
        users = observed.users.copy()
        of_group = np.moveaxis(users, 1 + observed.variables.index(variable), 0)[second]
        of_group *= np.reshape(factor, (-1, *[1] * (of_group.ndim - 1)))
        return replace(observed, users=users)

    yield f"usage of {labels[second]} {change:.0%} lower", scaled(1 - change)
    yield f"usage of {labels[second]} {change:.0%} higher", scaled(1 + change)
    rank = np.searchsorted(np.sort(shares[:, largest]), shares[:, largest]) / max(len(shares) - 1, 1) * 2 - 1
    for verb, sign in (("falls", -1), ("rises", 1)):
        yield f"usage of {labels[second]} {verb} with the share of {labels[largest]}", scaled(1 + sign * change * rank)
