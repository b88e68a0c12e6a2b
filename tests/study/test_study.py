"""Whole studies by the geo paper's method, with real fits, mostly of one small shape so that JAX compiles once."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
import time
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from study.worlds import ECOLOGICAL, edit, write_country

import homophily as hp
from homophily.study import runner
from homophily.support.errors import InputError

TILTS, SIZE = [-2.5, 0, 2.5], 60


@pytest.fixture(scope="module")
def country(tmp_path_factory, warm):
    """The study file, the truth, the folder of results and the study."""
    folder = tmp_path_factory.mktemp("country")
    file, truth = write_country(
        folder / "in", TILTS, 0.45, 0, size=SIZE, study=ECOLOGICAL + 'areas = ["urban", ["state", "urban"]]'
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "open_executor", lambda *_: nullcontext(warm))
        return file, truth, folder / "out", hp.run_study(file, out=folder / "out")


def indices(study):
    return study.tables()["segregation"].set_index("kind")


def assert_same_results(folder, other):
    for table in other.glob("*.csv"):
        assert (folder / table.name).read_text() == table.read_text(), table.name


def test_the_whole_recovers_the_truth_with_ties_between_units(tmp_path, shared_worker):
    # With 60 regions a state, the noise of `social` is a quarter of its value, which would hide a fault.
    file, truth = write_country(tmp_path / "in", TILTS, 0.45, 0, size=150, study=ECOLOGICAL.replace("= 20", "= 100"))
    study = hp.run_study(file, out=tmp_path / "out")
    found = indices(study).loc[truth.index]
    assert ((found["segregation"] / truth - 1).abs() < [0.1, 0.2, 0.05, 1e-9]).all()
    assert ((found["low"] <= truth) & (truth <= found["high"]))[["social", "geographical"]].all()
    assert 0 < found.loc["social", "low"] < 0.9 * found.loc["social", "segregation"]
    assert any("of the ties are between units" in sentence for sentence in study.limits())


def test_ties_are_symmetric_and_each_region_has_those_of_the_sci(country):
    file, _, _, study = country
    sci, people = pd.read_csv(file.parent / "sci.csv"), study.tables()["regions"].set_index("region")["users"]
    ego, alter = (people[sci[end]].to_numpy() for end in ("user_loc", "fr_loc"))
    ends = (sci["scaled_sci"] * ego * (alter - (sci["user_loc"] == sci["fr_loc"]))).groupby(sci["user_loc"]).sum()
    total = study.sigma(["race"], "total")
    np.testing.assert_allclose(total.ego.sum(axis=1), (ends / ends.sum())[study.regions], rtol=1e-4)
    assert total.density * study.headcount() == pytest.approx(350)
    for kind in ("total", "social", "geographical"):
        mixing = study.sigma(["race"], kind).mixing()
        np.testing.assert_allclose(mixing, mixing.T, rtol=1e-4)


def test_the_folder_holds_the_study_and_what_it_was_made_of(country, tmp_path):
    file, _, out, study = country
    loaded, tables = hp.load_study(out), study.tables()
    assert loaded.limits() == study.limits() and list(loaded.tables()) == list(tables)
    for name, frame in loaded.tables().items():
        pd.testing.assert_frame_equal(frame, tables[name])
        assert len(pd.read_csv(out / f"{name}.csv")) == len(frame)
    manifest = json.loads((out / "manifest.json").read_text())
    digests = {entry["file"]: entry["sha256"] for entry in manifest["inputs"]}
    assert digests[str(file.parent / "sci.csv")] == hashlib.sha256((file.parent / "sci.csv").read_bytes()).hexdigest()
    assert (manifest["seed"], manifest["versions"]["homophily"]) == (0, hp.__version__)
    assert (out / "report.html").read_text().count("between units")

    parts = tables["decomposition"].query("kind == 'total' and part == ''")[:3]
    assert parts["contribution"].iloc[1:].sum() == pytest.approx(indices(study).loc["total", "segregation"])
    own = hp.segregation(
        pd.read_csv(file.parent / "population.csv")[: 2 * SIZE], region="region", group="race", count="count"
    )
    [within] = tables["units"].query("unit == 'S0' and kind == 'residential'")["segregation"]
    assert within == pytest.approx(own["segregation"][0])

    (tmp_path / "study.nc").write_bytes((out / "study.nc").read_bytes()[:999])
    with pytest.raises(InputError, match="damaged"):
        hp.load_study(tmp_path)


def test_very_different_units_without_homophily_have_no_social_segregation(tmp_path, shared_worker):
    study = ECOLOGICAL + "placebos = 1"
    file, _ = write_country(tmp_path / "in", [-2.5, 1, -1, 2.5], 0, 0, size=SIZE, between=False, study=study)
    study = hp.run_study(file, out=tmp_path / "out")
    found = indices(study)
    assert found.loc["social", "segregation"] < 0.005 and found.loc["residential", "segregation"] > 0.3
    assert found.loc["social", "placebo_shuffled"] < 0.05
    assert any("within units only" in sentence for sentence in study.limits())


def test_a_failed_unit_is_still_counted_and_named(country, tmp_path, shared_worker, cli):
    file = shutil.copytree(country[0].parent, tmp_path / "in") / "study.toml"
    edit(file.parent / "sci.csv", lambda t: t[(t["user_loc"] != t["fr_loc"]) | (t["user_loc"] < f"R{2 * SIZE:04}")])
    shutil.copytree(country[2], tmp_path / "out")
    outcome = cli("study", file, "--out", tmp_path / "out")
    assert outcome.status == 3 and "The fit of 'S2' failed" in outcome.out and "Reused 2 finished steps" in outcome.err
    study = hp.load_study(tmp_path / "out")
    assert study.failed() == ["S2"] and any("no row of a region with itself" in line for line in study.limits())
    assert (study.sigma(["race"], "total").ego.sum(axis=1) > 0).sum() == 3 * SIZE


def test_a_killed_study_resumes_to_the_same_numbers(country, tmp_path, shared_worker):
    file, _, undisturbed, _ = country
    command = [sys.executable, "-m", "homophily", "study", file, "--out", tmp_path, "--workers", "1"]
    with subprocess.Popen(command) as process:
        while not list(tmp_path.glob("steps/refit-*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "segregation.csv").exists()
    hp.run_study(file, out=tmp_path)
    assert_same_results(tmp_path, undisturbed)


def test_a_study_that_loses_a_dask_worker_has_the_same_numbers(country, tmp_path):
    import psutil
    from distributed import Client, LocalCluster

    file, _, undisturbed, _ = country
    hidden = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "silence_logs": 50}
    lost, scheduler = [], {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, scheduler_kwargs=scheduler, **hidden) as cluster, Client(cluster) as client:
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, *options]
        workers = [subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL)]

        def lose_one_midway():
            while not (psutil.Process(workers[0].pid).children() and any(client.processing().values())):
                time.sleep(0.05)
            workers[0].kill()
            lost.append(not list(tmp_path.glob("steps/refit-*")))
            workers.append(subprocess.Popen(workers[0].args, stderr=subprocess.DEVNULL))

        threading.Thread(target=lose_one_midway, daemon=True).start()
        try:
            study = hp.run_study(file, out=tmp_path, scheduler=cluster.scheduler_address)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert lost == [True] and not study.failed()
    assert_same_results(tmp_path, undisturbed)
