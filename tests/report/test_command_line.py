import shlex
import sys
from importlib import import_module
from inspect import signature

import pandas as pd
import pytest

from homophily.cli.main import COMMANDS
from homophily.cli.output import emit


def test_the_list_of_commands_cuts_no_summary_short(cli):
    listed = cli("-h").out.partition("Commands:")[2]
    assert "..." not in listed and [line.split()[0] for line in listed.strip().splitlines()] == list(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_every_section_and_its_examples_use_real_options(cli, name):
    module, text = import_module(f"homophily.cli.{name}"), cli(name, "--help").out
    for first, heading in getattr(module, "SECTIONS", {}).items():
        assert first in signature(module.command).parameters and f"\n{heading}:\n" in text
    examples = shlex.split(module.command.__doc__.partition("\b")[2].replace("\\\n", ""))
    assert all(f"\n  {word} " in text for word in examples if word.startswith("--"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("segregation NODES --region town --group team,coast", "--group team --group coast"),
        ("segregation NODES --region town --group team coast", "'coast' belongs to no option"),
        ("segregation NODES --regions town --group team", "A column is named by --region."),
        ("segregation NODES --region town --group team --out result.csv", "--out takes a folder"),
        ("network EDGES NODES --group team", "--nodes FILE"),
        ("network EDGES --group team", "--nodes"),
        ("cliques EDGES --group team", "--nodes"),
    ],
)
def test_a_newcomers_slip_gets_one_message_with_the_remedy(cli, network_files, tmp_path, monkeypatch, line, words):
    monkeypatch.chdir(tmp_path)
    files = {"EDGES": network_files[0], "NODES": network_files[2]}
    outcome = cli(*(files.get(word, word) for word in line.split()))
    assert (outcome.status, outcome.out, outcome.err.count("error:")) == (2, "", 1)
    assert words in outcome.err.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_segregation_takes_the_folder_of_a_fit(cli, fit_folder):
    assert cli("segregation", fit_folder, "--format", "CSV").out == (fit_folder / "segregation.csv").read_text("utf-8")


def test_a_wide_table_is_folded_on_a_terminal_only(capsys, monkeypatch):
    frame = pd.DataFrame({"kind": ["total"], **{f"column_{n}": [n + 0.5] for n in range(9)}, "note": [""]})
    monkeypatch.setenv("COLUMNS", "40")
    emit(frame)
    assert capsys.readouterr().out.split()[:11] == list(frame.columns)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    emit(frame)
    blocks = [block.splitlines() for block in capsys.readouterr().out.split("\n\n")]
    assert all(len(line) <= 40 for block in blocks for line in block)
    assert all(row.startswith("total") for _, row in blocks)
    assert [float(cell) for _, row in blocks for cell in row.split()[1:]] == [n + 0.5 for n in range(9)]
