import io
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import homophily as hp


@pytest.fixture
def ax():
    return Figure().add_subplot()


def drawn_text(ax):
    """The texts that end up in the figure, after Matplotlib has looked for mathematics in them."""
    file = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(file, format="svg")
    texts = ElementTree.fromstring(file.getvalue()).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(text.itertext()).strip() for text in texts]


def widths(container):
    return [bar.get_width() for bar in container]


@pytest.fixture(scope="module")
def fit(paper_fit):
    """Without place affinity, every kind has an estimate. Ranges are tested in test_ranges.py."""
    return paper_fit


@pytest.fixture(scope="module")
def local(fit):
    return hp.local_segregation(fit)


def test_bars_are_the_indices_and_lines_their_intervals(fit, ax):
    frame = hp.segregation(fit)
    assert hp.plot.segregation(frame, ax=ax) is ax
    assert widths(ax.containers[0]) == pytest.approx(frame.segregation)
    assert widths(ax.containers[1]) == pytest.approx(frame.homophily)
    assert np.array(ax.collections[0].get_segments())[:, :, 0] == pytest.approx(frame[["low", "high"]].to_numpy())
    assert [label.get_text() for label in ax.get_yticklabels()] == list(frame.kind)
    assert {"shuffled placebo", "smooth placebo", "Segregation (KL)"} <= set(drawn_text(ax))


def test_a_heat_map_has_the_ego_in_its_rows_and_one_scale_for_all_kinds(fit, ax):
    frame = hp.mixing(fit)
    hp.plot.mixing(frame, kind="social", value="exposure", ax=ax)
    expected = frame[frame.kind == "social"].pivot(index="ego", columns="alter", values="exposure").to_numpy()
    assert np.asarray(ax.collections[0].get_array()) == pytest.approx(expected) and ax.yaxis_inverted()
    others = [hp.plot.mixing(frame, kind=kind, ax=Figure().add_subplot()) for kind in ("total", "geographical")]
    assert others[0].collections[0].get_clim() == others[1].collections[0].get_clim()


def test_unsure_ratios_are_in_brackets(ax):
    frame = pd.DataFrame({"variable": "v", "kind": "total", "ego": list("aabb"), "alter": list("abab")})
    frame = frame.assign(ratio=[1.5, 0.0, 0.5, 1.1], ratio_low=[1.2, 0, 0.3, 0.9], ratio_high=[1.8, 0, 0.7, 1.3])
    assert [text.get_text() for text in hp.plot.mixing(frame, ax=ax).texts] == ["1.50", "0.00", "0.50", "(1.10)"]


def test_distances_and_degrees(fit):
    frame, axes = fit.distances(), Figure().subplots(1, 3)
    cells = hp.plot.distances(frame, ax=axes[0]).collections[0].get_array()
    assert cells.ravel().tolist() == pytest.approx(frame.distance)
    points = hp.plot.distance_intervals(frame, ax=axes[1]).lines[0].get_xdata()
    assert points == pytest.approx(sorted(frame[frame.ego < frame.alter].distance, reverse=True))
    mixing = hp.mixing(fit, kind="total")
    bars = hp.plot.degrees(mixing, ax=axes[2]).containers[0]
    assert np.dot(widths(bars), mixing.drop_duplicates("ego").ego_share) == pytest.approx(350, rel=0.02)


def test_stacked_parts_add_up_to_the_index(fit, society, ax):
    regions = society.regions.assign(half=np.where(society.regions.lat > 38, "north", "south"))
    frame = hp.decompose(fit, within="half", regions=regions)
    hp.plot.decomposition(frame, ax=ax)
    assert [bar.get_x() + bar.get_width() for bar in ax.containers[-1]] == pytest.approx(
        hp.segregation(fit).segregation
    )
    inside = hp.plot.within_parts(frame, ax=Figure().add_subplot())
    assert widths(inside.containers[0]) == pytest.approx(frame[frame.part != ""].segregation)


def test_scale_profile(society, ax):
    people = society.population
    frame = hp.segregation(people, group="group", count="count", regions=society.regions, bandwidth_km=[40, 0, 20])
    line = hp.plot.scale_profile(frame, ax=ax).lines[0]
    assert list(line.get_xdata()) == [0, 20, 40]
    assert line.get_ydata()[0] == pytest.approx(hp.segregation(people, group="group", count="count").segregation[0])


