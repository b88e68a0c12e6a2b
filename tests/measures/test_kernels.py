import geopandas
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measures import models
from measures.models import of_counts, random_counts, seeds
from pytest import approx
from scipy import sparse

import homophily as hp
from homophily.data.geodesy import geodesic_km
from homophily.measures.core import kernels
from homophily.measures.core.counterfactuals import people_shares
from homophily.measures.core.divergence import index

SHAPES = {
    "gaussian": lambda d: np.exp(-(d**2) / 2) * (d < 4),
    "exponential": lambda d: np.exp(-d) * (d < 8),
    "biweight": lambda d: (1 - d**2) ** 2 * (d < 1),
}
COUNTS = random_counts(0, regions=300)
PLACES = pd.DataFrame(np.random.default_rng(0).random((300, 2)) / 4 + [45, 7], columns=["lat", "lon"]).reset_index()
KM = geodesic_km(PLACES.lat.to_numpy()[:, None], PLACES.lon.to_numpy()[:, None], PLACES.lat, PLACES.lon)


def literal(counts, weights, name="kl"):
    """Equations (S1.3), (S1.8) and (S1.9), with alternating row and column scaling."""
    people = counts / counts.sum()
    sizes, columns = people.sum(1), np.ones(len(counts))
    for _ in range(3000):
        columns = 1 / (weights.T @ (sizes / (weights @ (sizes * columns))))
    met = (weights * columns) @ people
    return models.divergence(sizes[:, None] * met / met.sum(1)[:, None], np.outer(sizes, people.sum(0)), name)


def spatial(counts=COUNTS, **options):
    return of_counts(hp.segregation, counts, **{"regions": PLACES} | options)


@pytest.mark.parametrize("shape", SHAPES)
def test_lemma_1_7_for_distance_kernels(shape):
    found = spatial(bandwidth_km=[0, 1.5, 6], kernel=shape)
    assert found.bandwidth_km.tolist() == [0, 1.5, 6]
    expected = [literal(COUNTS, np.eye(300)), *(literal(COUNTS, SHAPES[shape](KM / km)) for km in (1.5, 6))]
    assert found.unnormalised.tolist() == approx(expected, rel=1e-4)


def test_nearest_neighbours():
    near = (np.argsort(np.argsort(KM), axis=1) <= 5) * 1.0
    assert spatial(neighbours=5, divergence="tv").unnormalised[0] == approx(
        literal(COUNTS, near + near.T, "tv"), rel=1e-6
    )


@given(seeds, st.floats(0.01, 3))
def test_balancing_keeps_the_shares_of_the_whole(seed, bandwidth):
    rng = np.random.default_rng(seed)
    people = people_shares(rng.lognormal(0, 3, (40, 1)) * rng.dirichlet(np.ones(3), 40))
    points = rng.random((40, 2)).round(1)
    for weights in (
        kernels.DistanceWeights(points, kernels.SHAPES["gaussian"], bandwidth),
        kernels.nearest_weights(points, 3),
    ):
        assert kernels.Kernel(weights, people.sum(1)).sigma(people).alter_shares == approx(people.sum(0), rel=1e-6)


def test_weights_beyond_the_memory_budget_and_regions_at_one_spot(monkeypatch):
    points = np.vstack([np.zeros((300, 2)), np.random.default_rng(0).random((300, 2))])
    monkeypatch.setattr(kernels, "_KEPT_WEIGHTS", 60_000)
    expected = SHAPES["biweight"](np.linalg.norm(points[:, None] - points, axis=2) / 0.3)
    assert kernels.DistanceWeights(points, kernels.SHAPES["biweight"], 0.3) @ np.eye(600) == approx(expected)


