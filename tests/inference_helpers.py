"""Small units and slow, obvious twins for the tests of inference."""

from dataclasses import replace

import numpy as np
import pandas as pd

import homophily as hp
from homophily.data.sci.alignment import read_geosocial
from homophily.inference.inputs import observe
from homophily.inference.model.factorisation import models_for
from homophily.inference.model.log_mean import build_model
from homophily.inference.model.options import ModelOptions
from homophily.inference.model.preference import tabulate
from homophily.inference.model.unit import prepare_unit

WITHOUT_AFFINITY = ("splines", "region_effects", "spatial_terms", "anchoring")


def infer(society, **options):
    """A quick fit of a society, any of whose tables may be replaced."""
    tables = {name: options.pop(name, getattr(society, name)) for name in ("sci", "population", "regions")}
    variables = list(society.truth["variable"].unique())
    return hp.infer(**tables, **{"group": variables, "placebos": 0, "draws": 20, "rng": 0, **options})


def infer_by_paper(society, **options):
    """The same by the geo paper's model, with the guards against misfit of geography."""
    return infer(society, **{"guards": WITHOUT_AFFINITY, **options})


def paper_options(observed, **options):
    [options] = models_for(ModelOptions(**{"guards": WITHOUT_AFFINITY, **options}), observed.groups_by_variable)
    return options


def in_counties(society):
    """The society with an SCI between counties of four neighbouring regions, which `regions` names in `county`."""
    regions, side = society.regions, round(np.sqrt(len(society.regions)) / 2)
    row = pd.qcut(regions["lat"], side, labels=False)
    column = regions.groupby(row)["lon"].transform(lambda lon: pd.qcut(lon, side, labels=False))
    regions = regions.assign(county=(row * side + column).map("C{:02}".format))
    county, people = regions.set_index("region")["county"], society.population.groupby("region")["count"].sum()
    member = pd.get_dummies(county, dtype=float)

    def pairs(counts):
        return np.outer(counts, counts) - np.diag(counts)

    ends = society.sci.pivot(index="user_loc", columns="fr_loc", values="scaled_sci") * pairs(people)
    sci = member.T @ ends @ member / pairs(people @ member)
    sci = (1e9 * sci / sci.max(axis=None)).round().rename_axis(index="user_loc", columns="fr_loc")
    return replace(society, regions=regions, sci=sci.stack().reset_index(name="scaled_sci"))


def observed_of(society):
    variables = list(society.truth["variable"].unique())
    return observe(read_geosocial(society.sci, society.population, society.regions, group=variables))


def model_of(observed, **options):
    options = paper_options(observed, **options)
    return build_model(observed, options, prepare_unit(observed, options))


def by_kind(frame, column="segregation", variable=None):
    rows = frame[frame["divergence"] == "kl"]
    return (rows if variable is None else rows[rows["variable"] == variable]).set_index("kind")[column]


def dense_ratios(part, parameters, first, second, x, world=0):
    """[pairs, groups, groups]: every pair of groups looked up in the table by itself, with no nodes."""
    tables = tabulate(part.form, np.float32(parameters), part.residents, True)
    marginal = np.asarray(tables.marginal).reshape(part.residents.rings.shape[:2])
    reach = np.asarray(tables.reach).reshape(*marginal.shape, 2, -1)[:, :, world]
    grid, delta = np.asarray(part.residents.grid.points), part.form.factor.distances(parameters[3:])[0]
    ratios = np.empty((len(x), *delta.shape))
    for row, (r, s, at) in enumerate(zip(first, second, x, strict=True)):
        plain = np.interp(at, grid, marginal[r]) * np.interp(at, grid, marginal[s])
        for (a, b), shift in np.ndenumerate(delta):
            ends = np.interp(at + shift, grid, reach[r, :, a]) * np.interp(at + shift, grid, reach[s, :, b])
            ratios[row, a, b] = ends / plain
    return ratios
