"""A survey of a made-up society, in which a weighted sample of people name some of their friends."""

import numpy as np
import pandas as pd

from homophily.support.arrays import Floats, Ints
from homophily.support.random_fields import independent

MEAN_CONTACTS = 5.0
"""Named by someone with the average number of friends."""
INCLUSION_SD = 0.25
"""Of the log chance of being asked."""


def draw_survey(
    ids: list[str],
    labels: dict[str, list[str]],
    people: Floats,
    factors: list[list[int]],
    ends: list[Floats],
    respondents: int,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row for each contact, drawn from the true ties of the respondent's region and groups.

    `people` is [regions, groups of each variable...], and `ends` has each factor's tie ends [regions, groups, groups].
    Given a respondent, factors are independent.
    """
    (region, *ego), weight = _sample(people, respondents, rng)
    sizes = people.shape[1:]
    friends = (ends[0].sum(axis=(1, 2)) / people.reshape(len(ids), -1).sum(axis=1))[region]
    relative, exposures = friends / (ends[0].sum() / people.sum()), []
    for factor, found in zip(factors, ends, strict=True):
        group = np.ravel_multi_index([ego[v] for v in factor], [sizes[v] for v in factor])
        peers = np.einsum(people, range(people.ndim), [0, *(v + 1 for v in factor)]).reshape(len(ids), -1)
        ties = found[region, group]
        relative *= ties.sum(axis=1) / peers[region, group] / friends
        exposures.append(ties / ties.sum(axis=1, keepdims=True))

    asked = np.repeat(np.arange(respondents), rng.poisson(MEAN_CONTACTS * relative))
    alter: dict[int, Ints] = {}
    for factor, exposure in zip(factors, exposures, strict=True):
        group = (rng.random((len(asked), 1)) > exposure.cumsum(axis=1)[asked, :-1]).sum(axis=1)
        alter.update(zip(factor, np.unravel_index(group, [sizes[v] for v in factor]), strict=True))
    columns = {"respondent": asked + 1, "weight": weight[asked], "region": pd.array(ids, "str").take(region[asked])}
    for v, (variable, names) in enumerate(labels.items()):
        columns[f"ego_{variable}"] = pd.array(names, "str").take(ego[v][asked])
        columns[f"alter_{variable}"] = pd.array(names, "str").take(alter[v])
    return pd.DataFrame(columns)


def _sample(people: Floats, respondents: int, rng: np.random.Generator) -> tuple[tuple[Ints, ...], Floats]:
    """Each respondent's place on each axis of `people`, and the number of people that they stand for.

    The chance of being asked depends on region and groups, so an analysis that ignores the weights is biased.
    """
    sd = INCLUSION_SD / np.sqrt(people.ndim)
    chance = independent([rng.lognormal(0, sd, (1, size)) for size in people.shape]).ravel()
    expected = people.ravel() * chance
    cells = rng.choice(people.size, respondents, p=expected / expected.sum())
    return np.unravel_index(cells, people.shape), expected.sum() / (respondents * chance[cells])
