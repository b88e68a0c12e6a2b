"""Results are written whole, at full precision, and with text that stays text."""

import csv
import io
import json
import os
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homophily import InputError
from homophily.cli.output import emit
from homophily.io.output import csv_text, write_csv, write_table
from homophily.io.staging import atomic_file, write_files
from homophily.io.table import read_table

LABELS = ["=1+1", "@x", "+a", "-1+1", "-1", "-0.5", 'a"b', "a,b", "a;b", "<script>", "$x_$", "NA", "01001", "# 1", "é"]
FRAME = pd.DataFrame({"=label": LABELS, "value": -np.arange(len(LABELS)) / 7})


def test_formulas_are_guarded_and_numbers_are_not():
    rows = list(csv.reader(io.StringIO(csv_text(FRAME))))
    assert [row[0] for row in rows] == ["'=label", "'=1+1", "'@x", "'+a", "'-1+1", *LABELS[4:]]
    assert [float(row[1]) for row in rows[1:]] == FRAME["value"].tolist()


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".csv.gz", ".json", ".parquet"])
def test_our_reader_gets_the_same_back(tmp_path, suffix):
    write_table(FRAME, tmp_path / f"out{suffix}")
    table = read_table(tmp_path / f"out{suffix}", role="test")
    assert (table.text("=label").tolist(), table.numbers("value").tolist()) == (LABELS, FRAME["value"].tolist())


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([1.125, 2.0]), min_size=1))
def test_floats_are_exact(tmp_path, values):
    write_csv(pd.DataFrame({"id": "a", "value": values}), tmp_path / "out.csv")
    assert read_table(tmp_path / "out.csv", role="test").numbers("value").tolist() == values
    assert pd.read_csv(tmp_path / "out.csv")["value"].dtype == float


@pytest.mark.parametrize("dtype", ["float64", "Float64", "double[pyarrow]", "float[pyarrow]"])
def test_floats_of_any_backend_are_written_alike(dtype):
    frame = pd.DataFrame({"whole": [2.0, None], "part": [0.5, np.inf], "none": [None, None]}, dtype=dtype)
    assert csv_text(frame) == "whole,part,none\n2.0,0.5,\n,inf,\n"
    assert csv_text(frame.assign(text="a,b")).splitlines()[1] == '"2.0",0.5,,"a,b"'


def test_a_failure_leaves_earlier_files_alone(tmp_path, monkeypatch):
    def contents():
        return {path.name: path.read_text() for path in tmp_path.iterdir()}

    def new(path):
        path.write_text("new")

    def replace(source, target, real=os.replace):
        if target == tmp_path / "c":
            raise OSError("disk full")
        real(source, target)

    (tmp_path / "a").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic_file(tmp_path / "a") as path:
        path.write_text(f"{new(path)}{1 / 0}")
    with pytest.raises(ZeroDivisionError):
        write_files(tmp_path, {"a": new, "b": lambda path: 1 / 0})
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(InputError, match=re.escape(f"{tmp_path / 'c'}: disk full")):
        write_files(tmp_path, {"a": new, "b": new, "c": new})
    assert contents() == {"a": "old"}
    write_files(tmp_path, {"a": new, "b": new})
    assert contents() == {"a": "new", "b": "new"}


def test_earlier_files_outlive_a_failure_to_put_them_back(tmp_path, monkeypatch):
    def replace(source, target, real=os.replace):
        if target.parent == tmp_path:
            raise OSError("the disk is gone")
        real(source, target)

    (tmp_path / "a").write_text("old")
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(InputError, match="the disk is gone"):
        write_files(tmp_path, dict.fromkeys("ab", lambda path: path.write_text("new")))
    assert [path.read_text() for path in tmp_path.glob("*/a")] == ["old"]


def test_bad_destinations(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="a file, not a folder"):
        write_files(tmp_path / "file", {})
    with pytest.raises(InputError, match="which format"):
        write_table(FRAME, tmp_path / "out.doc")


def test_printing(capsys):
    frame = pd.DataFrame({"name": ["a\x1b[2J", None], "n": [1, 20], "x": [1 / 3, np.nan], "ok": [True, False]})
    emit(frame, "json")
    assert json.loads(capsys.readouterr().out) == [
        {"name": "a\x1b[2J", "n": 1, "x": 1 / 3, "ok": True},
        {"name": None, "n": 20, "x": None, "ok": False},
    ]
    emit(frame, "table")
    assert capsys.readouterr().out.splitlines() == [
        "name       n         x  ok",
        "a\\x1b[2J   1  0.333333  True",
        "          20            False",
    ]
    emit(frame[:0], "csv")
    assert capsys.readouterr().out == "name,n,x,ok\n"
