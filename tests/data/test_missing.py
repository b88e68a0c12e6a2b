"""One rule says what marks a missing label or a withheld count."""

import logging

import pandas as pd
import pytest

from homophily import InputError
from homophily.data.population import read_population
from homophily.io.table import Table, read_table


def labels(values, missing=None):
    table = Table("a.csv", pd.DataFrame({"a": values}), from_file=True)
    return set(read_table(table, role="test", missing=missing).codes("a", allow_missing=True)[1])


@pytest.mark.parametrize("mark", ["", "NA", ".", ".a", "NULL", "N/A", "#N/A", "-", "†", ":", "-99", "-9", "NaN"])
@pytest.mark.parametrize("others", [["1", "2"], ["white", "black"], ["M", "F"], ["WHITE", "BLACK"], ["1", "2", "3+"]])
def test_marks(mark, others):
    assert labels([*others, mark]) == set(others)


@pytest.mark.parametrize(
    "values",
    [
        ["US", "DE", "NA"],
        ["NA", "EMEA", "APAC"],
        ["A", "-1", "0.5", "NA"],
        ["None", "Catholic"],
        ["+", "-"],
        ["-9", "-3", "4"],
    ],
)
def test_labels_that_only_look_like_marks(values):
    assert labels(values) == set(values)


def test_the_user_decides_what_could_be_a_label():
    values = ["AA", "White", "Hispanic", "NA", "."]
    with pytest.raises(InputError, match="column 'a': 'NA' could be a label"):
        labels(values)
    assert labels(values, "NA") == {"AA", "White", "Hispanic"}
    assert labels(values, []) == {"AA", "White", "Hispanic", "NA"}
    assert labels([1, 2, 9, -99], [9]) == {"1", "2", "-99"}
    assert labels(["a", "Unknown", "b"], "unknown") == {"a", "b"}


def test_a_frame_has_missing_values_of_its_own():
    table = read_table(pd.DataFrame({"words": ["red", "NA", None], "codes": ["1", "NA", "2"]}), role="test")
    assert [table.codes(column, allow_missing=True)[0].tolist() for column in table.columns] == [[1, 0, -1], [0, -1, 1]]


def wide(folder, last):
    (folder / "t.csv").write_text(f"school,a,b\n9,300,0\n10,15,280\n11,{last}\n")
    return folder / "t.csv"


@pytest.mark.parametrize("mark", ["†", "", "NA", "<5", "(X)", "-2", "suppressed"])
def test_a_withheld_count_is_the_user_s_choice(tmp_path, mark, caplog):
    with pytest.raises(InputError, match=r"row 4, column 'b'.*`missing`"):
        read_population(wide(tmp_path, f"70,{mark}"), counts=["a", "b"])
    found = read_population(wide(tmp_path, f"70,{mark}"), counts=["a", "b"], missing=[mark, 0, 9])
    assert found.counts.tolist() == [[300, 0], [15, 280]]
    assert "left out 1 region with missing counts ('11'), and their other counts of 70" in caplog.text


def test_a_region_without_any_count_is_left_out(tmp_path):
    assert read_population(wide(tmp_path, "†,.."), counts=["a", "b"]).regions.tolist() == ["9", "10"]


def test_one_line_accounts_for_the_table(caplog):
    frame = pd.DataFrame({"s": list("aabbb"), "g": ["x", "y", "x", "y", "."], "n": [5, 6, 7, 8, 1000]})
    with caplog.at_level(logging.INFO, "homophily"):
        read_population(frame, group="g", count="n")
    assert caplog.messages == [
        "the population frame: left out 1 row, of 1,000 people, with no label in 'g' ('.').",
        "the population frame: read regions 's', groups 'g', counts 'n'; 5 rows, of which 1 left out; 26 people in "
        "2 regions and 2 groups.",
    ]
