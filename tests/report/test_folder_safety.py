"""A command replaces what it wrote before, and never an input, a user's file or another command's results."""

import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import homophily as hp
from homophily.inference.reporting import fit_files, write_fit
from homophily.report.folders import observed
from homophily.study import reporting

STUDY = Path(__file__).parents[1] / "study/stored/format-2"
TABLE = "tract,race,n\n1,Māori,10\n1,b,30\n2,Māori,25\n2,b,7\n3,Māori,4\n3,b,19\n"
ROLES = "--region tract --group race --count n"
MODEL = "--shares 0.6,0.4 --homophily 2=0.1 --degree 2=3"
NETWORK = "edges.csv --nodes nodes.csv --group team"
RUNS = {
    "segregation.csv": f"segregation census.csv {ROLES}",
    "decomposition.csv": f"segregation census.csv {ROLES} --within tract",
    "mixing.csv": f"network {NETWORK} --show mixing",
    "cliques.csv": f"cliques {NETWORK}",
    "percolation.csv": f"percolation {MODEL}",
    "edges.csv": f"generate 50 {MODEL}",
    "nodes.parquet": f"generate 50 {MODEL} --parquet",
    "population.csv": f"population census.csv {ROLES}",
    "regions.csv": "simulate --regions 4 --respondents 20",
}


@pytest.fixture
def run(cli, network_files, tmp_path, monkeypatch):
    """Run a line with `--out out`, in a folder that holds a census and a network. Pages are left undrawn."""
    monkeypatch.chdir(tmp_path)
    for module in (observed, reporting):
        monkeypatch.setattr(module, "render", lambda page: f'<meta name="generator" content="homophily 0">{page.title}')
    Path("census.csv").write_text(TABLE, "utf-8")
    shutil.copy(network_files[0], ".")
    shutil.copy(network_files[2], ".")
    Path("out").mkdir()
    return lambda line, out="out": cli(*line.split(), "--out", out)


def contents(folder="out"):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def refused(outcome, *words):
    assert (outcome.status, outcome.out, outcome.err.count("error:")) == (2, "", 1), outcome.err
    assert all(word in outcome.err for word in words), outcome.err


