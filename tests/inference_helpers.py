"""Small units and slow, obvious twins for the tests of inference."""

import numpy as np

import homophily as hp
from homophily.data.inputs import read_geosocial
from homophily.inference.model import assemble
from homophily.inference.observed import observe
from homophily.inference.options import Options, choose_settings
from homophily.inference.preference import tabulate
from homophily.inference.unit import prepare


def infer(society, **options):
    """A quick fit of a society, any of whose tables may be replaced."""
    tables = {name: options.pop(name, getattr(society, name)) for name in ("sci", "population", "regions")}
    variables = list(society.truth["variable"].unique())
    return hp.infer(**tables, **{"group": variables, "placebos": 0, "draws": 20, "rng": 0, **options})


def observed_of(society):
    variables = list(society.truth["variable"].unique())
    return observe(read_geosocial(society.sci, society.population, society.regions, group=variables))


def model_of(observed, **options):
    [settings] = choose_settings(observed, Options(**options))
    return assemble(observed, settings, prepare(observed, settings))


def by_kind(frame, column="segregation", variable=None):
    rows = frame[frame["divergence"] == "kl"]
    return (rows if variable is None else rows[rows["variable"] == variable]).set_index("kind")[column]


def dense_ratios(part, parameters, first, second, x, world=0):
    """[pairs, groups, groups]: every pair of groups looked up in the table by itself, with no nodes."""
    tables = tabulate(part.form, np.float32(parameters), part.setting, True)
    marginal = np.asarray(tables.marginal).reshape(part.setting.rings.shape[:2])
    reach = np.asarray(tables.reach).reshape(*marginal.shape, 2, -1)[:, :, world]
    grid, delta = np.asarray(part.setting.grid.points), part.form.factor.distances(parameters[3:])[0]
    ratios = np.empty((len(x), *delta.shape))
    for row, (r, s, at) in enumerate(zip(first, second, x, strict=True)):
        plain = np.interp(at, grid, marginal[r]) * np.interp(at, grid, marginal[s])
        for (a, b), shift in np.ndenumerate(delta):
            ends = np.interp(at + shift, grid, reach[r, :, a]) * np.interp(at + shift, grid, reach[s, :, b])
            ratios[row, a, b] = ends / plain
    return ratios
