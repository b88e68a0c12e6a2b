"""The paper's route, as the peer of `infer`: plain NumPyro SVI on dense pair x group x group arrays.

It is given the package's own table of opportunities for free, and has no guards, anchoring, intervals or measuring.
"""

import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions
from numpyro.infer import SVI, Trace_ELBO, init_to_median
from numpyro.infer.autoguide import AutoNormal

from homophily.inference.grid import POINTS
from homophily.inference.likelihood import possible_pairs
from homophily.inference.model import assemble
from homophily.inference.preference import tabulate
from homophily.inference.unit import prepare

STEPS = 2000


def seconds_per_step(fit, timed):
    """The time of a full-batch step on the pairs and factors of a fit, after compiling."""
    unit = prepare(fit.observed, fit.best.settings)
    parts, pairs = assemble(fit.observed, fit.best.settings, unit).parts, unit.fitted
    data = (pairs.first, pairs.second, np.float32(pairs.x), [part.setting for part in parts])
    exposure = np.float32(possible_pairs(unit.users, pairs.first, pairs.second))

    def program(first, second, x, settings):
        intercept = numpyro.sample("intercept", distributions.Normal(0, 3))
        decay = numpyro.sample("decay", distributions.LogNormal(0, 0.3))
        mean = exposure * jax.nn.sigmoid(intercept - decay * np.log1p(pairs.opportunities))
        for number, (part, setting) in enumerate(zip(parts, settings, strict=True)):
            own = numpyro.sample(f"distances {number}", distributions.Normal(0, 0.5), sample_shape=(len(part.names),))
            tables = tabulate(part.form, jnp.concatenate([jnp.array([decay, 5.7, 0]), own]), setting)
            grid, groups = setting.grid, jnp.arange(len(setting.average))
            reach, marginal = tables.reach.reshape(setting.rings.shape), tables.marginal.reshape(-1, POINTS)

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
            mean *= jnp.einsum("pa,pab,pb->p", setting.shares[first], ratio, setting.shares[second])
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
