"""Formats that declare themselves, sheets, archives, and text that could be split in more than one way."""

import gzip
import zipfile

import geopandas
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from homophily import InputError
from homophily.data.population import read_population
from homophily.io import files, text
from homophily.io.table import read_table

PUPILS = pd.DataFrame({"school": [1.0, 1.0, 2.0, 2.0, 2.0], "race": [1.0, 2.0, 2.0, 2.0, None]})
RACES = {1: "White", 2: "Māori"}
WIDE = "tract,a,b\nAlder,570,2351\nBirch,3306,3148\nCedar,1064,502\nDale,3136,1861\n"


def counts(path, **options):
    return read_population(path, **{"region": "tract", "counts": ["a", "b"], **options}).counts.tolist()


def save(folder, content, name="t.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def test_stata_and_spss_give_their_value_labels(tmp_path):
    PUPILS.to_stata(tmp_path / "a.dta", write_index=False, value_labels={"race": RACES}, version=118)
    pyreadstat.write_sav(PUPILS, tmp_path / "a.sav", variable_value_labels={"race": RACES})
    for name in ("a.dta", "a.sav"):
        found = read_population(tmp_path / name, region="school", group="race")
        assert (found.groups[0].tolist(), found.counts.tolist()) == (["Māori", "White"], [[1, 1], [2, 0]])


def test_labels_hide_no_missing_code_and_merge_no_regions(tmp_path):
    frame = PUPILS.fillna(-9).assign(n=[1.0, 2, 3, 4, 5]).astype("int32")
    labels = {"race": RACES | {-9: "Refused"}, "school": {1: "Cedar", 2: "Cedar"}, "n": {1: "one"}}
    frame.to_stata(tmp_path / "a.dta", write_index=False, value_labels=labels, version=118)
    found = read_population(tmp_path / "a.dta", region="school", group="race", count="n", missing=[-9])
    assert (found.regions.tolist(), found.counts.tolist()) == (["Cedar (1)", "Cedar (2)"], [[2, 1], [7, 0]])


@pytest.mark.parametrize("name", ["a.gpkg", "a.geojson", "a.shp", "a.parquet", "a.zip"])
def test_maps_are_tables_with_shapes(tmp_path, name):
    shapes = geopandas.points_from_xy([500_000, 501_000], [4e6, 4e6])
    frame = geopandas.GeoDataFrame({"id": ["01", "02"], "n": [5, 7]}, geometry=shapes, crs=32617)
    if name == "a.zip":
        frame.to_file(tmp_path / "a.shp.zip", driver="ESRI Shapefile")
        (tmp_path / "a.shp.zip").rename(tmp_path / name)
    else:
        (frame.to_parquet if name == "a.parquet" else frame.to_file)(tmp_path / name)
    table = read_table(tmp_path / name, role="test").take([1])
    assert (table.text("id").item(), table.numbers("n").item()) == ("02", 7)
    assert (table.shapes.crs, table.shapes.x.item()) == (frame.crs, 501_000)


def test_the_sheet_is_certain_or_chosen(tmp_path):
    old = pd.read_csv(save(tmp_path, WIDE))
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"code": range(50), "meaning": "some"}).to_excel(book, sheet_name="Codes", index=False)
        old.to_excel(book, sheet_name="2010", index=False)
    assert counts(tmp_path / "a.xlsx") == counts(tmp_path / "t.csv")
    with pd.ExcelWriter(tmp_path / "a.xlsx", mode="a") as book:
        old.assign(a=1).to_excel(book, sheet_name="2020", index=False)
    with pytest.raises(InputError, match=r"has the sheets '2010', '2020'\. Choose one, as in .*a\.xlsx#2010"):
        counts(tmp_path / "a.xlsx")
    assert counts(f"{tmp_path}/a.xlsx#2020")[0] == [1, 2351]
    with pytest.raises(InputError, match="has no sheet '2030'"):
        counts(f"{tmp_path}/a.xlsx#2030")


