"""Fits with a survey, against the truth of simulated societies."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from inference_helpers import WITHOUT_AFFINITY, by_kind, infer

import homophily as hp

DISAGREES, MISFITS = "The survey and the SCI disagree", "The survey does not fit the census"


@pytest.fixture(scope="module")
def contacts():
    """A survey of `society` so large that its shares are nearly the true ones."""
    return hp.simulate(60, respondents=100_000, rng=1).survey


@pytest.fixture(scope="module")
def two():
    return hp.simulate(60, groups={"race": 3, "age": 2}, homophily={"race": 0.6, "age": 0.3}, rng=3)


def published(contacts, by=()):
    """The mixing table of a survey's rows."""
    rows = contacts.rename(columns={"ego_group": "ego", "alter_group": "alter"})
    ends = rows.groupby([*by, "ego", "alter"])["weight"].sum()
    return (ends / ends.groupby([*by, "ego"]).transform("sum")).reset_index(name="exposure")


def beside_truth(fit, society, kind, variable="group"):
    """The estimate's relative error, and whether its interval holds the truth."""
    row = hp.segregation(fit, group=variable, kind=kind).iloc[0]
    truth = by_kind(society.truth, variable=variable)[kind]
    return abs(row["segregation"] / truth - 1), row["low"] <= truth <= row["high"]


def assert_recovers(fit, society, rel, variable="group", kind="total"):
    error, covered = beside_truth(fit, society, kind, variable)
    assert error < rel and covered


def width(fit):
    return by_kind(hp.segregation(fit).eval("width = high - low"), "width")["social"]


def test_a_surveys_rows_give_estimates_and_narrow_the_range(society, fit):
    assert_recovers(fit, society, 0.1)
    assert width(fit) < width(infer(society, draws=100)) / 2
    assert fit.distances()["distance"].notna().all()
    estimates = fit.parameters().set_index("parameter")["estimate"]
    assert estimates.filter(like="~").notna().all() and np.isnan(estimates["log strength between regions"])


def test_a_thousand_respondents_give_social_within_a_median_15_percent():
    societies = [
        hp.simulate(60, model=model, offset=offset, affinity=affinity, rng=seed)
        for seed, (model, offset, affinity) in enumerate(product(("joint", "hybrid"), (100, 5000), (0, 0.035)), 10)
    ]
    errors, covered = np.transpose([beside_truth(infer(s, survey=s.survey, draws=100), s, "social") for s in societies])
    assert np.median(errors) < 0.15
    assert covered.sum() >= 6  # Intervals that cover in 90% do worse in 4% of such trials.


def test_a_whole_table_is_reproduced_and_raises_no_doubt(society, contacts, caplog):
    table = published(contacts)
    fit = infer(society, survey=table, draws=100)
    assert_recovers(fit, society, 0.1)
    both = hp.mixing(fit, kind="total").merge(table, on=["ego", "alter"])
    assert both["exposure_x"].to_numpy() == pytest.approx(both["exposure_y"], abs=0.01)
    assert not caplog.messages


def test_a_table_with_fewer_respondents_gives_wider_intervals(society, contacts):
    few, many = (infer(society, survey=published(contacts).assign(respondents=n), draws=100) for n in (100, 10_000))
    assert width(few) > 1.5 * width(many)


def test_a_tables_diagonal_is_enough(society, contacts):
    assert_recovers(infer(society, survey=published(contacts).query("ego == alter"), draws=100), society, 0.1)


def test_a_table_in_coarser_groups_is_reproduced_in_them(society, contacts):
    merged = dict.fromkeys(["group 2", "group 3"], "group 2+group 3")
    table = published(contacts.replace(merged))
    fit = infer(society, survey=table, draws=100)
    rows = hp.mixing(fit, kind="total").replace(merged).rename(columns={"share": "weight"})
    assert published(rows)["exposure"].to_numpy() == pytest.approx(table["exposure"], abs=0.01)
    found = hp.segregation(fit)
    assert by_kind(found, "low")["total"] < by_kind(society.truth)["total"] < by_kind(found, "high")["total"]


def test_rows_of_half_the_regions_predict_the_other_half(society, contacts):
    table = published(contacts, ["region"])
    asked = contacts.groupby(["region", "ego_group"])["respondent"].nunique().rename_axis(["region", "ego"])
    table = table.merge(asked.reset_index(name="respondents")).query("respondents > 200")
    given = table["region"] <= "R0030"
    fit = infer(society, survey=table[given], draws=100)
    assert_recovers(fit, society, 0.1)
    both = hp.local_mixing(fit, kind=["total", "geographical"]).merge(table[~given], on=["region", "ego", "alter"])
    errors = np.sqrt(both.eval("(exposure_x - exposure_y) ** 2").groupby(both["kind"]).mean())
    assert errors["total"] < 0.04 < errors["geographical"] / 2


