"""Regions, the SCI, and matching them with a population."""

import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod

from homophily import InputError
from homophily.data.geodesy import cartesian_km, geodesic_km
from homophily.data.population import read_population
from homophily.data.regions import read_regions
from homophily.data.sci import scan as sci_scan
from homophily.data.sci.alignment import align, read_geosocial
from homophily.data.sci.connectedness import read_connectedness

IDS = np.array([f"{state:02d}{county:03d}" for state in (1, 2, 4, 5) for county in range(1, 11)], dtype=object)
VALUES = np.add.outer(np.arange(40) ** 2, np.arange(40) ** 2) + 1
SCI = pd.DataFrame({"user_loc": IDS.repeat(40), "fr_loc": np.tile(IDS, 40), "scaled_sci": VALUES.ravel()})
PLACES = pd.DataFrame({"id": IDS, "lat": 30 + np.arange(40) // 10, "lon": -100 + np.arange(40) % 10, "area_km2": 50})
PEOPLE = pd.DataFrame({"id": IDS.repeat(2), "race": ["x", "y"] * 40, "count": np.tile([30, 70], 40)})


@pytest.fixture(scope="module")
def counties(shared):
    return pd.read_csv(shared / "census/counties/regions.csv", dtype={"fips": str})


@pytest.fixture
def scanning(monkeypatch):
    """Treat every file as a large one, in many blocks."""
    monkeypatch.setattr(sci_scan, "READ_WHOLE_BYTES", 0)
    monkeypatch.setattr(sci_scan, "BLOCK_BYTES", 3000)


def assert_pairs(connectedness, rows):
    assert [id.zfill(5) for id in connectedness.regions] == IDS[rows].tolist()
    first, second = np.triu_indices(len(connectedness.regions))
    np.testing.assert_array_equal([connectedness.first, connectedness.second], [first, second])
    np.testing.assert_array_equal(connectedness.sci, VALUES[rows, rows][first, second])


def test_distances():
    assert geodesic_km(0, 0, 90, 0) == pytest.approx(10_001.965729)
    assert geodesic_km([[0], [0]], 0, 0, [1, 2]) == pytest.approx(np.radians([[1, 2], [1, 2]]) * 6378.137)
    chord = np.linalg.norm(np.diff(cartesian_km([50, 50.1], [179.9, -179.9]), axis=0))
    assert chord == pytest.approx(geodesic_km([50], [179.9], [50.1], [-179.9])[0], rel=1e-6)


def test_gazetteer_layouts(shared, tmp_path):
    folder = shared / "census/as_published"
    old, zctas = (
        read_regions(folder / f"Gaz_{name}.txt.gz")
        for name in ("counties_national_2010", "zcta_national_lon_before_lat")
    )
    assert (old.ids[0], old.lat[0], old.lon[0], old.area_km2[0]) == (
        "01001",
        32.536382,
        -86.64449,
        pytest.approx(1539.582278),
    )
    assert "Doña Ana County" in old.table.text("name")
    assert (len(zctas), zctas.ids[0], zctas.lat[0]) == (33_120, "00601", 18.180555)
    (tmp_path / "new.txt").write_text(
        "USPS|GEOID|GEOIDFQ|NAME|ALAND|INTPTLAT|INTPTLONG   \nAL|01001|0500000US01001|A, B|2000000|+32.5|-086.6  \n"
    )
    new = read_regions(tmp_path / "new.txt")
    assert (new.ids[0], new.lat[0], new.lon[0], new.area_km2[0]) == ("01001", 32.5, -86.6, 2)


def test_swaps_are_refused_for_every_state(counties):
    for _, state in counties.groupby("state"):
        assert len(read_regions(state)) == len(state)
        with pytest.raises(InputError, match="seem to be swapped"):
            read_regions(state.rename(columns={"lat": "lon", "lon": "lat"}))


def test_areas_betray_a_swap_in_india():
    lat, lon = (grid.ravel() for grid in np.meshgrid(np.arange(15, 21), np.arange(73, 79)))
    tiles = pd.DataFrame({"id": range(36), "lat": lat, "lon": lon, "area_km2": 111**2 * np.cos(np.radians(lat))})
    assert len(read_regions(tiles)) == 36
    assert len(read_regions(tiles.assign(lat=lon - 10, lon=lat, area_km2=111**2 * np.cos(np.radians(lon - 10))))) == 36
    with pytest.raises(InputError, match="times the area that fits"):
        read_regions(tiles.assign(lat=lon, lon=lat))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (PLACES.assign(lat=4.1e6, lon=5e5), "is no latitude in degrees. Convert projected"),
        (PLACES.assign(area_km2=1.5e9), "larger than any continent"),
        (PLACES.drop(columns="lon"), "no column 'lon'"),
        (
            pd.concat([PLACES, PLACES[:1]], ignore_index=True),
            r"row 40, column 'id': '01001' is listed twice \(also in row 0",
        ),
    ],
)
def test_bad_regions(frame, message):
    with pytest.raises(InputError, match=message):
        read_regions(frame)


