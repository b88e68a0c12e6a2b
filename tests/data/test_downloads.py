"""Publishers' files as they come: tidycensus, NHGIS, Eurostat, the Census API and maps."""

import json
import zipfile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import homophily as hp
from homophily.data.regions import read_regions
from homophily.io.table import read_table

IDS = ["06001400100", "06001400200", "06003010000"]
LINES = {  # B03002 down to its first races, and the Hispanic line.
    1: ("Total", [100, 200, 310]),
    2: ("Not Hispanic or Latino", [90, 150, 110]),
    3: ("Not Hispanic or Latino: White alone", [70, 20, 50]),
    4: ("Not Hispanic or Latino: Black or African American alone", [15, 120, 25]),
    5: ("Not Hispanic or Latino: American Indian and Alaska Native alone", [5, 10, 35]),
    12: ("Hispanic or Latino", [10, 50, 200]),
}
RACES = [70, 15, 10, 5, 20, 120, 50, 10, 50, 25, 200, 35]
TIDY = pd.DataFrame(
    [(id, "A tract", f"B03002_{line:03}", LINES[line][1][at], line) for at, id in enumerate(IDS) for line in LINES],
    columns=["GEOID", "NAME", "variable", "estimate", "moe"],
)


def assert_races(source):
    people = hp.recode(source)
    assert (people["region"].unique().tolist(), people["count"].tolist()) == (IDS, RACES)


def test_tidycensus_layouts(tmp_path):
    wide = TIDY.pivot(index=["GEOID", "NAME"], columns="variable").rename(columns={"estimate": "E", "moe": "M"})
    wide = wide.set_axis([code + kind for kind, code in wide.columns], axis=1).reset_index()
    for number, frame in enumerate((TIDY.sample(frac=1, random_state=0), wide)):
        frame.to_csv(tmp_path / f"{number}.csv")  # With row numbers, as R writes.
        for source in (frame, tmp_path / f"{number}.csv"):
            assert_races(source)
            long = hp.read_census(source, long=True)
            assert long["margin_of_error"].tolist() == [3, 4, 5, 12] * 3
            assert long.groupby("region")["estimate"].sum().tolist() == LINES[1][1]
    decennial = pd.DataFrame({"GEOID": "27001", "variable": ["P2_001N", "P2_002N", "P2_003N"], "value": [9, 2, 7]})
    assert hp.recode(decennial)["count"].tolist() == [2, 7]
    with pytest.raises(hp.InputError, match="listed twice for this region"):
        hp.recode(pd.concat([TIDY, TIDY]))


def test_nested_lines_are_no_groups():
    with pytest.raises(hp.InputError, match=r"recipe 'acs-race'.*recode"):
        hp.segregation(TIDY, region="GEOID", group="variable", count="estimate")


def test_long_census_keeps_what_does_not_add_up():
    assert len(hp.read_census(TIDY, long=True, all_lines=True)) == len(TIDY)
    some = TIDY[TIDY["variable"] != "B03002_012"]
    assert len(hp.read_census(some, long=True)) == len(some)


@pytest.mark.parametrize(
    ("name", "usual"),
    [
        ("ACSDT5Y2021.B03002-Data.csv.gz", [3, 4, 5, 6, 7, 8, 9, 12]),
        ("DECENNIALDHC2020.P9-Data.csv", [2, 5, 6, 7, 8, 9, 10, 11]),
        ("ACSDT5Y2021.B15001-Data.csv", []),
    ],
)
def test_long_census_counts_everyone_once(shared, name, usual):
    path = shared / "census/as_published" / name
    raw = pd.read_csv(path, dtype=str, encoding="utf-8-sig")
    lines = [column for column in raw if column[-1] in "EN" and column[-2].isdigit()]
    finest = [column for column in lines if not raw.loc[0, column].endswith(":")]
    unlabelled = hp.read_census(path).rename(columns={"region": "GEO_ID"})
    expected = hp.segregation(unlabelled, counts=[lines[line - 1] for line in usual] or finest)["segregation"].item()
    for source in (path, unlabelled):
        long = hp.read_census(source, long=True)
        assert long["estimate"].sum() == unlabelled[lines[0]].sum()
        found = hp.segregation(long, group="column", count="estimate")["segregation"].item()
        assert found == pytest.approx(expected)


def test_real_tidycensus(shared):
    folder = shared / "census/as_published"
    tidy, export = (hp.recode(folder / name) for name in ("tidycensus_B03002.csv.gz", "ACSDT5Y2021.B03002-Data.csv.gz"))
    both = tidy.merge(export, on=["region", "race"])
    assert len(both) == len(tidy)
    assert both["count_x"].equals(both["count_y"])


@pytest.mark.parametrize("form", ["zip", "folder", "second header"])
def test_nhgis(tmp_path, form):
    columns = {"GISJOIN": [f"G{id[:2]}0{id[2:5]}0{id[5:]}" for id in IDS], "YEAR": ["2015-2019"] * 3}
    labels = {f"ALUK{kind}{line:03}": LINES[line][0] for kind in "EM" for line in LINES}
    columns |= {name: LINES[int(name[-3:])][1] if name[4] == "E" else [7] * 3 for name in labels}
    header, rows = pd.DataFrame(columns).to_csv(index=False).split("\n", 1)
    second = ",".join(["GIS Join Match Code", "Data File Year", *labels.values()]) + "\n"
    codebook = "Table 1: Origin by Race\r\n    Source code: B03002\r\n    NHGIS code:  ALUK\r\n"
    codebook += "".join(f"        {name}:    {label}\r\n" for name, label in labels.items())
    files = {"x_tract.csv": f"{header}\n{second * (form == 'second header')}{rows}", "x_tract_codebook.txt": codebook}
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(f"x_csv/{name}", text)
            (tmp_path / name).write_text(text)
    path = tmp_path / ("x.zip" if form == "zip" else "x_tract.csv")
    assert_races(path)
    long = hp.read_census(path, long=True)
    assert (long["label"][0], set(long["margin_of_error"])) == ("Not Hispanic or Latino!!White alone", {7})
    own = hp.recode(path, variables="race", columns={"white": "ALUKE003", "black": "ALUKE004"})
    assert own["count"].tolist() == [70, 15, 20, 120, 50, 25]
    (tmp_path / "x_tract_codebook.txt").unlink()
    assert hp.read_census(tmp_path / "x_tract.csv")["ALUKE012"].tolist() == [10, 50, 200]


