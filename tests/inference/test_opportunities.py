from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from inference_helpers import model_of, observed_of
from pyproj import Geod

import homophily as hp
from homophily.inference.inputs import _merge_far_places
from homophily.inference.model.preference import BLUR, tabulate
from homophily.inference.space.geography import build_geography, compact_clusters, nearest_pairs
from homophily.inference.space.grid import POINTS
from homophily.inference.space.opportunities import SHARP, Fuzz, _two_discs, choose_fuzz, draw_rings


@pytest.fixture(scope="module")
def observed(society):
    return observed_of(society)


@pytest.fixture(scope="module")
def geography(observed):
    return build_geography(observed.lat, observed.lon, observed.area_km2, len(observed.regions))


def scatter(geography, region, rng):
    """A random point in the disc of each of these regions."""
    up = geography.points[region] / np.linalg.norm(geography.points[region], axis=1, keepdims=True)
    direction = np.cross(up, rng.normal(size=up.shape))
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    return (
        geography.points[region] + direction * (geography.radius_km[region] * rng.random(len(region)) ** 0.5)[:, None]
    )


def test_distances_are_geodesics_and_mean_chords(observed, geography):
    metres = Geod(ellps="WGS84").inv(observed.lon[0], observed.lat[0], observed.lon[59], observed.lat[59])[2]
    assert geography.between(np.array([0]), np.array([59])) == pytest.approx(metres / 1000, rel=1e-9)
    rng, home = np.random.default_rng(0), np.zeros(100_000, int)
    apart = np.linalg.norm(scatter(geography, home, rng) - scatter(geography, home, rng), axis=1)
    assert geography.between(home[:1], home[:1]) == pytest.approx(apart.mean(), rel=0.01)


def test_the_distance_inside_a_region_is_capped_by_its_neighbour():
    geography = build_geography(np.array([0.0, 0.0, 5.0]), np.array([0.0, 0.1, 0.0]), np.array([1e5, 1.0, np.nan]), 3)
    own = geography.between(np.arange(3), np.arange(3))
    assert own[0] == pytest.approx(0.8 * geography.km[0, 1], rel=1e-4)
    assert own[1] == pytest.approx(0.5108, abs=1e-4)
    assert 0 < own[2] < geography.km[2, 0]


def test_joint_opportunities_match_a_count_over_the_people_in_each_ring(observed):
    model = model_of(observed, fuzzy=False)
    part, rng, sample = model.parts[0], np.random.default_rng(0), 400_000
    parameters = np.float32([2, -20, 0, 0.3, 0.8, 0.5])  # With c1 = 2 and no offset, the table holds 1 / G.
    rings = np.asarray(part.residents.rings, float)
    table = 1 / np.asarray(tabulate(part.form, parameters, part.residents).reach).reshape(rings.shape)
    delta, grid = part.form.factor.distances(parameters[3:])[0], model.unit.rings.grid.points
    soft_edge = BLUR * (grid[-1] - grid[-2]) * rng.uniform(-0.5, 0.5, (3, sample)).sum(axis=0)
    for home in (0, 27, 44):
        everyone = rings[home].sum()
        ring, group = np.divmod(rng.choice(rings[home].size, sample, p=rings[home].ravel() / everyone), 3)
        for ego in range(3):
            counted = np.searchsorted(np.sort(grid[ring] + delta[ego, group] + soft_edge), grid)
            expected = table[home, :, ego] * sample / everyone
            assert (np.abs(counted - expected) < 4 * np.sqrt(expected) + 1).all()  # The sampling error alone.


@pytest.mark.parametrize(("km", "radii"), [(20, (10, 10)), (30, (5, 20)), (200, (10, 10))])
def test_the_distance_between_residents_of_two_discs_has_the_right_moments(km, radii):
    """Rings know this distance only by its mean and variance, which is all of their error near a region."""
    rng, sample = np.random.default_rng(0), 1_000_000
    one, other = (r * np.sqrt(rng.random(sample)) * np.exp(2j * np.pi * rng.random(sample)) for r in radii)
    apart, variance = np.abs(km + other - one), np.square(radii).sum() / 4
    edges = np.linspace(0, 2 * km, 4001)
    chances, middles = np.diff(_two_discs(edges, np.float64(km), variance)), (edges[1:] + edges[:-1]) / 2
    mean = chances @ middles
    # The moments are expanded in variance / km^2, and the next terms bound their errors.
    small = variance / km**2
    assert mean == pytest.approx(apart.mean(), abs=km * small**2 + 4 * np.sqrt(variance / sample))
    assert chances @ (middles - mean) ** 2 == pytest.approx(apart.var(), rel=small + 4 * np.sqrt(2 / sample))


