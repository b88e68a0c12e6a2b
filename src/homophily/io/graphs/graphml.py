"""GraphML, read by igraph, which takes a sixth of networkx's time, to the values that networkx gives.

igraph would make an absent boolean false, round long integers, and lose keys that share a name or are `for="all"`.
So it is shown other declarations, one plain key for each of the file's, and the names and types are applied here.
"""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from homophily.io.graphs.graph import Graph, reading_as, typed, with_ids
from homophily.io.graphs.libraries import igraph_edges, parse_with_igraph


@dataclass
class _Key:
    """The declaration of an attribute."""

    id: str
    name: str | None
    kind: str
    domain: str
    default: str = ""


def read_graphml(data: bytes, name: str) -> Graph:
    """The graph in a GraphML file. An attribute that a node lacks takes its key's default, or else is missing."""
    with reading_as("GraphML", name):
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            data = re.sub(r"^<\?xml.*?\?>", "", data.decode("utf-16")).encode()
        keys, start, end = _declarations(data)
        declared = "".join(_plain(key, place) for place, key in enumerate(keys)).encode("ascii", "xmlcharrefreplace")
        graph = parse_with_igraph("Read_GraphML", data[:start], declared, memoryview(data)[end:])
        _refuse_what_igraph_skips(data, end + 1, graph.is_directed())
        ids = pa.array(graph.vs["id"] if graph.vcount() else [], pa.string())
        ids = pc.replace_substring(ids, "&#38;", "&")  # igraph leaves this one escape in ids.
        nodes = with_ids(ids.to_pandas(), _attributes(graph.vs, keys))
        return Graph(igraph_edges(graph), nodes, _attributes(graph.es, keys), graph.is_directed(), name)


def _declarations(data: bytes) -> tuple[list[_Key], int, int]:
    """The named keys, and the stretch of bytes before the graph in which all keys are declared."""
    parser = expat.ParserCreate()
    keys: list[_Key] = []
    starts: list[int] = []

    def add_to_default(text: str) -> None:
        keys[-1].default += text

    def open_element(tag: str, values: dict[str, str]) -> None:
        if tag in ("key", "graph"):
            starts.append(parser.CurrentByteIndex)
        if tag == "graph":
            raise StopIteration
        if tag == "key":
            kind, domain = values.get("attr.type", "string"), values.get("for", "all")
            keys.append(_Key(values["id"], values.get("attr.name", values["id"]), kind, domain))
            keys[-1].name = None if "yfiles.type" in values else keys[-1].name
        parser.CharacterDataHandler = add_to_default if tag == "default" and keys else None

    parser.StartElementHandler = open_element
    parser.EndElementHandler = lambda _: setattr(parser, "CharacterDataHandler", None)
    with suppress(StopIteration):
        parser.Parse(data, True)
        raise ValueError("it has no <graph> element")
    return [key for key in keys if key.name is not None], starts[0], starts[-1]


def _plain(key: _Key, place: int) -> str:
    """A key as igraph is to see it: named by its place, and text unless a float holds every value of its type."""
    kind = "double" if key.kind in ("float", "double") else "string"
    return "".join(
        f'<key id={quoteattr(key.id)} for="{domain}" attr.name="{place}" attr.type="{kind}">'
        + (f"<default>{escape(key.default)}</default>" if key.default else "")
        + "</key>"
        for domain in ("node", "edge")
        if key.domain in (domain, "all")
    )


def _refuse_what_igraph_skips(data: bytes, start: int, directed: bool) -> None:
    def holds(word: bytes, then: bytes) -> bool:
        at = data.find(word, start)  # Several times as fast as a pattern.
        return at >= 0 and re.compile(word + then).search(data, at) is not None

    if holds(b"<hyperedge", rb"\b"):
        raise ValueError("it has hyperedges; save them as HIF, or as one group on each line")
    if holds(b"<graph", rb"[\s>]"):
        raise ValueError("it holds several graphs, or graphs inside nodes; read it with networkx and pass the graph")
    if holds(b"directed=", b".false" if directed else b".true"):
        raise ValueError("the direction of some edges differs from the graph's `edgedefault`")


def _attributes(items: Any, keys: list[_Key]) -> pd.DataFrame:
    """One column for each name. networkx writes several keys of one name where the values differ in type."""
    columns: dict[str | None, list[pd.Series]] = {}
    read = set(items.attributes())
    for place, key in enumerate(keys):
        if str(place) in read and (column := _values(items[str(place)], key)).notna().any():
            columns.setdefault(key.name, []).append(column)
    return pd.DataFrame({name: reduce(_filled, parts) for name, parts in columns.items()})


def _filled(column: pd.Series, other: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), other.astype(object)).infer_objects()


def _values(cells: list[Any], key: _Key) -> pd.Series:
    if key.kind in ("float", "double"):
        return pd.Series(pa.array(cells, pa.float64()).to_numpy(zero_copy_only=False))
    text = pa.array(cells, pa.string())
    text = text if key.kind == "string" else pc.utf8_trim_whitespace(text)
    text = pc.if_else(pc.equal(text, ""), None, text)
    if key.kind == "boolean":
        return text.cast(pa.bool_()).to_pandas()
    return typed(text) if key.kind in ("int", "integer", "long") else text.to_pandas()
