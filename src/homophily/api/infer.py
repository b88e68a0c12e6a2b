"""`infer`: group-to-group ties from the SCI, a census table and region centroids."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from homophily.api import _arguments as arguments
from homophily.api.fit import Fit
from homophily.data.inputs import read_geosocial
from homophily.data.table import Source
from homophily.data.wording import counted
from homophily.inference.observed import observe
from homophily.inference.options import Factorisation, Options, check_size, choose_settings
from homophily.support.arrays import Seed
from homophily.support.errors import InputError
from homophily.support.feedback import note, progress
from homophily.support.options import whole

MOST_DRAWS, MOST_PLACEBOS = 5000, 200


def infer(
    sci: Source,
    population: Source,
    regions: Source,
    *,
    group: str | Sequence[str] | None = None,
    region: str | None = None,
    count: str | None = None,
    counts: Sequence[str] | None = None,
    users: Source | None = None,
    max_unmatched: float = 0.02,
    model: str = "joint",
    social: bool = True,
    factors: Factorisation | None = None,
    stack: Sequence[Factorisation] = (),
    guards: bool | Sequence[str] = True,
    fuzzy: bool | tuple[float, int] = True,
    priors: str | Mapping[str, str | Sequence[str]] = "agnostic",
    prior_deviation: float = 0.5,
    interactions: Sequence[str | tuple[str, str]] = (),
    dispersion: str = "flexible",
    latent: bool = False,
    destinations: int | None = None,
    mean_degree: float = 350.0,
    method: str = "laplace",
    draws: int | None = None,
    placebos: int = 2,
    rng: Seed = None,
) -> Fit:
    """Infer who is tied to whom from friendship counts between regions (geo paper 4.2-4.5).

    Pass the result to `segregation`, `mixing`, `decompose` or `local_segregation`.

    Args:
        sci: The Social Connectedness Index: a file, a glob of shards, a zip archive or a frame.
        population: People by region and group, as a long or wide table.
        regions: Each region's latitude, longitude and area, or a GeoDataFrame.
        group: The variables: columns of a long table.
        region: The population's column of regions; by default its first.
        count: The column of counts; by default `count`.
        counts: For a wide table, its columns, one per group.
        users: The platform's users, laid out like the population. They give exposure and the population gives
            opportunities. By default everyone is a user.
        max_unmatched: The largest share of the area's people who may be in regions that some input lacks.
        model: "joint" (equation 9), "hybrid" (8) or "distance" (5).
        social: If False, the model has no social distances.
        factors: Which variables are modelled jointly, as `[["race", "age"], ["sex"]]` or `"race+age,sex"`. By
            default all are, up to 50 groups.
        stack: Several factorisations, to fit each and combine them by predictive stacking.
        guards: True for all guards against misfit of geography, False for the paper's form, or those to keep:
            "splines", "region_effects", "spatial_terms", "anchoring".
        fuzzy: True to choose fuzzy opportunities from the data, False for sharp ones, or (km, regions): the paper's
            nu and k.
        priors: "agnostic", "homophilous" or "ordinal", for all variables or in a dict by variable. A list of a
            variable's groups is the ordinal prior with that order.
        prior_deviation: Of a social distance.
        interactions: "distance" lets all social distances scale with geographical distance. "race:age" scales those
            of race with the two people's age. "race:local_share" and "race:neighbourhood" scale them with local
            residential segregation.
        dispersion: "flexible" or "constant".
        latent: Whether to add an unobserved two-group variable.
        destinations: How many nearest regions each is fitted on; by default 100,000 / regions. All are measured.
        mean_degree: The friends per user that set the scale of the SCI.
        method: "laplace", "svi" or "nuts".
        draws: Posterior draws behind the intervals; by default 200, or 64 in a very large model.
        placebos: Refits on shuffled compositions, and as many on smooth ones.
        rng: A seed or a NumPy Generator.

    Raises:
        InputError: if a file or option cannot be used.
        ConvergenceError: if the fit does not converge.
    """
    generator = arguments.generator(rng)
    if whole(placebos, "placebos", 0) > MOST_PLACEBOS or whole(draws or 20, "draws", 20) > MOST_DRAWS:
        raise InputError(f"A fit takes at most {MOST_PLACEBOS} `placebos` and {MOST_DRAWS:,} `draws`.")
    inputs = read_geosocial(
        sci,
        population,
        regions,
        group=group,
        region=region,
        count=count,
        counts=counts,
        users=users,
        max_unmatched=max_unmatched,
    )
    check_size(len(inputs.population.regions))
    observed = observe(inputs)
    options = Options(
        model=model,
        social=social,
        factors=factors,
        stack=stack,
        guards=guards,
        fuzzy=fuzzy,
        priors=priors,
        prior_deviation=prior_deviation,
        interactions=interactions,
        dispersion=dispersion,
        latent=latent,
        destinations=destinations,
        mean_degree=mean_degree,
        method=method,
    )
    models = choose_settings(observed, options)

    from homophily.inference.estimation import Effort
    from homophily.inference.pipeline import check_coordinates, default_draws, fit_and_stack

    check_coordinates(observed, inputs.regions.source)
    effort = Effort(draws or default_draws(observed, models[0]), placebos)
    with progress("Fitting", effort.total * len(models)) as advance:
        results, weights = fit_and_stack(observed, models, effort, generator, advance=advance)
    read: dict[str, Any] = {
        "sci": inputs.connectedness,
        "population": inputs.population,
        "regions": inputs.regions,
        "users": inputs.users,
    }
    sources = {role: table.source for role, table in read.items() if table is not None}
    seed = {"seed": str(rng)} if isinstance(rng, int | np.integer) else {}
    fit = Fit(observed, results, weights, inputs.unmatched, sources | seed)
    _note_limits(fit)
    return fit


def _note_limits(fit: Fit) -> None:
    for reason in dict.fromkeys(filter(None, (fit.why_unidentified([name], "social") for name in fit.variables))):
        note(reason)
    if fit.results and len(fit.best.imputed):
        share = fit.best.diagnostics["imputed share of ties"]
        absent = counted(len(fit.best.imputed), "pair")
        note(f"The SCI lacks {absent}. The model supplies their ties, {share:.1%} of all.")
    if failed := sum(result.diagnostics["placebos not converged"] for result in fit.results):
        note(f"{failed:.0f} of the placebo refits did not converge, and are left out of the placebo values.")
