"""Figures of results. Each function takes a result and perhaps an `ax`, and returns the Matplotlib axes it drew on."""

from homophily.report.figures.cliques import affinity, compositions, homophily_by_size
from homophily.report.figures.fit import check, comparison, decay_curves, distance_profile, distance_slopes, fitted_ties
from homophily.report.figures.mixing import degrees, distance_intervals, distances, mixing
from homophily.report.figures.networks import networks, preference
from homophily.report.figures.percolation import (
    final_sizes,
    outbreak_course,
    percolation_curve,
    threshold_map,
    vaccination_strategies,
)
from homophily.report.figures.regions import local_map, local_mixing_map, local_scatter, region_composition
from homophily.report.figures.segregation import (
    decomposition,
    estimates,
    scale_profile,
    segregation,
    sensitivity,
    within_parts,
)

__all__ = [
    "affinity",
    "check",
    "comparison",
    "compositions",
    "decay_curves",
    "decomposition",
    "degrees",
    "distance_intervals",
    "distance_profile",
    "distance_slopes",
    "distances",
    "estimates",
    "final_sizes",
    "fitted_ties",
    "homophily_by_size",
    "local_map",
    "local_mixing_map",
    "local_scatter",
    "mixing",
    "networks",
    "outbreak_course",
    "percolation_curve",
    "preference",
    "region_composition",
    "scale_profile",
    "segregation",
    "sensitivity",
    "threshold_map",
    "vaccination_strategies",
    "within_parts",
]
