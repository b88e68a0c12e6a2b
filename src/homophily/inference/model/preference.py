"""Social preference: how much likelier a tie is for each pair of groups than geography alone makes it, in JAX.

Under the joint model the ratio is (R_joint / R_marginal)^-c1, from the opportunities of both ends (geo paper 4.3.2):

    G_r(a, t) = the people whose joint distance x + q delta(a, b) from a resident (r, a) is at most t
    ratio(r a, s b) = [G_r(a, x + q delta_ab) G_s(b, x + q delta_ab) / (G_r(x) G_s(x))]^(-c1 / 2)

Under the hybrid and distance models it is exp(-Theta), with Theta = 2 c1 q delta, which is what the joint model gives
where compositions and density are uniform.

A pair's ratio is never formed for all pairs of groups. It is interpolated in delta from a few nodes, where it is a
product of one term per end, so that all sums over groups become matrix products.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from homophily.inference.model.distances import Factor
from homophily.inference.model.parameters import FactorParameters
from homophily.inference.space.grid import POINTS, Grid

NODES = 5
FARTHEST = 4.0
"""Social distances level off toward this. Groups hardly mix there, and the nodes could not span a wider range."""
BLUR = 1.4
"""The softness of a ring's edge, in grid steps. Sharper tables show where centroids happen to lie, not people."""
CHUNK = 1024
"""Pairs per step, so that a step's arrays stay in the processor's cache."""
_CHEBYSHEV = np.cos(np.pi * (np.arange(NODES) + 0.5) / NODES).astype(np.float32)
_LAGRANGE = np.linalg.inv(np.vander(_CHEBYSHEV.astype(float))).astype(np.float32)


def full_precision() -> Any:
    """A decorator that keeps a GPU from multiplying single-precision matrices with 10 bits of mantissa."""
    return jax.default_matmul_precision("float32")


@dataclass(frozen=True)
class FactorForm:
    """What is fixed when the code for one factor is compiled."""

    factor: Factor
    joint: bool
    stretched: bool
    """Whether q varies with distance."""


class Residents(NamedTuple):
    """Who lives where, for one factor. Regions are padded to a common size."""

    rings: Array
    """[regions, POINTS, groups]: the people in each ring."""
    shares: Array
    """[regions, groups]: each region's composition of users."""
    average: Array
    """[groups]: the composition of the whole."""
    properties: Array
    """[regions, modulated]: the properties that scale distances, between 0 and 1."""
    grid: Grid
    middle: Array
    """The x at which q is 1."""


class Tables(NamedTuple):
    """One factor at one value of its parameters."""

    weights: Array
    """[regimes, NODES, groups, groups]: how each pair of groups mixes the nodes."""
    nodes: Array
    """[NODES]: the values of delta."""
    reach: Array | None
    """[regions x POINTS, worlds x regimes x groups]: (G + offset)^(-c1 / 2), under the joint model.

    Whole rows of a matrix are by far the quickest to gather, and to scatter in the backward pass."""
    marginal: Array | None
    """[regions x POINTS, 1]: the same with no social distances."""
    decay: Array
    stretch: Array | None


def _counted(grid: Grid, shifts: Array) -> Array:
    """The share of each ring's people within each joint distance, as a smooth function of the shifts q delta.

    [ring, groups, POINTS, regimes, ego groups] from shifts [ring, groups, regimes, ego groups].
    """
    rings = jnp.arange(POINTS, dtype=jnp.float32)[:, None, None, None, None]
    steps = grid.position(grid.points[:, None, None] - shifts[:, :, None], jnp) - rings
    # The integral of the quadratic B-spline.
    z = jnp.clip(steps / BLUR, -1.5, 1.5)
    tails = jnp.where(z > 0, 1 - (1.5 - z) ** 3 / 6, (1.5 + z) ** 3 / 6)
    return jnp.where(z * z < 0.25, 0.5 + z * (0.75 - z * z / 3), tails)


def tabulate(
    form: FactorForm, parameters: Array, residents: Residents, anchored: bool = False, scale: Any = 1.0
) -> Tables:
    """Build the tables of the actual world and, if `anchored`, of one where all places have the average composition."""
    own = FactorParameters.of(parameters)
    decay, offset, stretch = own.decay, jnp.exp(own.log_offset), own.stretch if form.stretched else None
    delta = scale * form.factor.distances(own.social, jnp)
    delta = jnp.minimum(delta, FARTHEST - 1) + jnp.tanh(jnp.maximum(delta - (FARTHEST - 1), 0))
    # The nodes span delta's range, by a soft maximum so that the result stays smooth in the parameters.
    low, high = -0.05 * jax.nn.logsumexp(-delta / 0.05), 0.05 * jax.nn.logsumexp(delta / 0.05)
    centre, half = (high + low) / 2, (high - low) / 2
    nodes = centre + half * _CHEBYSHEV
    lagrange = jnp.polyval(_LAGRANGE[..., None, None], ((delta - centre) / half)[:, None])
    # The ratio is nearly exponential in delta. Only what is left of it after that trend is taken as a polynomial.
    trend = decay * (1.5 if form.joint else 2.0)
    weights = lagrange * jnp.exp(-trend * (delta[:, None] - nodes[:, None, None]))
    if not form.joint:
        return Tables(weights, nodes, None, None, decay, stretch)

    grid, everyone = residents.grid, residents.rings.sum(axis=2)
    q = 1.0 if stretch is None else _q(stretch, grid.points, residents)[:, None, None, None]
    counted = _counted(grid, q * delta.swapaxes(0, 1)[None])
    worlds = [jnp.tensordot(residents.rings, counted, 2)]
    if anchored:
        worlds.append(jnp.tensordot(everyone, jnp.einsum("b,ubtga->utga", residents.average, counted), 1))
    marginal = everyone @ _counted(grid, jnp.zeros((1, 1, 1, 1), jnp.float32))[:, 0, :, 0, 0]
    reach, flat = (
        jnp.exp(-decay / 2 * jnp.log(counts + offset)).reshape(marginal.size, -1)
        for counts in (jnp.stack(worlds, 2), marginal)
    )
    return Tables(weights, nodes, reach, flat, decay, stretch)


