import numpy as np
import pandas as pd
import pytest
from inference_helpers import by_kind
from scipy.special import entr, rel_entr

import homophily as hp
from homophily.data.geodesy import MEAN_CHORD
from homophily.simulation import ties as simulation
from homophily.simulation.settlements import make_land, settle
from homophily.simulation.survey import draw_survey


@pytest.mark.parametrize(("offset", "activity"), [(300, 0), (20_000, 0), (300, 0.5)])
def test_true_ties_match_a_block_model_counted_settlement_by_settlement(offset, activity):
    rng = np.random.default_rng(0)
    places, delta = settle(make_land(9, rng), [2], 4, 0.8, rng), np.array([[0, 0.5], [0.5, 0]])
    active = np.array([activity, -activity])
    ties = simulation.form_ties(places, [[0]], [delta], "joint", np.ones((9, 9)), 350, offset=offset, activity=[active])
    position, radius = places.position_km.reshape(36, 2), places.radius_km.ravel()
    people = (places.people[..., None] * places.shares[0]).reshape(36, 2)
    blur = MEAN_CHORD**2 * np.add.outer(radius**2, radius**2) / 2
    x = np.log1p(np.sqrt(np.square(position[:, None] - position).sum(axis=2) + blur))
    opportunities = np.empty((36, 2, 36, 2))
    for i, a, j, b in np.ndindex(opportunities.shape):
        limit = x[i, j] + delta[a, b] - delta[a]
        weight = (x[i, :, None] < limit - 1e-9) + 0.5 * (np.abs(x[i, :, None] - limit) <= 1e-9)
        weight[i] = np.minimum((np.expm1(np.maximum(limit, 0)) / np.expm1(x[i, i])) ** 2 / 2, 1)
        opportunities[i, a, j, b] = (weight * people).sum() + offset
    volume = (opportunities * opportunities.transpose(2, 3, 0, 1)) ** (-1.15 / 2) * people[:, :, None, None] * people
    volume *= np.exp(active[:, None, None] + active)
    counts = people.reshape(9, 4, 2).sum(axis=1)
    chance = volume.reshape(9, 4, 2, 9, 4, 2).sum(axis=(1, 4)) / counts[:, :, None, None] / counts
    for kind, ends in zip(("total", "social", "geographical"), ties.ends[0], strict=True):
        expected = hp.BlockModel(counts, chance).sigma(kind).ties
        assert np.abs(ends / ends.sum() - expected).sum() < 0.05


def test_a_society_is_seeded_and_published_like_the_sci(society):
    pd.testing.assert_frame_equal(hp.simulate(60, rng=1).sci, society.sci)
    sci = society.sci.pivot(index="user_loc", columns="fr_loc", values="scaled_sci").to_numpy()
    assert (sci == sci.T).all()
    assert sci.max() == 10**9
    assert sci.min() >= 1


def test_each_mechanism_shows_in_its_own_kind():
    no_preference = by_kind(hp.simulate(30, homophily=0, rng=0).truth)
    assert no_preference["social"] < 0.002 < no_preference["geographical"]
    no_clustering = by_kind(hp.simulate(30, clustering=0, rng=0).truth)
    assert no_clustering["geographical"] == pytest.approx(0, abs=1e-9)
    assert no_clustering["social"] == pytest.approx(no_clustering["total"])


def test_factors_say_which_opportunities_are_counted_jointly():
    def truth(factors):
        return hp.simulate(20, groups={"a": 2, "b": 3}, factors=factors, rng=0).truth

    pd.testing.assert_frame_equal(truth("b+a"), truth(None), rtol=1e-4)
    apart, together = (by_kind(truth(factors), variable="a") for factors in ("a,b", None))
    assert apart["residential"] == together["residential"]
    assert abs(apart["social"] / together["social"] - 1) > 0.02


def test_real_regions_keep_their_ids_and_people(society):
    regions = society.regions.head(12).assign(region=[f"{n:05}" for n in range(12)], count=np.arange(1, 13) * 1000)
    people = hp.simulate(regions, groups={"race": ["b", "w"]}, rng=0).population.groupby("region")["count"].sum()
    assert people.to_dict() == pytest.approx(regions.set_index("region")["count"].to_dict(), abs=1)


def log_sci(society):
    return np.log(society.sci.pivot(index="user_loc", columns="fr_loc", values="scaled_sci").to_numpy())


def affinity_slopes(affinity, seed):
    """Of log SCI on z_r z_s for each trait, beside region effects and the log SCI of the society without affinity."""
    plain, society = (hp.simulate(49, homophily=0, settlements=1, affinity=a, rng=seed) for a in (0, affinity))
    counts = society.population.pivot(index="region", columns="group", values="count")
    people = counts.sum(axis=1)
    traits = counts.drop(columns=counts.sum().idxmax()).div(people, axis=0).assign(size=np.log(people))
    z = ((traits - traits.mean()) / traits.std()).to_numpy()
    r, s = np.triu_indices(49, 1)
    design = np.column_stack([z[r] * z[s], np.eye(49)[r] + np.eye(49)[s]])
    return np.linalg.lstsq(design, (log_sci(society) - log_sci(plain))[r, s])[0][:3]


def test_a_regression_finds_the_planted_affinity_a_little_weakened():
    slopes = np.array([affinity_slopes(0.05, seed) for seed in range(60)])
    assert 0.6 * 0.05 < slopes.mean() < 1.1 * 0.05
    assert (slopes.mean(axis=0) > 0.02).all()
    assert slopes.std() / slopes.mean() == pytest.approx(1.4, rel=0.25)


