from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
import pytest
from inference_helpers import infer

import homophily as hp

STORED = Path(__file__).parent / "stored"


def assert_same_results(one, other):
    methods = (hp.Fit.distances, hp.Fit.parameters, hp.Fit.pairs, hp.Fit.diagnostics)
    for result in (hp.segregation, hp.mixing, hp.local_mixing, *methods):
        pd.testing.assert_frame_equal(result(one), result(other), check_exact=True)
    pd.testing.assert_frame_equal(*(fit.distance_profile(other.regions[0]) for fit in (one, other)))


@pytest.mark.parametrize("name", ["fit", "paper_fit", "nested_fit"])
def test_a_saved_fit_gives_the_same_results(name, request, tmp_path):
    fit = request.getfixturevalue(name)
    fit.save(tmp_path)
    again = hp.load(tmp_path / "fit.nc")
    assert again.best.options == fit.best.options
    assert_same_results(again, fit)


def test_a_saved_range_stays_a_range(society, tmp_path):
    fit = infer(society)
    fit.save(tmp_path)
    assert "Only a range" in hp.load(tmp_path).why_undetermined(["group"], "social")
    assert_same_results(hp.load(tmp_path), fit)


def test_a_fit_of_format_1_keeps_its_results_when_saved_again(tmp_path):
    old = hp.load(STORED / "format_1.nc")
    old.save(tmp_path)
    with h5netcdf.File(tmp_path / "fit.nc") as file:
        assert file.attrs["homophily_format"] == 2
    again = hp.load(tmp_path)
    assert_same_results(again, old)
    for kind in ("total", "social", "geographical"):
        assert np.array_equal(again.sigma_draws(old.variables, kind).ties, old.sigma_draws(old.variables, kind).ties)


def test_any_label_survives_and_so_does_a_fit_without_a_model(society, tmp_path):
    odd = {"group 1": "=1+1", "group 2": 'a"b/<é>', "group 3": "NA"}
    population = society.population.replace({"group": odd}).rename(columns={"group": "a/b"})
    few = society.sci.query("user_loc <= 'R0003' and fr_loc <= 'R0003'")
    fit = infer(society, sci=few, population=population, group="a/b")
    fit.save(tmp_path)
    assert set(hp.load(tmp_path).groups("a/b")) == set(odd.values())
    pd.testing.assert_frame_equal(hp.segregation(hp.load(tmp_path)), hp.segregation(fit))


@pytest.mark.parametrize("version", [1, 2])
def test_each_released_format_opens_with_its_numbers(version):
    fit, expected = hp.load(STORED / f"format_{version}.nc"), pd.read_csv(STORED / f"format_{version}.csv")
    pd.testing.assert_frame_equal(hp.segregation(fit)[list(expected)], expected, check_dtype=False)
    assert len(hp.compare([fit])) == 2
    assert fit.sigma_draws(fit.variables, "social").ties.shape[0] == 20


def test_joint_variables_of_format_1_are_measured_as_release_0_2_measured_them():
    found = hp.segregation(hp.load(STORED / "format_1.nc"), joint=True)
    expected = pd.read_csv(STORED / "format_1_joint.csv")
    pd.testing.assert_frame_equal(found[list(expected)], expected, check_dtype=False, rtol=1e-4)


def test_format_2_opens_with_its_small_areas_and_its_ranges():
    fit = hp.load(STORED / "format_2.nc")
    assert (len(fit.regions), fit.pairs()["region"].nunique()) == (64, 16)
    assert "survey" in fit.sources and list(fit.best.undetermined) == ["age"]


def test_no_damage_to_a_saved_fit_goes_unseen(tmp_path):
    whole, path = (STORED / "format_2.nc").read_bytes(), tmp_path / "fit.nc"
    flips = [*np.random.default_rng(0).integers(len(whole), size=40), 0, *range(len(whole) - 90, len(whole), 8)]
    damaged = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in flips]
    for length in (1, 82, 83, 5000, len(whole) // 2, len(whole) - 100):
        damaged += [whole[:-length], whole[:-length] + bytes(length)]
    for content in damaged:
        path.write_bytes(content)
        with pytest.raises(hp.InputError, match=r"fit\.nc.*damaged"):
            hp.load(path)


def test_files_that_are_not_fits_are_named(fit, tmp_path):
    fit.save(tmp_path)
    (tmp_path / "cut.nc").write_bytes((tmp_path / "fit.nc").read_bytes()[:5000])
    (tmp_path / "text.nc").write_text("region,count\n")
    with h5netcdf.File(tmp_path / "fit.nc", "a") as file:
        file.attrs["homophily_format"] = 99
    for name, cause in [
        ("cut.nc", "damaged"),
        ("text.nc", "not a saved fit"),
        ("no.nc", "no such"),
        ("fit.nc", "newer"),
    ]:
        with pytest.raises(hp.InputError, match=f"{name}.*{cause}"):
            hp.load(tmp_path / name)