def _q(stretch: Array | None, x: Array, residents: Residents) -> Array:
    return jnp.ones_like(x) if stretch is None else jnp.exp(stretch * jnp.tanh((x - residents.middle) / 2) * 2)


def _lookup(table: Array, region: Array, t: Array, grid: Grid) -> Array:
    """[..., columns]: interpolate [regions x POINTS, columns] at log-distances t."""
    position = jnp.clip(grid.position(t, jnp), 0, POINTS - 1.001)
    inner = jnp.floor(position)
    fraction, row = (position - inner)[..., None], region * POINTS + inner.astype(jnp.int32)
    below, above = (table.at[row + step].get(mode="promise_in_bounds") for step in (0, 1))
    return (1 - fraction) * below + fraction * above


def ends(form: FactorForm, tables: Tables, residents: Residents, regions: Array, x: Array, worlds: int) -> list[Array]:
    """Both ends of pairs [2 ends, pairs], each as [NODES, pairs, worlds, regimes, groups].

    The sum over regimes and nodes of weights(a, b) * first end(a) * second end(b) is ratio(a, b) times the two groups'
    shares, up to a factor per pair. The shares are the regions' own in the first world, and the average in the second.
    """
    shift = tables.nodes[:, None] * _q(tables.stretch, x, residents)
    level = residents.properties[regions].mean(axis=0)[:, None]
    regime = jnp.sqrt(jnp.where(form.factor.regimes(), level, 1 - level).prod(axis=2))[:, None, :, None]
    both = []
    for region in regions:
        own = residents.shares[region]
        weight = regime * jnp.stack([own, jnp.broadcast_to(residents.average, own.shape)][:worlds], axis=1)[:, :, None]
        if tables.reach is None:
            reach = jnp.exp(-tables.decay * shift)[..., None]
        else:
            reach = _lookup(tables.reach, region, x + shift, residents.grid)
            reach = jnp.tile(reach, weight[0].size // reach.shape[2])
        both.append((reach * weight.reshape(len(x), -1)).reshape(NODES, *weight.shape))
    return both


def mean_ratio(tables: Tables, both: list[Array]) -> Array:
    """[pairs, worlds]: the sum over all pairs of groups of what `ends` describes."""
    total: Array | float = 0.0
    for regime, weights in enumerate(tables.weights):
        first, second = (end[..., regime, :].reshape(NODES, -1, end.shape[-1]) for end in both)
        total += (first @ weights * second).sum(axis=0).sum(axis=1)
    return jnp.maximum(total, 1e-25).reshape(both[0].shape[1:3])


class PairChunks(NamedTuple):
    """Region pairs, in steps of `CHUNK`."""

    regions: Array
    """[steps, 2 ends, CHUNK]"""
    x: Array
    """[steps, CHUNK]"""


@partial(jax.jit, static_argnums=(0, 1))
@full_precision()
def log_preference(
    form: FactorForm, anchored: bool, parameters: Array, residents: Residents, pairs: PairChunks
) -> Array:
    """[pairs]: what one factor adds to each pair's log mean.

    Anchoring divides by the same quantity with every place at the average composition. Social distances then cannot
    bend the decay with distance, and only differences in composition inform them.
    """
    tables = tabulate(form, parameters, residents, anchored)

    def step(part: PairChunks) -> Array:
        logs = jnp.log(mean_ratio(tables, ends(form, tables, residents, *part, 1 + anchored)))
        if anchored:
            return logs[:, 0] - logs[:, 1]
        if tables.marginal is None:
            return logs[:, 0]
        first, second = (_lookup(tables.marginal, end, part.x, residents.grid)[:, 0] for end in part.regions)
        return logs[:, 0] - jnp.log(first * second)

    # Derivatives redo each step, which is quicker than storing its arrays for all pairs, and far smaller.
    return jax.lax.map(jax.checkpoint(step, prevent_cse=False), pairs).ravel()


def padded(size: int) -> int:
    """The next of a short list of sizes, so that units of similar size share compiled code."""
    step = max(1 << max(size.bit_length() - (2 if size < 512 else 4), 0), 32)
    return -(-size // step) * step
