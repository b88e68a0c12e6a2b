"""One known network in each layout that people bring, and the layouts in which a question must be asked."""

import logging
from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homophily import InputError, Network
from homophily.data.networks.groups import read_contacts, read_groups
from homophily.io.labels import spell

KARATE = nx.relabel_nodes(nx.karate_club_graph(), lambda node: node + 1)
NAMES = {
    node: f"{['Ann', 'Bo', 'Cy', 'Di', 'Ed', 'Flo'][node % 6]} {['Lee', 'Kim', 'Roy', 'Ito', 'Diaz', 'Fox'][node // 6]}"
    for node in KARATE
}
NODES = pd.DataFrame({"id": list(KARATE), "club": [club for _, club in KARATE.nodes(data="club")]})
EDGES = nx.to_pandas_edgelist(KARATE)
MATRIX = nx.to_pandas_adjacency(KARATE, dtype=int)
CHOICES = nx.DiGraph((node, friend) for node in KARATE for friend in list(KARATE[node])[:3])


def padded(rows, **options):
    return pd.DataFrame([dict(enumerate(row)) for row in rows], **options)


SURVEY = padded([node, *CHOICES[node]] for node in KARATE).set_axis(["id", "friend1", "friend2", "friend3"], axis=1)


@pytest.fixture
def save(tmp_path):
    def saved(content, suffix=".csv", **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}{suffix}"
        if isinstance(content, str):
            path.write_text(content)
        else:
            getattr(content, "to_excel" if suffix == ".xlsx" else "to_csv")(path, **{"index": False, **options})
        return path

    return saved


def ties(found):
    if isinstance(found, nx.Graph):
        pairs, directed = found.edges(), found.is_directed()
    else:
        pairs, directed = found.nodes.iloc[:, 0].to_numpy()[found.edges], getattr(found, "directed", False)
    return directed, Counter((tuple if directed else frozenset)(map(spell, pair)) for pair in pairs)


def labels(found, column):
    codes, names = found.labels(column)
    return dict(zip(map(spell, found.nodes.iloc[:, 0]), np.append(names, None)[codes], strict=True))


CLUBS = {str(node): club for node, club in KARATE.nodes(data="club")}


@pytest.mark.parametrize("nodes", [None, NODES])
@pytest.mark.parametrize("filler", ["", "NA", "0", "99999", "-9", ".", "none"])
def test_nominations(save, filler, nodes):
    survey = SURVEY.astype("Int64").astype(str).fillna(filler).assign(side=NODES["club"], close1=1, close2=[2, 3] * 17)
    found = Network(save(survey.iloc[::-1, [0, 4, 1, 5, 2, 6, 3]]), nodes)
    assert (ties(found), labels(found, "side")) == (ties(CHOICES), CLUBS)


@pytest.mark.parametrize(
    "columns",
    [
        ["pupil", "Q5_1", "Q5_2", "Q5_3"],
        ["ego", "alter", "alter2", "alter3"],
        ["ID", "Friend 1", "Friend 2", "Friend 3"],
    ],
)
def test_nominations_under_other_names(save, columns):
    survey = SURVEY.set_axis(columns, axis=1)
    for source in (survey, save(survey, index=True), save(survey, ".xlsx")):
        assert ties(Network(source)) == ties(CHOICES)


def test_nominations_by_name_and_in_one_cell(save):
    named = SURVEY.map(lambda node: NAMES.get(node, "NA"))
    assert ties(Network(save(named))) == ties(nx.relabel_nodes(CHOICES, NAMES))
    for join in ("; ".join, " ".join, lambda ids: str(list(ids))):
        listed = pd.DataFrame({"id": list(KARATE), "friends": [join(map(str, CHOICES[node])) for node in KARATE]})
        assert ties(Network(save(listed))) == ties(CHOICES)


