"""`fit.nc`: an inference as NetCDF groups of plain arrays and JSON attributes. Nothing in it is pickled.

A change to what is written raises `FORMAT`, and `read` must go on opening every earlier one.
"""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from homophily import __version__
from homophily.data.sci.alignment import Unmatched
from homophily.inference.analysis.model_fit import Draws, FittedPairs, ModelFit, Placebo
from homophily.inference.analysis.tie_ends import TieEnds
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.likelihood import Counts
from homophily.inference.model.options import ModelOptions
from homophily.inference.space.geography import build_geography
from homophily.inference.space.observed import Observed, Places, SmallAreas
from homophily.inference.space.opportunities import Fuzz
from homophily.inference.stack import Stack
from homophily.io.netcdf import StoredFormat
from homophily.io.staging import atomic_file
from homophily.support.arrays import Floats

FORMAT = 2
_FIT = StoredFormat("fit", "homophily_format", FORMAT)
COMPRESSED_BELOW = 2**22
"""Larger arrays are draws or raked counts, which take long to compress and hardly shrink."""
_PAIR_ARRAYS = {name: name for name in ("first", "second", "km", "log_mean", "shape")} | {
    "log_mean_deviation": "log_mean_sd"
}
"""The stored name of each field of `FittedPairs`."""
_PLAIN_OPTIONS = ("factors", "guards", "priors", "prior_deviation", "latent", "destinations", "mean_degree", "method")
"""Those that are stored as `ModelOptions` holds them."""


def write(path: Path, stack: Stack, unmatched: Unmatched, sources: dict[str, str]) -> None:
    """Write the inputs under `observed` and `areas`, and each model under `model_N`. Only a fit is replaced."""
    _FIT.check_replaceable(path)
    about = {"weights": stack.weights.tolist(), "unmatched": asdict(unmatched), "sources": sources}
    root = xr.Dataset(attrs={"homophily_version": __version__, "about": json.dumps(about)})
    groups = {"/": root, "observed": _places_group(stack.observed, "pair")}
    if stack.areas is not None:
        groups["areas"] = _places_group(stack.areas, "region")
    for number, result in enumerate(stack.results):
        groups[f"model_{number}"] = _model_group(result)
        for row, name in enumerate(stack.observed.variables):
            groups[f"model_{number}/variable_{row}"] = _variable_group(result, name)
    for group in groups.values():
        for array in group.data_vars.values():
            if 1000 < array.size < COMPRESSED_BELOW:
                array.encoding = {"compression": "gzip", "compression_opts": 1, "shuffle": True}
    with atomic_file(path) as temporary:
        _FIT.write(temporary, groups)


def read(path: Path) -> tuple[Stack, Unmatched, dict[str, str]]:
    """Open a saved fit, whole."""
    with _FIT.open(path) as tree:
        about, observed = json.loads(tree.attrs["about"]), _places(tree["observed"], Observed)
        areas = _places(tree["areas"], SmallAreas) if "areas" in tree else None
        results = tuple(_result(tree[f"model_{n}"], observed) for n in range(len(about["weights"])))
    unmatched: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in about["unmatched"].items()}
    return Stack(observed, results, np.array(about["weights"]), areas), Unmatched(**unmatched), about["sources"]


def _places_group(places: Places, dimension: str) -> xr.Dataset:
    """`dimension` is that of the arrays that this kind of places adds."""
    axes = [f"group_{row}" for row in range(len(places.variables))]
    arrays = {name: ("place", getattr(places, name)) for name in ("lat", "lon", "area_km2")}
    arrays |= {own.name: (dimension, getattr(places, own.name)) for own in fields(places)[len(fields(Places)) :]}
    counts = {"people": (["place", *axes], places.people), "users": (["region", *axes], places.users)}
    labels = {"region": places.regions, **dict(zip(axes, places.groups, strict=True))}
    return xr.Dataset({**arrays, **counts}, labels, {"variables": json.dumps(places.variables)})


def _places[P: Places](group: Any, kind: type[P]) -> P:
    variables = tuple(json.loads(group.attrs["variables"]))
    groups = tuple(group[f"group_{row}"].values.astype(object) for row in range(len(variables)))
    arrays = {field.name: group[field.name].values for field in fields(kind)[3:]}
    return kind(group["region"].values.astype(object), variables, groups, **arrays)


