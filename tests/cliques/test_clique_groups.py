"""Each group's homophily and affinities, the overall h, strata and `by`, against cliques listed one by one."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from math import comb

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import homophily as hp
from homophily.cliques.affinity import clique_affinity
from homophily.cliques.counting import group_sums
from homophily.cliques.counting.shuffles import shuffled_labels


def random_network(nodes=90, chance=0.45, seed=0):
    """The last person has no ties. Those of the group `a` are drawn to each other."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(list("abc"), nodes + 1, p=[0.5, 0.4, 0.1])
    chances = chance + 0.1 * np.outer(labels[:nodes] == "a", labels[:nodes] == "a")
    ties = np.argwhere(np.triu(rng.random((nodes, nodes)) < chances, 1))
    people = pd.DataFrame({"id": range(nodes + 1), "g": labels, "school": np.arange(nodes + 1) % 2})
    return hp.Network.from_rows(ties, people)


def cliques_of(net):
    return igraph.Graph(len(net.nodes), net.edges).maximal_cliques(2)


def seats(cliques, labels):
    """By (group, size, t): the seats of that group in cliques of that size with t of its members."""
    found = Counter()
    for clique in cliques:
        for group, members in Counter(labels[list(clique)]).items():
            found[group, len(clique), members] += members
    return pd.Series(found).sort_index()


def slow_homophily(cliques, labels):
    counts, tied = seats(cliques, labels), labels[sorted(set().union(*cliques))]
    _, size, members = map(counts.index.get_level_values, range(3))
    exposure = (counts * (members - 1) / (size - 1)).groupby(level=[0, 1]).sum() / counts.groupby(level=[0, 1]).sum()
    share = np.array([np.mean(tied == group) for group, _ in exposure.index])
    return (exposure - share) / (1 - share)


@pytest.mark.parametrize("rows_per_search", [1, 1 << 21])
def test_each_groups_homophily_is_colemans_index_of_its_clique_mates(rows_per_search, monkeypatch):
    monkeypatch.setattr(group_sums, "_ROWS_PER_SEARCH", rows_per_search)
    net = random_network()
    cliques, labels = cliques_of(net), net.nodes.g.to_numpy()
    frame = hp.clique_homophily(net, group="g", by_group=True).set_index(["group", "size"])
    expected = slow_homophily(cliques, labels)
    assert frame.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(frame.homophily, expected, atol=1e-12)
    for (group, size), row in frame.iterrows():
        own = [[person for person in clique if labels[person] == group] for clique in cliques if len(clique) == size]
        assert (row.cliques, row.people) == (sum(map(bool, own)), len(set().union(*own)))
        assert row.seat_share == pytest.approx(sum(map(len, own)) / size / len(own))
        assert -row.share / (1 - row.share) <= row.low <= row.homophily <= row.high <= 1


def test_the_groups_exposures_add_up_to_the_sizes_homophily():
    net = random_network()
    groups, whole = hp.clique_homophily(net, group="g", by_group=True), hp.clique_homophily(net, group="g")
    same, chance = (groups.exposure * groups.seat_share).groupby(groups["size"]).sum(), groups.share.unique() ** 2
    np.testing.assert_allclose((same - chance.sum()) / (1 - chance.sum()), whole.homophily)


def test_a_groups_intervals_cover():
    model = hp.CliqueModel(shares={"many": 0.8, "few": 0.2}, homophily=0.3, degree={2: 2, 4: 3})
    networks = [model.sample(1500, rng=seed) for seed in range(150)]
    for interval in ("people", "cliques"):
        frame = hp.clique_homophily(networks, group="group", by_group=True, interval=interval, draws=200, rng=0)
        for _, rows in frame[frame["size"].isin([2, 4])].groupby(["group", "size"]):
            assert ((rows.low <= 0.3) & (rows.high >= 0.3)).mean() >= 0.9
            assert (rows.high - rows.low).mean() <= 1.6 * 2 * 1.96 * rows.homophily.std()


def test_a_group_that_never_meets_its_own_claims_no_certainty():
    people = {"id": range(9), "g": list("abbabbabb")}
    frame = hp.clique_homophily(
        np.arange(9).reshape(3, 3).tolist(), nodes=people, layout="groups", group="g", by_group=True
    )
    assert frame.homophily[0] == frame.low[0] == pytest.approx(-0.5)
    assert frame.high[0] > 0.3


def test_affinities_count_seats():
    net = random_network()
    frame = clique_affinity(net, group="g").set_index(["group", "size", "members"])
    counts = seats(cliques_of(net), net.nodes.g.to_numpy())
    expected = (counts / counts.groupby(level=[0, 1]).transform("sum")).reindex(frame.index, fill_value=0)
    assert set(counts.index) <= set(frame.index)
    np.testing.assert_allclose(frame.affinity, expected)
    np.testing.assert_allclose(frame.baseline.groupby(level=[0, 1]).sum(), 1)


