"""Made-up inputs, and slow, literal versions of the geo paper's definitions."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import homophily as hp
from homophily.measures.sources.estimate import Estimate

seeds = st.integers(0, 2**32 - 1)
BOUNDED = ["kl", "tv", "chi2", "hellinger", "le_cam", "jensen_shannon"]
GENERATORS = {
    "kl": lambda x: x * np.log(np.where(x > 0, x, 1)),
    "tv": lambda x: abs(x - 1) / 2,
    "chi2": lambda x: x**2 - 1,
    "hellinger": lambda x: 1 - np.sqrt(x),
    "le_cam": lambda x: (1 - x) / (x + 1),
    "jensen_shannon": lambda x: (x * np.log(np.where(x > 0, 2 * x / (x + 1), 1)) + np.log(2 / (x + 1))) / 2,
}


def random_model(seed, regions=3, groups=3, scale=0.02):
    rng = np.random.default_rng(seed)
    probability = rng.random((regions, groups, regions, groups)) ** 2 * scale
    return hp.BlockModel(rng.integers(20, 100, (regions, groups)), probability + probability.transpose(2, 3, 0, 1))


def random_counts(seed, regions=6, groups=3):
    rng = np.random.default_rng(seed)
    return rng.poisson(100 * rng.dirichlet(np.ones(groups), regions)) + np.eye(regions, groups, dtype=int)


def wide(counts):
    """A wide table, and the options that read it."""
    names = [f"g{k}" for k in range(np.shape(counts)[1])]
    frame = pd.DataFrame(counts, columns=names).rename_axis("region").reset_index()
    return frame, {"region": "region", "counts": names}


def of_counts(function, counts, **options):
    frame, reading = wide(counts)
    return function(frame, **reading, **options)


def divergence(p, q, name="kl"):
    p, q = np.broadcast_arrays(p, q)
    return float((q[q > 0] * GENERATORS[name](p[q > 0] / q[q > 0])).sum())


def entropy(masses):
    shares = masses[masses > 0] / masses.sum()
    return float(-(shares * np.log(shares)).sum())


def literal_sigma(model, kind):
    """Section 4.1.3, with the full array of cell pairs."""
    people, probability = model.counts / model.counts.sum(), model.probability
    sizes, shares = people.sum(1), people.sum(0)
    if kind == "social":
        people = np.outer(sizes, shares)
    if kind == "geographical":
        probability = np.einsum("a,b,rasb->rs", shares, shares, probability)[:, None, :, None]
    if kind == "residential":
        probability = np.diag(1 / sizes)[:, None, :, None]
    ties = (people[:, :, None, None] * probability * people).sum(2)
    return ties / ties.sum()


def random_mixing(ties):
    return ties.sum(2, keepdims=True) * ties.sum((0, 1))


def isolation(ties):
    return ties.sum(2, keepdims=True) * np.eye(ties.shape[1])


def draw_network(model, seed):
    """Every pair of people is tied with the model's probability."""
    rng = np.random.default_rng(seed)
    counts, groups = model.counts.astype(int).ravel(), model.counts.shape[1]
    expected = np.outer(counts, counts) * model.probability.reshape(len(counts), -1) / 2
    cells = np.column_stack(np.divmod(np.repeat(np.arange(expected.size), rng.poisson(expected).ravel()), len(counts)))
    edges = (np.cumsum(counts) - counts)[cells] + rng.integers(counts[cells])
    cell = np.repeat(np.arange(len(counts)), counts)
    nodes = pd.DataFrame({"id": np.arange(len(cell)), "region": cell // groups, "group": cell % groups})
    return hp.Network(edges[edges[:, 0] != edges[:, 1]], nodes)


def towns(regions, size, preference, seed=0):
    """Two groups that thin out in opposite directions around a ring, with ties that fall with distance."""
    rng, angle = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, regions, endpoint=False)
    first = rng.binomial(size, 0.5 + 0.35 * np.sin(3 * angle))
    counts = np.column_stack([first, size - first])
    steps = np.abs(np.arange(regions)[:, None] - np.arange(regions))
    rate = (1 + np.minimum(steps, regions - steps))[:, None, :, None] ** -2.0 * (
        1 + (preference - 1) * np.eye(2)[:, None]
    )
    return hp.BlockModel(counts, rate * 10 * counts.sum() / np.einsum("ra,rasb,sb->", counts, rate, counts))


@dataclass
class NoisyFit(Estimate):
    """A fit of education (2) by race (2) whose draws perturb a block model's group-pair effects."""

    model: hp.BlockModel
    noise: float = 0.05
    unidentified: dict = field(default_factory=dict)
    undetermined: dict = field(default_factory=dict)
    variables = ("education", "race")

    @property
    def regions(self):
        return np.array([f"{k + 1:05}" for k in range(len(self.model.counts))], dtype=object)

    def groups(self, variable):
        return np.array({"education": ["low", "high"], "race": ["black", "white"]}[variable], dtype=object)

    def users(self, variables):
        kept = "".join(name[0] for name in variables)
        return np.einsum(f"xer->x{kept}", self.model.counts.reshape(-1, 2, 2)).reshape(-1, 2 ** len(kept))

    def tie_ends(self, variables, kind, model=None):
        assert kind not in self.unidentified
        sigma, kept = (model or self.model).sigma(kind), "".join(name[0] for name in variables)
        ties = np.einsum(f"xerER->x{kept}{kept.upper()}", sigma.ties.reshape(-1, 2, 2, 2, 2))
        return ties.reshape(-1, 2 ** len(kept), 2 ** len(kept)) * sigma.density * self.headcount() ** 2

    def drawn_tie_ends(self, variables, kind):
        effects = np.random.default_rng(0).normal(0, self.noise, (60, 1, 4, 1, 4))
        chances = (self.model.probability * np.exp(effect + effect.transpose(2, 3, 0, 1)) for effect in effects)
        return np.stack([self.tie_ends(variables, kind, hp.BlockModel(self.model.counts, each)) for each in chances])

    def total_tie_ends(self):
        return self.tie_ends(self.variables, "total").sum()

    def placebos(self, variables):
        return {"shuffled": self.sigma_draws(variables, "social").take(slice(3))}

    def why_unidentified(self, variables, kind):
        return self.unidentified.get(kind)

    def why_undetermined(self, variables, kind):
        return self.undetermined.get(kind)

    def headcount(self):
        return self.model.counts.sum()
