from pathlib import Path

import h5netcdf
import pandas as pd
import pytest
from inference_helpers import infer

import homophily as hp

STORED = Path(__file__).parent / "stored"


def test_a_saved_fit_gives_the_same_results(fit, tmp_path):
    fit.save(tmp_path)
    again = hp.load(tmp_path / "fit.nc")
    assert again.best.options == fit.best.options
    for result in (hp.segregation, hp.mixing, hp.Fit.distances, hp.Fit.parameters, hp.Fit.pairs, hp.Fit.diagnostics):
        pd.testing.assert_frame_equal(result(again), result(fit), check_exact=True)
    pd.testing.assert_frame_equal(again.distance_profile("R0001"), fit.distance_profile("R0001"))


def test_any_label_survives_and_so_does_a_fit_without_a_model(society, tmp_path):
    odd = {"group 1": "=1+1", "group 2": 'a"b/<é>', "group 3": "NA"}
    population = society.population.replace({"group": odd}).rename(columns={"group": "a/b"})
    few = society.sci.query("user_loc <= 'R0003' and fr_loc <= 'R0003'")
    fit = infer(society, sci=few, population=population, group="a/b")
    fit.save(tmp_path)
    assert set(hp.load(tmp_path).groups("a/b")) == set(odd.values())
    pd.testing.assert_frame_equal(hp.segregation(hp.load(tmp_path)), hp.segregation(fit))


@pytest.mark.parametrize("version", [1])
def test_each_released_format_opens_with_its_numbers(version):
    fit, expected = hp.load(STORED / f"format_{version}.nc"), pd.read_csv(STORED / f"format_{version}.csv")
    pd.testing.assert_frame_equal(hp.segregation(fit)[list(expected)], expected, check_dtype=False)
    assert len(hp.compare([fit])) == 2
    assert fit.sigma_draws(fit.variables, "social").ties.shape[0] == 20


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
