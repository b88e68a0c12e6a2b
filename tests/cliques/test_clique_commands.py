"""`homophily cliques` and `homophily generate`, and the clique figures."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import homophily as hp
from homophily.report.figures import cliques as clique_figures

MODEL = ("--shares", "a=0.5,b=0.3,$x_$=0.2", "--homophily", "2=0.1,4=0.5", "--degree", "2=2,4=3")


@pytest.fixture
def files(cli, tmp_path):
    assert cli("generate", 2000, *MODEL, "--seed", 0, "--out", tmp_path).status == 0
    return tmp_path / "edges.csv", "--nodes", tmp_path / "nodes.csv", "--group", "group"


@pytest.fixture(scope="module")
def net():
    shares = {"a": 0.5, "b": 0.3, "$x_$": 0.2}
    return hp.CliqueModel(shares=shares, homophily={2: 0.1, 4: 0.5}, degree={2: 2, 4: 3}).sample(2000, rng=0)


def table(outcome):
    assert outcome.status == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out))


def test_the_commands_agree_with_python(cli, files, net, tmp_path):
    frame = table(cli("cliques", *files, "--duplication", "--format", "csv", "--out", tmp_path / "out"))
    pd.testing.assert_frame_equal(frame, hp.clique_homophily(net, group="group", duplication=True), check_dtype=False)
    pd.testing.assert_frame_equal(frame, pd.read_csv(tmp_path / "out" / "cliques.csv"))


def test_fit_and_compositions_with_merged_groups(cli, files, net):
    options = ("--merge", "b=a", "--size", 4, "--format", "csv")
    fit = hp.fit_max_entropy(net, group="group", merge={"b": "a"}, sizes=[4])
    assert table(cli("cliques", *files, "--show", "fit", *options)).distance[0] == pytest.approx(fit.distance[0])
    shown = table(cli("cliques", *files, "--show", "compositions", *options))
    assert (shown.share - shown.fitted).abs().sum() / 2 == pytest.approx(fit.distance[0])


def test_averaging_files(cli, files, tmp_path):
    pd.read_csv(files[0]).iloc[::2].to_csv(tmp_path / "half.csv", index=False)
    assert table(cli("cliques", tmp_path / "half.csv", *files, "--average", "--format", "csv")).networks[0] == 2


def test_generating_like_a_network(cli, files, net, tmp_path):
    shown = table(cli("generate", 500, "--like", *files, "--out", tmp_path / "like", "--parquet", "--format", "csv"))
    pd.testing.assert_frame_equal(shown, hp.CliqueModel.fit(net, group="group").table())
    assert len(pd.read_parquet(tmp_path / "like" / "nodes.parquet")) == 500


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (("--merge", "a"), "--merge takes OLD=NEW"),
        (("--max-cliques", 10), "--max-cliques"),
        (("--show", "fit", "--by", "id"), "takes one network"),
        (("--show", "affinity", "--average", "--by-group"), "does not go with --by-group or --average"),
        (("--overall", "--size", 3), "does not go with --size"),
        (("--show", "fit", "--size", 40), "no cliques of the sizes [40]"),
    ],
)
def test_bad_options_exit_with_one_message(cli, files, extra, message):
    outcome = cli("cliques", *files, *extra)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize("model", [MODEL[:4], (*MODEL[:5], "3"), (*MODEL[:5], "2=two,4=3"), (*MODEL[:5], "2=1,2=1")])
def test_a_bad_model_writes_nothing(cli, tmp_path, model):
    outcome = cli("generate", 100, *model, "--out", tmp_path / "out")
    assert outcome.status == 2
    assert "--degree" in outcome.err
    assert not (tmp_path / "out").exists()


def drawn(draw, frame, **options):
    ax = draw(frame, ax=Figure().add_subplot(), **options)
    ax.figure.savefig(io.BytesIO())
    return ax


def test_the_figure_by_size(net):
    renamed = hp.Network.from_rows(net.edges, net.nodes.rename(columns={"group": "$x_$"}))
    frame = hp.clique_homophily(renamed, group="$x_$", permutations=19, rng=0)
    ax = drawn(clique_figures.homophily_by_size, frame)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), frame.homophily)
    many = pd.concat([frame.assign(network=k, homophily=frame.homophily + k) for k in range(11)])
    np.testing.assert_allclose(drawn(clique_figures.homophily_by_size, many).lines[11].get_ydata(), frame.homophily + 5)


def test_the_figure_of_compositions(net):
    two = hp.clique_compositions(net, group="group", merge={"b": "a"}, fit=True)
    ax = drawn(clique_figures.compositions, two)
    assert [bar.get_height() for bar in ax.patches] == two.share[two["size"] == 4].tolist()
    three = hp.clique_compositions(net, group="group", fit=True)
    ax = drawn(clique_figures.compositions, three, size=2)
    np.testing.assert_array_equal(ax.lines[0].get_xdata(), three.fitted[three["size"] == 2])
    with pytest.raises(hp.InputError, match="result of clique_homophily"):
        clique_figures.homophily_by_size(three)


def test_every_command_can_be_told_the_ends(cli, tmp_path):
    (tmp_path / "t.csv").write_text("who,first,second\n1,2,3\n2,3,1\n3,4,\n4,,\n")
    (tmp_path / "n.csv").write_text("id,team\n1,a\n2,a\n3,a\n4,b\n")
    given = [tmp_path / "t.csv", "--nodes", tmp_path / "n.csv", "--group", "team", "--ends", "who", "first,second"]
    cliques = pd.read_csv(io.StringIO(cli("cliques", *given, "--format", "csv").out))
    assert cliques[["size", "cliques"]].to_numpy().tolist() == [[2, 1], [3, 1]]
    assert "5 directed ties among 4 nodes" in cli("percolation", *given, "--keep", "1", "--draws", 5).err
