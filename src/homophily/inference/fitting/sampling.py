"""The model as a NumPyro program, and its fit by NUTS or SVI.

Both work in coordinates in which the Laplace approximation is a standard normal, so they start warm and well scaled.
Like it, they hold the learned variances fixed.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax import Array
from numpyro import distributions
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from numpyro.infer import MCMC, NUTS, SVI, Trace_ELBO, init_to_value
from numpyro.infer.autoguide import AutoNormal
from scipy.linalg import solve_triangular

from homophily.inference.fitting.log_posterior import JointPrior
from homophily.inference.fitting.mode import Mode
from homophily.inference.fitting.posterior import PREDICTIVE_DRAWS, Posterior
from homophily.inference.fitting.sandwich import excess_covariance
from homophily.inference.model.gaussian import Gaussian
from homophily.inference.model.likelihood import log_kernel
from homophily.inference.model.preference import full_precision
from homophily.support.arrays import Floats
from homophily.support.errors import ConvergenceError

CHAINS, WARMUP, SAMPLES = 2, 100, 400
WORST_R_HAT, MOST_DIVERGENT = 1.05, 0.02
SVI_STEPS = 1000


def numpyro_model(mode: Mode) -> Callable[[], None]:
    """The program of the mode's model. Its one site, "z", gives the parameters `mode + inverse(cholesky.T) @ z`."""
    model, counts = mode.model, mode.model.unit.counts
    shape, prior = mode.variances.shape(model), JointPrior(model, mode.variances.sds)
    unwhiten = jnp.asarray(np.float32(solve_triangular(mode.cholesky, np.eye(model.size), lower=True, trans="T")))
    dense, sparse = model.linear[0], model.linear[1].tocoo()
    floor_counts, floor_weights = counts.floor_terms(shape)
    exact, censored = np.flatnonzero(~counts.censored), np.flatnonzero(counts.censored)
    # Each pair's value at the mode is taken out before the sum, which single precision could not otherwise resolve.
    at_mode = log_kernel(counts.ties, mode.log_mean, shape)[exact]
    linear_at_mode, prior_gradient = model.linear_part(mode.parameters), prior.gradient(mode.parameters)
    model.nonlinear(mode.parameters)  # Its cached arrays must not be made while tracing.

    @full_precision()
    def program() -> None:
        z = numpyro.sample("z", distributions.ImproperUniform(distributions.constraints.real, (), (model.size,)))
        away = unwhiten @ z
        named, coefficients = away[model.blocks.named], away[model.blocks.coefficients]
        numpyro.factor(
            "prior", away @ prior_gradient - (named @ prior.named_precision @ named + away**2 @ prior.diagonal) / 2
        )
        products = sparse.data * coefficients[dense.shape[1] + sparse.col]
        linear = dense @ coefficients[: dense.shape[1]] + jax.ops.segment_sum(products, sparse.row, len(shape))
        log_mean = model.nonlinear(mode.parameters + away, jnp) + linear_at_mode + linear
        numpyro.factor("counts", (log_kernel(counts.ties[exact], log_mean[exact], shape[exact], jnp) - at_mode).sum())
        below = floor_weights + log_kernel(floor_counts, log_mean[censored, None], shape[censored, None], jnp)
        numpyro.factor("floor", jax.nn.logsumexp(below, axis=1).sum())

    return program


def nuts(mode: Mode, rng: np.random.Generator) -> Posterior:
    """Sample with the No-U-Turn sampler.

    Raises:
        ConvergenceError: if the chains disagree, or too many trajectories diverge.
    """
    kernel = NUTS(numpyro_model(mode), step_size=0.2, adapt_mass_matrix=False, max_tree_depth=7)
    chains = MCMC(
        kernel, num_warmup=WARMUP, num_samples=SAMPLES, num_chains=CHAINS, chain_method="sequential", progress_bar=False
    )
    chains.run(_key(rng), init_params={"z": jnp.asarray(np.float32(rng.standard_normal((CHAINS, mode.model.size))))})
    parameters = _parameters(mode, chains.get_samples()["z"])
    by_chain = parameters[:, mode.model.blocks.named].reshape(CHAINS, SAMPLES, -1)
    r_hat, divergent = float(split_gelman_rubin(by_chain).max()), float(chains.get_extra_fields()["diverging"].mean())
    if not (r_hat <= WORST_R_HAT and divergent <= MOST_DIVERGENT):
        raise ConvergenceError(
            f"NUTS did not converge: R-hat is {r_hat:.3f}, and {divergent:.1%} of the draws diverged."
        )
    sizes = effective_sample_size(by_chain)
    fewest = float(np.where(sizes > 0, sizes, np.inf).min(initial=CHAINS * SAMPLES))
    return _summarise(
        mode, parameters, {"largest R-hat": r_hat, "fewest effective draws": fewest, "divergent share": divergent}
    )


def svi(mode: Mode, rng: np.random.Generator) -> Posterior:
    """Fit a Gaussian by stochastic variational inference.

    Raises:
        ConvergenceError: if the bound is not finite or still rising at the end.
    """
    program = numpyro_model(mode)
    guide = AutoNormal(program, init_loc_fn=init_to_value(values={"z": jnp.zeros(mode.model.size)}), init_scale=0.9)
    optimiser = numpyro.optim.ClippedAdam(lambda step: 0.02 * 0.1 ** (step / SVI_STEPS))
    run = SVI(program, guide, optimiser, Trace_ELBO()).run(_key(rng), SVI_STEPS, progress_bar=False)
    earlier, last = np.asarray(run.losses, float).reshape(5, -1)[-2:]
    drift = (earlier.mean() - last.mean()) / np.sqrt((earlier.var() + last.var()) / len(last))
    if not drift < 4:
        raise ConvergenceError(f"SVI did not converge: after {SVI_STEPS} steps its bound is not yet level.")
    z = guide.sample_posterior(_key(rng), run.params, sample_shape=(CHAINS * SAMPLES,))["z"]
    return _summarise(mode, _parameters(mode, z), {"drift of the bound, in standard errors": float(drift)})


def _key(rng: np.random.Generator) -> Array:
    return jax.random.key(int(rng.integers(2**31)))


def _parameters(mode: Mode, z: Array) -> Floats:
    return mode.parameters + solve_triangular(mode.cholesky, np.asarray(z, float).T, lower=True, trans="T").T


def _summarise(mode: Mode, parameters: Floats, diagnostics: dict[str, float]) -> Posterior:
    model = mode.model
    samples = parameters[:, model.blocks.named]
    log_means = np.array([model.log_mean(row) for row in parameters[:: len(parameters) // PREDICTIVE_DRAWS]])
    gaussian = Gaussian(model.prior.names, samples.mean(axis=0), np.cov(samples.T))
    diagnostics = {"steps": mode.steps, **diagnostics}
    return Posterior(
        gaussian, excess_covariance(mode), samples, log_means.mean(axis=0), log_means.std(axis=0), diagnostics
    )
