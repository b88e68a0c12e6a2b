"""The clique census, the maximum-entropy family and the generator, beside igraph, NumPy and SciPy."""

import logging
import os
import sys
import tempfile
from functools import partial
from itertools import combinations

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from harness import COMMAND, SHARED, Timing, best_of, run_process
from scipy import optimize, special

import homophily as hp
from homophily.cliques.laws.lattice import compositions_of

FACEBOOK = SHARED / "networks" / "facebook100"
SEARCH = "igraph, bare search"
MODEL = {"shares": [0.6, 0.4], "homophily": {2: 0.1, 3: 0.3, 6: 0.5}, "degree": {2: 3.0, 3: 1.0, 6: 2.0}}
OPTIONS = ["--shares", "0.6,0.4", "--homophily", "2=0.1,3=0.3,6=0.5", "--degree", "2=3,3=1,6=2"]
MOON_MOSER = """
import sys, numpy as np, homophily as hp
part = np.arange(3 * int(sys.argv[1])) // 3
net = hp.Network(np.argwhere(part[:, None] < part), {"id": range(len(part)), "g": np.arange(len(part)) % 2})
try:
    hp.clique_homophily(net, group="g")
except hp.InputError:
    assert len(part) == 120
"""


def bare_search(net, group):
    """igraph's search of the labelled network, with a minimum size above the largest clique so that it lists none."""
    graph = net.to_igraph().induced_subgraph(np.flatnonzero(net.labels(group)[0] >= 0)).simplify()
    return best_of(lambda: graph.maximal_cliques(min=1000), 1 if graph.ecount() > 500_000 else 2)


def census(name, net, group):
    run = partial(hp.clique_homophily, net, group=group)
    remark = f"{run().cliques.sum():,} cliques, with intervals"
    return Timing(f"`clique_homophily`, {name}", best_of(run), SEARCH, bare_search(net, group), remark)


def beyond_the_default(net, peer):
    jobs = {
        "`clique_homophily`, duplication": partial(hp.clique_homophily, duplication=True),
        "`clique_homophily`, 999 permutations": partial(hp.clique_homophily, permutations=999, rng=0),
        "`clique_compositions`": hp.clique_compositions,
        "`fit_max_entropy`": hp.fit_max_entropy,
        "`CliqueModel.fit`": hp.CliqueModel.fit,
    }
    for name, job in jobs.items():
        yield Timing(f"{name}, Rice31", best_of(partial(job, net, group="gender"), 2), SEARCH, peer)


def other_layouts():
    from homophily.data.networks.groups import read_contacts, read_groups

    folder = SHARED / "networks" / "sociopatterns_ws16"
    contacts = read_contacts(folder / "tij_WS16.dat.gz", folder / "metadata_WS16.dat")
    steps = np.split(contacts.edges, np.flatnonzero(np.diff(contacts.times)) + 1)
    peer = best_of(lambda: [igraph.Graph(len(contacts.nodes), step).maximal_cliques(min=1000) for step in steps], 2)
    ours = best_of(lambda: hp.clique_homophily(contacts, group="3"))
    yield Timing(f"`clique_homophily`, contacts in {len(steps):,} steps", ours, f"{SEARCH} of each step", peer)
    folder = SHARED / "networks" / "congress_bills"
    bills = read_groups(folder / "groups.txt.gz", folder / "labels.txt")
    ours = best_of(lambda: hp.clique_homophily(bills, group="label"))
    yield Timing(f"`clique_homophily`, {len(bills.sizes):,} ready-made groups", ours)


def listed_max_entropy(size, shares, homophily):
    members, chance = compositions_of(size, len(shares)), shares @ shares
    same = (members * (members - 1)).sum(axis=1) / (size * (size - 1))
    statistics = np.column_stack([members[:, 1:] / size, (same - chance) / (1 - chance)])
    target = np.append(shares[1:], homophily)

    def dual(theta):
        logs = statistics @ theta
        return special.logsumexp(logs) - theta @ target, special.softmax(logs) @ statistics - target

    return optimize.minimize(dual, np.zeros(len(target)), jac=True, tol=1e-9)