@pytest.mark.parametrize("crs", [4326, 3857, 5070])
def test_shapes_in_any_coordinate_system(crs):
    boxes = [shapely.box(x, 40, x + 0.1, 40.1) for x in (-100, -90)]
    regions = read_regions(gpd.GeoDataFrame({"id": ["a", "b"]}, geometry=boxes, crs=4326).to_crs(crs))
    assert [*regions.lat, *regions.lon] == pytest.approx([40.05, 40.05, -99.95, -89.95], abs=1e-3)
    assert regions.area_km2 == pytest.approx(Geod(ellps="WGS84").geometry_area_perimeter(boxes[0])[0] / 1e6, rel=1e-4)


@pytest.mark.parametrize(("x", "y", "crs"), [(5e5, 4e6, 4326), (-100, 40, 3857), (-100, 40, None)])
def test_shapes_in_the_wrong_system(x, y, crs):
    with pytest.raises(InputError, match="coordinate system"):
        read_regions(gpd.GeoDataFrame({"id": [1, 2]}, geometry=gpd.points_from_xy([x, x + 1], [y, y]), crs=crs))


def test_triangles_layouts_and_lost_zeros():
    new = SCI.set_axis(["user_region", "friend_region", "scaled_sci"], axis=1).assign(user_country="NA")
    for frame in (
        SCI,
        SCI[SCI["user_loc"] >= SCI["fr_loc"]],
        new.sample(frac=1, random_state=0),
        SCI.astype({"fr_loc": int}),
    ):
        assert_pairs(read_connectedness(frame), slice(None))
    assert (read_connectedness(SCI).release, read_connectedness(new).release) == ("2021", "2026")


def test_real_sci_files(shared):
    countries = read_connectedness(shared / "sci/release_2026/country.csv.gz")
    assert "NA" in countries.regions
    assert len(countries.sci) == 178 * 179 // 2
    assert len(read_connectedness(shared / "sci/countries_resaved.csv.gz").regions) == 185


