"""More ties from a finished fit: of several variables together, for other users, or at each distance."""

from dataclasses import replace

import numpy as np

from homophily.data.geodesy import geodesic_km
from homophily.inference.analysis.model_fit import ModelFit
from homophily.inference.analysis.profiles import Profile
from homophily.inference.analysis.tie_ends import INFERRED, TieEnds
from homophily.inference.individual.measuring import MeasuredRegions
from homophily.inference.individual.odds import ONLY_UNIT, OddsModel
from homophily.inference.individual.split import Sides
from homophily.inference.space.observed import Observed, Places, SmallAreas
from homophily.measures.core.pooling import sum_out
from homophily.support.arrays import Bools, Floats

PROFILE_DRAWS = 40


def _parameters(model: OddsModel, result: ModelFit) -> Floats:
    """[estimate and then draws, parameters of the odds model]"""
    draws = result.draws
    return np.vstack([draws.estimate, draws.values])[:, [draws.names.index(name) for name in model.names]]


def _regions(observed: Observed, areas: SmallAreas | None, result: ModelFit) -> MeasuredRegions:
    volumes = observed.volumes(result.imputed)
    volumes *= result.ends[0][INFERRED.index("total")].sum() / volumes.sum()
    return MeasuredRegions.of_unit(OddsModel(observed, result.options, (ONLY_UNIT,)), observed, areas, volumes)


def joint_ties(observed: Observed, areas: SmallAreas | None, result: ModelFit, variables: tuple[str, ...]) -> TieEnds:
    """The ties of several variables together."""
    regions = _regions(observed, areas, result)
    values = _parameters(regions.model, result)[1:]
    return regions.ties(values, result.ends, {variables: len(values)})[variables]


def with_users(observed: Observed, places: Places, result: ModelFit) -> tuple[Observed, ModelFit]:
    """The SCI's regions and their ties if the measured regions had the users of `places`, and the same preferences."""
    areas, users = (places if isinstance(places, SmallAreas) else None), np.zeros_like(observed.users)
    np.add.at(users, np.arange(len(users)) if areas is None else areas.parent, places.users)
    observed = replace(observed, users=users)
    regions = _regions(observed, areas, result)
    values = _parameters(regions.model, result)
    ends = regions.ends(values[0])
    ties = regions.ties(values[1:], ends, {(name,): len(values) - 1 for name in places.variables})
    by_variable = {name: ties[name,] for name in places.variables}
    return observed, replace(result, ends=tuple(ends), ties=by_variable, placebos={name: {} for name in by_variable})


class Profiler:
    """Draws of the `social` mixing between two regions.

    The log strength of preference is linear in log distance. It has its value inside regions at 0 km, and its value
    between them at the mean log distance of those ties.
    """

    def __init__(self, observed: Observed, areas: SmallAreas | None, result: ModelFit) -> None:
        self.places, self.model = areas or observed, OddsModel(observed, result.options, (ONLY_UNIT,))
        self.inhabitants = self.model.inhabitants(
            self.places, size=None if areas is None else observed.totals[areas.parent]
        )
        self.values, pairs = _parameters(self.model, result)[1 : 1 + PROFILE_DRAWS], result.pairs
        self.typical = np.average(np.log1p(pairs.km), weights=pairs.counts.ties * (pairs.first != pairs.second))

    def profile(self, variable: str, chosen: Bools, source: int, most: int | None = None) -> Profile:
        """From one region to all others, or to `most` of them that are spread evenly over the ranks of distance."""
        places, model = self.places, self.model
        others = np.delete(np.arange(len(places.regions)), source)
        own = np.full_like(others, source)
        km = geodesic_km(places.lat[own], places.lon[own], places.lat[others], places.lon[others])
        kept = np.argsort(km)[:: -(-len(km) // (most or len(km)))]
        km, ends = km[kept], self.inhabitants.take(np.concatenate([own[kept], others[kept]]))
        [(number, names)] = [pair for pair in enumerate(model.factors) if variable in pair[1]]
        whole, reach, joint = places.totals @ self.inhabitants.shares[number], np.log1p(km) / self.typical, []
        for parameters in self.values:
            sides = Sides(model.propensities(parameters, ends, np.tile(reach, 2)[:, None])[number], whole[None])
            joint.append((sides.ego[: len(km)] * sides.alter[len(km) :]).reshape(-1, *sides.shape[1:]))
        mixing = sum_out(np.array(joint), places.sizes(names), [names.index(variable)])
        return Profile.of(others[kept], km, mixing, places.totals @ places.shares([variable]), chosen)