def test_who_is_no_one(save):
    survey = "id,friend1,friend2\n0,1,\n1,0,99\n2,100,555\n100,2,0\n"
    expected = nx.DiGraph([(0, 1), (1, 0), (1, 99), (2, 100), (100, 2), (100, 0)])
    assert ties(Network(save(survey), missing=[0, 555])) == ties(expected)
    with pytest.raises(InputError, match="row 6 names '0' more than once"):
        Network(save(survey + "3,0,0\n"))


@pytest.mark.parametrize(
    "survey",
    [
        SURVEY.assign(advice1=SURVEY["friend2"], advice2=SURVEY["friend1"], enemy1=SURVEY["friend3"], enemy2=3).rename(
            columns=lambda name: name.replace("friend", "likes")
        ),
        SURVEY.set_axis(["id", "best", "second", "third"], axis=1).dropna(),
    ],
)
def test_columns_that_may_be_nominations_are_asked_for(survey):
    with pytest.raises(InputError, match="ends"):
        Network(survey, NODES)
    columns = list(survey.columns[:4])
    expected = nx.DiGraph(tie for tie in CHOICES.edges if tie[0] in set(survey["id"]))
    assert ties(Network(survey, NODES, ends=columns)) == ties(expected)


@pytest.mark.parametrize("suffix", [".adjlist", ".txt"])
def test_adjacency_lists(save, suffix):
    graph = nx.union(KARATE, nx.empty_graph([50]))
    once = "# written by networkx\n" + "\n".join(nx.generate_adjlist(graph))
    twice = "\n".join(f"{node}: {' '.join(map(str, graph[node]))}" for node in graph)
    for text in (once, twice, once.replace(" ", ",").replace("#,", "# ")):
        found = Network(save(text, suffix))
        assert (ties(found), len(found.nodes)) == (ties(graph), 35)
    assert ties(Network(save(twice, suffix), directed=True)) == ties(graph.to_directed())
    assert len(Network(save("a b c\nb a\nd\n", ".adjlist")).edges) == 2


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("named", [True, False])
def test_matrices(save, suffix, index, header, named):
    names = NAMES if named and (index or header) else {}
    path = save(MATRIX.rename(index=names, columns=names), suffix, index=index, header=header)
    found = Network(path, NODES.assign(id=NODES["id"].replace(names)).iloc[::-1], weight="weight")
    assert (ties(found), found.weights.sum()) == (ties(nx.relabel_nodes(KARATE, names)), KARATE.size("weight"))
    assert labels(found, "club") == {names.get(int(node), node): club for node, club in CLUBS.items()}


def test_matrices_as_people_and_r_write_them(save):
    roster = (MATRIX > 0).map({True: "x", False: ""}.get).rename(index=NAMES, columns=NAMES)
    roster.insert(0, "club", NODES["club"].to_numpy())
    found = Network(save(roster.iloc[::-1], ".xlsx", index=True, index_label="name"))
    assert (ties(found), labels(found, "club")[NAMES[34]]) == (ties(nx.relabel_nodes(KARATE, NAMES)), "Officer")
    margins = MATRIX.assign(Total=MATRIX.sum(axis=1))
    margins.loc["Total"] = margins.sum()
    diagonal = MATRIX.astype(object).mask(np.eye(34, dtype=bool), "NA")
    for frame in (MATRIX.add_prefix("X"), MATRIX.add_prefix("V"), MATRIX.iloc[:, ::-1], MATRIX > 0, margins, diagonal):
        assert ties(Network(save(frame, index=True))) == ties(KARATE)
    text = MATRIX.to_csv()
    for again in (text.replace("\n", ",\n"), text.replace("\n1,", "\n1.0,")):
        assert ties(Network(save(again))) == ties(KARATE)
    with pytest.raises(InputError, match="two-mode"):
        Network(save(text.replace("\n1,", "\n77,")))
    assert ties(Network(MATRIX.iloc[::-1])) == ties(KARATE)
    assert ties(Network(save(nx.to_pandas_adjacency(CHOICES), index=True))) == ties(CHOICES)
    with pytest.raises(InputError, match=r"34 nodes without names.*has 33"):
        Network(save(MATRIX, header=False), NODES[1:])


