import networkx as nx
import numpy as np
import pandas as pd
import pytest

import homophily as hp
from homophily.data.networks.groups import read_contacts, read_groups


def spelled(people, name):
    codes, labels = people.tie_labels(name)
    return np.append(labels, None)[codes].tolist()


def test_columns_follow_their_ties_through_mirroring_and_masks():
    rows = [(2, 1, "work", 5), (1, 2, "work", 5), (2, 3, None, 1), (3, 2, None, 1), (3, 4, "kin", 2), (4, 3, "kin", 2)]
    net = hp.Network(pd.DataFrame(rows, columns=["source", "target", "layer", "w"]), weight="w")
    assert net.has_tie_property("layer")
    assert not net.has_tie_property("source")
    assert spelled(net, "layer") == ["work", None, "kin"]
    some = net.take_ties(np.array([False, True, True]))
    assert (spelled(some, "layer"), some.weights.tolist(), len(some.nodes)) == ([None, "kin"], [1, 2], 4)
    assert len(net.edges) == 3
    with pytest.raises(hp.InputError, match="True or False"):
        net.take_ties([0, 1, 2])


def test_attributes_of_a_graph_and_none_of_an_array():
    assert spelled(hp.Network(nx.Graph([(1, 2, {"layer": "a"}), (2, 3)])), "layer") == ["a", None]
    with pytest.raises(hp.InputError, match="no other columns"):
        hp.Network(np.array([[0, 1]])).tie_labels("layer")


def test_contacts_keep_their_columns_in_order_of_time():
    contacts = read_contacts(pd.DataFrame({"t": [9, 3, 5], "i": [1, 2, 3], "j": [2, 3, 1], "room": list("abc")}))
    assert spelled(contacts, "room") == ["b", "c", "a"]
    late = contacts.take_ties(contacts.times > 3)
    assert (spelled(late, "room"), late.times.tolist()) == (["c", "a"], [5, 9])


def test_groups_have_the_columns_that_their_rows_agree_on():
    table = {"group": [7, 5, 7, 5, 5], "member": [1, 2, 3, 1, 4], "year": [2, 1, 2, 1, 1], "role": list("xyyyy")}
    groups = read_groups(pd.DataFrame(table))
    assert spelled(groups, "year") == ["1", "2"]
    last = groups.take_ties(np.array([False, True]))
    assert (spelled(last, "year"), last.members.tolist(), last.starts.tolist()) == (["2"], [0, 2], [0, 2])
    with pytest.raises(hp.InputError, match="no property of groups"):
        groups.tie_labels("role")
