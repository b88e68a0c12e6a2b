"""The paper's route, as the peer of `infer`: plain NumPyro SVI on dense pair x group x group arrays.

It is given the package's own table of opportunities for free, and has no guards, anchoring, intervals or measuring.
"""

import time
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions
from numpyro.infer import SVI, Trace_ELBO, init_to_median
from numpyro.infer.autoguide import AutoNormal

from homophily.data.sci.definition import possible_pairs
from homophily.inference.model.log_mean import build_model
from homophily.inference.model.preference import tabulate
from homophily.inference.model.unit import prepare_unit
from homophily.inference.space.grid import POINTS

STEPS = 2000


def seconds_per_step(fit, timed):
    """The time of a full-batch step on the pairs and factors of a fit, after compiling."""
    joint = replace(fit.best.options, model="joint")
    unit = prepare_unit(fit.observed, joint)
    parts, pairs = build_model(fit.observed, joint, unit).parts, unit.fitted
    data = (pairs.first, pairs.second, np.float32(pairs.x), [part.residents for part in parts])
    exposure = np.float32(possible_pairs(unit.users, pairs.first, pairs.second))

    def program(first, second, x, options):
        intercept = numpyro.sample("intercept", distributions.Normal(0, 3))
        decay = numpyro.sample("decay", distributions.LogNormal(0, 0.3))
        mean = exposure * jax.nn.sigmoid(intercept - decay * np.log1p(pairs.opportunities))
        for number, (part, residents) in enumerate(zip(parts, options, strict=True)):
            own = numpyro.sample(f"distances {number}", distributions.Normal(0, 0.5), sample_shape=(len(part.names),))
            tables = tabulate(part.form, jnp.concatenate([jnp.array([decay, 5.7, 0]), own]), residents)
            grid, groups = residents.grid, jnp.arange(len(residents.average))
            reach, marginal = tables.reach.reshape(residents.rings.shape), tables.marginal.reshape(-1, POINTS)

            def lookup(table, region, t, *group, grid=grid):
                # As if the points were even, which spares the peer the cost of finding a position.
                position = jnp.clip(
                    (t - grid.points[0]) / (grid.points[-1] - grid.points[0]) * (POINTS - 1), 0, POINTS - 1.001
                )
                row, fraction = position.astype(int), position % 1
                return (1 - fraction) * table[region, row, *group] + fraction * table[region, row + 1, *group]

            t = x[:, None, None] + part.form.factor.distances(own, jnp)[0]
            ratio = lookup(reach, first[:, None, None], t, groups[:, None]) * lookup(
                reach, second[:, None, None], t, groups
            )
            mean *= jnp.einsum("pa,pab,pb->p", residents.shares[first], ratio, residents.shares[second])
            mean /= lookup(marginal, first, x) * lookup(marginal, second, x)
        shape = numpyro.sample("shape", distributions.LogNormal(1, 1))
        numpyro.sample("ties", distributions.NegativeBinomial2(mean, shape), obs=np.round(unit.counts.ties))

    svi = SVI(program, AutoNormal(program, init_loc_fn=init_to_median), numpyro.optim.Adam(0.01), Trace_ELBO())
    step = jax.jit(svi.update)
    state = jax.block_until_ready(step(jax.jit(svi.init)(jax.random.key(0), *data), *data)[0])
    start = time.perf_counter()
    for _ in range(timed):
        state = jax.block_until_ready(step(state, *data)[0])
    return (time.perf_counter() - start) / timed
