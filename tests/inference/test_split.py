"""The split of observed ties over groups, against a loop over every pair of regions and of groups."""

from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from homophily.inference.individual import split


@st.composite
def worlds(draw):
    """Propensities, shares and wholes of one or two factors, and symmetric tie ends with gaps."""
    regions, sizes = draw(st.integers(1, 5)), draw(st.lists(st.integers(2, 3), min_size=1, max_size=2))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    propensities = [rng.lognormal(size=(regions, size, size)) for size in sizes]
    shares = [rng.dirichlet(np.ones(size), regions) for size in sizes]
    ends = rng.lognormal(size=(regions, regions)) * (rng.random((regions, regions)) < 0.6)
    return propensities, shares, [rng.dirichlet(np.ones(size)) for size in sizes], ends + ends.T


LAYOUTS = st.sampled_from([split.dense_blocks, lambda ends: split.sparse_blocks(csr_array(ends))])


def in_blocks(world, layout):
    with patch.object(split, "ROWS_PER_BLOCK", 2):
        return split.split_volumes(*world[:3], layout(world[3]))


def by_loop(propensities, shares, wholes, ends):
    results = [np.zeros((3, *own.shape)) for own in propensities]
    for r, s in np.ndindex(ends.shape):
        actual, evened = ([np.zeros(own.shape[1:]) for own in propensities] for _ in range(2))
        for f, (own, share, whole) in enumerate(zip(propensities, shares, wholes, strict=True)):
            for a, b in np.ndindex(own.shape[1:]):
                chance = own[r, a, b] * own[s, b, a]
                actual[f][a, b], evened[f][a, b] = share[r, a] * share[s, b] * chance, whole[a] * whole[b] * chance
        neutral = ends[r, s] * np.prod([even.sum() / own.sum() for even, own in zip(evened, actual, strict=True)])
        for result, own, even, share in zip(results, actual, evened, shares, strict=True):
            result[0, r] += ends[r, s] * own / own.sum()
            result[1, r] += neutral * even / even.sum()
            result[2, r] += neutral * np.outer(share[r], share[s])
    return results


@given(worlds(), LAYOUTS)
def test_the_split_matches_a_loop(world, layout):
    for found, expected in zip(in_blocks(world, layout), by_loop(*world), strict=True):
        assert_allclose(found, expected, rtol=1e-4)


@given(worlds(), LAYOUTS)
def test_ties_are_mutual_and_add_up_to_the_volumes(world, layout):
    for found in in_blocks(world, layout):
        total, social, geographical = found.sum(axis=(2, 3))
        assert_allclose(total, world[3].sum(axis=1), rtol=1e-4)
        assert_allclose(social, geographical, rtol=1e-4)
        assert_allclose(found.sum(axis=1), found.sum(axis=1).mT, rtol=1e-4)
