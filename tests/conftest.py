import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from inference_helpers import in_counties, infer, infer_by_paper

import homophily as hp
from homophily.cli.main import main

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=30, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of real inputs and reference values, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command in this process: `cli("segregation", path, "--region", "tract")`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def society():
    """A small simulated society with one variable, "group"."""
    return hp.simulate(60, rng=1)


@pytest.fixture(scope="session")
def fit(society):
    """Its default fit, with its survey."""
    return infer(society, survey=society.survey, placebos=1, draws=100)


@pytest.fixture(scope="session")
def paper_fit(society):
    """Its fit without the affinity guard, in which the SCI alone is taken to show preference."""
    return infer_by_paper(society, placebos=1, draws=100)


@pytest.fixture(scope="session")
def nested():
    """A society of 144 small areas, whose SCI is between 36 counties."""
    return in_counties(hp.simulate(144, settlements=2, spacing_km=10, rng=0))


@pytest.fixture(scope="session")
def nested_fit(nested):
    return infer(nested, survey=nested.survey, sci_region="county", draws=100)
