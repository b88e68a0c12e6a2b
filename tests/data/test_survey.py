import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from homophily.data.population import Population, read_population
from homophily.data.survey.contacts import weighted_shares
from homophily.data.survey.reading import read_survey
from homophily.support.errors import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
HEADER = "variable,ego,alter,exposure"


def census(sizes=(1000, 2000, 3000), **shares):
    """Regions 01001, 01002, ... of these sizes, with independent variables."""
    counts = np.asarray(sizes, dtype=float)
    for groups in shares.values():
        counts = np.multiply.outer(counts, list(groups.values()))
    regions = np.array([f"{1001 + at:05}" for at in range(len(sizes))], dtype=object)
    labels = tuple(np.array(list(groups), dtype=object) for groups in shares.values())
    return Population(regions, tuple(shares), labels, counts, "census.csv")


SES = {"high": 0.5, "low": 0.5}
RACE = {"black": 0.12, "hispanic": 0.18, "other": 0.1, "white": 0.6}
BOTH = census(ses=SES, race=RACE)


@pytest.fixture
def read(tmp_path):
    """Read a file whose lines are given apart by spaces."""

    def run(text, population=BOTH):
        path = tmp_path / "survey.csv"
        path.write_text("\n".join(text.split()) + "\n")
        return read_survey(path, population).rows

    return run


def test_the_rows_need_no_pandas():
    code = "import sys, homophily.data.survey.rows; assert 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_whole_table_as_a_spreadsheet_saves_it(read):
    lines = "Ego;Alter;Share LOW;low;0,61 low;High;0,40 high;low;0,293 high;high;0,707"
    high, low = read(lines, census(ses=SES))
    assert (low.variable, low.label, low.respondents) == ("ses", "ses: low", np.inf)
    assert low.ego.tolist() == [False, True]
    assert low.alters.tolist() == [[True, False], [False, True]]
    assert_allclose(low.exposure, [40 / 101, 61 / 101])
    assert_allclose(high.exposure, [0.707, 0.293])
    assert len(low.regions) == len(low.region_weights) == 0


def test_a_few_cells_in_coarser_groups(read):
    (row,) = read(f"{HEADER},respondents race,Hispanic+black,white,0.2,300 race,black+hispanic,black+hispanic,0.7,")
    assert (row.label, row.respondents) == ("race: black+hispanic", 300)
    assert row.ego.tolist() == [True, True, False, False]
    assert row.alters.astype(int).tolist() == [[1, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]]
    assert_allclose(row.exposure, [0.7, 0.2, 0.1])


@pytest.mark.parametrize(
    ("label", "members"), [("65+", [0, 0, 1]), ("45-64+65+", [0, 1, 1]), ("65+ + 18-44", [1, 0, 1])]
)
def test_census_labels_with_a_plus_sign(label, members):
    table = pd.DataFrame({"ego": [label], "alter": [label], "exposure": [0.8]})
    (row,) = read_survey(table, census(age={"18-44": 0.4, "45-64": 0.4, "65+": 0.2})).rows
    assert row.ego.tolist() == members


@pytest.mark.parametrize("empty", ["", "NA"])
def test_rows_by_region_and_rows_left_out(read, caplog, empty):
    rows = read(
        f"{HEADER},region ses,low,high,0.39,{empty} ses,low,high,0.3,1002 ses,low,high,0.2,99 ses,high,high,0.6,98 "
        "ses,low,high,,1003 party,left,left,0.6,"
    )
    assert [(row.label, row.regions.tolist(), row.region_weights.tolist()) for row in rows] == [
        ("ses: low", [], []),
        ("ses: low in 01002", [1], [1]),
    ]
    assert len(caplog.messages) == 3
    for words in ("1 row with no share, starting at row 6", "2 rows of 2 regions", "left out 'party'"):
        assert words in caplog.text