@pytest.mark.parametrize(
    ("geography", "id"),
    [
        ({"state": "06", "public use microdata area": "00101"}, "0600101"),
        ({"state": "06", "school district (unified)": "01620"}, "0601620"),
        ({"state": "09", "congressional district": "ZZ"}, "09ZZ"),
        ({"state": "06", "state legislative district (upper chamber)": "001"}, "06001"),
        ({"metropolitan statistical area/micropolitan statistical area": "10180"}, "10180"),
        ({"state": "36", "zip code tabulation area": "10001"}, "10001"),
        ({"zip code tabulation area": "00601"}, "00601"),
        ({"state": "06", "county": "001", "county subdivision": "90020"}, "0600190020"),
        ({"state": "06", "county": "001", "tract": "400100", "block group": "1", "block": "1002"}, "060014001001002"),
        ({"american indian area/alaska native area/hawaiian home land": "0010"}, "0010"),
        ({"ucgid": "0500000US06001"}, "06001"),
        ({"us": "1"}, "1"),
    ],
)
def test_api_geographies(tmp_path, geography, id):
    rows = [["B01003_001E", "B19013_001E", *geography], ["1234", "-666666666", *geography.values()]]
    (tmp_path / "reply.json").write_text(json.dumps(rows))
    read = hp.read_census(tmp_path / "reply.json")
    assert (read["region"].item(), read["B01003_001E"].item()) == (id, 1234)
    assert np.isnan(read["B19013_001E"].item())
    with pytest.raises(hp.InputError, match="holds counts"):
        hp.read_census(pd.DataFrame(rows[1:], columns=rows[0]))


def test_eurostat(tmp_path):
    path = tmp_path / "demo.tsv"
    path.write_text("freq,age,geo\\TIME_PERIOD\t2019 \t2020 \nA,Y_LT15,AT11\t30 \t31 bp\nA,Y_GE65,AT11\t: c\t7e\n")
    table = read_table(path, role="population")
    assert table.columns == ("freq", "age", "geo", "2019", "2020", "nuts_level")
    np.testing.assert_array_equal(table.matrix(["2019", "2020"], allow_missing=True), [[30, 31], [np.nan, 7]])
    path.write_text(path.read_text() + "A,AT12\t1 \t2 \n")
    with pytest.raises(hp.InputError, match="row 4"):
        read_table(path, role="population")


def test_real_eurostat(shared):
    path = shared / "europe/demo_r_pjanaggr3.tsv.gz"
    raw, table = pd.read_csv(path, sep="\t", dtype=str), read_table(path, role="population")
    assert table.text("geo").tolist() == raw.iloc[:, 0].str.split(",").str[-1].tolist()
    people = hp.recode(path, region="geo", variables="age", count="2019", keep={"nuts_level": 2}, missing=":")
    germany = people.loc[people["region"].str.startswith("DE"), "count"].sum()
    assert germany == int(raw.set_index(raw.columns[0]).loc["A,NR,T,TOTAL,DE", "2019 "])
    for year in raw.columns[1:]:
        expected = pd.to_numeric(raw[year].str.split().str[0], errors="coerce")
        np.testing.assert_array_equal(table.numbers(year.strip(), allow_missing=True), expected)


@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "shp"])
def test_maps_are_regions(tmp_path, suffix):
    boxes = [shapely.box(x, 40, x + 0.1, 40.1) for x in (-100, -99.9, -90)]
    shapes = gpd.GeoDataFrame({"name": list("abc"), "GEOID": IDS}, geometry=boxes, crs=4326)
    shapes.to_crs(5070).to_file(tmp_path / f"map.{suffix}")
    regions = read_regions(tmp_path / f"map.{suffix}")
    assert regions.ids.tolist() == IDS
    assert regions.lon == pytest.approx([-99.95, -99.85, -89.95], abs=1e-3)
    assert regions.area_km2 == pytest.approx(94.75, rel=1e-3)


def test_recode_with_missing_marks():
    people = pd.DataFrame({"school": [1, 1, 1, 2, 2, 2], "race": ["1", "2", "9", "2", "-9", "2"]})
    rules = {"variables": "race", "recode": {"race": {"white": [1], "other": {}}}}
    assert hp.recode(people, **rules, missing=[9, -9])["count"].tolist() == [1, 1, 0, 2]
    assert hp.recode(people, **rules, drop={"race": [-9]})["count"].tolist() == [1, 2, 0, 2]
    assert hp.recode(people, variables="race")["race"].unique().tolist() == ["1", "2", "9"]
    wide = pd.DataFrame({"school": [1, 2], "w": ["5", "x"], "b": ["3", "4"]})
    assert hp.recode(wide, variables="race", columns={"w": "w", "b": "b"}, missing="x")["count"].tolist() == [5, 3]
