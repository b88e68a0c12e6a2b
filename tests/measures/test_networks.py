import igraph
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from measures import models
from measures.models import seeds
from pytest import approx

import homophily as hp
from homophily.measures.sources import tie_rates

PLACED = {"group": "group", "region": "region"}


def network(edges, groups, **options):
    return hp.Network(edges, {"id": range(1, len(groups) + 1), "group": list(groups)}, **options)


def classic(net, **options):
    return hp.indices(net, **{"group": "group"} | options).set_index(["index", "group"]).value.sort_index()


def test_a_loop_counts_twice():
    net = network([(1, 1), (1, 2), (1, 3), (1, 4), (2, 4), (3, 5)], "aabab")
    found = classic(net)
    assert (found["modularity", ""], found["assortativity", ""]) == approx((5 / 24, 5 / 9))
    assert hp.segregation(net, group="group", divergence="tv").homophily[0] == approx(5 / 9)


def test_the_indices_of_a_path():
    found = classic(network([(1, 2), (3, 4), (2, 3)], "aabbb"))
    assert found["assortativity", ""] == approx(1 / 3)
    assert found["ei", ""] == approx(-1 / 3)
    # Of 10 pairs, 4 lie inside a group, with 2 ties; 6 lie between, with 1.
    assert found["odds_ratio", ""] == approx((2 / 2) / (1 / 5))
    assert found["freeman", ""] == approx(1 - (1 / 3) / (6 / 10))
    assert (found["coleman", "a"], found["coleman", "b"]) == approx(
        ((2 / 3 - 1 / 4) / (3 / 4), (2 / 3 - 1 / 2) / (1 / 2))
    )
    assert classic(network([(1, 3), (2, 4)], "aabb"))["coleman", "a"] == -1


@pytest.mark.parametrize(
    ("path", "nodes", "group", "number"),
    [
        ("facebook100/Caltech36.mat", None, "dorm", "year"),
        ("facebook100/Rice31.mat", None, "gender", "year"),
        ("polblogs/polblogs.gml.gz", None, "value", "value"),
        ("copenhagen/fb_friends.csv", "copenhagen/genders.csv", "female", "female"),
        ("pokec_bratislava/graph.graphml.gz", "pokec_bratislava/profiles.csv.gz", "age_group", None),
    ],
)
def test_igraph_agrees_on_real_networks(shared, path, nodes, group, number):
    net = hp.Network(shared / "networks" / path, nodes and shared / "networks" / nodes)
    whole, codes = igraph.Graph(len(net.nodes), net.edges, directed=net.directed), net.labels(group)[0]
    graph, types = whole.induced_subgraph(np.flatnonzero(codes >= 0)), codes[codes >= 0].tolist()
    found = hp.indices(net, group=group, numeric=number).query("group == ''").set_index("index")
    assert found.value.assortativity == approx(graph.assortativity_nominal(types), abs=1e-9)
    assert found.value.modularity == approx(graph.modularity(types), abs=1e-9)
    row = hp.segregation(net, group=group, divergence="tv").iloc[0]
    assert row.homophily == approx(graph.assortativity_nominal(types, directed=False), abs=1e-9)
    assert (row.people, row.dropped, row.ties) == (len(types), (codes < 0).sum(), graph.ecount())
    if number:
        known = net.nodes[number].notna().to_numpy()
        expected = whole.induced_subgraph(np.flatnonzero(known)).assortativity(
            net.nodes[number][known].astype(float).tolist()
        )
        assert found.value.numeric_assortativity == approx(expected, abs=1e-9)


@given(seeds)
def test_a_weight_of_3_is_three_ties_in_any_unit(seed):
    net = models.draw_network(models.random_model(seed % 5), seed)
    weights = np.random.default_rng(seed).integers(1, 4, len(net.edges))
    repeated = hp.Network(net.edges.repeat(weights, axis=0), net.nodes)
    sigmas = [
        hp.mixing(each, **PLACED).share.tolist()
        for each in (repeated, *(hp.Network(net.edges, net.nodes, weight=weights * unit) for unit in (1, 0.001)))
    ]
    assert sigmas[0] == approx(sigmas[1], rel=1e-6) == sigmas[2]


def test_weights_equal_repeats_in_every_classic_index():
    edges, weights = np.array([(1, 2), (3, 4), (2, 3), (4, 5)]), [3, 1, 2, 1]
    weighted, repeated = network(edges, "11225", weight=weights), network(edges.repeat(weights, axis=0), "11225")
    assert classic(weighted, numeric="group").tolist() == approx(
        classic(repeated, numeric="group").tolist(), nan_ok=True
    )


def test_mixing_keeps_direction_and_gives_degrees():
    edges = [(1, 2), (1, 3), (2, 3), (1, 4)]
    directed = hp.mixing(network(edges, "aabb", directed=True), group="group")
    assert directed.share.tolist() == [0.25, 0.75, 0, 0]
    plain = hp.mixing(network(edges, "aabb"), group="group")
    assert plain.mean_degree.tolist() == approx([2.5, 2.5, 1.5, 1.5]) and plain.probability[1] == approx(3 / 4)