@pytest.mark.parametrize(
    "frame",
    [
        MATRIX.iloc[:, :6].clip(upper=1),
        MATRIX.iloc[:8],
        MATRIX.iloc[:, :2].clip(upper=1).add_prefix("club"),
        MATRIX.rename(index=NAMES).add_prefix("event "),
        EDGES.set_axis(["person", "club", "weight"], axis=1),
    ],
)
def test_two_mode_tables_are_refused(save, frame):
    with pytest.raises(InputError, match=r"bipartite \(two-mode\)"):
        Network(save(frame, index=True))


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(("name", "no", "yes"), [("weight", 0, 2), ("talks", 0, 1), ("talks", "FALSE", "TRUE")])
def test_all_pairs(save, ordered, name, no, yes):
    classes = nx.union(nx.complete_graph(range(1, 15)), nx.complete_graph(range(15, 35)))
    pairs = (classes.to_directed() if ordered else classes).edges
    path = save(
        pd.DataFrame([(a, b, yes if KARATE.has_edge(a, b) else no) for a, b in pairs], columns=["from", "to", name])
    )
    found = Network(path)
    assert (ties(found), len(found.nodes)) == (ties(nx.intersection(classes, KARATE)), 34)


def test_zeros_that_may_mean_something_else():
    assert ties(Network(EDGES.assign(kin=[0, 1] * 39))) == ties(KARATE)
    pairs = nx.to_pandas_edgelist(nx.complete_graph(5)).assign(talks=[0, 1] * 5, kin=[0] * 9 + [1])
    with pytest.raises(InputError, match="zeros in any of 'talks', 'kin'"):
        Network(pairs)
    assert Network(pairs, weight="talks").weights.sum() == 5


@pytest.mark.parametrize("nodes", [None, NODES])
@pytest.mark.parametrize(
    "columns", [["source", "target", "weight"], ["time", "source", "target"], ["source", "half", "target", "time"]]
)
def test_ends_without_a_header(save, columns, nodes):
    frame = EDGES.assign(time=np.arange(78) * 20 + 900, half=0.5)[columns]
    assert ties(Network(save(frame, sep=" ", header=False), nodes)) == ties(KARATE)


def test_an_edge_id_first(save):
    frame = EDGES.iloc[:, :2].reset_index()
    for names in (["id", "node1", "node2"], ["edge_id", "p", "q"], ["id", "FromNodeId", "ToNodeId"]):
        assert ties(Network(save(frame, header=names))) == ties(KARATE)
    assert ties(Network(save(frame, header=False), NODES)) == ties(KARATE)
    for header in (False, ["id", "friend1", "friend2"]):
        with pytest.raises(InputError, match="ends="):
            Network(save(frame[:30], header=header))


def test_a_pair_of_other_columns_is_not_the_ends():
    frame = EDGES.set_axis(["p", "q", "w"], axis=1)
    assert ties(Network(frame.assign(age1=frame["p"] % 3 + 60, age2=frame["q"] % 3 + 60))) == ties(KARATE)


def test_a_row_counter_before_the_ids(save):
    nodes = NODES.sample(frac=1, random_state=0)
    for name in ("X", "", "...1"):
        assert labels(Network(EDGES, save(nodes.set_axis(range(1, 35)), index=True, index_label=name)), "club") == CLUBS
    with pytest.raises(InputError, match="fit both 'no', which counts the rows, and 'id'"):
        Network(EDGES, save(nodes.set_axis(range(1, 35)), index=True, index_label="no"))
    assert labels(Network(EDGES, NODES.assign(rank=nodes["id"].to_numpy())), "club") == CLUBS
    assert labels(Network(EDGES, pd.concat([nodes["id"].rename("code") + 500, nodes], axis=1)), "club") == CLUBS


