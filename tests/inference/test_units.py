"""Inputs in the wrong unit are refused by their cause, and real ones never are."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from inference_helpers import infer, observed_of
from scipy.stats import rankdata

import homophily as hp
from homophily.data.population import read_population
from homophily.data.regions import read_regions
from homophily.data.sci.alignment import read_geosocial
from homophily.inference.inputs import observe, why_unfittable
from homophily.inference.unit_checks import check_units


def scaled(frame, column, change):
    return frame.assign(**{column: change(frame[column]) if callable(change) else frame[column] * change})


def in_radians(regions):
    return regions.assign(lat=np.radians(regions["lat"]), lon=np.radians(regions["lon"]))


@pytest.mark.parametrize(
    ("table", "column", "change", "cause"),
    [
        ("population", "count", 0.001, "people look like thousands"),
        ("population", "count", 0.01, "people look like thousands, shares or a sample"),
        ("sci", "scaled_sci", np.log, "logged"),
        ("sci", "scaled_sci", lambda sci: np.log10(sci).round(), "logged"),
        ("sci", "scaled_sci", rankdata, "ranked"),
        ("sci", "scaled_sci", lambda sci: (sci - sci.mean()) / sci.std(), "standardised"),
        ("regions", "area_km2", 1e4, "areas are about"),
        ("regions", "area_km2", 100, "hectares under"),
        ("regions", "area_km2", 247.1, "acres under"),
        ("regions", "area_km2", 1 / 2.59, "square miles under"),
        ("regions", "area_km2", 2.59, "kilometres under `area_sqmi`"),
        ("regions", "area_km2", 1e-6, "kilometres under `aland_m2`"),
    ],
)
def test_infer_names_the_cause(society, table, column, change, cause):
    with pytest.raises(hp.InputError, match=cause):
        infer(society, **{table: scaled(getattr(society, table), column, change)})


def test_users_and_small_areas_are_checked(society, nested):
    with pytest.raises(hp.InputError, match="users look like thousands"):
        infer(society, users=scaled(society.population, "count", 0.001))
    with pytest.raises(hp.InputError, match="people look like thousands"):
        infer(society, population=scaled(society.population, "count", 0.001), users=society.population)
    with pytest.raises(hp.InputError, match="square metres"):
        infer(nested, regions=scaled(nested.regions, "area_km2", 5e5), sci_region="county")


def test_what_is_no_slip_passes(society):
    observed = observed_of(society)
    check_units(replace(observed, sci=observed.sci / observed.sci.max()), 350)
    check_units(replace(observed, area_km2=observed.area_km2 * np.nan), 350)
    few = replace(
        observed, people=observed.people / 100, users=observed.users / 100, area_km2=observed.area_km2 * np.nan
    )
    check_units(few, 3.5)
    lat, lon = np.random.default_rng(0).uniform(30, 45, (2, 60))
    check_units(replace(observed, lat=lat, lon=lon), 350)  # Towns that are far apart.
    for options in ({"spacing_km": 1}, {"spacing_km": 1, "offset": 1e5}, {"spacing_km": 100, "model": "distance"}):
        check_units(observed_of(hp.simulate(20, settlements=2, rng=0, **options)), 350)


@pytest.mark.parametrize(("column", "km2"), [("area_ha", 0.01), ("area_sqmi", 1.609344**2), ("area_acres", 2.59 / 640)])
def test_areas_are_read_by_their_name(society, column, km2):
    regions = scaled(society.regions, "area_km2", 1 / km2).rename(columns={"area_km2": column})
    np.testing.assert_allclose(read_regions(regions).area_km2, society.regions["area_km2"], rtol=1e-5)


def test_radians(society):
    regions = in_radians(society.regions)
    points = gpd.GeoDataFrame(regions[["region"]], geometry=gpd.points_from_xy(regions.lon, regions.lat), crs=4326)
    for given in (regions, regions.round(4), regions.assign(lon=regions["lon"] % (2 * np.pi)), points):
        with pytest.raises(hp.InputError, match="radians"):
            hp.segregation(society.population, group="group", count="count", regions=given, bandwidth_km=30)
    made_up = np.random.default_rng(0).random((2, 60))
    for lat, lon in (made_up, (made_up + 0.3).round(1), (0, made_up[1] + 1)):
        assert len(read_regions(society.regions.assign(lat=lat, lon=lon))) == 60


def test_europe_in_thousands(shared):
    people = pd.read_csv(shared / "europe/age_sex_2019_nuts2016.csv.gz").query("geo.str.len() == 4")
    files = shared / "sci/release_2026/nuts2_2024.csv.gz", people, shared / "europe/nuts2024_regions.csv.gz"
    observed = observe(read_geosocial(*files, group="sex", max_unmatched=0.2))
    check_units(observed, 350)
    with pytest.raises(hp.InputError, match=r"thousands.*per km2"):
        check_units(replace(observed, people=observed.people / 1000, users=observed.users / 1000), 350)


def test_real_states(shared):
    people = read_population(shared / "truth/county_ses.csv", group="ses", count="count")
    counties = pd.read_csv(shared / "census/counties/regions.csv", dtype={"fips": str})
    regions = read_regions(counties)
    for path in sorted((shared / "sci/us_counties_2021").glob("*.gz")):
        observed = observe(read_geosocial(path, people, regions, max_unmatched=0.2))
        check_units(observed, 350)
        if why_unfittable(observed):
            continue
        slips = [{"sci": np.log(observed.sci)}, {"sci": rankdata(observed.sci)}]
        slips += [{"area_km2": observed.area_km2 * factor} for factor in (1e-6, 100)]
        for slip in [*slips, {"people": observed.people / 1000, "users": observed.users / 1000}]:
            with pytest.raises(hp.InputError):
                check_units(replace(observed, **slip), 350)
    for _, state in counties.groupby("state"):
        if len(state) > 1:
            with pytest.raises(hp.InputError, match="radians"):
                read_regions(in_radians(state))
