"""Check the intervals of clique homophily on simulated networks with a known truth.

`python benchmarks/validate_cliques.py` writes its tables into docs/methods-cliques.md.
"""

import numpy as np
import pandas as pd
from harness import publish
from scipy.spatial import KDTree

import homophily as hp

PAGE = "methods-cliques.md"
NETWORKS = 300


def with_chances(rng, labels, chances):
    return np.argwhere(np.triu(rng.random(chances.shape) < chances, 1)), labels


def two_blocks(rng):
    labels = rng.random(160) < 0.5
    return with_chances(rng, labels, np.where(labels[:, None] == labels, 0.33, 0.18))


def no_homophily(rng):
    return with_chances(rng, rng.random(120) < 0.3, np.full((120, 120), 0.3))


def circles(rng):
    circle, labels = np.arange(600) // 24, rng.choice(3, 600, p=[0.5, 0.3, 0.2])
    inside = np.where(labels[:, None] == labels, 0.85, 0.65)
    return with_chances(rng, labels, np.where(circle[:, None] == circle, inside, 0.005))


def sorted_circles(rng):
    circle = np.arange(480) // 16
    labels = rng.random(480) < rng.beta(1.5, 1.5, 30)[circle]
    return with_chances(rng, labels, np.where(circle[:, None] == circle, 0.7, 0.01))


def neighbours(rng):
    labels, ties = (
        rng.random(700) < 0.4,
        KDTree(rng.random((700, 2)), boxsize=1).query_pairs(0.095, output_type="ndarray"),
    )
    return ties[rng.random(len(ties)) < np.where(np.equal(*labels[ties].T), 0.95, 0.7)], labels


def hubs(rng):
    labels, activity = rng.random(400) < 0.5, rng.lognormal(-0.18, 0.6, 400)
    return with_chances(rng, labels, np.outer(activity, activity) * np.where(labels[:, None] == labels, 0.11, 0.06))


SPARSE = hp.CliqueModel(shares=[0.65, 0.35], homophily=0.3, degree={2: 2, 5: 2})


def separate_cliques(rng):
    net = SPARSE.sample(2000, rng=rng)
    return net.edges, net.nodes["group"].to_numpy()


SOCIETIES = {
    "Dense, two equal groups": (two_blocks, (4, 5)),
    "Dense, no homophily, a minority": (no_homophily, (4, 5)),
    "Circles of 24, three groups": (circles, (5, 7, 9)),
    "Circles of 16 that differ in make-up": (sorted_circles, (4, 6)),
    "Neighbours in a plane": (neighbours, (4, 6, 8)),
    "Very unequal degrees": (hubs, (3, 5)),
    "The clique model (little overlap)": (separate_cliques, (2, 5)),
}


def judged(rows):
    """How often the intervals hold the mean estimate, and their mean width over the width that 95% needs."""
    truth = rows.homophily.mean()
    needed = 2 * (rows.homophily - truth).abs().quantile(0.95)
    covered = (rows.low <= truth) & (truth <= rows.high)
    return {"coverage": f"{covered.mean():.0%}", "width": f"{(rows.high - rows.low).mean() / needed:.2f}"}


def columns(frames):
    return {f"{name}: {what}": text for name, rows in frames.items() for what, text in judged(rows).items()}


def coverage():
    by_size, others, rng = [], [], np.random.default_rng(0)
    for name, (society, sizes) in SOCIETIES.items():
        drawn = (society(rng) for _ in range(NETWORKS))
        nets = [hp.Network.from_rows(ties, pd.DataFrame({"id": range(len(g)), "g": g * 1})) for ties, g in drawn]
        methods = {
            "Default": hp.clique_homophily(nets, group="g"),
            "Clique bootstrap": hp.clique_homophily(nets, group="g", interval="cliques", draws=400, rng=0),
        }
        groups = hp.clique_homophily(nets, group="g", by_group=True)
        smallest = groups[groups.group == groups.groupby("group").share.mean().idxmin()]
        overlap = hp.clique_homophily(nets[:10], group="g", duplication=True, average=True).set_index("size")
        for size in sizes:
            row = {"Networks": name, "Size": size, "Duplication": f"{overlap.duplication[size]:.2f}"}
            frames = {**methods, "Smallest group": smallest}
            by_size.append(row | columns({method: rows[rows["size"] == size] for method, rows in frames.items()}))
        others.append({"Networks": name} | columns({"Overall": hp.clique_homophily(nets, group="g", overall=True)}))
    publish(PAGE, "coverage", by_size)
    publish(PAGE, "overall", others)


if __name__ == "__main__":
    coverage()
