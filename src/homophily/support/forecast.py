"""Timing the first random draws of a job, to refuse at once one that would take hours."""

import math
import os
import threading
from time import monotonic

from homophily.support.errors import InputError
from homophily.support.feedback import Advance, unreported
from homophily.support.limits import MOST_HOURS

_LAPS, _LAP_SECONDS = 3, 0.7


def forecasting(draws: int, advance: Advance = unreported, *, option: str = "draws", steps: float = 0) -> Advance:
    """An `Advance` that passes progress on, and raises `InputError` if the first draws show that all would take hours.

    The clock starts at the first report, after any compiling. The best pace of three short laps counts, so one stall
    refuses nothing, and a job that passes is never stopped later. Any thread may report.

    Args:
        draws: How many were asked for.
        advance: Also told of all progress.
        option: The name of the option that sets their number.
        steps: What the reports add up to, if that is not `draws`.
    """
    allowed, lock = _allowed_hours(), threading.Lock()
    forecasts: list[float] = []
    lap_start, done_in_lap = math.nan, 0.0

    def report(amount: float) -> None:
        nonlocal lap_start, done_in_lap
        advance(amount)
        with lock:
            now = monotonic()
            if math.isnan(lap_start):
                lap_start = now
            elif len(forecasts) < _LAPS:
                done_in_lap += amount
                if now - lap_start >= _LAP_SECONDS and done_in_lap:
                    forecasts.append((now - lap_start) / done_in_lap * (steps or draws) / 3600)
                    lap_start, done_in_lap = now, 0.0
            if len(forecasts) == _LAPS and min(forecasts) > allowed:
                raise InputError(_too_long(draws, option, min(forecasts)))

    return report


def _allowed_hours() -> float:
    asked = os.environ.get("HOMOPHILY_MAX_HOURS", "").strip()
    try:
        if (hours := float(asked or MOST_HOURS)) > 0:
            return hours
    except ValueError:
        pass
    raise InputError(f"HOMOPHILY_MAX_HOURS must be a positive number, not {asked!r}.")


def _too_long(draws: int, option: str, hours: float) -> str:
    in_ten_minutes = max(1, int(float(f"{draws / hours / 6:.1g}")))
    return (
        f"{draws:,} {option} would take about {hours:,.1f} hours on this machine. Ask for fewer with `{option}` "
        f"(--{option}): about {in_ten_minutes:,} take ten minutes. To wait all the same, set the environment variable "
        f"HOMOPHILY_MAX_HOURS={math.ceil(2 * hours)}."
    )