def test_rings_put_each_place_at_its_residents_mean_log_distance(observed, geography):
    rings, rng, places = draw_rings(geography, SHARP), np.random.default_rng(0), np.arange(60).repeat(5000)
    step = np.diff(rings.grid.points).max()
    for home in (0, 27, 44):
        apart = np.linalg.norm(scatter(geography, places, rng) - scatter(geography, 0 * places + home, rng), axis=1)
        shares = rings.weights[home * POINTS : (home + 1) * POINTS].toarray()
        # No resident is further than half a step from the middle of a ring.
        assert rings.grid.points @ shares == pytest.approx(np.log1p(apart).reshape(60, -1).mean(axis=1), abs=step / 2)


def test_the_table_resolves_the_inside_of_small_regions_in_a_wide_unit(observed):
    model = model_of(replace(observed, area_km2=np.full(60, np.pi)), fuzzy=False)
    part, geography, rng = model.parts[0], model.unit.geography, np.random.default_rng(0)
    table = 1 / np.asarray(tabulate(part.form, np.float32([2, -20, 0, 0, 0, 0]), part.residents).marginal)
    home, grid = np.zeros(100_000, int), model.unit.rings.grid.points
    x = np.log1p(np.linalg.norm(scatter(geography, home, rng) - scatter(geography, home, rng), axis=1))
    points = np.flatnonzero((grid > 0.35) & (grid < 1.2))
    assert len(points) >= 7
    counted = observed.people[0].sum() * (x[:, None] <= grid[points]).mean(axis=0)
    assert table[points, 0] == pytest.approx(counted, rel=0.06)


@given(st.floats(0.5, 40), st.integers(1, 20))
def test_fuzzy_counts_exceed_sharp_ones_and_keep_everyone(geography, observed, km, regions):
    people = observed.people.sum(axis=1, keepdims=True)
    sharp, fuzzy = (draw_rings(geography, fuzz).count(people)[..., 0] for fuzz in (SHARP, Fuzz(km, regions)))
    assert (fuzzy.cumsum(axis=1) >= sharp.cumsum(axis=1) * (1 - 1e-6)).all()
    assert fuzzy.sum(axis=1) == pytest.approx(people.sum(), rel=1e-5)
    assert not fuzzy[:, 0].any()


def test_the_search_finds_the_fuzz_that_made_the_sci(geography, observed):
    people, ends = observed.people.sum(axis=1), (observed.first, observed.second)
    spacing = np.median(np.sort(geography.km, axis=1)[:, 1])
    for truth in (SHARP, Fuzz(float(f"{spacing / 2:.2g}"), 7)):
        rings, x = draw_rings(geography, truth), np.log1p(geography.between(*ends))
        sci = 1e12 / np.sqrt(rings.within(people, ends[0], x) * rings.within(people, ends[1], x))
        assert choose_fuzz(geography, people, *ends, sci) == truth


def test_people_beyond_the_border_count_as_opportunities(society):
    inside = society.sci[(society.sci["user_loc"] <= "R0032") & (society.sci["fr_loc"] <= "R0032")]
    observed = observed_of(replace(society, sci=inside))
    assert len(observed.regions) == 32
    counted = model_of(observed).unit.rings.count(observed.people).sum(axis=(1, 2))
    assert counted == pytest.approx(society.population["count"].sum())


def test_merging_far_places_keeps_their_people_and_their_distance(geography):
    rng = np.random.default_rng(0)
    lat, lon, people = rng.uniform(45, 46, 3000), rng.uniform(179, 181, 3000), rng.random((3000, 2))
    north, east, area, merged = _merge_far_places(geography.points, lat, (lon + 180) % 360 - 180, np.ones(3000), people)
    assert len(north) < 30
    assert (merged.sum(axis=0), area.sum()) == (pytest.approx(people.sum(axis=0)), 3000)
    assert np.abs(east).min() > 179


def test_every_region_keeps_its_nearest_destinations(geography, observed):
    kept = nearest_pairs(geography, observed.first, observed.second, 7)
    nearest = np.argsort(geography.km, axis=1)[:, :7]
    wanted = {tuple(sorted((region, other))) for region, row in enumerate(nearest) for other in row}
    assert set(zip(observed.first[kept], observed.second[kept], strict=True)) == wanted


def test_clusters_are_even_and_compact():
    points = hp.simulate(64, settlements=1, rng=0).regions[["lat", "lon"]].to_numpy()
    cluster = compact_clusters(points, 8)
    assert np.bincount(cluster).tolist() == [8] * 8
    assert np.mean([points[cluster == k].var(axis=0).sum() for k in range(8)]) < points.var(axis=0).sum() / 4
