"""Check epidemics on real networks against EoN, and what thresholds and herd immunity mean there.

`python benchmarks/validate_outbreaks.py [sizes] [courses] [thresholds] [ward]` writes tables into docs/percolation.md.
"""

import sys

import EoN
import numpy as np
import real_networks
from harness import publish

import homophily as hp

PAGE = "percolation.md"
RUNS, PEER_RUNS, PEER_COURSES, SEEDS = 2000, 60, 300, 20
TRANSMISSIBILITY = {
    "Twitch": (0.04, 0.08, 0.3),
    "LastFM": (0.06, 0.15, 0.4),
    "Add Health 50": (0.12, 0.2, 0.4),
    "Facebook, Caltech": (0.02, 0.05, 0.2),
}


def beside(ours, peers):
    """Our mean, and the peer's with its standard error."""
    return f"{ours:.4f}, {np.mean(peers):.4f} ± {np.std(peers, ddof=1) / np.sqrt(len(peers)):.4f}"


def sizes():
    rows, rng = [], np.random.default_rng(0)
    for name, chances in TRANSMISSIBILITY.items():
        (net, graph), row = real_networks.read(name), {"Network": name}
        for level, chance in zip(("Low", "Middle", "High"), chances, strict=True):
            peers = [EoN.estimate_SIR_prob_size(graph, chance, rng=rng)[1] for _ in range(PEER_RUNS)]
            row[level] = f"at {chance}: {beside(hp.final_size(net, chance, rng=0).infected.iloc[-1], peers)}"
        rows.append(row)
    publish(PAGE, "sizes", rows)


def courses():
    rows, rng = [], np.random.default_rng(0)
    for name, (_, chance, _) in TRANSMISSIBILITY.items():
        net, graph = real_networks.read(name)
        ours = hp.outbreak(net, chance, periods="exponential", seeds=SEEDS, large=0, draws=RUNS, rng=0).iloc[-1]
        peers = []
        for _ in range(PEER_COURSES):
            firsts = rng.choice(len(graph), SEEDS, replace=False).tolist()
            times, _, infectious, recovered = EoN.fast_SIR(graph, chance / (1 - chance), 1, firsts, rng=rng)
            peers.append((recovered[-1] / len(graph), infectious.max() / len(graph), times[infectious.argmax()]))
        measures = zip(("Infected", "Peak", "Time of the peak"), ours[["infected", "peak", "peak_time"]], strict=True)
        row = {title: beside(own, peer) for (title, own), peer in zip(measures, np.transpose(peers), strict=True)}
        rows.append({"Network": f"{name}, at {chance}"} | row)
    publish(PAGE, "courses", rows)


def thresholds():
    rows = []
    for name, (*_, chance) in TRANSMISSIBILITY.items():
        net = real_networks.read(name)[0]
        critical, chance = hp.critical_transmissibility(net, rng=0), chance / 2
        around = (hp.final_size(net, factor * critical, rng=0).infected.iloc[-1] for factor in (0.5, 1, 2))
        vaccine = {"coverage": hp.herd_immunity(net, chance, rng=0), "efficacy": 1, "rng": 0}
        largest, mean = hp.final_size(net, chance, **vaccine), hp.outbreak(net, chance, large=0, **vaccine)
        rows.append(
            {
                "Network": name,
                "Threshold": f"{critical:.4f}",
                "Final size at half, once and twice that": ", ".join(f"{size:.1%}" for size in around),
                "Herd immunity": f"{vaccine['coverage']:.0%} at {chance}",
                "There, unvaccinated in the largest outbreak": f"{largest.infected[0]:.1%}",
                "In the mean one": f"{mean.expected[0]:.2%}",
            }
        )
    publish(PAGE, "thresholds", rows)


def ward():
    rows, pooled = [], hp.Network(real_networks.WARD, ends=["column2", "column3"], header=False)
    for chance in (0.001, 0.002, 0.005):
        timed = hp.outbreak(real_networks.WARD, chance, layout="contacts", large=0, draws=4000, rng=0)
        static = hp.outbreak(pooled, chance, large=0, draws=4000, rng=0)
        means = {"In order of time": timed.expected.iloc[-1], "Pooled": static.expected.iloc[-1]}
        rows.append({"Chance in a contact": chance} | {name: f"{mean:.1%}" for name, mean in means.items()})
    publish(PAGE, "ward", rows)


if __name__ == "__main__":
    checks = {"sizes": sizes, "courses": courses, "thresholds": thresholds, "ward": ward}
    for check in sys.argv[1:] or checks:
        checks[check]()
