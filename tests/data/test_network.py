"""Networks, ready-made groups and contacts from every kind of source."""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from homophily import InputError, Network
from homophily.data.networks.groups import read_contacts, read_groups

TIES = [(1, 1), (1, 2), (1, 3), (1, 4), (2, 4), (3, 5)]
NODES = pd.DataFrame({"id": [5, 4, 3, 2, 1], "team": list("babaa")})


def ties(network):
    pairs = network.edge_table().iloc[:, :2].to_numpy().tolist()
    return sorted(tuple(pair if network.directed else sorted(pair)) for pair in pairs)


def written(tmp_path, text, name="edges.txt"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), max_size=20),
    st.permutations(range(10)) | st.just(list(range(10))),
    st.sampled_from(
        [lambda k: k, lambda k: k + 1, lambda k: -k, lambda k: k * 10**15, lambda k: f"n{k}", lambda k: k / 2]
    ),
    st.integers(0, 10),
)
def test_rows_lead_back_to_the_ids(pairs, order, rename, listed):
    pairs = [(rename(a), rename(b)) for a, b in [(order[0], order[0]), *pairs]]
    nodes = pd.DataFrame({"id": [rename(k) for k in order[:listed]]}) if listed else None
    network = Network(np.array(pairs), nodes, directed=True)
    ids = network.nodes["id"].to_numpy().astype(type(pairs[0][0]))
    assert [tuple(pair) for pair in ids[network.edges].tolist()] == pairs
    assert network.edges.dtype == np.int64 and len(set(ids)) == len(ids)


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        "source,target\n{}",
        "# user_a,user_b\n{}",
        "#a,b\n{}",
        "# Nodes: 5 Edges: 6\n% a second comment\n{}",
        "Friendships\n\nV1,V2\n{}\nTotal,\n",
    ],
)
@pytest.mark.parametrize("separator", [",", " ", "\t", "   "])
def test_edge_files(tmp_path, text, separator):
    text = text.format("\n".join(f"{a},{b}" for a, b in TIES)).replace(",", separator)
    network = Network(written(tmp_path, text), NODES)
    assert ties(network) == TIES and len(network.nodes) == 5


def test_a_first_row_of_names_is_a_tie_if_they_recur(tmp_path):
    rest = "".join(f"p{k},q{k}\n" for k in range(300))
    assert len(Network(written(tmp_path, f"ann,bo\n{rest}bo,cy\n")).edges) == 302
    assert len(Network(written(tmp_path, f"ann,bo\n{rest}"), {"id": ["ann", "bo"]}).edges) == 301
    assert len(Network(written(tmp_path, f"ann,bo\n{rest}")).edges) == 300
    assert len(Network(written(tmp_path, f"ann,bo\n{rest}"), header=False).edges) == 301


def test_which_columns_are_the_ends(tmp_path):
    frame = pd.DataFrame(TIES, columns=["u", "v"])
    for columns in (["from", "to"], ["node1", "node2"]):
        assert ties(Network(frame.set_axis(columns, axis=1).assign(w=2).iloc[:, [2, 0, 1]])) == TIES
    pd.DataFrame(TIES).to_csv(tmp_path / "indexed.csv")
    assert ties(Network(tmp_path / "indexed.csv")) == TIES
    assert ties(Network(frame.assign(x=frame["v"]), ends=["x", "u"], directed=True)) == sorted((b, a) for a, b in TIES)


def test_a_third_column_is_not_mistaken_for_an_end(tmp_path):
    assert ties(Network((a, b, b) for a, b in TIES)) == TIES
    assert ties(Network([(0, k, k) for k in range(1, 50)])) == [(0, k) for k in range(1, 50)]
    assert ties(Network(written(tmp_path, "% sym\n" + "".join(f"{a} {b}\t1 99\n" for a, b in TIES)))) == TIES
    timed = [(k % 7, k % 5, 1000 + k) for k in range(40)]
    assert read_contacts(timed).times.tolist() == list(range(1000, 1040))


