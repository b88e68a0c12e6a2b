"""An option gives the same result however it is spelt, and a typo is named."""

import json
from dataclasses import asdict
from functools import partial

import numpy as np
import pandas as pd
import pytest
from inference_helpers import infer
from pandas.testing import assert_frame_equal

import homophily as hp
from homophily.inference.model.options import ModelOptions
from homophily.population.categories import category_members

RNG = np.random.default_rng(0)
NODES = pd.DataFrame(
    {"id": range(80), "g": RNG.integers(3, size=80), "r": RNG.integers(4, size=80), "age": RNG.random(80)}
)
NETWORK = hp.Network(RNG.integers(80, size=(400, 2)), NODES)


@pytest.mark.parametrize(
    ("function", "options", "spelt"),
    [
        (hp.segregation, {"draws": 20, "rng": 0}, {"resample": "People"}),
        (hp.segregation, {"draws": 20, "rng": 0}, {"resample": " TIES"}),
        (hp.indices, {"numeric": "age", "draws": 20, "rng": 0}, {"resample": "People"}),
        (hp.segregation, {}, {"distribution": "Sigma", "null": "Configuration"}),
        (hp.segregation, {}, {"divergence": "Wasserstein", "distance": "Hamming"}),
        (hp.mixing, {"region": "r"}, {"kind": "Social"}),
    ],
)
def test_a_choice_takes_any_letter_case(function, options, spelt):
    plain = {name: value.strip().lower() for name, value in spelt.items()}
    assert_frame_equal(*(function(NETWORK, group="g", **options, **choices) for choices in (spelt, plain)))


def test_people_and_ties_are_resampled_differently():
    people, ties = (hp.segregation(NETWORK, group="g", draws=20, rng=0, resample=r).high[0] for r in ("People", "ties"))
    assert people != ties


def test_a_typo_is_named_with_the_option_that_was_meant():
    with pytest.raises(TypeError, match=r"'regoin'\. Did you mean 'region'"):
        hp.mixing(NETWORK, group="g", regoin="r")


@pytest.mark.parametrize("options", [{"normalise": "no"}, {"max_unmatched": 5}])
def test_a_value_that_would_be_misread_is_refused(options):
    with pytest.raises(hp.InputError, match=next(iter(options))):
        hp.segregation(NETWORK, group="g", **options)


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (hp.segregation, [NETWORK], "joint"),
        (hp.decompose, [NETWORK], "pairs"),
        (hp.Network, [NETWORK.edges], "directed"),
        (hp.Network, [NETWORK.edges], "header"),
        (hp.Network.from_rows, [NETWORK.edges, NODES], "directed"),
        (partial(hp.clique_homophily, group="g"), [NETWORK], "duplication"),
        (partial(hp.clique_homophily, group="g"), [NETWORK], "average"),
        (partial(hp.clique_compositions, group="g"), [NETWORK], "fit"),
        (partial(hp.clique_compositions, group="g"), [NETWORK], "interactions"),
        (partial(hp.fit_max_entropy, group="g"), [NETWORK], "interactions"),
        (hp.giant_component, [None], "by_group"),
        (hp.plot.percolation_curve, [None], "by_group"),
        (hp.plot.threshold_map, [None], "rotate"),
        (hp.rake, [None, []], "diagnostics"),
        (hp.build_population, [{}], "diagnostics"),
        (partial(hp.platform_usage, surveys=[], group="g"), [None], "diagnostics"),
        (hp.compare, [[]], "pointwise"),
        (hp.read_census, [NODES], "long"),
    ],
)
def test_text_does_not_count_as_true(function, arguments, name):
    with pytest.raises(hp.InputError, match=f"`{name}` must be True or False"):
        function(*arguments, **{name: "no"})


def test_none_is_false_but_does_not_drop_the_guards():
    assert ModelOptions(latent=None).latent is False
    with pytest.raises(hp.InputError, match="`guards` must be"):
        ModelOptions(guards=None)


def test_model_options_keep_one_form_of_each_spelling():
    typed = ModelOptions(
        model="Hybrid", factors="a+b,c", guards="Splines", fuzzy=[4, 3.0], interactions=["Distance", "a:b"]
    )
    plain = ModelOptions(
        model="hybrid",
        factors=[["a", "b"], ["c"]],
        guards=["splines"],
        fuzzy=(4.0, 3),
        interactions=["distance", ("a", "b")],
    )
    assert typed == plain == ModelOptions(**json.loads(json.dumps(asdict(typed))))


def test_whole_numbers_may_be_floats(society):
    fit = infer(society, draws=20.0, placebos=0.0)
    assert len(fit.best.draws.values) == 20 and len(fit.check(draws=40.0))


def test_an_ambiguous_label_is_named_with_its_sources():
    with pytest.raises(hp.InputError, match=r"'1' of survey\.csv could be any of .* in the categories of age"):
        category_members(np.array(["1"], object), "age", ["01", "001"], {}, "survey.csv")
