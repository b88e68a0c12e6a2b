import numpy as np
import pandas as pd
import pytest
from inference_helpers import by_kind

import homophily as hp
from homophily.data.geodesy import MEAN_CHORD
from homophily.inference.analysis.tie_ends import INFERRED
from homophily.simulation import ties as simulation
from homophily.simulation.settlements import make_land, settle


def test_true_ties_match_a_block_model_counted_settlement_by_settlement():
    rng = np.random.default_rng(0)
    places, delta = settle(make_land(9, rng), [2], 4, 0.8, rng), np.array([[0, 0.5], [0.5, 0]])
    ties = simulation.form_ties(places, [[0]], [delta], "joint", np.ones((9, 9)), 350)
    position, radius = places.position_km.reshape(36, 2), places.radius_km.ravel()
    people = (places.people[..., None] * places.shares[0]).reshape(36, 2)
    blur = MEAN_CHORD**2 * np.add.outer(radius**2, radius**2) / 2
    x = np.log1p(np.sqrt(np.square(position[:, None] - position).sum(axis=2) + blur))
    opportunities = np.empty((36, 2, 36, 2))
    for i, a, j, b in np.ndindex(opportunities.shape):
        limit = x[i, j] + delta[a, b] - delta[a]
        weight = (x[i, :, None] < limit - 1e-9) + 0.5 * (np.abs(x[i, :, None] - limit) <= 1e-9)
        weight[i] = np.minimum((np.expm1(np.maximum(limit, 0)) / np.expm1(x[i, i])) ** 2 / 2, 1)
        opportunities[i, a, j, b] = (weight * people).sum() + simulation.OFFSET
    volume = (opportunities * opportunities.transpose(2, 3, 0, 1)) ** (-1.15 / 2) * people[:, :, None, None] * people
    counts = people.reshape(9, 4, 2).sum(axis=1)
    chance = volume.reshape(9, 4, 2, 9, 4, 2).sum(axis=(1, 4)) / counts[:, :, None, None] / counts
    for kind, ends in zip(INFERRED, ties.ends[0], strict=True):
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


@pytest.mark.parametrize(
    "options", [{"regions": 10**6}, {"groups": {"a": 1}}, {"homophily": np.nan}, {"settlements": 1000}, {"model": "x"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(hp.InputError):
        hp.simulate(**options)
