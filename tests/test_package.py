"""The package's public names, and what it loads before one is used."""

import ast
import doctest
import gc
import inspect
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import homophily as hp

HEAVY = {"numpy", "pandas", "pyarrow", "scipy", "jax", "numba", "matplotlib", "xarray", "pydantic"}


@pytest.mark.parametrize("start", [["-c", "import homophily"], ["-m", "homophily", "--help"]])
def test_starting_loads_no_heavy_library(start):
    done = subprocess.run([sys.executable, "-X", "importtime", *start], capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "homophily" in loaded and not loaded & HEAVY


def test_every_name_that_type_checkers_see_exists():
    stub = ast.parse(Path(hp.__file__).with_suffix(".pyi").read_text("utf-8"))
    names = [alias.asname for node in stub.body if isinstance(node, ast.ImportFrom) for alias in node.names]
    assert sorted(names) == sorted(dir(hp))
    assert all(getattr(hp, name).__name__ == name for name in hp.__all__ if name != "plot")


def test_only_the_process_entry_tunes_garbage_collection(cli):
    before = gc.get_threshold(), gc.get_freeze_count()
    assert cli("--version").status == 0 and (gc.get_threshold(), gc.get_freeze_count()) == before
    watch = "import atexit, gc; atexit.register(lambda: print(gc.get_threshold()[0], gc.get_freeze_count() > 0))"
    start = [sys.executable, "-c", f"{watch}; from homophily.cli.main import main; main()", "--version"]
    assert subprocess.run(start, capture_output=True, text=True, check=True).stdout.split()[1:] == ["100000", "True"]


def test_no_two_classes_have_one_name():
    trees = (ast.parse(path.read_text("utf-8")) for path in Path(hp.__file__).parent.rglob("*.py"))
    names = Counter(node.name.lstrip("_") for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("name", [name for name in hp.__all__ if name.islower() and name != "plot"])
def test_public_functions_name_their_options(name):
    kinds = {parameter.kind for parameter in inspect.signature(getattr(hp, name)).parameters.values()}
    assert inspect.Parameter.VAR_KEYWORD not in kinds


@pytest.mark.parametrize("name", [name for name in hp.__all__ if ">>>" in (getattr(hp, name).__doc__ or "")])
def test_the_example_in_a_docstring_runs(name):
    [example] = doctest.DocTestFinder(recurse=False).find(getattr(hp, name))
    assert doctest.DocTestRunner().run(example) == (0, len(example.examples))
