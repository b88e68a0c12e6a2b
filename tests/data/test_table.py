"""Files as people save them give the clean file's table, or a message that names the cause."""

import gzip
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homophily import InputError
from homophily.data.ids import match_ids, read_ids
from homophily.io.table import read_table

CLEAN = 'tract,name,count\n01001,Doña Ana,1234.5\n01003,"Lee, North",7\n01005,Zoë,20000\n'
TABBED = "tract\tname\tcount\n01001\tDoña Ana\t1234.5\n01003\tLee, North\t7\n01005\tZoë\t20000\n"
SAVED = {
    "clean": CLEAN,
    "tabs": TABBED,
    "pipes": TABBED.replace("\t", "|"),
    "semicolons and decimal commas": TABBED.replace("\t", ";").replace("1234.5", "1234,5"),
    "thousands points": TABBED.replace("\t", ";").replace("1234.5", "1.234,5").replace("20000", "20.000"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"').replace("20000", '"20,000"'),
    "thousands spaces": CLEAN.replace("1234.5", "1\u00a0234.5").replace("20000", "20 000"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": TABBED.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "title": "People by tract\n\n" + CLEAN,
    "title with separators": "People by tract,,\n,,\n" + CLEAN,
    "title in two lines": '"People\nby tract",,\n' + CLEAN,
    "export details": "Exported,2024-01-31\nFilter: none\n\n" + CLEAN,
    "title as wide as the table": "People by tract, by name, 2020\n" + CLEAN,
    "footnote with commas": CLEAN + "Source: census, table 5, by tract, 2020\n",
    "spanning names": "Place,,Size\n" + CLEAN,
    "comments": "# made by a script, today\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "sep line": "sep=;\n" + TABBED.replace("\t", ";"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "footnote": CLEAN + "\nSource: the census\n",
    "repeated header": CLEAN.replace("01005", "tract,name,count\n01005"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "padding": CLEAN.replace("tract,name,count", " Tract , NAME,Count ")
    .replace(',"Lee', ', "Lee')
    .replace(",7", ", 7 "),
    "ids as formulas": CLEAN.replace("01001", '"=""01001"""'),
    "row names from R": "tract,name,count\n" + "".join(f"{k},{row}\n" for k, row in enumerate(CLEAN.splitlines()[1:])),
}


def saved(tmp_path, content, name="table.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / name, role="test")


def assert_clean(table):
    assert list(table.text("tract")) == ["01001", "01003", "01005"]
    assert list(table.text("name")) == ["Doña Ana", "Lee, North", "Zoë"]
    assert list(table.numbers("count")) == [1234.5, 7, 20000]
    assert table.id_column() == table.column("tract")


@pytest.mark.parametrize("way", SAVED)
def test_ways_of_saving(tmp_path, way):
    assert_clean(saved(tmp_path, SAVED[way]))


def test_containers_and_frames(tmp_path):
    frame = pd.DataFrame({"tract": ["01001", "01003", "01005"], "name": ["Doña Ana", "Lee, North", "Zoë"]})
    frame["count"] = [1234.5, 7, 20000]
    frame.to_excel(tmp_path / "a.XLSX", index=False, startrow=2, startcol=1, engine="openpyxl")
    frame.set_index("tract").to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.json", orient="records")
    frame.to_csv(tmp_path / "it's [1].csv.gz")
    frame[:1].to_csv(tmp_path / "part0.csv", index=False)
    frame[1:].rename(columns=str.upper).iloc[:, ::-1].to_csv(tmp_path / "part1.csv", index=False)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("data/a.csv", CLEAN)
        archive.writestr("__MACOSX/data/._a.csv", "\0")
        archive.writestr("README.txt", "About these data")
    files = [tmp_path / name for name in ("a.XLSX", "a.parquet", "a.json", "it's [1].csv.gz", "part*.csv", "a.zip")]
    for source in [*files, frame, frame.set_index("tract"), pl.from_pandas(frame), pa.table(frame), dict(frame)]:
        assert_clean(read_table(source, role="test"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,n\nx,1\n\ny,many\n", r"table.csv, row 4, column 'n': 'many' is not a number"),
        ("Title\na,n\nx,1\ny,-2\n", r"row 4, column 'n': '-2' is negative"),
        ("a,n\nx,1\ny,\n", r"row 3, column 'n': the cell is empty"),
        ("a,n\nx,1\ny,inf\n", "not a finite number"),
        ("a;n\nx;1.234\ny;5\n", "'1.234' could have a decimal mark or a thousands separator"),
        ("a\tn\nx\t1.234\ny\t5\n", "'1.234' could have a decimal mark or a thousands separator"),
        ("a;n\nx;1.5\ny;2.5\nz;2,5\n", "row 4, column 'n': '2,5' has another decimal mark"),
        ("a,n\nx,1\ny,1,234\nz,2\n", "row 3: 3 cells where the table has 2 columns"),
        ('a,n\nx,1\n"y,2\nz,3\n', "row 3: a quotation mark is opened and not closed"),
        ("a,m\nx,1\n", "has no column 'n'. Its columns are 'a', 'm'"),
        ("a,n,n\nx,1,2\n", "two columns named 'n'"),
        ("a,n\n", "has no rows"),
        ("", "is empty"),
        (gzip.compress(b"a,n\n", mtime=0), "table.csv"),
    ],
)
def test_bad_files_are_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        saved(tmp_path, content).numbers("n", minimum=0)


@pytest.mark.parametrize("name", ["a.csv.gz", "a.xlsx", "a.parquet", "a.zip", "a.json"])
def test_damaged_files(tmp_path, name):
    with pytest.raises(InputError, match=name):
        saved(tmp_path, gzip.compress(CLEAN.encode())[:-9], name)


def test_absent_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_table(tmp_path / "none*.csv", role="test")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path, role="test")


def test_utf8_is_preferred_to_windows_text(tmp_path):
    assert saved(tmp_path, "a,n\nx,\u22121.5\n").numbers("n")[0] == -1.5


@given(st.text(alphabet='ab1 ,;."\t\n#-=', max_size=60), st.sampled_from([True, False, None]))
def test_no_text_ends_in_a_traceback(tmp_path, text, header):
    (tmp_path / "any.csv").write_text(text)
    try:
        table = read_table(tmp_path / "any.csv", role="test", header=header)
        assert all(len(table.text(column)) == len(table) for column in table.columns)
    except InputError as error:
        assert "any.csv" in str(error)


def test_labels():
    def coded(values):
        codes, labels = read_table(pd.DataFrame({"a": values}), role="test").codes("a", allow_missing=True)
        return codes.tolist(), labels.tolist()

    assert coded(["A", -1, 0.5, "NA", None]) == ([2, 0, 1, 3, -1], ["-1", "0.5", "A", "NA"])
    assert coded([" white", "White", "white ", "", "#N/A"]) == ([0, 0, 0, -1, -1], ["white"])
    assert coded(["zone 10", "zone 2"])[1] == ["zone 2", "zone 10"]
    assert coded([10.0, 2.0, np.nan, -3.5]) == ([2, 1, -1, 0], ["-3.5", "2", "10"])
    assert coded(["10", "9.0", "9"]) == ([1, 0, 0], ["9", "10"])
    assert coded(pd.Categorical(["high", "low"], ["low", "mid", "high"], ordered=True)) == ([1, 0], ["low", "high"])
    assert coded([None, None]) == ([-1, -1], [])


def test_matching_ids():
    names = ("one.csv", "two.csv")
    wanted = ["01001", "1003.0", 1005.0, "0500000US01007", "1,009", "de1", "7"]
    assert match_ids(wanted, ["DE1", "1009", "1007", "01005", "01003", "1001"], names=names).tolist() == [
        5,
        4,
        3,
        2,
        1,
        0,
        -1,
    ]
    assert match_ids(["1", "01"], ["01", "1"], names=names).tolist() == [1, 0]
    with pytest.raises(InputError, match=r"'1' of one.csv could be any of '01', '001' in two.csv"):
        match_ids(["1"], ["01", "001"], names=names)
    with pytest.raises(InputError, match=r"'01001', '1001' of one.csv could both be '1001'"):
        match_ids(["01001", "1001"], ["1001"], names=names)


def test_rounded_ids_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"'6.06E\+09' is an id that a spreadsheet has rounded"):
        read_ids(saved(tmp_path, "tract,n\n6.06E+09,1\n"), "tract")


def test_census_exports(shared, caplog):
    folder = shared / "census" / "as_published"
    table = read_table(folder / "DECENNIALDHC2020.P9-Data.csv", role="test")
    assert (len(table), table.text("GEO_ID")[0], table.numbers("P9_001N").sum()) == (87, "27001", 5_706_494)
    assert table.descriptions["P9_002N"] == "!!Total:!!Hispanic or Latino"
    counties = read_table(folder / "ACSST5Y2019.S1901-Data.csv.gz", role="test")
    assert {len(id) for id in counties.text("GEO_ID")} == {5}
    assert "0400000US36" in caplog.text
    reply = read_table(folder / "census_api_acs5_first5.json", role="test")
    assert reply.text(reply.id_column())[0] == "42101000101"


def test_json_must_be_a_table(tmp_path):
    with pytest.raises(InputError, match="list of rows"):
        saved(tmp_path, json.dumps({"error": "no key"}), "a.json")


def test_a_value_after_the_trailing_separator_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("tract,count,\n" + "".join(f"{n},5,\n" for n in range(300)) + "300,1,234\n")
    with pytest.raises(InputError, match="row 302: 3 cells"):
        read_table(tmp_path / "t.csv", role="population")


@pytest.mark.parametrize("last", ["04", "03", "00", "4", "4 ", "4a", "040", "", None])
def test_ids_that_rise_are_coded_as_any_others(last):
    ids = pd.Series(["01", "02", "03", last], dtype="string[pyarrow]")
    quick, slow = (read_table(pd.DataFrame({"id": each}), role="regions") for each in (ids, ids.astype(object)))
    for found, expected in zip(*(table.codes("id", allow_missing=True) for table in (quick, slow)), strict=True):
        assert found.tolist() == expected.tolist()
