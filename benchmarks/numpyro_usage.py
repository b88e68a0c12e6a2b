"""`platform_usage` with NumPyro's NUTS in place of the package's own sampler, on the same density and scaling."""

from functools import partial
from unittest.mock import patch

import numpy as np

from homophily.population.usage import model
from homophily.population.usage.hamiltonian import Chain


class NumPyroChain(Chain):
    """Compiles once. The density is called back, so a new point of linearisation needs no new compilation."""

    state = None

    def draws(self, number, rng, *, tune=False):
        import jax

        if self.state is None:
            self._start(jax, rng)
        root = np.linalg.cholesky(np.linalg.inv(self.covariance))
        tuned = self.state.adapt_state._replace(inverse_mass_matrix=self.covariance, mass_matrix_sqrt=root)
        value, gradient = self._energy(self.state.z)
        self.state = self.state._replace(adapt_state=tuned, potential_energy=value, z_grad=gradient)
        for _ in range(number):
            self.state = self.move(self.state)
            yield self.density(np.asarray(self.state.z))[2]

    def _energy(self, position):
        value, gradient, _ = self.density(np.asarray(position))
        return np.float64(-value), -gradient

    def _start(self, jax, rng):
        from numpyro.infer import NUTS

        shapes = jax.ShapeDtypeStruct((), float), jax.ShapeDtypeStruct(self.position.shape, float)
        both = partial(jax.pure_callback, self._energy, shapes)
        potential = jax.custom_vjp(lambda position: both(position)[0])
        potential.defvjp(both, lambda gradient, weight: (weight * gradient,))
        kernel = NUTS(potential_fn=potential, step_size=self.step, dense_mass=True, adapt_mass_matrix=False)
        self.state = kernel.init(jax.random.key(int(rng.integers(2**31))), 165, self.position, (), {})
        self.move = jax.jit(lambda state: kernel.sample(state, (), {}))


def with_numpyro(fit):
    """Call `fit` with the sampler replaced."""
    import jax

    jax.config.update("jax_enable_x64", True)  # The context manager does not reach the threads of callbacks.
    try:
        with patch.object(model, "Chain", NumPyroChain):
            return fit()
    finally:
        jax.config.update("jax_enable_x64", False)
