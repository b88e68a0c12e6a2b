"""A factor's variables and interactions, matched to the groups and regions of some places."""

import numpy as np

from homophily.inference.model.distances import Factor, Variable
from homophily.inference.model.options import LOCAL, ModelOptions
from homophily.inference.space.observed import Places
from homophily.measures.core.kernels import nearest
from homophily.support.arrays import Floats

NEIGHBOURS = 10


def describe_factor(places: Places, options: ModelOptions, names: tuple[str, ...]) -> tuple[Factor, tuple[str, ...]]:
    """The factor of these variables, and the name of each of its parameters."""
    labels = {name: list(places.labels(name)) for name in names}
    variables = tuple(_variable(labels[name], options.prior_of(name)) for name in names)
    personal = [(name, by) for name, by in options.modifiers if name in names and by in names]
    regional = _regional(options, names)
    factor = Factor(
        variables,
        tuple((names.index(name), names.index(by)) for name, by in personal),
        tuple(names.index(name) for name, _ in regional),
    )
    titles = [f"{name}: {title}" for name, v in zip(names, variables, strict=True) for title in v.titles(labels[name])]
    titles += [f"{name} scale: {by} = {label}" for name, by in personal for label in labels[by]]
    return factor, (*titles, *(f"{name} scale: {by}" for name, by in regional))


def regional_properties(places: Places, options: ModelOptions, names: tuple[str, ...]) -> Floats:
    """[regions, modulated], between 0 and 1: what scales the distances of the factor of these variables."""
    properties = [_regional_property(places, *pair) for pair in _regional(options, names)]
    return np.reshape(properties, (-1, len(places.regions))).T


def _regional(options: ModelOptions, names: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(name, by) for name, by in options.modifiers if name in names and by not in names]


def _variable(labels: list[str], prior: str | tuple[str, ...]) -> Variable:
    if isinstance(prior, tuple):
        return Variable(len(labels), "ordinal", tuple(prior.index(label) for label in labels))
    return Variable(len(labels), "homophilous" if prior == "homophilous" else "agnostic")


def _regional_property(places: Places, variable: str, modifier: str) -> Floats:
    """The share of a two-group variable's second group, or the rank of a local index."""
    if modifier not in LOCAL:
        return places.shares([modifier])[:, 1]
    counts = places.margin(places.users, [variable])
    own = _shares(counts)
    if modifier == "local_share":
        score = np.square(own - _shares(counts.sum(axis=0))).sum(axis=1)
    else:
        near = nearest(places.points, NEIGHBOURS)
        pooled, weight = _shares(counts[near].sum(axis=1)), _shares(counts.sum(axis=1)[near])
        apart = (weight * np.square(own[near] - pooled[:, None]).sum(axis=2)).sum(axis=1)
        score = apart / np.maximum(1 - np.square(pooled).sum(axis=1), 1e-12)
    return np.searchsorted(np.sort(score), score) / max(len(score) - 1, 1)


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)