def test_checks_and_fitted_ties(fit):
    axes, pairs = Figure().subplots(1, 4), fit.pairs()
    points = np.concatenate([line.get_xydata() for line in hp.plot.fitted_ties(pairs, ax=axes[0]).lines[:-1]])
    assert points.sum(axis=0) == pytest.approx([pairs.fitted.sum(), pairs.observed.sum()])
    assert axes[0].lines[0].get_rasterized()
    for statistic, ax in zip(("coverage", "variation", "autocorrelation"), axes[1:], strict=True):
        frame = fit.check(statistic, draws=40)
        assert hp.plot.check(frame, ax=ax).lines[1].get_ydata() == pytest.approx(frame.observed)


def test_homophily_against_distance(fit):
    axes, slopes = Figure().subplots(1, 3), fit.distance_slopes()
    x, y = hp.plot.distance_profile(fit.distance_profile(fit.regions[5]), ax=axes[0]).lines[1].get_data()
    assert (y[1] - y[0]) / np.log(x[1] / x[0]) == pytest.approx(slopes.assortativity_slope[5])
    median = hp.plot.distance_slopes(slopes, value="log_ratio", ax=axes[1]).lines[1].get_xdata()[0]
    assert median == pytest.approx(slopes.log_ratio_slope.median())
    curves = fit.decay_curves()
    assert sum(len(line.get_xdata()) for line in hp.plot.decay_curves(curves, ax=axes[2]).lines) == len(curves)


def test_comparison_boxes_are_quartiles_of_pointwise_differences(ax):
    gaps, base = np.linspace(-2, 0, 101), np.random.default_rng(0).normal(size=101)
    frame = pd.DataFrame({"model": ["worse"] * 101 + ["best"] * 101, "elpd": [*(base + gaps), *base]})
    box = hp.plot.comparison(frame, ax=ax).containers[0][1]
    assert (box.get_x(), box.get_width()) == pytest.approx((-1.5, 1.0))
    summary = pd.DataFrame({"model": ["a", "b"], "elpd": [0, -9], "difference": [0, -9], "difference_error": [0, 2]})
    bars = hp.plot.comparison(summary, ax=Figure().add_subplot()).collections[0]
    assert bars.get_segments()[1][:, 0] == pytest.approx([-13, -5])


def test_sensitivity(fit, ax):
    frame = hp.segregation(fit)
    frame = pd.concat([frame.assign(scenario="as fitted"), frame.assign(scenario="$x_$ lower", segregation=0.5)])
    assert list(hp.plot.sensitivity(frame, ax=ax).lines[0].get_xdata()) == [frame.segregation.iloc[0], 0.5]
    assert "$x_$ lower" in drawn_text(ax)


def test_a_map_matches_scores_to_places_by_id(local, fit, society):
    import geopandas
    import shapely

    regions = society.regions.sample(frac=1, random_state=0)
    top = local[local.kind == "total"].nlargest(1, "segregation")
    place = regions[regions.iloc[:, 0] == top.region.iloc[0]].iloc[0]
    yellow = matplotlib.colormaps["viridis"](1.0)
    for source in (regions, fit):
        points = hp.plot.local_map(local, source, ax=Figure().add_subplot()).collections[0]
        assert points.get_offsets()[top.index[0], 1] == pytest.approx(place.lat)
        assert points.get_facecolors()[top.index[0]] == pytest.approx(yellow)
    boxes = shapely.box(regions.lon - 0.1, regions.lat - 0.1, regions.lon + 0.1, regions.lat + 0.1)
    shapes = geopandas.GeoDataFrame(regions.iloc[:, :1], geometry=boxes, crs=4326)
    polygons = hp.plot.local_map(local, shapes, ax=Figure().add_subplot()).collections[0]
    assert polygons.get_paths()[top.index[0]].contains_point((place.lon, place.lat))
    assert polygons.get_facecolors()[top.index[0]] == pytest.approx(yellow)


def test_the_scatters_lines_are_the_global_indices(local, fit, ax):
    hp.plot.local_scatter(local, ax=ax)
    whole = hp.segregation(fit).set_index("kind").homophily
    assert [ax.lines[0].get_xdata()[0], ax.lines[1].get_ydata()[0]] == pytest.approx(whole[["residential", "social"]])


@pytest.mark.parametrize("regions", [5, 5000])
def test_composition_areas_are_the_groups_shares(regions, ax):
    counts = np.random.default_rng(0).integers(1, 100, (regions, 3)) * [1, 5, 2]
    table = pd.DataFrame(counts, columns=list("abc")).assign(tract=range(regions))
    hp.plot.region_composition(table, region="tract", counts=list("abc"), ax=ax)
    areas = {}
    for band in ax.collections[::2]:
        x, y = band.get_paths()[0].vertices.T
        areas[band.get_label()] = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    assert [areas[name] for name in "abc"] == pytest.approx(counts.sum(axis=0) / counts.sum())


