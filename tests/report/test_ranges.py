"""Results that have a range in place of an estimate, controls, and local mixing. All frames are made by hand."""

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import homophily as hp
from homophily.report.caveats.estimates import placebo_limits
from homophily.report.pages.inferred import InferredReport, inferred_page
from homophily.report.pages.network import network_page
from homophily.report.pages.page import render
from homophily.report.sentences import own_group_share, segregation_findings

NAN = np.nan
SETTLE = "A survey of contacts would settle it."
VIRIDIS = matplotlib.colormaps["viridis"]
PLACES = pd.DataFrame({"region": ["x", "y", "z"], "lat": [40.0, 41.0, 42.0], "lon": [-90.0, -91.0, -89.0]})


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture
def opened(tmp_path, read):
    def open_page(page):
        (tmp_path / "page.html").write_text(render(page), "utf-8")
        return read(tmp_path / "page.html")

    return open_page


def indices(**columns):
    return pd.DataFrame(
        {
            "variable": "income",
            "kind": ["total", "social", "geographical", "residential"],
            "segregation": [NAN, NAN, 0.05, 0.08],
            "low": [0.03, 0.0, 0.04, 0.08],
            "high": [0.41, 0.37, 0.06, 0.08],
            "homophily": [NAN, NAN, 0.02, 0.07],
            "homophily_low": [-0.01, -0.02, 0.01, 0.07],
            "homophily_high": [0.40, 0.36, 0.03, 0.07],
            "note": [SETTLE, SETTLE, "", ""],
        }
    ).assign(**columns)


def pairs(groups):
    """Ranges only, which rise from cell to cell."""
    frame = pd.MultiIndex.from_product([list(groups)] * 2, names=["ego", "alter"]).to_frame(index=False)
    low = 0.5 + 0.01 * np.arange(len(frame))
    frame.insert(0, "variable", "income")
    frame = frame.assign(kind="total", low=low, high=low + 1, ratio_low=low, ratio_high=low + 1)
    return frame.assign(share=NAN, ratio=NAN, distance=NAN, mean_degree=NAN, mean_degree_low=90, mean_degree_high=300)


def local():
    scores = {"total": NAN, "geographical": [0.1, 0.2, 0.3], "residential": [0.2, 0.4, 0.6]}
    ranges = {"low": [0.0, 0.1, 0.2], "high": [0.5, 1.0, 0.6]}
    frame = pd.concat(
        pd.DataFrame({"variable": "income", "kind": kind, "region": PLACES.region, "segregation": values, **ranges})
        for kind, values in scores.items()
    )
    return frame.assign(homophily=frame.segregation, homophily_low=frame.low, homophily_high=frame.high, weight=1 / 3)


def local_mixing(total=NAN):
    """The rich are the larger group, and come second."""
    of_rich = {"poor": [0.2, 0.5, 0.3], "rich": [0.9, 0.6, 0.7]}
    rows = [
        ("income", kind, region, ego, alter, factor * share, share / 2, share, 0.7 if ego == "rich" else 0.3)
        for kind, factor in (("total", total), ("geographical", 1))
        for ego, shares in of_rich.items()
        for region, rich in zip(PLACES.region, shares, strict=True)
        for alter, share in (("poor", 1 - rich), ("rich", rich))
    ]
    columns = ["variable", "kind", "region", "ego", "alter", "exposure", "exposure_low", "exposure_high", "ego_share"]
    return pd.DataFrame(rows, columns=columns)


def report(tables=None, **fields):
    return inferred_page(
        InferredReport("Scope.", {"segregation.csv": indices(), **(tables or {})}, [], "", {}, **fields)
    )


def hollow_bars(ax):
    bars = [bar for container in ax.containers for bar in container if bar.get_facecolor()[3] == 0]
    return np.array([(bar.get_x(), bar.get_x() + bar.get_width()) for bar in bars])


def test_a_finding_gives_estimates_then_ranges_then_what_would_settle_them():
    known = indices(variable="race", segregation=[0.3, 0.2, 0.05, 0.08], low=[0.25, 0.15, 0.04, 0.08], note="")
    race, income = segregation_findings(pd.concat([indices(), known]), pairs("ab"), inferred=True)
    assert race.lead == "By race: preference and all sorting inside regions separate groups more than geography does."
    assert income.lead == "By income: geographical segregation is 0.050; total and social have only a range."
    order = ["(geographical) gives 0.050", "(residential) gives 0.080", "between 0.030 and 0.410", "inside regions"]
    positions = [income.text.index(words) for words in order]
    assert positions == sorted(positions) and income.text.endswith(f"between 0.000 and 0.370. {SETTLE}")
    assert not income.grave and "stay within" not in income.text


