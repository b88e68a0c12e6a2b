"""Set fitted clique models beside real networks, and the generator and theory beside each other.

`python benchmarks/validate_clique_model.py [final_size] [vaccination] [compare] [speed] [generator] [giant]` writes
tables into docs/clique-model.md.
"""

import sys
import time
from functools import cache

import numpy as np
import pandas as pd
from harness import SHARED, publish

import homophily as hp

PAGE = "clique-model.md"
FOLDER = SHARED / "networks"
DRAWS = 200
NODES = 500_000


def undirected(net):
    """One tie for each pair that has any, as the model takes a network."""
    ties = np.unique(np.sort(net.edges, axis=1), axis=0)
    return hp.Network.from_rows(ties[ties[:, 0] != ties[:, 1]], net.nodes)


def csv(name):
    return hp.Network(FOLDER / name / "edges.csv.gz", FOLDER / name / "nodes.csv.gz")


def school(name):
    return hp.Network(FOLDER / "facebook100" / f"{name}.mat")


def add_health(community):
    ties = np.loadtxt(FOLDER / "add_health" / f"edgelist{community}.dat", skiprows=4)[:, :2].astype(int)
    sex = np.loadtxt(FOLDER / "add_health" / f"node_data{community}.dat", skiprows=11)[:, 0].astype(int)
    return hp.Network(ties, {"id": np.arange(len(sex)) + 1, "sex": sex}, missing=[0])


def pokec():
    return hp.Network(FOLDER / "pokec_bratislava" / "graph.graphml.gz", FOLDER / "pokec_bratislava" / "profiles.csv.gz")


def copenhagen():
    ties = pd.read_csv(FOLDER / "copenhagen" / "fb_friends.csv").to_numpy()
    return hp.Network(ties, FOLDER / "copenhagen" / "genders.csv")


SCORED = {
    "Twitch": (lambda: csv("twitch"), "target"),
    "LastFM, 18 groups": (lambda: csv("lastfm"), "target"),
    "Add Health 50": (lambda: add_health(50), "sex"),
    "Add Health 75": (lambda: add_health(75), "sex"),
    "Rice31": (lambda: school("Rice31"), "gender"),
    "Rice31, 9 dorms": (lambda: school("Rice31"), "dorm"),
}
CHOSEN_ON = {
    "Pokec": (pokec, "gender"),
    "polblogs": (lambda: hp.Network(FOLDER / "polblogs" / "polblogs.gml.gz"), "value"),
    "Copenhagen friends": (copenhagen, "female"),
    "Caltech36": (lambda: school("Caltech36"), "gender"),
    "Reed98": (lambda: school("Reed98"), "gender"),
    "Amherst41": (lambda: school("Amherst41"), "gender"),
}


@cache
def fitted(name):
    read, group = (SCORED | CHOSEN_ON)[name]
    net = undirected(read())
    return net, group, hp.CliqueModel.fit(net, group=group)


def around_threshold(model):
    """Transmissibilities up to 1, about 4% apart near the threshold."""
    near = hp.percolation_threshold(model) * np.geomspace(0.5, 3, 46)
    return np.append(near, np.geomspace(near[-1], 1, 11)[1:])


def worst(gaps):
    return f"{gaps[np.nanargmax(np.abs(gaps))]:+.3f}"


def final_size():
    rows = []
    for name in SCORED | CHOSEN_ON:
        net, group, model = fitted(name)
        xs = around_threshold(model)
        curve = hp.percolate(net, x=xs, group=group, model=model, draws=DRAWS, rng=0)
        theory = np.array([hp.giant_component(model, x) for x in xs])
        by_group = curve.filter(like="theory_").to_numpy() - curve.filter(like="giant_").to_numpy()
        samples = hp.percolate(model, x=xs, sample=len(net.nodes), draws=20, rng=0).giant
        try:
            papers = hp.percolate(hp.CliqueModel.fit(net, group=group, degree_corrected=False), x=xs).theory
        except hp.InputError:
            papers = None
        rows.append(
            {
                "Network": name + " *" * (name in CHOSEN_ON),
                "People": f"{len(net.nodes):,}",
                "Theory": worst(theory - curve.giant),
                "Theory, worst group": worst(by_group.ravel()),
                "Generated, same size": worst(samples - curve.giant),
                "The paper's model": "refused" if papers is None else worst(papers - curve.giant),
            }
        )
    publish(PAGE, "final_size", rows)