def test_a_node_called_total(save):
    firms = "from,to,weight\nShell,BP,1\nBP,Eni,2\nEni,Shell,3\nTotal,BP,4\n"
    nodes = "id,land\nShell,NL\nBP,UK\nEni,IT\nTotal,FR\n"
    found = Network(save(firms), save(nodes))
    assert (len(found.edges), labels(found, "land")["Total"]) == (4, "FR")
    assert len(Network(save(firms)).edges) == 4
    assert len(Network(save(firms.replace("Total,BP,4", "Total,,6"))).edges) == 3
    assert len(Network(save("from,to\nShell,BP\n"), save(nodes)).nodes) == 4
    assert read_groups(save("group,member\nx,a\nx,b\nTotal,a\nTotal,c\n")).sizes.tolist() == [2, 2]


@pytest.mark.parametrize("size", [60, 20_000])
def test_a_list_mirrored_in_all_but_a_few_rows(size, caplog):
    graph = nx.gnm_random_graph(size // 2, size, seed=0)
    edges = np.array(graph.edges)
    rows = np.random.default_rng(0).permutation(np.concatenate([edges[2:], edges[:-1, ::-1]]))
    assert ties(Network(rows)) == ties(graph)
    assert "every tie but 3 in both directions" in caplog.text


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(1, 2)), min_size=1), st.integers(0, 3))
def test_mirrors_against_counting(rows, lacking):
    rows += [(b, a, w) for a, b, w in rows[lacking:]]
    times = Counter(rows)
    pairs = {(min(a, b), max(a, b), w) for a, b, w in rows if a != b}
    balanced = sum(times[a, b, w] == times[b, a, w] for a, b, w in pairs)
    expected = Counter((min(a, b), max(a, b), w) for a, b, w in rows)
    if balanced >= 0.75 * len(pairs):
        expected -= Counter({(a, b, w): min(times[a, b, w], times[b, a, w]) for a, b, w in pairs})
    found = Network(np.array(rows)[:, :2], weight=np.array(rows)[:, 2]).edge_table()
    assert Counter((min(a, b), max(a, b), w) for a, b, w in found.to_numpy()) == expected


def test_mirrored_rows_that_differ_have_no_one_label():
    found = Network(pd.DataFrame({"from": [1, 2], "to": [2, 1], "layer": ["work", "kin"]}))
    with pytest.raises(InputError, match="differ in 'layer'"):
        found.tie_labels("layer")


def test_a_first_row_that_may_be_a_header(save):
    rows, nodes = "ann,bo\nbo,cy\ncy,di\n", {"name": ["ann", "bo", "cy", "di"]}
    for header in ("source,target", "person,friend", "V1,V2", "name1,name2"):
        assert len(Network(save(f"{header}\n{rows}")).edges) == 3
    assert len(Network(save("person,friend,kind\n" + rows.replace("\n", ",friend\n"))).edges) == 3
    path = save("wer,wen\n" + rows)
    assert [len(Network(path, **how).edges) for how in ({"nodes": nodes}, {"header": True}, {"header": False})] == [
        3,
        3,
        4,
    ]
    with pytest.raises(InputError, match=r"\('wer', 'wen'\) could be a header or a tie"):
        Network(path)
    for text, column in (("wer,farbe\nann,red\nbo,blue\n", "farbe"), ("ann,red\nbo,blue\n", "2")):
        assert labels(Network(save(rows), save(text)), column) == {"ann": "red", "bo": "blue", "cy": None, "di": None}


def test_a_first_row_of_0_and_1(save):
    rows = "0,1\n7,5\n5,6\n"
    assert len(Network(save(rows), {"id": [5, 6, 7]}).edges) == 2
    assert len(Network(save(rows.replace(",", " "))).edges) == len(Network(save(rows), header=False).edges) == 3
    with pytest.raises(InputError, match="could be a header or a tie"):
        Network(save(rows))


def test_no_one_at_one_end(save):
    for mark, missing in (("NA", None), (".", None), ("", [""]), ("0", [0]), ("99999", [99999])):
        found = Network(save(f"from,to,w\n1,2,1\n3,{mark},NA\n2,4,2\n"), weight="w", missing=missing)
        assert (found.nodes["id"].tolist(), found.weights.tolist()) == ([1, 2, 3, 4], [1, 2])
    assert len(Network([(1, 0), (2, 1)], {"id": [0, 1, 2], "race": [0, 1, 2]}, missing=[0]).edges) == 2
    assert len(Network(save("from,to\nZA,NA\nBW,ZA\n")).edges) == 2


