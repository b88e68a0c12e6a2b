"""`homophily percolation`, its figures, and the example that redraws the paper's."""

import io
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import homophily as hp
from homophily.cli._paths import read_path
from homophily.report.figures.percolation import percolation_curve, threshold_map

OPTIONS = ("--shares", "0.6,0.4", "--homophily", "2=0.1,6=0.5", "--degree", "2=3,6=3")
MODEL = hp.CliqueModel(shares=[0.6, 0.4], homophily={2: 0.1, 6: 0.5}, degree={2: 3.0, 6: 3.0})


@pytest.fixture
def run(cli):
    def table(*arguments):
        outcome = cli("percolation", *arguments, "--format", "csv")
        assert outcome.status == 0, outcome.err
        return pd.read_csv(io.StringIO(outcome.out))

    return table


def test_typed_paths():
    assert read_path("x, 1e-1; .1, 1 - 0.5*X", None)(0.5) == [[0.5, 0.1], [0.1, 0.75]]
    assert read_path("[[x*0.5, 0], [0, 0.25+0.5x]]", "x")(0.5) == {"within": [[0.25, 0], [0, 0.5]], "across": 0.5}


def test_threshold_and_giant(run):
    found = run(*OPTIONS, "--keep", "x,0.1;0.1,x")
    assert found.threshold[0] == hp.percolation_threshold(MODEL, lambda x: [[x, 0.1], [0.1, x]])
    assert run(*OPTIONS, "--keep", "0.01x").status[0] == "never"
    found = run(*OPTIONS, "--keep", "0.3", "--across", "0.5")
    assert found.giant[0] == pytest.approx(hp.giant_component(MODEL, {"within": 0.3, "across": 0.5}))


def test_epidemic(run):
    found = run(*OPTIONS, "--transmissibility", 0.25, "--remaining", "0.2,0.1").iloc[0]
    assert found.herd_immunity == pytest.approx(hp.herd_immunity(MODEL, 0.25, remaining=(0.2, 0.1)))
    sizes = hp.final_size(MODEL, 0.25, remaining=(0.2, 0.1)).infected.tolist()
    assert [found.infected_unvaccinated, found.infected_vaccinated, found.infected] == pytest.approx(sizes)


def test_a_grid_with_its_map(run, tmp_path):
    found = run(*OPTIONS, "--vary", "6=-0.5:0.9:3", "--vary", "2=0:0.9:4", "--out", tmp_path)
    assert found.status.tolist() == ["infeasible"] * 4 + ["threshold"] * 8
    assert {"percolation.csv", "percolation.png", "report.html"} <= {path.name for path in tmp_path.iterdir()}


@pytest.fixture
def files(tmp_path):
    net = MODEL.sample(1500, rng=0)
    net.edge_table().to_csv(tmp_path / "ties.csv", index=False)
    net.nodes.replace({"group": {0: "<b>$x_$", 1: "old"}}).to_csv(tmp_path / "nodes.csv", index=False)
    return tmp_path / "ties.csv", "--nodes", tmp_path / "nodes.csv", "--group", "group", "--seed", 0


def test_an_epidemic_on_a_network_leads_with_the_simulation(cli, run, files):
    options = ("--transmissibility", 0.3, "--coverage", "old=0.5", "--efficacy", "0.8,0.5", "--draws", 20)
    found = run(*files, "--fit", *options)
    vaccine = {"coverage": {"old": 0.5}, "efficacy": (0.8, 0.5)}
    simulated = hp.final_size(hp.Network(files[0], files[2]), 0.3, draws=20, rng=0, **vaccine).infected.iloc[-1]
    assert (found.source.tolist(), found.infected[0]) == (["simulation", "theory"], pytest.approx(simulated))
    assert found.infected[1] == pytest.approx(simulated, abs=0.05)
    assert "who has had the vaccine" in cli("percolation", *files, "--remaining", "0,0").err


@pytest.mark.parametrize(
    ("options", "finding"),
    [
        (("--fit",), "On the network, the threshold is x = 0.1"),
        (("--fit", "--keep", 0.5), "of the nodes are in the largest component"),
        (("--points", 3), "The largest component reaches"),
        (("--transmissibility", 0.3), "On the network, a large outbreak infects"),
        (("--transmissibility", 0.3, "--latent-period", 2, "--show", "runs"), "SEIR outbreaks"),
        (("--transmissibility", 0.01, "--show", "outbreak"), "0.0% of outbreaks grow large"),
        (("--transmissibility", 0.3, "--doses", 400), "“most ties first” does best"),
    ],
)
def test_reports_state_the_finding_with_labels_as_text(run, files, tmp_path, options, finding):
    draws = () if options == ("--fit",) else ("--draws", 20)
    printed = run(*files, *options, *draws, "--out", tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text()
    assert finding in page
    assert "<b>" not in page and str(tmp_path) not in page
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out" / "percolation.csv"), printed)
    assert finding in hp.write_report(tmp_path / "out", tmp_path / "again.html").read_text()


def test_simulation_on_files_beside_the_fitted_theory(cli, run, tmp_path):
    cli("generate", 30_000, *OPTIONS, "--seed", 0, "--out", tmp_path)
    network = (tmp_path / "edges.csv", "--nodes", tmp_path / "nodes.csv", "--group", "group")
    curve = run(*network, "--fit", "--keep", "x,0.1;0.1,x", "--points", 3, "--seed", 0)
    np.testing.assert_allclose(curve.giant, curve.theory, atol=0.015)
    assert run(*network, "--keep", "x,0.1;0.1,x", "--points", 3, "--seed", 0).giant.equals(curve.giant)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (("--keep", "x^2"), "cannot read 'x^2'"),
        (("--keep", "x,0;0"), "rows of equal length"),
        (("--vary", "2=0:1"), "SIZE=FROM:TO:POINTS"),
        (("--keep", "0.5", "--points", 5), "put an x"),
        (("--points", 5, "--transmissibility", 0.5), "Ask for one thing"),
    ],
)
def test_bad_options(cli, extra, message):
    outcome = cli("percolation", *OPTIONS, *extra)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_curves_draw_theory_over_simulation_with_literal_labels():
    model = hp.CliqueModel(shares={"$x_$": 0.5, "_b": 0.5}, homophily=0.2, degree={3: 4})
    frame = hp.percolate(model, x=5, sample=500, draws=2, rng=0)
    ax = percolation_curve(frame, by_group=True, ax=Figure().add_subplot())
    ax.figure.savefig(io.BytesIO())
    np.testing.assert_array_equal([line.get_ydata() for line in ax.lines[:2]], frame[["giant", "theory"]].T)
    assert len(ax.get_legend().get_texts()) == len({line.get_color() for line in ax.lines}) == 3


def test_the_map_puts_each_threshold_in_its_cell():
    grid = hp.threshold_grid(MODEL, lambda x: [[x, 0.1], [0.1, x]], homophily={6: [0.2, 0.4], 2: [0, 0.1, 0.2]})
    ax = threshold_map(grid, ax=Figure().add_subplot())
    np.testing.assert_array_equal(ax.collections[0].get_array(), grid.threshold.to_numpy().reshape(2, 3))
    assert (ax.get_xlabel(), ax.get_xlim()) == ("Homophily of size 2", pytest.approx((-0.05, 0.25)))


def test_the_example_draws_every_panel():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "clique_figures.py"))
    figures = example["compositions"](), example["curves"](300, 1, 3), example["maps"](4)
    assert [sum(ax.has_data() and bool(ax.get_title()) for ax in figure.axes) for figure in figures] == [3, 4, 7]
