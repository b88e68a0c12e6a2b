"""Compiled code is cached wherever the package is installed, and threads return their work in order."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import homophily as hp
from homophily.support.threads import in_threads, thread_count

KERNEL = """
import numpy as np
import homophily.measures.core.transport_solver as solver
[cost] = solver.least_costs(np.array([[1.0, 0.0]]), np.array([[0.0, 1.0]]), 2 - 2 * np.eye(2))
print(cost, sum(solver.least_costs.stats.cache_hits.values()), solver.__file__)
"""


@pytest.fixture
def in_a_read_only_install(tmp_path):
    """Runs a kernel in a new process with a given home folder, and says whether it came from the cache."""
    package = tmp_path / "site" / "homophily"
    shutil.copytree(Path(hp.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not stop root, but a file in place of the cache's folder stops everyone.
    (package / "measures" / "core" / "__pycache__").touch()

    def run(home):
        kept = {name: value for name, value in os.environ.items() if name not in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
        env = kept | {"PYTHONPATH": str(package.parent), "HOME": str(home)}
        done = subprocess.run([sys.executable, "-c", KERNEL], env=env, capture_output=True, text=True, check=True)
        cost, hits, file = done.stdout.strip().split(maxsplit=2)
        assert cost == "2.0" and Path(file).is_relative_to(package)
        return hits == "1"

    return run


def test_a_read_only_install_caches_in_the_home_folder(in_a_read_only_install, tmp_path):
    assert [in_a_read_only_install(tmp_path / "home") for _ in range(2)] == [False, True]


def test_kernels_run_where_no_folder_is_writable(in_a_read_only_install, tmp_path):
    (tmp_path / "file").touch()
    assert not in_a_read_only_install(tmp_path / "file")


@pytest.mark.parametrize("threads", ["1", "3"])
def test_threads_keep_the_order_and_stop_soon_after_an_error(monkeypatch, threads):
    monkeypatch.setenv("HOMOPHILY_THREADS", threads)
    assert in_threads(abs, range(0, -50, -1)) == list(range(50))
    assert in_threads(abs, []) == []
    items = iter(range(1000))
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda item: 1 / item, items)
    assert next(items) < 10


def test_a_bad_number_of_threads_is_named(monkeypatch):
    monkeypatch.setenv("HOMOPHILY_THREADS", "many")
    with pytest.raises(hp.InputError, match=r"HOMOPHILY_THREADS .* 'many'"):
        thread_count()
