"""Census tables as published, and recoding any table into categories."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from homophily.data.census import ESTIMATE, JoinedTables, open_tables
from homophily.data.table import Source
from homophily.data.wording import listing
from homophily.support.errors import InputError
from homophily.support.feedback import note


def read_census(source: Source, *, long: bool = False) -> pd.DataFrame:
    """Read data.census.gov exports (CSV or zip) or Census API replies (JSON) as numbers.

    Annotations that stand for no value, such as `(X)`, `N`, `-` and -666666666, become NaN. The margin of error of a
    controlled estimate (`*****`) is 0. States listed among smaller regions are left out, with a note.

    Args:
        source: A path, glob or list of paths. Different tables are joined by region; parts of one are stacked.
        long: Give a row per region and column, with the column's label and margin of error.

    Returns:
        `region`, `name` and a column per estimate; or, if `long`, the columns `region`, `name`, `column`, `label`,
        `estimate` and `margin_of_error`.
    """
    joined = JoinedTables.of(*open_tables(source, "census table", margins=long), None)
    present = joined.columns
    columns = [column for column in present if ESTIMATE.fullmatch(column)]
    if not columns:
        raise InputError(
            f"{joined.name} has no columns of census estimates, such as B03002_001E or P9_001N. "
            f"Its columns are {listing(present, 10)}."
        )
    places = pd.DataFrame({"region": joined.regions, "name": joined.text("NAME")})
    estimates = joined.numbers(columns).T
    if not long:
        return pd.concat([places, pd.DataFrame(estimates, columns=columns, copy=False)], axis=1)
    errors = [column[:-1] + "M" if column.endswith("E") else "" for column in columns]
    given = [at for at, error in enumerate(errors) if error in present]
    margins = np.full(estimates.shape, np.nan)
    margins[:, given] = joined.numbers([errors[at] for at in given]).T
    legend = pd.DataFrame({"column": columns, "label": [joined.label(column).strip(" !") for column in columns]})
    rows = places.astype("category").merge(legend.astype("category"), how="cross")
    return rows.assign(estimate=estimates.ravel(), margin_of_error=margins.ravel())


def recode(
    source: Source,
    *,
    recipe: str | None = None,
    region: str | None = None,
    variables: str | Sequence[str] = (),
    count: str | None = None,
    columns: Mapping[str, Any] | None = None,
    recode: Mapping[str, Mapping[str, Any]] | None = None,
    keep: Mapping[str, Any] | None = None,
    drop: Mapping[str, Any] | None = None,
    rename: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Turn census tables, any wide or long table, or weighted microdata into a long table of people.

    With no options, the ready recipe that fits the census tables is used. The options are the keys of a margin in a
    population file.

    Args:
        source: A path, glob, list of paths or frame. Wide tables with different columns are joined by region.
        recipe: `dhc-race`, `dhc-race-sex-age`, `dhc-urban`, `acs-race`, `acs-sex-age-education` or `acs-age-income`.
        region: The column of region ids; by default `GEO_ID`, or else the first.
        variables: What the result is broken down by. Each is the column of that name, unless `recode` or `columns`
            says otherwise.
        count: The counts of a long table, or the weights of microdata. Without it, each row is a person.
        columns: For a wide table, each category's columns, nested by variable: `{"white": "w", "other": ["a", "b"]}`.
            Columns may have weights: `{"total": 1, "w": -1}`.
        recode: Per variable, a rule for each category: a list of values, a range `{"at_least": 25, "below": 35}`, a
            mapping from columns to either, or `{}` for the rest. The first rule that holds decides.
        keep: Columns with the values or range that a row must have.
        drop: Columns with values or a range that exclude a row.
        rename: Old region ids and their new ones.

    Returns:
        `region`, a column per variable, and `count`: the population table that `infer` and `segregation` take.
    """
    from homophily.data.description import TableDescription, describe
    from homophily.data.recode import long_frame, note_left_out, read_recoded

    options = {"recipe": recipe, "region": region, "variables": variables, "count": count, "columns": columns}
    options |= {"recode": recode, "keep": keep, "drop": drop, "rename": rename}
    given = {"file": source} | {name: value for name, value in options.items() if value is not None}
    recoded = read_recoded(describe(TableDescription, given, name="recode"), "source")
    if recoded.recipe:
        note(f"Recoded {recoded.recipe.tables}; the result counts {recoded.recipe.universe}.")
    note_left_out(recoded.unavailable, f"without counts in {recoded.population.source}")
    return long_frame(recoded.population)
