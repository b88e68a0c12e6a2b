"""Formats that declare themselves, against networkx and against the files' own words."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homophily import InputError, Network
from homophily.data.networks.groups import read_groups
from homophily.io.labels import spell

LONG = 2**62 + 1
PATH = [("1", "2"), ("2", "3")]


def read(folder, name, text, *nodes, **options):
    (folder / name).write_text(text)
    return Network(folder / name, *nodes, **options)


def ties(network):
    pairs = [tuple(map(spell, pair)) for pair in network.edge_table().iloc[:, :2].to_numpy()]
    return sorted(pair if network.directed else tuple(sorted(pair)) for pair in pairs)


def spelled(codes, labels):
    return np.append(labels, "")[codes].tolist()


def graphml(keys, body):
    graph = f'<graph edgedefault="undirected">{body}</graph>'
    return f'<graphml xmlns="{nx.GraphMLReader.NS_GRAPHML}">{keys}{graph}</graphml>'


VALUES = {
    "flag": st.booleans(),
    "count": st.integers(-5, 5) | st.just(LONG),
    "mixed": st.sampled_from([3, 2.5, "x"]),
    "text": st.sampled_from(["Québec", "A&B", 'say "hi"', "<b>", "&amp;", "a]b[", "# c", "007", "日本"]),
}
ATTRIBUTES = st.fixed_dictionaries({}, optional=VALUES)


@settings(max_examples=25, deadline=None)
@given(
    st.lists(ATTRIBUTES, min_size=4, max_size=4),
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), ATTRIBUTES), min_size=1, max_size=5),
    st.sampled_from([nx.MultiGraph, nx.MultiDiGraph]),
)
@pytest.mark.parametrize("form", ["graphml", "gml"])
def test_values_are_those_that_networkx_reads(tmp_path_factory, form, nodes, edges, kind):
    ids, graph, path = ["a&b", "José", str(LONG), "<d>"], kind(), tmp_path_factory.getbasetemp() / f"a.{form}"
    graph.add_nodes_from(zip(ids, nodes, strict=True))
    graph.add_edges_from((ids[a], ids[b], data) for a, b, data in edges)
    getattr(nx, f"write_{form}")(graph, path)
    expected, found = getattr(nx, f"read_{form}")(path), Network(path)
    names = found.nodes["label" if form == "gml" else "id"]
    assert (names.tolist(), found.directed) == (ids, graph.is_directed())
    assert names.to_numpy()[found.edges].tolist() == [list(tie) for tie in expected.edges()]
    for key in VALUES:
        if any(key in data for data in nodes):
            assert spelled(*found.labels(key)) == [spell(value) for _, value in expected.nodes(data=key)]
        if any(key in data for *_, data in edges):
            assert spelled(*found.tie_labels(key)) == [spell(value) for *_, value in expected.edges(data=key)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-2"])
def test_keys_for_all_defaults_and_an_attribute_called_id(tmp_path, encoding):
    keys = (
        '<!-- <graph> --><key id="k" for="all" attr.name="kind" attr.type="string"/>'
        '<key id="s" for="node" attr.name="smoker" attr.type="boolean"><default>true</default></key>'
        '<key id="i" for="node" attr.name="id" attr.type="int"/>'
    )
    body = (
        '<node id="a"><data key="k">Łódź</data><data key="s">0</data><data key="i">7</data></node><node id="b"/>'
        '<edge source="a" target="b"><data key="k">kin</data></edge>'
    )
    path = tmp_path / "a.graphml"
    path.write_text(f'<?xml version="1.0" encoding="{encoding}"?>' + graphml(keys, body), encoding)
    found = Network(path)
    assert (ties(found), spelled(*found.tie_labels("kind"))) == ([("a", "b")], ["kin"])
    assert [spelled(*found.labels(key)) for key in ("kind", "smoker", "id")] == [
        ["Łódź", ""],
        ["False", "True"],
        ["7", ""],
    ]
    assert spelled(*Network(nx.read_graphml(path)).labels("smoker")) == ["False", "True"]


def test_gml_as_people_write_it(tmp_path):
    text = f"""# a "comment
    Creator "me" graph [ directed 1
      node [ id "a" graphics [ id 9 x 1.5 ] note "two
    lines &eacute; R&D; x" ] node[id {LONG} source "web"]
      edge [ source "a" target {LONG} ] edge [ source "a" target {LONG} value 2 ] # repeated
    ]"""
    found = read(tmp_path, "a.gml", text)
    assert (ties(found), found.nodes.columns.tolist()) == ([("a", str(LONG))] * 2, ["id", "note", "source"])
    assert spelled(*found.labels("note")) == ["two lines é R&D; x", ""]


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("form", ["gexf", "net", "json"])
def test_what_networkx_writes(tmp_path, form, kind):
    graph, path = kind([("ann", "bo b", {"weight": 2.5}), ("cy", "bo b", {"weight": 1.0})]), tmp_path / f"a.{form}"
    graph.add_node("di")
    nx.set_node_attributes(graph, {"ann": "x", "bo b": "y", "di": "x"}, "team")
    if form == "json":
        path.write_text(json.dumps(nx.node_link_data(graph)))
    else:
        (nx.write_gexf if form == "gexf" else nx.write_pajek)(graph, path)
    found = Network(path, {"name": ["ann", "bo b", "cy", "di"]}, weight="weight")
    assert (ties(found), found.directed) == (ties(Network(graph)), graph.is_directed())
    assert (found.weights.tolist(), spelled(*found.labels("team"))) == ([2.5, 1], ["x", "y", "", "x"])


def test_a_gexf_label_that_changes_is_no_label(tmp_path, caplog):
    graph = nx.Graph([("a", "b")], mode="dynamic")
    for node, (first, last) in {"a": "xy", "b": "xx"}.items():
        graph.add_node(node, team=[(first, 1, 2), (last, 3, 4)], sex=[(node, 1, 2), (node, 3, 4)])
    nx.write_gexf(graph, tmp_path / "a.gexf")
    nodes = Network(tmp_path / "a.gexf").nodes
    assert (nodes["sex"].tolist(), "team" in nodes) == (["a", "b"], False)
    assert "change over time ('team')" in caplog.text


PAJEK = [
    ("*Vertices 3\n*Arcs\n*Edges\n1 2\n2 3 1\n", False, PATH),
    ("% note\n*Network n\n*vertices 3\r\n*arcs\r\n1 2\r\n% x\r\n2 3\r\n*Edges\r\n", True, PATH),
    ("*Vertices 3\n*Arcs\n1 2\n*Edges\n2 3\n", True, [*PATH, ("3", "2")]),
    ("*Vertices 3\r1 José\r2\xa0Zoë\r*Edges\r1 2\r2\xa03\r", False, PATH),
    ("*Vertices 3\n*Edgeslist\n2 1 3\n", False, PATH),
    ("*Vertices 3\n*Matrix\n0 1 0\n1 0 1\n0 1 0\n", False, PATH),
    ('*Vertices 3\n1 "a b" 0.1 0.2 0.5\n2 "a b"\n*Arcs :1 "likes"\n1 2\n*Arcs :2 "helps"\n2 3\n', True, PATH),
]
DL = [
    ("DL n=3\ndata:\n0 1 0\n1 0 1\n0 1 0\n", False, PATH),
    ("dl n 3, format = lowerhalf diagonal = absent\ndata:\n1\n0 1\n", False, PATH),
    ("DL N=3 FORMAT=UH\nDATA:\n0 1 0\n0 1\n0\n", False, PATH),
    ("DL\nN=3\nFORMAT=EDGELIST1\nDATA:\n1 2 2.00\n3 2\n1 3 0\n", True, [("1", "2"), ("3", "2")]),
    ("dl n=3 format=nodelist1\nlabels:\na,b,c\ndata:\n1 2\n2 1 3\n3 2\n", False, [("a", "b"), ("b", "c")]),
    ('dl n=3 format=edgelist1\nlabels embedded:\ndata:\nb "a a"\nc b 2\n', True, [("b", "a a"), ("c", "b")]),
    ("dl n=3\nlabels embedded\ndata:\nc b a\na 0 1 0\nb 1 0 0\nc 0 0 0\n", False, [("a", "b"), ("b", "c")]),
    ("dl n=2 nm=2\nlevel labels:\nlikes helps\ndata:\n0 1 1 0\n0 1 0 0\n", False, [("1", "2")] * 2),
]


@pytest.mark.parametrize(("text", "directed", "expected"), PAJEK + DL)
def test_pajek_and_dl_under_any_name(tmp_path, text, directed, expected):
    found = read(tmp_path, "a.dat", text)
    assert (ties(found), found.directed) == (expected, directed)


def test_relations_and_partitions(tmp_path):
    for text in (PAJEK[-1][0], DL[-1][0]):
        assert spelled(*read(tmp_path, "a.txt", text).tie_labels("relation")) == ["likes", "helps"]
    partition = "*Vertices 3\n2\n1\n9999998\n"
    project = read(tmp_path, "a.paj", f"{PAJEK[0][0]}\n*Partition sex.clu\n{partition}")
    (tmp_path / "a.clu").write_text(partition)
    apart = read(tmp_path, "a.net", PAJEK[-1][0], tmp_path / "a.clu")
    assert spelled(*project.labels("sex")) == spelled(*apart.labels("label")) == ["2", "1", ""]


@pytest.mark.parametrize("community", [50, 75])
def test_add_health(shared, community):
    edges, nodes = (shared / f"networks/add_health/{kind}{community}.dat" for kind in ("edgelist", "node_data"))
    found = Network(edges, nodes, weight="weight", missing=[0])
    rows, labels = np.loadtxt(edges, skiprows=4), np.loadtxt(nodes, skiprows=11)
    assert found.directed
    assert np.array_equal(found.edge_table(), rows[np.lexsort(rows.T[1::-1])])
    assert np.array_equal(found.nodes[["sex", "race", "grade", "school"]].astype(float).fillna(0), labels)
    assert np.array_equal(found.labels("race")[0] < 0, labels[:, 1] == 0)


HIF = {
    "nodes": [{"node": "a", "attrs": {"team": "x"}}, {"node": 2, "attrs": {"team": "y"}}, {"node": "alone"}],
    "edges": [{"edge": 1, "attrs": {"year": 2020}}],
    "incidences": [{"edge": edge, "node": node} for edge, node in [(0, "a"), (0, 2), (1, 2), (1, "c"), (0, "c")]],
}


def test_hif(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(HIF))
    for source in (HIF, tmp_path / "a.json"):
        groups = read_groups(source)
        assert (groups.nodes["id"][groups.members].tolist(), groups.sizes.tolist()) == (list("a2c2c"), [3, 2])
        assert (spelled(*groups.labels("team")), spelled(*groups.tie_labels("year"))) == (
            ["x", "y", "", ""],
            ["", "2020"],
        )
    assert read_groups(HIF, {"id": ["c", "a"], "age": [3, 4]}).nodes.set_index("id").loc["a"].tolist() == [4, "x"]
    with pytest.raises(InputError, match=r"hypergraph.*layout 'groups'"):
        Network(tmp_path / "a.json")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("out.clubs", "% bip unweighted\n1 1\n2 1\n"),
        ("a.net", "*Vertices 3 2\n*Edges\n1 3\n2 3\n"),
        ("a.dl", "DL NR=2, NC=3\nDATA:\n1 0 1\n0 1 1\n"),
        ("a.dl", "DL NR=2, NC=2 FORMAT=EDGELIST2\nDATA:\n1 1\n"),
        ("a.dl", "DL N=2\nROW LABELS:\nann bo\nCOLUMN LABELS:\nchess choir\nDATA:\n1 0 1 1\n"),
        ("a.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 3\n"),
        ("a.gml", "\n".join(nx.generate_gml(nx.complete_bipartite_graph(2, 3)))),
    ],
)
def test_bipartite_files_are_refused(tmp_path, name, text):
    with pytest.raises(InputError, match=r"bipartite \(two-mode\)"):
        read(tmp_path, name, text)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.graphml", graphml("", '<node id="a"/><edge source="a" target="a" directed="true"/>'), "direction"),
        ("a.graphml", graphml("", '<node id="a"><graph><node id="b"/></graph></node>'), "graphs inside nodes"),
        ("a.graphml", graphml("", '<node id="a"/><hyperedge><endpoint node="a"/></hyperedge>'), "hyperedges"),
        ("a.gml", "graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "edge 1 has an end that is no node"),
        ("a.gml", "graph [ node [ id 1 ] node [ id 1 ] ]", "the same `id`"),
        ("a.dl", "dl n=3\ndata:\n0 1 0 1 0 1 0 1\n", "8 values, where its header calls for 9"),
        ("a.dl", "dl n=2 format=el1\ndata:\n0 1\n", "nodes other than the 2"),
        ("a.net", "*Vertices 3\n*Edges\n1 2\n\x1b2 3\n1 3\n", "cannot be read as Pajek"),
        ("a.net", "*Vertices 99999999999\n", "the limit is"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, text)


def test_a_dense_matrix():
    graph = nx.karate_club_graph()
    found = Network(nx.to_numpy_array(graph), pd.DataFrame({"club": dict(graph.nodes(data="club"))}), weight="weight")
    assert (ties(found), found.weights.sum()) == (ties(Network(graph)), graph.size("weight"))
