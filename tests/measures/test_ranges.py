"""Results for which a fit gives only a range."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from measures.models import NoisyFit, random_model

import homophily as hp

WHY = "A survey would settle this."
MODEL = random_model(3, regions=4, groups=4)
RANGED = {"total": WHY, "social": WHY}
AREAS = pd.DataFrame({"region": ["00001", "00002", "00003", "00004"], "state": list("aabb")})
MEASURES = {
    "segregation": partial(hp.segregation, divergence=["kl", "tv"]),
    "variant": partial(hp.segregation, space="social", null="erdos_renyi", normalise=False),
    "indices": hp.indices,
    "mixing": hp.mixing,
    "local_mixing": hp.local_mixing,
    "areas": partial(hp.decompose, within="state", regions=AREAS),
    "groups": partial(hp.decompose, within_group="education", pairs=True),
    "local": hp.local_segregation,
    "admissibility": hp.admissibility,
}


class Misplaced(NoisyFit):
    """The same draws about another point estimate."""

    def tie_ends(self, variables, kind, model=None):
        moved = hp.BlockModel(MODEL.counts, MODEL.probability**1.5) if kind in RANGED else None
        return super().tie_ends(variables, kind, model or moved)


@pytest.mark.parametrize("name", MEASURES)
def test_an_undetermined_kind_has_a_range_and_no_estimate(name):
    plain, ranged = (MEASURES[name](NoisyFit(MODEL, undetermined=each), group="race") for each in ({}, RANGED))
    rows, numbers = ranged.kind.isin(RANGED), ranged.select_dtypes(float).columns
    assert ranged.shape == plain.shape
    pd.testing.assert_frame_equal(ranged[~rows], plain[~rows], check_dtype=False)
    assert (ranged.note[rows] == WHY).all()
    for column in numbers:
        if column.endswith(("low", "high")):
            assert ranged[column].notna().equals(plain[column].notna())
        elif column == "ego_share" or column.startswith("placebo"):
            assert ranged[column].equals(plain[column])
        else:
            assert ranged.loc[rows, column].isna().all()
    moved = MEASURES[name](Misplaced(MODEL, undetermined=RANGED), group="race")
    pd.testing.assert_frame_equal(moved[rows], ranged[rows])


def test_the_range_is_the_central_95_percent_of_the_draws():
    fit = NoisyFit(MODEL, undetermined=RANGED)
    ends = fit.drawn_tie_ends(["race"], "total").sum(1)
    expected = np.quantile(ends / ends.sum((1, 2), keepdims=True), [0.025, 0.975], axis=0, method="weibull")
    assert (
        pytest.approx(expected.reshape(2, -1))
        == hp.mixing(fit, group="race", kind="total")[["low", "high"]].to_numpy().T
    )


def test_an_empty_region_keeps_its_weight_of_zero():
    model = hp.BlockModel(MODEL.counts * [[1], [1], [1], [0]], MODEL.probability)
    scores = hp.local_segregation(NoisyFit(model, undetermined=RANGED), group="race", kind="total")
    assert scores.weight.tolist() == pytest.approx([np.nan] * 3 + [0], nan_ok=True)


def test_a_null_built_from_an_undetermined_kind_gives_no_number():
    result = hp.segregation(NoisyFit(MODEL, undetermined={"social": WHY}), group="race", null="hb", normalise=False)
    assert result.segregation.notna().tolist() == [False, False, False, True]
    assert result.note.tolist() == [WHY] * 3 + [""]


@pytest.mark.parametrize(("kind", "empty"), [("total", [True] * 4), ("social", [False, True, True, False])])
def test_the_split_is_empty_where_it_needs_an_undetermined_kind(kind, empty):
    split = hp.split_modularity(NoisyFit(MODEL, undetermined={kind: WHY}), group="race")
    for column in ("modularity", "assortativity", "geography_first", "preference_first"):
        assert split[column].isna().tolist() == empty
    assert (split.note == WHY).tolist() == empty
    assert (split.low < split.high).all()


def test_a_difference_from_a_range_is_a_range():
    fit, exact = Misplaced(MODEL, undetermined=RANGED), NoisyFit(MODEL, noise=0)
    options = {"group": "race", "kind": "total"}
    row, own = hp.difference(exact, fit, **options, rng=0).iloc[0], hp.segregation(fit, **options).iloc[0]
    assert row[["second", "difference", "corrected", "p_value"]].isna().all()
    assert [row.low, row.high] == pytest.approx([own.low - row["first"], own.high - row["first"]])
    assert row.note == WHY