@pytest.mark.parametrize("form", ["file", "frame", "graph", "survey", "groups", "contacts"])
def test_missing_labels_follow_one_rule(save, form):
    nodes = pd.DataFrame({"id": [1, 2, 3], "race": ["1", "NA", "-99"], "land": ["NA", "ZA", "."], "sex": [0, 1, 2]})
    nodes["town"] = ["Bonn", "NA", "Oslo"]
    graph = nx.cycle_graph([1, 2, 3])
    nx.set_node_attributes(graph, nodes.set_index("id").to_dict("index"))

    def read(missing):
        match form:
            case "graph":
                return Network(graph, missing=missing)
            case "survey":
                return Network(save(nodes.assign(friend1=[2, 3, 1], friend2=[3, None, None])), missing=missing)
            case "groups":
                return read_groups([[1, 2, 3]], save(nodes), missing=missing)
            case "contacts":
                return read_contacts([(20, 1, 2), (40, 2, 3)], save(nodes), missing=missing)
        return Network(graph.edges, nodes if form == "frame" else save(nodes), missing=missing)

    assert [read(None).labels(name)[1].tolist() for name in ("race", "land")] == [["1"], ["NA", "ZA"]]
    if form not in ("frame", "graph"):
        assert read(None).labels("town")[1].tolist() == ["Bonn", "Oslo"]
    assert [read([0, "NA"]).labels(name)[1].tolist() for name in ("sex", "land")] == [["1", "2"], ["ZA"]]


@pytest.mark.parametrize(
    ("header", "name"),
    [(False, "label"), (["t", "i", "j", "Ci", "Cj"], "c"), (["time", "from", "to", "from_club", "to_club"], "club")],
)
def test_labels_beside_the_ends(save, header, name):
    club = NODES.set_index("id")["club"]
    rows = pd.DataFrame([(900 + at, a, b, club[a], club[b]) for at, (a, b) in enumerate(KARATE.edges)])
    for read in (Network, read_contacts):
        found = read(save(rows, sep="\t", header=header))
        assert (ties(found), labels(found, name)) == (ties(KARATE), CLUBS)


def test_columns_that_change_are_no_labels():
    found = Network(EDGES.assign(source_age=range(78), target_age=range(78)))
    assert (found.nodes.columns.tolist(), found.has_tie_property("source_age")) == (["id"], True)


def test_the_hospital(shared):
    path = shared / "networks/sociopatterns_hospital/contacts.dat.gz"
    found = read_contacts(path)
    assert len(found.edges) == 32_424  # As in Vanhems et al. 2013.
    assert Counter(labels(found, "label").values()) == {"PAT": 29, "NUR": 27, "MED": 11, "ADM": 8}


