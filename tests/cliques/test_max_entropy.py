"""The maximum-entropy family against explicit lists of compositions and general optimisers."""

import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

import homophily as hp
from homophily.cliques.index import lowest_homophily

CROSSED = pd.Series(
    [0.3, 0.2, 0.1, 0.4], pd.MultiIndex.from_product([["f", "m"], ["old", "new"]], names=["sex", "age"])
)


def clique_values(members, shares):
    """Equation (15)."""
    size, chance = members.sum(axis=1), np.sum(np.square(shares))
    return ((members * (members - 1)).sum(axis=1) / (size * (size - 1)) - chance) / (1 - chance)


def split(table):
    return table.filter(like="n_").to_numpy(), table["probability"].to_numpy()


@given(
    st.integers(2, 9),
    st.lists(st.floats(0.02, 1), min_size=2, max_size=4),
    st.one_of(st.floats(0, 1), st.sampled_from([0, 1e-8, 1 - 1e-8, 1])),
    st.sampled_from(["uniform", "multinomial"]),
)
def test_constraints_hold_over_the_whole_range_and_the_form_is_equation_16(size, weights, place, base):
    shares = np.array(weights) / sum(weights)
    homophily = place + (1 - place) * lowest_homophily(size, shares)
    law = hp.max_entropy(size, shares=shares, homophily=homophily, base=base)
    members, chances = split(law.table())
    np.testing.assert_allclose(chances @ members / size, shares, atol=1e-8)
    assert chances @ clique_values(members, shares) == pytest.approx(homophily, abs=1e-7)
    if np.isfinite(law.coupling.item()):
        logs = members @ law.theta.to_numpy() + law.coupling.item() * clique_values(members, shares)
        logs -= special.gammaln(members + 1).sum(axis=1) * (base == "multinomial")
        np.testing.assert_allclose(chances, special.softmax(logs), atol=1e-9)


@pytest.mark.parametrize(("size", "shares"), [(4, [0.55, 0.45]), (2, [0.9, 0.1]), (5, [0.6, 0.3, 0.1])])
def test_the_feasible_range_is_that_of_a_linear_programme(size, shares):
    members, _ = split(hp.max_entropy(size, shares=shares, homophily=0).table())
    lowest = optimize.linprog(clique_values(members, shares), A_eq=members.T / size, b_eq=shares).fun
    assert lowest_homophily(size, np.array(shares)) == pytest.approx(lowest)
    with pytest.raises(hp.InputError, match=f"between {lowest:.6g} and 1"):
        hp.max_entropy(size, shares=shares, homophily=lowest - 1e-6)


def test_the_multinomial_base_at_zero_is_random_mixing():
    members, chances = split(hp.max_entropy(7, shares=[0.5, 0.3, 0.2], homophily=0, base="multinomial").table())
    np.testing.assert_allclose(chances, stats.multinomial.pmf(members, 7, [0.5, 0.3, 0.2]), atol=1e-12)


def test_twelve_groups_at_size_twenty():
    shares, start = np.arange(1, 13) / 78, time.process_time()
    law = hp.max_entropy(20, shares=shares, homophily=0.3)
    assert time.process_time() - start < 0.5
    marginals = law.marginals()
    np.testing.assert_allclose(
        (marginals.members * marginals.probability).to_numpy().reshape(12, -1).sum(axis=1), 20 * shares
    )
    drawn = law.sample(40_000, rng=0).to_numpy()
    assert clique_values(drawn, shares).mean() == pytest.approx(0.3, abs=0.01)
    with pytest.raises(hp.InputError, match="84,672,315 compositions"):
        law.table()


@pytest.mark.parametrize("base", ["uniform", "multinomial"])
@pytest.mark.parametrize("homophily", [-0.004, 0.3, 0.999])
def test_large_cliques(base, homophily):
    members, chances = split(hp.max_entropy(150, shares=[0.7, 0.3], homophily=homophily, base=base).table())
    assert chances @ clique_values(members, [0.7, 0.3]) == pytest.approx(homophily, abs=1e-8)


def test_an_empty_group_changes_nothing():
    with_it = hp.max_entropy(4, shares=[0.6, 0, 0.4], homophily=0.2)
    without = hp.max_entropy(4, shares=[0.6, 0.4], homophily=0.2)
    assert with_it.probability([3, 0, 1]) == pytest.approx(without.probability([3, 1]))


def test_draws_follow_the_table():
    law = hp.max_entropy(4, shares={"a": 0.5, "b": 0.3, "c": 0.2}, homophily=0.3)
    counts = law.sample(30_000, rng=1).value_counts().sort_index()
    assert stats.chisquare(counts, 30_000 * law.table().probability).pvalue > 0.01


