"""`infer`: group-to-group ties from the SCI, a census table and region centroids."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from homophily.data.sci.alignment import read_geosocial
from homophily.data.survey.reading import survey_tables
from homophily.inference.analysis.effort import Effort, default_draws
from homophily.inference.context import read_context
from homophily.inference.fit import Fit
from homophily.inference.inputs import check_coordinates, check_region_count, observe
from homophily.inference.model.factorisation import models_for
from homophily.inference.model.options import ModelOptions
from homophily.inference.unit_checks import check_units
from homophily.io.missing import Missing
from homophily.io.table import TableInput
from homophily.report.caveats.model import failed_placebos, imputed_pairs, survey_caveats
from homophily.support.arrays import Seed
from homophily.support.errors import InputError
from homophily.support.feedback import note, progress
from homophily.support.limits import MOST_PLACEBOS, MOST_POSTERIOR_DRAWS
from homophily.support.options import Factorisation, number, random_generator, whole


def infer(
    sci: TableInput,
    population: TableInput,
    regions: TableInput,
    *,
    group: str | Sequence[str] | None = None,
    region: str | None = None,
    count: str | None = None,
    counts: Sequence[str] | None = None,
    missing: Missing = None,
    users: TableInput | None = None,
    survey: TableInput | None = None,
    sci_region: str | None = None,
    max_unmatched: float = 0.02,
    model: str = ModelOptions.model,
    social: bool = ModelOptions.social,
    factors: Factorisation | None = None,
    stack: Sequence[Factorisation] = (),
    guards: bool | Sequence[str] = ModelOptions.guards,
    fuzzy: bool | tuple[float, int] = ModelOptions.fuzzy,
    priors: str | Mapping[str, str | Sequence[str]] = ModelOptions.priors,
    prior_deviation: float | None = ModelOptions.prior_deviation,
    interactions: Sequence[str | tuple[str, str]] = (),
    dispersion: str = ModelOptions.dispersion,
    latent: bool = ModelOptions.latent,
    destinations: int | None = None,
    mean_degree: float = ModelOptions.mean_degree,
    method: str = ModelOptions.method,
    draws: int | None = None,
    placebos: int = 2,
    rng: Seed = None,
) -> Fit:
    """Infer who is tied to whom from friendship counts between regions (geo paper 4.2-4.5).

    Pass the result to `segregation`, `mixing`, `decompose` or `local_segregation`.

    Args:
        sci: The Social Connectedness Index: a file, a glob of shards, a zip archive or a frame.
        population: People by region and group, as a long or wide table.
        regions: Each region's latitude, longitude and area; or a map file or GeoDataFrame.
        group: The variables: columns of a long table.
        region: The population's column of regions; by default its first.
        count: The column of counts; by default `count`.
        counts: For a wide table, its columns, one per group.
        missing: Marks for an unknown label or a withheld count, in the population, the users and the survey.
        users: The platform's users, laid out like the population. They give exposure and the population gives
            opportunities. By default everyone is a user.
        survey: Evidence on whom people are tied to: a mixing table, a survey's own rows, or a list of these. Without
            it, `total` and `social` usually have only a range.
        sci_region: For a census of areas smaller than the SCI's regions, the column of `regions` that names each
            area's SCI region. The results are then for the small areas.
        max_unmatched: The largest share of the area's people who may be in regions that some input lacks.
        model: "joint" (equation 9), "hybrid" (8) or "distance" (5). With "any", the intervals span the first two.
        social: If False, the model has no social distances.
        factors: Which variables are modelled jointly, as `[["race", "age"], ["sex"]]` or `"race+age,sex"`. By
            default all are, up to 50 groups.
        stack: Several factorisations, to fit each and combine them by predictive stacking.
        guards: True for all guards against misfit of geography, False for the paper's form, or those to keep:
            "splines", "region_effects", "spatial_terms", "anchoring", "affinity". Without the last, the SCI alone is
            taken to show preference, and the model is the joint one unless another is named.
        fuzzy: True to choose fuzzy opportunities from the data, False for sharp ones, or (km, regions): the paper's
            nu and k.
        priors: "agnostic", "homophilous" or "ordinal", for all variables or in a dict by variable. A list of a
            variable's groups is the ordinal prior with that order.
        prior_deviation: Of a social distance; by default 0.8, or 0.5 without the affinity guard.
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
    arguments = locals()
    options = ModelOptions(**{option.name: arguments[option.name] for option in fields(ModelOptions)})
    placebos, random = whole(placebos, "`placebos`", 0, MOST_PLACEBOS), random_generator(rng)
    draws = whole(draws, "`draws`", 20, MOST_POSTERIOR_DRAWS) if draws else None
    if options.is_ecological and (survey is not None or sci_region is not None):
        raise InputError("`survey` and `sci_region` need a model with social structure and the guard 'affinity'.")
    inputs = read_geosocial(
        sci,
        population,
        regions,
        group=group,
        region=region,
        count=count,
        counts=counts,
        missing=missing,
        users=users,
        sci_region=sci_region,
        max_unmatched=number(max_unmatched, "max_unmatched", 0, 1),
    )
    check_region_count(len(inputs.population.regions))
    observed, context = (
        observe(inputs),
        read_context(inputs, None if survey is None else survey_tables(survey, missing)),
    )
    models = models_for(options, observed.groups_by_variable)
    check_coordinates(observed, inputs.regions.source)
    check_units(observed, options.mean_degree, context.areas)

    from homophily.inference.pipeline import fit_and_stack

    effort = Effort(draws or default_draws(context.areas or observed, models[0]), placebos)
    with progress("Fitting", effort.total * len(models)) as advance:
        fitted = fit_and_stack(observed, models, effort, random, context=context, advance=advance)
    read: dict[str, Any] = {
        "sci": inputs.connectedness,
        "population": inputs.population,
        "regions": inputs.regions,
        "users": inputs.users,
    }
    sources = {role: table.source for role, table in read.items() if table is not None}
    sources |= {} if context.survey is None else {"survey": context.survey.survey.source}
    seed = {"seed": str(rng)} if isinstance(rng, int | np.integer) else {}
    fit = Fit(fitted, inputs.unmatched, sources | seed)
    _note_limits(fit)
    return fit


def _note_limits(fit: Fit) -> None:
    reasons = (
        fit.why_unidentified([name], "social") or fit.why_undetermined([name], "social") for name in fit.variables
    )
    for reason in dict.fromkeys(filter(None, reasons)):
        note(reason)
    for caveat in survey_caveats(fit.best.diagnostics) if fit.stack.results else ():
        note(f"{caveat.lead} {caveat.text}")
    if fit.stack.results and len(fit.best.imputed):
        note(imputed_pairs(len(fit.best.imputed), fit.best.diagnostics["imputed share of ties"]).text)
    if failed := sum(result.diagnostics["placebos not converged"] for result in fit.stack.results):
        note(failed_placebos(int(failed)).text)
