"""Check the measures' intervals, tests and network estimates against simulations with a known truth.

`python benchmarks/validate_measures.py [TABLE ...]` writes its tables into `docs/methods-measures.md`.
"""

import logging
import sys

import numpy as np
import pandas as pd
from harness import SHARED, publish

import homophily as hp

GROUPS = ["a", "b", "c"]
SHARES = np.array([0.6, 0.3, 0.1])
PAGE = "methods-measures.md"


def population(regions, concentration, rng):
    """Shares of people by region and group. No concentration means no segregation."""
    mix = SHARES if concentration is None else rng.dirichlet(concentration * SHARES, regions)
    sizes = rng.lognormal(0, 0.5, (regions, 1))
    return sizes / sizes.sum() * mix


def sample(shares, people, rng):
    return rng.multinomial(people, shares.ravel()).reshape(shares.shape)


def wide(counts):
    return pd.DataFrame(counts, columns=GROUPS).rename_axis("region").reset_index()


def percent(flags):
    return f"{100 * np.mean(flags):.0f}%"


def covered(results, truth, prefix=""):
    return percent((results[f"{prefix}low"] <= truth + 1e-12) & (truth - 1e-12 <= results[f"{prefix}high"]))


def tables(samples=200):
    rng, rows = np.random.default_rng(1), []
    cases = [(regions, size, None) for regions, size in ((20, 1000), (200, 10), (200, 100), (1000, 2000))]
    for regions, size, bandwidth in [*cases, (200, 100, 3.0)]:
        places = pd.DataFrame(
            {"id": range(regions), "lat": 40 + rng.random(regions) / 3, "lon": rng.random(regions) / 3}
        )
        options = {"region": "region", "counts": GROUPS, "divergence": ["kl", "tv"]}
        options |= {"regions": places, "bandwidth_km": bandwidth} if bandwidth else {}
        for concentration in (None, 50, 2):
            shares = population(regions, concentration, rng)
            truth = hp.segregation(wide(shares), **options).set_index("divergence")
            results = pd.concat(
                hp.segregation(wide(sample(shares, regions * size, rng)), **options, draws=199, rng=rng)
                for _ in range(samples)
            )
            for name, found in results.groupby("divergence"):
                true = truth.loc[name]
                rows.append(
                    {
                        "Regions x people": f"{regions} x {size}" + (", kernel" if bandwidth else ""),
                        "Index": name,
                        "True S": f"{true.segregation:.3f}",
                        "Mean S": f"{found.segregation.mean():.3f}",
                        "Corrected": f"{found.corrected.mean():.3f}",
                        "Mean width": f"{(found.high - found.low).mean():.3f}",
                        "S covered": covered(found, true.segregation),
                        "phi covered": covered(found, true.homophily, "homophily_"),
                        "p <= 0.05": percent(found.p_value <= 0.05),
                    }
                )
    return rows


def differences(samples=200):
    rng, rows = np.random.default_rng(2), []
    for first, second, mixed in ((1000, 1000, 0), (20, 1000, 0), (100, 100, 0), (100, 100, 0.1), (1000, 1000, 0.03)):
        shares = population(100, 5, rng)
        later = (1 - mixed) * shares + mixed * shares.sum(1, keepdims=True) * shares.sum(0)
        options = {"region": "region", "counts": GROUPS, "divergence": ["kl", "tv"]}
        truth = hp.segregation(wide(later), **options).segregation - hp.segregation(wide(shares), **options).segregation
        results = pd.concat(
            hp.difference(
                wide(sample(shares, 100 * first, rng)),
                wide(sample(later, 100 * second, rng)),
                **options,
                draws=199,
                rng=rng,
            )
            for _ in range(samples)
        ).query("measure == 'segregation'")
        for true, (name, found) in zip(truth, results.groupby("divergence"), strict=True):
            rows.append(
                {
                    "People per region": f"{first} and {second}",
                    "Index": name,
                    "True difference": f"{true:.4f}",
                    "Mean difference": f"{found.difference.mean():.4f}",
                    "Corrected": f"{found.corrected.mean():.4f}",
                    "Covered": covered(found, true),
                    "p <= 0.05": percent(found.p_value <= 0.05),
                }
            )
    return rows