def test_the_baseline_is_the_affinity_of_the_complete_hypergraph():
    groups, people = list(combinations(range(9), 4)), {"id": range(10), "g": list("aaaaabbbcc")}
    frame = clique_affinity(groups, nodes=people, layout="groups", group="g")
    np.testing.assert_allclose(frame.affinity, frame.baseline, atol=1e-14)
    assert frame.ratio.isna().tolist() == (frame.cliques == 0).tolist()


def test_affinities_of_the_congress_bills(shared):
    folder = shared / "networks" / "congress_bills"
    reading = {"nodes": folder / "labels.txt", "layout": "groups", "group": "label"}
    frame = clique_affinity(folder / "groups.txt.gz", sizes=[5, 15], **reading)
    party = np.append(0, np.loadtxt(folder / "labels.txt", dtype=int)).astype(str)
    lines = pd.read_csv(folder / "groups.txt.gz", sep="|", header=None)[0]
    bills = [bill for line in lines if len(bill := set(map(int, line.split(",")))) > 1]
    counts, tied = seats(bills, party), Counter(party[list(set().union(*bills))].tolist())
    assert len(frame) == 2 * (5 + 15)
    for row in frame.itertuples():
        own, mates = tied[row.group], row.members - 1
        ways = comb(own - 1, mates) * comb(tied.total() - own, row.size - row.members)
        assert row.baseline == pytest.approx(float(Fraction(ways, comb(tied.total() - 1, row.size - 1))), rel=1e-9)
        assert row.affinity == pytest.approx(
            counts[row.group, row.size, row.members] / counts[row.group, row.size].sum()
        )


def test_affinities_of_a_size_that_does_not_occur():
    with pytest.raises(hp.UndefinedError, match=r"no cliques of the sizes \[40\]"):
        clique_affinity(random_network(20), group="g", sizes=[40])


def test_the_overall_index_counts_each_tie_once():
    net = random_network()
    labels, graph = net.nodes.g.to_numpy(), net.to_networkx()
    chance = (net.nodes.g[:-1].value_counts(normalize=True) ** 2).sum()
    repeated = hp.Network.from_rows(np.vstack([net.edges, net.edges[:50, ::-1], [[3, 3]]]), net.nodes)
    [row] = hp.clique_homophily(repeated, group="g", overall=True).itertuples()
    assert row.homophily == pytest.approx((np.equal(*labels[net.edges].T).mean() - chance) / (1 - chance))
    assert row.assortativity == pytest.approx(nx.attribute_assortativity_coefficient(graph, "g"))
    assert (row.ties, row.people) == (len(net.edges), 90)
    each = hp.clique_homophily(net, group="g", overall=True, by_group=True)
    np.testing.assert_allclose(each.homophily, slow_homophily(net.edges.tolist(), labels))


def test_the_overall_index_is_the_weighted_sum_where_cliques_share_no_ties():
    ties, people = [(1, 2), (1, 3), (2, 3), (3, 4), (4, 5)], {"id": range(1, 6), "g": list("aaabb")}
    sizes = hp.clique_homophily(ties, nodes=people, group="g")
    overall = hp.clique_homophily(ties, nodes=people, group="g", overall=True)
    assert overall.homophily[0] == pytest.approx(sizes.weight @ sizes.homophily)


def test_shuffles_stay_in_their_strata_and_are_uniform_there():
    strata = np.array([7, 2, 7, 5, 2, 7, 9, 9])
    shuffles = np.vstack(list(shuffled_labels(np.arange(8), strata, 2400, np.random.default_rng(0))))
    assert (strata[shuffles] == strata).all()
    counts = np.unique(shuffles, axis=0, return_counts=True)[1]
    assert len(counts) == 6 * 2 * 2 and 60 < counts.min() < counts.max() < 140


@pytest.mark.parametrize("by_group", [False, True])
def test_the_null_within_strata_matches_all_such_permutations(by_group):
    groups = [[0, 1, 2], [1, 2, 3], [3, 4, 5], [5, 6, 7], [0, 6, 7]]
    people = pd.DataFrame({"id": range(8), "g": list("aaababbb"), "half": list("xxxxyyyy")})
    options = {"layout": "groups", "by_group": by_group, "interval": None}
    frame = hp.clique_homophily(groups, nodes=people, group="g", permutations=20_000, strata="half", rng=0, **options)
    orders = {
        f"s{b}{a}": ["b" if k == b else "a" for k in range(4)] + ["a" if k == a else "b" for k in range(4)]
        for b, a in product(range(4), repeat=2)
    }
    every = hp.clique_homophily(groups, nodes=people.assign(**orders), group=list(orders), **options)
    null = every.homophily.to_numpy().reshape(16, -1)
    tail = np.minimum(
        (null >= frame.homophily.to_numpy()).mean(axis=0), (null <= frame.homophily.to_numpy()).mean(axis=0)
    )
    np.testing.assert_allclose(frame.chance, null.mean(axis=0), atol=0.01)
    np.testing.assert_allclose(frame.p_value, np.minimum(2 * tail, 1), atol=0.02)


