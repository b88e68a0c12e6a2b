"""Which command wrote a file that is in a folder of results."""

import re
from pathlib import Path

from homophily.io.checksums import has_stamp
from homophily.report.folders.record import RECORD, Record

WRITERS = ("segregation", "network", "cliques", "generate", "percolation", "population", "simulate", "infer", "study")
"""The commands whose stamp a file may have."""
PAGE_WRITER = "report"
"""The stamp of a page that was rebuilt, which any command may replace."""

_MEASURES = {".*": r"(.*,)?variable,.*,note(,.*)?"}
_PEOPLE = r"region,.+,count"
_HEADERS = {
    "segregation": _MEASURES,
    "network": _MEASURES,
    "cliques": {".*": r"(.*,)?size,(.*,)?(cliques|homophily|affinity)(,.*)?"},
    "percolation": {
        "percolation": r"(.*,)?(theory|giant|threshold,status|spectral_radius|critical_transmissibility)(,.*)?"
    },
    "generate": {"nodes": r"id,.+", "edges": r"source,target"},
    "population": {
        "population|users": _PEOPLE,
        "residuals": r"region,status,people,residual,.*",
        "usage": r"quantity,variable,group,.*",
    },
    "simulate": {
        "truth": r"variable,kind,divergence,segregation,homophily",
        "sci": r"user_loc,fr_loc,scaled_sci",
        "population": _PEOPLE,
        "regions": r"region,lat,lon,area_km2(,.*)?",
        "distances": r"variable,ego,alter,distance",
        "survey": r"respondent,weight,region,.*",
    },
}
"""By command, patterns for the names of its tables without their suffix, and for their header rows."""
_COMPANIONS = {"simulate": ("truth",), "generate": ("nodes", "edges")}
"""Users' own data may have the header of one of these commands' tables, but not these files beside it."""
_SAME_ROWS = {"generate": "nodes", "population": "population"}
"""Commands that write nothing distinctive. Run again, they give this table the same columns and number of rows."""


def writer_of(path: Path, record: Record | None) -> str | None:
    """The command that provably wrote the file as it is now. `record` is that of its folder."""
    if not path.is_file():
        return None
    if record and (path.name == RECORD or record.unchanged(path.parent, path.name)):
        return record.command
    return next((writer for writer in (*WRITERS, PAGE_WRITER) if has_stamp(path, writer)), None)


def resembles(path: Path, command: str, record: Record | None) -> bool:
    """Whether a file looks like the command's: it may be edited, a copy without its stamp, or from release 0.2.0."""
    if not path.is_file():
        return False
    own = record if record and record.command == command else None
    match path.suffix.lower():
        case ".html" | ".htm":
            return b'<meta name="generator" content="homophily ' in _start(path)
        case ".nc" | ".json":
            return own is not None and _start(path).startswith((b"\x89HDF", b'{\n "format"'))
        case ".png":
            return b"Matplotlib" in _start(path) and resembles(path.with_suffix(".csv"), command, record)
    if own and path.name in own.tables:
        return _header(path).startswith(",".join(name for name, _ in own.tables[path.name]["columns"][:3]))
    suffix = ".parquet" if path.suffix == ".parquet" else ".csv"
    companions = (path.with_name(stem + suffix) for stem in _COMPANIONS.get(command, ()))
    return all(_has_header_of(command, table) for table in (path, *companions))


def is_repeated(directory: Path, finished: dict[str, Path], command: str) -> bool:
    """Whether the tables in `directory`, which resemble the command's, can be of the run that gave `finished`."""
    pairs = [(directory / name, new) for name, new in finished.items() if new.stem == _SAME_ROWS.get(command)]
    return all(old.is_file() and (_header(old), _rows(old)) == (_header(new), _rows(new)) for old, new in pairs)


def _has_header_of(command: str, path: Path) -> bool:
    patterns = (header for stem, header in _HEADERS.get(command, {}).items() if re.fullmatch(stem, path.stem))
    return path.is_file() and any(re.fullmatch(header, _header(path)) for header in patterns)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2**14)


def _header(path: Path) -> str:
    """The names of a table's columns, joined by commas."""
    if path.suffix != ".parquet":
        line = _start(path).decode("utf-8-sig", errors="replace").partition("\n")[0]
        return re.sub('["\r]', "", line).replace("\t", ",")
    from pyarrow import ArrowException, parquet

    try:
        return ",".join(parquet.read_schema(path).names)
    except ArrowException, OSError:
        return ""


def _rows(path: Path) -> int:
    if path.suffix != ".parquet":
        with path.open("rb") as file:
            return sum(1 for _ in file)
    from pyarrow import parquet

    return int(parquet.read_metadata(path).num_rows)
