"""Which two columns of a table hold the ends of its ties: known from their names or their ids, or else asked for."""

import re
from collections.abc import Collection, Sequence
from itertools import combinations

from homophily.data.networks.mentions import among, counts_rows, keys_of, node_keys, sample, share_among
from homophily.io.graphs.graph import bipartite_error
from homophily.io.layout import column_key
from homophily.io.table import Table
from homophily.support.errors import InputError
from homophily.support.wording import listing

TIME = re.compile(r"t|(\w+_)?(time|timestamp|datetime|date|step)")
WEIGHT = re.compile(r"w|wt|weights?|tied|linked|connected|count|freq|frequency")
TIE = re.compile(r"tie|edge|link")
GROUP = re.compile(r"group|clique|hyperedge|event|team|club|paper|movie|item|bill|project|committee")
PERSON = re.compile(r"node|vertex|user|person|member|actor|author|student|pupil|individual|respondent|name|id")
_NO_END = re.compile(
    rf"{TIME.pattern}|{WEIGHT.pattern}|{TIE.pattern}|start|end|duration|year|wave|type|layer|sign|value|index|row"
)
_PAIRS = (
    *("source target", "from to", "src dst", "src dest", "ego alter", "caller callee", "sender receiver"),
    *("sender recipient", "origin destination", "follower followee", "nominator nominee", "i j", "u v", "a b"),
)
_SIDES = re.compile(r"(?<=[a-z])(_[abij]|_?[12])$")


def word(name: str) -> str:
    """A column's name without what only says that it holds ids: `FromNodeId` and `from_id` are both `from`."""
    return re.sub(r"(?<=[a-z\d])(_?node)?(_?id)?$|^(node|id)_(?=[a-z]{2})", "", column_key(name))


def named_ends(names: Sequence[str]) -> list[str] | None:
    """The pair of names that says so itself: `source` and `target`, `user_a` and `user_b`, `node1` and `node2`."""
    for pair in _PAIRS:
        if len(found := [name for end in pair.split() for name in names if word(name) == end]) == 2:
            return found
    stems = {name: re.sub(r"_?\d+$", "", _SIDES.sub("", word(name))) for name in names}
    twins = [name for name, stem in stems.items() if stem != word(name) and PERSON.fullmatch(word(stem))]
    return twins if len(twins) == 2 and stems[twins[0]] == stems[twins[1]] else None


def given_ends(table: Table, ends: Sequence[str]) -> list[str]:
    """The option `ends` in the table's own spelling. Several nominees' columns may be joined by commas."""
    names = [part for name in ends for part in ([name] if table.has(name) else str(name).split(","))]
    if isinstance(ends, str) or len(columns := list(map(table.column, names))) < 2:
        raise InputError(f"`ends` must name two columns of {table.name}, not {ends!r}.")
    return columns


def candidates(table: Table, nodes: Table | None, besides: Collection[str] = ()) -> list[str]:
    """The columns that could be ends: two if that is certain, and otherwise more."""
    free = [name for name in table.columns if name not in besides]
    if len(free) < 2:
        raise InputError(f"{table.name} needs two columns, for the ends of each tie. It has {listing(table.columns)}.")
    if table.has_header and (named := named_ends(free)):
        return [table.column(name) for name in named]
    head = table.head()
    for is_possible in (
        lambda name: not (head.is_row_number(name) or head.is_counter(name)),
        lambda name: not _NO_END.fullmatch(word(name)),
        lambda name: not any(re.fullmatch(r"-?\d*\.\d+|-\d+|[{}]+", cell) for cell in head.text(name)[:100]),
    ):
        if len(free) > 2 and len(fewer := list(filter(is_possible, free))) >= 2:
            free = fewer
    if len(free) > 2 and len(known := node_keys(nodes)):
        some = sample(table)
        fewer = [name for name in free[:8] if share_among(keys_of(some, name), known) >= 0.5]
        free = fewer if len(fewer) >= 2 else free
    return free[:8]


def pair_that_shares_ids(table: Table, columns: list[str], usual: tuple[str, str]) -> list[str] | None:
    """The two of the first three columns that share over twice as many values as any others; `usual` if none do.

    People stand at both ends of ties, while weights, times and the ids of edges have values of their own.
    """
    some = sample(table)
    keys = {name: keys_of(some, name) for name in columns}
    shared = {pair: int(among(keys[pair[0]], keys[pair[1]]).sum()) for pair in combinations(columns, 2)}
    copies = [pair for pair in shared if shared[pair] and some.frame[pair[0]].equals(some.frame[pair[1]])]
    shared = {pair: count for pair, count in shared.items() if not any(pair[1] == copy for _, copy in copies)}
    if not any(shared.values()):
        return list(usual)
    best = max(shared, key=shared.__getitem__)
    rivals = [count for pair, count in shared.items() if pair != best]
    is_clear = shared[best] > 2 * max(rivals, default=0) and (best == usual or shared[best] > 4)
    # The numbers of the rows overlap any ids that count from 0 or 1.
    return list(best) if is_clear and best[1] in columns[:3] and not counts_rows(table, best[0]) else None


def end_columns(
    table: Table, nodes: Table | None, besides: Collection[str] = (), *, in_order: bool = False
) -> list[str]:
    """The two columns of ids. A source whose ends are `in_order` by convention has them first, in case of doubt."""
    columns = candidates(table, nodes, besides)
    ends = columns if len(columns) == 2 else pair_that_shares_ids(table, columns, (columns[0], columns[1]))
    if ends is None and in_order:
        return columns[:2]
    if ends is None:
        raise _which_ends(table, columns, "Any two of these could be the ends of the ties")
    if len(columns) > 2 and (further := _further_nominees(table, ends, columns)):
        raise _which_ends(table, [*ends, *further], "Each person has one row, and all of these could hold people")
    kinds = [next((kind for kind in (GROUP, PERSON) if kind.fullmatch(word(name))), None) for name in ends]
    if set(kinds) == {GROUP, PERSON}:
        raise bipartite_error(table.name, f"its columns are {listing(ends)}")
    return [table.column(name) for name in ends]


def _further_nominees(table: Table, ends: list[str], columns: list[str]) -> list[str]:
    """Where each person has one row, the other columns whose values are people too, as a second friend would be."""
    if table.head().repeats(ends[0]) or table.repeats(ends[0]):
        return []
    people = keys_of(table, *ends)
    others = {name: keys_of(table, name) for name in columns if name not in ends}
    return [name for name, keys in others.items() if len(keys) > 2 and share_among(keys, people) > 0.75]


def _which_ends(table: Table, columns: list[str], doubt: str) -> InputError:
    example = [name.removeprefix("column") if not table.has_header else name for name in columns[:2]]
    return InputError(
        f"{table.name} has the columns {listing(columns, 8)}. {doubt}. Name the two ends, as in ends={example} "
        f"(--ends {' '.join(example)}), or head them 'source' and 'target'. If a row is a person and those they named, "
        "list all of those columns in `ends`, or head them 'id', 'friend1', 'friend2' and so on."
    )
