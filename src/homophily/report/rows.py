"""Picking, from a result frame, the rows that one figure or sentence is about."""

from collections.abc import Collection, Iterator

import pandas as pd

from homophily.support.errors import InputError, UndefinedError
from homophily.support.wording import listing

_SCALES = ("bandwidth_km", "neighbours")
_MAIN_COLUMNS = ("segregation", "share", "distance")
"""Those whose interval is `low` and `high`. Any other column's is `COLUMN_low` and `COLUMN_high`."""


def require_columns(frame: pd.DataFrame, columns: Collection[str], maker: str) -> None:
    """Refuse a frame that does not come from the function `maker`."""
    if not isinstance(frame, pd.DataFrame) or not set(columns) <= set(frame.columns) or frame.empty:
        raise InputError(f"This figure needs a result of {maker}: a frame with the columns {listing(columns)}.")


def by_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that `by` added, which stand before `variable`."""
    names = list(frame.columns)
    return names[: names.index("variable")] if "variable" in names else []


def network_names(frame: pd.DataFrame) -> pd.Series:
    """What each row's network is called: its file, and the `by` columns with their values, as in `grade 7`."""
    keys = list(dict.fromkeys(["network"] * ("network" in frame) + by_columns(frame)))
    names = [
        ", ".join(str(value) if key == "network" else f"{key} {value}" for key, value in zip(keys, row, strict=True))
        for row in frame[keys].to_numpy(object)
    ]
    return pd.Series(names, frame.index, dtype=object)


def has_many_networks(frame: pd.DataFrame) -> bool:
    """Whether the rows are of several files or values of `by`."""
    return any(frame[key].nunique(dropna=False) > 1 for key in by_columns(frame))


def varying(frame: pd.DataFrame, *names: str) -> list[str]:
    """Those of the `by` columns, kernel scales and `names` that take more than one value."""
    candidates = dict.fromkeys([*by_columns(frame), *names, *_SCALES])
    return [name for name in candidates if name in frame and frame[name].nunique(dropna=False) > 1]


def series(frame: pd.DataFrame, keys: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows for each combination of `keys` in their order of appearance, with its name."""
    if not keys:
        yield "", frame
        return
    units = {"bandwidth_km": "{:g} km", "neighbours": "{:g} neighbours"}
    for values, rows in frame.groupby(keys, sort=False, dropna=False):
        yield ", ".join(units.get(key, "{}").format(value) for key, value in zip(keys, values, strict=True)), rows


def select(frame: pd.DataFrame, columns: Collection[str], maker: str, **chosen: str | None) -> pd.DataFrame:
    """The rows of a result of `maker` with the chosen value of each column, or where that is None with its first."""
    require_columns(frame, columns, maker)
    for name, value in chosen.items():
        if name not in frame:
            continue
        present = frame[name].unique()
        wanted = [own for own in present if str(own) == str(present[0] if value is None else value)]
        if not wanted:
            raise InputError(f"This result has no {name} {value!r}. It has {listing(map(str, present), 12)}.")
        frame = frame[frame[name].isin(wanted)]
    return frame


def single(frame: pd.DataFrame, columns: Collection[str], maker: str, **chosen: str | None) -> pd.DataFrame:
    """As `select`, for a figure that has no room for several values of `by` or several scales."""
    rows = select(frame, columns, maker, **chosen)
    if several := varying(rows):
        raise InputError(f"This figure shows one value of {listing(several)}. Keep only its rows of the result.")
    return rows


def bounds(rows: pd.DataFrame, column: str) -> tuple[pd.Series, pd.Series]:
    """The lower and upper ends of a column's intervals or ranges; NaN where the rows have none."""
    prefix = "" if column in _MAIN_COLUMNS else f"{column}_"
    ends = rows.reindex(columns=[f"{prefix}low", f"{prefix}high"]).astype(float)
    return ends.iloc[:, 0], ends.iloc[:, 1]


def only_range(rows: pd.DataFrame, column: str) -> pd.Series:
    """Whether each row has a range in place of an estimate, as where the data bound a value and do not fix it."""
    low, high = bounds(rows, column)
    return rows[column].isna() & low.notna() & high.notna()


def with_values(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """The rows that have an estimate or a range."""
    return rows[rows[column].notna() | only_range(rows, column)]


def estimated_kinds(rows: pd.DataFrame, column: str) -> list[str]:
    """The kinds that have estimates, and no row with only a range."""
    ranged = set(rows.loc[only_range(rows, column), "kind"].unique())
    return [kind for kind in rows.loc[rows[column].notna(), "kind"].unique() if kind not in ranged]


def largest_groups(rows: pd.DataFrame) -> list[str]:
    """The ego groups of one variable's rows of `local_mixing`, by their shares of the people, largest first."""
    if "ego_share" not in rows:
        return list(rows["ego"].unique())
    sizes = rows.groupby("ego", sort=False, observed=True)["ego_share"].sum()
    return list(sizes.sort_values(ascending=False, kind="stable").index)


def require_values(rows: pd.DataFrame, column: str) -> None:
    """Refuse rows that have neither an estimate nor a range to draw, with the reason that they give."""
    if with_values(rows, column).empty:
        raise UndefinedError(f"There is no {column} to draw. {' '.join(notes(rows))}".strip())


def notes(rows: pd.DataFrame) -> list[str]:
    """The distinct remarks on these rows."""
    remarks = (remark for name in ("note", "problem") if name in rows for remark in rows[name].dropna().unique())
    return [str(remark) for remark in remarks if remark]
