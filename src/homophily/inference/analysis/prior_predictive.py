"""Prior predictive draws: what a model expects of the pairs before it sees their counts."""

import numpy as np

from homophily.inference.analysis.model_fit import ModelFit
from homophily.inference.fitting.log_posterior import JointPrior
from homophily.inference.model.log_mean import build_model
from homophily.inference.model.unit import prepare_unit
from homophily.inference.space.observed import Observed
from homophily.support.arrays import Floats


def prior_log_means(observed: Observed, result: ModelFit, draws: int, rng: np.random.Generator) -> Floats:
    """[draws, pairs], under the named parameters' prior and the terms' starting sds."""
    model = build_model(observed, result.options, prepare_unit(observed, result.options), (result.prior,))
    precision = JointPrior(model, {term.name: term.sd for term in model.terms}).diagonal[model.blocks.unnamed]
    named = rng.multivariate_normal(model.prior.mean, model.prior.covariance, draws)
    rest = rng.standard_normal((draws, len(precision))) / np.sqrt(precision)
    return np.array([model.log_mean(parameters) for parameters in np.hstack([named, rest])])
