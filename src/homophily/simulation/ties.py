"""Ties among a made-up society's settlements, the SCI that Meta would publish of them, and the true sigmas.

The ties follow the paper's equations settlement by settlement, with none of the approximations that fitting makes, so
a fit that sees only regions can be checked against them.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy.linalg import block_diag

from homophily.data.geodesy import MEAN_CHORD
from homophily.data.sci.definition import NOISE_VARIANCE, possible_pairs
from homophily.simulation.settlements import Settlements
from homophily.support.arrays import Floats, Ints
from homophily.support.compiled import compiled
from homophily.support.feedback import Advance, unreported
from homophily.support.random_fields import independent
from homophily.support.threads import in_threads

STEP = 0.04
"""Of the grid of log-distances on which opportunities are counted."""
OFFSET = 300.0
"""By default, the opportunities that lie between even the closest two people."""
DECAY = {"joint": 1.15, "hybrid": 1.15, "distance": 2.0}


@dataclass(frozen=True)
class SimulatedTies:
    """What a society's ties add up to."""

    friendships: Floats
    """[regions, regions]: expected, symmetric."""
    ends: list[Floats]
    """Per factor, tie ends [total, social and geographical; regions, groups, groups]."""


def draw_distances(size: int, homophily: float, rng: np.random.Generator) -> Floats:
    """[groups, groups]: social distances within 30% of `homophily`."""
    upper = np.triu(rng.uniform(0.7, 1.3, (size, size)), 1)
    return homophily * (upper + upper.T)


def draw_activity(size: int, sd: float, rng: np.random.Generator) -> Floats:
    """[groups]: the log of a factor on each group's number of friends, with mean 0 and exactly this deviation."""
    drawn = rng.normal(size=size)
    return sd * (drawn - drawn.mean()) / drawn.std()


def form_ties(
    settlements: Settlements,
    factors: list[list[int]],
    distances: list[Floats],
    family: str,
    noise: Floats,
    mean_degree: float,
    advance: Advance = unreported,
    *,
    offset: float = OFFSET,
    activity: list[Floats] | None = None,
) -> SimulatedTies:
    """Add up the ties of all settlement pairs, one ego region at a time.

    `factors` lists the variables whose opportunities are counted jointly, and `noise` [regions, regions] multiplies
    each pair's ties. `activity` has, for each variable, the log of each group's factor on its end of a tie.
    """
    regions, count = settlements.people.shape
    people, decay = settlements.people.ravel(), DECAY[family]
    x = _log_distances(settlements)
    shares = [independent([settlements.shares[v].reshape(len(people), -1) for v in factor]) for factor in factors]
    shares = [share.reshape(len(people), -1) for share in shares]
    deltas = [reduce(_kronecker_sum, [distances[v] for v in factor]) for factor in factors]
    regional = [_by_region(people[:, None] * s, count) / settlements.people.sum(axis=1)[:, None] for s in shares]
    wholes = [people @ s / people.sum() for s in shares]

    # All factors' groups side by side, then one column for everyone; and one entry per pair of groups of a factor.
    columns = np.hstack([*shares, np.ones((len(people), 1))])
    all_deltas = block_diag(*deltas, 0)
    same_factor = block_diag(*map(np.ones_like, deltas), 1)
    ego, alter = (index[:-1] for index in np.nonzero(same_factor))
    bounds = np.cumsum([0, *(delta.size for delta in deltas)])
    reach = _reach(x, people[:, None] * columns, all_deltas, same_factor, decay, offset)
    shifts = all_deltas[ego, alter]
    levels = activity or [np.zeros(len(delta)) for delta in distances]
    active = np.exp(np.concatenate([reduce(np.add.outer, [levels[v] for v in factor]).ravel() for factor in factors]))
    both_ends = active[ego] * active[alter]
    if family == "joint":
        reach *= columns[:, :, None].astype(np.float32)
        entries = (ego, alter, shifts / STEP, both_ends, bounds)
    else:
        reach = reach[:, -1:] * columns[:, :, None].astype(np.float32)
        entries = (ego, alter, np.zeros(len(ego)), both_ends * np.exp(-2 * decay * shifts), bounds)

    friendships = np.zeros((regions, regions))
    ends = [np.zeros((3, regions, *delta.shape)) for delta in deltas]

    def add_up(region: int) -> None:
        found = _region_ties(region, count, x, people, reach, *entries, decay if family == "distance" else 0.0)
        found *= noise[region][:, None]
        blocks = [
            part.reshape(regions, *d.shape) for part, d in zip(np.split(found, bounds[1:-1], 1), deltas, strict=True)
        ]
        friendships[region] = observed = blocks[0].sum(axis=(1, 2))
        # Each block's ties if both regions had the composition of the whole: M_HB at the resolution of regions.
        evened = [
            block * (whole / share[region])[:, None] * (whole / share)[:, None, :]
            for block, share, whole in zip(blocks, regional, wholes, strict=True)
        ]
        neutral = observed * np.prod([even.sum(axis=(1, 2)) / observed for even in evened], axis=0)
        for result, block, even, share in zip(ends, blocks, evened, regional, strict=True):
            social = np.einsum("s,sab->ab", neutral / even.sum(axis=(1, 2)), even)
            result[:, region] = block.sum(axis=0), social, np.outer(share[region], neutral @ share)
        advance(1)

    in_threads(add_up, range(regions))
    scale = mean_degree * people.sum() / friendships.sum()
    return SimulatedTies(scale * friendships / (1 + np.eye(regions)), [scale * result for result in ends])


