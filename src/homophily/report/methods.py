"""The sentences of methods that several reports share, and the works that they cite."""

from collections.abc import Collection, Iterable

from homophily import __version__
from homophily.report.sentences import in_words

GEO_PAPER = (
    "“Unified framework for measuring segregation resolves how social and geographical space jointly shape "
    "connections”."
)
SCI_PAPER = (
    "Michael Bailey, Rachel Cao, Theresa Kuchler, Johannes Stroebel and Arlene Wong, “Social Connectedness: "
    "Measurement, Determinants, and Effects”, Journal of Economic Perspectives (2018)."
)
CLIQUE_PAPER = (
    "Abbas K. Rizi, Riccardo Michielan, Clara Stegehuis and Mikko Kivelä, “Homophily within and across groups”, "
    "Nature Communications 16, 11351 (2025), arXiv:2412.07901."
)
SOFTWARE = f"Results were computed with the Python package homophily, version {__version__}."
INDEX = (
    "Segregation S measures how far the groups of people's contacts, given their own group and any region, are from "
    "random mixing with the same numbers of ties. It is a divergence, divided by its value when groups never meet [1]. "
    "Homophily φ is the part of S that brings like together, less the part that keeps like apart."
)
KINDS = (
    "Total segregation is that of the ties themselves. Social segregation gives every region the composition of the "
    "whole, geographical segregation removes preferences among groups, and residential segregation has people meet at "
    "random inside their own region only."
)
_DIVERGENCES = {
    "kl": "Kullback-Leibler (KL), with which residential segregation is Theil's H",
    "tv": "total variation (TV), with which homophily is nominal assortativity",
}


def divergences(names: Iterable[str], kinds: Collection[str]) -> str:
    """Which divergence was used, and the classic index that it gives for these kinds."""
    known = _DIVERGENCES if "residential" in kinds else _DIVERGENCES | {"kl": "Kullback-Leibler (KL)"}
    words = [known.get(name, name) for name in names]
    return f"The divergence{'s are' if len(words) > 1 else ' is'} {in_words(words)}."
