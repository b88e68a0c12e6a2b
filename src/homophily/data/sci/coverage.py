"""Telling a gap in the area that the inputs cover from regions that simply lie beyond it."""

import re
from collections import Counter

import numpy as np

from homophily.data.geodesy import cartesian_km
from homophily.data.ids import id_keys, match_ids
from homophily.data.regions import Regions
from homophily.support.arrays import Bools, Floats, Labels

_NEIGHBOURS = 6


def inside(extra: Labels, covered: Labels, regions: Regions) -> Bools:
    """Which of the `extra` regions lie inside the area of the `covered` ones.

    Codes that start with their state or country (FIPS, NUTS, postal codes) are inside where at least half of the
    regions that start alike are covered. Other regions are inside where most of their nearest neighbours are covered.
    """
    if not len(extra):
        return np.zeros(0, dtype=bool)
    codes = _nested_codes(np.concatenate([extra, covered]))
    if codes is None:
        return _surrounded(extra, covered, regions)
    asked, have = codes[: len(extra)], codes[len(extra) :]
    have2, have3, lack2, lack3 = (Counter(code[:n] for code in side) for side in (have, asked) for n in (2, 3))
    # Two states can share the first two digits of their postal codes, but not the first three.
    postal = len(have2) > 1 and len(lack2) > len(have2)
    other_state = [postal and not have3[code[:3]] and lack3[code[:3]] > 2 for code in asked]
    return np.array([have2[code[:2]] >= lack2[code[:2]] for code in asked]) & ~np.array(other_state)


def _nested_codes(ids: Labels) -> list[str] | None:
    """The ids at their full width, if they are codes that start with a larger area."""
    keys = id_keys(ids)
    if sum(key.isdigit() for key in keys) > 0.99 * len(keys):
        digits = sorted(len(key) for key in keys)
        width = {4: 5, 5: 5, 10: 11, 11: 11, 12: 12}.get(digits[len(digits) * 99 // 100])
        return None if width is None or digits[len(digits) // 20] < 4 else [key.zfill(width) for key in keys]
    is_nuts = all(re.fullmatch(r"[a-z]{2}[a-z\d]{1,3}", key) for key in keys) and any(key[-1].isdigit() for key in keys)
    return list(keys) if is_nuts and len({key[:2] for key in keys}) > 1 else None


def _surrounded(extra: Labels, covered: Labels, regions: Regions) -> Bools:
    from scipy.spatial import KDTree

    rows = match_ids(np.concatenate([extra, covered]), regions.ids, names=("the population or SCI", regions.source))
    located = np.flatnonzero(rows >= 0)
    placed = located[located < len(extra)]
    points = cartesian_km(regions.lat[rows[located]], regions.lon[rows[located]])
    surrounded = np.full(len(extra), len(extra) < len(covered))
    if len(placed):
        ranks = list(range(2, min(_NEIGHBOURS + 1, len(points)) + 1))
        nearest = KDTree(points).query(points[: len(placed)], ranks)[1]
        surrounded[placed] = (nearest >= len(placed)).mean(axis=1) > 0.75
    return surrounded


def estimate_people(within: Floats, known_within: Floats, known_people: Floats) -> Floats:
    """Guess the people of regions without counts from their SCI to themselves, which falls as a power of their size.

    Where that is unknown, the guess is the mean of the other regions.
    """
    guess = np.full(len(within), known_people.mean())
    usable, wanted = (known_within > 0) & (known_people > 0), within > 0
    x, y = np.log(known_within[usable]), np.log(known_people[usable])
    if len(x) >= 5 and x.std() > 0 and y.std() > 0 and np.corrcoef(x, y)[0, 1] < -0.7:
        guess[wanted] = np.exp(np.polyval(np.polyfit(x, y, 1), np.log(within[wanted])))
    return guess
