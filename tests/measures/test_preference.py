"""`preference` against a regression over all pairs, planted ratios, and ties that decide nothing."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import homophily as hp
from homophily.measures.core import cell_pairs


def small_network(seed, directed, weighted, people=60):
    rng = np.random.default_rng(seed)
    sizes = {"race": 3, "sex": 2, "club": 12, "town": 4, "age": 5}
    nodes = pd.DataFrame({"id": range(people)} | {name: rng.integers(n, size=people) for name, n in sizes.items()})
    edges = rng.integers(people, size=(1500, 2))
    race, town = nodes.race.to_numpy()[edges], nodes.town.to_numpy()[edges]
    edges = edges[(rng.random(1500) < np.where(race[:, 0] == race[:, 1], 0.9, 0.4)) & (np.ptp(town, axis=1) < 3)]
    weights = rng.gamma(2, size=len(edges)) if weighted else None
    return hp.Network.from_rows(edges, nodes.assign(age=nodes.age**2), weights=weights, directed=directed)


def dyadic_regression(net, group, numeric=(), region=None, by_group=()):
    """Poisson regression with a row for each pair of people: the log ratios and their dyadic robust errors."""
    nodes, ties = net.nodes, np.zeros((len(net.nodes),) * 2)
    np.add.at(ties, tuple(net.edges.T), 1 if net.weights is None else net.weights)
    i, j = np.nonzero(~np.eye(len(ties), dtype=bool)) if net.directed else np.triu_indices(len(ties), 1)
    y = (ties if net.directed else ties + ties.T)[i, j]
    place = nodes[region].to_numpy() if region else np.zeros(len(ties), dtype=int)
    ends = np.array([place[i], place[j]])
    places = np.unique(ends if net.directed else np.sort(ends, axis=0), axis=1, return_inverse=True)[1]
    i, j, y, places = (each[np.bincount(places, y)[places] > 0] for each in (i, j, y, places))
    dummies = {name: pd.get_dummies(nodes[name]).to_numpy(float) for name in (*group, *numeric)}
    same = [dummies[name][i] * dummies[name][j] for name in group]
    wanted = [x if name in by_group else x.sum(1, keepdims=True) for name, x in zip(group, same, strict=True)]
    wanted += [-np.abs(nodes[[name]].to_numpy()[i] - nodes[[name]].to_numpy()[j]) for name in numeric]
    activity = [np.hstack([x[i], x[j]]) if net.directed else x[i] + x[j] for x in dummies.values()]
    design = np.hstack([*wanted, *activity, pd.get_dummies(places).to_numpy(float)])
    effects = np.zeros(design.shape[1])
    for _ in range(15):
        mean = np.exp(design @ effects)
        inverse = np.linalg.pinv((design.T * mean) @ design, 1e-11, hermitian=True)
        effects += inverse @ design.T @ (y - mean)
    count = sum(x.shape[1] for x in wanted)
    influence = design @ inverse[:, :count]
    residual, observed = np.zeros((2, *ties.shape, count))
    residual[i, j], observed[i, j] = (y - mean)[:, None] * influence, y[:, None] * influence
    residual, observed = (each + each.swapaxes(0, 1) for each in (residual, observed))
    of_pairs = (residual * observed).sum((0, 1)) / 2
    return effects[:count], np.sqrt(np.maximum((residual.sum(1) ** 2).sum(0) - of_pairs, of_pairs)), np.sqrt(of_pairs)


@pytest.mark.parametrize(("directed", "weighted"), [(False, False), (True, False), (False, True), (True, True)])
@pytest.mark.parametrize(
    "options",
    [
        {"group": ["race", "sex", "club"]},
        {"group": ["race", "club"], "numeric": ["age"], "region": "town"},
        {"group": ["race", "sex"], "by_group": ["race"], "region": "town"},
    ],
)
def test_it_is_the_regression_over_all_pairs(directed, weighted, options):
    net = small_network(0, directed, weighted)
    effects, of_people, of_pairs = dyadic_regression(net, **options)
    for resample, errors in (("people", of_people), ("ties", of_pairs)):
        found = hp.preference(net, **options, resample=resample)
        if "by_group" in options:
            found, effects, errors = found[found.group != ""], effects[:3], errors[:3]
        assert found.log_ratio.tolist() == approx(effects, abs=1e-6)
        assert found.standard_error.tolist() == approx(errors, rel=1e-4)
        assert found.ratio.tolist() == approx(np.exp(effects), rel=1e-5)


def planted(rng, people, ties):
    """Ratios 2 for race, 1 for sex, 3 for grade; race goes with grade, and the groups differ in activity."""
    grade = rng.integers(4, size=people)
    race, sex = (rng.random(people) < 0.15 + 0.2 * grade) * 1, rng.integers(2, size=people)
    activity = np.where(race, 0.6, 1) * np.where(sex, 1.5, 1) * rng.gamma(2, size=people)
    edges = rng.choice(people, (int(2.4 * ties), 2), p=activity / activity.sum())
    chance = np.where(np.ptp(race[edges], axis=1), 1 / 2, 1) * np.where(np.ptp(grade[edges], axis=1), 1 / 3, 1)
    nodes = pd.DataFrame({"id": range(people), "race": race, "sex": sex, "grade": grade})
    return hp.Network.from_rows(edges[rng.random(len(edges)) < chance], nodes)


def test_planted_ratios_are_recovered_and_covered():
    rng, names, truth = np.random.default_rng(0), ["race", "sex", "grade"], np.array([2, 1, 3])
    assert hp.preference(planted(rng, 5000, 30_000), group=names).ratio.tolist() == approx(truth, rel=0.05)
    found = pd.concat(hp.preference(planted(rng, 400, 2000), group=names) for _ in range(60))
    true = truth[found.index]
    assert 0.9 <= ((found.low <= true) & (true <= found.high)).mean() < 1
    assert found.standard_error.mean() == approx(np.log(found.ratio / true).std(), rel=0.15)


def test_a_gap_in_many_different_numbers():
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 70, 3000)
    edges = rng.choice(3000, (100_000, 2), p=age / age.sum())
    edges = edges[rng.random(len(edges)) < 1.1 ** -np.ptp(age[edges], axis=1)]
    row = hp.preference(hp.Network(edges, {"id": range(3000), "age": age}), numeric="age").iloc[0]
    assert row.effect == "closer" and abs(row.log_ratio - np.log(1.1)) < 3 * row.standard_error < 0.003


def test_weights_count_as_ties_in_any_unit():
    net = small_network(1, False, False)
    weights = np.random.default_rng(0).integers(3, size=len(net.edges))
    repeated = hp.Network.from_rows(net.edges.repeat(weights, axis=0), net.nodes)
    weighted = hp.Network.from_rows(net.edges, net.nodes, weights=weights * 1e-9)
    first, second = (hp.preference(each, group=["race", "sex"])[["ratio", "low"]] for each in (repeated, weighted))
    assert first.to_numpy() == approx(second.to_numpy(), rel=1e-6)


@pytest.mark.parametrize("ties", [300, 300_000])
def test_a_reason_where_the_ties_give_no_finite_ratio(ties):
    rng = np.random.default_rng(0)
    nodes = pd.DataFrame({"id": range(120), "same": 1, "side": np.arange(120) % 2, "class": np.arange(120) // 40})
    nodes = nodes.assign(twin=nodes["class"], free=rng.integers(3, size=120))
    edges = rng.integers(120, size=(ties * 6, 2))
    net = hp.Network.from_rows(edges[(edges.sum(1) % 2 == 1) & (np.ptp(edges // 40, axis=1) == 0)], nodes)
    found = hp.preference(net, group=["same", "side", "class", "free"])
    assert found.ratio.isna().tolist() == found.low.isna().tolist() == [True, True, True, False]
    assert [note[:22] for note in found.note] == [
        "There is only one grou",
        "The ratio tends to 0: ",
        "The ratio is infinite:",
        "",
    ]
    mixed = hp.Network.from_rows(edges[: ties * 2], nodes)
    for options in ({"group": ["free", "class", "twin"]}, {"group": ["free", "class"], "region": "twin"}):
        found = hp.preference(mixed, **options)
        assert found.low[0] < 1.1 and found.ratio[1:].isna().all() and found.note[1:].str.contains("cannot tell").all()
    found = hp.preference(mixed, group=["side", "class"], by_group=True)
    assert found.ratio.isna().tolist() == [False, False, True, True, False, False, False]
    assert "two groups" in found.note[2]


def test_it_matches_statsmodels_on_add_health(shared):
    folder = shared / "networks" / "add_health"
    nodes = pd.DataFrame(
        np.loadtxt(folder / "node_data50.dat", skiprows=11, dtype=int)[:, :3], columns=["sex", "race", "grade"]
    )
    ends = np.loadtxt(folder / "edgelist50.dat", skiprows=4)[:, :2].astype(int) - 1
    net = hp.Network(ends, nodes.reset_index(), directed=True, missing=[0])
    # The Poisson regression of benchmarks/validate_measures.py.
    assert hp.preference(net, group=["race", "grade", "sex"]).ratio.tolist() == approx(
        [1.4247, 16.0531, 1.4077], abs=1e-4
    )


def test_parts_and_bad_input(monkeypatch):
    net = small_network(0, False, False)
    inside = net.take_ties((net.nodes.sex.to_numpy()[net.edges] == 1).all(1))
    alone = hp.Network(inside.edges, net.nodes.assign(race=net.nodes.race.where(net.nodes.sex == 1)))
    parts = hp.preference(inside, group="race", by="sex")
    assert "no ties" in parts.note[0] and parts.ratio[1] == approx(hp.preference(alone, group="race").ratio[0])
    with pytest.raises(hp.UndefinedError, match="no ties"):
        hp.preference(hp.Network([(0, 0)], net.nodes), group="race")
    for source, options, cause in (
        (net.nodes, {"group": "race"}, "takes a network"),
        (net, {}, "Name a column"),
        (net, {"group": "race", "by_group": "sex"}, "not among"),
    ):
        with pytest.raises(hp.InputError, match=cause):
            hp.preference(source, **options)
    monkeypatch.setattr(cell_pairs, "MOST_PREFERENCE_TERMS", 100)
    with pytest.raises(hp.InputError, match="too large"):
        hp.preference(net, group=["race", "club"], region="town")
