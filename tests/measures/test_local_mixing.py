"""Whom the people of each region meet."""

import numpy as np
import pandas as pd
import pytest
from measures import models
from pytest import approx
from scipy import stats

import homophily as hp
from homophily.measures import local_mixing

MODEL = models.random_model(0, regions=5, groups=4)
GAPS = hp.BlockModel(MODEL.counts * (1 - np.eye(5, 4)) * [[1], [1], [1], [1], [0]], MODEL.probability)
TABLE, READING = models.wide(models.random_counts(0))
NET = models.draw_network(models.towns(5, 30, 2), 0)
DIRECTED = hp.Network(NET.edge_table(), NET.nodes, directed=True)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (TABLE, READING),
        (TABLE.assign(lat=40, lon=TABLE.region / 100), READING | {"bandwidth_km": 1}),
        (NET, {"group": "group", "region": "region"}),
        (DIRECTED, {"group": "group", "region": "region"}),
        (NET, {"group": "group", "region": "id", "kind": "total"}),
        (GAPS, {}),
        (models.NoisyFit(GAPS), {}),
    ],
)
def test_the_regions_add_up_to_the_mixing_matrix(source, options):
    found, whole = hp.local_mixing(source, **options), hp.mixing(source, **options)
    keys = ["variable", "kind", "ego", "alter"]
    assert [name for name in found if name in whole] == list(whole)
    summed, whole = found.groupby(keys)[["share", "ego_share"]].sum(), whole.set_index(keys).sort_index()
    assert summed.to_numpy() == approx(whole[["share", "ego_share"]].to_numpy())
    for column in {"probability", "mean_degree"} & set(whole):
        mean = found.assign(part=found[column] * found.ego_share).groupby(keys).part.sum() / summed.ego_share
        assert mean.to_numpy() == approx(whole[column].to_numpy())


@pytest.mark.parametrize("kind", ["total", "social", "geographical", "residential"])
def test_a_block_model_gives_the_literal_shares(kind):
    found, ties = hp.local_mixing(MODEL, kind=kind), models.literal_sigma(MODEL, kind)
    assert found.exposure.to_numpy() == approx((ties / ties.sum(2, keepdims=True)).ravel())
    assert found.ratio.to_numpy() == approx((ties / models.random_mixing(ties)).ravel())


def test_only_cells_with_people_have_rows():
    cells = hp.local_mixing(GAPS).drop_duplicates(["kind", "region", "ego"]).kind.value_counts()
    assert cells.to_dict() == {"total": 12, "social": 16, "geographical": 12, "residential": 12}


def test_a_fit_gives_the_same_in_runs_as_whole(monkeypatch):
    fit = models.NoisyFit(GAPS)
    whole = hp.local_mixing(fit, joint=True)
    monkeypatch.setattr(local_mixing, "_RUN_ROWS", 20)
    pd.testing.assert_frame_equal(hp.local_mixing(fit, joint=True), whole)
    assert whole.query("kind == 'total'").eval("exposure_low < exposure < exposure_high").all()


def test_individuals_with_few_ties_or_none():
    nodes = {"id": list("vwxyz"), "group": list("abbba")}
    ties = pd.DataFrame({"source": list("vvv"), "target": list("wxy"), "calls": 50})
    found = hp.local_mixing(hp.Network(ties, nodes), group="group", region="id").set_index(["region", "alter"])
    exact = stats.binomtest(3, 3).proportion_ci(method="wilsoncc")
    assert set(found.kind) == {"total"}
    assert found.loc[("v", "b"), ["exposure", "exposure_low", "exposure_high"]].tolist() == approx([1, *exact])
    assert found.loc["z"].filter(regex="exposure|ratio|low|high").isna().all(axis=None)
    assert (found.note != "").tolist() == [False] * 8 + [True] * 2
    weighted = hp.local_mixing(hp.Network(ties, nodes, weight="calls"), group="group", region="id", draws=50)
    assert weighted.exposure_low.tolist() == approx(found.exposure_low.tolist(), nan_ok=True)
    asked = hp.local_mixing(hp.Network(ties, nodes), group="group", region="id", kind="social")
    assert asked.exposure.isna().all() and asked.note.str.contains("cannot be told apart").all()


def test_ids_that_differ_in_case_are_different_people():
    net = hp.Network([("aB", "Ab")], {"id": ["aB", "Ab"], "group": ["x", "y"]})
    assert sorted(hp.local_mixing(net, group="group", region="id").region) == ["Ab", "Ab", "aB", "aB"]


@pytest.mark.parametrize("size", [1, 3])
def test_intervals_cover_at_every_number_of_ties(size):
    """Each region has its own chance of naming a member of group 1."""
    rng, people = np.random.default_rng(0), 6000
    region = np.arange(people) // size
    chance, degree = rng.random(people // size), rng.choice([0.7, 3, 20], people // size)
    sender = np.repeat(np.arange(people), rng.poisson(degree[region]))
    receiver = 2 * rng.integers(people // 2, size=len(sender)) + (rng.random(len(sender)) < chance[region[sender]])
    nodes = {"id": range(people), "region": region, "group": np.arange(people) % 2}
    net = hp.Network(np.column_stack([sender, receiver]), nodes, directed=True)
    found = hp.local_mixing(net, group="group", region="region", kind="total", draws=40, rng=0)
    found = found.query("alter == '1' and note == ''")
    at = found.region.astype(int)
    covered = (found.exposure_low <= chance[at]) & (chance[at] <= found.exposure_high)
    assert covered.groupby(np.minimum(found.mean_degree // 1, 5)).mean().min() >= 0.95
    assert ((found.mean_degree_low <= degree[at]) & (degree[at] <= found.mean_degree_high)).mean() >= 0.93
    assert found.query("mean_degree >= 15").eval("exposure_high - exposure_low").mean() < 0.42


def test_a_small_region_of_one_group_is_not_certain():
    found = models.of_counts(hp.local_mixing, [[3, 0], [500, 500]], draws=200, rng=0)
    assert found.exposure_low[0] == approx(stats.binomtest(3, 3).proportion_ci(method="wilsoncc").low)
    assert found.eval("exposure_high - exposure_low")[2] == approx(3.92 * 0.5 / 1000**0.5, rel=0.15)


def test_a_part_without_an_index_is_a_marked_row():
    frame, reading = models.wide([[3, 1], [2, 2], [4, 0], [1, 0]])
    found = hp.local_mixing(frame.assign(year=[1, 1, 2, 2]), **reading, by="year")
    assert found.groupby("year").size().tolist() == [8, 1] and "only one group" in found.note.iloc[-1]


def test_a_network_needs_its_regions():
    with pytest.raises(hp.InputError, match="`region`"):
        hp.local_mixing(NET, group="group")