def test_several_variables_are_recovered_each_and_together(two):
    fit = infer(two, survey=two.survey, draws=100)
    for variable in ("race", "age"):
        assert_recovers(fit, two, 0.25, variable)
        assert_recovers(fit, two, 0.25, variable, "social")
    race = fit.sigma(["age", "race"], "total").ties.reshape(60, 2, 3, 2, 3).sum(axis=(1, 3))
    assert race == pytest.approx(fit.sigma(["race"], "total").ties, rel=1e-4)
    joint = hp.segregation(fit, joint=True, kind="total").iloc[0]
    assert joint["low"] < joint["segregation"] < joint["high"]


def test_a_variable_that_the_survey_lacks_keeps_only_a_range(two):
    fit = infer(two, survey=two.survey.drop(columns=["ego_age", "alter_age"]), draws=100)
    assert_recovers(fit, two, 0.25, "race")
    age = hp.segregation(fit, group="age", kind="social").iloc[0]
    assert np.isnan(age["segregation"]) and "alike by age" in age["note"]
    assert age["low"] < by_kind(two.truth, variable="age")["social"] < age["high"]
    assert hp.segregation(fit, joint=True, kind="social")["segregation"].isna().all()


def test_each_groups_number_of_friends_is_recovered():
    society = hp.simulate(60, activity=0.3, respondents=50_000, rng=1)
    people = society.population.groupby("group")["count"].sum()
    named = society.survey.groupby("ego_group")["weight"].sum()
    friends = 350 * (named / named.sum()) / (people / people.sum())
    assert friends.max() > 1.5 * friends.min()
    fit = infer(society, survey=published(society.survey))
    found = hp.mixing(fit, kind="total").groupby("ego")["mean_degree"].first()
    assert found.to_dict() == pytest.approx(friends.to_dict(), rel=0.06)


def test_a_survey_of_other_people_is_said_to_disagree_with_the_sci(caplog):
    indifferent, clannish = (hp.simulate(60, homophily=level, clustering=1.5, rng=1) for level in (0, 1.5))
    infer(indifferent, survey=indifferent.survey)
    assert DISAGREES not in caplog.text
    infer(indifferent, survey=clannish.survey)
    assert DISAGREES in caplog.text


def test_far_more_affinity_than_usual_is_said_to_disagree_with_the_survey(caplog):
    society = hp.simulate(60, homophily=0, affinity=0.3, rng=1)
    infer(society, survey=society.survey)
    assert DISAGREES in caplog.text


def test_shares_that_no_mutual_ties_give_are_said_not_to_fit_the_census(society, caplog, tmp_path):
    # Each group names the next twice as often as the one before, which no numbers of friends can make mutual.
    labels = ["group 1", "group 2", "group 3"]
    shares = pd.DataFrame([np.roll([0.55, 0.3, 0.15], shift) for shift in range(3)], labels, labels)
    table = shares.rename_axis(index="ego", columns="alter").stack().reset_index(name="exposure")
    fit = infer(society, survey=table.assign(respondents=3000))
    assert MISFITS in caplog.text
    assert MISFITS in hp.write_report(fit, tmp_path).read_text("utf-8")


@pytest.mark.parametrize("options", [{"guards": False}, {"guards": WITHOUT_AFFINITY}, {"social": False}])
def test_a_survey_needs_the_affinity_guard_and_social_structure(society, options):
    with pytest.raises(hp.InputError, match=r"`survey`.*social structure and the guard 'affinity'"):
        infer(society, survey=society.survey, **options)


def test_one_cell_on_a_small_group_decides_nothing_for_the_rest(society, caplog):
    totals = society.population.groupby("region", as_index=False)["count"].sum()
    population = pd.concat([society.population, totals.assign(group="other", count=totals["count"] // 20)])
    cell = pd.DataFrame({"ego": ["other"], "alter": "other", "exposure": 0.048, "respondents": 500})
    found, alone = (hp.segregation(infer(society, population=population, survey=own)) for own in (cell, None))
    assert np.isnan(by_kind(found)["total"])
    assert by_kind(found, "high")["total"] == pytest.approx(by_kind(alone, "high")["total"], rel=0.2)
    assert "say nothing of most ties" in caplog.text


def test_a_survey_describes_the_people_and_not_the_users(society):
    people, survey = society.population, society.survey.drop(columns="region")
    users = people.assign(count=people["count"] * np.where(people["group"] == "group 1", 1, 0.4))
    degrees = hp.mixing(infer(society, users=users, survey=survey), kind="total").groupby("ego")["mean_degree"].first()
    # Where everyone has as many friends, members of the group that uses the platform most have most of theirs on it.
    assert degrees.idxmax() == "group 1"
