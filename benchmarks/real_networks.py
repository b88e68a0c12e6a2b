"""The real networks on which outbreaks are timed and checked, each as a simple undirected graph."""

import networkx as nx
import numpy as np
from harness import SHARED

import homophily as hp

FOLDER = SHARED / "networks"
FILES = {
    "Twitch": "twitch/edges.csv.gz",
    "LastFM": "lastfm/edges.csv.gz",
    "Add Health 50": "add_health/edgelist50.dat",
    "Facebook, Caltech": "facebook100/Caltech36.mat",
}
WARD = FOLDER / "sociopatterns_hospital" / "contacts.dat.gz"


def read(name):
    """The network, and the same for networkx."""
    given = hp.Network(FOLDER / FILES[name])
    net = hp.Network.from_rows(np.unique(np.sort(given.edges, axis=1), axis=0), given.nodes.iloc[:, :1])
    graph = nx.empty_graph(len(net.nodes))
    graph.add_edges_from(net.edges.tolist())
    return net, graph