def test_no_share_of_ties_is_summed_over_cells_that_have_only_a_range():
    assert own_group_share(pairs("ab").assign(share=[0.7, NAN, NAN, 0.1])) == ""


def test_a_row_without_a_range_is_still_not_identified(ax):
    frame = indices(low=[NAN, NAN, 0.04, 0.08], high=[NAN, NAN, 0.06, 0.08], note="Not identified: too few regions.")
    [finding] = segregation_findings(frame, None, inferred=True)
    assert finding.lead == "By income: not identified." and finding.grave
    with pytest.raises(hp.UndefinedError, match="too few regions"):
        hp.plot.estimates(frame[:2], value="segregation", label="kind", ax=ax)


@pytest.mark.parametrize(("level", "failed"), [(0.0, False), (0.01, False), (0.011, True)])
def test_a_control_fails_where_its_range_starts_above_one_hundredth(level, failed):
    [limit] = placebo_limits(indices(placebo_shuffled=0.0, placebo_smooth=level), lower_ends=True)
    assert limit.grave == failed == (limit.lead == "A control failed.") and "mean" not in limit.text


def test_bars_and_points_give_way_to_ranges():
    bars, points, distances, degrees = Figure().subplots(1, 4)
    hp.plot.segregation(indices(), ax=bars)
    hp.plot.estimates(indices(), value="segregation", label="kind", ax=points)
    for ax in (bars, points):
        assert hollow_bars(ax) == pytest.approx(np.array([(0.03, 0.41), (0, 0.37)]))
    assert [bar.get_width() for bar in bars.containers[0]] == [0.05, 0.08] and bars.get_xlim()[1] > 0.41
    assert {"0.030\nto 0.410", "-0.020\nto 0.360"} <= {text.get_text() for text in bars.texts}
    hp.plot.distance_intervals(pairs("ab"), ax=distances)
    assert hollow_bars(distances)[:, 0] == pytest.approx([0.53, 0.51, 0.5])
    assert hollow_bars(hp.plot.degrees(pairs("ab"), ax=degrees)).tolist() == [[90, 300]] * 2


def test_ranges_of_parts_are_not_stacked(ax):
    parts = {"component": ["total", "between", "within"], "level": ["", "state", "state"], "part": ""}
    ends = {"contribution_low": [0.15, 0.01, 0.1], "contribution_high": [0.45, 0.1, 0.4]}
    frame = pd.concat(
        pd.DataFrame({"variable": "income", "kind": kind, **parts, "contribution": values, **ends})
        for kind, values in (("total", NAN), ("geographical", [0.2, 0.05, 0.15]))
    )
    assert hollow_bars(hp.plot.decomposition(frame, ax=ax)) == pytest.approx(np.array([(0.01, 0.1), (0.1, 0.4)]))
    assert [text.get_text() for text in ax.texts] == ["S", "0.150\nto 0.450", "0.200", "betw.", "", "25%"]


@pytest.mark.parametrize("draw", [hp.plot.mixing, hp.plot.distances])
def test_a_heat_map_writes_ranges_or_splits_its_cells(draw):
    few, many = Figure().subplots(1, 2)
    draw(pairs("ab"), ax=few)
    assert {text.get_position(): text.get_text() for text in few.texts}[1, 0] == "0.51\nto 1.51"
    assert few.collections[0].get_array().mask.all()
    frame = pairs("abcdefghij")
    _, lower, upper = draw(frame, ax=many).collections
    assert (list(lower.get_array()), list(upper.get_array())) == (list(frame.low), list(frame.high))
    assert lower.get_paths()[1].contains_point((0.8, 0.2)) and upper.get_paths()[1].contains_point((1.2, -0.2))


def test_a_map_takes_a_kind_with_estimates_and_splits_its_discs_if_asked_for_another():
    import geopandas
    import shapely

    assert hp.plot.local_map(local(), PLACES, ax=Figure().add_subplot()).get_title("left") == "income, geographical"
    boxes = shapely.box(PLACES.lon - 0.1, PLACES.lat - 0.1, PLACES.lon + 0.1, PLACES.lat + 0.1)
    for places in (PLACES, geopandas.GeoDataFrame(PLACES[["region"]], geometry=boxes, crs=4326)):
        *_, lower, upper = hp.plot.local_map(local(), places, kind="total", ax=Figure().add_subplot()).collections
        assert lower.get_facecolors() == pytest.approx(VIRIDIS([0.0, 0.1, 0.2]))
        assert upper.get_facecolors() == pytest.approx(VIRIDIS([0.5, 1.0, 0.6]))
        assert list(upper.get_offsets()[:, 1]) == pytest.approx(list(PLACES.lat))


