"""A study from its files, resumed, and reopened; and pooling at the size of the geo paper. No peer does these."""

import tempfile
from pathlib import Path

import numpy as np
from harness import COMMAND, ROOT, Timing, best_of, run_process
from scipy.linalg import block_diag

import homophily as hp
from homophily.inference.model.gaussian import Gaussian
from homophily.study.pooling import Evidence, fit_pool


def pooling(units=40, variables=6, width=15):
    rng, covariance = np.random.default_rng(0), block_diag(*[(np.eye(width) + 1) / 8] * variables)
    size, evidence = len(covariance), []
    for root in rng.normal(size=(units, size, size)):
        posterior = np.linalg.inv(np.linalg.inv(covariance) + root @ root.T)
        evidence.append(Evidence(posterior @ root @ root.T @ rng.normal(0.4, 0.2, size), posterior, posterior / 2))
    prior = Gaussian(tuple(map(str, range(size))), np.zeros(size), covariance)
    return Timing(f"Pool {size} parameters of {units} units", best_of(lambda: fit_pool(prior, evidence), 1))


def timings():
    with tempfile.TemporaryDirectory() as folder:
        command = [*COMMAND, "study", ROOT / "examples" / "minnesota.toml", "--out", folder]
        remark = "87 counties, with four placebos and the report"
        return [
            Timing("`homophily study`, Minnesota", run_process(command)[0], remark=remark),
            Timing("`homophily study`, Minnesota, with every step saved", run_process(command)[0]),
            Timing("`load_study`, Minnesota", best_of(lambda: hp.load_study(Path(folder)))),
            pooling(),
        ]