@pytest.mark.parametrize("form", ["glob", "zip", "parquet", "numbers", "utf-16"])
def test_scanning_equals_reading(tmp_path, scanning, form):
    shuffled = SCI.sample(frac=1, random_state=0)
    for shard in range(3):
        shuffled[shard::3].to_csv(tmp_path / f"shard{shard}.tsv.gz", sep="\t", index=False)
    with zipfile.ZipFile(tmp_path / "all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for shard in range(3):
            archive.writestr(f"s{shard}.csv", "\ufeff" + shuffled[shard::3].to_csv(index=False, lineterminator="\r\n"))
    shuffled.to_parquet(tmp_path / "all.parquet")
    (tmp_path / "numbers.csv").write_text("A title\n\n" + SCI.astype(float).to_csv(index=False, sep=";") + "\n\n")
    SCI.to_csv(tmp_path / "utf16.csv", index=False, encoding="utf-16")
    name = {
        "glob": "shard*",
        "zip": "all.zip",
        "parquet": "all.parquet",
        "numbers": "numbers.csv",
        "utf-16": "utf16.csv",
    }
    connectedness = read_connectedness(tmp_path / name[form], keep=IDS[10:20])
    assert_pairs(connectedness, slice(10, 20))
    assert list(connectedness.outside.values()) == np.delete(VALUES.diagonal(), range(10, 20)).tolist()


def test_scanning_names_rows_and_stops_at_its_limit(tmp_path, scanning, monkeypatch):
    SCI.assign(scaled_sci=SCI["scaled_sci"] + (SCI.index == 1561)).to_csv(tmp_path / "sci.csv", index=False)
    with pytest.raises(InputError, match=r"row 1563, column 'scaled_sci'.*'05010', '01002' has 1524.*mirror.*row 81\)"):
        read_connectedness(tmp_path / "sci.csv", keep=IDS)
    monkeypatch.setattr(sci_scan, "MOST_SCI_ROWS", 1000)
    with pytest.raises(InputError, match="more than 1,000 rows"):
        read_connectedness(tmp_path / "sci.csv")


def test_scanning_refuses_a_broken_row_of_another_region(tmp_path, scanning):
    (tmp_path / "sci.csv").write_text(SCI.to_csv(index=False) + "05009,05010,1,234\n")
    with pytest.raises(InputError, match="4 cells where the table has 3"):
        read_connectedness(tmp_path / "sci.csv", keep=IDS[:10])


def test_scanning_sees_a_gap_without_a_diagonal(tmp_path, scanning):
    SCI[SCI["user_loc"] < SCI["fr_loc"]].to_csv(tmp_path / "sci.csv", index=False)
    with pytest.raises(InputError, match="no counts for '04003'"):
        read_geosocial(tmp_path / "sci.csv", PEOPLE[PEOPLE["id"] != "04003"], PLACES, group="race")


def test_either_side_may_cover_more(caplog):
    one_state = read_geosocial(SCI, PEOPLE[:20].astype({"id": int}), PLACES[::-1], group="race")
    assert one_state.regions.ids.tolist() == one_state.population.regions.tolist() == IDS[:10].tolist()
    assert one_state.regions.lon.tolist() == PLACES["lon"][:10].tolist()
    assert "also covers 30 regions" in caplog.text
    small = read_geosocial(SCI[(SCI["user_loc"] < "05") & (SCI["fr_loc"] < "05")], PEOPLE, PLACES, group="race")
    assert small.outside_regions.ids.tolist() == small.outside_population.regions.tolist() == IDS[30:].tolist()
    assert not one_state.unmatched.regions and not small.unmatched.regions


@pytest.mark.parametrize("reason", ["no counts", "no coordinates", "no SCI", "no users"])
@pytest.mark.parametrize("prefix", ["", "place-"])
def test_gaps_stop_the_run_until_accepted(reason, prefix):
    def without(frame, lacking):
        frame = frame[~(frame == "02005").any(axis=1)] if reason == lacking else frame
        return frame.replace(dict(zip(IDS, prefix + IDS, strict=True)))

    inputs = without(SCI, "no SCI"), without(PEOPLE, "no counts"), without(PLACES, "no coordinates")
    options = {"group": "race", "users": without(PEOPLE, "no users")}
    with pytest.raises(InputError, match=rf"100 people \(2.5%.*{reason} for '{prefix}02005'.*--max-unmatched.*to 0.03"):
        read_geosocial(*inputs, **options)
    accepted = read_geosocial(*inputs, **options, max_unmatched=0.03)
    assert (len(accepted.population), accepted.unmatched.reasons) == (39, (reason,))


def test_a_state_with_a_gap_inside_a_national_sci():
    with pytest.raises(InputError, match=r"1 region .* no counts for '01010'"):
        read_geosocial(SCI, PEOPLE[:18], PLACES, group="race")


def test_no_common_ids_and_empty_regions(caplog):
    with pytest.raises(InputError, match=r"no region id in common.*'01001'.*'c01001'"):
        read_geosocial(SCI, PEOPLE.assign(id="c" + PEOPLE["id"]), PLACES, group="race")
    people = read_population(PEOPLE.assign(count=PEOPLE["count"] * (PEOPLE.index > 1)), group="race", count="count")
    assert_pairs(align(read_connectedness(SCI), people, read_regions(PLACES)).connectedness, slice(1, None))
    assert "1 region without people" in caplog.text


def test_users_are_put_in_the_populations_order():
    users = PEOPLE[::-1].assign(count=np.arange(80) + 1, race=lambda frame: frame["race"].str.upper())
    counts = read_geosocial(SCI, PEOPLE, PLACES, group="race", users=users).users.counts
    np.testing.assert_array_equal(counts.ravel(), np.arange(80, 0, -1))
    with pytest.raises(InputError, match="has the group 'z'"):
        read_geosocial(SCI, PEOPLE, PLACES, group="race", users=users.replace("X", "z"))


def test_new_mexico_and_minnesota(shared):
    sci, census = shared / "sci/us_counties_2021", shared / "census"
    files = sci / "NM.tsv.gz", census / "counties/race_sex_2018.csv.gz", census / "counties/regions.csv"
    with pytest.raises(InputError, match=r"no counts for '35013'.*max_unmatched"):
        read_geosocial(*files, group="race")
    gap = read_geosocial(*files, group="race", max_unmatched=0.15).unmatched
    assert gap.people == pytest.approx([217_500], rel=0.2)  # Doña Ana County in 2018.
    published = [
        census / "as_published" / name for name in ("DECENNIALDHC2020.P9-Data.csv", "Gaz_counties_national_2010.txt.gz")
    ]
    minnesota = read_geosocial(sci / "MN.tsv.gz", *published, counts=["P9_002N", "P9_003N"])
    assert (len(minnesota.regions), minnesota.population.counts.sum()) == (87, 5_706_494)
