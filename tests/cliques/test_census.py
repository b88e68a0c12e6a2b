"""The census against igraph's list of cliques, from which every column is worked out the slow way."""

import _thread
import signal
import threading
import time
from collections import Counter, defaultdict
from itertools import combinations

import igraph
import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import homophily as hp
from homophily.cliques.counting.overlap import OverlapSample
from homophily.cliques.counting.person_sums import PersonSums
from homophily.cliques.counting.tables import ragged_entries
from homophily.cliques.search import sources
from homophily.cliques.search.bits import pack_bits, pack_bits_by_loop
from homophily.cliques.search.forecast import forecast_cliques
from homophily.cliques.search.graph import ordered_graph
from homophily.support.feedback import unreported


def random_ties(nodes, chance, seed=0):
    return np.argwhere(np.triu(np.random.default_rng(seed).random((nodes, nodes)) < chance, 1))


def multipartite(parts):
    part = np.repeat(np.arange(len(parts)), parts)
    return np.argwhere(part[:, None] < part)


def nearly_complete(nodes, absent, seed=0):
    ties = multipartite([1] * nodes)
    return np.random.default_rng(seed).permutation(ties)[absent:]


def labelled(ties, groups=3, seed=1):
    count = ties.max() + 1
    labels = np.random.default_rng(seed).permutation(np.arange(count) % groups)
    return hp.Network.from_rows(ties, pd.DataFrame({"id": np.arange(count), "g": labels}))


def listed(net):
    by_size = defaultdict(list)
    for clique in igraph.Graph(len(net.nodes), net.edges).simplify().maximal_cliques(2):
        by_size[len(clique)].append(sorted(clique))
    return {size: np.array(by_size[size]) for size in sorted(by_size)}


def index(pairs, labels, people):
    chance = np.sum((np.bincount(labels[people]) / len(people)) ** 2)
    return (np.mean(labels[pairs[:, 0]] == labels[pairs[:, 1]]) - chance) / (1 - chance) if chance < 1 else np.nan


def slow_frame(net):
    labels, cliques = net.nodes["g"].to_numpy(), listed(net)
    everybody, rows = np.unique(np.concatenate([own.ravel() for own in cliques.values()])), []
    for size, own in cliques.items():
        pairs = own[:, list(combinations(range(size), 2))].reshape(-1, 2)
        ties = np.argwhere(np.bincount(pairs @ [len(labels), 1], minlength=len(labels) ** 2).reshape(len(labels), -1))
        rows.append(
            {
                "size": size,
                "cliques": len(own),
                "homophily": index(pairs, labels, everybody),
                "own_shares_homophily": index(pairs, labels, own.ravel()),
                "weight": len(pairs) / sum(len(other) * c * (c - 1) / 2 for c, other in cliques.items()),
                "people": len(np.unique(own)),
                "ties": len(ties),
                "duplication": 1 - len(ties) / len(pairs),
                "layer_homophily": index(ties, labels, np.unique(own)),
            }
        )
    return pd.DataFrame(rows)


def assert_as_listed(net):
    slow, fast = slow_frame(net), hp.clique_homophily(net, group="g", duplication=True)
    pd.testing.assert_frame_equal(fast[slow.columns], slow, rtol=1e-9, atol=1e-12)
    assert ((fast.low <= fast.homophily) & (fast.homophily <= fast.high)).all()


