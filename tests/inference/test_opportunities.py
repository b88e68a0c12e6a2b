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
from homophily.inference.space.opportunities import SHARP, Fuzz, choose_fuzz, draw_rings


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


def test_joint_opportunities_match_a_count_over_individuals(observed):
    model = model_of(observed, fuzzy=False)
    part, geography, rng = model.parts[0], model.unit.geography, np.random.default_rng(0)
    parameters = np.float32([2, -20, 0, 0.3, 0.8, 0.5])  # With c1 = 2 and no offset, the table holds 1 / G.
    table = 1 / np.asarray(tabulate(part.form, parameters, part.residents).reach).reshape(part.residents.rings.shape)
    delta, grid = part.form.factor.distances(parameters[3:])[0], model.unit.rings.grid.points
    sample = 400_000
    cells = rng.choice(observed.people.size, sample, p=observed.people.ravel() / observed.people.sum())
    region, group = np.divmod(cells, 3)
    others, points = scatter(geography, region, rng), np.flatnonzero((grid > 2.7) & (grid < 6))
    soft_edge = BLUR * (grid[-1] - grid[-2]) * rng.uniform(-0.5, 0.5, (3, sample)).sum(axis=0)
    for home in (0, 27, 44):
        x = np.log1p(np.linalg.norm(others - scatter(geography, np.full(sample, home), rng), axis=1))
        for ego in range(3):
            sharp, soft = (
                np.searchsorted(np.sort(x + delta[ego, group] + edge), grid[points]) * observed.people.sum() / sample
                for edge in (0, soft_edge)
            )
            # The table takes neighbouring discs by their moments, which is rough until a circle holds them whole.
            beyond_neighbours = grid[points] - delta.max() > np.log1p(60)
            assert table[home, points, ego] == pytest.approx(soft, rel=0.11)
            assert table[home, points, ego][beyond_neighbours] == pytest.approx(soft[beyond_neighbours], rel=0.015)
            assert np.median(np.abs(table[home, points, ego] / soft - 1)) < 0.03
            # A soft edge itself adds to a count that grows like an area, by about twice its variance.
            assert np.median(np.abs(table[home, points, ego] / sharp - 1)) < 0.03 + 2 * soft_edge.var()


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
