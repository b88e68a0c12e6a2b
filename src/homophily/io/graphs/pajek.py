"""Pajek's networks (`.net`), projects (`.paj`) and partitions (`.clu`).

igraph reads each section. It is given them one at a time, as it takes the direction of the last for that of all.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from homophily.io.graphs.graph import Graph, bipartite_error, check_size, reading_as, typed, with_ids
from homophily.io.graphs.libraries import igraph_edges, parse_with_igraph
from homophily.io.graphs.matrices import from_matrix
from homophily.support.arrays import Floats, Ints
from homophily.support.feedback import note

SIGNATURE = re.compile(rb"(?i)\s*(%[^\n]*\n\s*)*+\*(vertices[ \t]+\d|network\b|partition\b)")
_HEADING = re.compile(rb"\n[ \t]*\*([A-Za-z]+)([^\n]*)")
_TIES = ("arcs", "edges", "arcslist", "edgeslist", "matrix")


@dataclass(frozen=True)
class _PajekPart:
    """A line such as `*Arcs :1 "advice"`, and the lines under it."""

    kind: str
    title: str
    body: bytes


def _sections(data: bytes) -> list[_PajekPart]:
    parts = _HEADING.split(
        re.sub(rb"\n[ \t]*%[^\n]*", b"", b"\n" + b"\n".join(data.replace("\xa0".encode(), b" ").splitlines()))
    )
    kinds, titles, bodies = parts[1::3], parts[2::3], parts[3::3]
    return [
        _PajekPart(kind.decode().lower(), title.decode().strip(), body.rstrip() + b"\n")
        for kind, title, body in zip(kinds, titles, bodies, strict=True)
    ]


def read_pajek(data: bytes, name: str) -> Graph:
    """A network, with its partitions and vectors as columns. Beside arcs, an edge is an arc in each direction."""
    with reading_as("Pajek", name):
        sections = _sections(data)
        heads = [section for before, section in _with_previous(sections) if _opens_network(before, section)]
        if len(heads) != 1:
            raise ValueError(f"it must hold one network, with a line `*Vertices n`, and holds {len(heads)}")
        size, *first_mode = map(int, heads[0].title.split())
        if first_mode and 0 < first_mode[0] < size:
            raise bipartite_error(name, f"it says `*Vertices {heads[0].title}`")
        top = b"*Vertices %d" % check_size(size, name)
        own = _vertices(top + heads[0].body).join(_partitions(sections, size))
        listed = [section for section in sections if section.kind in _TIES and section.body.strip()]
        edges, ties, directed = _joined(listed, [_ties(section, top, size) for section in listed])
    if "relation" in ties:
        note(f"{name} holds several relations, and the ties of all count. Their column 'relation' tells them apart.")
    return Graph(edges, with_ids(np.arange(size) + 1, own), ties, directed, name, numbered="label" not in own)


def read_partition(data: bytes, name: str) -> pd.DataFrame:
    """The nodes of a `.clu` file, which gives each vertex a class: `id` and `label`."""
    with reading_as("a Pajek partition", name):
        (section,) = (section for section in _sections(data) if section.kind == "vertices")
        labels = _column(section, int(section.title))
    return pd.DataFrame({"id": np.arange(len(labels)) + 1, "label": labels})


def _with_previous(sections: list[_PajekPart]) -> list[tuple[_PajekPart, _PajekPart]]:
    return list(zip([_PajekPart("", "", b""), *sections], sections, strict=False))


def _opens_network(before: _PajekPart, section: _PajekPart) -> bool:
    return section.kind == "vertices" and before.kind not in ("partition", "vector", "permutation", "cluster")


def _vertices(text: bytes) -> pd.DataFrame:
    if not text.isascii():  # igraph takes other letters only inside quotation marks.
        text = re.sub(rb'"[^"\n]*"|([^\s"]*[\x80-\xff][^\s"]*)', lambda w: b'"%s"' % w[1] if w[1] else w[0], text)
    graph = parse_with_igraph("Read_Pajek", text)
    lines = [line.split(None, 2) for line in text.splitlines()[1:]]
    labelled = sum(len(words) > 1 and words[1] != b'""' for words in lines)
    _refuse_if_cut_short(sum(map(bool, graph.vs["name"])) if "name" in graph.vs.attributes() else 0, labelled, "labels")
    columns = {"label" if key == "name" else key: graph.vs[key] for key in graph.vs.attributes()}
    return pd.DataFrame(columns, pd.RangeIndex(graph.vcount()))


def _refuse_if_cut_short(found: int, written: int, what: str) -> None:
    """At some lines that it cannot parse, igraph stops without a word."""
    if found != written:
        raise ValueError(
            f"only {found:,} of the {written:,} {what} in a section can be read; check the line after those"
        )


def _partitions(sections: list[_PajekPart], size: int) -> pd.DataFrame:
    named = [
        (before, section) for before, section in _with_previous(sections) if before.kind in ("partition", "vector")
    ]
    return pd.DataFrame(
        {
            re.sub(r"(?i)\.(clu|vec)$", "", head.title.strip('"')) or head.kind: _column(body, size)
            for head, body in named
        }
    )


def _column(section: _PajekPart, size: int) -> pd.Series:
    values = section.body.split()
    if len(values) != size:
        raise ValueError(f"a partition or vector has {len(values):,} values for {size:,} vertices")
    return typed(pa.array(values, pa.string())).replace(9_999_998, np.nan)  # Pajek's mark for a missing value.


def _ties(section: _PajekPart, top: bytes, size: int) -> tuple[Ints, Floats, bool]:
    """A section's ends and weights, and whether they have a direction."""
    if section.kind == "matrix":
        matrix = from_matrix(np.array(section.body.split(), dtype=float).reshape(size, size), "its matrix", None)
        return matrix.edges, matrix.ties["weight"].to_numpy(), matrix.directed
    heading = b"\n*Arcslist" if section.kind.endswith("list") else b"\n*Arcs"
    graph = parse_with_igraph("Read_Pajek", top, heading, section.body)
    lines = sum(bool(line.strip()) for line in section.body.splitlines())
    written = len(section.body.split()) - lines if section.kind.endswith("list") else lines
    _refuse_if_cut_short(graph.ecount(), written, "ties")
    weights = np.array(graph.es["weight"]) if "weight" in graph.es.attributes() else np.ones(graph.ecount())
    return igraph_edges(graph), np.where(np.isnan(weights), 1, weights), section.kind.startswith("arcs")


def _joined(sections: list[_PajekPart], parts: list[tuple[Ints, Floats, bool]]) -> tuple[Ints, pd.DataFrame, bool]:
    directed = any(has_direction for _, _, has_direction in parts)
    edges: list[Ints] = [np.empty((0, 2), dtype=np.int64)]
    frames = [pd.DataFrame({"weight": np.empty(0)})]
    for section, (ends, weights, has_direction) in zip(sections, parts, strict=True):
        back = (ends[:, 0] != ends[:, 1]) & (directed and not has_direction)
        edges += [ends, ends[back, ::-1]]
        relation = re.sub(r'^:\d+\s+"?|"$', "", section.title)
        frames.append(pd.DataFrame({"weight": np.append(weights, weights[back]), "relation": relation}))
    ties = pd.concat(frames, ignore_index=True)
    return (
        np.concatenate(edges),
        ties if len({section.title for section in sections}) > 1 else ties[["weight"]],
        directed,
    )
