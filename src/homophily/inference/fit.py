"""`Fit`, the result of `infer`, and `load`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.ids import match_ids
from homophily.data.sci.alignment import Unmatched
from homophily.inference.analysis import checks
from homophily.inference.analysis.decay_curves import decay_curves
from homophily.inference.analysis.model_fit import ModelFit
from homophily.inference.analysis.profiles import Profile
from homophily.inference.analysis.tie_ends import INFERRED
from homophily.inference.inputs import why_unfittable
from homophily.inference.model.parameters import CURVE
from homophily.inference.space.observed import Observed
from homophily.inference.space.opportunities import SHARP
from homophily.inference.stack import Stack
from homophily.io.staging import PathLike
from homophily.measures.core.counterfactuals import from_ends, people_shares
from homophily.measures.core.resampling import TAILS
from homophily.measures.core.sigma import Kind, Sigma
from homophily.measures.segregation import segregation
from homophily.measures.sources.estimate import Estimate
from homophily.report.caveats.model import PAIR_RANGE, PROFILE_RANGE, not_identified
from homophily.report.folders.record import stored_file
from homophily.support.arrays import Bools, Floats, Labels, Seed
from homophily.support.errors import InputError, UndefinedError
from homophily.support.feedback import progress
from homophily.support.limits import MOST_REPLICATES
from homophily.support.options import Names, as_names, choice, flag, number, random_generator, whole
from homophily.support.wording import counted

FIT_FILE = "fit.nc"
SLOPE_DESTINATIONS = 64
LOOSE_SHARE, LOOSE_SD = 0.3, 0.1
"""A distance has only a range if its sd is above both this share of the variable's mean distance and this value."""