def draw_noise(regions: int, sd: float, rng: np.random.Generator) -> Floats:
    """[regions, regions]: what no model explains. Each region is more or less sociable, and so is each pair."""
    own, pair = rng.normal(size=regions), np.triu(rng.normal(size=(regions, regions)))
    return np.exp(sd * (own[:, None] / 2 + own / 2 + pair + np.triu(pair, 1).T))


def publish(friendships: Floats, people: Floats, rng: np.random.Generator) -> Floats:
    """[regions, regions]: SCI as in the 2021 release: noisy counts over possible pairs, scaled to 1e9 and rounded."""
    first, second = np.triu_indices(len(people))
    counts = rng.poisson(friendships[first, second]) + rng.normal(0, np.sqrt(NOISE_VARIANCE), len(first))
    rate = np.maximum(counts, 0) / possible_pairs(people, first, second)
    sci = np.empty_like(friendships)
    sci[first, second] = sci[second, first] = np.maximum(np.round(1e9 * rate / rate.max()), 1)
    return sci


def _log_distances(settlements: Settlements) -> Floats:
    """[settlements, settlements]: between two residents, so above 0 inside a settlement."""
    position, radius = settlements.position_km.reshape(-1, 2), settlements.radius_km.ravel()
    x = np.empty((len(radius), len(radius)), np.float32)
    for row, own in enumerate(radius):
        blur = MEAN_CHORD**2 * (own**2 + radius**2) / 2
        x[row] = np.log1p(np.sqrt(np.square(position - position[row]) @ np.ones(2) + blur))
    return x


def _reach(x: Floats, people: Floats, delta: Floats, counted: Floats, decay: float, offset: float) -> Floats:
    """[settlements, ego groups, grid]: (joint opportunities + offset)^(-decay / 2), over the `counted` groups."""
    grid = np.arange(0, x.max() + 2 * np.abs(delta).max() + 2 * STEP, STEP)
    steps = np.arange(len(grid))
    within = np.empty((len(x), len(delta), len(grid)), np.float32)
    for ego, row in enumerate(x):
        others = np.argsort(row)
        others = others[others != ego]
        # Half of a settlement is nearer than its centre, and the count grows evenly from one centre to the next.
        total = np.cumsum(people[others], axis=0) - people[others] / 2
        fraction, below = np.modf(np.interp(grid, row[others], np.arange(len(others))))
        low, high = total[below.astype(int)].T, total[np.minimum(below.astype(int) + 1, len(others) - 1)].T
        home = np.minimum((np.expm1(grid) / np.expm1(row[ego])) ** 2 / 2, 1)
        within[ego] = (low + fraction * (high - low)) * (grid >= row[others[0]]) + people[ego, :, None] * home
    reach = np.full_like(within, offset)
    for a, b in zip(*np.nonzero(counted), strict=True):
        fraction, below = np.modf(np.clip(steps - delta[a, b] / STEP, 0, len(grid) - 1.001))
        low, high = within[:, b, below.astype(int)], within[:, b, below.astype(int) + 1]
        reach[:, a] += low + np.float32(fraction) * (high - low)
    return reach ** np.float32(-decay / 2)


@compiled(fastmath=True)
def _region_ties(
    region: int,
    count: int,
    x: Floats,
    people: Floats,
    reach: Floats,
    ego: Ints,
    alter: Ints,
    shift: Floats,
    scale: Floats,
    bounds: Ints,
    distance_decay: float,
) -> Floats:
    """[regions, entries]: one region's ties with each other, by pair of groups. `bounds` parts the factors' entries."""
    ties = np.zeros((len(people) // count, len(ego)))
    mix, sums = np.empty(len(ego)), np.empty(len(bounds) - 1)
    # Unsigned indices into flat rows spare the inner loops all checks of their sign.
    rows, limits = reach.reshape(len(reach), -1), bounds.astype(np.uint64)
    own_start, other_start = (ego * reach.shape[2]).astype(np.uint32), (alter * reach.shape[2]).astype(np.uint32)
    for j in range(len(people)):
        other, found = rows[j], ties[j // count]
        for i in range(region * count, (region + 1) * count):
            at, own = x[i, j] / STEP + 0.5, rows[i]
            marginal = reach[i, -1, int(at)] * reach[j, -1, int(at)]
            volume = people[i] * people[j] * (np.exp(-distance_decay * x[i, j]) if distance_decay else marginal)
            for factor in range(len(sums)):
                total = 0.0
                for entry in range(limits[factor], limits[factor + 1]):
                    step = np.uint32(np.int32(max(at + shift[entry], 0.0)))
                    mix[entry] = scale[entry] * own[own_start[entry] + step] * other[other_start[entry] + step]
                    total += mix[entry]
                sums[factor] = total
                volume *= total / marginal
            for factor in range(len(sums)):
                share = volume / sums[factor]
                for entry in range(limits[factor], limits[factor + 1]):
                    found[entry] += share * mix[entry]
    return ties


def _by_region(values: Floats, count: int) -> Floats:
    return values.reshape(-1, count, *values.shape[1:]).sum(axis=1)


def _kronecker_sum(one: Floats, other: Floats) -> Floats:
    return np.kron(one, np.ones_like(other)) + np.kron(np.ones_like(one), other)
