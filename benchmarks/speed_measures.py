"""The measures beside PySAL's `segregation`, networkx and igraph."""

import contextlib
import io
import logging
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import geopandas
import igraph
import networkx as nx
import numpy as np
import ot
import pandas as pd
from harness import COMMAND, SHARED, Timing, best_of, run_process
from segregation.batch import batch_compute_multigroup
from segregation.dynamics import compute_multiscalar_profile
from segregation.inference import SingleValueTest, TwoValueTest
from segregation.multigroup import MultiInfoTheory
from segregation.singlegroup import Dissim, Gini

import homophily as hp

GROUPS = ["a", "b", "c", "d"]
WIDE = {"region": "tract", "counts": GROUPS}
PYSAL = "PySAL segregation"

PYSAL_SCRIPT = """
import sys
import pandas as pd
from segregation.multigroup import MultiInfoTheory
print(MultiInfoTheory(pd.read_csv(sys.argv[1]), ["a", "b", "c", "d"]).statistic)
"""
NETWORKX_SCRIPT = """
import sys
import networkx as nx, pandas as pd
graph = nx.from_pandas_edgelist(pd.read_csv(sys.argv[1]))
nx.set_node_attributes(graph, pd.read_csv(sys.argv[2], index_col=0)["group"].to_dict(), "group")
print(nx.attribute_assortativity_coefficient(graph, "group"))
"""
LARGE_KERNEL = """
import homophily as hp, numpy as np, pandas as pd
rng = np.random.default_rng(0)
table = pd.DataFrame(rng.poisson(100 * rng.dirichlet(np.ones(4), 200_000)), columns=list("abcd")).reset_index()
table = table.assign(lat=40 + 4.5 * rng.random(len(table)), lon=6 * rng.random(len(table)))
hp.segregation(table, region="index", counts=list("abcd"), bandwidth_km=5)
"""
LARGE_NETWORK = """
import sys, homophily as hp, numpy as np, pandas as pd
rng, people = np.random.default_rng(0), 3_000_000
nodes = pd.DataFrame({"id": np.arange(people), "group": rng.integers(4, size=people)})
network = hp.Network(rng.integers(people, size=(30_000_000, 2)), nodes.assign(region=nodes.id // 10_000))
hp.segregation(network, group="group", region=sys.argv[1] or None)
"""


def tracts(regions, seed=0):
    """Tracts of about 4,000 people in a 60 km square."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.poisson(4000 * rng.dirichlet([3, 1, 1, 0.4], regions)), columns=GROUPS)
    table.insert(0, "tract", [f"{6_001_000_000 + 100 * k:011}" for k in range(regions)])
    places = {"lat": 40 + 0.54 * rng.random(regions), "lon": 0.7 * rng.random(regions)}
    return table.assign(total=table.a + table.b, county=np.arange(regions) // 30, **places)


def random_network(people, ties):
    rng = np.random.default_rng(0)
    labels = {"group": rng.integers(4, size=people), "age": rng.normal(40, 10, people)}
    return rng.integers(people, size=(ties, 2)), pd.DataFrame({"id": np.arange(people), **labels})


def versus(job, ours, theirs, *, peer=PYSAL, scale=1, repeats=1, remark=""):
    """`scale` is how much longer the peer's whole job is than the part that is timed."""
    return Timing(job, best_of(ours, max(3, repeats)), peer, scale * best_of(theirs, repeats), remark)


def transport_by_pot(shares):
    whole, distances = shares.mean(axis=0), 1 - np.eye(shares.shape[1])
    return [ot.emd2(own, whole, distances) for own in shares]


