"""The folder of a study: what a release stored must open, and writing one harms nothing that is there.

Each folder in `stored` is part of what the release of that format wrote for a made-up country. Never regenerate one.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import homophily as hp
from homophily.study import reporting
from homophily.study.steps import Steps
from homophily.study.storage import FORMAT

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def study():
    return hp.load_study(STORED / "format-1")


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_study_opens_with_the_numbers_it_was_saved_with(version):
    stored = STORED / f"format-{version}"
    study, files = hp.load_study(stored), list(stored.glob("*.csv"))
    assert study.limits() == json.loads((stored / "manifest.json").read_text())["limits"]
    assert stored / "segregation.csv" in files
    for file in files:
        expected = pd.read_csv(file).select_dtypes("number").dropna(axis=1, how="all")
        found = study.tables()[file.stem][expected.columns].astype(float)
        pd.testing.assert_frame_equal(found, expected.astype(float), rtol=1e-5, atol=1e-7, obj=file.name)


def test_a_study_of_format_1_is_described_by_the_guards_that_it_had(study):
    described = reporting.describe_study(study)
    assert "anchoring" in described.method and not described.placebos_are_lower_ends
    assert "affinity" not in described.settings["model.guards"]


def test_only_an_earlier_studys_own_unchanged_tables_are_deleted(study, tmp_path, monkeypatch):
    monkeypatch.setattr(reporting, "render", lambda _: "")
    (tmp_path / "usage.csv").write_text("mine")
    reporting.write_study(study, tmp_path)
    assert (tmp_path / "parameters.csv").exists()
    (tmp_path / "decomposition.csv").write_text("edited")
    bare = {"parameters": [], "study": {"results": {"areas": [], "within_group": {}}}}
    reporting.write_study(replace(study, manifest=study.manifest | bare), tmp_path)
    assert not (tmp_path / "parameters.csv").exists()
    assert [(tmp_path / name).read_text() for name in ("usage.csv", "decomposition.csv")] == ["mine", "edited"]


def test_a_page_that_fails_leaves_the_folder_as_it_was(study, tmp_path, monkeypatch):
    (tmp_path / "segregation.csv").write_text("earlier")
    monkeypatch.setattr(reporting, "render", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        reporting.write_study(study, tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"segregation.csv": "earlier"}


def test_the_page_is_rebuilt_as_the_study_wrote_it(study, tmp_path):
    reporting.write_study(study, tmp_path)
    assert hp.write_report(tmp_path, tmp_path / "again.html").read_bytes() == (tmp_path / "report.html").read_bytes()


def test_a_study_whose_tail_is_zeros_is_refused_until_it_is_written_again(study, tmp_path, monkeypatch):
    monkeypatch.setattr(reporting, "render", lambda _: "")
    reporting.write_study(study, tmp_path)
    (tmp_path / "study.nc").write_bytes((tmp_path / "study.nc").read_bytes()[:-2000] + bytes(2000))
    with pytest.raises(hp.InputError, match=r"study\.nc.*damaged"):
        hp.load_study(tmp_path)
    reporting.write_study(study, tmp_path)
    pd.testing.assert_frame_equal(hp.segregation(hp.load_study(tmp_path)), hp.segregation(study))


def test_a_step_with_any_flipped_byte_is_computed_again(tmp_path):
    def reused():
        steps = Steps(tmp_path, submit=None)
        assert steps.here("count", (), lambda: {"values": np.arange(9)})["values"].tolist() == list(range(9))
        return steps.reused

    assert (reused(), reused()) == (0, 1)
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for at in range(0, len(whole), 7):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert not reused()
