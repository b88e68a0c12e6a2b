"""`compare`: which of several fits predicts the SCI best."""

from collections.abc import Mapping, Sequence
from os import fspath

import numpy as np
import pandas as pd

from homophily.inference.analysis.comparison import Scores, error_of_sum, leave_one_out, stacking_weights
from homophily.inference.fit import Fit, load
from homophily.io.staging import PathLike
from homophily.support.arrays import Seed
from homophily.support.errors import InputError
from homophily.support.feedback import progress
from homophily.support.options import choice, flag, random_generator, whole

RELIABLE_K = 0.7


def compare(
    fits: Mapping[str, Fit | PathLike] | Sequence[Fit | PathLike],
    *,
    holdout: str = "pairs",
    folds: int = 5,
    pointwise: bool = False,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Compare fits of the same SCI and users by how well they predict counts that they have not seen (geo paper 4.4).

    Args:
        fits: Fits or their paths, in a list or by name. A stacked fit enters with each of its models.
        holdout: "pairs" for PSIS-LOO. Pairs that share a region are dependent, so that flatters flexible models;
            "regions" refits without each fold of regions in turn.
        folds: The number of folds of regions.
        pointwise: Whether to return each pair's score.
        rng: A seed or a NumPy Generator, for the folds.

    Returns:
        One row per model, best first: model, elpd, error, difference from the best, difference_error (allowing for
        pairs that share a region), independent_error (the usual one), the stacking weight, and under PSIS-LOO the
        largest pareto_k and the number of unreliable pairs, whose k is above 0.7. If `pointwise`: model, region,
        other_region, elpd, pareto_k.
    """
    by_regions = choice(holdout, "holdout", ("pairs", "regions")) == "regions"
    pointwise = flag(pointwise, "pointwise")
    named = _named(fits)
    models = {
        name if len(fit.stack.results) == 1 else f"{name} [{number}]": (fit, result)
        for name, fit in named.items()
        for number, result in enumerate(fit.stack.results or [fit.best], 1)
    }
    if len(models) < 2:
        raise InputError("A comparison needs at least two models.")
    (first_name, (fit, reference)), *others = models.items()
    regions = fit.observed.regions
    for name, (other, result) in others:
        ours, theirs = reference.pairs.counts.ties, result.pairs.counts.ties
        if not (
            np.array_equal(regions, other.observed.regions) and ours.shape == theirs.shape and np.allclose(ours, theirs)
        ):
            raise InputError(
                f"{first_name!r} and {name!r} were fitted to different counts, so their scores cannot be compared. "
                "They need the same SCI, regions, users, `destinations` and `mean_degree`."
            )
    if by_regions:
        from homophily.inference.analysis.holdout import hold_out_regions

        if (folds := whole(folds, "folds", 3)) > len(regions):
            raise InputError(f"{len(regions)} regions cannot make {folds} `folds`.")
        fold = random_generator(rng).permutation(len(regions)) % folds
        with progress("Refitting", folds * len(models)) as advance:
            scores = {name: hold_out_regions(f.observed, r.options, fold, advance) for name, (f, r) in models.items()}
    else:
        scores = {name: leave_one_out(result.pairs) for name, (_, result) in models.items()}
    return _by_pair(scores, fit) if pointwise else _by_model(scores, fit)


def _named(fits: Mapping[str, Fit | PathLike] | Sequence[Fit | PathLike]) -> dict[str, Fit]:
    if not isinstance(fits, Mapping):
        listed = list(fits) if isinstance(fits, list | tuple) else [fits]
        names = [fit.best.options.model if isinstance(fit, Fit) else fspath(fit) for fit in listed]  # type: ignore[arg-type]
        names = [f"{name} {row}" if names.count(name) > 1 else name for row, name in enumerate(names, 1)]
        fits = dict(zip(names, listed, strict=True))  # type: ignore[arg-type]
    return {str(name): fit if isinstance(fit, Fit) else load(fit) for name, fit in fits.items()}


def _by_pair(scores: dict[str, Scores], fit: Fit) -> pd.DataFrame:
    pairs = fit.pairs()[["region", "other_region"]]
    frames = {name: pairs.assign(elpd=score.pointwise, pareto_k=score.pareto_k) for name, score in scores.items()}
    return pd.concat(frames, names=["model"]).reset_index(level=0).reset_index(drop=True).dropna(axis=1, how="all")


def _by_model(scores: dict[str, Scores], fit: Fit) -> pd.DataFrame:
    table, ends = (
        np.column_stack([score.pointwise for score in scores.values()]),
        (fit.best.pairs.first, fit.best.pairs.second),
    )
    best, rows = table[:, table.sum(axis=0).argmax()], []
    for (name, score), weight in zip(scores.items(), stacking_weights(table), strict=True):
        independent, dependent = error_of_sum(score.pointwise - best, *ends)
        row = {"model": name, "elpd": score.pointwise.sum(), "error": error_of_sum(score.pointwise, *ends)[1]}
        row |= {"difference": (score.pointwise - best).sum(), "difference_error": dependent}
        row |= {"independent_error": independent, "weight": weight}
        if score.pareto_k is not None:
            row |= {"pareto_k": score.pareto_k.max(), "unreliable": int((score.pareto_k > RELIABLE_K).sum())}
        rows.append(row)
    return pd.DataFrame(rows).sort_values("elpd", ascending=False, ignore_index=True)
