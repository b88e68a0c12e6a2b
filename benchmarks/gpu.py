"""Runs the same fits on a GPU and on the CPU of one machine, and writes their times and differences into the manual.

`python benchmarks/gpu.py` needs the extra `cuda`.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import california
import pandas as pd
from harness import COMMAND, publish, run_process
from validate_inference import state_files

import homophily as hp


def jobs(folder):
    """Each job's title and its arguments of `homophily infer`."""

    def files(*paths):
        return [f"--{name}={path}" for name, path in zip(("sci", "population", "regions"), paths, strict=True)]

    yield "Georgia, 7 groups, 4 placebos", [*files(*state_files("GA")), "--group=race"]
    hp.simulate(32, groups={"group": 2}, rng=0).save(folder)
    small = files(folder / "sci.tsv", folder / "population.csv", folder / "regions.csv")
    yield "32 simulated regions, NUTS", [*small, "--group=group", "--method=nuts", "--placebos=0"]
    large = california.arguments(california.simulate(), folder)
    yield "California, 2,880 groups", [*large, "--factors", california.FACTORS]


def run(arguments, platform, folder):
    """The seconds of a first and a later run, and the result."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "XDG_CACHE_HOME": cache, "JAX_PLATFORMS": platform}
        command = [*COMMAND, "infer", *arguments, "--seed", 0, "--out", folder / "out"]
        first, later = (run_process(command, environment)[0] for _ in range(2))
    return f"{first:.0f} s, then {later:.0f} s", pd.read_csv(folder / "out" / "segregation.csv")


def main():
    subprocess.run([sys.executable, "-c", "import jax; print(jax.devices('gpu')[0].device_kind)"], check=True)
    rows = []
    with tempfile.TemporaryDirectory() as name:
        for title, arguments in jobs(Path(name)):
            (on_gpu, found), (on_cpu, expected) = (run(arguments, where, Path(name)) for where in ("cuda", "cpu"))
            gaps = (found[["segregation", "low", "high"]] - expected[["segregation", "low", "high"]]).abs().max()
            rows.append(
                {
                    "Job": title,
                    "CPU": on_cpu,
                    "GPU": on_gpu,
                    "Largest difference of an index": f"{gaps['segregation']:.4f}",
                    "Of an interval's end": f"{gaps[['low', 'high']].max():.4f}",
                }
            )
            publish("benchmarks.md", "gpu", rows)


if __name__ == "__main__":
    main()