def test_repeats_loops_and_mirrors(caplog):
    assert ties(Network([*TIES, (2, 1)])) == sorted([*TIES, (1, 2)])
    mirrored = [*TIES, *((b, a) for a, b in TIES[1:])]
    assert ties(Network(mirrored)) == TIES
    assert "both directions" in caplog.text
    assert len(Network(mirrored, directed=True).edges) == 11
    assert Network([(1, 2), (2, 1)], weight=[3, 3]).weights.tolist() == [3]
    assert Network([(1, 2), (2, 1)], weight=[3, 4]).weights.tolist() == [3, 4]


def test_weights_count_only_when_named():
    frame = pd.DataFrame(TIES, columns=["a", "b"]).assign(weight=range(6))
    assert Network(frame).weights is None
    assert Network(frame, weight="weight").weights.tolist() == list(range(6))


def test_labels(tmp_path):
    path = written(tmp_path, "id,kind\n1,A\n2,-1\n03,0.5\n4,NA\n", "nodes.csv")
    codes, labels = Network(TIES, path).labels("Kind")
    assert (codes.tolist(), labels.tolist()) == ([2, 0, 1, 3, -1], ["-1", "0.5", "A", "NA"])
    assert Network(TIES, path, missing=["NA", -1]).labels("kind")[1].tolist() == ["0.5", "A"]
    path = written(tmp_path, "id,land,age,sex\n1,NA,NA,NA\n2,ZA,30,F\n", "nodes.csv")
    assert [Network(TIES, path).labels(name)[1].tolist() for name in ("land", "age", "sex")] == [
        ["NA", "ZA"],
        ["30"],
        ["F"],
    ]


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        (np.ones((4, 3), int), {}, r"shape \(m, 2\)"),
        ([(1, 2), (3, None)], {}, "row 1, column '1': the cell is empty"),
        ([("a", "b")], {"nodes": NODES}, "no id in common"),
        (TIES, {"nodes": pd.concat([NODES, NODES])}, "listed twice"),
        (TIES, {"weight": [1, 1, -1, 1, 1, 1]}, "row 2.*negative"),
        (TIES, {"weight": [1]}, "each of the 6 ties"),
        (nx.path_graph(3), {"weight": "strength"}, "no column 'strength'"),
        (scipy.sparse.eye_array(2, 3), {}, "square"),
        (pd.DataFrame(1 - np.eye(6, 4)), {}, "two-mode"),
        (3, {}, "must be a path or a frame"),
    ],
)
def test_refusals(edges, options, message):
    with pytest.raises(InputError, match=message):
        Network(edges, **options)


@pytest.mark.parametrize("directed", [False, True])
def test_round_trips_through_other_libraries(tmp_path, directed):
    network = Network([*TIES, (1, 2)], NODES, weight=np.arange(7) + 0.5, directed=directed)
    network.to_igraph().write_gml(str(tmp_path / "a.gml"))
    nx.write_graphml(network.to_networkx(), tmp_path / "a.graphml.gz")
    for source in (network.to_networkx(), network.to_igraph(), tmp_path / "a.gml", tmp_path / "a.graphml.gz"):
        again = Network(source, weight="weight")
        table = again.edge_table().astype(float)
        ends = table.iloc[:, :2].to_numpy() if directed else np.sort(table.iloc[:, :2], axis=1)
        assert [tuple(pair) for pair in ends[table["weight"].argsort()]] == [*TIES, (1, 2)]
        assert (again.directed, again.nodes["team"].tolist()) == (directed, list("babaa"))


def test_matrices(tmp_path):
    upper = scipy.sparse.coo_array((np.arange(6.0) + 1, np.array(TIES).T - 1), shape=(5, 5))
    full = upper + scipy.sparse.triu(upper, 1).T
    scipy.io.mmwrite(tmp_path / "a.mtx", full, symmetry="symmetric")
    for source in (upper, full, tmp_path / "a.mtx"):
        network = Network(source, NODES, weight="weight")
        assert (ties(network), network.weights.tolist(), network.directed) == (TIES, [1, 2, 3, 4, 5, 6], False)
    assert Network(full, {"name": list("vwxyz")}).edge_table().iloc[-1].tolist() == ["x", "z"]
    assert Network(upper + 2 * upper.T).directed


