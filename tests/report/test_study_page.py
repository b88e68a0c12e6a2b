import numpy as np
import pytest

from homophily.measures.core.divergence import index
from homophily.study.measurement import Measurement
from homophily.study.storage import write
from homophily.study.study import STUDY_FILE, Study


@pytest.fixture(scope="module")
def study(fit):
    """The one fit's ties as a study of two units, of which one failed."""
    observed, north = fit.observed, fit.observed.lat > 38
    columns = {"region": fit.regions, "lat": observed.lat, "lon": observed.lon, "users": observed.users.sum(axis=1)}
    columns["unit"] = np.where(north, "north", "<south>").astype(object)
    columns["side"] = np.where(observed.lon > -100, "east", "west").astype(object)
    settings = {"sci": {"file": "/data/private/sci.tsv"}, "results": {"areas": ["unit", "side"], "within_group": {}}}
    settings["model"] = {"model": "hybrid", "guards": ["splines"]}
    manifest = {
        "groups": {"group": list(fit.groups("group"))},
        "units": [
            {"unit": "north", "status": "pooled", "steps": {}},
            {"unit": "<south>", "status": "failed", "steps": {}},
        ],
        "limits": ["Ties between <units> are left out."],
        "study": settings,
        **{name: [] for name in ("unidentified", "inputs", "parameters", "unmatched", "usage")},
    }
    return Study(columns, {("group",): Measurement(observed.users, fit.best.ties["group"], {})}, manifest)


def test_a_studys_folder_gives_its_page(study, fit, tmp_path, cli, read):
    write(tmp_path / STUDY_FILE, study.columns, study.measurements, study.manifest)
    assert cli("report", tmp_path).status == 0
    page = read(tmp_path / "report.html")
    total = index(fit.sigma(["group"], "total")).segregation
    assert f"Total segregation is {total:.3f}" in page.sections["findings"]
    assert "Ties between <units> are left out." in page.sections["limits"]
    assert {"The fit of 1 unit failed.", "Guards were switched off."} <= set(page.flagged())
    assert "times a factor for each pair of groups" in page.sections["methods"]
    assert {f"{name}.csv" for name in study.tables()} <= set(page.files)
    assert "<south>" in page.pictures["Social segregation by group, within each unit"]
    assert "between side" in page.pictures["Between and within side"]
    assert "between side" not in page.pictures["Between and within unit"]
    assert "sci.tsv" in page.html and "private" not in page.html
