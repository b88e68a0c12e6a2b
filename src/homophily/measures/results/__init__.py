"""From a statistic of sigma to the rows of a result, with their intervals."""