def max_entropy():
    for groups, size in [(2, 5), (6, 20), (12, 20)]:
        shares = np.arange(1, groups + 1) / (groups * (groups + 1) / 2)
        ours = best_of(partial(hp.max_entropy, size, shares=shares, homophily=0.3))
        peer = best_of(partial(listed_max_entropy, size, shares, 0.3)) if groups < 12 else None
        name = "SciPy's BFGS on a list of compositions" if peer else ""
        yield Timing(f"`max_entropy`, {groups} groups, size {size}", ours, name, peer)


def generator(model):
    def with_networkx(nodes):
        rng, graph = np.random.default_rng(0), nx.empty_graph(nodes)
        for size, degree in model.degree.items():
            for clique in rng.integers(nodes, size=(int(nodes * degree / size / (size - 1)), size)).tolist():
                graph.add_edges_from(combinations(clique, 2))

    for nodes, part in [(5000, 1), (500_000, 5)]:
        remark = "the peer ignores groups" + f"; timed on 1/{part} of the nodes and scaled" * (part > 1)
        ours, peer = (
            best_of(partial(model.sample, nodes, rng=0)),
            part * best_of(partial(with_networkx, nodes // part), 1),
        )
        yield Timing(f"`CliqueModel.sample`, {nodes:,} nodes", ours, "a loop into networkx", peer, remark)


def processes():
    with tempfile.TemporaryDirectory() as folder:
        small = [*COMMAND, "cliques", FACEBOOK / "Caltech36.mat", "--group", "gender"]
        for school, remark in (("Caltech36", "compiles"), ("Rice31", "compiles the search for dense networks too")):
            first = [*COMMAND, "cliques", FACEBOOK / f"{school}.mat", "--group", "gender"]
            cold = run_process(first, os.environ | {"NUMBA_CACHE_DIR": f"{folder}/{school}"})[0]
            yield Timing(f"`homophily cliques`, {school}, first run", cold, remark=remark)
        run_process([sys.executable, "-c", MOON_MOSER, 40])  # Compiles the forecast, if that is still to do.
        generate = [*COMMAND, "generate", 500_000, *OPTIONS, "--seed", 0, "--out", folder]
        generated = [f"{folder}/edges.csv", "--nodes", f"{folder}/nodes.csv", "--group", "group"]
        for name, arguments in {
            "`homophily cliques`, Caltech36": small,
            "`homophily cliques`, Oklahoma97": [*COMMAND, "cliques", FACEBOOK / "Oklahoma97.mat", "--group", "gender"],
            "`homophily generate`, 500,000 nodes": generate,
            "`homophily cliques` on those files": [*COMMAND, "cliques", *generated],
            "A process that counts 3^10 = 59,049 cliques": [sys.executable, "-c", MOON_MOSER, 10],
            "A process that counts 3^17 = 129,140,163 cliques": [sys.executable, "-c", MOON_MOSER, 17],
            "A process that refuses 3^40 cliques": [sys.executable, "-c", MOON_MOSER, 40],
        }.items():
            seconds, gigabytes = run_process(arguments)
            yield Timing(name, seconds, remark=f"peak memory {gigabytes:.2f} GB")


def timings():
    logging.getLogger("homophily").setLevel(logging.ERROR)
    schools = {
        name: hp.Network(FACEBOOK / f"{name}.mat") for name in ("Caltech36", "Rice31", "Georgetown15", "Oklahoma97")
    }
    found = [census(f"{name} ({len(net.nodes):,} nodes)", net, "gender") for name, net in schools.items()]
    model = hp.CliqueModel(**MODEL)
    found.append(census("sparse, 200,000 nodes", model.sample(200_000, rng=0), "group"))
    large = best_of(partial(hp.clique_homophily, model.sample(2_000_000, rng=0), group="group"), 2)
    remark = "ten times the peer's time above: a floor, as its time grows faster than the graph"
    found.append(
        Timing("`clique_homophily`, sparse, 2,000,000 nodes", large, SEARCH, 10 * found[-1].peer_seconds, remark)
    )
    ties = np.argwhere(np.triu(np.random.default_rng(0).random((800, 800)) < 0.3, 1))
    dense = hp.Network(ties, pd.DataFrame({"id": range(800), "group": np.arange(800) % 3}))
    found.append(census("random, 800 nodes of density 0.3", dense, "group"))
    found += beyond_the_default(schools["Rice31"], found[1].peer_seconds)
    return [*found, *other_layouts(), *max_entropy(), *generator(model), *processes()]