def society(regions, size, preference, rng, *, uneven=False, local=False):
    """A block model with clustered groups and ties that fall with distance, and a network drawn from it.

    `preference` multiplies the rate inside groups; with `local`, only in the western half. With `uneven`, people differ
    in how many ties they make.
    """
    points = rng.random((regions, 2)) * np.sqrt(regions)
    waves = np.sin(points @ rng.normal(0, 0.7, (2, 3)) + rng.uniform(0, 6, 3))
    mix = SHARES * np.exp(waves)
    counts = rng.multinomial(size, mix / mix.sum(1, keepdims=True))
    decay = (0.5 + np.linalg.norm(points[:, None] - points, axis=2)) ** -3.0
    west = points[:, 0] < np.sqrt(regions) / 2
    strength = np.where(np.outer(west, west) | (not local), preference - 1, 0.0)
    rate = decay[:, None, :, None] * (1 + strength[:, None, :, None] * np.eye(3)[:, None])
    rate *= 12 * counts.sum() / np.einsum("ra,rasb,sb->", counts, rate, counts)
    cell = np.repeat(np.arange(counts.size), counts.ravel())
    activity = rng.gamma(2, 0.5, len(cell)) if uneven else np.ones(len(cell))
    pull = np.bincount(cell, activity, counts.size)
    expected = np.outer(pull, pull) * rate.reshape(counts.size, -1) / 2
    ends = np.column_stack(np.divmod(np.repeat(np.arange(expected.size), rng.poisson(expected).ravel()), counts.size))
    edges = np.searchsorted(np.cumsum(activity), (np.cumsum(pull) - pull)[ends] + rng.random(ends.shape) * pull[ends])
    nodes = pd.DataFrame({"id": np.arange(len(cell)), "region": cell // 3, "group": cell % 3})
    return hp.BlockModel(counts, rate / max(1.0, rate.max())), hp.Network(edges[edges[:, 0] != edges[:, 1]], nodes)


def true_values(model):
    """A model's indices by kind. In `total`, as in a network, nobody is tied to themselves."""
    others = 1 - np.diag(1 / np.maximum(model.counts.ravel(), 1)).reshape(model.probability.shape)
    total = hp.segregation(hp.BlockModel(model.counts, model.probability * others), kind="total")
    return pd.concat([total, hp.segregation(model, kind=["social", "geographical"])], ignore_index=True)


def recovery(samples=10):
    rng, rows = np.random.default_rng(3), []
    for regions, size in ((10, 500), (300, 30)):
        for preference, uneven, local in (
            (1, False, False),
            (1, True, False),
            (1.5, False, False),
            (3, True, False),
            (4, False, True),
        ):
            pairs = []
            for _ in range(samples):
                model, network = society(regions, size, preference, rng, uneven=uneven, local=local)
                found = hp.segregation(network, group="group", region="region").set_index("kind")
                pairs.append(found.assign(truth=hp.segregation(model).set_index("kind").segregation))
            social, geographical = (pd.concat(pairs).loc[kind] for kind in ("social", "geographical"))
            errors = [
                np.median(np.abs(kind.segregation / kind.truth.clip(1e-12) - 1)) for kind in (social, geographical)
            ]
            rows.append(
                {
                    "Regions x people": f"{regions} x {size}",
                    "Preference": f"{preference}" + ", uneven degrees" * uneven + ", in one half" * local,
                    "True social": f"{social.truth.mean():.5f}",
                    "Estimate": f"{social.segregation.mean():.5f}",
                    "Chance": f"{social.chance.mean():.5f}",
                    "Median error": f"{errors[0]:.0%}" if preference > 1 else "",
                    "Median error of geographical": f"{errors[1]:.0%}",
                }
            )
    return rows


def networks(samples=60):
    rng, rows = np.random.default_rng(4), []
    for preference, resample in ((1, "people"), (2, "people"), (2, "ties")):
        results = []
        for _ in range(samples):
            model, network = society(20, 30, preference, rng, uneven=resample == "people")
            options = {"kind": ["total", "social", "geographical"]}
            found = hp.segregation(
                network, group="group", region="region", draws=79, rng=rng, resample=resample, **options
            )
            truth = true_values(model)
            results.append(found.assign(truth=truth.segregation, true_homophily=truth.homophily))
        for kind, found in pd.concat(results).groupby("kind", sort=False):
            rows.append(
                {
                    "Preference": preference,
                    "Resampled": resample,
                    "Kind": kind,
                    "True S": f"{found.truth.mean():.4f}",
                    "Mean S": f"{found.segregation.mean():.4f}",
                    "Mean width": f"{(found.high - found.low).mean():.4f}",
                    "S covered": covered(found, found.truth),
                    "phi covered": covered(found, found.true_homophily, "homophily_"),
                    "p <= 0.05": percent(found.p_value <= 0.05),
                }
            )
    return rows


def people_and_ties(shape, rng, people=1000, ties=5000, ratio=2.0):
    """A new sample of people in three groups, whose ties are `ratio` times as likely inside a group, on average.

    `sex` has no effect on ties, but goes with the group. The smallest group is 0.6 times as active as the others.
    """
    group = rng.choice(3, people, p=SHARES)
    activity = np.where(group == 2, 0.6, 1.0) * (1 + rng.pareto(2.5, people) if shape == "hubs" else 1)
    taste = np.where(rng.random(people) < 0.5, 0.0, 2.0) if shape == "tastes" else np.ones(people)
    size = 3 if shape == "triangles" else 2
    members = rng.choice(
        people,
        (rng.poisson(ties * (ratio**2 if size == 3 else 2 * ratio) * 2 / size), size),
        p=activity / activity.sum(),
    )
    pairs = np.array(np.triu_indices(size, 1)).T
    same = group[members[:, pairs[:, 0]]] == group[members[:, pairs[:, 1]]]
    if size == 3:
        chance = np.where(same.all(1), 1, 1 / ratio**2) * 0.8
    else:
        chance = (1 + (ratio - 1) * same[:, 0] * taste[members].mean(1)) / (2 * ratio) / (1 + (ratio - 1) * 0.5)
    edges = members[rng.random(len(members)) < chance][:, pairs].reshape(-1, 2)
    edges = edges[edges[:, 0] != edges[:, 1]]
    if shape == "repeats":
        edges = edges.repeat(rng.geometric(0.4, len(edges)), axis=0)
    if shape == "mutual":
        edges = np.concatenate([edges, edges[rng.random(len(edges)) < 0.7, ::-1]])
    nodes = pd.DataFrame({"id": range(people), "group": group, "sex": rng.random(people) < 0.3 + 0.2 * group})
    return hp.Network.from_rows(edges, nodes, directed=shape == "mutual")


SHAPES = {
    "plain": "Independent ties",
    "hubs": "Hubs (Pareto activity)",
    "triangles": "Triangles",
    "tastes": "Half the people have all the preference",
    "repeats": "Repeated contacts",
    "mutual": "Directed, 70% returned",
}


def widths(samples=100):
    """The truth is the value in one very large sample of people, and the width needed is 3.92 standard deviations."""
    rng, rows = np.random.default_rng(5), []
    options = {"group": "group", "divergence": ["kl", "tv"]}
    for shape, name in SHAPES.items():
        truth = hp.segregation(people_and_ties(shape, rng, 400_000, 2_000_000), **options)
        results = pd.concat(
            hp.segregation(people_and_ties(shape, rng), **options, draws=199, rng=rng) for _ in range(samples)
        )
        row = {"Network": name}
        for at, title, column, prefix in ((1, "Assortativity", "homophily", "homophily_"), (0, "S", "segregation", "")):
            found = results.loc[at]
            width = (found[f"{prefix}high"] - found[f"{prefix}low"]).mean() / (3.92 * found[column].std())
            row |= {
                f"{title} covered": covered(found, truth[column][at], prefix),
                f"{title}: width / needed": f"{width:.2f}",
            }
        rows.append(row)
    return rows


def preferences(samples=200):
    """With triangles, the truth is the ratio in one very large sample. Otherwise it is the one planted."""
    rng, rows = np.random.default_rng(6), []
    for shape, name in SHAPES.items():
        truth = 2.0
        if shape == "triangles":
            truth = hp.preference(people_and_ties(shape, rng, 400_000, 2_000_000), group="group").ratio[0]
        results = pd.concat(
            hp.preference(people_and_ties(shape, rng, 6000, 30_000), group=["group", "sex"]) for _ in range(samples)
        )
        planted, idle = results.loc[0], results.loc[1]
        rows.append(
            {
                "Network": name,
                "True ratio": f"{truth:.2f}",
                "Mean": f"{planted.ratio.mean():.2f}",
                "Within 5%": percent((planted.ratio / truth - 1).abs() < 0.05),
                "Covered": covered(planted, truth),
                "Width / needed": f"{np.log(planted.high / planted.low).mean() / (3.92 * planted.log_ratio.std()):.2f}",
                "Idle variable: mean": f"{idle.ratio.mean():.3f}",
                "Idle variable: covered": covered(idle, 1.0),
            }
        )
    return rows


def add_health():
    """Regressions over all ordered pairs of pupils, grouped by their labels, with statsmodels."""
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    folder, names = SHARED / "networks" / "add_health", ["race", "grade", "sex"]
    nodes = pd.DataFrame(
        np.loadtxt(folder / "node_data50.dat", skiprows=11, dtype=int)[:, :3], columns=["sex", "race", "grade"]
    )
    ends = np.loadtxt(folder / "edgelist50.dat", skiprows=4)[:, :2].astype(int) - 1
    found = hp.preference(hp.Network(ends, nodes.reset_index(), directed=True, missing=[0]), group=names)
    tied = np.zeros((len(nodes), len(nodes)), dtype=bool)
    tied[tuple(ends.T)] = True
    known = (nodes > 0).all(axis=1).to_numpy()
    first, second = np.nonzero(np.outer(known, known) & ~np.eye(len(nodes), dtype=bool))
    labels = {f"{name}{at}": nodes[name].to_numpy()[end] for name in names for at, end in enumerate((first, second))}
    pairs = pd.DataFrame(labels).assign(tied=tied[first, second]).groupby(list(labels)).tied.agg(["sum", "size"])
    pairs = pairs.set_axis(["ties", "pairs"], axis=1).reset_index()
    pairs = pairs.assign(**{name: (pairs[f"{name}0"] == pairs[f"{name}1"]) * 1.0 for name in names})
    terms = " + ".join([*names, *(f"C({column})" for column in labels)])
    poisson = smf.glm(f"ties ~ {terms}", pairs, family=sm.families.Poisson(), exposure=pairs.pairs).fit()
    logistic = smf.glm(f"ties + I(pairs - ties) ~ {terms}", pairs, family=sm.families.Binomial()).fit()
    return [
        {
            "Variable": row.variable,
            "`preference`": f"{row.ratio:.4f}",
            "95% interval": f"{row.low:.2f} to {row.high:.2f}",
            "Poisson regression": f"{np.exp(poisson.params[row.variable]):.4f}",
            "Logistic regression": f"{np.exp(logistic.params[row.variable]):.4f}",
        }
        for row in found.itertuples()
    ]


if __name__ == "__main__":
    logging.getLogger("homophily").setLevel(logging.ERROR)
    for check in (tables, differences, recovery, networks, widths, preferences, add_health):
        if check.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            publish(PAGE, check.__name__, check())
