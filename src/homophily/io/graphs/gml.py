"""GML, split into tokens by Arrow.

Neither library will do. igraph rounds long integers, refuses ids that are text and leaves `&#233;` undecoded; networkx
refuses the repeated edges of published files, and takes ten times as long.
"""

import html
import html.entities
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.graphs.graph import Graph, reading_as, typed, with_ids
from homophily.io.labels import matching
from homophily.support.arrays import Ints

_ENTITY = re.compile(r"&#?\w+;")


@dataclass(frozen=True)
class _Pairs:
    """The file's pairs of a key and a value.

    Attributes:
        words: The distinct tokens. `"` stands for any quoted text, and `[` for a list.
        texts: The quoted texts, in order.
        keys: [pair] Each key, as a position in `words`.
        values: [pair] Each value, as a position in `words` followed by `texts`.
        depths: [pair] How many lists are open around it.
    """

    words: pa.Array
    texts: pa.Array
    keys: Ints
    values: Ints
    depths: Ints

    def code(self, word: str) -> int:
        return int(pc.index(self.words, word).as_py())

    def named(self, key: str, depth: int) -> Ints:
        return np.flatnonzero((self.keys == self.code(key)) & (self.depths == depth))

    def records(self, key: str) -> dict[str, np.ma.MaskedArray]:
        """For each key inside the graph's lists of this name, its value in each of them."""
        lists, members = np.flatnonzero(self.depths == 1), np.flatnonzero(self.depths == 2)
        owners = np.cumsum(self.depths == 1)[members] - 1
        wanted = self.keys[lists] == self.code(key)
        kept = wanted[owners] & (self.values[members] != self.code("["))
        members, rows = members[kept], (np.cumsum(wanted) - 1)[owners[kept]]
        keys, columns = self.keys[members], {}
        for code in pd.unique(keys).tolist():
            column = columns[self.words[code].as_py()] = np.ma.masked_all(np.count_nonzero(wanted), np.int64)
            column[rows[keys == code]] = self.values[members[keys == code]]
        return columns


def read_gml(data: bytes, name: str) -> Graph:
    """The graph in a GML file. Its `id`s are the nodes' ids, and lists inside nodes, such as graphics, are skipped."""
    with reading_as("GML", name):
        pairs = _pairs(data)
        if len(pairs.named("graph", 0)) != 1:
            raise ValueError("it must hold exactly one `graph [ ... ]`")
        spelled = pa.concat_arrays([pairs.words, pairs.texts])
        nodes, ties = pairs.records("node"), pairs.records("edge")
        if "id" not in nodes or np.ma.is_masked(nodes["id"]):
            raise ValueError("it must have nodes, each with an `id`")
        ids = spelled.take(nodes["id"].data)
        if len(pc.unique(ids)) < len(ids):
            raise ValueError("two nodes have the same `id`")
        row_of = pc.index_in(spelled, ids).fill_null(-1).to_numpy()
        edges = np.empty((len(pairs.named("edge", 1)), 2), dtype=np.int64)
        for side, end in enumerate(("source", "target") if len(edges) else ()):
            edges[:, side] = np.append(row_of, -1)[ties.pop(end).filled(-1)]
        if (edges < 0).any():
            raise ValueError(f"edge {np.argmax((edges < 0).any(axis=1)) + 1} has an end that is no node's `id`")
        directed = any(spelled[value].as_py() != "0" for value in pairs.values[pairs.named("directed", 1)])
        own, properties = (_frame(columns, spelled, len(pairs.words)) for columns in (nodes, ties))
        return Graph(edges, with_ids(own.pop("id"), own), properties, directed, name)


def _pairs(data: bytes) -> _Pairs:
    if data.startswith(b"#") or re.search(rb"#(?<!&#)", data):
        data = re.sub(rb'("[^"]*")|#[^\r\n]*', rb"\1", data)
    pieces = data.split(b'"')
    if len(pieces) % 2 == 0:
        raise ValueError("a quotation mark is never closed")
    bare = b' " '.join(pieces[::2]).replace(b"[", b" [ ").replace(b"]", b" ] ").strip()
    coded = pc.ascii_split_whitespace(pa.array([bare], pa.large_string())).values.dictionary_encode()
    words, tokens = coded.dictionary, coded.indices.to_numpy()
    opens, closes, quoted = (tokens == pc.index(words, mark).as_py() for mark in '[]"')
    depths = np.cumsum(opens.astype(np.int8) - closes, dtype=np.int32)
    if depths[-1] or depths.min() < 0:
        raise ValueError("its brackets do not match")
    at = np.flatnonzero(~closes)
    keys, values = at[::2], at[1::2]
    is_key = matching(words, r"^[\pL_]")
    if len(at) % 2 or (values - keys != 1).any() or not is_key[tokens[keys]].all():
        raise ValueError("it is not made of pairs of a key and a value")
    codes = tokens[values].astype(np.int64)
    codes[quoted[values]] = len(words) + np.arange(len(pieces) // 2)
    texts = [_ENTITY.sub(_unescape, piece.decode()) if b"&" in piece else piece for piece in pieces[1::2]]
    return _Pairs(words, pa.array(texts, pa.large_string()), tokens[keys], codes, depths[keys])


def _unescape(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]) if entity[0][1] == "#" or entity[0][1:] in html.entities.html5 else entity[0]


def _frame(columns: dict[str, np.ma.MaskedArray], spelled: pa.Array, words: int) -> pd.DataFrame:
    """Columns as numbers, unless a value is quoted, as those from `words` on are."""
    cells = {key: spelled.take(pa.array(codes.filled(0), mask=codes.mask)) for key, codes in columns.items()}
    return pd.DataFrame(
        {key: typed(text) if columns[key].max() < words else text.to_pandas() for key, text in cells.items()}
    )