def test_labels_are_drawn_as_typed(labels):
    labels = [label for label in labels if label.isascii() and len(label) < 20] + ["<script>", r"\$a$"]
    table = pd.DataFrame({"area": np.repeat(["$a$", "_b"], len(labels)), "$v_$": labels * 2})
    data = {"region": "area", "group": "$v_$", "count": "n"}
    table["n"] = np.arange(1, len(table) + 1) ** 2
    for ax in (
        hp.plot.mixing(hp.mixing(table, **data), ax=Figure().add_subplot()),
        hp.plot.region_composition(table, **data, ax=Figure().add_subplot()),
    ):
        assert set(labels) <= set(drawn_text(ax))
    indices = hp.indices(table, index="isolation", **data)
    texts = drawn_text(hp.plot.estimates(indices, value="value", label="index", ax=Figure().add_subplot()))
    assert {f"isolation, {label}" for label in labels} <= set(texts)


CENSUS = [
    "White alone, not Hispanic or Latino",
    "Native Hawaiian and Other Pacific Islander alone",
    "American Indian and Alaska Native alone",
]


@pytest.mark.parametrize("figure", ["mixing", "composition", "estimates", "many groups"])
def test_census_labels_are_drawn_whole_and_inside_a_new_figure(figure):
    import matplotlib.pyplot as plt

    names = [str(n) for n in range(100, 130)] if figure == "many groups" else CENSUS
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 99, (5, len(names))), columns=names)
    table, data = table.assign(tract=range(5)), {"region": "tract", "counts": names}
    if figure == "composition":
        ax = hp.plot.region_composition(table, **data)
    elif figure == "estimates":
        ax = hp.plot.estimates(hp.indices(table, index="isolation", **data), value="value", label="index")
    else:
        ax = hp.plot.mixing(hp.mixing(table, **data))
    plt.close(ax.figure)
    text = " ".join(drawn_text(ax))
    assert all(name in text for name in names)
    ax.figure.draw_without_rendering()
    box, (width, height) = ax.figure.get_tightbbox(), ax.figure.get_size_inches()
    assert min(box.x0, box.y0, width - box.x1, height - box.y1) > -0.02


def test_a_heat_map_names_shares_and_leaves_empty_cells_uncoloured(ax):
    table = pd.DataFrame(np.eye(10) * np.arange(1, 11), columns=list("abcdefghij")).assign(tract=range(10))
    hp.plot.mixing(hp.mixing(table, region="tract", counts=list("abcdefghij")), ax=ax)
    assert ax.get_yticklabels()[-1].get_text() == "j (18%)"
    assert (ax.collections[0].get_array().mask == ~np.eye(10, dtype=bool)).all()


def test_a_maps_scale_bar_is_as_long_as_it_says(local, fit, ax):
    from pyproj import Geod

    west, east = hp.plot.local_map(local, fit, ax=ax).lines[0].get_xdata()
    lat = ax.collections[0].get_offsets()[:, 1].mean()
    km = float(ax.texts[0].get_text().removesuffix(" km"))
    assert Geod(ellps="WGS84").inv(west, lat, east, lat)[2] / 1000 == pytest.approx(km, rel=0.01)


def test_wrong_results_and_choices_are_named(fit, tiny_fit, local, society, ax):
    mixing = hp.mixing(fit)
    years = pd.concat([mixing, mixing], keys=[1990, 2000], names=["year"]).reset_index(level=0)
    elsewhere = society.regions.assign(**{society.regions.columns[0]: [f"x{n}" for n in range(len(society.regions))]})
    for draw, words in [
        (lambda: hp.plot.segregation(fit, ax=ax), "a result of segregation"),
        (lambda: hp.plot.segregation(local, ax=ax), "one row for each variable and kind"),
        (lambda: hp.plot.mixing(mixing, kind="spatial", ax=ax), "no kind 'spatial'. It has 'total'"),
        (lambda: hp.plot.mixing(mixing, value="odds", ax=ax), "'ratio'"),
        (lambda: hp.plot.mixing(years, ax=ax), "one value of 'year'"),
        (lambda: hp.plot.local_map(local, elsewhere, ax=ax), "none of the scores' ids"),
    ]:
        with pytest.raises(hp.InputError, match=words):
            draw()
    with pytest.raises(hp.UndefinedError, match="Not identified: 3 regions"):
        hp.plot.mixing(hp.mixing(tiny_fit), ax=ax)


def test_without_axes_a_pyplot_figure_is_made(fit):
    import matplotlib.pyplot as plt

    ax = hp.plot.segregation(hp.segregation(fit))
    assert ax.figure is plt.gcf()
    plt.close(ax.figure)