@dataclass(eq=False, repr=False)
class Fit(Estimate):
    """Inferred ties, with the inputs that they came from.

    `segregation`, `mixing`, `decompose` and `local_segregation` take it as their source. Of a stacked fit, the methods
    below describe the model with the largest weight.
    """

    stack: Stack
    unmatched: Unmatched = field(default_factory=Unmatched)
    sources: dict[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        model = f"{self.best.options.model} model" if self.stack.results else "no model"
        return f"<Fit of {', '.join(self.variables)} on {counted(len(self.regions), 'region')}, {model}>"

    def save(self, path: PathLike) -> None:
        """Write the fit atomically as NetCDF, for `load`. Given a folder, write `fit.nc` in it."""
        from homophily.inference.storage import write

        write(_file(path), self.stack, self.unmatched, self.sources)

    def distances(self) -> pd.DataFrame:
        """The social distance between each two groups (Fig. 5a-b), with intervals.

        Returns:
            variable, ego, alter, distance, low, high, note. A distance of d makes someone count as being e^d times as
            far away. With the affinity guard, it divides the odds of a tie by e^(2.3 d).
        """
        frames = []
        for name in self.variables:
            labels, reason = self.groups(name), self.why_unidentified([name], "social")
            ego, alter = np.indices((len(labels),) * 2).reshape(2, -1)
            values = np.full((2, len(ego)), np.nan) if reason else self.best.distances[name][:, ego, alter]
            low, high = np.quantile(values[1:], TAILS, axis=0)
            notes = np.full(len(ego), reason or self.why_undetermined([name], "social") or "", object)
            if self.stack.has_affinity and not notes[0]:
                widest = max(LOOSE_SHARE * np.abs(values[0, ego != alter]).mean(), LOOSE_SD)
                notes[values[1:].std(axis=0) > widest] = PAIR_RANGE
            estimate = np.where(notes == "", values[0], np.nan)
            numbers = {"distance": estimate, "low": np.minimum(low, values[0]), "high": np.maximum(high, values[0])}
            pairs = {"variable": name, "ego": labels[ego], "alter": labels[alter]}
            frames.append(pd.DataFrame({**pairs, **numbers, "note": notes}))
        return pd.concat(frames, ignore_index=True)

    def parameters(self) -> pd.DataFrame:
        """The global and social parameters.

        Returns:
            parameter, estimate, mean, deviation, low, high, model_deviation, prior_deviation. `model_deviation` does
            not allow for dependence among pairs. With the affinity guard, those that the prior decides have no
            estimate.
        """
        result = self.best
        low, high = np.quantile(result.draws.values, TAILS, axis=0)
        frame = pd.DataFrame(
            {
                "parameter": result.draws.names,
                "estimate": result.draws.estimate,
                "mean": result.posterior.mean,
                "deviation": np.sqrt(np.diag(result.posterior.covariance)),
                "low": low,
                "high": high,
                "model_deviation": result.model_sds,
                "prior_deviation": np.sqrt(np.diag(result.prior.covariance)),
            }
        )
        varies = np.ptp(result.draws.values, axis=0) > 1e-9
        if self.stack.has_affinity:
            unlearned = (frame["deviation"] > 0.9 * frame["prior_deviation"]) & ~frame["parameter"].isin(CURVE)
            frame.loc[unlearned, ["estimate", "mean"]] = np.nan
        for name in result.undetermined:
            frame.loc[frame["parameter"].str.startswith((f"{name}:", f"{name} log ")), ["estimate", "mean"]] = np.nan
        idle = {"stretch": not result.options.distance_interaction, "log_offset": result.options.model == "distance"}
        return frame[varies & [not idle.get(name) for name in result.draws.names]].reset_index(drop=True)

    def pairs(self) -> pd.DataFrame:
        """The fitted region pairs.

        Returns:
            region, other_region, km, observed and fitted friendships, and whether the SCI is censored at its floor.
        """
        fitted = self.best.pairs
        return pd.DataFrame(
            {
                "region": self.observed.regions[fitted.first],
                "other_region": self.observed.regions[fitted.second],
                "km": fitted.km,
                "observed": fitted.counts.ties,
                "fitted": np.exp(fitted.log_mean),
                "censored": fitted.counts.censored,
            }
        )

    def diagnostics(self) -> pd.DataFrame:
        """The settings, learned variances, convergence figures and stacking weight of each model, one column each."""
        columns = {
            f"model {number}": {**_described(result), "stacking weight": float(weight), **result.diagnostics}
            for number, (result, weight) in enumerate(zip(self.stack.results, self.stack.weights, strict=True), 1)
        }
        return pd.DataFrame(columns).rename_axis("item").reset_index()

    def check(
        self, statistic: str = "coverage", *, prior: bool = False, draws: int = 100, rng: Seed = 0
    ) -> pd.DataFrame:
        """Compare the counts with replicates from the model (Extended Data Fig. 6).

        Args:
            statistic: "coverage" of 95% predictive intervals and the local coefficient of "variation", both by
                expected friendships; or residual Moran's I by distance, "autocorrelation".
            prior: Whether to replicate from the prior, not the posterior.
            draws: The number of replicates.
            rng: A seed or a NumPy Generator.

        Returns:
            statistic, `friendships` or `km`, observed, and the replicates' median, low and high.
        """
        statistic, random = choice(statistic, "statistic", checks.STATISTICS), random_generator(rng)
        draws = whole(draws, "`draws`", 40, MOST_REPLICATES)
        if flag(prior, "prior"):
            from homophily.inference.analysis.prior_predictive import prior_log_means

            log_means = prior_log_means(self.observed, self.best, draws, random)
        else:
            log_means = checks.posterior_log_means(self.best.pairs, draws, random)
        return checks.predictive_check(self.observed, self.best.pairs, statistic, log_means, random)

    def sensitivity(self, variable: str | None = None, *, change: float = 0.2, rng: Seed = 0) -> pd.DataFrame:
        """The results under other assumptions on exposure and usage (Extended Data Figs. 2, 3 and 5B).

        With the affinity guard, preferences are held and the ties are divided anew. Without it, each is a refit.

        Args:
            variable: Whose usage rates to move; by default the first.
            change: By what share. It applies to the second largest group, everywhere or with the largest one's share.
            rng: A seed or a NumPy Generator.

        Returns:
            scenario, variable, kind, segregation and homophily by KL, and note. With the affinity guard, low and high.
        """
        from homophily.inference.analysis.effort import Effort
        from homophily.inference.analysis.sensitivity import scenarios
        from homophily.inference.pipeline import fit_and_stack

        if not 0 < number(change, "`change`") < 1:
            raise InputError(f"`change` is a share between 0 and 1, not {change}.")
        random, options = random_generator(rng), replace(self.best.options, method="laplace")
        variable, refits, fits = self._variable(variable), options.is_ecological, {"as fitted": self}
        cases = dict(scenarios(self.stack.places, variable, change, random, controls=refits))
        with progress("Scenarios", len(cases)) as advance:
            for name, places in cases.items():
                if refits and isinstance(places, Observed):
                    fits[name] = Fit(fit_and_stack(places, [options], Effort(draws=2), random))
                else:
                    fits[name] = Fit(self.stack.with_users(places))
                advance(1)
        columns = ["variable", "kind", "segregation", *["low", "high"] * (not refits), "homophily", "note"]
        frames = {name: segregation(refit)[columns] for name, refit in fits.items()}
        return pd.concat(frames, names=["scenario"]).reset_index(level=0).reset_index(drop=True)

    def distance_profile(self, region: str, variable: str | None = None, *, contrast: Names = None) -> pd.DataFrame:
        """Homophily between one region and each other one, under the `social` model (Fig. 7C and E).

        Args:
            region: The source region.
            variable: By default the first.
            contrast: The groups on top of the log ratio; by default the largest.

        Returns:
            variable, region, other_region, km, assortativity, and log_ratio: the log of the chance of a tie within
            `contrast`, over that within the other groups. With the affinity guard, each has only a `_low` and a
            `_high`, and `note` says why.
        """
        [row] = match_ids([region], self.regions, names=("`region`", "the fit"))
        if row < 0:
            raise InputError(f"The fit has no region {region!r}. Its ids look like {self.regions[0]!r}.")
        variable = self._variable(variable)
        found = self._profiler(variable, contrast)(row)
        labels = {"variable": variable, "region": self.regions[row], "other_region": self.regions[found.region]}
        values = _profile_columns({"assortativity": found.assortativity, "log_ratio": found.log_ratio})
        return pd.DataFrame(labels | {"km": found.km} | values).sort_values("km", ignore_index=True)

    def distance_slopes(self, variable: str | None = None, *, contrast: Names = None) -> pd.DataFrame:
        """The slopes of every region's `distance_profile` in log distance (Fig. 7D and F).

        Returns:
            variable, region, assortativity_slope and log_ratio_slope, or their ranges.
        """
        variable = self._variable(variable)
        profile, slopes = self._profiler(variable, contrast, SLOPE_DESTINATIONS), []
        with progress("Profiles", len(self.regions)) as advance:
            for found in map(profile, range(len(self.regions))):
                slopes.append([found.slope(found.assortativity), found.slope(found.log_ratio)])
                advance(1)
        names, by_region = ("assortativity_slope", "log_ratio_slope"), np.moveaxis(np.array(slopes), 0, -1)
        values = _profile_columns(dict(zip(names, by_region, strict=True)))
        return pd.DataFrame({"variable": variable, "region": self.regions, **values})

    def decay_curves(self, variable: str | None = None, *, contrast: Names = None, share: float = 0.2) -> pd.DataFrame:
        """The observed SCI against distance, among regions where one side of `contrast` prevails (Fig. 7A-B).

        This uses no model. Such regions are untypical, so the curves only describe.

        Args:
            variable: By default the first.
            contrast: The groups on one side; by default the largest. The rest are the other side.
            share: The share of regions at each extreme of composition that stand for a side.

        Returns:
            variable, curve, km, the median sci, and the number of pairs, by bins of distance.
        """
        if not 0 < number(share, "`share`") <= 0.5:
            raise InputError(f"`share` must be above 0 and at most 0.5, not {share}.")
        variable = self._variable(variable)
        return decay_curves(self.observed, variable, self._contrasted(variable, contrast), share)

    @property
    def observed(self) -> Observed:
        return self.stack.observed

    @property
    def best(self) -> ModelFit:
        if not self.stack.results:
            raise UndefinedError(f"No model was fitted: {why_unfittable(self.observed)}.")
        return self.stack.best

    @property
    def variables(self) -> tuple[str, ...]:
        return self.observed.variables

    @property
    def regions(self) -> Labels:
        return self.stack.places.regions

    def groups(self, variable: str) -> Labels:
        return self.observed.labels(variable)

    def headcount(self) -> float:
        return float(self.stack.places.users.sum())

    def why_unidentified(self, variables: Sequence[str], kind: Kind) -> str | None:
        if kind == "residential":
            return None
        if not self.stack.results:
            return not_identified(str(why_unfittable(self.observed)))
        # `geographical` leans on the distances only through differences in composition, and its interval shows that.
        reasons = [self.best.unidentified[name] for name in variables if name in self.best.unidentified]
        return not_identified(reasons[0]) if reasons and kind != "geographical" else None

    def why_undetermined(self, variables: Sequence[str], kind: Kind) -> str | None:
        ranges = self.best.undetermined if kind in ("total", "social") and self.stack.results else {}
        return next((ranges[name] for name in variables if name in ranges), None)

    def reports_means(self) -> bool:
        return self.stack.has_affinity

    def users(self, variables: Sequence[str]) -> Floats:
        return self.stack.places.margin(self.stack.places.users, variables)

    def tie_ends(self, variables: Sequence[str], kind: Kind) -> Floats:
        return self.stack.ends(variables, kind)

    def drawn_tie_ends(self, variables: Sequence[str], kind: Kind) -> Floats:
        return self.stack.draws(variables, kind)

    def total_tie_ends(self) -> float:
        return float(self.best.ends[0][INFERRED.index("total")].sum()) if self.stack.results else np.nan

    def placebos(self, variables: Sequence[str]) -> dict[str, Sigma]:
        if len(variables) > 1 or not self.stack.results:
            return {}
        sizes = people_shares(self.users(()))
        return {
            name: from_ends(placebo.ends / self.headcount() ** 2, sizes * placebo.shares[:, None, :])
            for name, placebo in self.best.placebos[variables[0]].items()
        }

    def _variable(self, variable: str | None) -> str:
        return self.variables[0] if variable is None else choice(variable, "variable", self.variables)

    def _contrasted(self, variable: str, contrast: Names) -> Bools:
        labels = self.groups(variable)
        named = as_names(contrast) or [labels[self.users([variable]).sum(axis=0).argmax()]]
        chosen = np.isin(labels, [choice(label, "contrast", list(labels)) for label in named])
        if chosen.all():
            raise InputError("`contrast` must leave at least one group to compare with.")
        return chosen

    def _profiler(self, variable: str, contrast: Names, most: int | None = None) -> Callable[[int], Profile]:
        """`most` limits the destinations of a profile that has draws."""
        from homophily.inference.analysis.splitter import Splitter, measured_draws
        from homophily.inference.individual.finished import Profiler

        if reason := self.why_unidentified([variable], "social"):
            raise UndefinedError(reason)
        chosen = self._contrasted(variable, contrast)
        if self.stack.has_affinity:
            return partial(Profiler(self.observed, self.stack.areas, self.best).profile, variable, chosen, most=most)
        splitter = Splitter.rebuilt(self.observed, self.best)
        return partial(splitter.profile, measured_draws(splitter, self.best.draws), variable, chosen)


def _profile_columns(found: dict[str, Floats]) -> dict[str, Any]:
    """Each array [rows] as a column, or each [draws, rows] as an empty one with a range."""
    columns: dict[str, Any] = {}
    for name, values in found.items():
        if values.ndim == 1:
            columns[name] = values
        else:
            low, high = np.quantile(values, TAILS, axis=0)
            columns |= {name: np.nan, f"{name}_low": low, f"{name}_high": high}
    return columns if len(columns) == len(found) else columns | {"note": PROFILE_RANGE}


def load(path: PathLike) -> Fit:
    """Open a fit that `Fit.save` or `homophily infer` wrote, given its file or its folder."""
    from homophily.inference.storage import read

    return Fit(*read(_file(path)))


def _file(path: PathLike) -> Path:
    return stored_file(Path(path).expanduser(), FIT_FILE, "infer")


def _described(result: ModelFit) -> dict[str, Any]:
    """A model's options and size, as rows of `Fit.diagnostics`."""
    options = result.options
    priors = {name: options.prior_of(name) for name in result.ties}
    named = [
        f"{v}: {prior if isinstance(prior, str) else 'ordinal'}" for v, prior in priors.items() if prior != "agnostic"
    ]
    fuzz = SHARP if options.fuzzy is True else options.fuzzy
    return {
        "model": options.model,
        "factors": ",".join(map("+".join, options.factors)) or "none",
        "guards": ", ".join(options.guards) or "none",
        "priors": ", ".join(named) or "agnostic",
        "prior_deviation": options.distance_sd,
        "interactions": ", ".join(map(":".join, options.modifiers)) or "none",
        "distance_interaction": options.distance_interaction,
        "flexible_dispersion": options.dispersion == "flexible",
        "latent": options.latent,
        "destinations": options.destinations or "default",
        "mean_degree": options.mean_degree,
        "method": options.method,
        "fuzz km": fuzz.km,
        "fuzz regions": fuzz.regions,
        "fitted pairs": len(result.pairs.km),
        "draws": len(result.draws.values),
    }
