"""The model that is pieced together from units, against one model of the whole country."""

import numpy as np
from study.worlds import laid_out, write_country

from homophily.data.sci.alignment import read_geosocial
from homophily.inference.analysis.model_fit import Draws
from homophily.inference.analysis.splitter import Splitter
from homophily.inference.inputs import observe
from homophily.inference.model.log_mean import build_model
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.parameters import SHARED
from homophily.inference.model.unit import prepare_unit
from homophily.inference.space.opportunities import SHARP
from homophily.study.between import PairVolumes, measure_between
from homophily.study.measurement import Targets


def test_units_pieced_together_split_ties_as_one_model_of_the_whole_does(tmp_path):
    layout = laid_out(write_country(tmp_path, [-2.5, 0, 2.5], 0.45, 0, size=60)[0])
    whole = observe(read_geosocial(*(tmp_path / f"{n}.csv" for n in ("sci", "population", "regions")), group="race"))
    options = ModelOptions(guards=False, factors=(("race",),), fuzzy=SHARP)
    unit = prepare_unit(whole, options)
    names, estimate = (*SHARED, "race: a ~ b"), np.array([1.15, np.log(300), 0, 0.45])
    [expected] = Splitter.of(whole, build_model(whole, options, unit), np.zeros(0)).ends(names, estimate)

    parts = [vars(pairs).values() for pairs in (layout.between, *map(layout.pairs_of, layout.units))]
    pairs = PairVolumes(*map(np.concatenate, zip(*parts, strict=True)))
    wanted = Targets(whole.users.sum(axis=0), (("race",),), (1,), 0)
    draws = Draws(names, estimate, estimate[None])
    found = measure_between(list(layout.units.values()), pairs, [options], draws, unit.middle, wanted)
    np.testing.assert_allclose(unit.scale * found["ends_0"], expected, rtol=0.06)
    np.testing.assert_allclose(unit.scale * found["ends_0"].sum(axis=1), expected.sum(axis=1), rtol=0.01)
