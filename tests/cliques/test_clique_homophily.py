"""What `clique_homophily` takes and reports, and its intervals."""

from collections import Counter
from itertools import combinations, permutations

import igraph
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import homophily as hp
from homophily.cliques.counting import by_size

TIES = [(1, 2), (1, 3), (2, 3), (3, 4), (4, 5), (4, 6), (5, 6), (6, 7)]
PEOPLE = pd.DataFrame({"id": range(1, 9), "team": list("aaabbabb"), "side": list("xyzxyzxy")})


def communities(seed, nodes=320):
    """Circles of 16 whose cliques overlap heavily, with a taste for the own group."""
    rng = np.random.default_rng(seed)
    circle, label = np.arange(nodes) // 16, rng.random(nodes) < 0.35
    chance = np.where(circle[:, None] == circle, np.where(label[:, None] == label, 0.7, 0.5), 0.01)
    ties = np.argwhere(np.triu(rng.random((nodes, nodes)) < chance, 1))
    return hp.Network.from_rows(ties, pd.DataFrame({"id": np.arange(nodes), "g": label * 1}))


def test_by_hand():
    """Person 8 has no ties, so the shares are 4/7 and 3/7."""
    frame = hp.clique_homophily(TIES, nodes=PEOPLE, group="team")
    np.testing.assert_allclose(frame.homophily, [-25 / 24, (2 / 3 - 25 / 49) / (24 / 49)])
    assert frame.cliques.tolist() == [2, 2]
    assert frame.weight.tolist() == [0.25, 0.75]


def test_the_unlabelled_are_dropped_before_cliques_are_found(caplog):
    people = PEOPLE.assign(team=PEOPLE.team.mask(PEOPLE.id == 1))
    expected = hp.clique_homophily(TIES[2:], nodes=PEOPLE, group="team")
    pd.testing.assert_frame_equal(hp.clique_homophily(TIES, nodes=people, group="team"), expected)
    assert "left out 1 node without a label in 'team'" in caplog.text


def test_variables_share_a_search_only_where_they_label_the_same_people(monkeypatch):
    net = hp.Network(TIES, PEOPLE.assign(partial=[None, *"uvuvuvu"]))
    names = ["team", "partial", "side"]
    apart = pd.concat([hp.clique_homophily(net, group=name) for name in names], ignore_index=True)
    searches, census = [], by_size.take_census
    monkeypatch.setattr(by_size, "take_census", lambda *given: searches.append(census(*given)))
    pd.testing.assert_frame_equal(hp.clique_homophily(net, group=names), apart)
    assert len(searches) == 2


def test_directions_and_weights_do_not_count():
    net = hp.Network([*TIES, (2, 1), (1, 7)], PEOPLE, directed=True, weight=[2.0] * 9 + [0])
    pd.testing.assert_frame_equal(
        hp.clique_homophily(net, group="team"), hp.clique_homophily(TIES, nodes=PEOPLE, group="team")
    )


@pytest.mark.parametrize("merge", [{"Z": "y"}, lambda label: label == "x", {"side": {"y": 1, "z": 1}}])
def test_merging_equals_relabelling(merge):
    expected = hp.clique_homophily(TIES, nodes=PEOPLE.replace("z", "y"), group="side")
    pd.testing.assert_frame_equal(hp.clique_homophily(TIES, nodes=PEOPLE, group="side", merge=merge), expected)


def test_ready_made_groups_in_both_layouts():
    groups = [[1, 2, 3], [3, 4], [4, 5, 6], [6, 7], [8]]
    table = pd.DataFrame([(k, member) for k, own in enumerate(groups) for member in own], columns=["group", "member"])
    expected = hp.clique_homophily(TIES, nodes=PEOPLE, group="team", duplication=True)
    for given in (groups, table):
        found = hp.clique_homophily(given, nodes=PEOPLE, layout="groups", group="team", duplication=True)
        pd.testing.assert_frame_equal(found, expected)


def test_repeated_and_nested_groups_all_count():
    frame = hp.clique_homophily(
        [[1, 2, 4]] * 3 + [[1, 2]], nodes=PEOPLE, layout="groups", group="team", duplication=True
    )
    assert frame.cliques.tolist() == [1, 3]
    np.testing.assert_allclose(frame.duplication, [0, 2 / 3])