def test_geography_alone_gives_social_at_chance():
    model = models.towns(300, 30, preference=1)
    found = hp.segregation(models.draw_network(model, 0), **PLACED).set_index("kind")
    assert found.segregation.social < 5 * found.chance.social < 1e-3
    truth = hp.segregation(model).set_index("kind").segregation
    assert found.segregation.geographical == approx(truth.geographical, rel=0.03)
    assert found.segregation.residential == approx(truth.residential)


def test_geography_alone_leaves_no_social_modularity_in_small_regions():
    split = hp.split_modularity(models.draw_network(models.towns(600, 15, preference=1), 0), **PLACED)
    total, social, geographical, _ = split.geography_first
    assert abs(social) < 0.004 and geographical == approx(total, rel=0.04)


@pytest.mark.parametrize(("regions", "size", "preference"), [(300, 30, 2), (6, 1000, 2), (40, 100, 0.3)])
def test_planted_preference_is_recovered(regions, size, preference):
    model = models.towns(regions, size, preference)
    found, truth = (
        hp.segregation(models.draw_network(model, 1), **PLACED, kind="social"),
        hp.segregation(model, kind="social"),
    )
    assert (found.segregation[0], found.homophily[0]) == approx((truth.segregation[0], truth.homophily[0]), rel=0.1)


def test_with_many_ties_the_raw_rates_take_over():
    model = models.random_model(0, scale=0.4)
    model = hp.BlockModel(model.counts * 2, model.probability)
    found = hp.segregation(models.draw_network(model, 0), **PLACED)
    assert found.segregation.tolist() == approx(hp.segregation(model).segregation.tolist(), rel=0.1)


def test_the_log_linear_fit_matches_both_margins_in_any_blocks(monkeypatch):
    net = models.draw_network(models.towns(12, 20, 3), 0)
    regions, groups = net.nodes.region.to_numpy(), net.nodes.group.to_numpy()

    def fit():
        pairs = tie_rates.RegionPairs(net.edges, None, regions, (12, 2))
        return pairs, tie_rates.ShrunkRates(pairs, groups, np.ones(240), pairs.weights)

    pairs, rates = fit()
    theta = np.zeros((12, 12))
    theta[pairs.near, pairs.far] = theta[pairs.far, pairs.near] = rates._theta
    fitted = theta[np.ix_(regions, regions)] * rates._omega[np.ix_(groups, groups)] * (1 - np.eye(240))
    actual = np.zeros((240, 240))
    np.add.at(actual, tuple(net.edges.T), 1)
    for member in (np.eye(12)[regions], np.eye(2)[groups]):
        assert member.T @ fitted @ member == approx(member.T @ (actual + actual.T) @ member, abs=0.05)
    monkeypatch.setattr(tie_rates, "_BLOCK_CELLS", 100)
    blocks, whole = (each.sigmas(["social", "geographical"]) for each in (fit()[1], rates))
    for kind in ("social", "geographical"):
        assert blocks[kind].ties == approx(whole[kind].ties)


def test_groups_that_never_share_a_region_give_no_social_value():
    net = hp.Network([(0, 1), (2, 3), (1, 2)], {"id": range(4), "group": list("aabb"), "region": list("xxyy")})
    found = hp.segregation(net, **PLACED).set_index("kind")
    assert found.segregation.isna().tolist() == [False, True, True, False]
    assert "never share a region" in found.note.social and found.segregation.residential == approx(1)


def test_chance_of_a_network_is_the_chi_squared_mean():
    rng = np.random.default_rng(0)
    net = hp.Network(rng.integers(2000, size=(10_000, 2)), {"id": range(2000), "group": rng.integers(5, size=2000)})
    # The G statistic of a symmetric 5 x 5 table has 10 degrees of freedom.
    assert hp.segregation(net, group="group", normalise=False).chance[0] == approx(10 / (2 * 10_000), rel=0.1)


def test_by_takes_the_network_inside_each_value():
    nodes = pd.DataFrame({"id": range(8), "group": list("aabbaabb"), "school": [1, 1, 1, 1, 2, 2, 2, 3]})
    found = hp.segregation(
        hp.Network([(0, 1), (2, 3), (1, 2), (3, 4), (4, 6)], nodes), group="group", by="school", divergence="tv"
    )
    assert found.school.tolist() == [1, 2, 3] and found.ties.tolist() == [3, 1, 0]
    assert found.homophily.tolist() == approx([1 / 3, -1, np.nan], nan_ok=True) and "no ties" in found.note[2]


def test_no_ties_and_one_group_are_errors():
    with pytest.raises(hp.UndefinedError, match="no ties"):
        hp.segregation(network([(1, 2)], ["a", None, "b"]), group="group")
    with pytest.raises(hp.UndefinedError, match="only one group"):
        hp.indices(network([(1, 2)], "aab"), group="group")


