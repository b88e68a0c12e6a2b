"""A report as data, and how it becomes one HTML file. All text in a `Page` is plain text, and is escaped here."""

import gzip
import io
import re
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from homophily import __version__
from homophily.io.output import csv_text
from homophily.report.pages.columns import shown
from homophily.report.sentences import Statement
from homophily.support.wording import counted

PLAIN_BYTES = 1_000_000
"""A larger table is embedded gzipped."""
EMBEDDED_CELLS = 1_000_000
"""A larger table is left out of the page."""
EMBEDDED_LOCAL_MIXING_CELLS = 100_000
"""With a row for each region and pair of groups, this table would otherwise outweigh the rest of most pages."""

_STYLE = {
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "svg.fonttype": "none",  # The browser draws the text, so it has a glyph for every label.
    "svg.hashsalt": "homophily",  # The same results give the same bytes.
    "axes.edgecolor": "#555555",
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Picture:
    """A figure. `draw` is called with `ax`, axes of `size` inches around which the labels are added."""

    name: str
    draw: Callable[..., object]
    size: tuple[float, float]
    caption: str = ""


@dataclass(frozen=True)
class Section:
    """Figures under a heading, so many `across` on a wide screen."""

    title: str
    text: str
    pictures: Sequence[Picture]
    across: int = 2


@dataclass(frozen=True)
class Page:
    """Everything in a report, in the order in which it is read."""

    title: str
    scope: str
    findings: Sequence[Statement]
    limits: Sequence[Statement]
    main_picture: Picture | None
    sections: Sequence[Section]
    tables: Mapping[str, pd.DataFrame]
    """By file name. The first is also shown."""
    methods: Sequence[str]
    references: Sequence[str]
    settings: Mapping[str, Any] = field(default_factory=dict)
    regions_are: str = ""
    """A sentence under the scope."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """Those columns of the first table that have a meaning of their own here."""


def render(page: Page) -> str:
    """The page as HTML that needs no other file and runs no script."""
    import matplotlib.style
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("homophily.report.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        return environment.get_template("page.html").render(
            page=page,
            version=__version__,
            limits=sorted(page.limits, key=lambda limit: not limit.grave),
            image=_image,
            downloads=[_download(name, frame) for name, frame in page.tables.items()],
            table=shown(next(iter(page.tables.values())), page.meanings),
        )


def _image(picture: Picture) -> dict[str, Any]:
    from matplotlib.backends.backend_svg import RendererSVG
    from matplotlib.figure import Figure

    # A layout engine would draw everything twice more. Here the axes fill the figure, which then grows around them.
    figure, text = Figure(figsize=picture.size, dpi=72), io.StringIO()
    picture.draw(ax=figure.add_subplot(1, 1, 1, position=(0, 0, 1, 1)))
    box = figure.get_tightbbox(RendererSVG(1, 1, io.StringIO())).padded(0.06)
    figure.savefig(text, format="svg", dpi=160, bbox_inches=box, metadata=dict.fromkeys(("Date", "Creator", "Type")))
    address = _address("image/svg+xml", _NOT_IN_XML.sub("\ufffd", text.getvalue()).encode())
    file = re.sub(r"\W+", "-", picture.name).strip("-").lower()
    return {"address": address, "width": round(96 * box.width), "height": round(96 * box.height), "file": f"{file}.svg"}


def _download(name: str, frame: pd.DataFrame) -> dict[str, Any]:
    about = counted(len(frame), "row")
    if frame.size > (EMBEDDED_LOCAL_MIXING_CELLS if name == "local_mixing.csv" else EMBEDDED_CELLS):
        return {"name": name, "address": None, "about": f"{about}, too many to put in this page"}
    data = csv_text(frame).encode()
    if len(data) <= PLAIN_BYTES:
        return {"name": name, "address": _address("text/csv;charset=utf-8", data), "about": about}
    packed = gzip.compress(data, compresslevel=3, mtime=0)
    return {"name": f"{name}.gz", "address": _address("application/gzip", packed), "about": about}


def _address(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(data).decode()}"