def test_affinity_is_geography_and_not_preference():
    plain, tied = (
        pd.DataFrame([by_kind(hp.simulate(30, homophily=0, affinity=a, rng=seed).truth) for seed in range(6)])
        for a in (0, 0.1)
    )
    assert tied["social"].max() < 0.002
    assert tied["geographical"].mean() > plain["geographical"].mean()
    gain = (tied - plain).mean()
    assert gain["geographical"] == pytest.approx(gain["total"], rel=0.2)
    assert tied["residential"].equals(plain["residential"])


def test_affinity_finds_no_trait_in_shares_that_are_the_same_everywhere():
    regions = hp.simulate(20, rng=0).regions.assign(count=50_000)
    plain, tied = (hp.simulate(regions, clustering=0, affinity=a, rng=0) for a in (0, 0.5))
    assert log_sci(tied) == pytest.approx(log_sci(plain), abs=1e-3)


def test_a_smaller_offset_keeps_more_ties_inside_regions():
    near, far = (log_sci(hp.simulate(20, offset=offset, rng=0)) for offset in (1, 100_000))
    assert np.diag(near).mean() - near.mean() > np.diag(far).mean() - far.mean() + 1


@pytest.mark.parametrize("model", ["joint", "hybrid", "distance"])
def test_numbers_of_friends_follow_activity(model):
    options = {"groups": {"a": 2, "b": 3}, "factors": "a,b", "homophily": 0, "clustering": 0, "model": model}
    society = hp.simulate(16, **options, activity=0.2, respondents=50_000, rng=0)
    for name in ("a", "b"):
        named = society.survey.groupby(f"ego_{name}")["weight"].sum()
        friends = named / society.population.groupby(name)["count"].sum()
        assert np.log(friends).std(ddof=0) == pytest.approx(0.2, abs=0.02)


def test_spacing_sets_the_size_of_regions():
    small, usual = (hp.simulate(25, spacing_km=km, rng=0) for km in (2.8, 28))
    assert np.ptp(small.regions["lat"]) * 111.2 == pytest.approx(4 * 2.8, abs=0.3 * 2.8)
    assert small.regions["area_km2"].to_numpy() == pytest.approx(2.8**2)
    assert small.population["count"].sum() == pytest.approx(usual.population["count"].sum() / 10, rel=0.001)
    with pytest.raises(hp.InputError, match="made-up regions"):
        hp.simulate(usual.regions, spacing_km=3)
    widest = make_land(5000, np.random.default_rng(0), 100)
    assert np.abs(widest.lat).max() < 90
    assert np.abs(widest.lon).max() <= 180


def test_a_large_survey_has_the_true_ties_of_each_region_and_factor():
    rng = np.random.default_rng(0)
    labels = {"a": ["x", "y"], "b": ["p", "q"], "c": ["u", "v"]}
    people = np.einsum(
        "r,rac,rb->rabc", [1e4, 3e4], rng.dirichlet([4] * 4, 2).reshape(2, 2, 2), rng.dirichlet([4] * 2, 2)
    )
    joint, single = rng.uniform(0.2, 1, (2, 2, 2, 2, 2)), rng.uniform(0.2, 1, (2, 2, 2))
    single *= (joint.reshape(2, -1).sum(axis=1) / single.sum(axis=(1, 2)))[:, None, None]
    survey = draw_survey(["R", "S"], labels, people, [[2, 0], [1]], [joint.reshape(2, 4, 4), single], 100_000, rng)
    for columns, ends in ((["ego_c", "ego_a", "alter_c", "alter_a"], joint), (["ego_b", "alter_b"], single)):
        found = survey.groupby(["region", *columns])["weight"].sum()
        assert (found / found.sum()).to_numpy() == pytest.approx(ends.ravel() / ends.sum(), rel=0.08)


def test_a_large_survey_gives_the_true_total_and_its_weights_the_census():
    society = hp.simulate(30, affinity=0.05, activity=0.2, respondents=100_000, rng=0)
    survey = society.survey
    assert list(survey) == ["respondent", "weight", "region", "ego_group", "alter_group"]
    assert len(survey) == pytest.approx(500_000, rel=0.15)
    ties = survey.pivot_table("weight", ["region", "ego_group"], "alter_group", "sum", fill_value=0).to_numpy()
    ties = ties / ties.sum()
    kl = rel_entr(ties, np.outer(ties.sum(axis=1), ties.sum(axis=0))).sum() / entr(ties.sum(axis=0)).sum()
    assert kl == pytest.approx(by_kind(society.truth)["total"], rel=0.03)
    people = survey.drop_duplicates("respondent")
    assert 0.1 < np.log(people["weight"]).std() < 0.5
    census = society.population.groupby("group")["count"].sum()
    assert people.groupby("ego_group")["weight"].sum().to_numpy() == pytest.approx(census.to_numpy(), rel=0.06)


def test_the_survey_is_seeded_and_saved_and_changes_no_other_table(tmp_path):
    few, many = (hp.simulate(12, respondents=n, rng=0) for n in (50, 500))
    pd.testing.assert_frame_equal(few.sci, many.sci)
    hp.simulate(12, respondents=50, rng=0).save(tmp_path)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "survey.csv"), few.survey)


@pytest.mark.parametrize(
    "options",
    [
        {"regions": 10**6},
        {"groups": {"a": 1}},
        {"homophily": np.nan},
        {"settlements": 1000},
        {"model": "x"},
        {"affinity": -0.1},
        {"offset": 0},
        {"activity": 2},
        {"spacing_km": 0},
        {"respondents": 1.5},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(hp.InputError):
        hp.simulate(**options)
