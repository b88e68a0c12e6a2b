"""The JAX kernels that split each pair's friendships over groups (geo paper 4.3.4), for each kind of segregation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from homophily.inference.model.factors import PlacedFactor
from homophily.inference.model.preference import (
    CHUNK,
    FactorForm,
    Residents,
    Tables,
    ends,
    full_precision,
    mean_ratio,
    tabulate,
)
from homophily.support.arrays import Floats, Ints

WIDTH = 32
"""Destinations per region in one compiled call."""


@dataclass(frozen=True)
class Destinations:
    """Where each region's ties go. All three are [regions, destinations], with the own region in the first column."""

    region: Ints
    ends: Floats
    """Tie ends: friendships, counted twice inside a region."""
    km: Floats

    def with_own_distance(self, factor: float) -> Destinations:
        """The same, with the distance inside each region multiplied."""
        return Destinations(self.region, self.ends, np.column_stack([factor * self.km[:, 0], self.km[:, 1:]]))

    def thinned(self, rng: np.random.Generator) -> Destinations:
        """The own region and a systematic sample of the others, `WIDTH` in all, with the same expected sums."""
        if self.region.shape[1] <= WIDTH:
            return self
        rows, count = np.arange(len(self.region))[:, None], WIDTH - 1
        order = 1 + np.argsort(self.km[:, 1:], axis=1)
        # A power below 1 spends few of the picks on repeats of the heaviest destinations.
        chance = self.ends[rows, order] ** 0.75 + 1e-30
        chance /= chance.sum(axis=1, keepdims=True)
        marks = (np.arange(count) + rng.random(rows.shape)) / count
        picks = np.array([np.searchsorted(row, at) for row, at in zip(chance.cumsum(axis=1), marks, strict=True)])
        picks = np.minimum(picks, order.shape[1] - 1)
        chosen = np.pad(order[rows, picks], ((0, 0), (1, 0)))
        weight = np.pad(1 / (count * chance[rows, picks]), ((0, 0), (1, 0)), constant_values=1)
        return Destinations(self.region[rows, chosen], weight * self.ends[rows, chosen], self.km[rows, chosen])


def split_ties(
    parts: Sequence[PlacedFactor],
    parameters: Sequence[Floats],
    destinations: Destinations,
    own_power: float = 1.0,
    scale: float = 1.0,
) -> list[Floats]:
    """Per factor, tie ends [total, social and geographical; regions; ego groups; alter groups].

    `social` and `geographical` take each part's `residents.average` as the composition of the whole. `own_power`
    is a power on the factor by which that composition changes the number of ties inside a region, and
    `scale` multiplies all social distances.
    """
    forms, residents = tuple(part.form for part in parts), [part.residents for part in parts]
    tables = _tabulate(forms, [np.asarray(own, np.float32) for own in parameters], residents, np.float32(scale))
    regions, rows = len(destinations.region), len(residents[0].shares)
    egos = np.broadcast_to(np.arange(regions)[:, None], destinations.region.shape)

    def block(values: Floats | Ints, start: int, dtype: type) -> np.ndarray:
        part: np.ndarray = values[:, start : start + WIDTH].astype(dtype)
        return np.pad(part, ((0, rows - regions), (0, WIDTH - part.shape[1]))).reshape(-1, CHUNK // WIDTH, WIDTH)

    sums = [np.zeros((rows, 3, len(at.average), len(at.average))) for at in residents]
    for start in range(0, egos.shape[1], WIDTH):
        pairs = (block(egos, start, np.int32), block(destinations.region, start, np.int32))
        x, observed = np.log1p(block(destinations.km, start, np.float32)), block(destinations.ends, start, np.float32)
        for total, found in zip(
            sums, _split(forms, tables, residents, (*pairs, x, observed), np.float32(own_power)), strict=True
        ):
            total += np.asarray(found).reshape(total.shape)
    return [np.maximum(total[:regions].swapaxes(0, 1), 0) for total in sums]


def social_mixing(part: PlacedFactor, parameters: Floats, first: Ints, second: Ints, km: Floats) -> Floats:
    """[pairs, groups, groups]: each pair's ties by groups under the `social` model, up to a factor per pair."""
    [tables] = _tabulate((part.form,), [np.asarray(parameters, np.float32)], [part.residents], np.float32(1))
    rows = np.resize(np.arange(len(km)), (-(-len(km) // CHUNK), CHUNK))
    regions, x = np.stack([first, second]).astype(np.int32), np.log1p(km).astype(np.float32)
    found = [_mixing(part.form, tables, part.residents, regions[:, step], x[step]) for step in rows]
    return np.maximum(np.concatenate(found)[: len(km)], 0)


@partial(jax.jit, static_argnums=0)
@full_precision()
def _tabulate(
    forms: tuple[FactorForm, ...], parameters: list[Array], residents: list[Residents], scale: Array
) -> list[Tables]:
    return [tabulate(*factor, scale=scale) for factor in zip(forms, parameters, residents, strict=True)]


@partial(jax.jit, static_argnums=0)
@full_precision()
def _mixing(form: FactorForm, tables: Tables, residents: Residents, regions: Array, x: Array) -> Array:
    u, v = (end[:, :, 1] for end in ends(form, tables, residents, regions, x, 2))
    return jnp.einsum("jpga,gjab,jpgb->pab", u, tables.weights, v)


@partial(jax.jit, static_argnums=0)
@full_precision()
def _split(
    forms: tuple[FactorForm, ...],
    all_tables: list[Tables],
    residents: list[Residents],
    batches: tuple[Array, ...],
    own_power: Array,
) -> list[Array]:
    factors = list(zip(forms, all_tables, residents, strict=True))

    def step(batch: tuple[Array, ...]) -> list[Array]:
        egos, alters, x, observed = batch
        regions = jnp.stack([egos.ravel(), alters.ravel()])
        weighted = [ends(*factor, regions, x.ravel(), 2) for factor in factors]
        means = [mean_ratio(tables, both) for tables, both in zip(all_tables, weighted, strict=True)]
        # The ties that a pair would have at the composition of the whole, on which M_HB and M_AB agree.
        change = jnp.prod(jnp.stack([mean[:, 1] / mean[:, 0] for mean in means]), axis=0)
        neutral = observed.ravel() * change ** jnp.where(regions[0] == regions[1], own_power, 1)
        results = []
        for (_, tables, residents), both, mean in zip(factors, weighted, means, strict=True):
            scale = jnp.stack([observed.ravel(), neutral], axis=1) / mean
            scaled = (both[0] * scale[..., None, None], both[1])
            u, v = (end.reshape(len(end), *egos.shape, *end.shape[2:]) for end in scaled)
            split = (jnp.einsum("jrswga,jrswgb->rwgjab", u, v) * tables.weights).sum(axis=(2, 3))
            met = jnp.einsum("rs,rsb->rb", neutral.reshape(egos.shape), residents.shares[alters])
            geographical = residents.shares[egos[:, 0], None, :, None] * met[:, None, None, :]
            results.append(jnp.concatenate([split, geographical], axis=1))
        return results

    return jax.lax.map(step, batches)
