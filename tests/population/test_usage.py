import numpy as np
import pandas as pd
import pytest
from population.usage_world import FPR, TPR, fit_world, make_world
from scipy import optimize, stats
from scipy.special import expit

import homophily as hp
from homophily.data.population import read_population
from homophily.population.usage.design import Design, averages_over
from homophily.population.usage.hamiltonian import Chain
from homophily.population.usage.model import Answers, Reach, _Linearised

PEOPLE = pd.DataFrame(
    {"id": np.repeat(["A", "B"], 2), "state": np.repeat(["N", "S"], 2), "age": ["young", "old"] * 2}
).assign(count=[3000, 1000, 1000, 3000])


def survey(**shares):
    """4,000 respondents of each age, with exactly these shares of users."""
    rows = [pd.DataFrame({"age": age, "uses": np.arange(4000) < 4000 * share}) for age, share in shares.items()]
    return pd.concat(rows, ignore_index=True)


def fit(surveys, **options):
    users, rates = hp.platform_usage(PEOPLE, surveys, group="age", diagnostics=True, **options)
    return users, rates.query("quantity == 'usage'").set_index("group")


def test_recovers_known_rates_from_a_survey_and_biased_reach():
    world = make_world(1, respondents=12_000)
    users, rates = fit_world(world)
    cells = world.cells.merge(
        users.astype({name: str for name in users if name != "count"}), on=["region", *world.group]
    )
    assert np.average(abs(cells.count_y / cells.count_x - cells.rate), weights=cells.count_x) < 0.03

    states = rates.query("variable == 'state'").set_index("group").assign(truth=world.true_rates("state"))
    error = (states.estimate - states.truth).abs().mean()
    assert error < 0.015
    assert states.truth.between(states.low, states.high).mean() > 0.85
    alone = fit_world(world, with_reach=False)[1]
    assert error < (alone.query("variable == 'state'").set_index("group").estimate - states.truth).abs().mean() / 2

    ages = rates.query("variable == 'age'").set_index("group").estimate - world.true_rates("age")
    face_value = world.reach.groupby("age")["count"].sum() / world.cells.groupby("age")["count"].sum()
    assert ages.abs().max() < 0.04 < 0.15 < (face_value - world.true_rates("age")).abs().max()
    for quantity, known in [("true_positive_rate", pd.Series(TPR)), ("true_negative_rate", 1 - pd.Series(FPR))]:
        own = rates[rates.quantity == quantity]
        truth = own.group.str.split(", ").str[1].map(known)
        assert truth.between(own.low, own.high).mean() > 0.8
        assert (own.estimate - truth).abs().mean() < 0.06


def test_a_large_survey_gives_its_shares_with_binomial_intervals():
    users, rates = fit(survey(young=0.8, old=0.4))
    np.testing.assert_allclose(users["count"], [400, 2400, 1200, 800], rtol=0.01)
    np.testing.assert_allclose((rates.high - rates.low)["old"], 3.92 * np.sqrt(0.24 / 4000), rtol=0.03)
    assert rates.estimate["all"] == pytest.approx(users["count"].sum() / 8000)


def test_weights_move_the_estimate_and_widen_it_at_any_scale():
    answers = survey(young=0.5, old=0.5)
    weighted = answers.assign(w=np.where(answers.uses, 3.0, 1.0))
    _, rates = fit(weighted, weight="w")
    assert rates.estimate["all"] == pytest.approx(0.75, abs=0.002)
    assert (rates.high - rates.low)["all"] == pytest.approx(3.92 * np.sqrt(0.75 * 0.25 / 6400), rel=0.03)
    np.testing.assert_allclose(fit(weighted.assign(w=weighted.w * 1024), weight="w")[1].low, rates.low)


def test_heavy_weights_on_the_rarer_answer_give_the_sandwich_interval():
    answers = survey(young=0.9, old=0.9)
    _, rates = fit(answers.assign(w=np.where(answers.uses, 1.0, 3.0)), weight="w")
    deviation = np.sqrt(7200 * 0.25**2 + 800 * 9 * 0.75**2) / 9600
    assert (rates.high - rates.low)["all"] == pytest.approx(3.92 * deviation, rel=0.03)


def test_coarse_and_missing_labels_are_population_averages():
    # The young use it at 0.8 and everyone at 0.6, in a population that is half young. So the old do at 0.4.
    for label in ("adult", "unknown", None):
        everyone = survey(young=0.6).assign(age=label)
        _, rates = fit([survey(young=0.8), everyone], coarse={"age": {"adult": ["young", "old"]}})
        assert rates.estimate["old"] == pytest.approx(0.4, abs=0.01)


def test_an_audience_larger_than_the_population_does_not_drag_usage_up():
    reach = PEOPLE.assign(count=PEOPLE["count"] * [1.3, 0.3, 1.3, 0.3])
    _, rates = fit(survey(young=0.8, old=0.4), areas="state", reach=reach)
    np.testing.assert_allclose(rates.estimate[["young", "old"]], [0.8, 0.4], atol=0.01)