GRAPHS = {
    "sparse": random_ties(400, 0.02),
    "dense": random_ties(45, 0.75),
    "over 64 later neighbours": random_ties(330, 0.26),
    "wide for many levels": nearly_complete(140, 9),
    "just over one word": nearly_complete(70, 12),
    **{f"complete on {nodes}": multipartite([1] * nodes) for nodes in (2, 64, 65, 66, 129, 200)},
    "Moon-Moser": multipartite([3] * 7),
    "cocktail party": multipartite([2] * 12),
    "bipartite": multipartite([70, 80]),
    "star": multipartite([1, 300]),
    "loops and repeats": np.random.default_rng(0).integers(30, size=(400, 2)),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_every_column_matches_a_list_of_the_cliques(name):
    assert_as_listed(labelled(GRAPHS[name]))


@given(st.integers(3, 28), st.floats(0.05, 1), st.integers(2, 6), st.integers(0, 10**6))
def test_random_graphs(nodes, chance, groups, seed):
    path = np.column_stack([np.arange(nodes - 1), np.arange(1, nodes)])
    assert_as_listed(labelled(np.vstack([path, random_ties(nodes, chance, seed)]), groups, seed))


@given(st.integers(-(2**63), 2**63 - 1), st.integers(-(2**63), 2**63 - 1))
def test_packing_bits_with_and_without_the_instruction(word, among):
    expected = sum((word >> bit & 1) << k for k, bit in enumerate(bit for bit in range(64) if among >> bit & 1))
    assert [packed % 2**64 for packed in both_packings(word, among)] == [expected] * 2


_by_loop = numba.njit(pack_bits_by_loop)
both_packings = numba.njit(lambda word, among: (pack_bits(word, among), _by_loop(word, among)))


def test_a_search_that_fills_many_batches():
    frame = hp.clique_homophily(labelled(multipartite([3] * 13)), group="g")
    assert frame[["size", "cliques"]].to_numpy().tolist() == [[13, 3**13]]


@pytest.mark.parametrize("name", ["dense", "just over one word"])
def test_sums_by_person_and_overlaps(name):
    net = labelled(GRAPHS[name])
    labels, source = net.nodes["g"].to_numpy(), sources.MaximalCliques(net.edges, np.ones(len(net.nodes), bool), np.inf)
    tally, sample = PersonSums(source.room, labels, 3), OverlapSample(source.room)
    sources.take_census(source, [tally, sample], unreported)
    overlaps, counts, pairs = sample.pairs(tally.by_size().squares), Counter(), Counter()
    for size, own in listed(net).items():
        joins = np.zeros((len(own), len(labels)), np.float32)
        np.put_along_axis(joins, own, 1, axis=1)
        members = joins @ np.eye(3)[labels]
        counts += Counter({(person, size): int(n) for person, n in enumerate(joins.sum(axis=0))})
        alike = (members * (members - 1) / 2).sum(axis=1) @ joins
        pairs += Counter({(person, size): int(n) for person, n in enumerate(alike)})
        shared = (joins @ joins.T).astype(float)
        assert overlaps[size, 0] == shared.sum()
        np.testing.assert_allclose(overlaps[size, 1:], [(shared**2).sum(), (shared**3).sum()], rtol=0.2)
    for column, expected in zip(tally.table().T, (counts, pairs), strict=True):
        assert {(p, c): n for p, c, n in zip(*ragged_entries(column, tally.offsets), strict=True)} == expected


@pytest.mark.parametrize("groups", [2, 5, 40])
def test_compositions_match_a_list(groups):
    net = labelled(GRAPHS["over 64 later neighbours"], groups)
    members = np.eye(groups, dtype=int)[net.nodes["g"]]
    slow = Counter(tuple(row) for own in listed(net).values() for row in members[own].sum(axis=1).tolist())
    frame = hp.clique_compositions(net, group="g").query("cliques > 0")
    assert dict(zip(map(tuple, frame.filter(like="n_").to_numpy().tolist()), frame.cliques, strict=True)) == slow
    np.testing.assert_allclose(frame.groupby("size").share.sum(), 1)


def test_threads_do_not_change_the_result(monkeypatch):
    net, frames = labelled(random_ties(900, 0.15)), []
    for threads in ("1", "5"):
        monkeypatch.setenv("HOMOPHILY_THREADS", threads)
        monkeypatch.setattr(sources, "_TIES_PER_CHUNK", 500)
        frames.append(hp.clique_homophily(net, group="g", permutations=9, rng=0))
    pd.testing.assert_frame_equal(*frames, check_exact=True)


def test_astronomically_many_cliques_are_refused_by_forecast():
    with pytest.raises(hp.InputError, match=r"estimated \d\.\de\+(18|19) maximal cliques.*10,000,000,000.*max_cliques"):
        hp.clique_homophily(labelled(multipartite([3] * 40)), group="g")


def test_the_forecast_is_near_the_truth():
    net = labelled(GRAPHS["dense"])
    truth = sum(map(len, listed(net).values()))
    assert 0.5 * truth < forecast_cliques(ordered_graph(net.edges, np.ones(45, bool)), 0) < 1.5 * truth


def test_the_limit_is_exact_and_can_be_raised():
    net = labelled(GRAPHS["Moon-Moser"])
    with pytest.raises(hp.InputError, match="more than 2,186 maximal"):
        hp.clique_homophily(net, group="g", max_cliques=3**7 - 1)
    assert hp.clique_homophily(net, group="g", max_cliques=3**7).cliques.sum() == 3**7


def test_ctrl_c_stops_a_long_census(request):
    # A process that is started in the background inherits an ignored SIGINT.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    net = labelled(multipartite([3] * 20))
    hp.clique_homophily(labelled(GRAPHS["star"]), group="g")
    threads, start = threading.active_count(), time.perf_counter()
    timer = threading.Timer(0.2, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        hp.clique_homophily(net, group="g", max_cliques=np.inf)
    timer.join()
    assert time.perf_counter() - start < 10
    assert threading.active_count() <= threads


def test_progress_adds_up_to_the_whole():
    steps = []
    sources.take_census(sources.MaximalCliques(random_ties(600, 0.1), np.ones(600, bool), np.inf), [], steps.append)
    assert len(steps) > 1
    assert sum(steps) == pytest.approx(1)