def test_areas_come_from_the_nodes():
    net = models.draw_network(models.towns(6, 40, 2), 0)
    net.nodes["side"] = net.nodes.region // 3
    split, whole = hp.decompose(net, **PLACED, within="side"), hp.segregation(net, **PLACED)
    adding = split.query("part == '' and component != 'total'").groupby("kind", sort=False).contribution.sum()
    assert adding.tolist() == approx(whole.segregation.tolist())
    with pytest.raises(hp.InputError, match="several values"):
        hp.decompose(net, group="side", region="region", within="group")


def test_by_notes_only_what_it_leaves_out(caplog):
    nodes = pd.DataFrame({"id": range(4), "group": list("abab"), "school": list("xxyy")})
    hp.segregation(hp.Network([(0, 1), (2, 3), (1, 2)], nodes), group="group", by="school")
    assert caplog.messages == ["Left out 1 tie not inside one value of 'school'."]


def unequally_active(regions, size, activity):
    """Geography and activity, without any preference."""
    model = models.towns(regions, size, preference=1)
    return hp.BlockModel(model.counts, model.probability * np.outer(activity, activity)[:, None])


@pytest.mark.parametrize("regions", [1, 30])
def test_unequal_activity_is_no_preference(regions):
    model = unequally_active(regions, 6000 // regions, [1, 0.4])
    orders = ["modularity", "geography_first", "preference_first"]
    split = hp.split_modularity(model).set_index("component")[orders]
    assert split.loc["social"].tolist() == approx([0, 0, 0], abs=1e-12)
    assert split.loc["geographical"].tolist() == approx(
        [classic(model, group=None, kind="geographical")["modularity", ""].item()] * 3
    )
    net = models.draw_network(model, 0)
    social = hp.split_modularity(net, **PLACED, draws=30, rng=0).iloc[1]
    assert social.low < 0 < social.high and abs(social.assortativity) < 0.02
    assert abs(hp.segregation(net, **PLACED, kind="social", divergence="tv").homophily[0]) < 0.02
    assert hp.local_segregation(net, **PLACED, kind="social").segregation.max() < 0.002
    assert hp.mixing(net, **PLACED, kind="social").ratio.tolist() == approx([1] * 4, abs=0.04)
    assert hp.preference(net, **PLACED).ratio[0] == approx(1, abs=0.04)


def test_preference_alone_is_all_social_whatever_the_activity():
    model = hp.BlockModel([[70, 30], [140, 60]], np.ones((2, 1, 2, 1)) * np.array([[0.3, 0.05], [0.05, 0.1]])[:, None])
    total, social, geographical, degrees = hp.split_modularity(model).modularity
    assert (social, geographical, degrees) == approx((total, 0, 0), abs=1e-12) and total > 0.05


@pytest.mark.parametrize("function", [hp.segregation, hp.mixing, hp.local_segregation, hp.split_modularity])
def test_several_regions_are_crossed(function):
    net = models.draw_network(models.towns(6, 30, 2), 0)
    nodes = net.nodes.assign(floor=net.nodes.region // 2, wing=net.nodes.region % 2)
    nodes["both"] = nodes.floor.astype(str) + " x " + nodes.wing.astype(str)
    for source in [hp.Network(net.edges, nodes), nodes][: 1 if function is hp.split_modularity else 2]:
        found, expected = (function(source, group="group", region=each) for each in (["floor", "wing"], "both"))
        pd.testing.assert_frame_equal(found, expected)


def test_by_takes_a_property_of_ties():
    net = models.draw_network(models.towns(2, 40, 2), 0)
    ties = net.edge_table().assign(day=np.arange(len(net.edges)) % 2)
    found = hp.segregation(hp.Network(ties, net.nodes), group="group", by=["day", "region"]).set_index(
        ["day", "region"]
    )
    for day in (0, 1):
        alone = hp.segregation(hp.Network(ties[ties.day == day], net.nodes), group="group", by="region")
        assert found.loc[day].segregation.tolist() == approx(alone.segregation.tolist())
    with pytest.raises(hp.InputError, match="the ties have 'day'"):
        hp.segregation(hp.Network(ties, net.nodes), group="group", by="week")


def test_by_counts_everyone_who_is_left_out():
    nodes = {"id": range(9), "group": [*"ab", None, *"ab", None, None, *"ab"], "school": [*"xxxyyyy", None, None]}
    found = hp.segregation(hp.Network([(0, 1), (3, 4)], nodes), group="group", by="school")
    assert found.dropped.tolist() == [1, 2] and found.dropped_in_all.tolist() == [5, 5]


def test_the_names_of_graph_learning():
    net = network([(1, 2), (3, 4), (2, 3)], "aabbb")
    found = classic(net)
    assert (found["edge_homophily", ""], found["adjusted_homophily", ""]) == approx((2 / 3, 1 / 3))
    both = np.array([2, 1, 1, 2]) / 6
    assert found["label_informativeness", ""] == approx(2 - (both @ np.log(both)) / np.log(0.5))
    assert found["label_informativeness", ""] == approx(hp.segregation(net, group="group").segregation[0])
