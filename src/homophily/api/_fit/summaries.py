"""The frames that describe a fit as it stands."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from homophily.inference.fit import Inference
from homophily.inference.result import Result
from homophily.measures.resampling import TAILS
from homophily.support.options import choice


def chosen_variable(fit: Inference, variable: str | None) -> str:
    """The variable that is named, or else the first."""
    return fit.variables[0] if variable is None else choice(variable, "variable", fit.variables)


def distances(fit: Inference) -> pd.DataFrame:
    """See `Fit.distances`."""
    frames = []
    for name in fit.variables:
        labels, reason = fit.groups(name), fit.why_unidentified([name], "social")
        ego, alter = np.indices((len(labels),) * 2).reshape(2, -1)
        values = np.full((2, len(ego)), np.nan) if reason else fit.best.distances[name][:, ego, alter]
        low, high = np.quantile(values[1:], TAILS, axis=0)
        numbers = {"distance": values[0], "low": np.minimum(low, values[0]), "high": np.maximum(high, values[0])}
        frames.append(
            pd.DataFrame(
                {"variable": name, "ego": labels[ego], "alter": labels[alter], **numbers, "note": reason or ""}
            )
        )
    return pd.concat(frames, ignore_index=True)


def parameters(fit: Inference) -> pd.DataFrame:
    """See `Fit.parameters`."""
    result = fit.best
    low, high = np.quantile(result.draws.values, TAILS, axis=0)
    frame = pd.DataFrame(
        {
            "parameter": result.draws.names,
            "estimate": result.draws.estimate,
            "mean": result.posterior.mean,
            "deviation": np.sqrt(np.diag(result.posterior.covariance)),
            "low": low,
            "high": high,
            "model_deviation": result.model_deviations,
            "prior_deviation": np.sqrt(np.diag(result.prior.covariance)),
        }
    )
    idle = {"stretch": not result.settings.distance_interaction, "log_offset": result.settings.family == "distance"}
    return frame[[not idle.get(name) for name in result.draws.names]].reset_index(drop=True)


def pairs(fit: Inference) -> pd.DataFrame:
    """See `Fit.pairs`."""
    fitted = fit.best.pairs
    return pd.DataFrame(
        {
            "region": fit.regions[fitted.first],
            "other_region": fit.regions[fitted.second],
            "km": fitted.km,
            "observed": fitted.counts.ties,
            "fitted": np.exp(fitted.log_mean),
            "censored": fitted.counts.censored,
        }
    )


def diagnostics(fit: Inference) -> pd.DataFrame:
    """See `Fit.diagnostics`."""
    columns = {
        f"model {number}": {**_described(result), "stacking weight": float(weight), **result.diagnostics}
        for number, (result, weight) in enumerate(zip(fit.results, fit.weights, strict=True), 1)
    }
    return pd.DataFrame(columns).rename_axis("item").reset_index()


def _described(result: Result) -> dict[str, Any]:
    settings = asdict(result.settings)
    fuzz = settings.pop("fuzz")
    settings |= {
        "factors": ",".join("+".join(factor) for factor in result.settings.factors) or "none",
        "guards": ", ".join(result.settings.guards) or "none",
        "priors": ", ".join(
            f"{name}: {'ordinal' if isinstance(prior, tuple) else prior}"
            for name, prior in result.settings.priors.items()
        )
        or "agnostic",
        "interactions": ", ".join(map(":".join, result.settings.interactions)) or "none",
        "destinations": result.settings.destinations or "default",
    }
    sizes = {"fitted pairs": len(result.pairs.km), "draws": len(result.draws.values)}
    return {
        "model": settings.pop("family"),
        **settings,
        "fuzz km": fuzz["km"],
        "fuzz regions": fuzz["regions"],
        **sizes,
    }
