import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import homophily as hp
from homophily.data.sci.alignment import Unmatched
from homophily.inference.reporting import write_fit
from homophily.inference.stack import Stack


def test_the_page_opens_with_the_estimates_and_their_limits(fit, fit_folder, read):
    page, rows = read(fit_folder / "report.html"), hp.segregation(fit).set_index("kind")
    social, total = rows.loc["social"], rows.loc["total"]
    assert f"is {total.segregation:.3f} (95% interval {total.low:.3f} to {total.high:.3f})" in page.sections["findings"]
    assert f"(social) gives {social.segregation:.3f} ({social.low:.3f} to" in page.sections["findings"]
    for words in ("Placebo level", "Coverage", "Every region matched", "Imputed pairs", "can exceed"):
        assert words in page.sections["limits"]
    assert "Friends per group come from the survey" in page.sections["limits"]
    assert list(page.sections)[:3] == ["header", "findings", "limits"]
    assert "Unified framework for measuring segregation" in page.sections["methods"]
    assert {"Segregation by kind", "Mixing by group, social", "Observed against fitted ties"} <= set(page.pictures)
    assert f"{total.segregation:.3f}" in page.pictures["Segregation by kind"]


def test_without_a_survey_friends_per_group_are_said_to_be_model_implied(paper_fit, tmp_path, read):
    assert "only model-implied" in read(hp.write_report(paper_fit, tmp_path)).sections["limits"]


def test_a_simulated_societys_page_says_so_and_gives_the_truth(fit, society, tmp_path, read):
    truth = society.truth.drop(columns="homophily").rename(columns={"segregation": "truth"})
    truth.loc[truth.kind == "total", "truth"] = 0.987
    write_fit(fit, tmp_path, truth=truth)
    page = read(tmp_path / "report.html")
    assert "A simulated society" in page.sections["header"] and "truth" in page.pictures["Segregation by kind"]
    assert "truth is 0.987 (total)" in page.sections["findings"] and "misses it for total" in page.sections["findings"]
    assert read(hp.write_report(tmp_path)).html == page.html


def test_downloads_are_the_folders_tables(fit_folder, read):
    page = read(fit_folder / "report.html")
    for name in ("segregation.csv", "mixing.csv", "distances.csv"):
        assert page.files[name] == (fit_folder / name).read_bytes()
    local = page.table("local.csv").query("kind == 'total'")
    assert local.segregation @ local.weight == pytest.approx(page.table("segregation.csv").segregation[0])


