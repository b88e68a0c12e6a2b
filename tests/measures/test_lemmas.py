"""The results in Supplementary Table 1.1 of the geo paper, its examples, and its Fig. 1."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measures import models
from measures.models import BOUNDED, of_counts, random_counts, random_model, seeds
from pytest import approx
from scipy.optimize import brentq

import homophily as hp
from homophily.measures.core.counterfactuals import residential
from homophily.measures.core.divergence import index
from homophily.measures.core.generators import as_generator
from homophily.measures.core.sigma import KINDS, Sigma

generators = st.sampled_from(BOUNDED)


def total(model, column="segregation", **options):
    return hp.segregation(model, kind="total", **options)[column].iloc[0]


def cubic(x):
    return x**3 - 3 * x + 2


@given(seeds, generators)
def test_the_four_kinds_follow_their_definitions(seed, name):
    model = random_model(seed)
    result = hp.segregation(model, divergence=name)
    assert result.kind.tolist() == list(KINDS)
    for row in result.itertuples():
        ties = models.literal_sigma(model, row.kind)
        null = models.random_mixing(ties)
        assert row.unnormalised == approx(models.divergence(ties, null, name), abs=1e-13)
        assert row.segregation == approx(row.unnormalised / models.divergence(models.isolation(ties), null, name))
        terms = as_generator(name).terms(ties, null)
        homophilous = (ties > null) == np.eye(3, dtype=bool)
        assert row.alpha == approx(row.segregation * terms[homophilous].sum() / terms.sum(), abs=1e-12)
        assert row.homophily == approx(row.alpha - row.beta)


@given(seeds, generators, st.sampled_from(["egocentric", "social"]))
def test_lemma_1_5_and_corollary_1_6_isolation_is_the_maximum(seed, name, space):
    model = random_model(seed)
    apart = np.eye(3)[:, None]
    nearly = hp.BlockModel(model.counts, model.probability * (apart + 1e-3))
    for each in (model, nearly):
        result = hp.segregation(each, divergence=name, space=space)
        assert ((result.homophily.abs() <= result.segregation + 1e-12) & (result.segregation < 1)).all()
    assert total(hp.BlockModel(model.counts, model.probability * apart), divergence=name, space=space) == approx(1)


@given(seeds)
def test_lemma_1_5_gives_the_traditional_normalisers(seed):
    counts = random_counts(seed)
    shares = counts.sum(0) / counts.sum()
    found = [index(residential(counts), name).maximum for name in ("kl", "tv", "chi2")]
    assert found == approx([models.entropy(shares), (shares * (1 - shares)).sum(), 2])


@given(seeds, generators)
def test_lemma_1_7_a_table_gives_the_traditional_divergence(seed, name):
    counts = random_counts(seed)
    joint = counts / counts.sum()
    product = np.outer(joint.sum(1), joint.sum(0))

    def value(**options):
        return of_counts(hp.segregation, counts, divergence=name, **options).unnormalised[0]

    assert value() == approx(models.divergence(joint, product, name))
    ties = joint[:, :, None] * joint[:, None] / joint.sum(1)[:, None, None]
    assert value(null="hb") == approx(models.divergence(ties, product[:, :, None] * joint.sum(0), name))
    assert value(space="social") == approx(models.divergence(ties.sum(0), np.outer(joint.sum(0), joint.sum(0)), name))
    assert value(space="social", null="hb") == approx(value(space="social"))
    assert value(null="erdos_renyi") == approx(value())


@given(seeds, st.sampled_from(["kl", "reverse_kl"]), st.sampled_from(["egocentric", "full"]))
def test_lemma_1_7_the_homogeneous_null_doubles_it(seed, name, space):
    options = {"kind": "residential", "divergence": name, "normalise": False}
    against_hb = hp.segregation(random_model(seed), null="hb", space=space, **options)
    assert against_hb.segregation[0] == approx(2 * hp.segregation(random_model(seed), **options).segregation[0])


@given(seeds)
def test_corollary_1_8_and_lemma_1_18_give_h_d_and_r(seed):
    counts = random_counts(seed)
    sizes, shares, local = counts.sum(1) / counts.sum(), counts.sum(0) / counts.sum(), counts / counts.sum(1)[:, None]
    simpson = shares @ (1 - shares)
    kl, tv, chi2 = of_counts(hp.segregation, counts, divergence=["kl", "tv", "chi2"]).itertuples()
    assert kl.segregation == approx(1 - sizes @ [models.entropy(row) for row in local] / models.entropy(shares))
    assert tv.segregation == approx(sizes @ abs(local - shares).sum(1) / 2 / simpson)
    assert tv.homophily == approx(sizes @ ((local - shares) ** 2).sum(1) / simpson)
    assert chi2.segregation == approx(sizes @ ((local - shares) ** 2 / shares).sum(1) / 2)


@given(seeds, generators)
def test_lemma_1_10_tau_is_a_mixture_of_sigma_and_xi(seed, name):
    model = random_model(seed, scale=0.1)
    density = model.sigma().density
    sigma, tau, xi = (total(model, "unnormalised", divergence=name, distribution=d) for d in ("sigma", "tau", "xi"))
    assert tau == approx(density * sigma + (1 - density) * xi)
    sigma, tau, xi = (
        total(model, "unnormalised", divergence="chi2", distribution=d, null="erdos_renyi")
        for d in ("sigma", "tau", "xi")
    )
    assert (sigma, xi) == approx(((1 - density) / density * tau, density / (1 - density) * tau))


@given(seeds, st.sampled_from(["segregation", "homophily", "alpha"]))
def test_corollaries_1_11_and_1_13_the_distributions_agree(seed, column):
    model = random_model(seed)
    assert [total(model, column, divergence="tv", distribution=d) for d in ("tau", "xi")] == approx(
        [total(model, column, divergence="tv")] * 2
    )
    gaps = [
        abs(total(random_model(seed, scale=scale), column, distribution="tau") - total(model, column))
        for scale in (1e-3, 1e-5)
    ]
    assert gaps[1] <= gaps[0] / 50 + 1e-10 and gaps[0] < 1e-3


@given(seeds)
def test_lemma_1_12_signed_tv_is_modularity(seed):
    model = random_model(seed)
    mixing = models.literal_sigma(model, "total").sum(0)
    random = mixing.sum(0) @ mixing.sum(0)
    signed = total(model, "homophily", divergence="tv", normalise=False)
    assert signed == approx(np.trace(mixing) - random)
    assert total(model, "homophily", divergence="tv") == approx(signed / (1 - random))
    of_tau = total(model, "homophily", divergence="tv", normalise=False, distribution="tau")
    assert of_tau == approx(2 * model.sigma().density * signed)


@given(
    st.floats(0.05, 0.45),
    st.floats(0.01, 0.1),
    st.sampled_from(["kl", "jeffreys", "le_cam", "hellinger", "chi2", cubic]),
)
def test_lemma_1_14_how_generators_weigh_departures(q, part, name):
    def term(change):
        return as_generator(name).terms(np.array([q + change * part * q]), np.array([q]))[0]

    assert min(term(2), term(-2)) > 2 * max(term(1), term(-1))
    expected = 0 if name == "chi2" else -1 if name is cubic else 1
    assert np.sign(round((term(-1) - term(1)) / term(1), 8)) == expected


def test_example_1_16_has_its_signs():
    def signs(pattern):
        probability = 0.2 + 0.09 * np.array(pattern)[None, :, None, :]
        model = hp.BlockModel(np.ones((1, len(pattern))), probability)
        return hp.segregation(model, kind="total", divergence=["tv", "kl", "chi2", cubic]).homophily.round(12).tolist()

    assert np.sign(signs([[-1, 1, 0], [1, 0, -1], [0, -1, 1]])).tolist() == [0, 1, 0, -1]
    tv, kl, chi2, third = signs(
        [[-1, 1, 0, 0, 0], [1, -1, 0, 0, 0], [0, 0, 0, 1, -1], [0, 0, 1, 0, -1], [0, 0, -1, -1, 2]]
    )
    assert kl > chi2 > third > tv == 0


@given(seeds, generators, st.sampled_from(["sigma", "tau", "xi"]))
def test_lemma_1_24_coarsening_never_adds_segregation(seed, name, distribution):
    model = random_model(seed, scale=0.005)
    for column in ["unnormalised", "segregation"] if distribution == "sigma" else ["unnormalised"]:
        values = [
            hp.segregation(model, divergence=name, distribution=distribution, space=space, kind=KINDS[:3])[column]
            for space in ("social", "egocentric", "full")
        ]
        assert (np.diff(values, axis=0) >= -1e-12).all()
    counts = random_counts(seed)
    assert (
        index(residential(counts.reshape(3, 2, 3).sum(1)), name).segregation
        <= index(residential(counts), name).segregation + 1e-12
    )


def test_example_1_26():
    probability = [[0.1, 0.4, 0.1, 0.2], [0.4, 0.4, 0.4, 0.2], [0.1, 0.4, 0.1, 0.2], [0.2, 0.2, 0.2, 0.1]]
    model = hp.BlockModel(np.ones((2, 2)), np.reshape(probability, (2, 2, 2, 2)))
    values = [total(model, distribution=d, space=s) for d in ("xi", "tau") for s in ("full", "egocentric")]
    assert np.round(values, 4).tolist() == [0.0911, 0.0997, 0.0809, 0.0821]
    assert model.sigma().density == approx(0.23125)
    assert hp.admissibility(model, kind="total").admissible.all()


def test_fig_1_three_societies():
    def society(nearness, preference):
        rate = (1 + nearness * np.eye(2))[:, None, :, None] * (1 + preference * np.eye(2))[:, None]
        model = hp.BlockModel([[80, 20], [20, 80]], rate / 100)
        return hp.segregation(model, divergence=["kl", "tv"]).set_index(["divergence", "kind"])

    a, b = society(1, 0), society(20, 0)
    rho = b.homophily["tv", "total"]
    c = society(1, brentq(lambda x: society(1, x).homophily["tv", "total"] - rho, 0, 10))
    assert c.homophily["tv", "total"] == approx(rho) and rho > a.homophily["tv", "total"]
    a, b, c = (each.segregation["kl"] for each in (a, b, c))
    assert a.residential == approx(b.residential) == c.residential
    assert (a.social, b.social) == approx((0, 0), abs=1e-14) and c.social > 0.02
    assert b.geographical > 5 * a.geographical and c.geographical == approx(a.geographical)


@given(seeds)
def test_the_null_without_geography_and_preference(seed):
    model = random_model(seed)
    people = model.counts / model.counts.sum()
    even = np.outer(people.sum(1), people.sum(0))
    between = np.einsum("a,b,rasb->rs", people.sum(0), people.sum(0), model.probability)
    null = np.einsum("ra,rs,sb->rasb", even, between, even)
    ties = np.einsum("ra,rasb,sb->rasb", people, model.probability, people)
    null, ties = null / null.sum(), ties / ties.sum()
    assert total(model, "unnormalised", null="hb_ab", space="full") == approx(models.divergence(ties, null))
    assert total(model, "unnormalised", null="hb_ab") == approx(models.divergence(ties.sum(2), null.sum(2)))
    result = hp.segregation(model, null="hb").set_index("kind")
    assert result.unnormalised.social == approx(0, abs=1e-14)
    assert result.unnormalised.geographical == approx(
        models.divergence(models.literal_sigma(model, "geographical"), null.sum(2))
    )
    assert result.segregation.isna().all() and result.note.str.contains("only the unnormalised").all()


@given(seeds)
def test_remark_1_17_modularity_adds_up(seed):
    model = random_model(seed)
    split = hp.split_modularity(model).set_index("component")[
        ["modularity", "assortativity", "geography_first", "preference_first"]
    ]
    assert split.iloc[1:].sum().tolist() == approx(split.loc["total"].tolist())
    assert split.assortativity.total == approx(total(model, "homophily", divergence="tv"))
    blind = hp.split_modularity(hp.BlockModel(model.counts, model.cell_pairs("geographical")[1])).set_index("component")
    assert blind.modularity.social == approx(0, abs=1e-14)


def test_inadmissible_references_are_named():
    model = hp.BlockModel([[95, 5]], np.full((1, 2, 1, 2), 0.2))
    checks = hp.admissibility(model, kind="total").query("space == 'egocentric'").set_index("model")
    assert checks.largest_probability.tolist() == approx([0.2, 0.2, 0.2 / 0.05])
    assert checks.admissible.tolist() == [True, True, False]
    row = hp.segregation(model, kind="total", distribution="xi").iloc[0]
    assert np.isnan(row.segregation) and "probability above 1" in row.note


@pytest.mark.parametrize(
    ("name", "function"),
    [*models.GENERATORS.items(), ("kl", lambda x: x * math.log(x)), ("tv", lambda x: max(x - 1, 0))],
)
def test_a_users_generator_is_centred(name, function):
    counts = [[10, 0, 3], [2, 9, 4], [1, 1, 8]]
    named, own = of_counts(hp.segregation, counts, divergence=[name, function]).itertuples()
    assert (own.segregation, own.homophily) == approx((named.segregation, named.homophily), abs=1e-9)


@pytest.mark.parametrize("name", ["jeffreys", lambda x: (x - 1) * np.log(x)])
def test_jeffreys_has_only_an_unnormalised_value(name):
    counts = np.array([[10, 2], [0, 0], [3, 9]])
    joint = counts[[0, 2]] / counts.sum()
    product = np.outer(joint.sum(1), joint.sum(0))
    row = of_counts(hp.segregation, counts, divergence=name).iloc[0]
    assert np.isnan(row.segregation) and "unnormalised" in row.note
    assert row.unnormalised == approx(((joint - product) * np.log(joint / product)).sum())
    assert index(residential(counts), name).divergence == approx(row.unnormalised)


@pytest.mark.parametrize(
    ("function", "cause"),
    [(np.sqrt, "0 at 1"), (np.log, "convex"), (lambda x: x - 1, "straight line"), ("KLD", "kl, tv")],
)
def test_a_bad_generator_is_refused(function, cause):
    with pytest.raises(hp.InputError, match=cause):
        hp.segregation(random_model(0), divergence=function)


@given(seeds, generators)
def test_batched_equals_looped_and_compact_equals_dense(seed, name):
    tables = np.stack([random_counts(seed + k) for k in range(4)]).reshape(2, 2, 6, 3)
    compact = residential(tables)
    looped = [index(residential(table), name).homophily for table in tables.reshape(4, 6, 3)]
    for sigma in (compact, Sigma(compact.ties, compact.people, compact.density)):
        assert index(sigma, name).homophily.ravel() == approx(looped)


@pytest.mark.parametrize(
    ("counts", "probability", "cause"),
    [
        ([[1, -1]], np.zeros((1, 2, 1, 2)), r"counts\[0, 1\]"),
        ([[1, 1]], np.full((1, 2, 1, 2), 2), "between 0 and 1"),
        ([1, 1], np.eye(2), "shape"),
    ],
)
def test_a_bad_block_model_is_refused(counts, probability, cause):
    with pytest.raises(hp.InputError, match=cause):
        hp.BlockModel(counts, probability)