def test_a_row_about_nobody_is_left_out(read, caplog):
    rows = read(f"{HEADER},region ses,low,high,0.3,1001 ses,low,high,0.4,1002", census((0, 10), ses=SES))
    assert [row.label for row in rows] == ["ses: low in 01002"]
    assert "counts nobody" in caplog.text


def test_several_tables_of_either_layout():
    contacts = pd.DataFrame({"respondent": [1, 1], "race": "white", "contact_race": ["white", "black"]})
    survey = read_survey([EXAMPLES / "mixing_status.csv", EXAMPLES / "mixing_party.csv", contacts], BOTH)
    assert [row.label for row in survey.rows] == ["ses: high", "ses: low", "race: white"]
    with pytest.raises(InputError, match="count twice"):
        read_survey([contacts, contacts], BOTH)
    with pytest.raises(InputError, match="empty list"):
        read_survey([], BOTH)


CONTACTS = "respondent,ego_ses,alter_ses"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b 1,2", "is not a survey"),
        ("ego,alter,exposure low,low,0.6", "needs a column 'variable'"),
        (f"{HEADER} party,left,left,0.6", "variables are 'party'"),
        (f"{HEADER} ses,low,low,", "has no share"),
        (f"{HEADER} ses,low,low,0.6 ses,mid,low,0.5", "row 3, column 'ego': 'mid' is not a group.*'high', 'low'"),
        (f"{HEADER} race,white,black+asian,0.1", r"row 2, column 'alter': 'black\+asian' is not a group"),
        (f"{HEADER} ses,low,,0.1", "row 2, column 'alter': the cell is empty"),
        (f"{HEADER} ses,low,low,-0.1", "row 2.*negative"),
        (f"{HEADER} ses,low,low,0.6 ses,high,low,1.2", r"row 3.*is above 1\.$"),
        (f"{HEADER} ses,low,low,61 ses,low,high,39", "row 2.*looks like percentages"),
        (f"{HEADER} ses,low,low,61%", "row 2.*is a percentage"),
        (f"{HEADER} race,white,white,0.9 race,white,black,0.2", "row 2.*add up to 1.1, which is more"),
        (f"{HEADER} ses,high,low,0.3 ses,low,low,0.6 ses,low,high,0.3", "row 3.*add up to 0.9, though"),
        (f"{HEADER} race,white,black,0.1 race,white,black+other,0.2", r"row 3.*overlaps 'black' \(row 2\)"),
        (f"{HEADER} race,black,white,0.1 race,black+other,white,0.2", r"row 3, column 'ego'.*overlaps 'black'"),
        (f"{HEADER},year ses,low,low,0.6,2013 ses,low,low,0.5,2022", r"row 3.*twice \(also in row 2\).*'year'"),
        (f"{HEADER},respondents ses,low,low,0.6,0", "row 2.*is no sample"),
        (f"{HEADER},respondents ses,low,low,0.6,60 ses,low,high,0.4,40", "row 2.*differs from 40 in row 3"),
        (f"{HEADER},region ses,low,low,0.6,Ohio", "row 2.*'Ohio' is not a region"),
        (f"{HEADER} ses,low,high,0.1 ses,high,low,0", r"row 2: no network.*none in 'low' \(row 3\)"),
        (f"{HEADER} ses,low,low,0.6 ses,high,high,1", r"row 2: no network.*none in 'low' \(row 3\)"),
        (f"{HEADER},respondents ses,low,high,0.4,500 ses,high,low,0,500", "no network.*none in 'low'"),
        # 0.6 * 0.495 / (0.12 * 0.105) = 23.6
        (f"{HEADER} race,white,black,0.5 race,black,black,0.9", r"row 2: no network.*\(row 3\).*over 23 times"),
        ("respondent,ses 1,low", "such as 'ego_ses' and 'alter_ses'"),
        ("respondent,alter_ses 1,low", "no column 'ego_ses'"),
        ("respondent,party,alter_party 1,a,b", "variables are 'party'"),
        (f"{CONTACTS} 1,low,", "no row has labels in both"),
        (f"{CONTACTS} 1,low,low 1,low,refused", "row 3, column 'alter_ses': 'refused' is not a group"),
        (f"{CONTACTS} 1,low,low 2,low,low 1,high,low", "row 4.*respondent '1' has 'high' here and 'low' in row 2"),
        (f"{CONTACTS},weight 1,low,low,1 1,low,low,2", "row 3, column 'weight': the respondent '1'"),
        (f"{CONTACTS},region 1,low,low,1001 1,low,low,1002", "row 3, column 'region': the respondent '1'"),
        (f"{CONTACTS},weight 1,low,low,-1", "row 2.*negative"),
        (f"{CONTACTS},weight 1,low,low,0", "every weight"),
        (f"{CONTACTS} 1,low,low 1,low,low+high", "row 3.*overlaps 'low'"),
        pytest.param(
            " ".join([CONTACTS, *(f"{at},{'low' if at % 2 else 'high'},high" for at in range(200))]),
            "row 3: no network.*none in 'low'",
            id="one-way contacts",
        ),
    ],
)
def test_bad_surveys_get_one_message(read, text, message):
    with pytest.raises(InputError, match=rf"survey\.csv.*{message}"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER},respondents ses,low,high,0.4,500 ses,high,low,0,10",
        f"{HEADER} race,other,white,0.03 race,white,other,0",
        f"{HEADER} ses,low,high,0 ses,high,low,0",
        f"{HEADER},region ses,low,high,0.4,1001 ses,high,low,0,1001",
    ],
    ids=["sampling", "rounding", "no ties either way", "ties that leave the region"],
)
def test_zeros_that_a_network_could_give(read, text):
    assert len(read(text)) == 2


