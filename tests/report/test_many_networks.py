"""Pages and figures that compare networks, and intervals that are too wild to set an axis."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import homophily as hp
from homophily.cliques.affinity import clique_affinity
from homophily.report.figures.intervals import reach_of


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture
def page_of(cli, read, tmp_path):
    """The page that a command writes, once it is known that `homophily report` makes the same again."""

    def run(*arguments):
        outcome = cli(*arguments, "--out", tmp_path / "out")
        assert outcome.status == 0, outcome.err
        page = read(tmp_path / "out" / "report.html")
        assert read(hp.write_report(tmp_path / "out", tmp_path / "again.html")).html == page.html
        assert "nan" not in page.sections["findings"].replace(".", " ").split()
        return page

    return run


@pytest.fixture
def gappy(network_files, tmp_path):
    """The first 20 people have no team, and those of the town t3 are all red."""
    people = pd.read_csv(network_files[2], keep_default_na=False)
    team = people.team.mask(people.town == "t3", "red").mask(people.id < 20)
    people.assign(team=team).to_csv(tmp_path / "nodes.csv", index=False)
    return network_files[0], "--nodes", tmp_path / "nodes.csv", "--group", "team"


def test_the_summary_names_the_extremes_and_counts_all_who_were_left_out(page_of, gappy):
    page = page_of("network", *gappy, "--by", "town")
    rows = page.table("segregation.csv").dropna(subset="segregation").sort_values("segregation")
    (least, most), findings = rows.iloc[[0, -1]].itertuples(), page.sections["findings"]
    assert f"total segregation is {least.segregation:.3f} to {most.segregation:.3f} in 3 networks" in findings
    assert findings.index(f"in town {least.town}") < findings.index(f"in town {most.town}")
    assert f"a median of {rows.segregation.median():.3f}" in findings and "no value for town t3" in findings
    assert {"town t0", "town t3", "no estimate", "median"} <= set(page.pictures["The networks compared"])
    assert "lack a label or town are left out, with their ties: 20 by team." in page.sections["limits"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--show indices --draws 20 --seed 0", "assortativity is 0."),
        ("--region town --index exposure", "exposure of blue to red runs from"),
        ("--show preference --numeric age", "By age: the ratio is"),
        ("--show mixing", "share of ties within groups is"),
        ("--region town --show modularity", "Modularity (total) runs from"),
        ("--region age --within-group town", "share of total segregation between values of town"),
    ],
)
def test_results_of_many_networks_have_a_summary_and_a_figure(page_of, network_files, options, words):
    page = page_of("network", *network_files, "--group", "team", "--by", "coast", *options.split())
    assert words in page.sections["findings"] and "coast east" in page.pictures["The networks compared"]


def test_people_without_a_value_of_by_are_counted_too(page_of, gappy):
    people = pd.read_csv(gappy[2])
    people.assign(coast=people.coast.mask(people.id.between(15, 49))).to_csv(gappy[2], index=False)
    page = page_of("network", *gappy, "--by", "coast")
    assert "with their ties: 50 by team." in page.sections["limits"] and "Coverage." in page.flagged()


def test_the_page_of_preference(page_of, network_files):
    page = page_of(
        "network", *network_files, "--show", "preference", "--group", "team", "--group", "town", "--by-group", "town"
    )
    ratio, findings = page.table("preference.csv").ratio[0], page.sections["findings"]
    assert ratio == pytest.approx(0.2 / 0.03, rel=0.2)
    assert f"By team: ties are {ratio:.2f} times as likely within a group" in findings
    assert "By town: no clear preference" in findings and "The groups' own ratios run from" in findings
    assert {"team", "town, t2"} <= set(page.pictures["Preference"])


@pytest.mark.parametrize(
    ("options", "words", "picture"),
    [
        ("--by town", "over 3 networks", "Homophily by clique size"),
        ("--by town --by-group", "for the group red", "Homophily by clique size"),
        ("--by town --average", "in cliques of 2", "Homophily by clique size"),
        ("--by town --overall", "no value for town t3", "The networks compared"),
        ("--by town --overall --by-group", "for the group blue", "The networks compared"),
        ("--by coast --group town", "By town", "Homophily by clique size: town"),
        ("--overall --permutations 19 --strata town", "by chance", "Overall homophily"),
        ("--by-group", "for the group blue", "Homophily by clique size"),
        ("--show affinity", "above their baseline for 2 of 2 groups", "Affinity by team in cliques of 3"),
        ("--show affinity --by town", "for unmixed cliques", "Affinity by team in cliques of 2"),
    ],
)
def test_pages_of_cliques(page_of, gappy, tmp_path, options, words, picture):
    page = page_of("cliques", *gappy, *options.split())
    assert words in page.sections["findings"] and picture in page.pictures
    assert "left out 20 nodes without a label in 'team'" in page.sections["limits"]
    assert gappy[0].parent.name not in page.html and tmp_path.name not in page.html


def test_the_count_of_those_left_out_survives_many_files(page_of, gappy, tmp_path):
    files = [tmp_path / f"school{number}.csv" for number in range(10)]
    for file in files:
        file.write_bytes(gappy[0].read_bytes())
    page = page_of("cliques", *files, *gappy[1:])
    assert "10 networks: left out 200 nodes" in page.sections["limits"]
    assert "team, mean of 10 networks" in page.pictures["Homophily by clique size"]


def estimates(count=5, wild=40.0):
    """Intervals of 0.2 +- 0.05 or so, and a last one that is wild."""
    values = np.linspace(0.1, 0.3, count)
    frame = pd.DataFrame({"school": [f"s{k}" for k in range(count)], "variable": "v", "kind": "total"})
    return frame.assign(value=values, low=values - 0.05, high=[*values[:-1] + 0.05, wild])


@pytest.mark.parametrize("count", [5, 50])
def test_the_figure_of_networks_has_each_estimate_in_its_row(count, ax):
    frame = estimates(count).sample(frac=1, random_state=0)
    hp.plot.networks(frame, value="value", ax=ax)
    [(x, y)] = [line.get_data() for line in ax.lines if line.get_label() == "estimate"]
    np.testing.assert_array_equal(x, frame.value)
    if count == 5:
        assert [ax.get_yticklabels()[int(row)].get_text() for row in y] == [f"school {name}" for name in frame.school]
    else:
        np.testing.assert_array_equal(y, frame.value.rank())
    with pytest.raises(hp.InputError, match="one row for each network"):
        hp.plot.networks(pd.concat([frame, frame]), value="value", ax=ax)


FIGURES = {
    "networks": lambda rows, ax: hp.plot.networks(rows, value="value", ax=ax),
    "estimates": lambda rows, ax: hp.plot.estimates(rows, value="value", label="school", ax=ax),
    "segregation": lambda rows, ax: hp.plot.segregation(rows.assign(segregation=rows.value, homophily=0.1), ax=ax),
    "degrees": lambda rows, ax: hp.plot.degrees(
        rows.iloc[:, 1:].assign(
            ego=rows.school, mean_degree=rows.value, mean_degree_low=rows.low, mean_degree_high=rows.high
        ),
        ax=ax,
    ),
    "distances": lambda rows, ax: hp.plot.distance_intervals(
        rows.iloc[:, 1:].assign(ego=rows.school, alter=rows.school, distance=rows.value), ax=ax
    ),
    "scale_profile": lambda rows, ax: hp.plot.scale_profile(
        rows.iloc[:, 1:].assign(bandwidth_km=range(5), segregation=rows.value), ax=ax
    ),
    "sizes": lambda rows, ax: hp.plot.homophily_by_size(
        rows.iloc[:, 1:].assign(size=range(2, 7), homophily=rows.value), ax=ax
    ),
    "preference": lambda rows, ax: hp.plot.preference(
        rows.assign(ratio=np.exp(rows.value), low=np.exp(rows.low), high=np.exp(rows.high)), ax=ax
    ),
}


@pytest.mark.parametrize("wild", [0.36, 40.0, np.inf])
@pytest.mark.parametrize("figure", FIGURES)
def test_a_wild_interval_ends_in_an_arrow_and_a_tame_one_is_whole(figure, wild, ax):
    FIGURES[figure](estimates(wild=wild), ax)
    end = (ax.get_ylim() if figure in ("scale_profile", "sizes") else ax.get_xlim())[1]
    assert min(wild, 0.3) < (np.log(end) if figure == "preference" else end) < 0.45
    assert any(line.get_marker() in ("^", ">") and len(line.get_xdata()) for line in ax.lines) == (wild > 1)


def test_the_only_interval_is_never_wild_and_those_of_few_cliques_are():
    assert reach_of([0, 0.1], [-5], [5]).most > 5
    doubtful = np.array([False, True, True])
    assert reach_of([0, 0.1], [0, -1, -1], [0.5, 1, 1], doubtful=doubtful).most < 0.6


def test_the_figure_of_affinities(ax):
    net = hp.CliqueModel(shares={"a": 0.6, "b": 0.4}, homophily=0.4, degree={2: 2, 4: 3}).sample(500, rng=0)
    frame = clique_affinity(net, group="group")
    line = hp.plot.affinity(frame, size=4, ax=ax).lines[1]
    np.testing.assert_allclose(line.get_ydata(), frame.query("group == 'b' and size == 4").ratio)
