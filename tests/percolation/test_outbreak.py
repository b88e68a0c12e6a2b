"""Outbreaks against an exact Markov chain and a slow replay of contacts, and strategies of vaccination."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm

import homophily as hp

KITE, WEIGHTS = [(0, 1), (1, 2), (0, 2), (2, 3)], [1, 2, 0.5, 1]
NODES = {"id": range(4), "group": list("abcd")}
MODEL = hp.CliqueModel(shares={"old": 0.4, "young": 0.6}, homophily={2: 0.1, 5: 0.6}, degree={2: 3, 5: 4})


@pytest.mark.parametrize("directed", [False, True])
def test_seir_matches_the_master_equation(directed):
    """Person c is vaccinated. States are S, E, I and R, as 0 to 3."""
    chances = 0.6 * np.outer([1, 1, 0.5, 1], [1, 1, 0.8, 1])
    rates = np.zeros((4, 4))
    rates[tuple(np.transpose(KITE))] = WEIGHTS
    rates = (rates if directed else rates + rates.T) * chances / (1 - chances) / 2
    states = np.array(list(product(range(4), repeat=4)))
    generator = np.zeros((256, 256))
    for at, state in enumerate(states):
        for person in np.flatnonzero(state < 3):
            rate = [rates[state == 2, person].sum(), 1 / 0.7, 1 / 2][state[person]]
            generator[at, [at, at + 4 ** (3 - person)]] += -rate, rate
    net = hp.Network(KITE, NODES, weight=WEIGHTS, directed=directed)
    options = {"infectious_period": 2, "latent_period": 0.7, "periods": "exponential", "seed_group": "a", "large": 0}
    vaccine = {"vaccinated": "c", "efficacy": (0.2, 0.5)}
    course = hp.outbreak(net, 0.6, show="course", times=[0, 1, 3, 50], draws=3000, rng=0, **options, **vaccine)
    for time, rows in course.groupby("time"):
        law = expm(generator * time)[2 * 4**3]
        exact = np.array([law @ (states == state) for state in range(4)]).T
        found = rows[["susceptible", "exposed", "infectious", "recovered"]]
        np.testing.assert_allclose(found, [*exact, exact.mean(axis=0)], atol=0.03)


def test_a_certain_infection_walks_down_a_chain():
    chain = hp.Network([(0, 1), (1, 2), (2, 3)], NODES)
    frame = hp.outbreak(chain, 1, latent_period=2, infectious_period=3, seed_group="a", draws=3)
    assert frame.peak_time.tolist() == [0, 2, 4, 6, 2]
    assert (frame.peak.tolist(), frame.chance_large.iloc[-1]) == ([1, 1, 1, 1, 0.5], 1)
    assert frame.chance_low.iloc[-1] == pytest.approx(0.025 ** (1 / 3))


def test_with_fixed_periods_the_chance_and_size_are_those_of_percolation():
    net = MODEL.sample(3000, rng=0)
    frame, size = hp.outbreak(net, 0.22, draws=600, rng=0), hp.final_size(net, 0.22, draws=100, rng=0)
    np.testing.assert_allclose(frame.infected, size.infected, atol=0.01)
    every = frame.iloc[-1]
    assert every.chance_low < size.infected.iloc[-1] < every.chance_high
    assert every.expected == pytest.approx(every.chance_large * every.infected, abs=0.002)


@pytest.mark.parametrize("seed", range(5))
def test_contacts_are_replayed_in_order(seed):
    rng = np.random.default_rng(seed)
    contacts = pd.DataFrame(rng.integers([40, 12, 12], size=(120, 3)), columns=["t", "i", "j"])
    contacts.loc[0] = 0, 0, 1
    infectious = {0: range(5, 9)}
    for now, rows in contacts.groupby("t"):
        pairs = [*zip(rows.i, rows.j, strict=True), *zip(rows.j, rows.i, strict=True)]
        new = {other for case, other in pairs if now in infectious.get(case, ())} - set(infectious)
        infectious |= dict.fromkeys(new, range(now + 2, now + 6))
    nodes = {"id": range(12), "group": range(12)}
    options = {"latent_period": 1, "infectious_period": 4, "start": 5, "seed_group": 0, "large": 0, "draws": 1}
    frame = hp.outbreak(contacts, 1, nodes=nodes, layout="contacts", **options)
    onsets = {person: steps.start - (person != 0) for person, steps in infectious.items()}
    assert frame.peak_time.iloc[:-1].dropna().to_dict() == onsets


def test_each_contact_is_one_chance():
    contacts = pd.DataFrame({"t": [1, 2, 3, 3], "i": [1, 0, 0, 0], "j": [2, 1, 1, 1]})
    nodes = {"id": range(3), "group": list("abc")}
    frame = hp.outbreak(contacts, 0.2, nodes=nodes, layout="contacts", seed_group="a", large=0, draws=2000, rng=0)
    assert frame.infected[:3].tolist() == [1, pytest.approx(1 - 0.8**3, abs=0.035), 0]


def test_the_three_tables_describe_the_same_runs_on_any_threads(monkeypatch):
    net, options = MODEL.sample(500, rng=0), {"coverage": 0.3, "efficacy": 0.6, "seeds": 2, "draws": 45, "rng": 1}
    monkeypatch.setenv("HOMOPHILY_THREADS", "1")
    summary, size = hp.outbreak(net, 0.3, **options), hp.final_size(net, 0.3, draws=20, rng=1)
    number = hp.reproduction_number(net, 0.3, draws=1000, rng=1)
    monkeypatch.setenv("HOMOPHILY_THREADS", "4")
    runs, course = (hp.outbreak(net, 0.3, show=show, **options) for show in ("runs", "course"))
    means = runs[runs.is_large].groupby(["group", "status"], sort=False, dropna=False).infected.mean()
    np.testing.assert_allclose(means, summary.infected)
    np.testing.assert_allclose(course.recovered.tail(len(summary)), summary.infected)
    assert size.equals(hp.final_size(net, 0.3, draws=20, rng=1))
    assert number == hp.reproduction_number(net, 0.3, draws=1000, rng=1)


def test_without_a_large_outbreak_there_is_a_reason_and_no_size(caplog):
    options = {"coverage": 1, "efficacy": 1, "draws": 5}
    every = hp.outbreak(KITE, 1, **options).iloc[-1]
    assert (every.chance_large, every.expected, np.isnan(every.infected)) == (0, 0, True)
    assert "None of 5 outbreaks was large" in caplog.text
    with pytest.raises(hp.UndefinedError, match="None of 5"):
        hp.outbreak(KITE, 1, show="course", **options)


def test_strategies_on_a_star():
    star = hp.Network([(0, leaf) for leaf in range(1, 10)], {"id": range(10), "group": ["hub", *["leaf"] * 9]})
    frame = hp.vaccination_strategies(star, 1, doses=[3], draws=400, rng=0)
    found = dict(zip(frame.group.fillna(frame.strategy), frame.infected, strict=True))
    assert found == pytest.approx({"none": 1, "degree": 0, "hub": 0, "random": 0.7 * 0.7, "leaf": 0.7}, abs=0.04)
    assert frame.averted.iloc[-1] == pytest.approx(0.3)


def test_strategies_follow_the_order_of_contacts():
    """Pooled, a dose for c would cut d off. In time, d's only contact comes before anybody can pass anything on."""
    contacts = pd.DataFrame({"t": [1, 2, 3], "i": [2, 0, 1], "j": [3, 1, 2]})
    frame = hp.vaccination_strategies(contacts, 1, doses=1, nodes=NODES, layout="contacts", seed_group="a", draws=2)
    assert frame.dropna(subset="group").set_index("group").infected.to_dict() == {
        "a": 0,
        "b": 0.25,
        "c": 0.5,
        "d": 0.75,
    }


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (hp.outbreak, {"seeds": 5}, "from 1 to 4"),
        (hp.outbreak, {"infectious_period": 0}, "longer than 0"),
        (hp.outbreak, {"start": 3}, "needs the layout 'contacts'"),
        (hp.outbreak, {"seed_group": "a"}, "needs `group`"),
        (hp.outbreak, {"network": MODEL}, "model.sample"),
        (hp.vaccination_strategies, {"doses": 0.5}, "a number of people"),
        (hp.vaccination_strategies, {"doses": 1, "seeds": 2}, "compared by final size"),
    ],
)
def test_bad_input(function, options, message):
    with pytest.raises(hp.InputError, match=message):
        function(**{"network": KITE, "transmissibility": 0.5} | options)
