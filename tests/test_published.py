"""Published numbers, on inputs that need no outside file."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import homophily as hp


def test_newmans_assortativity_of_couples_by_race():
    """Table I of "Mixing patterns in networks" (2003). networkx's tests give 0.623 for its rounded shares."""
    couples = [[258, 16, 35, 13], [12, 157, 58, 19], [13, 23, 306, 35], [5, 7, 24, 16]]
    ties = pd.DataFrame(
        [(man, 4 + woman, n) for (man, woman), n in np.ndenumerate(couples)], columns=["source", "target", "n"]
    )
    network = hp.Network(ties, {"id": range(8), "race": list("bhwo") * 2}, weight="n", directed=True)
    assert hp.indices(network, group="race", index="assortativity").value[0] == pytest.approx(0.623, abs=1e-3)


def test_the_karate_club_agrees_with_networkx():
    graph = nx.Graph(nx.karate_club_graph().edges)
    nx.set_node_attributes(graph, dict(nx.karate_club_graph().nodes(data="club")), "club")
    found = hp.indices(hp.Network(graph), group="club", index="assortativity").value[0]
    assert found == pytest.approx(nx.attribute_assortativity_coefficient(graph, "club"))
    cliques = hp.clique_homophily(hp.Network(graph), group="club")
    assert cliques.cliques.tolist() == np.bincount([len(clique) for clique in nx.find_cliques(graph)])[2:].tolist()


def test_the_clique_papers_law_of_five_members():
    """Fig. 1e, from the authors' repository k-rizi/Homophily-Within-Across-Groups."""
    law = hp.max_entropy(5, shares=[0.3, 0.7], homophily=0.6)
    assert law.probability([[0, 5], [2, 3], [5, 0]]) == pytest.approx([0.4977790, 0.0734436, 0.1477445], abs=1e-7)


@pytest.mark.parametrize(("pairs", "fours", "threshold"), [(0, 0, 0.73639), (0.6, 0, 0.60189), (0, 0.6, 0.54768)])
def test_the_clique_papers_thresholds(pairs, fours, threshold):
    """Fig. 4a, from the same repository."""
    model = hp.CliqueModel(shares=[0.55, 0.45], homophily={2: pairs, 4: fours}, degree={2: 1, 4: 1})
    assert hp.percolation_threshold(model, lambda x: [[x, 0.1], [0.1, x]]) == pytest.approx(threshold, abs=2e-5)