def test_command_line_writes_the_users_table(cli, tmp_path):
    PEOPLE.to_csv(tmp_path / "people.csv", index=False)
    PEOPLE[::2].to_csv(tmp_path / "regions.csv", index=False)
    answers = survey(young=0.8, old=0.4)
    coded = pd.DataFrame({"years": answers.age.map({"young": 30, "old": 70}), "web1c": 2 - answers.uses})
    pd.concat([coded, coded[:500].assign(web1c=9)]).to_csv(tmp_path / "survey.csv", index=False)
    audiences = PEOPLE.assign(users_lower_bound=PEOPLE["count"] * 0.6, users_upper_bound=PEOPLE["count"] * 0.7)
    audiences.drop(columns="count").to_csv(tmp_path / "reach.csv", index=False)
    (tmp_path / "p.toml").write_text("""
        variables.age = ["young", "old"]
        regions.file = "regions.csv"
        margins = [{ file = "people.csv", variables = ["age"], count = "count" }]
        [usage]
        areas = ["state"]
        reach.file = "reach.csv"
        [[usage.surveys]]
        file = "survey.csv"
        drop.web1c = [8, 9]
        recode.uses = { yes = { web1c = 1 }, no = { web1c = 2 } }
        recode.age = { young = { years = { below = 50 } }, old = {} }
    """)
    assert "--out" in cli("population", tmp_path / "p.toml").err
    outcome = cli("population", tmp_path / "p.toml", "--out", tmp_path / "out", "--seed", 3)
    assert outcome.status == 0
    users = read_population(tmp_path / "out" / "users.csv", group="age", count="count")
    np.testing.assert_allclose(users.counts.sum(axis=0), [1600, 3200], rtol=0.02)
    assert "true_negative_rate" in set(pd.read_csv(tmp_path / "out" / "usage.csv").quantity)


GOOD = survey(young=0.8, old=0.4)[::100]


@pytest.mark.parametrize(
    ("surveys", "options", "message"),
    [
        (GOOD.assign(uses=GOOD.uses + 1), {}, "must be yes or no .* has '2'"),
        (GOOD.assign(age="teen"), {}, "has age 'teen', but the categories are"),
        (GOOD.assign(weight=1), {}, "has a column 'weight'"),
        (GOOD.assign(w=-1), {"weight": "w"}, "column 'w': '-1' is negative"),
        (GOOD.assign(state="27"), {"areas": "state"}, "has state '27', but the regions have 'N', 'S'"),
        (GOOD[["uses"]], {}, "none of the columns 'age'"),
        (GOOD, {"interactions": [["age", "sex"]]}, "two or more of 'age'"),
        (GOOD, {"reach": PEOPLE}, "row 2 repeats"),
        (GOOD, {"areas": "state", "reach": PEOPLE.assign(count=0.6)}, "must be numbers of people"),
        (GOOD, {"areas": "state", "regions": PEOPLE[:1]}, "lacks 1 region"),
        ([], {}, "surveys"),
    ],
)
def test_bad_input(surveys, options, message):
    with pytest.raises(hp.InputError, match=message):
        fit(surveys, **options)


def test_integrating_out_the_coefficients_equals_a_multivariate_normal():
    rng = np.random.default_rng(0)
    people, each = rng.uniform(1, 2, (3, 2)), [np.eye(3, dtype=bool), np.eye(2, dtype=bool)]
    design = Design.of(people.shape, [[(0, np.arange(3))], [(1, np.arange(2))]])
    cells, _ = averages_over(people, each, np.array(list(np.ndindex(3, 2))))
    reach = Reach(cells, rng.uniform(0.4, 0.7, 6), np.full(6, 0.01), np.tile([0, 1], 3))
    linear = _Linearised(design, Answers(cells, np.zeros(6), np.zeros(6)), reach, rng.normal(0, 0.3, 6))

    def slow(hyperparameters):
        scales, noise, tpr, fpr = (
            np.exp(hyperparameters[:2]),
            np.exp(hyperparameters[2]),
            hyperparameters[3:5],
            hyperparameters[5:],
        )
        gain = (expit(tpr) - np.exp(fpr))[reach.stratum]
        loads = gain[:, None] * linear.slopes * np.append(2.5, scales)[design.term_of]
        spread = loads @ loads.T + np.diag((noise * reach.typical()) ** 2 + 1e-4)
        return (
            stats.multivariate_normal.logpdf(reach.ratio, np.exp(fpr)[reach.stratum] + gain * linear.intercepts, spread)
            + (stats.halfnorm.logpdf(scales, scale=0.5) + hyperparameters[:2]).sum()
            + stats.norm.logpdf(hyperparameters[2], np.log(0.05))
            + stats.multivariate_normal.logpdf(tpr, [1.5] * 2, 0.64 * (1 + np.eye(2)))
            + stats.multivariate_normal.logpdf(fpr, [-1.5] * 2, 0.49 * (1 + np.eye(2)))
        )

    first, second = rng.normal([-1, -1, -3, 1.5, 1.5, -1.5, -1.5], 0.3, (2, 7))
    assert linear.evaluate(first)[0] - linear.evaluate(second)[0] == pytest.approx(slow(first) - slow(second))
    np.testing.assert_allclose(linear.evaluate(first)[1], optimize.approx_fprime(first, slow, 1e-6), atol=1e-3)


def test_the_sampler_draws_from_a_skewed_density():
    chain = Chain(lambda x: (float((2 * x - np.exp(x)).sum()), 2 - np.exp(x), np.exp(x)), np.zeros(2), np.eye(2), 0.8)
    draws = np.array(list(chain.draws(4000, np.random.default_rng(0))))
    np.testing.assert_allclose(np.quantile(draws, [0.05, 0.5, 0.95]), stats.gamma.ppf([0.05, 0.5, 0.95], 2), rtol=0.08)
