import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from homophily.io.output import csv_text
from homophily.io.staging import write_files
from homophily.report import sentences
from homophily.report.caveats import estimates as inferred_limits
from homophily.report.folders.record import read_record, recorded_files
from homophily.report.pages import page
from homophily.report.pages.cliques import clique_page
from homophily.report.pages.columns import shown
from homophily.report.sentences import quote_number


def result(social, geographical, placebo):
    """Each kind as (estimate, low, high)."""
    rows = pd.DataFrame([(0.3, 0.2, 0.4), social, geographical], columns=["segregation", "low", "high"])
    rows.insert(0, "variable", "race")
    return rows.assign(kind=["total", "social", "geographical"], placebo_smooth=[np.nan, placebo, np.nan])


@pytest.mark.parametrize(
    ("social", "geographical", "placebo", "verdict", "flagged"),
    [
        ((0.2, 0.15, 0.25), (0.05, 0.04, 0.06), 0.01, "preference separates groups more", False),
        ((0.2, 0.15, 0.25), (0.05, 0.04, 0.06), 0.08, "preference separates groups more", True),
        ((0.2, 0.15, 0.25), (0.05, 0.04, 0.06), 0.16, "no preference shows above the placebo", True),
        ((0.2, 0.05, 0.25), (0.05, 0.04, 0.06), 0.01, "overlap", False),
        ((0.0, 0.0, 0.39), (0.001, 0.0005, 0.002), 0.0, "cannot tell how much preference", True),
        ((0.001, 0.0, 0.01), (0.05, 0.04, 0.06), 0.002, "no preference shows above the placebo", True),
        ((0.02, 0.01, 0.03), (0.1, 0.09, 0.11), 0.001, "geography separates groups more", False),
    ],
)
def test_the_verdict_claims_only_what_intervals_and_placebos_allow(social, geographical, placebo, verdict, flagged):
    frame = result(social, geographical, placebo)
    [finding], [limit] = sentences.segregation_findings(frame, None), inferred_limits.placebo_limits(frame)
    assert verdict in finding.lead
    assert limit.grave == flagged and quote_number(placebo) in limit.text


def test_without_intervals_or_above_chance_nothing_is_ranked():
    frame = result((0.2, 0.15, 0.25), (0.05, 0.04, 0.06), np.nan)
    [bare] = sentences.segregation_findings(frame.drop(columns=["low", "high"]), None)
    [chance] = sentences.segregation_findings(frame.assign(p_value=0.4), None)
    assert bare.lead == "By race: total segregation is 0.300."
    assert "not clearly above chance" in chance.lead


@pytest.mark.parametrize(("moved", "flagged"), [(0.22, False), (0.3, True)])
def test_usage_is_flagged_where_it_leaves_the_interval_and_controls_do_not_count(moved, flagged):
    scenarios = ["as fitted", "usage of b 20% lower", "opportunities and exposure from shuffled compositions"]
    refits = pd.DataFrame({"scenario": scenarios, "variable": "race", "kind": "social", "segregation": [0.2, moved, 0]})
    tables = {"segregation.csv": result((0.2, 0.15, 0.25), (0.05, 0.04, 0.06), 0.01), "sensitivity.csv": refits}
    usage = inferred_limits.table_limits(tables)[-1]
    assert f"from 0.200 to {moved:.3f} by race" in usage.text and usage.grave == flagged


@pytest.mark.parametrize(("nearest", "said"), [(0.2, 1), (0.01, 0)])
def test_errors_that_cluster_in_space_are_a_limit(nearest, said):
    check = pd.DataFrame({"km": [90, 30], "observed": [0.5, nearest], "high": 0.02})
    assert len(inferred_limits.check_limits({"autocorrelation": check})) == said


def test_a_shown_column_has_one_number_of_decimals_and_years_no_comma():
    frame = pd.DataFrame({"year": [2010, 2020], "segregation": [0.5, 0.004], "probability": [2.5e-6, 1e-4]})
    assert shown(frame)["rows"] == [("2010", "0.5000", "2.5e-06"), ("2020", "0.0040", "1.0e-04")]


def test_a_clique_finding_names_the_sizes_that_differ_from_random():
    values = np.array([0.3, 0.3, 0.3, 0, 0.3, -0.2])
    frame = pd.DataFrame({"variable": "sex", "size": range(2, 8), "cliques": 99, "homophily": values})
    [finding] = clique_page("homophily", {"a.csv": frame.assign(low=values - 0.1, high=values + 0.1)}, "", {}).findings
    assert "above 0 at sizes 2 to 4 and 6, and below 0 at size 7." in finding.text


def test_own_group_share_by_hand():
    pairs = {"kind": "total", "ego": list("aabb"), "alter": list("abab"), "share": [0.7, 0.1, 0.1, 0.1]}
    assert "80% stay within a group, against 68%" in sentences.own_group_share(pd.DataFrame(pairs))


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ([0.1, 0.5, -0.9], "cliques of 3 are more alike than cliques of 2"),
        ([0.5, 0.1, 0.9], "cliques of 3 are less alike than cliques of 2"),
        ([0.3, 0.35, 0.9], "overlap"),
        ([0.01, -0.02, 0.9], "no clique size clearly differs"),
    ],
)
def test_clique_findings_ignore_sizes_with_few_cliques(values, verdict):
    frame = pd.DataFrame({"variable": "sex", "size": [2, 3, 4], "cliques": [500, 200, 3], "homophily": values})
    frame = frame.assign(low=frame.homophily - 0.05, high=frame.homophily + 0.05)
    laid_out = clique_page("homophily", {"cliques.csv": frame}, "", {})
    assert verdict in laid_out.findings[0].lead
    assert any("size 4 rest on fewer" in limit.text for limit in laid_out.limits)


def test_large_tables_are_packed_and_huge_ones_left_out(tmp_path, read, monkeypatch):
    monkeypatch.setattr(page, "PLAIN_BYTES", 100)
    monkeypatch.setattr(page, "EMBEDDED_CELLS", 500)
    tables = {"large.csv": pd.DataFrame({"x": range(100)}), "huge.csv": pd.DataFrame({"x": range(1000)})}
    (tmp_path / "page.html").write_text(page.render(page.Page("", "", [], [], None, [], tables, [], [])), "utf-8")
    found = read(tmp_path / "page.html")
    assert gzip.decompress(found.files.pop("large.csv.gz")).decode() == csv_text(tables["large.csv"])
    assert not found.files and "huge.csv 1,000 rows, too many" in found.sections["tables"]


@given(st.lists(st.tuples(st.text("=+-@'\",;\n <$aNA01é", max_size=5), st.floats()), min_size=1, max_size=6))
def test_recorded_tables_read_back_exactly(tmp_path_factory, rows):
    folder, frame = tmp_path_factory.mktemp("record"), pd.DataFrame(rows, columns=["=label", "value"])
    write_files(folder, recorded_files("network", {"a.csv": frame, "b.csv": frame}, "", inside=("b.csv",)))
    record = read_record(folder)
    for name in ("a.csv", "b.csv"):
        pd.testing.assert_frame_equal(record.read(folder, name), frame, check_exact=True, check_dtype=False)