def places():
    large, city, later = tracts(85_000), tracts(3000), tracts(3000, seed=1)
    shapes = geopandas.GeoDataFrame(city, geometry=geopandas.points_from_xy(city.lon, city.lat), crs=4326).to_crs(32631)
    two = {"region": "tract", "counts": ["a", "b"], "divergence": "tv"}

    def both_tests(index):
        for null in ("bootstrap", "evenness"):
            SingleValueTest(index, iterations_under_null=50, null_approach=null, n_jobs=1)

    scaled = "50 of PySAL's draws of each on one core, times 10"
    yield versus(
        "H, 85,000 regions", lambda: hp.segregation(large, **WIDE), lambda: MultiInfoTheory(large, GROUPS), repeats=9
    )
    yield versus(
        "Two-group D, 85,000 regions",
        lambda: hp.segregation(large, **two),
        lambda: Dissim(large, "a", "total"),
        repeats=9,
    )
    yield versus(
        "H with 500 bootstrap and 500 null draws, 3,000 regions",
        lambda: hp.segregation(city, **WIDE, draws=500, rng=0),
        lambda: both_tests(MultiInfoTheory(shapes, GROUPS)),
        scale=10,
        remark=scaled,
    )
    yield versus(
        "Two-group D with the same draws",
        lambda: hp.segregation(city, **two, draws=500, rng=0),
        lambda: both_tests(Dissim(shapes, "a", "total")),
        scale=10,
        remark=scaled,
    )
    yield versus(
        "Profile of five bandwidths, 3,000 regions",
        lambda: hp.segregation(city, **WIDE, bandwidth_km=[0.5, 1, 2, 4, 8]),
        lambda: compute_multiscalar_profile(shapes, MultiInfoTheory, GROUPS, distances=[500, 1000, 2000, 4000, 8000]),
    )
    yield versus(
        "All classic indices, 3,000 regions",
        lambda: hp.indices(city, **WIDE),
        lambda: batch_compute_multigroup(shapes, GROUPS),
    )
    yield versus(
        "Two-group Gini, 3,000 regions",
        lambda: hp.indices(city, region="tract", counts=["a", "b"], index="gini"),
        lambda: Gini(city, "a", "total"),
        repeats=3,
    )
    yield versus(
        "H for each of 100 counties",
        lambda: hp.segregation(city, **WIDE, by="county"),
        lambda: [MultiInfoTheory(part, GROUPS) for _, part in city.groupby("county")],
        repeats=3,
    )
    yield versus(
        "Test of a difference, 500 draws, 3,000 regions",
        lambda: hp.difference(city, later, **WIDE, rng=0),
        lambda: TwoValueTest(MultiInfoTheory(city, GROUPS), MultiInfoTheory(later, GROUPS), 50, "bootstrap", n_jobs=1),
        scale=10,
        remark=scaled,
    )
    for table in (city, large):
        size = f"{len(table):,} regions"
        jobs = {
            "Local scores": lambda table=table: hp.local_segregation(table, **WIDE),
            "Scores of 10-region neighbourhoods": lambda table=table: hp.local_segregation(
                table, **WIDE, neighbourhood=10
            ),
            "Decomposition by county": lambda table=table: hp.decompose(table, **WIDE, within="county"),
            "Split of a change": lambda table=table: hp.decompose_change(table, table.assign(a=table.b + 9), **WIDE),
        }
        yield from (Timing(f"{job}, {size}", best_of(run)) for job, run in jobs.items())
        shares = np.ascontiguousarray(table[GROUPS].div(table[GROUPS].sum(axis=1), axis=0))
        yield versus(
            f"Wasserstein with a distance matrix, {size}",
            partial(hp.segregation, table, **WIDE, divergence="wasserstein", distance="hamming"),
            partial(transport_by_pot, shares),
            peer="POT, region by region",
        )


