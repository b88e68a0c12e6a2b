"""Outbreaks on real networks, beside EoN."""

from functools import partial
from heapq import heappop, heappush

import EoN
import numba
import numpy as np
import real_networks
from harness import Timing, best_of

import homophily as hp
from homophily.percolation.simulation.heap import empty_heap, pop, push

RUNS, PEER_RUNS, SEEDS = 1000, 20, 20
TRANSMISSIBILITY = {"Twitch": 0.15, "LastFM": 0.2, "Add Health 50": 0.25, "Facebook, Caltech": 0.05}
SCALED = f"the peer's {PEER_RUNS} runs, scaled"


def peer_time(function, runs):
    return runs / PEER_RUNS * best_of(lambda: [function() for _ in range(PEER_RUNS)], 2)


@numba.njit
def through_our_heap(batches):
    heap, size, total = empty_heap(batches.shape[1]), 0, 0
    for times in batches:
        for person, time in enumerate(times):
            size = push(heap, size, time, person)
        while size:
            _, person, size = pop(heap, size)
            total += person
    return total


@numba.njit
def through_heapq(batches):
    heap, total = [(0.0, 0)], 0
    for times in batches:
        for person, time in enumerate(times):
            heappush(heap, (time, person))
        while heap:
            total += heappop(heap)[1]
    return total


def heaps():
    batches = np.random.default_rng(0).random((200, 2000))
    ours, peer = (best_of(partial(function, batches), 5) for function in (through_our_heap, through_heapq))
    return Timing("The queue of events, 200 times 2,000", ours, "Numba's `heapq`", peer)


def timings():
    found = []
    for name, chance in TRANSMISSIBILITY.items():
        net, graph = real_networks.read(name)
        ours = best_of(partial(hp.outbreak, net, chance, periods="exponential", seeds=SEEDS, draws=RUNS, rng=0))
        peer = peer_time(partial(EoN.fast_SIR, graph, chance / (1 - chance), 1, rho=SEEDS / len(graph)), RUNS)
        found.append(Timing(f"`outbreak`, {RUNS:,} runs, {name}", ours, "EoN's `fast_SIR`", peer, SCALED))
    net, graph = real_networks.read("Twitch")
    ours = best_of(partial(hp.final_size, net, 0.15, draws=200, rng=0))
    peer = peer_time(partial(EoN.estimate_SIR_prob_size, graph, 0.15), 200)
    found.append(Timing("`final_size`, 200 draws, Twitch", ours, "EoN's `estimate_SIR_prob_size`", peer, SCALED))
    large = hp.CliqueModel(shares=[0.6, 0.4], homophily=0.3, degree={2: 3, 6: 3}).sample(500_000, rng=0)
    for name, job in {
        "`critical_transmissibility`, Twitch": partial(hp.critical_transmissibility, net),
        "`herd_immunity`, Twitch": partial(hp.herd_immunity, net, 0.15),
        "`vaccination_strategies`, Twitch": partial(hp.vaccination_strategies, net, 0.15, doses=700),
        "`outbreak`, 1,000 runs, 32,424 timed contacts": partial(
            hp.outbreak, real_networks.WARD, 0.005, layout="contacts"
        ),
        "`outbreak`, 20 runs, 500,000 nodes": partial(hp.outbreak, large, 0.3, seeds=SEEDS, draws=20),
    }.items():
        found.append(Timing(name, best_of(partial(job, rng=0), 2)))
    return [*found, heaps()]
