"""The main table of a page: its first rows, rounded, and what its columns mean."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from homophily.report.rows import with_values

SHOWN_ROWS = 24
_MEANINGS = {
    "divergence": "How the departure from random mixing is measured",
    "segregation": "The index S",
    "low": "The lower end of the estimate's 95% interval",
    "high": "Its upper end",
    "chance": "The value expected if labels were dealt at random",
    "p_value": "How often chance gives a value as extreme",
    "corrected": "The estimate less its sampling bias",
    "homophily": "Above 0 where like is tied to like more than at random",
    "unnormalised": "The divergence before it is scaled to run from 0 to 1",
    "placebo_shuffled": "Social segregation found when compositions are shuffled over regions",
    "placebo_smooth": "Social segregation found when compositions are made up, and smooth in space",
    "dropped": "People left out for lack of a label",
    "dropped_in_all": "People of the whole network who are in no part's result",
    "ego": "The group whose ties are counted",
    "alter": "The group at their other end",
    "exposure": "The alter group's share of the ego group's ties",
    "ratio": "Ties over those expected under random mixing",
    "contribution": "The part of the whole index that this row makes up",
    "own_shares_homophily": "Homophily against the groups' shares in cliques of this size",
}


def shown(frame: pd.DataFrame, meanings: Mapping[str, str] | None = None) -> dict[str, Any]:
    """The first rows as text, without empty columns and those of intermediate values. `meanings` replace the usual."""
    meanings = {**_MEANINGS, **(meanings or {})}
    minor = {"alpha", "beta", "homophily_low", "homophily_high"}
    if "segregation" in frame and len(with_values(frame, "segregation")) == len(frame):
        minor.add("unnormalised")
    if "divergence" in frame and frame["divergence"].eq("kl").all():  # The methods name it.
        minor.add("divergence")
    rows = frame.head(SHOWN_ROWS)
    columns = {str(name): _cells(column) for name, column in rows.items() if name not in minor}
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    return {
        "headings": list(columns),
        "numeric": [frame[name].dtype.kind in "iuf" for name in columns],
        "rows": list(zip(*columns.values(), strict=True)),
        "more": len(frame) - len(rows),
        "meanings": {name: meanings[name] for name in columns if name in meanings},
    }


def _cells(column: pd.Series) -> list[str]:
    """Numbers share their decimals, so that they line up. Whole ones below 10,000 may be years, and get no comma."""
    form = "{}"
    if column.dtype.kind in "iuf":
        sizes = column.dropna().abs()
        if (sizes % 1 == 0).all():
            form = "{:,.0f}" if (sizes >= 10_000).any() else "{:.0f}"
        elif sizes.max() < 1e-3:
            form = "{:.1e}"
        else:
            form = "{:z,.1f}" if sizes.median() >= 100 else "{:z.4f}" if sizes.between(5e-5, 0.01).any() else "{:z.3f}"
    return ["" if gap else form.format(value) for value, gap in zip(column, column.isna(), strict=True)]