def test_a_sheet_knows_its_numbers_but_not_those_typed_as_text(tmp_path):
    pd.DataFrame({"true": [1.125, 2, 3.375], "typed": ["1.125", "2", "3.375"]}).to_excel(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", role="test")
    assert table.numbers("true").tolist() == [1.125, 2, 3.375]
    with pytest.raises(InputError, match="could have a decimal mark or a thousands separator"):
        table.numbers("typed")


def test_a_member_of_an_archive_can_be_chosen(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("data/people.csv", WIDE)
        archive.writestr("data/places.csv", "tract,lat\nAlder,4\n")
    with pytest.raises(InputError, match="name it after #"):
        counts(tmp_path / "a.zip")
    assert len(counts(f"{tmp_path}/a.zip#people.csv")) == 4


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.rds", b"x", "R's own format"),
        ("a.pkl", b"x", "a Python pickle"),
        ("a.tar.gz", b"x", "an archive"),
        ("a.csv", b"%PDF-1.7", "a PDF document"),
        ("a.csv", b"PK\x03\x04", "an Excel workbook"),
        ("a.csv", b"<!DOCTYPE html><p>Invalid key", "a web page"),
        ("a.dta", b"a,b\n", "as a Stata file"),
        ("a.sav", b"a,b\n", "as an SPSS file"),
        ("a.gpkg", b"a,b\n", "as a map"),
    ],
)
def test_a_format_is_named_as_what_it_is(tmp_path, name, content, kind):
    with pytest.raises(InputError, match=kind):
        read_table(save(tmp_path, content, name), role="test")


def test_an_archive_may_not_unpack_without_end(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "UNPACKED_BYTES", 100_000)
    bomb = b"a,b\n" + b"1,2\n" * 1_000_000
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", bomb)
    for path in (save(tmp_path, gzip.compress(bomb), "a.csv.gz"), tmp_path / "a.zip"):
        with pytest.raises(InputError, match="unpacks to more than"):
            read_table(path, role="test")
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table((tmp_path / "a.zip").rename(tmp_path / "a.xlsx"), role="test")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("tract,a,b\nAlder,570,2,351\nBirch,306,3,148\n", "row 2: 4 cells"),
        ("tract,a,b\n1,570,2,351\n2,306,3,148\n", "row 2: 4 cells"),
        ("tract,a,b\n11,570,2,5\n27,306,3,25\n12,30,1,5\n", "row 2: 4 cells"),
        ("tract,a,b\n1001,Lee, Ohio,5\n1003,Clay, Ohio,7\n", "row 2: 4 cells"),
        (WIDE.replace("Birch", '"Birch').replace("Dale", 'Dale"'), "row 3: a quotation mark"),
        (WIDE.replace("3148", '"3148').replace("1861", '1861"'), "row 3: a quotation mark"),
        (WIDE.replace("Dale", '"Dale'), "row 5: a quotation mark"),
        (WIDE.replace("570,2351", "many,few"), "'many' is not a number"),
    ],
)
def test_text_that_splits_in_two_ways(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        counts(save(tmp_path, content))


@pytest.mark.parametrize(
    "content",
    [
        WIDE.replace("Birch", '"Birch,\nthe hill"'),
        WIDE.replace("Birch", 'Birch 5" gauge'),
        WIDE.replace("\n", "\nName of the tract,Born here,Born abroad\n", 1),
        "Tracts,of the,county\n" + WIDE,
        "Year,2020,2020\n" + WIDE,
    ],
)
def test_text_that_splits_in_one_way(tmp_path, content):
    assert counts(save(tmp_path, content)) == counts(save(tmp_path, WIDE))


def test_short_rows_keep_their_places_in_a_large_file(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_BYTES", 1000)
    lines = [f"{k},x" if k % 97 == 5 else f"{k},x,y" for k in range(3000)]
    table = read_table(save(tmp_path, "\n".join(["Title", "a,b,c", *lines])), role="test")
    assert table.numbers("a").tolist() == list(range(3000))
    assert table.text("c").tolist() == ["" if k % 97 == 5 else "y" for k in range(3000)]
    assert table.where(2999).endswith("row 3002")


PIECES = [
    "a",
    "b",
    "n",
    "Total",
    "1",
    "20",
    "1.234",
    "NA",
    "-9",
    ",",
    ",",
    ";",
    "\t",
    " ",
    '"',
    "\n",
    "\n",
    "\r",
    "#",
    "é",
    "sep=",
]


@settings(max_examples=300)
@given(st.sampled_from(["", "a,b,n\n", "a b n\n"]), st.lists(st.sampled_from(PIECES), max_size=40), st.booleans())
def test_no_text_ends_in_a_traceback(tmp_path, header, pieces, counted):
    path = save(tmp_path, header + "".join(pieces))
    try:
        assert read_population(path, region="a", group="b", count="n" if counted else None).counts.sum() > 0
    except InputError as error:
        assert "t.csv" in str(error)
