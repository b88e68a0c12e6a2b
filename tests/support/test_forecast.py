"""Draws that would take hours are refused within seconds, and no others are."""

import pytest

from homophily import InputError
from homophily.support import forecast


@pytest.fixture
def run(monkeypatch):
    """Make draws that take so many seconds each, on a clock that the test turns."""
    monkeypatch.delenv("HOMOPHILY_MAX_HOURS", raising=False)

    def draw(seconds, **options):
        draw.now, draw.reported = 0.0, []
        monkeypatch.setattr(forecast, "monotonic", lambda: draw.now)
        advance = forecast.forecasting(options.pop("draws", len(seconds)), draw.reported.append, **options)
        for taken in seconds:
            draw.now += taken
            advance(1)

    return draw


def test_hours_are_refused_in_seconds_with_a_number_that_fits(run):
    with pytest.raises(InputError, match=r"90,000 permutations .* 5\.0 hours .*--permutations\): about 3,000 take"):
        run([0.2] * 90_000, option="permutations")
    assert run.now < 3


def test_steps_need_not_be_draws(run):
    with pytest.raises(InputError, match=r"900 draws .* 5\.0 hours"):
        run([0.2] * 90_000, draws=900, steps=90_000)


@pytest.mark.parametrize(
    "seconds",
    [[0.3] * 10_000, [60, 60, 60] + [0.01] * 10_000, [0.01] * 1000 + [10] * 1000],
    ids=["fifty minutes", "compiling at the start", "a machine that gets busy later"],
)
def test_other_jobs_run_to_their_end(run, seconds):
    run(seconds)
    assert sum(run.reported) == len(seconds)


def test_a_user_may_choose_to_wait(run, monkeypatch):
    with pytest.raises(InputError) as refused:
        run([10] * 1000)
    monkeypatch.setenv(*str(refused.value).split()[-1].rstrip(".").split("="))
    run([10] * 1000)
    for bad in ("long", "0", "nan"):
        monkeypatch.setenv("HOMOPHILY_MAX_HOURS", bad)
        with pytest.raises(InputError, match="positive number"):
            run([])