def test_which_column_of_contacts_is_the_time(save):
    rows = EDGES.sample(frac=1, random_state=0).assign(step=np.arange(78) // 3)
    for columns in (["step", "source", "target"], ["source", "target", "step"]):
        found = read_contacts(save(rows[columns], header=False))
        assert (ties(found), found.times.tolist()) == (ties(KARATE), rows["step"].tolist())
    with pytest.raises(InputError, match="which column holds the times"):
        read_contacts(save(rows[["step", "source", "target"]].sample(frac=1, random_state=0), header=False))


GROUPS = [[1, 2, 4], [3, 5], [2, 3, 4, 6], [1, 6], [5]]
LONG = pd.DataFrame([(100 + at, member) for at, group in enumerate(GROUPS) for member in group])


def members(found):
    return [part.tolist() for part in np.split(found.nodes["id"].to_numpy()[found.members], found.starts[1:-1])]


def test_groups_in_tables(save):
    wide, nodes = padded(GROUPS, dtype="Int64"), {"id": range(1, 7)}
    for path in (
        save(LONG[[1, 0]], header=["author", "doi"]),
        save(LONG[[1, 0]], header=["senator", "law"]),
        save(wide.add_prefix("member"), index=True, index_label="group"),
        save(wide.add_prefix("V"), na_rep="NA"),
        save(wide, header=False, na_rep="NA"),
        save(wide, ".xlsx", header=False),
    ):
        assert members(read_groups(path, nodes)) == GROUPS
    with pytest.raises(InputError, match="'group' and 'member'"):
        read_groups(save(LONG, header=["law", "senator"]))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_text_around_groups(save, suffix):
    rows = [["Bills; by sponsor"], [], *GROUPS * 2, ["Second session"], *GROUPS, [], ["Source:", "the Senate"]]
    assert members(read_groups(save(padded(rows, dtype=object), suffix, header=False))) == GROUPS * 3


def test_groups_sorted_by_size_or_of_names(save):
    assert read_groups(save("1,2\n3,4,5\n#N/A,1,2\n")).sizes.tolist() == [2, 3, 2]
    assert read_groups(save("7\n" * 200 + "1,2\n")).sizes[-1] == 2
    assert members(read_groups(save('"Lee, Ann",Bo\nBo,Cy,"Lee, Ann"\n'))) == [
        ["Bo", "Lee, Ann"],
        ["Bo", "Cy", "Lee, Ann"],
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("x,y,y,x,z,z", "xyyxzz"),
        ("party,x,y,y,x,z,z", "xyyxzz"),
        ("0,1,2,2,1,3,3", "122133"),
        ("x,,y,,y,,x,,z,,z,", "xyyxzz"),
        (",,x,y,y,x,z,z", "xyyxzz"),
        (",1,1,2,2,3", "-11223"),
        ("x,y,,x,z,z", "xy-xzz"),
        ("x,y,y,x,z,z,x,y", "xyyxzzxy"),
        ("x,y,y,x", "xyyx--"),
    ],
)
def test_line_k_is_the_label_of_node_k(save, lines, expected):
    nodes = read_groups(GROUPS, save(lines.replace(",", "\n"))).nodes
    assert "".join(spell(label) or "-" for label in nodes.iloc[:, 1]) == expected


@pytest.mark.parametrize(
    ("lines", "line"),
    [
        ("x,y,,y,x,z,z", 3),
        ("x,,y,x,,z,z", 2),
        ("2020,1,2,2,1,3,3", 1),
        ("2020,1,2,2,1,1", 1),
        ("Senate,party,x,y,y,x,z,z", 2),
        ("x,y,y,House,x,z,z", 4),
        ("party,x,y,x,party,y,x,y", 1),
        ("green,x,y,y,x,x", 1),
        (",1,2,2,1", 1),
    ],
)
def test_lines_that_would_shift_the_labels(save, lines, line):
    with pytest.raises(InputError, match=f"call for 6; the labels may be shifted by line {line} "):
        read_groups(GROUPS, save(lines.replace(",", "\n")))


def test_each_read_gives_one_account(save, caplog):
    edges, nodes = save("from,to,weight\n1,2,1\n2,1,1\n2,3,0\n"), save("id,team\n1,x\n2,y\n3,y\n")
    with caplog.at_level(logging.INFO, "homophily"):
        Network(edges, nodes)
        read_groups(GROUPS)
        read_contacts([(20, 1, 2)])
        Network(KARATE)
    first, *others = [record.message for record in caplog.records if record.levelno == logging.INFO]
    assert first == (
        f"{edges}: 1 undirected tie among 3 nodes; ends in 'from', 'to' of 3 rows; left out 1 row in which 'weight' "
        f"says there is no tie; left out 1 row for mirroring another; ids of nodes from 'id' in {nodes}; labels 'team'."
    )
    assert [line.split(": ")[1].split(" among")[0] for line in others] == [
        "5 groups",
        "1 contact",
        "78 undirected ties",
    ]
