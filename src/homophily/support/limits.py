"""The largest inputs that are taken. Anything beyond these is refused before the long work starts."""

# Tables and files
UNPACKED_BYTES = 500_000_000
MOST_EXPANSION = 100
"""Beyond `UNPACKED_BYTES`, how many times its own size a compressed file may unpack to."""
MOST_COUNT = 1e100
MOST_TABLE_GROUPS = 10_000
"""Combinations of the group variables' labels."""
MOST_TABLE_CELLS = 500_000_000
"""Regions times groups: 4 GB of counts."""
MOST_SCI_ROWS = 100_000_000
"""Rows kept: all ordered pairs of 10,000 regions."""
MOST_MATRIX_NODES = 500_000_000

# Measures
MOST_SIGMA_CELLS = 50_000_000
"""Regions times groups squared, where each group's contacts are held apart."""
MOST_RESAMPLES = 1_000_000
MOST_HOURS = 1.0
"""For one set of draws, unless `HOMOPHILY_MAX_HOURS` allows more."""
MOST_RESULT_VALUES = 100_000_000
"""Rows times columns times draws, for one variable of one place."""
MOST_MIXING_GROUPS = 3000
MOST_LOCAL_MIXING_ROWS = 10_000_000
"""Cells with people, times groups."""
MOST_CHANGE_GROUPS = 1000
MOST_TRANSPORT_GROUPS = 1000
MOST_KERNEL_PAIRS = 5e9
"""Pairs of regions within reach of each other."""
MOST_KERNEL_NEIGHBOURS = 50_000_000
"""Regions times nearest neighbours."""
MOST_PREFERENCE_GROUPS = 500
"""Groups that each have their own ratio."""
MOST_PREFERENCE_TERMS = 20_000_000
"""Pairs of units, and cells times subsets of variables."""

# Inference
MOST_FIT_REGIONS = 5000
MOST_SMALL_AREAS = 15_000
MOST_REGIONAL_INTERACTIONS = 3
"""For each factor."""
MOST_REPLICATES = 2000
"""Of a predictive check."""
MOST_FACTOR_GROUPS = 100
MOST_POSTERIOR_DRAWS = 5000
MOST_PLACEBOS = 200

# Simulated societies
MOST_SETTLEMENTS = 12_000
MOST_SOCIETY_CELLS = 30_000_000
"""Regions times groups."""
MOST_SOCIETY_GROUPS = 50
"""Of one variable, or of one factor."""

# Cliques and percolation
MOST_CLIQUES = 10_000_000_000
"""The default of `max_cliques`."""
MOST_COUNTED_CELLS = 200_000_000
"""Compositions that occur, times groups."""
MOST_LISTED_CELLS = 50_000_000
"""Possible compositions, times groups."""
MOST_LAW_CELLS = 200_000_000
"""The square of groups times clique size."""
MOST_LAW_MEMBERS = 1000
MOST_GENERATED_TIES = 200_000_000
MOST_GENERATED_NODES = 200_000_000
MOST_PIECE_CELLS = 150_000_000
"""In the tables of the pieces into which one clique can fall."""
MOST_CLIQUE_TERMS = 50_000_000
"""Pairs of sets of members, over all the different cliques of a model."""
MOST_POINTS = 1_000_000
"""Cells of a grid of thresholds, points of a curve, or its draws."""
MOST_CURVE_CELLS = 200_000_000
"""Points times pairs of groups, and points times groups times draws."""

# Populations
MOST_RAKED_CELLS = 10**9
"""Regions times groups."""
MOST_USAGE_COEFFICIENTS = 1500
MOST_USAGE_CELLS = 3_000_000
"""Areas times groups."""
