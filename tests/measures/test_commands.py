"""`homophily segregation` and `homophily network` give what the functions give."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from measures import models
from pytest import approx

import homophily as hp

TABLE = {"region": "tract", "group": "race", "count": "n"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(("a.csv", "b.csv")):
        table = pd.DataFrame(
            {"tract": np.repeat(range(6), 3), "race": ["=1+1", "y", "z"] * 6, "n": models.random_counts(seed).ravel()}
        )
        table.assign(state=table.tract // 3, coarse=table.race == "z", lat=40, lon=table.tract**2 / 100).to_csv(
            name, index=False
        )
        net = models.draw_network(models.towns(4, 25, 2), seed)
        net.edge_table().to_csv(f"edges_{name}", index=False)
    net.nodes.assign(side=net.nodes.region // 2, age=net.nodes.id % 7).to_csv("nodes.csv", index=False)
    return tmp_path


def printed(outcome):
    assert outcome.status == 0, outcome.err
    return pd.DataFrame(json.loads(outcome.out))


def assert_same(found, expected):
    assert found.columns.tolist() == expected.columns.tolist()
    numeric = expected.select_dtypes("number").columns
    assert found[numeric].to_numpy(float) == approx(expected[numeric].to_numpy(float), nan_ok=True)


@pytest.mark.parametrize(
    ("flags", "function", "options"),
    [
        (
            "--divergence tv --divergence chi2 --draws 20 --seed 1",
            "segregation",
            {"divergence": ["tv", "chi2"], "draws": 20, "rng": 1},
        ),
        (
            "--bandwidth-km 1 --bandwidth-km 4 --kernel biweight",
            "segregation",
            {"bandwidth_km": [1, 4], "kernel": "biweight"},
        ),
        (
            "--neighbours 2 --by state --unnormalised",
            "segregation",
            {"neighbours": 2, "by": "state", "normalise": False},
        ),
        (
            "--divergence wasserstein --order y --order z --order =1+1",
            "segregation",
            {"divergence": "wasserstein", "order": ["y", "z", "=1+1"]},
        ),
        ("--space social", "segregation", {"space": "social"}),
        ("--show indices", "indices", {}),
        ("--index gini", "indices", {"index": "gini"}),
        ("--show mixing", "mixing", {}),
        ("--show local-mixing --draws 9 --seed 0", "local_mixing", {"draws": 9, "rng": 0}),
        ("--within state", "decompose", {"within": "state"}),
        ("--within-group coarse --pairs", "decompose", {"within_group": "coarse", "pairs": True}),
        ("--show local", "local_segregation", {}),
        ("--area state", "local_segregation", {"area": "state"}),
        ("--neighbourhood 2", "local_segregation", {"neighbourhood": 2}),
        ("--against b.csv --seed 0", "difference", {"second": "b.csv", "rng": 0}),
        (
            "--against b.csv --show change --draws 5 --seed 0",
            "decompose_change",
            {"second": "b.csv", "draws": 5, "rng": 0},
        ),
    ],
)
def test_the_table_command(cli, folder, flags, function, options):
    outcome = cli("segregation", "a.csv", *f"--region tract --group race --count n --format json {flags}".split())
    assert_same(printed(outcome), getattr(hp, function)("a.csv", **TABLE, **options))


@pytest.mark.parametrize(
    ("flags", "function", "options"),
    [
        ("--kind total --distribution tau", "segregation", {"kind": "total", "distribution": "tau"}),
        ("--draws 5 --seed 0 --resample ties", "segregation", {"draws": 5, "rng": 0, "resample": "ties"}),
        ("--numeric age", "indices", {"numeric": "age"}),
        ("--show mixing --by side", "mixing", {"by": "side"}),
        ("--within side --kind total", "decompose", {"within": "side", "kind": "total"}),
        ("--show local", "local_segregation", {}),
        ("--show local_mixing", "local_mixing", {}),
        ("--show modularity", "split_modularity", {}),
        ("--show admissibility", "admissibility", {}),
        ("--show preference --numeric age", "preference", {"numeric": "age"}),
        ("--by-group group", "preference", {"by_group": "group"}),
        ("--against edges_b.csv --draws 5 --seed 0", "difference", {"draws": 5, "rng": 0}),
    ],
)
def test_the_network_command(cli, folder, flags, function, options):
    outcome = cli(
        "network", "edges_a.csv", *f"--nodes nodes.csv --group group --region region --format json {flags}".split()
    )
    nets = [hp.Network(f"edges_{name}.csv", "nodes.csv") for name in ("ab" if function == "difference" else "a")]
    assert_same(printed(outcome), getattr(hp, function)(*nets, group="group", region="region", **options))


@pytest.mark.parametrize(("show", "file"), [("mixing", "mixing.csv"), ("local-mixing", "local_mixing.csv")])
def test_results_are_saved_and_labels_stay_text(cli, folder, show, file):
    flags = f"--region tract --group race --count n --show {show} --format csv --out out"
    outcome = cli("segregation", "a.csv", *flags.split())
    assert (folder / "out" / file).read_text() == outcome.out
    assert "'=1+1" in set(pd.read_csv(io.StringIO(outcome.out)).ego)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--group race", "looks like a table of counts"),
        ("--group ethnicity --count n", "no column 'ethnicity'"),
        ("--group race --count n --show change", "--against"),
        ("--group race --count n --within state --divergence tv", "--divergence does not apply"),
        ("--group race --count n --show modularity", "needs ties, which a table lacks"),
        ("--group race --count n --show admissibility", "needs ties, which a table lacks"),
        ("--group race --count n --index theil", "must be one of 'M', 'H'"),
        ("--group race --count n --show maps", "local-mixing"),
        ("--group lat --count n", "only one group"),
        ("--group race --count n --count lat", "--count is given 2 times"),
        ("--group race --count n --show preference", "needs an observed network"),
    ],
)
def test_bad_input_is_one_message(cli, folder, flags, cause):
    outcome = cli("segregation", "a.csv", "--region", "tract", *flags.split())
    assert (outcome.status, outcome.out) == (2, "") and cause in outcome.err


def test_a_small_table_loads_no_heavy_library(folder):
    script = (
        "import sys, homophily as hp; hp.segregation('a.csv', region='tract', group='race', count='n', draws=9);"
        "print({'scipy', 'numba', 'jax', 'matplotlib', 'igraph', 'xarray'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_the_split_of_a_change_takes_the_kind_that_tables_have(folder, cli):
    flags = "--region tract --group race --count n --against b.csv --show change --kind residential --format json"
    expected = hp.decompose_change("a.csv", "b.csv", **TABLE)
    assert_same(printed(cli("segregation", "a.csv", *flags.split())), expected)
    assert_same(hp.decompose_change("a.csv", "b.csv", **TABLE, kind="residential"), expected)


def test_a_repeated_region_is_crossed(folder, cli):
    flags = "--nodes nodes.csv --group group --region side --region age --format json"
    expected = hp.segregation(hp.Network("edges_a.csv", "nodes.csv"), group="group", region=["side", "age"])
    assert_same(printed(cli("network", "edges_a.csv", *flags.split())), expected)
    flags = "--group group --region side --region age --count 1 --missing 6 --format json"
    people = pd.read_csv("nodes.csv").query("age != 6").assign(both=lambda rows: rows.side * 10 + rows.age)
    expected = hp.segregation(people, group="group", region="both")
    assert_same(printed(cli("segregation", "nodes.csv", *flags.split())), expected)


def test_a_map_file_brings_its_coordinates(folder):
    import geopandas

    table = pd.read_csv("a.csv")
    points = geopandas.points_from_xy(table.lon, table.lat)
    geopandas.GeoDataFrame(table[list(TABLE.values())], geometry=points, crs=4326).to_file("a.gpkg")
    found, expected = (hp.segregation(path, **TABLE, bandwidth_km=5) for path in ("a.gpkg", "a.csv"))
    assert found.segregation[0] == approx(expected.segregation[0], rel=1e-4)