@pytest.mark.parametrize("name", ["a.gml", "a.graphml", "a.mtx", "a.mat"])
def test_damaged_graph_files(tmp_path, name):
    with pytest.raises(InputError, match=f"{name} cannot be read"):
        Network(written(tmp_path, "graph [ node [ <", name))


@pytest.mark.parametrize(
    ("files", "column", "size", "labelled"),
    [
        (["facebook100/Caltech36.mat"], "gender", 16_656, 703),
        (["pokec_bratislava/graph.graphml.gz", "pokec_bratislava/profiles.csv.gz"], "region", 69_452, 29_582),
        (["polblogs/polblogs.gml.gz"], "value", 19_090, 1490),
        (["copenhagen/calls.csv", "copenhagen/genders.csv"], "female", 3600, 787),
        (["copenhagen/fb_friends.csv", "copenhagen/genders.csv"], "female", 6429, 787),
        (["sociopatterns_ws16/tij_WS16.dat.gz", "sociopatterns_ws16/metadata_WS16.dat"], "3", 153_371, 115),
    ],
)
def test_published_networks(shared, files, column, size, labelled):
    network = Network(*(shared / "networks" / name for name in files))
    assert (len(network.edges), np.count_nonzero(network.labels(column)[0] >= 0)) == (size, labelled)
    assert len(network.nodes) < 1.1 * labelled + 30


def test_a_graph_file_is_joined_to_its_node_table_by_id(tmp_path):
    graph = igraph.Graph([(0, 1)], vertex_attrs={"name": ["02", "05"], "age": [20, 50]})
    network = Network(graph, NODES)
    assert network.nodes.iloc[network.edges[0]].to_numpy().tolist() == [[2, "a", 20], [5, "b", 50]]


def test_gml_from_networkx_is_joined_by_its_labels(tmp_path):
    nx.write_gml(nx.Graph([(2, 0), (0, 1)]), tmp_path / "a.gml")
    assert ties(Network(tmp_path / "a.gml", {"id": [0, 1, 2]})) == [(0, 1), (0, 2)]


def test_groups_in_every_form(tmp_path):
    lists = [[1, 2, 4], [3, 5, 3], [1]]
    table = pd.DataFrame(
        [(f"g{k}", member) for k, group in enumerate(lists) for member in group], columns=["group", "member"]
    )
    table.iloc[:, ::-1].to_csv(tmp_path / "table.csv", index=False)
    lines = [
        written(tmp_path, "1,2,4\n\n3, 5,3,\n1\n", "a.txt"),
        written(tmp_path, "# bills\n1 2  4\r\n3 5 3\r\n1", "b.txt"),
    ]
    for source in (lists, table, tmp_path / "table.csv", *lines):
        groups = read_groups(source, NODES)
        assert (groups.members.tolist(), groups.starts.tolist()) == ([1, 3, 4, 0, 2, 4], [0, 3, 5, 6])


def test_published_groups(shared):
    folder = shared / "networks/congress_bills"
    groups = read_groups(folder / "groups.txt.gz", folder / "labels.txt")
    assert (groups.sizes.min(), groups.sizes.max()) == (1, 25)
    assert groups.members[: groups.starts[1]].tolist() == [260, 452, 455, 456, 702, 937]
    codes, labels = groups.labels("label")
    assert labels[codes].tolist() == (folder / "labels.txt").read_text().split()


def test_contacts(tmp_path):
    for text in ("40 1 2\n20 3 4\n", "i,j,Time\n1,2,1970-01-01 00:00:40\n3,4,1970-01-01T01:00:20+01:00\n"):
        contacts = read_contacts(written(tmp_path, text), NODES)
        assert (contacts.times.tolist(), contacts.edges.tolist()) == ([20, 40], [[2, 1], [4, 3]])
    with pytest.raises(InputError, match=r"row 2, column 't': '01/02/2024' is no number"):
        read_contacts(written(tmp_path, "t,i,j\n01/02/2024,1,2\n"))
