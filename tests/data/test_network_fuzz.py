"""Damaged files give a network or an `InputError`, and nothing else."""

import json
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homophily import InputError, Network
from homophily.data.networks.groups import read_contacts, read_groups

NODES = "id,team,age\n1,a,30\n2,a,NA\n3,b,41\n4,b,25\n"
EDGES = "from,to,weight\n1,2,1\n2,3,0\n3,4,2\n4,1,1\n2,1,1\n"
INCIDENCES = [{"edge": 0, "node": 1}, {"edge": 0, "node": 2}, {"edge": "e", "node": 3}]
HIF = {"incidences": INCIDENCES, "nodes": [{"node": 1, "attrs": {"a": 2}}], "edges": [{"edge": 0, "attrs": {"y": 1}}]}
SAMPLES = {
    "edges.csv": EDGES,
    "edges.txt": "0 1 5\n1 2 3\n2 3 3\n3 4 1\n4 1 7\n",
    "edges_named.csv": "who,whom\nann,bo\nbo,cy; ann\ncy,ann\nTotal,3\n",
    "edges_survey.csv": "id,sex,friend1,friend2\n1,f,2,3\n2,m,1,NA\n3,f,4,0\n4,m,,99\n",
    "edges_matrix.csv": ",1,2,3,4\n1,0,1,0,1\n2,1,0,1,0\n3,0,1,0,1\n4,1,0,1,0\n",
    "edges.adjlist": "# note\n1 2 3\n2 1\n3 4\n4\n",
    "edges.gml": 'graph [ directed 1 node [ id 1 a "b&#38;" g [ x 1.5 ] ] node [ id 2 ] edge [ source 1 target 2 ] ]',
    "edges.graphml": (
        '<graphml><key id="k" for="all" attr.name="a" attr.type="boolean"><default>true</default></key><graph>'
        '<node id="1"><data key="k">0</data></node><node id="2"/><edge source="1" target="2"/></graph></graphml>'
    ),
    "edges.net": '*Vertices 3\n1 "a" 0.1 0.2\n*Arcs\n1 2 2\n*Edgeslist\n2 1 3\n*Partition p\n*Vertices 3\n1\n2\n1\n',
    "edges.dl": "DL N=3 NM=2 FORMAT=EDGELIST1\nLABELS EMBEDDED\nDATA:\n1 2 1\n3 2\n!\n1 3\n",
    "edges_matrix.dl": "DL N=3 FORMAT=LOWERHALF DIAGONAL=ABSENT\nLABELS:\n1 2 3\nDATA:\n1\n0 2\n",
    "edges.json": json.dumps({"nodes": [{"id": 1, "a": 2}, {"id": 2}], "links": [{"source": 1, "target": 2}]}),
    "edges.mtx": "%%MatrixMarket matrix coordinate real general\n4 4 2\n1 2 1.5\n3 2 1 ",
    "nodes.csv": NODES,
    "nodes.txt": "party\nx\ny\n\nx\n",
    "nodes.dl": 'DL NR=4, NC=2\nCOLUMN LABELS:\n"sex"\n"age"\nDATA:\n1 2\n2 3\n1 0\n2 5\n',
    "groups.txt": "Bills\n1,2,3\n2,4\n3\n",
    "groups.csv": "group,member,year\n1,1,5\n1,2,5\n2,3,6\n2,4,6\n",
    "groups.json": json.dumps(HIF),
    "contacts.dat": "20\t1\t2\ta\ta\n40\t2\t3\ta\tb\n60\t3\t4\tb\tb\n",
}
PIECES = [*'\n\t ,;:"#%[]{}<>*=!\0é', "", "\n\n", "0", "1", "7", "-1", "1.5", "1e9", "9" * 20, "NA", "id", "Total", "²"]
EDITS = st.lists(st.tuples(st.integers(0, 200), st.integers(0, 4), st.sampled_from(PIECES)), min_size=1, max_size=4)


def read_damaged(folder, name, edits, with_nodes, missing):
    tokens = re.findall(r"\w+|\W", SAMPLES[name])
    for place, length, piece in edits:
        start = place % (len(tokens) + 1)
        tokens[start : start + length] = [piece]
    for file, text in (("ties.csv", EDGES), ("people.csv", NODES), (name, "".join(tokens))):
        (folder / file).write_text(text)
    files = [folder / name, *[folder / "people.csv"] * with_nodes]
    read = {"groups": read_groups, "contacts": read_contacts}.get(name.partition(".")[0], Network)
    with suppress(InputError):
        found = read(*([folder / "ties.csv", folder / name] if "nodes" in name else files), missing=missing)
        rows = found.members if read is read_groups else found.edges
        assert ((rows >= 0) & (rows < len(found.nodes))).all()
        for column in found.table.columns:
            found.labels(column)
        for column in found.tie_properties.table.columns:
            assert len(found.tie_labels(column)[0]) == len(found.sizes if read is read_groups else rows)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(EDITS, st.booleans(), st.sampled_from([None, [0, ""]]))
@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files(tmp_path_factory, name, edits, with_nodes, missing):
    read_damaged(tmp_path_factory.getbasetemp(), name, edits, with_nodes, missing)