def test_a_rebuilt_page_is_the_same_and_needs_no_jax_or_pyplot(fit_folder, tmp_path):
    code = (
        "import sys, homophily; homophily.write_report(*sys.argv[1:]); "
        "print([name for name in ('jax', 'numba', 'matplotlib.pyplot') if name in sys.modules])"
    )
    done = subprocess.run([sys.executable, "-c", code, fit_folder, tmp_path], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
    assert (tmp_path / "report.html").read_bytes() == (fit_folder / "report.html").read_bytes()


def test_a_fit_without_a_model_says_why_in_place_of_numbers(tiny_fit, tmp_path, read):
    write_fit(tiny_fit, tmp_path)
    page = read(tmp_path / "report.html")
    assert "By group: not identified." in page.sections["findings"]
    assert "3 regions with 6 pairs cannot separate" in page.sections["findings"]
    assert "Preference alone" not in page.sections["findings"] and "nan" not in page.sections["findings"].split()
    assert page.pictures["Segregation by kind"].count("no estimate") == 3
    assert "Mixing by group, residential" in page.pictures and "Mixing by group, total" not in page.pictures


def test_gaps_and_dropped_guards_are_flagged_and_paths_stay_private(fit, tmp_path, read):
    observed, best = fit.observed, fit.best
    observed = replace(observed, first=observed.first[:-7], second=observed.second[:-7], sci=observed.sci[:-7])
    best = replace(
        best,
        options=replace(best.options, guards=("splines",)),
        diagnostics={**best.diagnostics, "imputed share of ties": 0.125},
        placebos={"group": {}},
        imputed=np.ones(7),
    )
    unmatched = Unmatched(("<i>9</i>",), ("no SCI",), (5000.0,), 0.08)
    gappy = hp.Fit(Stack(observed, (best,), fit.stack.weights), unmatched, {"sci": "/home/someone/private/sci.tsv"})
    page = read(hp.write_report(gappy, tmp_path / "page.html"))
    assert {"No placebos.", "Unmatched regions.", "Imputed pairs.", "Guards were switched off."} <= set(page.flagged())
    assert "lacks 7 pairs" in page.sections["limits"] and "their ties, 12.5% of all" in page.sections["limits"]
    assert "<i>9</i>" in page.sections["limits"] and "i" not in page.tags
    assert "sci.tsv" in page.html and "private" not in page.html


def test_only_an_earlier_fits_own_tables_are_deleted(fit, tiny_fit, tmp_path, read, cli):
    write_fit(fit, tmp_path, by_distance=True)
    written = (tmp_path / "report.html").read_bytes()
    assert "Slopes in distance by group" in read(tmp_path / "report.html").pictures
    assert cli("report", tmp_path).status == 0
    assert (tmp_path / "report.html").read_bytes() == written

    (tmp_path / "sensitivity.csv").write_text("my own\n")
    (tmp_path / "decay_curves.csv").write_text("edited\n")
    write_fit(tiny_fit, tmp_path)
    assert not (tmp_path / "distance_slopes.csv").exists()
    assert (tmp_path / "sensitivity.csv").read_text() == "my own\n"
    assert (tmp_path / "decay_curves.csv").read_text() == "edited\n"


def test_a_page_that_cannot_be_written_leaves_the_folder_alone(fit_folder, tiny_fit, tmp_path):
    folder = shutil.copytree(fit_folder, tmp_path / "out")
    (folder / "report.html").unlink()
    (folder / "report.html").mkdir()
    before = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
    with pytest.raises(hp.InputError, match=r"report\.html"):
        write_fit(tiny_fit, folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()} == before


def test_bad_sources_and_targets_get_one_message(tiny_fit, fit_folder, tmp_path, cli):
    for arguments, words in [
        ([tmp_path], "holds no results"),
        ([tmp_path / "absent"], "no such folder"),
        ([fit_folder / "mixing.csv"], "not a saved fit"),
        ([fit_folder, "--out", fit_folder / "fit.nc"], "must end in .html"),
    ]:
        outcome = cli("report", *arguments)
        assert outcome.status == 2 and words in outcome.err and outcome.err.count("\n") == 1
    with pytest.raises(hp.InputError, match="DataFrame"):
        hp.write_report(pd.DataFrame(), tmp_path)
    with pytest.raises(hp.InputError, match="path"):
        hp.write_report(tiny_fit)
    assert not list(tmp_path.iterdir())


def test_the_users_matplotlib_settings_neither_change_nor_matter(tiny_fit, tmp_path):
    import matplotlib

    plain = hp.write_report(tiny_fit, tmp_path / "plain.html").read_bytes()
    with matplotlib.rc_context({"font.size": 30, "axes.facecolor": "black", "savefig.bbox": "tight"}):
        assert hp.write_report(tiny_fit, tmp_path / "styled.html").read_bytes() == plain
        assert np.isclose(matplotlib.rcParams["font.size"], 30)


def test_a_fits_labels_stay_text(fit, tmp_path, read):
    labels = ["<script>", "=$x_$", 'a"b\x07']
    observed = replace(fit.observed, groups=(np.array(labels, object),))
    page = read(hp.write_report(hp.Fit(replace(fit.stack, observed=observed)), tmp_path))
    assert "script" not in page.tags
    for name in ("Mixing by group, total", "Social distances by group"):
        assert {"<script>", "=$x_$", 'a"b\ufffd'} <= set(page.pictures[name])
    assert set(page.table("distances.csv").ego) == {"<script>", "'=$x_$", labels[2]}