def test_rounded_tables_of_real_networks_are_taken():
    rng = np.random.default_rng(0)
    groups = list("abcde")
    for _ in range(30):
        ties = rng.gamma(0.3, size=(5, 5))
        ties += ties.T
        people = ties.sum(axis=1) / rng.uniform(1, 3, 5)
        table = pd.DataFrame({"ego": np.repeat(groups, 5), "alter": groups * 5})
        table["exposure"] = (ties / ties.sum(axis=1, keepdims=True)).round(2).ravel()
        rows = read_survey(
            table.sample(rng.integers(10, 26), random_state=rng), census(g=dict(zip(groups, people, strict=True)))
        ).rows
        for row in rows:
            assert (row.alters.sum(axis=0) == 1).all()
            assert_allclose(row.exposure, row.alters @ (row.ego @ ties) / (row.ego @ ties).sum(), atol=0.025)


def test_contacts_are_weighted_and_missing_labels_drop_one_variable(read, caplog):
    ses, race = read(
        "respondent,weight,ego_ses,alter_ses,Race,Contact_Race "
        "a,3,low,low,white,white a,3,low,high,white,NA b,1,low,,white,black b,1,low,low,white,white "
        "c,0,high,low,black,black"
    )
    assert_allclose(ses.exposure, [3 / 7, 4 / 7])
    assert_allclose(race.exposure, [1 / 5, 0, 0, 4 / 5])
    assert (race.alters == np.eye(4)).all()
    assert 49 / 37 <= ses.respondents <= 3
    assert caplog.text.count("left out 1 contact") == 2


@pytest.mark.parametrize(("concentration", "spread"), [(1000, 0), (3, 0), (3, 0.6), (0.05, 0.6)])
def test_the_effective_size_matches_the_scatter_of_repeated_surveys(concentration, spread):
    rng = np.random.default_rng(1)
    truth = np.array([0.6, 0.3, 0.1])
    estimates, sizes = [], []
    for _ in range(1000):
        counts = rng.multinomial(rng.integers(1, 9, 200), rng.dirichlet(concentration * truth, 200))
        respondents, cells = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), 3)
        shares, size = weighted_shares(respondents, cells, rng.lognormal(0, spread, 200)[respondents], 3)
        estimates.append(shares)
        sizes.append(size)
    assert_allclose(np.mean(sizes), np.mean(truth * (1 - truth) / np.var(estimates, axis=0)), rtol=0.1)