def test_several_attributes_with_an_interaction():
    wanted = {"sex": 0.3, "age": 0.1, ("sex", "age"): 0.2}
    law = hp.max_entropy(5, shares=CROSSED, homophily=wanted)
    members, chances = split(law.table())
    parts = [np.eye(2)[[0, 0, 1, 1]], np.eye(2)[[0, 1, 0, 1]], np.eye(4)]
    values = np.column_stack([clique_values(members @ part, CROSSED.to_numpy() @ part) for part in parts])
    np.testing.assert_allclose(chances @ values, list(wanted.values()))
    np.testing.assert_allclose(chances @ members / 5, CROSSED)
    np.testing.assert_allclose(
        chances, special.softmax(members @ law.theta.to_numpy() + values @ law.coupling.to_numpy())
    )


def test_homophilies_that_cannot_go_together():
    with pytest.raises(hp.InputError, match="infeasible together"):
        hp.max_entropy(4, shares=CROSSED, homophily={"sex": 0.0, ("sex", "age"): 0.95})


def as_groups(members, people):
    """Separate cliques with these compositions, of people with the given rows of attributes."""
    kind = np.repeat(np.tile(np.arange(members.shape[1]), len(members)), members.ravel())
    nodes = people.iloc[kind].reset_index(drop=True).reset_index(names="id")
    return {"network": np.arange(len(kind)).reshape(len(members), -1).tolist(), "nodes": nodes, "layout": "groups"}


def test_the_fit_maximises_the_likelihood():
    counts, red = np.array([30, 5, 20, 8, 12]), np.arange(5)
    members = np.column_stack([red, 4 - red])
    data = as_groups(members.repeat(counts, axis=0), pd.DataFrame({"g": ["a", "b"]}))
    fit = hp.fit_max_entropy(**data, group="g").iloc[0]
    values = clique_values(members, [fit.share_a, fit.share_b])
    best = optimize.minimize(lambda p: -counts @ special.log_softmax(p[0] * red + p[1] * values), [0, 0]).x
    assert (fit.theta_a, fit.coupling) == pytest.approx(best, abs=1e-5)
    fitted, observed = special.softmax(best[0] * red + best[1] * values), counts / 75
    assert fit.distance == pytest.approx(np.abs(fitted - observed).sum() / 2, abs=1e-5)
    assert fit.divergence == pytest.approx(stats.entropy(observed, fitted), abs=1e-7)
    assert fit.explained == pytest.approx(
        1 - fit.divergence / stats.entropy(observed, stats.binom.pmf(red, 4, fit.share_a))
    )
    np.testing.assert_allclose(hp.clique_compositions(**data, group="g", fit=True).fitted, fitted, atol=1e-5)


def test_the_joint_fit_recovers_an_interaction():
    law = hp.max_entropy(4, shares=CROSSED, homophily={"sex": 0.3, "age": 0.1, ("sex", "age"): 0.25})
    data = as_groups(law.sample(10_000, rng=0).to_numpy(), CROSSED.index.to_frame(index=False))
    full, additive = (hp.fit_max_entropy(**data, group=["sex", "age"], interactions=both) for both in (True, False))
    np.testing.assert_allclose(full.filter(like="coupling").iloc[0], law.coupling, atol=0.3)
    assert full.divergence[0] < 0.005 < additive.divergence[0]


def test_the_fit_to_one_clique_is_certain_of_it():
    fit = hp.fit_max_entropy(
        [[0, 1, 2], [3, 4]], nodes={"id": range(5), "g": list("aabaa")}, layout="groups", group="g"
    )
    np.testing.assert_allclose(fit.distance, 0, atol=1e-8)


@pytest.mark.parametrize(
    ("size", "shares", "homophily", "message"),
    [
        (1, [0.5, 0.5], 0, "at least 2"),
        (2.5, [0.5, 0.5], 0, "whole number"),
        (3, [60, 40], 0, "add up to 1"),
        (3, [1.0], 0, "two groups"),
        (3, [0.5, 0.5], 1.1, "and 1"),
        (3, [0.5, 0.5], float("nan"), "must be a number"),
        (3, CROSSED, {"race": 0.1}, "levels of `shares` are 'sex', 'age'"),
        (10**6, [0.5, 0.5], 0, "too large"),
    ],
)
def test_bad_input(size, shares, homophily, message):
    with pytest.raises(hp.HomophilyError, match=message):
        hp.max_entropy(size, shares=shares, homophily=homophily)