def networks():
    edges, nodes = random_network(300_000, 3_000_000)
    types, ages = nodes.group.tolist(), nodes.age.tolist()

    def with_networkx():
        graph = nx.Graph()
        graph.add_nodes_from((node, {"group": group}) for node, group in enumerate(types[:30_000]))
        graph.add_edges_from((edges[:300_000] // 10).tolist())
        return nx.attribute_assortativity_coefficient(graph, "group")

    def ours():
        return hp.segregation(hp.Network(edges, nodes), group="group", divergence="tv")

    job = "Assortativity from an array of 3 million ties"
    yield versus(
        job, ours, with_networkx, peer="networkx", scale=10, remark="networkx on a tenth of the network, times 10"
    )
    yield versus(job, ours, lambda: igraph.Graph(len(nodes), edges).assortativity_nominal(types), peer="igraph")
    yield versus(
        "Numeric assortativity from the same",
        lambda: hp.indices(hp.Network(edges, nodes), numeric="age"),
        lambda: igraph.Graph(len(nodes), edges).assortativity(ages),
        peer="igraph",
    )
    yield Timing(
        "All classic indices from the same", best_of(lambda: hp.indices(hp.Network(edges, nodes), group="group"))
    )
    labelled = hp.Network(edges, nodes.assign(sex=nodes.id % 2, band=(nodes.age // 15).clip(1, 4)))
    for names in (["group"], ["group", "sex", "band"]):
        yield versus(
            f"`preference` with intervals, {len(names)} of 3 variables, 3 million ties",
            partial(hp.preference, labelled, group=names),
            partial(hp.mixing, labelled, group=names),
            peer="our `mixing`, without intervals",
            repeats=5,
        )
    for school in ("Caltech36", "Oklahoma97") if SHARED.is_dir() else ():
        network = hp.Network(SHARED / "networks" / "facebook100" / f"{school}.mat")
        for function in (hp.segregation, hp.mixing, hp.split_modularity, hp.admissibility):
            seconds = best_of(
                lambda function=function, network=network: function(network, group="gender", region="dorm")
            )
            yield Timing(f"`{function.__name__}` of gender by dorm, {len(network.edges):,} ties", seconds)
        seconds = best_of(partial(hp.preference, network, group=["gender", "dorm", "year", "major", "high_school"]))
        yield Timing(f"`preference` by gender, dorm, year, major and high school, {len(network.edges):,} ties", seconds)


def processes(folder):
    table, ties, people = (folder / name for name in ("tracts.csv", "ties.csv", "people.csv"))
    tracts(400).to_csv(table, index=False)
    edges, nodes = random_network(30_000, 300_000)
    pd.DataFrame(edges, columns=["source", "target"]).to_csv(ties, index=False)
    nodes.to_csv(people, index=False)
    columns = [word for group in GROUPS for word in ("--counts", group)]
    yield versus(
        "`homophily segregation`, 400 regions",
        lambda: run_process([*COMMAND, "segregation", table, "--region", "tract", *columns]),
        lambda: run_process([sys.executable, "-c", PYSAL_SCRIPT, table]),
        repeats=2,
        remark="new processes",
    )
    yield versus(
        "`homophily network`, 300,000 ties",
        lambda: run_process([*COMMAND, "network", ties, "--nodes", people, "--group", "group", "--divergence", "tv"]),
        lambda: run_process([sys.executable, "-c", NETWORKX_SCRIPT, ties, people]),
        peer="networkx",
        remark="new processes",
    )
    large = {
        "5 km Gaussian kernel, 200,000 regions in a 500 km square": [LARGE_KERNEL],
        "Network of 30 million ties": [LARGE_NETWORK, ""],
        "The same with four kinds and `chance`, 300 regions": [LARGE_NETWORK, "region"],
    }
    for job, arguments in large.items():
        seconds, gigabytes = run_process([sys.executable, "-c", *arguments])
        yield Timing(job, seconds, remark=f"peak {gigabytes:.1f} GB; includes making the data")


def timings() -> list[Timing]:
    logging.getLogger("homophily").setLevel(logging.ERROR)
    with warnings.catch_warnings(), contextlib.redirect_stderr(io.StringIO()), tempfile.TemporaryDirectory() as folder:
        warnings.simplefilter("ignore")
        return [*places(), *networks(), *processes(Path(folder))]