def test_a_scatter_of_ranges_has_no_correlation_and_no_mean_of_them(ax):
    outline = hp.plot.local_scatter(local(), y="total", ax=ax).collections[1].get_segments()[1]
    assert (outline.min(axis=0).tolist(), outline.max(axis=0).tolist()) == ([0.4, 0.1], [0.4, 1.0])
    assert len(ax.lines) == 1 and "r =" not in ax.get_title("left")


def test_profiles_and_slopes_of_ranges_have_no_slope_and_no_median():
    frame, (left, right) = PLACES.assign(variable="income", km=[10, 20, 40]), Figure().subplots(1, 2)
    for name in ("assortativity", "assortativity_slope"):
        frame = frame.assign(**{name: NAN, f"{name}_low": [0.0, 0.1, 0.2], f"{name}_high": [0.5, 0.6, 0.7]})
    profile = hp.plot.distance_profile(frame.assign(region="x"), ax=left).collections[0].get_segments()
    slopes = hp.plot.distance_slopes(frame, ax=right).collections[0].get_segments()
    assert profile[1].tolist() == [[20, 0.1], [20, 0.6]] and slopes[1][:, 0].tolist() == [0.1, 0.6]
    assert left.get_title("left") == right.get_title("left") == "income, each line is a range"


def test_a_map_of_local_mixing_shows_the_chosen_pair_and_by_default_the_largest_group():
    for groups, scaled in (({}, [1, 0, 1 / 3]), ({"ego": "poor", "alter": "rich"}, [0, 1, 1 / 3])):
        ax = hp.plot.local_mixing_map(local_mixing(), PLACES[::-1], **groups, ax=Figure().add_subplot())
        assert ax.collections[0].get_facecolors() == pytest.approx(VIRIDIS(np.array(scaled, float)), abs=0.01)
        assert ax.get_title("left") == "income, geographical"
    with pytest.raises(hp.InputError, match=r"no alter 'middle'\. It has 'poor', 'rich'"):
        hp.plot.local_mixing_map(local_mixing(), PLACES, alter="middle", ax=ax)


@pytest.mark.parametrize(
    ("total", "words"), [(NAN, "(geographical) runs from 20% to 50%"), (0.8, "(total) runs from 16% to 40%")]
)
def test_the_page_maps_total_only_where_it_has_estimates(opened, total, words):
    tables = {"mixing.csv": pairs("ab"), "local.csv": local(), "local_mixing.csv": local_mixing(total)}
    page = opened(report(tables, places=PLACES))
    assert f"Among the friends of poor, the share of rich {words}" in page.sections["figures"]
    assert {"Map of geographical segregation by income", "Mixing by income, total"} <= set(page.pictures)
    assert "Map of total segregation by income" not in page.pictures
    assert "nan" not in page.html.replace(".", " ").split()


def test_grave_limits_stand_above_the_findings(opened):
    checks = {"autocorrelation": pd.DataFrame({"km": [30], "observed": 0.3, "high": 0.02})}
    fields = {"placebos_are_lower_ends": True, "regions_are": "Regions are counties."}
    failed = opened(report({"segregation.csv": indices(placebo_smooth=0.05)}, checks=checks, **fields))
    assert "A control failed. Patterned errors. Read the limits" in failed.sections["header"]
    assert "Scope. Regions are counties." in failed.sections["header"]
    passed = opened(report({"segregation.csv": indices(placebo_smooth=0.0)}, **fields))
    assert "Read the limits" not in passed.sections["header"]


@pytest.mark.parametrize("has_survey", [False, True])
def test_friends_per_group_are_model_implied_only_without_a_survey(has_survey):
    leads = [limit.lead for limit in report(has_survey=has_survey).limits]
    assert ("Friends per group are only model-implied." in leads) != has_survey
    assert {"No placebos.", "Ranges."} <= set(leads)


def test_a_networks_page_of_local_mixing_stays_small_for_many_individuals(opened):
    size = 20_000
    people = pd.DataFrame({"variable": "team", "kind": "total", "region": np.arange(size).astype(str), "ego": "red"})
    shares = np.linspace(0.2, 0.8, size)
    frame = people.assign(alter="red", exposure=shares, exposure_low=shares - 0.1, exposure_high=shares + 0.1)
    page = opened(network_page("local_mixing", {"local_mixing.csv": frame}, "", {"region": "id"}))
    assert "from 20% to 80% over 20,000 regions, with a median of 50%" in page.sections["findings"]
    assert "red among the friends of red, by team" in page.pictures and len(page.html) < 300_000
