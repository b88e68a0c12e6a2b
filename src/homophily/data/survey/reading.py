"""Reading a survey from tables of either layout."""

from collections.abc import Sequence

from homophily.data.population import Population
from homophily.data.survey.contacts import contact_rows
from homophily.data.survey.published import SHARE_COLUMNS, published_rows
from homophily.data.survey.rows import MixingRow, Survey
from homophily.io.files import is_path
from homophily.io.missing import Missing
from homophily.io.table import Table, TableInput, read_table
from homophily.support.errors import InputError
from homophily.support.feedback import account, note
from homophily.support.wording import counted, listing


def read_survey(source: TableInput | Sequence[TableInput], population: Population) -> Survey:
    """Read published mixing tables, or a survey's own rows, in the groups and regions of a population.

    A published table has the columns `variable`, `ego`, `alter` and `exposure`, and perhaps `respondents` and `region`.
    A survey's own rows have `respondent`, `ego_VARIABLE` and `alter_VARIABLE`, and perhaps `weight` and `region`.

    Args:
        source: A path or a frame, or a list of them. Each is separate evidence, and has its own layout.
        population: The whole population file. A row without a region describes everyone in it.
    """
    tables = survey_tables(source)
    read = [_rows(table, population) for table in tables]
    name = ", ".join(table.name for table in tables)
    rows = tuple(row for some, _ in read for row in some)
    if not rows:
        others = dict.fromkeys(variable for _, some in read for variable in some)
        raise InputError(
            f"{name}: no row describes people of {population.source} by {listing(population.variables)}."
            + (f" The survey's variables are {listing(others)}; name them alike in both." if others else "")
        )
    for table, (own, unused) in zip(tables, read, strict=True):
        described = f"the contacts of {counted(len(own), 'group')} in {population.source}"
        account(f"{table.name}: read {counted(len(table), 'row')} on {described}.")
        if unused:
            note(f"{table.name}: left out {listing(unused)}, since the analysis is of {listing(population.variables)}.")
    return Survey(name, rows)


def survey_tables(source: TableInput | Sequence[TableInput], missing: Missing = None) -> list[Table]:
    """Open each source of a survey. `missing` are the marks for a label that is unknown."""
    sources = list(source) if isinstance(source, list | tuple) else [source]
    if not sources:
        raise InputError("The survey is an empty list. Give a path or a frame, or several.")
    tables = [
        read_table(one, role="survey" if len(sources) == 1 or is_path(one) else f"survey {number}", missing=missing)
        for number, one in enumerate(sources, 1)
    ]
    for at, table in enumerate(tables):
        if twin := next((other.name for other in tables[:at] if other.frame.equals(table.frame)), None):
            raise InputError(f"{table.name} has the same rows as {twin}, so they would count twice. Give one.")
    return tables


def _rows(table: Table, population: Population) -> tuple[list[MixingRow], list[str]]:
    if table.has("ego") and table.has("alter") and table.find(*SHARE_COLUMNS):
        return published_rows(table, population)
    if table.has("respondent"):
        return contact_rows(table, population)
    raise InputError(
        f"{table.name} is not a survey. A mixing table has the columns 'variable', 'ego', 'alter' and 'exposure'; "
        "a row for each contact has 'respondent', 'ego_VARIABLE' and 'alter_VARIABLE'. Its columns are "
        f"{listing(table.columns, 30)}."
    )