@pytest.mark.parametrize(("name", "line"), RUNS.items())
def test_a_run_can_be_repeated_and_leaves_only_its_results(run, name, line):
    Path("out/notes.txt").write_text("mine")
    assert run(line).status == 0
    names = set(contents())
    assert run(line).status == 0
    assert set(contents()) == names >= {name} and not any(name.startswith(".") for name in names)
    assert Path("out/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(("name", "line"), RUNS.items())
def test_files_without_a_stamp_as_of_release_0_2_or_a_copy_are_replaced_and_not_lost(run, name, line):
    run(line)
    for path in Path("out").iterdir():
        os.utime(path, (1e9, 1e9))
    before = contents()
    assert run(line).status == 0
    assert set(before.values()) <= set(contents().values())


@pytest.mark.parametrize(
    ("name", "line"),
    [*RUNS.items(), ("report.html", f"network {NETWORK}"), ("report.json", f"cliques {NETWORK}"), ("fit.nc", "demo")],
)
def test_a_users_file_is_refused_before_anything_is_read(run, name, line):
    Path("out", name).write_text("a,b\n1,2\n")
    Path("census.csv").unlink()
    Path("edges.csv").unlink()
    refused(run(line), str(Path("out", name)), "would be overwritten")
    assert contents() == {name: b"a,b\n1,2\n"}


@pytest.mark.parametrize(
    ("line", "files"),
    [
        (RUNS["edges.csv"], {"edges.csv": "source,target\n0,1\n", "nodes.csv": "id,group\n0,a\n1,b\n"}),
        (RUNS["population.csv"], {"population.csv": "region,race,count\n1,a,5\n"}),
        (RUNS["regions.csv"], {"regions.csv": "region,lat,lon,area_km2\n1,2,3,4\n"}),
    ],
)
def test_a_users_data_in_the_layout_of_our_own_are_not_taken_for_ours(run, line, files):
    for name, text in files.items():
        Path("out", name).write_bytes(text.encode())
    refused(run(line), "would be overwritten")
    assert contents() == {name: text.encode() for name, text in files.items()}


@pytest.mark.parametrize("name", ["segregation.csv", "mixing.csv"])
def test_each_edit_of_a_result_is_kept(run, name):
    path, edits = Path("out", name), []
    run(RUNS[name])
    for remark in (b"first\n", b"second\n"):
        edits.append(path.read_bytes() + remark)
        path.write_bytes(edits[-1])
        outcome = run(RUNS[name])
        assert outcome.status == 0 and f"earlier-{len(edits)}" in outcome.err
    assert [Path(f"out/earlier-{number}", name).read_bytes() for number in (1, 2)] == edits
    path.write_text("something else")
    refused(run(RUNS[name]), name)


@pytest.mark.parametrize(
    "way", ["out/population.csv", "out/../out/population.csv", "out/*.csv", "soft", "hard", "toml"]
)
def test_an_input_is_never_replaced_even_if_the_command_wrote_it(run, way):
    run(RUNS["population.csv"])
    before, line = contents(), f"population {way} --region region --group race --count count"
    Path("soft").symlink_to("out/population.csv")
    Path("hard").hardlink_to("out/population.csv")
    if way == "toml":
        table = 'file = "out/population.csv"\nvariables = ["race"]\ncount = "count"'
        Path("p.toml").write_text(f'[variables]\nrace = ["Māori", "b"]\n[[margins]]\n{table}\n', "utf-8")
        line = "population p.toml"
    refused(run(line), "would overwrite the input")
    assert contents() == before


def test_files_that_only_an_earlier_run_wrote_are_deleted_unless_edited_or_read(run):
    run(RUNS["edges.csv"])
    assert "Deleted edges.csv, nodes.csv" in run(RUNS["nodes.parquet"]).err
    assert set(contents()) == {"edges.parquet", "nodes.parquet"}
    run(RUNS["population.csv"], "people")
    assert (
        run("population people/population.csv --region region --group race --count count --parquet", "people").status
        == 0
    )
    assert set(contents("people")) == {"population.csv", "population.parquet"}
    run(RUNS["edges.csv"])
    Path("out/edges.csv").write_text("edited")
    run(RUNS["nodes.parquet"])
    assert set(contents()) == {"edges.parquet", "nodes.parquet", "edges.csv"}


def test_tables_that_were_each_asked_for_by_name_share_a_folder(run):
    for line in (f"network {NETWORK}", RUNS["mixing.csv"], RUNS["cliques.csv"], f"network {NETWORK} --unnormalised"):
        assert run(line).status == 0
    assert set(contents()) == {"segregation.csv", "mixing.csv", "cliques.csv", "report.html", "report.json"}
    refused(run(RUNS["segregation.csv"]), "result of `homophily network`")


def test_the_folder_of_a_fit_takes_no_report_of_another_kind(run, fit_folder):
    shutil.copytree(fit_folder, "fit")
    assert set(contents("fit")) == set(fit_files())
    for line in (RUNS["cliques.csv"], f"network {NETWORK}", "segregation fit"):
        refused(run(line, "fit"), "`homophily infer`")
    with pytest.raises(hp.InputError, match="`homophily infer`"):
        reporting.write_study(hp.load_study(STUDY), Path("fit"))
    assert contents("fit") == contents(fit_folder)
    assert run("segregation fit --show local", "fit").status == 0


def test_a_folder_that_release_0_2_mixed_never_answers_with_the_older_run(run, cli, fit_folder):
    run(f"network {NETWORK}")
    shutil.copy(fit_folder / "fit.nc", "out")
    shutil.copy(STUDY / "study.nc", "out")
    for use in (hp.load, hp.load_study, hp.load("out/fit.nc").save):
        with pytest.raises(hp.InputError, match=r"`homophily network`.*\.nc"):
            use("out")
    refused(cli("segregation", "out"), "`homophily network`")
    Path("out/segregation.csv").unlink()
    refused(cli("report", "out"), "`homophily network`")


def test_a_fit_saved_over_another_is_not_reported_with_the_others_truth(tiny_fit, society, tmp_path):
    write_fit(tiny_fit, tmp_path, truth=society.truth.rename(columns={"segregation": "truth"}))
    assert "simulated society" in (tmp_path / "report.html").read_text("utf-8")
    hp.Fit(tiny_fit.stack).save(tmp_path)
    assert "simulated society" not in hp.write_report(tmp_path).read_text("utf-8")


def test_python_replaces_only_its_own_kind_of_file(tiny_fit, society, tmp_path):
    saves = {"fit.nc": tiny_fit.save, "sci.tsv": society.save, "report.html": lambda at: hp.write_report(tiny_fit, at)}
    for name, save in saves.items():
        (tmp_path / name).write_text("mine")
        with pytest.raises(hp.InputError, match=f"{name} would be overwritten"):
            save(tmp_path)
        assert contents(tmp_path) == {name: b"mine"}
        (tmp_path / name).unlink()


def test_a_script_that_saves_a_society_and_adds_a_column_can_be_run_again(society, tmp_path):
    for _ in range(3):
        society.save(tmp_path)
        society.regions.assign(state="North").to_csv(tmp_path / "regions.csv", index=False)
    assert "state" in pd.read_csv(tmp_path / "earlier-1/regions.csv") and not (tmp_path / "earlier-2").exists()


def test_destinations_that_cannot_be_written_are_named(run):
    line = RUNS["segregation.csv"]
    refused(run(line, "census.csv/a/b"), str(Path("census.csv/a/b")), "census.csv is a file")
    run(line)
    Path("out/segregation.csv").chmod(0o444)
    refused(run(line), "segregation.csv: it is read-only")
    refused(run("segregation absent.csv", "new/folder"), "absent.csv")
    assert not Path("new").exists()


def command(line, before="", **options):
    code = f"{before}\nfrom homophily.cli.main import main\nmain()"
    return subprocess.run([sys.executable, "-c", code, *line.split()], stderr=subprocess.PIPE, **options)


def test_redirected_output_is_utf8(run):
    line, legacy = f"segregation census.csv {ROLES} --show mixing", os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Māori".encode() in command(line, stdout=subprocess.PIPE, env=legacy).stdout
    assert "Tāmaki".encode() in command("report Tāmaki", env=legacy).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="It takes Linux's limit on the size of a file.")
def test_a_full_disk_is_reported_under_the_users_path_and_loses_nothing(run):
    run(RUNS["edges.csv"])
    before, limit = contents(), "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))"
    done = command(f"generate 100000 {MODEL} --out out", limit)
    assert (done.returncode, done.stderr) == (2, b"error: Cannot write out/edges.csv: file too large.\n")
    assert contents() == before and len(os.listdir("out")) == 2
    with open("/dev/full", "w") as full:
        done = command(RUNS["segregation.csv"], stdout=full)
    assert done.returncode == 2 and done.stderr.endswith(b"standard output: No space left on device.\n")


@pytest.mark.parametrize(
    "allocate", [np.empty, pa.allocate_buffer, lambda size: import_module("jax.numpy").zeros(size).block_until_ready()]
)
def test_running_out_of_memory_gets_one_message(cli, monkeypatch, allocate):
    monkeypatch.setattr("homophily.inference.compare.compare", lambda *_, **__: allocate(2**48))
    refused(cli("compare", "a", "b"), "Out of memory")
