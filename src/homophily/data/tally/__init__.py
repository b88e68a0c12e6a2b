"""From the rows of a table to people by region and group, with everybody counted once."""
