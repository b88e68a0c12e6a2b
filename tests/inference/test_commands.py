import io

import pandas as pd
import pytest
from inference_helpers import by_kind

import homophily as hp
from homophily.cli import demo
from homophily.io.checksums import stamp


@pytest.fixture
def inputs(society, tmp_path):
    society.save(tmp_path)
    files = {"--sci": "sci.tsv", "--population": "population.csv", "--regions": "regions.csv", "--out": "out"}
    return ["infer", "--group", "group", *(word for flag, name in files.items() for word in (flag, tmp_path / name))]


def test_infer_writes_what_python_gives(cli, inputs, fit, tmp_path):
    options = ["--seed", 0, "--placebos", 1, "--draws", 100, "--format", "csv", "--by-distance"]
    done = cli(*inputs, "--survey", tmp_path / "survey.csv", *options)
    assert done.status == 0
    assert done.out == (tmp_path / "out/segregation.csv").read_text()
    expected = hp.segregation(fit).drop(columns="note")
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(done.out)).drop(columns="note"), expected, check_dtype=False)
    assert hp.load(tmp_path / "out").sources["seed"] == "0"
    assert {"report.html", "mixing.csv", "distance_slopes.csv"} <= {path.name for path in (tmp_path / "out").iterdir()}


def test_model_options_reach_the_fit_and_compare_ranks_it(cli, inputs, fit, tmp_path):
    options = ["--model", "hybrid", "--without", "guards", "--fuzzy", "4,15", "--placebos", 0, "--draws", 20]
    assert cli(*inputs, *options, "--prior", "group=group 2<group 1<group 3", "--dispersion", "constant").status == 0
    options = hp.load(tmp_path / "out").best.options
    assert (options.model, options.guards, options.fuzzy.km, options.dispersion == "flexible") == (
        "hybrid",
        (),
        4,
        False,
    )
    assert options.priors == {"group": ("group 2", "group 1", "group 3")}
    fit.save(tmp_path / "joint.nc")
    table = pd.read_csv(io.StringIO(cli("compare", tmp_path / "out", tmp_path / "joint.nc", "--format", "csv").out))
    assert table["model"][0].endswith("joint.nc")


@pytest.mark.parametrize(
    ("name", "spoil", "words"),
    [
        ("population.csv", lambda frame: frame.drop(columns="group"), ["group"]),
        (
            "population.csv",
            lambda frame: frame.assign(count=frame["count"].mask(frame.index == 4, -3)),
            ["count", "-3"],
        ),
        ("sci.tsv", lambda frame: frame.assign(scaled_sci=frame["scaled_sci"].mask(frame.index == 1, 7)), ["R0002"]),
        ("regions.csv", lambda frame: frame.rename(columns={"lat": "lon", "lon": "lat"}), ["lat", "swapped"]),
        ("population.csv", lambda frame: frame.assign(region="X" + frame["region"]), ["XR0001"]),
    ],
)
def test_bad_input_gets_one_message_and_leaves_earlier_outputs(cli, inputs, tmp_path, name, spoil, words):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/segregation.csv").write_text("earlier")
    stamp(tmp_path / "out/segregation.csv", "infer")
    separator = "\t" if name.endswith("tsv") else ","
    spoil(pd.read_csv(tmp_path / name, sep=separator)).to_csv(tmp_path / name, sep=separator, index=False)
    done = cli(*inputs)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)
    assert all(word in done.err for word in [name, *words])
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["earlier"]


def test_simulate_writes_the_inputs_and_prints_the_truth(cli, society, tmp_path):
    done = cli("simulate", "--regions", 60, "--seed", 1, "--out", tmp_path, "--format", "csv")
    assert by_kind(pd.read_csv(io.StringIO(done.out))).to_dict() == pytest.approx(by_kind(society.truth).to_dict())
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "sci.tsv", sep="\t"), society.sci, check_dtype=False)


def test_demo_prints_estimates_beside_the_truth(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "REGIONS", 60)
    table = pd.read_csv(io.StringIO(cli("demo", "--out", tmp_path, "--seed", 1, "--format", "csv").out))
    assert table["estimate"].to_numpy() == pytest.approx(table["truth"], rel=0.25)
    assert (tmp_path / "report.html").stat().st_size > 10_000
