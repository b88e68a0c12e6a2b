"""What all figures share: colours, axes and literal labels. Matplotlib's global settings are never changed."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
"""Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness."""
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#9A9A9A"
SEQUENTIAL = "viridis"
DIVERGING = "PuOr"


def colour(index: int) -> str:
    """The colour of the series with this number."""
    return PALETTE[index % len(PALETTE)]


def marker(index: int) -> str:
    """The marker of the series with this number. With `colour`, it tells 56 series apart."""
    return MARKERS[index % len(MARKERS)]


def literal(label: object) -> str:
    """A user's label as Matplotlib must get it to draw it as typed: `$x_$` is not mathematics.

    A legend leaves out labels that start with an underscore, so these get a space in front.
    """
    text = str(label).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def axes(ax: Axes | None = None, *, size: tuple[float, float] = (6.0, 4.0)) -> Axes:
    """The given axes or those of a new pyplot figure (`size` in inches), without the top and right lines."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=size, layout="compressed")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