def test_strata_explain_homophily_that_is_only_shared_places(caplog):
    net = hp.CliqueModel(shares=[0.5, 0.5], homophily=0.9, degree={4: 3}).sample(3000, rng=0)
    place, rng = net.nodes.group.astype(int), np.random.default_rng(0)
    net.nodes["g"], net.nodes["place"] = rng.random(3000) < 0.2 + 0.6 * place, place.mask(net.nodes.index < 5)
    options = {"group": "g", "overall": True, "permutations": 199, "rng": 0}
    free, within = hp.clique_homophily(net, **options), hp.clique_homophily(net, strata="place", **options)
    assert within.homophily[0] == free.homophily[0] > 0.25
    assert (free.p_value[0], free.chance[0]) == pytest.approx((0.01, 0), abs=0.005)
    assert within.p_value[0] > 0.05 and within.chance[0] == pytest.approx(0.9 * 0.6**2, abs=0.04)
    assert "a missing 'place' is a stratum of its own" in caplog.text
    hp.clique_homophily(net, strata="g", **options)
    assert "shuffling changes nothing" in caplog.text


def test_by_a_column_of_the_nodes(caplog):
    net = random_network(60)
    net.nodes["g"] = net.nodes.g.mask(net.nodes.id < 7)
    frame = hp.clique_homophily(net, group="g", by="school", interval=None)
    assert "left out 7 nodes without a label in 'g'" in caplog.text
    for school in (0, 1):
        alone = hp.Network.from_rows(net.edges[(net.edges % 2 == school).all(axis=1)], net.nodes)
        own = frame[frame.school == school].drop(columns="school").reset_index(drop=True)
        pd.testing.assert_frame_equal(own, hp.clique_homophily(alone, group="g", interval=None))
    mean = hp.clique_homophily(net, group="g", by="school", by_group=True, average=True).set_index(["group", "size"])
    each = hp.clique_homophily(net, group="g", by="school", by_group=True).groupby(["group", "size"]).homophily
    pd.testing.assert_series_equal(mean.homophily, each.mean())


@pytest.mark.parametrize("layout", ["ties", "contacts", "groups"])
def test_by_a_column_of_the_ties(layout, caplog):
    net, rng = random_network(30), np.random.default_rng(1)
    ties = net.edge_table().assign(day=rng.choice(["mon", "tue", None], len(net.edges), p=[0.45, 0.45, 0.1]))
    if layout == "contacts":
        ties.insert(0, "time", rng.integers(3, size=len(ties)))
    if layout == "groups":
        ties = ties.reset_index(names="group").melt(["group", "day"], value_name="member").drop(columns="variable")
    options = {"nodes": net.nodes, "group": "g", "layout": layout, "interval": None}
    frame = hp.clique_homophily(ties, by=["school", "day"], **options)
    assert frame.columns[:3].tolist() == ["school", "day", "variable"]
    assert "without a value of 'day'" in caplog.text
    for day in ("mon", "tue"):
        own = frame[frame.day == day].drop(columns="day").reset_index(drop=True)
        pd.testing.assert_frame_equal(own, hp.clique_homophily(ties[ties.day == day], by="school", **options))


def test_a_value_of_by_without_a_result_has_a_marked_row():
    net = random_network(30)
    net.nodes["side"] = np.where(net.nodes.g == "a", "alike", "mixed")
    for frame in (hp.clique_homophily(net, group="g", by="side"), clique_affinity(net, group="g", by="side")):
        assert frame.problem.notna().tolist() == (frame.side == "alike").tolist()
        assert "side alike, all who have ties are 'a'" in frame.problem[0]
        assert frame["size"].dtype == "Int64"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "week"}, "no column of .*'week'. Its nodes have .*'school'.* and its ties 'day'"),
        ({"by": "size"}, "names the column 'size', and so does the result"),
        ({"by": "unknown"}, "no row has a value of 'unknown'"),
        ({"strata": "school"}, "needs `permutations`"),
        ({"strata": "dorm", "permutations": 9}, "no column 'dorm'"),
        ({"by_group": True, "duplication": True}, "cannot go with"),
    ],
)
def test_bad_options(options, message):
    net = random_network(20)
    ties, people = net.edge_table().assign(day=1), net.nodes.assign(size=1, unknown=None)
    with pytest.raises(hp.InputError, match=message):
        hp.clique_homophily(ties, nodes=people, group="g", **options)