def test_a_users_weights_in_any_form():
    near = (KM < 2) & (KM > 0)
    expected = literal(COUNTS, near + np.eye(300))
    pairs = pd.DataFrame(np.argwhere(np.triu(near)), columns=["a", "b"])
    labelled = pd.DataFrame(near).iloc[::-1, ::-1]
    for weights in (near, sparse.coo_matrix(near), pairs, labelled):
        assert spatial(weights=weights, regions=None).unnormalised[0] == approx(expected, rel=1e-6)
    frame, reading = models.wide(COUNTS)
    backwards = hp.segregation(frame[::-1], **reading, weights=near[::-1, ::-1])
    assert backwards.unnormalised[0] == approx(expected, rel=1e-6)


def test_equation_s1_10_a_block_kernel_gives_the_larger_regions():
    blocks = np.kron(np.eye(100), np.ones((3, 3)))
    assert spatial(weights=blocks).segregation[0] == approx(
        of_counts(hp.segregation, COUNTS.reshape(100, 3, 3).sum(1)).segregation[0]
    )


def test_coordinates_in_any_form_and_counts_at_any_scale():
    expected = spatial(bandwidth_km=2).segregation[0]
    frame, reading = models.wide(COUNTS * 0.001)
    inside = frame.assign(lat=PLACES.lat, lon=PLACES.lon)
    shapes = geopandas.GeoDataFrame(frame, geometry=geopandas.points_from_xy(PLACES.lon, PLACES.lat), crs=4326).to_crs(
        32632
    )
    padded = PLACES.assign(index=[f"{k:05}" for k in range(300)])[::-1]
    for table, regions in ((inside, None), (shapes, None), (frame, shapes), (frame, padded)):
        assert hp.segregation(table, **reading, regions=regions, bandwidth_km=2).segregation[0] == approx(expected)


def test_an_empty_region_is_no_ones_neighbour():
    emptied = COUNTS * (np.arange(300) < 290)[:, None]
    assert spatial(emptied, neighbours=4).segregation[0] == approx(spatial(COUNTS[:290], neighbours=4).segregation[0])


def test_the_null_uses_the_same_kernel():
    rng = np.random.default_rng(0)
    shuffled = [rng.multinomial(COUNTS.sum(1), COUNTS.sum(0) / COUNTS.sum()) for _ in range(12)]
    expected = np.mean([spatial(table, bandwidth_km=1).segregation[0] for table in shuffled])
    plain, smooth = spatial(bandwidth_km=[0, 1], draws=100, rng=0).chance
    assert smooth == approx(expected, rel=0.1) and smooth < plain / 3


def test_a_bootstrap_sample_is_balanced_again():
    weights = kernels.symmetric_weights(SHAPES["gaussian"](KM / 2))
    kernel = kernels.Kernel(weights, COUNTS.sum(1))
    samples = people_shares(np.random.default_rng(0).poisson(COUNTS, (20, *COUNTS.shape)))
    exact = [index(kernels.Kernel(weights, each.sum(1)).sigma(each)).segregation for each in samples]
    assert index(kernel.sigma(samples, resized=True)).segregation == approx(exact, abs=0.1 * np.std(exact))


def test_regions_without_coordinates_are_never_dropped_in_silence(caplog):
    assert spatial(bandwidth_km=1, regions=PLACES[:-1]).people[0] == COUNTS[:-1].sum()
    assert "lacks 1 region" in caplog.text
    with pytest.raises(hp.InputError, match="max_unmatched"):
        spatial(bandwidth_km=1, regions=PLACES[:200])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bandwidth_km": 1, "regions": PLACES.assign(lat=PLACES.lat * 1e5)}, "projected"),
        ({"bandwidth_km": -1}, "bandwidth_km must be"),
        ({"bandwidth_km": 1, "neighbours": 3}, "only one"),
        ({"bandwidth_km": 1, "kernel": "box"}, "'gaussian', 'exponential'"),
        ({"weights": np.eye(3)}, "shape"),
        ({"weights": -np.eye(300)}, "not negative"),
    ],
)
def test_a_bad_kernel_is_refused(options, cause):
    with pytest.raises(hp.InputError, match=cause):
        spatial(**options)