@pytest.mark.parametrize(
    ("respondents", "cells", "low", "high"),
    [
        ([0, 0, 0], [0, 1, 1], 1, 1),
        ([0, 0, 1, 1], [0, 0, 0, 0], 2, 2),
        ([0, 1, 2, 3], [0, 1, 1, 0], 4, 4),
        ([0, 0, 1, 1], [0, 1, 0, 1], 2, 3),
    ],
)
def test_the_effective_size_of_tiny_groups(respondents, cells, low, high):
    _, size = weighted_shares(np.array(respondents), np.array(cells), np.ones(len(cells)), 3)
    assert low - 1e-9 <= size <= high + 1e-9


@pytest.mark.parametrize(("size", "bins"), [(30, 1), (150, 1), (250, 2), (2000, 4)])
def test_respondents_are_pooled_by_the_size_of_their_region(size, bins):
    rng = np.random.default_rng(2)
    population = census(rng.integers(100, 100_000, 60), ses=SES)
    egos = pd.DataFrame(
        {"place": rng.integers(60, size=size), "weight": rng.uniform(1, 3, size), "ses": rng.choice(list(SES), size)}
    )
    table = egos.loc[egos.index.repeat(rng.integers(1, 5, size))].reset_index(names="respondent")
    table = table.assign(region=table.place + 1001, alter_ses=rng.choice(list(SES), len(table)))
    rows = [row for row in read_survey(table, population).rows if row.ego[1]]
    assert len(rows) == bins
    low = table[table.ses == "low"]
    regions = np.concatenate([row.regions[np.argsort(population.people[row.regions])] for row in rows])
    assert regions.tolist() == sorted(set(low.place), key=lambda place: population.people[place])
    for row in rows:
        some = low[low.place.isin(row.regions)]
        assert_allclose(row.exposure, some.groupby("alter_ses").weight.sum() / some.weight.sum())
        assert_allclose(row.region_weights, some.groupby("place").weight.sum() / some.weight.sum())


def test_respondents_without_a_region_describe_everyone(read):
    rows = read(f"{CONTACTS},region 1,low,low, 2,low,high,1003 3,low,high,99")
    assert [(row.regions.tolist(), row.exposure.tolist()) for row in rows] == [([], [0, 1]), ([2], [1, 0])]


def test_the_examples():
    population = census(ses=SES, race=RACE, party={"democrat": 0.33, "independent": 0.38, "republican": 0.29})
    rows = read_survey(sorted(EXAMPLES.glob("mixing_*.csv")), population).rows
    assert len(rows) == 7
    assert_allclose(next(row for row in rows if row.label == "race: hispanic").exposure, [0.63, 0.26, 0.11])


def test_the_atlas(shared):
    truth = shared / "truth"
    population = read_population(truth / "county_ses.csv", group="ses", count="count")
    wide = pd.read_csv(truth / "atlas_counties.csv").rename(columns=lambda name: name.removeprefix("high_among_"))
    counties = wide.melt("fips", ["low", "high"], "ego", "exposure").rename(columns={"fips": "region"})
    rows = read_survey([truth / "atlas_national.csv", counties.assign(alter="high")], population).rows
    for row, example in zip(rows[:2], read_survey(EXAMPLES / "mixing_status.csv", population).rows, strict=True):
        assert_allclose(row.exposure, example.exposure)
    found = {(int(population.regions[row.regions[0]]), row.ego[1]): row.exposure[0] for row in rows[2:]}
    assert len(found) > 0.99 * counties.exposure.count()
    assert found[4001, True] == pytest.approx(wide.set_index("fips").low[4001])


def test_two_years_of_prri_are_refused(shared):
    table = pd.read_csv(shared / "truth" / "prri.csv.gz").query("ego in @RACE")
    with pytest.raises(InputError, match=r"row 6.*twice \(also in row 0\).*'year'"):
        read_survey(table, census(race=RACE))
