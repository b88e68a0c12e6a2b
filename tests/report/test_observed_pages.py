import pandas as pd
import pytest

import homophily as hp

PLACES = "--group team --region town"


def run_and_rebuild(cli, read, folder, *arguments):
    outcome = cli(*arguments, "--out", folder)
    assert outcome.status == 0, outcome.err
    page = read(folder / "report.html")
    (folder / "report.html").unlink()
    assert cli("report", folder).out == f"{folder / 'report.html'}\n"
    assert read(folder / "report.html").html == page.html
    assert "nan" not in page.sections["findings"].replace(".", " ").replace(":", " ").split()
    return page


def test_a_networks_page_gives_its_counted_share_of_ties(cli, read, network_files, tmp_path):
    page = run_and_rebuild(cli, read, tmp_path, "network", *network_files, *PLACES.split(), "--draws", 30, "--seed", 0)
    edges, team = pd.read_csv(network_files[0]), pd.read_csv(network_files[2]).team.to_numpy()
    assert f"{(team[edges.a] == team[edges.b]).mean():.0%} stay within a group" in page.sections["findings"]
    assert "preference separates groups more than geography" in page.sections["findings"]
    assert f"140 nodes and {len(edges):,} ties, from edges.csv" in page.sections["header"]
    assert str(network_files[0].parent) not in page.html
    assert {path.name for path in tmp_path.iterdir()} == {"segregation.csv", "report.html", "report.json"}
    assert page.files["segregation.csv"] == (tmp_path / "segregation.csv").read_bytes()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--group team --by coast --divergence kl --divergence tv", "By team, tv: total segregation is"),
        ("--group team --divergence jeffreys", "no normalised value"),
        ("--group team --show indices", "Assortativity is 0.7"),
        (f"{PLACES} --index exposure", "exposure of blue to red is"),
        ("--numeric age", "numeric_assortativity is"),
        ("--group team --show mixing", "stay within a group"),
        (f"{PLACES} --within coast", "lies between values of coast"),
        (f"{PLACES} --show local", "over 4 regions"),
        (f"{PLACES} --show local_mixing", "over 4 regions, with a median"),
        ("--group team --region id --show local_mixing", "(total) runs from"),
        (f"{PLACES} --show modularity", "Modularity is 0.3"),
        (f"{PLACES} --show admissibility", "admissible"),
        ("--group team --draws 20 --seed 0 --against EDGES", "a difference of 0.000"),
    ],
)
def test_every_result_of_a_network_has_a_page(cli, read, network_files, tmp_path, options, words):
    options = [network_files[0] if option == "EDGES" else option for option in options.split()]
    assert words in run_and_rebuild(cli, read, tmp_path, "network", *network_files, *options).sections["findings"]


@pytest.mark.parametrize(
    ("options", "words", "picture"),
    [
        ("", "in cliques of 2", "Homophily by clique size"),
        ("--show compositions --size 3", "all of one group", "Compositions of cliques of 3"),
        ("--show fit", "total variation", "Fitted homophily by clique size"),
    ],
)
def test_every_result_on_cliques_has_a_page(cli, read, network_files, tmp_path, options, words, picture):
    page = run_and_rebuild(cli, read, tmp_path, "cliques", *network_files, "--group", "team", *options.split())
    assert words in page.sections["findings"] and picture in page.pictures
    assert "Nature Communications 16, 11351 (2025)" in page.sections["methods"]


def test_writing_a_page_changes_nothing_that_is_printed(cli, network_files, tmp_path):
    people = pd.read_csv(network_files[2], keep_default_na=False)
    people.assign(team=people.team.mask(people.id < 20)).to_csv(tmp_path / "nodes.csv", index=False)
    arguments = ["network", network_files[0], "--nodes", tmp_path / "nodes.csv", *PLACES.split(), "--seed", 0]
    assert cli(*arguments, "--directed", "--out", tmp_path) == cli(*arguments, "--directed")
    assert "with their ties: 20 by team" in (tmp_path / "report.html").read_text("utf-8")


def test_a_page_of_cliques_counts_who_was_left_out_without_naming_folders(cli, read, network_files, tmp_path):
    people = pd.read_csv(network_files[2], keep_default_na=False)
    people.assign(team=people.team.mask(people.id < 20)).to_csv(tmp_path / "nodes.csv", index=False)
    arguments = ["cliques", network_files[0], "--nodes", tmp_path / "nodes.csv", "--group", "team"]
    page = run_and_rebuild(cli, read, tmp_path, *arguments)
    assert "20 nodes without a label" in page.sections["limits"]
    assert tmp_path.name not in page.html and network_files[0].parent.name not in page.html


def test_several_networks_one_without_a_result(cli, read, network_files, tmp_path):
    people = pd.read_csv(network_files[2])
    red = people.id[people.team == "red"].to_numpy()
    pd.DataFrame({"a": red[:5], "b": red[1:6]}).to_csv(tmp_path / "red.csv", index=False)
    arguments = ["cliques", tmp_path / "red.csv", *network_files, "--group", "team"]
    page = run_and_rebuild(cli, read, tmp_path / "each", *arguments)
    assert "No result for red.csv." in page.flagged()
    for text in (page.html, page.files["cliques.csv"].decode()):
        assert tmp_path.name not in text and network_files[0].parent.name not in text
    assert "t intervals" in run_and_rebuild(cli, read, tmp_path / "mean", *arguments, "--average").sections["limits"]


def test_networks_of_one_file_name_keep_the_folders_that_tell_them_apart(cli, network_files, tmp_path):
    files = [tmp_path / school / "edges.csv" for school in ("north", "south")]
    for file in files:
        file.parent.mkdir()
        file.write_bytes(network_files[0].read_bytes())
    assert cli("cliques", *files, *network_files[1:], "--group", "team", "--out", tmp_path).status == 0
    assert set(pd.read_csv(tmp_path / "cliques.csv")["network"]) == {"north/edges.csv", "south/edges.csv"}


def test_labels_stay_text_in_the_page_its_figures_and_its_downloads(cli, read, network_files, labels, tmp_path):
    asked = ["--group", "<b>&$", "--show", "mixing", "--missing", ""]  # Otherwise NA among words is no label.
    page = run_and_rebuild(cli, read, tmp_path, "network", *network_files, *asked)
    assert not page.tags & {"script", "b"}
    assert "Mixing by <b>&$" in page.sections["header"]
    assert set(labels[1:]) <= set(page.pictures["Mixing by <b>&$, total"])
    assert "<script>alert(1)</script>" in page.sections["tables"]
    cells = page.files["mixing.csv"].decode()
    assert """'=1+1""" in cells and ",=1+1," not in cells and ',"a""b",' in cells


def test_a_changed_table_is_not_passed_off_as_the_result(cli, network_files, tmp_path):
    assert cli("network", *network_files, "--group", "team", "--out", tmp_path).status == 0
    (tmp_path / "segregation.csv").write_text("variable,segregation\nteam,0.9\n")
    with pytest.raises(hp.InputError, match="has changed since `homophily network`"):
        hp.write_report(tmp_path)