def vaccination():
    rows, vaccine = [], {"coverage": 0.4, "efficacy": (0.8, 0.5)}
    for name in SCORED:
        net, group, model = fitted(name)
        critical = hp.critical_transmissibility(model, **vaccine)
        gaps = {"all": [], "unvaccinated": [], "vaccinated": []}
        for chance in np.minimum(critical * np.array([0.8, 0.9, 1, 1.1, 1.2, 1.35, 1.5, 2, 3, 5]), 1):
            frames = (
                hp.final_size(model, chance, **vaccine),
                hp.final_size(net, chance, group=group, draws=100, rng=0, **vaccine),
            )
            for status, own in gaps.items():
                parts = (frame[frame.status == status] for frame in frames)
                own.append(np.subtract(*(np.average(part.infected, weights=part.share) for part in parts)))
        rows.append({"Network": name} | {status.capitalize(): worst(own) for status, own in gaps.items()})
    publish(PAGE, "vaccination", rows)


def compare():
    cells = {}
    for name in ("Twitch", "LastFM, 18 groups", "Add Health 50", "Rice31"):
        for statistic, network, model in hp.compare_model(fitted(name)[2], rng=0).itertuples(index=False):
            cells.setdefault(statistic, {"Network / model": statistic})[name] = f"{network:.3g} / {model:.3g}"
    publish(PAGE, "compare", list(cells.values()))


def speed():
    def timed(job):
        start = time.process_time()
        job()
        return f"{time.process_time() - start:.2f} s"

    activity = np.random.default_rng(0).lognormal(0, 0.8, 1000)
    large = hp.CliqueModel(shares=[0.6, 0.4], homophily=0.3, degree={2: 4, 3: 3, 6: 3}, activity=activity)
    networks = {name: fitted(name)[:2] for name in ("Twitch", "LastFM, 18 groups", "Rice31, 9 dorms")}
    hp.percolate(fitted("Twitch")[2], x=3)  # Compiles.
    rows = []
    for name, (net, group) in (networks | {"Generated": (large.sample(400_000, rng=0), "group")}).items():
        model = hp.CliqueModel.fit(net, group=group)
        jobs = {
            "Fit": lambda net=net, group=group: hp.CliqueModel.fit(net, group=group),
            "Threshold": lambda model=model: hp.percolation_threshold(model),
            "One giant component": lambda model=model: hp.giant_component(model, 0.1),
        }
        rows.append({"Network": name, "Ties": f"{len(net.edges):,}"} | {key: timed(job) for key, job in jobs.items()})
        rows[-1]["Curve of 51 points"] = timed(lambda model=model: hp.percolate(model))
    publish(PAGE, "speed", rows)


MODELS = {
    "Two groups": hp.CliqueModel(shares=[0.6, 0.4], homophily={2: 0.1, 6: 0.5}, degree={2: 3, 6: 3}),
    "Three groups": hp.CliqueModel(
        shares=[0.5, 0.3, 0.2], homophily={2: -0.2, 3: 0.2, 5: 0.7}, degree={2: 2, 3: 2, 5: 2}
    ),
}


def generator():
    rows = []
    for name, model in MODELS.items():
        frame = hp.clique_homophily(model.sample(NODES, rng=0), group="group").set_index("size")
        for size, asked in model.homophily.items():
            found = "{0.homophily:.4f} ({0.low:.4f} to {0.high:.4f})".format(frame.loc[size])
            rows.append({"Model": name, "Size": size, "Asked for": asked, "Measured (95% interval)": found})
    publish(PAGE, "generator", rows)


PATHS = [
    ("Two groups", "x within groups, 0.1 between", lambda x: [[x, 0.1], [0.1, x]]),
    ("Two groups", "x and 0.5 within groups, 0 between: two giants", lambda x: [[x, 0], [0, 0.5]]),
    ("Two groups", "x within cliques, 0.1 across", lambda x: {"within": x, "across": 0.1}),
    ("Three groups", "x for every tie", lambda x: x),
    (
        "Three groups",
        "another chance for each pair of groups",
        lambda x: [[x, 0.1, x / 2], [0.1, x * x, 0.3], [x / 2, 0.3, 0.2]],
    ),
]


def giant():
    rows = []
    for name, words, path in PATHS:
        curve = hp.percolate(MODELS[name], path, x=50, sample=NODES, rng=0)
        away = curve[[abs(hp.spectral_radius(MODELS[name], path(x)) - 1) > 0.5 for x in curve.x]]
        gap = (away.giant - away.theory).abs()
        rows.append(
            {
                "Model": name,
                "Chances": words,
                "Points away from the threshold": len(away),
                "Largest gap there": f"{gap.max():.4f}",
                "Largest gap at any point": f"{(curve.giant - curve.theory).abs().max():.4f}",
            }
        )
    publish(PAGE, "giant", rows)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (final_size, vaccination, compare, speed, generator, giant)}
    for check in sys.argv[1:] or checks:
        checks[check]()
