"""Reading and writing beside pandas, igraph, networkx and DuckDB.

`python benchmarks/speed_reading.py --sci-gigabytes 5` times only the SCI scan, on shards of that size.
"""

import argparse
import logging
import sys
import tempfile
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from harness import SHARED, Timing, best_of, markdown, run_process, timing_rows

import homophily as hp
from homophily.data.population import read_population
from homophily.io.output import write_csv

_PICK = """
import sys, time, numpy as np
from homophily.data.sci.connectedness import read_connectedness
keep = np.array(open(sys.argv[2]).read().split(), dtype=object)
assert len(read_connectedness(sys.argv[1], keep=keep).sci) == len(keep) * (len(keep) + 1) // 2
"""
_SCAN = """
import sys, duckdb
query = "SELECT count(user_region), count(friend_region), sum(scaled_sci) FROM read_csv(?)"
duckdb.execute(query, [sys.argv[1]]).fetchall()
"""


def write_sci_shards(folder, gigabytes):
    """Ten shards in the 2026 layout, split by the first region and shuffled in blocks. Returns a state's ids."""
    size = int((gigabytes * 1e9 / 23.9) ** 0.5)
    rng = np.random.default_rng(0)
    codes = np.sort(rng.choice(np.arange(600, 99_999), size, replace=False))
    ids = pc.ascii_lpad(pa.array(codes).cast(pa.string()), 5, "0")
    names = ["user_country", "friend_country", "user_region", "friend_region", "scaled_sci"]
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    for shard, egos in enumerate(np.array_split(np.arange(size), 10)):
        with open(folder / f"us_zcta_shard_{shard}.csv", "wb") as file:
            file.write(",".join(names).encode() + b"\n")
            for some in np.array_split(egos, 1 + len(egos) * size // 2_000_000):
                ego, alter = np.divmod(rng.permutation(len(some) * size) + some[0] * size, size)
                country = pa.repeat("US", len(ego))
                columns = [country, country, ids.take(ego), ids.take(alter), ego * alter % 99_991 + 1]
                pyarrow.csv.write_csv(pa.table(columns, names=names), file, options)
    return ids[-min(1763, size // 8) :].to_pylist()


def sci_scan(folder, gigabytes):
    state = write_sci_shards(folder, gigabytes)
    (folder / "state.txt").write_text("\n".join(state))
    shards = folder / "us_zcta_shard_*.csv"
    stored = sum(path.stat().st_size for path in folder.glob(shards.name)) / 1e9
    peer, _ = run_process([sys.executable, "-c", _SCAN, shards])
    seconds, peak = run_process([sys.executable, "-c", _PICK, shards, folder / "state.txt"])
    job = f"Pick {len(state):,} regions out of {stored:.1f} GB of SCI shards"
    remark = f"Whole processes; {peak:.2f} GB. The peer only sums a column, and keeps and checks nothing"
    return Timing(job, seconds, "DuckDB, bare scan", peer, remark)


def population(folder, regions):
    rng = np.random.default_rng(0)
    tracts = [f"{code:011d}" for code in rng.choice(10**10, regions, replace=False)]
    cells = pd.MultiIndex.from_product([tracts, list("abcdefg"), ["f", "m"]], names=["tract", "race", "sex"])
    path = folder / "population.csv"
    write_csv(cells.to_frame(index=False).assign(count=rng.integers(0, 900, len(cells))), path)
    ours = best_of(lambda: read_population(path, group="race", count="count"))
    peer = best_of(lambda: pd.read_csv(path, dtype={"tract": str}).pivot_table("count", "tract", "race", "sum"))
    return Timing(f"Read a long table of {len(cells):,} rows as counts", ours, "pandas read_csv and pivot_table", peer)


def networks(folder):
    rng = np.random.default_rng(0)
    size = 300_000
    edges, nodes = rng.integers(0, size, (3_000_000, 2)), pd.DataFrame({"id": np.arange(size), "group": 1})
    peer = best_of(lambda: igraph.Graph(size, edges), 1)
    yield Timing("Network from 3 million ties, ids 0 to n", best_of(lambda: hp.Network(edges, nodes)), "igraph", peer)
    ids = rng.choice(10**12, size, replace=False)
    scattered, people = ids[edges], nodes.assign(id=ids)
    ours = best_of(lambda: hp.Network(scattered, people))
    yield Timing("Network from 3 million ties, scattered ids", ours, "igraph", peer, "The peer is given row numbers")
    table, path = pd.DataFrame(scattered[:1_000_000], columns=["source", "target"]), folder / "edges.csv"
    ours, peer = best_of(lambda: write_csv(table, path)), best_of(lambda: table.to_csv(path, index=False), 1)
    yield Timing("Write a million ties as CSV", ours, "pandas to_csv", peer)
    peer = best_of(lambda: igraph.Graph.DataFrame(pd.read_csv(path), directed=False, use_vids=False), 1)
    yield Timing("Network from a CSV of a million ties", best_of(lambda: hp.Network(path)), "pandas and igraph", peer)
    if SHARED.is_dir():
        path = SHARED / "networks" / "pokec_bratislava" / "graph.graphml.gz"
        ours, peer = best_of(lambda: hp.Network(path), 2), best_of(lambda: nx.read_graphml(path), 2)
        yield Timing("Network from GraphML, 69,000 ties", ours, "networkx", peer, "Parsed by igraph")


def timings() -> list[Timing]:
    logging.getLogger("homophily").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return [population(folder, 400), population(folder, 85_000), *networks(folder), sci_scan(folder, 1)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sci-gigabytes", type=float)
    gigabytes = parser.parse_args().sci_gigabytes
    with tempfile.TemporaryDirectory() as scratch:
        print(markdown(timing_rows([sci_scan(Path(scratch), gigabytes)] if gigabytes else timings())))
