"""Putting measured ties together, on made-up arrays."""

import dataclasses

import numpy as np
import pytest

import homophily as hp
from homophily.inference.analysis.model_fit import Placebo
from homophily.inference.analysis.tie_ends import TieEnds, log_steps
from homophily.measures.core.pooling import sum_out
from homophily.study import storage
from homophily.study.ecological import is_identified
from homophily.study.measurement import Measurement, at_shares, stacked
from homophily.support.errors import InputError


def random_ties(rng, regions, groups, draws=4):
    ends = rng.random((3, regions, groups, groups)) + 0.1
    return TieEnds(ends, np.array([log_steps(ends * rng.uniform(0.8, 1.2, ends.shape), ends) for _ in range(draws)]))


@pytest.fixture
def study():
    rng = np.random.default_rng(0)
    joint, users = random_ties(rng, 5, 6), rng.integers(10, 99, (5, 2, 3)).astype(float)
    race = TieEnds(sum_out(joint.ends, [2, 3], [1]), np.zeros((4, 3, 5, 3, 3), np.int16))
    measurements = {
        ("race",): Measurement(users.sum(axis=1), race, {"shuffled": race.ends[:2]}),
        ("a/ge", "race"): Measurement(users.reshape(5, 6), joint, {}),
    }
    columns = {"region": np.array(["01", "NA", "=1", "é", "5"], object), "users": users.sum(axis=(1, 2))}
    groups = {"race": ["x", "y", "z"], "a/ge": ["young", "old"], "sex": ["f", "m"]}
    return hp.Study(columns, measurements, {"groups": groups, "unidentified": [], "study": {}})


def test_two_variables_are_given_in_either_order(study):
    for of in (study.sigma, study.sigma_draws):
        one, other = of(["a/ge", "race"], "total"), of(["race", "a/ge"], "total")
        swapped = np.einsum("nabcd->nbadc", one.ties.reshape(-1, 2, 3, 2, 3))
        np.testing.assert_allclose(other.ties.ravel(), swapped.ravel(), rtol=1e-5)
        np.testing.assert_allclose(other.people.ravel(), one.people.reshape(5, 2, 3).swapaxes(1, 2).ravel())
    with pytest.raises(InputError, match="did not measure sex and race together"):
        hp.decompose(study, group="race", within_group="sex")


def test_a_saved_study_is_the_same_and_a_newer_format_is_refused(study, tmp_path, monkeypatch):
    storage.write(tmp_path / "study.nc", study.columns, study.measurements, study.manifest)
    loaded = hp.load_study(tmp_path)
    assert loaded.regions.tolist() == study.regions.tolist()
    assert hp.segregation(loaded, group="race").equals(hp.segregation(study, group="race"))
    asked = {"group": "race", "within_group": "a/ge"}
    assert hp.decompose(loaded, **asked).equals(hp.decompose(study, **asked))
    monkeypatch.setattr(storage, "_STUDY", dataclasses.replace(storage._STUDY, version=0))
    with pytest.raises(InputError, match="newer format"):
        hp.load_study(tmp_path)


def test_stacked_models_share_the_estimate_and_the_draws_by_weight():
    rng = np.random.default_rng(1)
    one, other = random_ties(rng, 2, 2), random_ties(rng, 2, 2)
    found = stacked([{("a",): one}, {}, {("a",): other}], np.array([0.15, 0.8, 0.05]), ("a",))
    np.testing.assert_allclose(found.ends, 0.75 * one.ends + 0.25 * other.ends)
    np.testing.assert_allclose(found.draws(1), [*one.draws(1)[:3], other.draws(1)[3]], rtol=1e-3)


def test_a_placebo_keeps_its_preference_at_other_shares():
    own, whole, preference = np.array([0.9, 0.1]), np.array([0.4, 0.6]), np.array([[2, 1], [1, 3]])
    placebo = Placebo(7 * (preference * np.outer(own, own))[None, None], own[None])
    expected = preference * np.outer(whole, whole)
    np.testing.assert_allclose(at_shares(placebo, whole, np.array([5.0]))[0, 0], 5 * expected / expected.sum())


@pytest.mark.parametrize(
    ("remaining", "users", "pooled", "alone"),
    [
        ([0.95, 0.97, 0.99, 0.96], [1, 1, 1, 1], False, False),  # By sex, in the counties of four states.
        ([0.5] + [0.95] * 39, [1] * 40, False, False),
        ([0.3, 0.95, 0.99], [1, 1, 1], True, False),
        ([0.3] + [0.99] * 9, [20] + [1] * 9, True, True),
    ],
)
def test_units_that_know_next_to_nothing_do_not_add_up_to_an_estimate(remaining, users, pooled, alone):
    found = [is_identified(np.array(remaining), np.array(users), pooling=pooling) for pooling in (True, False)]
    assert found == [pooled, alone]