def _model_group(result: ModelFit) -> xr.Dataset:
    pairs, square = result.pairs, ("parameter", "other_parameter")
    by_pair = {name: getattr(pairs, own) for name, own in _PAIR_ARRAYS.items()} | vars(pairs.counts)
    arrays: dict[str, Any] = {name: ("pair", values) for name, values in by_pair.items()}
    arrays |= {
        "prior_mean": ("parameter", result.prior.mean),
        "prior_covariance": (square, result.prior.covariance),
        "posterior_mean": ("parameter", result.posterior.mean),
        "posterior_covariance": (square, result.posterior.covariance),
        "model_deviation": ("parameter", result.model_sds),
        "estimate": ("parameter", result.draws.estimate),
        "draws": (("draw", "parameter"), result.draws.values),
        "imputed": ("absent_pair", result.imputed),
    }
    if result.draws.split_settings is not None:
        arrays["split_settings"] = (("estimate_and_draws", "setting"), result.draws.split_settings)
    for row, ends in enumerate(result.ends):
        arrays[f"ends_{row}"] = (("kind", "region", f"ego_{row}", f"alter_{row}"), ends)
    about = {
        "settings": _stored_options(result.options),
        "unidentified": result.unidentified,
        "undetermined": result.undetermined,
        "diagnostics": result.diagnostics,
    }
    return xr.Dataset(arrays, {"parameter": np.array(result.draws.names, object)}, {"about": json.dumps(about)})


def _stored_options(options: ModelOptions) -> dict[str, Any]:
    assert options.fuzzy is not True, "A fitted model has chosen its fuzz."
    return {name: getattr(options, name) for name in _PLAIN_OPTIONS} | {
        "family": options.model,
        "fuzz": options.fuzzy._asdict(),
        "interactions": options.modifiers,
        "distance_interaction": options.distance_interaction,
        "flexible_dispersion": options.dispersion == "flexible",
    }


def _options(stored: dict[str, Any]) -> ModelOptions:
    return ModelOptions(
        **{name: stored[name] for name in _PLAIN_OPTIONS},
        model=stored["family"],
        social=bool(stored["factors"]),
        fuzzy=Fuzz(**stored["fuzz"]),
        interactions=(*stored["interactions"], *["distance"] * stored["distance_interaction"]),
        dispersion="flexible" if stored["flexible_dispersion"] else "constant",
    )


def _variable_group(result: ModelFit, name: str) -> xr.Dataset:
    cells = ("region", "ego", "alter")
    arrays: dict[str, Any] = {
        "ends": (("kind", *cells), result.ties[name].ends),
        "log_steps": (("draw", "kind", *cells), result.ties[name].steps),
        "distances": (("estimate_and_draws", "ego", "alter"), result.distances[name]),
    }
    for kind, placebo in result.placebos[name].items():
        arrays[f"{kind}_ends"] = ((f"{kind}_refit", *cells), placebo.ends)
        arrays[f"{kind}_shares"] = ((f"{kind}_refit", "ego"), placebo.shares)
    return xr.Dataset(arrays, attrs={"placebos": json.dumps(list(result.placebos[name]))})


def _result(group: Any, observed: Observed) -> ModelFit:
    about, arrays = json.loads(group.attrs["about"]), {name: array.values for name, array in group.data_vars.items()}
    names, options = tuple(map(str, group["parameter"].values)), _options(about["settings"])
    counts = Counts(*(arrays[field.name] for field in fields(Counts)))
    own = {name: group[f"variable_{row}"] for row, name in enumerate(observed.variables)}
    if "unseen" in arrays:
        arrays["split_settings"] = _split_of_format_1(arrays["unseen"], observed, options, arrays["imputed"])
    return ModelFit(
        options=options,
        prior=Gaussian(names, arrays["prior_mean"], arrays["prior_covariance"]),
        posterior=Gaussian(names, arrays["posterior_mean"], arrays["posterior_covariance"]),
        model_sds=arrays["model_deviation"],
        draws=Draws(names, arrays["estimate"], arrays["draws"], arrays.get("split_settings")),
        pairs=FittedPairs(counts=counts, **{own: arrays[name] for name, own in _PAIR_ARRAYS.items()}),
        imputed=arrays["imputed"],
        ends=tuple(arrays[f"ends_{row}"] for row in range(len(options.factors or observed.variables))),
        ties={name: TieEnds(node["ends"].values, node["log_steps"].values) for name, node in own.items()},
        distances={name: node["distances"].values for name, node in own.items()},
        placebos={name: _placebos(node) for name, node in own.items()},
        unidentified=about["unidentified"],
        diagnostics=about["diagnostics"],
        undetermined=about.get("undetermined", {}),
    )


def _placebos(node: Any) -> dict[str, Placebo]:
    kinds = json.loads(node.attrs["placebos"])
    return {kind: Placebo(node[f"{kind}_ends"].values, node[f"{kind}_shares"].values) for kind in kinds}


def _split_of_format_1(unseen: Floats, observed: Observed, options: ModelOptions, imputed: Floats) -> Floats:
    """The `SplitSettings` that format 1 implied for its estimate and each draw, from the draws' standard normals."""
    own = np.arange(len(observed.regions))
    km = build_geography(observed.lat, observed.lon, observed.area_km2, len(own)).between(own, own)
    smallness = np.average(1 / (1 + km), weights=observed.volumes(imputed).diagonal() + 1e-9)
    centre = [0.5, 1.3, 0.96] if options.model == "joint" else [0.5, 1.0, 1.0]
    return np.array(centre) + np.outer(np.append(0, unseen), [0, 0.02 + 0.45 * smallness, 0.048])