@pytest.mark.parametrize("step", [None, 60])
def test_contacts_give_the_cliques_of_each_time_step(step):
    rng = np.random.default_rng(0)
    contacts = pd.DataFrame(
        {"t": 1010 + 20 * rng.integers(30, size=500)} | {end: rng.integers(1, 9, 500) for end in "ij"}
    )
    groups = [
        list(clique)
        for _, rows in contacts.groupby((contacts.t - 1010) // (step or 1))
        for clique in igraph.Graph(9, rows[["i", "j"]].to_numpy()).simplify().maximal_cliques(2)
    ]
    options = {"nodes": PEOPLE, "group": "team", "duplication": True, "interval": None}
    frame = hp.clique_homophily(contacts, layout="contacts", step=step, **options)
    assert dict(zip(frame["size"], frame.cliques, strict=True)) == Counter(map(len, groups))
    pd.testing.assert_frame_equal(frame, hp.clique_homophily(groups, layout="groups", **options))


def test_several_networks_and_their_average():
    networks = {name: communities(seed) for seed, name in enumerate("abc")}
    networks["alike"] = hp.Network(TIES, PEOPLE.assign(g=1))
    each = hp.clique_homophily(networks, group="g")
    assert "two groups" in each.problem.iloc[-1]
    assert each.problem.notna().sum() == each.homophily.isna().sum() == 1
    fours = [hp.clique_homophily(networks[name], group="g").set_index("size").homophily[4] for name in "abc"]
    mean = hp.clique_homophily(networks, group="g", average=True).set_index("size").loc[4]
    assert (mean.networks, mean.homophily) == (3, pytest.approx(np.mean(fours)))
    assert (mean.low, mean.high) == pytest.approx(tuple(stats.ttest_1samp(fours, 0).confidence_interval()))


def test_a_dict_of_columns_is_one_network():
    columns = dict(zip(["source", "target"], zip(*TIES, strict=True), strict=True))
    assert hp.clique_homophily(columns, nodes=PEOPLE, group="team").cliques.tolist() == [2, 2]
    assert hp.clique_homophily({"a": TIES, "b": TIES[:3] + TIES[4:]}, nodes=PEOPLE, group="team").network.nunique() == 2


def test_the_null_matches_all_permutations():
    frame = hp.clique_homophily(TIES, nodes=PEOPLE, group="team", permutations=20_000, rng=0).set_index("size")
    pairs = [*combinations([0, 1, 2], 2), *combinations([3, 4, 5], 2)]
    alike = np.array([sum(order[a] == order[b] for a, b in pairs) for order in set(permutations("aaaabbb"))])
    assert frame.chance[3] == pytest.approx((alike.mean() / 6 - 25 / 49) / (24 / 49), abs=0.01)
    assert frame.p_value[3] == pytest.approx(2 * np.mean(alike >= 4), abs=0.03)


def test_each_shuffle_gives_what_a_census_of_its_labels_does():
    rng = np.random.default_rng(0)
    ties, labels = np.argwhere(np.triu(rng.random((40, 40)) < 0.4, 1)), np.arange(40) % 11
    frame = hp.clique_homophily(ties, nodes={"id": range(40), "g": labels}, group="g", permutations=70, rng=1)
    shuffles = np.random.default_rng(1).permuted(np.tile(labels, (70, 1)), axis=1)
    nodes = {"id": range(40), **{f"s{number}": shuffle for number, shuffle in enumerate(shuffles)}}
    each = hp.clique_homophily(ties, nodes=nodes, group=list(nodes)[1:], interval=None).groupby("size").homophily
    np.testing.assert_allclose(frame[["chance", "chance_high"]].T, [each.mean(), each.quantile(0.975)], atol=1e-12)


def test_a_p_value_is_never_zero():
    net = hp.CliqueModel(shares=[0.5, 0.5], homophily=0.8, degree={3: 2}).sample(2000, rng=0)
    assert hp.clique_homophily(net, group="group", permutations=99, rng=0).p_value[0] == 0.02


def test_default_intervals_cover_where_the_clique_bootstrap_does_not():
    networks = [communities(seed) for seed in range(120)]
    people = hp.clique_homophily(networks, group="g")
    cliques = hp.clique_homophily(networks, group="g", interval="cliques", draws=200, rng=0)
    for size in (4, 5):
        own, paper = people[people["size"] == size], cliques[cliques["size"] == size]
        truth, needed = own.homophily.mean(), 2 * 1.96 * own.homophily.std()
        assert ((own.low <= truth) & (truth <= own.high)).mean() >= 0.9
        assert (own.high - own.low).mean() <= 1.4 * needed
        assert ((paper.low <= truth) & (truth <= paper.high)).mean() < 0.8


def test_both_intervals_are_binomial_for_separate_pairs():
    labels = np.concatenate([[0, 0] * 700, [1, 1] * 700, [0, 1] * 600])
    net = hp.Network(np.arange(4000).reshape(-1, 2), {"id": range(4000), "g": labels})
    for interval in ("people", "cliques"):
        frame = hp.clique_homophily(net, group="g", interval=interval, draws=4000, rng=0)
        assert (frame.high - frame.low)[0] == pytest.approx(2 * 1.96 * 2 * np.sqrt(0.7 * 0.3 / 2000), rel=0.05)


def test_few_cliques_claim_no_certainty():
    people = {"id": range(9), "g": list("aaabbbaaa")}
    alike = hp.clique_homophily([[0, 1, 2], [3, 4, 5], [6, 7, 8]], nodes=people, layout="groups", group="g")
    assert alike.homophily[0] == 1
    assert alike.low[0] < 0.2
    one = hp.clique_homophily([[0, 1, 2, 3]], nodes=people, layout="groups", group="g")
    assert (one.low[0], one.high[0]) == pytest.approx(((1 / 3 - 5 / 8) / (3 / 8), 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "age"}, "no column 'age'.*'team'"),
        ({"group": []}, "must name a column"),
        ({"interval": "nodes"}, "one of 'people', 'cliques', None"),
        ({"layout": "edges"}, "one of 'ties', 'groups', 'contacts'"),
        ({"permutations": -1}, "permutations must be a number from 0"),
        ({"merge": {"q": "a"}}, "has 'q', but the groups are 'a', 'b'"),
        ({"merge": {"a": "b"}}, "needs two groups"),
        ({"merge": {"a": None, "b": None}}, "no cliques"),
        ({"step": 5}, "needs the layout 'contacts'"),
        ({"average": True}, "needs several networks"),
        ({"rng": "one"}, "rng must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(hp.HomophilyError, match=message):
        hp.clique_homophily(TIES, nodes=PEOPLE, **{"group": "team"} | options)


def test_no_ties():
    with pytest.raises(hp.UndefinedError, match="no cliques"):
        hp.clique_homophily(hp.Network([], PEOPLE), group="team")
